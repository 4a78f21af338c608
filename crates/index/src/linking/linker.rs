//! What a language supplies to read and write its imports.

use recut_model::{FileProposal, Refusal, Span};

use super::{
    Access, Edits, Entry, Exposure, ImportChanges, ImportEdits, Link, Migration, PlannedFile,
    Relinking, Relocation, Target, TopLevel, Unnamed,
};
use crate::{DeclRef, FileId, Program, Risk, Value};

pub struct Conventions {
    /// Between a module and its member.
    pub separator: &'static str,
    /// Between two top-level declarations.
    pub gap: &'static str,
    /// Other files can take from a file the names that it imports.
    pub shares_imports: bool,
    /// An import can load a module and bind nothing.
    pub has_bare_imports: bool,
    /// An import that is only for types is as plain as any other.
    pub has_type_imports: bool,
    /// The methods that making an instance calls.
    pub constructors: &'static [&'static str],
    /// The methods that declaring a subclass calls.
    pub subclass_hooks: &'static [&'static str],
    /// The method of a class that lists the subclasses which are loaded so far, in their order.
    pub subclass_lister: Option<&'static str>,
    /// A name that one file reaches through its module may be closed to another file.
    pub guards_modules: bool,
    /// A file that takes all of another's names holds one of these.
    pub glob_marks: &'static [&'static str],
    /// The extensions of files that hold the language's code, and that recut doesn't parse.
    pub hosts: &'static [&'static str],
}

impl Conventions {
    /// What a language states its differences from.
    pub const USUAL: Self = Self {
        separator: ".",
        gap: "\n\n",
        shares_imports: false,
        has_bare_imports: true,
        has_type_imports: false,
        constructors: &[],
        subclass_hooks: &[],
        subclass_lister: None,
        guards_modules: false,
        glob_marks: &[],
        hosts: &[],
    };
}

