//! Removes the branch of an `if` that a constant condition rules out.
//!
//! ```text
//! if (false) { var mode = "old"; }        var mode;
//! else { start(); }                 =>    start();
//! ```

mod constants;
mod leftovers;

use recut_index::syntax::{Form, Node};
use recut_index::{Code, DeclRef, Program, Typing};
use recut_model::{Proposal, Refusal, Span, Status};

use crate::flow::{Unit, completes};
use crate::{Changes, Promise, Wiring};

const OPERATION: &str = "remove_dead_branch";

pub fn remove_dead_branch<'a>(
    program: &'a Program<'a>,
    path: &str,
    line: u32,
) -> Result<(Proposal, Promise), Refusal> {
    let unit = Unit::open(program, program.readable_file(path)?, OPERATION)?;
    let on_line = |offset| unit.source().line(offset) == line;
    let conditions = || {
        unit.root
            .all()
            .filter(|node| node.form == Form::If && node.children.len() >= 2)
    };
    let at_else = |node: &&Node| {
        node.children
            .get(2)
            .is_some_and(|other| on_line(other.span.start) || on_line(node.children[1].span.end))
    };
    let Some(node) = conditions()
        .find(|node| on_line(node.span.start))
        .or_else(|| conditions().find(at_else))
    else {
        return Err(Refusal::new(
            Status::NotFound,
            format!("no `if` starts at {path}:{line}"),
            "Give the line of the condition.",
        ));
    };
    let truth = constants::truth_of(&unit, &node.children[0])?;
    let (kept, dead) = if truth {
        (node.children.get(1), node.children.get(2))
    } else {
        (node.children.get(2), node.children.get(1))
    };
    let removal = Removal {
        unit: &unit,
        node,
        kept,
        dead,
    };
    let (span, code) = removal.edit()?;
    unit.require_still_used(&[(span, code.clone())])?;
    let mut changes = Changes::new(program);
    removal
        .hoisted()
        .into_iter()
        .for_each(|variable| changes.redirect(variable, None));
    match code.is_empty() && span == node.span {
        true => changes.delete(unit.file, span),
        false => changes.replace(unit.file, span, code),
    }
    leftovers::report(&unit, span, kept.map(|it| it.span), &mut changes.evidence);
    Wiring::new(program).finish(&mut changes);
    changes.finish_checked(
        OPERATION,
        format!("remove the dead branch at {path}:{line}"),
        unit.semantics.checking,
    )
}

struct Removal<'a> {
    unit: &'a Unit<'a>,
    node: &'a Node,
    kept: Option<&'a Node>,
    dead: Option<&'a Node>,
}

