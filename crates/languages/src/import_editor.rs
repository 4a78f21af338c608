//! What the languages share in writing imports: whole statements, and the lists inside them.

use std::collections::BTreeMap;

use recut_index::linking::{Entry, ImportEdits, Relinking, TopLevel};
use recut_index::{Code, File, FileId};
use recut_model::Span;

/// Each statement, with the indexes of its entries.
pub fn statements(top: &TopLevel) -> BTreeMap<Span, Vec<usize>> {
    let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, entry) in top.entries.iter().enumerate() {
        all.entry(entry.statement).or_default().push(index);
    }
    all
}

/// Whether an entry comes before all the file's other code.
pub fn is_leading(top: &TopLevel, entry: &Entry) -> bool {
    top.items
        .first()
        .is_none_or(|first| entry.span.start < first.span.start)
}

/// The end of the comments that open a file, unless they touch the code at `first`.
pub fn opening_comments_end(file: &File, first: u32) -> u32 {
    let own = file.with_comments(Span::at(first)).start;
    let comments = Span::new(own, first).of(&file.text).to_lowercase();
    let own_marks = file
        .language
        .iter()
        .flat_map(|it| it.descriptor().file_comments);
    let mut marks = ["copyright", "licen", "coding:"].iter().chain(own_marks);
    let end = if marks.any(|it| comments.contains(it)) {
        first
    } else {
        own
    };
    file.text[..end as usize].trim_end().len() as u32
}

#[derive(Default)]
struct Around {
    above: Vec<String>,
    below: Vec<String>,
    is_deleted: bool,
}

/// Collects edits to one file's statements. An empty line among those added is a blank line.
pub struct Editor<'f> {
    file: &'f File,
    around: BTreeMap<Span, Around>,
    rewrite: ImportEdits,
}

impl<'f> Editor<'f> {
    pub fn new(file: &'f File) -> Self {
        Self {
            file,
            around: BTreeMap::new(),
            rewrite: ImportEdits::default(),
        }
    }

    pub fn replace(&mut self, span: Span, text: impl Into<Code>) {
        let margin = self.file.indentation(span.start);
        self.rewrite
            .edits
            .push((span, text.into().indented(margin)));
    }

    pub fn delete(&mut self, statement: Span) {
        self.around.entry(statement).or_default().is_deleted = true;
    }

    pub fn above(&mut self, statement: Span, line: String) {
        self.around.entry(statement).or_default().above.push(line);
    }

    pub fn below(&mut self, statement: Span, line: String) {
        self.around.entry(statement).or_default().below.push(line);
    }

    /// Puts a line among `peers`, each with its section and its key there. Sections are parted by
    /// a blank line. False if there are no peers.
    pub fn insert<K: Ord>(
        &mut self,
        peers: &[(Span, u8, K)],
        section: u8,
        key: K,
        line: String,
    ) -> bool {
        let mut alike = peers.iter().filter(|it| it.1 == section);
        let earlier = alike.clone().rfind(|it| it.2 <= key);
        let earlier_section = peers.iter().rfind(|it| it.1 < section);
        match (earlier, alike.next(), earlier_section, peers.first()) {
            (Some(earlier), ..) => self.below(earlier.0, line),
            (_, Some(first), ..) => self.above(first.0, line),
            (.., Some(earlier), _) => {
                let below = &mut self.around.entry(earlier.0).or_default().below;
                below.extend((!below.iter().any(String::is_empty)).then(String::new));
                below.push(line);
            }
            (.., Some(first)) => {
                let above = &mut self.around.entry(first.0).or_default().above;
                match above.iter().position(String::is_empty) {
                    Some(blank) => above.insert(blank, line),
                    None => _ = above.splice(..0, [line, String::new()]),
                }
            }
            (.., None) => return false,
        }
        true
    }

    /// Whether the statement goes, and nothing takes its place.
    pub fn is_gone(&self, statement: Span) -> bool {
        (self.around.get(&statement))
            .is_some_and(|it| it.is_deleted && it.above.is_empty() && it.below.is_empty())
    }

    /// Writes the first imports of a file, after its header. `gap` parts them from its code.
    pub fn open(&mut self, header_end: u32, lines: &str, gap: &str) {
        let text = &self.file.text;
        let rest = &text[header_end as usize..];
        let code_start =
            (text.len() - rest.trim_start_matches('\u{feff}').trim_start().len()) as u32;
        let has_header = !text[..header_end as usize]
            .trim_start_matches('\u{feff}')
            .is_empty();
        match (has_header, code_start as usize == text.len()) {
            (true, _) => self.replace(Span::at(header_end), format!("\n\n{lines}")),
            (false, true) => self.replace(Span::at(0), lines),
            (false, false) => self.replace(Span::at(code_start), format!("{lines}{gap}")),
        }
    }

