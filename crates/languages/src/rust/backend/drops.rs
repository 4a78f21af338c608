//! Whether it can be noticed when a value is dropped.

use crate::parsed::has_word;
use recut_index::facts::Kind;
use recut_index::facts::TextKind;
use recut_index::{DeclRef, Program, Type, Value, word_offsets};
use recut_model::Span;
use tree_sitter::Node;

use super::types::{CONTAINERS, SCALARS, Ty};
use super::typing;
use crate::parsed::{Parsed, descendants, enclosing, field, is_listed};
use crate::rust::Rust;

/// Methods of the standard library whose results hold a lock or a borrow until they are dropped.
const GUARDING: &str = "lock try_lock borrow borrow_mut try_borrow try_borrow_mut read write drain";
const SILENT: &str =
    "Number Iter Slice Collected Fn Indexed cmp_Ordering fmt_Error io_Error Rc Arc";

/// Whether some `impl` of the trait may be for a type of this name, or with `None`, for any.
pub fn implements(program: &Program, implemented: &str, name: Option<&str>) -> bool {
    program.files_with(&Rust, implemented).iter().any(|&file| {
        let source = program.file(file);
        word_offsets(&source.text, implemented).any(|at| {
            // The head ends at the first brace that isn't in a comment.
            let mut braces = source.text[at..]
                .match_indices('{')
                .map(|it| (at + it.0) as u32);
            let end = braces.find(|&it| {
                source
                    .facts
                    .text_at(it)
                    .is_none_or(|it| it.kind != TextKind::Comment)
            });
            let head = source.code(Span::new(at as u32, end.unwrap_or(at as u32)));
            let target = head
                .strip_prefix(implemented)
                .and_then(|it| it.strip_prefix(" for "));
            target
                .is_some_and(|it| it.starts_with('$') || name.is_none_or(|name| has_word(it, name)))
        })
    })
}

pub fn is_silent(program: &Program, of: &Ty) -> bool {
    match of {
        Ty::Ref(..) | Ty::Number(_) => true,
        Ty::Unknown | Ty::Opaque(..) => false,
        _ => {
            let own = of.named().is_none_or(|named| match named.decl {
                Some(decl) => {
                    program.decl(decl).kind != Kind::TypeParameter
                        && is_silent_decl(program, decl, &mut Vec::new())
                }
                None => of.is(SCALARS) || of.is(CONTAINERS) || of.is("Rc Arc"),
            });
            own && of.inner().iter().all(|one| is_silent(program, one))
        }
    }
}

fn is_silent_decl(program: &Program, decl: DeclRef, seen: &mut Vec<DeclRef>) -> bool {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    if seen.contains(&decl) {
        return true;
    }
    seen.push(decl);
    let fields = facts
        .decl_ids()
        .filter(|&id| facts[id].kind == Kind::Field && own.extent.covers(facts[id].extent));
    let mut types = fields.map(|id| program.eval(decl.file, facts[id].value));
    own.kind != Kind::Interface
        && !implements(program, "Drop", Some(&own.name))
        && types.all(|one| are_silent(program, &one, seen))
}

/// The same for a resolved type, which says nothing of references but is known more often.
fn are_silent(program: &Program, of: &Type, seen: &mut Vec<DeclRef>) -> bool {
    of.values().iter().all(|value| match value {
        Value::Instance(decl, bindings) => {
            let name = &program.decl(*decl).name;
            let own = match program.sources.in_repository(decl.file) {
                true => is_silent_decl(program, *decl, seen),
                false => [SCALARS, CONTAINERS, SILENT]
                    .iter()
                    .any(|list| is_listed(list, name)),
            };
            own && bindings
                .iter()
                .all(|(_, bound)| are_silent(program, bound, seen))
        }
        Value::Tuple(parts) => parts.iter().all(|part| are_silent(program, part, seen)),
        // A field's parameter is judged by its argument.
        Value::Param(_) => !seen.is_empty(),
        _ => false,
    })
}

pub fn is_silent_variable(at: &Parsed, variable: DeclRef) -> bool {
    let (program, own) = (at.program, typing::of_variable(at, variable));
    if !own.has_holes() || matches!(own, Ty::Ref(..) | Ty::Number(_)) {
        return is_silent(program, &own);
    }
    let statement = enclosing(at.at(program.decl(variable).span), &["let_declaration"]);
    let resolved = program.type_of_decl(variable);
    !resolved.is_empty()
        && are_silent(program, &resolved, &mut Vec::new())
        && !statement.is_some_and(|one| makes_guard(at, one))
}

/// Whether evaluating something makes a temporary that may be noticed when it is dropped.
pub fn makes_guard(at: &Parsed, node: Node) -> bool {
    let mut calls = descendants(node).filter(|one| one.kind() == "call_expression");
    calls.any(|call| {
        let method = field(call, "function").map_or("", |callee| at.source_in(callee, "field"));
        let is_temporary = call.parent().is_some_and(|outer| {
            is_listed("field_expression reference_expression", outer.kind())
                && !is_listed("unwrap expect", at.source_in(outer, "field"))
        });
        let is_loud = |own: Ty| {
            own.named()
                .is_some_and(|named| named.decl.is_some() || !named.lifetimes.is_empty())
                && !is_silent(at.program, &own)
        };
        is_listed(GUARDING, method) || (is_temporary && is_loud(typing::of(at, call)))
    })
}
