//! Questions about a script that all its refactorings ask: what reads its arguments, what `set -e`
//! would make of a status, and which names are free.

mod arguments;

use std::sync::LazyLock;

use recut_index::facts::{Kind, ScopeId, TextKind};
use recut_index::syntax::{Form, Node};
use recut_index::{Code, FileId, Program, word_offsets};
use recut_model::{Refusal, Span};
use regex::Regex;

use super::tree::{DECLARATION, GROUP, NEGATION, is_literal, reads_status};
use crate::shell::notes::{leading_name, notes};
use crate::shell::scoping::declared;
use crate::shell::scripts::company;

pub const SENT_AWAY: &str = "this function is handed to another shell with `export -f` or `declare -f`, where a function that it calls would be missing";

#[derive(Clone, Copy)]
pub struct Script<'a> {
    pub program: &'a Program<'a>,
    pub file: FileId,
}

/// What becomes of a statement's status.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Dropped,
    /// It is the status of its function or its script.
    Result,
    Read,
}

/// `local`, `declare` or `typeset`, where that makes variables for one function.
pub struct Declaration<'a> {
    pub node: &'a Node,
    /// The keyword with its options.
    pub head: &'a str,
    pub operands: Vec<(&'a str, &'a Node)>,
}

impl Declaration<'_> {
    pub fn has_options(&self) -> bool {
        self.head.contains(' ')
    }
}

pub fn runs_command(code: &str) -> bool {
    code.replace("$((", "").contains("$(")
        || code.contains('`')
        || code.contains("<(")
        || code.contains(">(")
}

pub fn has_effect(word: &str) -> bool {
    let expands = !is_literal(word) && word.contains('$');
    expands
        && (runs_command(word)
            || ["++", "--", "=", "?"]
                .iter()
                .any(|mark| (word.contains("${") || word.contains("$((")) && word.contains(mark)))
}

/// Whether a word always makes exactly one argument.
pub fn is_one_argument(word: &str) -> bool {
    static EXPANSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\([^()]*\)|\$\(\([^()]*\)\)").expect("the pattern is valid")
    });
    static PIECES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^(?:'[^']*'|"(?:[^"\\]|\\.)*"|[\w+=.,:/@%^-])+$"#)
            .expect("the pattern is valid")
    });
    let flat = EXPANSION.replace_all(word, "$$x");
    let spreads = flat.contains("$@")
        || flat.contains("${@")
        || flat.contains("@]")
        || flat.contains("@}")
        || flat.contains("${!");
    is_literal(word) || (PIECES.is_match(&flat) && !spreads)
}

/// Whether a statement can fail without `set -e` stopping the script, as `a && b` can.
pub fn may_fail_quietly(node: &Node) -> bool {
    match node.form {
        Form::And => true,
        Form::Block | Form::Or => node.children.last().is_some_and(may_fail_quietly),
        Form::If | Form::Choice { .. } | Form::Loop { .. } => node
            .children
            .iter()
            .skip(
                if node.children.len() == 4 && node.form != (Form::Choice { exhaustive: false }) {
                    2
                } else {
                    1
                },
            )
            .any(may_fail_quietly),
        _ => node.is(NEGATION) || (node.is(GROUP) && node.children.iter().any(may_fail_quietly)),
    }
}

