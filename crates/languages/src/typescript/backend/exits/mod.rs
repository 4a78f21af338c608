//! How an extracted function hands its results and its jumps back to its caller.

mod caller;

use recut_index::syntax::{Exit, ExitKind, Extraction, Form, Fragment, Node, Variable};
use recut_index::{Code, Program, code, word_offsets};
use recut_model::{Refusal, Span};

use crate::parsed::fresh;

enum Protocol {
    /// No jumps: it returns its outputs.
    Values,
    /// The same, always in an object: an async function would unwrap a promise that it returned bare.
    Boxed,
    /// It always returns or throws, so the caller returns what it does.
    Tail,
    /// One kind of jump and nothing else: it returns whether to take it.
    Flag,
    /// It returns an object that says which jump to take, with the values for it.
    Tagged,
}

pub struct Exits<'a> {
    program: &'a Program<'a>,
    first: &'a Fragment<'a>,
    protocol: Protocol,
    /// Positions of the variables that are handed back.
    outputs: Vec<usize>,
    /// `;`, or nothing.
    end: &'a str,
    is_typescript: bool,
}

fn jump(kind: &ExitKind) -> String {
    match kind {
        ExitKind::Return | ExitKind::Propagate => "return".to_owned(),
        ExitKind::Break(label) => label
            .as_ref()
            .map_or("break".to_owned(), |label| format!("break {label}")),
        ExitKind::Continue(label) => label
            .as_ref()
            .map_or("continue".to_owned(), |label| format!("continue {label}")),
    }
}

/// Whether every value that the variable is given has been awaited already.
fn is_awaited(fragment: &Fragment, variable: &Variable) -> bool {
    let assignments = || {
        fragment
            .statements
            .iter()
            .flat_map(Node::own)
            .filter(|node| node.form == Form::Assign)
    };
    let mut writes = variable.uses.iter().filter(|(_, access)| access.assigns());
    !variable.is_input && writes.all(|(span, _)| assignments().any(|node| matches!(&node.children[..], [value, target] if value.form == Form::Await && target.span == *span)))
}

/// Whether the new function is `async`. An async generator may hand its work to another.
pub fn awaits(program: &Program, fragment: &Fragment) -> bool {
    let is_async = |function: &Node| {
        let head = super::head(program, fragment.file, function);
        word_offsets(head, "async").next().is_some()
    };
    fragment.has(&Form::Await)
        || (fragment.has(&Form::Yield) && fragment.function().is_some_and(is_async))
}

/// Awaiting the new function pauses once more, at its end. Other tasks can tell if the statements
/// may not have paused at all, or if they change something after their last pause.
pub fn added_pause(fragment: &Fragment) -> Option<(Span, &'static str, String)> {
    let pause =
        (fragment.statements.iter().flat_map(Node::own)).find(|it| it.form == Form::Await)?;
    let body = fragment.function().and_then(Node::body);
    let is_tail = body
        .and_then(|it| it.statements().last())
        .is_some_and(|it| fragment.span.covers(it.span));
    let last = fragment.statements.iter().rposition(always_pauses);
    let stores = |at: usize| {
        (fragment.statements[at + 1..].iter().flat_map(Node::own)).any(|it| it.form == Form::Store)
    };
    let reason = "the new function's end is one more pause, at which another task may run and see a change half made";
    (!is_tail && last.is_none_or(stores)).then(|| (pause.span, "added_pause", reason.to_owned()))
}

fn always_pauses(node: &Node) -> bool {
    match node.form {
        Form::Await => true,
        Form::Function => false,
        Form::If | Form::Choice { .. } | Form::And | Form::Or | Form::Loop { .. } => {
            node.children.first().is_some_and(always_pauses)
        }
        _ => node.children.iter().any(always_pauses),
    }
}

fn object(entries: Vec<Code>) -> Code {
    code!["{ ", Code::join(entries, ", "), " }"]
}

impl<'a> Exits<'a> {
    pub fn new(
        program: &'a Program<'a>,
        extraction: &'a Extraction<'a>,
        outputs: Vec<usize>,
        end: &'a str,
        is_typescript: bool,
    ) -> Result<Self, Refusal> {
        let first = &extraction.fragments[0];
        let is_bare =
            |exit: &Exit| exit.node.children.is_empty() && exit.kind == first.exits[0].kind;
        let protocol = if !first.completes
            && first.function().is_some()
            && first.exits.iter().all(|exit| exit.kind == ExitKind::Return)
            && outputs.is_empty()
        {
            Protocol::Tail
        } else if first.exits.is_empty()
            && awaits(program, first)
            && !outputs
                .iter()
                .all(|&position| is_awaited(first, &first.variables[position]))
        {
            Protocol::Boxed
        } else if first.exits.is_empty() {
            Protocol::Values
        } else if outputs.is_empty() && first.exits.iter().all(is_bare) {
            Protocol::Flag
        } else {
            Protocol::Tagged
        };
        let is_guarded = first
            .path
            .iter()
            .rev()
            .take_while(|node| node.form != Form::Function)
            .any(|node| matches!(node.form, Form::Try { .. }));
        if is_guarded && matches!(protocol, Protocol::Tail) && first.has(&Form::Await) {
            let reason = "a promise that these lines return would be awaited inside the `try`";
            return Err(program.blocked(
                first.file,
                first.span.start,
                reason,
                "Leave the `return` out of the range.",
            ));
        }
        let carried = first
            .exits
            .iter()
            .flat_map(|exit| &exit.carries)
            .filter(|position| outputs.contains(position));
        if let Some(variable) = carried
            .map(|&position| &first.variables[position])
            .find(|variable| !variable.is_input)
        {
            let reason = format!(
                "`{}` is set here for the code that a jump leads to",
                variable.name
            );
            return Err(program.blocked(
                first.file,
                first.span.start,
                reason,
                "Leave the jump out of the range.",
            ));
        }
        Ok(Self {
            program,
            first,
            protocol,
            outputs,
            end,
            is_typescript,
        })
    }

