//! The exact types of variables and expressions, where they follow from what is declared.

use recut_index::DeclRef;
use recut_index::facts::Kind;
use recut_model::Span;
use tree_sitter::Node;

use super::open;
use super::types::{self, Ty, basic, written};
use crate::parsed::{Parsed, enclosing, field, is_listed, parts, parts_in};
use crate::syntax::field_children;

/// How many declarations a type is followed through.
const FUEL: u8 = 16;

pub fn of(at: &Parsed, node: Node) -> Option<Ty> {
    expression(at, node, FUEL)
}

/// A variable's type, from its declaration or else from a language server.
pub fn of_variable(at: &Parsed, decl: DeclRef, used_at: Span) -> Option<Ty> {
    declared(at, decl, FUEL).or_else(|| {
        let hover = at.program.description(at.file, used_at.start)?;
        let prefix = format!("var {} ", at.program.decl(decl).name);
        let text = hover.lines().find_map(|line| line.strip_prefix(&prefix))?;
        types::parse(text.split(" //").next()?.trim())
    })
}

fn declared(from: &Parsed, decl: DeclRef, fuel: u8) -> Option<Ty> {
    let (program, own, fuel) = (from.program, from.program.decl(decl), fuel.checked_sub(1)?);
    let at = &open(program, decl.file).filter(|_| program.sources.in_repository(decl.file))?;
    if own.kind == Kind::Import {
        return narrowed(at, own.span.start, fuel).filter(|_| own.same_as.is_some());
    }
    let name = at.at(own.span);
    let parent = name.parent()?;
    match parent.kind() {
        "parameter_declaration" | "variadic_parameter_declaration" => types::parameter(at, parent),
        "function_declaration" | "method_declaration" | "method_elem" => {
            types::signature(at, parent)
        }
        "var_spec" => specified(at, parent, parent, name, fuel).map(Ty::defaulted),
        "const_spec" => {
            let mut specs = std::iter::successors(Some(parent), Node::prev_named_sibling);
            let given = specs.find(|spec| field(*spec, "value").is_some())?;
            specified(at, parent, given, name, fuel)
        }
        "expression_list" => {
            let (targets, statement) = (parts(parent), parent.parent()?);
            let position = targets.iter().position(|one| *one == name)?;
            let right = field(statement, "right")?;
            match statement.kind() {
                "range_clause" => ranged(at, expression(at, right, fuel)?, position),
                _ => nth(at, right, position, targets.len(), fuel).map(Ty::defaulted),
            }
        }
        _ if own.kind == Kind::Field => {
            let holder = enclosing(name, &["field_declaration"])?;
            let plain = written(at, field(holder, "type")?)?;
            let is_pointer = at.source(holder).starts_with('*');
            Some(if is_pointer {
                Ty::Pointer(plain.into())
            } else {
                plain
            })
        }
        _ => None,
    }
}

fn specified(at: &Parsed, own: Node, given: Node, name: Node, fuel: u8) -> Option<Ty> {
    if let Some(declared) = field(given, "type") {
        return written(at, declared);
    }
    let mut names = field_children(own, "name");
    names.retain(Node::is_named);
    let position = names.iter().position(|one| *one == name)?;
    nth(at, field(given, "value")?, position, names.len(), fuel)
}

/// The type of a type switch's variable in the clause that starts at `offset`.
fn narrowed(at: &Parsed, offset: u32, fuel: u8) -> Option<Ty> {
    let keyword = at.at(Span::new(offset, offset + 1));
    let clause = enclosing(keyword, &["type_case", "default_case"])?;
    match field_children(clause, "type")[..] {
        [only] if at.source(only) != "nil" => written(at, only),
        _ => expression(at, field(clause.parent()?, "value")?, fuel),
    }
}

fn nth(at: &Parsed, right: Node, position: usize, count: usize, fuel: u8) -> Option<Ty> {
    let values = match right.kind() {
        "expression_list" => parts(right),
        _ => vec![right],
    };
    match values[..] {
        [only] if count > 1 && only.kind() == "call_expression" => {
            match expression(at, only, fuel)? {
                Ty::Tuple(all) => all.get(position).cloned(),
                _ => None,
            }
        }
        [_] if position == 1 => Some(basic("bool")),
        _ => expression(at, *values.get(position)?, fuel),
    }
}

