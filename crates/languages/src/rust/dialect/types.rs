//! Types with their references, so that they can be compared and written down.

use recut_index::facts::{Kind, ScopeId, Space};
use recut_index::{DeclRef, FileId, Program, Query, ScopeRef};
use recut_model::Span;
use tree_sitter::Node;

use super::open;
use crate::parsed::{Parsed, enclosing, field, has_child, is_listed, parts, parts_in};
use crate::rust::notes::attributes;
use crate::syntax::span;

pub const INTEGERS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize";
pub const SCALARS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char";
/// The standard library's types that own their contents, borrow nothing, and drop silently.
pub const CONTAINERS: &str = "str String Vec VecDeque Option Result Box HashMap HashSet BTreeMap \
    BTreeSet BinaryHeap PathBuf Path Range RangeInclusive Duration Ordering Cell RefCell";
const MAX_ALIASES: u8 = 8;

#[derive(Clone, Debug)]
pub enum Ty {
    /// Whether it is mutable, and its lifetime, which is empty if it has no name here.
    Ref(bool, String, Box<Ty>),
    Named(Box<Named>),
    Tuple(Vec<Ty>),
    Slice(Box<Ty>),
    Array(Box<Ty>, String),
    /// A literal that will take one of several types, with the one that it falls back to.
    Number(&'static str),
    /// A `dyn` or `fn` type, as written in its file.
    Opaque(FileId, String),
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    /// Its declaration, if the repository has it.
    pub decl: Option<DeclRef>,
    /// Where its path is written, without the arguments.
    pub origin: Option<(FileId, Span)>,
    pub lifetimes: Vec<String>,
    pub args: Vec<Ty>,
}

pub fn standard(name: &str, args: Vec<Ty>) -> Ty {
    Ty::Named(Box::new(Named {
        name: name.to_owned(),
        decl: None,
        origin: None,
        lifetimes: Vec::new(),
        args,
    }))
}

pub fn shared(of: Ty) -> Ty {
    Ty::Ref(false, String::new(), of.into())
}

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

/// The span of the module that holds a place in a file.
pub fn module_of(at: &Parsed, place: Span) -> Span {
    span(enclosing(at.at(place), &["mod_item"]).unwrap_or(at.root()))
}

impl Ty {
    pub fn named(&self) -> Option<&Named> {
        match self {
            Ty::Named(named) => Some(named),
            _ => None,
        }
    }

    /// Whether it is one of these types of the standard library.
    pub fn is(&self, names: &str) -> bool {
        self.named()
            .is_some_and(|own| own.decl.is_none() && is_listed(names, &own.name))
    }

    pub fn argument(&self, position: usize) -> Ty {
        self.named()
            .and_then(|own| own.args.get(position).cloned())
            .unwrap_or(Ty::Unknown)
    }

    /// Without its outer references.
    pub fn referent(&self) -> &Ty {
        match self {
            Ty::Ref(.., to) => to.referent(),
            other => other,
        }
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Ty::Tuple(all) if all.is_empty())
    }

    pub fn inner(&self) -> &[Ty] {
        match self {
            Ty::Ref(.., of) | Ty::Slice(of) | Ty::Array(of, _) => std::slice::from_ref(of),
            Ty::Named(named) => &named.args,
            Ty::Tuple(all) => all,
            _ => &[],
        }
    }

