//! Where a working tree is, and where its state is kept.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use recut_model::{Refusal, Status, sha256};

/// A folder whose files plans may change.
///
/// Its *root* bounds what a plan can reach. Its *top* is the git worktree that holds the root, or
/// the root itself without git. All roots under one top share one state folder.
#[derive(Clone, Debug)]
pub struct Worktree {
    root: PathBuf,
    top: PathBuf,
    prefix: String,
    state_dir: PathBuf,
    is_in_git: bool,
    /// The git folder, or else the state folder. Either can lie in the tree, under any name.
    pub(crate) reserved: PathBuf,
}

impl Worktree {
    /// Takes `dir` itself as the root.
    pub fn open(dir: &Path) -> Result<Self, Refusal> {
        Self::at(canonical_folder(dir)?, user_state_home)
    }

    /// Like [`open`](Self::open), with `state_home` in place of the user's state folder.
    pub fn open_with_state_home(dir: &Path, state_home: &Path) -> Result<Self, Refusal> {
        Self::at(canonical_folder(dir)?, || Ok(state_home.to_owned()))
    }

    /// Takes the git worktree that holds `cwd` as the root, or `cwd` if there is none.
    pub fn discover(cwd: &Path) -> Result<Self, Refusal> {
        let cwd = canonical_folder(cwd)?;
        let root = enclosing_git(&cwd).map_or(cwd, |(top, _)| top);
        Self::at(root, user_state_home)
    }

    fn at(
        root: PathBuf,
        state_home: impl FnOnce() -> Result<PathBuf, Refusal>,
    ) -> Result<Self, Refusal> {
        let git = enclosing_git(&root);
        let is_in_git = git.is_some();
        let (top, state_dir, reserved) = match git {
            Some((top, git_dir)) => (top, git_dir.join("recut"), git_dir),
            None => {
                let home = state_home()?;
                let home = fs::canonicalize(&home).unwrap_or(home).join("recut");
                let key = sha256(root.as_os_str().as_encoded_bytes());
                (root.clone(), home.join(&key[..32]), home)
            }
        };
        let prefix = crate::paths::relative(&top, &root).ok_or_else(|| {
            let reason = format!("the name of {} is not UTF-8", root.display());
            let next = "Run recut from the top of the repository.";
            Refusal::new(Status::InvalidArgs, reason, next)
        })?;
        Ok(Self {
            root,
            top,
            prefix,
            state_dir,
            is_in_git,
            reserved,
        })
    }

    /// The same tree, with its top as the root.
    pub fn whole(&self) -> Self {
        Self {
            root: self.top.clone(),
            prefix: String::new(),
            ..self.clone()
        }
    }

    /// Canonical.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Canonical.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The root relative to the top, with `/` between its parts. Empty when they are one folder.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The worktree's own git folder, if it is in a repository.
    pub fn git_folder(&self) -> Option<&Path> {
        self.is_in_git.then_some(&self.reserved)
    }

    /// Where the journal, the undo log and the tokens are kept. It may not exist yet.
    pub fn state_dir(&self) -> &Path {
        &self.state_dir
    }
}

fn canonical_folder(dir: &Path) -> Result<PathBuf, Refusal> {
    let reason = match fs::canonicalize(dir) {
        Ok(root) if root.is_dir() => return Ok(root),
        Ok(_) => format!("{} is not a folder", dir.display()),
        Err(error) => format!("can't open {}: {error}", dir.display()),
    };
    let next = "Name the folder that holds the project.";
    Err(Refusal::new(Status::InvalidArgs, reason, next))
}

fn user_state_home() -> Result<PathBuf, Refusal> {
    let folders = etcetera::choose_base_strategy().map_err(|_| {
        let reason = "this folder is not in a git repository, and the user has no home folder";
        Refusal::new(Status::Blocked, reason, "Set HOME, or run `git init`.")
    })?;
    Ok(folders.state_dir().unwrap_or_else(|| folders.data_dir()))
}

/// The top of the nearest git worktree at or above `dir`, and that worktree's own git folder.
fn enclosing_git(dir: &Path) -> Option<(PathBuf, PathBuf)> {
    dir.ancestors()
        .find_map(|top| Some((top.to_owned(), git_dir(top)?)))
}

/// In a linked worktree or a submodule, `.git` is a file that says `gitdir: PATH`.
fn git_dir(top: &Path) -> Option<PathBuf> {
    let mut dir = top.join(".git");
    if dir.is_file() {
        let mut text = String::new();
        let file = fs::File::open(&dir).ok()?;
        file.take(1 << 16).read_to_string(&mut text).ok()?;
        let target = text.strip_prefix("gitdir: ")?;
        dir = top.join(target.trim_end_matches(['\r', '\n']));
    }
    fs::symlink_metadata(dir.join("HEAD")).ok()?;
    fs::canonicalize(dir).ok()
}
