//! Grammars that are behind their languages. Where one fails, it is given the text again with the
//! newer syntax written in older forms of the same length. Names are read from the original.

use std::sync::LazyLock;

use recut_index::word_offsets;
use regex::{Captures, Regex};
use tree_sitter::Language;

use crate::syntax;

pub struct Grammar {
    pub language: Language,
    pub in_older_forms: Option<fn(&str) -> String>,
}

impl<L: Into<Language>> From<L> for Grammar {
    fn from(language: L) -> Self {
        Self {
            language: language.into(),
            in_older_forms: None,
        }
    }
}

pub fn go() -> Grammar {
    Grammar {
        in_older_forms: Some(new_of_value_as_call),
        ..tree_sitter_go::LANGUAGE.into()
    }
}

pub fn rust() -> Grammar {
    Grammar {
        in_older_forms: Some(without_safety_qualifiers),
        ..tree_sitter_rust::LANGUAGE.into()
    }
}

/// Go 1.26 has `new(1 + 2)`, but the grammar wants a type after that name.
fn new_of_value_as_call(text: &str) -> String {
    let mut older = text.to_owned();
    for at in word_offsets(text, "new") {
        let rest = text[at + "new".len()..].trim_start();
        let mut depth = 0;
        let end = rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth <= 0
        });
        let takes_type = end.is_some_and(|end| {
            let sample = format!(
                "package p\nvar _ = new{}\n",
                &rest[..rest.ceil_char_boundary(end + 1)]
            );
            syntax::parse(tree_sitter_go::LANGUAGE, &sample).is_ok()
        });
        if rest.starts_with('(') && !takes_type {
            older.replace_range(at..at + 1, "N");
        }
    }
    older
}

/// Rust 2024 marks the items of an `extern` block `safe` or `unsafe`.
fn without_safety_qualifiers(text: &str) -> String {
    static QUALIFIED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b(?:(safe)(\s+(?:fn|static))|(unsafe)(\s+static))\b")
            .expect("the pattern is valid")
    });
    let blank = |found: &Captures| {
        let (_, [qualifier, rest]) = found.extract();
        " ".repeat(qualifier.len()) + rest
    };
    QUALIFIED.replace_all(text, blank).into_owned()
}
