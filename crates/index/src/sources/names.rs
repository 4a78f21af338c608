//! Which files have a name in some role, such as declared or assigned, by the look of their text.

use std::cell::{Cell, OnceCell};
use std::fmt::Debug;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{FileId, Sources, locked};
use crate::{Language, Program};

/// For this many names a search is quicker than an index of every file's.
const FEW_NAMES: usize = 12;

/// Lists the names that a text has in one role.
pub type Lister<Input> = for<'t> fn(&'t str, &Input) -> Vec<&'t str>;

type Hashes = Arc<[u64]>;

/// For each role, the sorted hashes of a file's names in it.
#[derive(Default)]
pub struct NameLists(Mutex<Vec<(Arc<str>, Hashes)>>);

#[derive(Default)]
struct Lookups {
    count: Cell<usize>,
    index: OnceCell<FxHashMap<u64, Vec<FileId>>>,
}

fn hash(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

impl Sources {
    fn names(&self, id: FileId, role: &Arc<str>, list: impl Fn(&str) -> Vec<&str>) -> Hashes {
        let mut lists = locked(&self.slot(id).names.0);
        if let Some((_, names)) = lists.iter().find(|(known, _)| known == role) {
            return names.clone();
        }
        let mut names: Vec<_> = list(self.text(id)).into_iter().map(hash).collect();
        names.sort_unstable();
        names.dedup();
        let names: Hashes = names.into();
        lists.push((role.clone(), names.clone()));
        names
    }
}

impl Program<'_> {
    /// The files of a language in which `list` finds `name`, and very rarely another.
    pub fn files_listing<Input: Debug + Sync + ?Sized>(
        &self,
        language: &dyn Language,
        name: &str,
        input: &Input,
        list: Lister<Input>,
    ) -> Vec<FileId> {
        let role: Arc<str> = format!("{language:?} {list:p} {input:?}").into();
        let (sources, wanted) = (self.sources, hash(name));
        let names = |id| sources.names(id, &role, |text| list(text, input));
        let lookups = self.memo(&role, Lookups::default).unwrap_or_default();
        if lookups.count.replace(lookups.count.get() + 1) < FEW_NAMES {
            let holders = sources.containing(Some(language), &[name]);
            return sources.filter(&holders, |id| names(id).binary_search(&wanted).is_ok());
        }
        let index = lookups.index.get_or_init(|| {
            let has_names = |id| sources.is_in(id, language) && !names(id).is_empty();
            let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for id in sources.filter(&sources.ids().collect::<Vec<_>>(), has_names) {
                (names(id).iter()).for_each(|&name| index.entry(name).or_default().push(id));
            }
            index
        });
        index.get(&wanted).cloned().unwrap_or_default()
    }
}
