//! Functions, lambdas, their parameters and their decorators.

use recut_index::facts::{
    DeclId, Expr, ExprId, Flags, Kind, Name, RefKind, ScopeId, ScopeKind, Space,
};
use recut_model::Span;
use ruff_python_ast as ast;

use super::classes::Style;
use super::{Frame, Lowerer};
use crate::python::notes::{
    Decorator, FIXTURE, FIXTURE_REQUEST, GENERATOR, INJECTED, is_mangled, last_part, op,
};

fn has(decorators: &[Name], names: &[&str]) -> bool {
    let mut each = decorators.iter();
    each.any(|path| names.contains(&last_part(path)))
}

impl Lowerer<'_> {
    /// Reads a body in its own scope and frame, and returns the frame.
    pub(super) fn inside(
        &mut self,
        scope: ScopeId,
        frame: Frame,
        read: impl FnOnce(&mut Self),
    ) -> Frame {
        let scope = std::mem::replace(&mut self.b.scope, scope);
        let outer = std::mem::replace(&mut self.frame, frame);
        let narrowings = std::mem::take(&mut self.narrowings);
        read(self);
        (self.b.scope, self.narrowings) = (scope, narrowings);
        std::mem::replace(&mut self.frame, outer)
    }

    /// Returns the path of each.
    pub(super) fn decorators(&mut self, target: DeclId, list: &[ast::Decorator]) -> Vec<Name> {
        let mut paths = Vec::new();
        for decorator in list {
            let expr = &decorator.expression;
            let value = self.value(expr);
            let (mut callee, mut is_named) = (value, false);
            if let (ast::Expr::Call(written), Expr::Call(call)) = (expr, &self.b[callee]) {
                callee = self.b[*call].callee;
                let first = written.arguments.args.first();
                is_named = first.is_some_and(ast::Expr::is_string_literal_expr)
                    || written.arguments.find_keyword("name").is_some();
            }
            let (span, path) = (self.span(expr), self.head_path(expr));
            paths.push(path.clone());
            // These belong to the property, whatever the type of its value.
            if !matches!(last_part(&path), "getter" | "setter" | "deleter") {
                self.b.decorate(target, span, value);
            }
            self.b[target].flags |= Flags::DECORATED;
            if path.starts_with("pytest") && last_part(&path) == "fixture" {
                self.b[target].flags |= INJECTED;
                self.b[target].flags.set(FIXTURE, !is_named);
            }
            self.notes.decorators.push(Decorator {
                target,
                span,
                path,
                callee,
                is_named,
            });
        }
        paths
    }

    pub(super) fn function(&mut self, function: &ast::StmtFunctionDef) {
        let (name, extent) = (function.name.as_str(), self.span(function));
        let id = self.bind(name, self.span(&function.name), Kind::Function, extent);
        let first_decorator = self.b.refs.len();
        self.parametrized.clear();
        let decorators = self.decorators(id, &function.decorator_list);
        let first = self.b.refs.len();
        let parent = self.type_parameters(id, function.type_params.as_deref());
        let scope = self.b.new_scope(ScopeKind::Local, Some(parent), Some(id));
        self.parameters(id, scope, &function.parameters, None);
        let declared = function.returns.as_ref().map(|it| self.annotation(it));
        self.generics = None;
        self.own_type_variables(id, first);
        self.mark_function(id, &decorators);
        let mut frame = self.frame_of(id, Some(&function.parameters));
        self.take_receiver(id, &decorators, &mut frame);
        if self.is_test && (name.starts_with("test") || self.b[id].is(INJECTED)) {
            self.take_fixtures(id, function, first_decorator..first);
        }
        frame.declared_result = declared;
        let frame = self.inside(scope, frame, |this| this.body(&function.body));
        self.b[id].flags.set(Flags::TYPED, declared.is_some());
        self.b[id].value = self.result(id, frame, function.is_async, &decorators);
    }

    /// A function is generic in the `TypeVar`s of its signature that its class doesn't own.
    fn own_type_variables(&mut self, id: DeclId, first_reference: usize) {
        let class = self.frame.class.map(|class| class.id);
        let mut own = self.type_variables_since(first_reference);
        if let Some(class) = class.or(self.frame.method_of) {
            own.retain(|variable| !self.b[class].type_params.contains(variable));
        }
        self.b[id].type_params.extend(own);
    }

    fn mark_function(&mut self, id: DeclId, decorators: &[Name]) {
        let is_overload = |other: DeclId| {
            let mut own = self.notes.decorators_of(other);
            own.any(|one| last_part(&one.path) == "overload")
        };
        let decl = &self.b[id];
        let mut namesakes = self.b.named_in(decl.scope, &decl.name);
        let earlier = namesakes.find(|&other| other != id);
        let implements = earlier.is_some_and(is_overload) && !is_overload(id);
        drop(namesakes);
        let decl = &mut self.b[id];
        decl.flags.set(Flags::IMPLEMENTATION, implements);
        (decl.flags).set(Flags::OVERRIDE, has(decorators, &["override"]));
        let is_property = |path: &Name| {
            let name = last_part(path);
            name.ends_with("property") || matches!(name, "getter" | "setter" | "deleter")
        };
        if decl.kind == Kind::Method && decorators.iter().any(is_property) {
            decl.kind = Kind::Other("property");
        }
    }

    /// A nested function sees the `self` and `**kwargs` around it, unless it has its own.
    fn frame_of(&mut self, id: DeclId, params: Option<&ast::Parameters>) -> Frame {
        let is_free = |name: &Name| params.is_none_or(|params| !params.includes(name));
        let own = params.and_then(|params| params.kwarg.as_ref());
        if own.is_some() {
            self.notes.gathered.entry(id).or_default();
        }
        let outer = self.frame.gathers.clone().filter(|(name, _)| is_free(name));
        if let (Some(_), Some((_, function))) = (own, &outer) {
            // Only one is followed at a time.
            self.notes.gathered.entry(*function).or_default().other_uses += 1;
        }
        Frame {
            method_of: self.frame.class.map(|it| it.id).or(self.frame.method_of),
            receiver: self.frame.receiver.clone().filter(is_free),
            gathers: own.map(|own| (own.name.as_str().into(), id)).or(outer),
            ..Frame::default()
        }
    }

    fn take_receiver(&mut self, id: DeclId, decorators: &[Name], frame: &mut Frame) {
        let Some(class) = self.frame.class else {
            return;
        };
        let name = self.b[id].name.as_str();
        let is_static = has(decorators, &["staticmethod"]) && name != "__new__";
        let takes_class = has(decorators, &["classmethod", "classproperty"])
            || matches!(name, "__new__" | "__init_subclass__" | "__class_getitem__");
        (self.b[id].flags).set(Flags::STATIC, is_static || takes_class);
        let first = self.b[id].params.first().copied();
        let Some(first) = first.filter(|&first| !is_static && !self.b[first].is(Flags::REST))
        else {
            return;
        };
        let mut this = self.b.expr(Expr::This(class.id));
        if class.style == Style::Meta {
            this = self.b.union(vec![this, ExprId::UNKNOWN]);
        } else {
            frame.receiver = Some(self.b[first].name.clone());
        }
        if takes_class {
            this = self.custom(op::CLASS_OF, &[this]);
        }
        let param = &mut self.b[first];
        param.value = this;
        param.flags.insert(Flags::RECEIVER | Flags::TYPED);
        param.flags.remove(Flags::NAMED);
    }

    /// Ties a test's parameters to what fills them: `parametrize`, or the fixtures of their names.
    fn take_fixtures(
        &mut self,
        id: DeclId,
        function: &ast::StmtFunctionDef,
        in_decorators: std::ops::Range<usize>,
    ) {
        let body = self.b[id].body.unwrap_or(self.b.scope);
        let mut given = Vec::new();
        for reference in &mut self.b.refs[in_decorators] {
            if reference.space == Space::TYPE {
                (reference.scope, reference.space) = (body, Space::VALUE);
                given.push(reference.name.clone());
            }
        }
        let is_patch = |decorator: &&ast::Decorator| {
            let path = self.head_path(&decorator.expression);
            let count = (decorator.expression.as_call_expr()).map(|call| call.arguments.args.len());
            (path.ends_with("patch") && count == Some(1))
                || (path.ends_with("patch.object") && count == Some(2))
        };
        let patches = function.decorator_list.iter().filter(is_patch).count();
        self.b[id].flags |= INJECTED;
        let mut params = self.b[id].params.clone();
        params.retain(|&p| !self.b[p].is(Flags::RECEIVER | Flags::OPTIONAL | Flags::REST));
        for param in params.into_iter().skip(patches) {
            let (name, span) = (self.b[param].name.clone(), self.b[param].span);
            if given.contains(&name) {
                let values = self.parametrized.iter().find(|(own, _)| *own == name);
                if let Some(&(_, values)) = values.filter(|_| !self.b[param].is(Flags::TYPED)) {
                    self.b[param].value = values;
                }
                continue;
            }
            let kind = RefKind::Custom(FIXTURE_REQUEST);
            let request = self.b.reference(&name, span, kind, Space::VALUE);
            self.b[param].same_as = Some(request);
            if !self.b[param].is(Flags::TYPED) {
                let fixture = self.b.expr(Expr::Ref(request));
                self.b[param].value = self.custom(op::FIXTURE_VALUE, &[fixture]);
            }
        }
    }

    fn result(&mut self, id: DeclId, frame: Frame, is_async: bool, decorators: &[Name]) -> ExprId {
        let is_generator = !frame.yields.is_empty();
        self.b[id].flags.set(GENERATOR, is_generator);
        let result = match frame.declared_result {
            Some(declared) => declared,
            None if is_generator => {
                let element = self.b.union(frame.yields);
                self.b.builtin("Generator", &[element])
            }
            None => self.b.union(frame.returns),
        };
        if has(decorators, &["contextmanager", "asynccontextmanager"]) {
            let element = self.element(result);
            self.b.builtin("ContextManager", &[element])
        } else if is_async && !is_generator && !self.b[id].is(FIXTURE) {
            self.b.builtin("Awaitable", &[result])
        } else {
            result
        }
    }

    /// Declares them in `scope`. Defaults and annotations belong to the current scope.
    fn parameters(
        &mut self,
        function: DeclId,
        scope: ScopeId,
        params: &ast::Parameters,
        expected: Option<ExprId>,
    ) {
        let in_class = self.frame.class.is_some() || self.frame.method_of.is_some();
        for (position, param) in params.iter().enumerate() {
            let (name, span) = (param.name(), self.span(param.name()));
            let id = self.b.declare_in(scope, name, span, Kind::Parameter);
            self.b[id].extent = self.span(&param);
            let declared = param.annotation().map(|it| self.annotation(it));
            if let Some(default) = param.default() {
                self.value_as(default, declared.unwrap_or(ExprId::UNKNOWN));
            }
            let passed = expected.map(|of| self.b.expr(Expr::Parameter(of, position as u32)));
            let mut value = declared.or(passed).unwrap_or(ExprId::UNKNOWN);
            let mut flags = Flags::empty();
            flags.set(Flags::TYPED, declared.is_some());
            flags.set(Flags::OPTIONAL, param.default().is_some());
            if params
                .kwarg
                .as_ref()
                .is_some_and(|it| it.name.id == name.id)
            {
                let key = self.b.builtin("str", &[]);
                value = self.b.builtin("dict", &[key, value]);
                flags |= Flags::REST;
            } else if param.is_variadic() {
                value = self.b.builtin("tuple", &[value]);
                flags |= Flags::REST;
            } else if position >= params.posonlyargs.len() && !(in_class && is_mangled(name)) {
                flags |= Flags::NAMED;
            }
            (self.b[id].value, self.b[id].flags) = (value, flags);
            self.b[function].params.push(id);
        }
    }

    pub(super) fn lambda(&mut self, lambda: &ast::ExprLambda, expected: Option<ExprId>) -> ExprId {
        let extent: Span = self.span(lambda);
        let id = self.b.anonymous(extent, Kind::Function);
        let parent = self.closure_scope();
        let scope = self.b.new_scope(ScopeKind::Local, Some(parent), Some(id));
        let params = lambda.parameters.as_deref();
        params.inspect(|params| self.parameters(id, scope, params, expected));
        let frame = self.frame_of(id, params);
        self.inside(scope, frame, |this| {
            this.b[id].value = this.value(&lambda.body);
        });
        self.b.expr(Expr::Decl(id))
    }
}
