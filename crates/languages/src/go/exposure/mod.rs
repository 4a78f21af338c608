//! Places where a name becomes data: serialisers, `%+v` and `%T`, `reflect`, and other modules.
//!
//! A *sink* is an argument of such a function. It sees the target when its type holds the target's
//! owner, or holds an interface into which some value that does is put.

mod contents;
mod escapes;
mod functions;
mod sinks;
mod tags;

use std::cell::OnceCell;

use recut_index::facts::{Call, Expr, Kind};
use recut_index::{Consequence, DeclRef, FileId, Program, Renaming, Type, Value};
use recut_model::Span;

use super::families::{holders, instance};
use super::notes::{EMBEDDED, Reflected, is_exported, notes, op};
use super::standard::{is_third_party, last_word, package_of};
use super::values::{MAX_DEPTH, composite, pointee, structure, underlying};
use super::{Go, flows, identity, keys, members, packages, search, standard};
use crate::consequence::unknown;
use sinks::sink_of;

#[derive(Clone, Copy, PartialEq)]
enum Sink {
    /// With the key of its struct tags.
    Format(&'static str),
    /// `%+v`, `%#v` or `%T`.
    Verb(char),
    Reflection,
    RemoteCall,
}

struct Exposure<'a> {
    program: &'a Program<'a>,
    name: &'a str,
    subject: Reflected,
    /// The renamed fields, methods or types.
    renamed: Vec<DeclRef>,
    /// The types of values that hold the subject, and that are put in interfaces.
    erased: OnceCell<Vec<(FileId, Value)>>,
}

pub fn consequences(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let mut all = functions::named_at_run_time(program, renaming.census);
    for subject in [Reflected::Field, Reflected::Method, Reflected::Type] {
        let is_subject = |decl: &DeclRef| match program.decl(*decl).kind {
            Kind::Field => subject == Reflected::Field,
            Kind::Method => subject == Reflected::Method,
            Kind::Shape => subject == Reflected::Type,
            _ => false,
        };
        let exposure = Exposure {
            program,
            name: &program.decl(renaming.census.target).name,
            subject,
            renamed: renaming
                .census
                .family
                .iter()
                .copied()
                .filter(is_subject)
                .collect(),
            erased: OnceCell::new(),
        };
        if !exposure.renamed.is_empty() {
            all.extend(exposure.consequences(renaming.new_name));
        }
    }
    all
}

