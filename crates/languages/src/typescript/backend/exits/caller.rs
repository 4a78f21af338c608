//! The caller's side: the call, and what unpacks its results and takes its jumps.

use recut_index::syntax::{ExitKind, Fragment, Variable};
use recut_index::{Code, code};

use super::{Exits, Protocol, jump, object};

impl<'a> Exits<'a> {
    /// The statements that make `call` in place of a fragment.
    pub fn call(&self, fragment: &Fragment, call: Code) -> Code {
        let end = self.end;
        let needed = |position: &usize| {
            fragment.variables[*position].is_needed_after || self.is_always_given(*position)
        };
        let outputs: Vec<_> = self.outputs.iter().copied().filter(needed).collect();
        let statements = match self.protocol {
            Protocol::Tail => vec![code!["return ", call, end]],
            Protocol::Flag if fragment.completes => vec![code![
                "if (",
                call,
                ") ",
                jump(&fragment.exits[0].kind),
                end
            ]],
            Protocol::Flag => vec![code![call, end], code![jump(&fragment.exits[0].kind), end]],
            Protocol::Values | Protocol::Boxed if outputs.is_empty() => vec![code![call, end]],
            Protocol::Values if self.outputs.len() == 1 => {
                let variable = &fragment.variables[outputs[0]];
                vec![code![
                    self.keyword(&[variable]),
                    variable.name.as_str(),
                    self.annotation(variable),
                    " = ",
                    call,
                    end
                ]]
            }
            Protocol::Values | Protocol::Boxed => self.unpack(fragment, &outputs, call),
            Protocol::Tagged => self.dispatch(fragment, &outputs, call),
        };
        Code::join(statements, "\n")
    }

    fn annotation(&self, variable: &Variable) -> Code {
        let (file, own) = (variable.decl.file, self.program.decl(variable.decl));
        let written =
            crate::typescript::backend::types::annotation_after(self.program, file, own.span.end)
                .filter(|_| variable.is_declared_here);
        written.map_or(Code::default(), |span| {
            code![": ", Code::copied(self.program, file, span, &[])]
        })
    }

    /// What declares these outputs in the caller, or nothing if they are declared already.
    fn keyword(&self, variables: &[&Variable]) -> &'static str {
        let is_var = |variable: &&Variable| {
            let mut all =
                crate::typescript::backend::hoisted(self.program, variable.decl.file).iter();
            all.any(|it| it.covers(self.program.decl(variable.decl).span))
        };
        match variables {
            _ if !variables.iter().all(|variable| variable.is_declared_here) => "",
            _ if variables.iter().any(is_var) => "var ",
            _ if variables.iter().any(|variable| variable.is_changed_after) => "let ",
            _ => "const ",
        }
    }

    fn unpack(&self, fragment: &Fragment, outputs: &[usize], from: Code) -> Vec<Code> {
        let entry = |&position: &usize| self.entry(fragment, position);
        let variables: Vec<_> = outputs
            .iter()
            .map(|&position| &fragment.variables[position])
            .collect();
        let pattern = code![object(outputs.iter().map(entry).collect()), " = ", from];
        match self.keyword(&variables) {
            _ if outputs.is_empty() => Vec::new(),
            "" => {
                let new = variables
                    .iter()
                    .filter(|variable| variable.is_declared_here);
                let declarations =
                    new.map(|variable| code!["let ", variable.name.as_str(), self.end]);
                declarations
                    .chain([code![
                        if self.end.is_empty() { ";(" } else { "(" },
                        pattern,
                        ")",
                        self.end
                    ]])
                    .collect()
            }
            keyword => vec![code![keyword, pattern, self.end]],
        }
    }

    fn dispatch(&self, fragment: &Fragment, outputs: &[usize], call: Code) -> Vec<Code> {
        let facts = self.program.facts(fragment.file);
        let is_free = |name: &String| {
            facts.named(name).is_empty() && facts.refs.iter().all(|used| used.name != name)
        };
        let line = self.program.file(fragment.file).line(fragment.span.start);
        let siblings = fragment
            .path
            .last()
            .is_some_and(|block| block.span.covers(self.first.span))
            && !std::ptr::eq(fragment, self.first);
        let outcome = Some("outcome".to_owned())
            .filter(|name| is_free(name) && !siblings)
            .unwrap_or(format!("outcome{line}"));
        let (early, late): (Vec<_>, Vec<_>) = outputs
            .iter()
            .partition(|&&position| self.is_always_given(position));
        let mut statements = vec![code!["const ", &outcome, " = ", call, self.end]];
        statements.extend(early.iter().map(|&position: &usize| {
            format!(
                "{} = {outcome}.{}{}",
                fragment.variables[position].name,
                self.key_of(position),
                self.end
            )
            .into()
        }));
        let mut kinds: Vec<&ExitKind> = Vec::new();
        fragment
            .exits
            .iter()
            .for_each(|exit| kinds.extend((!kinds.contains(&&exit.kind)).then_some(&exit.kind)));
        let gives_value = fragment
            .exits
            .iter()
            .any(|exit| !exit.node.children.is_empty());
        for (index, kind) in kinds.iter().enumerate() {
            let value = if gives_value && **kind == ExitKind::Return {
                format!(" {outcome}.{}", self.key("value"))
            } else {
                String::new()
            };
            let is_certain = !fragment.completes && index + 1 == kinds.len();
            let test = if is_certain {
                String::new()
            } else {
                format!(
                    "if ({outcome}.{} === {}) ",
                    self.key("exit"),
                    self.tag(&jump(kind))
                )
            };
            statements.push(format!("{test}{}{value}{}", jump(kind), self.end).into());
        }
        statements.extend(self.unpack(fragment, &late, (&outcome).into()));
        statements
    }
}