/// What can be indexed or sliced, seen through its name and a pointer to an array.
fn collection(at: &Parsed, of: &Ty) -> Option<Ty> {
    let own = match of.clone().defaulted().underlying(at.program)? {
        Ty::Pointer(array) => array.underlying(at.program)?,
        other => other,
    };
    (of.is_generic(at.program) && !matches!(of, Ty::Named(..)) || !own.is_generic(at.program))
        .then_some(own)
}

fn ranged(at: &Parsed, over: Ty, position: usize) -> Option<Ty> {
    Some(match (collection(at, &over)?, position) {
        (Ty::Slice(_) | Ty::Array(..), 0) => basic("int"),
        (Ty::Slice(of) | Ty::Array(_, of) | Ty::Chan(_, of), _) => *of,
        (Ty::Map(of, _), 0) | (Ty::Map(_, of), _) => *of,
        (Ty::Basic(name), _) if name == "string" => basic(["int", "rune"].get(position)?),
        (Ty::Basic(_), _) => over.defaulted(),
        _ => return None,
    })
}

fn expression(at: &Parsed, node: Node, fuel: u8) -> Option<Ty> {
    let part = |name| expression(at, field(node, name)?, fuel);
    Some(match node.kind() {
        "int_literal" | "iota" => Ty::Untyped("int"),
        "float_literal" => Ty::Untyped("float64"),
        "rune_literal" => Ty::Untyped("rune"),
        "true" | "false" => Ty::Untyped("bool"),
        "interpreted_string_literal" | "raw_string_literal" => Ty::Untyped("string"),
        "identifier" => declared(at, at.decl(node)?, fuel)?,
        // A member's type parameters stand for something else here.
        "selector_expression" => declared(at, at.decl(field(node, "field")?)?, fuel)
            .filter(|own| !own.is_generic(at.program))?,
        "parenthesized_expression" => expression(at, *parts(node).first()?, fuel)?,
        "composite_literal" | "type_assertion_expression" | "type_conversion_expression" => {
            written(at, field(node, "type")?)?
        }
        "func_literal" => types::signature(at, node)?,
        "call_expression" => call(at, node, fuel)?,
        "index_expression" => match collection(at, &part("operand")?)? {
            Ty::Slice(of) | Ty::Array(_, of) | Ty::Map(_, of) => *of,
            Ty::Basic(_) => basic("byte"),
            _ => return None,
        },
        "slice_expression" => match collection(at, &part("operand")?)? {
            Ty::Array(_, of) => Ty::Slice(of),
            Ty::Slice(_) | Ty::Basic(_) => part("operand")?.defaulted(),
            _ => return None,
        },
        "unary_expression" => match at.source_in(node, "operator") {
            "&" => Ty::Pointer(part("operand")?.into()),
            "*" | "<-" => match part("operand")?.underlying(at.program)? {
                Ty::Pointer(of) | Ty::Chan(_, of) => *of,
                _ => return None,
            },
            _ => part("operand")?,
        },
        "binary_expression" => match at.source_in(node, "operator") {
            "==" | "!=" | "<" | "<=" | ">" | ">=" => Ty::Untyped("bool"),
            "<<" | ">>" => part("left")?,
            _ => combined(part("left"), || part("right"))?,
        },
        _ => return None,
    })
}

/// The type of an operation whose operands have one type, unless they are constants.
fn combined(left: Option<Ty>, right: impl FnOnce() -> Option<Ty>) -> Option<Ty> {
    let rank = |name| {
        ["int", "rune", "float64"]
            .iter()
            .position(|one| *one == name)
    };
    match left {
        Some(Ty::Untyped(one)) => match right()? {
            Ty::Untyped(other) if rank(other) < rank(one) => Some(Ty::Untyped(one)),
            other => Some(other),
        },
        None => right().filter(|other| !matches!(other, Ty::Untyped(_))),
        typed => typed,
    }
}

