//! Finds a name as a whole word.

use std::fmt;

use aho_corasick::AhoCorasick;
use unicode_normalization::UnicodeNormalization;

/// `$` is left out: where it is part of a name, the facts say so.
pub fn is_word_char(character: char) -> bool {
    character == '_' || unicode_ident::is_xid_continue(character)
}

fn stands_alone(text: &str, start: usize, end: usize) -> bool {
    let (before, word) = (&text[..start], &text[start..end]);
    // In "a\nname" the `n` belongs to the escape.
    let after_escape = matches!(before.as_bytes(), [.., b'\\', b'n' | b't' | b'r']);
    let joins_before = word.starts_with(is_word_char) && before.ends_with(is_word_char);
    let joins_after = word.ends_with(is_word_char) && text[end..].starts_with(is_word_char);
    (after_escape || !joins_before) && !joins_after
}

pub fn has_word(text: &str, word: &str) -> bool {
    word_offsets(text, word).next().is_some()
}

/// The offsets at which `word` stands in `text` as a whole word.
pub fn word_offsets<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let all = memchr::memmem::find_iter(text.as_bytes(), word.as_bytes());
    all.filter(move |&at| !word.is_empty() && stands_alone(text, at, at + word.len()))
}

/// Several words, searched for at once.
pub struct Words {
    words: Vec<String>,
    ignore_case: bool,
    searcher: Option<AhoCorasick>,
}

impl fmt::Debug for Words {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (&self.words, self.ignore_case).fmt(formatter)
    }
}

impl Words {
    pub fn new<S: AsRef<str>>(words: &[S], ignore_case: bool) -> Self {
        let words = words.iter().map(S::as_ref).filter(|word| !word.is_empty());
        let mut words: Vec<_> = words.map(str::to_owned).collect();
        // Some languages take `é` and `e` with an accent after it for the same.
        for word in words.clone().iter().filter(|it| !it.is_ascii()) {
            for form in [word.nfc().collect(), word.nfd().collect()] {
                if !words.contains(&form) {
                    words.push(form);
                }
            }
        }
        let mut builder = AhoCorasick::builder();
        let searcher = builder.ascii_case_insensitive(ignore_case).build(&words);
        Self {
            words,
            ignore_case,
            searcher: searcher.ok(),
        }
    }

    pub fn spellings(&self) -> &[String] {
        &self.words
    }

    pub fn find_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = std::ops::Range<usize>> {
        // The plain search is several times quicker than the overlapping one, and most files fail it.
        let searchers = self
            .searcher
            .iter()
            .filter(move |searcher| searcher.is_match(text));
        let found = searchers.flat_map(move |searcher| searcher.find_overlapping_iter(text));
        let ranges = found.map(|found| found.range());
        ranges.filter(move |range| stands_alone(text, range.start, range.end))
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.find_in(text).next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_found() {
        let text = r#"sum sums _sum ésum $sum a.sum "x\nsum""#;
        let expected = [0, 21, 27, 35];
        assert_eq!(word_offsets(text, "sum").collect::<Vec<_>>(), expected);
        let words = Words::new(&["SUM"], true);
        assert!(words.find_in(text).map(|range| range.start).eq(expected));
    }
}
