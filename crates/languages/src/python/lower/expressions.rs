//! Expressions other than calls and strings.

use recut_index::facts::{Expr, ExprId, LookupKind, RefKind, ScopeKind, Space, TextKind};
use ruff_python_ast as ast;

use super::Lowerer;
use super::reflection::any_name;
use crate::python::notes::{ATTRIBUTE, op};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, expr: &ast::Expr) -> ExprId {
        self.value_in(expr, None)
    }

    pub(super) fn optional(&mut self, expr: Option<&ast::Expr>) -> ExprId {
        expr.map_or(ExprId::NOTHING, |expr| self.value(expr))
    }

    /// A value that meets a declared type.
    pub(super) fn value_as(&mut self, expr: &ast::Expr, declared: ExprId) -> ExprId {
        let value = self.value_in(expr, Some(declared));
        if declared != ExprId::UNKNOWN {
            self.b.flow(value, declared);
        }
        value
    }

    /// `expected` is the type that the context wants, from which lambdas and literals take theirs.
    pub(super) fn value_in(&mut self, expr: &ast::Expr, expected: Option<ExprId>) -> ExprId {
        if !self.b.descend() {
            return ExprId::UNKNOWN;
        }
        let value = self.expression(expr, expected);
        self.b.ascend();
        value
    }

    fn expression(&mut self, expr: &ast::Expr, expected: Option<ExprId>) -> ExprId {
        use ast::Expr as E;
        match expr {
            E::Name(name) => {
                self.note_gathered_use(expr, 1);
                let id = self.name_ref(&name.id, self.span(name), Space::VALUE);
                let value = self.b.expr(Expr::Ref(id));
                self.narrowed(expr, value)
            }
            E::Attribute(attribute) => {
                let value = self.attribute(attribute);
                self.narrowed(expr, value)
            }
            E::Call(call) => {
                if let Some(dictionary) = expected.filter(|_| self.path(&call.func) == "dict") {
                    self.keywords_as_keys(call, dictionary);
                }
                self.call(call).0
            }
            E::Subscript(_) if self.is_applied_type(expr) => {
                let instances = self.annotation(expr);
                self.custom(op::CLASS_OF, &[instances])
            }
            E::Subscript(subscript) => self.subscript(subscript),
            E::BoolOp(chain) => self.boolean_chain(chain).value.unwrap_or(ExprId::UNKNOWN),
            E::Named(walrus) => self.walrus(walrus),
            E::BinOp(binary) => {
                let (value, (prefix, suffix)) =
                    (self.binary(binary), super::reflection::known_ends(expr));
                self.b.spell_ends(value, prefix, suffix);
                value
            }
            E::UnaryOp(unary) => {
                let operand = self.value(&unary.operand);
                match unary.op {
                    ast::UnaryOp::Not => self.b.builtin("bool", &[]),
                    _ if unary.operand.is_number_literal_expr() => operand,
                    _ => ExprId::UNKNOWN,
                }
            }
            E::Lambda(lambda) => self.lambda(lambda, expected),
            E::If(choice) => self.conditional(choice, expected),
            E::Dict(dict) => self.dict(dict, expected),
            E::Set(set) => self.collection("set", &set.elts, expected),
            E::List(list) => self.collection("list", &list.elts, expected),
            E::Tuple(tuple) if tuple.elts.iter().any(E::is_starred_expr) => {
                self.collection("tuple", &tuple.elts, expected)
            }
            E::Tuple(tuple) => {
                let parts = tuple.elts.iter().map(|part| self.value(part)).collect();
                self.b.expr(Expr::Tuple(parts))
            }
            E::ListComp(of) => self.comprehension("list", &of.generators, None, &of.elt),
            E::SetComp(of) => self.comprehension("set", &of.generators, None, &of.elt),
            E::Generator(of) => self.comprehension("Generator", &of.generators, None, &of.elt),
            E::DictComp(of) => {
                self.comprehension("dict", &of.generators, of.key.as_deref(), &of.value)
            }
            E::Await(wait) => {
                let awaitable = self.value(&wait.value);
                self.awaited(awaitable)
            }
            E::Yield(given) => {
                let value = self.optional(given.value.as_deref());
                self.yielded(value)
            }
            E::YieldFrom(given) => {
                let iterable = self.value(&given.value);
                let element = self.element(iterable);
                self.yielded(element)
            }
            E::Compare(compare) => self.comparison(compare),
            E::Starred(starred) => {
                let iterable = self.value(&starred.value);
                self.element(iterable)
            }
            E::Slice(slice) => {
                for bound in [&slice.lower, &slice.upper, &slice.step] {
                    self.optional(bound.as_deref());
                }
                ExprId::NOTHING
            }
            E::StringLiteral(_) | E::BytesLiteral(_) | E::FString(_) | E::TString(_) => {
                self.string(expr, TextKind::Data)
            }
            E::NumberLiteral(_) | E::BooleanLiteral(_) => self.b.builtin("int", &[]),
            E::NoneLiteral(_) => ExprId::NOTHING,
            E::EllipsisLiteral(_) | E::IpyEscapeCommand(_) => ExprId::UNKNOWN,
        }
    }

    fn yielded(&mut self, value: ExprId) -> ExprId {
        if let Some(declared) = self.frame.declared_result {
            let element = self.element(declared);
            self.b.flow(value, element);
        }
        self.frame.yields.push(value);
        ExprId::UNKNOWN
    }

    fn attribute(&mut self, attribute: &ast::ExprAttribute) -> ExprId {
        let receiver = self.value(&attribute.value);
        let (name, span) = (attribute.attr.as_str(), self.span(&attribute.attr));
        let value = (self.b).mention(name, span, RefKind::Member(receiver), ATTRIBUTE);
        match name {
            "__class__" => return self.custom(op::CLASS_OF, &[receiver]),
            "__dict__" => self.attributes_listed(span, receiver),
            "__members__" | "_fields" | "__annotations__" | "__dataclass_fields__" => {
                self.b.lookup(span, receiver, LookupKind::Enumerated);
            }
            _ => {}
        }
        value
    }

    fn subscript(&mut self, subscript: &ast::ExprSubscript) -> ExprId {
        let container = self.value(&subscript.value);
        self.note_gathered_key(&subscript.value, &subscript.slice);
        self.namespace_item(subscript);
        self.item(container, &subscript.slice)
    }

    /// Lowers a key of `container`.
    pub(super) fn key(&mut self, container: ExprId, key: &ast::Expr) -> ExprId {
        if let Some((_, span)) = self.plain_string(key) {
            self.notes.keys.insert(span.start, container);
        }
        self.value(key)
    }

    pub(super) fn item(&mut self, container: ExprId, key: &ast::Expr) -> ExprId {
        let index = self.key(container, key);
        let position = key.as_number_literal_expr();
        let position = position.and_then(|number| number.value.as_int()?.as_u8().map(u32::from));
        let part = match (self.plain_string(key), position) {
            _ if key.is_slice_expr() => return self.custom(op::SLICE, &[container]),
            (Some((name, _)), _) => self.b.expr(Expr::Member(container, name)),
            (_, Some(position)) => self.b.expr(Expr::Nth(container, position)),
            _ => {
                let keyed = self.custom(op::KEYED, &[container]);
                self.b.lookup(self.span(key), keyed, any_name());
                ExprId::UNKNOWN
            }
        };
        self.custom(op::SUBSCRIPT, &[container, part, index])
    }

    fn walrus(&mut self, walrus: &ast::ExprNamed) -> ExprId {
        let value = self.value(&walrus.value);
        let home = self.frame.outside_comprehension.unwrap_or(self.b.scope);
        let scope = std::mem::replace(&mut self.b.scope, home);
        let mark = self.narrowings.mark();
        self.assign(&walrus.target, value, self.span(walrus));
        self.narrowings.restore(mark);
        self.b.scope = scope;
        value
    }

    fn binary(&mut self, binary: &ast::ExprBinOp) -> ExprId {
        let left = self.value(&binary.left);
        if binary.op == ast::Operator::Mod && binary.left.is_string_literal_expr() {
            self.printed(&binary.right);
            return left;
        }
        let right = self.value(&binary.right);
        let result = self.implied_call(left, binary.op.dunder());
        self.custom(op::BINARY, &[left, right, result])
    }

    fn comparison(&mut self, compare: &ast::ExprCompare) -> ExprId {
        if let ([ast::CmpOp::In | ast::CmpOp::NotIn], [within]) =
            (&*compare.ops, &*compare.comparators)
        {
            let container = self.value(within);
            self.note_gathered_key(within, &compare.left);
            self.key(container, &compare.left);
        } else {
            self.value(&compare.left);
            (compare.comparators.iter()).for_each(|side| _ = self.value(side));
        }
        self.b.builtin("bool", &[])
    }

    fn conditional(&mut self, choice: &ast::ExprIf, expected: Option<ExprId>) -> ExprId {
        let test = self.condition(&choice.test);
        let sides = [(&choice.body, true), (&choice.orelse, false)].map(|(side, passed)| {
            let mark = self.narrowings.mark();
            self.narrowings.assume(&test, passed);
            let value = self.value_in(side, expected);
            self.narrowings.restore(mark);
            value
        });
        self.b.union(sides.into())
    }

    fn collection(
        &mut self,
        class: &'static str,
        items: &[ast::Expr],
        expected: Option<ExprId>,
    ) -> ExprId {
        let expected = expected.map(|of| self.element(of));
        let items = items.iter().map(|item| self.value_in(item, expected));
        let items = items.collect();
        let element = self.b.union(items);
        self.b.builtin(class, &[element])
    }

    fn dict(&mut self, dict: &ast::ExprDict, expected: Option<ExprId>) -> ExprId {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for item in &dict.items {
            let Some(key) = &item.key else {
                let other = self.value(&item.value);
                keys.push(self.element(other));
                values.push(self.implied_call(other, "__getitem__"));
                continue;
            };
            keys.push(self.key(expected.unwrap_or(ExprId::UNKNOWN), key));
            let wanted = expected.map(|of| {
                let named = self
                    .plain_string(key)
                    .map(|(name, _)| Expr::Member(of, name));
                let named = named.map_or(ExprId::UNKNOWN, |member| self.b.expr(member));
                self.custom(op::SUBSCRIPT, &[of, named, ExprId::UNKNOWN])
            });
            values.push(self.value_in(&item.value, wanted));
        }
        let args = [self.b.union(keys), self.b.union(values)];
        self.b.builtin("dict", &args)
    }

    /// The first iterable belongs to the scope outside, and all else to a new one.
    fn comprehension(
        &mut self,
        class: &'static str,
        generators: &[ast::Comprehension],
        key: Option<&ast::Expr>,
        element: &ast::Expr,
    ) -> ExprId {
        let (outer, parent) = (self.b.scope, self.closure_scope());
        let scope = self.b.new_scope(ScopeKind::Local, Some(parent), None);
        let home = self.frame.outside_comprehension;
        let mark = self.narrowings.mark();
        for generator in generators {
            let iterable = self.value(&generator.iter);
            self.b.scope = scope;
            self.frame.outside_comprehension = home.or(Some(outer));
            let each = self.element(iterable);
            self.assign(&generator.target, each, self.span(&generator.target));
            for test in &generator.ifs {
                let test = self.condition(test);
                self.narrowings.assume(&test, true);
            }
        }
        let parts = key.into_iter().chain([element]);
        let mut args: Vec<_> = parts.map(|part| self.value(part)).collect();
        if class == "dict" && key.is_none() {
            args.clear();
        }
        self.narrowings.restore(mark);
        (self.b.scope, self.frame.outside_comprehension) = (outer, home);
        self.b.builtin(class, &args)
    }
}
