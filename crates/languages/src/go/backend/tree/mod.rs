//! Go's statements and expressions as a syntax tree.

mod expressions;

use recut_index::facts::Name;
use recut_index::syntax::{Access, Form, Node, Tags, Tie};
use recut_model::Span;
use tree_sitter::Node as Syntax;

use super::FUNCTIONS;
use crate::parsed::{Parsed, contains, descendants, enclosing, field, may_fail, parts, parts_in};
use crate::syntax::{field_children, span};
use crate::tree_builder::{BuildTree, nothing};
use crate::tree_builder::{with_braces, with_header};

pub const UNARY: u8 = 6;

pub struct Builder<'a>(pub &'a Parsed<'a>);

/// The names in a parameter list.
pub fn names_in<'t>(function: Syntax<'t>, list: &str) -> Vec<Syntax<'t>> {
    let list = field(function, list).filter(|list| list.kind() == "parameter_list");
    let groups = list.map_or(Vec::new(), parts).into_iter();
    groups
        .flat_map(|group| field_children(group, "name"))
        .collect()
}

impl BuildTree for Builder<'_> {
    fn node(&self, node: Syntax) -> Node {
        let mut own = self
            .build(node)
            .tagged_if(may_fail(self.0, node), Tags::MAY_FAIL);
        own.tags |= match node.kind() {
            "block" => Tags::BRACED,
            "parenthesized_expression" => Tags::BRACKETED,
            "variadic_argument" => Tags::SPREAD,
            "type_declaration" | "iota" => Tags::SINGLETON,
            "composite_literal" => Tags::ALLOCATES | Tags::HAS_BRACE,
            "slice_expression" | "type_conversion_expression" => Tags::ALLOCATES,
            "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "type_switch_statement" => return with_header(own),
            _ => Tags::empty(),
        };
        with_braces(own)
    }
}

