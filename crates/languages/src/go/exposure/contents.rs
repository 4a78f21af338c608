//! What a sink can reach from a value: fields, elements, and whatever is put in interfaces.

use super::*;

/// What a walk through a type came upon.
#[derive(Default)]
pub(super) struct Contents {
    seen: Vec<Value>,
    pub has_subject: bool,
    pub interfaces: Vec<Value>,
}

impl Exposure<'_> {
    pub(super) fn contents(&self, of: &Type, sink: Option<Sink>) -> Contents {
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

    pub(super) fn is_subject(&self, value: &Value, sink: Option<Sink>) -> bool {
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
            (Some(Sink::Reflection), Reflected::Type) => {
                !self.program.files_with(&Go, ".Field(").is_empty()
            }
            (_, Reflected::Type) => false,
        }
    }

    pub(super) fn erased(&self) -> &[(FileId, Value)] {
        self.erased.get_or_init(|| {
            let program = self.program;
            let mut erased = Vec::new();
            let files = self.dependents();
            for flow in flows::in_files(program, files)
                .iter()
                .flat_map(|all| all.iter())
            {
                if !flow.expected.any(|one| is_interface(program, one)) {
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
}

/// Whether a place of this type may hold values of other types.
fn is_interface(program: &Program, value: &Value) -> bool {
    let is_one = |inner: &Value| match inner {
        Value::Instance(decl, _) => program.decl(*decl).kind == Kind::Interface,
        Value::Outside(outside) => {
            outside.name == "any"
                || standard::described(&outside.name).is_some_and(|known| known.is_implementable)
        }
        other => *other == Value::Unknown,
    };
    matches!(value, Value::Param(_)) || underlying(program, &value.clone().into()).any(is_one)
}
