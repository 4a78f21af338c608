//! How each language spells a probe and a test, where the test goes, and what runs it.

mod go;
mod javascript;
mod python;
mod rust;
mod shell;

use recut_model::{Refusal, Status};
use recut_toolchain::Job;

use super::inputs::{Case, Value};
use super::subject::{BY_HAND, Parameter, Subject, Tongue};
use crate::bench::{Bench, Tree};

/// A probe prints this once the subject is loaded, then one line for each case:
/// `@@recut`, its position, a kind and that kind's fields, with tabs between. It stops at a case
/// that takes too long.
pub const READY: &str = "@@recut-ready";
const MAX_OUTCOME_BYTES: usize = 400;

pub trait Writer {
    fn framework(&self) -> &'static str;

    /// The test's file. If that is the subject's own, the test goes at its end.
    fn path(&self) -> &str;

    /// Where the job starts.
    fn folder(&self) -> &str;

    fn probe(&self, cases: &[Case]) -> String;

    fn test(&self, pins: &[Pin]) -> String;

    fn job(&self, bench: &Bench, is_probe: bool) -> Job;

    fn warning(&self) -> Option<String> {
        None
    }
}

pub struct Pin<'a> {
    pub case: &'a Case,
    pub seen: &'a Seen,
}

/// What one case gave: its kind, then its fields. The kind `skip` is for what can't be pinned.
#[derive(Debug, PartialEq, Eq)]
pub struct Seen(Vec<String>);

impl Seen {
    pub fn read(line: &str) -> Option<(usize, Self)> {
        let mut fields = line.split_once("@@recut\t")?.1.split('\t');
        Some((
            fields.next()?.parse().ok()?,
            Self(fields.map(str::to_owned).collect()),
        ))
    }

    pub fn kind(&self) -> &str {
        self.field(0)
    }

    pub fn field(&self, at: usize) -> &str {
        self.0.get(at).map_or("", String::as_str)
    }

    /// Whether the call ended without a result.
    pub fn is_failure(&self) -> bool {
        matches!(self.kind(), "error" | "panic" | "skip")
    }

    /// `place` is where it ran, which no other run shares.
    pub fn is_pinnable(&self, place: &str) -> bool {
        let text = self.0.concat();
        self.kind() != "skip" && text.len() <= MAX_OUTCOME_BYTES && !text.contains(place)
    }
}

pub fn for_subject<'a>(tree: &Tree, subject: &'a Subject) -> Result<Box<dyn Writer + 'a>, Refusal> {
    let declined = |why: String| {
        let reason = format!(
            "`{}` can't be called from a new test: {why}",
            subject.title()
        );
        Refusal::new(Status::Blocked, reason, BY_HAND)
    };
    let writer: Box<dyn Writer> = match subject.tongue {
        Tongue::Go => Box::new(go::Go::new(tree, subject).map_err(declined)?),
        Tongue::JavaScript => {
            Box::new(javascript::JavaScript::new(tree, subject).map_err(declined)?)
        }
        Tongue::Python => Box::new(python::Python::new(tree, subject).map_err(declined)?),
        Tongue::Rust => Box::new(rust::Rust::new(tree, subject).map_err(declined)?),
        Tongue::Shell => Box::new(shell::Shell::new(tree, subject)),
    };
    let exists = match writer.path() == subject.path {
        true => subject
            .source
            .contains(&format!("mod {} ", rust::module(subject))),
        false => tree.has("", writer.path()),
    };
    if exists {
        let reason = format!("{} already pins `{}`", writer.path(), subject.title());
        return Err(Refusal::new(
            Status::NoChange,
            reason,
            "Delete that test to record it again.",
        ));
    }
    Ok(writer)
}

fn headline(subject: &Subject) -> String {
    format!("Pins what {} does today, right or wrong.", subject.title())
}

/// The arguments for the owner's constructor, and those for the subject.
fn arguments(
    subject: &Subject,
    case: &Case,
    spell: impl Fn(&Value, &Parameter) -> String,
) -> (String, String) {
    let own = subject
        .owner
        .as_ref()
        .and_then(|it| it.built_from)
        .unwrap_or(0);
    let list = |range: std::ops::Range<usize>| {
        let given = range.filter_map(|at| Some((case[at].as_ref()?, &subject.parameters[at])));
        let spelled = given.flat_map(|(value, parameter)| match value {
            Value::List(all) if parameter.is_rest => {
                all.iter().map(|it| spell(it, parameter)).collect()
            }
            _ if parameter.by_keyword => {
                vec![format!("{}={}", parameter.name, spell(value, parameter))]
            }
            _ => vec![spell(value, parameter)],
        });
        spelled.collect::<Vec<_>>().join(", ")
    };
    (list(0..own), list(own..case.len()))
}

fn joined<T>(items: &[T], spell: impl Fn(&T) -> String) -> String {
    items.iter().map(spell).collect::<Vec<_>>().join(", ")
}

/// A string literal that reads the same in all these languages.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `to` as seen from `folder`.
fn relative(folder: &str, to: &str) -> String {
    let from: Vec<_> = folder.split('/').filter(|it| !it.is_empty()).collect();
    let to: Vec<_> = to.split('/').collect();
    let shared = from
        .iter()
        .zip(&to[..to.len() - 1])
        .take_while(|(a, b)| a == b)
        .count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}

/// Of `tests`, the one whose folder shares most with `path`, and then the least deep.
fn nearest<'a>(tests: impl Iterator<Item = &'a str>, path: &str) -> Option<&'a str> {
    let shared = |it: &str| {
        it.split('/')
            .zip(path.split('/'))
            .take_while(|(a, b)| a == b)
            .count()
    };
    tests.min_by_key(|it| (std::cmp::Reverse(shared(it)), it.matches('/').count()))
}
