use crate::Span;

const EXCERPT_CHARS: usize = 120;

/// A place as plans spell it: a 1-based line and a 0-based UTF-16 character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

/// Converts between byte offsets and lines. Only `\n` ends a line, and a byte order mark is the
/// first character of line 1. Every method takes the text that the index was built from.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<u32>,
}

/// The 1-based line of one offset, where an index isn't worth making.
pub fn line_at(text: &str, offset: usize) -> u32 {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() as u32 + 1
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        Self {
            starts: std::iter::once(0).chain(later).collect(),
        }
    }

    /// The 1-based line that holds `offset`.
    pub fn line(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    /// The span of a 1-based line, without its `\n`.
    pub fn line_span(&self, text: &str, line: u32) -> Option<Span> {
        let start = *self.starts.get(line.checked_sub(1)? as usize)?;
        let next = self.starts.get(line as usize);
        Some(Span::new(start, next.map_or(text.len() as u32, |n| n - 1)))
    }

    pub fn position(&self, text: &str, offset: u32) -> Position {
        let line = self.line(offset);
        let before = Span::new(self.starts[line as usize - 1], offset).of(text);
        Position {
            line,
            character: before.encode_utf16().count() as u32,
        }
    }

    /// `None` past the end of the line or the text, or in the middle of a surrogate pair.
    pub fn offset(&self, text: &str, position: Position) -> Option<u32> {
        let line = self.line_span(text, position.line)?;
        let mut units = 0;
        for (at, character) in line.of(text).char_indices() {
            if units >= position.character {
                return (units == position.character).then_some(line.start + at as u32);
            }
            units += character.len_utf16() as u32;
        }
        (units == position.character).then_some(line.end)
    }

    /// The 1-based column of `offset` as an editor shows it: in characters, the BOM aside.
    pub fn column(&self, text: &str, offset: u32) -> u32 {
        let start = self.starts[self.line(offset) as usize - 1];
        let before = Span::new(start, offset).of(text);
        before.trim_start_matches('\u{feff}').chars().count() as u32 + 1
    }

    /// The line around `offset`, trimmed, and cut to a length that suits a reply.
    pub fn excerpt(&self, text: &str, offset: u32) -> String {
        let line = self.line_span(text, self.line(offset)).unwrap_or_default();
        let reach = EXCERPT_CHARS * 2 / 3;
        let from = (offset as usize).saturating_sub(reach);
        let from = text.ceil_char_boundary(from.max(line.start as usize));
        let rest = text.get(from..line.end as usize).unwrap_or_default();
        let rest = rest.trim_start_matches('\u{feff}').trim();
        let mut excerpt = String::from(if from > line.start as usize {
            "…"
        } else {
            ""
        });
        excerpt.extend(rest.chars().take(EXCERPT_CHARS));
        if rest.chars().nth(EXCERPT_CHARS).is_some() {
            excerpt.push('…');
        }
        excerpt
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_boundary_survives_a_round_trip() {
        let text = "\u{feff}a😀b\r\n\nétat";
        let index = LineIndex::new(text);
        for at in (0..=text.len()).filter(|&at| text.is_char_boundary(at)) {
            let position = index.position(text, at as u32);
            assert_eq!(index.offset(text, position), Some(at as u32));
        }
    }

    #[test]
    fn positions_off_the_text_have_no_offset() {
        let text = "😀\nx";
        let index = LineIndex::new(text);
        for (line, character) in [(0, 0), (1, 1), (1, 3), (2, 2), (3, 0)] {
            assert_eq!(index.offset(text, Position { line, character }), None);
        }
    }

    #[test]
    fn an_excerpt_of_a_long_line_shows_the_place() {
        let text = format!("{0}needle{0}", "é".repeat(500));
        let excerpt = LineIndex::new(&text).excerpt(&text, 1000);
        assert!(excerpt.contains("needle") && excerpt.chars().count() < 130);
    }
}
