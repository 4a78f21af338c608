//! Names that Python, a test runner or a library gives a meaning to.

use recut_index::facts::{Expr, Flags, Kind, ScopeId};
use recut_index::libraries::{Api, Fact};
use recut_index::{DeclRef, Query, Value};

use super::Rename;
use crate::paths;
use crate::python::notes::{
    ASSIGNED, AUTOMATIC, MODULE_NAME, Notes, RECORD, is_dunder, is_test_file,
};
use crate::python::{Python, library, modules};

const KEEP: &str = "Keep the name.";

impl Rename<'_> {
    pub(super) fn conventions(&mut self, decl: DeclRef) {
        let (own, old) = (self.program.decl(decl), self.old);
        if is_dunder(old) && own.kind != Kind::Parameter {
            let reason = format!("Python and its tools look `{old}` up by that name");
            self.refuse(decl, reason, KEEP);
        }
        if own.is(MODULE_NAME) {
            let reason = format!("`{old}` is a module, which is named by its file");
            self.refuse(decl, reason, "Move the file, or import it under an alias.");
        }
        self.test_discovery(decl);
        if let Some(class) = self.program.owner_type(decl) {
            self.dispatch(decl, class);
            self.stored_names(decl, class);
            self.read_from_class(decl, class);
        } else if own.scope == ScopeId::FILE {
            self.hidden_by_module(decl);
        }
    }

    /// A library's names aren't listed, and a later star import of it may bring in the new one.
    pub(super) fn later_star_imports(&mut self) {
        let (program, census) = (self.program, self.census);
        for file in self
            .files()
            .into_iter()
            .filter(|_| program.decl(census.target).scope == ScopeId::FILE)
        {
            let facts = program.facts(file);
            let first = facts.named_in(ScopeId::FILE, self.old).next();
            let mut bound_at = first.map(|id| facts[id].span.start);
            for &glob in &facts[ScopeId::FILE].globs {
                let Expr::Module(import) = facts[glob] else {
                    continue;
                };
                let (source, span) = (program.eval(file, glob), facts[import].span);
                if program
                    .member(&source, Query::implied(self.old, file))
                    .decls
                    .is_empty()
                {
                    let is_unlisted = !matches!(source.values(), [Value::Module(_)]);
                    if is_unlisted && bound_at.is_some_and(|at| at < span.start) {
                        let reason = format!("this import may bring in another `{}`", self.new);
                        self.doubt(file, span, "unresolved_name", reason);
                    }
                } else {
                    bound_at.get_or_insert(span.start);
                }
            }
        }
    }

    fn test_discovery(&mut self, decl: DeclRef) {
        let (program, own) = (self.program, self.program.decl(decl));
        let class = program.owner_type(decl);
        let is_case = |class| library::descends_from(program, class, "unittest_TestCase");
        let in_tests = is_test_file(program.path(decl.file));
        let is_scanned = match class {
            Some(class) => is_case(class) || in_tests,
            None => in_tests && own.scope == ScopeId::FILE,
        };
        let prefix = match own.kind {
            Kind::Function | Kind::Method => "test",
            Kind::Class if !is_case(decl) => "Test",
            _ => "",
        };
        let is_hook = |name: &&str| {
            let libraries = program.libraries(&Python);
            let finder = libraries.finder("conftest.py", name);
            finder.is_some_and(|(library, _)| library == "pytest")
        };
        if !is_scanned {
        } else if let Some(hook) = [self.old, self.new].into_iter().find(is_hook) {
            self.refuse(
                decl,
                format!("the test runner looks for `{hook}` by name"),
                KEEP,
            );
        } else if self.old.starts_with(prefix) != self.new.starts_with(prefix) {
            let reason = format!("the test runner runs it only if its name starts with `{prefix}`");
            self.refuse(decl, reason, "Choose a name that starts the same way.");
        }
    }

    fn dispatch(&mut self, decl: DeclRef, class: DeclRef) {
        let program = self.program;
        let subclasses = program.subtypes(class);
        let classes = subclasses.iter().chain([&class]);
        for (_, base) in classes.flat_map(|&it| program.library_bases(it)) {
            if let Some(name) = [self.old, self.new]
                .into_iter()
                .find(|it| base.finds_member(it))
            {
                let reason = format!("`{}` finds `{name}` by its name", base.label());
                return self.refuse(decl, reason, KEEP);
            }
        }
    }

    fn stored_names(&mut self, decl: DeclRef, class: DeclRef) {
        let (program, own, old) = (self.program, self.program.decl(decl), self.old);
        let libraries = program.libraries(&Python);
        let is_model =
            |(_, base): &(_, Api)| libraries.says_of_path(Fact::StoresMembers, &base.path);
        let is_declared = own.kind == Kind::Field && own.is(Flags::TYPED) && !own.is(ASSIGNED);
        let mut decorators = Notes::of(program, class.file).decorators_of(class.id);
        let is_attrs = decorators.any(|it| it.path.starts_with("attr"));
        if is_declared && !old.starts_with('_') && program.library_bases(class).iter().any(is_model)
        {
            let reason =
                format!("`{old}` is also the key that the model is parsed from and dumped to");
            self.refuse(
                decl,
                reason,
                "Rename it by hand, giving it the old name as its alias.",
            );
        } else if own.is(AUTOMATIC) && library::descends_from(program, class, "enum_StrEnum") {
            let reason = format!("`auto()` makes this member's value from the name `{old}`");
            self.refuse(decl, reason, "Write the value out, then rename.");
        } else if own.is(RECORD) && is_attrs && (old.starts_with('_') || self.new.starts_with('_'))
        {
            let reason = "attrs drops a field's leading underscore in the constructor".to_owned();
            self.refuse(decl, reason, "Rename it by hand.");
        } else if self.new.starts_with('_')
            && own.is(RECORD)
            && library::descends_from(program, class, "NamedTuple")
        {
            let reason = "a named tuple's field can't start with an underscore".to_owned();
            self.refuse(decl, reason, "Choose another name.");
        }
    }

    fn read_from_class(&mut self, decl: DeclRef, class: DeclRef) {
        let (program, span) = (self.program, self.program.decl(decl).span);
        let has = |name| {
            program
                .member_of(&Value::Param(class), Query::implied(name, class.file))
                .exists()
        };
        let is_options = matches!(&*program.decl(class).name, "Meta" | "Config" | "Media")
            && program.owner_type(class).is_some();
        if is_options {
            let reason = "the outer class's base may read this option by its name".to_owned();
            self.doubt(decl.file, span, "convention", reason);
        } else if [self.old, self.new].contains(&"keys") && has("__getitem__") {
            let reason = "`dict()` and `**` treat an object with `keys` as a mapping".to_owned();
            self.doubt(decl.file, span, "convention", reason);
        }
    }

    fn hidden_by_module(&mut self, decl: DeclRef) {
        let program = self.program;
        let stem = modules::stem(program.path(decl.file));
        let is_package = paths::file_name(program.path(decl.file)).starts_with("__init__.");
        let is_taken = |file: &str| {
            program
                .sources
                .find_in(stem, &format!("{}{file}", self.new))
                .is_some()
        };
        if is_package && (is_taken(".py") || is_taken("/__init__.py")) {
            let reason = format!(
                "importing the package's module `{}` would replace it",
                self.new
            );
            self.refuse(decl, reason, "Choose another name.");
        }
    }
}
