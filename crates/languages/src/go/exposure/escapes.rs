//! Values and types that meet other modules, whose code recut doesn't read.

use recut_index::libraries::Reads;

use super::*;

impl Exposure<'_> {
    /// Another module may want a method for an interface of its own, or read fields by name.
    pub(super) fn escapes(&self) -> Vec<Consequence> {
        let (program, name) = (self.program, self.name);
        let mut files = search::importing_third_parties(program);
        let dependents = self.dependents();
        files.retain(|file| dependents.binary_search(file).is_ok());
        let (mut all, mut reported) = (Vec::new(), Vec::new());
        for flow in flows::in_files(program, files)
            .iter()
            .flat_map(|all| all.iter())
        {
            let [Value::Outside(taker)] = flow.expected.values() else {
                continue;
            };
            let api = program.libraries(&Go).api(&taker.name);
            let is_read = api.reads.contains(match self.subject {
                Reflected::Field => Reads::FIELDS,
                Reflected::Method => Reads::METHODS,
                Reflected::Type => Reads::NAME,
            });
            let is_sink = sink_of(&taker.name).is_some();
            if is_third_party(&taker.name)
                && is_read
                && !reported.contains(&package_of(&taker.name).to_owned())
                && !is_sink
                && self.is_handed_over(&flow.value)
            {
                let reason = format!(
                    "{} gets this value, and may call, store or publish `{name}` by its name",
                    package_of(&taker.name)
                );
                reported.push(package_of(&taker.name).to_owned());
                all.push(unknown(flow.file, flow.span, "escapes", reason));
            }
        }

        all
    }

    /// A library builds a handler's arguments, and sends its results on.
    fn is_handed_over(&self, value: &Type) -> bool {
        let program = self.program;
        let data = value.map(|one| match one {
            Value::Function { decl, .. } if self.subject == Reflected::Field => {
                let own = program.decl(*decl);
                let params = own
                    .params
                    .iter()
                    .map(|&it| program.type_of_decl(decl.with(it)));
                let results = program.eval(decl.file, own.value).map(|it| match it {
                    Value::Tuple(parts) => parts.iter().cloned().collect(),
                    only => only.clone().into(),
                });
                params.chain([results]).collect()
            }
            other => other.clone().into(),
        });
        self.contents(&data, Some(Sink::Format(""))).has_subject
    }

    /// A method may stand in for one that an embedded outside type brings.
    pub(super) fn unknown_embeddings(&self, new_name: &str) -> Vec<Consequence> {
        let (program, name) = (
            self.program,
            if is_exported(self.name) {
                self.name
            } else {
                new_name
            },
        );
        if self.subject != Reflected::Method {
            return Vec::new();
        }
        let clouded = holders(program, &self.renamed)
            .into_iter()
            .filter(|&holder| {
                let value = instance(program, holder);
                let embeds = |inner: &Value| matches!(inner, Value::Instance(..));
                self.is_subject(&value, None)
                    && underlying(program, &value.clone().into()).any(embeds)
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
