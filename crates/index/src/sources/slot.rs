//! One file of a tree, and what has been worked out from it. Trees share a slot for as long as its
//! file stays the same.

use std::fs::Metadata;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use recut_platform::{Stamp, has_other_names};

use super::content::{Content, Unreadable};
use super::listing::Access;
use super::names::NameLists;
use super::{File, Origin, locked};
use crate::Language;

/// A file this fresh could change again within its clock's tick, so its stamp proves nothing.
const SETTLING_TIME: Duration = Duration::from_secs(3);

fn settled_stamp(metadata: &Metadata) -> Option<Stamp> {
    let stamp = Stamp::of(metadata);
    let seconds = Duration::from_secs(stamp.changed_seconds.try_into().ok()?);
    let changed = SystemTime::UNIX_EPOCH.checked_add(seconds)?;
    (changed.elapsed().ok()? > SETTLING_TIME).then_some(stamp)
}

/// A slot, with the number under which searches remember their verdicts on it.
#[derive(Clone)]
pub struct Entry {
    /// An overlay's file has none.
    pub serial: Option<u32>,
    pub slot: Arc<Slot>,
}

impl Entry {
    pub fn unlowered(&self) -> Self {
        Self {
            serial: self.serial,
            slot: Arc::new(self.slot.unlowered()),
        }
    }
}

pub struct Slot {
    pub path: String,
    pub access: Access,
    pub origin: Origin,
    pub language: OnceLock<Option<&'static dyn Language>>,
    pub file: OnceLock<Arc<File>>,
    /// The file's regions after the first.
    pub regions: OnceLock<Box<[OnceLock<Box<File>>]>>,
    pub names: NameLists,
    reading: OnceLock<Reading>,
}

#[derive(Default)]
struct Reading {
    content: Content,
    is_source: bool,
    stamp: Mutex<Option<Stamp>>,
    has_other_names: bool,
}

impl Slot {
    pub fn new(path: String, access: Access, origin: Origin) -> Self {
        Self {
            path,
            access,
            origin,
            language: OnceLock::new(),
            file: OnceLock::new(),
            regions: OnceLock::new(),
            names: NameLists::default(),
            reading: OnceLock::new(),
        }
    }

    pub fn holding(path: &str, origin: Origin, text: Arc<str>) -> Self {
        let problem = None;
        let reading = Reading {
            content: Content { text, problem },
            ..Reading::default()
        };
        Self {
            reading: reading.into(),
            ..Self::new(path.to_owned(), Access::Direct, origin)
        }
    }

    /// A slot for the same text, with nothing worked out from it.
    fn unlowered(&self) -> Self {
        let copy = |known: &Reading| Reading {
            content: known.content.clone(),
            ..Reading::default()
        };
        Self {
            language: self.language.clone(),
            reading: self
                .reading
                .get()
                .map_or_else(OnceLock::new, |it| copy(it).into()),
            ..Self::new(self.path.clone(), self.access, self.origin)
        }
    }

    /// The content, if it has been read.
    pub fn known_content(&self) -> Option<&Content> {
        self.reading.get().map(|reading| &reading.content)
    }

    pub fn content(&self, root: &Path, is_source: bool) -> &Content {
        let reading = self.reading.get_or_init(|| self.read(root, is_source));
        &reading.content
    }

    fn read(&self, root: &Path, is_source: bool) -> Reading {
        let (mut content, metadata) = match self.access {
            Access::Closed => {
                let problem = Unreadable::Io("it couldn't be listed".to_owned());
                (Content::unreadable("", problem), None)
            }
            _ => Content::read(&root.join(&self.path), is_source),
        };
        if self.access == Access::Linked {
            content.problem.get_or_insert(Unreadable::Linked);
        }
        Reading {
            content,
            is_source,
            stamp: Mutex::new(metadata.as_ref().and_then(settled_stamp)),
            has_other_names: metadata.as_ref().is_some_and(has_other_names),
        }
    }

    /// Whether it has been read, and the file on disk is still what was read.
    pub fn is_current(&self, root: &Path) -> bool {
        let Some(known) = self.reading.get() else {
            return false;
        };
        let mut stamp = locked(&known.stamp);
        let on_disk = || settled_stamp(&root.join(&self.path).metadata().ok()?);
        if stamp.is_some() && *stamp == on_disk() {
            return true;
        }
        let now = self.read(root, known.is_source);
        // A file that is too large to hold has no text to compare.
        let is_same = now.content == known.content
            && now.content.problem != Some(Unreadable::TooLarge)
            && now.has_other_names == known.has_other_names;
        if is_same {
            *stamp = *locked(&now.stamp);
        }
        is_same
    }

    /// Whether reading it again may give something else, with no event in its folder.
    pub fn may_change_unseen(&self) -> bool {
        self.reading.get().is_some_and(|reading| {
            reading.has_other_names || matches!(reading.content.problem, Some(Unreadable::Io(_)))
        })
    }
}
