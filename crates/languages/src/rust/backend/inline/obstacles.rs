//! What keeps a function's body from standing at a call.

use recut_index::syntax::{Form, Node, Tie};

use super::*;

/// Whether a file's module is inside another's, and so sees all that it does.
fn is_inner_module(outer: &str, inner: &str) -> bool {
    let folder = ["mod.rs", "lib.rs", "main.rs"]
        .iter()
        .find_map(|root| outer.strip_suffix(root).filter(|rest| rest.ends_with('/')));
    let folder = folder.map_or_else(
        || format!("{}/", outer.trim_end_matches(".rs")),
        str::to_owned,
    );
    inner
        .strip_prefix(&folder)
        .is_some_and(|rest| !rest.starts_with("bin/") && rest != "lib.rs")
}

impl<'a> Site<'a> {
    pub(super) fn obstacle(&self) -> Option<&'static str> {
        let (home, program) = (self.home, self.home.program);
        let head = &home.text[self.function.start_byte()..self.body.start_byte()];
        // An attribute stays with its statement, and a function inside is a world of its own.
        let is_tied = |one: &Node| {
            matches!(one.form, Form::Tied(_) | Form::Unmodelled(_))
                && one.form != Form::Tied(Tie::Attribute)
        };
        let is_generic =
            |(_, decl): &(Span, DeclRef)| program.decl(*decl).kind == Kind::TypeParameter;
        let holder_is_generic = self
            .holder()
            .is_some_and(|one| field(one, "type_parameters").is_some());
        let is_plain = |one: &&str| {
            [
                "#[inline",
                "#[must_use",
                "#[allow",
                "#[cold",
                "#[doc",
                "#[cfg(",
            ]
            .iter()
            .any(|start| one.starts_with(start))
        };
        Some(if self.call.kind() != "call_expression" {
            "this call is in the input of a macro"
        } else if ["async", "unsafe", "extern"]
            .iter()
            .any(|word| has_word(head, word))
            || !attributes_of(home, self.function).iter().all(is_plain)
        {
            "the function is `async`, `unsafe` or `extern`, or has an attribute that changes it"
        } else if self
            .holder()
            .is_some_and(|one| one.kind() == "trait_item" || field(one, "trait").is_some())
        {
            "the method belongs to a trait"
        } else if parts_in(self.function, "type_parameters")
            .iter()
            .any(|&one| {
                let name = home.source(one);
                !name.starts_with('\'') || home.source(self.body).contains(name)
            })
            || has_word(head, "impl")
            || has_word(head, "where")
        {
            "the function is generic"
        } else if holder_is_generic
            && !self.shares_self()
            && (has_word(home.source(self.function), "Self")
                || home.mentions(span(self.function)).iter().any(is_generic)
                || home.source(self.body).contains("<'"))
        {
            "the method names the parameters of a generic `impl`"
        } else if self.inlining.definition.all().any(is_tied) {
            "the body has a macro or other syntax that isn't followed"
        } else if descendants(self.body).any(|one| {
            one.kind().ends_with("_item")
                && !is_listed("const_item function_item attribute_item", one.kind())
        }) {
            "the body declares a type or a static, of which each call would get its own"
        } else if self.result().is("!") || home.source_in(self.function, "return_type") == "!" {
            "the function never returns"
        } else {
            return None;
        })
    }

    /// A field or a method that the body uses may be private, or need a trait in scope.
    pub(super) fn hidden_member(&self) -> Option<&'static str> {
        let (home, program) = (self.home, self.home.program);
        let is_same_crate = program
            .path(home.file)
            .rsplit_once("src/")
            .map(|(folder, _)| folder)
            == program
                .path(self.at.file)
                .rsplit_once("src/")
                .map(|(folder, _)| folder)
            && (home.file == self.at.file
                || !program.path(self.at.file).ends_with("main.rs")
                || program
                    .sources
                    .find(&program.path(self.at.file).replace("main.rs", "lib.rs"))
                    .is_none());
        let is_below = match home.file == self.at.file {
            true => module_of(home, span(self.function)).covers(span(self.call)),
            false => {
                is_same_crate
                    && enclosing(self.function, &["mod_item"]).is_none()
                    && is_inner_module(program.path(home.file), program.path(self.at.file))
            }
        };
        let is_hidden = |one: &recut_index::facts::Ref| match home.decl_at(one.span.start) {
            Some(decl) if program.sources.in_repository(decl.file) => {
                let is_of_trait = program
                    .owner(decl)
                    .is_some_and(|owner| program.decl(owner).kind == Kind::Interface);
                let is_seen = program.decl(decl).kind == Kind::EnumMember
                    || is_below
                    || home.is_local(decl)
                    || match visibility(program, decl) {
                        Visibility::Public => true,
                        Visibility::Crate => is_same_crate,
                        _ => false,
                    };
                is_of_trait || !is_seen
            }
            Some(_) => false,
            None => {
                (!is_below && !is_listed(modes::READING, &one.name))
                    || is_listed("fmt hash borrow borrow_mut", &one.name)
            }
        };
        let mut members = program.facts(home.file).refs.iter().filter(|one| {
            span(self.body).covers(one.span) && matches!(one.kind, RefKind::Member(_))
        });
        let is_positional = |one| self.needs_fields(one, is_same_crate);
        let has_relative_path = ["self::", "super::", "write!", "writeln!"]
            .iter()
            .any(|start| home.source(self.body).contains(start));
        (!self.is_beside()
            && (has_relative_path
                || members.any(is_hidden)
                || (!is_below && descendants(self.body).any(is_positional))))
        .then_some(
            "the body uses a field, a method or a path that may be out of reach in this module",
        )
    }

    /// Whether the node builds, matches or takes fields with no names that the facts could check.
    fn needs_fields(&self, one: Syntax, is_same_crate: bool) -> bool {
        let (home, program) = (self.home, self.home.program);
        let callee = field(one, "function").map_or("", |callee| home.source(callee));
        let builds = one.kind() == "call_expression"
            && (callee == "Self"
                || typing::callee(home, one)
                    .is_some_and(|decl| program.decl(decl).kind == Kind::Class));
        let is_open = || {
            let decl = field(one, "name").and_then(|name| written(home, name).named()?.decl);
            decl.is_some_and(|decl| {
                let facts = program.facts(decl.file);
                let mut fields = facts.decl_ids().filter(|&id| {
                    facts[id].kind == Kind::Field && facts[decl.id].extent.covers(facts[id].span)
                });
                is_same_crate
                    && fields.all(|id| {
                        matches!(
                            visibility(program, decl.with(id)),
                            Visibility::Public | Visibility::Crate
                        )
                    })
            })
        };
        if one.kind() == "struct_expression" && is_open() {
            return false;
        }
        builds
            || is_listed(
                "struct_expression struct_pattern tuple_struct_pattern",
                one.kind(),
            ) && !home.source(one).contains("::")
                && !is_listed("Some Ok Err", home.source_in(one, "type"))
            || (one.kind() == "field_expression"
                && home.source_in(one, "field").starts_with(char::is_numeric))
    }
}
