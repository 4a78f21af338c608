//! Where a constant can't take the place of a variable: a constant expression mustn't overflow,
//! divide by zero or be out of range, and the constants of a `switch` or a map must differ.

use recut_index::facts::Kind;
use tree_sitter::Node as Syntax;

use super::types::{self, basic};
use super::typing;
use crate::parsed::{Parsed, ancestors, contains, descendants, field, is_listed};

pub fn may_not_compile(home: &Parsed, used: Syntax, at: &Parsed, argument: Syntax) -> bool {
    let has_variable = descendants(argument).any(|one| at.variable(one).is_some());
    if has_variable || typing::of(at, argument).is_some_and(|own| own.refers(at.program)) {
        return false;
    }
    let is_small = at
        .source(argument)
        .parse::<f64>()
        .is_ok_and(|n| (1.0..100.0).contains(&n));
    let is_constant = |node: Syntax| {
        let may_be_constant = |decl| {
            home.program.decl(decl).kind == Kind::Parameter || Some(decl) == home.variable(used)
        };
        let mut names = descendants(node).filter_map(|one| home.variable(one));
        names.all(may_be_constant) && !contains(node, &["selector_expression", "index_expression"])
    };
    let is_wide = typing::of(home, used).is_some_and(|own| {
        ["int", "int64", "float64", "string", "bool"]
            .map(basic)
            .contains(&own)
    });
    let mut inner = used;
    for outer in ancestors(used).skip(1) {
        let operator = home.source_in(outer, "operator");
        let is_plain = is_small && inner == used;
        match outer.kind() {
            "parenthesized_expression" => {}
            "binary_expression" | "unary_expression"
                if is_listed("== != < <= > >= && || !", operator) =>
            {
                return false;
            }
            "binary_expression"
                if is_listed("/ % << >>", operator)
                    && field(outer, "right") == Some(inner)
                    && !is_plain =>
            {
                return true;
            }
            "binary_expression" | "unary_expression" if !is_constant(outer) => return false,
            "binary_expression" | "unary_expression" if is_wide => {}
            "binary_expression" | "unary_expression" | "index_expression" | "slice_expression" => {
                return true;
            }
            "expression_list" => {
                let holder = outer.parent().unwrap_or(outer);
                return holder.kind() == "expression_case"
                    || (is_listed("/= %=", home.source_in(holder, "operator")) && !is_plain);
            }
            "literal_element" => {
                return outer.next_sibling().is_some_and(|next| next.kind() == ":");
            }
            "argument_list" => {
                let callee = outer.parent().and_then(|call| field(call, "function"));
                let is_checked =
                    |one| home.source(one) == "make" || types::written(home, one).is_some();
                return callee.is_some_and(is_checked) && !is_plain;
            }
            _ => return false,
        }
        inner = outer;
    }
    false
}
