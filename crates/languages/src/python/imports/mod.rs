//! Imports, relative and absolute.

mod module_path;
mod relink;
mod risks;
mod specifiers;
mod top_level;
mod write;

use recut_index::facts::{Ref, RefKind};
use recut_index::linking::{Migration, *};
use recut_index::{Code, FileId, OutsideKind, Program, Risk, Value, has_word};
use recut_model::{Refusal, Span};

use super::notes::{ANNOTATION, FIXTURE, Notes};
use super::{is_among, library, modules};
use crate::import_editor::stays_with_tests;
use crate::{paths, syntax};

pub struct Imports;

static CONVENTIONS: Conventions = Conventions {
    gap: "\n\n\n",
    shares_imports: true,
    has_bare_imports: false,
    constructors: &["__init__", "__new__", "__post_init__"],
    subclass_hooks: &["__init_subclass__"],
    subclass_lister: Some("__subclasses__"),
    glob_marks: &["import *"],
    hosts: &["ipynb"],
    ..Conventions::USUAL
};

/// The attribute of `import a as a`, which tells type checkers that the name is exported.
const RESTATED: &str = "as";

/// `from a import b` may be all that loads `a.b`, for code in `span` that has only `import a`.
fn loads_submodule_for(program: &Program, file: FileId, span: Span, entry: &Entry) -> bool {
    let (Imported::Name(name) | Imported::Submodule(name)) = &entry.link.imported else {
        return false;
    };
    let mut parts = entry.link.specifier.split('.').chain([name.as_str()]);
    let (package, member) = (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
    let facts = program.facts(file);
    let is_use = |it: &Ref| match it.kind {
        RefKind::Member(of) if it.name == member && it.call.is_none() && span.covers(it.span) => {
            facts
                .head(of)
                .is_some_and(|head| facts[head].name == package)
        }
        _ => false,
    };
    let loads_it =
        |it: &Entry| it.link.is_module() && it.link.local.split('.').take(2).eq([package, member]);
    member.starts_with(char::is_lowercase)
        && facts.refs.iter().any(is_use)
        && !program.top_level(file).entries.iter().any(loads_it)
}

/// The whole name of the module that a link loads.
fn module_name(link: &Link) -> String {
    match &link.imported {
        Imported::Submodule(name) => specifiers::child(&link.specifier, name),
        _ => link.specifier.to_string(),
    }
}

/// Refuses a path that no import could name, or that would hide a standard module.
fn require_importable(program: &Program, file: FileId, path: &str) -> Result<(), Refusal> {
    let dotted = specifiers::absolute(program, program.path(file), modules::stem(path), None);
    let is_name = |part: &str| syntax::is_identifier(part, &[]) && !is_among(super::KEYWORDS, part);
    let reason = match dotted.split('.').find(|it| !is_name(it)) {
        Some(part) if crate::python::DESCRIPTOR.claims(path) => {
            format!("no import can name `{part}`")
        }
        None if library::is_standard(&dotted)
            && specifiers::key(program, file, dotted.split('.').next().unwrap_or_default())
                .is_none() =>
        {
            format!("{path} would hide the standard module `{dotted}`")
        }
        _ => return Ok(()),
    };
    Err(program.blocked(file, 0, reason, "Choose another name for the file."))
}

/// An `__init__.py` for each new folder between a package and `path`.
fn missing_packages(program: &Program, path: &str) -> Vec<(String, Code)> {
    let is_new = |folder: &&str| program.sources.under(folder).next().is_none();
    let old = paths::ancestors(path).find(|it| !is_new(it));
    let new = paths::ancestors(path)
        .take_while(is_new)
        .filter(|_| old.is_some_and(|it| specifiers::is_package(program, it)));
    new.map(|folder| (format!("{folder}/__init__.py"), Code::default()))
        .filter(|(it, _)| it != path)
        .collect()
}

/// The span of the dots and the name after `from`.
fn from_span(text: &str, statement: Span, specifier: &str) -> Option<Span> {
    let at = statement.of(text).get(4..)?.find(specifier)? as u32 + statement.start + 4;
    Some(Span::new(at, at + specifier.len() as u32))
}

impl Linker for Imports {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn top_level(&self, program: &Program, file: FileId) -> TopLevel {
        top_level::of(program, file)
    }

    fn target(&self, program: &Program, file: FileId, link: &Link) -> Target {
        match modules::resolve(program, file, &module_name(link)).values() {
            [Value::Module(module)] => {
                Target::Files(module.scopes.iter().map(|it| it.file).collect())
            }
            [Value::Outside(it)] => match Target::described(program, file, &link.specifier) {
                Target::Library if it.kind == OutsideKind::StandardModule => Target::Inert,
                // A library's submodule is seldom imported whole but for its effects.
                Target::Library if link.local.contains('.') => Target::Unknown,
                target => target,
            },
            _ => Target::Unknown,
        }
    }

    fn submodule(&self, program: &Program, file: FileId, name: &str) -> Option<FileId> {
        let path = program.path(file);
        let folder = path.strip_suffix("__init__.py")?;
        let mut candidates = [".py", "/__init__.py"].into_iter();
        candidates.find_map(|ending| program.sources.find(&format!("{folder}{name}{ending}")))
    }

    fn passes(&self, program: &Program, file: FileId, link: &Link) -> Vec<FileId> {
        let Some(key) = specifiers::key(program, file, &module_name(link)) else {
            return Vec::new();
        };
        let around = paths::ancestors(&key).filter(|it| !paths::is_within(program.path(file), it));
        let mut all: Vec<_> = around
            .filter_map(|it| program.sources.find(&format!("{it}/__init__.py")))
            .collect();
        all.reverse();
        all
    }

    fn implies(&self, program: &Program, file: FileId, span: Span, entry: &Entry) -> bool {
        let mut refs = program.facts(file).refs.iter();
        if entry.link.specifier == "__future__" {
            return entry.link.local != "annotations"
                || refs.any(|it| it.space == ANNOTATION && span.covers(it.span));
        }
        if loads_submodule_for(program, file, span, entry) {
            return true;
        }
        // A doctest runs with its module's globals.
        let (text, name) = (&program.file(file).text, entry.link.bound());
        let examples = Notes::of(program, file).doctests.iter();
        let lines = examples
            .filter(|it| span.covers(**it))
            .map(|it| it.of(text));
        let mut naming = lines.filter(|it| has_word(it, name));
        naming
            .next()
            .is_some_and(|first| !first.contains("import "))
    }

    fn link(&self, program: &Program, access: &Access) -> Result<Option<Link>, Refusal> {
        let Access {
            decl, home, user, ..
        } = *access;
        let own = program.decl(decl);
        if home.file.is_some() {
            require_importable(program, user.like, &home.path)?;
        }
        if home
            .file
            .is_some_and(|it| program.top_level(it).as_program.is_some())
            && user.like == decl.file
            && home.file == Some(decl.file)
        {
            let reason = format!(
                "{} is run as a program, and importing `{}` from it would run it a second time",
                home.path, own.name
            );
            return Err(program.blocked(decl.file, own.span.start, reason, "Move that first."));
        }
        let was = user.file.zip(access.was.map(|it| it.specifier.as_str()));
        Ok(Some(Link {
            specifier: specifiers::for_home(program, user, modules::stem(&home.path), was).into(),
            imported: Imported::Name(own.name.clone()),
            local: own.name.clone(),
            // What is declared for type checkers alone isn't there at run time.
            is_type: access.is_type || program.top_level(decl.file).is_deferred(own.span),
            ..Link::default()
        }))
    }

    fn rebase(
        &self,
        program: &Program,
        file: FileId,
        link: &Link,
        to: &PlannedFile,
    ) -> Result<Link, Refusal> {
        let mut link = link.clone();
        link.attributes.clear();
        if link.specifier.starts_with('.')
            && paths::folder(program.path(file)) != paths::folder(&to.path)
        {
            let Some(key) = specifiers::key(program, file, &link.specifier) else {
                let reason = format!("recut can't find the module `{}`", link.specifier);
                return Err(program.blocked(file, 0, reason, "Choose a file in the same folder."));
            };
            let relative = specifiers::relative(program, &to.path, &key);
            link.specifier = relative
                .unwrap_or_else(|| specifiers::absolute(program, &to.path, &key, None))
                .into();
        }
        Ok(link)
    }

    fn relocate(
        &self,
        program: &Program,
        file: FileId,
        span: Span,
        to: &PlannedFile,
    ) -> Result<Edits, Refusal> {
        let (source, top) = (program.file(file), program.top_level(file));
        let mut edits = Edits::new();
        for entry in top.entries.iter().filter(|it| span.covers(it.span)) {
            let new = self.rebase(program, file, &entry.link, to)?.specifier;
            let at = from_span(&source.text, entry.statement, &entry.link.specifier)
                .filter(|_| new != entry.link.specifier);
            edits.extend(at.map(|at| (at, new.as_str().into())));
        }
        edits.dedup();
        Ok(edits)
    }

    fn relink(&self, migration: &Migration) -> Result<Relinking, Refusal> {
        relink::relink(migration)
    }

    fn companions(&self, program: &Program, file: FileId, to: &str) -> Vec<(FileId, String)> {
        relink::companions(program, file, to)
    }

    fn module_name(&self, program: &Program, path: &str) -> Option<String> {
        Some(risks::module_name(program, path)).filter(|it| !it.is_empty())
    }

    fn risks(&self, program: &Program, relocation: &Relocation) -> Vec<Risk> {
        risks::of(program, relocation)
    }

    fn finder(&self, program: &Program, path: &str) -> Option<String> {
        risks::finder(program, path)
    }

    fn is_taken_in(&self, program: &Program, file: FileId, to: &str) -> bool {
        let (from, is_test) = (program.path(file), super::notes::is_test_file);
        paths::file_name(from).starts_with("__init__.")
            || (is_test(from) && is_test(to) && stays_with_tests(from, to))
    }

    fn risk_of_imports(&self, old: (&Program, FileId), new: (&Program, FileId)) -> Option<Risk> {
        let reason = module_path::unreachable(old, new)?;
        Some(Risk::new(old.1, Span::default(), "module_path", reason))
    }

    fn displaced_by(&self, program: &Program, path: &str) -> Vec<recut_index::DeclRef> {
        risks::displaced_by(program, path)
    }

    fn annotation_reader(&self, program: &Program, file: FileId) -> Option<(FileId, Span)> {
        risks::annotation_reader(program, file)
    }

    fn is_published(&self, program: &Program, decl: recut_index::DeclRef) -> bool {
        let (top, name) = (program.top_level(decl.file), &program.decl(decl).name);
        let is_listed = top
            .entries
            .iter()
            .any(|it| it.link.exports && it.link.local == *name);
        is_listed || (top.is_entry && !name.starts_with('_'))
    }

    fn rewrite(
        &self,
        program: &Program,
        home: &PlannedFile,
        wanted: &ImportChanges,
    ) -> ImportEdits {
        write::rewrite(program, home, wanted)
    }

    fn receive(&self, program: &Program, home: &PlannedFile) -> Result<Relinking, Refusal> {
        let (file, from) = (home.like, program.path(home.like));
        if paths::extension(from) != paths::extension(&home.path)
            || program.sources.find(&format!("{from}i")).is_some()
        {
            let reason = "a module and its stub would no longer agree";
            return Err(program.blocked(file, 0, reason, "Make the move by hand, in both."));
        }
        require_importable(program, file, &home.path)?;
        Ok(Relinking {
            created: missing_packages(program, &home.path),
            ..Relinking::default()
        })
    }

    fn is_found_by_place(
        &self,
        program: &Program,
        decl: recut_index::DeclRef,
        to: &PlannedFile,
    ) -> bool {
        let (own, from) = (program.decl(decl), program.path(decl.file));
        let is_hook = own.name.starts_with("pytest")
            || own.name.starts_with("setup_")
            || own.name.starts_with("teardown_");
        let sets_up_its_tests = |file| {
            let text = program.sources.text(file);
            SET_UP_MARKS.split(' ').any(|mark| text.contains(mark))
        };
        let is_test = own.name.to_lowercase().starts_with("test")
            && (!paths::file_name(&to.path).starts_with("test")
                || conftests(program, from) != conftests(program, &to.path)
                || to
                    .file
                    .into_iter()
                    .chain([decl.file])
                    .any(sets_up_its_tests));
        super::notes::is_test_file(from) && (own.is(FIXTURE) || is_hook || is_test)
    }
}

/// What a test module holds if it prepares tests that don't ask for it.
const SET_UP_MARKS: &str = "autouse pytestmark setup_module setup_function setUpModule";

/// The files whose fixtures and hooks pytest gives to a test at `path`, nearest first.
fn conftests(program: &Program, path: &str) -> Vec<FileId> {
    let held = |folder| program.sources.find_in(folder, "conftest.py");
    paths::ancestors(path).filter_map(held).collect()
}
