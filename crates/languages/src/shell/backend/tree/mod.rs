//! The syntax tree of a script. The grammar gives its commands, and the facts give its variables.

mod control;

use recut_index::facts::Kind;
use recut_index::syntax::{Access, Constant, Form, Node, Tags, Tie};
use recut_index::{FileId, Program};
use recut_model::Span;
use tree_sitter::Node as Syntax;

use crate::shell::is_among;
use crate::shell::lower::grammar;
use crate::shell::notes::{KEEPS_VALUE, VARIABLES};
use crate::syntax::{field_children, named_children, span};

/// It runs in another process.
pub const SUBSHELL: Tags = Tags::from_bits_retain(1 << 48);
pub const DECLARATION: Tags = Tags::from_bits_retain(1 << 49);
pub const NEGATION: Tags = Tags::from_bits_retain(1 << 50);
/// A command with its redirections, or braces: the status is that of what is inside.
pub const GROUP: Tags = Tags::from_bits_retain(1 << 51);
pub const WORD: Tags = Tags::from_bits_retain(1 << 52);
/// A literal that is part of a double-quoted string.
pub const QUOTED: Tags = Tags::from_bits_retain(1 << 53);

const MAX_DEPTH: usize = 200;
/// Commands whose arguments decide how the rest is read, so that none is just a value.
const STRUCTURAL: &str =
    ". break builtin command continue eval getopts let run set shift source time trap";

struct Builder<'t> {
    program: &'t Program<'t>,
    text: &'t str,
    /// The variables' names, in the order of the text.
    names: Vec<Node>,
    depth: usize,
}

pub fn parse(program: &Program, file: FileId) -> Option<Node> {
    let (path, text, facts) = (
        program.path(file),
        &*program.file(file).text,
        program.facts(file),
    );
    let tree = grammar::parse(path, text).ok()?;
    let reads = facts
        .refs
        .iter()
        .filter(|it| it.space == VARIABLES)
        .map(|it| (Access::Read, it.span));
    let writes = facts.decls.iter().filter(|it| it.kind == Kind::Variable);
    let writes = writes.map(|it| {
        (
            if it.is(KEEPS_VALUE) {
                Access::Update
            } else {
                Access::Write
            },
            it.span,
        )
    });
    let mut names: Vec<_> = reads
        .chain(writes)
        .map(|(access, at)| {
            Node::leaf(Form::Name(access), at)
                .tagged_if(at.of(text).ends_with("LINENO"), Tags::SINGLETON)
        })
        .collect();
    names.sort_by_key(|name| name.span);
    let mut builder = Builder {
        program,
        text,
        names,
        depth: 0,
    };
    let mut root = builder.block(&named_children(tree.root_node()), 0);
    root.span = Span::new(0, text.len() as u32);
    Some(root)
}

/// Marks an `if` that is part of a larger command.
fn as_operand(mut node: Node) -> Node {
    if let (Form::If, Some(test)) = (&node.form, node.children.first_mut()) {
        let reason = "a pipe, a redirection, `&&` or `||` covers the whole `if`, and wouldn't cover its branch's commands";
        test.pinned = Some(reason);
    }
    node
}

fn code(node: Syntax) -> Vec<Syntax> {
    let mut children = named_children(node);
    children.retain(|child| child.kind() != "comment");
    children
}

/// Whether a word is the same text wherever it stands, and one word.
pub fn is_literal(word: &str) -> bool {
    let inside = |quote| {
        word.strip_prefix(quote)?
            .strip_suffix(quote)
            .filter(|it: &&str| !it.contains(quote))
    };
    let is_bare = |c: char| c.is_alphanumeric() || "_-+=.,:/@%^".contains(c);
    inside('\'').is_some()
        || inside('"').is_some_and(|it| !it.contains(['$', '`']))
        || (!word.is_empty() && word.chars().all(is_bare))
}

pub fn reads_status(code: &str) -> bool {
    code.contains("$?")
        || code.contains("${?")
        || code.contains("PIPESTATUS")
        || matches!(code, "return" | "exit")
}

