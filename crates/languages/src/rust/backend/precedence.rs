//! How tightly Rust's expressions hold together, and where they need brackets.

use recut_index::syntax::ATOM;
use tree_sitter::Node as Syntax;

use crate::parsed::field;
use crate::parsed::{Parsed, is_listed};
use crate::rust::backend::view;

pub const CAST: u8 = 12;

pub const UNARY: u8 = 13;

/// How tightly an expression holds together.
pub fn binds(at: &Parsed, node: Syntax) -> u8 {
    match node.kind() {
        "binary_expression" => operator_binds(at.source_in(node, "operator")),
        // A `<` after a cast would open its type's arguments.
        "type_cast_expression" => operator_binds("<") - 1,
        "unary_expression" | "reference_expression" if !view::is_vector(at, node) => UNARY,
        kind if is_listed(
            "block unsafe_block if_expression match_expression loop_expression while_expression for_expression range_expression closure_expression assignment_expression compound_assignment_expr return_expression",
            kind,
        ) =>
        {
            1
        }
        _ => ATOM,
    }
}

pub(crate) fn operator_binds(operator: &str) -> u8 {
    const LEVELS: [&str; 9] = [
        "||",
        "&&",
        "== != < <= > >=",
        "|",
        "^",
        "&",
        "<< >>",
        "+ -",
        "* / %",
    ];
    LEVELS
        .iter()
        .position(|level| is_listed(level, operator))
        .map_or(0, |level| level as u8 + 3)
}

/// How tightly an expression must hold together to go without brackets in the place of `node`.
pub fn needs(at: &Parsed, node: Syntax) -> u8 {
    let Some(parent) = node.parent() else {
        return 0;
    };
    let is_first = parent.start_byte() == node.start_byte();
    match parent.kind() {
        "binary_expression" => {
            let own = binds(at, parent);
            own + u8::from(!is_first || own == operator_binds("<"))
        }
        "type_cast_expression" => CAST,
        "unary_expression" | "reference_expression" => UNARY,
        "range_expression" | "let_chain" => 3,
        "let_condition" => operator_binds("<"),
        "let_declaration" if field(parent, "alternative").is_some() => operator_binds("<"),
        "field_expression" | "index_expression" | "call_expression" | "try_expression"
        | "await_expression"
            if is_first =>
        {
            ATOM
        }
        "token_tree" => ATOM,
        _ => 0,
    }
}
