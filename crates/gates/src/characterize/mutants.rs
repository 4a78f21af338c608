//! Small mistakes to put into the subject. None brings in a name that could reach outside.

use recut_index::facts::TextKind;
use recut_model::Span;
use serde::Serialize;

use super::subject::{Subject, Tongue};
use crate::pattern;

/// How many are always tried. Each costs two runs, and for some languages two builds.
const USUAL_MUTANTS: usize = 6;
/// How many are tried in search of one that a case catches.
const MAX_MUTANTS: usize = 18;

/// Operators, and the standard names that are easily mistaken for each other.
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
    ("-n", "-z"),
    ("**", "*"),
    ("//", "*"),
    ("*=", "+="),
    ("/=", "*="),
    ("<<", ">>"),
    (">>", "<<"),
    ("&", "|"),
    ("|", "&"),
    ("^", "&"),
    ("??", "&&"),
    ("any", "all"),
    ("all", "any"),
    ("some", "every"),
    ("every", "some"),
    ("sum", "len"),
    ("sorted", "list"),
    ("reversed", "list"),
    ("floor", "ceil"),
    ("ceil", "floor"),
    ("Floor", "Ceil"),
    ("Ceil", "Floor"),
    ("Min", "Max"),
    ("Max", "Min"),
    ("startswith", "endswith"),
    ("endswith", "startswith"),
    ("startsWith", "endsWith"),
    ("endsWith", "startsWith"),
    ("starts_with", "ends_with"),
    ("ends_with", "starts_with"),
    ("HasPrefix", "HasSuffix"),
    ("HasSuffix", "HasPrefix"),
    ("Contains", "HasPrefix"),
    ("contains", "starts_with"),
    ("includes", "startsWith"),
    ("to_uppercase", "to_lowercase"),
    ("to_lowercase", "to_uppercase"),
];

#[derive(Clone, Debug, Serialize)]
pub struct Mutant {
    pub line: u32,
    pub before: String,
    pub after: String,
    /// Whether the test fails on it.
    pub caught: bool,
    /// It is tried only while no other is caught.
    #[serde(skip)]
    pub(super) is_spare: bool,
}

type Change = (Span, String);

/// Each with the file's text. The first are spread over the body, and the spares follow.
pub fn of(subject: &Subject) -> Vec<(Mutant, String)> {
    let mut changes = swaps(subject);
    changes.extend(texts(subject).take(2));
    changes.sort_by_key(|(span, _)| *span);
    let count = changes.len().min(USUAL_MUTANTS);
    let spread = (0..count).map(|at| changes[at * changes.len() / count].clone());
    let mut ordered: Vec<_> = spread.collect();
    changes.retain(|it| !ordered.contains(it));
    let mut spares = [changes, omissions(subject), mix_ups(subject)].map(Vec::into_iter);
    for _ in 0..MAX_MUTANTS {
        ordered.extend(spares.iter_mut().filter_map(Iterator::next));
    }
    let made = |(at, (span, after)): (usize, Change)| {
        let mut source = subject.source.to_string();
        source.replace_range(span.range(), &after);
        let mutant = Mutant {
            line: source[..span.start as usize].matches('\n').count() as u32 + 1,
            before: span.of(&subject.source).to_owned(),
            after,
            caught: false,
            is_spare: at >= count,
        };
        (mutant, source)
    };
    let ordered = ordered.into_iter().take(MAX_MUTANTS);
    ordered.enumerate().map(made).collect()
}

fn in_code<'a>(subject: &'a Subject, pattern: &'a regex::Regex) -> impl Iterator<Item = Span> {
    let start = subject.body.start;
    let body = subject.body.of(&subject.source);
    // Each search goes on from the token and not from its context, which the next may share.
    let after = move |from: usize| {
        pattern
            .captures_at(body, from)?
            .iter()
            .skip(1)
            .flatten()
            .next()
    };
    let found = std::iter::successors(after(0), move |last| after(last.end()));
    let spans = found.map(move |it| Span::new(start + it.start() as u32, start + it.end() as u32));
    spans.filter(|span| {
        !subject
            .texts
            .iter()
            .any(|(text, _)| text.contains(span.start))
    })
}

