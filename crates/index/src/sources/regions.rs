//! A file is a list of *regions*, each in one language. A region has a [`FileId`] and facts of its
//! own, at the offsets of its file, which is its *host*. They are numbered:
//!
//! 1. The whole file in its own language, under the file's id.
//! 2. One for each language that lives in strings, as SQL does. It finds its own code.
//! 3. Those that the first declares in [`Facts::regions`], as a component does its script.
//!
//! Each is lowered only when it is asked for.

use std::sync::OnceLock;

use super::file::{contain_panic, no_facts};
use super::{File, FileId, Sources};
use crate::facts::Region;
use crate::{Facts, Language, ScopeRef};

/// An id's lower bits number the file, and the rest the region.
const FILE_BITS: u32 = 24;
/// A hit in a region past the last is unknown, as in any code that isn't lowered.
const MAX_REGIONS: usize = 1 << (u32::BITS - FILE_BITS);

impl FileId {
    fn number(self) -> usize {
        (self.0 >> FILE_BITS) as usize
    }

    fn region(self, number: usize) -> Self {
        Self(self.0 & ((1 << FILE_BITS) - 1) | (number as u32) << FILE_BITS)
    }
}

impl Sources {
    /// The file itself, given it or one of its regions.
    pub fn host(&self, id: FileId) -> FileId {
        id.region(0)
    }

    /// The regions of a file, itself first. One in no known language has no other.
    pub fn regions(&self, host: FileId) -> impl Iterator<Item = FileId> + use<> {
        let inner = match self.language(host) {
            Some(_) => self.string_languages().count() + self.declared_regions(host).len(),
            None => 0,
        };
        (0..(1 + inner).min(MAX_REGIONS)).map(move |number| host.region(number))
    }

    /// The regions of a file that are in `language`. Its own strings aren't one.
    pub fn regions_in(
        &self,
        host: FileId,
        language: &dyn Language,
    ) -> impl Iterator<Item = FileId> {
        let is_own = self.is_in(host, language);
        let all = self
            .regions(host)
            .filter(move |&it| self.is_in(it, language));
        all.filter(move |&it| it == host || !is_own || self.declaration(it).is_some())
    }

    /// The region of `host` that stands where `region` does in another version of the file.
    pub fn same_region(&self, host: FileId, region: FileId) -> Option<FileId> {
        self.regions(host).nth(region.number())
    }

    /// Where a name is looked for that a region's own scopes don't have.
    pub fn outer_scope(&self, region: FileId) -> Option<ScopeRef> {
        let outer = self.declaration(region)?.outer?;
        let first = 1 + self.string_languages().count();
        let number = outer.region.map_or(0, |index| first + index);
        // Only an earlier one, so that no lookup goes round in a circle.
        (number < region.number()).then(|| ScopeRef::new(region.region(number), outer.scope))
    }

    fn string_languages(&self) -> impl Iterator<Item = &'static dyn Language> + use<> {
        let all = self.languages.0.iter().copied();
        all.filter(|it| it.descriptor().in_strings.is_some())
    }

    fn declared_regions(&self, host: FileId) -> &[Region] {
        match self.language(host) {
            Some(language) if language.descriptor().has_regions => &self.file(host).facts.regions,
            _ => &[],
        }
    }

    fn declaration(&self, region: FileId) -> Option<&Region> {
        let index =
            (region.number().checked_sub(1)?).checked_sub(self.string_languages().count())?;
        self.declared_regions(self.host(region)).get(index)
    }

    pub(super) fn language_of_region(&self, region: FileId) -> Option<&'static dyn Language> {
        match self.declaration(region) {
            Some(declared) => self.languages.claiming(&format!(".{}", declared.extension)),
            None => self.string_languages().nth(region.number() - 1),
        }
    }

    pub(super) fn lowered_region(&self, region: FileId) -> &File {
        let (host, language) = (self.file(self.host(region)), self.language(region));
        let lower = || match (language, self.declaration(region)) {
            (Some(language), Some(declared)) => {
                let path = format!("{}.{}", self.path(region), declared.extension);
                language.lower(&path, &declared.alone(&host.text))
            }
            _ => {
                let in_strings = language.and_then(|it| it.descriptor().in_strings);
                Ok::<Facts, _>(in_strings.map_or_else(no_facts, |it| it(&host.text, &host.facts)))
            }
        };
        let empty = || {
            self.regions(self.host(region))
                .skip(1)
                .map(|_| OnceLock::new())
                .collect()
        };
        let lowered = &self.slot(region).regions.get_or_init(empty)[region.number() - 1];
        lowered
            .get_or_init(|| Box::new(File::new(host.text.clone(), language, contain_panic(lower))))
    }
}
