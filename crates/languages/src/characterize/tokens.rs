//! Finds one's way in a file's [`Shape`], and reads the literals in it.

use std::rc::Rc;

use recut_index::testing::Value;
use recut_index::{FileId, Program, is_word_char};
use recut_model::Span;

use crate::pattern;
use crate::shape::{Class, Shape};

/// A number may be a size to allocate or a count to loop over.
const MAX_NUMBER: f64 = 100_000.0;
const MAX_TEXT: usize = 60;

/// A file's code, without the comments and docstrings that a shape keeps. `None` if it doesn't parse.
pub fn code_of(program: &Program, file: FileId) -> Option<Rc<Shape>> {
    fn strip(shape: &mut Shape) {
        (shape.children).retain(|it| !matches!(it.class, Class::Directive | Class::Doc));
        shape.children.iter_mut().for_each(strip);
    }
    let path = program.path(file);
    let read = || {
        let mut code =
            (program.language(file).descriptor().shapes.read)(path, &program.file(file).text)?;
        strip(&mut code);
        Some(Rc::new(code))
    };
    Option::clone(&*program.memo(&format!("code of {path}"), read)?)
}

/// The largest node that is all of `span`, or else the smallest around it.
pub fn node_at(code: &Shape, span: Span) -> &Shape {
    let path = code.path_to(span);
    let whole = path[1..].iter().find(|it| span.covers(it.span));
    whole.unwrap_or(&path[path.len() - 1])
}

/// Every node and token within `span`, parents first.
pub fn nodes_in(code: &Shape, span: Span) -> impl Iterator<Item = &Shape> {
    (node_at(code, span).all()).filter(move |it| span.covers(it.span))
}

/// The first token from `offset` on, and its later siblings.
pub fn from(code: &Shape, offset: u32) -> &[Shape] {
    let later = (0..code.children.len()).filter(|&at| code.children[at].span.end > offset);
    let mut found = later.map(|at| match &code.children[at] {
        token if token.is_token() => &code.children[at..],
        node => from(node, offset),
    });
    found.find(|it| !it.is_empty()).unwrap_or_default()
}

/// What follows `mark`, if that is the first token in `span`.
pub fn marked<'c>(code: &'c Shape, span: Span, mark: &str) -> Option<&'c Shape> {
    match from(code, span.start) {
        [token, next, ..] if token.label == mark && span.covers(token.span) => Some(next),
        _ => None,
    }
}

/// The token before `offset`.
pub fn before(code: &Shape, offset: u32) -> Option<&Shape> {
    code.tokens().take_while(|it| it.span.end <= offset).last()
}

pub fn last_word(node: &Shape) -> &str {
    node.tokens().last().map_or("", |it| &it.label)
}

/// The children that aren't brackets or separators.
pub fn operands(node: &Shape) -> Vec<&Shape> {
    let is_mark = |it: &&Shape| matches!(it.class, Class::Punctuation | Class::Operator);
    node.children.iter().filter(|it| !is_mark(it)).collect()
}

/// A type's tokens, with only the spaces that it needs.
pub fn written<'c>(tokens: impl Iterator<Item = &'c Shape>) -> String {
    tokens.fold(String::new(), |text, token| {
        let joins_words = text.ends_with(is_word_char) && token.label.starts_with(is_word_char);
        let is_apart = joins_words || text.ends_with(',');
        text + if is_apart { " " } else { "" } + &token.label
    })
}

/// The value of a literal, or of a list of them. Anything that could run code has none.
pub fn constant(node: &Shape, source: &str) -> Option<Value> {
    let text = node.span.of(source);
    if let Some(found) = pattern!(r#"^b?(?:"([^"]*)"|'([^']*)')$"#).captures(text) {
        return string(found.extract::<1>().1[0]);
    }
    match &node.children[..] {
        [] if matches!(text, "None" | "null") => Some(Value::Null),
        [] if matches!(text, "True" | "true") => Some(Value::Bool(true)),
        [] if matches!(text, "False" | "false") => Some(Value::Bool(false)),
        [] if node.class == Class::Literal => number(text),
        [only] => constant(only, source),
        [sign, digits] if sign.label == "-" => number(&format!("-{}", digits.label)),
        [borrow, inner] if borrow.label == "&" => constant(inner, source),
        [open, .., close] if open.label == "[" && close.label == "]" => {
            let items = operands(node).into_iter().map(|it| constant(it, source));
            items.collect::<Option<_>>().map(Value::List)
        }
        _ => None,
    }
}

fn number(written: &str) -> Option<Value> {
    let digits = written.replace('_', "");
    let whole = match digits.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => digits.parse().ok(),
    };
    let value = whole.map(|it| it as f64).or(digits.parse().ok())?;
    (value.abs() <= MAX_NUMBER).then(|| whole.map_or(Value::Float(value), Value::Integer))
}

/// The text between a string's quotes, if it is short and has only the common escapes.
pub fn string(written: &str) -> Option<Value> {
    let (mut text, mut rest) = (String::new(), written.chars());
    while let Some(next) = rest.next() {
        text.push(match next {
            '\\' => match rest.next()? {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                same @ ('\\' | '\'' | '"') => same,
                _ => return None,
            },
            control if control.is_control() && !"\n\t\r".contains(control) => return None,
            plain => plain,
        });
    }
    (written.len() <= MAX_TEXT).then_some(Value::Text(text))
}
