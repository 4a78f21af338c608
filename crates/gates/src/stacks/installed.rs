//! What package managers and build tools keep in a tree, for the sandbox to copy it rightly.

use std::fs;
use std::path::{Path, PathBuf};

use recut_toolchain::Host;

use crate::pattern;
use crate::sandbox::{children, resolved};

/// Marks a virtual environment.
pub const ENVIRONMENT: &str = "pyvenv.cfg";

/// Keeps tools from writing to the user's own folders. `kept` outlives the run.
pub fn confine(mut host: Host, kept: &Path) -> Host {
    if host.variable("CARGO_TARGET_DIR").is_some() {
        host = host.with("CARGO_TARGET_DIR", kept.join("cargo"));
    }
    // Outside a virtual environment, pip would install into the user's own Python.
    host.with("PIP_REQUIRE_VIRTUALENV", "1")
}

/// Whether its children are packages.
pub fn holds_packages(folder: &Path) -> bool {
    folder.ends_with("node_modules") || folder.ends_with("site-packages")
}

pub fn is_dependency(path: &str) -> bool {
    Path::new(path).ancestors().any(holds_packages)
}

/// Whether a link among the packages leads to a checkout, and not into a store.
pub fn is_linked_package(link: &Path, real: &Path) -> bool {
    let is_in_packages = |it: &Path| it.iter().any(|it| it == "node_modules");
    is_in_packages(link) && real.is_dir() && !is_in_packages(real)
}

/// Launchers and editable installs say where the environment and the project are.
pub fn holds_own_path(installed: &Path) -> bool {
    let is_in = |name| installed.parent().is_some_and(|it| it.ends_with(name));
    ["bin", ".bin", "site-packages"].into_iter().any(is_in)
        || installed.ends_with("direct_url.json")
}

pub fn is_bytecode(folder: &Path) -> bool {
    folder.ends_with("__pycache__")
}

/// A folder of installed packages, which is copied whatever its size.
pub fn is_installed(folder: &Path) -> bool {
    folder.ends_with("node_modules")
        || folder.join(ENVIRONMENT).exists()
        || folder.join("conda-meta").exists()
}

/// What a bundler or a test runner keeps among the packages.
pub fn is_tool_cache(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.parent().is_some_and(|it| it.ends_with("node_modules"))
        && (name == ".cache" || name.starts_with(".vite"))
}

/// An ignored folder that a tool makes again, and that holds the original's paths.
pub fn is_rebuilt(folder: &Path) -> bool {
    let is_beside = |manifest: &regex::Regex| {
        let mut others = folder.parent().into_iter().flat_map(children);
        others.any(|it| manifest.is_match(&it.file_name().to_string_lossy()))
    };
    match folder.file_name().and_then(|it| it.to_str()) {
        Some(".gradle" | ".nox" | ".tox") => true,
        Some("obj") => is_beside(pattern!(r"(sproj|\.vbproj)$")),
        Some("target") if is_beside(pattern!(r"(Cargo\.toml|pom\.xml|\.sbt)$")) => true,
        _ => is_bytecode(folder) || folder.join("CACHEDIR.TAG").exists(),
    }
}

/// What a manifest names by a path that may lead out of the repository.
pub fn path_dependencies(file: &Path) -> Vec<PathBuf> {
    let manifest = pattern!(
        r"/(Cargo\.toml|go\.mod|go\.work|package\.json|pom\.xml|tsconfig\.json|\.pnp\.cjs|[^/]*\..sproj)$"
    );
    let text = (manifest.is_match(&file.to_string_lossy())).then(|| fs::read_to_string(file).ok());
    let text = text.flatten().unwrap_or_default();
    let place = |found: regex::Match| {
        let named = resolved(file, found.as_str().replace('\\', "/").as_ref());
        // Yarn names a folder inside an archive, and MSBuild a project by its file.
        match named.to_string_lossy().ends_with("sproj") {
            true => named.parent().map(Path::to_owned),
            false if named.is_dir() => Some(named),
            false => named
                .ancestors()
                .find(|it| it.is_file())
                .map(Path::to_owned),
        }
    };
    let paths = pattern!(r#"\.\.[/\\][^\s"'<>*]*"#).find_iter(&text);
    paths.filter_map(place).collect()
}
