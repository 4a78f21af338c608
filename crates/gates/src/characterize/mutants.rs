//! Small mistakes to put into the subject.

use recut_index::facts::TextKind;
use recut_model::Span;
use serde::Serialize;

use super::subject::{Subject, Tongue};
use crate::pattern;

/// Each costs two runs, and for some languages two builds.
const MAX_MUTANTS: usize = 6;

const SWAPS: &[(&str, &str)] = &[
    ("===", "!=="),
    ("!==", "==="),
    ("==", "!="),
    ("!=", "=="),
    ("<=", "<"),
    (">=", ">"),
    ("<", "<="),
    (">", ">="),
    ("+", "-"),
    ("-", "+"),
    ("*", "+"),
    ("/", "*"),
    ("%", "*"),
    ("+=", "-="),
    ("-=", "+="),
    ("&&", "||"),
    ("||", "&&"),
    ("and", "or"),
    ("or", "and"),
    ("true", "false"),
    ("false", "true"),
    ("True", "False"),
    ("False", "True"),
    ("is not", "is"),
    ("is", "is not"),
    ("not in", "in"),
    ("min", "max"),
    ("max", "min"),
    ("-eq", "-ne"),
    ("-ne", "-eq"),
    ("-lt", "-le"),
    ("-le", "-lt"),
    ("-gt", "-ge"),
    ("-ge", "-gt"),
    ("-z", "-n"),
];

#[derive(Clone, Debug, Serialize)]
pub struct Mutant {
    pub line: u32,
    pub before: String,
    pub after: String,
    /// Whether the test fails on it.
    pub caught: bool,
    /// It breaks the whole function, and is tried only if no finer one is caught.
    #[serde(skip)]
    pub(super) is_last_resort: bool,
}

/// Each with the file's text, spread over the body.
pub fn of(subject: &Subject) -> Vec<(Mutant, String)> {
    let mut changes = swaps(subject);
    changes.extend(texts(subject).take(2));
    changes.sort_by_key(|(span, _)| *span);
    let count = changes.len().min(MAX_MUTANTS);
    let spread = (0..count).map(|at| (changes[at * changes.len() / count].clone(), false));
    let made = |((span, after), is_last_resort): ((Span, String), bool)| {
        let mut source = subject.source.to_string();
        source.replace_range(span.range(), &after);
        let mutant = Mutant {
            line: source[..span.start as usize].matches('\n').count() as u32 + 1,
            before: span.of(&subject.source).to_owned(),
            after,
            caught: false,
            is_last_resort,
        };
        (mutant, source)
    };
    spread
        .chain(last_resort(subject).map(|it| (it, true)))
        .map(made)
        .collect()
}

fn in_code<'a>(subject: &'a Subject, pattern: &'a regex::Regex) -> impl Iterator<Item = Span> {
    let start = subject.body.start;
    let found = pattern.captures_iter(subject.body.of(&subject.source));
    let found = found.filter_map(|it| it.iter().skip(1).flatten().next());
    let spans = found.map(move |it| Span::new(start + it.start() as u32, start + it.end() as u32));
    spans.filter(|span| {
        !subject
            .texts
            .iter()
            .any(|(text, _)| text.contains(span.start))
    })
}

fn swaps(subject: &Subject) -> Vec<(Span, String)> {
    let token = match subject.tongue {
        // Elsewhere these signs redirect, match files or start options, which is what was ruled out.
        Tongue::Shell => pattern!(
            r"\s(==|!=|-(?:eq|ne|lt|le|gt|ge|z))\s|(?:\(\(|\b(?:return|exit) )[^)\n;$]*?\b(\d+)\b|\(\([^)\n]* ([-+*<>]=?) "
        ),
        _ => pattern!(
            r"\s([=!]==?|[<>+-]=?|[*/%]|&&|\|\||and|or|is not|is|not in)\s|\b([Tt]rue|[Ff]alse)\b|\b(min|max)\(|\b(\d+)\b"
        ),
    };
    let swapped = |span: Span| {
        let old = span.of(&subject.source);
        let number = old.parse::<u32>().ok().and_then(|it| it.checked_add(1));
        let other = SWAPS
            .iter()
            .find(|(from, _)| *from == old)
            .map(|(_, to)| (*to).to_owned());
        Some((span, other.or(number.map(|it| it.to_string()))?))
    };
    in_code(subject, token).filter_map(swapped).collect()
}

fn texts(subject: &Subject) -> impl Iterator<Item = (Span, String)> {
    let source = &subject.source;
    let is_string = |(span, kind): &&(Span, TextKind)| {
        let (before, text) = (&source[..span.start as usize], span.of(source));
        let is_character =
            before.ends_with('\'') && matches!(subject.tongue, Tongue::Go | Tongue::Rust);
        let is_prose = before.ends_with("\"\"\"") || before.ends_with("'''") || text.contains('\n');
        matches!(kind, TextKind::Data | TextKind::Shown)
            && before.ends_with(['"', '\''])
            && !is_character
            && !is_prose
    };
    let strings = subject.texts.iter().filter(is_string);
    strings.map(|&(span, _)| (span, format!("X{}", span.of(source))))
}

fn last_resort(subject: &Subject) -> Option<(Span, String)> {
    let start = Span::at(subject.body.start);
    let (span, text) = match subject.tongue {
        Tongue::Python => (
            in_code(subject, pattern!(r"\b(return|yield) ")).last()?,
            " None and",
        ),
        Tongue::JavaScript if subject.source[..start.start as usize].ends_with('{') => {
            (start, "throw 0;")
        }
        Tongue::JavaScript => (start, " void "),
        Tongue::Go => (start, "panic(0);"),
        Tongue::Rust => (start, "if true { panic!() }"),
        Tongue::Shell => (start, " return 97;"),
    };
    Some((span, format!("{}{text}", span.of(&subject.source))))
}
