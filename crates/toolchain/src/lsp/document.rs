//! A file as a server is shown it, and positions in it.
//!
//! Servers disagree on whether a byte order mark is a character and whether a lone CR ends a line.
//! They are shown a text with neither, so that every position has one meaning.

use recut_index::Descriptor;
use std::fs;
use std::path::Path;

use recut_model::{LineIndex, MAX_FILE_BYTES, Span};
use serde::{Deserialize, Serialize};

/// Both are 0-based.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    line: u32,
    character: u32,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[default]
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

impl Encoding {
    fn width(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}

pub struct Document {
    pub text: String,
    /// Whether `text` differs from the file, so that a server that read the file may count otherwise.
    pub altered: bool,
    mark_bytes: u32,
    lines: LineIndex,
}

impl Document {
    /// `None` unless it is a regular UTF-8 file within the size limit.
    pub fn read(path: &Path, language: &Descriptor) -> Option<Self> {
        path.metadata()
            .ok()
            .filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
        Some(Self::new(
            &fs::read_to_string(path).ok()?,
            language.tools.lone_cr_ends_line,
        ))
    }

    pub fn new(on_disk: &str, lone_cr_ends_line: bool) -> Self {
        let unmarked = on_disk.strip_prefix('\u{feff}').unwrap_or(on_disk);
        let mut text = unmarked.to_owned();
        for (at, _) in unmarked.match_indices('\r') {
            if !unmarked[at..].starts_with("\r\n") {
                text.replace_range(at..=at, if lone_cr_ends_line { "\n" } else { " " });
            }
        }
        Self {
            altered: text != on_disk,
            mark_bytes: (on_disk.len() - unmarked.len()) as u32,
            lines: LineIndex::new(&text),
            text,
        }
    }

    /// `None` if `offset` is not on a character of the text.
    pub fn position(&self, offset: u32, encoding: Encoding) -> Option<Position> {
        let offset = offset.checked_sub(self.mark_bytes)?;
        let line = self.lines.line(offset);
        let start = self.lines.line_span(&self.text, line)?.start;
        let before = self.text.get(start as usize..offset as usize)?;
        Some(Position {
            line: line - 1,
            character: before
                .chars()
                .map(|character| encoding.width(character))
                .sum(),
        })
    }

    /// `None` if `position` is off the text or inside a character.
    pub fn offset(&self, position: Position, encoding: Encoding) -> Option<u32> {
        let line: Span = self
            .lines
            .line_span(&self.text, position.line.checked_add(1)?)?;
        let (mut offset, mut units) = (line.start, 0);
        let mut characters = line.of(&self.text).chars();
        while units < position.character {
            let character = characters.next()?;
            units += encoding.width(character);
            offset += character.len_utf8() as u32;
        }
        (units == position.character).then_some(offset + self.mark_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\u{feff}a\r\nb\r😀é x";

    #[test]
    fn each_encoding_counts_its_own_units() {
        let document = Document::new(TEXT, true);
        let x = TEXT.len() as u32 - 1;
        for (encoding, character) in [
            (Encoding::Utf8, 7),
            (Encoding::Utf16, 4),
            (Encoding::Utf32, 3),
        ] {
            let position = Position { line: 2, character };
            assert_eq!(document.position(x, encoding), Some(position));
            assert_eq!(document.offset(position, encoding), Some(x));
        }
    }

    #[test]
    fn a_lone_cr_keeps_its_meaning_and_its_length() {
        assert_eq!(Document::new(TEXT, true).text, "a\r\nb\n😀é x");
        assert_eq!(Document::new(TEXT, false).text, "a\r\nb 😀é x");
    }

    #[test]
    fn places_off_the_text_do_not_convert() {
        let document = Document::new(TEXT, true);
        for offset in [0, 9, 1000] {
            assert_eq!(document.position(offset, Encoding::Utf16), None);
        }
        for (line, character) in [(2, 1), (2, 6), (3, 0), (u32::MAX, 0)] {
            assert_eq!(
                document.offset(Position { line, character }, Encoding::Utf16),
                None
            );
        }
    }
}
