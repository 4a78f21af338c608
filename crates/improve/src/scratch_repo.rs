//! A copy of the tree whose last commit is the tree as it is, uncommitted work included. So a diff
//! against that commit is one draft and nothing else.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use recut_gates::Sandbox;
use recut_index::Sources;
use recut_model::{Refusal, Status};
use recut_toolchain::{Blob, BlobKind, Ending, Host, Job, changes_from};

use crate::draft::Draft;

const GIT_TIME: Duration = Duration::from_secs(600);
/// A file is stored as its bytes, whatever the repository's own attributes say.
const ATTRIBUTES: &str = "* -text -filter -ident -working-tree-encoding\n";

pub struct ScratchRepo {
    sandbox: Sandbox,
    commit: String,
    /// For programs that run in it, or a test would leave files that aren't text in the draft.
    pub variables: Vec<(&'static str, &'static str)>,
}

pub fn unusable(why: impl std::fmt::Display) -> Refusal {
    Refusal::new(
        Status::Blocked,
        format!("the tree can't be copied to try a change in: {why}"),
        "Check that git is installed and the cache folder has room, or set XDG_CACHE_HOME.",
    )
}

impl ScratchRepo {
    /// The tree of `sources`, with `draft` made in it.
    pub fn open(sources: &Sources, draft: &Draft) -> Result<Self, Refusal> {
        let mut repo = Self {
            sandbox: Sandbox::open(sources.root())?,
            commit: String::new(),
            variables: (sources.languages().descriptors())
                .flat_map(|it| it.tools.tidy.iter().copied())
                .collect(),
        };
        repo.sandbox.check_out(&[])?;
        repo.commit = repo.snapshot(sources)?;
        for (path, versions) in &draft.files {
            (repo.write(path, versions.after.as_deref())).map_err(unusable)?;
        }
        Ok(repo)
    }

    pub fn root(&self) -> &Path {
        self.sandbox.root()
    }

    /// An empty folder outside the copy.
    pub fn scratch(&self) -> io::Result<PathBuf> {
        self.sandbox.scratch()
    }

    /// `None` removes the file.
    pub fn write(&self, path: &str, text: Option<&str>) -> io::Result<()> {
        let place = self.root().join(path);
        let real = place.ancestors().find(|it| it.symlink_metadata().is_ok());
        if !(real.and_then(|it| it.canonicalize().ok()))
            .is_some_and(|it| it.starts_with(self.root()))
        {
            return Err(io::Error::other(format!("{path} leads out of the tree")));
        }
        let Some(text) = text else {
            return fs::remove_file(place);
        };
        place.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(place, text)
    }

    /// What differs from the commit, less `ignored`, or why that can't be a draft.
    pub fn changes(&self, ignored: Option<&str>) -> Result<Draft, String> {
        let changes = changes_from(self.root(), &self.commit).map_err(|it| it.reason)?;
        let mut draft = Draft::default();
        for change in changes.into_iter().filter(|it| Some(&*it.path) != ignored) {
            let kind = change.before.as_ref().map_or(BlobKind::Plain, |it| it.kind);
            let is_file = matches!(kind, BlobKind::Plain | BlobKind::Executable);
            let text = |side: Option<Blob>| {
                let read = |it: Blob| {
                    let is_plain = is_file && it.kind == kind && !it.bytes.contains(&0);
                    let text = String::from_utf8(it.bytes).ok().filter(|_| is_plain);
                    let why = || format!("the change to {} isn't one of plain text", change.path);
                    text.map(Into::into).ok_or_else(why)
                };
                side.map(read).transpose()
            };
            let (before, after) = (text(change.before)?, text(change.after)?);
            draft.put(change.path, before, after);
        }
        Ok(draft)
    }

    fn snapshot(&self, sources: &Sources) -> Result<String, Refusal> {
        let mut above = sources.root().ancestors();
        let depth = above.position(|it| it.join(".git").exists()).unwrap_or(0);
        let top = self.root().ancestors().nth(depth).unwrap_or(self.root());
        self.git(&[
            "-C",
            &top.to_string_lossy(),
            "init",
            "--quiet",
            "--template=",
        ])?;
        let info = top.join(".git/info");
        fs::create_dir_all(&info).map_err(unusable)?;
        fs::write(info.join("attributes"), ATTRIBUTES).map_err(unusable)?;
        self.git(&["add", "--all", "--", "."])?;
        let tree = self.git(&["write-tree"])?;
        let commit = self.git(&["commit-tree", "--no-gpg-sign", "-m", "Start", tree.trim()])?;
        self.git(&["update-ref", "HEAD", commit.trim()])?;
        Ok(commit.trim().to_owned())
    }

    fn git(&self, arguments: &[&str]) -> Result<String, Refusal> {
        let settings = [
            "core.fsmonitor=false",
            "core.hooksPath=/dev/null",
            "user.name=recut",
            "user.email=recut@example.invalid",
        ];
        let settings = settings.into_iter().flat_map(|it| ["-c", it]);
        let job = Job {
            program: "git".into(),
            arguments: (settings.chain(arguments.iter().copied()).map(Into::into)).collect(),
            folder: self.root().to_owned(),
            timeout: GIT_TIME,
            errors_apart: true,
            ..Job::default()
        };
        let finished = Host::new(self.root(), true).run(&job, &|| false);
        match finished.ending {
            Ending::Succeeded => Ok(finished.output),
            Ending::NotStarted(why) => Err(unusable(why)),
            _ => Err(unusable(
                finished.errors.lines().next().unwrap_or("git failed"),
            )),
        }
    }
}
