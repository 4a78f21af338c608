//! The exact types of variables and expressions, where they follow from what is declared.

mod patterns;

use recut_index::DeclRef;
use recut_index::facts::Kind;
use tree_sitter::Node;

use super::types::{self, INTEGERS, SCALARS, Ty, meaning, standard, written};
use super::{inference, methods, open, view};
use crate::parsed::{Parsed, enclosing, field, has_child, is_listed, parts, parts_in};

/// Follows a type through a limited number of declarations.
#[derive(Clone, Copy)]
pub struct Typer<'a> {
    pub at: &'a Parsed<'a>,
    fuel: u8,
    /// Whether a variable's later uses are consulted.
    infers: bool,
}

pub fn of(at: &Parsed, node: Node) -> Ty {
    Typer::new(at, true).of(node)
}

pub fn of_variable(at: &Parsed, variable: DeclRef) -> Ty {
    Typer::new(at, true)
        .variable(variable)
        .unwrap_or(Ty::Unknown)
}

/// The declared type of the field that a value initialises in a struct's literal.
pub fn of_initialised(at: &Parsed, value: Node) -> Option<Ty> {
    let entry = value
        .parent()
        .filter(|one| one.kind().ends_with("field_initializer"))?;
    let (name, facts) = (
        crate::syntax::span(*parts(entry).first()?),
        at.program.facts(at.file),
    );
    let keys = facts.ref_ids().filter(|&id| facts[id].span == name);
    let mut decls =
        keys.flat_map(|id| at.program.find(recut_index::RefRef::new(at.file, id)).decls);
    let (key, _) = decls.find(|(decl, _)| at.program.decl(*decl).kind == Kind::Field)?;
    Typer::new(at, false).member(key, &Ty::Unknown)
}

/// The function or method that a call's callee names.
pub fn callee(at: &Parsed, call: Node) -> Option<DeclRef> {
    let mut function = field(call, "function")?;
    function = field(function, "function")
        .filter(|_| function.kind() == "generic_function")
        .unwrap_or(function);
    meaning(
        at,
        field(function, "field")
            .or(field(function, "name"))
            .unwrap_or(function),
    )
}

impl<'a> Typer<'a> {
    pub fn new(at: &'a Parsed<'a>, infers: bool) -> Self {
        Self {
            at,
            fuel: 10,
            infers,
        }
    }

    pub fn of(self, node: Node) -> Ty {
        self.expression(node).unwrap_or(Ty::Unknown)
    }

    pub fn variable(self, variable: DeclRef) -> Option<Ty> {
        let (at, own) = (self.at, self.at.program.decl(variable));
        let typer = Self {
            fuel: self.fuel.checked_sub(1)?,
            ..self
        };
        if own.name == "self" {
            return self.receiver(at.at(own.extent));
        }
        let first = typer.pattern(at.at(own.span))?;
        Some(if self.infers && first.has_holes() {
            inference::from_uses(at, variable, first)
        } else {
            first
        })
    }

    fn receiver(self, parameter: Node) -> Option<Ty> {
        if let Some(declared) = field(parameter, "type") {
            return Some(written(self.at, declared));
        }
        let own = written(
            self.at,
            field(enclosing(parameter, &["impl_item"])?, "type")?,
        );
        Some(match has_child(parameter, "&") {
            true => Ty::Ref(
                has_child(parameter, "mutable_specifier"),
                String::new(),
                own.into(),
            ),
            false => own,
        })
    }

    /// The type of a field or a constant, or the result of a function.
    fn member(self, decl: DeclRef, whole: &Ty) -> Option<Ty> {
        let (program, own) = (self.at.program, self.at.program.decl(decl));
        let home = open(program, decl.file).filter(|_| program.sources.in_repository(decl.file))?;
        let item = home.at(own.span).parent()?;
        match field(item, "type").or(field(item, "return_type")) {
            _ if own.kind.is_function()
                && crate::parsed::has_word(
                    &home.text[item.start_byte()..own.span.start as usize],
                    "async",
                ) =>
            {
                None
            }
            Some(declared) => Some(self.seen_from(&home, declared, whole)),
            None => own.kind.is_function().then(|| Ty::Tuple(Vec::new())),
        }
    }

