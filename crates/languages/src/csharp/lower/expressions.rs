//! Expressions, as far as their types go.

use recut_index::facts::{Expr, ExprId, Flags, Kind, RefKind, Space, TextKind};
use tree_sitter::Node;

use super::Lower;
use super::types::predefined;
use crate::csharp::values;
use crate::overloads::ANY_ARITY;
use crate::overloads::exposure::SinkKind;
use crate::overloads::walker::{field, has_token, part, parts};
use crate::syntax::span;

impl Lower<'_> {
    pub(super) fn expression(&mut self, node: Node) -> ExprId {
        self.expected(node, ExprId::UNKNOWN)
    }

    pub(super) fn field_value(&mut self, node: Node, name: &str) -> ExprId {
        self.field_expected(node, name, ExprId::UNKNOWN)
    }

    fn field_expected(&mut self, node: Node, name: &str, expected: ExprId) -> ExprId {
        field(node, name).map_or(ExprId::UNKNOWN, |value| self.expected(value, expected))
    }

    /// Lowers every operand, and returns the value of the first.
    fn operands(&mut self, node: Node, expected: ExprId) -> ExprId {
        let values: Vec<_> = parts(node)
            .into_iter()
            .map(|one| self.expected(one, expected))
            .collect();
        values.first().copied().unwrap_or(ExprId::UNKNOWN)
    }

    /// Lowers an expression whose context expects this type.
    pub(super) fn expected(&mut self, node: Node, expected: ExprId) -> ExprId {
        if let Some((name, _)) = self.name(node) {
            self.set_context(name, expected);
            return name;
        }
        match node.kind() {
            "invocation_expression" => self.invocation(node, expected),
            "object_creation_expression" | "implicit_object_creation_expression" => {
                self.creation(node, expected)
            }
            "element_access_expression" | "element_binding_expression" => self.element_access(node),
            "lambda_expression" | "anonymous_method_expression" => self.lambda(node, expected),
            "anonymous_object_creation_expression" => self.anonymous_object(node),
            "tuple_expression" => self.tuple(node, expected),
            "query_expression" => self.query(node),
            "binary_expression" => self.binary(node, expected),
            "assignment_expression" => self.assignment(node),
            "switch_expression" => self.switch_value(node, expected),
            "initializer_expression" | "collection_expression" => self.elements(node, expected),
            "declaration_expression" => {
                self.deconstruct(node, expected);
                field(node, "name").and(self.facts.decls.last()).map_or(
                    ExprId::UNKNOWN,
                    |declared| {
                        if declared.value == expected {
                            ExprId::UNKNOWN
                        } else {
                            declared.value
                        }
                    },
                )
            }
            "conditional_access_expression" => {
                let receiver = self.field_value(node, "condition");
                let receiver = self.custom(values::NOT_NULL, &[receiver]);
                let outer = self.own.conditional.replace(receiver);
                let value = parts(node)
                    .pop()
                    .map_or(ExprId::UNKNOWN, |rest| self.expression(rest));
                self.own.conditional = outer;
                self.custom(values::NULLABLE, &[value])
            }
            "conditional_expression" => {
                self.field_value(node, "condition");
                let branches = ["consequence", "alternative"];
                let branches = branches.map(|branch| self.field_expected(node, branch, expected));
                self.facts.union(branches.into())
            }
            "await_expression" => {
                let task = self.operands(node, ExprId::UNKNOWN);
                let awaiter = self.implied_result("GetAwaiter", task, node);
                for name in ["GetResult", "IsCompleted"] {
                    self.implied_member(name, awaiter, node);
                }
                self.custom(values::AWAITED, &[task])
            }
            "throw_expression" => {
                self.thrown(node);
                ExprId::NOTHING
            }
            "with_expression" => self.with(node),
            _ => self.typed(node, expected),
        }
    }

    /// A simple or dotted name, with its type arguments.
    pub(super) fn name(&mut self, node: Node) -> Option<(ExprId, Vec<ExprId>)> {
        let receiver = match node.kind() {
            "identifier" | "generic_name" => {
                return Some(self.simple_name(node, RefKind::Name, Space::ANY));
            }
            "qualified_name" | "alias_qualified_name" => return Some(self.type_name(node)),
            "member_binding_expression" => self.own.conditional.unwrap_or(ExprId::UNKNOWN),
            "member_access_expression" => {
                let written = field(node, "expression")?;
                match self.name(written) {
                    Some((name, arguments)) if arguments.is_empty() => name,
                    Some((name, arguments)) => self.facts.instance(name, &arguments),
                    None => self.expression(written),
                }
            }
            _ => return None,
        };
        if field(node, "name").is_some_and(|name| matches!(self.source(name), "Name" | "FullName"))
        {
            let described = self.custom(values::DESCRIBED, &[receiver]);
            self.sink(node, described, SinkKind::TypeName);
        }
        let holder = match has_token(node, "->") {
            true => self.custom(values::FIRST_ARGUMENT, &[receiver]),
            false => receiver,
        };
        let member = self.simple_name(field(node, "name")?, RefKind::Member(holder), Space::ANY);
        if let (&Expr::Ref(before), Some(after)) =
            (&self.facts[receiver], self.facts.head(member.0))
        {
            self.own.qualifies.insert(before, after);
        }
        Some(member)
    }

    /// Expressions that state their type, or pass on that of an operand.
    fn typed(&mut self, node: Node, expected: ExprId) -> ExprId {
        match node.kind() {
            "this" => self.own_type(),
            "base" => {
                let own = self.own_type();
                self.custom(values::BASE, &[own])
            }
            "predefined_type" => self
                .facts
                .expr(Expr::Prelude(predefined(self.source(node)))),
            "cast_expression" | "default_expression" => {
                let of = self.field_type(node, "type");
                self.field_expected(node, "value", of);
                of
            }
            "as_expression" => {
                self.field_value(node, "left");
                self.field_type(node, "right")
            }
            "is_expression" | "is_pattern_expression" => {
                let operands = parts(node);
                let subject = self.expression(operands[0]);
                for &test in &operands[1..] {
                    match test.kind().ends_with("_type") {
                        true => _ = self.type_of(test),
                        false => self.pattern(test, subject),
                    }
                }
                self.builtin("Boolean")
            }
            "typeof_expression" => {
                let of = self.field_type(node, "type");
                self.custom(values::TYPE_OF, &[of])
            }
            "sizeof_expression" => {
                self.field_type(node, "type");
                self.builtin("Int32")
            }
            "array_creation_expression" | "stackalloc_expression" => {
                let of = self.field_type(node, "type");
                part(node, "initializer_expression").map(|list| self.elements(list, of));
                of
            }
            "implicit_array_creation_expression" => {
                let elements = parts(node).into_iter().flat_map(parts);
                let elements: Vec<_> = elements.map(|element| self.expression(element)).collect();
                let element = self.facts.union(elements);
                self.array_of(element)
            }
            "prefix_unary_expression" => {
                let operand = self.operands(node, ExprId::UNKNOWN);
                match node.child(0).map_or("", |sign| sign.kind()) {
                    "-" | "+" | "~" => {
                        self.custom(values::OPERATOR, &[operand, operand, ExprId::UNKNOWN])
                    }
                    "++" | "--" | "!" => operand,
                    _ => ExprId::UNKNOWN,
                }
            }
            "parenthesized_expression"
            | "postfix_unary_expression"
            | "checked_expression"
            | "ref_expression"
            | "collection_element"
            | "expression_element" => self.operands(node, expected),
            _ => self.literal(node),
        }
    }

    fn literal(&mut self, node: Node) -> ExprId {
        let has = |letters: &[char]| self.source(node).contains(letters);
        let name = match node.kind() {
            "null_literal" => return ExprId::NOTHING,
            "boolean_literal" => "Boolean",
            "integer_literal" => match (has(&['u', 'U']), has(&['l', 'L'])) {
                (true, true) => "UInt64",
                (true, false) => "UInt32",
                (false, true) => "Int64",
                _ if self.source(node).len() > 9 => return ExprId::UNKNOWN,
                _ => "Int32",
            },
            "real_literal" if has(&['f', 'F']) => "Single",
            "real_literal" if has(&['m', 'M']) => "Decimal",
            "real_literal" => "Double",
            "character_literal" => {
                self.facts.text(span(node), TextKind::Inert);
                "Char"
            }
            "string_literal" | "verbatim_string_literal" | "raw_string_literal" => {
                self.string(node, TextKind::Data);
                "String"
            }
            "interpolated_string_expression" => {
                parts(node)
                    .into_iter()
                    .for_each(|piece| self.interpolated(piece));
                "String"
            }
            _ => {
                self.operands(node, ExprId::UNKNOWN);
                return ExprId::UNKNOWN;
            }
        };
        self.builtin(name)
    }

    fn interpolated(&mut self, piece: Node) {
        match piece.kind() {
            "interpolation" => parts(piece)
                .into_iter()
                .for_each(|inner| self.interpolated(inner)),
            "string_content" | "interpolation_format_clause" => {
                self.facts.text(span(piece), TextKind::Shown)
            }
            _ => {
                let value = self.expression(piece);
                self.sink(piece, value, SinkKind::Printed);
            }
        }
    }

    fn binary(&mut self, node: Node, expected: ExprId) -> ExprId {
        let sign = field(node, "operator").map_or("", |operator| operator.kind());
        let left = self.field_value(node, "left");
        if sign == "??" {
            let left = self.custom(values::NOT_NULL, &[left]);
            let wanted = if expected == ExprId::UNKNOWN {
                left
            } else {
                expected
            };
            let right = self.field_expected(node, "right", wanted);
            return self.facts.union(vec![left, right]);
        }
        let right = self.field_value(node, "right");
        if sign == "+" {
            self.sink(node, left, SinkKind::Printed);
            self.sink(node, right, SinkKind::Printed);
        }
        let declared = self.implied_member(&format!("operator {sign}"), left, node);
        match sign {
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" => {
                self.custom(values::OPERATOR, &[left, right, declared])
            }
            "<<" | ">>" | ">>>" => self.custom(values::OPERATOR, &[left, left, declared]),
            _ => self.builtin("Boolean"),
        }
    }

    fn assignment(&mut self, node: Node) -> ExprId {
        let takes_apart =
            |left: &Node| matches!(left.kind(), "tuple_expression" | "declaration_expression");
        if let Some(left) = field(node, "left").filter(takes_apart) {
            let value = self.field_expected(node, "right", ExprId::NOTHING);
            self.deconstruct(left, value);
            return ExprId::UNKNOWN;
        }
        let left = self.field_value(node, "left");
        let right = self.field_expected(node, "right", left);
        if has_token(node, "+=") {
            self.sink(node, right, SinkKind::Printed);
        }
        left
    }

    fn switch_value(&mut self, node: Node, expected: ExprId) -> ExprId {
        let operands = parts(node);
        let subject = self.expected(operands[0], ExprId::NOTHING);
        let arm = |lower: &mut Self, arm: Node| {
            let mut tests = parts(arm);
            let value = tests.pop();
            tests
                .into_iter()
                .for_each(|test| lower.pattern(test, subject));
            value.map_or(ExprId::UNKNOWN, |value| lower.expected(value, expected))
        };
        let arms = operands[1..]
            .iter()
            .map(|&one| self.in_block(|lower| arm(lower, one)));
        let values = arms.collect();
        self.facts.union(values)
    }

    fn with(&mut self, node: Node) -> ExprId {
        let operands = parts(node);
        let original = self.expression(operands[0]);
        for &change in &operands[1..] {
            if let [name, value] = parts(change)[..] {
                let member = self.mention(name, RefKind::Member(original), Space::VALUE);
                self.expected(value, member);
            }
        }
        original
    }

    fn lambda(&mut self, node: Node, expected: ExprId) -> ExprId {
        let decl = self.facts.anonymous(span(node), Kind::Function);
        let returned = self.in_function(decl, |lower| {
            let mut params = Vec::new();
            for written in parts(node) {
                match written.kind() {
                    "parameter_list" => params = lower.parameters(written, Kind::Parameter),
                    "implicit_parameter" => params.push(lower.variable(
                        written,
                        written,
                        Kind::Parameter,
                        ExprId::UNKNOWN,
                    )),
                    _ => {}
                }
            }
            for (position, &param) in (0..).zip(&params) {
                lower.facts[param].flags.remove(Flags::NAMED);
                if lower.facts[param].value == ExprId::UNKNOWN {
                    lower.facts[param].value =
                        lower.facts.expr(Expr::Parameter(expected, position));
                }
            }
            if field(node, "parameters").is_none() {
                lower.facts[decl].flags |= ANY_ARITY;
            }
            lower.facts[decl].params = params;
            lower.attributes(&[], node);
            lower.field_type(node, "type");
            lower.result = lower.facts.expr(Expr::Result(expected));
            lower.body(field(node, "body").or_else(|| part(node, "block")));
        });
        self.facts[decl].value = match self.is_async(node) {
            true => self.custom(values::TASK_OF, &[returned]),
            false => returned,
        };
        self.facts.expr(Expr::Decl(decl))
    }
}