    /// Edits a list with commas, of which at least one entry stays. New ones keep it sorted.
    pub fn list(&mut self, entries: &[(Span, bool)], added: &[String]) {
        let (file, text) = (self.file, &*self.file.text);
        let starts_line = |span: Span| {
            text[file.line_start(span.start) as usize..span.start as usize]
                .trim()
                .is_empty()
        };
        let line_rest = |span: Span| {
            text[span.end as usize..]
                .split_inclusive('\n')
                .next()
                .unwrap_or_default()
        };
        let is_alone = |span: Span| {
            let rest = line_rest(span).trim().trim_start_matches(',').trim_start();
            starts_line(span)
                && (rest.is_empty() || rest.starts_with('#') || rest.starts_with("//"))
        };
        for (index, &(span, _)) in entries.iter().enumerate().filter(|(_, it)| it.1) {
            let gone = if is_alone(span) && line_rest(span).trim_start().starts_with(',') {
                Span::new(
                    self.file.line_start(span.start),
                    span.end + line_rest(span).len() as u32,
                )
            } else if entries[index + 1..].iter().any(|it| !it.1) {
                Span::new(span.start, entries[index + 1].0.start)
            } else {
                Span::new(
                    entries[index.saturating_sub(1)].0.end.min(span.start),
                    span.end,
                )
            };
            self.rewrite.edits.push((gone, Code::default()));
        }
        let kept: Vec<_> = entries.iter().filter(|it| !it.1).map(|it| it.0).collect();
        let key = |name: &str| name.trim_start_matches("type ").to_lowercase();
        let is_sorted = kept.is_sorted_by_key(|it| key(it.of(text)));
        let mut added = added.to_vec();
        added.sort_by_key(|it| key(it));
        for name in added {
            let later = kept
                .iter()
                .find(|it| is_sorted && key(it.of(text)) > key(&name));
            let Some(&near) = later.or(kept.last()) else {
                continue;
            };
            let separator = if is_alone(near) { ",\n" } else { ", " };
            match later {
                Some(_) => self.replace(Span::at(near.start), format!("{name}{separator}")),
                None => self.replace(Span::at(near.end), format!("{separator}{name}")),
            }
        }
    }

    pub fn finish(mut self) -> ImportEdits {
        for (statement, around) in std::mem::take(&mut self.around) {
            let commented = self.file.with_comments(statement);
            let whole = Span::new(statement.start, commented.end);
            if around.is_deleted {
                let lines = [around.above, around.below].concat().join("\n");
                match lines.trim_matches('\n') {
                    "" => self.rewrite.deleted.push(whole),
                    lines => self.replace(whole, lines),
                }
                continue;
            }
            if !around.above.is_empty() {
                let is_first = self.file.text[..commented.start as usize].trim().len()
                    <= '\u{feff}'.len_utf8();
                let start = if is_first {
                    statement.start
                } else {
                    commented.start
                };
                self.replace(Span::at(start), format!("{}\n", around.above.join("\n")));
            }
            if !around.below.is_empty() {
                // The indentation that counts is that of the statement's first line.
                let own = self.file.indentation(statement.start);
                let lines = Code::from(format!("\n{}", around.below.join("\n")));
                self.rewrite
                    .edits
                    .push((Span::at(whole.end), lines.indented(own)));
            }
        }
        self.rewrite
    }

    pub fn finish_into(self, file: FileId, relinking: &mut Relinking) {
        let rewrite = self.finish();
        relinking.add(file, rewrite);
    }
}

/// The edits that write the imports of a file that doesn't exist yet.
pub fn fresh(lines: String) -> ImportEdits {
    ImportEdits {
        edits: Vec::from_iter((!lines.is_empty()).then(|| (Span::at(0), lines.into()))),
        ..ImportEdits::default()
    }
}

/// Whether a test at `to` is still where its runner looks: under the folder of tests that it is in
/// now, or else under the same top-level folder.
pub fn stays_with_tests(from: &str, to: &str) -> bool {
    let is_for_tests = |it: &&str| {
        matches!(
            crate::paths::file_name(it),
            "test" | "tests" | "spec" | "e2e"
        )
    };
    let folders = || crate::paths::ancestors(from).filter(|it| !it.is_empty());
    let scope = folders().filter(is_for_tests).last().or(folders().last());
    crate::paths::is_within(to, scope.unwrap_or_default())
}
