//! What Go asks of inlining beyond the common rules: whatever might stop compiling is refused.

use crate::go::notes::is_exported;
use recut_index::DeclRef;
use recut_index::facts::{Kind, RefKind};
use recut_index::syntax::{Access, Form, Inlining, Limits, Node, Tie, Tree};
use recut_model::Refusal;
use tree_sitter::Node as Syntax;

use super::parsed;
use super::tree::names_in;
use super::types::{self, Ty};
use super::{FUNCTIONS, is_hidden, typing};
use crate::go::packages;
use crate::parsed::{
    Parsed, ancestors, contains, descendants, enclosing, field, has_word, is_listed, parts,
    parts_in,
};
use crate::syntax::span;

struct Site<'a> {
    home: &'a Parsed<'a>,
    at: &'a Parsed<'a>,
    function: Syntax<'a>,
    body: Syntax<'a>,
    call: Syntax<'a>,
    definition: &'a Node,
    /// The function's file.
    tree: &'a Tree<'a>,
}

pub fn limits(inlining: &Inlining) -> Result<Limits, Refusal> {
    let (home, at) = (&parsed(inlining.home)?, &parsed(inlining.caller)?);
    let (function, call, definition) = (
        home.at(inlining.definition.span),
        at.at(inlining.call.span),
        inlining.definition,
    );
    let site = Site {
        home,
        at,
        function,
        body: field(function, "body").unwrap_or(function),
        call,
        definition,
        tree: inlining.home,
    };
    let refuse = |reason| inlining.caller.blocked(inlining.call.span, reason);
    site.in_body()
        .or_else(|| site.in_arguments())
        .map_or(Ok(()), |it| Err(refuse(it)))?;
    let wanted = types::results(home, function);
    Ok(Limits {
        needs_literal: site
            .in_declarations()
            .or_else(|| site.in_place())
            .or_else(|| site.in_result(wanted.as_deref())),
        needs_variables: wanted
            .as_ref()
            .is_some_and(|all| all.len() > 1 && !site.results_can_stand(all)),
        retypes_returns: enclosing(call, FUNCTIONS).and_then(|caller| types::results(at, caller))
            != wanted,
        results: wanted.map_or(0, |all| all.len()),
        receiver: site.receiver().map_err(refuse)?,
    })
}

