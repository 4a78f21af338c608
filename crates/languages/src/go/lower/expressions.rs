//! Expressions. The grammar can't tell `f[i](x)` from `T[int](x)`, so both lower alike, and what
//! the names mean decides.

use recut_index::facts::{Argument, Space};

use super::*;

impl Lowering<'_> {
    pub(super) fn value_in(&mut self, node: Node, field: &str) -> ExprId {
        node.child_by_field_name(field)
            .map_or(ExprId::UNKNOWN, |inner| self.value(inner))
    }

    pub(super) fn mention(&mut self, name: Node, kind: RefKind, space: Space) -> ExprId {
        self.facts
            .mention(self.source(name), span(name), kind, space)
    }

    pub(super) fn value(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "identifier" if self.source(node) == "_" => ExprId::NOTHING,
            "identifier" | "type_identifier" | "package_identifier" => {
                self.mention(node, RefKind::Name, NAMES)
            }
            "true" | "false" | "nil" | "iota" => {
                self.mention(node, RefKind::Name, NAMES);
                ExprId::NOTHING
            }
            "interpreted_string_literal" | "raw_string_literal" => {
                self.string(node, TextKind::Data);
                ExprId::NOTHING
            }
            "rune_literal" | "int_literal" | "float_literal" | "imaginary_literal" => {
                self.facts.text(span(node), TextKind::Inert);
                ExprId::NOTHING
            }
            "selector_expression" => self.selector(node, "operand", "field"),
            "qualified_type" => self.selector(node, "package", "name"),
            "call_expression" | "type_conversion_expression" => self.call(node),
            "index_expression" | "type_instantiation_expression" => self.index(parts(node)),
            "generic_type" => {
                let generic = node.child_by_field_name("type").into_iter();
                self.index(generic.chain(listed(node, "type_arguments")).collect())
            }
            "slice_expression" => self.operation(op::SLICE, parts(node)),
            "pointer_type" => self.operation(op::DEREFERENCE, parts(node)),
            "type_assertion_expression" => {
                self.value_in(node, "operand");
                let asserted = node.child_by_field_name("type");
                asserted.map_or(ExprId::UNKNOWN, |asserted| self.asserted_type(asserted))
            }
            "unary_expression" => self.unary(node),
            "binary_expression" => self.binary(node),
            "func_literal" => self.function_literal(node),
            "composite_literal" => {
                let of = self.type_in(node, "type");
                let body = node.child_by_field_name("body");
                body.map_or(of, |body| self.literal(body, of))
            }
            "parenthesized_expression"
            | "parenthesized_type"
            | "variadic_argument"
            | "type_elem" => {
                let all: Vec<_> = parts(node).into_iter().map(|p| self.value(p)).collect();
                self.facts.union(all)
            }
            kind if kind.ends_with("_type") => self.type_of(node),
            _ => ExprId::UNKNOWN,
        }
    }

    fn operation(&mut self, op: u32, operands: Vec<Node>) -> ExprId {
        let operands: Vec<_> = operands.into_iter().map(|one| self.value(one)).collect();
        self.custom(op, &operands)
    }

    fn index(&mut self, operands: Vec<Node>) -> ExprId {
        let operands: Vec<_> = operands.into_iter().map(|one| self.value(one)).collect();
        if let [collection, key] = operands[..] {
            let expected = self.custom(op::KEY, &[collection]);
            self.facts.flow(key, expected);
        }
        self.custom(op::INDEX, &operands)
    }

    fn selector(&mut self, node: Node, operand: &str, field: &str) -> ExprId {
        let receiver = self.value_in(node, operand);
        let Some(name) = node.child_by_field_name(field) else {
            return ExprId::UNKNOWN;
        };
        if self.imports_reflect {
            self.note_reflection(name);
        }
        self.mention(name, RefKind::Member(receiver), MEMBERS)
    }

    fn note_reflection(&mut self, name: Node) {
        let after = &self.text[name.end_byte()..];
        let literal = after.strip_prefix("(\"").and_then(|s| s.split_once('"'));
        let is_literal = literal.is_some_and(|(_, rest)| rest.starts_with(')'));
        let lists = |what: &str| self.text.contains(what);
        let reflected = match self.source(name) {
            "FieldByName" | "FieldByNameFunc" if !is_literal => Reflected::Field,
            "MethodByName" if !is_literal => Reflected::Method,
            // Methods are listed in order of name.
            "Method" if after.starts_with('(') => Reflected::Method,
            "Name" if after.starts_with('(') => Reflected::Type,
            "Name" if lists(".Field(") || lists("Fields(") => Reflected::Field,
            _ => return,
        };
        self.notes.reflections.push((reflected, span(name)));
    }

    fn operator(&self, node: Node) -> &str {
        node.child_by_field_name("operator")
            .map_or("", |operator| self.source(operator))
    }

    fn unary(&mut self, node: Node) -> ExprId {
        let operand = self.value_in(node, "operand");
        match self.operator(node) {
            "&" => self.facts.builtin("Pointer", &[operand]),
            "*" => self.custom(op::DEREFERENCE, &[operand]),
            "<-" => self.custom(op::RECEIVE, &[operand]),
            _ => operand,
        }
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let (left, right) = (self.value_in(node, "left"), self.value_in(node, "right"));
        match self.operator(node) {
            "==" | "!=" => {
                self.facts.flow(left, right);
                ExprId::NOTHING
            }
            "<" | "<=" | ">" | ">=" => ExprId::NOTHING,
            "<<" | ">>" => left,
            _ => self.facts.union(vec![left, right]),
        }
    }

    fn call(&mut self, node: Node) -> ExprId {
        let (function, mut written) = match node.child_by_field_name("function") {
            Some(function) => (function, listed(node, "arguments")),
            None => match node.child_by_field_name("type") {
                Some(converted) => (converted, named_fields(node, "operand")),
                None => return ExprId::UNKNOWN,
            },
        };
        if let Some(converted) = self.literal_conversion(function, &written) {
            return converted;
        }
        let type_args = listed(node, "type_arguments");
        let callee = match type_args.is_empty() {
            true => self.value(function),
            false => self.index([vec![function], type_args].concat()),
        };
        let id = self.facts.call(span(node), callee);
        let name = self.source(function.child_by_field_name("field").unwrap_or(function));
        match name {
            "panic" => self.notes.panics.push(span(node)),
            "FieldByName" | "MethodByName" => self.looked_up_name(&mut written),
            _ => {}
        }
        for argument in written {
            let value = match (name, argument.kind()) {
                ("new" | "make", "pointer_type" | "generic_type") => self.type_of(argument),
                _ => self.value(argument),
            };
            self.facts[id].args.push(Argument {
                spread: argument.kind() == "variadic_argument",
                ..Argument::positional(span(argument), value)
            });
        }
        self.facts.expr(Expr::Call(id))
    }

    /// A conversion to what can only be a type, such as `[]byte(text)`.
    fn literal_conversion(&mut self, mut function: Node, written: &[Node]) -> Option<ExprId> {
        while function.kind().starts_with("parenthesized") {
            function = *parts(function).first()?;
        }
        let may_be_value = ["generic_type", "qualified_type", "pointer_type"];
        if !function.kind().ends_with("_type") || may_be_value.contains(&function.kind()) {
            return None;
        }
        let converted = self.type_of(function);
        for &operand in written {
            let value = self.value(operand);
            self.facts.flow(value, converted);
        }
        Some(converted)
    }

    fn looked_up_name(&mut self, written: &mut Vec<Node>) {
        if let [name] = written[..]
            && name.kind().ends_with("string_literal")
        {
            self.string(name, TextKind::Key(ExprId::UNKNOWN));
            written.clear();
        }
    }

    fn literal(&mut self, body: Node, of: ExprId) -> ExprId {
        let elements = parts(body);
        if elements.iter().any(|one| one.kind() != "keyed_element") {
            self.notes.unkeyed.push((span(body).start, of));
        }
        for (position, element) in (0..).zip(elements) {
            match parts(element)[..] {
                [key, value] => {
                    let key = self.key(key, of);
                    self.element(value, |this| this.custom(op::KEYED, &[of, key]));
                }
                _ => _ = self.element(element, |this| this.custom(op::POSITION + position, &[of])),
            }
        }
        of
    }

    /// A bare name is a field or an expression, as the literal's type decides.
    fn key(&mut self, node: Node, of: ExprId) -> ExprId {
        match parts(node)[..] {
            [name] if name.kind() == "identifier" => {
                self.mention(name, RefKind::Custom(of.0), NAMES)
            }
            _ => self.element(node, |this| this.custom(op::KEY, &[of])),
        }
    }

    fn element(&mut self, node: Node, expected: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let Some(inner) = parts(node).pop() else {
            return ExprId::UNKNOWN;
        };
        if inner.kind() == "literal_value" {
            let elided = expected(self);
            return self.literal(inner, elided);
        }
        let value = self.value(inner);
        if value != ExprId::NOTHING {
            let expected = expected(self);
            self.facts.flow(value, expected);
        }
        value
    }
}
