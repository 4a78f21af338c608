//! The text of the new function and of its arguments.

use recut_index::facts::Flags;
use recut_index::linking::Loading;
use recut_index::syntax::{Extracted, Form, Fragment, Variable};
use recut_index::{Code, code};
use recut_model::{Refusal, Span};

use super::{Place, Writer, is_global};
use crate::typescript::backend::exits::{self, Exits};
use crate::typescript::backend::{terminator, types};

impl Writer<'_> {
    pub(super) fn write(&self, place: Place, parameters: Vec<Code>) -> Result<Extracted, Refusal> {
        let (program, first, name) = (self.program, self.first, self.extraction.name);
        let (source, end) = (program.file(first.file), terminator(program, first.file));
        let is_returned = |(_, variable): &(usize, &Variable)| {
            variable.is_output
                && (variable.is_declared_here
                    || (place != Place::Beside && !is_global(program, variable)))
        };
        let outputs = first
            .variables
            .iter()
            .enumerate()
            .filter(is_returned)
            .map(|(position, _)| position)
            .collect();
        let exits = Exits::new(program, self.extraction, outputs, end, self.is_typescript)?;
        let locals = if place == Place::Beside {
            Vec::new()
        } else {
            self.locals(end)
        };
        let body = Code::join(
            locals
                .into_iter()
                .chain([exits.body(self.extraction.substitutions())]),
            "\n",
        );
        let result = self
            .declared_result()
            .filter(|_| exits.is_tail())
            .unwrap_or_default();
        let parameters = Code::join(parameters, ", ");
        let (generics, type_arguments) =
            self.generics(place, &parameters, &code![&body, " ", &result]);
        let (awaits, yields) = (exits::awaits(program, first), first.has(&Form::Yield));
        let (prefix, star) = (
            if awaits { "async " } else { "" },
            if yields { "*" } else { "" },
        );
        let signature = code![generics, "(", parameters, ")", result];
        let block = code![
            " {",
            body.nested(source.indent_unit().unwrap_or("  ")),
            "\n}"
        ];
        let (at, definition, receiver) = self.definition(place, (prefix, star), signature, block);
        let operator = if yields {
            "yield* "
        } else if awaits {
            "await "
        } else {
            ""
        };
        let call = |(index, fragment): (usize, &Fragment)| {
            let callee = code![operator, receiver, name, &type_arguments];
            exits.call(
                fragment,
                code![callee, "(", self.arguments(place, index, fragment), ")"],
            )
        };
        let calls = self
            .extraction
            .fragments
            .iter()
            .enumerate()
            .map(call)
            .collect();
        Ok(Extracted {
            at,
            definition,
            calls,
            is_top_level: place == Place::TopLevel,
        })
    }

    /// Where the function goes, its text, and what stands before its name in a call.
    fn definition(
        &self,
        place: Place,
        (prefix, star): (&str, &str),
        signature: Code,
        block: Code,
    ) -> (u32, Code, &'static str) {
        let (program, first, name) = (self.program, self.first, self.extraction.name);
        let (source, end) = (program.file(first.file), terminator(program, first.file));
        match place {
            Place::TopLevel => {
                let statement = first
                    .path
                    .get(1)
                    .map_or(first.span, |statement| source.with_comments(statement.span));
                let is_module = program.top_level(first.file).loading == Loading::Live;
                let export = if self.extraction.is_shared() && is_module {
                    "export "
                } else {
                    ""
                };
                (
                    statement.end,
                    code![
                        "\n\n", export, prefix, "function", star, " ", name, signature, block
                    ],
                    "",
                )
            }
            Place::Method(member) => {
                let own = program.decl(member);
                let modifiers = [
                    if self.is_typescript { "private " } else { "" },
                    if own.is(Flags::STATIC) { "static " } else { "" },
                ]
                .concat();
                let method = code!["\n\n", modifiers, prefix, star, name, signature, block];
                (
                    source.with_comments(own.extent).end,
                    method.indented(source.indentation(own.extent.start)),
                    "this.",
                )
            }
            Place::Beside => {
                let closure = code![
                    "const ", name, " = ", prefix, signature, " =>", block, end, "\n"
                ];
                (
                    first.span.start,
                    closure.indented(source.indentation(first.span.start)),
                    "",
                )
            }
        }
    }

    fn arguments(&self, place: Place, index: usize, fragment: &Fragment) -> Code {
        let program = self.program;
        let inputs = self
            .inputs()
            .filter(|_| place != Place::Beside)
            .map(|(position, _)| Code::from(fragment.variables[position].name.as_str()));
        let literals = self
            .extraction
            .varying
            .iter()
            .map(|one| Code::copied(program, fragment.file, one.values[index].span, &[]));
        Code::join(inputs.chain(literals), ", ")
    }

    /// The type parameters that it needs, and the type arguments where a call can't infer them.
    fn generics(&self, place: Place, parameters: &Code, rest: &Code) -> (Code, String) {
        let (program, first) = (self.program, self.first);
        let outermost = match place {
            Place::TopLevel => Span::new(0, u32::MAX),
            Place::Method(member) => program.decl(member).extent,
            Place::Beside => Span::default(),
        };
        let listed = parameters.text();
        let named = types::parameters_named(
            program,
            first.file,
            first.span,
            outermost,
            format!("{listed} {}", rest.text()),
        );
        if named.is_empty() {
            return Default::default();
        }
        let names: Vec<_> = named
            .iter()
            .map(|&param| program.decl(param).name.as_str())
            .collect();
        let is_inferred = names
            .iter()
            .all(|name| recut_index::word_offsets(&listed, name).next().is_some());
        let declarations = named
            .iter()
            .map(|&param| Code::copied(program, first.file, program.decl(param).extent, &[]));
        (
            code!["<", Code::join(declarations, ", "), ">"],
            if is_inferred {
                String::new()
            } else {
                format!("<{}>", names.join(", "))
            },
        )
    }
}
