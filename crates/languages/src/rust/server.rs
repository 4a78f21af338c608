//! Starts rust-analyzer.
//!
//! Left to itself it runs cargo inside the repository, where `rust-toolchain.toml` and
//! `.cargo/config.toml` choose the programs, and where cargo writes a missing `Cargo.lock`. So
//! recut runs `cargo metadata` from a neutral folder and hands over the crates in the form of a
//! `rust-project.json`.

use recut_model::{GateTool, Lack, Launch, Machine, Server, Tools};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

pub const TOOLS: Tools = Tools {
    settings: "Cargo.toml Cargo.lock config.toml rust-analyzer.toml rust-toolchain.toml",
    lone_cr_ends_line: false,
    gates: &[GateTool::new(
        "cargo",
        "--version",
        "build or run the tests",
    )],
    offline: &[("RUSTUP_AUTO_INSTALL", "0")],
    server: Some(SERVER),
    ..Tools::DEFAULT
};

const SERVER: Server = Server {
    name: "rust-analyzer",
    program: "rust-analyzer",
    pinned: "1.95.0",
    obeys: Some("rust-analyzer.toml"),
    // The dependencies are a C toolchain, which reading code doesn't need.
    installers: &[
        "micromamba create --yes --quiet --override-channels --channel=conda-forge \
        --no-deps rust={version} rust-src={version} --prefix {prefix}",
    ],
    installer_needed: "micromamba (or use `rustup component add rust-analyzer rust-src`)",
    // With this manifest it wants std's dependencies from the network.
    unwanted: Some("lib/rustlib/src/rust/library/Cargo.toml"),
    configure,
    ..Server::DEFAULT
};

const LIBRARY: &str = "lib/rustlib/src/rust/library";
/// Each costs a run of cargo, and some repositories keep hundreds as fixtures.
const MAX_WORKSPACES: usize = 32;

fn configure(host: &dyn Machine, files: &[&Path], launch: &mut Launch) {
    let server = &PathBuf::from(launch.command.get_program());
    let sysroot = rustc(host, server, &["--print", "sysroot"]).map(PathBuf::from);
    let library = library(host, server, sysroot.as_deref());
    // Building needs a lock file, and a preview must not write one.
    let builds = host.allows_commands() && host.root().join("Cargo.lock").exists();
    launch.options = json!({
        "cachePriming": {"enable": false},
        "checkOnSave": false,
        "diagnostics": {"enable": false},
        "files": {"watcher": "client"},
        "procMacro": {"enable": builds},
        "cargo": {"buildScripts": {"enable": builds}, "extraArgs": ["--locked"], "sysrootSrc": library},
    });
    if !builds {
        let mut project = json!({"sysroot": sysroot, "crates": crates(host, server, files)});
        if let Some(library) = &library {
            project["sysroot_src"] = json!(library);
            project["sysroot_project"] = json!({"crates": standard_crates(library)});
        }
        launch.options["linkedProjects"] = json!([project]);
        // rust-analyzer still runs `rustc --print` in the repository.
        let toolchain = sysroot.unwrap_or_else(|| "stable".into());
        launch.command.env("RUSTUP_TOOLCHAIN", toolchain);
    }
    launch
        .command
        .env("CARGO_NET_OFFLINE", "true")
        .env("CARGO_TARGET_DIR", host.scratch("cargo"));
    launch.settings = json!({"rust-analyzer": launch.options});
    launch.announces_readiness = true;
    launch.lacks = library.is_none().then_some(Lack {
        detail: "the standard library's source is missing",
        lost: "uses reached through standard types and macros stay unknown",
        next: "rustup component add rust-src",
    });
}

/// The standard library's source: the user's choice, the compiler's, or the copy beside the server.
fn library(host: &dyn Machine, server: &Path, sysroot: Option<&Path>) -> Option<PathBuf> {
    let beside = server
        .canonicalize()
        .ok()
        .and_then(|real| Some(real.parent()?.parent()?.join(LIBRARY)));
    let named = host.variable("RUST_SRC_PATH").map(PathBuf::from);
    let places = [named, sysroot.map(|sysroot| sysroot.join(LIBRARY)), beside];
    places
        .into_iter()
        .flatten()
        .find(|place| place.join("core").is_dir())
}

/// A program of the Rust toolchain: the user's, or the one that came with the server.
fn tool(host: &dyn Machine, server: &Path, name: &str) -> Option<PathBuf> {
    let beside = || Some(server.canonicalize().ok()?.with_file_name(name));
    host.program(name).or_else(beside)
}

fn rustc(host: &dyn Machine, server: &Path, arguments: &[&str]) -> Option<String> {
    let output = host.output(&tool(host, server, "rustc")?, &|it| _ = it.args(arguments));
    Some(output?.trim().into())
}

/// Listed here because cargo can't describe them offline: it would want their dependencies.
fn standard_crates(library: &Path) -> Vec<Value> {
    let names = ["core", "alloc", "std", "proc_macro", "test"];
    let describe = |(index, name): (usize, &&str)| {
        let manifest =
            fs::read_to_string(library.join(name).join("Cargo.toml")).unwrap_or_default();
        let manifest = manifest.parse::<toml::Table>().unwrap_or_default();
        let edition = manifest
            .get("package")
            .and_then(|package| package.get("edition")?.as_str());
        let below = names[..index].iter().enumerate();
        json!({
            "display_name": name,
            "root_module": library.join(name).join("src/lib.rs"),
            "edition": edition.unwrap_or("2024"),
            "deps": below.map(|(at, name)| json!({"crate": at, "name": name})).collect::<Vec<_>>(),
            "is_workspace_member": false,
        })
    };
    names.iter().enumerate().map(describe).collect()
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    resolve: Option<Resolve>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    /// `None` for a package that is reached by path.
    source: Option<String>,
    manifest_path: PathBuf,
    targets: Vec<Target>,
    dependencies: Vec<Declared>,
    features: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    edition: String,
}

