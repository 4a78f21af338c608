//! Format strings, and the macros that take them.

use recut_index::facts::{DeclId, Expr, ExprId, Name, RefKind, Space, TextKind};
use recut_index::is_word_char;
use recut_model::Span;

use super::Lowerer;
use crate::rust::notes::{FIELD, Role, listed, op};
use crate::rust::tokens::{Shape, Token, extent};

const PRINTING: &str = "print println eprint eprintln format format_args";
const PANICKING: &str = "panic unreachable unimplemented todo";

/// One `{...}` of a format string.
pub(super) struct Placeholder {
    /// A name, a position or nothing.
    argument: Span,
    /// The `name` of each `name$`.
    counts: Vec<Span>,
    is_debug: bool,
    /// `.*` takes an argument of its own first.
    takes_precision: bool,
}

fn placeholders(text: &str, content: Span) -> Vec<Placeholder> {
    let source = content.of(text);
    let is_raw = text[..content.start as usize]
        .trim_end_matches(['"', '#'])
        .ends_with('r');
    let span =
        |from: usize, to: usize| Span::new(content.start + from as u32, content.start + to as u32);
    let (mut all, mut at) = (Vec::new(), 0);
    while at < source.len() {
        match source.as_bytes()[at..] {
            [b'\\', b'u', b'{', ..] if !is_raw => at += 3,
            [b'\\', b'\\', ..] | [b'{', b'{', ..] => at += 2,
            [b'{', ..] => {
                let Some(length) = source[at + 1..].find('}') else {
                    break;
                };
                let inside = &source[at + 1..at + 1 + length];
                let (argument, options) = inside.split_once(':').unwrap_or((inside, ""));
                let options_at = at + 2 + argument.len();
                let counts = options.match_indices('$').map(|(end, _)| {
                    let word = options[..end].trim_end_matches(is_word_char).len();
                    let name = options[word..end].trim_start_matches('0');
                    span(options_at + end - name.len(), options_at + end)
                });
                all.push(Placeholder {
                    argument: span(at + 1, at + 1 + argument.trim_end().len()),
                    counts: counts.collect(),
                    is_debug: options.trim_end().ends_with('?'),
                    takes_precision: options.contains(".*"),
                });
                at += length + 2;
            }
            _ => at += 1,
        }
    }
    all
}

