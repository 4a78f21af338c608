//! How a language's files name each other, for the refactorings that add, remove and move imports.
//!
//! An *entry* is one name that an import or an export list binds, and its *link* is what it says
//! apart from its layout. An *item* is any other top-level statement.
//! A *unit* is the files that see each other's names with no import.

mod linker;

use std::collections::BTreeMap;
use std::rc::Rc;

use recut_model::Span;

use crate::facts::{Decl, ImportId, Kind, Name};
use crate::{Code, DeclRef, FileId, Language, Program, Risk, Value, paths};

pub use linker::{Conventions, Linker};

pub type Edits = Vec<(Span, Code)>;

/// The new path of each file that moves.
pub type Moves = BTreeMap<FileId, String>;

/// A file that a change writes to, which may not exist yet.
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

    pub fn unit(&self, program: &Program) -> String {
        let linker = program.linker(self.file.unwrap_or(self.like));
        linker.map_or_else(|| self.path.clone(), |it| it.unit(program, self))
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
    pub file: FileId,
    pub statement: Span,
    pub span: Span,
    pub link: Link,
    pub nesting: Nesting,
    /// It is meant to stay, whether or not the file uses it.
    pub is_pinned: bool,
}

impl Entry {
    pub fn target(&self, program: &Program) -> Target {
        let linker = program.linker(self.file);
        linker.map_or(Target::Unknown, |it| {
            it.target(program, self.file, &self.link)
        })
    }

    pub fn leads_to(&self, program: &Program, module: FileId) -> bool {
        self.target(program).files().contains(&module)
    }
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
    /// It only says that something exists.
    pub is_ambient: bool,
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

/// Code whose meaning depends on where it is.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub span: Span,
    pub name: Name,
    pub to: AnchoredTo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnchoredTo {
    /// Its module, which a file that moves takes along: `__name__`.
    Module,
    /// Its file's path: `__file__`.
    Path,
    /// Its file's folder: `__dirname`.
    Folder,
    /// The same, but moving the whole file mends it: `require.resolve("./a")`.
    Neighbours,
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
    pub anchors: Vec<Anchor>,
    /// Comments and strings that a tool obeys: `//go:embed`, `"use client"`.
    pub directives: Vec<Span>,
    /// The specifiers of the modules that it replaces, as a test does.
    pub mocks: Vec<(Name, Span)>,
    /// It loads a module whose name isn't written in the call.
    pub has_computed_import: bool,
    /// It changes where modules are looked for.
    pub extends_module_path: bool,
    /// It is built only with its unit's tests.
    pub is_test_only: bool,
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
    pub fn anchor(&mut self, span: Span, name: &str, to: AnchoredTo) {
        let name = name.into();
        self.anchors.push(Anchor { span, name, to });
    }

    pub fn is_directive(&self, span: Span) -> bool {
        self.directives.iter().any(|it| it.covers(span))
    }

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
    /// With their indentation. For a new file, insertions at its start.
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

/// Files on their way to other paths.
pub struct Migration<'a> {
    pub program: &'a Program<'a>,
    /// The tree with the files moved and nothing edited.
    pub after: &'a Program<'a>,
    pub moves: &'a Moves,
}

impl<'a> Migration<'a> {
    pub fn new_path(&self, file: FileId) -> &'a str {
        self.program.path_after(self.moves, file)
    }

    pub fn changes_folder(&self, file: FileId) -> bool {
        paths::folder(self.program.path(file)) != paths::folder(self.new_path(file))
    }

    pub fn takes_whole(&self, folder: &str) -> bool {
        let mut files = self.program.sources.under(folder);
        files.all(|it| self.moves.contains_key(&it))
    }

    pub fn moved(&self, language: &dyn Language) -> impl Iterator<Item = (FileId, &'a str)> {
        let all = self.moves.iter().map(|(&file, to)| (file, to.as_str()));
        all.filter(move |it| self.program.sources.is_in(it.0, language))
    }

    /// A language's files that move, or whose text passes the test.
    pub fn concerned(
        &self,
        language: &'static dyn Language,
        test: impl Fn(&str) -> bool + Sync,
    ) -> Vec<FileId> {
        let mut files = self.program.sources.search(Some(language), test);
        files.retain(|it| !self.moves.contains_key(it));
        files.extend(self.moved(language).map(|it| it.0));
        self.program.sources.preload(&files);
        files
    }
}

/// Changes that keep a tree together when files appear or move.
#[derive(Default)]
pub struct Relinking {
    pub edits: Vec<(FileId, Span, Code)>,
    pub deleted: Vec<(FileId, Span)>,
    pub created: Vec<(String, Code)>,
    pub risks: Vec<Risk>,
    pub warnings: Vec<String>,
}

impl Relinking {
    /// Notes a place that may depend on a path.
    pub fn doubt(&mut self, file: FileId, span: Span, reason: &str) {
        self.risks.push(Risk::new(file, span, "path", reason));
    }

    /// Notes the anchors of a file that goes to another folder.
    pub fn doubt_anchors(&mut self, program: &Program, file: FileId) {
        for it in &program.top_level(file).anchors {
            if matches!(it.to, AnchoredTo::Path | AnchoredTo::Folder) {
                self.doubt(
                    file,
                    it.span,
                    "this depends on the folder that the file is in",
                );
            }
        }
    }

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
    /// Whether a value is the module whose members this file declares.
    pub fn is_module_of(&self, value: &Value, file: FileId) -> bool {
        self.linker(file)
            .is_some_and(|it| it.is_module_of(self, value, file))
    }

    pub fn unit_of(&self, file: FileId) -> String {
        PlannedFile::of(self, file).unit(self)
    }

    /// The other files that import this one.
    pub fn importers(&self, file: FileId) -> impl Iterator<Item = FileId> {
        let (language, path) = (self.language(file), self.path(file));
        let (word, folder) = (language.module_word(path), paths::folder(path));
        // A folder's own module may be imported as `.` from inside it.
        let is_folders = paths::file_name(folder) == word;
        let inner = self.sources.under(folder).filter(move |_| is_folders);
        let named = self.files_with(language, &word).to_vec();
        let imports = move |other: FileId| {
            let (facts, is_it) = (self.facts(other), |it: &Value| self.is_module_of(it, file));
            let mut whole = (0..facts.imports.len() as u32).map(ImportId);
            let is_member = |it: &&Decl| {
                it.kind == Kind::Import
                    && facts
                        .head(it.value)
                        .is_some_and(|id| facts[id].name == word)
            };
            let mut members = facts.decls.iter().filter(is_member);
            whole.any(|id| self.module(other, id).any(is_it))
                || members.any(|it| self.eval(other, it.value).any(is_it))
        };
        let others = named.into_iter().chain(inner);
        others.filter(move |&it| it != file && self.sources.is_in(it, language) && imports(it))
    }

    /// The path that a file has once `moves` are made.
    pub fn path_after<'a>(&'a self, moves: &'a Moves, file: FileId) -> &'a str {
        moves.get(&file).map_or(self.path(file), |it| it)
    }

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
