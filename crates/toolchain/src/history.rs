//! A repository's commits and index, read through [`crate::git`], so nothing of its own runs.

use std::path::{Path, PathBuf};

use crate::git::{entries, git, git_without_filters, texts};

/// A git worktree, or a folder in one. Paths are relative to that folder, and those outside it are
/// left out. An error is git's own complaint.
pub struct History {
    root: PathBuf,
}

/// A file on one side of a comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub path: String,
    /// The id of its content.
    pub blob: String,
}

/// A file that was added (no `old`), deleted (no `new`), changed or renamed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub old: Option<Version>,
    pub new: Option<Version>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub sha: String,
    pub parents: Vec<String>,
    /// When it was committed, as `YYYY-MM-DD`.
    pub date: String,
    pub subject: String,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    pub name: String,
    pub commit: String,
    /// When it was made, as `YYYY-MM-DD`.
    pub date: String,
}

/// `git log` reads settings that could start a program or change its output.
const LOG: [&str; 7] = [
    "log",
    "-z",
    "--no-show-signature",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--encoding=UTF-8",
];

fn is_regular(mode: &str) -> bool {
    mode.trim_start_matches(':').starts_with("100")
}

impl History {
    pub fn open(root: &Path) -> Result<Self, String> {
        git(root, &["rev-parse", "--show-toplevel"], b"")?;
        Ok(Self {
            root: root.to_owned(),
        })
    }

