//! Pairs the parts of two shapes, and lists the smallest parts that differ.

use recut_index::shape::Shape;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::similarity::Bag;

/// Parts less alike than this are different code, not two versions of the same.
const ALIKE: f64 = 0.5;
/// With more pairs than this to weigh, parts are paired only by name or by skeleton.
const MAX_PAIRS: usize = 20_000;

/// A part that was removed, added or replaced.
#[derive(Clone, Copy)]
pub struct Difference<'a> {
    pub old: Option<&'a Shape>,
    pub new: Option<&'a Shape>,
    pub old_parent: &'a Shape,
    pub new_parent: &'a Shape,
    /// Where it is, or would be, in the new file.
    pub at: u32,
}

pub fn differences<'a>(old: &'a Shape, new: &'a Shape) -> Vec<Difference<'a>> {
    let mut all = Vec::new();
    descend(old, new, &mut all);
    all.sort_by_key(|it| it.at);
    all
}

/// The children that have no equal on the other side. Each comes with the number of its hunk.
fn unmatched<'a>(old: &'a Shape, new: &'a Shape) -> (Vec<Unmatched<'a>>, Vec<Unmatched<'a>>) {
    let digests = |it: &Shape| it.children.iter().map(|it| it.digest).collect::<Vec<_>>();
    let (mut removed, mut added, mut hunk) = (Vec::new(), Vec::new(), 0);
    for op in capture_diff_slices(Algorithm::Myers, &digests(old), &digests(new)) {
        if let DiffOp::Equal { .. } = op {
            hunk += 1;
            continue;
        }
        let next = new.children.get(op.new_range().start);
        let at = next.map_or(new.span.end.saturating_sub(1), |it| it.span.start);
        let loose = |shape| Unmatched { shape, hunk, at };
        removed.extend(old.children[op.old_range()].iter().map(loose));
        added.extend(new.children[op.new_range()].iter().map(loose));
    }
    (removed, added)
}

#[derive(Clone, Copy)]
struct Unmatched<'a> {
    shape: &'a Shape,
    hunk: usize,
    at: u32,
}

fn descend<'a>(old: &'a Shape, new: &'a Shape, all: &mut Vec<Difference<'a>>) {
    let difference = |one: Option<&'a Shape>, other: Option<&'a Shape>, at| Difference {
        old: one,
        new: other,
        old_parent: old,
        new_parent: new,
        at,
    };
    let pair = |one: &'a Shape, other: &'a Shape, all: &mut Vec<_>| match one.label == other.label {
        _ if one.digest == other.digest => {}
        true if !one.is_token() => descend(one, other, all),
        _ => all.push(difference(Some(one), Some(other), other.span.start)),
    };
    let is_reordered = |one: &Shape| one.floats() && new.children.iter().any(|it| it == one);
    let side_by_side = || old.children.iter().zip(&new.children);
    if old.skeleton == new.skeleton
        && old.children.len() == new.children.len()
        && !side_by_side().any(|(one, other)| one.digest != other.digest && is_reordered(one))
    {
        return side_by_side().for_each(|(one, other)| pair(one, other, all));
    }
    let (removed, added) = unmatched(old, new);
    let (mut is_removed, mut is_added) = (vec![true; removed.len()], vec![true; added.len()]);
    for (from, to) in ranked_pairs(&removed, &added) {
        if is_removed[from] && is_added[to] {
            (is_removed[from], is_added[to]) = (false, false);
            pair(removed[from].shape, added[to].shape, all);
        }
    }
    let gone = removed.iter().zip(is_removed).filter(|it| it.1);
    all.extend(gone.map(|(it, _)| difference(Some(it.shape), None, it.at)));
    let come = added.iter().zip(is_added).filter(|it| it.1);
    all.extend(come.map(|(it, _)| difference(None, Some(it.shape), it.shape.span.start)));
}

/// The pairs that may be one part, likeliest first.
fn ranked_pairs(removed: &[Unmatched], added: &[Unmatched]) -> Vec<(usize, usize)> {
    let weighs = removed.len() * added.len() <= MAX_PAIRS;
    let bags = |all: &[Unmatched]| -> Vec<_> {
        let bag = |it: &Unmatched| weighs.then(|| Bag::of(it.shape.tokens()));
        all.iter().map(bag).collect()
    };
    let (old_bags, new_bags) = (bags(removed), bags(added));
    let is_alone = |all: &[Unmatched], hunk| all.iter().filter(|it| it.hunk == hunk).count() == 1;
    let mut ranked = Vec::new();
    for (from, one) in removed.iter().enumerate() {
        for (to, other) in added.iter().enumerate() {
            let (a, b) = (one.shape, other.shape);
            let are_named = !a.name.is_empty() && !b.name.is_empty();
            if one.hunk != other.hunk && !are_named {
                continue;
            }
            let bags = old_bags[from].as_ref().zip(new_bags[to].as_ref());
            let similarity = bags.map_or(0.0, |(a, b)| a.similarity(b));
            let is_same_kind = a.label == b.label || (a.is_token() && a.class == b.class);
            let score = match () {
                _ if are_named && a.name == b.name => 3.0 + similarity,
                _ if a.skeleton == b.skeleton => 2.0 + similarity,
                _ if is_same_kind && similarity >= ALIKE => 1.0 + similarity,
                _ if are_named || !weighs => continue,
                _ if is_alone(removed, one.hunk) && is_alone(added, other.hunk) => 0.0,
                _ => continue,
            };
            ranked.push((score, from, to));
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, from, to)| (from, to)).collect()
}
