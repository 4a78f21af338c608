//! Calls, constructions and initialisers, and the library calls that treat names as text.

use recut_index::facts::{
    Argument, CallId, Expr, ExprId, LookupKind, RefKind, Space, TextKind, implicit,
};
use tree_sitter::Node;

use super::Lower;
use crate::csharp::conventions::{self, Library};
use crate::csharp::{INDEXER, values};
use crate::overloads::exposure::SinkKind;
use crate::overloads::walker::{field, has_token, part, parts};
use crate::syntax::span;

/// An argument's value, without its name or modifier.
fn value_of(argument: Node) -> Node {
    match argument.kind() {
        "argument" | "attribute_argument" => parts(argument).pop().unwrap_or(argument),
        _ => argument,
    }
}

impl Lower<'_> {
    fn arguments(&mut self, call: CallId, written: &[Node]) {
        for (position, &argument) in (0..).zip(written) {
            let (expected, inner) = (
                self.facts.expr(Expr::Expected(call, position)),
                value_of(argument),
            );
            let label = field(argument, "name").filter(|_| inner != argument);
            label.map(|label| self.mention(label, RefKind::Keyword(call), Space::VALUE));
            let mut value = self.expected(inner, expected);
            let takes_its_type = matches!(
                inner.kind(),
                "implicit_object_creation_expression" | "collection_expression"
            );
            if takes_its_type {
                value = ExprId::UNKNOWN;
            }
            if has_token(argument, "ref") || has_token(argument, "out") {
                self.notes.by_reference.insert(span(argument));
            }
            let keyword = label.map(|label| self.word(label).0.into());
            self.facts[call].args.push(Argument {
                keyword,
                contextual: matches!(
                    inner.kind(),
                    "lambda_expression" | "anonymous_method_expression"
                ),
                ..Argument::positional(span(argument), value)
            });
        }
    }

    pub(super) fn invocation(&mut self, node: Node, expected: ExprId) -> ExprId {
        let Some(function) = field(node, "function") else {
            return ExprId::UNKNOWN;
        };
        let written = field(node, "arguments").map_or(Vec::new(), parts);
        if let ("nameof", &[argument]) = (self.source(function), &written[..]) {
            let name = self.expression(value_of(argument));
            let at = self.facts.head(name).map(|id| self.facts[id].span);
            self.own.name_strings.extend(at);
            return self.builtin("String");
        }
        let (callee, type_args) = self
            .name(function)
            .unwrap_or_else(|| (self.expression(function), Vec::new()));
        let call = self.facts.call(span(node), callee);
        self.facts[call].type_args = type_args;
        let strings = self.own.name_strings.len();
        self.arguments(call, &written);
        let Some(name) = self.facts.head(callee).map(|id| self.facts[id].clone()) else {
            return self.result_of(call, expected);
        };
        if conventions::takes_names(&name.name) {
            self.own.name_strings.truncate(strings);
        }
        let receiver = match name.kind {
            RefKind::Member(receiver) => receiver,
            _ => self.own_type(),
        };
        if let Some(library) = conventions::library(&name.name) {
            let at = field(function, "name").unwrap_or(function);
            let nodes: Vec<_> = written.into_iter().map(value_of).collect();
            self.library_call(library, (at, call), receiver, &nodes);
        }
        match name.name.as_str() {
            "ConfigureAwait" => receiver,
            "GetType" if self.facts[call].args.is_empty() => {
                self.custom(values::TYPE_OF, &[receiver])
            }
            _ => self.result_of(call, expected),
        }
    }

    fn library_call(
        &mut self,
        library: Library,
        (at, call): (Node, CallId),
        receiver: ExprId,
        nodes: &[Node],
    ) {
        let values: Vec<_> = self.facts[call].args.iter().map(|arg| arg.value).collect();
        let told = self.facts[call].type_args.clone();
        match library {
            Library::Prints => {
                for (&node, &value) in nodes.iter().zip(&values).rev() {
                    self.sink(node, value, SinkKind::Printed);
                    if node.kind() == "string_literal" {
                        self.reclassify(node, TextKind::Shown);
                    }
                }
            }
            Library::ToString => self.sink(at, receiver, SinkKind::Printed),
            Library::EnumName => {
                let given = values
                    .iter()
                    .map(|&value| self.custom(values::DESCRIBED, &[value]));
                let mut constants: Vec<_> = given.chain(told).collect();
                constants.extend(values.last());
                let constant = self.facts.union(constants);
                match nodes.iter().find(|node| node.kind() == "string_literal") {
                    Some(&name) => self.reflect(at, constant, Some(name)),
                    None => self.sink(at, constant, SinkKind::ConstantName),
                }
            }
            Library::Member => {
                let holder = self.custom(values::REFLECTED, &[receiver]);
                let lists = self.source(at).ends_with('s');
                self.reflect(at, holder, nodes.first().copied().filter(|_| !lists));
            }
            Library::Type if !nodes.is_empty() => {
                if !values
                    .iter()
                    .any(|&v| matches!(self.facts[v], Expr::Custom(values::TYPE_OF, _)))
                {
                    self.reflect(at, ExprId::UNKNOWN, Some(nodes[0]));
                }
            }
            Library::Notifies => {
                if let Some(&name) = nodes.last().filter(|node| node.kind() == "string_literal") {
                    self.reflect(at, receiver, Some(name));
                }
            }
            Library::Serialises => {
                for value in values.into_iter().chain(told) {
                    self.facts.lookup(span(at), value, LookupKind::Serialised);
                }
            }
            Library::Type => {}
        }
    }

    /// A call of one of the constructors of `of`.
    pub(super) fn construct(&mut self, of: ExprId, whole: Node, arguments: &[Node]) -> ExprId {
        let call = self.implied_call(implicit::CONSTRUCT, of, whole);
        self.facts[call].constructs = true;
        let strings = self.own.name_strings.len();
        self.arguments(call, arguments);
        let name = self.facts.head_name(of);
        if whole.kind() == "attribute" || conventions::takes_names(name) {
            self.own.name_strings.truncate(strings);
        }
        of
    }

    pub(super) fn creation(&mut self, node: Node, expected: ExprId) -> ExprId {
        let of = match field(node, "type") {
            Some(written) => self.type_of(written),
            None => self.custom(values::NOT_NULL, &[expected]),
        };
        let arguments = part(node, "argument_list").map_or(Vec::new(), parts);
        self.construct(of, node, &arguments);
        let name = field(node, "type").map_or("", |written| self.source(written));
        if let (true, Some(&first)) = (
            name.ends_with("PropertyChangedEventArgs"),
            arguments.first(),
        ) {
            let own = self.own_type();
            self.reclassify(first, TextKind::Key(own));
        }
        if let Some(list) = part(node, "initializer_expression") {
            self.initialiser(list, of);
        }
        of
    }

    /// `{ Name = 1, [0] = 2 }` sets members of `of`, and `{ 1, { 2, 3 } }` calls its `Add`.
    fn initialiser(&mut self, list: Node, of: ExprId) {
        for entry in parts(list) {
            let (left, right) = (field(entry, "left"), field(entry, "right"));
            let (true, Some(left), Some(right)) =
                (entry.kind() == "assignment_expression", left, right)
            else {
                let call = self.implied_call("Add", of, entry);
                match entry.kind() {
                    "initializer_expression" => self.arguments(call, &parts(entry)),
                    _ => self.arguments(call, &[entry]),
                }
                continue;
            };
            let member = match left.kind() {
                "identifier" => self.mention(left, RefKind::Member(of), Space::VALUE),
                _ => self.index(of, left, &parts(left)),
            };
            match right.kind() {
                "initializer_expression" => self.initialiser(right, member),
                _ => _ = self.expected(right, member),
            }
        }
    }

    /// The elements of an array or of a collection expression.
    pub(super) fn elements(&mut self, list: Node, collection: ExprId) -> ExprId {
        let element = self.custom(values::ELEMENT, &[collection]);
        if list.kind() == "collection_expression" {
            self.implied_member("Add", collection, list);
        }
        for entry in parts(list) {
            let is_row = entry.kind() == "initializer_expression";
            self.expected(entry, if is_row { collection } else { element });
        }
        collection
    }

    pub(super) fn element_access(&mut self, node: Node) -> ExprId {
        let receiver = match field(node, "expression") {
            Some(receiver) => self.expression(receiver),
            None => self.own.conditional.unwrap_or(ExprId::UNKNOWN),
        };
        self.index(
            receiver,
            node,
            &parts(field(node, "subscript").unwrap_or(node)),
        )
    }

    fn index(&mut self, receiver: ExprId, whole: Node, arguments: &[Node]) -> ExprId {
        let call = self.implied_call(INDEXER, receiver, whole);
        self.arguments(call, arguments);
        let first = arguments.first().map(|&first| value_of(first));
        let is_range = first.is_some_and(|first| first.kind() == "range_expression");
        if is_range || first.is_some_and(|first| self.source(first).starts_with('^')) {
            self.counted(receiver, whole);
        }
        match is_range {
            true => receiver,
            false => self.result_of(call, ExprId::UNKNOWN),
        }
    }
}
