//! Rewrites a comma-separated list in its own layout. A comment goes with its item.

use recut_index::syntax::Tree;
use recut_index::{Code, code};
use recut_model::Span;

/// The replacement that makes the list at `inside`, which holds `old`, hold `new` instead.
pub fn rewrite(tree: &Tree, inside: Span, old: &[Span], new: Vec<Code>) -> (Span, Code) {
    let (Some(first), Some(last), false) = (old.first(), old.last(), new.is_empty()) else {
        return (inside, Code::join(new, ", "));
    };
    let whole = Span::new(first.start, last.end);
    let separator = if old.iter().all(|it| tree.starts_line(it.start)) {
        ",\n"
    } else {
        ", "
    };
    let is_same = |(span, code): (&Span, &Code)| tree.copy(*span, &[]).reads_as(code);
    let same = old.iter().zip(&new).take_while(|&it| is_same(it)).count();
    let mut comments = tree.comments(inside);
    // The lines of an example in documentation are comments that the items cross.
    comments.retain(|&at| !old.iter().any(|it| it.start < at.end && at.start < it.end));
    if !comments.is_empty() {
        return (inside, commented(tree, inside, old, new, &comments));
    } else if new.len() == old.len() + 1 && old[same..].iter().zip(&new[same + 1..]).all(is_same) {
        let insertion = match old.get(same) {
            Some(next) => (Span::at(next.start), code![&new[same], separator]),
            None => (Span::at(last.end), code![separator, &new[same]]),
        };
        return (whole, tree.copy(whole, &[insertion]));
    }
    let mut new = new.into_iter();
    let mut replacements: Vec<_> = old.iter().copied().zip(new.by_ref()).collect();
    let rest = Span::new(old[replacements.len() - 1].end, last.end);
    replacements.push((
        rest,
        new.fold(Code::default(), |all, item| code![all, separator, item]),
    ));
    (whole, tree.copy(whole, &replacements))
}

/// The list with each comment beside the item that it was beside: the one before it, if that is
/// on its line and no item follows there, or if no comma is between them; otherwise the next.
fn commented(tree: &Tree, inside: Span, old: &[Span], new: Vec<Code>, comments: &[Span]) -> Code {
    let line = |offset| tree.line(offset);
    let owner = |comment: Span| {
        let next = old.partition_point(|it| it.start < comment.start);
        let previous = next.checked_sub(1).filter(|&it| {
            let is_joined = tree
                .tokens(Span::new(old[it].end, comment.start), &[])
                .is_empty();
            next == old.len()
                || is_joined
                || (line(old[it].end) == line(comment.start) && tree.ends_line(comment.end))
        });
        old[previous.unwrap_or(next)]
    };
    let is_tall = line(inside.start) != line(inside.end);
    let has_last_comma = old
        .last()
        .is_some_and(|it| !tree.tokens(Span::new(it.end, inside.end), &[]).is_empty());
    let (gap, count, mut items) = (if is_tall { "\n" } else { " " }, new.len(), Vec::new());
    for (index, item) in new.iter().enumerate() {
        let own = comments
            .iter()
            .filter(|&&at| item.copies(tree.file, owner(at)));
        // A comment that ends the last line would take in a bracket that must stay there.
        let must_lead = is_tall && index + 1 == count && !has_last_comma;
        let (before, after): (Vec<Span>, Vec<_>) =
            own.partition(|&&at| must_lead || at < owner(at));
        let comma = if index + 1 < count || has_last_comma {
            ","
        } else {
            ""
        };
        let after: Code = after.iter().fold(Code::default(), |all, &at| {
            code![all, " ", tree.copy(at, &[])]
        });
        items.extend(before.iter().map(|&at| tree.copy(at, &[])));
        items.push(if is_tall {
            code![item, comma, after]
        } else {
            code![item, after, comma]
        });
    }
    match is_tall {
        true => Code::join(items, gap)
            .nested(tree.printer().indent)
            .then(if has_last_comma { "\n" } else { "" }),
        false => Code::join(items, gap),
    }
}