    pub fn any(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self) || self.inner().iter().any(|one| one.any(test))
    }

    pub fn has_holes(&self) -> bool {
        self.any(&|one| matches!(one, Ty::Unknown | Ty::Number(_)))
    }

    /// Rebuilds it from the inside out.
    pub fn map(self, each: &impl Fn(Ty) -> Ty) -> Ty {
        each(match self {
            Ty::Ref(is_mutable, lifetime, to) => Ty::Ref(is_mutable, lifetime, to.map(each).into()),
            Ty::Slice(of) => Ty::Slice(of.map(each).into()),
            Ty::Array(of, length) => Ty::Array(of.map(each).into(), length),
            Ty::Tuple(all) => Ty::Tuple(all.into_iter().map(|one| one.map(each)).collect()),
            Ty::Named(mut named) => {
                named.args = named.args.into_iter().map(|one| one.map(each)).collect();
                Ty::Named(named)
            }
            other => other,
        })
    }

    /// A type from another item's declaration, whose parameters and lifetimes mean nothing here.
    pub fn imported(self, params: &[(DeclRef, Ty)]) -> Ty {
        let kept = |lifetime: String, blank: &str| {
            if lifetime == "'static" {
                lifetime
            } else {
                blank.to_owned()
            }
        };
        self.map(&|one| match one {
            Ty::Ref(is_mutable, lifetime, to) => Ty::Ref(is_mutable, kept(lifetime, ""), to),
            Ty::Named(named)
                if let Some((_, given)) =
                    params.iter().find(|(param, _)| Some(*param) == named.decl) =>
            {
                given.clone()
            }
            Ty::Named(mut named) => {
                named.lifetimes = named
                    .lifetimes
                    .into_iter()
                    .map(|one| kept(one, "'_"))
                    .collect();
                Ty::Named(named)
            }
            other => other,
        })
    }

    /// Whether the two are known to be one type, lifetimes aside.
    pub fn equals(&self, other: &Ty) -> bool {
        let is_alike = match (self, other) {
            (Ty::Ref(one, ..), Ty::Ref(two, ..)) => one == two,
            (Ty::Named(one), Ty::Named(two)) => {
                let is_known = one.decl.is_some() || self.is(SCALARS) || self.is(CONTAINERS);
                let is_beside =
                    one.origin.map(|(file, _)| file) == two.origin.map(|(file, _)| file);
                one.decl == two.decl && one.name == two.name && (is_known || is_beside)
            }
            (Ty::Array(_, one), Ty::Array(_, two)) | (Ty::Opaque(_, one), Ty::Opaque(_, two)) => {
                one == two
            }
            (Ty::Tuple(_), Ty::Tuple(_)) | (Ty::Slice(_), Ty::Slice(_)) => true,
            _ => false,
        };
        let (ours, theirs) = (self.inner(), other.inner());
        is_alike && ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.equals(b))
    }

    /// `None` if it isn't known whether it is `Copy`.
    pub fn is_copy(&self, program: &Program) -> Option<bool> {
        let inside = || {
            self.inner()
                .iter()
                .try_fold(true, |all, one| Some(all & one.is_copy(program)?))
        };
        match self {
            Ty::Ref(is_mutable, ..) => Some(!is_mutable),
            Ty::Number(_) => Some(true),
            Ty::Tuple(_) | Ty::Array(..) => inside(),
            _ if self.is(SCALARS) || self.is("Option Result Duration Ordering") => inside(),
            _ if self.is(CONTAINERS) || self.is("Rc Arc") => Some(false),
            Ty::Named(named) => {
                let decl = named
                    .decl
                    .filter(|&decl| program.decl(decl).kind != Kind::TypeParameter)?;
                match attributes(program, decl)
                    .iter()
                    .any(|one| one.name == "derive" && one.has("Copy"))
                {
                    true => inside(),
                    false => {
                        (!super::drops::implements(program, "Copy", &named.name)).then_some(false)
                    }
                }
            }
            _ => None,
        }
    }

    /// Whether it may hold a borrow that isn't `'static`. With `unnamed`, one with no name here.
    pub fn borrows(&self, program: &Program, unnamed: bool) -> bool {
        let counts = |lifetime: &str| {
            if unnamed {
                matches!(lifetime, "" | "'_")
            } else {
                lifetime != "'static"
            }
        };
        self.any(&|one| match one {
            Ty::Ref(_, lifetime, _) => counts(lifetime),
            Ty::Named(named) if !named.lifetimes.is_empty() => {
                named.lifetimes.iter().any(|one| counts(one))
            }
            Ty::Named(named) => match named.decl {
                Some(decl) => program.file(decl.file).text[program.decl(decl).span.end as usize..]
                    .starts_with("<'"),
                None => {
                    !one.is(SCALARS)
                        && !one.is(CONTAINERS)
                        && !one.is("Rc Arc Error File Mutex Instant ParseIntError")
                }
            },
            Ty::Opaque(_, text) => text.contains('\''),
            Ty::Unknown => true,
            _ => false,
        })
    }

    /// How it is written in the module of `place`, with the imports that are there.
    pub fn spell(&self, at: &Parsed, place: Span) -> Option<String> {
        let inner = self.inner().iter().map(|one| one.spell(at, place));
        let inner: Vec<_> = inner.collect::<Option<_>>()?;
        Some(match self {
            Ty::Ref(is_mutable, lifetime, _) => {
                let gap = if lifetime.is_empty() { "" } else { " " };
                format!(
                    "&{lifetime}{gap}{}{}",
                    if *is_mutable { "mut " } else { "" },
                    inner[0]
                )
            }
            Ty::Tuple(_) if inner.len() == 1 => format!("({},)", inner[0]),
            Ty::Tuple(_) => format!("({})", inner.join(", ")),
            Ty::Slice(_) => format!("[{}]", inner[0]),
            Ty::Array(_, length)
                if length.parse::<u64>().is_ok()
                    || visible(at, place, length, Space::VALUE).len() == 1 =>
            {
                format!("[{}; {length}]", inner[0])
            }
            Ty::Opaque(file, text) if *file == at.file => text.clone(),
            Ty::Named(named) => match [&named.lifetimes[..], &inner].concat() {
                all if all.is_empty() => named.spell(at, place)?,
                all => format!("{}<{}>", named.spell(at, place)?, all.join(", ")),
            },
            _ => return None,
        })
    }
}

