//! The parser, and what it is given in place of syntax that is newer than it.

use recut_index::word_offsets;

use crate::syntax::{self, Grammar};

pub fn grammar() -> Grammar {
    Grammar {
        in_older_forms: Some(new_of_value_as_call),
        ..tree_sitter_go::LANGUAGE.into()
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
