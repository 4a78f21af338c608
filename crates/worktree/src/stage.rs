//! Lays a plan over the tree, in memory.

use std::collections::HashMap;
use std::fs;
use std::io::{ErrorKind, Read};

use recut_model::{
    Action, FilePlan, MAX_FILE_BYTES, Move, Place, Plan, Proposal, Refusal, Status, sha256,
};

use crate::{Worktree, edits, invalid, mismatch, plan};

/// Old and new content together, since both are held in memory.
const MAX_STAGED_BYTES: usize = 1 << 30;
const MAX_PLACES: usize = 20;

/// What a plan does to one file, or to a folder, which has no content on either side. Paths are
/// spelled as in the plan.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    /// Where the file is moved to.
    pub to: Option<String>,
    /// `None` for a created file.
    pub before: Option<Vec<u8>>,
    /// `None` for a deleted file.
    pub after: Option<Vec<u8>>,
    /// What goes with a folder, unread: all that the plan's other entries don't name.
    pub carried: Vec<Move>,
}

impl Change {
    pub fn is_folder(&self) -> bool {
        self.before.is_none() && self.after.is_none()
    }
}

impl Worktree {
    /// The plan for a proposal. A binary file has no text to hash, so its move is bound to its bytes.
    pub fn plan(&self, proposal: &Proposal) -> Result<Plan, Refusal> {
        let (mut plan, of_no_text) = (proposal.to_plan(), Some(sha256(b"")));
        for file in &mut plan.files {
            if file.action == Action::Move && file.sha256 == of_no_text && file.edits.is_empty() {
                self.anchor(&file.path)?;
                file.sha256 = Some(sha256(&self.read_bytes(&file.path)?));
            }
        }
        Ok(plan)
    }

    /// Checks `plan` against the tree, and returns one change for each of its files, in order.
    pub fn stage(&self, plan: &Plan) -> Result<Vec<Change>, Refusal> {
        plan::check_shape(plan)?;
        self.check_paths(plan)?;
        let mut changes = Vec::with_capacity(plan.files.len());
        let mut mismatches = Vec::new();
        let mut bytes = 0;
        for file in &plan.files {
            match self.stage_file(file) {
                Ok(change) => {
                    let versions = change.before.iter().chain(&change.after);
                    bytes += versions.map(Vec::len).sum::<usize>();
                    changes.push(change);
                }
                Err(refusal) if refusal.status == Status::PreviewBlocked => {
                    mismatches.push((file.path.as_str(), refusal));
                }
                Err(refusal) => return Err(refusal),
            }
            if bytes > MAX_STAGED_BYTES {
                let reason = "the plan's files, old and new together, exceed 1 GiB";
                let next = "Split the change into several plans.";
                return Err(Refusal::new(Status::FileTooLarge, reason, next));
            }
        }
        if let Some(refusal) = merge(&mismatches) {
            return Err(refusal);
        }
        self.stage_folders(&mut changes)?;
        let idle = |change: &Change| change.to.is_none() && change.before == change.after;
        if changes.iter().all(idle) {
            let reason = "the plan leaves every file as it is";
            return Err(Refusal::new(Status::NoChange, reason, "Nothing to do."));
        }
        Ok(changes)
    }

    /// No file is read twice or written twice, and a new path is free or is vacated by the plan.
    fn check_paths(&self, plan: &Plan) -> Result<(), Refusal> {
        let mut sources = HashMap::new();
        let files = || (plan.files.iter()).filter(|file| file.action != Action::MoveFolder);
        for file in files().filter(|f| f.action != Action::Create) {
            if let Some(other) = sources.insert(self.anchor(&file.path)?, file) {
                return Err(same_file(&other.path, &file.path));
            }
            if file.action != Action::Edit {
                self.refuse_link(&file.path)?;
            }
        }
        // Lower-cased, since the new names must be able to coexist on every file system.
        let mut targets = HashMap::new();
        for file in files() {
            let created = (file.action == Action::Create).then_some(&file.path);
            let Some(path) = created.or(file.to.as_ref()) else {
                continue;
            };
            let real = self.anchor(path)?;
            self.refuse_link(path)?;
            match sources.get(&real) {
                Some(source) if source.action == Action::Edit || std::ptr::eq(*source, file) => {
                    return Err(same_file(&source.path, path));
                }
                None if self.top().join(&real).exists() => {
                    return Err(mismatch(format!("{path} already exists")));
                }
                _ => {}
            }
            if let Some(other) = targets.insert(real.to_lowercase(), path) {
                return Err(same_file(other, path));
            }
        }
        refuse_nesting(&targets)
    }

