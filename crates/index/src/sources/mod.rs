//! The files of one tree at one moment. Each is read at most once, and lowered only on demand.

mod cache;
mod checkout;
mod content;
mod file;
mod listing;
mod names;
mod regions;
mod search;
mod slot;
mod style;
mod unlisted;
mod watcher;
mod words;
mod workers;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;

use crate::{Language, Registry};
use content::Content;
use listing::Access;
use slot::{Entry, Slot};
use workers::{WORKERS, on_workers};

pub use cache::FactCache;
pub use checkout::{Absent, Checkout};
pub use content::{MAX_NESTING, Unreadable};
pub use file::{File, STACK_BYTES};

pub use listing::links;
pub use search::contains_any;
pub(crate) use words::Words;
pub use words::{has_word, is_word_char, word_offsets};

/// How many files outside the repository a server's answers may bring in.
const MAX_OUTSIDE_FILES: usize = 256;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file, or one of its [regions](regions).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Repository,
    /// A region of this repository file, other than the one in its own language.
    Region(FileId),
    Prelude,
    /// A library's file that a language server pointed to, or an unseen file.
    Outside,
}

/// Changes laid over the tree in memory: a path's new text, or `None` where it is gone.
pub type Overlay = Vec<(String, Option<Arc<str>>)>;

pub struct Sources {
    root: PathBuf,
    languages: Registry,
    cache: Arc<FactCache>,
    checkout: Arc<Checkout>,
    /// The repository's files, sorted by path.
    listed: Arc<Vec<Entry>>,
    /// Each language's prelude, then files outside the repository.
    unlisted: Vec<OnceLock<Slot>>,
}

impl Sources {
    /// Lists the tree at the canonical `root`. `tracked` gives the paths in git's index.
    pub fn open(
        root: &Path,
        languages: Registry,
        cache: Arc<FactCache>,
        tracked: impl FnOnce() -> Vec<String> + Send,
    ) -> Self {
        let listed = cache.entries(root, languages, tracked);
        let checkout = Checkout::new(root, languages, cache.clone(), None);
        Self::of(root, languages, cache, checkout, listed)
    }

    fn of(
        root: &Path,
        languages: Registry,
        cache: Arc<FactCache>,
        checkout: Arc<Checkout>,
        listed: Arc<Vec<Entry>>,
    ) -> Self {
        let preludes = languages.iter().map(|&language| {
            // Facts are cached by path and text, so even an empty one needs a name of its own.
            let (name, text) = language.descriptor().prelude.unwrap_or((language.id(), ""));
            let mut slot =
                Slot::holding(&format!("<prelude>/{name}"), Origin::Prelude, text.into());
            slot.language = Some(language).into();
            OnceLock::from(slot)
        });
        let outside = std::iter::repeat_with(OnceLock::new).take(MAX_OUTSIDE_FILES);
        Self {
            root: root.to_owned(),
            languages,
            cache,
            checkout,
            listed,
            unlisted: preludes.chain(outside).collect(),
        }
    }

    /// The same tree with changes laid over it. File ids don't carry over.
    pub fn with_overlay(&self, overlay: &Overlay) -> Self {
        let mut is_changed = vec![false; self.listed.len()];
        let changed = overlay.iter().filter_map(|(path, _)| self.find(path));
        changed.for_each(|id| is_changed[id.0 as usize] = true);
        let kept = self.listed.iter().zip(is_changed).filter(|(_, it)| !it);
        let mut listed = kept.map(|(entry, _)| entry.clone()).collect();
        let laid_over = overlay.iter().filter_map(|(path, text)| {
            let slot = Arc::new(Slot::holding(path, Origin::Repository, text.clone()?));
            Some(Entry { serial: None, slot })
        });
        cache::insert(&mut listed, laid_over.collect());
        Self::of(
            &self.root,
            self.languages,
            self.cache.clone(),
            self.checkout(),
            Arc::new(listed),
        )
    }

