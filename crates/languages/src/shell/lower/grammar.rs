//! Gets a tree from the grammar, which knows less of the shell than scripts use. Every rewrite
//! keeps the text's length, and names are read from the original.

use std::borrow::Cow;
use std::sync::LazyLock;

use recut_index::Unreadable;
use regex::{Captures, Regex};
use tree_sitter::Tree;

use crate::syntax;

pub fn parse(path: &str, text: &str) -> Result<Tree, Unreadable> {
    let text = match path.ends_with(".bats") {
        true => Cow::Owned(text.split_inclusive('\n').map(test_as_function).collect()),
        false => Cow::Borrowed(text),
    };
    syntax::parse(tree_sitter_bash::LANGUAGE, &text)
        .or_else(|_| syntax::parse(tree_sitter_bash::LANGUAGE, &simplified(&text)))
}

/// Turns bats's `@test "..." {` into the header of a function.
fn test_as_function(line: &str) -> String {
    let is_test = line.trim_start().starts_with("@test ");
    match line.rfind(" {").filter(|_| is_test) {
        Some(brace) => format!("{}(){}", "_".repeat(brace - 2), &line[brace..]),
        None => line.to_owned(),
    }
}

/// Blanks out what the grammar trips over, where that leaves the commands and words as they were.
fn simplified(text: &str) -> String {
    static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"(?<group> \\[()])\B",
            r"(?<escape>\\[\\()<>|&;$])",
            r"\$\(\((?<sum>(?:[^()'\x22`\n]|\([^()'\x22`\n]*\))+)\)\)",
            r"\$\{[!#]?\w+\[(?<key>[^\]\[{}'\x22`\n]+)\]",
            r"\bfor \w+(?<gap> )do\b",
            r"(?<both><>)",
            r"(?m)^[ \t]*(?<pattern>[\w*?]+(?:' '[\w*?\[\]-]+)+)(?:\)| \|)",
        ];
        Regex::new(&forms.join("|")).expect("the pattern is valid")
    });
    let fillers = [
        ("group", " "),
        ("escape", "_"),
        ("sum", "0"),
        ("key", "0"),
        ("gap", ";"),
        ("both", ">"),
        ("pattern", "_"),
    ];
    let blank = |found: &Captures| {
        let (whole, mut blanked) = (found.get_match(), found[0].to_owned());
        for (part, filler) in fillers
            .iter()
            .filter_map(|(name, filler)| Some((found.name(name)?, filler)))
        {
            let start = part.start() - whole.start();
            blanked.replace_range(start..start + part.len(), &filler.repeat(part.len()));
        }
        blanked
    };
    TROUBLE.replace_all(text, blank).into_owned()
}
