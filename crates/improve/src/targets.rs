//! What there is to improve, best first.

use recut_index::paths::file_name;
use recut_languages::is_test_path;
use std::collections::BTreeSet;

use recut_architecture::{Finding, ReadyRename, Severity, check};
use recut_detect::{Hint, HintKind, Location, Request, Scope as Cursor, refactor_hints};
use recut_index::facts::Kind;
use recut_index::{DeclRef, Program};
use recut_model::{Refusal, Status, sha256};

use crate::job::Scope;
use crate::{Goal, Job, Target, TargetKind, proposal};

/// A target, with what it would take.
#[derive(Clone)]
pub struct Task {
    pub target: Target,
    pub work: Work,
    /// What a change must lessen, if it doesn't remove the target.
    pub size: u32,
}

#[derive(Clone)]
pub enum Work {
    MergeCopies,
    ShortenFunction,
    SplitFile,
    Rename(ReadyRename),
    /// Only an agent can do it. With the advice that there is.
    Manual(String),
    /// Nobody may do it here. With the reason.
    Excluded(String),
}

#[derive(Default)]
pub struct Found {
    pub tasks: Vec<Task>,
    pub warnings: Vec<String>,
}

pub fn find(program: &Program, job: &Job, scope: &Scope) -> Result<Found, Refusal> {
    match &job.goal {
        Goal::Hints => hints(program, job, scope),
        Goal::Rules(_) | Goal::Wave => violations(program, job, scope),
        Goal::Request(request) => Ok(Found {
            tasks: vec![requested(request)],
            warnings: Vec::new(),
        }),
        Goal::Architecture => proposal::tasks(program, job, scope),
        Goal::Slice(key) => {
            let mut found = proposal::tasks(program, job, scope)?;
            found.tasks.retain(|it| it.target.key == *key);
            Ok(found)
        }
    }
}

impl Target {
    pub(crate) fn new(
        kind: TargetKind,
        key: String,
        title: String,
        detail: String,
        locations: Vec<Location>,
    ) -> Self {
        Self {
            key: one_line(&key),
            title: subject(&title),
            kind,
            detail,
            locations,
        }
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.locations.iter().map(|it| it.file.as_str())
    }
}

fn one_line(text: &str) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control());
    let words: Vec<_> = words.filter(|it| !it.is_empty()).collect();
    words.join(" ")
}

/// One line that a forge shows whole, and in which it finds nobody to notify.
pub fn subject(text: &str) -> String {
    const LONGEST: usize = 72;
    let line = one_line(&text.replace(['@', '#'], ""));
    match line.char_indices().nth(LONGEST - 1) {
        Some((at, _)) if line.chars().count() > LONGEST => format!("{}…", line[..at].trim_end()),
        _ => line,
    }
}

pub fn digest(text: &str) -> String {
    sha256(text.split_whitespace().collect::<String>().as_bytes())[..8].to_owned()
}

pub fn at_line(file: &str, line: u32) -> Location {
    Location {
        file: file.to_owned(),
        start_line: line,
        end_line: line,
    }
}

fn requested(request: &str) -> Task {
    let mut letters = request.trim().chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    let (key, title) = (format!("request:{}", digest(request)), first.chain(letters));
    Task {
        target: Target::new(
            TargetKind::Request,
            key,
            title.collect(),
            request.into(),
            vec![],
        ),
        work: Work::Manual(String::new()),
        size: 0,
    }
}

/// Copies, then functions, then files: the smallest kind of change first.
pub fn hints(program: &Program, job: &Job, scope: &Scope) -> Result<Found, Refusal> {
    let mut request = Request::from_environment().with("REFACTOR_MAX_HINTS", 0);
    if job.since.is_some() {
        (request.scope, request.since) = (Cursor::Range, job.since.clone());
    }
    let report = refactor_hints(program.sources, &request)?;
    let hints = report.found.hints.iter();
    let mut tasks: Vec<_> = hints.filter_map(|it| hinted(program, it, scope)).collect();
    tasks.sort_by_key(|it| it.target.kind);
    Ok(Found {
        tasks,
        warnings: report.warnings,
    })
}

/// Tests are the net, so they are no target.
fn hinted(program: &Program, hint: &Hint, scope: &Scope) -> Option<Task> {
    let mut all = hint.locations.clone();
    all.retain(|it| !is_test_path(&it.file));
    all.sort();
    let (inside, outside): (Vec<_>, Vec<_>) = all.iter().partition(|it| scope.admits(&it.file));
    let first = *inside.first()?;
    let (path, name, lines) = (&first.file, file_name(&first.file), hint.lines);
    let (kind, key, title, detail, work) = match (hint.kind, &hint.function) {
        (HintKind::DuplicationBlock, _) if all.len() < 2 => return None,
        (HintKind::DuplicationBlock, _) => (
            TargetKind::Duplicate,
            format!(
                "duplicate:{}#{}",
                all[0].file,
                digest(&text_at(program, &all[0]))
            ),
            format!("Merge the copies in {name}"),
            format!("{} copies of {lines} lines", all.len()),
            match outside.first().filter(|_| inside.len() < 2) {
                Some(it) => Work::Excluded(format!("its copy in {} is out of scope", it.file)),
                None => Work::MergeCopies,
            },
        ),
        (HintKind::OversizedUnit, Some(function)) => {
            let function = qualified(program, first, function);
            (
                TargetKind::OversizedFunction,
                format!("function:{path}#{function}"),
                format!("Shorten {function} in {name}"),
                format!("`{function}` has {lines} lines"),
                Work::ShortenFunction,
            )
        }
        (HintKind::OversizedUnit, None) => (
            TargetKind::OversizedFile,
            format!("file:{path}"),
            format!("Split {name}"),
            format!("the file has {lines} lines"),
            Work::SplitFile,
        ),
    };
    let locations = match work {
        Work::Excluded(_) => all.clone(),
        _ => inside.into_iter().cloned().collect(),
    };
    Some(Task {
        size: lines * locations.len() as u32,
        target: Target::new(kind, key, title, detail, locations),
        work,
    })
}

