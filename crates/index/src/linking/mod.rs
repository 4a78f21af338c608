//! How a language's files name each other, for the refactorings that add, remove and move imports.
//!
//! An *entry* is one name that an import or an export list binds, and its *link* is what it says
//! apart from its layout. An *item* is any other top-level statement. A *home* is a file that may
//! not exist yet. A *unit* is the files that see each other's names with no import.

mod linker;

use std::collections::BTreeMap;
use std::rc::Rc;

use recut_model::Span;

use crate::facts::Name;
use crate::{Code, DeclRef, FileId, Program};
pub use linker::{Conventions, Linker};

pub type Edits = Vec<(Span, Code)>;

/// The new path of each file that moves.
pub type Moves = BTreeMap<FileId, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedFile {
    pub path: String,
    /// `None` while it doesn't exist.
    pub file: Option<FileId>,
    /// The file whose habits it follows where it shows none of its own.
    pub like: FileId,
}

impl PlannedFile {
    pub fn of(program: &Program, file: FileId) -> Self {
        Self {
            path: program.path(file).to_owned(),
            file: Some(file),
            like: file,
        }
    }

    /// The files that show how it is written, best first.
    pub fn models(&self) -> impl Iterator<Item = FileId> + use<> {
        self.file.into_iter().chain([self.like])
    }

