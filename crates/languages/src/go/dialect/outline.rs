//! Go's statements and expressions as an outline.

use recut_index::facts::{Kind, Name};
use recut_index::outline::{ATOM, Access, Constant, Form, Node};
use recut_model::Span;
use tree_sitter::Node as Syntax;

use super::types::{self, Ty};
use super::{FUNCTIONS, open, typing};
use crate::parsed::{
    Parsed, ancestors, binary_form, descendants, enclosing, field, is_listed, number, parts,
    parts_in,
};
use crate::syntax::{field_children, span};

pub const UNARY: u8 = 6;

pub struct Outliner<'a>(pub &'a Parsed<'a>);

fn nothing(at: Syntax) -> Node {
    Node::leaf(Form::Plain, Span::at(span(at).start))
}

/// The names in a parameter list.
pub fn names_in<'t>(function: Syntax<'t>, list: &str) -> Vec<Syntax<'t>> {
    let list = field(function, list).filter(|list| list.kind() == "parameter_list");
    let groups = list.map_or(Vec::new(), parts).into_iter();
    groups
        .flat_map(|group| field_children(group, "name"))
        .collect()
}

impl Outliner<'_> {
    fn each(&self, nodes: Vec<Syntax>) -> Vec<Node> {
        nodes.into_iter().map(|one| self.node(one)).collect()
    }

    fn part(&self, node: Syntax, name: &str) -> Node {
        field(node, name).map_or_else(|| nothing(node), |part| self.node(part))
    }

    fn with(&self, form: Form, node: Syntax) -> Node {
        Node::new(form, span(node), self.each(parts(node)))
    }

    fn label_of(&self, node: Syntax) -> Option<Name> {
        let labeled = node
            .parent()
            .filter(|one| one.kind() == "labeled_statement")?;
        Some(self.0.source_in(labeled, "label").into())
    }

    pub fn node(&self, node: Syntax) -> Node {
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
                Node::new(Form::Plain, whole, target.collect())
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
            "defer_statement" => self.with(Form::Tied("`defer`"), node),
            "send_statement" | "go_statement" => self.with(Form::Store, node),
            _ => self.expression(node),
        }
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
        Node::new(Form::Function, span(node), children)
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
        let targets = names.into_iter().map(|name| self.name(name, Access::Write));
        let values = self.each(parts_in(node, "value"));
        let mut own = assigning(span(node), values, targets.collect(), true);
        if let Some(declared) = field(node, "type") {
            own = Node::new(Form::Plain, span(node), vec![self.node(declared), own]);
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
        Node::new(Form::Plain, whole, vec![self.node(first), later])
    }

    fn condition(&self, node: Syntax) -> Node {
        let mut children = vec![
            self.header(node, "condition"),
            self.part(node, "consequence"),
        ];
        children.extend(field(node, "alternative").map(|other| self.node(other)));
        let reason = match field(node, "initializer") {
            Some(_) => Some("the statement before the condition would go with it"),
            None => self.holds_last_jump(node).then_some(
                "it holds the only jumps to a label, and a label that nothing uses doesn't compile",
            ),
        };
        if let Some(reason) = reason {
            children[0] = children[0].clone().pinned(reason);
        }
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
                body = Node::new(Form::Plain, body.span, turn.chain([body]).collect());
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

    fn name(&self, node: Syntax, access: Access) -> Node {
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

    fn target(&self, node: Syntax, access: Access) -> Node {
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

    fn expression(&self, node: Syntax) -> Node {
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
            kind if kind.ends_with("_type") || kind == "type_declaration" => {
                let methods = descendants(node).filter(|one| one.kind() == "method_elem");
                Node::new(Form::Plain, whole, self.each(methods.collect()))
            }
            _ => self.with(Form::Plain, node),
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
        let form = match at.source(function) {
            "panic" if is_builtin && is_statement() => Form::Throw,
            "recover" if is_builtin => Form::Tied("`recover`"),
            "runtime.Caller" | "runtime.Callers" => Form::Tied("a look at the call stack"),
            "len" | "cap" | "min" | "max" if is_builtin => Form::Load,
            "make" | "new" if is_builtin => Form::Plain,
            _ if function.kind() == "slice_type" => Form::Load,
            // Converting a slice reads its elements.
            _ if types::written(at, function).is_some() => Form::Load,
            _ => Form::Call,
        };
        let callee = [self.node(function).needing(ATOM)].into_iter();
        let arguments = self.each(parts_in(node, "arguments"));
        Node::new(form, span(node), callee.chain(arguments).collect())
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
    if matches!(node.form, Form::Literal(_)) {
        node.form = Form::Plain;
    }
    node.children.iter_mut().for_each(fix_literals);
}
