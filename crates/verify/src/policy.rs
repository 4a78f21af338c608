//! What a team lets a refactoring touch and do: the `[verify]` table of `recut.toml`.

use recut_architecture::Pattern;
use recut_model::{Refusal, Status};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Tier;

/// Paths are files, folders or globs, from the root.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub max_tier: Tier,
    /// If there are any, every changed file must be in one.
    pub allow: Vec<String>,
    /// No changed file may be in one.
    pub deny: Vec<String>,
    /// The task's own paths, which narrow `allow`. They come from the caller, never from a file.
    #[serde(skip)]
    pub scope: Vec<String>,
    /// A change here needs a person's approval.
    pub sensitive: Vec<String>,
    pub max_files: Option<usize>,
    pub allow_deletion: bool,
    pub allow_lint_only: bool,
    pub allow_api_changes: bool,
    /// Documents that map requirements to tests, by naming the tests.
    pub specs: Vec<String>,
}

impl Default for Policy {
    fn default() -> Self {
        let specs = [".asdd/**/*.md", "specs/**/*.md", "**/requirements.md"];
        Self {
            max_tier: Tier::O2,
            allow: Vec::new(),
            deny: Vec::new(),
            scope: Vec::new(),
            sensitive: Vec::new(),
            max_files: None,
            allow_deletion: true,
            allow_lint_only: false,
            allow_api_changes: false,
            specs: specs.map(str::to_owned).into(),
        }
    }
}

/// One of a policy's lists of paths.
pub(crate) struct Paths(Vec<Pattern>);

impl Paths {
    pub fn new(setting: &str, written: &[String]) -> Result<Self, Refusal> {
        let patterns: Result<_, String> = written.iter().map(|it| Pattern::new(it)).collect();
        patterns.map(Self).map_err(|mistake| {
            Refusal::new(
                Status::InvalidArgs,
                format!("in `{setting}`, {mistake}"),
                "Give a file, a folder or a glob, from the repository's root.",
            )
        })
    }

    /// The first pattern that holds the path, as it was written.
    pub fn holder(&self, path: &str) -> Option<&str> {
        let found = self.0.iter().find(|it| it.matches(path));
        found.map(|it| it.written.as_str())
    }

    /// An empty list sets no bounds.
    pub fn excludes(&self, path: &str) -> bool {
        !self.0.is_empty() && self.holder(path).is_none()
    }
}
