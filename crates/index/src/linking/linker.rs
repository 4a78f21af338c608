//! What a language supplies to read and write its imports.

use recut_model::{Refusal, Span};

use super::{
    Access, Edits, Entry, Exposure, ImportChanges, ImportEdits, Link, Moves, PlannedFile,
    Relinking, Relocation, Risk, Target, TopLevel, Unnamed,
};
use crate::facts::ScopeId;
use crate::{DeclRef, FileId, Program, Value};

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
    /// Outside functions and modules that act on the world or read it, with spaces between.
    pub acting: &'static str,
}

/// One language's imports, reached by [`crate::Language::linker`].
pub trait Linker: Sync {
    fn conventions(&self) -> &'static Conventions;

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
        let own = |file| {
            let named = program.facts(file).named_in(ScopeId::FILE, name);
            named.map(move |id| DeclRef::new(file, id))
        };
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

    /// Whether the code in `span` needs an entry without naming it: a JSX factory, a trait.
    fn implies(&self, _program: &Program, _file: FileId, _span: Span, _entry: &Entry) -> bool {
        false
    }

    /// The same of all of another file, which has the entry through a glob of `file`.
    fn implies_in(
        &self,
        _program: &Program,
        _file: FileId,
        _entry: &Entry,
        _other: FileId,
    ) -> bool {
        false
    }

    /// The import that gives access. `None` where none is needed.
    fn link(&self, program: &Program, access: &Access) -> Result<Option<Link>, Refusal>;

    /// Asked of members too.
    fn expose(&self, _program: &Program, _access: &Access) -> Result<Exposure, Refusal> {
        Ok(Exposure::default())
    }

    /// Whether a name that one file reaches through its module may be closed to another file.
    fn guards_modules(&self) -> bool {
        false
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
    fn relocate(
        &self,
        program: &Program,
        file: FileId,
        span: Span,
        to: &PlannedFile,
    ) -> Result<Edits, Refusal>;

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

    /// Why the new version of a file that is started by its path may not find one of its imports.
    fn unreachable_import(
        &self,
        _old: (&Program, FileId),
        _new: (&Program, FileId),
    ) -> Option<String> {
        None
    }

    /// A test's replacement of the whole module.
    fn mock_of(&self, _program: &Program, _module: FileId) -> Option<(FileId, Span)> {
        None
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

    /// Follows moves of files, of any language, in this language's files. `after` is the tree with
    /// the files moved and nothing edited.
    fn relink(
        &self,
        program: &Program,
        after: &Program,
        moves: &Moves,
    ) -> Result<Relinking, Refusal>;
}
