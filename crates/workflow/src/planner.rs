//! From a request to a checked proposal. Nothing here writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use recut_index::{Answers, FactCache, FileId, Program, Sources};
use recut_model::{Location, Oracle, Progress, Proposal, Refusal};
use recut_refactor::{RenameDraft, RenameRequest};
use recut_toolchain::{Servers, tracked_files};

use crate::cancelled;
use crate::recheck::recheck;

/// An answer about a base class can raise a question about that class's own base.
const MAX_ROUNDS: usize = 12;

/// Questions by language id.
type Questions = BTreeMap<&'static str, Vec<Location>>;

/// Plans refactorings of one tree. It keeps facts and language servers warm between requests.
/// Call it on a thread with [`recut_index::STACK_BYTES`] of stack.
pub struct Planner {
    root: PathBuf,
    facts: Arc<FactCache>,
    servers: Servers,
}

impl Planner {
    /// `root` is canonical. `allow_commands` lets language servers run the repository's own code.
    pub fn new(root: &Path, allow_commands: bool) -> Self {
        Self {
            root: root.to_owned(),
            facts: Arc::default(),
            servers: Servers::new(root, allow_commands),
        }
    }

    /// The tree as it is now.
    fn sources(&self) -> Sources {
        let tracked = || tracked_files(&self.root);
        Sources::open(
            &self.root,
            recut_languages::ALL,
            self.facts.clone(),
            tracked,
        )
    }

    /// The ids of the languages that the repository has files in.
    pub fn languages_present(&self) -> Vec<&'static str> {
        self.sources().languages_present()
    }

    pub fn rename(
        &self,
        request: &RenameRequest,
        progress: &dyn Progress,
    ) -> Result<Proposal, Refusal> {
        progress.stage("searching for the name");
        let sources = self.sources();
        let mut answers = Answers::default();
        let mut rounds = 0;
        loop {
            let program = Program::new(&sources, &answers);
            let draft = RenameDraft::new(&program, request)?;
            if progress.cancelled() {
                return Err(cancelled());
            }
            let questions = unasked(&program, draft.questions());
            if questions.is_empty() || rounds == MAX_ROUNDS {
                let (proposal, promise) = draft.propose()?;
                progress.stage("checking the result");
                recheck(&program, &proposal, &promise)?;
                return Ok(proposal);
            }
            self.ask(questions, &mut answers, progress);
            rounds += 1;
        }
    }

    fn ask(&self, questions: Questions, answers: &mut Answers, progress: &dyn Progress) {
        for (language, places) in questions {
            progress.stage(&format!(
                "asking the {language} server about {} places",
                places.len()
            ));
            match self.servers.definitions(language, &places) {
                Ok(replies) => places
                    .into_iter()
                    .zip(replies)
                    .for_each(|(at, reply)| answers.record(at, reply)),
                Err(error) => answers.record_failure(language, error.to_string()),
            }
        }
    }
}

fn unasked(program: &Program, places: impl Iterator<Item = (FileId, u32)>) -> Questions {
    let mut questions = Questions::new();
    for (file, offset) in places {
        let (language, at) = (program.language(file).id(), program.location(file, offset));
        if program.answers().failure(language).is_none() && !program.answers().was_asked(&at) {
            questions.entry(language).or_default().push(at);
        }
    }
    questions
}