impl Lowerer<'_> {
    /// The `name` of `name = value`.
    pub(super) fn key_of<'t>(&self, argument: &'t [Token]) -> Option<&'t Token> {
        match argument {
            [key, equals, _, ..] if key.shape == Shape::Word && equals.is(self.text, "=") => {
                Some(key)
            }
            _ => None,
        }
    }

    pub(super) fn named_arguments(&self, arguments: &[&[Token]]) -> Vec<Name> {
        let keys = arguments
            .iter()
            .filter_map(|argument| self.key_of(argument));
        keys.map(|key| key.span.of(self.text).into()).collect()
    }

    /// Lowers the input of one of the standard library's formatting macros, if `name` is one.
    pub(super) fn formatting(&mut self, name: &str, arguments: &[&[Token]]) -> Option<ExprId> {
        let (leading, is_shown) = match name.strip_prefix("debug_").unwrap_or(name) {
            "write" | "writeln" => (1, true),
            "assert" => (1, false),
            "assert_eq" | "assert_ne" => (2, false),
            _ if listed(PRINTING, name) => (0, true),
            _ if listed(PANICKING, name) => (0, false),
            _ => return None,
        };
        let (before, rest) = arguments.split_at(leading.min(arguments.len()));
        let compared: Vec<_> = before
            .iter()
            .map(|argument| self.phrase(argument))
            .collect();
        if let [left, right] = compared[..] {
            self.b.flow(left, right);
        }
        if let Some((template, values)) = rest.split_first() {
            self.format(template, values, is_shown);
        }
        Some(match name {
            "format" => self.b.builtin("String", &[]),
            "write" | "writeln" => self.b.builtin("fmt_Result", &[]),
            "format_args" => ExprId::UNKNOWN,
            _ => ExprId::NOTHING,
        })
    }

    fn format(&mut self, template: &[Token], arguments: &[&[Token]], is_shown: bool) {
        let keys = self.named_arguments(arguments);
        let mut values = Vec::new();
        for &argument in arguments {
            let key = self.key_of(argument).map(|key| key.span);
            key.into_iter()
                .for_each(|key| self.b.text(key, TextKind::Inert));
            let argument = &argument[if key.is_some() { 2 } else { 0 }..];
            values.push((key, extent(argument), self.phrase(argument)));
        }
        let Some(content) = template.first().and_then(Token::string) else {
            let value = self.phrase(template);
            self.notes
                .roles
                .extend(self.b.head(value).map(|id| (id, Role::Template)));
            return;
        };
        let mut next = 0;
        for (placeholder, captured) in self.captures(content, &keys, Role::Capture) {
            let name = placeholder.argument.of(self.text);
            next += usize::from(placeholder.takes_precision);
            let position = if name.is_empty() {
                Some(next)
            } else {
                name.parse().ok()
            };
            next += usize::from(name.is_empty());
            let given = match position {
                Some(position) => values.get(position),
                None => values
                    .iter()
                    .find(|(key, ..)| key.is_some_and(|key| key.of(self.text) == name)),
            };
            let printed = given.map(|&(_, span, value)| (span, value));
            if let Some((span, value)) =
                printed.or(captured.map(|value| (placeholder.argument, value)))
                && placeholder.is_debug
                && is_shown
            {
                self.notes
                    .debugged
                    .push((span, value, self.context.function));
            }
        }
    }

    /// Records the variables that a format string captures, and gives each placeholder with its own.
    pub(super) fn captures(
        &mut self,
        content: Span,
        keys: &[Name],
        role: Role,
    ) -> Vec<(Placeholder, Option<ExprId>)> {
        let mut capture = |span: Span| {
            let name = span.of(self.text);
            if !crate::syntax::is_identifier(name, &[]) || keys.iter().any(|key| key == name) {
                return None;
            }
            let is_keyword = crate::rust::is_reserved(name) && name != "self";
            let name = format!("{}{name}", if is_keyword { "r#" } else { "" });
            let id = self.b.reference(&name, span, RefKind::Name, Space::VALUE);
            self.notes.roles.insert(id, role);
            Some(self.b.expr(Expr::Ref(id)))
        };
        let each = placeholders(self.text, content)
            .into_iter()
            .map(|placeholder| {
                placeholder
                    .counts
                    .iter()
                    .for_each(|&count| _ = capture(count));
                let captured = capture(placeholder.argument);
                (placeholder, captured)
            });
        each.collect()
    }

    /// `#[error("{field}")]` names the fields of the struct or variant that it is on.
    pub(super) fn error_message(&mut self, owner: DeclId) {
        let attributes = self.notes.attributes.get(&owner).into_iter().flatten();
        let messages = attributes.filter(|one| one.name == "error" || one.name == "display");
        for span in messages.map(|one| one.span).collect::<Vec<_>>() {
            let tokens = self.tokens(span);
            let input = tokens.last().and_then(Token::group).unwrap_or_default();
            let Some(content) = input.iter().find_map(Token::string) else {
                continue;
            };
            let keys = self.named_arguments(&crate::rust::tokens::phrases(self.text, input));
            let declared = self.b.expr(Expr::Decl(owner));
            let shape = self.custom(op::SHAPE, &[declared, ExprId::UNKNOWN]);
            let first = self.b.refs.len();
            self.captures(content, &keys, Role::Capture);
            for reference in &mut self.b.refs[first..] {
                if !reference.name.starts_with(char::is_uppercase) {
                    (reference.kind, reference.space) = (RefKind::Member(shape), FIELD);
                }
            }
        }
    }
}
