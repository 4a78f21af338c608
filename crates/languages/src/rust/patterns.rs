//! Matches a macro's input against its rules, to learn which metavariable takes each token.

use recut_model::Span;

use super::tokens::{Shape, Token, extent, phrase_length};

/// `$( ... ) separator operator`.
pub struct Repetition<'t> {
    inner: &'t [Token],
    pub separator: Option<&'t Token>,
    operator: &'t Token,
    /// In tokens.
    pub length: usize,
}

pub fn repetition<'t>(text: &str, tokens: &'t [Token]) -> Option<Repetition<'t>> {
    let [dollar, group, rest @ ..] = tokens else {
        return None;
    };
    let inner = group.group().filter(|_| dollar.is(text, "$"))?;
    let is_operator = |token: &Token| matches!(token.span.of(text), "*" | "+" | "?");
    let mut at = rest.iter().take(3).position(is_operator)?;
    // In `$(...)+*`, the first is the separator.
    if at == 0
        && rest
            .get(1)
            .is_some_and(|next| is_operator(next) && next.span.start == rest[0].span.end)
    {
        at = 1;
    }
    Some(Repetition {
        inner,
        separator: rest[..at].first(),
        operator: &rest[at],
        length: at + 3,
    })
}

/// The kind of syntax that a metavariable takes: `expr`, `ident`.
pub fn fragment_of<'t>(text: &'t str, matcher: &[Token], name: &str) -> Option<&'t str> {
    matcher
        .iter()
        .enumerate()
        .find_map(|(index, token)| match token.group() {
            Some(inner) => fragment_of(text, inner, name),
            None => Some(
                matcher
                    .get(index + 2)
                    .filter(|_| token.is(text, name))?
                    .span
                    .of(text),
            ),
        })
}

/// A stretch of input that one metavariable takes.
#[derive(Clone, Copy)]
pub struct Capture<'t> {
    pub name: &'t str,
    pub fragment: &'t str,
    pub span: Span,
}

pub struct Matcher<'t> {
    rule_text: &'t str,
    input_text: &'t str,
    captures: Vec<Capture<'t>>,
}

impl<'t> Matcher<'t> {
    pub fn run(
        rule_text: &'t str,
        matcher: &[Token],
        input_text: &'t str,
        input: &[Token],
    ) -> Option<Vec<Capture<'t>>> {
        let mut this = Self {
            rule_text,
            input_text,
            captures: Vec::new(),
        };
        this.sequence(matcher, input)?
            .is_empty()
            .then_some(this.captures)
    }

    /// Gives the input that is left.
    fn sequence<'i>(
        &mut self,
        mut matcher: &[Token],
        mut input: &'i [Token],
    ) -> Option<&'i [Token]> {
        while let Some(expected) = matcher.first() {
            if let Some(repeated) = repetition(self.rule_text, matcher) {
                input = self.repeat(&repeated, input)?;
                matcher = &matcher[repeated.length..];
            } else if expected.shape == Shape::Metavariable {
                let (name, fragment) = (
                    expected.span.of(self.rule_text),
                    matcher.get(2)?.span.of(self.rule_text),
                );
                let (taken, rest) = input.split_at_checked(self.length(fragment, input)?)?;
                self.captures.push(Capture {
                    name,
                    fragment,
                    span: extent(taken),
                });
                (matcher, input) = (&matcher[3..], rest);
            } else {
                let given = input.first()?;
                let is_alike = match (&expected.shape, &given.shape) {
                    (Shape::Group(opener, inner), Shape::Group(other, tokens)) => {
                        opener == other && self.sequence(inner, tokens)?.is_empty()
                    }
                    _ => given.is(self.input_text, expected.span.of(self.rule_text)),
                };
                (matcher, input) = is_alike.then(|| (&matcher[1..], &input[1..]))?;
            }
        }
        Some(input)
    }

    fn repeat<'i>(&mut self, repeated: &Repetition, mut input: &'i [Token]) -> Option<&'i [Token]> {
        let operator = repeated.operator.span.of(self.rule_text);
        let mut count = 0;
        while count == 0 || operator != "?" {
            let next = match (repeated.separator.filter(|_| count > 0), input) {
                (None, _) => input,
                (Some(mark), [first, rest @ ..])
                    if first.is(self.input_text, mark.span.of(self.rule_text)) =>
                {
                    rest
                }
                _ => break,
            };
            let known = self.captures.len();
            match self
                .sequence(repeated.inner, next)
                .filter(|rest| rest.len() < next.len())
            {
                Some(rest) => (input, count) = (rest, count + 1),
                None => {
                    self.captures.truncate(known);
                    break;
                }
            }
        }
        (count > 0 || operator != "+").then_some(input)
    }

    /// How many tokens a fragment takes.
    fn length(&self, fragment: &str, input: &[Token]) -> Option<usize> {
        let text = self.input_text;
        if fragment == "vis" {
            let is_public = input.first().is_some_and(|first| first.is(text, "pub"));
            let is_limited = is_public && input.get(1).is_some_and(|next| next.is_group(b'('));
            return Some(usize::from(is_public) + usize::from(is_limited));
        }
        let first = input.first()?;
        let is_forwarded = first.shape == Shape::Metavariable;
        let until = |marks: &[&str]| {
            input
                .iter()
                .position(|token| marks.contains(&token.span.of(text)))
                .unwrap_or(input.len())
        };
        let is_literal = matches!(first.shape, Shape::Literal | Shape::String(_))
            || matches!(first.span.of(text), "true" | "false");
        let length = match fragment {
            "tt" => 1,
            "ident" => usize::from(first.shape == Shape::Word || is_forwarded),
            "lifetime" => usize::from(first.shape == Shape::Lifetime || is_forwarded),
            "block" => usize::from(first.is_group(b'{') || is_forwarded),
            "literal" if first.is(text, "-") => 2,
            "literal" => usize::from(is_literal || is_forwarded),
            "ty" | "path" if is_literal => 0,
            "ty" | "path" => phrase_length(text, input, true),
            "pat" | "pat_param" => until(&[",", "=>", "=", "if", "in"]),
            "meta" => until(&[","]),
            "item" => {
                1 + input
                    .iter()
                    .position(|token| token.is(text, ";") || token.is_group(b'{'))?
            }
            _ if first.is(text, "@") => 0,
            _ => phrase_length(text, input, false),
        };
        (length > 0).then_some(length)
    }
}
