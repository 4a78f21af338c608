//! One folder per language: syntax to facts, and its binding rules.

mod characterize;
mod consequence;
mod csharp;
mod deletion;
mod exit_protocol;
mod go;

mod import_editor;
mod installed;
mod java;
mod libraries;
mod manifest;
mod new_method;

mod overloads;
mod parsed;
mod pattern;
mod python;
mod rust;
mod shape;
mod shell;
mod solidity;
mod sql;

pub mod syntax;
mod terraform;
mod tree_builder;
mod typescript;

use recut_index::Registry;
pub use recut_index::paths;

/// Every language. The first to claim a file gets it.
#[rustfmt::skip]
pub const ALL: Registry = Registry(&[
    &typescript::TypeScript,
    &go::Go,
    &rust::Rust,
    &python::Python,
    &shell::Shell,
    &terraform::Terraform,
    &java::Java,
    &sql::Sql,
    &csharp::CSharp,
    &solidity::Solidity,
]);

/// Whether a path is where tests conventionally are.
pub fn is_test_path(path: &str) -> bool {
    ALL.is_test_path(path)
}