impl Builder<'_> {
    fn build(&self, node: Syntax) -> Node {
        let (at, whole) = (self.0, span(node));
        let label = || parts(node).first().map(|&name| at.source(name).into());
        match node.kind() {
            "source_file" => {
                let whole = Span::new(0, at.text.len() as u32);
                Node::new(Form::Block, whole, self.each(parts(node)))
            }
            "block" => {
                let statements = parts(node).into_iter().flat_map(parts).collect();
                Node::new(Form::Block, whole, self.each(statements))
            }
            "statement_list" => self.with(Form::Block, node),
            "function_declaration" | "method_declaration" | "func_literal" | "method_elem" => {
                self.function(node)
            }
            "expression_statement" => self.with(Form::Discard, node),
            "short_var_declaration" | "assignment_statement" | "receive_statement" => {
                self.assignment(node)
            }
            "inc_statement" | "dec_statement" => {
                let target = parts(node)
                    .into_iter()
                    .map(|one| self.target(one, Access::Update));
                Node::plain(whole, target.collect())
            }
            "var_spec" | "const_spec" => self.specification(node),
            "if_statement" => self.condition(node),
            "for_statement" => self.repetition(node),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                self.switch(node)
            }
            "return_statement" => self.leaving(node),
            "break_statement" => Node::leaf(Form::Break(label()), whole),
            "continue_statement" => Node::leaf(Form::Continue(label()), whole),
            "goto_statement" => Node::leaf(Form::Unmodelled("`goto`"), whole),
            "fallthrough_statement" => Node::leaf(Form::Unmodelled("`fallthrough`"), whole),
            "defer_statement" => self.with(Form::Tied(Tie::Deferral), node),
            "send_statement" | "go_statement" => self.with(Form::Store, node),
            _ => self.expression(node),
        }
    }

    fn label_of(&self, node: Syntax) -> Option<Name> {
        let labeled = node
            .parent()
            .filter(|one| one.kind() == "labeled_statement")?;
        Some(self.0.source_in(labeled, "label").into())
    }

    fn function(&self, node: Syntax) -> Node {
        let Some(list) = field(node, "parameters") else {
            return nothing(node);
        };
        let mut parameters = Vec::new();
        let parameter = |at, names| Node::new(Form::Parameter { has_default: false }, at, names);
        for group in parts(list) {
            let names = field_children(group, "name");
            parameters.extend(names.is_empty().then(|| parameter(span(group), Vec::new())));
            for &name in &names {
                let last = if names.last() == Some(&name) {
                    group
                } else {
                    name
                };
                let own = Span::new(span(name).start, span(last).end);
                parameters.push(parameter(own, vec![self.name(name, Access::Write)]));
            }
        }
        let inside = Span::new(span(list).start + 1, span(list).end - 1);
        let mut children = vec![Node::new(Form::Parameters, inside, parameters)];
        children.extend(field(node, "body").map(|body| self.node(body)));
        Node {
            annotation: field(node, "result").map(span),
            ..Node::new(Form::Function, span(node), children)
        }
    }

    fn assignment(&self, node: Syntax) -> Node {
        let is_update = !matches!(self.0.source_in(node, "operator"), "" | "=");
        let access = if is_update {
            Access::Update
        } else {
            Access::Write
        };
        let values = match field(node, "right") {
            Some(list) if list.kind() == "expression_list" => parts(list),
            other => other.into_iter().collect(),
        };
        let targets = parts_in(node, "left").into_iter();
        let targets = targets.map(|one| self.target(one, access)).collect();
        assigning(span(node), self.each(values), targets, !is_update)
    }

    fn specification(&self, node: Syntax) -> Node {
        let mut names = field_children(node, "name");
        names.retain(Syntax::is_named);
        let annotation = field(node, "type").map(span);
        let targets = names.into_iter().map(|name| Node {
            annotation,
            ..self.name(name, Access::Write)
        });
        let values = self.each(parts_in(node, "value"));
        let mut own = assigning(span(node), values, targets.collect(), true);
        let mut later =
            std::iter::successors(node.next_named_sibling(), Syntax::next_named_sibling);
        let counts = |it: Syntax| field(it, "value").is_none() || contains(it, &["iota"]);
        if later.any(|it| it.kind() == "const_spec" && counts(it)) {
            own.pinned = Some("a later constant of its group takes its value from its place there");
        }
        if let Some(declared) = field(node, "type") {
            own = Node::plain(span(node), vec![self.node(declared), own]);
        }
        // No statement can go before a package's variable, so its value counts as conditional.
        match node.kind() == "var_spec" && enclosing(node, FUNCTIONS).is_none() {
            true => {
                let form = Form::Choice { exhaustive: true };
                Node::new(form, span(node), vec![nothing(node), own])
            }
            false => own,
        }
    }

    /// What a statement evaluates first, with the simple statement that may precede it.
    fn header(&self, node: Syntax, subject: &str) -> Node {
        let Some(first) = field(node, "initializer") else {
            return self.part(node, subject);
        };
        let last = field(node, subject).unwrap_or(first);
        // The subject may read what the initializer declares, so nothing of it can go ahead.
        let later = vec![nothing(last), self.part(node, subject)];
        let later = Node::new(Form::Choice { exhaustive: true }, span(last), later);
        let later = field(node, subject).map_or_else(|| nothing(first), |_| later);
        let whole = Span::new(span(first).start, span(last).end);
        Node::plain(whole, vec![self.node(first), later])
    }

    fn condition(&self, node: Syntax) -> Node {
        let mut children = vec![
            self.header(node, "condition"),
            self.part(node, "consequence"),
        ];
        children.extend(field(node, "alternative").map(|other| self.node(other)));
        children[0].pinned = match field(node, "initializer") {
            Some(_) => Some("the statement before the condition would go with it"),
            None => self.holds_last_jump(node).then_some(
                "it holds the only jumps to a label, and a label that nothing uses doesn't compile",
            ),
        };
        Node::new(Form::If, span(node), children)
    }

    /// Whether a statement names a label from outside it that no other statement jumps to.
    fn holds_last_jump(&self, node: Syntax) -> bool {
        let labels = |within| descendants(within).filter(|one| one.kind() == "label_name");
        labels(node).any(|label| {
            let all = enclosing(node, FUNCTIONS).into_iter().flat_map(labels);
            let outside = all.filter(|one| {
                self.0.source(*one) == self.0.source(label) && !span(node).covers(span(*one))
            });
            outside.count() == 1
        })
    }

    fn repetition(&self, node: Syntax) -> Node {
        let clause = parts(node).into_iter().find(|one| one.kind() != "block");
        let (mut body, none) = (self.part(node, "body"), || nothing(node));
        let (before, test, step, endless) = match clause {
            None => (none(), none(), none(), true),
            Some(clause) if clause.kind() == "for_clause" => (
                self.part(clause, "initializer"),
                self.part(clause, "condition"),
                self.part(clause, "update"),
                field(clause, "condition").is_none(),
            ),
            Some(clause) if clause.kind() == "range_clause" => {
                let targets = parts_in(clause, "left").into_iter();
                let turn = targets.map(|one| self.target(one, Access::Write));
                body = Node::plain(body.span, turn.chain([body]).collect());
                (self.part(clause, "right"), none(), none(), false)
            }
            Some(test) => (none(), self.node(test), none(), false),
        };
        let label = self.label_of(node);
        Node::new(
            Form::Loop { label, endless },
            span(node),
            vec![before, test, body, step],
        )
    }

    fn switch(&self, node: Syntax) -> Node {
        let mut cases = parts(node);
        cases.retain(|one| one.kind().ends_with("_case"));
        let is_select = node.kind() == "select_statement";
        let exhaustive = is_select || cases.iter().any(|one| one.kind() == "default_case");
        let mut children = vec![self.header(node, "value")];
        for case in cases {
            let mut own = self.with(Form::Plain, case);
            // A case's constants must differ from each other, which variables needn't.
            let labels = own
                .children
                .iter_mut()
                .filter(|one| one.form != Form::Block);
            labels.for_each(fix_literals);
            children.push(own);
        }
        let form = Form::Breakable {
            label: self.label_of(node),
            takes_plain_break: true,
        };
        let choice = Node::new(Form::Choice { exhaustive }, span(node), children);
        Node::new(form, span(node), vec![choice])
    }

    /// A bare `return` reads the named results.
    fn leaving(&self, node: Syntax) -> Node {
        let values = match parts(node).first() {
            Some(&list) if parts(list).len() == 1 => self.each(parts(list)),
            Some(&list) => vec![self.node(list)],
            None => {
                let function = enclosing(node, FUNCTIONS);
                let results = function.map_or(Vec::new(), |own| names_in(own, "result"));
                results
                    .into_iter()
                    .map(|one| self.name(one, Access::Read))
                    .collect()
            }
        };
        Node::new(Form::Return, span(node), values)
    }
}

fn assigning(whole: Span, mut values: Vec<Node>, targets: Vec<Node>, is_exact: bool) -> Node {
    let is_single = is_exact && values.len() == 1 && targets.len() == 1;
    // Every operand is read before any variable is assigned.
    let (names, places): (Vec<_>, Vec<_>) =
        targets.into_iter().partition(|one| one.form != Form::Store);
    values.extend(places.into_iter().chain(names));
    Node::new(
        if is_single { Form::Assign } else { Form::Plain },
        whole,
        values,
    )
}

/// Marks literals as ones that no variable can stand in for.
fn fix_literals(node: &mut Node) {
    if node.is_literal() {
        node.form = Form::Plain;
    }
    node.children.iter_mut().for_each(fix_literals);
}
