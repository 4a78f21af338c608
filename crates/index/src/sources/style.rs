//! A file's layout: its indentation, its line ends, and what belongs with a span of it.

use crate::facts::Text;
use recut_model::Span;

use super::File;
use crate::facts::TextKind;

impl File {
    pub fn line_start(&self, offset: u32) -> u32 {
        let start = self
            .lines()
            .line_span(&self.text, self.line(offset))
            .unwrap_or_default()
            .start;
        if start == 0 && self.text.starts_with('\u{feff}') {
            3.min(offset)
        } else {
            start
        }
    }

    /// The comments and strings that start in a span.
    pub fn texts_in(&self, span: Span) -> &[Text] {
        let before = |offset| (self.facts.texts).partition_point(|text| text.span.start < offset);
        &self.facts.texts[before(span.start)..before(span.end.max(span.start))]
    }

    /// The pieces of a span that aren't comments.
    pub fn code_in(&self, span: Span) -> impl Iterator<Item = &str> {
        let comments = self
            .texts_in(span)
            .iter()
            .filter(|it| it.kind == TextKind::Comment);
        let ends = comments.map(|it| it.span).chain([Span::at(span.end)]);
        ends.scan(span.start, |from, comment| {
            let piece = Span::new(*from, comment.start).of(&self.text);
            *from = comment.end.max(*from);
            Some(piece)
        })
    }

    /// Whether a span holds only spaces and comments.
    pub fn is_blank(&self, span: Span) -> bool {
        self.code_in(span).all(|it| it.trim().is_empty())
    }

    /// Whether a comment speaks for the file or to a tool, not of what follows it.
    pub fn speaks_for_file(&self, comment: Span) -> bool {
        const MARKS: &str = "#!/ #endregion #region -*- Copyright SPDX- @license";
        let own = self
            .language
            .iter()
            .flat_map(|it| it.descriptor().file_comments);
        let text = comment.of(&self.text);
        MARKS
            .split(' ')
            .chain(own.copied())
            .any(|it| text.contains(it))
            || (self.line(comment.start) <= 2 && text.contains("coding"))
    }

    /// The white space that starts the line of `offset`.
    pub fn indentation(&self, offset: u32) -> &str {
        let line = &self.text[self.line_start(offset) as usize..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// The commonest step by which it indents, if it indents at all.
    pub fn indent_unit(&self) -> Option<&str> {
        let lines = self
            .text
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('*'));
        let margins: Vec<_> = lines
            .take(2_000)
            .map(|line| &line[..line.len() - line.trim_start().len()])
            .collect();
        let steps = margins
            .windows(2)
            .filter_map(|pair| pair[1].strip_prefix(pair[0]));
        let steps: Vec<_> = steps.filter(|step| !step.is_empty()).collect();
        let candidates = ["        ", "   ", "  ", "    ", "\t"].into_iter();
        let counted =
            candidates.map(|unit| (steps.iter().filter(|step| **step == unit).count(), unit));
        counted
            .max_by_key(|(count, _)| *count)
            .filter(|(count, _)| *count > 0)
            .map(|(_, unit)| unit)
    }

    pub fn newline(&self) -> &'static str {
        let is_crlf = self.text.matches("\r\n").count() * 2 > self.text.matches('\n').count();
        if is_crlf { "\r\n" } else { "\n" }
    }

    /// `span` with the comments on the lines directly above it, and one that ends its last line.
    pub fn with_comments(&self, span: Span) -> Span {
        let comment_at = |offset| {
            self.facts
                .text_at(offset)
                .filter(|text| text.kind == TextKind::Comment)
        };
        let starts_line = |offset: u32| {
            Span::new(self.line_start(offset), offset)
                .of(&self.text)
                .trim()
                .is_empty()
        };
        let mut start = span.start;
        while starts_line(start) {
            let end = self.text[..start as usize].trim_end().len() as u32;
            let above = end
                .checked_sub(1)
                .filter(|&last| self.line(last) + 1 == self.line(start))
                .and_then(comment_at);
            match above.filter(|comment| {
                starts_line(comment.span.start) && !comment.span.of(&self.text).starts_with("#!")
            }) {
                Some(comment) => start = comment.span.start,
                None => break,
            }
        }
        let rest = &self.text[span.end as usize..];
        let next = span.end + (rest.len() - rest.trim_start_matches([' ', '\t']).len()) as u32;
        let trailing = comment_at(next).map(|comment| {
            comment.span.start + comment.span.of(&self.text).trim_end().len() as u32
        });
        Span::new(start, trailing.unwrap_or(span.end))
    }

    /// The text of a span without its comments, and with one space for each run of white space.
    pub fn code(&self, span: Span) -> String {
        let is_code = |at: usize| {
            self.facts
                .text_at(span.start + at as u32)
                .is_none_or(|it| it.kind != TextKind::Comment)
        };
        let letters = span
            .of(&self.text)
            .char_indices()
            .map(|(at, it)| if is_code(at) { it } else { ' ' });
        letters
            .collect::<String>()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// What to delete so that `span` leaves no empty line, nor two gaps side by side.
    pub fn whole_lines(&self, span: Span) -> Span {
        let start = self.line_start(span.start);
        let (before, after) = (
            &self.text[..start as usize],
            &self.text[span.end as usize..],
        );
        let line_end = after.find('\n').map_or(after.len(), |at| at + 1);
        if !Span::new(start, span.start)
            .of(&self.text)
            .trim()
            .is_empty()
            || !after[..line_end].trim().is_empty()
        {
            let spaces = after.len() - after.trim_start_matches([' ', '\t']).len();
            return Span::new(span.start, span.end + spaces as u32);
        }
        let is_blank = |line: &&str| line.trim().is_empty();
        let rest = &after[line_end..];
        let below: usize = rest
            .split_inclusive('\n')
            .take_while(is_blank)
            .map(str::len)
            .sum();
        let above: usize = before
            .split_inclusive('\n')
            .rev()
            .take_while(is_blank)
            .map(str::len)
            .sum();
        let end = span.end + line_end as u32;
        let ends_block = rest.trim_start().is_empty() || rest.trim_start().starts_with('}');
        let starts_block = before.trim_start_matches('\u{feff}').is_empty()
            || before.trim_end().ends_with(['{', ':']);
        match (ends_block, starts_block) {
            (true, _) => Span::new(start - above as u32, end),
            (_, true) => Span::new(start, end + below as u32),
            _ if above <= below => Span::new(start - above as u32, end),
            _ => Span::new(start, end + below as u32),
        }
    }
}
