//! Arguments to try: from existing calls, from the literals in the code, and from the types.

use recut_index::facts::TextKind;
use recut_index::{DeclRef, Program};

use super::subject::{Subject, Tongue};
use super::types::{INTEGER, Type, split};
use crate::pattern;

const MAX_CASES: usize = 120;
const MAX_LITERALS: usize = 12;
/// A number may be a size to allocate or a count to loop over.
const MAX_NUMBER: i64 = 100_000;
const MAX_TEXT: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Char(char),
    Text(String),
    Bytes(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

/// One value for each parameter. `None` leaves it out.
pub type Case = Vec<Option<Value>>;

impl Value {
    /// A literal as the language writes it. Anything that could run code is none.
    pub fn read(tongue: Tongue, written: &str) -> Option<Self> {
        let written = written.trim();
        let quoted = pattern!(r#"^(?:b|\[\]byte\()?(?:"([^"]*)"|'([^']*)')\)?$"#);
        if let Some(found) = quoted.captures(written) {
            let text = found.extract::<1>().1[0];
            return (tongue != Tongue::Shell || !text.contains(['$', '`']))
                .then(|| Self::text(text))?;
        }
        if tongue == Tongue::Shell {
            return pattern!(r"^[\w.,:=+@-]+$")
                .is_match(written)
                .then(|| Self::text(written))?;
        }
        if let Some(items) = written
            .trim_start_matches('&')
            .strip_prefix('[')
            .and_then(|it| it.strip_suffix(']'))
        {
            let items = split(items, ',').into_iter().filter(|it| !it.is_empty());
            return items
                .map(|it| Self::read(tongue, it))
                .collect::<Option<_>>()
                .map(Self::List);
        }
        match written {
            "None" | "null" => Some(Self::Null),
            "True" | "true" | "False" | "false" => Some(Self::Bool(written.len() == 4)),
            _ => Self::number(written),
        }
    }

    fn number(written: &str) -> Option<Self> {
        let digits = written.replace('_', "");
        let hexadecimal = digits
            .strip_prefix("0x")
            .and_then(|it| i64::from_str_radix(it, 16).ok());
        match hexadecimal.or(digits.parse().ok()) {
            Some(whole) => {
                (whole.unsigned_abs() <= MAX_NUMBER as u64).then_some(Self::Integer(whole))
            }
            None => (digits
                .parse()
                .ok()
                .filter(|it: &f64| it.abs() <= MAX_NUMBER as f64))
            .map(Self::Float),
        }
    }

    fn text(written: &str) -> Option<Self> {
        let escapes = [
            ("\\n", "\n"),
            ("\\t", "\t"),
            ("\\r", "\r"),
            ("\\'", "'"),
            ("\\\"", "\""),
        ];
        let plain = |part: &str| {
            escapes
                .iter()
                .fold(part.to_owned(), |it, (from, to)| it.replace(from, to))
        };
        let parts: Vec<_> = written.split("\\\\").map(plain).collect();
        let is_plain = |it: &String| {
            !it.contains(|c: char| c == '\\' || (c.is_control() && !"\n\t\r".contains(c)))
        };
        (written.len() <= MAX_TEXT && parts.iter().all(is_plain))
            .then(|| Self::Text(parts.join("\\")))
    }

    /// The type of a parameter that has this default.
    pub fn kind(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Integer(_) => INTEGER,
            Self::Float(_) => Type::Float,
            Self::Text(_) => Type::Text,
            _ => Type::Any,
        }
    }

    /// The same value as one of this type, if it can be.
    pub fn fitted(&self, to: &Type) -> Option<Self> {
        let only = |text: &str| text.parse::<char>().ok();
        match (self, to) {
            (_, Type::Union(all)) => all.iter().find_map(|it| self.fitted(it)),
            (Self::Integer(it), Type::Integer { min, max }) => {
                (min..=max).contains(&it).then(|| self.clone())
            }
            (Self::Text(it), Type::Integer { max: 255, .. }) => only(it)
                .filter(char::is_ascii)
                .map(|it| Self::Integer(it as i64)),
            (Self::Integer(it), Type::Float) => Some(Self::Float(*it as f64)),
            (Self::Integer(it), Type::Char) => char::from_u32(u32::try_from(*it).ok()?)
                .filter(|it| !it.is_control())
                .map(Self::Char),
            (Self::Text(it), Type::Char) => only(it).map(Self::Char),
            (Self::Text(it), Type::Bytes) => it.is_ascii().then(|| Self::Bytes(it.clone())),
            (Self::Text(it), Type::Exactly(text)) => (it == text).then(|| self.clone()),
            (Self::List(all), Type::List(each)) => all
                .iter()
                .map(|it| it.fitted(each))
                .collect::<Option<_>>()
                .map(Self::List),
            (Self::Null, Type::Null)
            | (Self::Bool(_), Type::Bool)
            | (Self::Float(_), Type::Float)
            | (Self::Text(_), Type::Text)
            | (_, Type::Any) => Some(self.clone()),
            _ => None,
        }
    }
}

/// The numbers and short strings in these declarations.
pub fn literals(program: &Program, reached: &[DeclRef]) -> Vec<Value> {
    let (mut numbers, mut texts) = (Vec::new(), Vec::new());
    for &decl in reached {
        let (file, extent) = (program.file(decl.file), program.decl(decl).extent);
        let literal = pattern!(
            r#""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|\b(0x[0-9a-fA-F]+|\d[\d_]*(?:\.\d+)?)\b|(?m:^\s*([\w|.-]+)\))"#
        );
        for found in literal.captures_iter(extent.of(&file.text)) {
            let Some(part) = found.iter().skip(1).flatten().next() else {
                continue;
            };
            let around = file.facts.text_at(extent.start + part.start() as u32);
            let is_prose = around
                .is_some_and(|it| it.kind == TextKind::Comment || it.span.range().len() > MAX_TEXT);
            match (found.get(3), found.get(4)) {
                _ if is_prose => {}
                (Some(_), _) if extent.of(&file.text)[..part.start()].ends_with(['$', '{']) => {}
                (Some(_), _) => numbers.extend(Value::number(part.as_str())),
                (_, Some(_)) if program.language(decl.file).id() != "shell" => {}
                (_, Some(_)) => texts.extend(part.as_str().split('|').filter_map(Value::text)),
                _ if part.as_str().contains(['$', '{', '%']) && part.len() > 1 => {}
                _ => texts.extend(Value::text(part.as_str())),
            }
        }
    }
    let first = |all: Vec<Value>| distinct(all).into_iter().take(MAX_LITERALS);
    first(numbers).chain(first(texts)).collect()
}

fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in all {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

/// The values to try for one type, the most ordinary first.
fn pool(of: &Type, literals: &[Value]) -> Vec<Value> {
    let text = |it: &str| Value::Text(it.to_owned());
    let near = |literal: &Value| match literal {
        Value::Integer(it) => [0, 1, -1].map(|by| Value::Integer(it + by)).to_vec(),
        Value::Text(it) if !it.is_empty() => [
            it.clone(),
            format!("a{it}b"),
            format!("{it}a"),
            format!("a{it}"),
        ]
        .map(Value::Text)
        .to_vec(),
        other => vec![other.clone()],
    };
    let usual: Vec<_> = match of {
        Type::Integer { .. } => [3, 0, 1, 2, 10, -1, 100].map(Value::Integer).into(),
        Type::Float => [2.5, 0.0, 1.0, -1.5, 100.0].map(Value::Float).into(),
        Type::Bool => [true, false].map(Value::Bool).into(),
        Type::Char => ["a", "Z", "0", " ", "_", "é"].map(text).into(),
        Type::Text | Type::Bytes => [
            "abc",
            "",
            "Hello, World",
            "a",
            " one two  three ",
            "42",
            "a\nb",
            "snake_case-é",
        ]
        .map(text)
        .into(),
        Type::Null => vec![Value::Null],
        Type::Exactly(it) => vec![text(it)],
        Type::Union(all) => return interleaved(all.iter().map(|it| pool(it, literals)).collect()),
        Type::Any => {
            let lists = [INTEGER, Type::Text].map(|it| Type::List(Box::new(it)));
            let all = [INTEGER, Type::Text]
                .into_iter()
                .chain(lists)
                .chain([Type::Bool, Type::Null]);
            return pool(&Type::Union(all.collect()), literals);
        }
        Type::List(each) => {
            let items = pool(each, literals);
            let runs = items
                .chunks(3)
                .chain([&[][..]])
                .chain(items.chunks(1).take(8));
            let mut lists: Vec<_> = runs.map(|it| Value::List(it.to_vec())).collect();
            lists.extend(items.first().map(|it| Value::List(vec![it.clone(); 2])));
            return distinct(lists);
        }
        Type::Map(each) => {
            let named = literals.iter().filter_map(|it| {
                if let Value::Text(it) = it {
                    Some(&**it)
                } else {
                    None
                }
            });
            let keys = distinct(named.take(4).chain(["a", "b"]));
            let items = pool(each, literals);
            let map = |skip| {
                keys.iter()
                    .map(|&it| it.to_owned())
                    .zip(items.iter().cycle().skip(skip).cloned())
                    .collect()
            };
            return vec![
                Value::Map(map(0)),
                Value::Map(Vec::new()),
                Value::Map(map(1)),
            ];
        }
    };
    let found = interleaved(literals.iter().map(near).collect());
    let fitting = |all: Vec<Value>| all.iter().filter_map(|it| it.fitted(of)).collect();
    interleaved(vec![fitting(usual), fitting(found)])
}

/// The first of each, then the second of each, and so on.
fn interleaved(pools: Vec<Vec<Value>>) -> Vec<Value> {
    let longest = pools.iter().map(Vec::len).max().unwrap_or(0);
    distinct((0..longest).flat_map(|at| pools.iter().filter_map(move |it| it.get(at).cloned())))
}

fn parameter_pool(subject: &Subject, of: &Type) -> Vec<Value> {
    if subject.tongue != Tongue::Shell {
        return pool(of, &subject.literals);
    }
    let word = |value: Value| match value {
        Value::Integer(it) => Some(Value::Text(it.to_string())),
        other => Some(other).filter(is_safe_word),
    };
    distinct(pool(of, &subject.literals).into_iter().filter_map(word))
}

/// A shell may take a word for a path, or for code in arithmetic.
fn is_safe_word(value: &Value) -> bool {
    matches!(value, Value::Text(it) if !pattern!(r"^[/~]|\.\.|[$`\[(<>;&|\n]").is_match(it))
}

/// Existing calls, then each parameter varied by itself, then mixtures. The order is fixed, so
/// that the same tree gives the same test.
pub fn cases(subject: &Subject) -> Vec<Case> {
    let parameters = &subject.parameters;
    let pools: Vec<Vec<Option<Value>>> = (parameters.iter())
        .map(|it| {
            let left_out = it.is_optional.then_some(None);
            left_out
                .into_iter()
                .chain(parameter_pool(subject, &it.of).into_iter().map(Some))
                .collect()
        })
        .collect();
    let usual: Case = pools
        .iter()
        .map(|it| it.first().cloned().flatten())
        .collect();
    let is_usable = |it: &Value| subject.tongue != Tongue::Shell || is_safe_word(it);
    let completed = |call: &Vec<Option<Value>>| -> Case {
        let each = call.iter().zip(&usual);
        each.map(|(given, usual)| given.clone().filter(is_usable).or(usual.clone()))
            .collect()
    };
    let mut all: Vec<Case> = distinct(subject.calls.iter().map(completed));
    all.truncate(MAX_CASES / 8);
    all.push(usual.clone());
    let longest = pools.iter().map(Vec::len).max().unwrap_or(0);
    for depth in 0..longest.min(MAX_CASES * 2 / (pools.len() + 1)) {
        for (at, value) in pools
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, it.get(depth)?)))
        {
            let mut case = usual.clone();
            case[at] = value.clone();
            all.push(case);
        }
    }
    all.truncate(if pools.len() > 1 {
        MAX_CASES / 2
    } else {
        MAX_CASES
    });
    let mut state = 1u64;
    let mut pick = |pool: &Vec<Option<Value>>| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        pool.get((state >> 33) as usize % pool.len().max(1))
            .cloned()
            .flatten()
    };
    all.extend((0..MAX_CASES).map(|_| pools.iter().map(&mut pick).collect::<Case>()));
    let own_start = subject
        .owner
        .as_ref()
        .and_then(|it| it.built_from)
        .unwrap_or(0);
    for case in &mut all {
        fill_gaps(subject, &pools, case, 0..own_start);
        fill_gaps(subject, &pools, case, own_start..parameters.len());
    }
    distinct(all).into_iter().take(MAX_CASES).collect()
}

/// A positional argument can't be left out before one that is given.
fn fill_gaps(
    subject: &Subject,
    pools: &[Vec<Option<Value>>],
    case: &mut Case,
    call: std::ops::Range<usize>,
) {
    let mut is_needed = false;
    for at in call.rev().filter(|&at| !subject.parameters[at].by_keyword) {
        if is_needed && case[at].is_none() {
            case[at] = pools[at].iter().flatten().next().cloned();
        }
        is_needed |= case[at].is_some();
    }
}
