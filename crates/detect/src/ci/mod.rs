//! The ci-sweeper detector: the jobs that failed in GitHub Actions, each with a likely cause.

mod log;
mod target;

use recut_index::Sources;
use recut_toolchain::{GitHub, GitHubError};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::Notes;
use crate::settings::Settings;
use crate::{Cap, Error, Report, Request, Scope, axis};
pub use log::FailureType;
use target::{Target, Wanted};

const RUN_LIMIT: &str = "SCAN_BRANCH_RUN_LIMIT";
const LOG_BYTES: usize = 2 << 20;
/// A matrix has at most 256 jobs, and a run few matrices.
const MAX_JOBS: usize = 5_000;

#[derive(Debug, Default, Serialize)]
pub struct Sweep {
    pub repository: String,
    pub runs_scanned: usize,
    /// Newest first.
    pub failures: Vec<Failure>,
    pub ignored: Vec<Ignored>,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub workflow_name: String,
    pub workflow_run_id: String,
    pub workflow_path: String,
    pub head_branch: String,
    pub head_sha: String,
    /// Empty where the run failed before any job.
    pub job_name: String,
    pub job_url: String,
    pub run_url: String,
    pub failure_type: FailureType,
    pub log_excerpt: String,
    /// A later run of the workflow on this branch passed.
    pub passed_since: bool,
}

/// A run that didn't pass, and isn't among the failures.
#[derive(Debug, Serialize)]
pub struct Ignored {
    pub workflow_name: String,
    pub workflow_run_id: String,
    pub head_branch: String,
    pub run_url: String,
    pub reason: String,
}

#[derive(Deserialize)]
struct Run {
    id: u64,
    name: Option<String>,
    workflow_id: Option<u64>,
    #[serde(default)]
    path: String,
    head_branch: Option<String>,
    head_sha: String,
    conclusion: Option<String>,
    #[serde(default)]
    html_url: String,
}

#[derive(Default, Deserialize)]
struct Job {
    id: u64,
    name: String,
    html_url: Option<String>,
    conclusion: Option<String>,
    #[serde(default)]
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    name: String,
    conclusion: Option<String>,
}

fn is_failure(conclusion: &Option<String>) -> bool {
    matches!(
        conclusion.as_deref(),
        Some("failure" | "timed_out" | "startup_failure")
    )
}

fn read<T: for<'a> Deserialize<'a>>(reply: Value) -> Result<T, GitHubError> {
    let unusable = "GitHub's reply lacks a run's or a job's fields. Check GITHUB_API_URL.";
    serde_json::from_value(reply).map_err(|_| GitHubError::Invalid(unusable.to_owned()))
}

impl From<GitHubError> for Error {
    fn from(error: GitHubError) -> Self {
        Self::new(error.to_string())
    }
}

pub fn ci_failures(sources: &Sources, request: &Request) -> Result<Report<Sweep>, Error> {
    let (mut notes, file) = (Notes::default(), Settings::read(sources)?.ci_sweeper);
    let range = axis::range(sources, request, &mut notes)?;
    if request.scope == Scope::Staged {
        axis::warn_of_no_op(&mut notes, "ci-sweeper", "CI runs");
        return Ok(notes.report(request, true, Sweep::default()));
    }
    let limit = request
        .number(RUN_LIMIT)?
        .or(file.scan_branch_run_limit)
        .unwrap_or(100) as usize;
    let target = Target::of(sources, request, file.head_branch)?;
    let mut sweeper = Sweeper {
        github: &target.github,
        base: ["repos", &target.owner, &target.name, "actions"],
        notes,
        stopped: None,
    };
    let (runs, named_job) = match &target.wanted {
        Wanted::Run { id, job } => (vec![sweeper.run(*id)?], *job),
        Wanted::Branch(branch) => (sweeper.runs(branch, limit)?, None),
    };
    // A run that the user named is evidence whatever the cursor says.
    let is_named = matches!(target.wanted, Wanted::Run { .. });
    let mut in_range = None;
    if let Some(range) = range.filter(|_| !is_named) {
        let commits = axis::history(sources)?.commits(&range.revisions(), true, None);
        let shas = commits.map_err(Error::git)?.into_iter().map(|it| it.sha);
        in_range = Some(shas.collect::<FxHashSet<_>>());
    }
    let mut sweep = Sweep {
        repository: format!("{}/{}", target.owner, target.name),
        runs_scanned: runs.len(),
        ..Sweep::default()
    };
    for (index, run) in runs.iter().enumerate() {
        let is_outside = in_range
            .as_ref()
            .is_some_and(|it| !it.contains(&run.head_sha));
        let reason = match run.conclusion.as_deref() {
            _ if is_failure(&run.conclusion) && is_outside => {
                format!("its commit isn't in {}", axis::label(request))
            }
            // Jobs may have failed in a run that goes on, or that was then cancelled.
            _ if is_failure(&run.conclusion) || is_named => {
                let failures = sweeper.failures(run, named_job, &runs, index);
                let is_empty = failures.is_empty();
                sweep.failures.extend(failures);
                if !is_empty {
                    continue;
                }
                format!(
                    "no job failed; the run's conclusion is {}",
                    run.conclusion.as_deref().unwrap_or("pending")
                )
            }
            None | Some("success" | "skipped" | "neutral") => continue,
            Some(other) => format!("its conclusion is {other}"),
        };
        sweep.ignored.push(Ignored {
            workflow_name: run.name.clone().unwrap_or_default(),
            workflow_run_id: run.id.to_string(),
            head_branch: run.head_branch.clone().unwrap_or_default(),
            run_url: run.html_url.clone(),
            reason,
        });
    }
    Ok(sweeper
        .notes
        .report(request, sweep.failures.is_empty(), sweep))
}

