//! What a language's projects have besides code: manifests, installed packages, output and tests.
//!
//! Text fields are [lists](crate::Descriptor), mostly of patterns for the names of files and folders.

use std::path::Path;

use crate::{FileId, Registry, Sources, fits_any, paths};

recut_model::with_defaults! {
    pub struct Project {
        /// The manifests that make their folder the root of a package.
        pub roots: &'static str = "",
        /// The files that say what a project depends on.
        pub manifests: &'static [Manifest] = &[],
        /// The lock files whose names don't have `lock` where the usual ones do.
        pub lock_files: &'static str = "",
        /// The files whose vocabulary belongs to a tool, and never names a symbol.
        pub tool_files: &'static str = "",
        /// The compiler's settings, whose globs the language's own rules follow.
        pub compiler_settings: &'static str = "",
        /// The manifests in whose paths a `*` takes in slashes, and which may name a file as it is
        /// built.
        pub export_maps: &'static str = "",
        /// The folders that an installer or the runtime fills. They are never listed.
        pub installed: &'static str = "",
        /// The folders among installed packages in which tools keep what they compile.
        pub caches: &'static str = "",
        /// The folder with an entry for each installed package, or for each `@scope` of them. A
        /// workspace's own packages are links there.
        pub package_folder: &'static str = "",
        /// The file that makes its folder a virtual environment, whatever the folder is called.
        pub environment_marker: &'static str = "",
        /// The file that makes its folder a package of sources, even if it is called `build`.
        pub package_marker: &'static str = "",
        /// Other folders whose content isn't the project's own work.
        pub foreign_folders: &'static str = "",
        pub generated_files: &'static str = "",
        /// The commands that run a file which is named after them.
        pub runners: &'static str = "",
        /// What a comment starts with that compiles the files that it names into the program.
        pub embed_directive: &'static str = "",
        pub tests: Tests = Tests::DEFAULT,
    }
}

recut_model::with_defaults! {
    /// How its test frameworks find tests, beyond the conventions that most languages share.
    pub struct Tests {
        /// Files that are tests, or serve them, wherever they are.
        pub files: &'static str = "",
        /// Among the files of tests, those that only a runner loads.
        pub runner_files: &'static str = "",
        /// Whether those may be executable.
        pub are_scripts: bool = false,
        /// The names of the tests in those, besides `test*` and `Test*`.
        pub names: &'static str = "",
        /// Functions that take a title and a test.
        pub declarers: &'static str = "",
        /// Annotations and attributes that make a method a test.
        pub marks: &'static str = "",
        /// Words that change how other tests run.
        pub disturbers: &'static str = "",
        /// Words, in lower case, that start an assertion or report that one failed.
        pub assertions: &'static str = "",
    }
}

pub struct Manifest {
    /// Patterns for its name, or for its whole path.
    pub files: &'static str,
    /// All that a text says of dependencies, in a form to compare.
    pub entries: fn(&str) -> Vec<String>,
    pub dependencies: Option<ReadDependencies>,
}

/// The error says why the manifest couldn't be read.
pub type ReadDependencies = fn(&Sources, FileId) -> Result<Vec<Dependency>, String>;

pub struct Dependency {
    pub name: String,
    pub line: u32,
    pub version: Version,
    /// Its versions in the nearest lock file.
    pub locked: Vec<String>,
}

pub enum Version {
    Pinned(String),
    Range,
    /// A path, a repository, or a requirement that is the ecosystem's way to pin.
    Other,
}

impl Dependency {
    pub fn new(name: &str, line: u32, version: Version) -> Self {
        Self {
            name: name.to_owned(),
            line,
            version,
            locked: Vec::new(),
        }
    }

    /// Registries take names that differ in case, or in `_` and `-`, for one.
    pub fn is_called(&self, name: &str) -> bool {
        let normal = |name: &str| name.to_lowercase().replace('_', "-");
        normal(&self.name) == normal(name)
    }
}

impl Registry {
    pub fn manifest(self, path: &str) -> Option<&'static Manifest> {
        let mut all = self.descriptors().flat_map(|it| it.project.manifests);
        all.find(|it| fits_any(it.files, paths::file_name(path)) || fits_any(it.files, path))
    }

    /// Whether a path is where tests conventionally are.
    pub fn is_test_path(self, path: &str) -> bool {
        looks_like_test(path) || self.lists(|it| it.project.tests.files, paths::file_name(path))
    }

    /// Whether a path is in a folder of other people's code, or of none, even if nothing ignores it.
    pub fn is_dependency(self, path: &Path) -> bool {
        let mut parts = path.iter().filter_map(|part| part.to_str());
        parts.any(|it| {
            matches!(it, ".git" | ".hg")
                || self.words(|it| it.project.installed).any(|name| name == it)
        })
    }

    /// Whether a folder on disk is a virtual environment.
    pub fn is_environment(self, folder: &Path) -> bool {
        (self.words(|it| it.project.environment_marker)).any(|it| folder.join(it).exists())
    }
}

/// Whether a path has one of the forms that most languages give to tests.
fn looks_like_test(path: &str) -> bool {
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let is_word = |word: &str| matches!(word, "test" | "tests" | "spec");
    let stem = file.split('.').next().unwrap_or(file);
    let parts: Vec<_> = folders.split('/').collect();
    // `test` deeper down is often a library for tests, except in a Maven layout.
    let is_test_folder = |(depth, folder): (usize, &&str)| match *folder {
        "test" | "spec" => depth == 0 || parts[depth - 1] == "src" || parts[0] == "packages",
        other => matches!(other, "tests" | "__tests__") || other.ends_with(".Tests"),
    };
    parts.iter().enumerate().any(is_test_folder)
        || file.split('.').skip(1).any(is_word)
        || stem == "tests"
        || stem.starts_with("test_")
        || ["_test", "-test", "-spec", "Test", "Tests"]
            .iter()
            .any(|end| stem.ends_with(end))
}
