//! git commands that write or reach a remote. None of them runs a hook, or touches the user's
//! files, index or current branch.

use std::path::{Path, PathBuf};
use std::process::Command;

use recut_model::{Refusal, Status};

use crate::Host;

/// Only git's credential helper reads it, and only for the forge's own address.
const TOKEN_VARIABLE: &str = "RECUT_FORGE_TOKEN";
const FALLBACK_IDENTITY: [&str; 4] = ["-c", "user.name=recut", "-c", "user.email=recut@localhost"];

/// It has no `Debug`, because it may hold a token.
pub struct Repository {
    host: Host,
    /// The address of a forge, and its token.
    credential: Option<(String, String)>,
}

impl Repository {
    pub fn open(root: &Path) -> Result<Self, Refusal> {
        let repository = Self {
            host: Host::new(root, false),
            credential: None,
        };
        match repository.commit("HEAD") {
            Some(_) => Ok(repository),
            None => Err(Refusal::new(
                Status::NotFound,
                "this needs a git repository with a commit",
                "Install git, and commit the project.",
            )),
        }
    }

    /// Offers the token when `host` asks for a password over TLS.
    pub fn authenticate(&mut self, host: &str, token: &str) {
        self.credential = Some((format!("https://{host}"), token.to_owned()));
    }

