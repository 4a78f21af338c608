//! Places where names are looked up by strings, or become data.

use recut_index::facts::{
    CallId, Expr, ExprId, LookupKind, LookupLimit, Name, RefKind, ScopeId, TextKind,
};
use recut_model::Span;
use ruff_python_ast::{self as ast, InterpolatedStringElement as Element};

use super::Lowerer;
use crate::python::notes::op;

/// The text that a computed string is sure to start with, and to end with.
pub(super) fn known_ends(expr: &ast::Expr) -> (&str, &str) {
    fn around<'a>(template: &'a ast::Expr, open: char, close: &[char]) -> (&'a str, &'a str) {
        let text = template.as_string_literal_expr();
        let text = text.map_or("", |text| text.value.to_str());
        let after = text.rsplit_once(open).map(|(_, field)| field);
        let suffix = after.and_then(|field| {
            field
                .split_once(close)
                .filter(|(inside, _)| open == '{' || inside.is_empty())
        });
        (
            text.split_once(open).map_or("", |(prefix, _)| prefix),
            suffix.map_or("", |(_, suffix)| suffix),
        )
    }
    fn literal(element: Option<&Element>) -> &str {
        let part = element.and_then(Element::as_literal);
        part.map_or("", |part| &part.value)
    }
    match expr {
        ast::Expr::StringLiteral(text) => (text.value.to_str(), text.value.to_str()),
        ast::Expr::FString(text) => match text.as_single_part_fstring() {
            Some(text) => (
                literal(text.elements.first()),
                literal(text.elements.last()),
            ),
            None => ("", ""),
        },
        ast::Expr::BinOp(sum) if sum.op == ast::Operator::Add => {
            (known_ends(&sum.left).0, known_ends(&sum.right).1)
        }
        ast::Expr::BinOp(format) if format.op == ast::Operator::Mod => {
            let text = format.left.as_string_literal_expr();
            let is_plain = text.is_some_and(|text| !text.value.to_str().contains("%("));
            around(&format.left, '%', if is_plain { &['s'] } else { &[] })
        }
        ast::Expr::Call(call) => match call.func.as_attribute_expr() {
            Some(method) if method.attr.as_str() == "format" => around(&method.value, '{', &['}']),
            _ => ("", ""),
        },
        _ => ("", ""),
    }
}

/// A lookup of any of a known receiver's members.
pub fn any_name() -> LookupKind {
    LookupKind::Computed {
        prefix: "".into(),
        suffix: "".into(),
        reflective: false,
    }
}

