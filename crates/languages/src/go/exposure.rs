//! Places where a name becomes data: serialisers, `%+v` and `%T`, `reflect`, and other modules.
//!
//! A *sink* is an argument of such a function. It sees the target when its type holds the target's
//! owner, or holds an interface into which some value that does is put.

use std::cell::OnceCell;

use recut_index::facts::{Call, Expr, Kind};
use recut_index::{Consequence, DeclRef, FileId, Program, Renaming, Type, Value};
use recut_model::Span;

use super::families::{holders, instance};
use super::notes::{EMBEDDED, Reflected, is_exported, notes, op};
use super::standard::{is_third_party, last_word, package_of};
use super::values::{MAX_DEPTH, composite, pointee, structure, underlying};
use super::{Go, flows, identity, keys, members};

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

/// What a walk through a type came upon.
#[derive(Default)]
struct Contents {
    seen: Vec<Value>,
    has_subject: bool,
    interfaces: Vec<Value>,
}

pub fn consequences(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let mut all = Vec::new();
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

fn unknown(file: FileId, span: Span, kind: &'static str, reason: String) -> Consequence {
    Consequence::Unknown {
        file,
        span,
        kind,
        reason,
    }
}

/// The verb that prints each argument of a format, with `+` and `#` standing for `%+v` and `%#v`.
fn verbs(format: &str) -> Vec<char> {
    let mut all = Vec::new();
    for directive in format.replace("%%", "").split('%').skip(1) {
        let end = directive.find(char::is_alphabetic).unwrap_or(0);
        let (flags, verb) = (&directive[..end], directive[end..].chars().next());
        all.extend(flags.matches('*').map(|_| 'd'));
        let explicit = flags
            .split(['[', ']'])
            .nth(1)
            .and_then(|n| n.parse::<usize>().ok());
        let verb = match verb {
            Some('v') => flags
                .chars()
                .find(|flag| "+#".contains(*flag))
                .unwrap_or('v'),
            other => other.unwrap_or('v'),
        };
        match explicit.and_then(|n| all.get_mut(n.checked_sub(1)?)) {
            Some(earlier) if "+#T".contains(verb) => *earlier = verb,
            Some(_) => {}
            None => all.push(verb),
        }
    }
    all
}

fn sink_of(callee: &str) -> Option<Sink> {
    let (package, function) = (package_of(callee), last_word(callee));
    let converts = ["Marshal", "Unmarshal", "Encode", "Decode"]
        .iter()
        .any(|verb| function.starts_with(verb));
    let format = keys::FORMATS.into_iter().find(|format| {
        (converts && package.contains(format)) || function.ends_with(&format.to_uppercase())
    });
    match (package, function) {
        ("reflect", "TypeOf" | "ValueOf" | "TypeFor") => Some(Sink::Reflection),
        ("encoding/gob", "Register") => Some(Sink::RemoteCall),
        ("net/rpc", _) => Some(Sink::RemoteCall),
        ("log/slog", _) => Some(Sink::Verb('+')),
        _ => format.map(Sink::Format),
    }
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
        if self.subject != Reflected::Type && is_public {
            all.extend(self.escapes());
        }
        all
    }

    fn files_with_sinks(&self, is_public: bool) -> Vec<FileId> {
        let words: &[&str] = match self.subject {
            Reflected::Field if is_public => &[
                "%+",
                "%#",
                "\"reflect\"",
                "slog",
                "net/rpc",
                "arshal",
                "ncode",
                "ecode",
                "JSON",
                "YAML",
                "XML",
            ],
            Reflected::Field => &["%+", "%#", "\"reflect\""],
            Reflected::Method => &["\"reflect\"", "net/rpc"],
            Reflected::Type => &[
                "%T",
                "]T",
                "%#",
                "\"reflect\"",
                "net/rpc",
                "encoding/xml",
                "encoding/gob",
            ],
        };
        let sources = self.program.sources;
        let mut files = sources.search(Some(&Go), |text| {
            words.iter().any(|word| text.contains(word))
        });
        files.retain(|&file| !super::packages::is_vendored(sources.path(file)));
        sources.preload(&files);
        files
    }

    fn sinks(&self, file: FileId, call: &Call) -> Vec<(Sink, Span, Type)> {
        let (program, facts) = (self.program, self.program.facts(file));
        let callee = program.eval(file, call.callee);
        let callee = match callee.values() {
            [Value::Outside(outside)] => outside.name.as_str(),
            _ => "",
        };
        let value = |expr| program.eval(file, expr);
        if let Some(sink) = sink_of(callee) {
            if let Expr::Custom(op::INDEX, operands) = &facts[call.callee] {
                let of = |&arg| (sink, call.span, program.instantiate(&value(arg), &[]));
                return operands[1..].iter().map(of).collect();
            }
            // A decoder's first argument is its input.
            let input =
                usize::from(last_word(callee).starts_with("Unmarshal") && call.args.len() > 1);
            let args = call.args[input..].iter();
            return args.map(|arg| (sink, arg.span, value(arg.value))).collect();
        }
        let text = &program.file(file).text;
        let is_format = |arg: &recut_index::facts::Argument| {
            let written = arg.span.of(text);
            written.starts_with(['"', '`']) && written.contains('%')
        };
        let Some(at) = call.args.iter().position(is_format) else {
            return Vec::new();
        };
        // What a failing test says isn't behaviour.
        if package_of(callee) == "testing" {
            return Vec::new();
        }
        let printed = verbs(call.args[at].span.of(text))
            .into_iter()
            .zip(&call.args[at + 1..]);
        printed
            .filter(|(verb, _)| "+#T".contains(*verb))
            .map(|(verb, arg)| (Sink::Verb(verb), arg.span, value(arg.value)))
            .collect()
    }

    fn reflections(&self, file: FileId) -> Vec<Span> {
        let all = notes(self.program, file).reflections.iter();
        all.filter(|(seen, _)| *seen == self.subject)
            .map(|(_, span)| *span)
            .collect()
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
            spans.push(span);
        }
        spans
            .into_iter()
            .map(|span| unknown(file, span, kind, reason.clone()))
            .collect()
    }

    /// As in `fmt.Println(reflect.TypeOf(x))`.
    fn is_passed_to_print(&self, file: FileId, span: Span) -> bool {
        let text = &self.program.file(file).text;
        let mut calls = self.program.facts(file).calls.iter();
        calls.any(|call| call.span.covers(span) && call.span.of(text).starts_with("fmt."))
    }

    fn contents(&self, of: &Type, sink: Option<Sink>) -> Contents {
        let mut contents = Contents::default();
        self.walk(of, sink, &mut contents, 0);
        contents
    }

    fn walk(&self, of: &Type, sink: Option<Sink>, contents: &mut Contents, depth: usize) {
        let program = self.program;
        for value in of.values() {
            if contents.has_subject || depth > 4 * MAX_DEPTH || contents.seen.contains(value) {
                continue;
            }
            contents.seen.push(value.clone());
            if self.prints_itself(value, sink) {
                continue;
            }
            contents.has_subject = self.is_subject(value, sink);
            let mut inner = Vec::new();
            match (composite(program, value), value) {
                (Some((_, args)), _) => inner = args,
                _ if is_interface(program, value) => contents.interfaces.push(value.clone()),
                (_, Value::Instance(literal, bindings)) if structure(program, value).is_some() => {
                    let fields = members::listed(program, *literal);
                    let fields = fields.filter(|&field| self.is_followed(field, sink));
                    inner.extend(
                        fields.map(|f| program.substitute(&program.type_of_decl(f), bindings)),
                    );
                }
                (_, Value::Instance(named, bindings)) => {
                    inner = program.type_args(*named, bindings);
                    inner.push(underlying(program, &value.clone().into()));
                }
                _ => {}
            }
            inner
                .iter()
                .for_each(|part| self.walk(part, sink, contents, depth + 1));
        }
    }

    fn is_subject(&self, value: &Value, sink: Option<Sink>) -> bool {
        let program = self.program;
        let Value::Instance(decl, _) = value else {
            return false;
        };
        match self.subject {
            Reflected::Field => self
                .renamed
                .iter()
                .any(|&f| program.owner(f) == Some(*decl)),
            Reflected::Type => {
                let from = decl.file;
                let has_own_name =
                    || members::select(program, value, "XMLName", from, &[]).exists();
                self.renamed.contains(decl)
                    && !(sink == Some(Sink::Format("xml")) && has_own_name())
            }
            Reflected::Method => {
                let selected = members::select(program, value, self.name, decl.file, &[]).members;
                selected
                    .iter()
                    .any(|(member, _)| self.renamed.contains(member))
            }
        }
    }

    /// `fmt` asks a `Stringer` or an `error` for its text instead of listing its fields.
    fn prints_itself(&self, value: &Value, sink: Option<Sink>) -> bool {
        let (Some(Sink::Verb('+')), Value::Instance(decl, _)) = (sink, value) else {
            return false;
        };
        let has = |name| {
            let selected = members::select(self.program, value, name, decl.file, &[]).members;
            selected.iter().any(|&(method, _)| {
                let receiver = self
                    .program
                    .decl(method)
                    .extent
                    .of(&self.program.file(method.file).text);
                self.program.decl(method).kind == Kind::Method
                    && !receiver.split(')').next().unwrap_or("").contains('*')
            })
        };
        has("String") || has("Error")
    }

    fn is_followed(&self, field: DeclRef, sink: Option<Sink>) -> bool {
        let own = self.program.decl(field);
        match (sink, self.subject) {
            (_, Reflected::Method) => false,
            (Some(Sink::Format(format)), Reflected::Field) => {
                (is_exported(&own.name) || own.is(EMBEDDED))
                    && !keys::is_left_out(self.program, field, format)
            }
            (None | Some(Sink::Verb('#')), _) | (_, Reflected::Field) => true,
            (_, Reflected::Type) => false,
        }
    }

    fn erased(&self) -> &[(FileId, Value)] {
        self.erased.get_or_init(|| {
            let program = self.program;
            let mut erased = Vec::new();
            let files = program.sources.search(Some(&Go), |_| true);
            for flow in flows::in_files(program, files)
                .iter()
                .flat_map(|all| all.iter())
            {
                if !flow
                    .expected
                    .values()
                    .iter()
                    .any(|one| is_interface(program, one))
                {
                    continue;
                }
                for value in pointee(program, &flow.value).values() {
                    let entry = (flow.file, value.clone());
                    let mut in_file = erased
                        .iter()
                        .rev()
                        .take_while(|(file, _)| *file == flow.file);
                    if !in_file.any(|known| *known == entry) {
                        erased.push(entry);
                    }
                }
            }
            erased.retain(|(_, value)| self.contents(&value.clone().into(), None).has_subject);
            erased
        })
    }

    /// Another module may want a method for an interface of its own, or read fields by name.
    fn escapes(&self) -> Vec<Consequence> {
        let (program, name) = (self.program, self.name);
        let mut files = program.sources.search(Some(&Go), |_| true);
        files.retain(|&file| imports_third_party(program, file));
        let mut all = Vec::new();
        for flow in flows::in_files(program, files)
            .iter()
            .flat_map(|all| all.iter())
        {
            let [Value::Outside(taker)] = flow.expected.values() else {
                continue;
            };
            let only_compares = ["/testify/", "/go-cmp/", "gotest.tools"]
                .iter()
                .any(|known| taker.name.contains(known));
            let is_sink = sink_of(&taker.name).is_some();
            if is_third_party(&taker.name)
                && !only_compares
                && !is_sink
                && self.is_named_by_holder(&flow.value)
            {
                let reason = format!(
                    "{} gets this value, and may use `{name}`",
                    package_of(&taker.name)
                );
                all.push(unknown(flow.file, flow.span, "escapes", reason));
            }
        }
        all.extend(self.unknown_embeddings());
        all
    }

    fn is_named_by_holder(&self, value: &Type) -> bool {
        let is_tagged = |&field: &DeclRef| keys::has_explicit_name(self.program, field);
        !(self.subject == Reflected::Field && self.renamed.iter().all(is_tagged))
            && self.contents(value, Some(Sink::Format(""))).has_subject
    }

    /// A method may stand in for one that an embedded outside type brings.
    fn unknown_embeddings(&self) -> Vec<Consequence> {
        let (program, name) = (self.program, self.name);
        if self.subject != Reflected::Method {
            return Vec::new();
        }
        let clouded = holders(program, &self.renamed)
            .into_iter()
            .filter(|&holder| {
                let value = instance(program, holder);
                let embeds = |inner: &Value| matches!(inner, Value::Instance(..));
                self.is_subject(&value, None)
                    && underlying(program, &value.clone().into())
                        .values()
                        .iter()
                        .any(embeds)
                    && members::select(program, &value, name, holder.file, &self.renamed).is_clouded
            });
        let reason = format!(
            "this type embeds one whose members aren't known, and `{name}` may stand in for one"
        );
        clouded
            .map(|holder| {
                unknown(
                    holder.file,
                    program.decl(holder).span,
                    "unknown_base",
                    reason.clone(),
                )
            })
            .collect()
    }
}

