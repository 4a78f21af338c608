//! Rewrites a comma-separated list in its own layout.

use recut_index::syntax::Tree;
use recut_index::{Code, code};
use recut_model::{Refusal, Span};

/// The replacement that makes the list at `inside`, which holds `old`, hold `new` instead.
pub fn rewrite(
    tree: &Tree,
    inside: Span,
    old: &[Span],
    new: Vec<Code>,
) -> Result<(Span, Code), Refusal> {
    let (Some(first), Some(last), false) = (old.first(), old.last(), new.is_empty()) else {
        return Ok((inside, Code::join(new, ", ")));
    };
    let separator = if old.iter().all(|it| tree.starts_line(it.start)) {
        ",\n"
    } else {
        ", "
    };
    let is_same = |span: &Span, code: &Code| tree.copy(*span, &[]).reads_as(code);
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
        return Ok((whole, tree.copy(whole, &[insertion])));
    }
    require_no_comment(tree, inside, old)?;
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
    Ok((whole, tree.copy(whole, &replacements)))
}

fn require_no_comment(tree: &Tree, inside: Span, items: &[Span]) -> Result<(), Refusal> {
    let mut comments = tree.comments(inside).into_iter();
    let Some(comment) = comments.find(|&at| !items.iter().any(|it| it.covers(at))) else {
        return Ok(());
    };
    let refusal = tree.blocked(
        comment,
        "a comment in this list would be parted from what it describes",
    );
    Err(refusal.next("Move the comment out of the list first."))
}
