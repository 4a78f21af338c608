//! What a running tool can reach.

use recut_index::Program;
use std::path::{Path, PathBuf};

use recut_model::{Progress, Refusal};
use recut_workflow::{Asked, Intent, Planned, Planner, Prepared, Session};
use serde_json::Value;

use crate::request::Request;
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

#[derive(Clone)]
pub struct Call<'a> {
    pub session: &'a Session,
    pub progress: &'a dyn Progress,
    pub intent: Intent,
    pub origin: Origin,
    pub asked: Asked,
}

impl Call<'_> {
    /// Previews or applies what `plan` proposes, as the caller asked.
    pub fn edit<P: Into<Planned>>(
        &self,
        plan: impl FnOnce(&Planner) -> Result<P, Refusal>,
    ) -> Outcome {
        self.write(false, || {
            (self.session).prepare(&self.intent, &self.asked, self.progress, plan)
        })
    }

    /// Runs a query on the tree as it is.
    pub fn read<T>(&self, query: impl Fn(&Program) -> Result<T, Refusal>) -> Result<T, Refusal> {
        self.session.planner().read(self.progress, query)
    }

    /// Carries out what `prepare` gives, under the gates if the caller or `verify` asks for it.
    pub fn write(
        &self,
        verify: bool,
        prepare: impl FnOnce() -> Result<Prepared, Refusal>,
    ) -> Outcome {
        if !self.verifies(verify) {
            let edited = self.session.carry_out(prepare()?, self.progress)?;
            return Ok(crate::reply::edited(edited));
        }
        self.may_run()?;
        let verified = self.session.write_verified(prepare()?, self.progress)?;
        Ok(crate::reply::gates::verified(verified))
    }

    /// Writes the preview behind `token`, which must be of `plan` where that is given.
    pub fn confirm(
        &self,
        token: &str,
        plan: Option<&Value>,
        allow_partial: bool,
        verify: bool,
    ) -> Outcome {
        let mut call = Self {
            intent: Intent::Confirm(token.to_owned()),
            ..self.clone()
        };
        let verify = call.verifies(verify);
        if verify {
            self.may_run()?;
        }
        if plan.is_none() && !self.asked.vouch.is_empty() {
            let reason = "a token's plan is settled: give `include` and `exclude` to the preview";
            return Err(crate::tool::bad_arguments(reason));
        }
        let given = plan.map(|plan| (plan, &self.asked.vouch));
        let Some(request) = self.session.request_behind(token, given, allow_partial)? else {
            return call.write(verify, || self.session.prepare_token(token));
        };
        let (arguments, folder) = Request::parse(&request, self.session.root())?;
        call.asked.request = Some(request);
        call.origin = Origin::Shell {
            folder,
            allow_partial,
            verify,
        };
        arguments.run(&call)
    }

    /// The same call, for when its words alone no longer say what was asked.
    pub fn unrepeatable(&self) -> Self {
        let mut call = self.clone();
        call.asked.request = None;
        call
    }

    fn verifies(&self, asked: bool) -> bool {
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

    /// The folder that relative paths start from.
    fn start(&self) -> &Path {
        match &self.origin {
            Origin::Shell { folder, .. } => folder,
            Origin::Mcp => self.session.root(),
        }
    }

    /// `given` relative to the root, if it is absolute or exists relative to the shell's folder.
    /// Anything else is taken to be relative to the root already.
    pub fn path(&self, given: &str) -> String {
        within(self.session.root(), &self.start().join(given)).unwrap_or_else(|| given.to_owned())
    }

    /// Like [`path`](Self::path), but links, `.` and `..` are resolved too. The root is "".
    pub fn folder_or_file(&self, given: &str) -> String {
        let real = self.start().join(given).canonicalize().ok();
        let root = self.session.root();
        let inside = real.and_then(|it| Some(it.strip_prefix(root).ok()?.to_str()?.to_owned()));
        inside.unwrap_or_else(|| given.to_owned())
    }

    /// Like [`path`](Self::path), and also for `.` and `..` alone.
    pub fn place(&self, given: &str) -> String {
        match given.trim_end_matches('/') {
            "." | ".." => format!("./{}", self.folder_or_file(given)),
            _ => self.path(given),
        }
    }

    /// A path that need not exist. It starts from the shell's folder unless `source` doesn't.
    pub fn destination(&self, source: &str, given: &str) -> String {
        let is_from_root = self.path(source) == source && self.session.root().join(source).exists();
        match self.folder_or_file(".").as_str() {
            "" | "." => given.to_owned(),
            _ if is_from_root || given.starts_with('/') => given.to_owned(),
            folder => format!("{folder}/{given}"),
        }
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
