//! What a language says about one file, with no knowledge of any other.
//!
//! A *declaration* binds a name in a *scope*; a *reference* uses one. An *expression* is as much
//! of a value or a type annotation as decides which member `x.name` means. Every identifier in the
//! file is a declaration or a reference, and every comment and string is a [`Text`]: a hit that is
//! none of these is unknown.

mod builder;
mod decl;
mod expr;

use std::any::Any;
use std::ops::{Index, IndexMut};

use recut_model::Span;
use rustc_hash::{FxHashMap, FxHashSet};

pub use builder::Builder;
pub use decl::{Decl, Flags, Kind, Space};
pub use expr::{Argument, Call, Expr, implicit};

pub type Name = compact_str::CompactString;

macro_rules! ids {
    ($($id:ident => $field:ident: $item:ty),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl Index<$id> for Facts {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Facts {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    )*};
}

ids!(
    ScopeId => scopes: Scope,
    DeclId => decls: Decl,
    RefId => refs: Ref,
    ExprId => exprs: Expr,
    CallId => calls: Call,
    ImportId => imports: Import
);

impl ScopeId {
    pub const FILE: Self = Self(0);
}

impl ExprId {
    pub const UNKNOWN: Self = Self(0);
    pub const NOTHING: Self = Self(1);
}

#[derive(Default)]
pub struct Facts {
    pub scopes: Vec<Scope>,
    pub decls: Vec<Decl>,
    pub refs: Vec<Ref>,
    pub exprs: Vec<Expr>,
    pub calls: Vec<Call>,
    pub imports: Vec<Import>,
    /// Sorted by start. Where they nest, the innermost counts.
    pub texts: Vec<Text>,
    pub shorthands: Vec<Shorthand>,
    pub lookups: Vec<Lookup>,
    /// The strings that may be a name, or that are built on a part of one. Only a language whose
    /// evaluation follows every change to a variable or a list may give them.
    pub spellings: FxHashMap<ExprId, Spelling>,
    pub flows: Vec<Flow>,
    pub decorations: Vec<Decoration>,
    /// Later values of variables that have no declared type.
    pub assignments: Vec<(RefId, ExprId)>,
    /// Variables that get the rest of an object, each with a key that was taken out first.
    pub omissions: Vec<(DeclId, Name)>,
    /// The scope that importers see, if it isn't the file's own.
    pub exports: Option<ScopeId>,
    /// Its code in other languages. Only a language that [says so](crate::Descriptor::has_regions)
    /// may have any.
    pub regions: Vec<Region>,
    /// Whatever else the language's own rules need.
    pub extra: Option<Box<dyn Any + Send + Sync>>,
    by_name: FxHashMap<Name, Vec<DeclId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    /// The top level of a file, or what it exports.
    Module,
    /// The body of a type or a namespace: its names are reached through `.`.
    Members,
    /// A function or a block.
    Local,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    /// Where a name is looked for next. A body that its methods can't see into isn't their parent.
    pub parent: Option<ScopeId>,
    /// The type, namespace or function whose body this is.
    pub owner: Option<DeclId>,
    /// Values whose members are visible here, after the scope's own names: star imports,
    /// `export *`, and inherited members where a language shows them unqualified.
    pub globs: Vec<ExprId>,
}

#[derive(Clone, Debug)]
pub struct Ref {
    /// Normalised, where the language has several spellings for one name.
    pub name: Name,
    pub span: Span,
    pub scope: ScopeId,
    pub space: Space,
    pub kind: RefKind,
    /// The call of which this is the callee.
    pub call: Option<CallId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefKind {
    /// Looked up through the scopes.
    Name,
    /// A member of a value, a type or a module. An imported name is one too.
    Member(ExprId),
    /// Names a parameter in a call.
    Keyword(CallId),
    /// Resolved by [`crate::Language::resolve`], which gives the number its meaning.
    Custom(u32),
}

/// One mention of another module.
#[derive(Clone, Debug)]
pub struct Import {
    pub specifier: Name,
    /// The specifier's text, without quotes.
    pub span: Span,
    /// Gone at run time.
    pub type_only: bool,
    /// Loaded on demand rather than with the file.
    pub lazy: bool,
}

/// A stretch of a file that isn't identifiers. A string's span leaves out its quotes.
#[derive(Clone, Copy, Debug)]
pub struct Text {
    pub span: Span,
    pub kind: TextKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    Comment,
    /// A string that is only printed, or is part of a message.
    Shown,
    /// A string that may travel anywhere.
    Data,
    /// A string that is looked up as a name on this value.
    Key(ExprId),
    /// Code that wasn't lowered, such as the argument of `eval`.
    Code,
    /// Can't name a symbol: a label, a module specifier, a built-in tag.
    Inert,
}

/// One name that stands for both a key and a value, as in `{ total }`.
#[derive(Clone, Copy, Debug)]
pub struct Shorthand {
    pub name: Span,
    /// Where the key goes when it is written out: before `ref mut`, say.
    pub start: u32,
    /// What stands between key and value, such as `": "`.
    pub separator: &'static str,
}

/// A place where names are used without being written.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub span: Span,
    pub receiver: ExprId,
    pub kind: LookupKind,
    /// What gives a computed name, where that is known.
    pub key: ExprId,
    pub limit: Option<LookupLimit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupLimit {
    /// It sets the member, whether or not there is one.
    OnlyWrites,
    /// In a function it doesn't see the file's names: `locals()`.
    OnlyLocals,
}

/// What is known of a string's text.
#[derive(Clone, Debug)]
pub enum Spelling {
    Whole(Name),
    Ends(Box<(Name, Name)>),
}

impl Spelling {
    pub fn fits(&self, name: &str) -> bool {
        match self {
            Self::Whole(whole) => whole == name,
            Self::Ends(ends) => {
                (name.strip_prefix(&*ends.0)).is_some_and(|it| it.ends_with(&*ends.1))
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LookupKind {
    /// A member by a name computed at run time, of which the ends may be known. `reflective` says
    /// that it can't be plain indexing: it is `getattr`, say, or its result is called.
    Computed {
        prefix: Name,
        suffix: Name,
        reflective: bool,
    },
    /// The names of the receiver's fields or exports become data.
    Enumerated,
    /// The values of its fields are taken one by one, without their names.
    Iterated,
    /// The names of its fields, and of theirs, are printed.
    Printed,
    /// The names of its fields, and of theirs, are written to or read from a stored format.
    Serialised,
    /// Any name visible in this scope may be used: `eval`, `locals()`.
    Scope(ScopeId),
}

/// A value meeting a declared type: an initialiser, an assignment, a `return` or a cast.
/// Arguments are found through [`Facts::calls`].
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    pub value: ExprId,
    pub expected: ExprId,
}

/// A decorator, an annotation or an attribute, which is handed what it is put on.
#[derive(Clone, Copy, Debug)]
pub struct Decoration {
    pub target: DeclId,
    /// With its arguments.
    pub span: Span,
    pub value: ExprId,
}

/// Code in another language, which that language lowers as if the rest of the file were blank.
#[derive(Clone, Debug)]
pub struct Region {
    /// What a file of this code would end in. It chooses the language.
    pub extension: Name,
    /// The stretches that share one top level, such as a notebook's cells.
    pub spans: Vec<Span>,
    pub outer: Option<OuterScope>,
}

/// A scope that a region sees beyond its own, as a template's expression does its script's.
#[derive(Clone, Copy, Debug)]
pub struct OuterScope {
    /// The index of an earlier region, or `None` for the file's own facts.
    pub region: Option<usize>,
    pub scope: ScopeId,
}

impl Region {
    /// The file's text with all else blanked, so that offsets and lines stay the file's.
    pub(crate) fn alone(&self, text: &str) -> String {
        let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
        let mut alone: String = text.bytes().map(blank).collect();
        for span in &self.spans {
            alone.replace_range(span.range(), span.of(text));
        }
        alone
    }
}

impl Facts {
    pub fn decorations_of(&self, decl: DeclId) -> impl Iterator<Item = &Decoration> {
        self.decorations.iter().filter(move |it| it.target == decl)
    }

    /// Every declaration of `name` in the file, in the order made.
    pub fn named(&self, name: &str) -> &[DeclId] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn named_in(&self, scope: ScopeId, name: &str) -> impl Iterator<Item = DeclId> {
        let all = self.named(name).iter().copied();
        all.filter(move |&id| self[id].scope == scope)
    }

    /// The specifiers of its imports, but for those of the file's own module.
    pub fn specifiers(&self) -> impl Iterator<Item = &Name> {
        let all = self.imports.iter().map(|it| &it.specifier);
        all.filter(|it| !it.is_empty())
    }

    pub fn decl_ids(&self) -> impl Iterator<Item = DeclId> + use<> {
        (0..self.decls.len() as u32).map(DeclId)
    }

    pub fn ref_ids(&self) -> impl Iterator<Item = RefId> + use<> {
        (0..self.refs.len() as u32).map(RefId)
    }

    /// The references to `name` that aren't the receiver of a member.
    pub fn bare_refs(&self, name: &str) -> impl Iterator<Item = RefId> {
        let receivers = self.refs.iter().filter_map(|it| match it.kind {
            RefKind::Member(of) => self.head(of).filter(|&id| self[id].name == name),
            _ => None,
        });
        let receivers: FxHashSet<_> = receivers.collect();
        (self.ref_ids()).filter(move |id| self[*id].name == name && !receivers.contains(id))
    }

    pub fn decls_in(&self, scope: ScopeId) -> impl Iterator<Item = DeclId> {
        self.decl_ids().filter(move |&id| self[id].scope == scope)
    }

    /// `scope` and the scopes around it, innermost first.
    pub fn scope_chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&id| self[id].parent)
    }

    pub fn text_at(&self, offset: u32) -> Option<&Text> {
        let started = self.texts.partition_point(|text| text.span.start <= offset);
        let mut before = self.texts[..started].iter().rev();
        before.find(|text| text.span.contains(offset))
    }

    pub fn exports_scope(&self) -> ScopeId {
        self.exports.unwrap_or(ScopeId::FILE)
    }

    pub fn extra<T: Any>(&self) -> Option<&T> {
        self.extra.as_ref()?.downcast_ref()
    }

    /// The name of an expression's [head](Self::head), or "" if it has none.
    pub fn head_name(&self, expr: ExprId) -> &str {
        self.head(expr).map_or("", |id| &self[id].name)
    }

    /// The reference that a member is taken from: `a`, for `b` in `a.b`.
    pub fn receiver(&self, member: &Ref) -> Option<RefId> {
        match member.kind {
            RefKind::Member(of) => self.head(of),
            _ => None,
        }
    }

    /// The reference that an expression starts from once type arguments are set aside.
    pub fn head(&self, expr: ExprId) -> Option<RefId> {
        match self[expr] {
            Expr::Ref(id) => Some(id),
            Expr::Instance(of, _) => self.head(of),
            _ => None,
        }
    }
}
