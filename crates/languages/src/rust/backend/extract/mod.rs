//! Writes a function made of statements, and the calls that replace them.

mod head;
mod obstacles;

use recut_index::facts::Kind;
use recut_index::syntax::{Extracted, Extraction, Fragment, Variable};
use recut_index::{Code, Program, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node;

use crate::parsed::{
    Parsed, ancestors, descendants, enclosing, field, has_word, is_listed, parts, parts_in,
};
use crate::rust::Rust;
use crate::rust::backend::exits::Leaving;
use crate::rust::backend::passing::{self, Input, Passing};
use crate::rust::backend::types::{SCALARS, Ty, written};
use crate::rust::backend::{
    attributes_of, drops, function_of, inference, require, typing, variable_type,
};
use crate::syntax::span;

const NEXT: &str = "Choose other lines.";

/// One fragment's plan. Copies can share a function only if theirs give it one signature.
struct Extract<'a> {
    at: &'a Parsed<'a>,
    fragment: &'a Fragment<'a>,
    function: Node<'a>,
    /// The `impl` or the trait that holds the function.
    holder: Option<Node<'a>>,
    receiver: Option<Input>,
    inputs: Vec<Input>,
    leaving: Leaving<'a>,
}

pub fn extract(program: &Program, extraction: &Extraction) -> Result<Extracted, Refusal> {
    let files: Vec<_> = extraction
        .fragments
        .iter()
        .map(|one| require(program, one.tree.file))
        .collect::<Result<_, _>>()?;
    let plans: Vec<_> = files
        .iter()
        .zip(&extraction.fragments)
        .map(|(at, one)| Extract::of(at, one))
        .collect::<Result<_, _>>()?;
    let first = &plans[0];
    if plans.len() > 1 && first.function.parent().and_then(function_of).is_some() {
        return Err(first.refuse(
            "the first copy is in a nested function, where the others couldn't call a new one",
        ));
    }
    let signature = first.signature(extraction, 0)?;
    for (index, other) in plans.iter().enumerate().skip(1) {
        let place = |plan: &Extract| {
            let module = enclosing(plan.function, &["mod_item"]).map(span);
            let holder = plan.holder.map(span).filter(|_| signature.is_member);
            // Only a free function at the top of its file is imported by another.
            let is_inner = module.is_some() || holder.is_some();
            (
                is_inner.then_some(plan.at.file),
                module,
                holder,
                plan.conditions().concat(),
            )
        };
        if other.signature(extraction, index)?.types != signature.types
            || place(other) != place(first)
            || other.leaving.is_final != first.leaving.is_final
        {
            return Err(other.refuse(
                "the copies need functions with different signatures, or in different places",
            ));
        }
    }
    let (at, definition) = first.definition(extraction, &signature)?;
    let calls = plans
        .iter()
        .enumerate()
        .map(|(index, plan)| plan.replacement(extraction, index, &signature));
    Ok(Extracted {
        at,
        definition,
        calls: calls.collect::<Result<_, _>>()?,
        is_top_level: !signature.is_member,
    })
}

struct Signature {
    /// From the name to the body.
    text: String,
    /// The same without the parameters' names.
    types: Vec<String>,
    turbofish: String,
    is_member: bool,
}

fn tuple(parts: &[String]) -> String {
    match parts {
        [only] => only.clone(),
        all => format!("({})", all.join(", ")),
    }
}

