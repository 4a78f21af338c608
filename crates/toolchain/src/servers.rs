//! The language servers of one repository: started when first asked, and kept warm.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Instant;

use recut_index::Descriptor;
use recut_languages::ALL;
use recut_model::{Answer, Complaint, Location, Oracle, OracleError};

use crate::lsp::{Failure, Session};
use crate::snapshot::Snapshot;
use crate::{Host, catalog, launch};

/// Past this many edited files, a new server is quicker than telling the old one.
const MAX_EDITS_TO_SEND: usize = 200;

/// Answers from language servers. Dropping it ends them.
pub struct Servers {
    host: Host,
    /// One for each language.
    slots: Arc<[Mutex<Option<Warm>>]>,
    /// Keeps the thread that ends idle servers alive.
    reaper: OnceLock<Sender<()>>,
}

struct Warm {
    name: String,
    session: Session,
    snapshot: Snapshot,
    last_used: Instant,
}

impl Servers {
    /// Starts nothing yet. `allow_commands` lets servers run the repository's own code.
    pub fn new(root: &Path, allow_commands: bool) -> Self {
        Self::on(Host::new(root, allow_commands))
    }

    pub fn on(host: Host) -> Self {
        Self {
            host,
            slots: ALL.iter().map(|_| Mutex::default()).collect(),
            reaper: OnceLock::new(),
        }
    }

    fn start(&self, language: &'static Descriptor) -> Result<Warm, OracleError> {
        let found = launch::find(&self.host, language)?;
        // Taken first, so that an edit made while the server loads is seen next time.
        let snapshot = Snapshot::take(&self.host.root, language);
        let launch = found.launch(&self.host, &snapshot)?;
        let session = Session::start(launch, language, &self.host.root, self.host.timeout());
        self.reaper.get_or_init(|| self.spawn_reaper());
        Ok(Warm {
            session: session.map_err(|failure| self.error(&found.name, failure))?,
            name: found.name,
            snapshot,
            last_used: Instant::now(),
        })
    }

    /// The server brought up to date, or `None` if only a new one will do.
    fn update(&self, mut warm: Warm, language: &Descriptor) -> Option<Warm> {
        warm.session.catch_up().ok()?;
        let snapshot = Snapshot::take(&self.host.root, language);
        let edited = snapshot.edited_since(&warm.snapshot)?;
        let only_sources = edited.iter().all(|path| catalog::is_source(language, path));
        let current =
            only_sources && edited.len() <= MAX_EDITS_TO_SEND && warm.session.refresh(&edited);
        current.then_some(Warm { snapshot, ..warm })
    }

    fn error(&self, server: &str, failure: Failure) -> OracleError {
        match failure {
            Failure::Slow => launch::slow(&self.host, server),
            Failure::Dead(detail) => OracleError::Dead {
                server: server.into(),
                detail,
            },
        }
    }

    fn spawn_reaper(&self) -> Sender<()> {
        let (alive, dropped) = mpsc::channel();
        let (slots, limit) = (Arc::clone(&self.slots), self.host.idle_limit());
        thread::spawn(move || {
            while dropped.recv_timeout(limit / 4) == Err(RecvTimeoutError::Timeout) {
                for mut slot in slots.iter().filter_map(|slot| slot.try_lock().ok()) {
                    slot.take_if(|warm| warm.last_used.elapsed() >= limit);
                }
            }
        });
        alive
    }
}

impl Servers {
    /// Puts `count` questions to a language's server, which isn't started for none.
    fn consult<T>(
        &self,
        id: &str,
        count: usize,
        ask: impl Fn(&mut Session) -> Result<Vec<T>, Failure>,
    ) -> Result<Vec<T>, OracleError> {
        let mut known = ALL.descriptors().zip(self.slots.iter());
        let (language, slot) = known
            .find(|(language, _)| language.id == id)
            .ok_or(OracleError::Unsupported)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        // A server that fails is dropped here, so the next request starts another.
        let ask = |mut warm: Warm| {
            let answers =
                ask(&mut warm.session).map_err(|failure| self.error(&warm.name, failure))?;
            warm.last_used = Instant::now();
            Ok((warm, answers))
        };
        let (warm, answers) = match slot
            .take()
            .and_then(|warm| self.update(warm, language))
            .map(ask)
        {
            // A warm server may have died of something earlier.
            None | Some(Err(OracleError::Dead { .. })) => ask(self.start(language)?)?,
            Some(outcome) => outcome?,
        };
        *slot = Some(warm);
        Ok(answers)
    }
}

impl Oracle for Servers {
    fn definitions(&self, id: &str, at: &[Location]) -> Result<Vec<Answer>, OracleError> {
        self.consult(id, at.len(), |session| session.definitions(at))
    }

    fn descriptions(
        &self,
        id: &str,
        at: &[Location],
        context: &[(PathBuf, String)],
    ) -> Result<Vec<String>, OracleError> {
        self.consult(id, at.len(), |session| {
            session.showing(context)?.descriptions(at)
        })
    }

    fn errors(
        &self,
        id: &str,
        files: &[(PathBuf, &str)],
        context: &[(PathBuf, String)],
    ) -> Result<Vec<Vec<Complaint>>, OracleError> {
        self.consult(id, files.len(), |session| {
            session.showing(context)?.errors(files)
        })
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        for slot in self.slots.iter() {
            slot.lock().unwrap_or_else(PoisonError::into_inner).take();
        }
    }
}
