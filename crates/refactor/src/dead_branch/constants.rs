//! Whether a condition is provably constant, and if not, what stands in the way.

use recut_index::facts::Kind;
use recut_index::syntax::{Constant, Form, Node};
use recut_index::{DeclRef, Typing};
use recut_model::{Refusal, Span};

use super::OPERATION;
use crate::flow::Unit;

/// Constants that are defined by other constants are followed this far.
const MAX_STEPS: usize = 16;

/// A value, or the reason that there is no one value.
type Known = Result<Constant, String>;

pub fn truth_of(unit: &Unit, test: &Node) -> Result<bool, Refusal> {
    if let [mark, _] = &test.children[..]
        && let Form::Pinned(reason) = mark.form
    {
        let reason = format!("this `if` can't lose a branch: {reason}");
        return Err(unit.blocked(test.span, reason, "Keep the branch, or change that first."));
    }
    truth(unit, test, 0).map_err(|why| {
        let reason = format!("the condition isn't provably constant: {why}");
        let next = "Keep the branch, or make the condition a constant first.";
        unit.program
            .unproven(unit.file, test.span.start, &reason, next)
    })
}

fn unknown(unit: &Unit, node: &Node) -> String {
    let first_line = unit.text(node.span).lines().next().unwrap_or_default();
    format!("recut can't work out `{first_line}`")
}

fn truth(unit: &Unit, node: &Node, steps: usize) -> Result<bool, String> {
    let constant = value(unit, node, steps)?;
    unit.backend
        .truth(constant)
        .ok_or_else(|| unknown(unit, node))
}

/// The value of an expression that has one, and no effect.
fn value(unit: &Unit, node: &Node, steps: usize) -> Known {
    let part = |part| value(unit, part, steps);
    match (&node.form, &node.children[..]) {
        (Form::Literal(_), _) if is_redefined(unit, node) => Err(format!(
            "the repository defines a function called `{}`",
            unit.text(node.span)
        )),
        (Form::Literal(constant), _) => Ok(*constant),
        (Form::Not, [inner]) => Ok(Constant::Boolean(!truth(unit, inner, steps)?)),
        (Form::And | Form::Or, [left, right]) => {
            let goes_on = truth(unit, left, steps)? == (node.form == Form::And);
            part(if goes_on { right } else { left })
        }
        (
            &Form::Compare {
                less,
                equal,
                greater,
            },
            [left, right],
        ) => match (part(left)?, part(right)?) {
            // Beyond this, a number's written value may not be its exact one.
            (Constant::Number(a), Constant::Number(b)) if a.abs().max(b.abs()) < 1e15 => Ok(
                Constant::Boolean((a < b && less) || (a == b && equal) || (a > b && greater)),
            ),
            (Constant::Boolean(a), Constant::Boolean(b)) if less == greater => {
                Ok(Constant::Boolean((a == b) == equal))
            }
            _ => Err(unknown(unit, node)),
        },
        (Form::Plain, [inner]) if is_bracketed(unit, node) => part(inner),
        (Form::Name(_), _) if steps < MAX_STEPS => {
            let decl = unit
                .named_at(node.span.start)
                .ok_or_else(|| unknown(unit, node))?;
            variable_value(unit, decl, node.span, steps + 1)
        }
        _ => Err(unknown(unit, node)),
    }
}

/// A shell's `true` is a command, and a function takes the place of one.
fn is_redefined(unit: &Unit, literal: &Node) -> bool {
    let (program, name) = (unit.program, unit.text(literal.span));
    let namesakes = || program.declarations_of(program.language(unit.file), name);
    unit.semantics.has_dynamic_scope
        && (namesakes().iter()).any(|&it| program.decl(it).kind.is_function())
}

fn is_bracketed(unit: &Unit, node: &Node) -> bool {
    let inner = node.children[0].span;
    let around = [
        Span::new(node.span.start, inner.start),
        Span::new(inner.end, node.span.end),
    ];
    around.map(|span| unit.text(span).trim()) == ["(", ")"]
}

/// A variable that is only ever assigned once, at its declaration, has that value.
fn variable_value(unit: &Unit, decl: DeclRef, read_at: Span, steps: usize) -> Known {
    let (program, own) = (unit.program, unit.program.decl(decl));
    let because = |why: &str| format!("`{}` {why}", own.name);
    if own.kind == Kind::Parameter {
        return Err(because("is a parameter"));
    }
    if unit
        .uses(decl)
        .iter()
        .any(|one| one.access.changes() && one.span != own.span)
    {
        return Err(because("is assigned again"));
    }
    if !unit.is_local(decl) {
        let origin = match program.related(decl).decls[..] {
            [origin] if unit.backend.is_constant(program, origin) => origin,
            _ => return Err(because("may be given another value elsewhere")),
        };
        if let Some(why) = (origin != decl)
            .then(|| unit.backend.may_be_rebound(program, decl))
            .flatten()
        {
            return Err(because(why));
        }
        if origin.file != unit.file {
            let home =
                Unit::open(program, origin.file, OPERATION).map_err(|refusal| refusal.reason)?;
            return variable_value(&home, origin, Span::at(u32::MAX), steps);
        }
    }
    let path = unit.root.path_to(own.span);
    let assignment = path.iter().rev().find(|node| {
        node.form == Form::Assign
            && node
                .children
                .get(1)
                .is_some_and(|target| target.span == own.span)
    });
    let assignment = assignment.ok_or_else(|| because("isn't declared with a value of its own"))?;
    // It must be sure to have run: its block holds the read, further down.
    let block = path
        .iter()
        .rposition(|node| node.form == Form::Block)
        .unwrap_or(0);
    let is_unconditional = path[block + 1..].iter().all(|node| {
        matches!(
            node.form,
            Form::Plain | Form::Assign | Form::Discard | Form::Name(_) | Form::Tied(_)
        )
    });
    if !is_unconditional || (block > 0 && !(path[block].span.covers(read_at) && own.span < read_at))
    {
        return Err(because("may not have been assigned yet"));
    }
    let is_unmodelled = |node: &Node| matches!(node.form, Form::Unmodelled(_));
    let may_be_reached_by_name = program.language(unit.file).typing() == Typing::Dynamic
        && unit.is_local(decl)
        && path[block].all().any(is_unmodelled);
    match may_be_reached_by_name {
        true => Err(because(
            "may be assigned by code that is evaluated from a string",
        )),
        false => value(unit, &assignment.children[0], steps),
    }
}
