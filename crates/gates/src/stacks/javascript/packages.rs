//! The repository's own packages: who uses whom, what runs their scripts, and which are built.

use recut_languages::is_test_path;
use std::collections::BTreeSet;

use serde_json::Value;

use super::{MANIFEST, manifest};
use crate::stacks::Uses;
use crate::stacks::output::text;
use crate::tree::{Tree, enclosing, join, normalize, parent, within};

/// Between the packages, by folder.
pub(super) fn uses(tree: &Tree) -> Uses {
    let folders = tree.named(&[MANIFEST]).map(parent);
    let packages: Vec<_> = folders.map(|it| (it, manifest(tree, it))).collect();
    let mut uses = Uses::default();
    for (user, needs) in &packages {
        for (used, offered) in packages.iter().filter(|(used, _)| used != user) {
            let name = offered["name"].as_str().unwrap_or_default();
            let kinds = ["dependencies", "devDependencies", "peerDependencies"];
            if kinds.iter().any(|kind| !needs[kind][name].is_null()) {
                uses.add(user, used);
            }
        }
    }
    uses
}

/// What to build before a gate in `folder` runs, each after those that it uses. `reached` are
/// the changed packages and their users. Of the others, the user's own build is good.
pub(super) fn builds(
    uses: &Uses,
    tree: &Tree,
    folder: &str,
    reached: &BTreeSet<String>,
) -> Vec<String> {
    let inner = reached.iter().filter(|it| within(folder, it).is_some());
    let inner: Vec<_> = inner.map(String::as_str).chain([folder]).collect();
    let used = |user: &&str| {
        let mut needed = uses.needed_by(user);
        needed.retain(|it| it != user || loads_own_build(tree, it));
        needed
    };
    let is_wanted = |package: &String| {
        let products = products(tree, package);
        let is_absent = || !products.iter().any(|it| tree.path(it).exists());
        !products.is_empty() && (reached.contains(package) || is_absent())
    };
    let wanted: BTreeSet<_> = inner.iter().flat_map(used).filter(is_wanted).collect();
    let mut builds = Vec::from_iter(wanted);
    builds.sort_by_cached_key(|it| uses.needed_by(it).len());
    builds
}

/// Whether `folder` gets the `reached` packages that it uses from their own folders, freshly
/// built if they are built at all.
pub(super) fn sees_current(
    uses: &Uses,
    tree: &Tree,
    folder: &str,
    reached: &BTreeSet<String>,
) -> bool {
    let needed = uses.needed_by(folder);
    let mut edges =
        (uses.0.iter()).filter(|(user, used)| needed.contains(user) && reached.contains(used));
    edges.all(|(user, used)| {
        let name = text(&manifest(tree, used)["name"]).to_owned();
        let places = enclosing(user).map(|it| tree.path(it).join("node_modules").join(&name));
        let place = places.filter_map(|it| it.canonicalize().ok()).next();
        let is_fresh =
            has_build(tree, used) || entries(tree, used).iter().all(|it| is_source(tree, it));
        place == Some(tree.path(used)) && is_fresh
    })
}

fn has_build(tree: &Tree, package: &str) -> bool {
    manifest(tree, package)["scripts"]["build"].is_string()
}

/// The files by which a package is imported, from the root.
fn entries(tree: &Tree, package: &str) -> Vec<String> {
    let manifest = manifest(tree, package);
    let mut values =
        Vec::from(["main", "module", "exports", "types", "bin"].map(|it| &manifest[it]));
    let mut paths = Vec::new();
    while let Some(value) = values.pop() {
        match value {
            Value::String(path) if path.contains('*') => {
                let fixed = path.split('*').next().unwrap_or_default();
                paths.push(normalize(&join(package, parent(fixed))));
            }
            Value::String(path) => paths.push(normalize(&join(package, path))),
            Value::Array(all) => values.extend(all),
            Value::Object(all) => values.extend(all.values()),
            _ => {}
        }
    }
    paths
}

/// A build that is committed is still a build.
fn is_source(tree: &Tree, entry: &str) -> bool {
    let is_listed = tree.lists(entry) || tree.lists(&format!("{entry}.js"));
    (is_listed || tree.has_folder(entry)) && !entry.split('/').any(|it| it == "dist")
}

/// The entries that the package's `build` script makes.
fn products(tree: &Tree, package: &str) -> Vec<String> {
    let mut entries = entries(tree, package);
    entries.retain(|it| has_build(tree, package) && !is_source(tree, it));
    entries
}

/// Whether the package's tests seem to import it as its users do. If they do unseen, the canaries tell.
fn loads_own_build(tree: &Tree, package: &str) -> bool {
    let manifest = manifest(tree, package);
    let script = |name: &str| manifest["scripts"][name].as_str().unwrap_or_default();
    let outputs = products(tree, package).into_iter().filter_map(|it| {
        let inner = within(package, &it)?;
        Some(regex::escape(inner.split('/').next()?))
    });
    let outputs = outputs.collect::<Vec<_>>().join("|");
    let name = regex::escape(manifest["name"].as_str().unwrap_or("."));
    let import = regex::Regex::new(&format!(
        r#"["'](\.\./?["']|((\.\.?/)+({outputs})|{name})["'/])"#
    ));
    let is_imported = |import: regex::Regex| {
        let mut tests = tree.under(package).filter(|it| is_test_path(it));
        tests.any(|it| import.is_match(&tree.read(it)))
    };
    let is_run = script("test")
        .split([' ', '/', '"', '\''])
        .any(|it| outputs.split('|').any(|own| own == it));
    let builds_itself = script("pretest").contains("build") || script("test").contains("build");
    !outputs.is_empty() && !builds_itself && (is_run || import.is_ok_and(is_imported))
}

/// The package manager that the project names, or whose lock file it has.
pub fn manager(tree: &Tree, folder: &str) -> &'static str {
    const MANAGERS: [(&str, &[&str]); 4] = [
        ("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
        ("yarn", &["yarn.lock"]),
        ("bun", &["bun.lock", "bun.lockb"]),
        ("npm", &["package-lock.json"]),
    ];
    let chosen = |folder: &str| {
        let manifest = manifest(tree, folder);
        let engine = &manifest["devEngines"]["packageManager"];
        let names = [
            &manifest["packageManager"],
            &engine["name"],
            &engine[0]["name"],
        ];
        let named = names.iter().find_map(|it| it.as_str()?.split('@').next());
        let mut managers = MANAGERS.iter();
        (managers.clone().find(|(name, _)| Some(*name) == named))
            .or_else(|| managers.find(|(_, locks)| locks.iter().any(|it| tree.has(folder, it))))
    };
    enclosing(folder)
        .find_map(chosen)
        .map_or("npm", |(name, _)| name)
}
