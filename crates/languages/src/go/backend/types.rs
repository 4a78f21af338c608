//! Types exactly as the compiler has them, so that they can be compared and written down.

use recut_index::facts::{Expr, Kind, ScopeId};
use recut_index::{DeclRef, FileId, Program};
use recut_model::Span;
use tree_sitter::Node;

use super::open;
use crate::go::notes::is_exported;
use crate::go::{packages, standard, values::MAX_DEPTH};
use crate::parsed::{Parsed, field, is_listed, parts, parts_in};
use crate::syntax::{field_children, span};

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Basic(String),
    /// A constant, with the type that it has by default.
    Untyped(&'static str),
    Named(DeclRef, Vec<Ty>),
    /// An import path and a name.
    Outside(String, String),
    Pointer(Box<Ty>),
    Slice(Box<Ty>),
    Array(String, Box<Ty>),
    Map(Box<Ty>, Box<Ty>),
    /// With its keyword and direction.
    Chan(&'static str, Box<Ty>),
    Func {
        params: Vec<Ty>,
        is_variadic: bool,
        results: Vec<Ty>,
    },
    Tuple(Vec<Ty>),
    /// A struct or interface type, which is only ever written in its own file.
    Literal(FileId, Span),
}

pub fn basic(name: &str) -> Ty {
    Ty::Basic(name.to_owned())
}

/// The type that a node writes. `None` if it is a value, or can't be resolved.
pub fn written(at: &Parsed, node: Node) -> Option<Ty> {
    let inner = |name| written(at, field(node, name)?).map(Box::new);
    let only = || written(at, *parts(node).first()?);
    Some(match node.kind() {
        "type_identifier" | "identifier" => match at.decl(node) {
            Some(decl) => named(at.program, decl)?,
            None => predeclared(at.source(node))?,
        },
        "qualified_type" => match at.decl(field(node, "name")?) {
            Some(decl) if at.program.sources.in_repository(decl.file) => named(at.program, decl)?,
            _ => Ty::Outside(
                import_path(at, field(node, "package")?)?.to_owned(),
                at.source_in(node, "name").to_owned(),
            ),
        },
        "selector_expression" => named(at.program, at.decl(field(node, "field")?)?)?,
        "generic_type" => {
            let args = parts_in(node, "type_arguments").into_iter();
            let Ty::Named(decl, _) = *inner("type")? else {
                return None;
            };
            Ty::Named(
                decl,
                args.map(|arg| written(at, arg)).collect::<Option<_>>()?,
            )
        }
        "pointer_type" => Ty::Pointer(only()?.into()),
        "unary_expression" if at.source(node).starts_with('*') => Ty::Pointer(only()?.into()),
        "parenthesized_type" | "parenthesized_expression" | "type_elem" => only()?,
        "slice_type" => Ty::Slice(inner("element")?),
        "array_type" => Ty::Array(at.source_in(node, "length").to_owned(), inner("element")?),
        "map_type" => Ty::Map(inner("key")?, inner("value")?),
        "channel_type" => {
            let mut keywords = ["<-chan", "chan<-", "chan"].into_iter();
            let keyword = keywords.find(|one| at.source(node).starts_with(one))?;
            Ty::Chan(keyword, inner("value")?)
        }
        "function_type" => signature(at, node)?,
        "interface_type" if parts(node).is_empty() => basic("interface{}"),
        "struct_type" | "interface_type" => Ty::Literal(at.file, span(node)),
        _ => return None,
    })
}

fn predeclared(name: &str) -> Option<Ty> {
    const VALUES: &str = "append cap clear close complex copy delete false imag iota len make max \
        min new nil panic print println real recover true";
    (standard::is_predeclared(name) && !is_listed(VALUES, name)).then(|| basic(name))
}

fn named(program: &Program, decl: DeclRef) -> Option<Ty> {
    let kind = program.decl(decl).kind;
    let is_type = kind.is_type() || matches!(kind, Kind::TypeAlias | Kind::TypeParameter);
    (is_type && program.sources.in_repository(decl.file)).then(|| Ty::Named(decl, Vec::new()))
}

/// The path of the import that a name stands for.
pub fn import_path<'a>(at: &Parsed<'a>, name: Node) -> Option<&'a str> {
    let is_name = matches!(name.kind(), "identifier" | "package_identifier");
    let decl = at.decl(name).filter(|_| is_name)?;
    let facts = at.program.facts(decl.file);
    match facts[facts[decl.id].value] {
        Expr::Module(import) => Some(&facts[import].specifier),
        _ => None,
    }
}

