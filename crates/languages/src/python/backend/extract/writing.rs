//! The text of the new function and of its call.

use recut_index::facts::Flags;
use recut_index::syntax::{Extracted, Form, Fragment};
use recut_index::{Code, code};
use recut_model::Refusal;

use super::{Place, Writer};
use crate::python::backend::annotations::Annotations;
use crate::python::backend::exits::Exits;
use crate::python::backend::indent_unit;

const LINE_WIDTH: usize = 88;

/// `head(items)tail`, with an item on each line if one line is too short for them.
fn listed(head: Code, items: Vec<Code>, tail: &str, margin: usize, unit: &str) -> Code {
    let line = code![&head, "(", Code::join(&items, ", "), ")", tail];
    match margin + line.text().len() <= LINE_WIDTH || items.is_empty() {
        true => line,
        false => code![
            head,
            "(",
            Code::join(items, ",\n").then(",").nested(unit),
            "\n)",
            tail
        ],
    }
}

impl<'a> Writer<'a> {
    fn result(&self, annotations: &Annotations, exits: &Exits) -> Option<String> {
        match exits.outputs[..] {
            _ if self.first.has(&Form::Yield) => None,
            _ if exits.is_tail && exits.has_value => annotations.result(),
            _ if exits.is_tail => Some("None".to_owned()),
            _ if exits.is_test() => Some("bool".to_owned()),
            _ if exits.has_jumps() => None,
            [] => Some("None".to_owned()),
            [only] => annotations.variable(only),
            _ => {
                let each: Option<Vec<_>> = exits
                    .outputs
                    .iter()
                    .map(|&it| annotations.variable(it))
                    .collect();
                Some(format!("tuple[{}]", each?.join(", ")))
            }
        }
    }

    pub(super) fn write(&self, place: Place, shared: Vec<Code>) -> Result<Extracted, Refusal> {
        let (program, extraction, first) = (self.program, self.extraction, self.first);
        let (unit, at) = (indent_unit(program, first.file), self.offset(place));
        let is_own = |position: &usize| {
            !self.is_global(*position)
                && (place != Place::Beside || first.variables[*position].is_declared_here)
        };
        let positions = || (0..first.variables.len()).filter(is_own);
        let receiver = self
            .method(first)
            .filter(|_| matches!(place, Place::Method(_)));
        let inputs: Vec<_> = positions()
            .filter(|&it| {
                first.variables[it].is_input && receiver.is_none_or(|(_, own)| own != Some(it))
            })
            .collect();
        let exits = Exits::new(
            program,
            extraction,
            positions()
                .filter(|&it| first.variables[it].is_output)
                .collect(),
        )?;
        let top = if place == Place::TopLevel {
            at
        } else {
            self.offset(Place::TopLevel)
        };
        let annotations = Annotations::of(program, extraction, top);
        let parameters = self.parameters(place, &inputs, annotations.as_ref());
        let result = annotations
            .as_ref()
            .and_then(|all| self.result(all, &exits));
        let tail = result.map_or(":".to_owned(), |it| format!(" -> {it}:"));
        let head = code![
            if first.has(&Form::Await) {
                "async def "
            } else {
                "def "
            },
            extraction.name
        ];
        let body = Code::join(
            shared
                .into_iter()
                .chain([exits.body(extraction.substitutions())]),
            "\n",
        );
        let margin = self.margin(place);
        let function = code![
            listed(head, parameters, &tail, margin.len(), unit),
            body.nested(unit)
        ];
        let calls = extraction
            .fragments
            .iter()
            .enumerate()
            .map(|(index, fragment)| {
                let call = exits.call(fragment, self.call(place, index, &inputs));
                Code::join(self.kept_globals(fragment).into_iter().chain([call]), "\n")
            });
        Ok(Extracted {
            at,
            definition: self.spaced(place, at, function).indented(margin),
            calls: calls.collect(),
            is_top_level: place == Place::TopLevel,
        })
    }

    fn parameters(
        &self,
        place: Place,
        inputs: &[usize],
        annotations: Option<&Annotations>,
    ) -> Vec<Code> {
        let (extraction, first) = (self.extraction, self.first);
        let typed = |name: &str, written: Option<String>| {
            code![
                name,
                written.map(|it| format!(": {it}")).unwrap_or_default()
            ]
        };
        let mut parameters: Vec<_> = self
            .receiver(place, first)
            .map(Code::from)
            .into_iter()
            .collect();
        parameters.extend(inputs.iter().map(|&it| {
            typed(
                &first.variables[it].name,
                annotations.and_then(|all| all.variable(it)),
            )
        }));
        parameters.extend(
            extraction
                .varying
                .iter()
                .map(|it| typed(&it.name, annotations.and_then(|all| all.literal(it)))),
        );
        parameters
    }

    fn receiver(&self, place: Place, fragment: &Fragment) -> Option<&'a str> {
        let (method, _) = self
            .method(fragment)
            .filter(|_| matches!(place, Place::Method(_)))?;
        Some(
            &self
                .program
                .decl(method.with(self.program.decl(method).params[0]))
                .name,
        )
    }

    fn margin(&self, place: Place) -> &'a str {
        let source = self.program.file(self.first.file);
        match place {
            Place::TopLevel => "",
            Place::Method(method) => source.indentation(self.program.decl(method).extent.start),
            Place::Beside => source.indentation(self.first.statements[0].span.start),
        }
    }

    /// The definition with the blank lines that PEP 8 puts around it.
    fn spaced(&self, place: Place, at: u32, function: Code) -> Code {
        match place {
            Place::Method(method) if self.program.decl(method).is(Flags::STATIC) => {
                code!["\n\n@classmethod\n", function]
            }
            Place::Method(_) => code!["\n\n", function],
            Place::Beside => code![function, "\n\n"],
            Place::TopLevel => {
                let before = &self.program.file(self.first.file).text[..at as usize];
                let breaks = before[before.trim_end().len()..].matches('\n').count();
                let missing = if breaks == 0 {
                    0
                } else {
                    3_usize.saturating_sub(breaks)
                };
                code!["\n".repeat(missing), function, "\n\n\n"]
            }
        }
    }

    fn call(&self, place: Place, index: usize, inputs: &[usize]) -> Code {
        let (program, fragment) = (self.program, &self.extraction.fragments[index]);
        let operator = match (fragment.has(&Form::Yield), fragment.has(&Form::Await)) {
            (true, _) => "yield from ",
            (_, true) => "await ",
            _ => "",
        };
        let receiver = self
            .receiver(place, fragment)
            .map(|name| format!("{name}."));
        let variables = inputs
            .iter()
            .map(|&it| Code::from(fragment.variables[it].name.as_str()));
        let literals = self
            .extraction
            .varying
            .iter()
            .map(|it| Code::copied(program, fragment.file, it.values[index].span, &[]));
        let margin = program
            .file(fragment.file)
            .indentation(fragment.span.start)
            .len();
        let head = code![operator, receiver.unwrap_or_default(), self.extraction.name];
        listed(
            head,
            variables.chain(literals).collect(),
            "",
            margin + 16,
            indent_unit(program, fragment.file),
        )
    }
}
