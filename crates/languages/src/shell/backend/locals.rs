//! What extraction does about variables. A function sees its caller's, so nothing is passed or
//! returned, but a `local` that is still needed must stay behind, and copies must agree on names.

use recut_index::syntax::{Extraction, Fragment, Node, Variable};
use recut_index::{Code, Program, code, word_offsets};
use recut_model::{Refusal, Span};

use super::script::{Declaration, Script, runs_command};

const NEXT: &str = "Leave the declaration out of the range.";

#[derive(Default)]
pub struct Locals {
    /// For each fragment, the declarations that go before its call.
    pub kept: Vec<Vec<Code>>,
    /// What those become in the new function.
    pub replacements: Vec<(Span, Code)>,
    /// The positions of the variables that the copies name differently, and so pass.
    pub passed: Vec<usize>,
}

fn declarations<'n>(script: Script<'n>, fragment: &Fragment<'n>) -> Vec<Declaration<'n>> {
    fragment
        .statements
        .iter()
        .flat_map(Node::own)
        .filter_map(|node| script.declaration(node))
        .collect()
}

/// Whether anything but the lines themselves may use the variable that they declare.
fn is_used_outside(script: Script, fragment: &Fragment, name: &str) -> bool {
    let Some(function) = fragment.function() else {
        return true;
    };
    let is_beside = |&(file, at, _): &(_, Span, _)| {
        file == script.file && function.span.covers(at) && !fragment.span.covers(at)
    };
    script.mentions(name).iter().any(is_beside) || script.is_seen_by_functions(name, function.span)
}

fn must_stay(script: Script, fragment: &Fragment, declaration: &Declaration) -> bool {
    let is_repeated = fragment.path.iter().any(|it| it.is_loop());
    let mut operands = declaration.operands.iter();
    operands.any(|(name, operand)| {
        // With no new value, it keeps the one from the turn before.
        let keeps_value = !script.text(operand.span)[name.len()..].starts_with('=')
            || word_offsets(script.text(operand.span), name).count() > 1;
        name.is_empty() || (is_repeated && keeps_value) || is_used_outside(script, fragment, name)
    })
}

/// Refuses unless declaring the names before the lines, and assigning them in place, does the same.
fn require_splittable(
    script: Script,
    fragment: &Fragment,
    declaration: &Declaration,
) -> Result<(), Refusal> {
    let at = declaration.node.span;
    let earlier = Span::new(fragment.span.start, at.start);
    let is_read_first = |name: &str| {
        let is_target = |one: Span| {
            declaration
                .operands
                .iter()
                .any(|(_, operand)| operand.span.start == one.start)
        };
        let own = fragment.function().map_or(Span::default(), |it| it.span);
        script.mentions(name).iter().any(|&(file, one, _)| {
            file == script.file && (earlier.covers(one) || (at.covers(one) && !is_target(one)))
        }) || (script.calls_functions(Span::new(earlier.start, at.end))
            && script.is_seen_by_functions(name, own))
    };
    let options = declaration
        .head
        .split_once(' ')
        .map_or("", |(_, options)| options);
    let reason = if !fragment.statements.iter().any(|it| it.span == at) {
        "this variable is needed outside these lines, and they may not declare it"
    } else if options.contains(|c| !"-aAi ".contains(c)) {
        "this variable is needed outside these lines, and its options tie its value to its declaration"
    } else if declaration
        .operands
        .iter()
        .any(|(name, _)| name.is_empty() || is_read_first(name))
    {
        "this variable is needed outside these lines, which may use an outer one of its name first"
    } else {
        return Ok(());
    };
    Err(script.blocked(at, reason, NEXT))
}

