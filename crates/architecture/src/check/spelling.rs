//! The words of an identifier, and putting other words in their place.

use std::ops::Range;

/// The words of a name in any case style, each with its offset: `HTTPServer2` has three.
pub fn words(name: &str) -> Vec<(usize, &str)> {
    let letters: Vec<_> = name.char_indices().collect();
    let mut words = Vec::new();
    let mut start = None;
    for (index, &(at, letter)) in letters.iter().enumerate() {
        let ahead = |steps: usize| letters.get(index + steps).map(|&(_, letter)| letter);
        // The `s` of `IDs` is a plural, and begins no word with the `D`.
        let is_plural = ahead(1) == Some('s') && !ahead(2).is_some_and(char::is_lowercase);
        let opens_word = ahead(1).is_some_and(char::is_lowercase) && !is_plural;
        let begins = index.checked_sub(1).is_some_and(|before| {
            let before = letters[before].1;
            before.is_numeric() != letter.is_numeric()
                || (letter.is_uppercase() && (!before.is_uppercase() || opens_word))
        });
        if begins || !letter.is_alphanumeric() {
            words.extend(start.take().map(|start| (start, &name[start..at])));
        }
        if letter.is_alphanumeric() {
            start.get_or_insert(at);
        }
    }
    words.extend(start.map(|start| (start, &name[start..])));
    words
}

/// What is left of a name without its case style.
pub fn squashed(name: &str) -> String {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

pub fn plural(word: &str) -> String {
    let is_vowel = |letter: char| "aeiou".contains(letter);
    match word.strip_suffix('y') {
        Some(stem) if !stem.ends_with(is_vowel) => format!("{stem}ies"),
        _ if ["s", "x", "z", "ch", "sh"]
            .iter()
            .any(|end| word.ends_with(end)) =>
        {
            format!("{word}es")
        }
        _ => format!("{word}s"),
    }
}

/// What stands between the words of a name. `None` where it has one word, and so doesn't say.
pub fn separator(name: &str) -> Option<&'static str> {
    let inner = name.trim_matches(|letter: char| !letter.is_alphanumeric());
    let has_hump = || {
        words(name)
            .iter()
            .skip(1)
            .any(|(_, word)| word.starts_with(char::is_uppercase))
    };
    let written = ["_", "-"].into_iter().find(|mark| inner.contains(mark));
    written.or_else(|| has_hump().then_some(""))
}

/// `name` with `term` in place of the words at `range`, in the name's own style. `usual` is the
/// separator for a name that has none to follow.
pub fn replaced(
    name: &str,
    range: Range<usize>,
    term: &str,
    is_plural: bool,
    usual: &str,
) -> String {
    let old = &name[range.clone()];
    let is_capital = old.starts_with(char::is_uppercase);
    let is_shouted = is_capital && !name.contains(char::is_lowercase);
    let mark = match separator(name) {
        Some(mark) => mark,
        None if is_shouted => "_",
        None if is_capital => "",
        None => usual,
    };
    let new = words(term);
    let spelled = new.iter().enumerate().map(|(index, (_, word))| {
        let lower = match is_plural && index + 1 == new.len() {
            true => plural(&word.to_lowercase()),
            false => word.to_lowercase(),
        };
        match is_capital || (index > 0 && mark.is_empty()) {
            _ if is_shouted => lower.to_uppercase(),
            true => capitalised(&lower),
            false => lower,
        }
    });
    // In `test_userName` the words around the alias are joined one way, and its own another.
    let is_hump = is_capital && !is_shouted && !name[..range.start].ends_with(mark);
    let joined = spelled
        .collect::<Vec<_>>()
        .join(if is_hump { "" } else { mark });
    format!("{}{joined}{}", &name[..range.start], &name[range.end..])
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}