/// One type for each parameter of a list.
pub fn listed(at: &Parsed, list: Node) -> Option<Vec<Ty>> {
    let mut all = Vec::new();
    for group in parts(list) {
        let count = field_children(group, "name").len().max(1);
        all.extend(std::iter::repeat_n(parameter(at, group)?, count));
    }
    Some(all)
}

pub fn parameter(at: &Parsed, group: Node) -> Option<Ty> {
    let own = written(at, field(group, "type")?)?;
    Some(match group.kind() {
        "variadic_parameter_declaration" => Ty::Slice(own.into()),
        _ => own,
    })
}

pub fn results(at: &Parsed, function: Node) -> Option<Vec<Ty>> {
    match field(function, "result") {
        None => Some(Vec::new()),
        Some(list) if list.kind() == "parameter_list" => listed(at, list),
        Some(only) => Some(vec![written(at, only)?]),
    }
}

pub fn signature(at: &Parsed, function: Node) -> Option<Ty> {
    let list = field(function, "parameters")?;
    let last = parts(list).pop();
    Some(Ty::Func {
        params: listed(at, list)?,
        is_variadic: last.is_some_and(|last| last.kind().starts_with("variadic")),
        results: results(at, function)?,
    })
}

/// A type from a table, or from a server's hover, which names only the standard library's types.
pub fn parse(text: &str) -> Option<Ty> {
    match (text.strip_prefix('*'), text.strip_prefix("[]")) {
        (Some(rest), _) => Some(Ty::Pointer(parse(rest)?.into())),
        (_, Some(rest)) => Some(Ty::Slice(parse(rest)?.into())),
        _ => match text.split_once('.') {
            Some((package, name))
                if is_listed(
                    "os io regexp bufio bytes strings time context sync",
                    package,
                ) && crate::syntax::is_identifier(name, &[]) =>
            {
                Some(Ty::Outside(package.to_owned(), name.to_owned()))
            }
            _ => predeclared(text),
        },
    }
}

impl Ty {
    pub fn defaulted(self) -> Ty {
        match self {
            Ty::Untyped(name) => basic(name),
            other => other,
        }
    }

    pub fn underlying(&self, program: &Program) -> Option<Ty> {
        let mut current = self.clone();
        for _ in 0..MAX_DEPTH {
            let Ty::Named(decl, _) = current else {
                return Some(current);
            };
            let (home, own) = (open(program, decl.file)?, program.decl(decl));
            let spec = home
                .at(own.span)
                .parent()
                .filter(|_| own.kind != Kind::TypeParameter)?;
            current = written(&home, field(spec, "type")?)?;
        }
        None
    }

    pub fn is_interface(&self, program: &Program) -> bool {
        match self.underlying(program) {
            Some(Ty::Basic(name)) => is_listed("error any interface{}", &name),
            Some(Ty::Literal(file, at)) => at.of(&program.file(file).text).starts_with("interface"),
            Some(Ty::Outside(path, name)) => standard::described(&format!("{path}#{name}"))
                .is_some_and(|known| known.is_implementable),
            _ => false,
        }
    }

    /// Whether it is known to be a struct.
    pub fn is_struct(&self, program: &Program) -> bool {
        match self.underlying(program) {
            Some(Ty::Literal(..)) => !self.is_interface(program),
            Some(Ty::Outside(_, name)) => {
                is_listed("Buffer Builder Mutex RWMutex WaitGroup", &name)
            }
            _ => false,
        }
    }

    /// Whether a copy reaches the same elements and fields as the original.
    pub fn refers(&self, program: &Program) -> bool {
        let own = self.underlying(program);
        matches!(
            own,
            Some(Ty::Pointer(_) | Ty::Slice(_) | Ty::Map(..) | Ty::Chan(..))
        ) || self.is_interface(program)
    }