impl Lowerer<'_> {
    /// `vars(x)` or `x.__dict__`: an instance's fields, or all that a class declares.
    pub(super) fn attributes_listed(&mut self, span: Span, of: ExprId) {
        let classes = self.custom(op::CLASSES, &[of]);
        self.b.lookup(span, classes, any_name());
        self.b.lookup(span, of, LookupKind::Enumerated);
    }

    /// Lowers an expression whose value is looked up as a name on `receiver`.
    pub(super) fn attribute_name(
        &mut self,
        call: CallId,
        receiver: ExprId,
        name: &ast::Expr,
    ) -> ExprId {
        if self.plain_string(name).is_some() {
            return self.string(name, TextKind::Key(receiver));
        }
        let (prefix, suffix) = known_ends(name);
        let kind = LookupKind::Computed {
            prefix: Name::from(prefix),
            suffix: if name.is_string_literal_expr() {
                ""
            } else {
                suffix
            }
            .into(),
            reflective: true,
        };
        let key = self.value(name);
        let callee = self
            .plain_reference(self.b[call].callee)
            .map(|id| &self.b[id]);
        let sets = callee.is_some_and(|it| it.name == "setattr" && it.kind == RefKind::Name);
        self.b.lookup(self.span(name), receiver, kind);
        self.b
            .refine_lookup(key, sets.then_some(LookupLimit::OnlyWrites));
        key
    }

    /// In `globals()[name]`, what is known of the name replaces the lookup of every name.
    pub(super) fn namespace_item(&mut self, subscript: &ast::ExprSubscript) {
        if subscript.value.is_call_expr() && self.head_path(&subscript.value) == "globals" {
            self.b.lookups.pop();
            let own = self.module("", self.span(subscript));
            let (prefix, suffix) = known_ends(&subscript.slice);
            let is_whole = subscript.slice.is_string_literal_expr();
            let kind = LookupKind::Computed {
                prefix: prefix.into(),
                suffix: if is_whole { "" } else { suffix }.into(),
                reflective: true,
            };
            self.b.lookup(self.span(&*subscript.slice), own, kind);
        }
    }

    pub(super) fn reflection(&mut self, path: &str, call: &ast::ExprCall, id: CallId, on: ExprId) {
        let (span, scope) = (self.span(call), self.b.scope);
        let first = self.b[id].args.first().map(|first| first.value);
        let is_written = |code: &ast::Expr| code.is_string_literal_expr();
        let (receiver, kind) = match (path, first) {
            ("globals", None) => (ExprId::UNKNOWN, LookupKind::Scope(ScopeId::FILE)),
            ("locals" | "vars" | "dir", None) => {
                self.b
                    .lookup(span, ExprId::UNKNOWN, LookupKind::Scope(scope));
                return self
                    .b
                    .refine_lookup(ExprId::UNKNOWN, Some(LookupLimit::OnlyLocals));
            }
            ("eval" | "exec", Some(_))
                if call.arguments.len() == 1 && !call.arguments.args.iter().all(is_written) =>
            {
                (ExprId::UNKNOWN, LookupKind::Scope(scope))
            }
            ("dir" | "inspect.getmembers", Some(of)) => (of, any_name()),
            ("vars", Some(of)) => return self.attributes_listed(span, of),
            ("typing.get_type_hints", Some(of))
            | ("dataclasses.fields" | "attr.fields" | "attrs.fields", Some(of))
            | ("pickle.dump" | "pickle.dumps", Some(of)) => (of, LookupKind::Enumerated),
            ("dataclasses.asdict" | "attr.asdict" | "attrs.asdict", Some(of)) => {
                (of, LookupKind::Serialised)
            }
            ("json.dump" | "json.dumps" | "yaml.dump" | "yaml.safe_dump", Some(of)) => {
                // In `dumps(vars(x))` and `dumps(x.__dict__)`, the lookup just made is of `x`.
                let data = self.b[id].args[0].span;
                let lookups = self.b.lookups.iter().rev();
                let inner = (lookups.take_while(|inner| span.covers(inner.span)))
                    .find(|inner| inner.kind == LookupKind::Enumerated && data.covers(inner.span));
                (inner.map_or(of, |it| it.receiver), LookupKind::Serialised)
            }
            _ if self.parses_options(id) => {
                let mut args = self.b[id].args.iter().enumerate();
                let filled = args.find(|(position, it)| match it.keyword.as_deref() {
                    Some(keyword) => keyword == "namespace",
                    None => *position == 1,
                });
                let Some((_, filled)) = filled else { return };
                (filled.value, any_name())
            }
            _ if self.calls_method(id, "_asdict") => (on, LookupKind::Serialised),
            _ => return,
        };
        self.b.lookup(span, receiver, kind);
    }

    fn parses_options(&self, call: CallId) -> bool {
        let methods = ["parse_args", "parse_known_args", "parse_intermixed_args"];
        methods.iter().any(|name| self.calls_method(call, name))
    }

    /// Parsed options that are given a declared type keep the options' names.
    pub(super) fn note_typed_options(&mut self) {
        for index in 0..self.b.flows.len() {
            let flow = self.b.flows[index];
            if let Expr::Call(call) = self.b[flow.value]
                && self.parses_options(call)
            {
                let span = self.b[call].span;
                self.b.lookup(span, flow.expected, LookupKind::Enumerated);
            }
        }
    }

    fn calls_method(&self, call: CallId, name: &str) -> bool {
        let callee = self.plain_reference(self.b[call].callee);
        callee.is_some_and(|id| self.b[id].name == name && self.b[id].kind != RefKind::Name)
    }
}
