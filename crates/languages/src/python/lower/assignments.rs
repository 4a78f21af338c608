//! Everything that binds a name, a field or an item to a value.

use recut_index::facts::{
    DeclId, Expr, ExprId, Flags, Kind, RefKind, ScopeId, ScopeKind, Space, TextKind,
};
use recut_model::Span;
use ruff_python_ast as ast;

use super::Lowerer;
use crate::python::notes::{ANNOTATION, ASSIGNED, ATTRIBUTE, Fill, last_part, op};

impl Lowerer<'_> {
    pub(super) fn assignment(&mut self, statement: &ast::StmtAssign) {
        let (extent, value) = (self.span(statement), &*statement.value);
        if let [target] = &statement.targets[..]
            && (self.special_assignment(target, value, extent)
                || self.type_assignment(target, value, extent))
        {
            return;
        }
        let declared = self.type_comment_after(extent.end);
        let lowered = match declared {
            Some(declared) => self.value_as(value, declared),
            None => self.value(value),
        };
        for target in &statement.targets {
            let Some(id) = self.assign(target, lowered, extent) else {
                continue;
            };
            match declared {
                Some(declared) => self.declare_type(id, declared),
                None => self.leave_room(id, value),
            }
            self.class_variable(id, Some(value), None);
        }
    }

    /// Names whose values are lists of other names.
    fn special_assignment(&mut self, target: &ast::Expr, value: &ast::Expr, extent: Span) -> bool {
        if self.is_all(target) {
            self.exported(value);
        } else if !self.member_list(target, value) {
            return false;
        }
        self.assign(target, ExprId::UNKNOWN, extent);
        true
    }

    pub(super) fn annotated_assignment(&mut self, statement: &ast::StmtAnnAssign) {
        let (extent, target) = (self.span(statement), &*statement.target);
        let declared = self.annotation(&statement.annotation);
        let path = self.path(&statement.annotation);
        let mut value = ExprId::NOTHING;
        if let Some(given) = &statement.value {
            if self.special_assignment(target, given, extent) {
                return;
            }
            if let (ast::Expr::Name(name), "TypeAlias") = (target, last_part(&path)) {
                let aliased = self.annotation(given);
                let id = self.bind(&name.id, self.span(name), Kind::TypeAlias, extent);
                self.b[id].value = aliased;
                return;
            }
            value = self.value_as(given, declared);
        }
        let Some(id) = self.assign(target, value, extent) else {
            return;
        };
        if !matches!(last_part(&path), "Final" | "ClassVar") {
            self.declare_type(id, declared);
        }
        self.class_variable(id, statement.value.as_deref(), Some(&statement.annotation));
    }

    fn declare_type(&mut self, id: DeclId, declared: ExprId) {
        self.b[id].value = declared;
        self.b[id].flags |= Flags::TYPED;
        self.narrowings.forget(&self.b[id].name);
    }

    /// Lets a container that a variable is given also hold what is put into it later.
    fn leave_room(&mut self, id: DeclId, value: &ast::Expr) {
        let holder = self.b.expr(Expr::Decl(id));
        let (class, mut args) = match (&self.b[self.b[id].value], value) {
            (Expr::Instance(class, args), _) if !args.is_empty() => (*class, args.to_vec()),
            (Expr::Call(call), ast::Expr::Call(made)) if made.arguments.is_empty() => {
                let count = match self.path(&made.func).as_str() {
                    "list" | "set" | "collections.deque" => 1,
                    "dict" | "collections.OrderedDict" => 2,
                    _ => return,
                };
                (self.b[*call].callee, vec![ExprId::NOTHING; count])
            }
            _ => return,
        };
        for (arg, op) in args.iter_mut().rev().zip([op::FILLED, op::FILLED_KEYS]) {
            let later = self.custom(op, &[holder]);
            *arg = self.b.union(vec![*arg, later]);
        }
        self.b[id].value = self.b.instance(class, &args);
        self.narrowings.forget(&self.b[id].name);
    }

    pub(super) fn augmented_assignment(&mut self, statement: &ast::StmtAugAssign) {
        if self.is_all(&statement.target) {
            self.exported(&statement.value);
            self.value(&statement.target);
            return;
        }
        let value = self.value(&statement.value);
        let target = self.rebound(&statement.target);
        let element = self.element(value);
        match statement.op {
            ast::Operator::Add => self.fill(target, ExprId::NOTHING, element),
            ast::Operator::BitOr => self.fill(target, ExprId::UNKNOWN, ExprId::UNKNOWN),
            _ => {}
        }
    }

    pub(super) fn delete(&mut self, target: &ast::Expr) {
        self.rebound(target);
    }

    /// The target of `+=` or `del`: it must have a value, yet in a function this makes it local.
    fn rebound(&mut self, target: &ast::Expr) -> ExprId {
        let scope = self.b.scope;
        if let ast::Expr::Name(name) = target
            && self.b[scope].kind == ScopeKind::Local
            && self.b.named_in(scope, &name.id).next().is_none()
            && !Self::is_listed(&self.globals, scope, &name.id)
        {
            self.assign(target, ExprId::NOTHING, self.span(target));
            return ExprId::UNKNOWN;
        }
        self.value(target)
    }

    /// The reference that an expression is, whatever it has been narrowed to.
    pub(super) fn plain_reference(&self, mut expr: ExprId) -> Option<recut_index::facts::RefId> {
        loop {
            match &self.b[expr] {
                Expr::Ref(id) => return Some(*id),
                Expr::Custom(op::NARROW | op::EXCLUDE | op::LATEST, parts) => expr = parts[0],
                _ => return None,
            }
        }
    }

    pub(super) fn fill(&mut self, container: ExprId, key: ExprId, value: ExprId) {
        if let Some(container) = self.plain_reference(container) {
            let fill = Fill {
                container,
                key,
                value,
            };
            self.notes.fills.push(fill);
        }
    }

    /// Binds the name after `as`, or in a pattern.
    pub(super) fn capture(&mut self, name: &ast::Identifier, value: ExprId) {
        let span = self.span(name);
        self.assign_name(name, span, value, span);
    }

    fn assign_name(&mut self, name: &str, at: Span, value: ExprId, extent: Span) -> Option<DeclId> {
        let scope = self.b.scope;
        if Self::is_listed(&self.nonlocals, scope, name) {
            self.narrowings.forget(name);
            let id = self.name_ref(name, at, Space::VALUE);
            self.b.assignments.push((id, value));
            return None;
        }
        let is_typed = |id: &DeclId| self.b[*id].is(Flags::TYPED);
        let typed = self.b.named_in(scope, name).find(is_typed);
        if let Some(typed) = typed {
            self.b.flow(value, self.b[typed].value);
        }
        let id = self.bind(name, at, Kind::Variable, extent);
        self.b[id].value = value;
        let is_rebound = self.b.named_in(scope, name).nth(1).is_some();
        let is_local = self.b[scope].kind == ScopeKind::Local;
        if (is_local || is_rebound) && self.frame.class.is_none() && !self.shared.contains(name) {
            self.narrowings.learn(name.into(), op::LATEST, value);
        }
        Some(id)
    }

    /// Returns the declaration, where the target is a single one.
    pub(super) fn assign(&mut self, to: &ast::Expr, value: ExprId, extent: Span) -> Option<DeclId> {
        match to {
            ast::Expr::Name(name) => {
                return self.assign_name(&name.id, self.span(name), value, extent);
            }
            ast::Expr::Attribute(attribute) => {
                Self::written_path(to).inspect(|path| self.narrowings.forget(path));
                return self.assign_attribute(attribute, value, extent);
            }
            ast::Expr::Tuple(ast::ExprTuple { elts, .. })
            | ast::Expr::List(ast::ExprList { elts, .. }) => self.unpack(elts, value, extent),
            ast::Expr::Starred(rest) => {
                let list = self.b.builtin("list", &[value]);
                self.assign(&rest.value, list, extent);
            }
            ast::Expr::Subscript(item) => {
                let container = self.value(&item.value);
                self.note_gathered_key(&item.value, &item.slice);
                let key = self.key(container, &item.slice);
                let is_slice = item.slice.is_slice_expr();
                let value = if is_slice { self.element(value) } else { value };
                self.fill(container, key, value);
            }
            other => _ = self.value(other),
        }
        None
    }

    fn unpack(&mut self, targets: &[ast::Expr], value: ExprId, extent: Span) {
        if !self.b.descend() {
            return;
        }
        let mut is_counted = true;
        for (position, target) in (0..).zip(targets) {
            is_counted &= !target.is_starred_expr();
            let part = match is_counted {
                true => self.b.expr(Expr::Nth(value, position)),
                false => self.element(value),
            };
            self.assign(target, part, extent);
        }
        self.b.ascend();
    }

    fn assign_attribute(
        &mut self,
        target: &ast::ExprAttribute,
        value: ExprId,
        extent: Span,
    ) -> Option<DeclId> {
        let (receiver, span) = (self.value(&target.value), self.span(&target.attr));
        let name = target.value.as_name_expr().map(|name| name.id.as_str());
        let class = (self.frame.method_of)
            .filter(|_| name.is_some() && name == self.frame.receiver.as_deref());
        let Some(body) = class.and_then(|class| self.b[class].body) else {
            let kind = RefKind::Member(receiver);
            let id = self.b.reference(&target.attr, span, kind, ATTRIBUTE);
            self.b.assignments.push((id, value));
            let declared = self.b.expr(Expr::Ref(id));
            self.b.flow(value, declared);
            return None;
        };
        let is_typed = |id: &DeclId| self.b[*id].is(Flags::TYPED);
        let typed = self.b.named_in(body, &target.attr).find(is_typed);
        if let Some(typed) = typed {
            self.b.flow(value, self.b[typed].value);
        }
        let id = self.b.declare_in(body, &target.attr, span, Kind::Field);
        let field = &mut self.b[id];
        (field.space, field.extent, field.value) = (ATTRIBUTE, extent, value);
        field.flags |= ASSIGNED;
        self.mark_private(id);
        Some(id)
    }

    /// An assignment that makes a type: an alias, a `TypeVar`, a `NewType` or a `namedtuple`.
    fn type_assignment(&mut self, target: &ast::Expr, value: &ast::Expr, extent: Span) -> bool {
        let ast::Expr::Name(name) = target else {
            return false;
        };
        let span = self.span(name);
        let kind = match (value, self.head_path(value).as_str()) {
            (ast::Expr::Call(call), "collections.namedtuple") => {
                let id = self.bind(&name.id, span, Kind::Class, extent);
                self.named_tuple(id, call);
                return true;
            }
            (ast::Expr::Call(_), "typing.TypeVar" | "typing.ParamSpec" | "typing.TypeVarTuple") => {
                Kind::TypeParameter
            }
            (ast::Expr::Call(_), "typing.NewType") => Kind::TypeAlias,
            _ if self.b.scope == ScopeId::FILE && self.is_type_form(value) => Kind::TypeAlias,
            _ => return false,
        };
        let meant = match value {
            ast::Expr::Call(call) => self.type_factory(&name.id, call),
            _ => self.annotation(value),
        };
        let id = self.bind(&name.id, span, kind, extent);
        self.b[id].value = meant;
        true
    }

    /// The bound of a `TypeVar`, or the base of a `NewType`. Type checkers need its name to match.
    fn type_factory(&mut self, name: &str, call: &ast::ExprCall) -> ExprId {
        self.value(&call.func);
        let mut types = Vec::new();
        for (position, argument) in call.arguments.args.iter().enumerate() {
            match self.plain_string(argument) {
                Some((own, span)) if position == 0 && own == name => {
                    self.name_ref(name, span, ANNOTATION);
                }
                _ if position == 0 => _ = self.value(argument),
                _ => types.push(self.annotation(argument)),
            }
        }
        for keyword in &call.arguments.keywords {
            let given = self.annotation(&keyword.value);
            if let Some(name) = &keyword.arg {
                self.b.text(self.span(name), TextKind::Inert);
                types.extend((name.as_str() == "bound").then_some(given));
            }
        }
        if types.is_empty() {
            ExprId::UNKNOWN
        } else {
            self.b.union(types)
        }
    }
}