    pub fn any(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self)
            || match self {
                Ty::Pointer(of) | Ty::Slice(of) | Ty::Array(_, of) | Ty::Chan(_, of) => {
                    of.any(test)
                }
                Ty::Map(key, value) => key.any(test) || value.any(test),
                Ty::Named(_, all) | Ty::Tuple(all) => all.iter().any(|one| one.any(test)),
                Ty::Func {
                    params, results, ..
                } => params.iter().chain(results).any(|one| one.any(test)),
                _ => false,
            }
    }

    pub fn is_generic(&self, program: &Program) -> bool {
        self.any(&|one| matches!(one, Ty::Named(decl, _) if program.decl(*decl).kind == Kind::TypeParameter))
    }

    /// How it is written at the top level of a file, with the imports that the file has.
    pub fn spell(&self, at: &Parsed) -> Option<String> {
        let list = |all: &[Ty]| {
            all.iter()
                .map(|one| one.spell(at))
                .collect::<Option<Vec<_>>>()
        };
        Some(match self {
            Ty::Basic(name) => name.clone(),
            Ty::Untyped(name) => (*name).to_owned(),
            Ty::Named(decl, args) if args.is_empty() => name_of(at, *decl)?,
            Ty::Named(decl, args) => format!("{}[{}]", name_of(at, *decl)?, list(args)?.join(", ")),
            Ty::Outside(path, name) => format!("{}.{name}", qualifier(at, |own| own == path)?),
            Ty::Pointer(of) => format!("*{}", of.spell(at)?),
            Ty::Slice(of) => format!("[]{}", of.spell(at)?),
            Ty::Array(length, of) => format!("[{}]{}", length.parse::<u64>().ok()?, of.spell(at)?),
            Ty::Map(key, value) => format!("map[{}]{}", key.spell(at)?, value.spell(at)?),
            Ty::Chan(_, of) if matches!(**of, Ty::Chan(..)) => return None,
            Ty::Chan(keyword, of) => format!("{keyword} {}", of.spell(at)?),
            Ty::Func {
                params,
                is_variadic,
                results,
            } => {
                let mut params = list(params)?;
                if let Some(last) = params.last_mut().filter(|_| *is_variadic) {
                    *last = last.replacen("[]", "...", 1);
                }
                format!(
                    "func({}){}",
                    params.join(", "),
                    result_list(&list(results)?)
                )
            }
            Ty::Literal(file, text) => {
                let text = text.of(&at.program.file(*file).text);
                let is_portable = *file == at.file || text == "struct{}";
                is_portable.then(|| text.to_owned())?
            }
            Ty::Tuple(_) => return None,
        })
    }

    pub fn zero(&self, at: &Parsed) -> Option<String> {
        let program = at.program;
        Some(match self.underlying(program) {
            _ if self.refers(program) => "nil".to_owned(),
            Some(Ty::Func { .. }) => "nil".to_owned(),
            Some(Ty::Basic(name)) if name == "string" => "\"\"".to_owned(),
            Some(Ty::Basic(name)) if name == "bool" => "false".to_owned(),
            Some(Ty::Basic(_)) => "0".to_owned(),
            Some(Ty::Array(..) | Ty::Literal(..)) => format!("{}{{}}", self.spell(at)?),
            _ => format!("*new({})", self.spell(at)?),
        })
    }
}

/// What follows a function's parameters.
pub fn result_list(types: &[String]) -> String {
    match types {
        [] => String::new(),
        [only] => format!(" {only}"),
        all => format!(" ({})", all.join(", ")),
    }
}

fn name_of(at: &Parsed, decl: DeclRef) -> Option<String> {
    let (program, own) = (at.program, at.program.decl(decl));
    if own.scope != ScopeId::FILE {
        return (own.kind == Kind::TypeParameter).then(|| own.name.to_string());
    }
    if packages::same_package(program, at.file, decl.file) {
        return Some(own.name.to_string());
    }
    let holds_it = |path: &str| {
        let module = packages::resolve(program, at.file, path);
        let found = program.member(&module, recut_index::Query::implied(&own.name, at.file));
        found.decls.iter().any(|(other, _)| *other == decl)
    };
    let package = qualifier(at, holds_it).filter(|_| is_exported(&own.name))?;
    Some(format!("{package}.{}", own.name))
}

fn qualifier<'a>(at: &Parsed<'a>, is_it: impl Fn(&str) -> bool) -> Option<&'a str> {
    let facts = at.program.facts(at.file);
    let imports = facts.decls.iter().filter(|decl| !decl.name.is_empty());
    let mut imports = imports.filter(
        |decl| matches!(facts[decl.value], Expr::Module(id) if is_it(&facts[id].specifier)),
    );
    imports.next().map(|decl| decl.name.as_str())
}
