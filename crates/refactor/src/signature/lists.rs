//! Rewrites a comma-separated list in its own layout.

use recut_index::{Code, code};
use recut_model::{Refusal, Span};

use crate::flow::Unit;

/// The replacement that makes the list at `inside`, which holds `old`, hold `new` instead.
pub fn rewrite(
    unit: &Unit,
    inside: Span,
    old: &[Span],
    new: Vec<Code>,
) -> Result<(Span, Code), Refusal> {
    let (Some(first), Some(last), false) = (old.first(), old.last(), new.is_empty()) else {
        return Ok((inside, Code::join(new, ", ")));
    };
    let source = unit.source();
    let starts_line = |item: &Span| {
        source.line_start(item.start) + source.indentation(item.start).len() as u32 == item.start
    };
    let separator = if old.iter().all(starts_line) {
        ",\n"
    } else {
        ", "
    };
    let is_same = |span: &Span, code: &Code| {
        Code::copied(unit.program, unit.file, *span, &[]).text() == code.text()
    };
    let same = old
        .iter()
        .zip(&new)
        .take_while(|(span, code)| is_same(span, code))
        .count();
    let is_insertion = new.len() == old.len() + 1
        && old[same..]
            .iter()
            .zip(&new[same + 1..])
            .all(|(span, code)| is_same(span, code));
    let whole = Span::new(first.start, last.end);
    if is_insertion {
        let insertion = match old.get(same) {
            Some(next) => (Span::at(next.start), code![&new[same], separator]),
            None => (Span::at(last.end), code![separator, &new[same]]),
        };
        return Ok((
            whole,
            Code::copied(unit.program, unit.file, whole, &[insertion]),
        ));
    }
    require_no_comment(unit, inside, old)?;
    let mut new = new.into_iter();
    let mut replacements: Vec<_> = old.iter().copied().zip(new.by_ref()).collect();
    let kept = replacements.len();
    if kept < old.len() {
        replacements.push((Span::new(old[kept - 1].end, last.end), Code::default()));
    }
    replacements.push((
        Span::at(last.end),
        new.fold(Code::default(), |all, item| code![all, separator, item]),
    ));
    Ok((
        whole,
        Code::copied(unit.program, unit.file, whole, &replacements),
    ))
}

fn require_no_comment(unit: &Unit, inside: Span, items: &[Span]) -> Result<(), Refusal> {
    let ends = std::iter::once(inside.start).chain(items.iter().map(|item| item.end));
    let starts = items.iter().map(|item| item.start).chain([inside.end]);
    let mut gaps = ends
        .zip(starts)
        .map(|(end, start)| Span::new(end, start.max(end)));
    match gaps.find(|&gap| {
        unit.text(gap)
            .contains(|c: char| c != ',' && !c.is_whitespace())
    }) {
        Some(gap) => Err(unit.blocked(
            gap,
            "a comment in this list would be parted from what it describes",
            "Move the comment out of the list first.",
        )),
        None => Ok(()),
    }
}
