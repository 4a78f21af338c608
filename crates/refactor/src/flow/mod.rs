//! Flow analysis, written once over the syntax tree: which variables are live, which are assigned,
//! and what runs before what.

mod assigned;
mod liveness;
mod order;

use recut_index::facts::Expr;
use recut_index::{DeclRef, Program};

pub use assigned::{assigned_before, completes};
pub use liveness::{Liveness, Set};
pub use order::{Step, is_read_first, may_be_read_late, steps};

/// The function that a declaration is, or that a variable or field is declared as.
pub fn function_of(program: &Program, decl: DeclRef) -> Option<DeclRef> {
    let own = program.decl(decl);
    match program.facts(decl.file)[own.value] {
        _ if own.kind.is_function() => Some(decl),
        Expr::Decl(id) if own.body.is_none() => {
            Some(decl.with(id)).filter(|&value| program.decl(value).kind.is_function())
        }
        _ => None,
    }
}
