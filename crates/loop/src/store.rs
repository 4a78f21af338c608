//! Where a loop keeps its state and its branches: on the remote, or here if there is none.

use recut_model::{Refusal, Status};
use recut_toolchain::{Advertised, RefUpdate, Repository};

use crate::state::{Proposal, State};

const FILE: &str = "state.json";

pub struct Store<'a> {
    repository: &'a Repository,
    remote: Option<&'a str>,
    name: &'a str,
    advertised: Advertised,
    /// The state's commit, and what it holds.
    saved: (Option<String>, State),
}

impl<'a> Store<'a> {
    pub fn open(
        repository: &'a Repository,
        remote: Option<&'a str>,
        name: &'a str,
    ) -> Result<Self, Refusal> {
        let mut store = Self {
            repository,
            remote,
            name,
            advertised: Advertised::default(),
            saved: (None, State::new()),
        };
        let state = store.state_ref();
        if !repository.is_valid_ref(&state) || name.contains('/') {
            let reason = format!("`{name}` can't be part of a branch's name");
            return Err(Refusal::new(
                Status::InvalidArgs,
                reason,
                "Use letters, digits and hyphens.",
            ));
        }
        if let Some(remote) = remote {
            store.advertised = repository.list_remote(remote, &[&state, "refs/heads/*"])?;
        }
        if let Some(commit) = store.fetch(&state, "state")? {
            let read = State::read(&repository.read_file(&commit, FILE)?, &state)?;
            store.saved = (Some(commit), read);
        }
        Ok(store)
    }

    fn state_ref(&self) -> String {
        format!("refs/recut/state/{}", self.name)
    }

    /// A ref's commit, with its objects here. `None` if there is no such ref.
    fn fetch(&self, name: &str, purpose: &str) -> Result<Option<String>, Refusal> {
        let Some(remote) = self.remote.filter(|_| self.has(name)) else {
            return Ok(self
                .repository
                .commit(name)
                .filter(|_| self.remote.is_none()));
        };
        let copy = format!("refs/recut/fetched/{}/{purpose}", self.name);
        self.repository.fetch(remote, name, &copy).map(Some)
    }

    fn has(&self, name: &str) -> bool {
        match self.remote {
            Some(_) => self.advertised.commit(name).is_some(),
            None => self.repository.commit(name).is_some(),
        }
    }

    pub fn has_branch(&self, branch: &str) -> bool {
        self.has(&format!("refs/heads/{branch}"))
    }

    /// The branch that changes are proposed to, and its commit.
    pub fn base(&self, named: Option<&str>) -> Result<(String, String), Refusal> {
        let usual = || {
            (self.advertised.default_branch.clone()).or_else(|| self.repository.current_branch())
        };
        let branch = named.map(str::to_owned).or_else(usual).unwrap_or_default();
        let name = format!("refs/heads/{branch}");
        let commit = match self.repository.is_valid_ref(&name) {
            true => self.fetch(&name, "base")?,
            false => None,
        };
        let missing = || {
            let place = self.remote.unwrap_or("this repository");
            let reason = format!("{place} has no branch `{branch}` to propose changes to");
            Refusal::new(
                Status::NotFound,
                reason,
                "Push that branch, or name another with --base.",
            )
        };
        let commit = commit.ok_or_else(missing)?;
        Ok((branch, commit))
    }

    pub fn state(&self) -> State {
        self.saved.1.clone()
    }

    /// Writes the state and the new proposal's branch together or not at all, and only if no other
    /// run has written since.
    pub fn save(&mut self, state: &State, new: Option<&Proposal>) -> Result<(), Refusal> {
        if *state == self.saved.1 {
            return Ok(());
        }
        let (old, name) = (self.saved.0.as_deref(), self.state_ref());
        let commit =
            (self.repository).commit_text(old, FILE, &state.text(), "Record a run of recut")?;
        let branch = new.map(|it| (format!("refs/heads/{}", it.branch), it));
        let mut updates = vec![RefUpdate {
            name: &name,
            old,
            new: &commit,
        }];
        updates.extend(branch.iter().map(|(name, it)| RefUpdate {
            name,
            old: None,
            new: &it.commit,
        }));
        self.repository.update(self.remote, &updates)?;
        self.saved = (Some(commit), state.clone());
        Ok(())
    }
}
