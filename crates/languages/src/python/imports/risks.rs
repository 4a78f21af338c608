//! What depends on the module that Python code is in, though no import says so.

use recut_index::facts::{Kind, RefKind, ScopeId, Text, TextKind};
use recut_index::libraries::Fact;
use recut_index::linking::Relocation;
use recut_index::{DeclRef, FileId, Program, Risk, Value, contains_any, has_word};
use recut_model::Span;

use super::specifiers;
use crate::paths;
use crate::python::notes::{ANNOTATION, Notes, is_test_file};
use crate::python::{Python, modules};

/// Calls that import a module by a name that may be built at run time.
const IMPORTERS: [&str; 3] = ["__import__", "import_module", "import_string"];

pub fn module_name(program: &Program, path: &str) -> String {
    specifiers::absolute(program, path, modules::stem(path), None)
}

pub fn of(program: &Program, it: &Relocation) -> Vec<Risk> {
    let (from, facts) = (program.path(it.file), program.facts(it.file));
    if module_name(program, from) == module_name(program, it.to) {
        return Vec::new();
    }
    let top = facts
        .decls_in(ScopeId::FILE)
        .filter(|&id| it.takes(facts[id].span));
    let classes = top.filter(|&id| facts[id].kind == Kind::Class);
    let classes: Vec<_> = classes.map(|id| DeclRef::new(it.file, id)).collect();
    let mut risks = Vec::from_iter(task(program, it));
    if !classes.is_empty() && !is_test_file(from) {
        let reason =
            "stored pickles name a class by its module, so those of a moved class wouldn't load";
        risks.extend(
            pickling(program).map(|(file, span)| Risk::new(file, span, "module_name", reason)),
        );
    }
    risks.extend(
        classes
            .iter()
            .find_map(|&class| module_read(program, class)),
    );
    risks.extend(
        classes
            .iter()
            .find_map(|&class| model(program, class, it.to)),
    );
    risks.extend(postponed_annotations(program, it));
    risks.extend(it.spans.and_then(|_| reload(program, it.file)));
    // Where a whole package moves, the linker judges the strings that name it.
    risks.extend(
        (it.moves.len() <= 2)
            .then(|| strings(program, it))
            .flatten(),
    );
    risks
}

/// The first call, in a file that `is_wanted`, of something that a library has with this fact.
fn call_with(
    program: &Program,
    fact: Fact,
    is_wanted: impl Fn(FileId) -> bool,
) -> Option<(FileId, Span)> {
    let libraries = program.libraries(&Python);
    let has_fact = |value: &Value| matches!(value, Value::Outside(it) if libraries.says_of_path(fact, &it.name));
    let mut files = program
        .sources
        .containing(Some(&Python), &libraries.words_for(fact));
    files.retain(|&file| is_wanted(file));
    files.into_iter().find_map(|file| {
        let mut calls = program.facts(file).calls.iter();
        let call = calls.find(|call| program.eval(file, call.callee).any(has_fact))?;
        Some((file, call.span))
    })
}

/// The first place outside the tests that stores or loads objects.
fn pickling(program: &Program) -> Option<(FileId, Span)> {
    let find = || {
        call_with(program, Fact::StoresModule, |it| {
            !is_test_file(program.path(it))
        })
    };
    *program.memo("pickling", find)?
}

/// Reloading a module no longer runs the declarations that have left it.
fn reload(program: &Program, module: FileId) -> Option<Risk> {
    let word = program.module_word(module);
    let names_it = |file| has_word(program.sources.text(file), &word);
    let (file, span) = call_with(program, Fact::ReloadsModule, names_it)?;
    let reason = format!(
        "this may reload {}, which would no longer run the moved code",
        program.path(module)
    );
    Some(Risk::new(file, span, "load_effect", reason))
}

fn task(program: &Program, it: &Relocation) -> Option<Risk> {
    let decorator = Notes::of(program, it.file)
        .decorators
        .iter()
        .find(|decorator| {
            let name = decorator.path.rsplit('.').next().unwrap_or_default();
            it.takes(decorator.span)
                && !decorator.is_named
                && program.libraries(&Python).says(Fact::NamesByModule, name)
        })?;
    let reason =
        "the task is named after its module, so queued messages and schedules would miss it";
    Some(Risk::new(it.file, decorator.span, "module_name", reason))
}

/// A read of `__module__` by the class or one of its bases, or of `Class.__module__`.
fn module_read(program: &Program, class: DeclRef) -> Option<Risk> {
    let ancestry = program.ancestry(class);
    let is_about = |value: &Value| matches!(value, Value::Type(it) | Value::Instance(it, _) | Value::Param(it) if ancestry.includes(*it) && program.sources.in_repository(it.file));
    let files = program.files_with(&Python, "__module__");
    files.iter().find_map(|&file| {
        let read = program.facts(file).refs.iter().find(|it| {
            it.name == "__module__"
                && matches!(it.kind, RefKind::Member(of) if program.eval(file, of).any(is_about))
        })?;
        let reason = format!(
            "this reads the module of `{}`, which changes",
            program.decl(class).name
        );
        Some(Risk::new(file, read.span, "module_name", reason))
    })
}

/// Django names a model's table after the app whose `models` module loads it.
fn model(program: &Program, class: DeclRef, to: &str) -> Option<Risk> {
    let ancestry = program.ancestry(class);
    let is_model = |value: &Value| matches!(value, Value::Outside(it) if it.name.starts_with("django.") && it.name.contains(".models.") && (it.name.ends_with("Model") || it.name.contains("Abstract")));
    let mut bases = ancestry.outside.iter().chain(&ancestry.unknown);
    bases.find(|it| program.eval(it.file, it.id).any(is_model))?;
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
    (!is_kept).then(|| Risk::new(class.file, own.span, "found_by_place", reason))
}

