//! Writes an extracted function above the first statement that needs it. It is given the caller's
//! arguments if it reads any, after the words in which copies differ.

use recut_index::syntax::{ExitKind, Extracted, Extraction, Form, Fragment, Node};
use recut_index::{Code, Program, code};
use recut_model::{Refusal, Span};

use super::locals::Locals;
use super::script::{SENT_AWAY, Script, Status, may_fail_quietly};
use super::tree::{QUOTED, SUBSHELL, reads_status};

const NEXT: &str = "Choose other lines.";

struct Writer<'a> {
    script: Script<'a>,
    extraction: &'a Extraction<'a>,
    first: &'a Fragment<'a>,
    locals: Locals,
}

pub fn extract<'a>(
    program: &'a Program<'a>,
    extraction: &'a Extraction<'a>,
) -> Result<Extracted, Refusal> {
    let first = &extraction.fragments[0];
    for fragment in &extraction.fragments {
        require_movable(
            Script {
                program,
                file: fragment.tree.file,
            },
            fragment,
        )?;
    }
    let script = Script {
        program,
        file: first.tree.file,
    };
    Writer {
        script,
        extraction,
        first,
        locals: Locals::of(program, extraction)?,
    }
    .write()
}

fn require_movable(script: Script, fragment: &Fragment) -> Result<(), Refusal> {
    let (statements, at) = (fragment.statements, fragment.span);
    let nodes = || statements.iter().flat_map(Node::own);
    let leaves_subshell =
        |exit: &Node| nodes().any(|it| it.is(SUBSHELL) && it.span.covers(exit.span));
    let block = fragment.path.last().map_or(&[][..], |it| &it.children);
    let next = block.iter().find(|it| it.span.start >= at.end);
    let unsets_local = |node: &&Node| {
        let mut names = script
            .text(node.span)
            .strip_prefix("unset ")
            .into_iter()
            .flat_map(str::split_whitespace);
        names.any(|name| {
            fragment.variables.iter().any(|it| {
                it.name == name && !it.is_declared_here && script.program.owner(it.decl).is_some()
            })
        })
    };
    let (at, reason) = if let Some(at) = script.changes_arguments(statements) {
        (
            at,
            "this command may change the arguments or declare variables, and would do so for the new function only",
        )
    } else if let Some(at) = script.frame_variable(at) {
        (
            at,
            "this variable describes the call stack, which would be deeper",
        )
    } else if script.is_sent_away(at) {
        (at, SENT_AWAY)
    } else if script.has_frame_trap() {
        (
            at,
            "the script has an `ERR`, `RETURN` or `DEBUG` trap, which treats a function differently",
        )
    } else if let Some(exit) = fragment.exits.iter().find(|it| leaves_subshell(it.node)) {
        (
            exit.node.span,
            "this jump is in a subshell, which can't tell the caller",
        )
    } else if let Some(node) = nodes().find(unsets_local) {
        (
            node.span,
            "unsetting a caller's local would uncover an outer variable",
        )
    } else if let Some(node) = next
        .into_iter()
        .chain(statements.first())
        .find(|it| script.first_command(it).contains("PIPESTATUS"))
    {
        (node.span, "`PIPESTATUS` doesn't cross a function's edge")
    } else if fragment.function().is_none()
        && fragment.exits.iter().any(|it| it.kind == ExitKind::Return)
        && !script.may_exit_on_error()
    {
        (
            at,
            "a `return` outside a function works only if the script is sourced",
        )
    } else {
        return Ok(());
    };
    Err(script.blocked(at, reason, NEXT))
}

/// The names of the parameters for the literals that differ, which must hide no variable.
fn parameter_names(script: Script, extraction: &Extraction) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for varying in &extraction.varying {
        names.push(script.fresh(&varying.name.to_lowercase(), |name| {
            names.iter().any(|it| it == name)
        }));
    }
    names
}