    /// A type that is written in another item, with `whole`'s arguments for that item's parameters.
    pub fn seen_from(self, home: &Parsed, declared: Node, whole: &Ty) -> Ty {
        let program = self.at.program;
        let holder = enclosing(declared, &["impl_item", "struct_item", "enum_item"]);
        let params: Vec<_> = match holder.and_then(|holder| field(holder, "type")) {
            Some(implemented) => written(home, implemented)
                .inner()
                .iter()
                .map(|one| one.named()?.decl)
                .collect(),
            None => {
                let decl = holder.and_then(|holder| home.decl(field(holder, "name")?));
                decl.iter()
                    .flat_map(|decl| {
                        program
                            .decl(*decl)
                            .type_params
                            .iter()
                            .map(|&id| Some(decl.with(id)))
                    })
                    .collect()
            }
        };
        let is_parameter = |decl: &DeclRef| program.decl(*decl).kind == Kind::TypeParameter;
        let owner = holder.and_then(|holder| field(holder, "type").or(field(holder, "name")));
        let owner = owner.and_then(|owner| written(home, owner).named()?.decl);
        let args = whole
            .named()
            .filter(|named| named.decl == owner)
            .map_or(&[][..], |named| &named.args);
        let bound: Vec<_> = params
            .into_iter()
            .zip(args)
            .filter_map(|(param, given)| Some((param.filter(is_parameter)?, given.clone())))
            .collect();
        let is_unbound = |one: &Ty| {
            one.named()
                .and_then(|named| named.decl)
                .is_some_and(|decl| {
                    is_parameter(&decl) && bound.iter().all(|(param, _)| *param != decl)
                })
        };
        written(home, declared)
            .map(&|one| if is_unbound(&one) { Ty::Unknown } else { one })
            .imported(&bound)
    }

    fn path(self, node: Node) -> Option<Ty> {
        let (at, program) = (self.at, self.at.program);
        if let Some(variable) = at
            .variable(node)
            .filter(|_| node.kind() != "scoped_identifier")
        {
            return self.variable(variable);
        }
        let (head, last) = (
            at.source_in(node, "path"),
            field(node, "name").unwrap_or(node),
        );
        match at.source(last) {
            "MAX" | "MIN" if is_listed(SCALARS, head) => return Some(standard(head, Vec::new())),
            "None" if head.is_empty() => return Some(standard("Option", vec![Ty::Unknown])),
            _ => {}
        }
        let decl = meaning(at, last)?;
        match program.decl(decl).kind {
            Kind::EnumMember | Kind::Class if program.decl(decl).params.is_empty() => {
                self.constructed(decl)
            }
            kind if kind.is_function() || kind == Kind::EnumMember || kind == Kind::Class => None,
            _ => self.member(decl, &Ty::Unknown),
        }
    }

    /// The type that a struct's name or a variant makes.
    fn constructed(self, decl: DeclRef) -> Option<Ty> {
        let program = self.at.program;
        let whole = program
            .owner(decl)
            .filter(|_| program.decl(decl).kind == Kind::EnumMember)
            .unwrap_or(decl);
        let own = program.decl(whole);
        (program.sources.in_repository(whole.file) && matches!(own.kind, Kind::Class | Kind::Enum))
            .then(|| {
                Ty::Named(Box::new(types::Named {
                    name: own.name.to_string(),
                    decl: Some(whole),
                    origin: None,
                    lifetimes: Vec::new(),
                    args: vec![Ty::Unknown; own.type_params.len()],
                }))
            })
    }

    /// The best account of several expressions that have one type.
    fn common(self, nodes: impl IntoIterator<Item = Node<'a>>) -> Ty {
        let mut best = Ty::Unknown;
        for one in nodes.into_iter().take(8) {
            best = if best.has_holes() {
                inference::merge(best, &self.of(one))
            } else {
                best
            };
        }
        best
    }

