//! What the standard library's commonest methods return.

use tree_sitter::Node;

use super::types::{INTEGERS, SCALARS, Ty, shared, standard, written};
use super::typing::Typer;
use crate::parsed::{field, is_listed, parts, parts_in};

const TESTS: &str = "is_empty is_some is_none is_ok is_err is_some_and contains contains_key \
    starts_with ends_with any all is_ascii is_whitespace is_alphabetic is_alphanumeric \
    is_ascii_digit is_digit is_uppercase is_lowercase";
const ARITHMETIC: &str = "min max pow abs signum clamp saturating_add saturating_sub saturating_mul \
    wrapping_add wrapping_sub wrapping_mul rem_euclid div_ceil sqrt powi powf floor ceil round \
    to_ascii_lowercase to_ascii_uppercase";

fn plain(name: &str) -> Ty {
    standard(name, Vec::new())
}

fn optional(of: Ty) -> Ty {
    standard("Option", vec![of])
}

fn element(of: &Ty) -> Option<Ty> {
    match of.referent() {
        Ty::Slice(element) | Ty::Array(element, _) => Some((**element).clone()),
        list => list
            .is("Vec VecDeque HashSet BTreeSet")
            .then(|| list.argument(0)),
    }
}

pub fn indexed(whole: &Ty, index: Node, typer: Typer) -> Option<Ty> {
    match (index.kind(), typer.of(index)) {
        ("range_expression", _) if whole.referent().is("str String") => Some(plain("str")),
        ("range_expression", _) => Some(Ty::Slice(element(whole)?.into())),
        _ if whole.referent().is("HashMap BTreeMap") => Some(whole.referent().argument(1)),
        (_, position) if position.is("usize") || matches!(position, Ty::Number(_)) => {
            element(whole)
        }
        _ => None,
    }
}

/// A method call's receiver and name, with its one type argument if it has one.
fn split<'t>(typer: Typer<'t>, call: Node<'t>) -> Option<(Node<'t>, &'t str, Ty)> {
    let callee = field(call, "function")?;
    let given = parts_in(callee, "type_arguments")
        .first()
        .map_or(Ty::Unknown, |&one| written(typer.at, one));
    let member = field(callee, "function")
        .filter(|_| callee.kind() == "generic_function")
        .unwrap_or(callee);
    Some((
        field(member, "value")?,
        typer.at.source_in(member, "field"),
        given,
    ))
}

/// What a loop over an expression gets on each turn.
pub fn item(typer: Typer, node: Node) -> Option<Ty> {
    match node.kind() {
        "range_expression" => {
            let ends = parts(node).into_iter().map(|end| typer.of(end));
            return ends.reduce(|one, other| super::inference::merge(one, &other));
        }
        "parenthesized_expression" => return item(typer, *parts(node).first()?),
        _ => {}
    }
    let whole = typer.of(node);
    if let Some(each) = element(&whole) {
        return Some(match whole {
            Ty::Ref(is_mutable, ..) => Ty::Ref(is_mutable, String::new(), each.into()),
            _ => each,
        });
    }
    let (object, name, _) = split(typer, node).filter(|_| node.kind() == "call_expression")?;
    let own = super::typing::callee(typer.at, node);
    own.is_none_or(|decl| !typer.at.program.sources.in_repository(decl.file))
        .then_some(())?;
    let is_text = || typer.of(object).referent().is("str String");
    Some(match name {
        "iter" => shared(element(&typer.of(object))?),
        "iter_mut" => Ty::Ref(true, String::new(), element(&typer.of(object))?.into()),
        "into_iter" | "rev" | "skip" | "take" | "step_by" | "filter" | "peekable" => {
            item(typer, object)?
        }
        "copied" | "cloned" => item(typer, object)?.inner().first()?.clone(),
        "enumerate" => Ty::Tuple(vec![plain("usize"), item(typer, object)?]),
        "zip" => Ty::Tuple(vec![
            item(typer, object)?,
            item(typer, *parts_in(node, "arguments").first()?)?,
        ]),
        "chars" if is_text() => plain("char"),
        "bytes" if is_text() => plain("u8"),
        "char_indices" if is_text() => Ty::Tuple(vec![plain("usize"), plain("char")]),
        "lines" | "split" | "split_whitespace" if is_text() => shared(plain("str")),
        "windows" | "chunks" => shared(Ty::Slice(element(&typer.of(object))?.into())),
        _ => return None,
    })
}

pub fn result(typer: Typer, call: Node) -> Option<Ty> {
    let (object, name, given) = split(typer, call)?;
    let whole = typer.of(object);
    let own = whole.referent();
    let is_foreign = own.named().is_some_and(|named| named.decl.is_none())
        && !own.is(SCALARS)
        && !own.is(super::types::CONTAINERS);
    (!is_foreign).then_some(())?;
    if name == "unwrap_or" && whole.argument(0).has_holes() {
        let fallback = typer.of(*parts_in(call, "arguments").first()?);
        return fallback.is(SCALARS).then_some(fallback);
    }
    let (is_text, is_wrapper) = (own.is("str String"), whole.is("Option Result"));
    Some(match name {
        "len" | "count" | "len_utf8" | "capacity" => plain("usize"),
        "to_string" => plain("String"),
        _ if is_listed(TESTS, name) => plain("bool"),
        _ if is_listed(ARITHMETIC, name) && whole.is(SCALARS) => whole.clone(),
        "count_ones" | "leading_zeros" | "trailing_zeros" if own.is(INTEGERS) => plain("u32"),
        "checked_add" | "checked_sub" | "checked_mul" | "checked_div" if own.is(INTEGERS) => {
            optional(own.clone())
        }
        "unwrap" | "expect" | "unwrap_or" | "unwrap_or_else" | "unwrap_or_default"
            if is_wrapper =>
        {
            own.argument(0)
        }
        "ok" if is_wrapper => optional(own.argument(0)),
        "ok_or" | "ok_or_else" | "map_err" if is_wrapper => {
            standard("Result", vec![own.argument(0), Ty::Unknown])
        }
        "take" if own.is("Option") => own.clone(),
        "get" | "take" | "replace" if own.is("Cell") => own.argument(0),
        "as_ref" if own.is("Option") => optional(shared(own.argument(0))),
        "copied" | "cloned" if own.is("Option") => {
            optional(own.argument(0).inner().first()?.clone())
        }
        "as_slice" => shared(Ty::Slice(element(own)?.into())),
        "clone" if !matches!(own, Ty::Slice(_)) && !own.is("str") => match &whole {
            Ty::Ref(.., to) => (**to).clone(),
            _ => whole.clone(),
        },
        "to_owned" | "to_lowercase" | "to_uppercase" | "repeat" | "replace" if is_text => {
            plain("String")
        }
        "trim" | "trim_start" | "trim_end" | "as_str" if is_text => shared(plain("str")),
        "as_bytes" if is_text => shared(Ty::Slice(plain("u8").into())),
        "find" | "rfind" if is_text => optional(plain("usize")),
        "split_once" if is_text => optional(Ty::Tuple(vec![shared(plain("str")); 2])),
        "parse" if is_text => standard("Result", vec![given, Ty::Unknown]),
        "sum" | "product" | "collect" => given,
        "to_vec" => standard("Vec", vec![element(own)?]),
        "pop" => optional(element(own)?),
        "first" | "last" => optional(shared(element(own)?)),
        "next" => optional(item(typer, object)?),
        "position" => item(typer, object).map(|_| optional(plain("usize")))?,
        _ => return None,
    })
}