pub fn substitutions(script: Script, extraction: &Extraction) -> Vec<(Span, Code)> {
    let nodes = || {
        extraction.fragments[0]
            .statements
            .iter()
            .flat_map(Node::all)
    };
    let places = extraction
        .varying
        .iter()
        .zip(parameter_names(script, extraction))
        .flat_map(|(varying, name)| {
            varying.places.iter().map(move |&at| {
                match nodes().any(|it| it.span == at && it.is(QUOTED)) {
                    true => (at, format!("${{{name}}}").into()),
                    false => (at, format!("\"${name}\"").into()),
                }
            })
        });
    places.collect()
}

impl Writer<'_> {
    fn status(&self, fragment: &Fragment) -> Status {
        let script = Script {
            file: fragment.tree.file,
            ..self.script
        };
        fragment
            .statements
            .last()
            .map_or(Status::Dropped, |last| script.status(&fragment.path, last))
    }

    fn all(&self, wanted: Status) -> bool {
        self.extraction
            .fragments
            .iter()
            .all(|it| self.status(it) == wanted)
    }

    /// Whether a `return` in the new function does what it did, as nothing follows the call.
    fn is_tail(&self) -> bool {
        self.first
            .exits
            .iter()
            .all(|it| it.kind == ExitKind::Return)
            && self.all(Status::Result)
    }

    /// Whether the function must end in `return 0`, so that `set -e` lets its call pass.
    fn hides_status(&self, has_outcome: bool) -> Result<bool, Refusal> {
        let is_risky = self.first.statements.last().is_some_and(may_fail_quietly)
            && self.script.may_exit_on_error();
        let is_needed = has_outcome || (is_risky && !self.all(Status::Result));
        if is_needed && self.first.completes && !self.all(Status::Dropped) {
            let reason = "the status of these lines is read afterwards, and a call couldn't keep it without changing where the script stops";
            return Err(self.script.blocked(self.first.span, reason, NEXT));
        }
        Ok(is_needed && is_risky && self.first.completes)
    }

    /// Each jump as a note in `outcome` for the caller: a keyword, or the status to return.
    fn jumps(&self, outcome: &str, substitutions: &[(Span, Code)]) -> Vec<(Span, Code)> {
        let exits = self.first.exits.iter().map(|exit| {
            let value = match (&exit.kind, exit.node.children.first()) {
                (ExitKind::Break(_), _) => "\"break\"".into(),
                (ExitKind::Continue(_), _) => "\"continue\"".into(),
                (_, Some(status)) => self.script.copy(status.span, substitutions),
                (_, None) => Code::from("$?"),
            };
            let mut blocks = self
                .first
                .statements
                .iter()
                .flat_map(Node::own)
                .chain(self.first.path.last().copied());
            let is_statement = blocks.any(|it| {
                it.form == Form::Block && it.children.iter().any(|one| std::ptr::eq(one, exit.node))
            });
            let (open, joint, close) = if is_statement {
                ("", "\n", "")
            } else {
                ("{ ", "; ", "; }")
            };
            (
                exit.node.span,
                code![open, outcome, "=", value, joint, "return 0", close],
            )
        });
        exits.collect()
    }

    fn follow(&self, outcome: &str) -> Code {
        let has =
            |wanted: fn(&ExitKind) -> bool| self.first.exits.iter().any(|it| wanted(&it.kind));
        let tests = [
            (
                has(|kind| matches!(kind, ExitKind::Break(_))),
                format!("\n[ \"${outcome}\" != break ] || break"),
            ),
            (
                has(|kind| matches!(kind, ExitKind::Continue(_))),
                format!("\n[ \"${outcome}\" != continue ] || continue"),
            ),
            (
                has(|kind| *kind == ExitKind::Return),
                format!("\n[ -z \"${outcome}\" ] || return \"${outcome}\""),
            ),
        ];
        Code::join(
            tests
                .into_iter()
                .filter(|(is_made, _)| *is_made)
                .map(|(_, test)| test),
            "",
        )
    }

    /// The statements that name the function's own arguments, and take them off the caller's.
    fn preamble(&self, forwards: bool) -> Vec<Code> {
        let passed = self
            .locals
            .passed
            .iter()
            .map(|&it| self.first.variables[it].name.to_string());
        let names: Vec<_> = passed
            .chain(parameter_names(self.script, self.extraction))
            .collect();
        let each = names.iter().zip(1..).map(|(name, number)| match number {
            ..=9 => format!("{name}=\"${number}\""),
            _ => format!("{name}=\"${{{number}}}\""),
        });
        let statements = [
            Some(code!["local ", Code::join(each, " ")]),
            forwards.then(|| format!("shift {}", names.len()).into()),
        ];
        statements
            .into_iter()
            .flatten()
            .filter(|_| !names.is_empty())
            .collect()
    }

    fn arguments(&self, index: usize, forwards: bool) -> Code {
        let fragment = &self.extraction.fragments[index];
        let script = Script {
            file: fragment.tree.file,
            ..self.script
        };
        let passed = self
            .locals
            .passed
            .iter()
            .map(|&it| Code::from(format!("\"${}\"", fragment.variables[it].name)));
        let literals = self.extraction.varying.iter().map(|it| {
            match (it.values[index], script.copy(it.values[index].span, &[])) {
                (value, text) if value.is(QUOTED) => code!["\"", text, "\""],
                (_, word) => word,
            }
        });
        let all = passed
            .chain(literals)
            .chain(forwards.then(|| "\"$@\"".into()));
        all.fold(Code::default(), |words, word| code![words, " ", word])
    }

    fn offset(&self) -> u32 {
        let here = self
            .extraction
            .fragments
            .iter()
            .filter(|it| it.tree.file == self.first.tree.file);
        let earliest = here.min_by_key(|it| it.span).unwrap_or(self.first);
        let source = self.script.program.file(self.first.tree.file);
        let top = earliest
            .path
            .get(1)
            .copied()
            .unwrap_or(&earliest.statements[0]);
        source
            .with_comments(top.span)
            .start
            .min(earliest.span.start)
    }

    fn write(self) -> Result<Extracted, Refusal> {
        let (script, first, name) = (self.script, self.first, self.extraction.name);
        let is_last_return =
            !first.completes && first.exits.iter().all(|it| it.kind == ExitKind::Return);
        let outcome = (!first.exits.is_empty() && !self.is_tail() && !is_last_return)
            .then(|| script.fresh("outcome", |_| false));
        let forwards = !script.arguments_read(first.statements).is_empty();
        let mut statements = self.preamble(forwards);
        if reads_status(script.first_command(&first.statements[0]))
            && (!statements.is_empty() || outcome.is_some() || !self.locals.kept[0].is_empty())
        {
            return Err(script.blocked(
                first.span,
                "these lines start by reading a status that the call would reset",
                NEXT,
            ));
        }
        let literals = substitutions(script, self.extraction);
        let mut replacements = outcome
            .as_ref()
            .map(|it| self.jumps(it, &literals))
            .unwrap_or_default();
        replacements.extend(self.locals.replacements.iter().cloned().chain(literals));
        statements.push(script.copy(first.span, &replacements));
        statements.extend(
            self.hides_status(outcome.is_some())?
                .then(|| "return 0".into()),
        );
        let calls = self
            .extraction
            .fragments
            .iter()
            .enumerate()
            .map(|(index, fragment)| {
                let keyword = if fragment.function().is_some() {
                    "local "
                } else {
                    ""
                };
                let mut lines = self.locals.kept[index].clone();
                lines.extend(outcome.as_ref().map(|it| code![keyword, it, "=\"\""]));
                let after = match &outcome {
                    Some(outcome) => self.follow(outcome),
                    None if !first.exits.is_empty() && !self.is_tail() => "\nreturn".into(),
                    None => Code::default(),
                };
                lines.push(code![name, self.arguments(index, forwards), after]);
                Code::join(lines, "\n")
            });
        let at = self.offset();
        let before = script.text(Span::new(0, at));
        let gap = if before.trim().is_empty()
            || before[before.trim_end().len()..].matches('\n').count() > 1
        {
            ""
        } else {
            "\n"
        };
        Ok(Extracted {
            at,
            definition: code![
                gap,
                name,
                "() {",
                Code::join(statements, "\n").nested(script.indent_unit()),
                "\n}\n\n"
            ],
            calls: calls.collect(),
            is_top_level: true,
        })
    }
}
