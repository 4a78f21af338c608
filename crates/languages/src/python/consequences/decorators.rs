//! Decorators that know a function by its name, or call it with keywords. Of those that come from a
//! library, the census reports all but what is certain to break.

use recut_index::facts::{Flags, Kind};
use recut_index::{DeclRef, Value};

use super::Rename;
use crate::python::notes::{Decorator, INJECTED, Notes, last_part};
use crate::python::routes::Routes;
use crate::python::{Python, is_among, library};

fn makes_command(decorator: &Decorator) -> bool {
    decorator.path.contains('.') && matches!(last_part(&decorator.path), "command" | "group")
}

impl Rename<'_> {
    pub(super) fn decorators(&mut self, decl: DeclRef) {
        let (program, notes) = (self.program, Notes::of(self.program, decl.file));
        notes
            .decorators_of(decl.id)
            .for_each(|it| self.registration(decl, it));
        if let Some(function) = program
            .owner(decl)
            .filter(|_| program.decl(decl).is(Flags::NAMED))
        {
            notes
                .decorators_of(function.id)
                .for_each(|it| self.injection(decl, it));
            self.called_by_base(decl, function);
        }
    }

    /// The decorator's own declarations. `None` if it may be something else.
    fn definitions(&self, decl: DeclRef, decorator: &Decorator) -> Option<Vec<DeclRef>> {
        let values = self.program.eval(decl.file, decorator.callee);
        let own = |value: &Value| match value {
            Value::Function { decl, .. } | Value::Type(decl) | Value::Instance(decl, _) => {
                Some(*decl).filter(|decl| self.program.sources.in_repository(decl.file))
            }
            _ => None,
        };
        let each = values.values().iter().map(own);
        each.collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
    }

    /// Whether it has the name of a library's harmless decorator, as a copy of one would.
    fn is_neutral(&self, decorator: &Decorator) -> bool {
        let libraries = self.program.libraries(&Python);
        libraries
            .api_named(last_part(&decorator.path))
            .reads
            .is_empty()
    }

    fn is_untraced(&self, decl: DeclRef, decorator: &Decorator) -> bool {
        self.program.api_of(decl.file, decorator.callee).is_none()
    }

    fn mentions(&self, definition: DeclRef, names: &str) -> bool {
        let facts = self.program.facts(definition.file);
        let is_inside = |span| {
            let mut merged = self.program.merged_with(definition).into_iter();
            merged.any(|it| facts[it.id].extent.covers(span))
        };
        facts
            .refs
            .iter()
            .any(|it| is_among(names, &it.name) && is_inside(it.span))
    }

    fn registration(&mut self, decl: DeclRef, decorator: &Decorator) {
        let old = self.old;
        let definitions = self.definitions(decl, decorator);
        let is_command = makes_command(decorator) && definitions.is_none();
        if is_command && !decorator.is_named {
            let reason = format!(
                "`@{}` names the command after the function `{old}`",
                decorator.path
            );
            return self.refuse(
                decl,
                reason,
                "Give the decorator the command's name, then rename.",
            );
        }
        let may_read_name = match definitions {
            _ if is_command || self.is_neutral(decorator) => false,
            Some(all) => all
                .iter()
                .any(|&it| self.mentions(it, "__name__ __qualname__")),
            None => self.is_untraced(decl, decorator),
        };
        if may_read_name {
            let reason = format!("this decorator may register or show the name `{old}`");
            self.doubt(decl.file, decorator.span, "decorator", reason);
        }
    }

    fn injection(&mut self, param: DeclRef, decorator: &Decorator) {
        let old = self.old;
        let text = decorator.span.of(self.program.sources.text(param.file));
        let spelled = text.to_lowercase().replace('-', "_");
        let is_named = spelled.split(['"', '\'']).skip(1).step_by(2).any(|string| {
            string
                .split('/')
                .any(|word| word.trim_start_matches('_') == old.to_lowercase())
        });
        if is_named && matches!(last_part(&decorator.path), "option" | "argument") {
            let reason = format!(
                "`@{}` passes this argument by the name `{old}`",
                decorator.path
            );
            return self.refuse(
                param,
                reason,
                "Rename it by hand, together with the decorator.",
            );
        }
        let may_pass_it = match self.definitions(param, decorator) {
            Some(all) => {
                is_named
                    || all
                        .iter()
                        .any(|&it| self.mentions(it, "signature getfullargspec co_varnames"))
            }
            None => !self.is_neutral(decorator) && self.is_untraced(param, decorator),
        };
        if may_pass_it {
            let reason =
                format!("this decorator may pass or show the argument by the name `{old}`");
            self.doubt(param.file, decorator.span, "decorator", reason);
        }
    }

    /// A library calls its hooks as it likes, and optional arguments usually by keyword.
    fn called_by_base(&mut self, param: DeclRef, function: DeclRef) {
        let (program, own) = (self.program, self.program.decl(param));
        let is_hook = program.decl(function).name.starts_with("pytest_");
        let may_override = program.owner_type(function).is_some_and(|class| {
            program.decl(function).kind == Kind::Method
                && !program.decl(function).is(INJECTED)
                && !program.decl(function).name.starts_with('_')
                && (program.related(function).outside || library::has_opaque_base(program, class))
        });
        if is_hook || (may_override && own.is(Flags::OPTIONAL)) {
            let reason = format!("a library may call this with the keyword `{}`", self.old);
            self.doubt(param.file, own.span, "escapes", reason);
        }
    }

    pub(super) fn unseen_keywords(&mut self) {
        let (program, old) = (self.program, self.old);
        let routes = Routes::to(program, self.census.target);
        for &(file, span) in &routes.spreads {
            let reason = format!("the keys of this dictionary may include `{old}` or the new name");
            self.doubt(file, span, "computed_name", reason);
        }
    }
}
