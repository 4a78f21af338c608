//! Finds the declarations in a package or a namespace without parsing every file that uses them.

use recut_index::{DeclRef, Doubt, FileId, Found, Language, Program, is_word_char, word_offsets};

use super::container;

/// A keyword that starts a declaration, and how many words after it the name may come.
pub type Heading = (&'static str, usize);

/// The words of a declaration's heading, passing over comments.
fn words_after(mut rest: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| is_word_char(c) || c == '$';
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start_matches(|c| !in_word(c) && !matches!(c, '/' | '{' | ';'));
            rest = match rest.get(..2) {
                Some("/*") => rest.split_once("*/")?.1,
                Some("//") => rest.split_once('\n')?.1,
                _ => break,
            };
        }
        let (word, after) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

fn headed<'t>(text: &'t str, headings: &[Heading]) -> Vec<&'t str> {
    let after = |&(keyword, distance): &Heading| {
        let ends = word_offsets(text, keyword).map(move |at| at + keyword.len());
        ends.flat_map(move |end| words_after(&text[end..]).take(distance))
    };
    headings.iter().flat_map(after).collect()
}

/// The files that may declare `name` under one of these headings.
pub fn files(
    program: &Program,
    language: &dyn Language,
    headings: &[Heading],
    name: &str,
) -> Vec<FileId> {
    program.files_listing(language, name, headings, headed)
}

/// A file's declarations of `name` directly in `within`.
pub fn in_file<'a>(
    program: &'a Program<'a>,
    file: FileId,
    within: &'a str,
    name: &str,
) -> impl Iterator<Item = DeclRef> + use<'a> {
    let named = program.facts(file).named(name).iter();
    let named = named.map(move |&id| DeclRef::new(file, id));
    named.filter(move |&decl| container(program, decl) == Some(within))
}

/// The repository's declarations of `name` directly in `within`, or else the prelude's.
pub fn in_container(
    program: &Program,
    language: &dyn Language,
    headings: &[Heading],
    (within, name): (&str, &str),
) -> Found {
    let files = files(program, language, headings, name);
    let mut found = Found::of(
        files
            .iter()
            .flat_map(|&file| in_file(program, file, within, name)),
    );
    if !found.exists() {
        found = Found::of(in_file(
            program,
            program.sources.prelude(language),
            within,
            name,
        ));
    }
    let is_unread = |&file: &FileId| program.file(file).problem.is_some();
    if !found.exists() && files.iter().any(is_unread) {
        found.doubt = Some(Doubt::Unresolved);
    }
    found
}

/// Whether a listing, which has a container and its types on each line, has this type.
pub fn is_listed(listing: &str, within: &str, name: &str) -> bool {
    let mut lines = listing.lines().filter_map(|line| line.split_once(' '));
    lines.any(|(container, types)| container == within && super::is_among(types, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_is_read_past_comments_and_up_to_its_body() {
        let words: Vec<_> = words_after(" /* old */ Cart // new\n<T> { int n; }").collect();
        assert_eq!(words, ["Cart", "T"]);
    }
}
