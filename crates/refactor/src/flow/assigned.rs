//! Which variables are sure to have a value, worked out forwards.

use std::cell::Cell;

use recut_index::DeclRef;
use recut_index::syntax::{Access, ExitKind, Form, Node, Tree};

use super::{Liveness, Set};

/// Stands for the state after a jump, which adds no doubt where paths meet.
const UNREACHED: Set = Set::MAX;

struct Assigned<'a> {
    tree: &'a Tree<'a>,
    variables: &'a [DeclRef],
    watched: &'a Node,
    seen: Cell<Set>,
}

/// The variables that every path through `body` assigns before it reaches `statement`.
pub fn assigned_before(tree: &Tree, variables: &[DeclRef], body: &Node, statement: &Node) -> Set {
    let analysis = Assigned {
        tree,
        variables,
        watched: statement,
        seen: Cell::new(UNREACHED),
    };
    analysis.after(body, 0);
    analysis.seen.get()
}

/// Whether control can run off the end of `statements`.
pub fn completes(tree: &Tree, statements: &[Node]) -> bool {
    statements.iter().all(|node| {
        let children = &node.children[..];
        let any_of = |branches: &[Node]| {
            branches
                .iter()
                .any(|branch| completes(tree, branch.statements()))
        };
        let is_left = |inside| {
            Liveness::exits(tree, inside)
                .iter()
                .any(|(kind, _)| matches!(kind, ExitKind::Break(_)))
        };
        match node.form {
            Form::Return | Form::Throw | Form::Break(_) | Form::Continue(_) => false,
            Form::If if children.len() == 3 => any_of(&children[1..]),
            Form::Choice { exhaustive: true } => children.len() < 2 || any_of(&children[1..]),
            Form::Loop { endless: true, .. } => is_left(children),
            Form::Breakable { .. } => is_left(children) || completes(tree, children),
            Form::Try { has_finally } => {
                let (parts, finally) =
                    children.split_at(children.len().saturating_sub(usize::from(has_finally)));
                any_of(parts) && completes(tree, finally)
            }
            Form::Block | Form::Plain | Form::Discard => completes(tree, children),
            _ => true,
        }
    })
}

impl Assigned<'_> {
    fn sequence(&self, nodes: &[Node], set: Set) -> Set {
        nodes.iter().fold(set, |set, node| self.after(node, set))
    }

    fn after(&self, node: &Node, set: Set) -> Set {
        if std::ptr::eq(node, self.watched) {
            self.seen.set(self.seen.get() & set);
        }
        let children = &node.children[..];
        let bit = || {
            let position = self
                .tree
                .variable(node)
                .and_then(|(decl, _)| self.variables.iter().position(|v| *v == decl));
            position.map_or(0, |position| 1 << position)
        };
        let choice = |exhaustive: bool| {
            let tested = self.sequence(&children[..children.len().min(1)], set);
            let ends = children
                .iter()
                .skip(1)
                .map(|branch| self.after(branch, tested));
            ends.fold(if exhaustive { UNREACHED } else { tested }, |all, one| {
                all & one
            })
        };
        match node.form {
            Form::Name(Access::Write) => set | bit(),
            Form::Name(Access::Declare) => set & !bit(),
            Form::Function => set,
            Form::If => choice(children.len() == 3),
            Form::Choice { exhaustive } => choice(exhaustive),
            Form::And | Form::Or => choice(false),
            Form::Loop { .. } if children.len() == 4 => {
                let tested = self.sequence(&children[..2], set);
                self.after(&children[2], tested);
                tested
            }
            Form::Breakable { .. } => {
                self.sequence(children, set);
                set
            }
            Form::Try { has_finally } => {
                let (parts, finally) =
                    children.split_at(children.len().saturating_sub(usize::from(has_finally)));
                parts
                    .iter()
                    .fold(UNREACHED, |all, part| all & self.after(part, set))
                    | self.sequence(finally, set)
            }
            Form::Return | Form::Throw | Form::Break(_) | Form::Continue(_) => {
                self.sequence(children, set) | UNREACHED
            }
            _ => self.sequence(children, set),
        }
    }
}