    fn text(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        let output = git(&self.root, arguments, input.as_bytes())?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    fn line(&self, arguments: &[&str]) -> Option<String> {
        let text = self.text(arguments, "").ok()?;
        Some(text.trim().to_owned()).filter(|line| !line.is_empty())
    }

    /// The commit that a user's words name.
    pub fn commit(&self, revision: &str) -> Option<String> {
        let revision = format!("{revision}^{{commit}}");
        let found = self.line(&["rev-parse", "-q", "--verify", "--end-of-options", &revision]);
        found.filter(|sha| sha.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.line(&["merge-base", "--", one, other])
    }

    pub fn is_shallow(&self) -> bool {
        self.line(&["rev-parse", "--is-shallow-repository"])
            .is_some_and(|answer| answer == "true")
    }

    /// `None` where `HEAD` is detached.
    pub fn branch(&self) -> Option<String> {
        let name = self.line(&["symbolic-ref", "-q", "HEAD"])?;
        Some(name.strip_prefix("refs/heads/")?.to_owned())
    }

    /// As it is configured, so it may hold a password.
    pub fn origin_url(&self) -> Option<String> {
        self.line(&["config", "--get", "remote.origin.url"])
    }

    /// From one commit to another, both given by id.
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<FileChange>, String> {
        self.compare(&["diff-tree", "-r"], &[from, to])
    }

    /// From `HEAD`, or from nothing before the first commit, to the index.
    pub fn staged_changes(&self) -> Result<Vec<FileChange>, String> {
        let base = match self.commit("HEAD") {
            Some(head) => head,
            None => self.text(&["hash-object", "-t", "tree", "--stdin"], "")?,
        };
        let command = ["diff-index", "--cached", "--ita-invisible-in-index"];
        self.compare(&command, &[base.trim()])
    }

    fn compare(&self, command: &[&str], trees: &[&str]) -> Result<Vec<FileChange>, String> {
        let options = ["-z", "--raw", "--no-abbrev", "-M", "--relative"];
        let output = self.text(&[command, &options, trees, &["--"]].concat(), "")?;
        let (mut fields, mut changes) = (output.split('\0'), Vec::new());
        while let Some((header, path)) = fields.next().zip(fields.next()) {
            let words: Vec<_> = header.split(' ').collect();
            let [old_mode, new_mode, old_blob, new_blob, status] = words[..] else {
                return Err(format!("its answer `{header}` wasn't understood"));
            };
            let new_path = match status.starts_with('R') {
                true => fields.next().unwrap_or(path),
                false => path,
            };
            let version = |mode, path: &str, blob: &str| {
                is_regular(mode).then(|| Version {
                    path: path.to_owned(),
                    blob: blob.to_owned(),
                })
            };
            let old = version(old_mode, path, old_blob);
            let new = version(new_mode, new_path, new_blob);
            // A file in conflict has nothing staged yet.
            if old != new && status != "U" {
                changes.push(FileChange { old, new });
            }
        }
        Ok(changes)
    }

    /// The regular files in the index, sorted, each with whether the working tree's may differ.
    pub fn index(&self) -> Result<Vec<(Version, bool)>, String> {
        let compare = "diff-files -z --name-only --relative --ignore-submodules=all";
        let touched = git_without_filters(&self.root, compare)?;
        let touched: std::collections::HashSet<_> = entries(&touched).collect();
        let listing = git(&self.root, &["ls-files", "-z", "--stage", "-v"], b"")?;
        let files = entries(&listing).filter_map(|entry| {
            let (header, path) = entry.split_once('\t')?;
            let [flag, mode, blob, "0"] = header.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let version = Version {
                path: path.to_owned(),
                blob: blob.to_owned(),
            };
            // A lower-case flag says that git was told not to look at the file.
            let may_differ = touched.contains(path) || flag == "h";
            is_regular(mode).then_some((version, may_differ))
        });
        Ok(files.collect())
    }

    /// `None` for what a partial clone lacks.
    pub fn texts(&self, versions: &[&Version]) -> Result<Vec<Option<String>>, String> {
        texts(&self.root, versions.iter().map(|it| &it.blob))
    }

    /// The paths for which `.gitattributes` sets one of `attributes`.
    pub fn having(&self, attributes: &[&str], paths: &[&str]) -> Result<Vec<String>, String> {
        let request: String = paths.iter().flat_map(|&path| [path, "\0"]).collect();
        let arguments = [&["check-attr", "-z", "--stdin"], attributes].concat();
        let output = self.text(&arguments, &request)?;
        let fields: Vec<_> = output.split('\0').collect();
        let answers = fields.as_chunks::<3>().0.iter();
        let set = answers.filter(|[_, _, value]| matches!(*value, "set" | "true"));
        Ok(set.map(|[path, ..]| (*path).to_owned()).collect())
    }

    /// The newest `limit` commits of a range of ids, children first.
    pub fn commits(
        &self,
        range: &str,
        with_merges: bool,
        limit: Option<usize>,
    ) -> Result<Vec<Commit>, String> {
        let limit = limit.map(|limit| format!("--max-count={}", limit.min(i32::MAX as usize)));
        let mut arguments = LOG.to_vec();
        arguments.extend(["--date-order", "--format=%H%n%P%n%cs%n%s%n%b"]);
        arguments.extend(limit.as_deref());
        arguments.extend((!with_merges).then_some("--no-merges"));
        arguments.extend([range, "--"]);
        let output = self.text(&arguments, "")?;
        let commits = output.split('\0').filter_map(|entry| {
            let mut lines = entry.splitn(5, '\n');
            Some(Commit {
                sha: lines.next()?.to_owned(),
                parents: lines.next()?.split_whitespace().map(Into::into).collect(),
                date: lines.next()?.to_owned(),
                subject: lines.next()?.to_owned(),
                body: lines.next().unwrap_or_default().to_owned(),
            })
        });
        Ok(commits.collect())
    }

    /// The tags on `HEAD` and its ancestors.
    pub fn tags(&self) -> Result<Vec<Tag>, String> {
        let commit = "%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)";
        let format = format!("--format=%(refname:strip=2) {commit} %(creatordate:short)");
        let output = self.text(&["for-each-ref", "--merged=HEAD", &format, "refs/tags"], "")?;
        let tags = output.lines().filter_map(|line| {
            let mut words = line.split(' ').map(str::to_owned);
            Some(Tag {
                name: words.next()?,
                commit: words.next()?,
                date: words.next()?,
            })
        });
        Ok(tags.collect())
    }

    /// Each time that a commit of `HEAD` touched a file, newest first: seconds since 1970, and the
    /// path that the file has now. `since` is a date in git's words; `globs` narrow the files.
    pub fn touches(
        &self,
        since: Option<&str>,
        globs: &[&str],
    ) -> Result<Vec<(i64, String)>, String> {
        let since = since.map(|date| format!("--since={date}"));
        let mut arguments = vec!["-c", "log.follow=false", "-c", "log.showRoot=true"];
        arguments.extend(LOG);
        arguments.extend(["--no-merges", "--relative", "--format=%ct", "--name-status"]);
        // Only exact renames, as others need the content, which a partial clone lacks.
        arguments.push("-M100%");
        arguments.extend(since.as_deref());
        let output = self.text(&[&arguments[..], &["HEAD", "--"], globs].concat(), "")?;
        let mut fields = output.split('\0');
        let mut later_names = std::collections::HashMap::new();
        let (mut time, mut touches) = (0, Vec::new());
        while let Some(field) = fields.next().map(str::trim) {
            if let Ok(seconds) = field.parse() {
                time = seconds;
                continue;
            }
            let Some(path) = fields.next() else { break };
            let renamed = field.starts_with('R').then(|| fields.next()).flatten();
            let then = renamed.unwrap_or(path);
            let now = *later_names.get(then).unwrap_or(&then);
            later_names.extend(renamed.map(|_| (path, now)));
            touches.push((time, now.to_owned()));
        }
        Ok(touches)
    }
}
