//! A declaration's heading and comments, read from the text by rules that all languages share.

use recut_index::facts::{Decl, TextKind};
use recut_index::{DeclRef, File, Program};
use recut_model::Span;

const SIGNATURE_CHARS: usize = 240;

/// The first and last line of a span.
pub fn line_range(file: &File, span: Span) -> (u32, u32) {
    let last = span.start + span.of(&file.text).trim_end().len().saturating_sub(1) as u32;
    (file.line(span.start), file.line(last))
}

/// The text of the lines that a span touches.
pub fn whole_lines(file: &File, span: Span) -> Span {
    let text = &*file.text;
    let end = span.start + span.of(text).trim_end().len() as u32;
    let rest = &text[end as usize..];
    Span::new(
        file.line_start(span.start),
        end + rest.find('\n').unwrap_or(rest.len()) as u32,
    )
}

/// The extent, with those of the overloads or accessors that follow it directly.
pub fn full_extent(program: &Program, decl: DeclRef) -> Span {
    let (file, mut whole) = (program.file(decl.file), program.decl(decl).extent);
    let merged = program.merged_with(decl).into_iter();
    let mut others: Vec<_> = merged.map(|other| program.decl(other).extent).collect();
    others.sort();
    for &other in &others {
        if other.start >= whole.end && file.is_blank(Span::new(whole.end, other.start)) {
            whole.end = other.end;
        }
    }
    for &other in others.iter().rev() {
        if other.end <= whole.start && file.is_blank(Span::new(other.end, whole.start)) {
            whole.start = other.start;
        }
    }
    whole
}

/// The full extent, with whatever else the language counts as part of its statement.
pub fn statement(program: &Program, decl: DeclRef) -> Span {
    let extent = full_extent(program, decl);
    let own = program.language(decl.file).removal(program, decl);
    own.map_or(extent, |own| {
        Span::new(extent.start.min(own.start), extent.end.max(own.end))
    })
}

/// Where the comments that stand directly above the code at `start` begin.
pub fn comments_start(file: &File, mut start: u32) -> u32 {
    let text = &*file.text;
    for comment in file.texts_in(Span::new(0, start)).iter().rev() {
        if comment.span.start >= start {
            continue;
        }
        let own = comment.span.of(text).trim_end();
        let gap = Span::new(comment.span.start + own.len() as u32, start).of(text);
        let before = Span::new(file.line_start(comment.span.start), comment.span.start);
        let is_attached = matches!(comment.kind, TextKind::Comment | TextKind::Code)
            && gap.trim().is_empty()
            && gap.matches('\n').count() <= 1
            && before.of(text).trim().is_empty();
        // A string, or code inside a comment, is passed over: the next gap tells which it was.
        if !is_attached && comment.kind != TextKind::Comment {
            continue;
        }
        if !is_attached || file.speaks_for_file(comment.span) {
            break;
        }
        start = comment.span.start;
    }
    start
}

/// From the start of the name's line to where the body opens or the line ends.
fn heading(file: &File, decl: &Decl) -> Span {
    let text = file.text.as_bytes();
    let line = file.line_start(decl.span.start);
    let is_long_line = (decl.span.start - line) as usize > SIGNATURE_CHARS / 4;
    let start = match is_long_line {
        true => decl.extent.start.clamp(line, decl.span.start),
        false => line,
    };
    let end = decl.extent.end.max(decl.span.end);
    let mut texts = file
        .texts_in(Span::new(decl.span.end, end))
        .iter()
        .peekable();
    let (mut at, mut depth, mut last) = (decl.span.end, 0, b' ');
    while at < end {
        if let Some(skipped) = texts.next_if(|text| text.span.start <= at) {
            at = at.max(skipped.span.end);
            continue;
        }
        let (byte, rest) = (text[at as usize], &text[at as usize + 1..]);
        let opens_type =
            b":|&<,".contains(&last) || rest.starts_with(b"}") && !rest.starts_with(b"}\n");
        let goes_on = || b"<,".contains(&last) || rest.trim_ascii_start().starts_with(b">");
        match byte {
            b'{' if depth == 0 && !opens_type => break,
            b';' if depth == 0 => break,
            b'\n' if depth == 0 && !goes_on() => break,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            last = byte;
        }
        at += 1;
    }
    Span::new(start, at.min(end))
}

/// The heading on one line.
pub fn signature(file: &File, decl: &Decl) -> String {
    let code = file.code_in(heading(file, decl)).collect::<String>();
    let words: Vec<_> = code.split_whitespace().take(SIGNATURE_CHARS).collect();
    let joined = words.join(" ").replace("( ", "(").replace(", )", ")");
    let joined = joined.replace(" )", ")");
    clip(joined.trim_end_matches([':', '=', ' ']), SIGNATURE_CHARS)
}

pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((at, _)) => format!("{}…", &text[..at]),
        None => text.to_owned(),
    }
}

/// The docstring, or else the comments above, without their marks.
pub fn documentation(program: &Program, of: DeclRef) -> Option<String> {
    let (file, decl) = (program.file(of.file), program.decl(of));
    let text = &*file.text;
    let after = heading(file, decl).end;
    let first = file.texts_in(Span::new(after, decl.extent.end)).first();
    let docstring = first.filter(|first| {
        let opener = Span::new(after, first.span.start).of(text).trim();
        first.kind == TextKind::Comment && opener.ends_with(['"', '\'']) && opener.len() <= 4
    });
    let lines: Vec<_> = match docstring {
        Some(docstring) => docstring.span.of(text).lines().map(str::trim).collect(),
        None => {
            let own = program.language(of.file).removal(program, of);
            let start = file.line_start(own.unwrap_or(decl.extent).start);
            let above = Span::new(
                comments_start(file, start),
                file.line_start(decl.extent.start),
            );
            let lines = above.of(text).lines();
            let comments = lines.filter(|line| !line.trim_start().starts_with("#["));
            comments.map(without_marks).collect()
        }
    };
    Some(lines.join("\n").trim().to_owned()).filter(|doc| !doc.is_empty())
}

fn without_marks(line: &str) -> &str {
    let line = line.trim().trim_end_matches("*/");
    let marks = ["/**", "/*", "///", "//", "#:", "#", "--", "*"];
    let bare = marks.iter().find_map(|mark| line.strip_prefix(mark));
    let bare = bare.unwrap_or(line);
    bare.strip_prefix(' ').unwrap_or(bare).trim_end()
}