impl Locals {
    pub fn of<'a>(program: &'a Program<'a>, extraction: &Extraction<'a>) -> Result<Self, Refusal> {
        let script = |fragment: &Fragment| Script {
            program,
            file: fragment.tree.file,
        };
        let all: Vec<_> = extraction
            .fragments
            .iter()
            .map(|it| (script(it), it, declarations(script(it), it)))
            .collect();
        let mut locals = Self {
            kept: vec![Vec::new(); all.len()],
            ..Self::default()
        };
        let mut private = Vec::new();
        for (index, first) in all[0].2.iter().enumerate() {
            let each = || {
                all.iter().filter_map(|(script, fragment, own)| {
                    Some((*script, *fragment, own.get(index)?))
                })
            };
            if !each().any(|(script, fragment, one)| must_stay(script, fragment, one)) {
                private.extend(first.operands.iter().map(|(name, _)| *name));
                continue;
            }
            for ((script, fragment, one), kept) in each().zip(&mut locals.kept) {
                require_splittable(script, fragment, one)?;
                kept.push(code![
                    one.head,
                    " ",
                    Code::join(one.operands.iter().map(|(name, _)| *name), " ")
                ]);
            }
            locals
                .replacements
                .push(assignments(all[0].0, extraction, first));
        }
        locals.match_names(program, extraction, &private)?;
        Ok(locals)
    }

    fn match_names<'a>(
        &mut self,
        program: &'a Program<'a>,
        extraction: &Extraction,
        private: &[&str],
    ) -> Result<(), Refusal> {
        let (first, all) = (&extraction.fragments[0], &extraction.fragments);
        let script = Script {
            program,
            file: first.tree.file,
        };
        for (position, variable) in first.variables.iter().enumerate() {
            let each = || all.iter().map(move |it| (it, &it.variables[position]));
            if each().all(|(_, other)| other.name == variable.name) {
                continue;
            }
            let is_seen = |(_, other): (&Fragment, &Variable)| {
                script.calls_functions(first.span) && is_seen_by_others(script, all, &other.name)
            };
            let is_temporary = |(_, other): (&Fragment, &Variable)| {
                let mut mentions = script.mentions(&other.name).into_iter();
                !other.is_input
                    && mentions.all(|(file, at, _)| {
                        all.iter()
                            .any(|it| it.tree.file == file && it.span.covers(at))
                    })
            };
            let is_plain_read = |&(at, _): &(Span, _)| {
                let (before, after) = (
                    script.text(Span::new(0, at.start)),
                    script.text(Span::new(at.end, first.span.end)),
                );
                !script.is_in_braces(at) || (before.ends_with("${") && after.starts_with('}'))
            };
            let is_own = private.contains(&variable.name.as_str()) || each().all(is_temporary);
            let can_pass = !variable.is_assigned() && variable.uses.iter().all(is_plain_read);
            if each().any(is_seen) || !(is_own || can_pass) {
                let reason = format!(
                    "the copies name `{}` differently, and a shell function can't hand a variable back",
                    variable.name
                );
                return Err(script.blocked(
                    first.span,
                    reason,
                    "Give the variables one name first.",
                ));
            }
            self.passed.extend((!is_own).then_some(position));
        }
        Ok(())
    }
}

fn is_seen_by_others(script: Script, all: &[Fragment], name: &str) -> bool {
    all.iter().all(|it| {
        script.is_seen_by_functions(
            name,
            it.function().map_or(it.span, |function| function.span),
        )
    })
}

/// A declaration as plain assignments. `local` hides the status of a substitution, and they don't.
fn assignments(script: Script, extraction: &Extraction, declaration: &Declaration) -> (Span, Code) {
    let (at, substitutions) = (
        declaration.node.span,
        super::extract::substitutions(script, extraction),
    );
    let valued = declaration
        .operands
        .iter()
        .filter(|(_, operand)| script.text(operand.span).contains('='));
    let code = Code::join(
        valued.map(|(_, operand)| script.copy(operand.span, &substitutions)),
        " ",
    );
    let next = extraction.fragments[0]
        .statements
        .iter()
        .find(|it| it.span > at);
    match next {
        Some(next)
            if code.is_empty()
                && script
                    .text(Span::new(at.end, next.span.start))
                    .trim()
                    .is_empty() =>
        {
            (Span::new(at.start, next.span.start), code)
        }
        _ if code.is_empty() => (at, ":".into()),
        _ => (
            at,
            code.then(if runs_command(script.text(at)) {
                " || true"
            } else {
                ""
            }),
        ),
    }
}
