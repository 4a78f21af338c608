//! Questions for the `git` program, asked so that nothing in the repository's settings runs.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::process::Stdio;

use crate::Host;

/// Runs one plumbing command, and returns its output or its complaint.
pub(crate) fn git(root: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let host = Host::new(root, false);
    let program = host.programs("git").next().ok_or("git isn't installed")?;
    let mut command = host.command(&program);
    // A partial clone would fetch what it lacks, through programs that its settings name.
    command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")]);
    command.args(["-c", "core.fsmonitor=false", "--no-optional-locks", "-C"]);
    run(command.arg(root).args(arguments), input)
}

/// The output of a command that is given `input`, or its complaint.
pub(crate) fn run(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, String> {
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = piped.spawn().map_err(|error| error.to_string())?;
    let pipe = child.stdin.take();
    let output = std::thread::scope(|scope| {
        scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(input)));
        child.wait_with_output().map_err(|error| error.to_string())
    })?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    }
}

/// Runs a command that looks at changed files, on which git would otherwise run each filter.
pub(crate) fn git_without_filters(root: &Path, words: &str) -> Result<Vec<u8>, String> {
    let names = git(root, &["config", "-z", "--name-only", "--list"], b"")?;
    let filters = (names.split(|&byte| byte == 0)).filter(|name| name.starts_with(b"filter."));
    let blank = |name| match str::from_utf8(name) {
        Ok(name) if !name.contains('=') => Ok(format!("{name}=")),
        _ => Err("its settings have a filter that can't be turned off".to_owned()),
    };
    let settings: Vec<_> = filters.map(blank).collect::<Result<_, _>>()?;
    let arguments = settings.iter().flat_map(|it| ["-c", it]);
    git(
        root,
        &Vec::from_iter(arguments.chain(words.split(' '))),
        b"",
    )
}

/// The content of each object, or `None` where it is missing. No name has a line break.
pub(crate) fn objects(
    root: &Path,
    names: impl Iterator<Item = impl Display>,
) -> Result<Vec<Option<Vec<u8>>>, String> {
    let request: String = names.map(|it| format!("{it}\n")).collect();
    let output = git(root, &["cat-file", "--batch"], request.as_bytes())?;
    let mut rest = &output[..];
    let next = |_| {
        let header = rest.split_off(..=rest.iter().position(|&byte| byte == b'\n')?)?;
        let size = String::from_utf8_lossy(header)
            .trim_end()
            .rsplit(' ')
            .next()?
            .parse()
            .ok()?;
        Some(rest.split_off(..=size)?[..size].to_vec())
    };
    Ok(request.lines().map(next).collect())
}

/// The same, as text.
pub(crate) fn texts(
    root: &Path,
    names: impl Iterator<Item = impl Display>,
) -> Result<Vec<Option<String>>, String> {
    let text = |it: Option<Vec<u8>>| Some(String::from_utf8_lossy(&it?).into_owned());
    Ok(objects(root, names)?.into_iter().map(text).collect())
}

/// The entries of `-z` output that are UTF-8.
pub(crate) fn entries(output: &[u8]) -> impl Iterator<Item = &str> {
    let entries = output.split(|&byte| byte == 0);
    entries.filter_map(|entry| str::from_utf8(entry).ok().filter(|it| !it.is_empty()))
}

/// The paths in git's index, from `root`. Empty where there is no git or no repository.
pub fn tracked_files(root: &Path) -> Vec<String> {
    crate::GitIndex::read(root).1
}

/// The text that git's index holds for each path, which has no line break.
pub fn staged_texts(root: &Path, paths: &[&str]) -> Vec<Option<String>> {
    let names = paths.iter().map(|path| format!(":./{path}"));
    texts(root, names).unwrap_or_else(|_| vec![None; paths.len()])
}

/// The files of ignore rules that lie outside the tree, the stronger first. They may not exist.
pub fn exclude_files(root: &Path) -> Vec<PathBuf> {
    let ask = |arguments: &[&str]| {
        let answer = String::from_utf8(git(root, arguments, b"").ok()?).ok()?;
        Some(root.join(answer.trim_end_matches('\n')))
    };
    let Some(own) = ask(&["rev-parse", "--git-path", "info/exclude"]) else {
        return Vec::new();
    };
    let usual = || {
        let host = Host::new(root, false);
        let settings = host.variable("XDG_CONFIG_HOME").map(PathBuf::from);
        let settings = settings.or_else(|| Some(Path::new(host.variable("HOME")?).join(".config")));
        Some(settings?.join("git/ignore"))
    };
    let global = ask(&["config", "--path", "core.excludesFile"]).or_else(usual);
    std::iter::once(own).chain(global).collect()
}
