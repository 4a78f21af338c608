//! What the runtimes and the project's installed packages may declare.

use recut_index::Program;

use crate::installed::{is_listed, may_hold};

pub fn may_declare(program: &Program, name: &str) -> bool {
    if is_listed(include_str!("members.txt"), name) {
        return true;
    }
    let (sources, mut folders) = (program.sources, Vec::new());
    let manifests: Vec<_> = (sources
        .ids()
        .filter(|&it| sources.path(it).rsplit('/').next() == Some("package.json")))
    .collect();
    for &file in &manifests {
        let Ok(manifest) = serde_json::from_str::<serde_json::Value>(sources.text(file)) else {
            return true;
        };
        let path = sources.root().join(sources.path(file));
        let own: Vec<_> = (path
            .ancestors()
            .map(|it| it.join("node_modules"))
            .filter(|it| it.is_dir()))
        .collect();
        let kinds = ["dependencies", "devDependencies", "peerDependencies"].iter();
        let mut needed = kinds
            .filter_map(|it| manifest[it].as_object())
            .flat_map(|it| it.keys());
        if !needed.all(|package| own.iter().any(|it| it.join(package).exists())) {
            return true;
        }
        folders.extend(own);
    }
    folders.sort();
    folders.dedup();
    // With no manifest, libraries may come by a script tag.
    manifests.is_empty() || may_hold(folders, name)
}