fn call(at: &Parsed, node: Node, fuel: u8) -> Option<Ty> {
    let (function, arguments) = (field(node, "function")?, parts_in(node, "arguments"));
    if let Some(converted) = written(at, function) {
        return field(node, "type_arguments").is_none().then_some(converted);
    }
    let first = arguments.first().copied();
    let results = match (at.source(function), at.decl(function)) {
        ("len" | "cap" | "copy", None) => vec![basic("int")],
        ("make", None) => vec![written(at, first?)?],
        ("new", None) => vec![Ty::Pointer(written(at, first?)?.into())],
        ("append", None) => vec![expression(at, first?, fuel)?],
        ("min" | "max", None) => {
            let each = arguments.iter().map(|&one| expression(at, one, fuel));
            vec![each.reduce(|left, right| combined(left, || right))??]
        }
        _ => match expression(at, function, fuel).and_then(|own| own.underlying(at.program)) {
            Some(Ty::Func { results, .. }) => results,
            _ => standard_results(&standard_name(at, function, fuel)?)?,
        },
    };
    let is_own = function.kind() == "identifier" && at.variable(function).is_some();
    let own = match <[Ty; 1]>::try_from(results) {
        Ok([only]) => only,
        Err(all) => Ty::Tuple(all),
    };
    let is_builtin = function.kind() == "identifier" && at.decl(function).is_none();
    (is_own || is_builtin || !own.is_generic(at.program)).then_some(own)
}

fn standard_name(at: &Parsed, function: Node, fuel: u8) -> Option<String> {
    let (operand, name) = (field(function, "operand")?, at.source_in(function, "field"));
    if let Some(path) = types::import_path(at, operand) {
        return Some(format!("{path}.{name}"));
    }
    let receiver = match expression(at, operand, fuel)? {
        Ty::Pointer(of) => *of,
        other => other,
    };
    match receiver {
        Ty::Outside(path, owner) => Some(format!("{path}.{owner}.{name}")),
        Ty::Basic(owner) => Some(format!("{owner}.{name}")),
        _ => None,
    }
}

fn standard_results(name: &str) -> Option<Vec<Ty>> {
    let mut rows = include_str!("results.txt")
        .lines()
        .skip(1)
        .filter_map(|row| row.split_once(':'));
    let (results, _) = rows.find(|(_, names)| is_listed(names, name))?;
    results.split(' ').map(types::parse).collect()
}

/// The type that a literal takes from its place.
pub fn of_literal(at: &Parsed, node: Node) -> Option<Ty> {
    let (own, parent) = (of(at, node)?.defaulted(), node.parent()?);
    let position = parts(parent).iter().position(|one| *one == node)?;
    let holder = parent.parent()?;
    let expected = match (parent.kind(), holder.kind()) {
        ("binary_expression", _) if !is_listed("<< >>", at.source_in(parent, "operator")) => {
            of(at, *parts(parent).get(1 - position.min(1))?)?
        }
        ("index_expression", _) if position == 1 => {
            match collection(at, &of(at, field(parent, "operand")?)?)? {
                Ty::Map(key, _) => *key,
                _ => basic("int"),
            }
        }
        ("slice_expression", _) if position > 0 => basic("int"),
        ("argument_list", _) => expected_by(at, field(holder, "function")?, position, &own)?,
        (_, "short_var_declaration" | "assignment_statement") => {
            of(at, *parts_in(holder, "left").get(position)?)?
        }
        (_, "var_spec") => {
            field(holder, "type").map_or(Some(own.clone()), |one| written(at, one))?
        }
        (_, "return_statement") => types::results(at, enclosing(node, super::FUNCTIONS)?)?
            .get(position)?
            .clone(),
        _ => return None,
    };
    match expected {
        Ty::Untyped(_) => None,
        _ if expected.is_interface(at.program) => Some(own),
        _ => matches!(expected.underlying(at.program)?, Ty::Basic(_)).then_some(expected),
    }
}

fn expected_by(at: &Parsed, function: Node, position: usize, own: &Ty) -> Option<Ty> {
    if let Some(Ty::Func {
        params,
        is_variadic,
        ..
    }) = of(at, function)
    {
        return match params.last()? {
            Ty::Slice(each) if is_variadic && position + 1 >= params.len() => {
                Some((**each).clone())
            }
            _ => params.get(position).cloned(),
        };
    }
    let name = standard_name(at, function, FUEL)?;
    let package = name.split('.').next()?;
    let takes_strings = *own == basic("string") && is_listed("strings strconv errors os", package);
    (takes_strings || package == "fmt" || name == "strings.Repeat").then(|| own.clone())
}
