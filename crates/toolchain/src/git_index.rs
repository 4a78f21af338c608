//! Git's index, with the files that it has and the disk lacks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Host;
use crate::git::{entries, git, texts};

/// The most files outside a sparse checkout whose text one search fetches.
const MAX_TEXTS: usize = 500;

#[derive(Default)]
pub struct GitIndex {
    root: PathBuf,
    /// Git's complaint, where there is a repository that it won't read.
    pub refusal: Option<String>,
    pub submodules: Vec<String>,
    /// The object of each file that a sparse checkout leaves out.
    skipped: BTreeMap<String, String>,
}

impl GitIndex {
    /// Also gives every path in it, from `root`.
    pub fn read(root: &Path) -> (Self, Vec<String>) {
        let mut index = Self {
            root: root.to_owned(),
            ..Self::default()
        };
        let listing = git(root, &["ls-files", "-z", "--stage", "-t"], b"");
        let listing = listing.unwrap_or_else(|complaint| {
            let is_refusal = root.ancestors().any(|it| it.join(".git").exists())
                && Host::new(root, false).programs("git").next().is_some();
            let first = complaint.lines().next().unwrap_or("it failed");
            index.refusal = is_refusal.then(|| first.trim_start_matches("fatal: ").to_owned());
            Vec::new()
        });
        let mut paths = Vec::new();
        // Each is `TAG MODE OBJECT STAGE<tab>PATH`.
        for (about, path) in entries(&listing).filter_map(|it| it.split_once('\t')) {
            let mut fields = about.split(' ');
            match (fields.next(), fields.next(), fields.next()) {
                (_, Some("160000"), _) => index.submodules.push(path.to_owned()),
                (Some("S"), _, Some(object)) => {
                    index.skipped.insert(path.to_owned(), object.to_owned());
                }
                _ => {}
            }
            paths.push(path.to_owned());
        }
        (index, paths)
    }

    /// The paths outside a sparse checkout.
    pub fn skipped(&self) -> impl Iterator<Item = &String> {
        self.skipped.keys()
    }

    /// The files outside a sparse checkout that hold one of `words` in any case, each with its
    /// text. Those that can't be searched, as in a partial clone, come without one.
    pub fn search_skipped(&self, words: &[String]) -> Vec<(String, Option<String>)> {
        if self.skipped.is_empty() {
            return Vec::new();
        }
        let searched = self
            .unfetched()
            .and_then(|unfetched| match unfetched.is_empty() {
                true => self.texts_with(words),
                false => Ok(unfetched),
            });
        searched.unwrap_or_else(|_| self.skipped.keys().map(|it| (it.clone(), None)).collect())
    }

    fn unfetched(&self) -> Result<Vec<(String, Option<String>)>, String> {
        let request: String = self.skipped.values().map(|it| format!("{it}\n")).collect();
        let answers = git(
            &self.root,
            &["cat-file", "--batch-check"],
            request.as_bytes(),
        )?;
        let answers = String::from_utf8_lossy(&answers);
        let files = self.skipped.keys().zip(answers.lines());
        let missing = files.filter(|(_, answer)| answer.ends_with("missing"));
        Ok(missing.map(|(path, _)| (path.clone(), None)).collect())
    }

    fn texts_with(&self, words: &[String]) -> Result<Vec<(String, Option<String>)>, String> {
        let mut arguments = vec!["-c", "grep.fullName=false", "grep", "--cached", "-lzwiF"];
        arguments.extend(["--no-color", "--no-textconv", "--no-recurse-submodules"]);
        arguments.extend(words.iter().flat_map(|word| ["-e", word]));
        let found = match git(&self.root, &arguments, b"") {
            // It fails in silence when nothing matches.
            Err(complaint) if complaint.is_empty() => Vec::new(),
            other => other?,
        };
        let found = entries(&found).filter_map(|path| self.skipped.get_key_value(path));
        let found: Vec<_> = found.collect();
        let wanted = found.iter().take(MAX_TEXTS);
        let mut texts = texts(&self.root, wanted.map(|it| it.1))?.into_iter();
        let texts = found
            .iter()
            .map(|it| (it.0.clone(), texts.next().flatten()));
        Ok(texts.collect())
    }
}
