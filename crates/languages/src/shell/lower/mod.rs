//! From a script's syntax to facts. The grammar gives commands and their words; what is inside a
//! word is read from its text, as the grammar leaves many expansions unparsed.

mod commands;
pub mod grammar;
mod source_paths;
mod words;

use recut_index::Unreadable;
use recut_index::facts::{
    Builder, DeclId, Facts, Flags, Kind, RefKind, ScopeId, ScopeKind, Space, TextKind,
};
use recut_model::Span;
use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::notes::*;
use crate::syntax::{self, field_children, named_children};
use words::Mode;

struct Lowering<'t> {
    path: &'t str,
    text: &'t str,
    /// Where the tree being walked starts: code in a string is parsed on its own.
    base: u32,
    facts: Builder,
    notes: Notes,
    /// The end of the innermost branch or function.
    branch_end: u32,
    /// The latest value of each variable, as a path.
    paths: FxHashMap<&'t str, String>,
    /// Variables that were last given one of the script's own arguments.
    from_arguments: Vec<&'t str>,
}

pub fn lower(path: &str, text: &str) -> Result<Facts, Unreadable> {
    let tree = grammar::parse(path, text)?;
    let mut lowering = Lowering {
        path,
        text,
        base: 0,
        facts: Builder::default(),
        notes: Notes::default(),
        branch_end: u32::MAX,
        paths: FxHashMap::default(),
        from_arguments: Vec::new(),
    };
    lowering.statement(tree.root_node());
    lowering.facts.extra = Some(Box::new(lowering.notes));
    lowering.facts.finish()
}

impl<'t> Lowering<'t> {
    fn span(&self, node: Node) -> Span {
        let own = syntax::span(node);
        Span::new(self.base + own.start, self.base + own.end)
    }

