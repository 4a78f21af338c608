//! Rust's statements and expressions as a syntax tree.

mod control;

use recut_index::facts::{Name, RefKind};
use recut_index::syntax::{Access, Constant, Form, Node, Tags, Tie};
use recut_model::Span;
use tree_sitter::Node as Syntax;

use super::modes::{self, Mode};
use super::precedence::{binds, needs};
use super::types::Ty;
use super::view;
use crate::parsed::{
    Parsed, binary_form, contains, descendants, enclosing, field, has_child, has_word, is_listed,
    may_fail, number, parts, parts_in,
};
use crate::syntax::span;
use crate::tree_builder::{BuildTree, nothing};
use crate::tree_builder::{with_braces, with_header};

pub struct Builder<'a>(pub &'a Parsed<'a>);

/// Syntax that does nothing but evaluate its parts.
const INERT: &str = "array_expression base_field_initializer const_block declaration_list empty_statement \
    field_initializer field_initializer_list mutable_specifier parenthesized_expression range_expression \
    raw_string_literal reference_expression shorthand_field_initializer string_content struct_expression \
    tuple_expression type_cast_expression unary_expression unit_expression unsafe_block";
/// Where an `if` is followed by punctuation, and so could be any expression.
const OPERAND_HOLDERS: &str = "arguments array_expression assignment_expression const_item field_initializer \
    let_declaration match_arm parenthesized_expression return_expression static_item tuple_expression";

impl BuildTree for Builder<'_> {
    fn node(&self, node: Syntax) -> Node {
        let (at, own) = (self.0, self.build(node));
        let mut own = own.tagged_if(may_fail(at, node), Tags::MAY_FAIL);
        if node.kind() != "expression_statement" {
            (own.binds, own.needs) = (binds(at, node), needs(at, node));
        }
        let is_value = |parent: Syntax| {
            is_listed(OPERAND_HOLDERS, parent.kind())
                && (parent.kind() != "match_arm" || has_child(parent, ","))
        };
        match node.kind() {
            "block" if own.form == Form::Block => {
                let is_bare = node.named_child_count() == 1 && super::tail(node).is_some();
                own.tagged(Tags::BRACED).tagged_if(is_bare, Tags::VALUE)
            }
            "if_expression" => {
                with_header(own).tagged_if(node.parent().is_some_and(is_value), Tags::VALUE)
            }
            "match_expression" | "while_expression" | "for_expression" => with_header(own),
            "parenthesized_expression" => own.tagged(Tags::BRACKETED),
            "struct_expression" => own.tagged(Tags::HAS_BRACE | Tags::ALLOCATES),
            "array_expression" | "tuple_expression" => own.tagged(Tags::ALLOCATES),
            "static_item" => own.tagged(Tags::SINGLETON),
            "macro_invocation" => {
                let is_placed = descendants(node).any(|it| {
                    is_listed("line column static", at.source(it))
                        && (it.kind() == "static" || at.text[it.end_byte()..].starts_with('!'))
                });
                own.tagged_if(is_placed, Tags::SINGLETON)
            }
            _ => with_braces(own),
        }
    }
}