struct Sweeper<'a> {
    github: &'a GitHub,
    base: [&'a str; 4],
    notes: Notes,
    /// After a rate limit, further requests would only prolong it.
    stopped: Option<GitHubError>,
}

impl Sweeper<'_> {
    fn path<'a>(&'a self, rest: &[&'a str]) -> Vec<&'a str> {
        [&self.base[..], rest].concat()
    }

    fn run(&self, id: u64) -> Result<Run, Error> {
        let reply = self.github.get(&self.path(&["runs", &id.to_string()]), &[]);
        let failed = |error| Error::new(format!("run {id} wasn't read. {error}"));
        reply.and_then(read).map_err(failed)
    }

    fn runs(&mut self, branch: &str, limit: usize) -> Result<Vec<Run>, Error> {
        let query = [("branch", branch), ("exclude_pull_requests", "true")];
        let most = if limit == 0 { usize::MAX } else { limit };
        let listed =
            self.github
                .list(&self.path(&["runs"]), &query, Some("workflow_runs"), most)?;
        if listed.has_more {
            self.notes.hit(Cap {
                field: "runs_scanned",
                variable: RUN_LIMIT,
                limit,
                total: None,
            });
        }
        if listed.items.is_empty() {
            self.notes.warn(format!(
                "the branch {branch} has no runs. Set CI_SWEEPER_HEAD_BRANCH to scan another."
            ));
        }
        let mut runs: Vec<Run> = read(listed.items.into())?;
        // A run that starts between two pages pushes another onto both.
        let mut seen = FxHashSet::default();
        runs.retain(|run| seen.insert(run.id));
        Ok(runs)
    }

    /// A detail that can't be had is a warning: the failure is still reported.
    fn detail<T>(
        &mut self,
        what: &str,
        ask: impl FnOnce(&Self) -> Result<T, GitHubError>,
    ) -> Option<T> {
        let error = match self.stopped.clone().map_or_else(|| ask(self), Err) {
            Ok(answer) => return Some(answer),
            Err(error) => error,
        };
        match error {
            GitHubError::RateLimited { .. } | GitHubError::Unreachable { .. } => {
                self.notes
                    .warn(format!("some jobs or logs weren't read. {error}"));
                self.stopped = Some(error);
            }
            _ => self.notes.warn(format!("{what} wasn't read. {error}")),
        }
        None
    }

    /// `runs` is newest first, and `run` is at `index` in it.
    fn failures(
        &mut self,
        run: &Run,
        first: Option<u64>,
        runs: &[Run],
        index: usize,
    ) -> Vec<Failure> {
        let id = run.id.to_string();
        let jobs = self.detail(&format!("the job list of run {id}"), |this| {
            let path = this.path(&["runs", &id, "jobs"]);
            read::<Vec<Job>>(
                this.github
                    .list(&path, &[], Some("jobs"), MAX_JOBS)?
                    .items
                    .into(),
            )
        });
        let mut jobs = jobs.unwrap_or_default();
        jobs.retain(|job| is_failure(&job.conclusion));
        jobs.sort_by_key(|job| Some(job.id) != first);
        let mut jobs: Vec<_> = jobs.into_iter().map(Some).collect();
        if jobs.is_empty() && is_failure(&run.conclusion) {
            jobs.push(None);
        }
        let passed = |other: &Run| {
            (other.workflow_id, &other.name) == (run.workflow_id, &run.name)
                && other.conclusion.as_deref() == Some("success")
        };
        let is_flaky = runs
            .iter()
            .any(|it| passed(it) && it.head_sha == run.head_sha);
        let failure = |job: Option<Job>| {
            let log_excerpt = self.excerpt(run, job.as_ref());
            let job = job.unwrap_or_default();
            let conclusion = job.conclusion.as_ref().or(run.conclusion.as_ref());
            Failure {
                workflow_name: run.name.clone().unwrap_or_default(),
                workflow_run_id: id.clone(),
                workflow_path: run.path.split('@').next().unwrap_or_default().to_owned(),
                head_branch: run.head_branch.clone().unwrap_or_default(),
                head_sha: run.head_sha.clone(),
                failure_type: match log::classify(&log_excerpt) {
                    FailureType::Regression if is_flaky => FailureType::Flake,
                    _ if conclusion.is_some_and(|it| it == "timed_out") => FailureType::Infra,
                    classified => classified,
                },
                job_name: job.name,
                job_url: job.html_url.unwrap_or_default(),
                run_url: run.html_url.clone(),
                log_excerpt,
                passed_since: runs[..index].iter().any(passed),
            }
        };
        jobs.into_iter().map(failure).collect()
    }

    fn excerpt(&mut self, run: &Run, job: Option<&Job>) -> String {
        let Some(job) = job else {
            let conclusion = run.conclusion.as_deref().unwrap_or_default();
            return format!("The run ended in {conclusion}, and no failed job was listed.");
        };
        let id = job.id.to_string();
        let log = self.detail(&format!("the log of job {id}"), |this| {
            this.github
                .tail(&this.path(&["jobs", &id, "logs"]), LOG_BYTES)
        });
        let step = job.steps.iter().find(|step| is_failure(&step.conclusion));
        match (log, step) {
            (Some(log), _) => log::excerpt(&log),
            (None, Some(step)) => format!("No log was read. The step `{}` failed.", step.name),
            (None, None) => "No log was read.".to_owned(),
        }
    }
}
