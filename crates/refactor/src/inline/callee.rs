//! The function being inlined, taken apart.

use recut_index::DeclRef;
use recut_index::facts::Flags;
use recut_index::syntax::{Form, Node};
use recut_model::{Refusal, Span};

use crate::flow::{Effect, Unit};

/// A parameter, or `this`.
pub struct Input<'a> {
    /// `None` for `this`.
    pub decl: Option<DeclRef>,
    pub is_receiver: bool,
    /// It gathers the remaining arguments.
    pub is_rest: bool,
    pub uses: Vec<&'a Node>,
    pub default: Option<&'a Node>,
    pub is_changed: bool,
    /// A closure uses it, perhaps long after the call.
    pub is_captured: bool,
}

/// Something that the body does, in the order that it does them.
pub struct Step<'a> {
    pub node: &'a Node,
    pub is_conditional: bool,
    pub is_repeated: bool,
}

pub struct Callee<'a> {
    pub unit: &'a Unit<'a>,
    pub function: DeclRef,
    pub definition: &'a Node,
    pub body: &'a Node,
    /// All but a final `return`.
    pub statements: &'a [Node],
    pub result: Option<&'a Node>,
    pub early_return: Option<&'a Node>,
    pub inputs: Vec<Input<'a>>,
    /// Its own variables, each with its every mention.
    pub locals: Vec<(DeclRef, Vec<Span>)>,
}

impl<'a> Callee<'a> {
    pub fn of(unit: &'a Unit<'a>, function: DeclRef) -> Result<Self, Refusal> {
        let own = unit.program.decl(function);
        let parts = unit
            .definition(function)
            .and_then(|definition| Some((definition, definition.body()?)));
        let (definition, body) = parts.ok_or_else(|| {
            unit.blocked(own.span, "it has no body", "Name a function that has one.")
        })?;
        let (statements, last) = match body.statements() {
            [rest @ .., last] if last.form == Form::Return => (rest, Some(last)),
            all => (all, None),
        };
        let mut callee = Self {
            unit,
            function,
            definition,
            body,
            statements,
            result: last.and_then(|last| last.children.first()),
            early_return: statements
                .iter()
                .flat_map(Node::own)
                .find(|node| node.form == Form::Return),
            inputs: Vec::new(),
            locals: Vec::new(),
        };
        let params = own.params.iter().map(|&id| Some(function.with(id)));
        let has_receiver = own
            .params
            .iter()
            .any(|&id| unit.program.decl(function.with(id)).is(Flags::RECEIVER));
        callee.inputs = (!has_receiver)
            .then_some(None)
            .into_iter()
            .chain(params)
            .map(|param| callee.input(param))
            .collect();
        callee.locals = callee.find_locals();
        Ok(callee)
    }

    fn input(&self, decl: Option<DeclRef>) -> Input<'a> {
        let unit = self.unit;
        let is_use = |node: &&Node| match decl {
            None => node.form == Form::This,
            Some(param) => unit
                .variable(node)
                .is_some_and(|(variable, _)| variable == param),
        };
        let uses: Vec<_> = self.body.all().filter(is_use).collect();
        let own = decl.map(|param| unit.program.decl(param));
        let mut listed = self.definition.children[0].children.iter();
        let node = own.and_then(|own| listed.find(|node| node.span.contains(own.span.start)));
        Input {
            decl,
            is_receiver: own.is_none_or(|own| own.is(Flags::RECEIVER)),
            is_rest: own.is_some_and(|own| own.is(Flags::REST)),
            default: node
                .filter(|node| node.form == Form::Parameter { has_default: true })
                .and_then(|node| node.children.first()),
            is_changed: uses
                .iter()
                .any(|node| matches!(node.form, Form::Name(access) if access.changes())),
            is_captured: uses.len() > self.body.own().filter(is_use).count(),
            uses,
        }
    }

    fn find_locals(&self) -> Vec<(DeclRef, Vec<Span>)> {
        let unit = self.unit;
        let is_own = |decl: &DeclRef| {
            unit.is_local(*decl) && self.body.span.covers(unit.program.decl(*decl).span)
        };
        let mut decls: Vec<_> = self
            .body
            .all()
            .filter_map(|node| Some(unit.variable(node)?.0))
            .filter(is_own)
            .collect();
        decls.sort();
        decls.dedup();
        decls
            .into_iter()
            .map(|decl| (decl, unit.uses(decl).iter().map(|one| one.span).collect()))
            .collect()
    }

    /// Refuses a body that the common way of inlining can't move.
    pub fn require_movable(&self) -> Result<(), Refusal> {
        let (unit, program) = (self.unit, self.unit.program);
        let refuse = |at, reason: String| Err(unit.blocked(at, reason, "Keep the function."));
        for node in self.definition.children.iter().flat_map(Node::own) {
            match node.form {
                Form::Tied(what) | Form::Unmodelled(what) => {
                    return refuse(
                        node.span,
                        format!("{what} would mean something else in the caller"),
                    );
                }
                Form::Await | Form::Yield | Form::Propagate => {
                    return refuse(
                        node.span,
                        "this would suspend or leave the caller instead".to_owned(),
                    );
                }
                _ => {}
            }
        }
        let own = program.decl(self.function);
        let mut params = own
            .params
            .iter()
            .map(|&id| program.decl(self.function.with(id)));
        if let Some(param) = params.find(|param| param.name.is_empty()) {
            return refuse(
                param.extent,
                "this parameter takes its argument apart".to_owned(),
            );
        }
        let is_type_parameter = |span: &Span| {
            !unit.semantics.erases_types
                && unit.named_at(span.start).is_some_and(|decl| {
                    decl.file == unit.file && own.type_params.contains(&decl.id)
                })
        };
        let mut mentions = unit
            .source()
            .facts
            .refs
            .iter()
            .map(|name| name.span)
            .filter(|&span| self.body.span.covers(span));
        mentions.find(is_type_parameter).map_or(Ok(()), |at| {
            refuse(
                at,
                "the body names one of the function's type parameters".to_owned(),
            )
        })
    }

    pub fn steps(&self) -> Vec<Step<'a>> {
        fn visit<'a>(step: Step<'a>, steps: &mut Vec<Step<'a>>) {
            let form = &step.node.form;
            for (index, node) in step.node.children.iter().enumerate() {
                let is_branch = index > 0
                    && matches!(form, Form::If | Form::Choice { .. } | Form::And | Form::Or);
                let is_repeated = step.is_repeated
                    || *form == Form::Function
                    || (index > 0 && matches!(form, Form::Loop { .. }));
                let is_guarded = matches!(form, Form::Try { .. } | Form::Breakable { .. });
                visit(
                    Step {
                        node,
                        is_conditional: step.is_conditional || is_branch || is_guarded,
                        is_repeated,
                    },
                    steps,
                );
            }
            steps.push(step);
        }
        let mut steps = Vec::new();
        visit(
            Step {
                node: self.body,
                is_conditional: false,
                is_repeated: false,
            },
            &mut steps,
        );
        steps
    }

    /// The effect of one of the body's nodes as a caller could notice it.
    pub fn outward_effect(&self, node: &Node) -> Effect {
        match self.unit.variable(node) {
            _ if node.form == Form::Return => Effect::Constant,
            Some((decl, _))
                if self.unit.is_local(decl)
                    && self
                        .definition
                        .span
                        .covers(self.unit.program.decl(decl).span) =>
            {
                Effect::Constant
            }
            _ => self.unit.own_effect(node),
        }
    }
}