impl<'a> Extract<'a> {
    fn of(at: &'a Parsed<'a>, fragment: &'a Fragment<'a>) -> Result<Self, Refusal> {
        let outside = || {
            at.blocked(
                fragment.span,
                "these lines aren't statements of a function",
                NEXT,
            )
        };
        let block = at.at(fragment.block().span);
        let function = function_of(block).ok_or_else(outside)?;
        let mut own = Self {
            at,
            fragment,
            function,
            holder: function
                .parent()
                .and_then(|list| list.parent())
                .filter(|one| is_listed("impl_item trait_item", one.kind())),
            receiver: None,
            inputs: Vec::new(),
            leaving: Leaving::of(at, fragment)?,
        };
        own.require_portable(block)?;
        for (position, variable) in fragment.variables.iter().enumerate() {
            let is_variable = at.is_local(variable.decl)
                && matches!(
                    at.program.decl(variable.decl).kind,
                    Kind::Variable | Kind::Parameter
                );
            match is_variable && !variable.is_declared_here {
                true if variable.name == "self" => {
                    own.receiver = Some(passing::input(at, fragment, position)?)
                }
                true => own.inputs.push(passing::input(at, fragment, position)?),
                false if is_variable => own.require_same_drop(block, variable)?,
                false => {}
            }
        }
        Ok(own)
    }

    fn refuse(&self, reason: impl Into<String>) -> Refusal {
        self.at.blocked(self.fragment.span, reason, NEXT)
    }

    fn outputs(&self) -> impl Iterator<Item = &Variable> {
        self.fragment
            .variables
            .iter()
            .filter(|one| one.is_declared_here && one.is_output)
    }

    fn spell(&self, of: &Ty) -> Result<String, Refusal> {
        of.spell(self.at, self.fragment.span).ok_or_else(|| {
            self.refuse(
                "a type that the new function needs isn't known, or can't be named in this module",
            )
        })
    }

