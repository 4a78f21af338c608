//! JavaScript and TypeScript: the parser's nodes, with the words and symbols between them.

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{Declaration, MethodDefinitionKind, PropertyKey, Statement};
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use recut_index::is_word_char;
use recut_model::Span;
use rustc_hash::FxHashMap;

use crate::shape::{Class, Comments, Shape, Shapes, assemble, requoted, symbol};
use crate::typescript::lower;

fn span(node: &impl GetSpan) -> Span {
    Span::new(node.span().start, node.span().end)
}

pub const SHAPES: Shapes = Shapes {
    read,
    statements: "*Statement",
    declarative: "*Import*",
    ..Shapes::DEFAULT
};

/// Marks of the comments that a compiler, a bundler or a test runner reads.
const DIRECTIVES: &str = "<reference <amd- @ts- @jsx @flow @internal @refresh @vite @jest- @ngInject \
    __PURE__ __NO_SIDE_EFFECTS__ __INLINE__ __NOINLINE__ sourceMappingURL webpack #if #else #endif";

fn read(path: &str, text: &str) -> Option<Shape> {
    let allocator = Allocator::default();
    let parsed = lower::parse(&allocator, path, text);
    if parsed.panicked || !parsed.diagnostics.is_empty() {
        return None;
    }
    let mut reader = Reader {
        text,
        nodes: Vec::new(),
        atoms: Vec::new(),
        hoisted: FxHashMap::default(),
    };
    reader.visit_program(&parsed.program);
    let mut comments = Comments::new(text, &|it| {
        DIRECTIVES.split(' ').any(|mark| it.text.contains(mark))
    });
    for at in parsed.program.comments.iter().map(|it| it.span) {
        let at = Span::new(at.start, at.end);
        let kept = comments.directive(at.range());
        let token = kept.map(|kept| Shape::token(Class::Directive, kept, at));
        reader.atoms.push((at, token));
    }
    let tokens = reader.tokens();
    Some(assemble(reader.nodes, tokens, text.len(), tidy))
}

/// Drops the punctuation that the node's kind and children imply.
fn tidy(kind: &str, children: &mut Vec<Shape>) {
    let is = |it: &Shape, marks: &[&str]| {
        it.class == Class::Punctuation && marks.contains(&it.label.as_str())
    };
    children.retain(|it| !is(it, &["(", ")"]));
    if kind != "ForStatement" {
        children.retain(|it| !is(it, &[";"]));
    }
    match &children[..] {
        // A comma can make a hole.
        [.., last, comma, _] if kind.starts_with("Array") => {
            if is(comma, &[","]) && !is(last, &[",", "["]) {
                children.remove(children.len() - 2);
            }
        }
        [bar, ..] if kind == "TSUnionType" && bar.label == "|" => _ = children.remove(0),
        _ => children.retain(|it| !is(it, &[","])),
    }
}

/// Text between tags as it is shown: white space around a line break doesn't count.
fn shown(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').collect();
    let trimmed = lines.iter().enumerate().map(|(index, &(mut line))| {
        if index > 0 {
            line = line.trim_start_matches([' ', '\t']);
        }
        if index + 1 < lines.len() {
            line = line.trim_end_matches([' ', '\t', '\r']);
        }
        line
    });
    let kept: Vec<_> = trimmed.filter(|line| !line.is_empty()).collect();
    kept.join(" ")
}

fn hoisted_name<'a>(declaration: &Declaration<'a>) -> Option<&'a str> {
    match declaration {
        Declaration::FunctionDeclaration(it) => Some(it.id.as_ref()?.name.as_str()),
        Declaration::TSInterfaceDeclaration(it) => Some(it.id.name.as_str()),
        Declaration::TSTypeAliasDeclaration(it) => Some(it.id.name.as_str()),
        _ => None,
    }
}

struct Reader<'t> {
    text: &'t str,
    nodes: Vec<Shape>,
    /// Stretches that are one token, or none.
    atoms: Vec<(Span, Option<Shape>)>,
    hoisted: FxHashMap<Span, String>,
}

