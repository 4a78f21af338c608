//! Questions for the `git` program, asked so that nothing in the repository's settings runs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use recut_model::{Refusal, Status};

use crate::Host;

/// Runs one plumbing command, and returns its output or its complaint.
pub(crate) fn git(root: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let host = Host::new(root, false);
    let program = host.programs("git").next().ok_or("git isn't installed")?;
    let mut command = host.command(&program);
    // A partial clone would fetch what it lacks, through programs that its settings name.
    command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")]);
    command.args(["-c", "core.fsmonitor=false", "--no-optional-locks", "-C"]);
    command.arg(root).args(arguments).stdin(Stdio::piped());
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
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
    let request: String = paths.iter().map(|path| format!(":./{path}\n")).collect();
    let blobs = git(root, &["cat-file", "--batch"], request.as_bytes()).unwrap_or_default();
    let mut rest = &blobs[..];
    paths.iter().map(|_| next_blob(&mut rest)).collect()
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

/// The files under `root` that differ from the merge base of `base` and `HEAD`, untracked ones
/// included. Each comes with its text there, or `None` if it is new. A binary file's text is empty.
pub fn changed_files(root: &Path, base: &str) -> Result<Vec<(String, Option<String>)>, Refusal> {
    let failed = |complaint: String| {
        let complaint = complaint.lines().next().unwrap_or("they share no history");
        Refusal::new(
            Status::NotFound,
            format!("git can't compare the tree with `{base}`: {complaint}"),
            "Name a commit or branch of this repository, or ask about a symbol.",
        )
    };
    let commit = git(root, &["merge-base", "--", base, "HEAD"], b"").map_err(failed)?;
    let commit = String::from_utf8_lossy(&commit).trim().to_owned();
    let paths = differing_paths(root, &commit).map_err(failed)?;
    let wanted = paths.iter().filter(|(_, is_text)| *is_text);
    let request: String = (wanted.map(|(path, _)| format!("{commit}:./{path}\n"))).collect();
    let blobs = git(root, &["cat-file", "--batch"], request.as_bytes()).map_err(failed)?;
    let mut rest = &blobs[..];
    let with_text = |(path, is_text)| match is_text {
        true => (path, next_blob(&mut rest)),
        false => (path, Some(String::new())),
    };
    Ok(paths.into_iter().map(with_text).collect())
}

/// Sorted, each with whether it has a text to ask for.
fn differing_paths(root: &Path, commit: &str) -> Result<Vec<(String, bool)>, String> {
    let without_filters = without_filters(root)?;
    let mut arguments: Vec<_> = without_filters.iter().flat_map(|it| ["-c", it]).collect();
    arguments.extend([
        "diff-index",
        "-z",
        "--numstat",
        "--no-renames",
        "--relative",
    ]);
    arguments.extend(["--no-ext-diff", "--no-textconv", "--ignore-submodules=all"]);
    arguments.extend([commit, "--"]);
    let counts = git(root, &arguments, b"")?;
    let new = git(
        root,
        &["ls-files", "-z", "--others", "--exclude-standard"],
        b"",
    )?;
    let tracked = entries(&counts).filter_map(|it| Some((it.splitn(3, '\t').nth(2)?, it)));
    let tracked = tracked.map(|(path, entry)| (path, !entry.starts_with('-')));
    let all = tracked.chain(entries(&new).map(|path| (path, true)));
    let mut paths: Vec<_> = all
        .map(|(path, is_text)| (path.to_owned(), is_text && !path.contains('\n')))
        .collect();
    paths.sort();
    paths.dedup_by(|a, b| a.0 == b.0);
    let binaries = paths.iter().filter(|(_, is_text)| !is_text);
    let touched = merely_touched(root, commit, binaries.map(|(path, _)| path))?;
    paths.retain(|(path, _)| touched.binary_search(path).is_err());
    Ok(paths)
}

/// Those of `paths` whose bytes are as in `commit`. git counts a binary file by its stamp alone.
fn merely_touched<'a>(
    root: &Path,
    commit: &str,
    paths: impl Iterator<Item = &'a String>,
) -> Result<Vec<String>, String> {
    let paths: Vec<_> = paths
        .filter(|path| !path.contains('\n') && root.join(path).is_file())
        .collect();
    let ask = |arguments: &[&str], prefix: String| {
        let request: String = paths.iter().map(|it| format!("{prefix}/{it}\n")).collect();
        git(root, arguments, request.as_bytes()).map(|it| String::from_utf8_lossy(&it).into_owned())
    };
    let then = ask(
        &["cat-file", "--batch-check=%(objectname)"],
        format!("{commit}:."),
    )?;
    let now = ask(
        &["hash-object", "--no-filters", "--stdin-paths"],
        root.display().to_string(),
    )?;
    let same =
        (paths.iter().zip(then.lines().zip(now.lines()))).filter(|(_, (then, now))| then == now);
    Ok(same.map(|(&path, _)| path.clone()).collect())
}

/// Settings that turn off each filter, which git would otherwise run on a changed file.
pub(crate) fn without_filters(root: &Path) -> Result<Vec<String>, String> {
    let names = git(root, &["config", "-z", "--name-only", "--list"], b"")?;
    let filters = (names.split(|&byte| byte == 0)).filter(|name| name.starts_with(b"filter."));
    let blank = |name| match str::from_utf8(name) {
        Ok(name) if !name.contains('=') => Ok(format!("{name}=")),
        _ => Err("its settings have a filter that can't be turned off".to_owned()),
    };
    filters.map(blank).collect()
}

/// Takes one answer of `cat-file --batch` off the front. `None` where the object is missing.
pub(crate) fn next_blob(output: &mut &[u8]) -> Option<String> {
    let end = output.iter().position(|&byte| byte == b'\n')?;
    let header = String::from_utf8_lossy(&output[..end]).into_owned();
    *output = &output[end + 1..];
    let size: usize = header.rsplit(' ').next()?.parse().ok()?;
    let text = String::from_utf8_lossy(output.get(..size)?).into_owned();
    *output = output.get(size + 1..)?;
    Some(text)
}
