//! Whether a request asks for a change of structure, or for a new architecture.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Intent {
    Structural,
    Architecture,
}

/// In lower case, with single spaces for hyphens.
const ARCHITECTURE: &[&str] = &[
    "architecture improvement",
    "architectural improvement",
    "improve architecture",
    "improve the architecture",
    "improve our architecture",
    "rearchitect",
    "re architect",
    "module boundar",
    "deep module",
    "deeper module",
    "redesign",
    "responsibility split",
    "split responsibilit",
    "split the responsibilit",
    "testability at seams",
    "testability at the seams",
    "アーキテクチャ改善",
    "アーキテクチャの改善",
    "アーキテクチャを改善",
    "設計見直し",
    "設計の見直し",
    "設計を見直",
    "モジュール整理",
    "モジュールの整理",
    "モジュールを整理",
    "境界の見直し",
    "境界を見直",
    "責務分離",
    "責務の分離",
    "責務を分離",
];
const STRUCTURAL: &[&str] = &[
    "dedupe",
    "deduplicate",
    "extract",
    "clarify",
    "inline",
    "rename",
    "shallow move",
    "重複",
    "抽出",
];
const DENIALS: &[&str] = &["no", "not", "don't", "dont", "never", "without", "avoid"];

impl Intent {
    /// A request that has the triggers of both, or of neither, is structural.
    pub fn of(request: &str) -> Self {
        let lower = request.to_lowercase().replace(['-', '_'], " ");
        let text = lower.split_whitespace().collect::<Vec<_>>().join(" ");
        let asks_for = |trigger: &&str| {
            text.match_indices(trigger).any(|(at, _)| {
                let clause = text[..at].rsplit([',', '.', ';', ':']).next();
                let words = clause.unwrap_or_default().split_whitespace();
                !words.rev().take(3).any(|it| DENIALS.contains(&it))
            })
        };
        match ARCHITECTURE.iter().any(asks_for) && !STRUCTURAL.iter().any(asks_for) {
            true => Self::Architecture,
            false => Self::Structural,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Intent;

    #[test]
    fn only_an_unmixed_trigger_asks_for_architecture() {
        for request in [
            "Architecture improvement for billing",
            "look at the module-boundaries",
            "make this a deep module",
            "redesign the importer",
            "responsibility split, please",
            "testability at seams",
            "アーキテクチャ改善",
            "設計見直しをお願いします",
            "モジュール整理",
            "境界の見直し",
            "責務分離して",
        ] {
            assert_eq!(Intent::of(request), Intent::Architecture, "{request}");
        }
        for request in [
            "",
            "tidy this up",
            "dedupe the parsers",
            "extract a helper at the module boundary",
            "tidy it, but don't redesign anything",
            "重複を整理",
        ] {
            assert_eq!(Intent::of(request), Intent::Structural, "{request}");
        }
    }
}
