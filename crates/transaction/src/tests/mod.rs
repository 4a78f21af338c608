//! These live inside the crate because they reach the hook that runs before each I/O step.

mod content;
mod faults;
mod formats;
mod repositories;
mod tokens;
mod undo;
mod writers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use recut_model::{
    Action, Basis, Completeness, FilePlan, Plan, PlanEdit, Provenance, Refusal, Status,
};
use recut_worktree::Worktree;
use tempfile::TempDir;

use crate::{Revisit, Store};
use recut_platform::storage::{self, Attributes};

const NEXT: Revisit = Revisit {
    transaction_id: None,
    force: false,
};

impl Store {
    fn redeem(&self, token: &str) -> Result<(Plan, String), Refusal> {
        let granted = self.check_token(token)?;
        self.spend_token(token)?;
        Ok((granted.plan, granted.summary))
    }
}

/// Every file and folder, with a file's content.
type Snapshot = BTreeMap<String, (Option<Vec<u8>>, Attributes)>;

/// A folder without git, whose state is kept beside it.
struct Project {
    scratch: TempDir,
    root: PathBuf,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("tree");
        fs::create_dir(&root).unwrap();
        let project = Self { scratch, root };
        for (path, content) in files {
            project.write(path, content);
        }
        project
    }

    fn store(&self) -> Store {
        self.store_in("")
    }

    fn store_in(&self, folder: &str) -> Store {
        let root = self.root.join(folder);
        Store::new(&Worktree::open_with_state_home(&root, self.scratch.path()).unwrap())
    }

    fn hooked(
        &self,
        hook: impl Fn(&str, &Path) -> io::Result<()> + Send + Sync + 'static,
    ) -> Store {
        let mut store = self.store();
        store.disk.hook = Some(Arc::new(hook));
        store
    }

    fn write(&self, path: &str, content: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    fn set_mode(&self, _path: &str, _mode: u32) {
        #[cfg(unix)]
        {
            let mode = std::os::unix::fs::PermissionsExt::from_mode(_mode);
            fs::set_permissions(self.root.join(_path), mode).unwrap();
        }
    }

    fn snapshot(&self) -> Snapshot {
        let (mut all, mut folders) = (Snapshot::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for item in fs::read_dir(folder).unwrap() {
                let path = item.unwrap().path();
                let name = path.strip_prefix(&self.root).unwrap().to_str().unwrap();
                let attributes = storage::attributes(&path).unwrap();
                all.insert(name.to_owned(), (fs::read(&path).ok(), attributes));
                if path.is_dir() && !path.ends_with(".git") {
                    folders.push(path);
                }
            }
        }
        all
    }

    fn file(&self, path: &str, action: Action) -> FilePlan {
        FilePlan {
            path: path.into(),
            action,
            sha256: Some(recut_model::sha256(self.read(path).as_bytes())),
            ..FilePlan::default()
        }
    }

    /// Replaces the first `before` in the file.
    fn edit(&self, path: &str, before: &str, after: &str) -> FilePlan {
        let text = self.read(path);
        let (lines, at) = (
            recut_model::LineIndex::new(&text),
            text.find(before).unwrap(),
        );
        let [start, end] = [at, at + before.len()].map(|at| lines.position(&text, at as u32));
        let mut file = self.file(path, Action::Edit);
        file.edits.push(PlanEdit {
            start_line: start.line,
            start_char: start.character,
            end_line: end.line,
            end_char: end.character,
            before: before.into(),
            after: after.into(),
            provenance: Provenance::LexicalExact,
        });
        file
    }

    fn relocate(&self, path: &str, to: &str) -> FilePlan {
        moving(self.file(path, Action::Edit), to)
    }

    fn delete(&self, path: &str) -> FilePlan {
        self.file(path, Action::Delete)
    }

    fn apply(&self, files: impl IntoIterator<Item = FilePlan>) -> crate::Applied {
        self.store().apply(&plan(files), "a change").unwrap()
    }
}

fn moving(file: FilePlan, to: &str) -> FilePlan {
    FilePlan {
        action: Action::Move,
        to: Some(to.into()),
        ..file
    }
}

fn create(path: &str, content: &str) -> FilePlan {
    FilePlan {
        path: path.into(),
        action: Action::Create,
        content: Some(content.into()),
        ..FilePlan::default()
    }
}

fn plan(files: impl IntoIterator<Item = FilePlan>) -> Plan {
    Plan::new("test", Completeness::Complete, files.into_iter().collect())
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, Refusal>, status: Status) -> Refusal {
    let refusal = result.unwrap_err();
    assert_eq!(refusal.status, status, "{refusal}");
    refusal
}

/// A store that dies just before it does `verb` to `name`: no later step has any effect.
fn dying_at(project: &Project, verb: &'static str, name: &'static str) -> Store {
    let dead = std::sync::OnceLock::new();
    project.hooked(move |step, path| {
        if step == verb && path.ends_with(name) {
            dead.get_or_init(|| ());
        }
        dead.get()
            .map_or(Ok(()), |()| Err(io::Error::other("dead")))
    })
}

fn at(seconds: u64) -> std::time::SystemTime {
    std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds)
}
