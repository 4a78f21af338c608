//! JavaScript's members that are declared by assignment: `this.x = …`, `Pool.prototype.close = …`.

use oxc_ast::ast::*;
use recut_index::facts::{CallId, DeclId, Expr, ExprId, Flags, Kind};

use super::functions::Receiver;
use super::{Lower, span};
use crate::typescript::held::has_member;

impl Lower<'_> {
    /// A capitalised function is taken for a constructor, and gets a class of the same name.
    pub(super) fn constructor_function(
        &mut self,
        function: DeclId,
        it: &Function,
    ) -> Option<Receiver> {
        let own = self.facts[function].clone();
        let is_constructor = !self.is_typescript
            && own.name.starts_with(char::is_uppercase)
            && (has_member(span(it).of(self.text), "this", "")
                || has_member(self.text, &own.name, "prototype"));
        if !is_constructor {
            return None;
        }
        let class = self.declare(own.scope, &own.name, own.span, Kind::Class);
        self.facts[class].extent = own.extent;
        self.give_members(class);
        Some(Receiver {
            home: class,
            is_static: false,
        })
    }

    /// The class or object literal that a plain name stands for in this file.
    fn object_named(&self, expression: &Expression) -> Option<DeclId> {
        let decl = self.declared(&expression.get_identifier_reference()?.name)?;
        match (self.facts[decl].kind, &self.facts[self.facts[decl].value]) {
            (Kind::Class, _) => Some(decl),
            (Kind::Variable, &Expr::Decl(value)) if self.facts[value].kind == Kind::Literal => {
                Some(value)
            }
            _ => None,
        }
    }

    /// The class of `Class.prototype`.
    fn prototype_of(&self, expression: &Expression) -> Option<DeclId> {
        let Expression::StaticMemberExpression(it) = expression else {
            return None;
        };
        self.object_named(&it.object)
            .filter(|_| it.property.name == "prototype")
    }

    /// Where an assignment to a member of `object` declares it.
    fn member_home(&self, object: &Expression) -> Option<Receiver> {
        let own = |home: DeclId| Receiver {
            home,
            is_static: self.facts[home].kind == Kind::Class,
        };
        match object {
            Expression::ThisExpression(_) => self.frame.home.map(|home| Receiver {
                home,
                is_static: self.frame.is_static,
            }),
            _ => self
                .prototype_of(object)
                .map(|home| Receiver {
                    home,
                    is_static: false,
                })
                .or(self.object_named(object).map(own)),
        }
    }

    pub(super) fn member_definition(&mut self, it: &AssignmentExpression) -> Option<ExprId> {
        let AssignmentTarget::StaticMemberExpression(target) = &it.left else {
            return None;
        };
        let is_plain = !self.is_typescript && it.operator.is_assign();
        let receiver = self.member_home(&target.object).filter(|_| is_plain)?;
        self.value(&target.object);
        if target.property.name == "prototype" && receiver.is_static {
            self.facts
                .text(span(&target.property), recut_index::facts::TextKind::Inert);
            let prototype = self.value(&it.right);
            self.facts[receiver.home].bases.push(prototype);
            return Some(prototype);
        }
        let on_prototype = self.prototype_of(&target.object).is_some();
        let kind = if on_prototype && it.right.is_function() {
            Kind::Other("method")
        } else {
            Kind::Field
        };
        let member = self.declare_member(
            receiver.home,
            &target.property.name,
            span(&target.property),
            kind,
        );
        let value = match &it.right {
            Expression::FunctionExpression(function) => {
                self.function_expression(function, ExprId::NOTHING, Some(receiver))
            }
            other => self.value(other),
        };
        let facts = &mut self.facts[member];
        (facts.value, facts.extent) = (value, span(it));
        facts.flags.set(Flags::STATIC, receiver.is_static);
        Some(value)
    }

    /// `Object.create(base)` is a new object, which may be given members of its own.
    pub(super) fn derived_object(&mut self, it: &CallExpression, call: CallId) -> ExprId {
        let base = self.facts[call].args.first().map(|given| given.value);
        if self.is_typescript || it.arguments.len() != 1 || base == Some(ExprId::NOTHING) {
            return ExprId::UNKNOWN;
        }
        let object = self.literal(span(it), ExprId::NOTHING);
        self.facts[object].bases.extend(base);
        self.facts.expr(Expr::Decl(object))
    }

    /// `inherits(A, B)`, `Object.assign(A.prototype, mixin)` and their like give a class more bases.
    pub(super) fn prototype_call(&mut self, it: &CallExpression, call: CallId) {
        let Some(first) = it.arguments.first().and_then(Argument::as_expression) else {
            return;
        };
        let others: Vec<_> = self.facts[call]
            .args
            .iter()
            .skip(1)
            .map(|given| given.value)
            .collect();
        let (heir, bases) = match (it.callee_name(), self.prototype_of(first)) {
            (Some("inherits"), _) => (
                self.object_named(first),
                others
                    .iter()
                    .map(|&base| self.facts.instance(base, &[]))
                    .collect(),
            ),
            (Some("assign" | "setPrototypeOf"), None)
                if matches!(first, Expression::ThisExpression(_)) =>
            {
                (self.frame.home, others)
            }
            (Some("assign" | "setPrototypeOf"), class) => {
                (class.or_else(|| self.object_named(first)), others)
            }
            (Some("create" | "defineProperty" | "defineProperties"), _) | (_, None) => return,
            (_, class) => (class, vec![ExprId::UNKNOWN]),
        };
        if let Some(heir) = heir.filter(|_| !self.is_typescript) {
            self.facts[heir].bases.extend(bases);
        }
    }
}
