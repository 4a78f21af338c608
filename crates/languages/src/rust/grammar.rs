//! The parser, and what it is given in place of syntax that is newer than it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::syntax::Grammar;

pub fn grammar() -> Grammar {
    Grammar {
        in_older_forms: Some(without_safety_qualifiers),
        ..tree_sitter_rust::LANGUAGE.into()
    }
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
