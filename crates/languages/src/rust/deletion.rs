//! What may depend on a Rust item that nothing names, and the text that makes it.

use recut_index::facts::{Kind, ScopeId};
use recut_index::{DeclRef, Obstacle, Program, Role};
use recut_model::Span;
use tree_sitter::Node;

use super::notes::{Attribute, Visibility, attributes, listed, notes, visibility};
use crate::deletion::{holds, with_declaration};
use crate::syntax::span;

const INERT_ATTRIBUTES: &str = "allow cfg cfg_attr cold deny deprecated doc expect inline must_use \
    non_exhaustive repr track_caller warn";
const STANDARD_DERIVES: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd";

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let (own, marks) = (program.decl(decl), attributes(program, decl));
    let is_inert = |mark: &Attribute| match mark.name.as_str() {
        "derive" => (mark.entries.iter()).all(|(name, _)| listed(STANDARD_DERIVES, name)),
        name => listed(INERT_ATTRIBUTES, name),
    };
    let in_trait = program.owner(decl).is_some_and(|owner| {
        program.decl(owner).kind == Kind::Interface
            || notes(program, decl.file).traits.contains_key(&owner.id)
    });
    if (marks.iter()).any(|mark| listed("bench rstest test test_case", &mark.name)) {
        Some(Role::Test)
    } else if own.kind == Kind::Function && own.name == "main" && own.scope == ScopeId::FILE {
        Some(Role::EntryPoint)
    } else if !marks.iter().all(is_inert) {
        Some(Role::Registered)
    } else if own.kind == Kind::Namespace {
        // A module may hold tests and `impl` blocks, which need no one to name it.
        Some(Role::EntryPoint)
    } else {
        (in_trait || visibility(program, decl) == Visibility::Public).then_some(Role::Public)
    }
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    with_declaration(crate::rust::grammar(), program, decl, |node, _| {
        let has_effects = match node.kind() {
            "struct_item" | "enum_item" | "union_item" | "type_item" | "trait_item"
            | "macro_definition" => false,
            // An `impl` counts wherever it is written.
            "function_item" => holds(node, &["impl_item"], &[]),
            // It may be an assertion that the compiler checks.
            "const_item" | "static_item" => holds(node, &["macro_invocation", "impl_item"], &[]),
            _ => return Err(Obstacle::NoRule),
        };
        (!has_effects)
            .then(|| with_attributes(node))
            .ok_or(Obstacle::Effects)
    })
}

/// Attributes and doc comments belong to the next item, across blank lines and other comments.
fn with_attributes(item: Node) -> Span {
    let before = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    let is_mark = |it: &Node| it.kind() == "attribute_item";
    let near = before.take_while(|it| is_mark(it) || it.kind().ends_with("_comment"));
    let own = near.filter(|it| is_mark(it) || it.child_by_field_name("outer").is_some());
    Span::new(span(own.last().unwrap_or(item)).start, span(item).end)
}
