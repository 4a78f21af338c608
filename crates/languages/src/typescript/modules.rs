//! From an import specifier to files: relative paths, tsconfig `paths`, workspaces and `exports`.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use oxc_resolver::{
    FileSystem, Resolution, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery,
};
use recut_index::{FileId, OutsideKind, Program, Query, Type};
use serde_json::Value as Json;

use super::EXTENSIONS;
use super::listed_files::ListedFiles;
use super::lower::OWN_MODULE;
use crate::paths;

/// A package may give each of these consumers another file, and all of them are the module.
const CONDITIONS: [&[&str]; 3] = [
    &["source", "development", "import", "node"],
    &["types", "require", "node"],
    &["browser", "import"],
];

struct Manifest {
    folder: String,
    json: Json,
}

struct Modules {
    files: ListedFiles,
    resolvers: Vec<ResolverGeneric<ListedFiles>>,
    /// One for each other way through the conditions in a manifest's `exports` and `imports`.
    conditional: Vec<ResolverGeneric<ListedFiles>>,
    manifests: Vec<Manifest>,
}

pub struct Package {
    pub name: String,
    pub is_private: bool,
    /// The files that its users can import.
    pub entries: Vec<FileId>,
}

fn options(conditions: &[&str]) -> ResolveOptions {
    let strings = |words: &[&str]| {
        words
            .iter()
            .map(|word| (*word).to_owned())
            .collect::<Vec<_>>()
    };
    let alias = |from: &str, to: &[&str]| (from.to_owned(), strings(to));
    ResolveOptions {
        tsconfig: Some(TsconfigDiscovery::Auto),
        condition_names: strings(conditions),
        extensions: strings(&[
            ".ts", ".tsx", ".js", ".jsx", ".d.ts", ".mjs", ".cjs", ".mts", ".cts", ".json",
        ]),
        extension_alias: vec![
            alias(".js", &[".ts", ".tsx", ".js", ".jsx", ".d.ts"]),
            alias(".jsx", &[".tsx", ".jsx"]),
            alias(".mjs", &[".mts", ".mjs", ".d.mts"]),
            alias(".cjs", &[".cts", ".cjs", ".d.cts"]),
        ],
        main_fields: strings(&["source", "module", "main", "types", "typings"]),
        builtin_modules: true,
        node_path: false,
        ..ResolveOptions::default()
    }
}

/// Adds each set of conditions that leads to a target, with `chosen` being those around `entry`.
fn gather_conditions<'j>(
    entry: &'j Json,
    chosen: &mut Vec<&'j str>,
    sets: &mut BTreeSet<Vec<&'j str>>,
) {
    match entry {
        Json::Object(branches) => {
            for (key, inner) in branches {
                let depth = chosen.len();
                chosen.extend(
                    Some(key.as_str()).filter(|it| !it.starts_with(['.', '#']) && *it != "default"),
                );
                gather_conditions(inner, chosen, sets);
                chosen.truncate(depth);
            }
        }
        Json::Array(fallbacks) => {
            (fallbacks.iter()).for_each(|it| gather_conditions(it, chosen, sets))
        }
        Json::String(_) => _ = sets.insert(chosen.clone()),
        _ => {}
    }
}

fn modules(program: &Program) -> Option<Rc<Modules>> {
    program.memo("", || {
        let sources = program.sources;
        let files = ListedFiles::of(sources);
        let first = ResolverGeneric::new_with_file_system(files.clone(), options(CONDITIONS[0]));
        let mut resolvers: Vec<_> = CONDITIONS[1..]
            .iter()
            .map(|set| first.clone_with_options(options(set)))
            .collect();
        resolvers.insert(0, first);
        let manifest = |id| {
            let json =
                serde_json::from_str(sources.text(id).trim_start_matches('\u{feff}')).ok()?;
            Some(Manifest {
                folder: paths::folder(sources.path(id)).to_owned(),
                json,
            })
        };
        let ids = sources
            .ids()
            .filter(|&id| paths::file_name(sources.path(id)) == "package.json");
        let manifests: Vec<_> = ids.filter_map(manifest).collect();
        let mut sets = BTreeSet::new();
        for entry in manifests
            .iter()
            .flat_map(|it| [&it.json["exports"], &it.json["imports"]])
        {
            gather_conditions(entry, &mut Vec::new(), &mut sets);
        }
        let conditional = sets
            .iter()
            .map(|set| resolvers[0].clone_with_options(options(set)));
        Modules {
            files,
            conditional: conditional.collect(),
            resolvers,
            manifests,
        }
    })
}

