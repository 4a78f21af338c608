//! Strings, docstrings and f-strings.

use recut_index::facts::{ExprId, LookupKind, Name, TextKind};
use recut_index::is_word_char;
use recut_model::Span;
use ruff_python_ast::{self as ast, InterpolatedStringElement as Element, StringFlags};

use super::Lowerer;
use crate::python::notes::Echo;

impl Lowerer<'_> {
    /// The text and span of a string that is written in one piece, with no escapes.
    pub(super) fn plain_string(&self, expr: &ast::Expr) -> Option<(Name, Span)> {
        let part = expr.as_string_literal_expr()?.as_single_part_string()?;
        let span = self.span(&part.content_range());
        (span.of(self.text) == &*part.value).then(|| ((*part.value).into(), span))
    }

    pub(super) fn words_in(&self, expr: &ast::Expr) -> Vec<(Name, Span)> {
        let mut words = Vec::new();
        let strings = expr.as_string_literal_expr().into_iter();
        for part in strings.flat_map(|text| text.value.iter()) {
            let span = self.span(&part.content_range());
            let mut start = span.start;
            for piece in span.of(self.text).split_inclusive(|c| !is_word_char(c)) {
                let word = piece.trim_end_matches(|c| !is_word_char(c));
                if !word.is_empty() {
                    words.push((word.into(), Span::new(start, start + word.len() as u32)));
                }
                start += piece.len() as u32;
            }
        }
        words
    }

    /// The names in `"a b"`, `"a, b"` or `["a", "b"]`. `None` for anything else.
    pub(super) fn listed_names(&self, expr: &ast::Expr) -> Option<Vec<(Name, Span)>> {
        let strings = match expr {
            ast::Expr::List(ast::ExprList { elts, .. })
            | ast::Expr::Tuple(ast::ExprTuple { elts, .. })
            | ast::Expr::Set(ast::ExprSet { elts, .. }) => &elts[..],
            only => std::slice::from_ref(only),
        };
        let are_strings = strings.iter().all(ast::Expr::is_string_literal_expr);
        are_strings.then(|| strings.iter().flat_map(|it| self.words_in(it)).collect())
    }

    pub(super) fn docstring(&mut self, text: &ast::ExprStringLiteral) {
        for part in text.value.iter() {
            let span = self.span(&part.content_range());
            self.b.text(span, TextKind::Comment);
            let (mut start, mut in_example) = (span.start, false);
            for line in span.of(self.text).split_inclusive('\n') {
                let (code, end) = (line.trim_start(), start + line.len() as u32);
                in_example = code.starts_with(">>>") || (in_example && code.starts_with("..."));
                if in_example {
                    self.notes.doctests.push(Span::new(start, end));
                }
                start = end;
            }
        }
    }

    /// An expression that is only for people to read.
    pub(super) fn shown(&mut self, expr: &ast::Expr) -> ExprId {
        self.value_or_text(expr, TextKind::Shown)
    }

    pub(super) fn value_or_text(&mut self, expr: &ast::Expr, kind: TextKind) -> ExprId {
        match expr {
            ast::Expr::StringLiteral(_) | ast::Expr::FString(_) => self.string(expr, kind),
            other => self.value(other),
        }
    }

    /// An expression that is turned into text, which may hold the names of its class and fields.
    pub(super) fn printed(&mut self, expr: &ast::Expr) -> ExprId {
        let value = self.shown(expr);
        if !expr.is_literal_expr() && !expr.is_f_string_expr() {
            self.b.lookup(self.span(expr), value, LookupKind::Printed);
        }
        value
    }

    pub(super) fn string(&mut self, expr: &ast::Expr, kind: TextKind) -> ExprId {
        match expr {
            ast::Expr::StringLiteral(text) => {
                for part in text.value.iter() {
                    self.b.text(self.span(&part.content_range()), kind);
                }
            }
            ast::Expr::BytesLiteral(bytes) => {
                for part in bytes.value.iter() {
                    self.b.text(self.span(&part.content_range()), kind);
                }
                return self.b.builtin("bytes", &[]);
            }
            ast::Expr::FString(text) => {
                for part in text.value.iter() {
                    match part {
                        ast::FStringPart::Literal(part) => {
                            self.b.text(self.span(&part.content_range()), kind);
                        }
                        ast::FStringPart::FString(part) => {
                            let quote = part.flags.quote_style().as_char();
                            self.interpolated(&part.elements, kind, quote);
                        }
                    }
                }
            }
            ast::Expr::TString(text) => {
                for part in text.value.iter() {
                    self.interpolated(&part.elements, kind, part.flags.quote_style().as_char());
                }
                return ExprId::UNKNOWN;
            }
            _ => {}
        }
        let string = self.b.builtin("str", &[]);
        let (prefix, suffix) = super::reflection::known_ends(expr);
        match expr.is_string_literal_expr() {
            true => self.b.spell(string, prefix),
            false => self.b.spell_ends(string, prefix, suffix),
        }
        string
    }

    fn interpolated(&mut self, elements: &[Element], kind: TextKind, quote: char) {
        for element in elements {
            let field = match element {
                Element::Interpolation(field) => field,
                Element::Literal(part) => {
                    // A word beside a field is only part of a name.
                    let is_piece = elements.len() > 1
                        && kind != TextKind::Code
                        && part.value.chars().all(is_word_char);
                    let kind = if is_piece { TextKind::Shown } else { kind };
                    self.b.text(self.span(part), kind);
                    continue;
                }
            };
            self.printed(&field.expression);
            let (whole, expression) = (self.span(field), self.span(&*field.expression));
            if let Some(echo) = &field.debug_text {
                let end = expression.end + echo.trailing().len() as u32;
                self.notes.echoes.push(Echo {
                    text: Span::new(whole.start + 1, end),
                    expression,
                    is_bare: field.conversion.is_none() && field.format_spec.is_none(),
                    quote,
                });
            }
            let spec = field.format_spec.as_deref();
            if !field.conversion.is_none() {
                let end = spec.map_or(whole.end, |spec| self.span(spec).start);
                (self.b).text(Span::new(expression.end, end), TextKind::Inert);
            }
            spec.inspect(|spec| self.interpolated(&spec.elements, TextKind::Inert, quote));
        }
    }
}
