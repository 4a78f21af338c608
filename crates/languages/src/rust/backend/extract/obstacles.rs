//! What ties statements to the function that they are in.

use super::*;
use recut_index::syntax::Variable;
use tree_sitter::Node;

impl<'a> Extract<'a> {
    /// The function's own `use` declarations that the lines can see.
    pub(super) fn imports(&self) -> Vec<Node<'a>> {
        let lines = self.fragment.span;
        let is_seen = |one: &Node| {
            one.kind() == "use_declaration"
                && !lines.covers(span(*one))
                && attributes_of(self.at, *one).is_empty()
                && one.parent().is_some_and(|list| span(list).covers(lines))
        };
        descendants(self.function).filter(is_seen).collect()
    }

    /// Whether the new function needs its own copy of an import, which a glob or a trait may be.
    pub(super) fn needs_import(&self, import: Node) -> bool {
        let (at, lines) = (self.at, self.fragment.span.of(self.at.text));
        let rest = at.source(self.function).replacen(at.source(import), "", 1);
        let is_last =
            |one: &Node| one.kind() == "identifier" && !at.text[one.end_byte()..].starts_with("::");
        let mut names = descendants(import)
            .filter(is_last)
            .map(|one| at.source(one));
        at.source(import).contains('*')
            || has_word(at.source(import), "self")
            || names.any(|name| {
                has_word(lines, name)
                    || !has_word(&rest, name)
                    || (lines.contains('.')
                        && name.starts_with(char::is_uppercase)
                        && crate::rust::backend::types::may_be_trait(at, name))
            })
    }

    pub(super) fn require_portable(&self, block: Node) -> Result<(), Refusal> {
        let (at, lines) = (self.at, self.fragment.span);
        let is_item = |one: &Node| {
            *one != self.function
                && (one.kind() == "use_declaration"
                    || (one.kind().ends_with("_item") && !one.kind().contains("attribute")))
        };
        let imports = self.imports();
        for item in descendants(self.function)
            .filter(is_item)
            .filter(|one| !imports.contains(one))
        {
            let is_inside = lines.covers(span(item));
            let is_in_view =
                is_inside || item.parent().is_some_and(|list| span(list).covers(lines));
            let name = at.source_in(item, "name");
            let rest = if is_inside {
                at.source(self.function).replacen(lines.of(at.text), "", 1)
            } else {
                lines.of(at.text).to_owned()
            };
            // What is declared in a block that goes whole has no other users.
            let goes_whole = is_inside
                && item
                    .parent()
                    .is_some_and(|list| parts(list).iter().all(|&one| lines.covers(span(one))));
            if is_in_view && !goes_whole && (name.is_empty() || has_word(&rest, name)) {
                return Err(at.blocked(
                    span(item),
                    "an item or an import of this function would be out of reach",
                    "Move it out of the function first.",
                ));
            }
        }
        let modifiers = &at.text[self.function.start_byte()
            ..field(self.function, "name")
                .map_or(self.function.end_byte(), |name| name.start_byte())];
        let mut around = ancestors(block).take_while(|one| *one != self.function);
        let is_special = around.any(|one| {
            is_listed(
                "unsafe_block const_block const_item static_item",
                one.kind(),
            ) || !attributes_of(at, one).is_empty()
        });
        let tracks = attributes_of(at, self.function)
            .iter()
            .any(|one| one.contains("track_caller") || one.contains("target_feature"));
        if is_special || tracks || has_word(modifiers, "unsafe") {
            return Err(
                self.refuse("these lines are in an `unsafe`, constant or attributed context")
            );
        }
        Ok(())
    }

    /// A variable that stays in the new function is dropped when that returns.
    pub(super) fn require_same_drop(
        &self,
        block: Node,
        variable: &Variable,
    ) -> Result<(), Refusal> {
        let (at, own) = (self.at, self.at.program.decl(variable.decl));
        let statement = enclosing(
            at.at(own.span),
            &[
                "let_declaration",
                "match_arm",
                "let_condition",
                "for_expression",
                "closure_expression",
            ],
        );
        let is_outermost = statement
            .is_some_and(|one| one.kind() == "let_declaration" && one.parent() == Some(block));
        let ends_block = !self.fragment.completes
            || parts(block)
                .last()
                .is_some_and(|&last| self.fragment.span.covers(span(last)));
        let is_given_away = || {
            inference::uses(at, variable.decl).iter().any(|&one| {
                one.parent()
                    .is_some_and(|outer| outer.kind() == "arguments")
                    && crate::rust::backend::modes::of(at, one)
                        == crate::rust::backend::modes::Mode::Move
                    && enclosing(one, &["block", "match_arm"]) == Some(block)
            })
        };
        // `let x = &guard();` keeps the guard alive.
        let extends = statement
            .and_then(|one| field(one, "value"))
            .is_some_and(|value| {
                at.source(value).starts_with('&') && drops::makes_guard(at, value)
            });
        let is_same = !is_outermost
            || ends_block
            || variable.is_needed_after
            || (!extends && drops::is_silent_variable(at, variable.decl))
            || is_given_away();
        match statement.filter(|one| {
            variable.is_output && one.kind() == "let_declaration" && field(*one, "value").is_none()
        }) {
            Some(_) => Err(self.refuse(format!("`{}` is declared without a value", own.name))),
            None if is_same => Ok(()),
            None => Err(at.blocked(
                own.span,
                format!(
                    "`{}` would be dropped sooner, which might be noticed",
                    own.name
                ),
                NEXT,
            )),
        }
    }
}
