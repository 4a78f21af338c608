//! Removes the branch of an `if` that a constant condition rules out.
//!
//! ```text
//! if (false) { var mode = "old"; }        var mode;
//! else { start(); }                 =>    start();
//! ```
//!
//! The condition has no effect and one value, so the dead branch never ran. It can still matter by
//! being there: it may declare a variable for its whole function, make that a generator, or keep a
//! string from being a directive. The live branch keeps its braces where they end a scope that counts.

mod constants;
mod leftovers;

use std::collections::BTreeSet;

use recut_index::syntax::{Form, Node, Operation, Tags, Tree};
use recut_index::{Code, DeclRef, Program, code};
use recut_model::{Proposal, Refusal, Span, Status};

use crate::flow::completes;
use crate::{Changes, Promise, Wiring};

const OPERATION: Operation = Operation {
    name: "remove_dead_branch",
    advice: "Keep the branch.",
};

pub fn remove_dead_branch<'a>(
    program: &'a Program<'a>,
    path: &str,
    line: u32,
) -> Result<(Proposal, Promise), Refusal> {
    let tree = &Tree::open(program, program.readable_file(path)?, OPERATION)?;
    let on_line = |offset| tree.line(offset) == line;
    let conditions = || tree.root().all().filter(|it| it.then().is_some());
    let at_else = |it: &&Node| {
        it.otherwise()
            .is_some_and(|other| on_line(other.span.start) || on_line(it.children[1].span.end))
    };
    let node = conditions()
        .find(|it| on_line(it.span.start))
        .or_else(|| conditions().find(at_else));
    let node = node.ok_or_else(|| {
        let reason = format!("no `if` starts at {path}:{line}");
        Refusal::new(Status::NotFound, reason, "Give the line of the condition.")
    })?;
    let (kept, dead) = match constants::truth_of(tree, &node.children[0])? {
        true => (node.then(), node.otherwise()),
        false => (node.otherwise(), node.then()),
    };
    let removal = Removal {
        tree,
        node,
        kept,
        dead,
    };
    let (span, code) = removal.edit()?;
    tree.require_still_used(&[(span, code.clone())])?;
    let mut changes = Changes::new(program);
    for variable in removal.hoisted() {
        changes.redirect(variable, None);
    }
    match code.is_empty() && span == node.span {
        true => changes.delete(tree.file, span),
        false => changes.replace(tree.file, span, code),
    }
    leftovers::report(tree, span, kept.map(|it| it.span), &mut changes);
    Wiring::new(program).finish(&mut changes);
    let summary = format!("remove the dead branch at {path}:{line}");
    changes.finish_checked(OPERATION.name, summary, tree.semantics.checking)
}

struct Removal<'a> {
    tree: &'a Tree<'a>,
    node: &'a Node,
    kept: Option<&'a Node>,
    dead: Option<&'a Node>,
}