    fn expression(self, node: Node) -> Option<Ty> {
        let (at, text) = (self.at, self.at.source(node));
        let node = at.at(crate::syntax::span(node));
        let (first, plain) = (parts(node).first().copied(), |name: &str| {
            standard(name, Vec::new())
        });
        Some(match node.kind() {
            "integer_literal" | "float_literal" => number(node, text),
            "boolean_literal" => plain("bool"),
            "char_literal" => plain(if text.starts_with('b') { "u8" } else { "char" }),
            "string_literal" | "raw_string_literal" if text.starts_with(['"', 'r']) => {
                Ty::Ref(false, "'static".to_owned(), plain("str").into())
            }
            "identifier" | "self" | "scoped_identifier" => self.path(node)?,
            "parenthesized_expression" | "else_clause" => self.of(first?),
            "unit_expression" | "tuple_expression" => {
                Ty::Tuple(parts(node).into_iter().map(|one| self.of(one)).collect())
            }
            "type_cast_expression" => written(at, field(node, "type")?),
            "reference_expression" if !has_child(node, "raw") => Ty::Ref(
                has_child(node, "mutable_specifier"),
                String::new(),
                self.of(field(node, "value")?).into(),
            ),
            "array_expression" => match field(node, "length") {
                Some(length) => Ty::Array(self.of(first?).into(), at.source(length).to_owned()),
                None => Ty::Array(
                    self.common(parts(node)).into(),
                    parts(node).len().to_string(),
                ),
            },
            "unary_expression" if view::is_vector(at, node) => {
                standard("Vec", self.of(first?).inner().to_vec())
            }
            "unary_expression" => match (self.of(first?), text.starts_with('*')) {
                (Ty::Ref(.., to), true) => *to,
                (boxed, true) if boxed.is("Box Rc Arc") => boxed.argument(0),
                (operand, false) => scalar(&operand)?,
                _ => return None,
            },
            "binary_expression" => match at.source_in(node, "operator") {
                "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" => plain("bool"),
                "<<" | ">>" => scalar(&self.of(first?))?,
                _ => match scalar(&self.of(first?))? {
                    Ty::Number(_) => scalar(&self.of(field(node, "right")?))?,
                    left => left,
                },
            },
            "try_expression" => Some(self.of(first?))
                .filter(|own| own.is("Option Result"))?
                .argument(0),
            "field_expression" => self.projected(node)?,
            "index_expression" => methods::indexed(&self.of(first?), *parts(node).get(1)?, self)?,
            "call_expression" => self.call(node)?,
            "macro_invocation" if is_listed("matches cfg", at.source_in(node, "macro")) => {
                plain("bool")
            }
            "struct_expression" => match field(node, "name")? {
                name if at.source(name) == "Self" => written(at, name),
                name => self.constructed(meaning(at, field(name, "name").unwrap_or(name))?)?,
            },
            "block" => self.of(super::tail(node)?),
            "if_expression" => {
                self.common([field(node, "consequence")?, field(node, "alternative")?])
            }
            "match_expression" => self.common(
                parts_in(node, "body")
                    .into_iter()
                    .filter_map(|arm| field(arm, "value")),
            ),
            _ => return None,
        })
    }

    fn projected(self, node: Node) -> Option<Ty> {
        let (whole, name) = (self.of(field(node, "value")?), field(node, "field")?);
        match (whole.referent(), self.at.source(name).parse::<usize>()) {
            (Ty::Tuple(all), Ok(position)) => all.get(position).cloned(),
            (whole, Ok(position)) => self.positional(whole.named()?.decl?, position, whole),
            (whole, _) => self.member(meaning(self.at, name)?, whole),
        }
    }

    fn call(self, node: Node) -> Option<Ty> {
        let (at, program, function) = (self.at, self.at.program, field(node, "function")?);
        if let Some(name) = view::macro_name(at, node) {
            return (name == "format").then(|| standard("String", Vec::new()));
        }
        let first = || {
            parts_in(node, "arguments")
                .first()
                .map_or(Ty::Unknown, |&one| self.of(one))
        };
        if let Some(decl) = callee(at, node).filter(|decl| program.sources.in_repository(decl.file))
        {
            let whole = field(function, "value").map_or(Ty::Unknown, |object| self.of(object));
            return match program.decl(decl).kind {
                kind if kind.is_function() => self.member(decl, whole.referent()),
                _ => self.constructed(decl),
            };
        }
        Some(
            match at
                .source(function)
                .split_once("::")
                .unwrap_or(("", at.source(function)))
            {
                ("", "Some") => standard("Option", vec![first()]),
                ("String", "new" | "from" | "with_capacity") => standard("String", Vec::new()),
                ("Vec", "new" | "with_capacity") => standard("Vec", vec![Ty::Unknown]),
                (name, "from") if is_listed(SCALARS, name) => standard(name, Vec::new()),
                (name, "try_from" | "from_str_radix") if is_listed(INTEGERS, name) => {
                    standard("Result", vec![standard(name, Vec::new()), Ty::Unknown])
                }
                ("char", "from_u32") => standard("Option", vec![standard("char", Vec::new())]),
                _ => methods::result(self, node)?,
            },
        )
    }
}

fn field_named(at: &Parsed, name: Node) -> Option<DeclRef> {
    let facts = at.program.facts(at.file);
    let key = facts
        .ref_ids()
        .find(|&id| facts[id].span == crate::syntax::span(name))?;
    let (key, _) = *at
        .program
        .find(recut_index::RefRef::new(at.file, key))
        .decls
        .first()?;
    Some(key)
}

fn number(node: Node, text: &str) -> Ty {
    let plain = |name: &str| standard(name, Vec::new());
    let is_suffix = |suffix: &&str| {
        text.ends_with(*suffix) && !(suffix.starts_with('f') && text.starts_with("0x"))
    };
    let fallback = if node.kind() == "float_literal" {
        "f64"
    } else {
        "i32"
    };
    SCALARS
        .split(' ')
        .find(is_suffix)
        .map_or(Ty::Number(fallback), plain)
}

/// An operand's type if it is a primitive, or a reference to one.
fn scalar(of: &Ty) -> Option<Ty> {
    Some(of.referent().clone()).filter(|own| own.is(SCALARS) || matches!(own, Ty::Number(_)))
}