impl Reader<'_> {
    fn atom(&mut self, class: Class, label: &str, at: Span) {
        let token = (!label.is_empty()).then(|| Shape::token(class, label, at));
        self.atoms.push((at, token));
    }

    fn note_hoisted(&mut self, body: &[Statement]) {
        for statement in body {
            let declaration = match statement {
                Statement::ExportDeclaration(it) => Some(&it.declaration),
                other => other.as_declaration(),
            };
            if let Some(name) = declaration.and_then(hoisted_name) {
                self.hoisted.insert(span(statement), name.to_owned());
            }
        }
    }

    /// The atoms, and the words and symbols between them. No token crosses the edge of a node.
    fn tokens(&mut self) -> Vec<Shape> {
        let spans = self.nodes.iter().map(|it| it.span);
        let mut edges: Vec<_> = spans.flat_map(|it| [it.start, it.end]).collect();
        edges.sort_unstable();
        let mut atoms = std::mem::take(&mut self.atoms);
        atoms.sort_by_key(|(at, _)| *at);
        atoms.dedup_by_key(|(at, _)| *at);
        atoms.push((Span::at(self.text.len() as u32), None));
        let (mut tokens, mut done) = (Vec::new(), 0);
        for (at, atom) in atoms {
            while done < at.start {
                let edge = edges.get(edges.partition_point(|&it| it <= done));
                let end = edge.map_or(at.start, |&it| it.min(at.start));
                self.lex(Span::new(done, end), &mut tokens);
                done = end;
            }
            tokens.extend(atom);
            done = done.max(at.end);
        }
        tokens
    }

    fn lex(&self, gap: Span, tokens: &mut Vec<Shape>) {
        let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
        let is_operator = |c| "+-*/%<>=!&|^~?".contains(c);
        let mut rest = gap.of(self.text).trim_start_matches(is_blank);
        while let Some(first) = rest.chars().next() {
            let length = match first {
                c if is_word_char(c) => rest.find(|c| !is_word_char(c)),
                c if is_operator(c) => rest.find(|c| !is_operator(c)),
                c => Some(c.len_utf8()),
            };
            let start = gap.end - rest.len() as u32;
            let (word, after) = rest.split_at(length.unwrap_or(rest.len()));
            let at = Span::new(start, start + word.len() as u32);
            tokens.push(match is_word_char(first) {
                true => Shape::token(Class::Keyword, word, at),
                false => symbol(word, at),
            });
            rest = after.trim_start_matches(is_blank);
        }
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        use AstKind::*;
        // The parser has a `Class` too.
        use crate::shape::Class;
        let at = span(&node);
        let written = at.of(self.text);
        let mut name = self.hoisted.remove(&at);
        let class = match node {
            Program(it) => return self.note_hoisted(&it.body),
            IdentifierName(_)
            | IdentifierReference(_)
            | BindingIdentifier(_)
            | LabelIdentifier(_)
            | PrivateIdentifier(_)
            | JSXIdentifier(_) => {
                return self.atom(Class::Name, written, at);
            }
            StringLiteral(_) => return self.atom(Class::Literal, &requoted(written, 1), at),
            NumericLiteral(_) | BigIntLiteral(_) | BooleanLiteral(_) | NullLiteral(_)
            | RegExpLiteral(_) | TemplateElement(_) => {
                return self.atom(Class::Literal, written, at);
            }
            JSXText(_) => return self.atom(Class::Literal, &shown(written), at),
            Hashbang(_) => {
                let label = Span::new(0, at.end).of(self.text);
                return self.atom(Class::Directive, label, at);
            }
            // Whether it has brackets decides its span, and its parent tells the same.
            FormalParameters(_) => return,
            _ if name.is_some() => Class::Hoisted,
            FunctionBody(it) => {
                self.note_hoisted(&it.statements);
                Class::Group
            }
            MethodDefinition(it) => {
                let is_plain = it.decorators.is_empty()
                    && it.kind == MethodDefinitionKind::Method
                    && it
                        .value
                        .params
                        .items
                        .iter()
                        .all(|it| it.decorators.is_empty());
                name = match &it.key {
                    PropertyKey::StaticIdentifier(key) => Some(key.name.to_string()),
                    PropertyKey::PrivateIdentifier(key) => Some(format!("#{}", key.name)),
                    _ => None,
                };
                match is_plain && name.is_some() {
                    true => Class::Hoisted,
                    false => Class::Fence,
                }
            }
            TSTypeAnnotation(_) | TSTypeParameterDeclaration(_) => Class::Annotation,
            CallExpression(_) | NewExpression(_) | TaggedTemplateExpression(_) => Class::Call,
            IfStatement(_)
            | ForStatement(_)
            | ForInStatement(_)
            | ForOfStatement(_)
            | WhileStatement(_)
            | DoWhileStatement(_)
            | SwitchStatement(_)
            | SwitchCase(_)
            | TryStatement(_)
            | ReturnStatement(_)
            | ThrowStatement(_)
            | BreakStatement(_)
            | ContinueStatement(_)
            | ConditionalExpression(_) => Class::Branch,
            _ => Class::Group,
        };
        let label = format!("{:?}", node.ty());
        let node = Shape::node(class, &label, at, Vec::new());
        self.nodes.push(node.named(&name.unwrap_or_default()));
    }
}
