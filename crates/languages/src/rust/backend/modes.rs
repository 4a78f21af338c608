//! What the surroundings of a place, such as `a.b[0]`, do with it.

use recut_index::facts::Flags;
use tree_sitter::Node;

use super::types::{CONTAINERS, SCALARS, Ty};
use super::{typing, view};
use crate::parsed::{Parsed, descendants, field, has_child, is_listed, parts, parts_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Read,
    Mutate,
    Move,
    Unknown,
}

pub const READING: &str = "len is_empty iter get first last contains contains_key clone to_string \
    to_owned to_vec as_ref as_str as_bytes as_slice as_deref chars bytes lines split starts_with \
    ends_with trim find keys values join concat is_some is_none is_ok is_err eq ne cmp partial_cmp \
    fmt hash borrow borrow_mut windows chunks binary_search to_lowercase to_uppercase repeat parse \
    char_indices split_whitespace split_once capacity set";
const MUTATING: &str = "push push_str push_back push_front pop pop_back pop_front insert remove \
    clear truncate extend extend_from_slice append drain retain sort sort_by sort_by_key \
    sort_unstable dedup reverse swap fill resize reserve entry iter_mut get_mut first_mut last_mut \
    as_mut values_mut rotate_left rotate_right copy_from_slice write_str write_char get_or_insert";

/// The call in which a node is the receiver, if it is one.
pub fn method_call(node: Node) -> Option<Node> {
    let member = node
        .parent()
        .filter(|one| one.kind() == "field_expression")?;
    let callee = member
        .parent()
        .filter(|one| one.kind() == "generic_function")
        .unwrap_or(member);
    callee
        .parent()
        .filter(|call| field(*call, "function") == Some(callee))
}

/// Whether a node is an argument that a formatting macro borrows.
pub fn is_formatted(at: &Parsed, node: Node) -> bool {
    let list = node.parent().filter(|one| one.kind() == "arguments");
    let name = list.and_then(|list| view::macro_name(at, list.parent()?));
    node.kind().contains("string")
        || name.is_some_and(|name| {
            !name.contains("assert")
                || node.prev_named_sibling().is_some() && !name.contains("assert_")
        })
}

pub fn of(at: &Parsed, node: Node) -> Mode {
    let Some(parent) = node.parent() else {
        return Mode::Unknown;
    };
    let is_first = parts(parent).first() == Some(&node);
    let outer = || match (of(at, parent), typing::of(at, node)) {
        (Mode::Move | Mode::Unknown, Ty::Ref(false, ..)) => Mode::Read,
        (Mode::Move | Mode::Unknown, Ty::Ref(true, ..)) => Mode::Mutate,
        (mode, _) => mode,
    };
    match parent.kind() {
        _ if node.kind().contains("string") => Mode::Read,
        "token_tree" if at.source(parent).contains("ref mut") => Mode::Unknown,
        "token_tree" => match typing::of(at, node).is_copy(at.program) {
            Some(true) => Mode::Read,
            _ => Mode::Unknown,
        },
        "field_expression" => {
            method_call(node).map_or_else(outer, |call| receiving(at, call, node))
        }
        "parenthesized_expression" => outer(),
        "unary_expression" if at.source(parent).starts_with('*') => outer(),
        // Nothing can be moved out of an element.
        "index_expression" if is_first => match of(at, parent) {
            Mode::Move => Mode::Read,
            mode => mode,
        },
        "reference_expression" if has_child(parent, "mutable_specifier") => Mode::Mutate,
        "reference_expression" => Mode::Read,
        "assignment_expression" | "compound_assignment_expr" if is_first => Mode::Mutate,
        "binary_expression" if is_listed("== != < <= > >=", at.source_in(parent, "operator")) => {
            Mode::Read
        }
        "arguments"
            if let Some(name) = parent.parent().and_then(|call| view::macro_name(at, call)) =>
        {
            if is_first && name.starts_with("write") {
                Mode::Mutate
            } else {
                Mode::Read
            }
        }
        "match_expression" => matching(
            at,
            node,
            parts_in(parent, "body")
                .into_iter()
                .filter_map(|arm| field(arm, "pattern"))
                .collect(),
        ),
        "let_condition" | "let_declaration" => {
            matching(at, node, field(parent, "pattern").into_iter().collect())
        }
        _ => by_value(at, node),
    }
}

fn by_value(at: &Parsed, node: Node) -> Mode {
    let own = typing::of(at, node);
    match own.is_copy(at.program) {
        _ if matches!(own, Ty::Ref(true, ..)) => Mode::Mutate,
        Some(true) => Mode::Read,
        Some(false) => Mode::Move,
        None => Mode::Unknown,
    }
}

fn matching(at: &Parsed, node: Node, patterns: Vec<Node>) -> Mode {
    let whole = by_value(at, node);
    let binding = |name: Node| {
        let is_declared = |decl| at.program.decl(decl).span == crate::syntax::span(name);
        at.variable(name).filter(|&decl| is_declared(decl))?;
        let before = at.text[..name.start_byte()].trim_end();
        Some(
            match typing::of_variable(at, at.variable(name)?).is_copy(at.program) {
                _ if before.ends_with("ref mut") => Mode::Mutate,
                _ if before.ends_with("ref") => Mode::Read,
                Some(true) => Mode::Read,
                _ => whole,
            },
        )
    };
    patterns
        .into_iter()
        .flat_map(descendants)
        .filter_map(binding)
        .max()
        .unwrap_or(Mode::Read)
}

fn receiving(at: &Parsed, call: Node, object: Node) -> Mode {
    let program = at.program;
    let function = typing::callee(at, call).filter(|&decl| program.decl(decl).kind.is_function());
    let receiver = function.and_then(|function| {
        let own = program.decl(function.with(*program.decl(function).params.first()?));
        own.is(Flags::RECEIVER)
            .then(|| own.extent.of(&program.file(function.file).text))
    });
    let (name, own) = (
        object
            .parent()
            .map_or("", |member| at.source_in(member, "field")),
        typing::of(at, object),
    );
    let is_standard =
        own.referent().is(CONTAINERS) || matches!(own.referent(), Ty::Slice(_) | Ty::Array(..));
    let is_derived = own
        .referent()
        .named()
        .is_some_and(|named| named.decl.is_some())
        && is_listed("clone to_string eq ne cmp partial_cmp fmt hash", name);
    match receiver {
        _ if matches!(own, Ty::Ref(false, ..)) => Mode::Read,
        Some(text) if text.starts_with('&') && text.contains("mut") => Mode::Mutate,
        Some(text) if text.starts_with('&') => Mode::Read,
        Some("self" | "mut self") => by_value(at, object),
        _ if is_standard && is_listed(MUTATING, name) => Mode::Mutate,
        _ if (is_standard && is_listed(READING, name)) || is_derived => Mode::Read,
        _ if own.is(SCALARS)
            && !name.contains("assign")
            && !name.starts_with("make_")
            && name != "clone_from" =>
        {
            Mode::Read
        }
        _ if matches!(own, Ty::Ref(true, ..)) => Mode::Mutate,
        _ => Mode::Unknown,
    }
}
