//! Whether a condition is provably constant, and if not, what stands in the way.

use recut_index::facts::Kind;
use recut_index::syntax::{Constant, Form, Node, Tags, Tree};
use recut_index::{DeclRef, Typing};
use recut_model::{Refusal, Span};

/// Constants that are defined by other constants are followed this far.
const MAX_STEPS: usize = 16;

/// A value, or the reason that there is no one value.
type Known = Result<Constant, String>;

pub fn truth_of(tree: &Tree, test: &Node) -> Result<bool, Refusal> {
    if let Some(reason) = test.pinned {
        let reason = format!("this `if` can't lose a branch: {reason}");
        return Err(tree
            .blocked(test.span, reason)
            .next("Keep the branch, or change that first."));
    }
    truth(tree, test, 0).map_err(|why| {
        let reason = format!("the condition isn't provably constant: {why}");
        let next = "Keep the branch, or make the condition a constant first.";
        tree.program
            .unproven(tree.file, test.span.start, &reason, next)
    })
}

fn unknown(tree: &Tree, node: &Node) -> String {
    format!("recut can't work out `{}`", tree.quote(node.span))
}

fn truth(tree: &Tree, node: &Node, steps: usize) -> Result<bool, String> {
    match value(tree, node, steps)? {
        Constant::Boolean(truth) => Ok(truth),
        other if tree.semantics.has_truthiness => Ok(other.is_truthy()),
        _ => Err(unknown(tree, node)),
    }
}

/// The value of an expression that has one, and no effect.
fn value(tree: &Tree, node: &Node, steps: usize) -> Known {
    let part = |part| value(tree, part, steps);
    match (&node.form, &node.children[..]) {
        (Form::Literal(constant), _) => Ok(*constant),
        (Form::Not, [inner]) => Ok(Constant::Boolean(!truth(tree, inner, steps)?)),
        (Form::And | Form::Or, [left, right]) => {
            let goes_on = truth(tree, left, steps)? == (node.form == Form::And);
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
            _ => Err(unknown(tree, node)),
        },
        (Form::Plain, [inner]) if node.is(Tags::BRACKETED) => part(inner),
        (Form::Name(_), _) if steps < MAX_STEPS => {
            let decl = tree
                .named_at(node.span.start)
                .ok_or_else(|| unknown(tree, node))?;
            variable_value(tree, decl, node.span, steps + 1)
        }
        _ => Err(unknown(tree, node)),
    }
}

/// A variable that is only ever assigned once, at its declaration, has that value.
fn variable_value(tree: &Tree, decl: DeclRef, read_at: Span, steps: usize) -> Known {
    let (program, own) = (tree.program, tree.decl(decl));
    let because = |why: &str| format!("`{}` {why}", own.name);
    if own.kind == Kind::Parameter {
        return Err(because("is a parameter"));
    }
    if tree.is_reassigned(decl) {
        return Err(because("is assigned again"));
    }
    if !tree.is_local(decl) {
        let origin = match program.related(decl).decls[..] {
            [origin] if tree.backend.is_constant(program, origin, decl) => origin,
            _ => return Err(because("may be given another value elsewhere")),
        };
        if origin.file != tree.file {
            let home = tree.other(origin.file).map_err(|refusal| refusal.reason)?;
            return variable_value(&home, origin, Span::at(u32::MAX), steps);
        }
    }
    let path = tree.path_to(own.span);
    let assignment = path
        .iter()
        .find(|it| it.target().is_some_and(|it| it.span == own.span));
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
    let may_be_reached_by_name = program.language(tree.file).typing() == Typing::Dynamic
        && tree.is_local(decl)
        && path[block].all().any(is_unmodelled);
    match may_be_reached_by_name {
        true => Err(because(
            "may be assigned by code that is evaluated from a string",
        )),
        false => value(tree, &assignment.children[0], steps),
    }
}
