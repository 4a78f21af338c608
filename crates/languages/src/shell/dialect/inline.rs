//! Replaces a call by the function's commands. Its numbers become the call's words, or variables
//! that hold them, and its locals get names that nothing else has.

use recut_index::facts::TextKind;
use recut_index::outline::{Expansion, Form, Node};
use recut_index::{Code, Program, code, word_offsets};
use recut_model::{Refusal, Span};

use super::outline::{GROUP, SUBSHELL, is_literal, reads_status};
use super::script::{Script, has_effect, is_one_argument, may_fail_quietly, runs_command};
use crate::shell::notes::leading_name;

const KEEP: &str = "Keep the function.";

struct Inliner<'a> {
    home: Script<'a>,
    caller: Script<'a>,
    expansion: &'a Expansion<'a>,
    body: &'a Node,
    words: Vec<Span>,
    is_in_function: bool,
    /// Statements that go before the body.
    bindings: Vec<Code>,
    replacements: Vec<(Span, Code)>,
    introduced: Vec<String>,
}

pub fn expand<'a>(
    program: &'a Program<'a>,
    expansion: &'a Expansion<'a>,
) -> Result<(Span, Code), Refusal> {
    let (home, caller) = (
        Script {
            program,
            file: expansion.function.file,
        },
        Script {
            program,
            file: expansion.file,
        },
    );
    let body = expansion
        .definition
        .body()
        .filter(|it| it.form == Form::Block && !it.children.is_empty());
    let body = body.ok_or_else(|| {
        home.blocked(
            expansion.definition.span,
            "the function's body isn't a plain `{ … }`",
            KEEP,
        )
    })?;
    let mut inliner = Inliner {
        home,
        caller,
        expansion,
        body,
        words: program.facts(expansion.file)[expansion.call]
            .args
            .iter()
            .map(|it| it.span)
            .collect(),
        is_in_function: expansion.path.iter().any(|it| it.form == Form::Function),
        bindings: Vec::new(),
        replacements: expansion.respellings.to_vec(),
        introduced: Vec::new(),
    };
    inliner.require_movable()?;
    inliner.require_plain_call()?;
    inliner.pass_arguments()?;
    inliner.rename_locals()?;
    Ok(inliner.place())
}

