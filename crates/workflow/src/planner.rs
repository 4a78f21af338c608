//! From a request to a checked proposal. Nothing here writes.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use recut_index::{Absent, Answers, Checkout, FactCache, Program, Question, Sources};
use recut_model::{Location, Oracle, OracleError, Progress, Proposal, Refusal, Status, Vouch};
use recut_refactor::Promise;
use recut_toolchain::{GitIndex, Host, Servers};

use crate::cancelled;
use crate::recheck::{ServerView, recheck, require_no_new_errors};

/// An answer about a base class can raise a question about that class's own base.
const MAX_ROUNDS: usize = 12;

/// Whether no answer from a language server could lift the refusal.
pub(crate) fn is_final(refusal: &Refusal) -> bool {
    !matches!(
        refusal.status,
        Status::Unproven | Status::NotFound | Status::UnknownOccurrences
    )
}

/// Plans refactorings of one tree. It keeps facts and language servers warm between requests.
/// Call it on a thread with [`recut_index::STACK_BYTES`] of stack.
pub struct Planner {
    root: PathBuf,
    facts: Arc<FactCache>,
    servers: Servers,
    tree: Tree,
    /// What the user says of the unknowns of the request under way.
    vouch: RefCell<Vouch>,
}

enum Tree {
    /// With git's index as it was last read.
    Original(Mutex<Arc<Index>>),
    /// Its paths stand in for git's index.
    Copy(Vec<String>, Arc<Checkout>),
    InMemory(Sources),
}

#[derive(Default)]
struct Index(GitIndex);

impl Absent for Index {
    fn refusal(&self) -> Option<&str> {
        self.0.refusal.as_deref()
    }

    fn submodules(&self) -> &[String] {
        &self.0.submodules
    }

    fn outside_checkout(&self, words: &[String], paths: &[&str]) -> Vec<(String, Option<String>)> {
        let is_among = |path: &&String| {
            paths
                .iter()
                .any(|it| recut_index::paths::is_within(path, it))
        };
        let among = self
            .0
            .skipped()
            .filter(is_among)
            .map(|it| (it.clone(), None));
        among.chain(self.0.search_skipped(words)).collect()
    }
}

impl Planner {
    /// `root` is canonical. `allow_commands` lets language servers run the repository's own code.
    pub fn new(root: &Path, allow_commands: bool) -> Self {
        Self {
            root: root.to_owned(),
            facts: Arc::default(),
            servers: Servers::new(root, allow_commands),
            tree: Tree::Original(Mutex::default()),
            vouch: RefCell::default(),
        }
    }

    /// Plans in a scratch copy of `original`, whose files are at least `paths`.
    pub fn for_copy(
        copy: &Path,
        original: &Sources,
        paths: Vec<String>,
        allow_commands: bool,
    ) -> Self {
        let host = Host::new(copy, allow_commands).distrusting(original.root());
        Self {
            root: copy.to_owned(),
            facts: Arc::default(),
            servers: Servers::on(host),
            tree: Tree::Copy(paths, original.checkout()),
            vouch: RefCell::default(),
        }
    }

    /// Plans on a tree that needn't be the one on disk, and so asks no language server.
    pub fn in_memory(sources: Sources) -> Self {
        Self {
            root: sources.root().to_owned(),
            facts: Arc::default(),
            servers: Servers::on(Host::new(sources.root(), false).with("RECUT_SERVERS", "off")),
            tree: Tree::InMemory(sources),
            vouch: RefCell::default(),
        }
    }

    /// The tree as it is now.
    pub fn sources(&self) -> Sources {
        let (root, all, facts) = (&self.root, recut_languages::ALL, self.facts.clone());
        let index = match &self.tree {
            Tree::Original(index) => index,
            Tree::InMemory(sources) => return sources.with_overlay(&Vec::new()),
            Tree::Copy(paths, original) => {
                return Sources::open(root, all, facts, || paths.clone())
                    .standing_for(original.clone());
            }
        };
        let index = &mut *index.lock().unwrap_or_else(PoisonError::into_inner);
        // What ends a refusal, such as a new setting, is no change in the tree.
        if index.refusal().is_some() {
            self.look_again();
        }
        let sources = Sources::open(root, all, facts, || {
            let (read, paths) = GitIndex::read(root);
            *index = Arc::new(Index(read));
            paths
        });
        sources.lacking(index.clone())
    }