/// Under `from __future__ import annotations`, what were types become strings.
fn postponed_annotations(program: &Program, it: &Relocation) -> Option<Risk> {
    let postpones = |file| {
        let top = program.top_level(file);
        (top.entries.iter())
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
        .then(|| Risk::new(it.file, annotation.span, "annotation", reason))
}

/// A place that may evaluate the annotations of `file`'s declarations.
pub fn annotation_reader(program: &Program, file: FileId) -> Option<(FileId, Span)> {
    const CALLS: [&str; 2] = ["get_annotations", "get_type_hints"];
    let (libraries, fact) = (program.libraries(&Python), Fact::ReadsAnnotations);
    let mut imports = program.facts(file).imports.iter();
    let library = imports.find(|it| libraries.says_of_path(fact, &it.specifier));
    // The standard library's calls may be given any module's declarations.
    let calls = |it| contains_any(program.sources.text(it), &CALLS);
    (library.map(|it| (file, it.span))).or_else(|| call_with(program, fact, calls))
}

/// Loading a submodule binds its name in its package, and a top-level module hides a library.
pub fn displaced_by(program: &Program, path: &str) -> Vec<DeclRef> {
    let stem = modules::stem(path);
    let name = paths::file_name(stem);
    let bindings = |file: FileId| program.top_level_named(file, name);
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
pub fn finder(program: &Program, path: &str) -> Option<String> {
    let is_used = |module: &str| {
        let imports = |&file: &FileId| {
            program
                .facts(file)
                .specifiers()
                .any(|it| it.split('.').next() == Some(module))
        };
        program.files_with(&Python, module).iter().any(imports)
    };
    let stem = Some(modules::stem(path)).filter(|it| *it != path)?;
    program
        .libraries(&Python)
        .placer(stem, is_used)
        .map(str::to_owned)
}

/// Strings from which code may get the module: its own name, where a declaration leaves it, and
/// its package's, with the rest built at run time or looked up as a member.
fn strings(program: &Program, it: &Relocation) -> Option<Risk> {
    let (facts, module) = (
        program.facts(it.file),
        module_name(program, program.path(it.file)),
    );
    let (package, last) = module.rsplit_once('.').unwrap_or(("", &module));
    let moved = facts.decls_in(ScopeId::FILE).map(|id| &facts[id]);
    let moved: Vec<_> = moved
        .filter(|own| it.takes(own.span))
        .map(|own| own.name.as_str())
        .collect();
    let home = paths::folder(modules::stem(program.path(it.file)));
    let own_package = program.sources.find_in(home, "__init__.py");
    let top = module.split('.').next().unwrap_or_default();
    let (holders, is_symbol) = (program.files_with(&Python, top), it.spans.is_some());
    let mut files = holders.iter().copied().chain(own_package);
    files.find_map(|file| {
        let text = program.sources.text(file);
        let imports_by_name = contains_any(text, &IMPORTERS);
        let names_it = moved.iter().any(|name| has_word(text, name));
        (if is_symbol {
            names_it
        } else {
            imports_by_name || text.contains(last)
        })
        .then_some(())?;
        let facts = program.facts(file);
        let is_package = |value: &Value| matches!(value, Value::Module(it) if it.key == home);
        // A package that doesn't bind the name loads the module on demand, or by its `__all__`.
        let is_lazy = Some(file) == own_package && facts.named(last).is_empty() && !is_symbol;
        let leads_there = |string: &&Text| match (string.kind, string.span.of(text)) {
            (TextKind::Comment | TextKind::Inert, _) => false,
            (TextKind::Key(of), name) if name == last && !is_symbol => {
                program.eval(file, of).any(is_package)
            }
            (_, name) if is_lazy && name.trim_start_matches('.') == last => true,
            (_, name) if name == module => {
                is_symbol
                    && (imports_by_name || text.contains("sys.modules"))
                    && facts.imports.iter().all(|it| it.span != string.span)
            }
            (_, name) => {
                imports_by_name
                    && is_imported_from(program, file, string.span)
                    && !package.is_empty()
                    && name
                        .trim_end_matches("{}")
                        .trim_end_matches("%s")
                        .trim_end_matches('.')
                        == package
            }
        };
        let listed = facts.refs.iter().find(|it| {
            is_lazy && it.name == last && text[..it.span.start as usize].ends_with(['"', '\''])
        });
        let span =
            (facts.texts.iter().find(leads_there).map(|it| it.span)).or(listed.map(|it| it.span))?;
        Some(Risk::new(
            file,
            span,
            "path",
            format!("code may get the module `{module}` by this string"),
        ))
    })
}

/// Whether a string is in a call that imports by name, or is assigned to a variable that is.
fn is_imported_from(program: &Program, file: FileId, string: Span) -> bool {
    let (source, facts) = (program.file(file), program.facts(file));
    let line = Span::new(source.line_start(string.start), string.start).of(&source.text);
    let target = line.split_once('=').map_or("", |it| it.0);
    let variable = target.split(':').next().unwrap_or_default().trim();
    facts.calls.iter().any(|call| {
        let callee = facts.head_name(call.callee);
        let has_variable = || has_word(call.span.of(&source.text), variable);
        IMPORTERS.contains(&callee) && (call.span.covers(string) || has_variable())
    })
}