impl Removal<'_> {
    fn edit(&self) -> Result<(Span, Code), Refusal> {
        let (unit, node) = (self.unit, self.node);
        self.require_generator_stays()?;
        let path = unit.root.path_to(node.span);
        let parent = path
            .iter()
            .rev()
            .skip_while(|other| !std::ptr::eq(**other, node))
            .nth(1)
            .copied()
            .unwrap_or(&unit.root);
        let mut statements = self.declarations()?;
        if parent.form != Form::Block {
            return match statements.is_empty() {
                true => self.as_branch_of(parent),
                false => Err(unit.blocked(
                    node.span,
                    "the dead branch declares a variable for its whole function",
                    "Move the declaration out first.",
                )),
            };
        }
        if statements.is_empty() {
            self.require_no_new_prologue(parent)?;
        }
        statements.extend(
            self.kept
                .map(|kept| self.unwrapped(kept, parent))
                .filter(|code| !code.is_empty()),
        );
        if statements.is_empty() && parent.children.len() == 1 && !std::ptr::eq(parent, &unit.root)
        {
            statements.extend(unit.backend.filler().map(Code::from));
        }
        let end = self
            .unreachable_after(parent)
            .map_or(node.span.end, |last| last.span.end);
        Ok((
            Span::new(node.span.start, end),
            Code::join(statements, "\n"),
        ))
    }

    /// The last of the statements below, if the live branch always jumps and nothing depends on them.
    fn unreachable_after<'n>(&self, block: &'n Node) -> Option<&'n Node> {
        let unit = self.unit;
        let rest = &block.children[block
            .children
            .iter()
            .position(|node| std::ptr::eq(node, self.node))?
            + 1..];
        let whole = Span::new(rest.first()?.span.start, rest.last()?.span.end);
        let is_used_above = |node: &Node| {
            let declared = unit.variable(node).filter(|(decl, _)| {
                decl.file == unit.file && whole.covers(unit.program.decl(*decl).span)
            });
            declared
                .is_some_and(|(decl, _)| unit.uses(decl).iter().any(|one| !whole.covers(one.span)))
        };
        let matters = |node: &Node| {
            matches!(node.form, Form::Yield | Form::Tied(_) | Form::Unmodelled(_))
                || is_used_above(node)
        };
        let is_reached = completes(unit, self.kept?.statements())
            || std::ptr::eq(block, &unit.root)
            || unit.semantics.drops_at_scope_end;
        rest.last()
            .filter(|_| !is_reached && !rest.iter().flat_map(Node::own).any(matters))
    }

    /// A string that opens a body is its docstring, or a directive such as `"use strict"`.
    fn require_no_new_prologue(&self, block: &Node) -> Result<(), Refusal> {
        let unit = self.unit;
        let is_string = |node: &&Node| {
            let text = unit
                .text(node.span)
                .trim_start_matches(['r', 'u', 'R', 'U', '(']);
            text.starts_with(['"', '\''])
                && node
                    .all()
                    .all(|it| matches!(it.form, Form::Discard | Form::Plain | Form::Literal(_)))
        };
        let mut rest = block.children.iter().skip_while(is_string);
        let is_first = rest.next().is_some_and(|it| std::ptr::eq(it, self.node));
        let kept = self.kept.and_then(|kept| kept.statements().first());
        let has_prologues = unit.program.language(unit.file).typing() == Typing::Dynamic
            && !unit.semantics.has_dynamic_scope;
        match kept
            .or(rest.next())
            .filter(|it| has_prologues && is_first && is_string(it))
        {
            Some(string) => Err(unit.blocked(
                string.span,
                "this string would come first, and be read as a docstring or a directive",
                "Remove the string, or move it to the top, first.",
            )),
            None => Ok(()),
        }
    }

    fn require_generator_stays(&self) -> Result<(), Refusal> {
        let body = self
            .unit
            .function_around(self.node.span)
            .and_then(Node::body);
        let mut yields = body
            .into_iter()
            .flat_map(Node::own)
            .filter(|node| node.form == Form::Yield)
            .peekable();
        let first = yields
            .peek()
            .copied()
            .filter(|_| self.unit.semantics.infers_generators);
        match first.filter(|_| {
            yields.all(|node| self.dead.is_some_and(|dead| dead.span.covers(node.span)))
        }) {
            Some(node) => Err(self.unit.blocked(
                node.span,
                "the dead branch holds the only `yield`, which makes the function a generator",
                "Keep the branch.",
            )),
            None => Ok(()),
        }
    }

    /// The variables that only the dead branch declares, and that are used outside it.
    fn hoisted(&self) -> Vec<DeclRef> {
        let (unit, Some(dead)) = (self.unit, self.dead) else {
            return Vec::new();
        };
        let is_inside = |decl: &DeclRef| {
            decl.file == unit.file && dead.span.covers(unit.program.decl(*decl).span)
        };
        let mut declared: Vec<_> = dead
            .own()
            .filter_map(|node| Some(unit.variable(node)?.0))
            .filter(is_inside)
            .collect();
        declared.sort();
        declared.dedup();
        declared.retain(|&decl| {
            unit.program.merged_with(decl).iter().all(is_inside)
                && unit
                    .uses(decl)
                    .iter()
                    .any(|one| !dead.span.covers(one.span))
        });
        declared
    }

    fn declarations(&self) -> Result<Vec<Code>, Refusal> {
        let (unit, program) = (self.unit, self.unit.program);
        let declare = |variable| {
            unit.backend.hoist(program, variable).ok_or_else(|| {
                let own = program.decl(variable);
                unit.blocked(
                    own.span,
                    format!(
                        "`{}` is used elsewhere, and only the dead branch declares it",
                        own.name
                    ),
                    "Remove those uses first.",
                )
            })
        };
        self.hoisted().into_iter().map(declare).collect()
    }

    /// The edit where the `if` is an `else if`, or the unbraced body of something.
    fn as_branch_of(&self, parent: &Node) -> Result<(Span, Code), Refusal> {
        let (unit, node) = (self.unit, self.node);
        let is_else = parent.form == Form::If
            && parent
                .children
                .get(2)
                .is_some_and(|other| std::ptr::eq(other, node));
        let own = is_else
            .then(|| {
                unit.backend
                    .rechain(unit.program, unit.file, parent, node, self.kept)
            })
            .flatten();
        match (own, self.kept) {
            (Some(edit), _) => Ok(edit),
            (None, Some(kept)) => Ok((
                node.span,
                Code::copied(
                    unit.program,
                    unit.file,
                    self.value_of(kept).unwrap_or(kept.span),
                    &[],
                ),
            )),
            (None, None) if is_else => Ok((
                Span::new(parent.children[1].span.end, node.span.end),
                Code::default(),
            )),
            (None, None) => Err(unit.blocked(
                node.span,
                "the `if` is all that another statement holds",
                "Put it in a block first.",
            )),
        }
    }

    /// The one expression of a branch, where the `if` is a value that needs no brackets.
    fn value_of(&self, kept: &Node) -> Option<Span> {
        let (unit, text) = (self.unit, &self.unit.source().text);
        let [only] = &kept.children[..] else {
            return None;
        };
        let inside = unit
            .text(kept.span)
            .strip_prefix('{')?
            .strip_suffix('}')?
            .trim();
        let before = text[..self.node.span.start as usize].trim_end();
        let after = text[self.node.span.end as usize..].trim_start();
        let opens = [" =", "(", "[", ",", ":", "=>", "return"]
            .iter()
            .any(|mark| before.ends_with(mark));
        (inside == unit.text(only.span)
            && !inside.ends_with(';')
            && opens
            && after.starts_with([';', ',', ')', ']']))
        .then_some(only.span)
    }

    /// The live branch's statements, out of their block unless their names need it.
    fn unwrapped(&self, kept: &Node, around: &Node) -> Code {
        let (unit, program) = (self.unit, self.unit.program);
        if kept.form == Form::If {
            return unit.backend.unchain(program, unit.file, kept);
        }
        let is_braced = kept.form == Form::Block
            && unit.text(kept.span).starts_with('{')
            && kept
                .children
                .first()
                .is_none_or(|first| first.span.start > kept.span.start);
        let facts = &unit.source().facts;
        let scope = unit
            .function_around(self.node.span)
            .map_or(around.span, |function| function.span);
        let is_used_around = |name: &str| {
            let spans = facts.refs.iter().filter(|r| r.name == name).map(|r| r.span);
            spans
                .chain(facts.named(name).iter().map(|&id| facts[id].span))
                .any(|span| scope.covers(span) && !self.node.span.covers(span))
        };
        let mut declared = facts
            .decls
            .iter()
            .filter(|decl| kept.span.covers(decl.span) && !decl.name.is_empty());
        let ends_lifetimes = || {
            kept.children
                .iter()
                .flat_map(Node::own)
                .any(|node| matches!(node.form, Form::Tied(_)))
        };
        if is_braced
            && (declared
                .any(|decl| is_used_around(&decl.name) || unit.semantics.drops_at_scope_end)
                || ends_lifetimes())
        {
            return Code::copied(program, unit.file, kept.span, &[]);
        }
        let inside = if is_braced {
            Span::new(kept.span.start + 1, kept.span.end - 1)
        } else {
            self.with_own_comments(kept)
        };
        let text = unit.text(inside);
        let start = inside.end - text.trim_start().len() as u32;
        Code::copied(
            program,
            unit.file,
            Span::new(start, start + text.trim().len() as u32),
            &[],
        )
    }

    fn with_own_comments(&self, kept: &Node) -> Span {
        let whole = self.unit.source().with_comments(kept.span);
        // A comment after the last statement lies outside the `if`, and stays where it is.
        Span::new(whole.start, whole.end.min(self.node.span.end))
    }
}
