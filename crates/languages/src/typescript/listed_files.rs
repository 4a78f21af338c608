//! The index's files, as the file system that the module resolver sees.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{FileMetadata, FileSystem, FileSystemOs, ResolveError};
use recut_index::Sources;

/// Folders that hold a build of `src`, and those inside them that hold one format of it.
const BUILD_FOLDERS: [&str; 4] = ["dist", "lib", "build", "out"];
const FORMAT_FOLDERS: [&str; 6] = ["esm", "cjs", "es", "dts", "types", "src"];

#[derive(Clone, Default)]
pub struct ListedFiles {
    root: PathBuf,
    /// Sorted.
    paths: Arc<[String]>,
}

impl ListedFiles {
    pub fn of(sources: &Sources) -> Self {
        Self {
            root: sources.root().to_owned(),
            paths: sources
                .ids()
                .map(|id| sources.path(id).to_owned())
                .collect(),
        }
    }

    /// `None` outside the repository and among installed packages, where the disk is asked.
    pub fn relative<'p>(&self, path: &'p Path) -> Option<&'p str> {
        let relative = path.strip_prefix(&self.root).ok()?.to_str()?;
        (!relative.split('/').any(|part| part == "node_modules")).then_some(relative)
    }

    fn is_file(&self, path: &str) -> bool {
        self.paths
            .binary_search_by(|known| known.as_str().cmp(path))
            .is_ok()
    }

    pub fn is_folder(&self, path: &str) -> bool {
        let prefix = format!("{path}/");
        let first = self.paths.partition_point(|known| *known < prefix);
        path.is_empty()
            || self
                .paths
                .get(first)
                .is_some_and(|known| known.starts_with(&prefix))
    }

    /// The path itself, then what it would be built from: manifests name builds, which aren't listed.
    fn spellings(path: &str) -> impl Iterator<Item = String> {
        let parts: Vec<_> = path.split('/').collect();
        let build = parts.iter().rposition(|part| BUILD_FOLDERS.contains(part));
        let source = build.map(|at| {
            let is_format = parts
                .get(at + 1)
                .is_some_and(|part| FORMAT_FOLDERS.contains(part));
            [
                &parts[..at],
                &["src"],
                &parts[at + 1 + usize::from(is_format)..],
            ]
            .concat()
            .join("/")
        });
        std::iter::once(path.to_owned()).chain(source)
    }

    /// The listed file that is, or is the source of, `path`.
    pub fn source(&self, path: &str) -> Option<String> {
        Self::spellings(path)
            .enumerate()
            .find_map(|(index, spelled)| {
                let built = [".d.ts", ".d.mts", ".d.cts", ".js", ".mjs", ".cjs"]
                    .iter()
                    .find_map(|end| spelled.strip_suffix(end));
                let stem = built.filter(|_| index > 0);
                let sources = stem.into_iter().flat_map(|stem| {
                    [".ts", ".tsx", ".mts", ".js"].map(|end| format!("{stem}{end}"))
                });
                std::iter::once(spelled.clone())
                    .chain(sources)
                    .find(|path| self.is_file(path))
            })
    }

    fn listed(&self, path: &Path) -> Option<io::Result<FileMetadata>> {
        let path = self.relative(path)?;
        let is_file = self.source(path).is_some();
        // A framework generates the settings that declare its aliases, in a folder that is ignored.
        (is_file
            || !(path.starts_with('.') || path.contains("/."))
            || !path.ends_with("/tsconfig.json"))
        .then_some(())?;
        Some(
            match is_file || Self::spellings(path).any(|path| self.is_folder(&path)) {
                true => Ok(FileMetadata::new(is_file, !is_file, false)),
                false => Err(io::ErrorKind::NotFound.into()),
            },
        )
    }
}

impl FileSystem for ListedFiles {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() || metadata.len() > recut_model::MAX_FILE_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        std::fs::read_to_string(path)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.listed(path)
            .unwrap_or_else(|| FileSystemOs::metadata(path))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.listed(path)
            .unwrap_or_else(|| FileSystemOs::symlink_metadata(path))
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        FileSystemOs::read_link(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.relative(path)
            .map_or_else(|| path.canonicalize(), |_| Ok(path.to_owned()))
    }
}
