//! Writes a function made of statements, and the calls that replace them. A variable goes in by
//! value and comes back as a result, unless it must be shared, when it goes by pointer.

mod calls;
mod crossings;
pub(crate) mod portability;

use recut_index::facts::Kind;
use recut_index::syntax::{Access, Exit, ExitKind, Extracted, Extraction, Fragment, Variable};
use recut_index::{Code, Program, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node as Syntax;

use crate::go::backend::exits::{self, Leaving};
use crate::go::backend::extract::portability::require_portable;
use crate::go::backend::extract::portability::require_reachable;
use crate::go::backend::tree::names_in;
use crate::go::backend::types::{self, Ty, result_list};
use crate::go::backend::{FUNCTIONS, is_hidden, require, typing, variable_type};
use crate::go::{Go, notes::is_exported, packages};
use crate::parsed::{
    Parsed, ancestors, contains, enclosing, field, fresh, has_word, parts, parts_in,
};
use crate::syntax::{field_children, span};

const NEXT: &str = "Choose other lines.";

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Receiver,
    Value,
    Pointer,
    /// The new function declares it with `var`, as its old value isn't needed.
    Fresh,
    /// The statements declare it.
    Own,
}

/// A variable that crosses the new function's boundary.
struct Crossing {
    position: usize,
    passing: Passing,
    is_returned: bool,
    of: Ty,
}

struct Extract<'a> {
    at: &'a Parsed<'a>,
    extraction: &'a Extraction<'a>,
    first: &'a Fragment<'a>,
    /// The top-level declaration around the statements.
    top: Syntax<'a>,
    crossings: Vec<Crossing>,
    leaving: Leaving,
    /// The types of the results that report a jump.
    reports: Vec<Ty>,
}

fn function_of<'t>(at: &'t Parsed, fragment: &Fragment) -> Option<Syntax<'t>> {
    enclosing(at.at(fragment.function()?.span), FUNCTIONS)
}

fn top_of(node: Syntax) -> Syntax {
    let is_top = |one: &Syntax| {
        one.parent()
            .is_some_and(|outer| outer.kind() == "source_file")
    };
    ancestors(node).find(is_top).unwrap_or(node)
}

pub fn extract(program: &Program, extraction: &Extraction) -> Result<Extracted, Refusal> {
    let first = &extraction.fragments[0];
    let at = &require(program, first.file)?;
    let outside = || {
        at.blocked(
            first.span,
            "these lines aren't statements of a function",
            NEXT,
        )
    };
    let function = function_of(at, first).ok_or_else(outside)?;
    let results = types::results(at, function);
    for fragment in &extraction.fragments {
        let own = &require(program, fragment.file)?;
        require_portable(own, fragment)?;
        require_reachable(at, own, extraction.name)?;
        let returns = !fragment.completes
            || fragment
                .exits
                .iter()
                .any(|one| one.kind == ExitKind::Return);
        let theirs = function_of(own, fragment).and_then(|one| types::results(own, one));
        if returns && (results.is_none() || theirs != results) {
            return Err(own.blocked(
                fragment.span,
                "these lines return values whose types differ between the copies, or aren't known",
                NEXT,
            ));
        }
    }
    let results = results.unwrap_or_default();
    let leaving = Leaving::of(at, extraction, &results);
    let mut extract = Extract {
        at,
        extraction,
        first,
        top: top_of(function),
        crossings: Vec::new(),
        reports: leaving.types(&results),
        leaving,
    };
    extract.crossings = extract.find_crossings()?;
    let (generics, type_arguments) = extract.generics()?;
    let body = extract.body(function)?;
    let calls = extraction
        .fragments
        .iter()
        .enumerate()
        .map(|(index, one)| extract.replacement(index, one, &type_arguments));
    Ok(Extracted {
        at: program.file(at.file).with_comments(span(extract.top)).end,
        definition: code![
            "\n\n",
            extract.head(&generics)?,
            " {",
            body.nested("\t"),
            "\n}"
        ],
        calls: calls.collect::<Result<_, _>>()?,
        is_top_level: extract.with(Passing::Receiver).next().is_none(),
    })
}

