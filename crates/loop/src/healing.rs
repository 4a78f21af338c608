//! The gates that a change must pass when a rule, not a person, asked for it.

use std::collections::BTreeSet;

use recut_architecture::Pattern;
use recut_model::{Refusal, Status};
use recut_verify::{Code, Policy, Verdict};
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_FILES: usize = 3;
const MIN_REVIEWERS: usize = 2;

/// Words of a path that mark code which needs approval, each with what it marks.
const SENSITIVE_WORDS: [(&str, &str); 3] = [
    (
        "auth",
        "acl auth authenticate authentication authn authorisation authorization authz credential jwt login oauth oidc password permission rbac saml security sso",
    ),
    (
        "payment",
        "billing charge checkout invoice pay payment payout refund",
    ),
    (
        "data-access",
        "dal dao database datastore db migration orm persistence repositories repository sql",
    ),
];

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Healing {
    pub reviewers: Vec<String>,
    pub max_open: usize,
    approvals: Vec<Approval>,
}

/// A person's word that healing may change some sensitive code.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Approval {
    path: String,
    by: String,
}

impl Default for Healing {
    fn default() -> Self {
        Self {
            reviewers: Vec::new(),
            max_open: 3,
            approvals: Vec::new(),
        }
    }
}

fn mistake(what: &str, next: &str) -> Refusal {
    Refusal::new(
        Status::InvalidArgs,
        format!("recut.toml, [heal]: {what}"),
        next,
    )
}

impl Healing {
    pub fn check(&self) -> Result<(), Refusal> {
        let names = self
            .reviewers
            .iter()
            .map(|it| it.trim_start_matches('@').trim().to_lowercase());
        if names
            .filter(|it| !it.is_empty())
            .collect::<BTreeSet<_>>()
            .len()
            < MIN_REVIEWERS
        {
            return Err(mistake(
                "a self-healing pull request needs two reviewers",
                "Set `reviewers` to a tech lead's login and an engineer's, and merge that into the base branch.",
            ));
        }
        for approval in &self.approvals {
            let next = "Give each approval a `path`, and the approver as `by`.";
            Pattern::new(&approval.path).map_err(|why| mistake(&why, next))?;
            if approval.by.trim().is_empty() {
                return Err(mistake("an approval names nobody", next));
            }
        }
        Ok(())
    }

    pub fn tighten(policy: &mut Policy) {
        policy.max_files = Some(policy.max_files.map_or(MAX_FILES, |own| own.min(MAX_FILES)));
        policy.allow_deletion = false;
    }

    /// The approvals that a change rests on, each a file and its approver; or why it may not be proposed.
    pub fn admit<'a>(&'a self, verdict: &'a Verdict) -> Result<Vec<(&'a str, &'a str)>, String> {
        let is_green = |gates: &recut_gates::Report| {
            let has_passed =
                |it: &recut_gates::GateReport| it.result == recut_gates::GateResult::Pass;
            gates.outcome == recut_gates::Outcome::Passed && gates.gates.iter().all(has_passed)
        };
        if !verdict.gates.as_ref().is_some_and(is_green) {
            return Err("not every gate is green; `recut gate` shows which".to_owned());
        }
        let is_listed = |path: &str| {
            (verdict.findings.iter()).any(|it| it.code == Code::SensitivePath && it.file == path)
        };
        let sensitive = verdict.files.iter().filter_map(|path| {
            Some((
                path,
                sensitive_kind(path).or(is_listed(path).then_some("sensitive"))?,
            ))
        });
        let approver = |(path, kind): (&'a String, &str)| {
            let covers = |it: &&Approval| Pattern::new(&it.path).is_ok_and(|it| it.matches(path));
            match self.approvals.iter().find(covers) {
                Some(approval) => Ok((path.as_str(), approval.by.as_str())),
                None => Err(format!(
                    "{path} is {kind} code, and [[heal.approvals]] in recut.toml records no approval for it"
                )),
            }
        };
        sensitive.map(approver).collect()
    }
}

fn sensitive_kind(path: &str) -> Option<&'static str> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in path.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let is_among = |list: &str| {
        let is_listed = |word: &str| {
            list.split(' ')
                .any(|it| it == word || Some(it) == word.strip_suffix('s'))
        };
        spaced.split(|it: char| !it.is_alphabetic()).any(is_listed)
    };
    let found = SENSITIVE_WORDS.iter().find(|(_, list)| is_among(list));
    found.map(|(kind, _)| *kind)
}

#[cfg(test)]
mod tests {
    use super::sensitive_kind;

    #[test]
    fn a_whole_word_of_the_path_makes_it_sensitive() {
        let kinds = [
            ("src/auth/token.ts", Some("auth")),
            ("src/OAuth2Client.java", Some("auth")),
            ("app/refunds_test.go", Some("payment")),
            ("app/UserRepository.cs", Some("data-access")),
            ("src/author.ts", None),
            ("src/payload.rs", None),
        ];
        for (path, kind) in kinds {
            assert_eq!(sensitive_kind(path), kind, "{path}");
        }
    }
}
