//! An extracted function's outcome as a value: its one variable, or an object.

use recut_index::syntax::{Exit, ExitKind, Form, Fragment, Node, Operand, Tags, Variable};
use recut_index::{Code, code};
use recut_model::Span;

use super::{is_typescript, types};
use crate::exit_protocol::{Edits, Protocol, Shape, Unpacked};

pub struct Outcomes<'a> {
    pub protocol: Protocol<'a>,
    pub first: &'a Fragment<'a>,
    pub awaits: bool,
}

fn object(entries: impl IntoIterator<Item = Code>) -> Code {
    code!["{ ", Code::join(entries, ", "), " }"]
}

impl Outcomes<'_> {
    /// The one variable, if it is returned bare. An async function would unwrap a promise.
    fn bare(&self) -> Option<&Variable> {
        let (first, &[only]) = (self.first, &self.protocol.outputs[..]) else {
            return None;
        };
        let variable = &first.variables[only];
        let is_awaited = |at: Span| {
            first.nodes().any(|it| {
                it.target().is_some_and(|it| it.span == at) && it.children[0].form == Form::Await
            })
        };
        let is_settled = !variable.is_input
            && variable
                .uses
                .iter()
                .all(|(at, access)| !access.assigns() || is_awaited(*at));
        (self.protocol.shape == Shape::Values && (!self.awaits || is_settled)).then_some(variable)
    }

    /// A key that no variable has.
    fn key(&self, wanted: &str) -> String {
        let is_taken = self
            .protocol
            .outputs
            .iter()
            .any(|&it| self.first.variables[it].name == wanted);
        format!("{wanted}{}", if is_taken { "_" } else { "" })
    }

    /// A variable's key. An async function would call the `then` of an object that it returns, and
    /// a written-out `__proto__` sets the prototype.
    fn key_of(&self, position: usize) -> String {
        let (first, name) = (self.first, &self.first.variables[position].name);
        match name == "__proto__" || (name == "then" && self.awaits) {
            true => first.tree.fresh(&format!("{name}Value"), |key| {
                first.variables.iter().any(|it| it.name == key)
            }),
            false => name.to_string(),
        }
    }

    /// A variable in an object or a pattern, under the name that `fragment` has for it.
    fn entry(&self, fragment: &Fragment, position: usize) -> Code {
        match (self.key_of(position), &fragment.variables[position].name) {
            (key, name) if key == *name => key.into(),
            (key, name) => format!("{key}: {name}").into(),
        }
    }

    fn tag(&self, jump: Option<&ExitKind>) -> Code {
        let source = self.first.tree.source();
        let opens_with = |quote| {
            source
                .facts
                .texts
                .iter()
                .filter(|it| source.text[..it.span.start as usize].ends_with(quote))
                .count()
        };
        let quote = if opens_with('\'') > opens_with('"') {
            "'"
        } else {
            "\""
        };
        code![
            quote,
            jump.map_or("none".into(), |it| self
                .first
                .tree
                .printer()
                .jump(it, Code::default())),
            quote
        ]
    }

    pub fn body(&self, mut edits: Edits) -> Result<Code, recut_model::Refusal> {
        let tree = self.first.tree;
        // A last statement that only declares the one variable can return its value at once.
        let last = self
            .first
            .statements
            .last()
            .filter(|it| it.children.len() == 1);
        let declared =
            last.and_then(|it| Some((it, it.children[0].value()?, it.children[0].target()?)));
        let is_only_use = |target: &Node| {
            target.annotation.is_none()
                && self
                    .bare()
                    .is_some_and(|it| matches!(it.uses[..], [(at, _)] if at == target.span))
        };
        if let Some((last, value, _)) = declared.filter(|it| is_only_use(it.2)) {
            edits.insert(
                0,
                (
                    last.span,
                    tree.printer()
                        .statement(code!["return ", tree.copy(value.span, &edits)]),
                ),
            );
            return Ok(tree.copy(self.first.span, &edits));
        }
        self.protocol
            .body(edits, |exit, edits| Ok(self.pack(exit, edits)))
    }

    fn pack(&self, exit: Option<&Exit>, edits: &Edits) -> Code {
        let (protocol, tree) = (&self.protocol, self.first.tree);
        let given = protocol
            .outputs
            .iter()
            .filter(|&&it| exit.is_none() || protocol.is_carried(it));
        let variables = given.map(|&it| self.entry(self.first, it));
        match (protocol.shape, self.bare()) {
            (_, Some(variable)) => variable.name.as_str().into(),
            (Shape::Flag, _) if protocol.has_signal() => {
                tree.printer().truth(exit.is_some()).into()
            }
            (Shape::Signal, _) => {
                let is_typed = is_typescript(tree.program.path(tree.file));
                let tag = code![
                    self.key("exit"),
                    ": ",
                    self.tag(exit.map(|it| &it.kind)),
                    if is_typed { " as const" } else { "" }
                ];
                let returned = exit.filter(|it| protocol.has_value && it.kind == ExitKind::Return);
                let value = |exit: &Exit| {
                    exit.node.value().map_or("undefined".into(), |it| {
                        tree.operand(it, edits)
                            .bracketed(tree.printer().notation.assigned)
                    })
                };
                // The value comes first, as evaluating it may change a variable.
                let value = returned.map(|it| code![self.key("value"), ": ", value(it)]);
                object([tag].into_iter().chain(value).chain(variables))
            }
            _ if protocol.outputs.is_empty() => Code::default(),
            _ => object(variables),
        }
    }

    pub fn unpack(&self, fragment: &Fragment, call: Code) -> Unpacked {
        let (protocol, tree, print) = (&self.protocol, fragment.tree, fragment.tree.printer());
        let is_needed =
            |&at: &usize| fragment.variables[at].is_needed_after || protocol.is_carried(at);
        let (early, late): (Vec<_>, Vec<_>) = protocol
            .outputs
            .iter()
            .copied()
            .filter(is_needed)
            .partition(|&it| protocol.is_carried(it));
        if protocol.shape == Shape::Values {
            let before = match (self.bare(), &late[..]) {
                (_, []) => vec![print.statement(call)],
                (Some(_), &[only, ..]) => {
                    let variable = &fragment.variables[only];
                    let name = if variable.is_declared_here {
                        types::as_declared(tree, variable)
                    } else {
                        variable.name.as_str().into()
                    };
                    vec![print.statement(code![keyword(fragment, &late), name, " = ", call])]
                }
                (None, _) => self.destructure(fragment, &late, call),
            };
            return Unpacked {
                before,
                ..Unpacked::default()
            };
        }
        // Copies in one block each need a variable of their own.
        let has_sibling = !fragment.statements[0].same(&self.first.statements[0])
            && fragment.block().span.covers(self.first.span);
        let outcome = match has_sibling || tree.mentions("outcome").next().is_some() {
            true => format!("outcome{}", tree.source().line(fragment.span.start)),
            false => "outcome".to_owned(),
        };
        let member = |key: String| code![&outcome, ".", key];
        let assign = |at: usize| {
            print.assign(
                &fragment.variables[at].name,
                Operand::atom(member(self.key_of(at))),
            )
        };
        Unpacked {
            before: [print.declare(&outcome, false, Operand::atom(call))]
                .into_iter()
                .chain(early.into_iter().map(assign))
                .collect(),
            tests: protocol
                .jumps
                .iter()
                .map(|it| code![member(self.key("exit")), " === ", self.tag(Some(it))])
                .collect(),
            value: if protocol.has_value {
                member(self.key("value"))
            } else {
                Code::default()
            },
            after: self.destructure(fragment, &late, (&outcome).into()),
        }
    }

    fn destructure(&self, fragment: &Fragment, outputs: &[usize], from: Code) -> Vec<Code> {
        let print = fragment.tree.printer();
        let pattern = code![
            object(outputs.iter().map(|&it| self.entry(fragment, it))),
            " = ",
            from
        ];
        match keyword(fragment, outputs) {
            _ if outputs.is_empty() => Vec::new(),
            "" => {
                let new = outputs
                    .iter()
                    .map(|&it| &fragment.variables[it])
                    .filter(|it| it.is_declared_here);
                let open = if print.notation.terminator.is_empty() {
                    ";("
                } else {
                    "("
                };
                let all = new
                    .map(|it| code!["let ", it.name.as_str()])
                    .chain([code![open, pattern, ")"]]);
                all.map(|it| print.statement(it)).collect()
            }
            keyword => vec![print.statement(code![keyword, pattern])],
        }
    }
}

/// What declares these variables in the caller, or nothing if they are declared already.
fn keyword(fragment: &Fragment, positions: &[usize]) -> &'static str {
    let variables = || positions.iter().map(|&it| &fragment.variables[it]);
    let is_var = |it: &Variable| {
        fragment
            .nodes()
            .any(|node| node.is(Tags::HOISTED) && fragment.tree.is_declared_in(it.decl, node.span))
    };
    match variables().all(|it| it.is_declared_here) {
        false => "",
        true if variables().any(is_var) => "var ",
        true if variables().any(|it| it.is_changed_after) => "let ",
        true => "const ",
    }
}
