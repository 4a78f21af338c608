//! The detectors, and the search for one place's duplicates.

use recut_detect::{self as detect, Error, Request};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::reply::check::Format;
use crate::reply::detect::{Detected, Failed, Findings};
use crate::tool::{Effect, Outcome, Profile, Run, Tool};

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Reads)
        .command::<Detect>("detect")
        .mcp::<Detect>("detect", &[Profile::Read]),
    Tool::new(Effect::Reads)
        .command::<FindDuplicates>("duplicates")
        .mcp::<FindDuplicates>("find_duplicates", &[Profile::Read]),
];

/// Find duplicated or oversized code, affected docs, changelog entries, failed CI runs or debt
///
/// Each detector also takes variables, and a table under [detect] in recut.toml. Flags win over
/// variables, and variables over the file. An error has `"status": "error"` and exits with 1.
#[derive(clap::Args, Deserialize, JsonSchema)]
struct Detect {
    /// refactor (the default), docs-updater, changelog, ci-sweeper or tech-debt
    kind: Option<String>,
    /// all (the default), range (SINCE..HEAD) or staged (the index)
    #[arg(long)]
    scope: Option<String>,
    /// The commit that range starts after
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Only files that match; `!` excludes
    #[arg(long = "glob", value_name = "GLOB")]
    #[serde(default)]
    globs: Vec<String>,
    /// The most hints, commits, runs or signals; 0 lifts the cap
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// refactor: the fewest lines of a duplicate
    #[arg(long, value_name = "N")]
    min_lines: Option<u32>,
    /// ci-sweeper: read this run instead of the branch's
    #[arg(long, value_name = "URL")]
    run_url: Option<String>,
    /// Exit with 1 if anything is found
    #[arg(long)]
    #[serde(skip)]
    fail: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    #[serde(skip)]
    format: Format,
}

/// Find the copies of a symbol, a file or a folder, as locations for deduplicate
#[derive(clap::Args, Deserialize, JsonSchema)]
struct FindDuplicates {
    /// A symbol or a path; without one, the whole repository
    #[arg(value_name = "SYMBOL|PATH")]
    #[schemars(description = "")]
    symbol: Option<String>,
    /// A file or a folder
    #[arg(skip)]
    #[schemars(description = "")]
    path: Option<String>,
    /// The most hints; 0 lifts the cap
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// The fewest lines of a duplicate
    #[arg(long, value_name = "N")]
    min_lines: Option<u32>,
}

fn with(request: Request, variable: &str, flag: Option<impl ToString>) -> Request {
    flag.into_iter()
        .fold(request, |request, value| request.with(variable, value))
}

impl Detect {
    /// The request, with each flag in place of the variable that it stands for.
    fn request(&self, globs: Option<&str>, limit: Option<&str>) -> Result<Request, Error> {
        let mut request = Request::from_environment();
        request.scope = self.scope.as_deref().unwrap_or("all").parse()?;
        request.since = self.since.clone();
        let given_globs = Some(self.globs.join(",")).filter(|it| !it.is_empty());
        let text = |number: Option<u32>| number.map(|it| it.to_string());
        let min_lines = (self.kind() == "refactor").then_some("REFACTOR_DUP_MIN_LINES");
        let run_url = (self.kind() == "ci-sweeper").then_some("CI_SWEEPER_RUN_URL");
        let flags = [
            ("--run-url", run_url, self.run_url.clone()),
            ("--glob", globs, given_globs),
            ("--limit", limit, text(self.limit)),
            ("--min-lines", min_lines, text(self.min_lines)),
        ];
        for (flag, variable, value) in flags.into_iter().filter(|it| it.2.is_some()) {
            let unknown = || Error::new(format!("{} has no {flag}. Leave it out.", self.kind()));
            request = with(request, variable.ok_or_else(unknown)?, value);
        }
        Ok(request)
    }

    fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or("refactor")
    }

    fn detect(&self, sources: &detect::Sources) -> Result<Box<dyn Findings>, Error> {
        Ok(match self.kind() {
            "refactor" => {
                let request = self.request(Some("REFACTOR_SCAN_GLOBS"), Some("REFACTOR_MAX_HINTS"));
                Box::new(detect::refactor_hints(sources, &request?)?)
            }
            "docs-updater" => {
                let request = self.request(Some("DOCS_UPDATER_DOC_GLOBS"), None);
                Box::new(detect::docs_impact(sources, &request?)?)
            }
            "changelog" => {
                let request = self.request(None, Some("CHANGELOG_MAX_COMMITS"));
                Box::new(detect::changelog(sources, &request?)?)
            }
            "ci-sweeper" => {
                let request = self.request(None, Some("SCAN_BRANCH_RUN_LIMIT"));
                Box::new(detect::ci_failures(sources, &request?)?)
            }
            "tech-debt" => {
                let request =
                    self.request(Some("TECH_DEBT_SCAN_GLOBS"), Some("TECH_DEBT_MAX_SIGNALS"));
                Box::new(detect::tech_debt(sources, &request?)?)
            }
            other => {
                return Err(Error::new(format!(
                    "`{other}` isn't a detector. Use refactor, docs-updater, changelog, \
                     ci-sweeper or tech-debt."
                )));
            }
        })
    }
}

impl Run for Detect {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        Ok(
            match call.read(|program| Ok(self.detect(program.sources)))? {
                Ok(findings) => Box::new(Detected {
                    findings,
                    format: self.format,
                    fails_on_findings: self.fail,
                }),
                Err(error) => Box::new(Failed {
                    error,
                    scope: self.scope.unwrap_or("all".to_owned()),
                    since: self.since.unwrap_or_default(),
                }),
            },
        )
    }
}

impl Run for FindDuplicates {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        if self.symbol.is_some() && self.path.is_some() {
            return Err(crate::tool::bad_arguments(
                "give `symbol` or `path`, not both",
            ));
        }
        let request = with(
            Request::from_environment(),
            "REFACTOR_MAX_HINTS",
            self.limit,
        );
        let request = with(request, "REFACTOR_DUP_MIN_LINES", self.min_lines);
        let target = self
            .symbol
            .or(self.path)
            .map(|it| call.symbol(&call.path(&it)));
        let report =
            call.read(|program| detect::find_duplicates(program, &request, target.as_deref()))?;
        Ok(Box::new(Detected {
            findings: Box::new(report),
            format: Format::Text,
            fails_on_findings: false,
        }))
    }
}