fn text_at(program: &Program, at: &Location) -> String {
    let text = (program.sources.find(&at.file)).map_or("", |it| program.sources.text(it));
    let lines = text.lines().take(at.end_line as usize);
    lines.skip(at.start_line as usize - 1).collect()
}

/// A function's name after that of its type.
fn qualified(program: &Program, at: &Location, name: &str) -> String {
    let owner = || {
        let id = program.sources.find(&at.file)?;
        let file = program.file(id);
        let is_there = |it: &&_| {
            let decl: &recut_index::facts::Decl = &file.facts[**it];
            (at.start_line..=at.end_line).contains(&file.line(decl.span.start))
        };
        let decl = *file.facts.named(name).iter().find(is_there)?;
        let owner = program.decl(program.owner(DeclRef::new(id, decl))?);
        Some(match owner.kind {
            Kind::Extension => &file.facts[file.facts.head(owner.value)?].name,
            _ => &owner.name,
        })
    };
    match owner().filter(|it| !it.is_empty()) {
        Some(owner) => format!("{owner}.{name}"),
        None => name.to_owned(),
    }
}

pub fn violations(program: &Program, job: &Job, scope: &Scope) -> Result<Found, Refusal> {
    let report = check(program)?;
    let mut warnings: Vec<_> = (report.warnings.iter())
        .map(|it| format!("{}: {}", it.file, it.note))
        .collect();
    let is_asked = matches!(job.goal, Goal::Rules(_) | Goal::Wave);
    if is_asked && report.state == recut_architecture::State::NotConfigured {
        warnings.push("the repository has no rules, so none is broken".to_owned());
    }
    let mut findings = report.findings;
    if job.goal != Goal::Wave {
        findings.extend(report.baselined);
    }
    if let Goal::Rules(ids) = &job.goal
        && !ids.is_empty()
    {
        findings.retain(|it| ids.contains(&it.rule));
        let unbroken = (ids.iter()).filter(|id| !findings.iter().any(|it| it.rule == **id));
        warnings.extend(unbroken.map(|id| format!("nothing breaks a rule with the id `{id}`")));
    }
    let changed = (job.since.as_deref())
        .map(|since| changed_since(program.sources.root(), since))
        .transpose()?;
    findings.retain(|it| {
        scope.admits(&it.file) && changed.as_ref().is_none_or(|all| all.contains(&it.file))
    });
    findings.sort_by_key(|it| it.severity != Severity::Error);
    Ok(Found {
        tasks: findings.into_iter().map(violated).collect(),
        warnings,
    })
}

/// The files that exist and differ from a commit, uncommitted ones included.
pub fn changed_since(root: &std::path::Path, since: &str) -> Result<BTreeSet<String>, Refusal> {
    let changed = recut_toolchain::changed_files(root, since).map_err(|refusal| {
        let next = "Give a commit or branch of this repository, or name the files.";
        Refusal::new(Status::NotFound, refusal.reason, next)
    })?;
    let paths = changed.into_iter().map(|(path, _)| path);
    Ok(paths.filter(|it| root.join(it).is_file()).collect())
}

fn violated(finding: Finding) -> Task {
    let (subject, size) = (finding.subject(), finding.size());
    let (rule, name) = (&finding.rule, file_name(&finding.file));
    let mut location = at_line(&finding.file, finding.line);
    location.end_line += size.saturating_sub(1);
    let (title, work) = match &finding.rename {
        Some(rename) => (
            format!("Rename {subject} to {}", rename.new_name),
            Work::Rename(rename.clone()),
        ),
        None if size == 0 => (
            format!("Make {name} keep the rule {rule}"),
            Work::Manual(finding.fix.clone()),
        ),
        None if subject.is_empty() && finding.line == 1 => {
            (format!("Split {name}"), Work::SplitFile)
        }
        None => (
            format!("Shorten {subject} in {name}"),
            Work::ShortenFunction,
        ),
    };
    let key = format!("rule:{rule}:{}#{subject}", finding.file);
    let detail = format!("{} ({}, rule {rule})", finding.message, finding.code);
    Task {
        target: Target::new(TargetKind::Violation, key, title, detail, vec![location]),
        work,
        size: size.max(1),
    }
}