/// Splits `@scope/name/sub` after the package's name.
fn package_name(specifier: &str) -> (&str, &str) {
    let mut slashes = specifier.match_indices('/').map(|(at, _)| at);
    specifier.split_at(
        slashes
            .nth(usize::from(specifier.starts_with('@')))
            .unwrap_or(specifier.len()),
    )
}

impl Modules {
    fn listed(&self, program: &Program, path: &Path) -> Option<FileId> {
        program
            .sources
            .find(&self.files.source(self.files.relative(path)?)?)
    }

    fn each_listed(
        &self,
        program: &Program,
        specifier: &str,
        resolve: impl Fn(&ResolverGeneric<ListedFiles>) -> Result<Resolution, ResolveError>,
    ) -> Vec<FileId> {
        let is_ours = |it: &Manifest| it.json["name"] == package_name(specifier).0;
        let has_conditions = specifier.starts_with('#') || self.manifests.iter().any(is_ours);
        let conditional = self.conditional.iter().filter(|_| has_conditions);
        let resolved = self
            .resolvers
            .iter()
            .chain(conditional)
            .filter_map(|resolver| resolve(resolver).ok());
        resolved
            .filter_map(|resolution| self.listed(program, resolution.path()))
            .collect()
    }

    /// A workspace's package is found by its name, whether or not it has been linked.
    fn in_package(&self, program: &Program, manifest: &Manifest, specifier: &str) -> Vec<FileId> {
        let folder = program.sources.root().join(&manifest.folder);
        let relative = format!(".{}", package_name(specifier).1);
        let asked = if manifest.json.get("exports").is_some() {
            specifier
        } else {
            &relative
        };
        self.each_listed(program, specifier, |resolver| {
            resolver.resolve(&folder, asked)
        })
    }

    fn files_for(&self, program: &Program, from: FileId, specifier: &str) -> Vec<FileId> {
        let importer = program.sources.root().join(program.path(from));
        // A tsconfig that can't be read mustn't stop what doesn't need one.
        let mut files = self.each_listed(program, specifier, |resolver| {
            let plain = |_| resolver.resolve(importer.parent().unwrap_or(&importer), specifier);
            resolver.resolve_file(&importer, specifier).or_else(plain)
        });
        if files.is_empty() {
            let named = self
                .manifests
                .iter()
                .filter(|manifest| manifest.json["name"] == package_name(specifier).0);
            files.extend(named.flat_map(|manifest| self.in_package(program, manifest, specifier)));
        }
        files
    }

    /// Whether a specifier that led to no listed file is surely not one of the repository's modules.
    fn outside_kind(
        &self,
        program: &Program,
        from: FileId,
        specifier: &str,
    ) -> Option<OutsideKind> {
        let name = package_name(specifier).0;
        let folder = program
            .sources
            .root()
            .join(paths::folder(program.path(from)));
        let resolution = self.resolvers[0].resolve(folder, specifier);
        let depends = |manifest: &Manifest| {
            let tables = [
                "dependencies",
                "devDependencies",
                "peerDependencies",
                "optionalDependencies",
            ];
            tables
                .iter()
                .any(|table| manifest.json[table].get(name).is_some())
        };
        let is_asset = specifier.starts_with('.')
            && matches!(
                paths::extension(specifier),
                "css" | "scss" | "less" | "svg" | "png" | "jpg"
            );
        if matches!(resolution, Err(ResolveError::Builtin { .. })) || specifier.starts_with("node:")
        {
            return Some(OutsideKind::StandardModule);
        }
        let is_ours = specifier.starts_with('.')
            || self
                .manifests
                .iter()
                .any(|manifest| manifest.json["name"] == name);
        // Anything else may be a bundler's alias.
        let is_dependency = resolution.is_ok()
            || self.manifests.iter().any(depends)
            || specifier.starts_with("https:");
        (is_asset || (!is_ours && is_dependency)).then_some(OutsideKind::Module)
    }
}

/// Unlike [`resolve`], it lowers no file.
pub fn leads_to(program: &Program, from: FileId, specifier: &str, file: FileId) -> bool {
    modules(program).is_none_or(|it| it.files_for(program, from, specifier).contains(&file))
}

/// The listed files of any kind that a specifier leads to, with their twins.
pub fn files(program: &Program, from: FileId, specifier: &str) -> Vec<FileId> {
    let mut files =
        modules(program).map_or(Vec::new(), |it| it.files_for(program, from, specifier));
    files.extend((files.clone().into_iter()).flat_map(|file| twins(program, file)));
    files.sort();
    files.dedup();
    files
}

