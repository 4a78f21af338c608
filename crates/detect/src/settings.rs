//! `[detect]` in `recut.toml`. A key is its variable's name, less the detector's prefix.
//!
//! Nothing here says where a token is sent, since the repository writes this file.

use recut_index::Sources;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Error;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub refactor: Refactor,
    pub docs_updater: DocsUpdater,
    pub changelog: Changelog,
    pub ci_sweeper: CiSweeper,
    pub tech_debt: TechDebt,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Refactor {
    pub scan_globs: Option<Vec<String>>,
    pub dup_min_lines: Option<u32>,
    pub oversized_file_lines: Option<u32>,
    pub oversized_function_lines: Option<u32>,
    pub max_hints: Option<u32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DocsUpdater {
    pub doc_globs: Option<Vec<String>>,
    pub docs_root: Option<String>,
    pub extra_files: Option<Vec<String>>,
    pub site_config: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Changelog {
    pub file: Option<String>,
    pub max_commits: Option<u32>,
    pub merge_commits: Option<bool>,
    pub repository: Option<String>,
    pub repository_url: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CiSweeper {
    pub head_branch: Option<String>,
    pub scan_branch_run_limit: Option<u32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TechDebt {
    pub scan_globs: Option<Vec<String>>,
    pub stale_days: Option<u32>,
    pub churn_window: Option<String>,
    pub churn_min: Option<u32>,
    pub churn_top: Option<u32>,
    pub eol_modules: Option<Vec<String>>,
    pub max_signals: Option<u32>,
}

impl Settings {
    pub fn read(sources: &Sources) -> Result<Self, Error> {
        let file = recut_architecture::Settings::read(sources)?;
        Ok(file.section("detect")?.unwrap_or_default())
    }
}
