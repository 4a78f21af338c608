//! Expressions, as far as they tell the type of a receiver.

use recut_index::facts::{Argument, DeclId, Expr, ExprId, Flags, Kind, RefKind, ScopeKind, Space};
use tree_sitter::Node;

use super::{Lowerer, child_of_kind, field, parts};
use crate::rust::notes::{FIELD, LABEL, op};

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, node: Node) -> ExprId {
        if !self.b.descend() {
            return ExprId::UNKNOWN;
        }
        let value = self.expression_inside(node).unwrap_or(ExprId::UNKNOWN);
        self.b.ascend();
        value
    }

    fn operand(&mut self, node: Node, name: &str) -> Option<ExprId> {
        Some(self.expression(field(node, name)?))
    }

    fn operands(&mut self, node: Node) -> Vec<ExprId> {
        let mut values = Vec::new();
        self.each_with_attributes(node, |this, part| values.push(this.expression(part)));
        values
    }

    fn expression_inside(&mut self, node: Node) -> Option<ExprId> {
        Some(match node.kind() {
            "identifier" | "self" | "scoped_identifier" => self.path(node, Space::VALUE),
            "string_literal" | "raw_string_literal" => self.string(self.spelling(node)),
            "integer_literal" | "float_literal" | "negative_literal" => {
                self.b.builtin("Number", &[])
            }
            "char_literal" if self.spelling(node).starts_with('b') => self.b.builtin("u8", &[]),
            "char_literal" => self.b.builtin("char", &[]),
            "boolean_literal" => self.b.builtin("bool", &[]),
            "call_expression" => self.call(node)?,
            "generic_function" | "generic_pattern" => {
                self.type_arguments(node, ExprId::UNKNOWN);
                self.expression(*parts(node).first()?)
            }
            "field_expression" => self.member(node, FIELD)?,
            "macro_invocation" => self.invocation(node, false),
            "struct_expression" => self.struct_literal(node)?,
            "closure_expression" => self.closure(node, ExprId::UNKNOWN)?,
            "assignment_expression" if discarding_closure(node).is_some() => {
                self.closure(discarding_closure(node)?, ExprId::UNKNOWN)?
            }
            "type_cast_expression" => {
                self.operand(node, "value");
                self.type_of(field(node, "type")?)
            }
            "reference_expression" => {
                let value = self.operand(node, "value")?;
                self.custom(op::BORROW, &[value])
            }
            "block" if node.has_error() => return None,
            "block" | "if_expression" | "while_expression" | "loop_expression"
            | "for_expression" | "match_expression" => self.local(|this| this.control(node))?,
            "break_expression" | "continue_expression" => {
                let label = child_of_kind(node, "label");
                label.map(|label| self.refer(self.unquoted(label), RefKind::Name, LABEL, None));
                self.operands(node);
                ExprId::NOTHING
            }
            "let_condition" => {
                let value = self.operand(node, "value")?;
                self.bind(
                    field(node, "pattern")?,
                    value,
                    Kind::Variable,
                    self.span(node).end,
                );
                ExprId::NOTHING
            }
            "mutable_specifier" | "remaining_field_pattern" | "ERROR" => return None,
            _ => {
                let operands = self.operands(node);
                self.combination(node, &operands)?
            }
        })
    }

    pub(super) fn string(&mut self, spelling: &str) -> ExprId {
        if !spelling.starts_with('b') {
            return self.b.builtin("str", &[]);
        }
        let byte = self.b.builtin("u8", &[]);
        self.b.builtin("Slice", &[byte])
    }

    /// The value of an expression whose operands are already lowered.
    fn combination(&mut self, node: Node, operands: &[ExprId]) -> Option<ExprId> {
        let first = operands.first().copied();
        Some(match node.kind() {
            "parenthesized_expression" | "unsafe_block" | "const_block" | "else_clause" => first?,
            "tuple_expression" | "unit_expression" => self.b.expr(Expr::Tuple(operands.into())),
            "array_expression" => {
                let count = if field(node, "length").is_some() {
                    1
                } else {
                    operands.len().min(4)
                };
                let element = self.custom(op::SAME, operands.get(..count)?);
                self.b.builtin("Slice", &[element])
            }
            "range_expression" => {
                let end = self.custom(op::SAME, operands);
                self.b.builtin("Range", &[end])
            }
            "async_block" => self.b.builtin("Awaitable", &[first?]),
            "try_expression" => self.custom(op::TRY, &[first?]),
            "await_expression" => self.custom(op::AWAIT, &[first?]),
            "index_expression" => self.custom(op::INDEX, operands),
            "unary_expression" | "binary_expression" => {
                let operator = field(node, "operator").or(node.child(0))?.kind();
                let name = match (operator, operands.len()) {
                    ("*", 1) => return Some(self.custom(op::DEREF, operands)),
                    ("-", 1) => "Neg",
                    ("!", _) => "Not",
                    ("+", _) => "Add",
                    ("-", _) => "Sub",
                    ("*", _) => "Mul",
                    ("/", _) => "Div",
                    ("%", _) => "Rem",
                    ("&", _) => "BitAnd",
                    ("|", _) => "BitOr",
                    ("^", _) => "BitXor",
                    ("<<", _) => "Shl",
                    (">>", _) => "Shr",
                    _ => return Some(self.b.builtin("bool", &[])),
                };
                let implemented = self.b.builtin(name, &[]);
                self.custom(op::OPERATOR, &[&[implemented], operands].concat())
            }
            "assignment_expression" => {
                let (left, right) = (first?, *operands.get(1)?);
                self.b.flow(right, left);
                self.b.flow(left, right);
                ExprId::NOTHING
            }
            "return_expression" => {
                first
                    .into_iter()
                    .for_each(|value| self.b.flow(value, self.context.result));
                ExprId::NOTHING
            }
            _ => return None,
        })
    }

    fn control(&mut self, node: Node) -> Option<ExprId> {
        self.context.is_conditional = false;
        if let Some(label) = child_of_kind(node, "label") {
            let id = self.declare_at(self.unquoted(label), Kind::Other("label"), LABEL);
            self.b[id].flags |= Flags::SHADOWS;
        }
        match node.kind() {
            "block" => Some(self.statements(node)),
            "if_expression" => {
                let then = self.local(|this| {
                    this.operand(node, "condition");
                    this.operand(node, "consequence")
                })?;
                let otherwise = self.operand(node, "alternative").unwrap_or(ExprId::NOTHING);
                Some(self.custom(op::SAME, &[then, otherwise]))
            }
            "match_expression" => {
                let (matched, mut values) = (self.operand(node, "value")?, Vec::new());
                for arm in parts(field(node, "body")?) {
                    values.extend(self.local(|this| this.arm(arm, matched)));
                }
                Some(self.custom(op::SAME, &values))
            }
            _ => {
                self.operand(node, "condition");
                if let Some(collection) = self.operand(node, "value") {
                    let element = self.b.expr(Expr::Element(collection));
                    let visible_from = self.span(field(node, "body")?).start;
                    self.bind_whole(
                        field(node, "pattern")?,
                        element,
                        Kind::Variable,
                        visible_from,
                    );
                }
                self.operand(node, "body");
                None
            }
        }
    }

    pub(super) fn arm(&mut self, arm: Node, matched: ExprId) -> Option<ExprId> {
        for attribute in parts(arm)
            .into_iter()
            .filter(|part| part.kind() == "attribute_item")
        {
            self.attribute(attribute);
            self.pending.clear();
        }
        let guarded = field(arm, "pattern")?;
        let pattern = guarded.child(0)?;
        self.bind(pattern, matched, Kind::Variable, self.span(pattern).end);
        self.operand(guarded, "condition");
        self.operand(arm, "value")
    }

    fn member(&mut self, node: Node, space: Space) -> Option<ExprId> {
        let (receiver, name) = (self.operand(node, "value")?, field(node, "field")?);
        Some(match name.kind() {
            "integer_literal" => self.implied(receiver, self.spelling(name)),
            _ => self.mention(name, RefKind::Member(receiver), space),
        })
    }

    fn call(&mut self, node: Node) -> Option<ExprId> {
        let written = field(node, "function")?;
        let (function, type_args) = match written.kind() {
            "generic_function" => (
                field(written, "function")?,
                self.type_arguments(written, ExprId::UNKNOWN).0,
            ),
            _ => (written, Vec::new()),
        };
        let callee = match function.kind() {
            "field_expression" => self.member(function, Space::VALUE)?,
            _ => self.expression(function),
        };
        let call = self.b.call(self.span(node), callee);
        self.b[call].type_args = type_args;
        self.each_with_attributes(field(node, "arguments")?, |this, argument| {
            let borrowed =
                field(argument, "value").filter(|_| argument.kind() == "reference_expression");
            let closure = Some(
                borrowed
                    .or(discarding_closure(argument))
                    .unwrap_or(argument),
            )
            .filter(|one| one.kind() == "closure_expression");
            let value = match closure {
                Some(closure) => {
                    let position = this.b[call].args.len() as u32;
                    let expected = this.b.expr(Expr::Expected(call, position));
                    this.closure(closure, expected).unwrap_or(ExprId::UNKNOWN)
                }
                None => this.expression(argument),
            };
            let argument = Argument {
                contextual: closure.is_some(),
                ..Argument::positional(this.span(argument), value)
            };
            this.b[call].args.push(argument);
        });
        Some(self.b.expr(Expr::Call(call)))
    }

    fn closure(&mut self, node: Node, expected: ExprId) -> Option<ExprId> {
        let id: DeclId = self.b.anonymous(self.span(node), Kind::Function);
        self.scoped(ScopeKind::Local, Some(id), |this| {
            let list = field(node, "parameters")?;
            let visible_from = this.span(list).end;
            let children: Vec<_> = list.children(&mut list.walk()).collect();
            let inputs = children
                .into_iter()
                .filter(|one| !one.is_extra() && (one.is_named() || one.kind() == "_"));
            for (position, input) in inputs.enumerate() {
                let given = this.custom(op::CLOSURE_INPUT, &[expected, ExprId(position as u32)]);
                let (pattern, value) =
                    match field(input, "type").filter(|_| input.kind() == "parameter") {
                        Some(written) => {
                            let written = this.type_of(written);
                            (
                                field(input, "pattern")?,
                                this.custom(op::SAME, &[written, given]),
                            )
                        }
                        None => (input, given),
                    };
                this.bind_whole(pattern, value, Kind::Parameter, visible_from);
            }
            let written = field(node, "return_type").map(|result| this.type_of(result));
            this.context.result = written.unwrap_or(ExprId::NOTHING);
            let assignment = node
                .parent()
                .filter(|_| field(node, "body").is_some_and(|body| body.kind() == "_"));
            let value = this.operand(
                assignment.unwrap_or(node),
                if assignment.is_some() {
                    "right"
                } else {
                    "body"
                },
            )?;
            this.b[id].value = match child_of_kind(node, "async") {
                Some(_) => this.b.builtin("Awaitable", &[written.unwrap_or(value)]),
                None => written.unwrap_or(value),
            };
            Some(this.b.expr(Expr::Decl(id)))
        })
    }

    fn struct_literal(&mut self, node: Node) -> Option<ExprId> {
        let shape = self.shape(field(node, "name"), Space::TYPE, ExprId::UNKNOWN);
        let mut operands = vec![shape];
        for entry in parts(field(node, "body")?) {
            let mut inside = Vec::new();
            for part in parts(entry) {
                match part.kind() {
                    "attribute_item" => self.attribute(part),
                    _ => inside.push(part),
                }
            }
            self.pending.clear();
            let (name, given) = (*inside.first()?, *inside.last()?);
            let value = self.expression(given);
            if entry.kind() == "base_field_initializer" || name.kind() == "integer_literal" {
                continue;
            }
            let key = self.mention(name, RefKind::Member(shape), FIELD);
            if entry.kind() == "shorthand_field_initializer" {
                self.shorthand(name, self.span(name).start);
            }
            self.b.flow(value, key);
            operands.extend([key, value]);
        }
        Some(self.custom(op::BUILT, &operands))
    }
}

/// The grammar reads `|x| _ = value` as an assignment to the closure `|x| _`.
fn discarding_closure(node: Node) -> Option<Node> {
    let left = field(node, "left").filter(|_| node.kind() == "assignment_expression")?;
    (left.kind() == "closure_expression").then_some(left)
}
