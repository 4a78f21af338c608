//! Only a private function can go unnoticed: any contract may inherit the rest, and a variable
//! holds a place in storage.

use recut_index::facts::Kind;
use recut_index::{DeclRef, Obstacle, Program, Role};
use recut_model::Span;

use super::has_mark;

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let own = program.decl(decl);
    let is_test = ["test", "invariant"]
        .iter()
        .any(|it| own.name.starts_with(it));
    if own.kind == Kind::Function && is_test && program.path(decl.file).ends_with(".t.sol") {
        return Some(Role::Test);
    }
    (!has_mark(program, decl, "private")).then_some(Role::Public)
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    match has_mark(program, decl, "function") && has_mark(program, decl, "private") {
        true => Ok(program.decl(decl).extent),
        false => Err(Obstacle::NoRule),
    }
}
