//! Writes a function made of statements. A variable goes in by value and comes back as a result,
//! unless it must be shared, when it goes by pointer.

use recut_index::facts::Kind;
use recut_index::syntax::{
    Access, ExitKind, Extracted, Extraction, Form, Fragment, Node, Use, Variable, Varying,
};
use recut_index::{Code, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node as Syntax;

use super::outcomes::Outcomes;
use super::tree::names_in;
use super::types::{self, Ty, result_list};
use super::{FUNCTIONS, is_hidden, parsed, typing, variable_type};
use crate::exit_protocol::Protocol;
use crate::go::notes::is_exported;
use crate::go::{Go, packages};
use crate::parsed::{Parsed, ancestors, contains, enclosing, field, has_child, parts};
use crate::syntax::{field_children, span};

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
struct Crossing<'a> {
    position: usize,
    variable: &'a Variable,
    passing: Passing,
    of: Ty,
}

struct Writer<'a> {
    at: &'a Parsed<'a>,
    extraction: &'a Extraction<'a>,
    first: &'a Fragment<'a>,
    /// The top-level declaration around the statements.
    top: Syntax<'a>,
    crossings: Vec<Crossing<'a>>,
}

fn function_of<'t>(at: &'t Parsed, fragment: &Fragment) -> Option<Syntax<'t>> {
    enclosing(at.at(fragment.function()?.span), FUNCTIONS)
}

pub fn top_of(node: Syntax) -> Syntax {
    let is_top = |one: &Syntax| {
        one.parent()
            .is_some_and(|outer| outer.kind() == "source_file")
    };
    ancestors(node).find(is_top).unwrap_or(node)
}

pub fn extract(extraction: &Extraction) -> Result<Extracted, Refusal> {
    let (first, at) = (extraction.first(), &parsed(extraction.first().tree)?);
    let function = function_of(at, first)
        .ok_or_else(|| first.refuse("these lines aren't statements of a function"))?;
    let results = types::results(at, function);
    for fragment in &extraction.fragments {
        let (own, name) = (&parsed(fragment.tree)?, extraction.name);
        require_portable(own, fragment)?;
        if !packages::same_package(at.program, at.file, own.file)
            && !is_exported(name.rsplit('.').next().unwrap_or(name))
        {
            let reason = format!("`{name}` wouldn't be exported, and another package needs it");
            return Err(fragment
                .refuse(reason)
                .next("Choose a name that starts with a capital."));
        }
        let returns =
            !fragment.completes || fragment.exits.iter().any(|it| it.kind == ExitKind::Return);
        if returns
            && (results.is_none()
                || function_of(own, fragment).and_then(|it| types::results(own, it)) != results)
        {
            return Err(fragment.refuse(
                "these lines return values whose types differ between the copies, or aren't known",
            ));
        }
    }
    let mut writer = Writer {
        at,
        extraction,
        first,
        top: top_of(function),
        crossings: Vec::new(),
    };
    for (position, variable) in first.variables.iter().enumerate() {
        if at.is_local(variable.decl) && (variable.is_output || !variable.is_declared_here) {
            writer.crossings.push(writer.crossing(position, variable)?);
        }
    }
    writer.write(function, results.unwrap_or_default())
}

/// Refuses statements that depend on their place in ways that no parameter can carry.
fn require_portable(at: &Parsed, fragment: &Fragment) -> Result<(), Refusal> {
    let (tree, lines) = (fragment.tree, fragment.span);
    for (mention, decl) in at.mentions(span(top_of(at.at(lines)))) {
        let own = tree.decl(decl);
        let is_fixed =
            own.kind.is_type() || matches!(own.kind, Kind::TypeAlias | Kind::Other("constant"));
        if is_fixed && at.is_local(decl) && lines.covers(mention) != lines.covers(own.span) {
            let reason = format!(
                "`{}` is a local type or constant, which can't be passed",
                own.name
            );
            return Err(tree
                .blocked(mention, reason)
                .next("Move its declaration to the top level first."));
        }
    }
    let is_read_later = |it: &Use| it.span.start >= lines.end && !it.access.assigns();
    let mut kept = fragment
        .variables
        .iter()
        .filter(|it| it.is_declared_here && it.is_needed_after);
    if let Some(Variable { name, .. }) =
        kept.find(|it| !tree.uses(it.decl).iter().any(is_read_later))
    {
        return Err(fragment.refuse(format!(
            "`{name}` would be left assigned but never read, which doesn't compile"
        )));
    }
    let jumps = |it: &Node| {
        matches!(
            it.form,
            Form::Return | Form::Break(_) | Form::Continue(_) | Form::Throw
        )
    };
    let mut earlier = fragment.statements.iter().rev().skip(1);
    match earlier
        .find(|it| jumps(it) || (it.form == Form::Discard && it.children.iter().any(jumps)))
    {
        Some(jump) => Err(tree.blocked(jump.span, "the lines after this one can't be reached")),
        None => Ok(()),
    }
}

