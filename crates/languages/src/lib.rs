//! One folder per language: syntax to facts, and its binding rules.

mod go;
pub mod paths;
mod python;
pub mod syntax;
mod typescript;

use recut_index::Language;

/// Every language. The first to claim a file gets it.
#[rustfmt::skip]
pub static ALL: &[&dyn Language] = &[
    &typescript::TypeScript,
    &go::Go,
    &python::Python,
];
