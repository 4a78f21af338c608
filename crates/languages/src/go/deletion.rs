//! What may depend on a Go declaration that nothing names, and the statement that makes it.

use recut_index::facts::{Flags, Kind, Ref, RefKind, ScopeId};
use recut_index::{DeclRef, Obstacle, Program, Role};
use recut_model::Span;
use tree_sitter::Node;

use super::notes::is_exported;
use super::packages;
use crate::deletion::{holds, with_declaration};
use crate::paths;
use crate::syntax::{field_children, named_children, span};

/// What calls, waits or may panic. A conversion looks like a call, and counts as one.
const EFFECTS: [&str; 5] = [
    "<-",
    "call_expression",
    "index_expression",
    "slice_expression",
    "type_assertion_expression",
];

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let (own, path) = (program.decl(decl), program.path(decl.file));
    let is_function = own.kind == Kind::Function && own.scope == ScopeId::FILE;
    let is_test = ["Test", "Benchmark", "Fuzz", "Example"]
        .iter()
        .any(|prefix| own.name.starts_with(prefix));
    if is_function && is_test && path.ends_with("_test.go") {
        Some(Role::Test)
    } else if (is_function && matches!(own.name.as_str(), "main" | "init"))
        || own.kind == Kind::Other("package")
    {
        Some(Role::EntryPoint)
    } else {
        (own.is(Flags::EXPORTED) || packages::is_vendored(path)).then_some(Role::Public)
    }
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    if is_in_assembly(program, decl) || uses_dot_import(program, decl) {
        return Err(Obstacle::Entangled);
    }
    with_declaration(crate::go::grammar(), program, decl, |node, _| {
        match node.kind() {
            "function_declaration" | "method_declaration" => Ok(span(node)),
            "type_spec" | "type_alias" | "var_spec" | "const_spec" => specification(node),
            _ => Err(Obstacle::Entangled),
        }
    })
}

/// The import might be left unused, which doesn't compile.
fn uses_dot_import(program: &Program, decl: DeclRef) -> bool {
    let (facts, extent) = (program.facts(decl.file), program.decl(decl).extent);
    let package = packages::package_of(program, decl.file);
    let is_imported = |it: &Ref| {
        extent.covers(it.span)
            && !matches!(it.kind, RefKind::Member(_))
            && is_exported(&it.name)
            && packages::declarations(program, &package, &it.name).is_empty()
    };
    !facts[ScopeId::FILE].globs.is_empty() && facts.refs.iter().any(is_imported)
}

/// Assembly writes `·name`, and the dot is a letter to the word search.
fn is_in_assembly(program: &Program, decl: DeclRef) -> bool {
    let spelled = format!("·{}", program.decl(decl).name);
    let mut files = (program.sources).under(paths::folder(program.path(decl.file)));
    files.any(|file| {
        program.path(file).ends_with(".s") && program.sources.text(file).contains(&spelled)
    })
}

fn specification(node: Node) -> Result<Span, Obstacle> {
    let mut around = std::iter::successors(node.parent(), Node::parent);
    let statement = around.find(|it| it.kind().ends_with("_declaration"));
    // A local may be the only use of another, which the compiler would then reject.
    let statement = statement
        .filter(|it| it.parent().is_some_and(|it| it.kind() == "source_file"))
        .ok_or(Obstacle::Entangled)?;
    let mut group = node.parent().map_or(Vec::new(), named_children);
    group.retain(|it| !it.is_extra());
    // With `iota` or an implied value, a constant's value comes from its place in the group.
    let counts =
        |it: &Node| it.child_by_field_name("value").is_none() || holds(*it, &["iota"], &[]);
    let mut later = group
        .iter()
        .filter(|it| it.start_byte() > node.start_byte());
    if field_children(node, "name").len() != 1 || (node.kind() == "const_spec" && later.any(counts))
    {
        return Err(Obstacle::Entangled);
    }
    if node.kind() == "var_spec" && holds(node, &EFFECTS, &["func_literal", "channel_type"]) {
        return Err(Obstacle::Effects);
    }
    Ok(span(if group.len() == 1 { statement } else { node }))
}