/// One language's imports, reached by [`crate::Language::linker`].
pub trait Linker: Sync {
    fn conventions(&self) -> &'static Conventions {
        &Conventions::USUAL
    }

    /// Ask [`Program::top_level`], which remembers it.
    fn top_level(&self, program: &Program, file: FileId) -> TopLevel;

    fn target(&self, program: &Program, file: FileId, link: &Link) -> Target;

    /// The files that a link loads on the way to its target.
    fn passes(&self, _program: &Program, _file: FileId, _link: &Link) -> Vec<FileId> {
        Vec::new()
    }

    fn unit(&self, _program: &Program, home: &PlannedFile) -> String {
        home.path.clone()
    }

    /// Whether a value is the module whose members this file declares.
    fn is_module_of(&self, _program: &Program, value: &Value, file: FileId) -> bool {
        matches!(value, Value::Module(it) if it.scopes.iter().any(|scope| scope.file == file))
    }

    /// The declarations and imports that hold a name at the top level of `home`.
    fn holders(&self, program: &Program, home: &PlannedFile, name: &str) -> Vec<DeclRef> {
        let own = |file| program.top_level_named(file, name);
        home.file.into_iter().flat_map(own).collect()
    }

    /// The files from whose top level `file` would get `name` without asking for it, as by a glob.
    fn taken_whole(&self, program: &Program, file: FileId, name: &str) -> Vec<FileId> {
        let scopes = program.facts(file).scopes.iter();
        program.globbed(file, scopes.flat_map(|it| it.globs.iter().copied()), name)
    }

    /// A file that is found as the member `name` of the module of `file`, with no declaration.
    fn submodule(&self, _program: &Program, _file: FileId, _name: &str) -> Option<FileId> {
        None
    }

    /// Whether the code in `span` needs one of its file's entries without naming it: a JSX factory, a
    /// trait. In Rust the entry may also be another file's, which a glob passes on.
    fn implies(&self, _program: &Program, _file: FileId, _span: Span, _entry: &Entry) -> bool {
        false
    }

    /// The import that gives access. `None` where none is needed.
    fn link(&self, program: &Program, access: &Access) -> Result<Option<Link>, Refusal>;

    /// Asked of members too.
    fn expose(&self, _program: &Program, _access: &Access) -> Result<Exposure, Refusal> {
        Ok(Exposure::default())
    }

    /// One of `file`'s links, as `to` would write it.
    fn rebase(
        &self,
        program: &Program,
        file: FileId,
        link: &Link,
        to: &PlannedFile,
    ) -> Result<Link, Refusal>;

    /// Respells what depends on the place of the code in `span`, or says why it can't go to `to`.
    /// Its [anchors](TopLevel::anchors) are checked already.
    fn relocate(&self, _: &Program, _: FileId, _: Span, _: &PlannedFile) -> Result<Edits, Refusal> {
        Ok(Edits::new())
    }

    fn rewrite(&self, program: &Program, home: &PlannedFile, wanted: &ImportChanges)
    -> ImportEdits;

    /// Readies `home` for declarations from `home.like`, or says why they can't live there. A new
    /// file is made part of the program, and what is created at its path is its header.
    fn receive(&self, program: &Program, home: &PlannedFile) -> Result<Relinking, Refusal>;

    /// Whether a tool finds the declaration by where it is, and wouldn't find it in `to`.
    fn is_found_by_place(&self, _program: &Program, _decl: DeclRef, _to: &PlannedFile) -> bool {
        false
    }

    /// Whether code outside the repository takes the declaration from its file by design, so that
    /// the file must go on providing it.
    fn is_published(&self, program: &Program, decl: DeclRef) -> bool {
        program.top_level(decl.file).is_entry
    }

    /// The path that names a moved declaration in `home` with no import, in the manner of `written`.
    fn path_to(
        &self,
        _program: &Program,
        _at: crate::RefRef,
        _home: &PlannedFile,
        _written: &str,
    ) -> Option<String> {
        None
    }

    /// Whether `file` is there, or can be imported, wherever `user` is built or run.
    fn is_built_with(&self, _program: &Program, _file: FileId, _user: FileId) -> bool {
        true
    }

    /// Whether `user` sees `file` only as code outside the repository would.
    fn is_outsider(&self, _program: &Program, _user: FileId, _file: FileId) -> bool {
        false
    }

    /// What is needed across the edge of `spans` without being named.
    fn unnamed_uses(
        &self,
        _program: &Program,
        _file: FileId,
        _spans: &[Span],
        _to: &PlannedFile,
    ) -> Unnamed {
        Unnamed::default()
    }

    /// What the module at `path` is called from anywhere, where modules have such names.
    fn module_name(&self, _program: &Program, _path: &str) -> Option<String> {
        None
    }

    /// What depends on the place of the code, apart from imports and paths that are written out.
    fn risks(&self, _program: &Program, _departure: &Relocation) -> Vec<Risk> {
        Vec::new()
    }

    /// What may be wrong with the imports of a file's new version, at a place in the old tree.
    fn risk_of_imports(&self, _old: (&Program, FileId), _new: (&Program, FileId)) -> Option<Risk> {
        None
    }

    /// Respells the imports that a language server couldn't follow, in these files and in those
    /// that they lead to. The server is shown the results.
    fn for_server(&self, _program: &Program, _files: &[FileId]) -> Vec<FileProposal> {
        Vec::new()
    }

    /// The framework that finds a file at `path` by that alone.
    fn finder(&self, _program: &Program, _path: &str) -> Option<String> {
        None
    }

    /// Whether the compiler or a test runner takes the file in unasked, and would at `to` too.
    fn is_taken_in(&self, _program: &Program, _file: FileId, _to: &str) -> bool {
        false
    }

    /// The names that a new module at `path` would replace.
    fn displaced_by(&self, _program: &Program, _path: &str) -> Vec<DeclRef> {
        Vec::new()
    }

    /// A place that may evaluate the annotations in `file` at run time.
    fn annotation_reader(&self, _program: &Program, _file: FileId) -> Option<(FileId, Span)> {
        None
    }

    /// Files that move along with one, each with its new path.
    fn companions(&self, _program: &Program, _file: FileId, _to: &str) -> Vec<(FileId, String)> {
        Vec::new()
    }

    /// Follows moves of files, of any language, in this language's files.
    fn relink(&self, migration: &Migration) -> Result<Relinking, Refusal>;
}
