//! The `[gates]` table of `recut.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use globset::{GlobBuilder, GlobMatcher};
use recut_index::Sources;
use recut_model::{Refusal, Status};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::GateKind;
use crate::stacks::NAMES;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Seconds for each command.
    pub timeout: NonZeroU32,
    /// How often a gate with newly failing tests runs again.
    pub retries: u8,
    pub skip: Vec<String>,
    pub coverage: bool,
    /// The percentage of changed lines that a strong net reaches.
    pub strong_coverage: u8,
    /// Plans even where that may reach a remote backend or a provider's service.
    pub terraform_plan: bool,
    pub env: BTreeMap<String, String>,
    /// More arguments for the gates that are found, by name.
    pub args: BTreeMap<String, Vec<String>>,
    pub commands: BTreeMap<String, Custom>,
    /// Files that may change though no gate loads or compiles them.
    #[schemars(with = "Vec<String>")]
    pub unchecked: Vec<Pattern>,
}

/// A gate of the project's own. It replaces a found gate of the same name.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Custom {
    /// For `sh -c`.
    pub run: String,
    #[serde(default)]
    pub kind: GateKind,
    #[serde(default)]
    pub folder: String,
    /// The files that it checks. Without any, it runs on every change.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub paths: Vec<Pattern>,
    /// Reports that it writes, relative to its folder.
    pub junit: Option<String>,
    pub lcov: Option<String>,
    /// It runs every test whatever fails, so an old failure hides no new one.
    #[serde(default)]
    pub exhaustive: bool,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let glob = GlobBuilder::new(&text).literal_separator(true).build()?;
        Ok(Self(glob.compile_matcher()))
    }
}

/// A pattern that names a folder takes in all that is under it.
pub fn matches(patterns: &[Pattern], path: &str) -> bool {
    let mut above = std::path::Path::new(path).ancestors();
    above.any(|path| patterns.iter().any(|pattern| pattern.0.is_match(path)))
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: const { NonZeroU32::new(600).unwrap() },
            retries: 2,
            skip: Vec::new(),
            coverage: true,
            strong_coverage: 80,
            terraform_plan: false,
            env: BTreeMap::new(),
            args: BTreeMap::new(),
            commands: BTreeMap::new(),
            unchecked: Vec::new(),
        }
    }
}

impl Settings {
    pub fn read(sources: &Sources) -> Result<Self, Refusal> {
        let all = recut_architecture::Settings::read(sources)?;
        let settings: Self = all.section("gates")?.unwrap_or_default();
        match settings.mistake() {
            Some(mistake) => Err(Refusal::new(
                Status::InvalidArgs,
                format!("recut.toml, [gates]: {mistake}"),
                "Correct the file.",
            )),
            None => Ok(settings),
        }
    }

    fn mistake(&self) -> Option<String> {
        let skipped = (self.skip.iter()).filter(|name| !self.commands.contains_key(*name));
        let mut named = skipped.chain(self.args.keys());
        if let Some(name) = named.find(|name| !NAMES.contains(&name.as_str())) {
            let known = NAMES.join(", ");
            return Some(format!("`{name}` is none of the gates, which are {known}"));
        }
        if !(1..=100).contains(&self.strong_coverage) {
            return Some("`strong_coverage` is a percentage from 1 to 100".into());
        }
        self.commands.iter().find_map(|(name, custom)| {
            let mut paths = custom
                .junit
                .iter()
                .chain(&custom.lcov)
                .chain([&custom.folder]);
            let leaves = |it: &&String| it.starts_with('/') || it.split('/').any(|it| it == "..");
            match paths.find(leaves) {
                Some(path) => Some(format!(
                    "`{name}` names {path}, which is outside its folder"
                )),
                None => (custom.run.trim().is_empty()).then(|| format!("`{name}` runs nothing")),
            }
        })
    }
}