    /// For a process that serves many requests. See [`FactCache::watch`].
    pub(crate) fn watch(&self, git_folder: Option<&Path>) {
        self.facts.watch(git_folder);
    }

    pub(crate) fn look_again(&self) {
        self.facts.look_again();
    }

    /// For a process that is about to end: freeing every file's facts would only delay that.
    pub fn leak_facts(&self) {
        std::mem::forget(self.facts.clone());
    }

    /// The ids of the languages that the repository has files in.
    pub fn languages_present(&self) -> Vec<&'static str> {
        self.sources().languages_present()
    }

    /// Runs a query on the tree as it is now. Where it [wonders](Program::wonder) about names, a
    /// language server is asked and the query runs again.
    pub fn read<T>(
        &self,
        progress: &dyn Progress,
        query: impl Fn(&Program) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.settle(progress, query, |_, answer| Ok(answer))
    }

    /// Runs a refactoring as [`Planner::read`] would, then holds its proposal to its promise.
    pub fn plan(
        &self,
        progress: &dyn Progress,
        refactoring: impl Fn(&Program) -> Result<(Proposal, Promise), Refusal>,
    ) -> Result<Proposal, Refusal> {
        self.settle(progress, refactoring, |program, (mut proposal, promise)| {
            progress.stage("checking the result");
            recheck(program, &proposal, &promise)?;
            require_no_new_errors(program, &self.servers, &mut proposal, promise.checking)?;
            proposal
                .files
                .retain(|file| !promise.withheld.contains(&file.path));
            Ok(proposal)
        })
    }

    pub(crate) fn vouching<T>(&self, vouch: &Vouch, plan: impl FnOnce(&Self) -> T) -> T {
        self.vouch.replace(vouch.clone());
        let planned = plan(self);
        self.vouch.take();
        planned
    }

    fn settle<Draft, T>(
        &self,
        progress: &dyn Progress,
        draft: impl Fn(&Program) -> Result<Draft, Refusal>,
        finish: impl FnOnce(&Program, Draft) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        progress.stage("reading the sources");
        let sources = self.sources();
        let mut answers = Answers::default();
        answers.vouch = self.vouch.borrow().clone();
        let mut rounds = 0;
        loop {
            let program = Program::new(&sources, &answers);
            program.check_libraries()?;
            let drafted = draft(&program);
            if progress.cancelled() {
                return Err(cancelled());
            }
            let questions = program.open_questions();
            if questions.is_empty() || rounds == MAX_ROUNDS || drafted.as_ref().is_err_and(is_final)
            {
                return finish(&program, drafted?);
            }
            for (question, places) in questions {
                self.ask(&sources, question, places, &mut answers, progress);
            }
            rounds += 1;
        }
    }

    fn describe(
        &self,
        sources: &Sources,
        language: &str,
        places: &[Location],
    ) -> Result<Vec<String>, OracleError> {
        let file = |at: &Location| sources.find(at.path.strip_prefix(&self.root).ok()?.to_str()?);
        let (files, answers) = (
            Vec::from_iter(places.iter().filter_map(file)),
            Answers::default(),
        );
        ServerView::of(&Program::new(sources, &answers), &files).descriptions(
            &self.servers,
            language,
            places,
        )
    }

    fn ask(
        &self,
        sources: &Sources,
        (language, question): (&'static str, Question),
        places: Vec<Location>,
        answers: &mut Answers,
        progress: &dyn Progress,
    ) {
        progress.stage(&format!(
            "asking the {language} server about {} places",
            places.len()
        ));
        let asked = match question {
            Question::Definition => self.servers.definitions(language, &places).map(|replies| {
                places
                    .into_iter()
                    .zip(replies)
                    .for_each(|(at, reply)| answers.record(at, reply));
            }),
            Question::Description => self.describe(sources, language, &places).map(|replies| {
                places
                    .into_iter()
                    .zip(replies)
                    .for_each(|(at, reply)| answers.record_description(at, reply));
            }),
        };
        if let Err(error) = asked {
            answers.record_failure(language, error.to_string());
        }
    }
}