/// What a name means among the items of the module of `place`.
fn visible(at: &Parsed, place: Span, name: &str, space: Space) -> Vec<DeclRef> {
    let module =
        enclosing(at.at(place), &["mod_item"]).and_then(|module| at.decl(field(module, "name")?));
    let scope = module
        .and_then(|module| at.program.decl(module).body)
        .unwrap_or(ScopeId::FILE);
    let query = Query {
        space,
        ..Query::implied(name, at.file)
    };
    let found = at
        .program
        .in_scope(ScopeRef::new(at.file, scope), u32::MAX, query);
    let mut decls = at.program.follow(&found).decls;
    decls.retain(|&decl| at.program.decl(decl).kind != Kind::Import);
    decls
}

impl Named {
    fn spell(&self, at: &Parsed, place: Span) -> Option<String> {
        let program = at.program;
        let text = self.origin.map_or(&self.name[..], |(file, path)| {
            path.of(&program.file(file).text)
        });
        let is_beside = self.origin.is_some_and(|(file, path)| {
            file == at.file && module_of(at, path) == module_of(at, place)
        });
        if self
            .decl
            .is_some_and(|decl| decl.file == at.file && at.is_local(decl))
        {
            let is_parameter = self
                .decl
                .is_some_and(|decl| program.decl(decl).kind == Kind::TypeParameter);
            return is_parameter.then(|| self.name.clone());
        }
        if is_beside
            || is_listed(SCALARS, text)
            || text.starts_with("std::")
            || text.starts_with("core::")
        {
            return Some(text.to_owned());
        }
        let seen = visible(at, place, &self.name, Space::TYPE);
        let Some(decl) = self.decl else {
            let is_free = seen
                .iter()
                .all(|decl| !program.sources.in_repository(decl.file));
            // Without `std`, only these are in the prelude.
            let is_there = is_listed("str Option Result", text)
                || (is_listed("String Vec Box", text) && crate::parsed::has_word(at.text, text))
                || (is_listed("String Vec Box", text)
                    && program.files_with(&crate::rust::Rust, "no_std").is_empty());
            return (is_free && is_there).then(|| text.to_owned());
        };
        if seen == [decl] {
            return Some(self.name.clone());
        }
        // The file may already reach it by a path.
        let refs = program
            .facts(at.file)
            .refs
            .iter()
            .filter(|one| one.name == self.name);
        let mentions = refs
            .map(|one| one.span)
            .filter(|name| at.decl_at(name.start) == Some(decl));
        let paths = mentions.filter_map(|name| {
            at.at(name).parent().filter(|path| {
                path.kind().starts_with("scoped_") && path.end_byte() == name.end as usize
            })
        });
        let mut paths = paths.filter(|&path| {
            module_of(at, span(path)) == module_of(at, place)
                && enclosing(path, &["use_declaration"]).is_none()
        });
        paths.next().map(|path| at.source(path).to_owned())
    }
}

/// Whether a name may be a trait's: the repository has no type of that name.
pub fn may_be_trait(at: &Parsed, name: &str) -> bool {
    let all = at.program.declarations_of(&crate::rust::Rust, name);
    let is_data = |&decl: &DeclRef| matches!(at.program.decl(decl).kind, Kind::Class | Kind::Enum);
    !all.iter().any(is_data)
}
