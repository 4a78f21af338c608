//! Types with their references, so that they can be compared and written down.

mod reading;
mod spelling;

use recut_index::facts::Kind;
use recut_index::{DeclRef, FileId, Program};
use recut_model::Span;

use crate::parsed::{Parsed, enclosing, is_listed};
use crate::rust::notes::attributes;
use crate::syntax::span;
pub use reading::{described, meaning, written};

pub const INTEGERS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize";
pub const SCALARS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char";
/// The standard library's types that own their contents, borrow nothing, and drop silently.
pub const CONTAINERS: &str = "str String Vec VecDeque Option Result Box HashMap HashSet BTreeMap \
    BTreeSet BinaryHeap PathBuf Path Range RangeInclusive Duration Ordering Cell RefCell";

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
                    false => (!super::drops::implements(program, "Copy", Some(&named.name)))
                        .then_some(false),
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
}

impl Named {}

/// Whether a name may be a trait's: the repository has no type of that name.
pub fn may_be_trait(at: &Parsed, name: &str) -> bool {
    let all = at.program.declarations_of(&crate::rust::Rust, name);
    let is_data = |&decl: &DeclRef| matches!(at.program.decl(decl).kind, Kind::Class | Kind::Enum);
    !all.iter().any(is_data)
}
