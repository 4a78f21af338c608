//! What depends on the module that Python code is in, though no import says so.

use recut_index::facts::{Kind, RefKind, ScopeId};
use recut_index::linking::{Departure, Tie};
use recut_index::{DeclRef, FileId, Program, RefRef, Value};
use recut_model::Span;

use super::specifiers;
use crate::parsed::is_listed;
use crate::paths;
use crate::python::notes::{ANNOTATION, Notes, is_test_file};
use crate::python::{Python, modules};

/// Modules that store an object with the name of its class's module.
const PICKLERS: [&str; 7] = [
    "cloudpickle",
    "dill",
    "joblib",
    "jsonpickle",
    "pickle",
    "shelve",
    "torch",
];
const PICKLING: &str = "Pickler Unpickler decode dump dumps encode load loads open save";

/// Decorators that register a function under its module's name, unless they are given another.
const TASK_DECORATORS: &str = "db_task job periodic_task shared_task task";

/// Libraries that evaluate the annotations of what they are given.
const ANNOTATION_READERS: &str = "beartype cattrs fastapi litestar msgspec ninja pydantic sqlalchemy \
    sqlmodel strawberry typeguard typer";

pub fn module_name(program: &Program, path: &str) -> String {
    specifiers::absolute(program, path, modules::stem(path), None)
}

pub fn of(program: &Program, it: &Departure) -> Vec<Tie> {
    let (from, facts) = (program.path(it.file), program.facts(it.file));
    if module_name(program, from) == module_name(program, it.to) {
        return Vec::new();
    }
    let top = facts
        .decls_in(ScopeId::FILE)
        .filter(|&id| it.takes(facts[id].span));
    let classes = top.filter(|&id| facts[id].kind == Kind::Class);
    let classes: Vec<_> = classes.map(|id| DeclRef::new(it.file, id)).collect();
    let mut ties = Vec::from_iter(task(program, it));
    if !classes.is_empty() && !is_test_file(from) {
        let reason =
            "stored pickles name a class by its module, so those of a moved class wouldn't load";
        ties.extend(
            pickling(program).map(|(file, span)| Tie::new(file, span, "module_name", reason)),
        );
    }
    ties.extend(
        classes
            .iter()
            .find_map(|&class| module_read(program, class)),
    );
    ties.extend(
        classes
            .iter()
            .find_map(|&class| model(program, class, it.to)),
    );
    ties.extend(postponed_annotations(program, it));
    ties
}

/// The first place outside the tests that stores or loads objects.
fn pickling(program: &Program) -> Option<(FileId, Span)> {
    let pickles = |file: FileId| {
        let facts = program.facts(file);
        let is_pickler = |value: &Value| matches!(value, Value::Outside(it) if PICKLERS.contains(&it.name.split('.').next().unwrap_or_default()));
        let call = facts.calls.iter().find(|call| {
            facts
                .head(call.callee)
                .is_some_and(|it| is_listed(PICKLING, &facts[it].name))
                && program
                    .eval(file, call.callee)
                    .values()
                    .iter()
                    .any(is_pickler)
        })?;
        Some((file, call.span))
    };
    let find = || {
        let files = program
            .sources
            .containing(Some(&Python), &PICKLERS)
            .into_iter();
        files
            .filter(|&it| !is_test_file(program.path(it)))
            .find_map(pickles)
    };
    *program.memo("pickling", find)?
}

fn task(program: &Program, it: &Departure) -> Option<Tie> {
    let decorator = Notes::of(program, it.file)
        .decorators
        .iter()
        .find(|decorator| {
            let name = decorator.path.rsplit('.').next().unwrap_or_default();
            it.takes(decorator.span) && !decorator.is_named && is_listed(TASK_DECORATORS, name)
        })?;
    let reason =
        "the task is named after its module, so queued messages and schedules would miss it";
    Some(Tie::new(it.file, decorator.span, "module_name", reason))
}

/// A read of `__module__` by the class or one of its bases, or of `Class.__module__`.
fn module_read(program: &Program, class: DeclRef) -> Option<Tie> {
    let ancestry = program.ancestry(class);
    let is_about = |value: &Value| matches!(value, Value::Type(it) | Value::Instance(it, _) | Value::Param(it) if ancestry.includes(*it) && program.sources.in_repository(it.file));
    let files = program.files_with(&Python, "__module__");
    files.iter().find_map(|&file| {
        let read = program.facts(file).refs.iter().find(|it| {
            it.name == "__module__"
                && matches!(it.kind, RefKind::Member(of) if program.eval(file, of).values().iter().any(is_about))
        })?;
        let reason = format!("this reads the module of `{}`, which changes", program.decl(class).name);
        Some(Tie::new(file, read.span, "module_name", reason))
    })
}

