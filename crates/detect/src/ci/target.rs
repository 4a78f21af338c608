//! Which runs are asked for, and of which server. Nothing here connects.

use recut_index::Sources;
use recut_toolchain::{GitHub, History, Remote};

use crate::{Error, Request};

pub struct Target {
    pub github: GitHub,
    pub owner: String,
    pub name: String,
    pub wanted: Wanted,
}

pub enum Wanted {
    Run { id: u64, job: Option<u64> },
    Branch(String),
}

/// Reads `https://HOST/OWNER/NAME/actions/runs/ID`, and a `/job/ID` after it.
fn named_run(url: &str) -> Option<(Remote, Wanted)> {
    let mut remote = Remote::parse(url)?;
    let (repository, rest) = remote.repository.split_once("/actions/runs/")?;
    let parts: Vec<_> = rest.split('/').collect();
    let job = parts
        .windows(2)
        .find(|pair| matches!(pair[0], "job" | "jobs"));
    let wanted = Wanted::Run {
        id: parts[0].parse().ok()?,
        job: job.and_then(|pair| pair[1].parse().ok()),
    };
    remote.repository = repository.to_owned();
    Some((remote, wanted))
}

impl Target {
    pub fn of(sources: &Sources, request: &Request, branch: Option<String>) -> Result<Self, Error> {
        let url = request.text("CI_SWEEPER_RUN_URL");
        let named = url.as_deref().map(|url| {
            named_run(url).ok_or(Error::new(
                "the run's URL isn't one. Give it as https://HOST/OWNER/NAME/actions/runs/ID.",
            ))
        });
        let (named_remote, named) = named.transpose()?.unzip();
        let Some(token) = request.text("GH_TOKEN").or(request.text("GITHUB_TOKEN")) else {
            let instead = match &named {
                Some(Wanted::Run { id, .. }) => format!(", or read the log of run {id} yourself"),
                _ => String::new(),
            };
            return Err(Error::new(format!(
                "there is no GitHub token, so no run was read. Set GH_TOKEN or GITHUB_TOKEN to one \
                 that can read Actions{instead}."
            )));
        };
        let history = History::open(sources.root()).ok();
        let origin = || Remote::parse(&history.as_ref()?.origin_url()?);
        let (host, repository) = match (named_remote, request.text("GITHUB_REPOSITORY")) {
            (None, Some(repository)) => (None, repository),
            (remote, _) => {
                let remote = remote.or_else(origin).ok_or(Error::new(
                    "the GitHub repository isn't known. Set GITHUB_REPOSITORY to OWNER/NAME.",
                ))?;
                (Some(remote.host), remote.repository)
            }
        };
        // A host that a URL or the repository names never gets the token, nor does github.com get
        // a token that was meant for that host.
        let api = match (request.text("GITHUB_API_URL"), host) {
            (Some(api), _) => api,
            (None, Some(host)) if !matches!(host.trim_start_matches("www."), "github.com") => {
                return Err(Error::new(format!(
                    "the repository is on {host}, not github.com. Set GITHUB_API_URL to its API."
                )));
            }
            (None, _) => GitHub::PUBLIC_API.to_owned(),
        };
        let is_name = |part: &str| !part.trim_matches('.').is_empty() && !part.contains('/');
        let parts = repository
            .split_once('/')
            .filter(|(a, b)| is_name(a) && is_name(b));
        let (owner, name) = parts.ok_or(Error::new(format!(
            "`{repository}` isn't a repository. Set GITHUB_REPOSITORY to OWNER/NAME."
        )))?;
        let wanted = match (named, request.text("CI_SWEEPER_WORKFLOW_RUN_ID")) {
            (Some(named), _) => named,
            (None, Some(id)) => Wanted::Run {
                id: id.parse().map_err(|_| {
                    Error::new(format!(
                        "CI_SWEEPER_WORKFLOW_RUN_ID is `{id}`. Make it a run's number."
                    ))
                })?,
                job: None,
            },
            (None, None) => {
                let branch = request.text("CI_SWEEPER_HEAD_BRANCH").or(branch);
                let branch = branch.or_else(|| history.as_ref()?.branch());
                let of_event = || {
                    request
                        .text("GITHUB_HEAD_REF")
                        .or(request.text("GITHUB_REF_NAME"))
                };
                Wanted::Branch(branch.or_else(of_event).ok_or(Error::new(
                    "no branch is checked out. Set CI_SWEEPER_HEAD_BRANCH to the one to scan.",
                ))?)
            }
        };
        Ok(Self {
            github: GitHub::new(&api, &token)?,
            owner: owner.to_owned(),
            name: name.to_owned(),
            wanted,
        })
    }
}