impl Builder<'_> {
    fn source(&self, node: Syntax) -> &str {
        span(node).of(self.text)
    }

    fn block(&mut self, statements: &[Syntax], or_at: u32) -> Node {
        let mut all = Vec::new();
        for &statement in statements.iter().filter(|it| it.kind() != "comment") {
            let node = self.statement(statement);
            all.push(
                match statement.next_sibling().filter(|next| next.kind() == "&") {
                    Some(mark) => Node::plain(
                        Span::new(node.span.start, span(mark).end),
                        vec![as_operand(node)],
                    )
                    .tagged(SUBSHELL),
                    None => node,
                },
            );
        }
        for index in 0..all.len() {
            self.keep_status(&mut all, index);
        }
        let ends = all.first().zip(all.last());
        let at = ends.map_or(Span::at(or_at), |(first, last)| {
            Span::new(first.span.start, last.span.end)
        });
        Node::new(Form::Block, at, all)
    }

    /// An `if` that runs no branch succeeds. Where that may be noticed it gets an `else` with no
    /// text: an `If` with no parts, which is written as `:`.
    fn keep_status(&self, all: &mut [Node], index: usize) {
        let is_read = all
            .get(index + 1)
            .is_none_or(|next| reads_status(next.span.of(self.text)));
        let previous = index
            .checked_sub(1)
            .map(|previous| all[previous].span.of(self.text));
        let follows_success = previous.is_some_and(|it| {
            (it.starts_with("echo") || it.starts_with("printf ")) && !it.contains(['|', '&', '>'])
        });
        let node = &mut all[index];
        if node.form == Form::If && node.children.len() == 2 && is_read && !follows_success {
            node.children
                .push(Node::leaf(Form::If, Span::at(node.span.end)));
        }
    }

    fn statement(&mut self, node: Syntax) -> Node {
        if self.depth >= MAX_DEPTH {
            return Node::leaf(
                Form::Unmodelled("code that is nested this deeply"),
                span(node),
            );
        }
        self.depth += 1;
        let built = self.built(node);
        self.depth -= 1;
        built
    }

    fn each(&mut self, nodes: &[Syntax]) -> Vec<Node> {
        nodes
            .iter()
            .map(|&one| as_operand(self.statement(one)))
            .collect()
    }

    fn built(&mut self, node: Syntax) -> Node {
        let (at, parts) = (span(node), code(node));
        match node.kind() {
            "function_definition" => self.function(node),
            "command" => self.command(node),
            "if_statement" => self.branches(node, at.end),
            "for_statement" | "c_style_for_statement" | "while_statement" => self.repeat(node),
            "case_statement" => {
                Node::new(Form::Choice { exhaustive: false }, at, self.each(&parts))
            }
            "case_item" => {
                let patterns = field_children(node, "value").len().min(parts.len());
                let mut all: Vec<_> = parts[..patterns]
                    .iter()
                    .map(|&it| self.word(it, false))
                    .collect();
                all.push(self.block(&parts[patterns..], at.end));
                Node::plain(at, all).tagged(GROUP)
            }
            "list" => {
                let is_or = parts
                    .first()
                    .and_then(Syntax::next_sibling)
                    .is_some_and(|it| it.kind() == "||");
                Node::new(
                    if is_or { Form::Or } else { Form::And },
                    at,
                    self.each(&parts),
                )
            }
            "negated_command" => Node::new(Form::Not, at, self.each(&parts)).tagged(NEGATION),
            "pipeline" => Node::plain(at, self.each(&parts)).tagged(SUBSHELL),
            "redirected_statement" => Node::plain(at, self.each(&parts)).tagged(GROUP),
            "compound_statement" if self.source(node).starts_with('{') => {
                Node::plain(at, vec![self.block(&parts, at.start)]).tagged(GROUP)
            }
            "subshell" => Node::plain(at, vec![self.block(&parts, at.start)]).tagged(SUBSHELL),
            "declaration_command" => Node::plain(at, self.each(&parts)).tagged(DECLARATION),
            "variable_assignment" => match node.child_by_field_name("value") {
                Some(value) => {
                    let target = Node::plain(
                        Span::new(at.start, span(value).start),
                        self.names_in(Span::new(at.start, span(value).start), &[]),
                    );
                    Node::new(Form::Assign, at, vec![self.word(value, true), target])
                }
                None => Node::new(Form::Assign, at, self.names_in(at, &[])),
            },
            "file_redirect" | "herestring_redirect" => Node::plain(
                at,
                parts
                    .iter()
                    .map(|&it| self.word(it, it.kind() != "file_descriptor"))
                    .collect(),
            ),
            "test_command" => self.test(node),
            _ => self.word(node, false),
        }
    }

    /// The variables in a span, other than those in `nested` nodes.
    fn names_in(&self, at: Span, nested: &[Node]) -> Vec<Node> {
        let first = self
            .names
            .partition_point(|name| name.span.start < at.start);
        let inside = self.names[first..]
            .iter()
            .take_while(|name| name.span.end <= at.end);
        inside
            .filter(|name| !nested.iter().any(|it| it.span.covers(name.span)))
            .cloned()
            .collect()
    }

    /// A word, or any other text with expansions in it. Only a value can be a literal.
    fn word(&mut self, node: Syntax, is_value: bool) -> Node {
        let at = span(node);
        let literal = |at: Span| Node::leaf(Form::Literal(Constant::Text { is_empty: false }), at);
        if is_value && is_literal(self.source(node)) && self.names_in(at, &[]).is_empty() {
            let number = self
                .source(node)
                .parse::<i32>()
                .map(|it| Form::Literal(Constant::Number(it.into())));
            return number.map_or(literal(at), |form| Node::leaf(form, at));
        }
        let (mut parts, mut pending) = (Vec::new(), vec![node]);
        while let Some(next) = pending.pop() {
            match next.kind() {
                "command_substitution" | "process_substitution"
                    if !self.source(next).starts_with('`') =>
                {
                    parts.push(
                        Node::plain(span(next), vec![self.block(&code(next), span(next).start)])
                            .tagged(SUBSHELL),
                    );
                }
                "string_content"
                    if is_value
                        && next.parent() == Some(node)
                        && !self.source(next).contains(['$', '`', '\n']) =>
                {
                    let is_alone = self.names_in(span(next), &[]).is_empty();
                    parts.extend(is_alone.then(|| literal(span(next)).tagged(QUOTED)));
                }
                _ => pending.extend(named_children(next).into_iter().rev()),
            }
        }
        parts.extend(self.names_in(at, &parts));
        Node::plain(at, parts).tagged(WORD)
    }

    fn function(&mut self, node: Syntax) -> Node {
        let at = span(node);
        let Some(body) = node.child_by_field_name("body") else {
            return self.word(node, false);
        };
        let list = Node::leaf(Form::Parameters, Span::at(span(body).start));
        let mut inner = self.statement(body);
        if body.kind() == "compound_statement" && inner.is(GROUP) && span(body).end == at.end {
            inner = inner.children.remove(0);
        }
        Node::new(Form::Function, at, vec![list, inner])
    }

    fn command(&mut self, node: Syntax) -> Node {
        let (at, arguments) = (span(node), field_children(node, "argument"));
        let name = node.child_by_field_name("name");
        let written = name.map_or("", |name| span(name).of(self.text));
        let mut parts: Vec<_> = name
            .map(|name| self.word(name, false))
            .into_iter()
            .collect();
        parts.extend(
            arguments
                .iter()
                .map(|&word| self.word(word, !is_among(STRUCTURAL, written))),
        );
        let others = code(node)
            .into_iter()
            .filter(|&part| Some(part) != name && !arguments.contains(&part));
        parts.extend(self.each(&others.collect::<Vec<_>>()));
        let form = match (written, parts.len()) {
            ("return", 1 | 2) => return Node::new(Form::Return, at, parts.split_off(1)),
            ("break", 1) => Form::Break(None),
            ("continue", 1) => Form::Continue(None),
            ("break" | "continue" | "return", _) => {
                Form::Tied(Tie::Other("a jump out of several loops"))
            }
            ("caller", _) => Form::Tied(Tie::Other("`caller`")),
            ("exit", _) => Form::Throw,
            _ => Form::Call,
        };
        Node::new(form, at, parts)
    }
}