impl<'a> Inliner<'a> {
    fn call(&self) -> &'a Node {
        self.expansion.path[self.expansion.path.len() - 1]
    }

    fn parent(&self) -> &'a Node {
        self.expansion.path[self.expansion.path.len().saturating_sub(2)]
    }

    fn require_movable(&self) -> Result<(), Refusal> {
        let (home, body) = (self.home, self.body);
        let is_in_loop = |jump: &Node| {
            body.own()
                .any(|it| matches!(it.form, Form::Loop { .. }) && it.span.covers(jump.span))
        };
        let leaves = |node: &&Node| match node.form {
            Form::Return | Form::Tied(_) | Form::Unmodelled(_) | Form::Function => true,
            Form::Break(_) | Form::Continue(_) => !is_in_loop(node),
            _ => false,
        };
        let is_tested = self.expansion.path.windows(2).rev().take(1).any(|pair| {
            matches!(pair[0].form, Form::If | Form::And | Form::Or | Form::Not)
                && std::ptr::eq(&pair[0].children[0], pair[1])
        });
        let (at, reason) = if let Some(node) = body.own().find(leaves) {
            (
                node.span,
                "this would mean something else outside the function",
            )
        } else if let Some(at) = home.changes_arguments(&body.children) {
            (
                at,
                "this command would change, or read, the caller's arguments instead",
            )
        } else if let Some(at) = home.frame_variable(body.span) {
            (at, "this variable describes the call stack")
        } else if home.has_frame_trap() {
            (
                body.span,
                "the script has an `ERR`, `RETURN` or `DEBUG` trap, which treats a function differently",
            )
        } else if reads_status(home.first_command(&body.children[0])) {
            (
                body.span,
                "the function starts by reading its caller's status",
            )
        } else if may_fail_quietly(body) && !is_tested && self.caller.may_exit_on_error() {
            (
                body.span,
                "under `set -e` the call stops the script if its last test fails, and the test alone wouldn't",
            )
        } else {
            return Ok(());
        };
        Err(home.blocked(at, reason, KEEP))
    }

    fn require_plain_call(&self) -> Result<(), Refusal> {
        let (caller, call) = (self.caller, self.call());
        let facts = &caller.program.facts(caller.file)[self.expansion.call];
        let is_redirected =
            self.parent().binds == GROUP || call.children.len() > self.words.len() + 1;
        let words = || self.words.iter().map(|&it| caller.text(it));
        let reason = if call
            .children
            .first()
            .is_none_or(|name| name.span.start != call.span.start)
        {
            "this call has variables or a redirection before its name"
        } else if facts.args.iter().any(|it| it.spread) || !words().all(is_one_argument) {
            "a word of this call may be any number of arguments"
        } else if words().any(reads_status)
            || caller
                .text(Span::new(call.span.end, self.expansion.path[0].span.end))
                .contains("PIPESTATUS")
        {
            "the status that is read here, or after the call, would be another command's"
        } else if is_redirected && words().any(runs_command) {
            "an argument runs a command, which the redirection would then cover too"
        } else {
            return Ok(());
        };
        Err(caller.blocked(call.span, reason, KEEP))
    }

    fn fresh(&mut self, wanted: &str) -> String {
        let earlier: Vec<_> = self
            .expansion
            .inner
            .iter()
            .filter(|(at, _)| self.call().span.covers(*at))
            .map(|(_, code)| code.text())
            .collect();
        let name = self.caller.fresh(wanted, |name| {
            self.introduced.iter().any(|it| it == name)
                || earlier
                    .iter()
                    .any(|code| word_offsets(code, name).next().is_some())
        });
        self.introduced.push(name.clone());
        name
    }

    /// The variable or number that a word such as `"$name"` is, if the body can't change it.
    fn stable_name(&self, word: &'a str) -> Option<&'a str> {
        let inner = word.strip_prefix("\"$")?.strip_suffix('"')?;
        let name = inner
            .strip_prefix('{')
            .and_then(|it| it.strip_suffix('}'))
            .unwrap_or(inner);
        if matches!(name.as_bytes(), [b'0'..=b'9']) {
            return Some(name);
        }
        // A local of its name is renamed, so only other mentions can change it.
        let is_own = self
            .body
            .children
            .iter()
            .filter_map(|it| self.home.declaration(it))
            .any(|it| it.operands.iter().any(|(own, _)| *own == name));
        let is_mentioned = word_offsets(self.home.text(self.body.span), name)
            .next()
            .is_some()
            && !is_own;
        let is_plain = leading_name(name) == name && name.contains(char::is_lowercase);
        let has_effects = self
            .words
            .iter()
            .any(|&it| has_effect(self.caller.text(it)));
        (is_plain && !is_mentioned && !has_effects && !self.home.calls_functions(self.body.span))
            .then_some(name)
    }

    /// The whole of `"$1"` or `"$@"`, where that is a word by itself.
    fn whole_word(&self, at: Span) -> Option<Span> {
        let word = Span::new(at.start.checked_sub(2)?, at.end + 1);
        let is_word = self
            .body
            .all()
            .any(|it| it.span == word && it.binds == super::outline::WORD);
        (is_word && self.home.text(word).starts_with("\"$")).then_some(word)
    }

    fn pass_arguments(&mut self) -> Result<(), Refusal> {
        let (home, caller) = (self.home, self.caller);
        let uses = home.arguments_read(&self.body.children);
        let gathers = uses.iter().any(|&at| home.text(at) == "@");
        let count = uses
            .iter()
            .filter_map(|&at| home.text(at).parse().ok())
            .fold(self.words.len(), usize::max);
        let mut values = Vec::new();
        for position in 0..count.min(1_000) {
            let own: Vec<_> = uses
                .iter()
                .copied()
                .filter(|&at| home.text(at).parse() == Ok(position + 1))
                .collect();
            let word = self
                .words
                .get(position)
                .map_or("\"\"".into(), |&it| caller.copy(it, self.expansion.inner));
            let (written, is_given) = (
                self.words
                    .get(position)
                    .map_or("\"\"", |&it| caller.text(it)),
                position < self.words.len(),
            );
            let stable = self
                .stable_name(written)
                .filter(|_| !own.iter().any(|&at| home.tests_presence(at)));
            if let Some(&at) = own.iter().find(|&&at| !is_given && home.tests_presence(at)) {
                return Err(home.blocked(
                    at,
                    "the function tests for an argument that a call leaves out",
                    KEEP,
                ));
            }
            let wholes: Option<Vec<_>> = own
                .iter()
                .map(|&at| self.whole_word(at).filter(|_| is_literal(written)))
                .collect();
            let name = match (stable, wholes) {
                (Some(name), _) => name.to_owned(),
                (_, Some(wholes)) if is_literal(written) || !(gathers || has_effect(written)) => {
                    self.replacements
                        .extend(wholes.into_iter().map(|at| (at, word.clone())));
                    values.extend(is_given.then_some(word));
                    continue;
                }
                _ => self.bind(position, word, runs_command(written)),
            };
            self.replacements
                .extend(own.iter().map(|&at| home.respelled(at, &name)));
            values.extend(is_given.then(|| format!("\"${name}\"").into()));
        }
        for &at in uses
            .iter()
            .filter(|&&at| home.text(at).parse::<usize>().is_err())
        {
            self.replacements
                .push(match (home.text(at), self.whole_word(at)) {
                    ("@", Some(word)) if !values.is_empty() && !self.is_outside_command(at) => {
                        (word, Code::join(&values, " "))
                    }
                    ("#", _) if !home.is_in_braces(at) && !self.follows_name(at) => (
                        Span::new(at.start - 1, at.end),
                        values.len().to_string().into(),
                    ),
                    _ => {
                        return Err(home.blocked(
                            at,
                            "the function reads its arguments as a whole here",
                            KEEP,
                        ));
                    }
                });
        }
        Ok(())
    }

    fn is_outside_command(&self, at: Span) -> bool {
        self.body
            .path_to(at)
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|it| it.form != Form::Call)
    }

    fn follows_name(&self, at: Span) -> bool {
        self.home
            .text(Span::new(0, at.start - 1))
            .ends_with(|c: char| c.is_alphanumeric() || c == '_')
    }

    fn bind(&mut self, position: usize, word: Code, may_fail: bool) -> String {
        let name = self.fresh(&format!("arg{}", position + 1));
        self.bindings.push(match self.is_in_function {
            true => code!["local ", &name, "=", word],
            false => code![&name, "=", word, if may_fail { " || true" } else { "" }],
        });
        name
    }

    fn rename_locals(&mut self) -> Result<(), Refusal> {
        let (home, body) = (self.home, self.body);
        let is_repeated = self
            .expansion
            .path
            .iter()
            .any(|it| matches!(it.form, Form::Loop { .. }));
        let mut done = Vec::new();
        for declaration in body.own().filter_map(|it| home.declaration(it)) {
            let at = declaration.node.span;
            let valued = |operand: &Node| home.text(operand.span).contains('=');
            let is_statement = body.children.iter().any(|it| it.span == at);
            if declaration.has_options() || !is_statement {
                return Err(home.blocked(
                    at,
                    "this local has options, or isn't always declared",
                    KEEP,
                ));
            }
            for &(name, operand) in &declaration.operands {
                if !done.contains(&name) {
                    self.rename(name, at, operand)?;
                    done.push(name);
                }
            }
            let are_all_valued = declaration.operands.iter().all(|(_, it)| valued(it));
            let are_all_bare = !declaration.operands.iter().any(|(_, it)| valued(it));
            let keyword = Span::new(at.start, at.start + declaration.head.len() as u32);
            let first = declaration
                .operands
                .first()
                .map_or(at.end, |(_, it)| it.span.start);
            match (self.is_in_function, are_all_valued, are_all_bare) {
                (true, true, _) => {}
                (true, ..) if !is_repeated => {}
                (false, true, _) => {
                    self.replacements
                        .push((Span::new(at.start, first), Code::default()));
                    self.replacements.extend(
                        runs_command(home.text(at)).then(|| (Span::at(at.end), " || true".into())),
                    );
                }
                (false, _, true) => self.replacements.push((keyword, "unset".into())),
                _ => {
                    return Err(home.blocked(
                        at,
                        "a local with no value would keep the one from an earlier call",
                        "Give it a value first.",
                    ));
                }
            }
        }
        Ok(())
    }

    fn rename(&mut self, name: &str, declaration: Span, operand: &Node) -> Result<(), Refusal> {
        let (home, body) = (self.home, self.body);
        let source = home.program.file(home.file);
        let mentions = home.mentions(name).into_iter();
        let own: Vec<_> = mentions
            .filter(|&(file, at, _)| file == home.file && body.span.covers(at))
            .map(|(_, at, _)| at)
            .collect();
        let is_outer = |at: &Span| at.start < declaration.end && at.start != operand.span.start;
        let is_in_code = word_offsets(home.text(body.span), name).any(|at| {
            source
                .facts
                .text_at(body.span.start + at as u32)
                .is_some_and(|it| it.kind == TextKind::Code)
        });
        let is_seen = home.calls_functions(body.span) && home.is_seen_by_functions(name, body.span);
        let is_reflected = ["${!", "export ", "trap "]
            .iter()
            .any(|mark| home.text(body.span).contains(mark));
        if !name.contains(char::is_lowercase)
            || own.iter().any(is_outer)
            || is_seen
            || is_in_code
            || is_reflected
        {
            return Err(home.blocked(
                operand.span,
                format!("`{name}` may hide an outer variable on purpose, so it can't be renamed"),
                KEEP,
            ));
        }
        let is_elsewhere = self
            .caller
            .mentions(name)
            .iter()
            .any(|&(file, at, _)| file != home.file || !body.span.covers(at));
        let fresh = if is_elsewhere {
            self.fresh(name)
        } else {
            name.to_owned()
        };
        // Written anew even under the same name, as it is now the caller's variable.
        self.replacements
            .extend(own.into_iter().map(|at| (at, Code::from(&fresh))));
        Ok(())
    }

    /// The commands by themselves where the call is a statement, and in braces anywhere else.
    fn place(self) -> (Span, Code) {
        let (call, path) = (self.call(), self.expansion.path);
        let at = Span::new(
            call.span.start,
            self.words
                .last()
                .map_or(call.children[0].span.end, |last| last.end),
        );
        let after = self
            .caller
            .text(Span::new(at.end, path[0].span.end))
            .trim_start_matches([' ', '\t']);
        let ends_line = after.is_empty() || after.starts_with(['\n', '\r']);
        let is_statement = self.parent().form == Form::Block
            && ends_line
            && path.iter().rev().nth(2).is_none_or(|it| {
                it.binds != SUBSHELL || !self.caller.text(it.span).starts_with('$')
            });
        let source = self.home.program.file(self.home.file);
        let commented = source.with_comments(self.body.span);
        let is_simple = self.bindings.is_empty()
            && commented == self.body.span
            && matches!(&self.body.children[..], [only] if only.form == Form::Call && !self.home.text(only.span).contains('<'));
        let code = Code::join(
            self.bindings
                .iter()
                .cloned()
                .chain([self.home.copy(commented, &self.replacements)]),
            "\n",
        );
        match is_statement || is_simple {
            true => (at, code),
            false => (
                at,
                code!["{", code.nested(self.caller.indent_unit()), "\n}"],
            ),
        }
    }
}
