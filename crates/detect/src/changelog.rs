//! The changelog detector: conventional commits, and the releases that the changelog lacks.

use recut_index::Sources;
use recut_toolchain::{Commit, History, Remote, Tag};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::report::Notes;
use crate::settings::Settings;
use crate::{Cap, Error, Report, Request, Scope, axis};

const MAX_COMMITS: &str = "CHANGELOG_MAX_COMMITS";

#[derive(Debug, Default, Serialize)]
pub struct Changelog {
    pub changelog_file: String,
    pub changelog_exists: bool,
    pub commit_range: String,
    pub repository: String,
    pub repository_url: String,
    /// Empty unless the scope is `range` and the repository's address is known.
    pub compare_url: String,
    /// Newest first.
    pub commits: Vec<Entry>,
    /// How many commits were passed over because their subject has no `type:`.
    pub unconventional: usize,
    pub releases: Vec<Release>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    pub sha: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub scope: String,
    pub breaking: bool,
    pub subject: String,
}

#[derive(Debug, Serialize)]
pub struct Release {
    pub version: String,
    pub tag: String,
    pub tag_sha: String,
    pub date: String,
    /// Those of `commits` that this release was the first to hold.
    pub commit_shas: Vec<String>,
}

pub fn changelog(sources: &Sources, request: &Request) -> Result<Report<Changelog>, Error> {
    let (mut notes, file) = (Notes::default(), Settings::read(sources)?.changelog);
    let range = axis::range(sources, request, &mut notes)?;
    let limit = request
        .number(MAX_COMMITS)?
        .or(file.max_commits)
        .unwrap_or(100) as usize;
    let with_merges = request
        .flag("CHANGELOG_MERGE_COMMITS")?
        .or(file.merge_commits)
        == Some(true);
    let path = request.text("CHANGELOG_FILE").or(file.file);
    let path = path.unwrap_or("CHANGELOG.md".to_owned());
    let history = axis::history(sources)?;
    let name = request.text("CHANGELOG_REPOSITORY").or(file.repository);
    let address = request
        .text("CHANGELOG_REPOSITORY_URL")
        .or(file.repository_url);
    let (repository, repository_url) = home(request, &history, name, address);
    let mut found = Changelog {
        changelog_exists: sources.root().join(&path).is_file(),
        changelog_file: path,
        commit_range: axis::label(request),
        repository,
        repository_url,
        ..Changelog::default()
    };
    if request.scope == Scope::Staged {
        axis::warn_of_no_op(&mut notes, "changelog", "commits");
        return Ok(notes.report(request, true, found));
    }
    let Some(head) = history.commit("HEAD") else {
        notes.warn("this branch has no commits yet.");
        return Ok(notes.report(request, true, found));
    };
    if history.is_shallow() {
        notes.warn("this clone is shallow, so older commits and releases may be missing.");
    }
    if let Some(range) = range.as_ref().filter(|_| !found.repository_url.is_empty()) {
        found.compare_url = format!("{}/compare/{}...{head}", found.repository_url, range.since);
    }
    let revisions = range.map_or(head, |range| range.revisions());
    let counts = |commit: &Commit| with_merges || commit.parents.len() < 2;
    let window = window(&history, &revisions, limit, &counts, &mut notes).map_err(Error::git)?;
    for commit in window.iter().filter(|commit| counts(commit)) {
        match entry(commit) {
            // What the changelog's own upkeep committed is no news.
            Some(entry) if entry.kind == "chore" && entry.scope == "changelog" => {}
            Some(entry) => found.commits.push(entry),
            None => found.unconventional += 1,
        }
    }
    let written = sources.find(found.changelog_file.trim_start_matches("./"));
    let written = written.map_or("", |id| sources.text(id));
    found.releases = releases(history.tags().map_err(Error::git)?, &window, &found.commits);
    found
        .releases
        .retain(|release| !has_heading(written, &release.version));
    let skip = found.commits.is_empty() && found.releases.is_empty();
    Ok(notes.report(request, skip, found))
}

/// The repository's name and web address, or empty strings.
fn home(
    request: &Request,
    history: &History,
    name: Option<String>,
    address: Option<String>,
) -> (String, String) {
    if let Some(address) = address {
        let name = name.or_else(|| Some(Remote::parse(&address)?.repository));
        return (
            name.unwrap_or_default(),
            address.trim_end_matches('/').to_owned(),
        );
    }
    let origin = history.origin_url().and_then(|url| Remote::parse(&url));
    let server = request.text("GITHUB_SERVER_URL");
    let server = server.or(origin.as_ref().map(|it| format!("https://{}", it.host)));
    let server = server.unwrap_or("https://github.com".to_owned());
    let name = name.or(request.text("GITHUB_REPOSITORY"));
    let name = name.or(origin.map(|it| it.repository));
    let address = name
        .as_ref()
        .map(|name| format!("{}/{name}", server.trim_end_matches('/')));
    (name.unwrap_or_default(), address.unwrap_or_default())
}