    pub fn top_level(&self, program: &Program) -> Rc<TopLevel> {
        self.file
            .map_or_else(Rc::default, |file| program.top_level(file))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Imported {
    Name(Name),
    /// A module, taken by this name from its package.
    Submodule(Name),
    Module,
    Everything,
    /// The module is only loaded.
    #[default]
    Nothing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// Empty in a list of the file's own exports.
    pub specifier: Name,
    pub imported: Imported,
    /// What the file, or its importers, then write. Dotted for Python's `import a.b`.
    pub local: Name,
    /// Gone at run time.
    pub is_type: bool,
    /// It serves the file's importers, and binds nothing in the file.
    pub exports: bool,
    /// What follows the specifier or precedes the statement, and must travel with it.
    pub attributes: Name,
}

impl Link {
    /// The name that it declares.
    pub fn bound(&self) -> &str {
        self.local.split('.').next().unwrap_or_default()
    }

    pub fn is_module(&self) -> bool {
        matches!(self.imported, Imported::Module | Imported::Submodule(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Top,
    /// At the top level, under a condition or a handler.
    Conditional,
    /// In a function or an inner module.
    Inner,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub statement: Span,
    pub span: Span,
    pub link: Link,
    pub nesting: Nesting,
    /// It is meant to stay, whether or not the file uses it.
    pub is_pinned: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Item {
    /// With its decorators and attributes, without its comments.
    pub span: Span,
    pub names: Vec<Name>,
    /// The type that it adds members to.
    pub extends: Option<Name>,
    /// What it needs in front once it is out of its group: Go's `var `.
    pub opener: &'static str,
    /// Why it can't be moved by itself.
    pub obstacle: Option<&'static str>,
    /// Loading it may call something.
    pub runs: bool,
}

/// A place that may change what a name holds.
#[derive(Clone, Copy, Debug)]
pub struct Mutation {
    /// The name that the expression starts from. Empty if it starts from anything else.
    pub root: Span,
    pub kind: MutationKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MutationKind {
    Rebinds,
    /// Assigns to the member with this name, at any depth.
    Sets(Span),
    /// Assigns to an element, or calls a method and discards the result.
    Changes,
    /// Calls the name itself and discards the result.
    Calls,
}

/// What importing does at run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Loading {
    /// Nothing: an import only shortens a path.
    #[default]
    Never,
    /// It initialises the module first, and a cycle doesn't compile.
    Acyclic,
    /// It runs the module and copies the values that it has by then.
    Copying,
    /// It runs the module, and names follow their variables.
    Live,
}

/// A file's top level.
#[derive(Debug, Default)]
pub struct TopLevel {
    /// In order of position.
    pub entries: Vec<Entry>,
    pub items: Vec<Item>,
    pub mutations: Vec<Mutation>,
    /// Code that doesn't run when the file loads.
    pub deferred: Vec<Span>,
    /// Annotations that are never evaluated, where the facts don't tell.
    pub erased: Vec<Span>,
    pub loading: Loading,
    /// The compiler drops an import that no value comes from.
    pub drops_unused: bool,
    /// Code outside the repository imports the file by design, so its names must stay.
    pub is_entry: bool,
    /// The end of what must stay first: a licence, a docstring, a package clause.
    pub header_end: u32,
    /// The start of what must stay last: a main block, a module of tests.
    pub trailer: Option<u32>,
    /// The statement that runs only when the file is the program.
    pub as_program: Option<Span>,
}

impl TopLevel {
    pub fn is_deferred(&self, span: Span) -> bool {
        self.deferred.iter().any(|body| body.covers(span))
    }

    /// The index of the entry that holds a name.
    pub fn entry_at(&self, span: Span) -> Option<usize> {
        self.entries.iter().position(|it| it.span.covers(span))
    }

    pub fn item_at(&self, span: Span) -> Option<&Item> {
        self.items.iter().find(|item| item.span.covers(span))
    }
}

/// What a link leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Files(Vec<FileId>),
    /// Outside the repository, and known to do nothing when it loads.
    Inert,
    /// Outside the repository, and known to do something.
    Acting,
    Library,
    Unknown,
}

impl Target {
    /// An outside module, as its description has it.
    pub fn described(program: &Program, file: FileId, module: &str) -> Self {
        match program
            .libraries(program.language(file))
            .import_has_effect(module)
        {
            Some(true) => Self::Acting,
            Some(false) => Self::Inert,
            None => Self::Library,
        }
    }

    pub fn files(&self) -> &[FileId] {
        match self {
            Self::Files(files) => files,
            _ => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Addition {
    pub link: Link,
    /// The entry whose place it takes or shares.
    pub beside: Option<usize>,
    /// It must load after the file's other imports.
    pub goes_last: bool,
    /// Its module is in the repository, or is about to be.
    pub is_own: bool,
}

/// What is to change in one file's imports.
#[derive(Clone, Debug, Default)]
pub struct ImportChanges {
    pub added: Vec<Addition>,
    /// By index of entry: whether its module must go on being loaded there.
    pub removed: BTreeMap<usize, bool>,
}

#[derive(Debug, Default)]
pub struct ImportEdits {
    /// For a new file, insertions at its start.
    pub edits: Edits,
    /// Statements that go, with their lines.
    pub deleted: Vec<Span>,
    /// A statement to end the file with.
    pub trailer: Code,
}

/// A declaration, where it will be and who is to use it.
pub struct Access<'a> {
    pub decl: DeclRef,
    pub home: &'a PlannedFile,
    pub user: &'a PlannedFile,
    /// The user needs it only as a type.
    pub is_type: bool,
    /// The entry of `user` by which it came until now.
    pub was: Option<&'a Link>,
}

/// What makes a declaration visible.
#[derive(Default)]
pub struct Exposure {
    /// In the file that declares it now.
    pub edits: Edits,
    /// For the list of its home's exports.
    pub listed: Option<Link>,
}

#[derive(Default)]
pub struct Unnamed {
    /// Declarations that must be in scope, each with its user.
    pub imported: Vec<(DeclRef, PlannedFile)>,
    /// Members that must be visible, each with its user.
    pub visible: Vec<(DeclRef, PlannedFile)>,
    /// In the file that the code leaves.
    pub edits: Edits,
}

/// Code that leaves the path that it has.
pub struct Relocation<'a> {
    pub file: FileId,
    /// `None` where the file itself moves.
    pub spans: Option<&'a [Span]>,
    pub to: &'a str,
    /// The files that move with it.
    pub moves: &'a Moves,
}

impl Relocation<'_> {
    pub fn takes(&self, span: Span) -> bool {
        (self.spans).is_none_or(|spans| spans.iter().any(|it| it.covers(span)))
    }
}

/// A place that depends on where some code is, in a way that no edit can follow.
pub struct Risk {
    pub file: FileId,
    pub span: Span,
    pub kind: &'static str,
    pub reason: String,
}

impl Risk {
    pub fn new(file: FileId, span: Span, kind: &'static str, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self {
            file,
            span,
            kind,
            reason,
        }
    }
}

/// Changes that keep a tree together when files appear or move.
#[derive(Default)]
pub struct Relinking {
    pub edits: Vec<(FileId, Span, Code)>,
    pub deleted: Vec<(FileId, Span)>,
    pub created: Vec<(String, Code)>,
    /// Places that may depend on a path in a way that no edit can follow, each with why.
    pub unknown: Vec<(FileId, Span, String)>,
    pub warnings: Vec<String>,
}

impl Relinking {
    /// Takes in the changes to one file's imports.
    pub fn add(&mut self, file: FileId, rewrite: ImportEdits) {
        let edits = rewrite.edits.into_iter();
        self.edits
            .extend(edits.map(|(span, code)| (file, span, code)));
        self.deleted
            .extend(rewrite.deleted.into_iter().map(|span| (file, span)));
    }
}

impl Program<'_> {
    pub fn linker(&self, file: FileId) -> Option<&'static dyn Linker> {
        self.sources.language(file)?.linker()
    }

    /// Empty for a file that can't be read, or whose language has no [`Linker`].
    pub fn top_level(&self, file: FileId) -> Rc<TopLevel> {
        let linker = self
            .linker(file)
            .filter(|_| self.file(file).problem.is_none());
        let make = || linker.map_or_else(TopLevel::default, |it| it.top_level(self, file));
        self.memo(self.path(file), make).unwrap_or_default()
    }
}
