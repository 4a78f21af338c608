//! Replaces a call by the function's commands. Its numbers become the call's words, or variables
//! that hold them, and its locals get names that nothing else has.

mod arguments;

use recut_index::facts::TextKind;
use recut_index::syntax::{Form, Inlining, Node};
use recut_index::{Code, Program, code, word_offsets};
use recut_model::{Refusal, Span};

use super::script::{Script, is_one_argument, may_fail_quietly, runs_command};
use super::tree::{GROUP, SUBSHELL, reads_status};

const KEEP: &str = "Keep the function.";

struct Inliner<'a> {
    home: Script<'a>,
    caller: Script<'a>,
    inlining: &'a Inlining<'a>,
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
    inlining: &'a Inlining<'a>,
) -> Result<(Span, Code), Refusal> {
    let (home, caller) = (
        Script {
            program,
            file: inlining.function.file,
        },
        Script {
            program,
            file: inlining.caller.file,
        },
    );
    let body = inlining
        .definition
        .body()
        .filter(|it| it.form == Form::Block && !it.children.is_empty());
    let body = body.ok_or_else(|| {
        home.blocked(
            inlining.definition.span,
            "the function's body isn't a plain `{ … }`",
            KEEP,
        )
    })?;
    let mut inliner = Inliner {
        home,
        caller,
        inlining,
        body,
        words: inlining.call.args.iter().map(|it| it.span).collect(),
        is_in_function: inlining.path.iter().any(|it| it.form == Form::Function),
        bindings: Vec::new(),
        replacements: inlining.respellings.to_vec(),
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
        self.inlining.path[self.inlining.path.len() - 1]
    }

    fn parent(&self) -> &'a Node {
        self.inlining.path[self.inlining.path.len().saturating_sub(2)]
    }

    fn require_movable(&self) -> Result<(), Refusal> {
        let (home, body) = (self.home, self.body);
        let is_in_loop = |jump: &Node| {
            body.own()
                .any(|it| it.is_loop() && it.span.covers(jump.span))
        };
        let leaves = |node: &&Node| match node.form {
            Form::Return | Form::Tied(_) | Form::Unmodelled(_) | Form::Function => true,
            Form::Break(_) | Form::Continue(_) => !is_in_loop(node),
            _ => false,
        };
        let is_tested = self.inlining.path.windows(2).rev().take(1).any(|pair| {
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
        let facts = self.inlining.call;
        let is_redirected = self.parent().is(GROUP) || call.children.len() > self.words.len() + 1;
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
                .text(Span::new(call.span.end, self.inlining.path[0].span.end))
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
            .inlining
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

    fn rename_locals(&mut self) -> Result<(), Refusal> {
        let (home, body) = (self.home, self.body);
        let is_repeated = self.inlining.path.iter().any(|it| it.is_loop());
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
        let (call, path) = (self.call(), self.inlining.path);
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
        let is_statement =
            self.parent().form == Form::Block
                && ends_line
                && path.iter().rev().nth(2).is_none_or(|it| {
                    !it.is(SUBSHELL) || !self.caller.text(it.span).starts_with('$')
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
