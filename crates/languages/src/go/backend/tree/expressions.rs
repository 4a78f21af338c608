//! The syntax tree of expressions.

use recut_index::facts::Kind;
use recut_index::syntax::{ATOM, Access, Constant, Form, Node, Tags, Tie};
use tree_sitter::Node as Syntax;

use super::{Builder, UNARY, fix_literals};
use crate::go::backend::types::{self, Ty};
use crate::go::backend::{open, typing};
use crate::parsed::{
    ancestors, binary_form, descendants, enclosing, field, is_listed, number, parts, parts_in,
};
use crate::syntax::span;
use crate::tree_builder::{BuildTree, nothing};

/// Syntax that does nothing but evaluate its parts.
const INERT: &str = "composite_literal const_declaration empty_statement expression_list imaginary_literal iota \
    label_name labeled_statement literal_element literal_value parenthesized_expression type_arguments type_elem \
    type_instantiation_expression var_declaration var_spec_list variadic_argument";

impl Builder<'_> {
    pub(super) fn name(&self, node: Syntax, access: Access) -> Node {
        let at = self.0;
        if at.source(node) == "_" {
            return Node::leaf(Form::Plain, span(node));
        }
        let own = Node::leaf(Form::Name(access), span(node));
        let is_receiver = at.variable(node).is_some_and(|decl| {
            let declared = at.program.decl(decl);
            let list = || enclosing(at.at(declared.span), &["parameter_list"]);
            let is_first =
                |list: Syntax| list.parent().and_then(|f| field(f, "receiver")) == Some(list);
            declared.kind == Kind::Parameter && list().is_some_and(is_first)
        });
        match is_receiver {
            true => Node::new(Form::This, span(node), vec![own]),
            false => own,
        }
    }

    pub(super) fn target(&self, node: Syntax, access: Access) -> Node {
        match (node.kind(), &parts(node)[..]) {
            ("identifier", _) => self.name(node, access),
            ("parenthesized_expression", &[inner]) => self.target(inner, access),
            _ => Node::new(
                Form::Store,
                span(node),
                vec![self.place(node, Access::Mutate)],
            ),
        }
    }

    /// An expression of which `access` reaches the variable that holds it, if one does.
    fn place(&self, node: Syntax, access: Access) -> Node {
        let at = self.0;
        let refers = |operand| typing::of(at, operand).is_some_and(|own| own.refers(at.program));
        let inside = |form, first: Syntax| {
            let rest = self.each(parts(node).split_off(1));
            let first = self.place(first, access).needing(ATOM);
            Node::new(form, span(node), [first].into_iter().chain(rest).collect())
        };
        match (node.kind(), parts(node).first()) {
            ("identifier", _) if at.decl(node).is_some_and(|decl| at.is_local(decl)) => {
                self.name(node, access)
            }
            ("parenthesized_expression", Some(&inner)) => inside(Form::Plain, inner),
            ("selector_expression" | "index_expression", Some(&operand)) if !refers(operand) => {
                inside(Form::Load, operand)
            }
            _ => self.node(node),
        }
    }

    pub(super) fn expression(&self, node: Syntax) -> Node {
        let (at, whole) = (self.0, span(node));
        let literal = |constant| Node::leaf(Form::Literal(constant), whole);
        match node.kind() {
            "identifier" => self.name(node, Access::Read),
            "true" | "false" => literal(Constant::Boolean(node.kind() == "true")),
            "nil" | "float_literal" | "rune_literal" => literal(Constant::Null),
            "int_literal" => Node::leaf(number(at.source(node)), whole),
            "interpreted_string_literal" | "raw_string_literal" => literal(Constant::Text {
                is_empty: whole.len() == 2,
            }),
            "binary_expression" => self.binary(node),
            "unary_expression" => self.unary(node),
            "call_expression" => self.call(node),
            "selector_expression"
            | "index_expression"
            | "slice_expression"
            | "type_assertion_expression" => self.selection(node),
            "keyed_element" => {
                let mut own = self.with(Form::Plain, node);
                own.children.iter_mut().take(1).for_each(fix_literals);
                own
            }
            kind if kind.ends_with("_type")
                || is_listed("type_declaration import_declaration package_clause", kind) =>
            {
                let methods = descendants(node).filter(|one| one.kind() == "method_elem");
                Node::plain(whole, self.each(methods.collect()))
            }
            "type_conversion_expression" => self.with(Form::Load, node),
            kind if is_listed(INERT, kind) || kind.ends_with("_identifier") => {
                self.with(Form::Plain, node)
            }
            _ => self.with(Form::Unmodelled("syntax that recut doesn't know"), node),
        }
    }

    fn binary(&self, node: Syntax) -> Node {
        let operator = self.0.source_in(node, "operator");
        let binds = match operator {
            "||" => 1,
            "&&" => 2,
            "==" | "!=" | "<" | "<=" | ">" | ">=" => 3,
            "+" | "-" | "|" | "^" => 4,
            _ => 5,
        };
        // Side by side, `a-` and `-b` would be one token.
        let is_tight = field(node, "operator").zip(field(node, "right"));
        let is_tight = is_tight.is_some_and(|(sign, right)| sign.end_byte() == right.start_byte());
        let operands = vec![
            self.part(node, "left").needing(binds),
            self.part(node, "right")
                .needing(if is_tight { ATOM } else { binds + 1 }),
        ];
        Node::new(binary_form(operator), span(node), operands).binding(binds)
    }

    fn unary(&self, node: Syntax) -> Node {
        let operator = self.0.source_in(node, "operator");
        let operand = match field(node, "operand") {
            Some(operand) if operator == "&" => self.place(operand, Access::Alias),
            _ => self.part(node, "operand"),
        };
        let form = match operator {
            "!" => Form::Not,
            "*" => Form::Load,
            "<-" => Form::Store,
            _ => Form::Plain,
        };
        let needs = if is_listed("! *", operator) {
            UNARY
        } else {
            ATOM
        };
        Node::new(form, span(node), vec![operand.needing(needs)]).binding(UNARY)
    }

    fn selection(&self, node: Syntax) -> Node {
        let (at, mut rest) = (self.0, parts(node));
        let operand = rest.remove(0);
        if types::import_path(at, operand).is_some() {
            return Node::leaf(Form::Load, span(node));
        }
        let first = match self.takes_address(node, operand) {
            true => self.place(operand, Access::Alias),
            false => self.node(operand),
        };
        rest.retain(|one| one.kind() != "field_identifier");
        let children = [first.needing(ATOM)].into_iter().chain(self.each(rest));
        Node::new(Form::Load, span(node), children.collect())
    }

    /// Slicing an array takes its address, and so does choosing a method with a pointer receiver.
    fn takes_address(&self, node: Syntax, operand: Syntax) -> bool {
        let (at, program) = (self.0, self.0.program);
        let member = field(node, "field").and_then(|name| at.decl(name));
        let has_pointer_receiver = |method| {
            let own = program.decl(method);
            let home = open(program, method.file).filter(|_| own.kind == Kind::Method);
            home.is_some_and(|home| {
                home.source_in(home.at(own.extent), "receiver")
                    .contains('*')
            })
        };
        let may = match node.kind() {
            "slice_expression" => true,
            "selector_expression" => member.is_none_or(has_pointer_receiver),
            _ => false,
        };
        let is_plain = |own: Ty| {
            own.refers(program)
                || (node.kind() == "slice_expression"
                    && matches!(own.underlying(program), Some(Ty::Basic(_))))
        };
        may && !typing::of(at, operand).is_some_and(is_plain)
    }

    fn call(&self, node: Syntax) -> Node {
        let at = self.0;
        let Some(function) = field(node, "function") else {
            return nothing(node);
        };
        let is_builtin = function.kind() == "identifier" && at.decl(function).is_none();
        let is_statement = || {
            ancestors(node)
                .nth(1)
                .is_some_and(|one| one.kind() == "expression_statement")
        };
        let is_misread = |name: Syntax| {
            matches!(name.kind(), "type_identifier" | "package_identifier")
                && (at.decl(name)).is_some_and(|it| {
                    matches!(at.program.decl(it).kind, Kind::Variable | Kind::Parameter)
                })
        };
        let form = match at.source(function) {
            "panic" if is_builtin && is_statement() => Form::Throw,
            "recover" if is_builtin => Form::Tied(Tie::Other("`recover`")),
            "runtime.Caller" | "runtime.Callers" => {
                Form::Tied(Tie::Other("a look at the call stack"))
            }
            "len" | "cap" | "min" | "max" if is_builtin => Form::Load,
            // The grammar reads the `n` of `new(n)` as a type, so its use isn't in the syntax tree.
            "new" if is_builtin && descendants(node).into_iter().any(is_misread) => {
                Form::Unmodelled("`new` of a variable")
            }
            "make" | "new" if is_builtin => Form::Plain,
            _ if function.kind() == "slice_type" => Form::Load,
            // Converting a slice reads its elements.
            _ if types::written(at, function).is_some() => Form::Load,
            _ => Form::Call,
        };
        let callee = [self.node(function).needing(ATOM)].into_iter();
        let arguments = self.each(parts_in(node, "arguments"));
        let allocates = form == Form::Plain
            || (form == Form::Load && !is_builtin)
            || function.kind() == "slice_type";
        Node::new(form, span(node), callee.chain(arguments).collect())
            .tagged_if(allocates, Tags::ALLOCATES)
    }
}