/// Django names a model's table after the app whose `models` module loads it.
fn model(program: &Program, class: DeclRef, to: &str) -> Option<Tie> {
    let ancestry = program.ancestry(class);
    let is_model = |value: &Value| matches!(value, Value::Outside(it) if it.name.starts_with("django.") && it.name.contains(".models.") && (it.name.ends_with("Model") || it.name.contains("Abstract")));
    let mut bases = ancestry.outside.iter().chain(&ancestry.unknown);
    bases.find(|it| program.eval(it.file, it.id).values().iter().any(is_model))?;
    let app = |path| {
        let stem = modules::stem(path);
        let mut around = std::iter::once(stem).chain(paths::ancestors(stem));
        around
            .find(|it| paths::file_name(it) == "models")
            .map(paths::folder)
    };
    let own = program.decl(class);
    let reason = format!(
        "Django finds `{}` in its app's `models`, and names its table and migrations after that app",
        own.name
    );
    let is_kept = app(to).is_some() && app(to) == app(program.path(class.file));
    (!is_kept).then(|| Tie::new(class.file, own.span, "found_by_place", reason))
}

/// Under `from __future__ import annotations`, what were types become strings.
fn postponed_annotations(program: &Program, it: &Departure) -> Option<Tie> {
    let postpones = |file| {
        let outline = program.outline(file);
        (outline.entries.iter())
            .any(|it| it.link.specifier == "__future__" && it.link.local == "annotations")
    };
    (!postpones(it.file) && postpones(program.sources.find(it.to)?)).then_some(())?;
    let (facts, notes) = (program.facts(it.file), Notes::of(program, it.file));
    let annotation = facts
        .refs
        .iter()
        .find(|own| own.space == ANNOTATION && it.takes(own.span))?;
    let is_handed_over = notes.decorators.iter().any(|own| it.takes(own.span));
    let reason = format!(
        "{} postpones annotations, so code that reads this one would get a string",
        it.to
    );
    (is_handed_over || annotation_reader(program, it.file).is_some())
        .then(|| Tie::new(it.file, annotation.span, "annotation", reason))
}

/// A place that may evaluate the annotations of `file`'s declarations.
pub fn annotation_reader(program: &Program, file: FileId) -> Option<(FileId, Span)> {
    const CALLS: [&str; 2] = ["get_type_hints", "get_annotations"];
    let mut imports = program.facts(file).imports.iter();
    let library = imports.find(|it| {
        is_listed(
            ANNOTATION_READERS,
            it.specifier.split('.').next().unwrap_or_default(),
        )
    });
    library.map(|it| (file, it.span)).or_else(|| {
        let mut files = program
            .sources
            .containing(Some(&Python), &CALLS)
            .into_iter();
        files.find_map(|file| {
            let facts = program.facts(file);
            let call = facts
                .ref_ids()
                .find(|&it| facts[it].call.is_some() && CALLS.contains(&facts[it].name.as_str()))?;
            Some((file, program.reference(RefRef::new(file, call)).span))
        })
    })
}

/// Loading a submodule binds its name in its package, and a top-level module hides a library.
pub fn displaced_by(program: &Program, path: &str) -> Vec<DeclRef> {
    let stem = modules::stem(path);
    let name = paths::file_name(stem);
    let bindings = |file: FileId| {
        program
            .facts(file)
            .named_in(ScopeId::FILE, name)
            .map(move |id| DeclRef::new(file, id))
    };
    let package = paths::join(paths::folder(stem), "__init__.py");
    if let Some(package) = package.and_then(|it| program.sources.find(&it)) {
        return bindings(package).collect();
    }
    let files = program.files_with(&Python, name);
    let sees_it = |&&file: &&FileId| paths::is_within(program.path(file), paths::folder(stem));
    let is_library = |it: &DeclRef| {
        program.decl(*it).is(crate::python::notes::MODULE_NAME)
            && specifiers::key(program, it.file, name).is_none()
    };
    files
        .iter()
        .filter(sees_it)
        .flat_map(|&it| bindings(it))
        .filter(is_library)
        .collect()
}

/// The framework that finds a module by its path.
pub fn finder(program: &Program, path: &str) -> Option<&'static str> {
    let stem = modules::stem(path);
    let (finder, module) = match (
        paths::file_name(paths::folder(stem)),
        paths::file_name(stem),
    ) {
        (_, name) if name.starts_with('_') || stem == path => return None,
        (_, "admin" | "apps" | "models") | ("migrations" | "templatetags", _) => {
            ("Django", "django")
        }
        ("commands", _) if stem.contains("management/commands/") => ("Django", "django"),
        (_, "tasks") => ("Celery", "celery"),
        ("versions", _) => ("Alembic", "alembic"),
        _ => return None,
    };
    let imports = |&file: &FileId| {
        program
            .facts(file)
            .specifiers()
            .any(|it| it.split('.').next() == Some(module))
    };
    program
        .files_with(&Python, module)
        .iter()
        .any(imports)
        .then_some(finder)
}
