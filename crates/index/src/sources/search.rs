//! Searches of the files' texts. One whose test is a plain function is remembered, so that its
//! repetition tests only the files that are new since: those of an overlay, or that have changed.

use std::fmt::Debug;
use std::sync::Mutex;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::content::{Unreadable, huge_file_matches};
use super::{FileId, Sources, Words, locked, on_workers};
use crate::Language;

/// Each search takes a byte for each file.
const MAX_REMEMBERED_BYTES: usize = 16 << 20;

/// For each search, whether the slot with each serial number passed.
#[derive(Default)]
pub struct Verdicts(Mutex<FxHashMap<String, Vec<Option<bool>>>>);

impl Verdicts {
    fn take(&self, key: &str) -> Vec<Option<bool>> {
        locked(&self.0).remove(key).unwrap_or_default()
    }

    fn keep(&self, key: String, verdicts: Vec<Option<bool>>) {
        let mut all = locked(&self.0);
        if all.len() * (verdicts.len() + key.len()) > MAX_REMEMBERED_BYTES {
            all.clear();
        }
        all.insert(key, verdicts);
    }
}

impl Sources {
    /// The ids that pass `test`, which runs on every core.
    pub fn filter(&self, ids: &[FileId], test: impl Fn(FileId) -> bool + Sync) -> Vec<FileId> {
        match ids {
            [] | [_] => ids.iter().copied().filter(|&id| test(id)).collect(),
            _ => on_workers(|| ids.par_iter().copied().filter(|&id| test(id)).collect()),
        }
    }

    /// Whether a file is in the language and its text passes `test`, or might: one that can't be
    /// read counts.
    fn may_match(
        &self,
        id: FileId,
        language: Option<&dyn Language>,
        test: &impl Fn(&str) -> bool,
    ) -> bool {
        language.is_none_or(|language| self.is_in(id, language))
            && match self.problem(id) {
                Some(Unreadable::Io(_)) => true,
                Some(Unreadable::TooLarge) => {
                    huge_file_matches(&self.root.join(self.path(id)), test)
                }
                _ => test(self.text(id)),
            }
    }

    /// The files whose text passes `test`: all of them, or those of one language.
    pub fn search(
        &self,
        language: Option<&dyn Language>,
        test: impl Fn(&str) -> bool + Sync,
    ) -> Vec<FileId> {
        self.search_among(&self.ids().collect::<Vec<_>>(), language, test)
    }

    pub fn search_among(
        &self,
        ids: &[FileId],
        language: Option<&dyn Language>,
        test: impl Fn(&str) -> bool + Sync,
    ) -> Vec<FileId> {
        self.filter(ids, |id| self.may_match(id, language, &test))
    }

    /// A search that is remembered. Inputs that print the same must give the same verdicts.
    pub fn search_for<Input: Debug + Sync + ?Sized>(
        &self,
        language: Option<&dyn Language>,
        input: &Input,
        test: fn(&str, &Input) -> bool,
    ) -> Vec<FileId> {
        self.search_among_for(&self.ids().collect::<Vec<_>>(), language, input, test)
    }

    pub fn search_among_for<Input: Debug + Sync + ?Sized>(
        &self,
        ids: &[FileId],
        language: Option<&dyn Language>,
        input: &Input,
        test: fn(&str, &Input) -> bool,
    ) -> Vec<FileId> {
        let key = format!("{language:?} {test:p} {input:?}");
        let mut verdicts = self.cache.verdicts.take(&key);
        let serial = |id: FileId| Some(self.listed.get(id.0 as usize)?.serial? as usize);
        let (mut passed, mut due) = (Vec::new(), Vec::new());
        for &id in ids {
            match serial(id).and_then(|serial| *verdicts.get(serial)?) {
                Some(true) => passed.push(id),
                Some(false) => {}
                None => due.push(id),
            }
        }
        let found = self.search_among(&due, language, |text| test(text, input));
        for (ids, verdict) in [(&due, false), (&found, true)] {
            for serial in ids.iter().filter_map(|&id| serial(id)) {
                verdicts.resize(verdicts.len().max(serial + 1), None);
                verdicts[serial] = Some(verdict);
            }
        }
        self.cache.verdicts.keep(key, verdicts);
        passed.extend(found);
        passed.sort();
        passed
    }

    /// The files whose text holds any of these, even within a word.
    pub fn containing(&self, language: Option<&dyn Language>, marks: &[&str]) -> Vec<FileId> {
        self.search_for(language, marks, contains_any)
    }

    pub(crate) fn with_words(&self, language: Option<&dyn Language>, words: &Words) -> Vec<FileId> {
        let mut found = self.search_for(language, words, |text, words| words.are_in(text));
        // With its encoding unknown, any of a file's other bytes may spell a name that isn't ASCII.
        if words.spellings().iter().any(|it| !it.is_ascii()) {
            found.extend(self.ids().filter(|&id| {
                language.is_none_or(|language| self.is_in(id, language))
                    && self.problem(id) == Some(&Unreadable::NOT_UTF8)
            }));
            found.sort();
            found.dedup();
        }
        found
    }
}

/// Several times quicker on a whole file than `str::contains`.
pub fn contains_any(text: &str, marks: &[&str]) -> bool {
    let holds = |mark: &&str| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
    marks.iter().any(holds)
}