impl Extract<'_> {
    fn refuse(&self, reason: impl Into<String>) -> Refusal {
        self.at.blocked(self.first.span, reason, NEXT)
    }

    fn with(&self, passing: Passing) -> impl Iterator<Item = &Crossing> {
        self.crossings
            .iter()
            .filter(move |one| one.passing == passing)
    }

    fn returned(&self) -> impl Iterator<Item = &Crossing> {
        self.crossings.iter().filter(|one| one.is_returned)
    }

    fn passed(&self) -> impl Iterator<Item = &Crossing> {
        self.crossings
            .iter()
            .filter(|one| matches!(one.passing, Passing::Value | Passing::Pointer))
    }

    fn variable(&self, crossing: &Crossing) -> &Variable {
        &self.first.variables[crossing.position]
    }

    fn spell(&self, of: &Ty) -> Result<String, Refusal> {
        of.spell(self.at).ok_or_else(|| {
            self.refuse("a type that the new function needs can't be named in this file")
        })
    }

    /// Text with a type in it, for a place where a variable may have the name of its package.
    fn unhidden_in(
        &self,
        at: &Parsed,
        text: Option<String>,
        place: Span,
    ) -> Result<String, Refusal> {
        let text = text.filter(|text| !is_hidden(at, place, text));
        text.ok_or_else(|| {
            self.refuse("a type that must be written here is hidden or can't be named")
        })
    }

    fn head(&self, generics: &str) -> Result<String, Refusal> {
        let at = self.at;
        let mut params = Vec::new();
        for one in self.passed() {
            let star = if one.passing == Passing::Pointer {
                "*"
            } else {
                ""
            };
            params.push(format!(
                "{} {star}{}",
                self.variable(one).name,
                self.spell(&one.of)?
            ));
        }
        for one in &self.extraction.varying {
            let each =
                one.values
                    .iter()
                    .zip(&self.extraction.fragments)
                    .map(|(value, fragment)| {
                        let own = crate::go::backend::open(at.program, fragment.file)?;
                        typing::of_literal(&own, own.at(value.span))
                    });
            let places = one
                .places
                .iter()
                .map(|&place| typing::of_literal(at, at.at(place)));
            let all: Vec<_> = each.chain(places).collect();
            let of = all[0]
                .as_ref()
                .filter(|_| all.iter().all(|other| *other == all[0]));
            let reason = "this literal differs between the copies, and its type isn't certain";
            let of = of.ok_or_else(|| at.blocked(one.places[0], reason, NEXT))?;
            params.push(format!("{} {}", one.name, self.spell(of)?));
        }
        let results = self.returned().map(|one| &one.of).chain(&self.reports);
        let results: Vec<_> = results
            .map(|one| self.spell(one))
            .collect::<Result<_, _>>()?;
        let receiver = self
            .with(Passing::Receiver)
            .next()
            .map(|_| format!("{} ", at.source_in(self.top, "receiver")));
        Ok(format!(
            "func {}{}{generics}({}){}",
            receiver.unwrap_or_default(),
            self.extraction.name,
            params.join(", "),
            result_list(&results)
        ))
    }

    fn zero(&self, of: &Ty) -> Result<Code, Refusal> {
        self.unhidden_in(self.at, of.zero(self.at), self.first.span)
            .map(Code::from)
    }

    fn body(&self, function: Syntax) -> Result<Code, Refusal> {
        let mut edits = self.extraction.substitutions();
        for one in self.with(Passing::Pointer) {
            for &(used, _) in &self.variable(one).uses {
                edits.push(self.through_pointer(used, &one.of)?);
            }
        }
        for exit in &self.first.exits {
            let values = self.at_exit(exit, function, &edits)?;
            edits.extend(values.map(|values| (exit.node.span, returning(values))));
        }
        let mut lines = Vec::new();
        for one in self.with(Passing::Fresh) {
            lines.push(format!("var {} {}", self.variable(one).name, self.spell(&one.of)?).into());
        }
        lines.push(self.at.copy(self.first.span, &edits));
        let outputs = self
            .returned()
            .map(|one| Ok(self.variable(one).name.as_str().into()));
        let last: Vec<_> = outputs
            .chain(
                self.reports
                    .iter()
                    .map(|one| self.zero(one))
                    .filter(|_| self.first.completes),
            )
            .collect::<Result<_, _>>()?;
        lines.extend((self.first.completes && !last.is_empty()).then(|| returning(last)));
        Ok(Code::join(lines, "\n"))
    }

    fn through_pointer(&self, used: Span, of: &Ty) -> Result<(Span, Code), Refusal> {
        let (at, name) = (self.at, self.at.copy(used, &[]));
        let node = at.at(used);
        let parent = node.parent().unwrap_or(node);
        let declares = parent.parent().is_some_and(|one| {
            field(one, "left") == Some(parent) && crate::parsed::has_child(one, ":=")
        });
        let is_head = parent.start_byte() == node.start_byte();
        Ok(match parent.kind() {
            _ if declares => {
                return Err(at.blocked(
                    used,
                    "`:=` can't assign a variable that must be shared",
                    NEXT,
                ));
            }
            "unary_expression" if at.source(parent).starts_with('&') => (span(parent), name),
            "selector_expression" if of.is_struct(at.program) => (used, name),
            "selector_expression"
            | "index_expression"
            | "slice_expression"
            | "call_expression"
            | "type_assertion_expression"
                if is_head =>
            {
                (used, code!["(*", name, ")"])
            }
            _ if at.text[..used.start as usize].ends_with('/') => (used, code!["(*", name, ")"]),
            _ => (used, code!["*", name]),
        })
    }

    /// What the new function returns in place of a jump. `None` if the jump can stay as it is.
    fn at_exit(
        &self,
        exit: &Exit,
        function: Syntax,
        edits: &[(Span, Code)],
    ) -> Result<Option<Vec<Code>>, Refusal> {
        let at = self.at;
        let written = if exit.kind == ExitKind::Return {
            exits::values(at, exit)
        } else {
            Vec::new()
        };
        let mut given: Vec<_> = written
            .iter()
            .map(|&one| at.copy(span(one), edits))
            .collect();
        if exit.kind == ExitKind::Return && given.is_empty() {
            for name in names_in(function, "result") {
                let crossing = self
                    .crossings
                    .iter()
                    .find(|one| Some(self.variable(one).decl) == at.decl(name));
                let crossing = crossing.ok_or_else(|| {
                    self.refuse("a bare `return` gives a result that has no name")
                })?;
                given.push(code![
                    if crossing.passing == Passing::Pointer {
                        "*"
                    } else {
                        ""
                    },
                    at.source(name)
                ]);
            }
        }
        let mut all = Vec::new();
        for one in self.returned() {
            let name = self.variable(one).name.as_str();
            all.push(if exit.carries.contains(&one.position) {
                name.into()
            } else {
                self.zero(&one.of)?
            });
        }
        match &self.leaving {
            Leaving::Failing(_) => all.extend(given.pop()),
            Leaving::Flagged(kinds) => {
                let wanted = &self.reports[..self.reports.len() - 1];
                if exit.kind != ExitKind::Return {
                    given = wanted
                        .iter()
                        .map(|one| self.zero(one))
                        .collect::<Result<_, _>>()?;
                } else if given.len() != wanted.len() {
                    return Err(at.blocked(
                        exit.node.span,
                        "this returns a call's several results, to which no other can be added",
                        NEXT,
                    ));
                }
                let number = kinds
                    .iter()
                    .position(|kind| *kind == exit.kind)
                    .unwrap_or(0)
                    + 1;
                all.extend(given);
                all.push(if kinds.len() == 1 {
                    "true".into()
                } else {
                    number.to_string().into()
                });
            }
            _ if written.is_empty() => all.extend(given),
            _ => return Ok(None),
        }
        Ok(Some(all))
    }
}

fn returning(values: Vec<Code>) -> Code {
    code![
        if values.is_empty() {
            "return"
        } else {
            "return "
        },
        Code::join(values, ", ")
    ]
}