/// Judged from the text alone, so that files without such an import aren't parsed.
fn imports_third_party(program: &Program, file: FileId) -> bool {
    let text = program.sources.text(file);
    let code = text.find("\nimport").map_or("", |at| &text[at..]);
    let ends = ["\nfunc ", "\ntype ", "\nvar ", "\nconst "]
        .into_iter()
        .filter_map(|word| code.find(word));
    let header = &code[..ends.min().unwrap_or(code.len())];
    let is_third_party = |path: &str| {
        !super::packages::is_standard(path)
            && matches!(
                super::packages::resolve(program, file, path).values(),
                [Value::Outside(_)]
            )
    };
    header.split('"').skip(1).step_by(2).any(is_third_party)
}

/// Whether a place of this type may hold values of other types.
fn is_interface(program: &Program, value: &Value) -> bool {
    let is_one = |inner: &Value| match inner {
        Value::Instance(decl, _) => program.decl(*decl).kind == Kind::Interface,
        Value::Outside(outside) => {
            outside.name == "any"
                || super::standard::described(&outside.name)
                    .is_some_and(|known| known.is_implementable)
        }
        other => *other == Value::Unknown,
    };
    matches!(value, Value::Param(_))
        || underlying(program, &value.clone().into())
            .values()
            .iter()
            .any(is_one)
}

#[cfg(test)]
mod tests {
    use super::verbs;

    #[test]
    fn each_argument_gets_its_verb() {
        assert_eq!(verbs("%d%% %+v %*s %#v"), ['d', '+', 'd', 's', '#']);
        assert_eq!(verbs("%v is a %[1]T"), ['T']);
    }
}
