//! `[loop]` and `[heal]` in `recut.toml`. They are read from the base branch, so that only what
//! has been merged counts.

use std::path::Path;

use recut_model::Refusal;
use recut_workflow::Planner;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Purpose;
use crate::forge::Audience;
use crate::healing::Healing;

const HEALING_LABEL: &str = "self-healing";

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Files, folders or globs. Empty allows all that `[improve]` and `[verify]` do.
    pub allow: Vec<String>,
    /// Changes that may be proposed or rejected in one UTC day.
    pub daily_budget: u32,
    pub max_open: usize,
    pub max_failures: u32,
    /// A shell command that installs what the gates need.
    pub setup: Option<String>,
    labels: Vec<String>,
    reviewers: Vec<String>,
    #[serde(skip)]
    pub healing: Option<Healing>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            allow: Vec::new(),
            daily_budget: 3,
            max_open: 1,
            max_failures: 3,
            setup: None,
            labels: Vec::new(),
            reviewers: Vec::new(),
            healing: None,
        }
    }
}

impl Settings {
    pub fn read(root: &Path, purpose: &Purpose) -> Result<Self, Refusal> {
        let file = recut_architecture::Settings::read(&Planner::new(root, false).sources())?;
        let mut settings: Self = file.section("loop")?.unwrap_or_default();
        if let Purpose::Heal(_) = purpose {
            let healing: Healing = file.section("heal")?.unwrap_or_default();
            healing.check()?;
            settings.labels.push(HEALING_LABEL.to_owned());
            settings.reviewers.clone_from(&healing.reviewers);
            settings.max_open = healing.max_open;
            settings.healing = Some(healing);
        }
        Ok(settings)
    }

    pub fn audience(&self) -> Audience<'_> {
        Audience {
            labels: &self.labels,
            reviewers: &self.reviewers,
        }
    }
}