    /// The same tree, with the same ids, from which facts can be [forgotten](Self::forget). What it
    /// lowers isn't kept for later requests.
    pub fn detached(&self) -> Self {
        let apart = |entry: &Entry| match entry.slot.file.get() {
            Some(_) => entry.clone(),
            None => entry.unlowered(),
        };
        let listed = Arc::new(self.listed.iter().map(apart).collect());
        Self::of(
            &self.root,
            self.languages,
            Arc::default(),
            self.checkout(),
            listed,
        )
    }

    /// Frees the facts of these files, unless another tree shares them. They are lowered again if
    /// they are asked for.
    pub fn forget(&mut self, ids: &[FileId]) {
        let listed = Arc::make_mut(&mut self.listed);
        let replace = |id: &FileId| {
            let entry = listed.get_mut(id.0 as usize)?;
            self.cache.forget(&entry.slot.path);
            Some(std::mem::replace(entry, entry.unlowered()))
        };
        let old: Vec<_> = ids.iter().filter_map(replace).collect();
        on_workers(|| old.into_par_iter().for_each(drop));
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn slot(&self, id: FileId) -> &Slot {
        let index = self.host(id).0 as usize;
        let listed = self.listed.get(index).map(|entry| &*entry.slot);
        listed.unwrap_or_else(|| {
            let slot = self.unlisted[index - self.listed.len()].get();
            slot.expect("an id is given out only for a filled slot")
        })
    }

    /// The repository's files, in order of path.
    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.listed.len() as u32).map(FileId)
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        cache::position(&self.listed, path).map(|index| FileId(index as u32))
    }

    /// The file that `relative` leads to from `folder`.
    pub fn find_in(&self, folder: &str, relative: &str) -> Option<FileId> {
        self.find(&crate::paths::join(folder, relative)?)
    }

    /// The files that are directly in `folder`.
    pub fn directly_in(&self, folder: &str) -> impl Iterator<Item = FileId> {
        (self.under(folder)).filter(move |&it| crate::paths::folder(self.path(it)) == folder)
    }

    /// The files at any depth under `folder`, which is "" for the root.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = FileId> + use<> {
        cache::under(&self.listed, folder).map(|index| FileId(index as u32))
    }

    /// Relative to the root; absolute for a file outside the repository.
    pub fn path(&self, id: FileId) -> &str {
        &self.slot(id).path
    }

    pub fn origin(&self, id: FileId) -> Origin {
        match self.host(id) {
            host if host == id => self.slot(id).origin,
            host => Origin::Region(host),
        }
    }

    pub fn in_repository(&self, id: FileId) -> bool {
        self.slot(id).origin == Origin::Repository
    }

    pub fn prelude(&self, language: &dyn Language) -> FileId {
        let index = self
            .languages
            .iter()
            .position(|known| known.id() == language.id());
        FileId((self.listed.len() + index.expect("the language is registered")) as u32)
    }

    /// Brings in a library's file by its absolute path, while there is room.
    pub fn outside(&self, path: &Path) -> Option<FileId> {
        let path = path.to_str()?;
        self.bring_in(path, || {
            Slot::new(path.to_owned(), Access::Direct, Origin::Outside)
        })
    }

    /// The same for a file that isn't listed, so that a place in it can be reported.
    pub(crate) fn unseen_file(&self, path: &str, text: &str) -> Option<FileId> {
        self.bring_in(path, || Slot::holding(path, Origin::Outside, text.into()))
    }

    fn bring_in(&self, path: &str, new: impl Fn() -> Slot + Copy) -> Option<FileId> {
        let index = self
            .unlisted
            .iter()
            .position(|slot| slot.get_or_init(new).path == path)?;
        Some(FileId((self.listed.len() + index) as u32))
    }

    pub fn language(&self, id: FileId) -> Option<&'static dyn Language> {
        if id != self.host(id) {
            return self.language_of_region(id);
        }
        let slot = self.slot(id);
        *slot.language.get_or_init(|| {
            if Path::new(&slot.path).extension().is_some() {
                return self.languages.claiming(&slot.path);
            }
            let content = slot.content(&self.root, false);
            let first_line = content.text.lines().next();
            let shebang = first_line.filter(|line| line.starts_with("#!"))?;
            let mut languages = self.languages.iter().copied();
            languages.find(|language| language.descriptor().claims_shebang(shebang))
        })
    }

    pub fn is_in(&self, id: FileId, language: &dyn Language) -> bool {
        self.language(id)
            .is_some_and(|own| own.id() == language.id())
    }

    fn content(&self, id: FileId) -> &Content {
        let is_source = self.language(self.host(id)).is_some();
        self.slot(id).content(&self.root, is_source)
    }

    /// A file's text, without lowering it.
    pub fn text(&self, id: FileId) -> &str {
        &self.content(id).text
    }

    /// Why a file's text can't be edited, without lowering it.
    pub fn problem(&self, id: FileId) -> Option<&Unreadable> {
        self.content(id).problem.as_ref()
    }

    pub fn file(&self, id: FileId) -> &File {
        self.lowered(id, false)
    }

    /// See [`Language::lower_checked`].
    pub fn early_errors(&self, id: FileId) -> &[(u32, String)] {
        let file = self.lowered(id, true);
        file.early_errors.get_or_init(|| {
            let of = |language: &dyn Language| language.lower_checked(self.path(id), &file.text).1;
            file.language.map(of).unwrap_or_default()
        })
    }

    fn lowered(&self, id: FileId, will_be_checked: bool) -> &File {
        if id != self.host(id) {
            return self.lowered_region(id);
        }
        let (slot, language) = (self.slot(id), self.language(id));
        slot.file.get_or_init(|| {
            let content = self.content(id);
            let lower = || File::lower(&slot.path, content, language, will_be_checked);
            self.cache.get_or_lower(&slot.path, content, lower)
        })
    }

    /// Lowers files on every core, ahead of their use.
    pub fn preload(&self, ids: &[FileId]) {
        self.preload_by(ids, |id| _ = self.file(id));
    }

    /// The same, for files whose early errors will be asked for.
    pub fn preload_checked(&self, ids: &[FileId]) {
        self.preload_by(ids, |id| _ = self.lowered(id, true));
    }

    fn preload_by(&self, ids: &[FileId], lower: impl Fn(FileId) + Send + Sync) {
        let is_due = |&id: &FileId| id != self.host(id) || self.slot(id).file.get().is_none();
        let mut due: Vec<_> = ids.iter().copied().filter(is_due).collect();
        // Waking the workers costs more than most lookups do.
        if due.len() > 1 {
            // A large file that came last would leave the other cores idle.
            due.sort_by_key(|&id| Reverse(self.slot(id).known_content().map(|it| it.text.len())));
            on_workers(|| due.into_iter().par_bridge().for_each(lower));
        }
    }

    /// Gives each core a share of `ids`, and returns the results in their order.
    pub fn in_shares<T: Send>(
        &self,
        ids: &[FileId],
        work: impl Fn(&[FileId]) -> T + Sync,
    ) -> Vec<T> {
        const SMALLEST_SHARE: usize = 32;
        on_workers(|| {
            let share = ids.len().div_ceil(rayon::current_num_threads());
            ids.par_chunks(share.max(SMALLEST_SHARE))
                .map(&work)
                .collect()
        })
    }

    /// Lowers a request's first file. Meanwhile another core reads those that it may go on to search.
    pub(crate) fn first_file(&self, id: FileId) -> &File {
        let is_due = self.slot(id).file.get().is_none();
        if let (true, Some(language), Some(pool)) = (is_due, self.language(id), &*WORKERS) {
            let is_lowered = AtomicBool::new(false);
            let others = self.ids().take_while(|_| !is_lowered.load(Relaxed));
            let others = others.filter(|&it| self.is_in(it, language));
            pool.in_place_scope(|scope| {
                scope.spawn(|_| others.for_each(|it| _ = self.content(it)));
                self.file(id);
                is_lowered.store(true, Relaxed);
            });
        }
        self.file(id)
    }

    pub fn languages(&self) -> Registry {
        self.languages
    }

    /// The ids of the languages that the repository has files in.
    pub fn languages_present(&self) -> Vec<&'static str> {
        let present = |language: &dyn Language| self.ids().any(|id| self.is_in(id, language));
        let languages = self.languages.iter().filter(|&&language| present(language));
        languages.map(|language| language.id()).collect()
    }
}
