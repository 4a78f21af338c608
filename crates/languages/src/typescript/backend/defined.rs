//! Whether a value can be `undefined`.

use recut_index::facts::{Expr, Flags};
use recut_index::syntax::{Backend, Form, Node};
use recut_index::{DeclRef, FileId, Program, RefRef, word_offsets};

use super::expressions::{ASSIGNMENT, FRAGILE};
use super::{is_typescript, types};
use crate::typescript::TypeScript;

/// Whether an argument is sure not to be `undefined`, which would bring in a default.
pub(super) fn is_defined(program: &Program, file: FileId, node: &Node) -> bool {
    let (facts, text) = (program.facts(file), node.span.of(&program.file(file).text));
    match node.form {
        Form::Literal(_) => text != "undefined",
        Form::Function | Form::Not | Form::Compare { .. } => true,
        Form::Plain if text.starts_with('(') && node.binds > FRAGILE => node
            .children
            .iter()
            .all(|inner| is_defined(program, file, inner)),
        Form::Plain => {
            !text.starts_with("void")
                && ![" as ", " satisfies ", "!", ","].iter().any(|mark| {
                    node.binds > ASSIGNMENT && node.binds < u8::MAX && text.contains(mark)
                })
        }
        Form::Name(_) => {
            let name = facts.ref_ids().find(|&id| facts[id].span == node.span);
            let decls = name.map_or(Vec::new(), |id| program.find(RefRef::new(file, id)).decls);
            let is_literal = |decl: DeclRef| {
                let (facts, own) = (program.facts(decl.file), program.decl(decl));
                let value = match &facts[own.value] {
                    Expr::Nth(of, position) if let Expr::Tuple(parts) = &facts[*of] => {
                        parts.get(*position as usize).map(|&part| &facts[part])
                    }
                    value => Some(value),
                };
                TypeScript.is_constant(program, decl)
                    && !own.is(Flags::TYPED)
                    && matches!(value, Some(Expr::Instance(of, _)) if matches!(facts[*of], Expr::Prelude(_)))
            };
            let is_typed = || {
                let written = is_typescript(program.path(file))
                    .then(|| types::described(program, file, node.span))
                    .flatten();
                written.is_some_and(|written| {
                    ["undefined", "any", "unknown", "void"]
                        .iter()
                        .all(|word| word_offsets(&written, word).next().is_none())
                })
            };
            (!decls.is_empty() && decls.iter().all(|(decl, _)| is_literal(*decl))) || is_typed()
        }
        // In `new A().b()`, what is called starts where the whole does.
        Form::Call => {
            text.starts_with("new")
                && (node.children.first()).is_some_and(|it| it.span.start > node.span.start)
        }
        _ => false,
    }
}