    fn command(&self, folder: &Path) -> Result<Command, Refusal> {
        let program = self.host.programs("git").next();
        let missing = || Refusal::new(Status::Blocked, "git isn't installed", "Install it.");
        let mut command = self.host.command(&program.ok_or_else(missing)?);
        for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
            command.env_remove(name);
        }
        command.env("GIT_TERMINAL_PROMPT", "0");
        command.args([
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.hooksPath=/dev/null",
        ]);
        command.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
        command.arg("--literal-pathspecs").arg("-C").arg(folder);
        Ok(command)
    }

    fn finish(&self, mut command: Command, words: &[&str], input: &str) -> Result<String, Refusal> {
        let failed = |complaint: &str| {
            let complaint = match &self.credential {
                Some((_, token)) => complaint.replace(token, "[REDACTED]"),
                None => complaint.to_owned(),
            };
            let lines = complaint.lines().filter(|line| !line.starts_with("hint:"));
            let said = lines.map(str::trim).collect::<Vec<_>>().join("; ");
            let reason = format!("`git {}` failed: {said}", words[0]);
            Refusal::new(Status::Blocked, reason, "Mend that, and run it again.")
        };
        let output = crate::git::run(command.args(words), input.as_bytes());
        let output = output.map_err(|complaint| failed(&complaint))?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    fn run(&self, words: &[&str], input: &str) -> Result<String, Refusal> {
        self.finish(self.command(&self.host.root)?, words, input)
    }

    fn run_in(&self, worktree: &Path, words: &[&str], input: &str) -> Result<String, Refusal> {
        self.finish(self.command(worktree)?, words, input)
    }

    fn run_remotely(&self, words: &[&str]) -> Result<String, Refusal> {
        let mut command = self.command(&self.host.root)?;
        if let Some((address, token)) = &self.credential {
            let answer = format!("echo username=x-access-token; echo password=${TOKEN_VARIABLE}");
            // The empty helper drops the user's own, which would store the token.
            for helper in ["", &format!("!f() {{ {answer}; }}; f")] {
                command.args(["-c", &format!("credential.{address}.helper={helper}")]);
            }
            command.env(TOKEN_VARIABLE, token);
        }
        self.finish(command, words, "")
    }

    /// The folder that all worktrees share.
    pub fn common_folder(&self) -> Result<PathBuf, Refusal> {
        let words = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
        self.run(&words, "").map(PathBuf::from)
    }

    /// From the top of the worktree to the root: empty, or ending in `/`.
    pub fn prefix(&self) -> Result<String, Refusal> {
        self.run(&["rev-parse", "--show-prefix"], "")
    }

    pub fn commit(&self, name: &str) -> Option<String> {
        let name = format!("{name}^{{commit}}");
        (self.run(&["rev-parse", "--verify", "--end-of-options", &name], "")).ok()
    }

    pub fn current_branch(&self) -> Option<String> {
        self.run(&["symbolic-ref", "--short", "HEAD"], "").ok()
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        (self.run(&["merge-base", "--is-ancestor", "--", older, newer], "")).is_ok()
    }

    pub fn is_valid_ref(&self, name: &str) -> bool {
        name.starts_with("refs/") && self.run(&["check-ref-format", name], "").is_ok()
    }

    pub fn remote_url(&self, remote: &str) -> Option<String> {
        (self.run(&["config", "--get", &format!("remote.{remote}.url")], "")).ok()
    }

    /// Whether the settings hold a header or an address with a password, which any command that
    /// runs in a worktree can read.
    pub fn stores_credentials(&self) -> bool {
        let settings = self.run(&["config", "--list"], "").unwrap_or_default();
        settings
            .lines()
            .filter_map(|it| it.split_once('='))
            .any(|(name, value)| {
                let has_password = url::Url::parse(value).is_ok_and(|it| it.password().is_some());
                name.ends_with(".extraheader") || has_password
            })
    }

    /// The remote's default branch, and its refs that match a pattern, each with its commit.
    pub fn list_remote(&self, remote: &str, patterns: &[&str]) -> Result<Advertised, Refusal> {
        let words = [&["ls-remote", "--symref", "--", remote, "HEAD"], patterns].concat();
        let mut advertised = Advertised::default();
        for (value, name) in
            (self.run_remotely(&words)?.lines()).filter_map(|it| it.split_once('\t'))
        {
            match value.strip_prefix("ref: refs/heads/") {
                Some(branch) => advertised.default_branch = Some(branch.to_owned()),
                None => advertised.refs.push((name.to_owned(), value.to_owned())),
            }
        }
        Ok(advertised)
    }

    /// Copies a remote's ref to a local one, and returns its commit.
    pub fn fetch(&self, remote: &str, from: &str, to: &str) -> Result<String, Refusal> {
        let flags = [
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--refmap=",
        ];
        let refspec = format!("+{from}:{to}");
        self.run_remotely(&[&["fetch"], &flags[..], &["--", remote, &refspec]].concat())?;
        self.run(&["rev-parse", "--verify", to], "")
    }

    /// Sets all the refs or none. Each must still be at its `old` commit, or be absent.
    pub fn update(&self, remote: Option<&str>, updates: &[RefUpdate]) -> Result<(), Refusal> {
        let Some(remote) = remote else {
            let line = |it: &RefUpdate| match it.old {
                Some(old) => format!("update {} {} {old}\n", it.name, it.new),
                None => format!("create {} {}\n", it.name, it.new),
            };
            let lines: String = updates.iter().map(line).collect();
            return self.run(&["update-ref", "--stdin"], &lines).map(drop);
        };
        let lease =
            |it: &RefUpdate| format!("--force-with-lease={}:{}", it.name, it.old.unwrap_or(""));
        let leases: Vec<_> = updates.iter().map(lease).collect();
        let refspecs: Vec<_> = updates
            .iter()
            .map(|it| format!("{}:{}", it.new, it.name))
            .collect();
        let mut words = vec![
            "push",
            "--atomic",
            "--no-follow-tags",
            "--recurse-submodules=no",
        ];
        words.extend(leases.iter().map(String::as_str));
        words.extend(["--", remote]);
        words.extend(refspecs.iter().map(String::as_str));
        self.run_remotely(&words).map(drop)
    }

    pub fn read_file(&self, commit: &str, path: &str) -> Result<String, Refusal> {
        self.run(&["cat-file", "blob", &format!("{commit}:{path}")], "")
    }

    /// A commit whose tree is one file.
    pub fn commit_text(
        &self,
        parent: Option<&str>,
        name: &str,
        text: &str,
        message: &str,
    ) -> Result<String, Refusal> {
        let blob = self.run(&["hash-object", "-w", "--stdin"], text)?;
        let tree = self.run(&["mktree"], &format!("100644 blob {blob}\t{name}\n"))?;
        self.commit_tree(&tree, parent, message)
    }

    /// A commit on `parent` with these paths, from `folder` in a throwaway worktree, and no others.
    pub fn commit_paths(
        &self,
        folder: &Path,
        parent: &str,
        paths: &[String],
        message: &str,
    ) -> Result<String, Refusal> {
        self.run_in(folder, &["read-tree", parent], "")?;
        let listed: String = paths.iter().map(|path| format!("{path}\0")).collect();
        let words = ["update-index", "--add", "--remove", "-z", "--stdin"];
        self.run_in(folder, &words, &listed)?;
        let tree = self.run_in(folder, &["write-tree"], "")?;
        self.commit_tree(&tree, Some(parent), message)
    }

    fn commit_tree(
        &self,
        tree: &str,
        parent: Option<&str>,
        message: &str,
    ) -> Result<String, Refusal> {
        let mut command = self.command(&self.host.root)?;
        if self.run(&["var", "GIT_COMMITTER_IDENT"], "").is_err() {
            command.args(FALLBACK_IDENTITY);
        }
        let mut words = vec!["commit-tree", tree];
        words.extend(parent.iter().flat_map(|&parent| ["-p", parent]));
        self.finish(command, &words, message)
    }

    pub fn diff(&self, from: &str, to: &str) -> Result<String, Refusal> {
        self.run(
            &[
                "diff-tree",
                "-p",
                "-M",
                "--no-ext-diff",
                "--no-textconv",
                from,
                to,
            ],
            "",
        )
    }

    /// The ignored folders under the root, from the root.
    pub fn ignored_folders(&self) -> Vec<String> {
        let words = [
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ];
        let listing = self.run(&words, "").unwrap_or_default();
        let folders = listing.split('\0').filter_map(|it| it.strip_suffix('/'));
        folders.map(str::to_owned).collect()
    }

    /// Checks a commit out at `path`, in place of whatever a killed run left there.
    pub fn add_worktree(&self, path: &Path, commit: &str) -> Result<(), Refusal> {
        self.remove_worktree(path);
        let path = path.to_string_lossy();
        let words = [
            "worktree", "add", "--force", "--force", "--detach", &path, commit,
        ];
        self.run(&words, "").map(drop)
    }

    pub fn remove_worktree(&self, path: &Path) {
        let _ = std::fs::remove_dir_all(path);
        let _ = self.run(
            &[
                "worktree",
                "remove",
                "--force",
                "--force",
                &path.to_string_lossy(),
            ],
            "",
        );
    }
}

#[derive(Default)]
pub struct Advertised {
    pub default_branch: Option<String>,
    refs: Vec<(String, String)>,
}

impl Advertised {
    pub fn commit(&self, name: &str) -> Option<&str> {
        let found = self.refs.iter().find(|(own, _)| own == name);
        found.map(|(_, commit)| commit.as_str())
    }
}

pub struct RefUpdate<'a> {
    pub name: &'a str,
    pub old: Option<&'a str>,
    pub new: &'a str,
}
