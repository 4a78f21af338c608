//! From a name's words to its text, in the style of its file.

use recut_index::word_offsets;

use crate::builtin::naming::Name;
use crate::builtin::passage::{Passage, Text};

pub fn joined(words: &[String], is_snake_case: bool) -> String {
    if is_snake_case {
        return words.join("_");
    }
    let capital = |word: &String| {
        let mut letters = word.chars();
        (letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters))
        .collect::<String>()
    };
    let rest = words.iter().skip(1).map(capital);
    words.first().cloned().into_iter().chain(rest).collect()
}

/// The first of `names` that is free, as a helper for these passages would be written.
pub fn spelled(passages: &[Passage], names: &[Name]) -> Option<(String, u32)> {
    let home = passages.first()?.text;
    let backend = home.program.language(home.id).backend()?;
    let files: Vec<_> = passages.iter().map(|it| it.text.id).collect();
    // Without the mark, the module would publish one more name.
    let is_marked =
        home.program.language(home.id).id() == "python" && files.iter().all(|it| *it == home.id);
    let is_free = |(name, _): &(String, u32)| {
        let is_in = |text: &Text| {
            let mut hits = word_offsets(&text.file.text, name);
            hits.any(|at| text.file.facts.text_at(at as u32).is_none())
        };
        !passages.iter().any(|it| is_in(it.text)) && backend.reject_function_name(name).is_none()
    };
    let written = |it: &Name| {
        let name = joined(&it.words, home.semantics.is_snake_case);
        match is_marked {
            true => (format!("_{name}"), it.fit),
            false => (backend.helper_name(home.program, &files, &name), it.fit),
        }
    };
    names.iter().map(written).find(is_free)
}