impl<'a> Site<'a> {
    fn uses_of(&self, name: Syntax) -> Vec<Syntax<'a>> {
        let (home, wanted) = (self.home, self.home.decl(name));
        let mentions = home.mentions(span(self.body)).into_iter();
        mentions
            .filter(|(_, decl)| Some(*decl) == wanted)
            .map(|(at, _)| home.at(at))
            .collect()
    }

    fn returns(&self) -> Vec<&'a Node> {
        let all = self.definition.body().into_iter().flat_map(Node::own);
        all.filter(|node| node.form == Form::Return).collect()
    }

    fn in_body(&self) -> Option<&'static str> {
        let (home, program) = (self.home, self.home.program);
        let facts = program.facts(home.file);
        let mut members = facts
            .refs
            .iter()
            .filter(|one| span(self.body).covers(one.span));
        let is_private = |one: &recut_index::facts::Ref| {
            let is_field = || {
                home.decl_at(one.span.start)
                    .is_some_and(|decl| program.decl(decl).kind == Kind::Field)
            };
            !is_exported(&one.name) && (matches!(one.kind, RefKind::Member(_)) || is_field())
        };
        let is_type_parameter =
            |(_, decl): &(_, DeclRef)| program.decl(*decl).kind == Kind::TypeParameter;
        Some(
            if home
                .mentions(span(self.function))
                .iter()
                .any(is_type_parameter)
            {
                "the function is generic"
            } else if !packages::same_package(program, home.file, self.at.file)
                && members.any(is_private)
            {
                "the body uses a field or a method that this package can't see"
            } else if is_listed("go_statement defer_statement", self.call.parent()?.kind()) {
                "`go` and `defer` need a call"
            } else {
                return None;
            },
        )
    }

    fn in_declarations(&self) -> Option<&'static str> {
        let named_results = names_in(self.function, "result");
        let is_bare = |node: &&Node| node.span.len() == "return".len() as u32;
        let statement = ancestors(self.call)
            .take_while(|one| one.kind() != "statement_list")
            .last()?;
        // A type switch's variable can't be renamed, so nothing that comes inside may have its name.
        let would_hide = |switch: Syntax| {
            let name = self.home.source_in(switch, "alias");
            !name.is_empty()
                && (has_word(self.at.source(statement), name)
                    || ["result", "ok", "err"]
                        .iter()
                        .any(|own| name.starts_with(own)))
        };
        let reassigns_shared = |it: Syntax| {
            let tree = self.tree;
            let is_shared = |name: &Syntax| {
                let earlier = self
                    .home
                    .decl(*name)
                    .filter(|it| tree.decl(*it).span != span(*name));
                earlier.is_some_and(|it| tree.is_shared(it))
            };
            it.kind() == "short_var_declaration" && parts_in(it, "left").iter().any(is_shared)
        };
        Some(
            if contains(self.body, &["labeled_statement", "type_declaration"])
                || descendants(self.body).any(would_hide)
            {
                "the body declares a label, a type or a type switch's variable"
            } else if (self.definition.body()?.own()).any(|it| it.form == Form::Tied(Tie::Deferral))
            {
                "the body defers a call"
            } else if !self.returns().is_empty() && descendants(self.body).any(reassigns_shared) {
                "in a block of its own, a `:=` would declare anew a variable that is shared"
            } else if named_results
                .iter()
                .any(|&name| !self.uses_of(name).is_empty())
                || (!named_results.is_empty() && self.returns().iter().any(is_bare))
            {
                "the body uses its named results"
            } else {
                return None;
            },
        )
    }

    fn in_place(&self) -> Option<&'static str> {
        let parent = self.call.parent()?;
        let holder = parent.parent().map_or("", |one| one.kind());
        // Only a label further down the call's own block has a scope that new variables could enter.
        let later = enclosing(self.call, &["statement_list"]).map_or(Vec::new(), parts);
        let has_goto = enclosing(self.call, FUNCTIONS)
            .is_some_and(|one| contains(one, &["goto_statement"]))
            && later.iter().any(|one| {
                one.kind() == "labeled_statement" && one.end_byte() > self.call.end_byte()
            });
        let is_simple = self.definition.body()?.children.len() == 1
            && parts_in(self.call, "arguments")
                .iter()
                .all(|one| one.named_child_count() == 0);
        Some(match parent.kind() {
            "expression_statement" if holder != "statement_list" => {
                "this place takes only one simple statement"
            }
            _ if has_goto && !is_simple => "a `goto` may not jump over a new variable",
            _ if holder == "expression_case" => {
                "a case's value might become a constant that another case has"
            }
            _ => return None,
        })
    }

    /// What must stand before the receiver to give the variable that the method would have had. `None`
    /// if the receiver can stand as it is written.
    fn receiver(&self) -> Result<Option<&'static str>, &'static str> {
        let (at, program, nodes) = (self.at, self.at.program, || self.definition.all());
        let Some(&declared) = parts_in(self.function, "receiver").first() else {
            return Ok(None);
        };
        let object = field(self.call, "function").and_then(|callee| field(callee, "operand"));
        let given = object
            .and_then(|it| typing::of(at, it))
            .ok_or("the type of this call's receiver isn't known")?;
        let wanted = types::parameter(self.home, declared)
            .ok_or("the type of the method's receiver isn't known")?;
        let is_changed = nodes().any(|it| {
            it.form == Form::This
                && it
                    .all()
                    .any(|it| matches!(it.form, Form::Name(access) if access.changes()))
        });
        let uses = field(declared, "name").map_or(Vec::new(), |name| self.uses_of(name));
        let only_selects = uses.iter().all(|it| {
            it.parent()
                .is_some_and(|it| it.kind() == "selector_expression")
        });
        let may_write = |it: &Node| {
            matches!(
                it.form,
                Form::Call | Form::Store | Form::Function | Form::Name(Access::Alias)
            )
        };
        let takes_address = |it: Syntax| {
            it.kind() == "slice_expression" || self.home.source_in(it, "operator") == "&"
        };
        let only_reads =
            !nodes().skip(1).any(may_write) && !descendants(self.body).any(takes_address);
        let is_shared = given.refers(program) && matches!(wanted, Ty::Pointer(_));
        Ok(Some(match (&wanted, &given) {
            _ if !is_changed
                && (wanted == given
                    || uses.is_empty()
                    || (only_selects && (only_reads || is_shared))) =>
            {
                return Ok(None);
            }
            _ if wanted == given => "",
            (Ty::Pointer(to), _) if **to == given => "&",
            (_, Ty::Pointer(to)) if **to == wanted => "*",
            _ => return Err("this call reaches its receiver through an embedded field"),
        }))
    }

    fn in_arguments(&self) -> Option<&'static str> {
        let (count, arguments) = (
            self.definition.parameters().len(),
            parts_in(self.call, "arguments"),
        );
        let is_variadic = parts_in(self.function, "parameters")
            .last()
            .is_some_and(|it| it.kind().starts_with("variadic"));
        let gives_several = |it: Syntax| {
            it.kind() == "call_expression"
                && typing::of(self.at, it).is_none_or(|it| matches!(it, Ty::Tuple(_)))
        };
        let is_matched = match arguments[..] {
            [only] if is_variadic && gives_several(only) => false,
            _ => arguments.len() == count || (is_variadic && arguments.len() + 1 >= count),
        };
        (!is_matched).then_some("the arguments don't match the parameters one to one")
    }

    /// The types of what the last `return` lists.
    fn given(&self) -> Vec<Option<Ty>> {
        let last = self.returns().pop().map(|one| self.home.at(one.span));
        let values = last.into_iter().flat_map(parts).flat_map(parts);
        values
            .map(|one| typing::of(self.home, one).map(Ty::defaulted))
            .collect()
    }

    fn in_result(&self, wanted: Option<&[Ty]>) -> Option<&'static str> {
        let (home, at) = (self.home, self.at);
        match wanted {
            None => Some("the function's result types aren't known"),
            Some([only]) if self.returns().len() == 1 && self.given() != [Some(only.clone())] => {
                let spelled = only
                    .spell(at)
                    .filter(|text| Some(text) == only.spell(home).as_ref());
                spelled
                    .is_none_or(|text| is_hidden(at, span(self.call), &text))
                    .then_some("the result needs a conversion to a type that can't be named here")
            }
            Some(_) => None,
        }
    }

    /// Whether several results have their types already, and the call's place takes a list.
    fn results_can_stand(&self, wanted: &[Ty]) -> bool {
        let given = self.given();
        let is_same = given == [Some(Ty::Tuple(wanted.to_vec()))]
            || given.iter().map(Option::as_ref).eq(wanted.iter().map(Some));
        is_same
            && self
                .call
                .parent()
                .is_some_and(|list| list.kind() == "expression_list" && parts(list).len() == 1)
    }
}
