//! The order in which code evaluates its parts.

use recut_index::DeclRef;
use recut_index::syntax::{Form, Node, Tree};

/// One node's own work, which follows that of its children.
pub struct Step<'a> {
    pub node: &'a Node,
    /// It is in a branch or under a handler.
    pub is_conditional: bool,
    /// It is in a loop or a closure.
    pub is_repeated: bool,
}

/// Everything in `nodes`, in the order that it runs.
pub fn steps(nodes: &[Node]) -> Vec<Step<'_>> {
    fn visit<'a>(step: Step<'a>, steps: &mut Vec<Step<'a>>) {
        let parent = step.node;
        for (index, node) in parent.children.iter().enumerate() {
            let repeats = parent.form == Form::Function || (parent.is_loop() && index > 0);
            let may_skip =
                !parent.always_runs(index) || matches!(parent.form, Form::Breakable { .. });
            let (is_conditional, is_repeated) =
                (step.is_conditional || may_skip, step.is_repeated || repeats);
            visit(
                Step {
                    node,
                    is_conditional,
                    is_repeated,
                },
                steps,
            );
        }
        steps.push(step);
    }
    let mut steps = Vec::new();
    for node in nodes {
        visit(
            Step {
                node,
                is_conditional: false,
                is_repeated: false,
            },
            &mut steps,
        );
    }
    steps
}

/// Whether `statements` are sure to read a variable before they assign it or jump.
pub fn is_read_first(tree: &Tree, statements: &[Node], variable: DeclRef) -> bool {
    let ends = |node: &Node| {
        matches!(
            node.form,
            Form::Return | Form::Throw | Form::Break(_) | Form::Continue(_)
        )
    };
    let access = |step: &Step| tree.variable(step.node).filter(|it| it.0 == variable);
    let first = steps(statements)
        .into_iter()
        .find(|it| ends(it.node) || access(it).is_some());
    first.is_some_and(|it| !it.is_conditional && access(&it).is_some_and(|it| it.1.reads()))
}

/// Whether a call further right in its expression may run before what stands at the end of `path` is
/// read, which only a language that orders nothing but calls allows.
pub fn may_be_read_late(tree: &Tree, path: &[&Node]) -> bool {
    if !tree.semantics.orders_only_calls {
        return false;
    }
    for pair in path.windows(2).rev() {
        let (parent, position) = (pair[0], pair[0].position_of(pair[1]).unwrap_or(0));
        if !parent.always_runs(position + 1) && position + 1 < parent.children.len()
            || parent.form == Form::Block
        {
            break;
        }
        let mut later = parent.children[position + 1..].iter().flat_map(Node::own);
        if later.any(|it| it.form == Form::Call) {
            return true;
        } else if parent.form == Form::Call {
            break;
        }
    }
    false
}
