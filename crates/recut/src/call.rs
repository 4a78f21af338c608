//! What a running tool can reach.

use std::path::{Path, PathBuf};

use recut_model::{Progress, Proposal, Refusal};
use recut_workflow::{Edited, Intent, Planner, Session};

use crate::tool::Outcome;

/// Where a call came from.
#[derive(Clone)]
pub enum Origin {
    /// A shell, with the folder that its relative paths start from.
    Shell {
        folder: PathBuf,
        allow_partial: bool,
        /// Whether a write stands only if the gates hold.
        verify: bool,
    },
    Mcp,
}

pub struct Call<'a> {
    pub session: &'a Session,
    pub progress: &'a dyn Progress,
    pub intent: Intent,
    pub origin: Origin,
}

impl Call<'_> {
    /// Previews or applies what `plan` proposes, as the caller asked.
    pub fn edit(&self, plan: impl FnOnce(&Planner) -> Result<Proposal, Refusal>) -> Outcome {
        self.write(false, |intent| {
            self.session.edit(intent, self.progress, plan)
        })
    }

    /// Carries out `edit` with the caller's intent, under the gates if they or `verify` ask for it.
    pub fn write(
        &self,
        verify: bool,
        edit: impl FnOnce(&Intent) -> Result<Edited, Refusal>,
    ) -> Outcome {
        if !self.verifies(verify) {
            return Ok(crate::reply::edited(edit(&self.intent)?));
        }
        self.may_run()?;
        let verified = self
            .session
            .edit_verified(&self.intent, self.progress, edit)?;
        Ok(crate::reply::gates::verified(verified))
    }

    pub fn verifies(&self, asked: bool) -> bool {
        let is_flagged = matches!(self.origin, Origin::Shell { verify: true, .. });
        (asked || is_flagged) && !matches!(self.intent, Intent::Preview)
    }

    /// Refuses unless the repository's own code may run. In a shell, the command is the consent.
    pub fn may_run(&self) -> Result<(), Refusal> {
        match self.origin {
            Origin::Shell { .. } => Ok(()),
            Origin::Mcp => self.session.may_run(),
        }
    }

    /// `given` relative to the root, if it is absolute or exists relative to the shell's folder.
    /// Anything else is taken to be relative to the root already.
    pub fn path(&self, given: &str) -> String {
        let root = self.session.root();
        let folder = match &self.origin {
            Origin::Shell { folder, .. } => folder,
            Origin::Mcp => root,
        };
        within(root, &folder.join(given)).unwrap_or_else(|| given.to_owned())
    }

    /// Like [`path`](Self::path), but `.` and `..` are resolved too. The root is the empty path.
    pub fn folder_or_file(&self, given: &str) -> String {
        let root = self.session.root();
        let folder = match &self.origin {
            Origin::Shell { folder, .. } => folder,
            Origin::Mcp => root,
        };
        let real = folder.join(given).canonicalize().ok();
        let inside = real.and_then(|it| Some(it.strip_prefix(root).ok()?.to_str()?.to_owned()));
        inside.unwrap_or_else(|| given.to_owned())
    }

    /// A symbol id, with its path made relative to the root.
    pub fn symbol(&self, given: &str) -> String {
        match split_path(given) {
            Some((path, rest)) => self.path(path) + rest,
            None => given.to_owned(),
        }
    }
}

/// The file's own name is kept as given: whether a link may be followed is not decided here.
fn within(root: &Path, path: &Path) -> Option<String> {
    path.symlink_metadata().ok()?;
    let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
    let parts: Option<Vec<_>> = (path.strip_prefix(root).ok()?.iter())
        .map(|part| part.to_str())
        .collect();
    Some(parts?.join("/"))
}

/// Splits `path#name` and `path:line:column` after the path.
fn split_path(symbol: &str) -> Option<(&str, &str)> {
    let end = symbol.find('#').or_else(|| {
        let (rest, column) = symbol.rsplit_once(':')?;
        let (path, line) = rest.rsplit_once(':')?;
        (line.parse::<u32>().is_ok() && column.parse::<u32>().is_ok()).then_some(path.len())
    })?;
    (end > 0).then(|| symbol.split_at(end))
}