    /// The attributes that decide whether the function is compiled, and which lints it allows.
    fn conditions(&self) -> Vec<&'a str> {
        let mut all: Vec<_> = self
            .holder
            .into_iter()
            .chain([self.function])
            .flat_map(|item| attributes_of(self.at, item))
            .collect();
        let is_lone_test =
            all.contains(&"#[test]") && enclosing(self.function, &["mod_item"]).is_none();
        all.retain(|one| one.starts_with("#[cfg(") || one.starts_with("#[allow("));
        all.extend(is_lone_test.then_some("#[cfg(test)]"));
        all
    }

    fn body(&self, extraction: &Extraction) -> Result<Code, Refusal> {
        let (at, mut edits) = (self.at, extraction.substitutions());
        for input in self.inputs.iter().chain(&self.receiver) {
            edits.extend(passing::dereferences(
                at,
                &self.fragment.variables[input.position],
                input,
            ));
        }
        for one in self.outputs().filter(|one| {
            one.uses
                .iter()
                .filter(|(_, access)| access.changes())
                .count()
                == 1
                && one.uses.len() == 1
        }) {
            let start = at.program.decl(one.decl).span.start;
            edits.extend(
                at.text[..start as usize]
                    .ends_with("let mut ")
                    .then(|| (Span::new(start - 4, start), Code::default())),
            );
        }
        let names: Vec<_> = self.outputs().map(|one| one.name.to_string()).collect();
        let body = self.leaving.body(self.fragment, &tuple(&names), edits)?;
        let imports = self
            .imports()
            .into_iter()
            .filter(|&one| self.needs_import(one));
        Ok(Code::lines(
            imports
                .map(|one| Code::from(at.source(one)).then("\n"))
                .chain([body]),
        ))
    }

    /// The new function, and where it goes.
    fn definition(
        &self,
        extraction: &Extraction,
        signature: &Signature,
    ) -> Result<(u32, Code), Refusal> {
        let (at, source) = (self.at, self.at.program.file(self.at.file));
        let unit = source.indent_unit().unwrap_or("    ");
        let is_constant = parts(self.function)
            .iter()
            .any(|one| one.kind() == "function_modifiers" && has_word(at.source(*one), "const"));
        let attributes: String = self
            .conditions()
            .iter()
            .map(|one| format!("{one}\n"))
            .collect();
        let mut own = code![
            attributes,
            if extraction.is_shared() {
                "pub(crate) "
            } else {
                ""
            },
            if is_constant { "const fn " } else { "fn " },
            &signature.text,
            " {",
            self.body(extraction)?.nested(unit),
            "\n}"
        ];
        let mut after = self.holder.unwrap_or(self.function);
        if let Some(holder) = self.holder.filter(|_| signature.is_member) {
            let is_local = is_of_own_crate(at, holder);
            if !at
                .program
                .declarations_of(&Rust, extraction.name)
                .is_empty()
                || has_word(at.text, extraction.name)
            {
                return Err(self.refuse(format!(
                    "a method named `{}` might take the place of another",
                    extraction.name
                )));
            }
            let is_constrained = parts_in(holder, "type_parameters").iter().all(|&one| {
                has_word(
                    at.source_in(holder, "type"),
                    at.source(field(one, "name").unwrap_or(one))
                        .trim_start_matches('\''),
                )
            });
            let names_associated = |code: &Code| {
                descendants(holder)
                    .filter(|one| one.kind() == "type_item")
                    .any(|one| {
                        code.text()
                            .contains(&format!("Self::{}", at.source_in(one, "name")))
                    })
            };
            match field(holder, "trait") {
                None if holder.kind() == "impl_item" => after = self.function,
                Some(_) if is_local && is_constrained && !names_associated(&own) => {
                    own = in_own_impl(at, holder, own.nested(unit));
                }
                _ => {
                    return Err(self
                        .refuse("these lines need `Self`, and no method can be added to it here"));
                }
            }
        }
        Ok((
            source.with_comments(span(after)).end,
            code!["\n\n", own].indented(source.indentation(span(after).start)),
        ))
    }

    fn replacement(
        &self,
        extraction: &Extraction,
        index: usize,
        signature: &Signature,
    ) -> Result<Code, Refusal> {
        let argument = |input: &Input| {
            let borrow = match input.passing {
                Passing::Value => "",
                Passing::Shared => "&",
                Passing::Exclusive => "&mut ",
            };
            code![
                borrow,
                self.fragment.variables[input.position].name.as_str()
            ]
        };
        let owner = match &self.receiver {
            Some(_) => "self.",
            None if signature.is_member => "Self::",
            None => "",
        };
        let arguments = extraction.arguments(index, self.inputs.iter().map(argument));
        let call = code![owner, extraction.name, &signature.turbofish].called(arguments);
        let binding = |one: &Variable| match one.is_needed_after {
            true => format!(
                "{}{}",
                if one.is_changed_after
                    || (crate::rust::backend::is_mutable(self.at, one.decl)
                        && matches!(typing::of_variable(self.at, one.decl), Ty::Ref(..)))
                {
                    "mut "
                } else {
                    ""
                },
                one.name
            ),
            false => "_".to_owned(),
        };
        let bindings: Vec<_> = self.outputs().map(binding).collect();
        self.leaving
            .replacement(self.fragment, call, &tuple(&bindings))
    }
}

/// Whether the type that an `impl` is for can be given methods here.
fn is_of_own_crate(at: &Parsed, holder: Node) -> bool {
    field(holder, "type").is_some_and(|one| {
        let decl = written(at, one).named().and_then(|named| named.decl);
        let package = |file| {
            at.program
                .path(file)
                .rsplit_once("src/")
                .map(|(folder, _)| folder)
        };
        decl.is_some_and(|decl| {
            at.program.decl(decl).kind != Kind::TypeParameter
                && package(decl.file) == package(at.file)
        })
    })
}

/// An inherent `impl` with the head of `holder`.
fn in_own_impl(at: &Parsed, holder: Node, method: Code) -> Code {
    let generics = at.source_in(holder, "type_parameters");
    let bounds = parts(holder)
        .into_iter()
        .find(|one| one.kind() == "where_clause")
        .map(|one| code![" ", at.copy(span(one), &[])]);
    let conditions: String = attributes_of(at, holder)
        .iter()
        .filter(|one| one.starts_with("#[cfg("))
        .map(|one| format!("{one}\n"))
        .collect();
    code![
        conditions,
        "impl",
        generics,
        " ",
        at.source_in(holder, "type"),
        bounds.unwrap_or_default(),
        " {",
        method,
        "\n}"
    ]
}
