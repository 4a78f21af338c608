//! From the syntax of a type to its meaning.

use recut_index::facts::Kind;
use recut_index::{DeclRef, Program};
use tree_sitter::Node;

use super::{Named, SCALARS, Ty, standard};
use crate::parsed::{Parsed, enclosing, field, has_child, is_listed, parts, parts_in};
use crate::rust::backend::open;
use crate::syntax::span;

const MAX_ALIASES: u8 = 8;

/// The type that a node writes, or that a path such as `Point` in an expression names.
pub fn written(at: &Parsed, node: Node) -> Ty {
    read(at, node, MAX_ALIASES).unwrap_or(Ty::Unknown)
}

fn read(at: &Parsed, node: Node, fuel: u8) -> Option<Ty> {
    let inner = |one| read(at, one, fuel).unwrap_or(Ty::Unknown);
    Some(match node.kind() {
        "primitive_type" => standard(at.source(node), Vec::new()),
        "unit_type" | "tuple_type" => Ty::Tuple(parts(node).into_iter().map(inner).collect()),
        "reference_type" => {
            let lifetime = parts(node).into_iter().find(|one| one.kind() == "lifetime");
            let lifetime = lifetime.map_or("", |one| at.source(one)).replace("'_", "");
            Ty::Ref(
                has_child(node, "mutable_specifier"),
                lifetime,
                inner(field(node, "type")?).into(),
            )
        }
        "array_type" => match (inner(field(node, "element")?), field(node, "length")) {
            (element, Some(length)) => Ty::Array(element.into(), at.source(length).to_owned()),
            (element, None) => Ty::Slice(element.into()),
        },
        "dynamic_type" | "function_type" => Ty::Opaque(at.file, at.source(node).to_owned()),
        "generic_type" | "generic_type_with_turbofish" => {
            let (lifetimes, args): (Vec<_>, Vec<_>) = parts_in(node, "type_arguments")
                .into_iter()
                .partition(|one| one.kind() == "lifetime");
            let lifetimes = lifetimes.into_iter().map(|one| at.source(one).to_owned());
            path(
                at,
                field(node, "type")?,
                lifetimes.collect(),
                args.into_iter().map(inner).collect(),
                fuel,
            )?
        }
        _ if at.source(node) == "Self" => inner(
            field(enclosing(node, &["impl_item"])?, "type")
                .filter(|own| !span(*own).covers(span(node)))?,
        ),
        "type_identifier" | "scoped_type_identifier" | "identifier" | "scoped_identifier" => {
            path(at, node, Vec::new(), Vec::new(), fuel)?
        }
        _ => return None,
    })
}

fn path(
    at: &Parsed,
    node: Node,
    lifetimes: Vec<String>,
    mut args: Vec<Ty>,
    fuel: u8,
) -> Option<Ty> {
    let (program, last) = (at.program, field(node, "name").unwrap_or(node));
    let decl = meaning(at, last).filter(|decl| program.sources.in_repository(decl.file));
    let name = decl.map_or(at.source(last), |decl| &program.decl(decl).name);
    let head = field(node, "path").map(|head| at.source(head));
    if head.is_some_and(|head| head.starts_with(|c: char| c.is_uppercase() || c == '<')) {
        return None;
    }
    if let Some(decl) = decl {
        let (own, home) = (program.decl(decl), open(program, decl.file)?);
        args.resize(own.type_params.len().max(args.len()), Ty::Unknown);
        if own.kind == Kind::TypeAlias {
            let params: Vec<_> = own
                .type_params
                .iter()
                .map(|&id| decl.with(id))
                .zip(args)
                .collect();
            let aliased = read(
                &home,
                field(home.at(own.extent), "type")?,
                fuel.checked_sub(1)?,
            )?;
            return Some(aliased.imported(&params));
        }
        matches!(own.kind, Kind::Class | Kind::Enum | Kind::TypeParameter).then_some(())?;
    }
    Some(Ty::Named(Box::new(Named {
        name: name.to_owned(),
        decl,
        origin: Some((at.file, span(node))),
        lifetimes,
        args,
    })))
}

/// A type as a server shows it: with no paths, so only a name that one type has can be told.
pub fn described(program: &Program, text: &str) -> Ty {
    let list = |text: &str| {
        let mut depth = 0;
        let parts = text.split(move |c| {
            depth += i32::from("<([".contains(c)) - i32::from(">)]".contains(c));
            c == ',' && depth == 0
        });
        let parts = parts
            .map(str::trim)
            .filter(|part| !is_listed("Global RandomState", part) && !part.is_empty());
        parts
            .map(|part| described(program, part))
            .collect::<Vec<_>>()
    };
    let within = |open, close| {
        text.strip_prefix(open)
            .and_then(|rest: &str| rest.strip_suffix(close))
    };
    if let Some(rest) = text.strip_prefix('&') {
        let to = described(program, rest.trim_start_matches("mut "));
        return Ty::Ref(rest.starts_with("mut "), String::new(), to.into());
    }
    if let Some(inside) = within('(', ')') {
        return Ty::Tuple(list(inside));
    }
    if let Some(inside) = within('[', ']') {
        return Ty::Slice(described(program, inside).into());
    }
    let (name, args) = text
        .strip_suffix('>')
        .and_then(|rest| rest.split_once('<'))
        .unwrap_or((text, ""));
    if !crate::syntax::is_identifier(name, &[]) {
        return Ty::Unknown;
    }
    let mut decls = program.declarations_of(&crate::rust::Rust, name);
    decls.retain(|&decl| {
        matches!(
            program.decl(decl).kind,
            Kind::Class | Kind::Enum | Kind::TypeParameter
        )
    });
    match (&decls[..], standard(name, list(args))) {
        ([], own) if own.is(SCALARS) || own.is("str String Vec Option Box") => own,
        (&[decl], Ty::Named(named)) if program.decl(decl).kind != Kind::TypeParameter => {
            Ty::Named(Box::new(Named {
                decl: Some(decl),
                ..*named
            }))
        }
        _ => Ty::Unknown,
    }
}

/// The one declaration that a name means, past any imports.
pub fn meaning(at: &Parsed, name: Node) -> Option<DeclRef> {
    let Some(reference) = at.reference(name) else {
        return at.decl(name);
    };
    let mut decls = at.program.follow(&at.program.find(reference)).decls;
    decls.retain(|&decl| at.program.decl(decl).kind != Kind::Import);
    let direct = at
        .decl(name)
        .filter(|&decl| at.program.decl(decl).kind != Kind::Import);
    direct.or(decls.pop().filter(|_| decls.is_empty()))
}