/// The path of the settings file that an `extends` in `folder` names.
pub fn settings_path(program: &Program, folder: &str, specifier: &str) -> Option<String> {
    let forms = ["", ".json", "/tsconfig.json"].map(|ending| format!("{specifier}{ending}"));
    if specifier.starts_with('.') {
        let mut paths = forms.iter().filter_map(|it| paths::join(folder, it));
        return paths.find(|it| settings_text(program, it).is_some());
    }
    let (modules, root) = (modules(program)?, program.sources.root());
    let named = modules
        .manifests
        .iter()
        .find(|it| it.json["name"] == package_name(specifier).0);
    let resolve = |form: &String| match named {
        Some(manifest) => Some(
            program
                .path(*modules.in_package(program, manifest, form).first()?)
                .to_owned(),
        ),
        None => {
            let found = modules.resolvers[1].resolve(root.join(folder), form).ok()?;
            Some(found.path().strip_prefix(root).ok()?.to_str()?.to_owned())
        }
    };
    forms
        .iter()
        .filter_map(resolve)
        .find(|it| it.ends_with(".json"))
}

/// One that is installed or generated isn't listed, and is read from the disk.
pub fn settings_text(program: &Program, path: &str) -> Option<String> {
    let listed = program
        .sources
        .find(path)
        .map(|it| program.sources.text(it).to_owned());
    listed.or_else(|| {
        modules(program)?
            .files
            .read_to_string(&program.sources.root().join(path))
            .ok()
    })
}

pub fn resolve(program: &Program, from: FileId, specifier: &str) -> Type {
    if specifier == OWN_MODULE {
        return program.module_of(program.path(from), &[from]);
    }
    if matches!(specifier, "events" | "node:events") {
        return program.type_of(&program.in_prelude(Query::implied("NodeEventEmitter", from)));
    }
    let Some(modules) = modules(program).filter(|_| program.sources.in_repository(from)) else {
        return Type::outside(OutsideKind::Module, specifier);
    };
    let files = files(program, from, specifier);
    match files.first() {
        // Another language's file, such as a Vue component, may re-export anything.
        Some(&file)
            if !crate::typescript::DESCRIPTOR.claims(program.path(file))
                && paths::extension(program.path(file)) != "json" =>
        {
            Type::unknown()
        }
        Some(&file) => program.module_of(program.path(file), &files),
        None => match modules.outside_kind(program, from, specifier) {
            Some(kind) => Type::outside(kind, specifier),
            None => Type::unknown(),
        },
    }
}

/// A JavaScript file's declaration file, or a declaration file's JavaScript.
pub fn twins(program: &Program, file: FileId) -> Vec<FileId> {
    const PAIRS: [(&str, &str); 4] = [
        (".js", ".d.ts"),
        (".jsx", ".d.ts"),
        (".mjs", ".d.mts"),
        (".cjs", ".d.cts"),
    ];
    let path = program.path(file);
    let swaps = PAIRS
        .into_iter()
        .flat_map(|(code, types)| [(code, types), (types, code)]);
    let others = swaps.filter_map(|(from, to)| Some(format!("{}{to}", path.strip_suffix(from)?)));
    others
        .filter_map(|other| program.sources.find(&other))
        .collect()
}

/// The named package that a file is part of.
pub fn package_of(program: &Program, file: FileId) -> Option<Package> {
    let modules = modules(program)?;
    let mut folders = paths::ancestors(program.path(file));
    let manifest = folders.find_map(|folder| {
        modules
            .manifests
            .iter()
            .find(|m| m.folder == folder && m.json["name"].is_string())
    })?;
    let name = manifest.json["name"].as_str()?;
    let subpaths = manifest.json["exports"]
        .as_object()
        .into_iter()
        .flat_map(|exports| exports.keys());
    let stem = paths::file_name(program.path(file))
        .split('.')
        .next()
        .unwrap_or_default();
    let specifiers = subpaths.filter_map(|subpath| {
        Some(format!(
            "{name}/{}",
            subpath.strip_prefix("./")?.replace('*', stem)
        ))
    });
    let specifiers = specifiers.chain([name.to_owned()]);
    let mut entries: Vec<_> = specifiers
        .flat_map(|specifier| modules.in_package(program, manifest, &specifier))
        .collect();
    entries.retain(|&entry| EXTENSIONS.contains(&paths::extension(program.path(entry))));
    entries.sort();
    entries.dedup();
    Some(Package {
        name: name.to_owned(),
        is_private: manifest.json["private"] == true,
        entries,
    })
}