    fn source(&self, node: Node) -> &'t str {
        self.span(node).of(self.text)
    }

    fn children(&mut self, node: Node) {
        named_children(node)
            .into_iter()
            .for_each(|child| self.statement(child));
    }

    fn statement(&mut self, node: Node) {
        let span = self.span(node);
        match node.kind() {
            "comment" => self.facts.text(span, TextKind::Comment),
            "function_definition" => self.function(node),
            "command" => self.command(node),
            "declaration_command" | "unset_command" => self.declaration(node),
            "variable_assignment" => _ = self.assignment(node, false, Flags::empty()),
            "for_statement" => self.for_loop(node),
            "c_style_for_statement" => {
                let body = node.child_by_field_name("body");
                let end = body.map_or(span.end, |body| self.span(body).start);
                self.scan(node, Span::new(span.start + 3, end), Mode::Arithmetic(None));
                body.into_iter().for_each(|body| self.statement(body));
            }
            "compound_statement" | "test_command" if self.source(node).starts_with("((") => {
                self.scan(node, span, Mode::Arithmetic(None));
            }
            "unary_expression" | "binary_expression" => self.test(node),
            "heredoc_redirect" => self.here_document(node),
            "file_redirect" => {
                let target = node.child_by_field_name("destination");
                let end = self.span(target.unwrap_or(node)).end;
                self.notes.redirections.push(Span::new(span.start, end));
                self.children(node);
            }
            "if_statement" | "elif_clause" | "else_clause" | "case_item" | "do_group" | "list"
            | "subshell" => {
                let outer = std::mem::replace(&mut self.branch_end, span.end);
                self.children(node);
                self.branch_end = outer;
            }
            "program"
            | "pipeline"
            | "redirected_statement"
            | "compound_statement"
            | "test_command"
            | "while_statement"
            | "case_statement"
            | "negated_command"
            | "variable_assignments"
            | "herestring_redirect"
            | "parenthesized_expression"
            | "ternary_expression"
            | "postfix_expression" => self.children(node),
            _ => self.word(node),
        }
    }

    /// Lowers code that stands in a string, or leaves it unknown if it doesn't parse.
    fn nested(&mut self, code: Span) {
        let Ok(tree) = grammar::parse("", code.of(self.text)) else {
            return self.facts.text(code, TextKind::Code);
        };
        if self.facts.descend() {
            let outer = std::mem::replace(&mut self.base, code.start);
            self.statement(tree.root_node());
            self.base = outer;
            self.facts.ascend();
        }
    }

    fn function(&mut self, node: Node) {
        let Some(name) = node.child_by_field_name("name") else {
            return;
        };
        let (written, at, extent) = (self.source(name), self.span(name), self.span(node));
        let id = match written.contains("@test") {
            true => {
                self.facts.text(at, TextKind::Comment);
                self.facts.anonymous(extent, Kind::Function)
            }
            false => self
                .facts
                .declare_in(ScopeId::FILE, written, at, Kind::Function),
        };
        self.notes.assigned_in.insert(id, self.facts.scope);
        (self.facts[id].space, self.facts[id].extent) = (FUNCTIONS, extent);
        let body = self
            .facts
            .new_scope(ScopeKind::Local, Some(ScopeId::FILE), Some(id));
        let outer = (self.facts.scope, self.branch_end);
        (self.facts.scope, self.branch_end) = (body, extent.end);
        let rest = named_children(node)
            .into_iter()
            .filter(|&part| part != name);
        rest.for_each(|part| self.statement(part));
        (self.facts.scope, self.branch_end) = outer;
    }

    fn for_loop(&mut self, node: Node) {
        let values = field_children(node, "value");
        values.iter().for_each(|&value| self.argument(value));
        let variable = node.child_by_field_name("variable");
        if let Some(variable) = variable {
            let is_listed = variable
                .next_sibling()
                .is_some_and(|next| next.kind() == "in");
            let at = self.span(variable);
            self.notes.arguments.extend((!is_listed).then_some(at));
            self.assign(self.span(variable), Flags::empty());
            let path = match values[..] {
                [only] => self.path_of(only),
                _ => "*".to_owned(),
            };
            self.paths.insert(self.source(variable), path);
        }
        let rest = named_children(node).into_iter();
        rest.filter(|part| Some(*part) != variable && !values.contains(part))
            .for_each(|part| self.statement(part));
    }

    /// In `[[ ]]`, the operands of `-eq` and its kind are arithmetic, and that of `-v` is a name.
    fn test(&mut self, node: Node) {
        let operator = node.child_by_field_name("operator");
        let written = operator.map_or("", |operator| self.source(operator));
        let mut ancestors = std::iter::successors(node.parent(), Node::parent);
        let test = ancestors.find(|outer| outer.kind() == "test_command");
        let is_double = test.is_some_and(|test| self.source(test).starts_with("[["));
        let is_arithmetic =
            is_double && matches!(written, "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge");
        // The grammar takes these for comparisons in `[ ]` too.
        if !is_double && written.starts_with(['<', '>']) {
            self.notes.redirections.push(self.span(node));
        }
        for operand in named_children(node)
            .into_iter()
            .filter(|&part| Some(part) != operator)
        {
            match written {
                _ if operand.kind().ends_with("ary_expression") => self.statement(operand),
                "-v" | "-R" => self.named_variable(operand, None),
                _ if is_arithmetic => {
                    self.scan(operand, self.span(operand), Mode::Arithmetic(None))
                }
                _ => self.statement(operand),
            }
        }
    }

    fn here_document(&mut self, node: Node) {
        let mut is_quoted = false;
        let mut body_start = None;
        for part in named_children(node) {
            let span = self.span(part);
            match part.kind() {
                "heredoc_start" => {
                    is_quoted = self.source(part).contains(['\'', '"', '\\']);
                    self.facts.text(span, TextKind::Inert);
                }
                "heredoc_body" => body_start = Some(span.start),
                "heredoc_end" => {
                    self.facts.text(span, TextKind::Inert);
                    // From the line break before it, so that moving it never indents its first line.
                    let first = body_start.unwrap_or(span.start) as usize;
                    let start = self.text[..first].rfind('\n').unwrap_or(first);
                    let body = Span::new(start as u32, span.start);
                    self.facts.text(body, TextKind::Shown);
                    if !is_quoted {
                        self.scan(node, body, Mode::HereDocument);
                    }
                }
                _ => self.statement(part),
            }
        }
    }

    /// `name=value`, `name[key]+=value` or `name=(values)`.
    fn assignment(&mut self, node: Node, is_local: bool, mut flags: Flags) -> Option<DeclId> {
        let whole = self.unquoted(self.span(node));
        let (at, after) = self.name_and_subscript(node, whole)?;
        let (name, rest) = (at.of(self.text), Span::new(after, whole.end).of(self.text));
        let reads_before = self.facts.refs.len();
        if let Some(value) = node.child_by_field_name("value") {
            self.assigned_value(name, value, flags);
        } else if let Some(equals) = rest.find('=') {
            let value = Span::new(after + equals as u32 + 1, whole.end);
            self.facts.text(value, TextKind::Data);
            self.scan(node, value, Mode::HereDocument);
        }
        let reads_itself = self.facts.refs[reads_before..]
            .iter()
            .any(|read| read.name == name);
        flags.set(KEEPS_VALUE, reads_itself || !rest.starts_with('='));
        Some(match is_local {
            true => self.declare_local(at, whole.end, flags),
            false => self.assign(at, flags),
        })
    }

    fn assigned_value(&mut self, name: &'t str, value: Node, flags: Flags) {
        let has = |flag| {
            flags.contains(flag)
                || self
                    .facts
                    .named(name)
                    .iter()
                    .any(|&id| self.facts[id].is(flag))
        };
        if value.kind() == "array" {
            return self.array(name, value);
        } else if has(INTEGER) {
            self.scan(value, self.span(value), Mode::Arithmetic(None));
        } else if matches!(name, "PROMPT_COMMAND" | "PS0" | "PS1" | "PS2" | "PS4") {
            self.code(value);
        } else {
            self.argument(value);
        }
        let path = self.path_of(value);
        self.paths.insert(name, path);
        self.from_arguments.retain(|&other| other != name);
        if self.takes_arguments(self.source(value)) {
            self.from_arguments.push(name);
        }
    }

    fn array(&mut self, name: &str, node: Node) {
        for element in named_children(node) {
            let span = self.span(element);
            match self
                .source(element)
                .strip_prefix('[')
                .and_then(|rest| rest.find("]="))
            {
                Some(length) => {
                    let key = Span::new(span.start + 1, span.start + 1 + length as u32);
                    self.subscript(element, name, key);
                    let value = Span::new(key.end + 2, span.end);
                    self.facts.text(value, TextKind::Data);
                    self.note_literal(value);
                    self.scan(element, value, Mode::Word);
                }
                None if element.kind() == "comment" => self.statement(element),
                None => self.argument(element),
            }
        }
    }

    /// Lowers the subscript of a name that starts `within`. Returns the name, and where both end.
    fn name_and_subscript(&mut self, node: Node, within: Span) -> Option<(Span, u32)> {
        let name = leading_name(within.of(self.text));
        let at = Span::new(within.start, within.start + name.len() as u32);
        let mut end = at.end;
        if !name.is_empty() && Span::new(end, within.end).of(self.text).starts_with('[') {
            let close = self.closer(node, Span::new(end, within.end));
            self.subscript(node, name, Span::new(end + 1, close));
            end = (close + 1).min(within.end);
        }
        (!name.is_empty()).then_some((at, end))
    }

    fn subscript(&mut self, node: Node, array: &str, key: Span) {
        let condition = self.notes.conditions.len() as u32;
        self.notes
            .conditions
            .push(Condition::InSubscriptOf(array.into()));
        self.facts.text(key, TextKind::Shown);
        self.scan(node, key, Mode::Arithmetic(Some(condition)));
    }

    fn assign(&mut self, at: Span, flags: Flags) -> DeclId {
        let id = self
            .facts
            .declare_in(ScopeId::FILE, at.of(self.text), at, Kind::Variable);
        (self.facts[id].space, self.facts[id].flags) = (VARIABLES, flags);
        self.notes.assigned_in.insert(id, self.facts.scope);
        id
    }

    fn declare_local(&mut self, at: Span, visible_from: u32, flags: Flags) -> DeclId {
        let id = self.facts.declare(at.of(self.text), at, Kind::Variable);
        let decl = &mut self.facts[id];
        (decl.space, decl.flags, decl.visible_from) = (VARIABLES, flags, visible_from);
        self.notes.certain_until.insert(id, self.branch_end);
        id
    }

    fn refer(&mut self, at: Span, space: Space) -> recut_index::facts::RefId {
        self.facts
            .reference(at.of(self.text), at, RefKind::Name, space)
    }
}
