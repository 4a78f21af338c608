//! Whether a package is an application whose framework may load files by their place.

use recut_index::{FileId, Program};
use serde_json::Value as Json;

use super::{TypeScript, modules};
use crate::paths;

/// What the manifests above one folder say.
struct Host {
    is_published: bool,
    /// Its dependencies that no description covers.
    undescribed: Vec<String>,
}

fn host(program: &Program, path: &str) -> Host {
    let read = |folder| {
        let file = program.sources.find_in(folder, "package.json")?;
        serde_json::from_str(program.sources.text(file).trim_start_matches('\u{feff}')).ok()
    };
    let mut manifests: Vec<Json> = paths::ancestors(path).filter_map(read).collect();
    let is_published = manifests.first().is_some_and(|it| {
        let entries = ["exports", "main", "module", "types"];
        it["private"] != true && entries.iter().any(|key| it.get(key).is_some())
    });
    // What a library is only built and tested with doesn't run it.
    let tables = match is_published {
        true => ["dependencies", "peerDependencies"],
        false => ["dependencies", "devDependencies"],
    };
    if is_published {
        manifests.truncate(1);
    }
    let tables = manifests
        .iter()
        .flat_map(|it| tables.map(|key| it[key].as_object()));
    let names = tables.flatten().flat_map(|table| table.keys());
    let libraries = program.libraries(&TypeScript);
    let undescribed = names.filter(|it| !libraries.api(it).is_described);
    Host {
        is_published,
        undescribed: undescribed.cloned().collect(),
    }
}

pub fn framework_for(program: &Program, file: FileId, of_export: bool) -> Option<String> {
    let path = program.path(file);
    let host = program.memo(paths::folder(path), || host(program, path))?;
    let first = host.undescribed.first()?;
    let is_entry = || {
        paths::file_name(path).starts_with("index.")
            || modules::package_of(program, file).is_some_and(|it| it.entries.contains(&file))
    };
    let is_offered = path.contains(".d.") || (host.is_published && is_entry());
    (!of_export || !is_offered).then(|| match host.undescribed.len() {
        1 => first.clone(),
        _ => "a framework".to_owned(),
    })
}