    pub fn is_tail(&self) -> bool {
        matches!(self.protocol, Protocol::Tail)
    }

    /// Whether an output comes back with every jump, and not only from the end.
    fn is_always_given(&self, position: usize) -> bool {
        self.first
            .exits
            .iter()
            .any(|exit| exit.carries.contains(&position))
    }

    /// A key that no output has.
    fn key(&self, wanted: &str) -> String {
        let is_taken = self
            .outputs
            .iter()
            .any(|&position| self.first.variables[position].name == wanted);
        if is_taken {
            format!("{wanted}_")
        } else {
            wanted.to_owned()
        }
    }

    /// An output's key. An async function would call the `then` of an object that it returns, and
    /// a written-out `__proto__` sets the prototype.
    fn key_of(&self, position: usize) -> String {
        let name = &self.first.variables[position].name;
        let is_special =
            name == "__proto__" || (name == "then" && awaits(self.program, self.first));
        let is_taken = |key: &str| self.first.variables.iter().any(|one| one.name == key);
        match is_special {
            true => fresh(&format!("{name}Value"), "", is_taken),
            false => name.to_string(),
        }
    }

    /// An output in an object or a pattern, under the name that `fragment` has for it.
    fn entry(&self, fragment: &Fragment, position: usize) -> Code {
        match (self.key_of(position), &fragment.variables[position].name) {
            (key, name) if key == *name => key.into(),
            (key, name) => format!("{key}: {name}").into(),
        }
    }

    fn tag(&self, text: &str) -> String {
        let source = &self.program.file(self.first.file).text;
        let quote = if source.matches('\'').count() > source.matches('"').count() {
            '\''
        } else {
            '"'
        };
        format!("{quote}{text}{quote}")
    }

    fn tagged(&self, tag: &str, value: Option<Code>, at_end: bool) -> Code {
        let tag = format!(
            "{}: {}{}",
            self.key("exit"),
            self.tag(tag),
            if self.is_typescript { " as const" } else { "" }
        );
        let given = self
            .outputs
            .iter()
            .filter(|&&position| at_end || self.is_always_given(position));
        let names = given.map(|&position| self.entry(self.first, position));
        let value = value.map(|value| code![self.key("value"), ": ", value]);
        // The value comes first, as evaluating it may change an output.
        code![
            "return ",
            object([tag.into()].into_iter().chain(value).chain(names).collect()),
            self.end
        ]
    }

    /// The function's statements, given the replacements that its text needs.
    pub fn body(&self, mut replacements: Vec<(Span, Code)>) -> Code {
        let (program, first) = (self.program, self.first);
        let copy = |span, replacements: &[_]| Code::copied(program, first.file, span, replacements);
        let gives_value = first
            .exits
            .iter()
            .any(|exit| !exit.node.children.is_empty());
        for exit in &first.exits {
            let value = exit
                .node
                .children
                .first()
                .map(|value| copy(value.span, &replacements));
            let absent = (gives_value && exit.kind == ExitKind::Return).then(|| "undefined".into());
            match self.protocol {
                Protocol::Flag => {
                    replacements.push((exit.node.span, code!["return true", self.end]))
                }
                Protocol::Tagged => replacements.push((
                    exit.node.span,
                    self.tagged(&jump(&exit.kind), value.or(absent), false),
                )),
                Protocol::Values | Protocol::Boxed | Protocol::Tail => {}
            }
        }
        let names = || {
            self.outputs
                .iter()
                .map(|&position| Code::from(first.variables[position].name.as_str()))
        };
        let last = match (&self.protocol, self.outputs.len()) {
            _ if !first.completes => None,
            (Protocol::Tail, _) | (Protocol::Values, 0) => None,
            (Protocol::Values, 1) => match self.final_initialiser() {
                Some((statement, value)) => {
                    replacements.push((
                        statement,
                        code!["return ", copy(value, &replacements), self.end],
                    ));
                    None
                }
                None => Some(code!["return ", Code::join(names(), ""), self.end]),
            },
            (Protocol::Values | Protocol::Boxed, _) => {
                let entries = self
                    .outputs
                    .iter()
                    .map(|&position| self.entry(first, position));
                Some(code!["return ", object(entries.collect()), self.end])
            }
            (Protocol::Flag, _) => Some(code!["return false", self.end]),
            (Protocol::Tagged, _) => Some(self.tagged("none", None, true)),
        };
        Code::join(
            [copy(first.span, &replacements)].into_iter().chain(last),
            "\n",
        )
    }

    /// The last statement and its value, if it only declares the one output: it can be returned at once.
    fn final_initialiser(&self) -> Option<(Span, Span)> {
        let (variable, last) = (
            &self.first.variables[self.outputs[0]],
            self.first.statements.last()?,
        );
        let [declarator] = &last.children[..] else {
            return None;
        };
        let [value, target] = &declarator.children[..] else {
            return None;
        };
        let is_unannotated = Span::new(target.span.end, value.span.start.max(target.span.end))
            .of(&self.program.file(self.first.file).text)
            .trim()
            == "=";
        let is_only_use = matches!(variable.uses[..], [(span, _)] if span == target.span);
        (declarator.form == Form::Assign && is_unannotated && is_only_use)
            .then_some((last.span, value.span))
    }
}