/// The newest `limit` commits that count, and the merges among them, which releases are traced through.
fn window(
    history: &History,
    revisions: &str,
    limit: usize,
    counts: &dyn Fn(&Commit) -> bool,
    notes: &mut Notes,
) -> Result<Vec<Commit>, String> {
    let mut asked = (limit > 0).then_some(2 * limit + 1);
    loop {
        let mut commits = history.commits(revisions, true, asked)?;
        let mut counted = (0..commits.len()).filter(|&at| counts(&commits[at]));
        if let Some(first_over) = counted.nth(limit).filter(|_| limit > 0) {
            commits.truncate(first_over);
            notes.hit(Cap {
                field: "commits",
                variable: MAX_COMMITS,
                limit,
                total: None,
            });
            return Ok(commits);
        }
        if asked != Some(commits.len()) {
            return Ok(commits);
        }
        asked = asked.map(|count| count * 4);
    }
}

/// Reads `type(scope)!: subject`, as Conventional Commits 1.0 defines it.
fn entry(commit: &Commit) -> Option<Entry> {
    let (header, subject) = commit.subject.split_once(": ")?;
    let unmarked = header.trim_end_matches('!');
    let (kind, scope) = match unmarked.split_once('(') {
        Some((kind, rest)) => (kind, rest.strip_suffix(')')?),
        None => (unmarked, ""),
    };
    let is_word = kind.starts_with(|it: char| it.is_ascii_alphabetic())
        && kind
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    let announces = |line: &str| {
        ["BREAKING CHANGE:", "BREAKING-CHANGE:"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    is_word.then(|| Entry {
        sha: commit.sha.clone(),
        kind: kind.to_lowercase(),
        scope: scope.to_owned(),
        breaking: unmarked != header || commit.body.lines().any(announces),
        subject: subject.trim().to_owned(),
    })
}

/// The version in `v1.2.3`, `1.2`, `name-v1.2.3-rc.1` or `name@1.2.3`.
fn version(tag: &str) -> Option<&str> {
    let starts = tag.match_indices(['-', '@', '/']).map(|(at, _)| at + 1);
    let rests = [0]
        .into_iter()
        .chain(starts)
        .map(|at| tag[at..].trim_start_matches(['v', 'V']));
    let is_number = |text: &str| text.starts_with(|it: char| it.is_ascii_digit());
    rests.into_iter().find(|rest| {
        let parts = rest.split_once('.');
        parts.is_some_and(|(major, rest)| major.parse::<u32>().is_ok() && is_number(rest))
    })
}

/// Newest first. `window` lists children before parents.
fn releases(tags: Vec<Tag>, window: &[Commit], entries: &[Entry]) -> Vec<Release> {
    let order: FxHashMap<_, _> = window.iter().map(|it| &it.sha).zip(0..).collect();
    let release = |tag: Tag| {
        let position: usize = *order.get(&tag.commit)?;
        let release = Release {
            version: version(&tag.name)?.to_owned(),
            tag: tag.name,
            tag_sha: tag.commit,
            date: tag.date,
            commit_shas: Vec::new(),
        };
        Some((position, release))
    };
    let mut releases: Vec<_> = tags.into_iter().filter_map(release).collect();
    releases.sort_by_key(|(position, _)| *position);
    // For each commit, the position of the oldest release that holds it.
    let mut holder = vec![None; window.len()];
    releases.iter().for_each(|&(at, _)| holder[at] = Some(at));
    for (at, commit) in window.iter().enumerate() {
        for &parent in commit.parents.iter().filter_map(|it| order.get(it)) {
            holder[parent] = holder[parent].max(holder[at]);
        }
    }
    let with_commits = |(position, mut release): (usize, Release)| {
        let held = entries
            .iter()
            .filter(|it| holder[order[&it.sha]] == Some(position));
        release.commit_shas = held.map(|it| it.sha.clone()).collect();
        release
    };
    releases.into_iter().map(with_commits).collect()
}

/// Whether a changelog has a heading such as `## [1.2.0] - 2024-01-31` or `Version 1.2.0`.
fn has_heading(changelog: &str, version: &str) -> bool {
    let headings = changelog
        .lines()
        .filter(|it| it.starts_with('#') || it.starts_with("Version "));
    let separates = |it: char| !(it.is_alphanumeric() || ".-+".contains(it));
    let mut words =
        headings.flat_map(|line| line.split("](").next().unwrap_or(line).split(separates));
    words.any(|word| word.trim_start_matches(['v', 'V']) == version)
}