impl<'a> Writer<'a> {
    fn with(&self, passing: Passing) -> impl Iterator<Item = &Crossing<'a>> {
        self.crossings
            .iter()
            .filter(move |one| one.passing == passing)
    }

    fn spell(&self, of: &Ty) -> Result<String, Refusal> {
        let reason = "a type that the new function needs can't be named in this file";
        of.spell(self.at).ok_or_else(|| self.first.refuse(reason))
    }

    fn crossing(&self, position: usize, variable: &'a Variable) -> Result<Crossing<'a>, Refusal> {
        let (first, tree) = (self.first, self.first.tree);
        // A namesake that the lines declare at their own depth would be declared twice.
        let is_outermost = |other: &Variable| {
            let mut around = tree.path_to(tree.decl(other.decl).span).into_iter().rev();
            let holder = around.find(|it| {
                matches!(
                    it.form,
                    Form::Block | Form::If | Form::Loop { .. } | Form::Breakable { .. }
                )
            });
            holder.is_some_and(|it| {
                it.span.covers(first.statements[0].span) && it.form == Form::Block
            })
        };
        let is_carried = first.exits.iter().any(|it| it.carries.contains(&position));
        let mut namesakes = first
            .variables
            .iter()
            .filter(|it| it.name == variable.name && it.decl != variable.decl);
        if namesakes.any(|it| is_carried || (!variable.is_declared_here && is_outermost(it))) {
            return Err(first.refuse(format!(
                "these lines use two variables named `{}`",
                variable.name
            )));
        }
        let used_at = variable
            .uses
            .first()
            .map_or(tree.decl(variable.decl).span, |it| it.0);
        let of = variable_type(self.at, variable.decl, used_at)?;
        Ok(Crossing {
            position,
            variable,
            passing: self.passing(position, variable, &of),
            of,
        })
    }

    fn passing(&self, position: usize, variable: &Variable, of: &Ty) -> Passing {
        let (at, program) = (self.at, self.at.program);
        let is_changed = variable.is_changed();
        let is_among = |fragment: &Fragment, list| {
            parsed(fragment.tree).is_ok_and(|at| {
                let function = match list {
                    "receiver" => Some(top_of(at.at(fragment.span))),
                    _ => function_of(&at, fragment)
                        .filter(|own| contains(*own, &["defer_statement"])),
                };
                let names = function.map_or(Vec::new(), |one| names_in(one, list));
                names
                    .iter()
                    .any(|&name| at.decl(name) == Some(fragment.variables[position].decl))
            })
        };
        let mut all = self.extraction.fragments.iter();
        // After a panic, a deferred call may have the function return its results as they stand.
        let survives_panic = all.clone().any(|one| is_among(one, "result"));
        // A new method mustn't clash with another, or make its type fit an interface.
        let name = self.extraction.name;
        let is_receiver = all.all(|one| {
            is_among(one, "receiver") && packages::same_package(program, one.tree.file, at.file)
        }) && !is_exported(name)
            && program.declarations_of(&Go, name).is_empty();
        if variable.is_declared_here {
            Passing::Own
        } else if variable.must_share.is_some()
            || (is_changed && survives_panic)
            || (variable.has(Access::Mutate) && variable.is_output && !of.refers(program))
        {
            Passing::Pointer
        } else if is_receiver && !is_changed {
            Passing::Receiver
        } else if variable.is_output
            && !variable.is_input
            && !is_hidden(at, self.first.span, &of.spell(at).unwrap_or_default())
        {
            Passing::Fresh
        } else {
            Passing::Value
        }
    }

    /// The type parameters of the new function, and the arguments for them.
    fn generics(&self, reports: &[Ty]) -> Result<(String, String), Refusal> {
        let (at, program) = (self.at, self.at.program);
        let mut types = self.crossings.iter().map(|one| &one.of).chain(reports);
        let mut mentions = at.mentions(self.first.span).into_iter();
        let is_generic = types.any(|one| one.is_generic(program))
            || mentions.any(|(_, decl)| program.decl(decl).kind == Kind::TypeParameter);
        let is_one_function = self
            .extraction
            .fragments
            .iter()
            .all(|one| one.tree.file == at.file && span(self.top).covers(one.span));
        match field(self.top, "type_parameters") {
            _ if !is_generic || self.with(Passing::Receiver).next().is_some() => {
                Ok(Default::default())
            }
            Some(list) if is_one_function => {
                let names = parts(list)
                    .into_iter()
                    .flat_map(|one| field_children(one, "name"));
                let names: Vec<_> = names
                    .filter(Syntax::is_named)
                    .map(|name| at.source(name))
                    .collect();
                Ok((
                    at.source(list).to_owned(),
                    format!("[{}]", names.join(", ")),
                ))
            }
            _ => Err(self
                .first
                .refuse("these lines need type parameters that a new function can't be given")),
        }
    }

    fn write(&self, function: Syntax<'a>, results: Vec<Ty>) -> Result<Extracted, Refusal> {
        let (at, extraction, tree) = (self.at, self.extraction, self.first.tree);
        let returned = self.crossings.iter().filter(|it| {
            it.variable.is_output && !matches!(it.passing, Passing::Pointer | Passing::Receiver)
        });
        let (outputs, types) = returned.map(|it| (it.position, it.of.clone())).unzip();
        let outcomes = Outcomes::new(
            at,
            extraction,
            Protocol::of(&extraction.fragments, outputs),
            types,
            results,
        )?;
        let (generics, type_arguments) = self.generics(&outcomes.reports)?;
        let passed = || {
            self.crossings
                .iter()
                .filter(|it| matches!(it.passing, Passing::Value | Passing::Pointer))
        };
        let sign = |one: &Crossing, sign| {
            if one.passing == Passing::Pointer {
                sign
            } else {
                ""
            }
        };
        let mut edits = extraction.substitutions();
        for one in self.with(Passing::Pointer) {
            for &(used, _) in &one.variable.uses {
                edits.push(self.through_pointer(used, &one.of)?);
            }
        }
        let named = |name: Syntax| {
            let one = self
                .crossings
                .iter()
                .find(|it| Some(it.variable.decl) == at.decl(name))?;
            Some(code![sign(one, "*"), at.source(name)])
        };
        let body = outcomes.body(
            edits,
            names_in(function, "result")
                .into_iter()
                .map(named)
                .collect(),
        )?;
        let fresh = self.with(Passing::Fresh).map(|it| {
            Ok(code![
                "var ",
                it.variable.name.as_str(),
                " ",
                self.spell(&it.of)?
            ])
        });
        let body = Code::lines(
            fresh
                .chain([Ok(body)])
                .collect::<Result<Vec<_>, Refusal>>()?,
        );
        let params = passed().map(|it| {
            Ok(format!(
                "{} {}{}",
                it.variable.name,
                sign(it, "*"),
                self.spell(&it.of)?
            ))
        });
        let literals = extraction.varying.iter().map(|it| {
            Ok(format!(
                "{} {}",
                it.name,
                self.spell(&self.literal_type(it)?)?
            ))
        });
        let params = params
            .chain(literals)
            .collect::<Result<Vec<_>, Refusal>>()?;
        let results = outcomes
            .types
            .iter()
            .chain(&outcomes.reports)
            .map(|it| self.spell(it));
        let receiver = self.with(Passing::Receiver).next();
        let declared = receiver.map(|_| format!("{} ", at.source_in(self.top, "receiver")));
        let head = code![
            "\n\nfunc ",
            declared.unwrap_or_default(),
            extraction.name,
            generics
        ]
        .called(params);
        let definition = code![
            head,
            result_list(&results.collect::<Result<Vec<_>, _>>()?),
            tree.printer().block(body)
        ];
        let call = |(index, fragment): (usize, &Fragment)| {
            let name = |one: &Crossing| fragment.variables[one.position].name.as_str();
            let callee = code![
                receiver
                    .map(|it| format!("{}.", name(it)))
                    .unwrap_or_default(),
                extraction.name,
                &type_arguments
            ];
            outcomes.call(
                index,
                callee.called(
                    extraction.arguments(index, passed().map(|it| code![sign(it, "&"), name(it)])),
                ),
            )
        };
        let calls = extraction
            .fragments
            .iter()
            .enumerate()
            .map(call)
            .collect::<Result<_, _>>()?;
        Ok(Extracted {
            at: tree.commented(span(self.top)).end,
            definition,
            calls,
            is_top_level: receiver.is_none(),
        })
    }

    /// The one type that a differing literal takes from each of its places.
    fn literal_type(&self, varying: &Varying) -> Result<Ty, Refusal> {
        let values = self
            .extraction
            .fragments
            .iter()
            .zip(&varying.values)
            .map(|(it, value)| (it.tree, value.span));
        let all = values.chain(varying.places.iter().map(|&place| (self.first.tree, place)));
        let mut types = all.map(|(tree, place)| {
            parsed(tree)
                .ok()
                .and_then(|at| typing::of_literal(&at, at.at(place)))
        });
        let first = types
            .next()
            .flatten()
            .filter(|first| types.all(|it| it.as_ref() == Some(first)));
        let reason = "this literal differs between the copies, and its type isn't certain";
        first.ok_or_else(|| self.first.tree.blocked(varying.places[0], reason))
    }

    fn through_pointer(&self, used: Span, of: &Ty) -> Result<(Span, Code), Refusal> {
        let (at, name) = (self.at, self.at.copy(used, &[]));
        let node = at.at(used);
        let parent = node.parent().unwrap_or(node);
        let declares = parent
            .parent()
            .is_some_and(|one| field(one, "left") == Some(parent) && has_child(one, ":="));
        let is_head = parent.start_byte() == node.start_byte();
        Ok(match parent.kind() {
            _ if declares => {
                return Err(self
                    .first
                    .tree
                    .blocked(used, "`:=` can't assign a variable that must be shared"));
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
}
