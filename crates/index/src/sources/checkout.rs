//! What a repository has beyond its listed files.

use crate::Registry;
use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::content::Content;
use super::unlisted::children;
use super::{FactCache, Sources};
use crate::paths::{file_name, without_extension};
use crate::{Language, word_offsets};

/// An ignored folder with more entries than this isn't searched.
const MAX_IGNORED_ENTRIES: usize = 2_000;

/// Ignored folders that a build or an installer fills, and would fill again.
const PRODUCT_FOLDERS: [&str; 9] = [
    "bin", "build", "coverage", "dist", "htmlcov", "obj", "out", "target", "vendor",
];

/// What git knows of files that aren't on disk.
pub trait Absent: Send + Sync {
    /// Why git wouldn't say.
    fn refusal(&self) -> Option<&str>;

    fn submodules(&self) -> &[String];

    /// The files outside a sparse checkout that may hold one of `words`, each with its text if
    /// that can be had, and without theirs, those at or under `paths`.
    fn outside_checkout(&self, words: &[String], paths: &[&str]) -> Vec<(String, Option<String>)>;
}

/// The working tree that a [`Sources`] was listed from, whatever has been laid over it since.
pub struct Checkout {
    root: PathBuf,
    languages: Registry,
    cache: Arc<FactCache>,
    pub(crate) absent: Option<Arc<dyn Absent>>,
    unlisted: OnceLock<Vec<(String, FileType)>>,
}

impl Checkout {
    pub(super) fn new(
        root: &Path,
        languages: Registry,
        cache: Arc<FactCache>,
        absent: Option<Arc<dyn Absent>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            root: root.to_owned(),
            languages,
            cache,
            absent,
            unlisted: OnceLock::new(),
        })
    }

    fn unlisted(&self) -> &[(String, FileType)] {
        (self.unlisted).get_or_init(|| self.cache.unlisted(self.languages))
    }

    pub(crate) fn is_empty_folder(&self, path: &str) -> bool {
        children(&self.root, path).next().is_none()
    }

    fn text(&self, path: &str) -> Option<String> {
        let (content, metadata) = Content::read(&self.root.join(path), true);
        metadata.map(|_| content.text.to_string())
    }

    /// Everything under an ignored folder but folders. `None` if that is too much.
    fn contents(&self, folder: &str) -> Option<Vec<(String, FileType)>> {
        let (mut due, mut found, mut seen) = (vec![folder.to_owned()], Vec::new(), 0);
        while let Some(folder) = due.pop() {
            for (path, kind) in children(&self.root, &folder) {
                seen += 1;
                (seen <= MAX_IGNORED_ENTRIES).then_some(())?;
                match kind.is_dir() {
                    true if self.languages.is_dependency(Path::new(&path)) => {}
                    true => due.push(path),
                    false => found.push((path, kind)),
                }
            }
        }
        found.sort_by(|a, b| a.0.cmp(&b.0));
        Some(found)
    }
}

/// Whether a line that looks like an import has `word`.
fn imports_word(text: &str, word: &str) -> bool {
    word_offsets(text, word).any(|at| {
        let before = text[..at]
            .rsplit('\n')
            .next()
            .unwrap_or_default()
            .trim_start();
        let openers = [
            "import ", "from ", "use ", "using ", "mod ", "pub ", "source ", ". ",
        ];
        let inner = ["from \"", "from '", "require(", "import(", "import_module("];
        // A line of Go's list of imports.
        let is_listed = before.ends_with('/') && before.matches('"').count() == 1;
        openers.iter().any(|it| before.starts_with(it))
            || inner.iter().any(|it| before.contains(it))
            || (is_listed && !before.contains(['(', '=', ':']))
    })
}

/// The name that a compiled file shares with its source.
fn source_stem(path: &str) -> &str {
    let bare = without_extension(path);
    (bare.strip_suffix(".d").or(bare.strip_suffix(".min"))).unwrap_or(bare)
}

impl Sources {
    pub fn checkout(&self) -> Arc<Checkout> {
        self.checkout.clone()
    }

    /// For a copy of the tree in `checkout`, which has only its listed files.
    pub fn standing_for(self, checkout: Arc<Checkout>) -> Self {
        Self { checkout, ..self }
    }

    pub fn lacking(self, absent: Arc<dyn Absent>) -> Self {
        let checkout = Checkout::new(&self.root, self.languages, self.cache.clone(), Some(absent));
        self.standing_for(checkout)
    }

    /// The unlisted entries, with those in each unlisted folder that `language` imports from. A
    /// folder that is too large to search stands for itself.
    fn imported_unlisted(&self, language: &dyn Language) -> Vec<(String, FileType)> {
        let (checkout, mut found) = (&self.checkout, Vec::new());
        for (path, kind) in checkout.unlisted() {
            let name = file_name(path);
            if !kind.is_dir() {
                found.push((path.clone(), *kind));
            } else if !name.starts_with('.')
                && !PRODUCT_FOLDERS.contains(&name)
                && !self.languages.is_environment(&checkout.root.join(path))
                && !(self.search_for(Some(language), name, imports_word)).is_empty()
            {
                match checkout.contents(path) {
                    Some(inner) if self.is_build(language, &inner) => {}
                    Some(inner) => found.extend(inner),
                    None => found.push((path.clone(), *kind)),
                }
            }
        }
        found
    }

    /// Whether most of an ignored folder's modules are named as listed ones are.
    fn is_build(&self, language: &dyn Language, contents: &[(String, FileType)]) -> bool {
        let stems = |path| Some(file_name(source_stem(path))).filter(|_| language.claims(path));
        let listed = self.ids().filter_map(|id| stems(self.path(id)));
        let listed: rustc_hash::FxHashSet<_> = listed.collect();
        let own = contents.iter().filter(|it| it.1.is_file());
        let own = own.filter_map(|it| stems(&it.0));
        let own = own.filter(|it| !crate::is_among(language.descriptor().index_stems, it));
        let (copies, others): (Vec<_>, Vec<_>) = own.partition(|it| listed.contains(it));
        copies.len() > others.len()
    }

    /// The ignored files in `language` that are beside listed code, or in a folder that it imports
    /// from, and that aren't built from it. Each has its text, unless that can't be had.
    pub(crate) fn ignored_sources(&self, language: &dyn Language) -> Vec<(String, Option<String>)> {
        let is_compiled = |path: &str| {
            let mut beside = self.under(crate::paths::folder(path));
            beside.any(|it| without_extension(self.path(it)) == source_stem(path))
        };
        let is_source = |(path, kind): &(String, FileType)| {
            kind.is_dir() || (kind.is_file() && language.claims(path) && !is_compiled(path))
        };
        let found = self
            .imported_unlisted(language)
            .into_iter()
            .filter(is_source);
        let read = |(path, _): (String, _)| {
            let text = self.checkout.text(&path);
            (path, text)
        };
        found.map(read).collect()
    }

    /// The links that stay in the repository, each with the path that it leads to.
    pub fn inner_links(&self, language: &dyn Language) -> Vec<(String, String)> {
        let root = &self.checkout.root;
        let follow = |(link, _): (String, _)| {
            let target = root.join(&link).canonicalize().ok()?;
            let target = target.strip_prefix(root).ok()?.to_str()?.to_owned();
            Some((link, target))
        };
        let all = self.imported_unlisted(language).into_iter();
        all.filter(|it| it.1.is_symlink())
            .filter_map(follow)
            .collect()
    }
}