impl Exposure<'_> {
    fn consequences(&self, new_name: &str) -> Vec<Consequence> {
        let (program, name) = (self.program, self.name);
        let is_public = is_exported(name) || is_exported(new_name);
        if self.subject == Reflected::Method && !is_public {
            return Vec::new();
        }
        let mut all = Vec::new();
        let mut formats = Vec::new();
        for file in self.files_with_sinks(is_public) {
            for call in &program.facts(file).calls {
                for (sink, span, value) in self.sinks(file, call) {
                    if !self.concerns(sink, file, is_public)
                        || !self.is_seen(sink, &value, file, call)
                    {
                        continue;
                    }
                    match (sink, self.subject) {
                        (Sink::Format(format), Reflected::Field) => {
                            formats.push((format, (file, span.start)))
                        }
                        _ => all.extend(self.report(sink, file, span)),
                    }
                }
            }
        }
        if self.subject == Reflected::Field && is_public {
            all.extend(keys::keep(program, &self.renamed, new_name, &formats));
        }
        if self.subject == Reflected::Type || is_public {
            all.extend(self.escapes());
            all.extend(self.undescribed_tags());
            all.extend(self.library_embeddings());
            all.extend(self.unknown_embeddings(new_name));
        }
        all
    }

    fn dependents(&self) -> Vec<FileId> {
        search::dependents(self.program, self.renamed.iter().map(|decl| decl.file))
    }

    /// Where the package that reflects on a value goes on to use names.
    fn reflections(&self, file: FileId) -> Vec<(FileId, Span)> {
        let program = self.program;
        let mut files = program.files_with(&Go, "\"reflect\"").to_vec();
        files.retain(|&other| packages::same_package(program, file, other));
        let in_file = |file| {
            let all = notes(program, file).reflections.iter();
            all.filter(|(seen, _)| *seen == self.subject)
                .map(move |(_, span)| (file, *span))
        };
        files.into_iter().flat_map(in_file).collect()
    }

    fn concerns(&self, sink: Sink, file: FileId, is_public: bool) -> bool {
        match (sink, self.subject) {
            (Sink::Reflection, Reflected::Type) => true,
            (Sink::Reflection, _) => !self.reflections(file).is_empty(),
            (Sink::Format(_), Reflected::Field) => is_public,
            (Sink::Format(format), Reflected::Type) => format == "xml",
            (Sink::Verb(verb), Reflected::Field) => verb != 'T',
            (Sink::Verb(verb), Reflected::Type) => verb != '+',
            (Sink::RemoteCall, Reflected::Field) => is_public,
            (Sink::RemoteCall, _) => true,
            (_, Reflected::Method) => false,
        }
    }

    fn is_seen(&self, sink: Sink, value: &Type, file: FileId, call: &Call) -> bool {
        let program = self.program;
        let contents = self.contents(value, Some(sink));
        if contents.has_subject {
            return true;
        }
        // A complaint about an unexpected value is a message, whatever it may come to show.
        let is_complaint = notes(program, file)
            .panics
            .iter()
            .any(|panic| panic.covers(call.span))
            || call
                .span
                .of(&program.file(file).text)
                .split('(')
                .next()
                .is_some_and(|callee| {
                    ["Errorf", "Fatalf", "Panicf", "errorf"]
                        .iter()
                        .any(|name| callee.ends_with(name))
                });
        let names_nothing = sink == Sink::Reflection && self.reflections(file).is_empty();
        if is_complaint || names_nothing {
            return false;
        }
        contents.interfaces.iter().any(|interface| {
            let needs = identity::needs(program, interface, file);
            let fits = |erased: &Value| identity::satisfies(program, erased, &needs);
            let shows = |erased: &Value| {
                self.contents(&erased.clone().into(), Some(sink))
                    .has_subject
            };
            // A dump of a container of anything would otherwise show every type there is.
            let is_dump = matches!(sink, Sink::Verb(_))
                && needs.is_empty()
                && !value.values().contains(interface);
            let mut near = self
                .erased()
                .iter()
                .filter(|(at, _)| !is_dump || *at == file);
            near.any(|(_, erased)| fits(erased) && shows(erased))
        })
    }

    fn report(&self, sink: Sink, file: FileId, span: Span) -> Vec<Consequence> {
        let name = self.name;
        let (kind, reason) = match sink {
            Sink::Verb(_) => (
                "printed",
                format!("the name `{name}` is part of what is printed here"),
            ),
            Sink::Reflection => (
                "computed_name",
                format!("reflection may read or look up the name `{name}` here"),
            ),
            _ => (
                "serialised_key",
                format!("the name `{name}` may be part of the data that is sent or stored here"),
            ),
        };
        let mut spans = match sink {
            Sink::Reflection => self.reflections(file),
            _ => Vec::new(),
        };
        let is_printed =
            || self.program.file(file).text[span.end as usize..].starts_with(").String()");
        if spans.is_empty()
            && (sink != Sink::Reflection || is_printed() || self.is_passed_to_print(file, span))
        {
            spans.push((file, span));
        }
        spans
            .into_iter()
            .map(|(file, span)| unknown(file, span, kind, reason.clone()))
            .collect()
    }

    /// As in `fmt.Println(reflect.TypeOf(x))`.
    fn is_passed_to_print(&self, file: FileId, span: Span) -> bool {
        let text = &self.program.file(file).text;
        let mut calls = self.program.facts(file).calls.iter();
        calls.any(|call| call.span.covers(span) && call.span.of(text).starts_with("fmt."))
    }
}