    pub(crate) fn refuse_link(&self, path: &str) -> Result<(), Refusal> {
        if self.root().join(path).is_symlink() {
            return Err(invalid(format!(
                "{path} is a symbolic link, which a plan can't move, delete or replace"
            )));
        }
        Ok(())
    }

    fn stage_file(&self, file: &FilePlan) -> Result<Change, Refusal> {
        let path = &file.path;
        let before = match &file.sha256 {
            Some(hash) => Some(self.read_expecting(path, hash)?),
            None => None,
        };
        let after = match &before {
            None => file.content.clone().map(String::into_bytes),
            Some(_) if file.action == Action::Delete => None,
            Some(bytes) if file.edits.is_empty() => Some(bytes.clone()),
            Some(bytes) => {
                let text = str::from_utf8(bytes).map_err(|error| {
                    let at = error.valid_up_to();
                    let reason = format!("{path} is not UTF-8 (byte {at}), so it can't be edited");
                    let next = "Convert the file to UTF-8, or leave it out of the plan.";
                    Refusal::new(Status::InvalidPlan, reason, next)
                })?;
                Some(edits::apply(path, text, &file.edits)?.into_bytes())
            }
        };
        check_size(path, after.as_ref().map_or(0, Vec::len) as u64)?;
        Ok(Change {
            path: path.clone(),
            to: file.to.clone(),
            before,
            after,
            carried: Vec::new(),
        })
    }

    fn read_expecting(&self, path: &str, hash: &str) -> Result<Vec<u8>, Refusal> {
        let bytes = self.read_bytes(path)?;
        if sha256(&bytes) != hash {
            let reason = format!("{path} has changed since the plan was made");
            return Err(mismatch(reason));
        }
        Ok(bytes)
    }

    fn read_bytes(&self, path: &str) -> Result<Vec<u8>, Refusal> {
        let unreadable = |error: std::io::Error| match error.kind() {
            ErrorKind::NotFound => mismatch(format!("{path} does not exist")),
            _ => {
                let next = "Make the file readable, or leave it out of the plan.";
                Refusal::new(Status::Blocked, format!("can't read {path}: {error}"), next)
            }
        };
        let absolute = self.root().join(path);
        // Asked before opening, because opening a pipe would wait for ever.
        let metadata = fs::metadata(&absolute).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(mismatch(format!("{path} is not a regular file")));
        }
        check_size(path, metadata.len())?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        fs::File::open(&absolute)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(unreadable)?;
        Ok(bytes)
    }
}

fn same_file(first: &str, second: &str) -> Refusal {
    if first == second {
        invalid(format!("the plan names {first} twice"))
    } else {
        invalid(format!("{first} and {second} name the same file"))
    }
}

fn refuse_nesting(targets: &HashMap<String, &String>) -> Result<(), Refusal> {
    let nested = targets.iter().flat_map(|(real, path)| {
        let folders = real.match_indices('/').map(|(end, _)| &real[..end]);
        folders.filter_map(move |folder| Some((targets.get(folder)?, path)))
    });
    match nested.min() {
        Some((file, inner)) => Err(invalid(format!(
            "{file} would be both a file and a folder that holds {inner}"
        ))),
        None => Ok(()),
    }
}

fn check_size(path: &str, bytes: u64) -> Result<(), Refusal> {
    if bytes <= MAX_FILE_BYTES {
        return Ok(());
    }
    let limit = MAX_FILE_BYTES >> 20;
    let reason = format!("{path} has or would have {bytes} bytes; the limit is {limit} MiB");
    let next = "Leave the file out of the plan, and change it by other means.";
    Err(Refusal::new(Status::FileTooLarge, reason, next))
}

/// One refusal for all the files that don't match.
fn merge(mismatches: &[(&str, Refusal)]) -> Option<Refusal> {
    let mut merged = match mismatches {
        [] => return None,
        [(_, only)] => only.clone(),
        many => mismatch(format!("{} files don't match the plan", many.len())),
    };
    let places = mismatches.iter().map(|(path, refusal)| Place {
        file: (*path).to_owned(),
        line: None,
        note: refusal.reason.to_string(),
    });
    merged.places = places.take(MAX_PLACES).collect();
    Some(merged)
}
