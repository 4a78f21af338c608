//! Code that reads a symbol's own name: `__name__`, an enum's `name`, a generated `repr`.

use recut_index::facts::{Kind, LookupKind, RefKind, TextKind};
use recut_index::{DeclRef, FileId, Type, Value};

use super::Rename;
use crate::python::notes::{FIXTURE, RECORD};
use crate::python::{Python, library, routes};

impl Rename<'_> {
    pub(super) fn names_as_data(&mut self) {
        let (program, target) = (self.program, self.census.target);
        let kind = self.target().kind;
        if kind.is_type() {
            self.class_name(target);
        } else if kind.is_function() {
            self.function_name(target);
        }
        if self.target().is(FIXTURE) {
            self.computed_requests();
        }
        if let Some(class) = program.owner_type(target) {
            self.probes_for_new_name(class);
            if library::is_enum_member(program, target) {
                self.enum_name(class);
            }
        }
    }

    /// A request for a fixture whose name isn't written in the call.
    fn computed_requests(&mut self) {
        const REQUEST: &str = "getfixturevalue";
        for &file in self.program.files_with(&Python, REQUEST).iter() {
            let source = self.program.file(file);
            let requests = source.facts.refs.iter().filter(|it| it.name == REQUEST);
            for name in requests.filter_map(|it| source.facts[it.call?].args.first()) {
                let written = name.span.of(&source.text).trim_matches(['"', '\'']);
                if written.len() == name.span.len() as usize
                    || !written.chars().all(recut_index::is_word_char)
                {
                    let reason = format!("this may ask for the fixture `{}`", self.old);
                    self.doubt(file, name.span, "computed_name", reason);
                }
            }
        }
    }

    /// Flags each `receiver.attribute` in the files for which `test` holds.
    fn reads(
        &mut self,
        mut files: Vec<FileId>,
        attributes: &[&str],
        test: impl Fn(FileId, &Value) -> bool,
    ) {
        let program = self.program;
        files.sort();
        files.dedup();
        for file in files
            .into_iter()
            .filter(|&file| program.sources.in_repository(file))
        {
            for reference in &program.facts(file).refs {
                if let RefKind::Member(receiver) = reference.kind
                    && attributes.contains(&reference.name.as_str())
                    && program.eval(file, receiver).any(|it| test(file, it))
                {
                    let reason = format!("the name `{}` may become text here", self.old);
                    self.doubt(file, reference.span, "printed", reason);
                }
            }
        }
    }

    fn function_name(&mut self, function: DeclRef) {
        let (program, family) = (self.program, &self.census.family);
        let mut escapes = routes::escapes(program, function);
        escapes.retain(|&it| program.meaning(it).doubt.is_none());
        // What it is handed to may read its name.
        let mut holders: Vec<_> = escapes.iter().map(|it| it.file).collect();
        for escape in &escapes {
            let facts = program.facts(escape.file);
            for call in &facts.calls {
                if call
                    .args
                    .iter()
                    .any(|arg| facts.head(arg.value) == Some(escape.id))
                {
                    holders.extend(
                        program
                            .eval(escape.file, call.callee)
                            .values()
                            .iter()
                            .filter_map(|it| match it {
                                Value::Function { decl, .. } | Value::Type(decl) => Some(decl.file),
                                _ => None,
                            }),
                    );
                }
            }
        }
        let files = [self.files(), holders.clone()].concat();
        self.reads(
            files,
            &["__name__", "__qualname__"],
            |file, value| match value {
                Value::Function { decl, .. } if program.decl(*decl).name.is_empty() => {
                    holders.contains(&file)
                }
                Value::Function { decl, .. } => family.contains(decl),
                Value::Unknown => holders.contains(&file),
                _ => false,
            },
        );
    }

    fn class_name(&mut self, class: DeclRef) {
        let program = self.program;
        let (ancestry, own_files) = (program.ancestry(class), self.files());
        let mut files = own_files.clone();
        files.extend(ancestry.types.iter().map(|ancestor| ancestor.decl.file));
        self.reads(
            files,
            &["__name__", "__qualname__"],
            |file, value| match value {
                Value::Type(decl) => {
                    ancestry.includes(*decl) || !program.decl(*decl).kind.is_type()
                }
                Value::Unknown => own_files.contains(&file),
                _ => false,
            },
        );
        let is_record = |it: &recut_index::Ancestor| program.decl(it.decl).is(RECORD);
        let shows_name = (ancestry.types.iter().any(is_record)
            || program.decl(class).kind == Kind::Enum)
            && !library::descends_from(program, class, "TypedDict")
            && !program.declares(class, "__repr__");
        let is_error = library::descends_from(program, class, "BaseException");
        for file in own_files {
            let text = program.sources.text(file);
            for lookup in program
                .facts(file)
                .lookups
                .iter()
                .filter(|it| it.kind == LookupKind::Printed)
            {
                let is_repr = text[..lookup.span.start as usize].ends_with("repr(")
                    || text[lookup.span.end as usize..].starts_with("!r");
                let printed = program.eval(file, lookup.receiver);
                if shows(&printed, class, shows_name || (is_error && is_repr)) {
                    let reason = format!("the name `{}` is part of what is printed here", self.old);
                    self.doubt(file, lookup.span, "printed", reason);
                }
            }
        }
    }

    fn enum_name(&mut self, class: DeclRef) {
        let program = self.program;
        let files = program
            .files_with(&Python, &program.decl(class).name)
            .to_vec();
        self.reads(files, &["name", "_name_"], |_, value| match value {
            Value::Instance(decl, _) | Value::Param(decl) => *decl == class,
            other => *other == Value::Unknown,
        });
    }

    /// `hasattr(x, "new")` starts to succeed.
    fn probes_for_new_name(&mut self, class: DeclRef) {
        let program = self.program;
        let quoted = [format!("\"{}\"", self.new), format!("'{}'", self.new)];
        for &file in program.files_with(&Python, self.new).iter() {
            let source = program.sources.text(file);
            if !quoted.iter().any(|it| source.contains(it)) {
                continue;
            }
            for text in &program.facts(file).texts {
                let TextKind::Key(receiver) = text.kind else {
                    continue;
                };
                let may_be_owner = |value: &Value| match value {
                    Value::Instance(of, _) | Value::Param(of) | Value::Type(of) => {
                        program.ancestry(class).includes(*of)
                            || program.ancestry(*of).includes(class)
                    }
                    other => *other == Value::Unknown,
                };
                if text.span.of(source) == self.new
                    && program.eval(file, receiver).any(may_be_owner)
                {
                    let reason =
                        format!("this lookup of `{}` may start to find the member", self.new);
                    self.doubt(file, text.span, "computed_name", reason);
                }
            }
        }
    }
}

/// Whether printing the value shows the class itself or, if they count, its instances.
fn shows(printed: &Type, class: DeclRef, counts_instances: bool) -> bool {
    printed.any(|value| match value {
        Value::Type(decl) => *decl == class,
        Value::Param(decl) => *decl == class && counts_instances,
        Value::Instance(decl, bindings) => {
            (*decl == class && counts_instances)
                || bindings
                    .iter()
                    .any(|(_, arg)| shows(arg, class, counts_instances))
        }
        Value::Tuple(parts) => parts
            .iter()
            .any(|part| shows(part, class, counts_instances)),
        _ => false,
    })
}
