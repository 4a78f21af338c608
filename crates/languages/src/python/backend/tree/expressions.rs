//! The syntax tree of expressions, with Python's precedence.

use recut_index::syntax::{ATOM, Access, Constant, Form, Node, Tags, Tie};
use recut_model::Span;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{self as ast, CmpOp, Expr, Operator};
use ruff_text_size::Ranged;

use super::{Builder, acts, span};
use crate::python::is_among;

/// What always needs brackets: `yield`, `:=`, a bare generator, an expression over several lines.
pub const LOOSE: u8 = 0;
pub const TUPLE: u8 = 1;
pub const LAMBDA: u8 = 2;
pub const CHOICE: u8 = 3;
pub const OR: u8 = 4;
const AND: u8 = 5;
pub const NOT: u8 = 6;
const COMPARISON: u8 = 7;
pub const BIT_OR: u8 = 8;
const UNARY: u8 = 14;
const POWER: u8 = 15;
const AWAIT: u8 = 16;
/// `1.real` doesn't parse.
const NUMBER: u8 = 17;
const PRIMARY: u8 = 18;
/// Callees that use up a generator before they return.
const CONSUMERS: &str =
    "all any deque dict extend frozenset join list max min next set sorted sum tuple";

fn precedence(operator: Operator) -> u8 {
    match operator {
        Operator::BitOr => BIT_OR,
        Operator::BitXor => 9,
        Operator::BitAnd => 10,
        Operator::LShift | Operator::RShift => 11,
        Operator::Add | Operator::Sub => 12,
        Operator::Pow => POWER,
        _ => 13,
    }
}

/// An operator looks inside its operands, which a call may change.
pub fn inspects(at: Span) -> Node {
    Node::leaf(Form::Load, Span::at(at.start))
}

pub fn last_name(expr: &Expr) -> &str {
    match expr {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        Expr::Call(call) => last_name(&call.func),
        _ => "",
    }
}

fn constant(expr: &Expr) -> Option<Constant> {
    Some(match expr {
        Expr::BooleanLiteral(truth) => Constant::Boolean(truth.value),
        Expr::NoneLiteral(_) => Constant::Null,
        Expr::StringLiteral(text) => Constant::Text {
            is_empty: text.value.is_empty(),
        },
        Expr::BytesLiteral(bytes) => Constant::Text {
            is_empty: bytes.value.is_empty(),
        },
        Expr::NumberLiteral(number) => Constant::Number(match &number.value {
            ast::Number::Int(whole) => whole.as_u64().map_or(f64::MAX, |whole| whole as f64),
            ast::Number::Float(float) => *float,
            ast::Number::Complex { .. } => return None,
        }),
        Expr::UnaryOp(unary)
            if unary.op == ast::UnaryOp::USub && unary.operand.is_literal_expr() =>
        {
            match constant(&unary.operand)? {
                Constant::Number(number) => Constant::Number(-number),
                _ => return None,
            }
        }
        _ => return None,
    })
}

