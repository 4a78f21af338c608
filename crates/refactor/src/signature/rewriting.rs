//! Writes the new list of parameters into declarations and calls.

use recut_index::facts::Flags;
use recut_index::syntax::{Form, Node, SignatureChange, Tags, Tie, Tree};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::{Refusal, Span};

use super::conditions::{require_free_name, require_reorderable, require_unused};
use super::{Layout, OPERATION, calls, lists, parameters};
use crate::Changes;
use crate::flow::function_of;
use crate::rewrites::Rewrites;
use crate::uses::Uses;

impl<'a> Layout<'a> {
    pub(super) fn rewrite_file<'p>(
        &self,
        program: &'p Program<'p>,
        file: FileId,
        uses: &Uses,
        changes: &mut Changes,
    ) -> Result<(), Refusal> {
        let tree = Tree::open(program, file, OPERATION)?;
        let mut rewrites = Rewrites::new(&tree, Vec::new());
        let mut calls: Vec<_> = uses
            .calls
            .iter()
            .filter(|(other, _)| *other == file)
            .map(|(_, call)| *call)
            .collect();
        calls.sort_by_key(|&call| tree.facts()[call].span.len());
        calls
            .into_iter()
            .try_for_each(|call| calls::rewrite(&tree, self, call, &mut rewrites))?;
        for &member in uses.family.iter().filter(|member| member.file == file) {
            self.rewrite_declaration(&tree, member, &mut rewrites)?;
        }
        tree.require_still_used(rewrites.all())?;
        for (span, code) in rewrites.all() {
            changes.replace(file, *span, code);
        }
        Ok(())
    }

    fn rewrite_declaration(
        &self,
        tree: &Tree,
        member: DeclRef,
        rewrites: &mut Rewrites,
    ) -> Result<(), Refusal> {
        let (program, at) = (tree.program, tree.decl(member).span);
        let unwritten = || {
            tree.blocked(
                at,
                "this member of the family is set to a value, whose parameters aren't written here",
            )
            .next("Make it a function first.")
        };
        let function = function_of(program, member).ok_or_else(unwritten)?;
        let list = tree
            .definition(function)
            .and_then(|node| node.children.first())
            .ok_or_else(unwritten)?;
        let params = parameters(program, function);
        let holds = |node: &Node, param: DeclRef| {
            node.span.contains(program.decl(param).span.start)
                || node.span == program.decl(param).extent
        };
        let places: Option<Vec<_>> = params
            .iter()
            .map(|&param| list.children.iter().position(|node| holds(node, param)))
            .collect();
        let places = places.ok_or_else(unwritten)?;
        self.require_not_gathered(tree, at, &params)?;
        // One that declares fewer parameters ignores the rest, whatever they are.
        if params.len() < self.first_changed() + usize::from(self.added().is_none()) {
            return if tree.semantics.checks_arity && self.added().is_some() {
                Err(unwritten())
            } else {
                Ok(())
            };
        }
        let items = self.arrange(tree, function, list, &params, &places)?;
        let next = |index: usize| items.get(index + 1).copied().flatten();
        let spell = |(index, item): (usize, &Option<&Node>)| match (item, self.added()) {
            (Some(node), _) => Ok(tree.backend.parameter(tree, node, next(index))),
            (None, Some((_, new))) => Ok(Code::given(
                &tree.backend.new_parameter(tree, function, new)?,
            )),
            (None, None) => Ok(Code::default()),
        };
        let new = items
            .iter()
            .enumerate()
            .map(spell)
            .collect::<Result<Vec<_>, _>>()?;
        let old: Vec<_> = list.children.iter().map(|node| node.span).collect();
        let (span, code) = lists::rewrite(tree, list.span, &old, new);
        let has_brackets = tree.is_in_brackets(list.span);
        rewrites.replace(
            span,
            if has_brackets {
                code
            } else {
                code!["(", code, ")"]
            },
        );
        Ok(())
    }

    fn require_not_gathered(
        &self,
        tree: &Tree,
        at: Span,
        params: &[DeclRef],
    ) -> Result<(), Refusal> {
        let program = tree.program;
        let gathers_all = params
            .iter()
            .take(self.first_changed() + usize::from(self.added().is_none()))
            .position(|&p| program.decl(p).is(Flags::REST));
        if gathers_all.is_some_and(|rest| {
            parameters(program, self.function)
                .get(rest)
                .is_none_or(|&p| !program.decl(p).is(Flags::REST))
        }) {
            return Err(tree
                .blocked(
                    at,
                    "this member of the family gathers its arguments, and may pass them anywhere",
                )
                .next("Write its parameters out first."));
        }
        Ok(())
    }

    /// The list's items in their new order, with `None` for the new one. Markers stay where they are.
    fn arrange<'n>(
        &self,
        tree: &Tree,
        function: DeclRef,
        list: &'n Node,
        params: &[DeclRef],
        places: &[usize],
    ) -> Result<Vec<Option<&'n Node>>, Refusal> {
        let mut items: Vec<_> = list.children.iter().map(Some).collect();
        let definition = tree.definition(function).unwrap_or(list);
        if let Some(node) = definition
            .all()
            .find(|node| node.form == Form::Tied(Tie::Arguments))
        {
            return Err(tree
                .blocked(node.span, "the function reads its arguments by position")
                .next("Use its parameters instead first."));
        }
        match *self.change {
            SignatureChange::Add(ref new, _) => {
                require_free_name(tree, definition, new.name)?;
                let index = self.first_changed();
                // Before a bare `*`, after which it could only be named.
                let star = list
                    .children
                    .iter()
                    .position(|it| it.is(Tags::NAMES_FOLLOW));
                let first_place = places
                    .first()
                    .map(|&first| first.min(star.unwrap_or(first)));
                let after_previous = index.checked_sub(1).map(|previous| places[previous] + 1);
                items.insert(after_previous.or(first_place).unwrap_or(items.len()), None);
            }
            SignatureChange::Remove(index) => {
                require_unused(tree, &list.children[places[index]], params[index])?;
                items.remove(places[index]);
                // A marker goes with the last parameter that it marks.
                let has = |at: usize, tags| items.get(at).copied().flatten().map(|it| it.is(tags));
                let is_idle = |&at: &usize| match has(at, Tags::NAMES_FOLLOW) {
                    Some(true) => has(at + 1, Tags::KEYWORDS) != Some(false),
                    _ => at == 0 && has(at, Tags::POSITIONS_END) == Some(true),
                };
                if let Some(marker) = (0..items.len()).find(is_idle) {
                    items.remove(marker);
                }
            }
            SignatureChange::Reorder(order) => {
                require_reorderable(tree, list, params, places, order)?;
                for (new, &old) in order.iter().enumerate().filter(|(new, old)| new != *old) {
                    items[places[new]] = Some(&list.children[places[old]]);
                }
            }
        }
        Ok(items)
    }
}