impl Builder<'_> {
    fn build(&self, node: Syntax) -> Node {
        let (at, whole) = (self.0, span(node));
        let literal = |constant| Node::leaf(Form::Literal(constant), whole);
        match node.kind() {
            "source_file" => Node::new(
                Form::Block,
                Span::new(0, at.text.len() as u32),
                self.statements(node),
            ),
            "block" => self.block(node),
            "function_item" | "function_signature_item" | "closure_expression" => {
                self.function(node)
            }
            "expression_statement" if has_child(node, ";") => self.with(Form::Discard, node),
            "expression_statement" => parts(node)
                .first()
                .map_or(nothing(node), |&inner| self.node(inner)),
            "let_declaration" | "let_condition" | "const_item" | "static_item" => {
                self.binding(node)
            }
            "assignment_expression" | "compound_assignment_expr" => self.assignment(node),
            "if_expression" => self.condition(node),
            "match_expression" => self.matching(node),
            "loop_expression" | "while_expression" | "for_expression" => self.repetition(node),
            "return_expression" => self.with(Form::Return, node),
            "break_expression" => self.with(Form::Break(self.label(node)), node),
            "continue_expression" => Node::leaf(Form::Continue(self.label(node)), whole),
            "try_expression" => self.with(Form::Propagate, node),
            "await_expression" => self.with(Form::Tied(Tie::Other("`.await`")), node),
            "async_block" | "try_block" | "gen_block" => {
                self.with(Form::Unmodelled("an `async` or `try` block"), node)
            }
            "ERROR" => Node::leaf(Form::Unmodelled("syntax that recut can't parse"), whole),
            "macro_definition" => Node::leaf(Form::Unmodelled("a local macro"), whole),
            "macro_invocation" => self.invocation(node),
            "call_expression" => self.call(node),
            "identifier" | "self" => self.name(node),
            "boolean_literal" => literal(Constant::Boolean(at.source(node) == "true")),
            "integer_literal" => Node::leaf(number(at.source(node)), whole),
            "float_literal" | "char_literal" | "string_literal" => literal(Constant::Null),
            "binary_expression" => self.with(binary_form(at.source_in(node, "operator")), node),
            "let_chain" => self.with(Form::Choice { exhaustive: false }, node),
            "unary_expression" if at.source(node).starts_with('!') => self.with(Form::Not, node),
            "unary_expression" if at.source(node).starts_with('*') => self.with(Form::Load, node),
            "index_expression" => self.with(Form::Load, node),
            "field_expression" => Node::new(Form::Load, whole, vec![self.part(node, "value")]),
            "generic_function" => Node::plain(whole, vec![self.part(node, "function")]),
            "scoped_identifier" => Node::leaf(Form::Load, whole),
            "array_expression" if field(node, "length").is_some() => {
                let mut own = self.with(Form::Plain, node);
                own.children
                    .iter_mut()
                    .skip(1)
                    .filter(|one| one.is_literal())
                    .for_each(|length| length.form = Form::Plain);
                own
            }
            kind if kind.ends_with("_type")
                || is_listed(
                    "label attribute_item inner_attribute_item use_declaration struct_item enum_item type_item",
                    kind,
                ) =>
            {
                Node::leaf(Form::Plain, whole)
            }
            "impl_item" | "mod_item" | "trait_item" | "foreign_mod_item" => {
                Node::plain(whole, vec![self.part(node, "body")])
            }
            kind if kind.ends_with("_identifier")
                || kind.ends_with("_item")
                || kind == "generic_type_with_turbofish" =>
            {
                Node::leaf(Form::Plain, whole)
            }
            kind if is_listed(INERT, kind) => self.with(Form::Plain, node),
            _ => self.with(Form::Unmodelled("syntax that recut doesn't know"), node),
        }
    }

    fn label(&self, node: Syntax) -> Option<Name> {
        let label = parts(node).into_iter().find(|one| one.kind() == "label");
        label.map(|label| self.0.source(label).into())
    }

    /// A statement's span takes in its attributes.
    fn statements(&self, list: Syntax) -> Vec<Node> {
        let (mut all, mut start) = (Vec::new(), None);
        for one in parts(list).into_iter().filter(|one| one.kind() != "label") {
            if one.kind() == "attribute_item" {
                start.get_or_insert(span(one).start);
                continue;
            }
            let own = self.node(one);
            all.push(match start.take() {
                Some(start) => Node::new(
                    Form::Tied(Tie::Attribute),
                    Span::new(start, own.span.end),
                    vec![own],
                ),
                None => own,
            });
        }
        all
    }

    fn block(&self, node: Syntax) -> Node {
        let own = Node::new(Form::Block, span(node), self.statements(node));
        match self.label(node) {
            None => own,
            label => Node::new(
                Form::Breakable {
                    label,
                    takes_plain_break: false,
                },
                span(node),
                vec![own],
            ),
        }
    }

    fn function(&self, node: Syntax) -> Node {
        let Some(list) = field(node, "parameters") else {
            return nothing(node);
        };
        let items = parts(list)
            .into_iter()
            .filter(|one| one.kind() != "attribute_item");
        let parameter = |one| {
            Node::new(
                Form::Parameter { has_default: false },
                span(one),
                self.pattern(Some(one)),
            )
        };
        let inside = Span::new(
            span(list).start + 1,
            (span(list).end - 1).max(span(list).start + 1),
        );
        let mut children = vec![Node::new(
            Form::Parameters,
            inside,
            items.map(parameter).collect(),
        )];
        children.extend(field(node, "body").map(|body| match body.kind() {
            "block" => self.node(body),
            _ => Node::new(Form::Return, span(body), vec![self.node(body)]),
        }));
        Node::new(Form::Function, span(node), children)
    }

    /// The names that a pattern binds.
    fn pattern(&self, node: Option<Syntax>) -> Vec<Node> {
        let at = self.0;
        let is_declared = |name: &Syntax| at.declares(*name);
        let names = node.into_iter().flat_map(descendants).filter(is_declared);
        names
            .map(|name| Node::leaf(Form::Name(Access::Write), span(name)))
            .collect()
    }

    fn binding(&self, node: Syntax) -> Node {
        let (pattern, value) = (
            field(node, "pattern").or(field(node, "name")),
            field(node, "value"),
        );
        let (mut children, mut names) = (
            self.each(value.into_iter().collect()),
            self.pattern(pattern),
        );
        if let Some(otherwise) = field(node, "alternative") {
            let branches = vec![nothing(otherwise), self.node(otherwise)];
            children.push(Node::new(
                Form::Choice { exhaustive: false },
                span(otherwise),
                branches,
            ));
        }
        let is_exact = children.len() == 1
            && names.len() == 1
            && pattern.is_some_and(|one| one.kind() == "identifier");
        // A `mut` variable may be changed by a use that can't be told from a read.
        let is_fixed = !has_child(node, "mutable_specifier") && node.kind() != "let_condition";
        names
            .iter_mut()
            .filter(|_| value.is_none())
            .for_each(|name| name.form = Form::Name(Access::Declare));
        names
            .iter_mut()
            .for_each(|name| name.annotation = field(node, "type").map(span));
        children.extend(names);
        Node::new(
            if is_exact && is_fixed {
                Form::Assign
            } else {
                Form::Plain
            },
            span(node),
            children,
        )
    }

    fn assignment(&self, node: Syntax) -> Node {
        let access = if node.kind() == "assignment_expression" {
            Access::Write
        } else {
            Access::Update
        };
        let target = match field(node, "left") {
            Some(name) if name.kind() == "identifier" => Node::leaf(Form::Name(access), span(name)),
            Some(several)
                if is_listed(
                    "tuple_expression array_expression call_expression struct_expression",
                    several.kind(),
                ) =>
            {
                self.with(Form::Unmodelled("an assignment to several places"), several)
            }
            place => Node::new(
                Form::Store,
                place.map_or(span(node), span),
                vec![self.part(node, "left")],
            ),
        };
        Node::plain(span(node), vec![self.part(node, "right"), target])
    }

    fn name(&self, node: Syntax) -> Node {
        let at = self.0;
        let is_mut = |decl| super::is_mutable(at, decl);
        // Most names have no `mut` namesake, which spares resolving them.
        let mut namesakes = at.program.facts(at.file).named(at.source(node)).iter();
        let is_mutable = namesakes.any(|&id| is_mut(recut_index::DeclRef::new(at.file, id)))
            && at.variable(node).is_some_and(is_mut);
        let access = match is_mutable.then(|| modes::of(at, node)) {
            Some(Mode::Mutate | Mode::Unknown)
                if !matches!(super::typing::of(at, node), Ty::Ref(..)) =>
            {
                Access::Mutate
            }
            _ => Access::Read,
        };
        Node::leaf(Form::Name(access), span(node))
    }

    /// The plain names that the facts have inside a string or a macro's input.
    fn names_in(&self, node: Syntax) -> Vec<Node> {
        let refs = self.0.program.facts(self.0.file).refs.iter();
        let inside = refs.filter(|one| one.kind == RefKind::Name && span(node).covers(one.span));
        inside
            .map(|one| Node::leaf(Form::Name(Access::Read), one.span))
            .collect()
    }

    fn invocation(&self, node: Syntax) -> Node {
        let (at, name) = (self.0, self.0.source_in(node, "macro"));
        let Some(input) = parts(node)
            .pop()
            .filter(|_| enclosing(node, &["block"]).is_some())
        else {
            return Node::leaf(Form::Plain, span(node));
        };
        let may_jump = ["return", "break", "continue", "await", "mut"]
            .iter()
            .any(|word| has_word(at.source(input), word))
            || at.source(input).contains('?');
        let is_plain = is_listed("matches cfg concat env include_str include_bytes", name)
            && !may_jump
            && !contains(input, &["string_literal"])
            || name == "cfg"
            || (!may_jump && self.is_expression_macro(node, input));
        let form = if is_plain {
            Form::Call
        } else {
            Form::Tied(Tie::Other("a macro whose expansion isn't followed"))
        };
        let mut names = self.names_in(input);
        names.extend(self.pattern(Some(input)));
        // Calls among the tokens find no syntax tree of their arguments, and so assume the worst.
        let inside = Node::new(
            Form::Call,
            span(input),
            vec![Node::plain(span(input), names)],
        );
        Node::new(form, span(node), vec![inside])
    }

    /// Whether a macro of the file's own only evaluates its input and reads it. Hygiene keeps it from
    /// any variable that it isn't given.
    fn is_expression_macro(&self, invocation: Syntax, input: Syntax) -> bool {
        let (at, name) = (self.0, self.0.source_in(invocation, "macro"));
        let definitions = parts(at.root())
            .into_iter()
            .filter(|it| it.kind() == "macro_definition");
        let named: Vec<_> = definitions
            .filter(|&it| at.source_in(it, "name") == name)
            .collect();
        let is_harmless = |token: Syntax| match at.source(token) {
            "return" | "break" | "continue" | "await" | "mut" | "move" | "let" | "static"
            | "unsafe" | "?" | "=" | "!" => false,
            text if token.kind() == "fragment_specifier" => is_listed("expr literal", text),
            text => !text.ends_with('=') || is_listed("== != <= >=", text),
        };
        let is_copied = |node: &Node| {
            at.decl_at(node.span.start)
                .filter(|&it| at.is_local(it))
                .is_none_or(|it| {
                    !super::is_mutable(at, it)
                        && super::typing::of_variable(at, it).is_copy(at.program) == Some(true)
                })
        };
        matches!(named[..], [only] if tokens(only).into_iter().skip(1).all(is_harmless))
            && at.program.declarations_of(&crate::rust::Rust, name).len() == 1
            && tokens(input).into_iter().all(is_harmless)
            && self.names_in(input).iter().all(is_copied)
    }

    fn call(&self, node: Syntax) -> Node {
        let arguments = parts_in(node, "arguments");
        let Some(name) = view::macro_name(self.0, node) else {
            let children = [self.part(node, "function")]
                .into_iter()
                .chain(self.each(arguments));
            return Node::new(Form::Call, span(node), children.collect());
        };
        let leading = match name.trim_start_matches("debug_") {
            "assert_eq" | "assert_ne" => 2,
            "assert" | "write" | "writeln" => 1,
            _ => 0,
        };
        let argument = |(position, one): (usize, Syntax)| match one.kind() {
            _ if position == leading => Node::plain(span(one), self.names_in(one)),
            "assignment_expression" => self.part(one, "right"),
            _ => self.node(one),
        };
        let form = if is_listed(view::PANICKING, name) {
            Form::Throw
        } else {
            Form::Call
        };
        Node::new(
            form,
            span(node),
            [nothing(node)]
                .into_iter()
                .chain(arguments.into_iter().enumerate().map(argument))
                .collect(),
        )
    }
}

/// The leaves of a node, without its comments.
fn tokens(node: Syntax) -> Vec<Syntax> {
    match node.child_count() {
        _ if node.is_extra() => Vec::new(),
        0 => vec![node],
        _ if node.kind() == "fragment_specifier" => vec![node],
        _ => node.children(&mut node.walk()).flat_map(tokens).collect(),
    }
}
