//! `tsconfig.json` files, with all that they extend.

use std::rc::Rc;

use globset::GlobBuilder;
use recut_index::{FileId, Program};
use serde_json::{Map, Value as Json};

use crate::paths;
use crate::typescript::modules;

const MAX_EXTENDS_DEPTH: usize = 16;

/// Its paths are from the repository's root.
pub struct Project {
    pub file: FileId,
    pub options: Map<String, Json>,
    pub root_dir: Option<String>,
    /// A base couldn't be read, so an option that isn't here may be set all the same.
    pub is_partial: bool,
    files: Option<Vec<String>>,
    include: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
    references: Vec<String>,
    folder: String,
}

impl Project {
    fn of(program: &Program, file: FileId) -> Option<Rc<Self>> {
        let path = program.path(file);
        program.memo(path, || {
            let mut project = Self {
                file,
                options: Map::new(),
                root_dir: None,
                is_partial: false,
                files: None,
                include: None,
                exclude: None,
                references: Vec::new(),
                folder: paths::folder(path).to_owned(),
            };
            project.take_in(program, path, &mut Vec::new());
            project
        })
    }

    /// Takes in the bases of the file at `path`, and then what it says itself.
    fn take_in(&mut self, program: &Program, path: &str, heirs: &mut Vec<String>) {
        let is_new = heirs.len() < MAX_EXTENDS_DEPTH && !heirs.iter().any(|it| it == path);
        let text = modules::settings_text(program, path).filter(|_| is_new);
        let parse = |text: String| {
            jsonc_parser::parse_to_serde_value::<Json>(
                text.trim_start_matches('\u{feff}'),
                &Default::default(),
            )
            .ok()
        };
        let Some(json) = text.and_then(parse) else {
            self.is_partial = true;
            return;
        };
        heirs.push(path.to_owned());
        let bases = json["extends"]
            .as_array()
            .map_or(std::slice::from_ref(&json["extends"]), Vec::as_slice);
        for base in bases.iter().filter_map(Json::as_str) {
            match modules::settings_path(program, paths::folder(path), base) {
                Some(base) => self.take_in(program, &base, heirs),
                None => self.is_partial = true,
            }
        }
        heirs.pop();
        let own_folder = self.folder.clone();
        let located = |written: &Json| match written.as_str()?.strip_prefix("${configDir}") {
            Some(rest) => paths::join(&own_folder, rest.trim_start_matches('/')),
            None => paths::join(paths::folder(path), written.as_str()?),
        };
        let list = |key: &str| Some(json[key].as_array()?.iter().filter_map(located).collect());
        self.files = list("files").or(self.files.take());
        self.include = list("include").or(self.include.take());
        self.exclude = list("exclude").or(self.exclude.take());
        self.root_dir = located(&json["compilerOptions"]["rootDir"]).or(self.root_dir.take());
        self.options.extend(
            json["compilerOptions"]
                .as_object()
                .cloned()
                .unwrap_or_default(),
        );
        let references = json["references"].as_array().into_iter().flatten();
        self.references = references.filter_map(|it| located(&it["path"])).collect();
    }

    /// Whether `files`, `include` and `exclude` take in the file at `path`.
    pub fn includes(&self, path: &str) -> bool {
        let matches = |pattern: &String| {
            let pattern = pattern.replace('[', "[[]");
            let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
            let mut around = std::iter::once(path).chain(paths::ancestors(path));
            glob.map(|it| it.compile_matcher()).is_ok_and(|glob| {
                match pattern.ends_with('*') && !pattern.ends_with("**") {
                    true => glob.is_match(path),
                    false => around.any(|it| glob.is_match(it)),
                }
            })
        };
        let is_included = match (&self.include, &self.files) {
            (Some(patterns), _) => patterns.iter().any(matches),
            (None, files) => files.is_none() && paths::is_within(path, &self.folder),
        };
        self.files.iter().flatten().any(|it| it == path)
            || (is_included && !self.exclude.iter().flatten().any(matches))
    }
}

/// The projects of the nearest folder around `path` that has any, with those that they refer to.
pub fn around(program: &Program, path: &str) -> Vec<Rc<Project>> {
    let find = |folder: &str, name| program.sources.find_in(folder, name);
    let names = [
        "tsconfig.json",
        "jsconfig.json",
        "tsconfig.app.json",
        "tsconfig.build.json",
        "tsconfig.base.json",
    ];
    let in_folder = |folder| {
        names
            .into_iter()
            .filter_map(|name| find(folder, name))
            .collect::<Vec<_>>()
    };
    let mut due = paths::ancestors(path)
        .map(in_folder)
        .find(|it| !it.is_empty())
        .unwrap_or_default();
    let mut projects: Vec<Rc<Project>> = Vec::new();
    while let Some(project) = due
        .get(projects.len())
        .and_then(|&it| Project::of(program, it))
    {
        for reference in &project.references {
            let file = program
                .sources
                .find(reference)
                .or_else(|| find(reference, "tsconfig.json"));
            due.extend(file.filter(|it| !due.contains(it)));
        }
        projects.push(project);
    }
    projects
}

/// The projects that take the file in, or else the nearest, which gets it through an import.
pub fn compiling(program: &Program, path: &str) -> Rc<Vec<Rc<Project>>> {
    let find = || {
        let all = around(program, path);
        let own: Vec<_> = all.iter().filter(|it| it.includes(path)).cloned().collect();
        if own.is_empty() {
            Vec::from_iter(all.into_iter().next())
        } else {
            own
        }
    };
    program.memo(path, find).unwrap_or_default()
}
