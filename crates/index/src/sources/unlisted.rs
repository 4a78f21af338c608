//! The entries of the tree's source folders that a listing leaves out: links, and what is ignored.
//! They are looked for on demand, and a warm server looks again only where something changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, FileType};
use std::path::Path;

use rayon::prelude::*;

use super::cache::{position, under};
use super::listing::Scope;
use super::on_workers;
use super::slot::Entry;
use crate::Registry;
use crate::paths::{ancestors, file_name, folder};

#[derive(Default)]
pub struct Unlisted {
    known: Option<BTreeMap<String, FileType>>,
    changed: BTreeSet<String>,
}

impl Unlisted {
    pub fn invalidate(&mut self, scope: &Scope) {
        match scope {
            Scope::Within(paths) if self.known.is_some() => self.changed.extend(paths.clone()),
            _ => *self = Self::default(),
        }
    }

    pub fn refreshed(
        &mut self,
        root: &Path,
        listed: &[Entry],
        languages: Registry,
    ) -> &BTreeMap<String, FileType> {
        let mut changed = std::mem::take(&mut self.changed);
        if self.known.is_none() {
            changed.insert(String::new());
        }
        let known = self.known.get_or_insert_default();
        if changed.is_empty() {
            return known;
        }
        let mut due = BTreeSet::new();
        for path in &changed {
            due.extend(ancestors(path));
            for entry in &listed[under(listed, path)] {
                let path = entry.slot.path.as_str();
                // A folder of generated code often holds just a `.gitignore` or a `.gitkeep`.
                let is_telling = || {
                    file_name(path).starts_with(".git")
                        || languages.iter().any(|it| it.claims(path))
                };
                if !due.contains(folder(path)) && is_telling() {
                    due.extend(ancestors(path));
                }
            }
        }
        known.retain(|path, _| {
            !due.contains(folder(path)) && !ancestors(path).any(|it| changed.contains(it))
        });
        let is_listed = |it: &str| position(listed, it).is_some() || !under(listed, it).is_empty();
        let scan = |folder: &&str| {
            let entries = children(root, folder).filter(|(path, _)| !is_listed(path));
            (entries.filter(|(path, _)| !languages.is_dependency(Path::new(path))))
                .collect::<Vec<_>>()
        };
        due.retain(|folder| folder.is_empty() || is_listed(folder));
        known.extend(on_workers(|| {
            due.par_iter().flat_map_iter(scan).collect::<Vec<_>>()
        }));
        known
    }
}

/// A folder's entries, by their paths from the root.
pub fn children(root: &Path, folder: &str) -> impl Iterator<Item = (String, FileType)> + use<> {
    let entries = fs::read_dir(root.join(folder)).into_iter().flatten();
    let prefix = if folder.is_empty() {
        String::new()
    } else {
        format!("{folder}/")
    };
    entries.flatten().filter_map(move |entry| {
        let path = format!("{prefix}{}", entry.file_name().to_str()?);
        Some((path, entry.file_type().ok()?))
    })
}
