//! Pull requests on GitHub. Each step can be repeated, so a run that was killed can be finished.

use recut_model::{Refusal, Status};
use recut_toolchain::{GitHub, GitHubError, Host, Remote};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::state::{Proposal, Stage};

pub struct Forge {
    github: GitHub,
    owner: String,
    name: String,
}

#[derive(Deserialize)]
pub struct Pull {
    number: u64,
    pub html_url: String,
    state: String,
    merged_at: Option<String>,
}

/// Who is told of a pull request.
pub struct Audience<'a> {
    pub labels: &'a [String],
    /// Logins, and teams as `organisation/team`.
    pub reviewers: &'a [String],
}

impl Pull {
    pub fn stage(&self) -> Stage {
        match (self.state.as_str(), &self.merged_at) {
            (_, Some(_)) => Stage::Merged,
            ("closed", None) => Stage::Declined,
            _ => Stage::Open,
        }
    }
}

fn refusal(error: GitHubError) -> Refusal {
    let next = "Run it again once that is mended: it goes on from where it stopped.";
    Refusal::new(Status::Blocked, error.to_string(), next)
}

fn pull(reply: Value) -> Result<Pull, Refusal> {
    let unusable =
        |error| GitHubError::Invalid(format!("GitHub's pull request can't be read: {error}."));
    serde_json::from_value(reply)
        .map_err(unusable)
        .map_err(refusal)
}

pub fn token(host: &Host) -> Option<&str> {
    host.variable("GH_TOKEN").or(host.variable("GITHUB_TOKEN"))
}

impl Forge {
    /// The forge that hosts the remote. `None` without a token, or where it isn't known to be GitHub.
    pub fn find(host: &Host, remote: Option<&Remote>) -> Result<Option<Self>, Refusal> {
        // In a job over many repositories, the variable names the one that holds the workflow.
        let repository = remote
            .map(|it| &*it.repository)
            .or(host.variable("GITHUB_REPOSITORY"));
        let is_public = remote.is_some_and(|it| it.host == "github.com");
        let api = host
            .variable("GITHUB_API_URL")
            .or(is_public.then_some(GitHub::PUBLIC_API));
        let names = repository.and_then(|it| it.split_once('/'));
        let (Some(token), Some(api), Some((owner, name))) = (token(host), api, names) else {
            return Ok(None);
        };
        if remote.is_some_and(|remote| !serves(api, &remote.host)) {
            return Ok(None);
        }
        Ok(Some(Self {
            github: GitHub::new(api, token).map_err(refusal)?,
            owner: owner.to_owned(),
            name: name.to_owned(),
        }))
    }

    fn path<'a>(&'a self, rest: &[&'a str]) -> Vec<&'a str> {
        [&["repos", &self.owner, &self.name], rest].concat()
    }

    /// The newest pull request from a branch, in any state.
    pub fn pull_from(&self, branch: &str) -> Result<Option<Pull>, Refusal> {
        let head = format!("{}:{branch}", self.owner);
        let query = [("head", head.as_str()), ("state", "all")];
        let listed = self.github.list(&self.path(&["pulls"]), &query, None, 1);
        listed.map_err(refusal)?.items.pop().map(pull).transpose()
    }

    pub fn open(&self, proposal: &Proposal, base: &str) -> Result<Pull, Refusal> {
        let create = |title: &str, draft: bool| {
            let request = json!({"title": title, "head": proposal.branch, "base": base,
                "body": proposal.body, "draft": draft});
            self.github.send("POST", &self.path(&["pulls"]), &request)
        };
        let created = match create(&proposal.title, proposal.draft) {
            // Some plans have no drafts in private repositories.
            Err(GitHubError::Rejected {
                status: 422,
                message,
            }) if message.starts_with("Draft") => {
                create(&format!("Draft: {}", proposal.title), false)
            }
            other => other,
        };
        pull(created.map_err(refusal)?)
    }

    pub fn announce(&self, pull: &Pull, audience: &Audience) -> Result<(), Refusal> {
        let number = pull.number.to_string();
        let post = |path: &[&str], body: Value| {
            self.github
                .send("POST", &self.path(path), &body)
                .map_err(refusal)
        };
        if !audience.labels.is_empty() {
            post(
                &["issues", &number, "labels"],
                json!({"labels": audience.labels}),
            )?;
        }
        if !audience.reviewers.is_empty() {
            let all = audience
                .reviewers
                .iter()
                .map(|it| it.trim_start_matches('@'));
            let people: Vec<_> = all.clone().filter(|it| !it.contains('/')).collect();
            let teams: Vec<_> = all.filter_map(|it| Some(it.split_once('/')?.1)).collect();
            let request = json!({"reviewers": people, "team_reviewers": teams});
            post(&["pulls", &number, "requested_reviewers"], request)?;
        }
        Ok(())
    }
}

/// Whether an API's address belongs to the host of a remote, so that the token is meant for both.
fn serves(api: &str, host: &str) -> bool {
    let own = api.split('/').nth(2).unwrap_or_default();
    own == host || own.strip_prefix("api.") == Some(host)
}

#[cfg(test)]
mod tests {
    use super::serves;

    #[test]
    fn a_token_is_only_for_the_remote_that_its_api_serves() {
        assert!(serves("https://api.forge.example", "forge.example"));
        assert!(serves("https://forge.example/api/v3", "forge.example"));
        assert!(!serves("https://api.forge.example", "other.example"));
    }
}
