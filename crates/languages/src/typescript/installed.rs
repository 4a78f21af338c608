//! What the runtimes and the project's installed packages may declare.

use recut_index::{Program, has_word};

use super::TypeScript;
use crate::installed::may_hold;
use crate::paths;

/// Whether the code may give an object members that no text declares.
fn makes_members(text: &str) -> bool {
    let assigns_built_key = |line: &str| {
        let key = line.split_once("] =").or(line.split_once("]="));
        key.is_some_and(|(key, _)| key.contains(['+', '`']))
    };
    text.contains("Proxy") || text.contains("definePropert") || text.lines().any(assigns_built_key)
}

pub fn may_declare(program: &Program, name: &str) -> bool {
    if has_word(include_str!("members.txt"), name)
        || !program
            .sources
            .search(Some(&TypeScript), makes_members)
            .is_empty()
    {
        return true;
    }
    let (sources, mut folders) = (program.sources, Vec::new());
    let manifests: Vec<_> = (sources
        .ids()
        .filter(|&it| paths::file_name(sources.path(it)) == "package.json"))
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
