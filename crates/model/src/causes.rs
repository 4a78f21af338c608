//! Unknowns by what causes them, with the likeliest to break first.

use serde::Serialize;

use crate::Uncertain;

const LEFT_BEHIND: &str = "If it is the target, it is left behind and fails when it runs.";
const BY_NAME: &str = "Code that finds the target by its name there would no longer find it.";
const UNSEEN: &str = "A use that recut can't see would be left behind.";
const SHOWN: &str = "Whatever reads or compares that text would see another name.";
/// Where the kinds go that aren't listed. Their reasons say how they could break.
const OTHERS: &str = "";

/// From the likeliest to be a real break.
const RISKS: [(&str, &str); 12] = [
    (
        "serialised_key",
        "Stored data, and programs that exchange it, would have the old key.",
    ),
    ("ambiguous unresolved_name unknown_syntax", LEFT_BEHIND),
    (OTHERS, ""),
    ("doctest", LEFT_BEHIND),
    (
        "untyped_receiver unknown_callee untyped_literal",
        LEFT_BEHIND,
    ),
    (
        "same_shape foreign_value",
        "If one value stands in for the other, their members would no longer match.",
    ),
    ("unparsed_file unreadable_file", UNSEEN),
    ("string", BY_NAME),
    (
        "unknown_base",
        "The member may override one of the base's, or start to.",
    ),
    ("escapes", BY_NAME),
    ("computed_name", BY_NAME),
    ("enumerated printed", SHOWN),
];

/// The unknowns of one kind that have one reason.
#[derive(Serialize)]
pub struct Cause<'a> {
    pub kind: &'a str,
    pub reason: &'a str,
    /// How it could break, where the reason doesn't say.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub risk: &'static str,
    pub count: usize,
    #[serde(skip)]
    pub places: Vec<&'a Uncertain>,
}

fn rank(kind: &str) -> usize {
    let position = |kind| {
        RISKS
            .iter()
            .position(|(kinds, _)| kinds.split(' ').any(|it| it == kind))
    };
    position(kind).or(position(OTHERS)).unwrap_or_default()
}

pub fn causes(unknowns: &[Uncertain]) -> Vec<Cause<'_>> {
    let mut causes: Vec<Cause> = Vec::new();
    let mut positions = std::collections::HashMap::new();
    for place in unknowns {
        let at = *positions
            .entry((&place.kind, &place.reason))
            .or_insert(causes.len());
        if at == causes.len() {
            causes.push(Cause {
                kind: &place.kind,
                reason: &place.reason,
                risk: RISKS[rank(&place.kind)].1,
                count: 0,
                places: Vec::new(),
            });
        }
        causes[at].count += 1;
        causes[at].places.push(place);
    }
    causes.sort_by_key(|it| rank(it.kind));
    causes
}
