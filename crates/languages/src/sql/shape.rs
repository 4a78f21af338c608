//! SQL is compared statement by statement, as tokens.

use crate::shape::{Class, Comment, Comments, Shape, Shapes, symbol};
use crate::sql::lexer::{Lexeme, tokens};
use recut_model::Span;

pub const SHAPES: Shapes = Shapes {
    read: |_, text| Some(read(text)),
    ..Shapes::DEFAULT
};

/// Migration tools and query compilers are told what to do in comments.
fn is_read(comment: &mut Comment) -> bool {
    let rest = comment.text.get(2..).unwrap_or_default();
    let first = rest.split_whitespace().next().unwrap_or_default();
    first.starts_with(['+', '!', '@'])
        || first.contains(':')
        || super::names::is_among(first, "changeset rollback liquibase up down")
        || comment.has(&["{"])
}

fn read(text: &str) -> Shape {
    let mut comments = Comments::new(text, &is_read);
    let (mut statements, mut current, mut done) = (Vec::new(), Vec::new(), 0);
    let mut end_statement = |tokens: Vec<Shape>| {
        if let Some((first, last)) = tokens.first().zip(tokens.last()) {
            let span = Span::new(first.span.start, last.span.end);
            statements.push(Shape::node(Class::Group, "statement", span, tokens));
        }
    };
    // What lies between tokens: quotes, and whatever else the lexer passes over.
    let gap = |range: std::ops::Range<usize>| {
        let written = text.get(range.clone()).unwrap_or_default();
        let marks: String = written.split_whitespace().collect();
        let marks = marks.trim_start_matches('\u{feff}');
        (!marks.is_empty()).then(|| Shape::token(Class::Punctuation, marks, range.into()))
    };
    for token in tokens(text, 0) {
        let (range, span) = (token.range(), Span::from(token.range()));
        current.extend(gap(done..range.start));
        done = range.end;
        current.extend(match token.lexeme {
            Lexeme::Comment => comments
                .directive(range)
                .map(|kept| Shape::token(Class::Directive, kept, span)),
            Lexeme::Word | Lexeme::Quoted(_) => Some(Shape::token(Class::Name, token.text, span)),
            Lexeme::Symbol | Lexeme::Separator => Some(symbol(token.text, span)),
            _ => Some(Shape::token(Class::Literal, token.text, span)),
        });
        if token.lexeme == Lexeme::Separator {
            end_statement(std::mem::take(&mut current));
        }
    }
    current.extend(gap(done..text.len()));
    end_statement(current);
    Shape::node(Class::Group, "file", (0..text.len()).into(), statements)
}
