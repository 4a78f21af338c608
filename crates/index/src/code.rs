//! Source text under construction. It remembers where each copied piece came from, so that the
//! pipeline can check that it means the same where it lands, and where its lines start, so that it
//! can be indented without touching the inside of a string.

use recut_model::Span;

use crate::facts::TextKind;
use crate::{DeclRef, File, FileId, Program};

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text(String, Source),
    /// Ends a line. The next one, unless it is blank, starts with this indentation.
    Break(String),
}

/// What is known of a piece of text's meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Written,
    /// Copied from this offset of a file.
    Copied(FileId, u32),
    /// Written, and its last word must name this declaration.
    Names(DeclRef),
    /// The user's own text: it must be one argument or parameter, whose names mean something.
    Given,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code(Vec<Piece>);

impl From<&str> for Code {
    /// Each `\n` is a line break in the style of the file that the code goes to.
    fn from(text: &str) -> Self {
        let mut code = Self::default();
        for (index, line) in text.split('\n').enumerate() {
            let content = if index == 0 {
                line
            } else {
                line.trim_start_matches([' ', '\t'])
            };
            if index > 0 {
                code.0
                    .push(Piece::Break(line[..line.len() - content.len()].to_owned()));
            }
            code.push_text(content, Source::Written);
        }
        code
    }
}

impl From<String> for Code {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&String> for Code {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Code> for Code {
    fn from(code: &Code) -> Self {
        code.clone()
    }
}

/// Joins text and [`Code`] into one [`Code`].
#[macro_export]
macro_rules! code {
    ($($part:expr),* $(,)?) => { $crate::Code::default()$(.then($part))* };
}

impl Code {
    /// A name, perhaps qualified, that must mean `decl` where it lands.
    pub fn naming(text: &str, decl: DeclRef) -> Self {
        Self(vec![Piece::Text(text.to_owned(), Source::Names(decl))])
    }

    pub fn given(text: &str) -> Self {
        Self(vec![Piece::Text(text.trim().to_owned(), Source::Given)])
    }

    /// A span of a file, with some spans inside it replaced. Its lines lose the indentation of the
    /// line that it starts on. Of replacements that overlap, the one that starts first is made.
    pub fn copied(
        program: &Program,
        file: FileId,
        span: Span,
        replacements: &[(Span, Code)],
    ) -> Self {
        let source = program.file(file);
        let margin = source.indentation(span.start);
        let mut inside: Vec<_> = replacements
            .iter()
            .filter(|(at, _)| span.covers(*at))
            .collect();
        inside.sort_by_key(|(at, _)| (at.start, !at.is_empty(), std::cmp::Reverse(at.end)));
        let (mut code, mut done) = (Self::default(), span.start);
        for (at, replacement) in inside {
            if at.start >= done {
                code.copy_lines(source, file, Span::new(done, at.start), margin);
                let indentation = source.indentation(at.start);
                code = code.then(
                    replacement
                        .clone()
                        .indented(indentation.strip_prefix(margin).unwrap_or_default()),
                );
                done = at.end;
            }
        }
        code.copy_lines(source, file, Span::new(done, span.end), margin);
        code
    }

    fn copy_lines(&mut self, source: &File, file: FileId, span: Span, margin: &str) {
        let text = span.of(&source.text);
        let in_string = |at: usize| {
            let around = source.facts.text_at(span.start + at as u32);
            around.is_some_and(|text| text.kind != TextKind::Comment)
        };
        let mut done = 0;
        for (at, _) in text.match_indices('\n').filter(|(at, _)| !in_string(*at)) {
            self.push_text(
                text[done..at].trim_end_matches('\r'),
                Source::Copied(file, span.start + done as u32),
            );
            let next = &text[at + 1..];
            let indentation = &next[..next.len() - next.trim_start_matches([' ', '\t']).len()];
            self.0.push(Piece::Break(
                indentation
                    .strip_prefix(margin)
                    .unwrap_or_default()
                    .to_owned(),
            ));
            done = at + 1 + indentation.len();
        }
        self.push_text(
            &text[done..],
            Source::Copied(file, span.start + done as u32),
        );
    }

    fn push_text(&mut self, text: &str, source: Source) {
        if !text.is_empty() {
            self.0.push(Piece::Text(text.to_owned(), source));
        }
    }

    pub fn then(mut self, more: impl Into<Code>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub fn join(parts: impl IntoIterator<Item = impl Into<Code>>, separator: &str) -> Self {
        let parts = parts.into_iter().map(Into::into);
        parts
            .reduce(|all: Code, part| all.then(separator).then(part))
            .unwrap_or_default()
    }

    /// Like [`Code::join`], of the parts that aren't empty.
    pub fn join_present(parts: impl IntoIterator<Item = Code>, separator: &str) -> Self {
        Self::join(parts.into_iter().filter(|it| !it.is_empty()), separator)
    }

    pub fn lines(statements: impl IntoIterator<Item = Code>) -> Self {
        Self::join_present(statements, "\n")
    }

    /// `head(items)`.
    pub fn called(self, items: impl IntoIterator<Item = impl Into<Code>>) -> Self {
        self.then("(").then(Self::join(items, ", ")).then(")")
    }

    /// Whether it has a copy of the place where `span` starts.
    pub fn copies(&self, file: FileId, span: Span) -> bool {
        self.0.iter().any(|piece| match piece {
            Piece::Text(text, Source::Copied(from, start)) => {
                *from == file && (*start..start + text.len() as u32).contains(&span.start)
            }
            _ => false,
        })
    }

    /// Whether the two read alike, wherever they came from.
    pub fn reads_as(&self, other: &Code) -> bool {
        self.text() == other.text()
    }

    /// Whether it is one line of at most this many bytes.
    pub fn fits(&self, width: usize) -> bool {
        self.is_one_line() && self.text().len() <= width
    }

    /// Indents every line but the first.
    pub fn indented(mut self, by: &str) -> Self {
        for piece in &mut self.0 {
            if let Piece::Break(indentation) = piece {
                indentation.insert_str(0, by);
            }
        }
        self
    }

    /// The code on lines of its own, one level in: what goes between `{` and `\n}`.
    pub fn nested(self, unit: &str) -> Self {
        Self::from("\n").then(self).indented(unit)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_one_line(&self) -> bool {
        !self.0.iter().any(|piece| matches!(piece, Piece::Break(_)))
    }

    /// The text, with where in it each piece that has a source stands.
    pub fn render(&self, newline: &str) -> (String, Vec<(Span, Source)>) {
        let (mut text, mut sources) = (String::new(), Vec::new());
        for (index, piece) in self.0.iter().enumerate() {
            match piece {
                Piece::Break(indentation) => {
                    text.push_str(newline);
                    if !matches!(self.0.get(index + 1), Some(Piece::Break(_))) {
                        text.push_str(indentation);
                    }
                }
                Piece::Text(own, source) => {
                    if *source != Source::Written {
                        sources.push(((text.len()..text.len() + own.len()).into(), *source));
                    }
                    text.push_str(own);
                }
            }
        }
        (text, sources)
    }

    pub fn text(&self) -> String {
        self.render("\n").0
    }
}
