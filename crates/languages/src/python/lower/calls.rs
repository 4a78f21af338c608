//! Calls and their arguments.

use recut_index::facts::{
    Argument, CallId, DeclId, Expr, ExprId, LookupKind, RefKind, Space, TextKind,
};
use ruff_python_ast as ast;

use super::Lowerer;
use crate::python::notes::{ATTRIBUTE, FIXTURE_REQUEST, Spread, last_part, op};

/// What a well-known callee does with an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    Printed,
    Type,
    Code,
    /// The name of an attribute of the argument before it.
    Attribute,
    /// The name of an attribute of any object.
    AnyAttribute,
    /// A key of the receiver.
    Key,
    Fixture,
    /// The names of a test's parameters.
    Parameters,
    /// Names that mean something to a library, such as the members of a class being made.
    Names,
}

fn method_name(call: &ast::ExprCall) -> &str {
    let attribute = call.func.as_attribute_expr();
    attribute.map_or("", |attribute| attribute.attr.as_str())
}

fn role(path: &str, call: &ast::ExprCall, position: usize) -> Role {
    let method = method_name(call);
    let is_string = call.arguments.args[position].is_string_literal_expr();
    let takes_object = !call.arguments.args[0].is_string_literal_expr();
    match (path, position) {
        ("print" | "repr" | "str" | "ascii" | "format" | "warnings.warn", _) => Role::Printed,
        ("pprint.pprint" | "pprint.pformat" | "pprint.pp" | "click.echo", 0) => Role::Printed,
        ("typing.cast", 0) | ("typing.assert_type", 1) | ("typing.ForwardRef", 0) => Role::Type,
        ("eval" | "exec" | "compile" | "timeit.timeit" | "timeit.Timer" | "cProfile.run", 0) => {
            Role::Code
        }
        ("getattr" | "setattr" | "hasattr" | "delattr" | "inspect.getattr_static", 1) => {
            Role::Attribute
        }
        ("operator.attrgetter", _) | ("operator.methodcaller", 0) => Role::AnyAttribute,
        ("type", 2) => Role::Names,
        (_, 1) if path.ends_with("patch.object") => Role::Attribute,
        _ => match (method, position) {
            ("setattr" | "delattr" | "__setattr__" | "__getattribute__" | "spy", 1)
                if takes_object =>
            {
                Role::Attribute
            }
            ("debug" | "info" | "warning" | "error" | "exception" | "critical" | "format", _) => {
                Role::Printed
            }
            ("get" | "pop" | "setdefault", 0) => Role::Key,
            ("usefixtures" | "getfixturevalue", _) if is_string => Role::Fixture,
            ("parametrize", 0) if call.arguments.find_keyword("indirect").is_none() => {
                Role::Parameters
            }
            ("parametrize", 0) => Role::Fixture,
            _ => Role::Value,
        },
    }
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, call: &ast::ExprCall) -> (ExprId, CallId) {
        self.call_with(call, false)
    }

    /// An exception's arguments are its message.
    pub(super) fn raised(&mut self, error: &ast::Expr) {
        match error {
            ast::Expr::Call(call) => _ = self.call_with(call, true),
            other => _ = self.value(other),
        }
    }

    fn call_with(&mut self, call: &ast::ExprCall, is_message: bool) -> (ExprId, CallId) {
        let path = self.path(&call.func);
        let callee = self.value(&call.func);
        let id = self.b.call(self.span(call), callee);
        let receiver = match self.plain_reference(callee).map(|id| self.b[id].kind) {
            Some(RefKind::Member(receiver)) => receiver,
            _ => ExprId::UNKNOWN,
        };
        if let Some(reference) = self.plain_reference(callee) {
            self.b[reference].call = Some(id);
        }
        for (position, written) in call.arguments.args.iter().enumerate() {
            let value = match (written, role(&path, call, position)) {
                (ast::Expr::Starred(starred), _) => self.value(&starred.value),
                (ast::Expr::Dict(_), _) if method_name(call) == "update" => {
                    self.value_in(written, Some(receiver))
                }
                (_, Role::Value) if is_message => self.shown(written),
                (_, role) => self.argument(id, written, role, receiver),
            };
            self.add_argument(id, written, value, None);
        }
        let first = self.b[id].args.first().map(|first| first.value);
        let named = match (path.as_str(), method_name(call), first) {
            ("functools.partial" | "functools.partialmethod", _, Some(function)) => {
                RefKind::Keyword(self.b.call(self.span(call), function))
            }
            (
                "dataclasses.replace" | "copy.replace" | "attr.evolve" | "attrs.evolve",
                _,
                Some(of),
            ) => RefKind::Member(of),
            (_, "_replace", None) => RefKind::Member(receiver),
            (_, "multiple", Some(of)) if path.ends_with("patch.multiple") => {
                let is_path = call.arguments.args[0].is_string_literal_expr();
                RefKind::Member(if is_path { ExprId::UNKNOWN } else { of })
            }
            _ => RefKind::Keyword(id),
        };
        for keyword in &call.arguments.keywords {
            self.keyword(id, keyword, named);
        }
        if method_name(call) == "update" {
            self.keywords_as_keys(call, receiver);
        }
        self.note_filling(call, id, receiver);
        self.note_parametrized(call, id);
        self.reflection(&path, call, id, receiver);
        self.widen_arguments(call, id);
        (self.call_result(&path, call, id), id)
    }

    /// Makes each argument's span all that moves with it: its keyword, its stars, its brackets.
    fn widen_arguments(&mut self, call: &ast::ExprCall, id: CallId) {
        let list = self.span(&call.arguments);
        let bracketed = |mut at: recut_model::Span| loop {
            let before = self.text[..at.start as usize].trim_end();
            let after = self.text[at.end as usize..].trim_start();
            if !before.ends_with('(')
                || !after.starts_with(')')
                || before.len() as u32 <= list.start + 1
            {
                return at;
            }
            at = (before.len() - 1..self.text.len() - after.len() + 1).into();
        };
        let positional = call
            .arguments
            .args
            .iter()
            .map(|it| bracketed(self.span(it)));
        let named = call.arguments.keywords.iter().map(|it| self.span(it));
        let spans: Vec<_> = positional.chain(named).collect();
        for (argument, span) in self.b[id].args.iter_mut().zip(spans) {
            argument.span = span;
        }
    }

    fn argument(&mut self, id: CallId, expr: &ast::Expr, role: Role, receiver: ExprId) -> ExprId {
        match role {
            Role::Value => self.passed(id, expr),
            Role::Printed => self.printed(expr),
            Role::Type => self.annotation(expr),
            Role::Code => self.value_or_text(expr, TextKind::Code),
            Role::Attribute => self.attribute_name(id, self.b[id].args[0].value, expr),
            Role::AnyAttribute if expr.is_string_literal_expr() => {
                for (_, span) in self.words_in(expr) {
                    self.b.text(span, TextKind::Key(ExprId::UNKNOWN));
                }
                ExprId::UNKNOWN
            }
            Role::AnyAttribute => self.attribute_name(id, ExprId::UNKNOWN, expr),
            Role::Key => self.key(receiver, expr),
            Role::Names => {
                let keys = std::mem::take(&mut self.notes.keys);
                let value = self.value(expr);
                self.notes.keys = keys;
                value
            }
            Role::Fixture | Role::Parameters => {
                let Some(names) = self.listed_names(expr) else {
                    return self.value(expr);
                };
                // The decorated function, once it is read, claims those in the `TYPE` space.
                let (kind, space) = match role {
                    Role::Fixture => (RefKind::Custom(FIXTURE_REQUEST), Space::VALUE),
                    _ => (RefKind::Name, Space::TYPE),
                };
                for (name, span) in names {
                    self.b.reference(&name, span, kind, space);
                }
                ExprId::UNKNOWN
            }
        }
    }

    /// In `dict(a=1)` and `page.update(a=1)`, a keyword is a key.
    pub(super) fn keywords_as_keys(&mut self, call: &ast::ExprCall, dictionary: ExprId) {
        for name in call
            .arguments
            .keywords
            .iter()
            .filter_map(|it| it.arg.as_ref())
        {
            self.notes.keys.insert(self.span(name).start, dictionary);
        }
    }

    fn passed(&mut self, id: CallId, expr: &ast::Expr) -> ExprId {
        let position = self.b[id].args.len() as u32;
        let is_shaped = expr.is_lambda_expr()
            || expr.is_dict_expr()
            || expr.is_list_expr()
            || expr
                .as_call_expr()
                .is_some_and(|it| self.path(&it.func) == "dict");
        let expected = is_shaped.then(|| self.b.expr(Expr::Expected(id, position)));
        self.value_in(expr, expected)
    }

    fn add_argument(&mut self, id: CallId, expr: &ast::Expr, value: ExprId, name: Option<&str>) {
        let argument = Argument {
            keyword: name.map(Into::into),
            spread: expr.is_starred_expr(),
            contextual: expr.is_lambda_expr(),
            ..Argument::positional(self.span(expr), value)
        };
        self.b[id].args.push(argument);
    }

    fn keyword(&mut self, id: CallId, keyword: &ast::Keyword, named: RefKind) {
        let Some(name) = &keyword.arg else {
            return self.keyword_spread(id, &keyword.value, named);
        };
        self.b.reference(name, self.span(name), named, ATTRIBUTE);
        let value = match name.as_str() {
            "indirect" if self.is_parametrizing(id) => {
                self.argument(id, &keyword.value, Role::Fixture, ExprId::UNKNOWN)
            }
            _ => self.passed(id, &keyword.value),
        };
        self.add_argument(id, &keyword.value, value, Some(name));
    }

    fn is_parametrizing(&self, id: CallId) -> bool {
        let callee = self.plain_reference(self.b[id].callee);
        callee.is_some_and(|it| self.b[it].name == "parametrize")
    }

    fn keyword_spread(&mut self, id: CallId, expr: &ast::Expr, named: RefKind) {
        let span = self.span(expr);
        let value = self.value(expr);
        let argument = Argument {
            spread: true,
            keyword: Some("".into()),
            ..Argument::positional(span, value)
        };
        self.b[id].args.push(argument);
        let call = match named {
            RefKind::Keyword(call) => call,
            RefKind::Member(of) => return self.b.lookup(span, of, LookupKind::Enumerated),
            _ => return,
        };
        let gathered_by = self.note_gathered_use(expr, -1);
        if let Some(gathered) = gathered_by.and_then(|it| self.notes.gathered.get_mut(&it)) {
            gathered.forwards.push(call);
        }
        let spread = Spread {
            call,
            span,
            gathered_by,
        };
        self.notes.spreads.push(spread);
    }

    /// If `expr` is the function's `**kwargs`, counts a use of it, or discounts one that is known.
    pub(super) fn note_gathered_use(&mut self, expr: &ast::Expr, count: i32) -> Option<DeclId> {
        let (name, function) = self.frame.gathers.as_ref()?;
        (expr.as_name_expr()?.id == name.as_str()).then_some(())?;
        self.notes.gathered.get_mut(function)?.other_uses += count;
        Some(*function)
    }

    pub(super) fn note_gathered_key(&mut self, container: &ast::Expr, key: &ast::Expr) {
        if let Some((key, _)) = self.plain_string(key)
            && let Some(function) = self.note_gathered_use(container, -1)
        {
            let gathered = self.notes.gathered.entry(function).or_default();
            gathered.keys.push(key);
        }
    }

    fn note_filling(&mut self, call: &ast::ExprCall, id: CallId, receiver: ExprId) {
        let method = method_name(call);
        if let ("get" | "pop" | "setdefault", Some(key), Some(on)) = (
            method,
            call.arguments.args.first(),
            call.func.as_attribute_expr(),
        ) {
            self.note_gathered_key(&on.value, key);
        }
        let (key, value) = match (method, &self.b[id].args[..]) {
            ("append" | "add" | "appendleft", [value]) | ("insert", [_, value]) => {
                (ExprId::NOTHING, value.value)
            }
            ("setdefault", [key, value]) => (key.value, value.value),
            ("extend" | "extendleft", [values]) => (ExprId::NOTHING, self.element(values.value)),
            ("update", _) => (ExprId::UNKNOWN, ExprId::UNKNOWN),
            _ => return,
        };
        self.fill(receiver, key, value);
    }

    fn note_parametrized(&mut self, call: &ast::ExprCall, id: CallId) {
        let ("parametrize", [names, rows]) = (method_name(call), &call.arguments.args[..]) else {
            return;
        };
        let listed = self.listed_names(names).unwrap_or_default();
        let row = self.element(self.b[id].args[1].value);
        let is_single = listed.len() == 1 && names.is_string_literal_expr();
        // With one name, a row is the value itself, unless `pytest.param` wraps it.
        let is_bare = |row: &ast::Expr| self.head_path(row) != "pytest.param";
        if is_single
            && !rows
                .as_list_expr()
                .is_some_and(|rows| rows.elts.iter().all(is_bare))
        {
            return;
        }
        for (position, (name, _)) in (0..).zip(listed) {
            let value = if is_single {
                row
            } else {
                self.b.expr(Expr::Nth(row, position))
            };
            self.parametrized.push((name, value));
        }
    }

    fn call_result(&mut self, path: &str, call: &ast::ExprCall, id: CallId) -> ExprId {
        let args: Vec<_> = self.b[id].args.iter().map(|arg| arg.value).collect();
        let first = call.arguments.args.first();
        match (path, &args[..]) {
            ("super", _) => {
                let class = self.frame.method_of;
                let own = class.map(|class| self.b[class].name.as_str());
                let is_own = first.is_none_or(|first| Some(self.path(first).as_str()) == own);
                let class = class.filter(|_| is_own);
                class.map_or(ExprId::UNKNOWN, |class| self.b.expr(Expr::Super(class)))
            }
            ("pytest.param", _) if !call.arguments.args.iter().any(ast::Expr::is_starred_expr) => {
                self.b
                    .expr(Expr::Tuple(args[..call.arguments.args.len()].into()))
            }
            ("type", &[of]) => self.custom(op::CLASS_OF, &[of]),
            ("typing.cast", &[declared, value]) => {
                self.b.flow(value, declared);
                declared
            }
            (
                "functools.partial" | "dataclasses.replace" | "attr.evolve" | "attrs.evolve",
                [of, ..],
            )
            | ("copy.copy" | "copy.deepcopy" | "copy.replace", [of, ..])
            | ("staticmethod", [of]) => *of,
            ("zip", _) if call.arguments.args.iter().all(|it| !it.is_starred_expr()) => {
                let given = &args[..call.arguments.args.len()];
                let parts = given.iter().map(|&of| self.element(of)).collect();
                let tuple = self.b.expr(Expr::Tuple(parts));
                self.b.builtin("Iterator", &[tuple])
            }
            (_, [_]) if last_part(path) == "import_module" => {
                match first.and_then(|first| self.plain_string(first)) {
                    Some((name, span)) => self.module(&name, span),
                    None => ExprId::UNKNOWN,
                }
            }
            _ => self.b.expr(Expr::Call(id)),
        }
    }
}
