//! The queries, on small trees.

mod deletion;
mod reading;
mod users;

use std::fs;
use std::sync::Arc;

use recut_index::{Answers, FactCache, Program, Sources};
use tempfile::TempDir;

pub struct Tree {
    root: TempDir,
    cache: Arc<FactCache>,
}

impl Tree {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let tree = Self {
            root: TempDir::new().unwrap(),
            cache: Arc::default(),
        };
        files.iter().for_each(|(path, text)| tree.write(path, text));
        tree
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// The tree as it is now, through the cache that all its queries share.
    pub fn sources(&self) -> Sources {
        let root = self.root.path().canonicalize().unwrap();
        Sources::open(&root, recut_languages::ALL, self.cache.clone(), Vec::new)
    }

    pub fn ask<T>(&self, query: impl FnOnce(&Program) -> T) -> T {
        query(&Program::new(&self.sources(), &Answers::default()))
    }
}
