//! The files and folders of its projects, and the conventions of their tests.

use recut_index::project::{Dependency, Manifest, Project, Tests, Version};
use recut_index::{FileId, Sources};
use recut_model::line_at;
use serde_json::Value;

use crate::manifest::{self, entries, nearest_lock};

pub const PROJECT: Project = Project {
    roots: "package.json",
    manifests: &[Manifest {
        files: "package.json",
        entries: |text| entries(serde_json::from_str(text).ok(), text),
        dependencies: Some(dependencies),
    }],
    lock_files: "npm-shrinkwrap.json",
    tool_files: ".npmignore .prettierignore jsconfig.json tsconfig*.json package.json \
        package-lock.json pnpm-lock.yaml",
    compiler_settings: "tsconfig*.json jsconfig*.json",
    export_maps: "package.json",
    installed: "node_modules",
    caches: ".cache .vite",
    package_folder: "node_modules",
    foreign_folders: "bower_components .yarn .next .nuxt .svelte-kit",
    generated_files: "*.min.js *.bundle.js",
    runners: "bun deno node npx tsx",
    tests: Tests {
        runner_files: "*.test.* *.spec.*",
        declarers: "it test describe",
        disturbers: "only",
        ..Tests::DEFAULT
    },
    ..Project::DEFAULT
};

fn dependencies(sources: &Sources, file: FileId) -> Result<Vec<Dependency>, String> {
    let text = manifest::text(sources, file);
    let manifest: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let lock = nearest_lock(sources, file, "package-lock.json npm-shrinkwrap.json");
    let (lock, member) = lock.unwrap_or_default();
    let lock: Value = serde_json::from_str(lock).unwrap_or_default();
    let is_covered = member.is_empty() || lock["packages"][member].is_object();
    let mut declared = Vec::new();
    // A peer dependency is meant to be a range.
    for section in ["dependencies", "devDependencies", "optionalDependencies"] {
        let start = text.find(&format!("\"{section}\"")).unwrap_or(0);
        for (name, wanted) in manifest[section].as_object().into_iter().flatten() {
            let at = start + text[start..].find(&format!("\"{name}\"")).unwrap_or(0);
            let mut dependency = Dependency::new(name, line_at(text, at), version(wanted));
            let entries = [
                &lock["packages"][format!("{member}/node_modules/{name}")],
                &lock["packages"][format!("node_modules/{name}")],
                &lock["dependencies"][name],
            ];
            let locked = entries.iter().find_map(|it| it["version"].as_str());
            dependency
                .locked
                .extend(locked.filter(|_| is_covered).map(str::to_owned));
            declared.push(dependency);
        }
    }
    Ok(declared)
}

fn version(wanted: &Value) -> Version {
    let wanted = wanted
        .as_str()
        .unwrap_or(":")
        .trim_start_matches(['=', 'v']);
    let core = wanted.split(['-', '+']).next().unwrap_or(wanted);
    let is_exact = core
        .split('.')
        .map(|it| it.parse::<u64>().is_ok())
        .eq([true; 3]);
    match wanted.contains([':', '/']) {
        true => Version::Other,
        false if is_exact => Version::Pinned(wanted.to_owned()),
        false => Version::Range,
    }
}
