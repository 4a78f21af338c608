//! What a running tool can reach.

use std::path::{Path, PathBuf};

use recut_model::{Progress, Proposal, Refusal};
use recut_workflow::{Intent, Planner, Session};

use crate::tool::Outcome;

/// Where a call came from.
#[derive(Clone)]
pub enum Origin {
    /// A shell, with the folder that its relative paths start from.
    Shell {
        folder: PathBuf,
        allow_partial: bool,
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
        let edited = self.session.edit(&self.intent, self.progress, plan)?;
        Ok(crate::reply::edited(edited))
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
