//! Of what a module declares, only a local value can go unnoticed.

use recut_index::{DeclRef, Obstacle, Program, Role};
use recut_model::Span;

use super::notes::Sort;
use super::rules::sort_of;

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    match sort_of(program, decl)? {
        Sort::Variable | Sort::Output => Some(Role::Public),
        Sort::Resource(_) | Sort::Module => Some(Role::EntryPoint),
        Sort::Local | Sort::Other(..) => None,
    }
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    let extent = program.decl(decl).extent;
    // An unused local that calls one of these is the old way to fail a plan on bad input.
    let mut code = program.file(decl.file).code_in(extent);
    let asserts =
        code.any(|it| recut_index::contains_any(it, &["file(", "regex(", "tobool(", "index("]));
    match sort_of(program, decl) {
        Some(Sort::Local) if !asserts => Ok(extent),
        Some(_) => Err(Obstacle::Effects),
        None => Err(Obstacle::Entangled),
    }
}