impl Builder<'_> {
    /// An expression in a place that needs this precedence.
    pub(super) fn value(&mut self, expr: &Expr, needs: u8) -> Node {
        let at = span(expr);
        if !self.descend() {
            return Node::leaf(Form::Unmodelled("code that is nested this deeply"), at);
        }
        let mut node = self.expression(expr, at);
        self.depth -= 1;
        if self.breaks_outside_brackets(expr) {
            node.binds = LOOSE;
        }
        let is_bracketed = self.text[..at.start as usize].ends_with('(')
            && self.text[at.end as usize..].starts_with(')');
        node.needing(if is_bracketed {
            needs.min(LAMBDA)
        } else {
            needs
        })
    }

    pub(super) fn values<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) -> Vec<Node> {
        all.into_iter().map(|one| self.value(one, LAMBDA)).collect()
    }

    fn breaks_outside_brackets(&self, expr: &Expr) -> bool {
        if !span(expr).of(self.text).contains('\n') {
            return false;
        }
        let first = self.tokens.partition_point(|it| it.start() < expr.start());
        let mut inside = self.tokens[first..]
            .iter()
            .take_while(|it| it.end() <= expr.end());
        let mut depth = 0;
        inside.any(|token| {
            match token.kind() {
                TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => depth += 1,
                TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => depth -= 1,
                _ => {}
            }
            depth == 0 && token.kind() == TokenKind::NonLogicalNewline
        })
    }

    fn expression(&mut self, expr: &Expr, at: Span) -> Node {
        if let Some(constant) = constant(expr) {
            return Node::leaf(Form::Literal(constant), at).binding(match expr {
                Expr::UnaryOp(_) => UNARY,
                Expr::NumberLiteral(_) => NUMBER,
                _ => ATOM,
            });
        }
        let node = |form, children| Node::new(form, at, children);
        let access = |is_read| if is_read { Form::Load } else { Form::Store };
        match expr {
            Expr::Name(name) if name.id == "__class__" => Node::leaf(Form::This, at),
            Expr::Name(name) if name.ctx.is_store() => Node::leaf(Form::Name(Access::Write), at),
            Expr::Name(name) if name.ctx.is_del() => {
                let forms = [
                    Form::Tied(Tie::Other("`del`")),
                    Form::Name(Access::Update),
                    Form::Name(Access::Declare),
                ];
                Node::plain(at, forms.map(|form| Node::leaf(form, at)).into())
            }
            Expr::Name(name) => Node::leaf(Form::Name(Access::Read), at).tagged_if(
                name.id.starts_with("__") || name.id == "globals",
                Tags::FILE_BOUND,
            ),
            Expr::Attribute(it) => node(
                access(it.ctx.is_load()),
                vec![self.value(&it.value, PRIMARY)],
            ),
            Expr::Subscript(it) => {
                let parts = vec![
                    self.value(&it.value, PRIMARY),
                    self.value(&it.slice, LAMBDA),
                ];
                node(access(it.ctx.is_load()), parts).tagged(if it.slice.is_slice_expr() {
                    Tags::ALLOCATES
                } else {
                    Tags::MAY_FAIL
                })
            }
            Expr::Slice(it) => {
                let bounds = [&it.lower, &it.upper, &it.step].into_iter().flatten();
                Node::plain(at, bounds.map(|bound| self.value(bound, CHOICE)).collect())
            }
            Expr::Call(call) => self.call(call, at),
            Expr::BoolOp(chain) => self.chain(chain),
            Expr::Named(it) => {
                let parts = vec![self.value(&it.value, LAMBDA), self.value(&it.target, LOOSE)];
                Node::plain(at, parts).binding(LOOSE)
            }
            Expr::BinOp(it) => self.binary(it, at),
            Expr::UnaryOp(it) => {
                let (form, own) = if it.op.is_not() {
                    (Form::Not, NOT)
                } else {
                    (Form::Plain, UNARY)
                };
                node(form, vec![self.value(&it.operand, own), inspects(at)]).binding(own)
            }
            Expr::Compare(compare) => self.comparison(compare, at),
            Expr::If(it) => {
                let parts = vec![
                    self.value(&it.test, OR),
                    self.value(&it.body, OR),
                    self.value(&it.orelse, CHOICE),
                ];
                node(Form::Choice { exhaustive: true }, parts).binding(CHOICE)
            }
            Expr::Lambda(it) => self.lambda(it, at),
            Expr::Await(it) => {
                node(Form::Await, vec![self.value(&it.value, PRIMARY)]).binding(AWAIT)
            }
            Expr::Yield(it) => node(Form::Yield, self.values(it.value.as_deref())).binding(LOOSE),
            Expr::YieldFrom(it) => node(Form::Yield, self.values([&*it.value])).binding(LOOSE),
            Expr::Starred(it) => {
                Node::plain(at, vec![self.value(&it.value, BIT_OR), acts(at)]).tagged(Tags::SPREAD)
            }
            // Unpacking looks inside the value.
            Expr::Tuple(ast::ExprTuple { ctx, .. }) | Expr::List(ast::ExprList { ctx, .. })
                if ctx.is_store() =>
            {
                let mut targets = self.collection(expr, at);
                targets.children.insert(0, inspects(at));
                targets
            }
            _ => self
                .collection(expr, at)
                .tagged_if(!expr.is_f_string_expr(), Tags::ALLOCATES),
        }
    }

    fn binary(&mut self, it: &ast::ExprBinOp, at: Span) -> Node {
        let own = precedence(it.op);
        let (left, right) = if own == POWER {
            (AWAIT, UNARY)
        } else {
            (own, own + 1)
        };
        let parts = vec![
            self.value(&it.left, left),
            self.value(&it.right, right),
            inspects(at),
        ];
        let divides = matches!(it.op, Operator::Div | Operator::FloorDiv | Operator::Mod)
            && !parts[1].is_literal()
            && !it.left.is_string_literal_expr();
        Node::plain(at, parts)
            .binding(own)
            .tagged_if(divides, Tags::MAY_FAIL)
    }

    fn lambda(&mut self, it: &ast::ExprLambda, at: Span) -> Node {
        let list = it.parameters.as_deref();
        let parameters = self.parameters(list, list.map_or(Span::at(at.start), span));
        let body = Node::new(
            Form::Return,
            span(&*it.body),
            vec![self.value(&it.body, LAMBDA)],
        );
        Node::new(Form::Function, at, vec![parameters, body]).binding(LAMBDA)
    }

    pub(super) fn formatted(
        &mut self,
        at: Span,
        elements: &ast::InterpolatedStringElements,
    ) -> Node {
        let mut parts = Vec::new();
        let mut fields: Vec<_> = elements.interpolations().collect();
        fields.reverse();
        while let Some(field) = fields.pop() {
            parts.extend([self.value(&field.expression, CHOICE), inspects(at)]);
            let nested = field
                .format_spec
                .iter()
                .flat_map(|spec| spec.elements.interpolations());
            fields.extend(nested.collect::<Vec<_>>().into_iter().rev());
        }
        Node::plain(at, parts).tagged(Tags::INTERPOLATED)
    }

    fn chain(&mut self, chain: &ast::ExprBoolOp) -> Node {
        let (form, own) = if chain.op.is_and() {
            (Form::And, AND)
        } else {
            (Form::Or, OR)
        };
        let mut operands: Vec<_> = chain
            .values
            .iter()
            .map(|one| self.value(one, own))
            .collect();
        let last = operands
            .pop()
            .unwrap_or_else(|| Node::empty(span(chain).end));
        let mut whole = operands.into_iter().rev().fold(last, |right, left| {
            let at = Span::new(left.span.start, right.span.end);
            Node::new(form.clone(), at, vec![left, right])
        });
        whole.span = span(chain);
        whole.binding(own)
    }

    fn comparison(&mut self, compare: &ast::ExprCompare, at: Span) -> Node {
        let operands = std::iter::once(&*compare.left).chain(&compare.comparators);
        let mut parts: Vec<_> = operands.map(|one| self.value(one, BIT_OR)).collect();
        if parts.len() > 2 {
            // A chain stops at the first comparison that fails.
            let rest = parts.split_off(2);
            let span = Span::new(rest[0].span.start, at.end);
            parts.push(Node::new(
                Form::And,
                span,
                vec![Node::empty(span.start), Node::plain(span, rest)],
            ));
        }
        let is_identity = compare
            .ops
            .iter()
            .all(|op| matches!(op, CmpOp::Is | CmpOp::IsNot));
        parts.extend((!is_identity).then(|| inspects(at)));
        let form = match compare.ops[..] {
            [op @ (CmpOp::Eq | CmpOp::NotEq | CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE)] => {
                Form::Compare {
                    less: matches!(op, CmpOp::NotEq | CmpOp::Lt | CmpOp::LtE),
                    equal: matches!(op, CmpOp::Eq | CmpOp::LtE | CmpOp::GtE),
                    greater: matches!(op, CmpOp::NotEq | CmpOp::Gt | CmpOp::GtE),
                }
            }
            _ => Form::Plain,
        };
        Node::new(form, at, parts).binding(COMPARISON)
    }

    fn call(&mut self, call: &ast::ExprCall, at: Span) -> Node {
        let (name, arguments) = (last_name(&call.func), &call.arguments);
        let mut parts = vec![self.value(&call.func, PRIMARY)];
        for argument in &arguments.args {
            parts.push(match argument {
                Expr::Generator(it) if is_among(CONSUMERS, name) => self.generator(it, true),
                _ => self.value(argument, LAMBDA),
            });
        }
        for keyword in &arguments.keywords {
            parts.push(
                self.value(&keyword.value, LAMBDA)
                    .tagged_if(keyword.arg.is_none(), Tags::KEYWORDS),
            );
        }
        let is_builtin = call.func.is_name_expr();
        let mark = match (name, arguments.len()) {
            ("super", 0) if is_builtin => Some(Form::This),
            ("locals" | "vars" | "dir", 0) | ("eval" | "exec", 1) if is_builtin => {
                Some(Form::Unmodelled(
                    "variables that are reached by name, as through `locals()` or `eval`",
                ))
            }
            ("_getframe" | "currentframe" | "extract_stack", _) | ("stack", 0) => {
                Some(Form::Tied(Tie::Other("a look at the call stack")))
            }
            _ => arguments
                .find_keyword("stacklevel")
                .map(|_| Form::Tied(Tie::Other("`stacklevel`"))),
        };
        parts.extend(mark.map(|form| Node::leaf(form, Span::at(at.end))));
        Node::new(Form::Call, at, parts)
    }
}
