//! Checks one file's edits and makes them, in a single pass however long its lines are.

use std::cmp::Ordering;

use recut_model::{PlanEdit, Position, Refusal};

use crate::{invalid, mismatch};

fn range(edit: &PlanEdit) -> (Position, Position) {
    let at = |line, character| Position { line, character };
    (
        at(edit.start_line, edit.start_char),
        at(edit.end_line, edit.end_char),
    )
}

/// In the order of the text, each with its index. Insertions at one place keep the plan's order.
fn in_order(edits: &[PlanEdit]) -> Vec<(usize, &PlanEdit)> {
    let mut sorted: Vec<_> = edits.iter().enumerate().collect();
    sorted.sort_by_key(|(_, edit)| range(edit));
    sorted
}

pub(crate) fn check_ranges(edits: &[PlanEdit]) -> Result<(), String> {
    let mut previous = None;
    for (index, edit) in in_order(edits) {
        let (start, end) = range(edit);
        if start.line == 0 {
            return Err(format!("edits[{index}].startLine: lines count from 1"));
        }
        if end < start {
            return Err(format!("edits[{index}]: ends before it starts"));
        }
        if let Some((other, other_end)) = previous
            && start < other_end
        {
            return Err(format!("edits[{index}]: overlaps edits[{other}]"));
        }
        previous = Some((index, end));
    }
    Ok(())
}

/// `text` with `edits` made. They have passed [`check_ranges`].
pub(crate) fn apply(path: &str, text: &str, edits: &[PlanEdit]) -> Result<String, Refusal> {
    let mut cursor = Cursor {
        path,
        rest: text,
        line: 1,
        character: 0,
    };
    let mut result = String::with_capacity(text.len());
    for (_, edit) in in_order(edits) {
        let (start, end) = range(edit);
        result.push_str(cursor.advance_to(start)?);
        let found = cursor.advance_to(end)?;
        if found != edit.before {
            return Err(mismatch(format!(
                "{path}:{} has {:?} where the plan expects {:?}",
                start.line,
                shortened(found),
                shortened(&edit.before)
            )));
        }
        result.push_str(&edit.after);
    }
    result.push_str(cursor.rest);
    Ok(result)
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

struct Cursor<'a> {
    path: &'a str,
    rest: &'a str,
    line: u32,
    character: u32,
}

impl<'a> Cursor<'a> {
    /// Returns the text that it passed over.
    fn advance_to(&mut self, target: Position) -> Result<&'a str, Refusal> {
        let (path, Position { line, character }) = (self.path, target);
        let missing = || mismatch(format!("{path} has no line {line}, character {character}"));
        let mut length = 0;
        while self.line < line {
            length += self.rest[length..].find('\n').ok_or_else(missing)? + 1;
            (self.line, self.character) = (self.line + 1, 0);
        }
        let mut ahead = self.rest[length..].chars().take_while(|&c| c != '\n');
        loop {
            match self.character.cmp(&character) {
                Ordering::Equal => break,
                Ordering::Greater => {
                    return Err(invalid(format!(
                        "an edit at {path}:{line}, character {character}, splits a surrogate pair"
                    )));
                }
                Ordering::Less => {
                    let next = ahead.next().ok_or_else(missing)?;
                    length += next.len_utf8();
                    self.character += next.len_utf16() as u32;
                }
            }
        }
        let (passed, rest) = self.rest.split_at(length);
        self.rest = rest;
        Ok(passed)
    }
}
