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
    let gaps = old
        .windows(2)
        .map(|pair| Span::new(pair[0].end, pair[1].start));
    let mut gaps = gaps.chain([
        Span::new(inside.start, first.start),
        Span::new(last.end, inside.end),
    ]);
    if let Some(gap) = gaps.find(|&gap| {
        unit.text(gap)
            .contains(|c: char| c != ',' && !c.is_whitespace())
    }) {
        let reason = "a comment in this list would be parted from what it describes";
        return Err(unit.blocked(gap, reason, "Move the comment out of the list first."));
    }
    let is_one_per_line = old.iter().all(|item| {
        unit.source().line_start(item.start) + unit.source().indentation(item.start).len() as u32
            == item.start
    });
    let mut new = new.into_iter();
    let mut replacements: Vec<_> = old.iter().copied().zip(new.by_ref()).collect();
    let kept = replacements.len();
    if kept < old.len() {
        replacements.push((Span::new(old[kept - 1].end, last.end), Code::default()));
    }
    let separator = if is_one_per_line { ",\n" } else { ", " };
    replacements.push((
        Span::at(last.end),
        new.fold(Code::default(), |all, item| code![all, separator, item]),
    ));
    let whole = Span::new(first.start, last.end);
    Ok((
        whole,
        Code::copied(unit.program, unit.file, whole, &replacements),
    ))
}
