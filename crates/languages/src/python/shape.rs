//! Python's tree says all that its brackets, commas and indentation do.

use recut_model::Span;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{AnyNodeRef, Expr, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;
use rustc_hash::FxHashSet;

use crate::shape::{Class, Comment, Comments, Shape, Shapes, assemble, requoted, symbol};

fn span(node: &impl Ranged) -> Span {
    Span::new(node.start().to_u32(), node.end().to_u32())
}

pub const SHAPES: Shapes = Shapes {
    read,
    statements: "Stmt*",
    argument_lists: "Arguments",
    parameter_lists: "Parameters",
    declarative: "*Import*",
    eager_parameters: "Parameter",
    built_in_types: Some(
        "bool bytes bytearray complex dict float frozenset int list object range set str \
        tuple type Exception BaseException",
    ),
    compiler_imports: "__future__",
    unread_docs: super::docstrings::unread,
    ..Shapes::DEFAULT
};

fn is_read(comment: &Comment) -> bool {
    let is_early = comment.before.matches('\n').nth(1).is_none();
    (is_early && comment.has(&["coding:", "coding="])) || comment.has(&["cython:", "distutils:"])
}

fn read(_: &str, text: &str) -> Option<Shape> {
    let parsed = ruff_python_parser::parse_module(text).ok()?;
    let mut reader = Reader {
        text,
        nodes: Vec::new(),
        echoes: Vec::new(),
        definitions: FxHashSet::default(),
        docstrings: FxHashSet::default(),
    };
    reader.note_definitions(parsed.suite());
    reader.note_docstring(parsed.suite());
    reader.visit_body(parsed.suite());
    // A script may list its dependencies in comments.
    let has_metadata = text.contains("# /// ");
    let is_read = |it: &mut Comment| has_metadata || is_read(it);
    let mut comments = Comments::new(text, &is_read);
    let tokens = parsed.tokens().iter().filter_map(|token| {
        use TokenKind::{And, In, Is, Not, Or};
        use TokenKind::{Comma, Comment, Complex, Float, Int, Lpar, Rpar, Semi, String};
        use TokenKind::{Dedent, EndOfFile, Indent, Newline, NonLogicalNewline};
        use TokenKind::{FStringEnd, FStringMiddle, FStringStart};
        use TokenKind::{TStringEnd, TStringMiddle, TStringStart};
        let (at, kind) = (span(token), token.kind());
        let written = at.of(text);
        let literal = |text: &str| Some(Shape::token(Class::Literal, text, at));
        match kind {
            Comment => {
                let kept = comments.directive(at.range())?;
                Some(Shape::token(Class::Directive, kept, at))
            }
            Newline | NonLogicalNewline | Indent | Dedent | EndOfFile => None,
            Lpar | Rpar | Comma | Semi => None,
            String if token.is_triple_quoted_string() => {
                literal(&requoted(written, 3).replace("\r\n", "\n"))
            }
            String => literal(&requoted(written, 1)),
            FStringStart | FStringEnd | TStringStart | TStringEnd => {
                let label = format!("{}\"", written.trim_end_matches(['"', '\'']));
                Some(Shape::token(Class::Punctuation, &label, at))
            }
            Int | Float | Complex | FStringMiddle | TStringMiddle => literal(written),
            And | Or | Not | Is | In => Some(Shape::token(Class::Operator, written, at)),
            _ if kind.is_singleton() => literal(written),
            _ if kind.is_non_soft_keyword() => Some(Shape::token(Class::Keyword, written, at)),
            _ if kind.is_operator() => Some(symbol(written, at)),
            _ => Some(Shape::token(Class::Name, written, at)),
        }
    });
    let tokens = reader.echoes.into_iter().chain(tokens).collect();
    Some(assemble(reader.nodes, tokens, text.len(), |_, _| {}))
}

struct Reader<'t> {
    text: &'t str,
    nodes: Vec<Shape>,
    /// Fields such as `{x = }`, which print their own text.
    echoes: Vec<Shape>,
    /// The statements that stand directly in a module or a class.
    definitions: FxHashSet<Span>,
    docstrings: FxHashSet<Span>,
}

/// Whether defining it runs nothing.
fn is_plain(function: &StmtFunctionDef) -> bool {
    let parameters = function.parameters.iter();
    let mut defaults = parameters.filter_map(|it| it.default());
    function.decorator_list.is_empty() && defaults.all(Expr::is_literal_expr)
}

impl Reader<'_> {
    fn note_definitions(&mut self, body: &[Stmt]) {
        self.definitions.extend(body.iter().map(span));
    }

    fn note_docstring(&mut self, body: &[Stmt]) {
        let is_text =
            |it: &&Stmt| matches!(it, Stmt::Expr(it) if it.value.is_string_literal_expr());
        self.docstrings
            .extend(body.first().filter(is_text).map(span));
    }

    /// An annotation, with the `:` or `->` before it.
    fn annotation(&mut self, annotation: Option<&Expr>) {
        let Some(at) = annotation.map(span) else {
            return;
        };
        let before = self.text[..at.start as usize].trim_end();
        let mark = [":", "->"].into_iter().find(|it| before.ends_with(it));
        if let Some(mark) = mark {
            let whole = Span::new((before.len() - mark.len()) as u32, at.end);
            let node = Shape::node(Class::Annotation, "annotation", whole, Vec::new());
            self.nodes.push(node);
        }
    }
}

impl<'a> SourceOrderVisitor<'a> for Reader<'_> {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        use AnyNodeRef::*;
        let (at, mut name) = (span(&node), "");
        let class = match node {
            Identifier(_)
            | ExprName(_)
            | StringLiteral(_)
            | ExprNumberLiteral(_)
            | ExprBooleanLiteral(_)
            | ExprNoneLiteral(_) => return TraversalSignal::Traverse,
            ExprStringLiteral(it) if !it.value.is_implicit_concatenated() => {
                return TraversalSignal::Traverse;
            }
            StmtFunctionDef(it) => {
                self.note_docstring(&it.body);
                self.annotation(it.returns.as_deref());
                name = it.name.as_str();
                match self.definitions.contains(&at) && is_plain(it) {
                    true => Class::Defined,
                    false => Class::Group,
                }
            }
            StmtClassDef(it) => {
                self.note_definitions(&it.body);
                self.note_docstring(&it.body);
                name = it.name.as_str();
                Class::Group
            }
            Parameter(it) => {
                self.annotation(it.annotation.as_deref());
                Class::Group
            }
            InterpolatedElement(it) if it.debug_text.is_some() => {
                let echo = Shape::token(Class::Literal, at.of(self.text), at);
                self.echoes.push(echo);
                Class::Group
            }
            StmtExpr(_) if self.docstrings.contains(&at) => Class::Doc,
            ExprCall(_) => Class::Call,
            StmtIf(_)
            | ElifElseClause(_)
            | StmtFor(_)
            | StmtWhile(_)
            | StmtTry(_)
            | StmtMatch(_)
            | MatchCase(_)
            | StmtReturn(_)
            | StmtRaise(_)
            | StmtBreak(_)
            | StmtContinue(_)
            | StmtAssert(_)
            | ExprIf(_)
            | ExceptHandlerExceptHandler(_) => Class::Branch,
            _ => Class::Group,
        };
        let label = format!("{:?}", node.kind());
        self.nodes
            .push(Shape::node(class, &label, at, Vec::new()).named(name));
        TraversalSignal::Traverse
    }
}