impl Removal<'_> {
    fn edit(&self) -> Result<(Span, Code), Refusal> {
        let (tree, node) = (self.tree, self.node);
        self.require_generator_stays()?;
        let mut path = tree.path_to(node.span).into_iter();
        let parent = path
            .find(|it| it.position_of(node).is_some())
            .unwrap_or(tree.root());
        let declarations = self.hoisted().into_iter().map(|it| self.declaration(it));
        let mut statements = declarations.collect::<Result<Vec<_>, _>>()?;
        if parent.form != Form::Block {
            let reason = "the dead branch declares a variable for its whole function";
            return match statements.is_empty() {
                true => self.as_branch_of(parent),
                false => Err(tree
                    .blocked(node.span, reason)
                    .next("Move the declaration out first.")),
            };
        }
        if statements.is_empty() {
            self.require_no_new_prologue(parent)?;
        }
        statements.extend(self.kept.map(|kept| self.unwrapped(kept, parent)));
        let mut code = Code::lines(statements);
        if parent.children.len() == 1 && !parent.same(tree.root()) {
            code = tree.printer().filled(code);
        }
        let end = self.unreachable_after(parent).unwrap_or(node).span.end;
        Ok((Span::new(node.span.start, end), code))
    }

    /// The last of the statements below, if the live branch always jumps and nothing depends on them.
    fn unreachable_after<'n>(&self, block: &'n Node) -> Option<&'n Node> {
        let (tree, rest) = (
            self.tree,
            &block.children[block.position_of(self.node)? + 1..],
        );
        let whole = Span::new(rest.first()?.span.start, rest.last()?.span.end);
        let is_used_above = |(decl, _)| {
            tree.is_declared_in(decl, whole)
                && tree.uses(decl).iter().any(|it| !whole.covers(it.span))
        };
        let matters = |it: &Node| {
            it.form == Form::Yield || it.is_tied() || tree.variable(it).is_some_and(is_used_above)
        };
        let is_reached = completes(tree, self.kept?.statements())
            || block.same(tree.root())
            || tree.semantics.drops_at_scope_end;
        rest.last()
            .filter(|_| !is_reached && !rest.iter().flat_map(Node::own).any(matters))
    }

    fn require_no_new_prologue(&self, block: &Node) -> Result<(), Refusal> {
        let mut rest = block.children.iter().skip_while(|it| it.is(Tags::PROLOGUE));
        let is_first = rest.next().is_some_and(|it| it.same(self.node));
        let next = self
            .kept
            .and_then(|kept| kept.statements().first())
            .or(rest.next());
        let Some(string) = next.filter(|it| is_first && it.is(Tags::PROLOGUE)) else {
            return Ok(());
        };
        let reason = "this string would come first, and be read as a docstring or a directive";
        Err(self
            .tree
            .blocked(string.span, reason)
            .next("Remove the string, or move it to the top, first."))
    }

    fn require_generator_stays(&self) -> Result<(), Refusal> {
        let body = self
            .tree
            .function_around(self.node.span)
            .and_then(Node::body);
        let yields = || {
            body.into_iter()
                .flat_map(Node::own)
                .filter(|it| it.form == Form::Yield)
        };
        let is_dead = |it: &Node| self.dead.is_some_and(|dead| dead.span.covers(it.span));
        let reason = "the dead branch holds the only `yield`, which makes the function a generator";
        match yields()
            .next()
            .filter(|_| self.tree.semantics.infers_generators && yields().all(is_dead))
        {
            Some(node) => Err(self.tree.blocked(node.span, reason)),
            None => Ok(()),
        }
    }

    /// The variables that only the dead branch declares, and that are used outside it.
    fn hoisted(&self) -> BTreeSet<DeclRef> {
        let (tree, dead) = (self.tree, self.dead.map_or(Span::default(), |it| it.span));
        let named = self
            .dead
            .into_iter()
            .flat_map(Node::own)
            .filter_map(|it| tree.variable(it));
        let is_hoisted = |&decl: &DeclRef| {
            (tree.program.merged_with(decl).iter()).all(|&it| tree.is_declared_in(it, dead))
                && tree.uses(decl).iter().any(|it| !dead.covers(it.span))
        };
        named.map(|(decl, _)| decl).filter(is_hoisted).collect()
    }

    /// A statement that keeps a variable declared.
    fn declaration(&self, variable: DeclRef) -> Result<Code, Refusal> {
        let (tree, print, own) = (self.tree, self.tree.printer(), self.tree.decl(variable));
        let keyword = print.notation.hoists.ok_or_else(|| {
            let reason = format!(
                "`{}` is used elsewhere, and only the dead branch declares it",
                own.name
            );
            tree.blocked(own.span, reason)
                .next("Remove those uses first.")
        })?;
        let end = tree.annotation(variable).unwrap_or(own.span).end;
        Ok(print.statement(code![
            keyword,
            tree.copy(Span::new(own.span.start, end), &[])
        ]))
    }

    /// The edit where the `if` is an `else if`, a value, or the unbraced body of something.
    fn as_branch_of(&self, parent: &Node) -> Result<(Span, Code), Refusal> {
        let (tree, node, print) = (self.tree, self.node, self.tree.printer());
        let whole = Span::new(node.span.start, tree.commented(node.span).end);
        Ok(
            match (
                self.kept,
                parent.otherwise().is_some_and(|it| it.same(node)),
            ) {
                (None, true) => print.without_last(parent),
                (None, false) => {
                    let refusal =
                        tree.blocked(node.span, "the `if` is all that another statement holds");
                    return Err(refusal.next("Put it in a block first."));
                }
                (Some(next), _) if next.is(Tags::CHAINED) => {
                    (Span::new(node.span.start, next.span.start), Code::default())
                }
                (Some(block), _) if node.is(Tags::CHAINED) => (
                    whole,
                    code![
                        "else",
                        print.block(tree.copy(tree.commented(block.span), &[]))
                    ],
                ),
                (Some(block), _) if node.is(Tags::VALUE) && block.is(Tags::VALUE) => {
                    (node.span, tree.copy(block.children[0].span, &[]))
                }
                (Some(kept), _) => (node.span, tree.copy(kept.span, &[])),
            },
        )
    }

    /// The live branch's statements, out of their block unless their names need it.
    fn unwrapped(&self, kept: &Node, around: &Node) -> Code {
        let (tree, node) = (self.tree, self.node.span);
        if kept.form == Form::If {
            let print = tree.printer();
            return print.filled(tree.copy(print.unchained(kept), &[]));
        } else if !kept.is(Tags::BRACED) {
            // A comment after the last statement lies outside the `if`, and stays where it is.
            let whole = tree.commented(kept.span);
            return tree.copy(Span::new(whole.start, whole.end.min(node.end)), &[]);
        }
        let (facts, scope) = (
            tree.facts(),
            tree.function_around(node).unwrap_or(around).span,
        );
        let is_used_around = |name: &str| {
            let refs = facts
                .refs
                .iter()
                .filter(|it| it.name == name)
                .map(|it| it.span);
            refs.chain(tree.mentions(name))
                .any(|at| scope.covers(at) && !node.covers(at))
        };
        let mut declared = facts
            .decls
            .iter()
            .filter(|it| kept.span.covers(it.span) && !it.name.is_empty());
        let needs_scope = declared
            .any(|it| is_used_around(&it.name) || tree.semantics.drops_at_scope_end)
            || kept.own().any(|it| matches!(it.form, Form::Tied(_)));
        let inside = tree.trimmed(Span::new(kept.span.start + 1, kept.span.end - 1));
        tree.copy(if needs_scope { kept.span } else { inside }, &[])
    }
}
