//! Calls, constructions and method references, and the library calls that treat names as text.

use recut_index::facts::{
    Argument, CallId, Expr, ExprId, Kind, LookupKind, RefKind, Space, TextKind, implicit,
};
use tree_sitter::Node;

use super::Lower;
use crate::java::conventions::{self, Library};
use crate::java::names;
use crate::overloads::exposure::SinkKind;
use crate::overloads::walker::{field, has_token, part, parts};
use crate::overloads::{ANY_ARITY, METHOD};
use crate::syntax::span;

impl Lower<'_> {
    fn arguments(&mut self, call: CallId, node: Node) {
        self.facts[call].type_args = self.type_arguments(field(node, "type_arguments"));
        let written = field(node, "arguments").into_iter().flat_map(parts);
        for (position, argument) in (0..).zip(written) {
            let expected = self.facts.expr(Expr::Expected(call, position));
            let value = self.expected(argument, expected);
            self.facts[call].args.push(Argument {
                contextual: matches!(argument.kind(), "lambda_expression" | "method_reference"),
                ..Argument::positional(span(argument), value)
            });
        }
    }

    pub(super) fn invocation(&mut self, node: Node, expected: ExprId) -> ExprId {
        let Some(name) = field(node, "name") else {
            return ExprId::UNKNOWN;
        };
        let receiver = self.receiver(node);
        let callee = self.mention(
            name,
            receiver.map_or(RefKind::Name, RefKind::Member),
            METHOD,
        );
        let call = self.facts.call(span(node), callee);
        self.arguments(call, node);
        let receiver = receiver.unwrap_or_else(|| self.own_type());
        let arguments: Vec<_> = field(node, "arguments")
            .into_iter()
            .flat_map(parts)
            .collect();
        let values: Vec<_> = self.facts[call].args.iter().map(|arg| arg.value).collect();
        self.library_call(name, receiver, &arguments, &values);
        match self.source(name) {
            "getClass" if values.is_empty() => self.facts.builtin("Class", &[receiver]),
            _ => self.result_of(call, expected),
        }
    }

    fn library_call(&mut self, name: Node, receiver: ExprId, nodes: &[Node], values: &[ExprId]) {
        let reflected = |lower: &mut Self, class| lower.custom(names::REFLECTED, &[class]);
        match (conventions::library(self.source(name)), nodes) {
            (Some(Library::Prints), _) => {
                for (&node, &value) in nodes.iter().zip(values).rev() {
                    self.sink(node, value, SinkKind::Printed);
                    if node.kind() == "string_literal" {
                        self.reclassify(node, TextKind::Shown);
                    }
                }
            }
            (Some(Library::ToString), []) => self.sink(name, receiver, SinkKind::Printed),
            (Some(Library::ToString), _) => self.sink(name, values[0], SinkKind::Printed),
            (Some(Library::ConstantName), []) => self.sink(name, receiver, SinkKind::ConstantName),
            (Some(Library::ValueOf), [only]) if only.kind() == "string_literal" => {
                self.reclassify(*only, TextKind::Key(receiver))
            }
            (Some(Library::ValueOf), [_]) => {
                let constant = self.facts.instance(receiver, &[]);
                self.sink(name, constant, SinkKind::ConstantName);
                self.sink(name, values[0], SinkKind::Printed);
            }
            (Some(Library::ValueOf), [_, _]) => {
                let constant = reflected(self, values[0]);
                self.sink(name, constant, SinkKind::ConstantName);
            }
            (Some(Library::TypeName), []) => {
                let instance = self.custom(names::CLASS_INSTANCE, &[receiver]);
                self.sink(name, instance, SinkKind::TypeName);
            }
            (Some(Library::Member), _) => {
                let holder = reflected(self, receiver);
                self.reflect(name, holder, nodes.first().copied());
            }
            (Some(Library::MemberOfArgument), [_, rest @ ..]) => {
                let holder = reflected(self, values[0]);
                let literal = rest.iter().find(|node| node.kind() == "string_literal");
                self.reflect(name, holder, literal.or(rest.first()).copied());
            }
            (Some(Library::Class), [first, ..]) => {
                self.reflect(name, ExprId::UNKNOWN, Some(*first))
            }
            (Some(Library::Serialises), _) => {
                for &value in values {
                    self.facts.lookup(span(name), value, LookupKind::Serialised);
                }
            }
            _ => {}
        }
    }

    /// A call of one of the constructors of `of`, with the arguments in `node`.
    pub(super) fn construct(&mut self, of: ExprId, node: Node, expected: ExprId) -> ExprId {
        let call = self.implied_call(implicit::CONSTRUCT, of, node);
        self.facts[call].constructs = true;
        self.arguments(call, node);
        self.result_of(call, expected)
    }

    pub(super) fn creation(&mut self, node: Node, expected: ExprId) -> ExprId {
        let Some(written) = field(node, "type") else {
            return ExprId::UNKNOWN;
        };
        let outer = node.child(0).filter(|first| first.is_named());
        let mut of = match outer {
            Some(outer) => self.inner_class(outer, written),
            None => self.type_of(written),
        };
        for annotation in parts(node) {
            if annotation.kind().ends_with("annotation") {
                self.annotation(annotation);
            }
        }
        let is_diamond = part(written, "type_arguments").is_some_and(|l| parts(l).is_empty());
        let inferred = self.construct(of, node, expected);
        match part(node, "class_body") {
            Some(body) => {
                if is_diamond {
                    of = self.custom(names::DIAMOND, &[of, expected]);
                }
                self.anonymous_class(body, of)
            }
            None if is_diamond => self.custom(names::DIAMOND, &[of, inferred]),
            None => of,
        }
    }

    /// In `outer.new Inner()`, the class is a member of the value's type.
    fn inner_class(&mut self, outer: Node, written: Node) -> ExprId {
        let outer = self.expression(outer);
        let arguments = self.type_arguments(part(written, "type_arguments"));
        let name = part(written, "type_identifier").unwrap_or(written);
        let class = self.mention(name, RefKind::Member(outer), Space::TYPE);
        self.facts.instance(class, &arguments)
    }

    pub(super) fn method_reference(&mut self, node: Node, expected: ExprId) -> ExprId {
        let inner = parts(node);
        let (Some(&first), Some(&name)) = (inner.first(), inner.last()) else {
            return ExprId::UNKNOWN;
        };
        let receiver = self.qualifier(first);
        self.type_arguments(part(node, "type_arguments"));
        let instance = self.facts.instance(receiver, &[]);
        let result = if has_token(node, "new") {
            instance
        } else {
            let method = self.mention(name, RefKind::Member(receiver), METHOD);
            self.set_context(method, expected);
            match conventions::library(self.source(name)) {
                Some(Library::ConstantName | Library::ValueOf) => {
                    let given = self.facts.expr(Expr::Parameter(expected, 0));
                    let either = self.facts.union(vec![instance, given]);
                    self.sink(name, either, SinkKind::ConstantName)
                }
                Some(Library::Prints | Library::ToString) => {
                    let given = self.facts.expr(Expr::Parameter(expected, 0));
                    self.sink(name, given, SinkKind::Printed)
                }
                _ => {}
            }
            self.custom(names::REFERRED, &[method])
        };
        let decl = self.facts.anonymous(span(node), Kind::Function);
        self.facts[decl].flags |= ANY_ARITY;
        self.facts[decl].value = result;
        self.facts.expr(Expr::Decl(decl))
    }
}
