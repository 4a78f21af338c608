//! A scratch copy of a tree in memory, for language servers, which read only the disk.

use recut_languages::ALL;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use recut_model::MAX_FILE_BYTES;
use recut_platform::link;
use recut_workflow::Planner;
use tempfile::TempDir;

use crate::tree::Tree;

pub struct Mirror {
    /// Before the folder, so that its servers end before their files go.
    planner: Planner,
    original: PathBuf,
    root: PathBuf,
    /// Where the copy isn't the original.
    overlay: BTreeMap<String, Option<Arc<str>>>,
    _scratch: TempDir,
}

impl Mirror {
    pub fn of(tree: &Tree, allow_commands: bool) -> io::Result<Self> {
        // Not the default prefix: Go passes over folders that start with a dot.
        let scratch = TempDir::with_prefix("recut-verify-")?;
        let original = tree.sources.root();
        let name = original.file_name().unwrap_or("root".as_ref());
        let root = scratch.path().canonicalize()?.join(name);
        fs::create_dir(&root)?;
        let listed = tree.sources.ids().map(|id| tree.sources.path(id));
        let paths: BTreeSet<_> = listed
            .chain(tree.overlay.keys().map(String::as_str))
            .collect();
        let tracked = paths.iter().map(|&it| it.to_owned()).collect();
        let mirror = Self {
            planner: Planner::for_copy(&root, &tree.sources, tracked, allow_commands),
            original: original.to_owned(),
            root,
            overlay: BTreeMap::new(),
            _scratch: scratch,
        };
        for path in &paths {
            if !tree.overlay.contains_key(*path) {
                mirror.restore(path)?;
            }
        }
        let folders = paths
            .iter()
            .flat_map(|it| Path::new(it).ancestors().skip(1));
        for folder in folders.collect::<BTreeSet<_>>() {
            mirror.lend_packages(folder)?;
        }
        Ok(mirror)
    }

    /// A planner for `tree`, once the copy is that tree.
    pub fn show(&mut self, tree: &Tree) -> io::Result<&Planner> {
        for path in self.overlay.keys() {
            if !tree.overlay.contains_key(path) {
                self.restore(path)?;
            }
        }
        // Removals first, as a folder may take a file's place.
        let mut changes: Vec<_> = tree.overlay.iter().collect();
        changes.retain(|(path, text)| self.overlay.get(*path) != Some(text));
        changes.sort_by_key(|(_, text)| text.is_some());
        for (path, text) in changes {
            match text {
                Some(text) => fs::write(self.vacate(path)?, text.as_bytes())?,
                None => _ = fs::remove_file(self.root.join(path)),
            }
        }
        self.overlay = tree.overlay.clone();
        Ok(&self.planner)
    }

    /// Makes room for a file. No folder on the way may be a link, so nothing outside is written.
    fn vacate(&self, path: &str) -> io::Result<PathBuf> {
        let place = self.root.join(path);
        let mut folders = place.ancestors().skip(1).take_while(|it| *it != self.root);
        if folders.any(Path::is_symlink) {
            return Err(io::Error::other(format!(
                "{path} is in an installed package"
            )));
        }
        fs::create_dir_all(place.parent().unwrap_or(&self.root))?;
        _ = fs::remove_file(&place);
        Ok(place)
    }

    fn restore(&self, path: &str) -> io::Result<()> {
        let (from, to) = (self.original.join(path), self.vacate(path)?);
        match from.metadata() {
            Ok(it) if it.is_file() && it.len() <= MAX_FILE_BYTES => fs::copy(from, to).map(drop),
            Ok(_) => link(from, to),
            Err(_) => Ok(()),
        }
    }

    /// Links to what is installed in a folder, which is too large to copy.
    fn lend_packages(&self, folder: &Path) -> io::Result<()> {
        for name in ALL.words(|it| it.tools.environments) {
            let environment = self.original.join(folder).join(name);
            if ALL.is_environment(&environment) {
                _ = link(environment, self.root.join(folder).join(name));
            }
        }
        (ALL.words(|it| it.project.package_folder))
            .try_for_each(|it| self.lend_modules(&folder.join(it)))
    }

    /// A workspace's own packages are linked in, and those links must lead into the copy.
    fn lend_modules(&self, folder: &Path) -> io::Result<()> {
        for entry in fs::read_dir(self.original.join(folder))
            .into_iter()
            .flatten()
        {
            let (entry, copy) = (entry?, self.root.join(folder));
            let name = entry.file_name();
            if name.as_encoded_bytes().starts_with(b"@") {
                self.lend_modules(&folder.join(name))?;
                continue;
            }
            let real = entry.path().canonicalize().unwrap_or(entry.path());
            let own = real.strip_prefix(&self.original).ok();
            let own = own.filter(|it| !ALL.is_dependency(it));
            fs::create_dir_all(&copy)?;
            _ = link(
                own.map_or(real.clone(), |it| self.root.join(it)),
                copy.join(name),
            );
        }
        Ok(())
    }
}
