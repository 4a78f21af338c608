//! Files and folders that moved.

use std::collections::BTreeSet;

use recut_index::paths;
use recut_refactor::Refactoring;

use super::{Guess, Scene};
use crate::replay::Replay;
use crate::similarity::Metric;

/// A short file is mostly imports, which a move rewrites, so the bar is low.
const ALIKE: f64 = 0.3;

/// Pairs each file that is gone with the new file that is most like it.
pub fn likely_moves(replay: &Replay, metric: &Metric) -> Vec<(String, String)> {
    let only_in = |own, other: &crate::tree::Tree| -> Vec<_> {
        let paths = replay.unequal.iter().filter(|it| other.text(it).is_none());
        paths
            .filter_map(|it| Some((it, metric.bag(own, it)?)))
            .collect()
    };
    let gone = only_in(&replay.old, &replay.new);
    let come = only_in(&replay.new, &replay.old);
    let mut ranked = Vec::new();
    for (from, old) in &gone {
        // Among many, a namesake is the only one worth weighing.
        let is_namesake = |to: &str| paths::file_name(from) == paths::file_name(to);
        let has_namesake = come.len() > 50 && come.iter().any(|(to, _)| is_namesake(to));
        for (to, new) in come.iter().filter(|it| !has_namesake || is_namesake(it.0)) {
            let score = old.similarity(new) + f64::from(is_namesake(to)) * 0.2;
            ranked.extend((score >= ALIKE).then_some((score, *from, *to)));
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut taken = BTreeSet::new();
    ranked.retain(|&(_, from, to)| {
        let is_free = !taken.contains(from) && !taken.contains(to);
        taken.extend([from, to].into_iter().filter(|_| is_free));
        is_free
    });
    let paths = ranked.into_iter();
    paths
        .map(|(_, from, to)| (from.clone(), to.clone()))
        .collect()
}

/// Whole folders first, the outermost before those in it.
pub fn moves(scene: &Scene) -> Vec<Guess> {
    let (old, new) = (&scene.replay.old.sources, &scene.replay.new.sources);
    let mut folders = BTreeSet::new();
    for (from, to) in &scene.moves {
        let (mut from, mut to) = (from.as_str(), to.as_str());
        while let Some(((a, x), (b, y))) = from.rsplit_once('/').zip(to.rsplit_once('/')) {
            if x != y || new.under(a).next().is_some() || old.under(b).next().is_some() {
                break;
            }
            (from, to) = (a, b);
            folders.insert((from, to));
        }
    }
    let files = scene.moves.iter().map(|(from, to)| (&**from, &**to));
    let guess = |(from, to): (&str, &str)| {
        let step = Refactoring::MoveFile {
            from: from.to_owned(),
            to: to.to_owned(),
        };
        Guess::new(format!("moving {from} to {to}"), from, vec![step])
    };
    folders.into_iter().chain(files).map(guess).collect()
}