#[derive(Deserialize)]
struct Declared {
    rename: Option<String>,
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Resolve {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    deps: Vec<Resolved>,
    features: Vec<String>,
}

#[derive(Deserialize)]
struct Resolved {
    name: String,
    pkg: String,
}

impl Target {
    fn is_library(&self) -> bool {
        self.kind
            .iter()
            .any(|kind| kind.ends_with("lib") || kind == "proc-macro")
    }

    fn crate_name(&self) -> String {
        self.name.replace('-', "_")
    }
}

/// With the dependencies if they are locked and already fetched, else the workspace alone.
fn metadata(host: &dyn Machine, cargo: &Path, platform: &str, manifest: &Path) -> Option<Metadata> {
    let whole = ["--locked", "--all-features", "--filter-platform", platform];
    [&whole[..], &["--no-deps"]].into_iter().find_map(|flags| {
        let output = host.output(cargo, &|command| {
            command.args(["metadata", "--offline", "--format-version=1"]);
            command.args(flags).arg("--manifest-path").arg(manifest);
            command.env("CARGO_CACHE_RUSTC_INFO", "0");
        });
        serde_json::from_str(&output?).ok()
    })
}

fn crates(host: &dyn Machine, server: &Path, files: &[&Path]) -> Vec<Value> {
    let platform = rustc(host, server, &["--print", "host-tuple"]).unwrap_or_default();
    let cargo = tool(host, server, "cargo").unwrap_or_default();
    let mut manifests: Vec<_> = files
        .iter()
        .copied()
        .filter(|it| it.ends_with("Cargo.toml"))
        .collect();
    manifests.sort_by_key(|manifest| (manifest.components().count(), *manifest));
    let (mut packages, mut nodes, mut seen, mut runs) =
        (Vec::new(), HashMap::new(), HashSet::new(), 0);
    for manifest in manifests {
        if seen.contains(manifest) || runs == MAX_WORKSPACES {
            continue;
        }
        runs += 1;
        let Some(workspace) = metadata(host, &cargo, &platform, manifest) else {
            continue;
        };
        let unseen = |package: &Package| seen.insert(package.manifest_path.clone());
        packages.extend(workspace.packages.into_iter().filter(unseen));
        for node in workspace
            .resolve
            .into_iter()
            .flat_map(|resolve| resolve.nodes)
        {
            nodes.entry(node.id.clone()).or_insert(node);
        }
    }
    Graph::new(&packages, &nodes).describe()
}

struct Graph<'a> {
    crates: Vec<(&'a Package, &'a Target)>,
    nodes: &'a HashMap<String, Node>,
}

impl<'a> Graph<'a> {
    fn new(packages: &'a [Package], nodes: &'a HashMap<String, Node>) -> Self {
        let all = packages
            .iter()
            .flat_map(|package| package.targets.iter().map(move |target| (package, target)));
        let crates =
            all.filter(|(package, target)| package.source.is_none() || target.is_library());
        Self {
            crates: crates.collect(),
            nodes,
        }
    }

    /// A dependency on the library of the first package that `is_it`.
    fn edge(&self, name: Option<&str>, is_it: impl Fn(&Package) -> bool) -> Option<Value> {
        let at = self
            .crates
            .iter()
            .position(|(package, target)| is_it(package) && target.is_library())?;
        let name = name.map_or_else(
            || self.crates[at].1.crate_name(),
            |name| name.replace('-', "_"),
        );
        Some(json!({"crate": at, "name": name}))
    }

    fn dependencies(&self, package: &Package, target: &Target) -> Vec<Value> {
        let resolved = |used: &Resolved| self.edge(Some(&used.name), |other| other.id == used.pkg);
        let by_path = |used: &Declared| {
            self.edge(used.rename.as_deref(), |other| {
                other.manifest_path.parent() == used.path.as_deref()
            })
        };
        let mut edges: Vec<_> = match self.nodes.get(&package.id) {
            Some(node) => node.deps.iter().filter_map(resolved).collect(),
            None => package.dependencies.iter().filter_map(by_path).collect(),
        };
        if !target.is_library() {
            edges.extend(self.edge(None, |other| other.id == package.id));
        }
        edges
    }

    fn describe(&self) -> Vec<Value> {
        let describe = |&(package, target): &(&Package, &Target)| {
            let local = package.source.is_none();
            let features: Vec<_> = match self.nodes.get(&package.id) {
                Some(node) => node.features.iter().collect(),
                None => package.features.keys().collect(),
            };
            let features = features
                .iter()
                .map(|feature| format!("feature=\"{feature}\""));
            let development = ["test", "debug_assertions"].into_iter().filter(|_| local);
            let folder = package
                .manifest_path
                .parent()
                .unwrap_or(&package.manifest_path);
            json!({
                "display_name": target.crate_name(),
                "root_module": target.src_path,
                "edition": target.edition,
                "deps": self.dependencies(package, target),
                "cfg": features.chain(development.map(String::from)).collect::<Vec<_>>(),
                "env": {"CARGO_MANIFEST_DIR": folder},
                "is_workspace_member": local,
                "is_proc_macro": target.kind.iter().any(|kind| kind == "proc-macro"),
                "source": {"include_dirs": [folder], "exclude_dirs": [folder.join("target"), folder.join(".git")]},
            })
        };
        self.crates.iter().map(describe).collect()
    }
}
