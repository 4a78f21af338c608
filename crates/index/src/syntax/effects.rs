//! What evaluating an expression can do or depend on.

use super::{Access, Form, Node, Tree, Use};
use crate::facts::{Flags, Kind, RefId, RefKind};
use crate::{DeclRef, RefRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The same wherever it is evaluated.
    Constant,
    /// Reads only variables that no call can change.
    Local,
    /// Reads something that a call may change.
    Memory,
    Acts,
    /// Assigns a variable of its own function, which even a local read can tell.
    Assigns,
}

impl Effect {
    /// Whether the two can be evaluated in either order.
    pub fn commutes_with(self, other: Self) -> bool {
        match (self.min(other), self.max(other)) {
            (Self::Constant, _) => true,
            (Self::Local, most) => most < Self::Assigns,
            (_, most) => most < Self::Acts,
        }
    }

    pub fn can_be_dropped(self) -> bool {
        self < Self::Acts
    }
}

impl Tree<'_> {
    pub fn effect(&self, node: &Node) -> Effect {
        node.own()
            .map(|node| self.own_effect(node))
            .max()
            .unwrap_or(Effect::Constant)
    }

    /// The effect of a node once its children have been evaluated.
    pub fn own_effect(&self, node: &Node) -> Effect {
        match node.form {
            Form::Name(Access::Read | Access::Move) => match self.named_at(node.span.start) {
                Some(decl) => self.effect_of_reading(decl),
                None => Effect::Constant,
            },
            Form::Name(_) => Effect::Assigns,
            Form::This | Form::Function => Effect::Local,
            Form::Load => self.effect_of_loading(node),
            Form::Call
            | Form::Store
            | Form::Await
            | Form::Yield
            | Form::Throw
            | Form::Propagate => Effect::Acts,
            Form::Return
            | Form::Break(_)
            | Form::Continue(_)
            | Form::Tied(_)
            | Form::Unmodelled(_) => Effect::Acts,
            _ => Effect::Constant,
        }
    }

    /// Whether a variable of this file is declared as a number, a string or the like.
    pub fn has_immutable_type(&self, variable: DeclRef) -> bool {
        let written = self.annotation(variable).map(|it| self.text(it));
        written.is_some_and(|it| self.semantics.immutable_types.contains(&it))
            && !self.decl(variable).is(Flags::REST)
    }

    /// Whether a call is of one of the language's own functions that only read.
    pub fn only_reads(&self, call: &Node) -> bool {
        let (program, facts) = (self.program, &self.source().facts);
        let is_listed = |name| self.semantics.reading_functions.contains(&name);
        let Some(callee) = call
            .callee()
            .filter(|it| self.last_name(it).is_some_and(is_listed))
        else {
            return false;
        };
        let named = facts
            .ref_ids()
            .find(|&id| facts[id].span.end == callee.span.end);
        named.is_some_and(|id| {
            let decls = program.meaning(RefRef::new(self.file, id)).decls;
            (callee.is_name() || !decls.is_empty())
                && !decls
                    .iter()
                    .any(|it| program.sources.in_repository(it.file))
        })
    }

    fn effect_of_reading(&self, decl: DeclRef) -> Effect {
        let program = self.program;
        if !self.is_local(decl) {
            let origins = program.related(decl).decls;
            let is_fixed = |&origin: &DeclRef| {
                !matches!(program.decl(origin).kind, Kind::Variable | Kind::Field)
                    || self.backend.is_constant(program, origin, origin)
            };
            let is_copy = program.decl(decl).kind == Kind::Import;
            let is_fixed = origins.iter().all(is_fixed) && !(is_copy && self.is_reassigned(decl));
            return if is_fixed {
                Effect::Constant
            } else {
                Effect::Memory
            };
        }
        let home = self
            .function_around(program.decl(decl).span)
            .map(|function| function.span);
        let is_shared = |one: &Use| {
            one.access == Access::Alias || (one.function != home && one.access.changes())
        };
        if self.semantics.has_dynamic_scope || self.uses(decl).iter().any(is_shared) {
            Effect::Memory
        } else {
            Effect::Local
        }
    }

    /// A getter runs code, and a module's function is as fixed as a name.
    fn effect_of_loading(&self, node: &Node) -> Effect {
        let (program, facts) = (self.program, &self.source().facts);
        let is_member = |&id: &RefId| {
            matches!(facts[id].kind, RefKind::Member(_)) && facts[id].span.end == node.span.end
        };
        let Some(member) = facts.ref_ids().find(is_member) else {
            return Effect::Memory;
        };
        if self.semantics.fixed_members.contains(&self.text(node.span)) {
            return Effect::Constant;
        }
        let decls = program.meaning(RefRef::new(self.file, member)).decls;
        let is_code = |&decl: &DeclRef| {
            let kind = program.decl(decl).kind;
            kind.is_function()
                || kind.is_type()
                || matches!(kind, Kind::Namespace | Kind::EnumMember)
        };
        match decls
            .iter()
            .any(|decl| program.decl(*decl).body.is_some() && !is_code(decl))
        {
            true => Effect::Acts,
            false if !decls.is_empty() && decls.iter().all(is_code) => Effect::Constant,
            false => Effect::Memory,
        }
    }
}