fn swaps(subject: &Subject) -> Vec<Change> {
    let token = match subject.tongue {
        // Elsewhere these signs redirect, match files or start options, which is what was ruled out.
        Tongue::Shell => pattern!(
            r"\s(==|!=|-(?:eq|ne|lt|le|gt|ge|z|n))\s|(?:\(\(|\b(?:return|exit) )[^)\n;$]*?\b(\d+)\b|\(\([^)\n]* ([-+*<>]=?) "
        ),
        // Without spaces `<`, `>`, `&` and `|` are mostly parts of types and closures.
        _ => pattern!(
            r"(?x)\s(\*\*|//|<<|>>|\?\?|[=!]==?|[<>+*/-]=?|&&|\|\||[%&|^]|and|or|is\ not|is|not\ in)\s
            |(?:\b|[)\]])(\*\*|//|[=!]==?|<=|[+*/-]=?|%|&&)(?:\b|\()|\b(>=?|<)[\d-]
            |\b([Tt]rue|[Ff]alse)\b|\b(\w+)\(|\b(\d+)\b"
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

fn texts(subject: &Subject) -> impl Iterator<Item = Change> {
    let source = &subject.source;
    let is_string = |(span, kind): &&(Span, TextKind)| {
        let (before, text) = (&source[..span.start as usize], span.of(source));
        let is_character =
            before.ends_with('\'') && matches!(subject.tongue, Tongue::Go | Tongue::Rust);
        let is_prose = before.ends_with("\"\"\"") || before.ends_with("'''") || text.contains('\n');
        let is_template = subject.tongue != Tongue::Shell && before.ends_with(['`', '}']);
        matches!(kind, TextKind::Data | TextKind::Shown)
            && (before.ends_with(['"', '\'']) || is_template)
            && !is_character
            && !is_prose
    };
    let strings = subject.texts.iter().filter(is_string);
    strings.map(|&(span, _)| (span, format!("X{}", span.of(source))))
}

/// A step that is left out, or a length that is off by one.
fn omissions(subject: &Subject) -> Vec<Change> {
    let found = |pattern| in_code(subject, pattern);
    if subject.tongue == Tongue::Shell {
        let first_word = pattern!(r#"\b(?:echo|printf) +(?:-\w+ +)?"?(\$\{?\w+\}?|\w+)"#);
        let changed = |span: Span| (span, format!("X{}", span.of(&subject.source)));
        return found(first_word).map(changed).collect();
    }
    let text = |span: Span| span.of(&subject.source);
    let negation = pattern!(r"\b(not )|(?:^|[\s(])([!-])[A-Za-z_(]");
    let method = pattern!(r"(\.\w+\([^()]*\))");
    let function = pattern!(r"(?:^|[^.\w])([A-Za-z_][\w.]*)\([^(),]");
    let is_call = |span: &Span| {
        !pattern!(r"^(if|for|while|switch|catch|return|func|function|[A-Z]\w*)$")
            .is_match(text(*span))
    };
    let left_out = (found(negation).chain(found(method))).chain(found(function).filter(is_call));
    let length = pattern!(r"(\.length\b|\.len\(\)|\.count\(\)|\blen\([^()]*\))");
    let longer = found(length).map(|span| (span, format!("{} + 1", text(span))));
    longer
        .chain(left_out.map(|span| (span, String::new())))
        .collect()
}

/// One parameter where another of its type belongs.
fn mix_ups(subject: &Subject) -> Vec<Change> {
    let built = subject.owner.as_ref().and_then(|it| it.built_from);
    let (of_owner, own) = subject.parameters.split_at(built.unwrap_or(0));
    let mixed = |span: Span| {
        let is_member = subject.source[..span.start as usize].ends_with('.');
        let among = if is_member { of_owner } else { own };
        let meant = among
            .iter()
            .find(|it| it.name == span.of(&subject.source))?;
        let other = (among.iter()).find(|it| it.name != meant.name && it.of == meant.of)?;
        Some((span, other.name.clone()))
    };
    // In Shell a word may be a command or a path.
    let words = in_code(subject, pattern!(r"\b(\w+)\b"));
    let words = words.filter(|_| subject.tongue != Tongue::Shell);
    words.filter_map(mixed).collect()
}
