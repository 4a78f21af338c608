//! What is put into one file, and where.

use std::hash::{Hash, Hasher};

use fastrand::Rng;
use recut_index::Language;
use recut_index::facts::TextKind;
use recut_index::shape::{Class, Shape};
use rustc_hash::FxHasher;

/// What code that reads text may take for syntax.
const WORDS: &[&str] = &[
    "*", "=", "=>", "(", ")", "{", "}", "[", "]", ",", ";", ":", ".", "&", "?", "!", "'", "\"",
    "`", "async", "await", "var", "let", "const", "return", "yield", "if", "else", "static",
    "export", "import", "pub", "mut", "new", "this", "self",
];

/// Put at the end of messages. It is the same everywhere, so that copies stay copies.
pub const IN_STRING: &str = " * async var = return ) ] ;";

#[derive(Clone)]
pub struct Insertion {
    pub path: String,
    offset: usize,
    /// Of the input.
    pub line: u32,
    /// It is a line of its own, above `line`.
    pub is_above: bool,
    /// With at most one line break.
    pub text: String,
}

/// `all` are in order of offset.
pub fn insert<'a>(text: &str, all: impl IntoIterator<Item = &'a Insertion>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for insertion in all {
        result.extend([&text[done..insertion.offset], &insertion.text]);
        done = insertion.offset;
    }
    result + &text[done..]
}

/// A file that parses.
pub struct Source<'a> {
    pub path: &'a str,
    text: &'a str,
    language: &'static dyn Language,
    pub shape: Shape,
}

impl<'a> Source<'a> {
    pub fn read(path: &'a str, bytes: &'a [u8]) -> Option<Self> {
        let language = recut_languages::ALL.claiming(path)?;
        let text = str::from_utf8(bytes).ok()?;
        let shape = (language.descriptor().shapes.read)(path, text)?;
        Some(Self {
            path,
            text,
            language,
            shape,
        })
    }

    /// No word of the noise is in `call`, since a string that holds the target's name is rightly an
    /// unknown. Nothing goes inside a pinned line, where the call finds something by its place.
    pub fn noise(&self, seed: u64, call: &str, is_pinned: impl Fn(u32) -> bool) -> Vec<Insertion> {
        let is_asked = |word: &str| {
            word.starts_with(char::is_alphabetic)
                && recut_index::word_offsets(call, word).next().is_some()
        };
        let words: Vec<_> = WORDS.iter().copied().filter(|it| !is_asked(it)).collect();
        let mut all = Vec::new();
        let mut after_directive = 0;
        for token in self.shape.tokens() {
            let (start, end) = (token.span.start as usize, token.span.end as usize);
            // A directive may speak of its own line, or of the next.
            if token.class == Class::Directive {
                after_directive = self.line(end) + 1;
            }
            if self.line(start) > after_directive {
                all.extend(
                    [start, end]
                        .into_iter()
                        .filter_map(|at| self.at(at, seed, &words)),
                );
            }
        }
        let mut all = self.harmless(Vec::new(), &sorted(all));
        if !IN_STRING.split(' ').any(is_asked) {
            all.extend(self.in_messages());
        }
        all.retain(|it| it.is_above || !is_pinned(it.line));
        sorted(all)
    }

    fn line(&self, offset: usize) -> u32 {
        1 + self.text[..offset].matches('\n').count() as u32
    }

    fn insertion(&self, offset: usize, text: String) -> Insertion {
        Insertion {
            path: self.path.to_owned(),
            offset,
            line: self.line(offset),
            is_above: false,
            text,
        }
    }

    /// Something that may fit at one end of a token.
    fn at(&self, offset: usize, seed: u64, words: &[&str]) -> Option<Insertion> {
        // Each place has its own seed, so that a new case or a new token changes no other noise.
        let mut hasher = FxHasher::default();
        (seed, self.text.len(), offset).hash(&mut hasher);
        let mut rng = Rng::with_seed(hasher.finish());
        let (mark, has_blocks) = match self.language.id() {
            "python" | "shell" => ("#", false),
            "terraform" => ("#", true),
            "sql" => ("--", true),
            _ => ("//", true),
        };
        let end = if self.text.contains('\r') {
            "\r\n"
        } else {
            "\n"
        };
        let before = self.text[..offset].rsplit(['\n', '\u{feff}']).next()?;
        let after = self.text[offset..].lines().next().unwrap_or_default();
        let indent = &before[..before.len() - before.trim_start().len()];
        let said = [(); 4].map(|()| words[rng.usize(..words.len())]).join(" ");
        if before.trim().is_empty() {
            let above =
                self.insertion(offset - before.len(), format!("{indent}{mark} {said}{end}"));
            return (rng.u8(..4) == 0).then_some(Insertion {
                is_above: true,
                ..above
            });
        }
        let may_break = before
            .trim_end()
            .ends_with(['(', '[', ',', '=', '+', '&', '|'])
            || after.starts_with('.');
        let text = match rng.u8(..12) {
            0..3 if after.is_empty() => format!(" {mark} {said}"),
            0 if has_blocks => format!(" /* {said} */ "),
            0 if before.ends_with(' ') => format!("\\{end}{indent}    "),
            1 | 2 if may_break => format!("{end}{indent}    "),
            3 if may_break => format!(" {mark} {said}{end}{indent}    "),
            _ => return None,
        };
        Some(self.insertion(offset, text))
    }

    /// `kept`, with those of `more` that leave the syntax tree as it is.
    fn harmless(&self, kept: Vec<Insertion>, more: &[Insertion]) -> Vec<Insertion> {
        let all = [&kept, more].concat();
        let shape = (self.language.descriptor().shapes.read)(self.path, &insert(self.text, &all));
        match more.len() {
            _ if shape.as_ref() == Some(&self.shape) => all,
            0 | 1 => kept,
            count => {
                let (first, rest) = more.split_at(count / 2);
                self.harmless(self.harmless(kept, first), rest)
            }
        }
    }

    /// The sentences that are only shown, whose words therefore mean nothing to the program.
    fn in_messages(&self) -> Vec<Insertion> {
        let facts = self.language.lower(self.path, self.text);
        let texts = facts.iter().flat_map(|it| &it.texts);
        let shown =
            texts.filter(|it| it.kind == TextKind::Shown && it.span.of(self.text).contains(' '));
        let ends = shown.map(|it| it.span.end as usize);
        let quoted = ends.filter(|&end| self.text[end..].starts_with('"'));
        quoted
            .map(|end| self.insertion(end, IN_STRING.to_owned()))
            .collect()
    }
}

fn sorted(mut all: Vec<Insertion>) -> Vec<Insertion> {
    all.sort_by_key(|it| it.offset);
    all.dedup_by_key(|it| it.offset);
    all
}
