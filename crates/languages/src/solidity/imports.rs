//! Which file an import names: relative, remapped, from the project's root, or in a package.

use std::path::Path;

use recut_index::{FileId, OutsideKind, Program, Type};

use crate::paths;

/// What the settings in one folder turn a specifier into, from that folder.
fn remapped(program: &Program, folder: &str, specifier: &str) -> Option<String> {
    let text = |name| {
        let file = program.sources.find_in(folder, name)?;
        Some(program.sources.text(file))
    };
    let listed = text("remappings.txt").into_iter().flat_map(str::lines);
    let quoted = text("foundry.toml")
        .into_iter()
        .flat_map(|text| text.split(['"', '\'']).skip(1).step_by(2));
    let rules = listed.chain(quoted).filter_map(|rule| {
        let (prefix, target) = rule.trim().split_once('=')?;
        let prefix = prefix.rsplit(':').next()?;
        Some((
            specifier.strip_prefix(prefix)?,
            target,
            prefix.ends_with('/'),
        ))
    });
    let longest = rules.min_by_key(|(rest, ..)| rest.len());
    let remapped = longest.map(|(rest, target, is_folder)| match is_folder {
        true => format!("{target}/{rest}"),
        false => format!("{target}{rest}"),
    });
    remapped.or_else(|| {
        let manifest: serde_json::Value = serde_json::from_str(text("package.json")?).ok()?;
        let rest = specifier.strip_prefix(manifest["name"].as_str()?)?;
        rest.strip_prefix('/').map(str::to_owned)
    })
}

/// The paths that a specifier that isn't relative may stand for, likeliest first.
fn places(program: &Program, from: &str, specifier: &str) -> Vec<String> {
    let (package, rest) = specifier.split_once('/').unwrap_or((specifier, ""));
    let in_folder = |folder| {
        let usual = [
            specifier.to_owned(),
            format!("node_modules/{specifier}"),
            format!("lib/{package}/src/{rest}"),
            format!("lib/{specifier}"),
        ];
        let all = remapped(program, folder, specifier)
            .into_iter()
            .chain(usual);
        all.filter_map(move |path| paths::join(folder, &path))
    };
    paths::ancestors(from).flat_map(in_folder).collect()
}

/// An installed package's file, which is read for what its contracts declare.
fn installed(program: &Program, path: &Path) -> Option<FileId> {
    let root = program.sources.root();
    let is_source = path.extension().is_some_and(|extension| extension == "sol");
    let real = path
        .canonicalize()
        .ok()
        .filter(|real| is_source && real.starts_with(root) && real.is_file())?;
    // A workspace links its own packages into `node_modules`.
    let listed = real
        .strip_prefix(root)
        .ok()?
        .to_str()
        .and_then(|path| program.sources.find(path));
    listed.or_else(|| program.sources.outside(&real))
}

pub fn resolve(program: &Program, from: FileId, specifier: &str) -> Type {
    let (root, own) = (program.sources.root(), program.path(from));
    let own = Path::new(own)
        .strip_prefix(root)
        .ok()
        .and_then(Path::to_str)
        .unwrap_or(own);
    let is_relative = specifier.starts_with("./") || specifier.starts_with("../");
    let places = match is_relative {
        true => Vec::from_iter(paths::join(paths::folder(own), specifier)),
        false => places(program, own, specifier),
    };
    let find = |path: &String| {
        program
            .sources
            .find(path)
            .or_else(|| installed(program, &root.join(path)))
    };
    if let Some(file) = places.iter().find_map(find) {
        return program.module_of(program.path(file), &[file]);
    }
    // A remapping that is given on a command line may lead to any file of this name.
    let name = paths::file_name(specifier);
    let mut files = program.sources.ids();
    match files.any(|file| file != from && paths::file_name(program.path(file)) == name) {
        true => Type::unknown(),
        false => Type::outside(OutsideKind::StandardModule, specifier),
    }
}