impl<'a> Script<'a> {
    pub fn text(&self, span: Span) -> &'a str {
        span.of(&self.program.file(self.file).text)
    }

    pub fn copy(&self, span: Span, replacements: &[(Span, Code)]) -> Code {
        Code::copied(self.program, self.file, span, replacements)
    }

    pub fn indent_unit(&self) -> &'a str {
        self.program.file(self.file).indent_unit().unwrap_or("  ")
    }

    pub fn blocked(&self, at: Span, reason: impl Into<String>, next: &str) -> Refusal {
        self.program.blocked(self.file, at.start, reason, next)
    }

    /// The files that may share its process.
    fn company(&self) -> Vec<FileId> {
        company(self.program, self.file).files.to_vec()
    }

    fn company_matches(&self, pattern: &Regex) -> bool {
        self.company()
            .into_iter()
            .any(|file| pattern.is_match(&self.program.file(file).text))
    }

    /// A file with no `#!` line is run or sourced under options that aren't known.
    pub fn may_exit_on_error(&self) -> bool {
        static OPTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)(?:\bset|^#!.*) +(?:[-+]\w+ +(?:\w+ +)?)*-[a-zA-Z]*e|errexit")
                .expect("the pattern is valid")
        });
        let first = self
            .program
            .file(self.file)
            .text
            .lines()
            .next()
            .unwrap_or_default();
        !first.starts_with("#!")
            || self.program.path(self.file).ends_with(".bats")
            || self.company_matches(&OPTION)
    }

    /// Traps that a function doesn't inherit, or that each function sets off.
    pub fn has_frame_trap(&self) -> bool {
        static TRAP: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^[^#\n]*(?:\btrap\b.*|['\x22]) (?:ERR|RETURN|DEBUG)\b")
                .expect("the pattern is valid")
        });
        self.company_matches(&TRAP)
    }

    /// Whether the function at `span` is handed to another shell, which gets none that it calls.
    pub fn is_sent_away(&self, span: Span) -> bool {
        static SENDS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\b(?:export|declare|typeset) +(?:-\w+ +)*-\w*f\w*((?: +[-\w:.]+)+)")
                .expect("the pattern is valid")
        });
        let decls = self.program.facts(self.file).decls.iter();
        let mut around = decls.filter(|it| it.kind == Kind::Function && it.extent.covers(span));
        around.any(|function| {
            let files = self.company().into_iter();
            let lines = files.flat_map(|file| self.program.file(file).text.lines());
            // With its output thrown away, `declare -f` only asks whether the function exists.
            let asks = |line: &str| line.contains("/dev/null") && !line.contains("export ");
            lines
                .filter(|line| !asks(line) || line.contains("$("))
                .flat_map(|line| SENDS.captures_iter(line))
                .any(|names| names[1].split(' ').any(|it| it == function.name))
        })
    }

    /// Where a function's place on the call stack is read.
    pub fn frame_variable(&self, within: Span) -> Option<Span> {
        let mut refs = self.program.facts(self.file).refs.iter();
        refs.find(|it| {
            within.covers(it.span)
                && matches!(
                    it.name.as_str(),
                    "FUNCNAME" | "BASH_LINENO" | "BASH_SOURCE" | "BASH_ARGV"
                )
        })
        .map(|it| it.span)
    }

    /// The commands among some statements that have one of these names.
    pub fn commands<'n>(&self, statements: &'n [Node], names: &[&str]) -> Vec<&'n Node> {
        let is_named = |node: &&Node| {
            node.form == Form::Call
                && node
                    .children
                    .first()
                    .is_some_and(|name| names.contains(&self.text(name.span)))
        };
        statements
            .iter()
            .flat_map(Node::own)
            .filter(is_named)
            .collect()
    }

    /// What becomes of the status of `statement`, which is in the last block of `path`.
    pub fn status(&self, path: &[&Node], statement: &Node) -> Status {
        let (mut inner, mut is_repeated) = (statement, false);
        for &outer in path.iter().rev() {
            let position = outer
                .children
                .iter()
                .position(|it| std::ptr::eq(it, inner))
                .unwrap_or(0);
            match (&outer.form, outer.children.get(position + 1)) {
                (Form::Block, Some(next)) if reads_status(self.first_command(next)) => {
                    return Status::Read;
                }
                (Form::Block, Some(_)) => return Status::Dropped,
                (Form::Block, None) => {}
                (Form::Function, _) => break,
                (Form::If | Form::Choice { .. }, _) if position > 0 => {}
                (Form::Loop { .. }, _) if position == 2 => is_repeated = true,
                _ if outer.is(GROUP) => {}
                _ => return Status::Read,
            }
            inner = outer;
        }
        if is_repeated {
            Status::Read
        } else {
            Status::Result
        }
    }

    /// The part of a statement that runs before anything else has set the status.
    pub fn first_command(&self, statement: &Node) -> &'a str {
        match (&statement.form, statement.children.first()) {
            (Form::Function, _) => "",
            (Form::If | Form::And | Form::Or, Some(first)) => self.first_command(first),
            _ => self.text(statement.span),
        }
    }

    pub fn declaration<'n>(&self, node: &'n Node) -> Option<Declaration<'n>>
    where
        'a: 'n,
    {
        (node.is(DECLARATION)).then_some(())?;
        let keyword = leading_name(self.text(node.span));
        let operands = node
            .children
            .iter()
            .filter(|it| !self.text(it.span).starts_with(['-', '+']));
        let operands: Vec<_> = operands
            .map(|it| (leading_name(self.text(it.span)), it))
            .collect();
        let head = self
            .text(Span::new(
                node.span.start,
                operands
                    .first()
                    .map_or(node.span.end, |(_, it)| it.span.start),
            ))
            .trim_end();
        let is_local = matches!(keyword, "local" | "declare" | "typeset")
            && !head[keyword.len()..].contains(['g', 'f', 'F', 'p']);
        is_local.then_some(Declaration {
            node,
            head,
            operands,
        })
    }

    /// Where the variables of this name are, in every file that may share the process.
    pub fn mentions(&self, name: &str) -> Vec<(FileId, Span, ScopeId)> {
        let mut all = Vec::new();
        for file in self.company() {
            let facts = self.program.facts(file);
            all.extend(
                facts
                    .refs
                    .iter()
                    .filter(|it| it.name == name)
                    .map(|it| (file, it.span, it.scope)),
            );
            for &id in facts
                .named(name)
                .iter()
                .filter(|&&id| facts[id].kind == Kind::Variable)
            {
                let scope = notes(self.program, file).assigned_in.get(&id).copied();
                all.push((file, facts[id].span, scope.unwrap_or(facts[id].scope)));
            }
        }
        all
    }

    /// Whether a function other than `own` may see the variable, having no local of that name.
    pub fn is_seen_by_functions(&self, name: &str, own: Span) -> bool {
        self.mentions(name).into_iter().any(|(file, at, scope)| {
            let facts = self.program.facts(file);
            let is_hidden = facts
                .named_in(scope, name)
                .any(|id| facts[id].span == at || facts[id].visible_from <= at.start);
            scope != ScopeId::FILE && !(file == self.file && own.covers(at)) && !is_hidden
        })
    }

    /// Whether statements may run a function of the script's.
    pub fn calls_functions(&self, within: Span) -> bool {
        let (facts, notes) = (
            self.program.facts(self.file),
            notes(self.program, self.file),
        );
        let mut calls = notes
            .calls
            .iter()
            .map(|&id| &facts[id])
            .filter(|it| within.covers(it.span));
        calls.any(|it| !declared(self.program, self.file, &it.name, true).is_empty())
            || notes
                .lookups
                .iter()
                .any(|it| within.covers(it.pattern.span))
    }

    /// `wanted`, numbered if a variable has that name or `is_taken` says so.
    pub fn fresh(&self, wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let is_in_code = |name: &str, file: FileId| {
            let source = self.program.file(file);
            word_offsets(&source.text, name).any(|at| {
                source
                    .facts
                    .text_at(at as u32)
                    .is_some_and(|it| it.kind == TextKind::Code)
            })
        };
        let is_free = |name: &String| {
            self.mentions(name).is_empty()
                && !is_taken(name)
                && !self
                    .company()
                    .into_iter()
                    .any(|file| is_in_code(name, file))
        };
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        std::iter::once(wanted.to_owned())
            .chain(numbered)
            .find(is_free)
            .unwrap_or_default()
    }
}
