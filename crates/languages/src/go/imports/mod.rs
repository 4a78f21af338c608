//! Imports of packages.

pub(super) mod builds;
mod relink;
mod risks;
mod top_level;
mod unnamed;
mod write;

use recut_index::facts::RefKind;
use recut_index::linking::{Anchor, Migration, *};
use recut_index::{DeclRef, FileId, Program, RefRef, Risk, Value};
use recut_model::{Refusal, Span};

use super::notes::is_exported;
use super::{names, packages};
use crate::paths;

pub struct Imports;

const ELSEWHERE: &str = "Choose another file.";

/// The folder and the name of the module that a path is in.
fn module_of<'s, 'p>(program: &Program<'s>, path: &'p str) -> Option<(&'p str, &'s str)> {
    paths::ancestors(path).find_map(|folder| {
        let text = program
            .sources
            .text(program.sources.find_in(folder, "go.mod")?);
        let name = text
            .lines()
            .find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix("module "))?;
        Some((folder, name.split_whitespace().next()?.trim_matches('"')))
    })
}

/// The import path of the package that holds `path`.
fn import_path(program: &Program, path: &str) -> Option<String> {
    let (root, name) = module_of(program, path)?;
    paths::join(name, &paths::relative(root, paths::folder(path)))
}

/// Whether a file may import what is at an import path, by the rule for `internal`.
fn may_import(program: &Program, from: &str, imported: &str) -> bool {
    let imported = format!("{imported}/");
    let Some((parent, _)) = imported.rsplit_once("/internal/") else {
        return true;
    };
    import_path(program, from)
        .is_some_and(|own| format!("{own}/").starts_with(&format!("{parent}/")))
}

/// The name of the package that a new file at `path` would be in, with code from `like`.
fn package_name(program: &Program, path: &str, like: FileId) -> String {
    let folder = paths::folder(path);
    let name_of = |file| {
        packages::split(&packages::package_of(program, file))
            .1
            .to_owned()
    };
    if folder == paths::folder(program.path(like)) {
        return name_of(like);
    }
    let beside = packages::files_in(program, folder);
    let usual = beside
        .iter()
        .map(|&it| name_of(it))
        .min_by_key(|it| (it.ends_with("_test"), it == "main"));
    let name = usual
        .unwrap_or_else(|| paths::file_name(folder).replace(|c| !recut_index::is_word_char(c), ""));
    match name_of(like).ends_with("_test") && !name.ends_with("_test") {
        true => name + "_test",
        false => name,
    }
}

impl Linker for Imports {
    fn top_level(&self, program: &Program, file: FileId) -> TopLevel {
        top_level::of(program, file)
    }

    fn target(&self, program: &Program, file: FileId, link: &Link) -> Target {
        match packages::resolve(program, file, &link.specifier).values() {
            [Value::Module(package)] => {
                let mut files = packages::files_of(program, &package.key);
                files.retain(|&it| !program.path(it).ends_with("_test.go"));
                Target::Files(files)
            }
            _ => match Target::described(program, file, &link.specifier) {
                Target::Library if packages::is_standard(&link.specifier) => Target::Inert,
                target => target,
            },
        }
    }

    fn unit(&self, program: &Program, home: &PlannedFile) -> String {
        match home.file {
            Some(file) => packages::package_of(program, file).to_string(),
            None => format!(
                "{}:{}",
                paths::folder(&home.path),
                package_name(program, &home.path, home.like)
            ),
        }
    }

    fn is_module_of(&self, program: &Program, value: &Value, file: FileId) -> bool {
        matches!(value, Value::Module(it) if it.key == *packages::package_of(program, file))
    }

    fn taken_whole(&self, program: &Program, file: FileId, name: &str) -> Vec<FileId> {
        let mut files = packages::files_of(program, &packages::package_of(program, file));
        if name.starts_with(char::is_uppercase) {
            let dotted = program.facts(file)[recut_index::facts::ScopeId::FILE]
                .globs
                .iter();
            files.extend(program.globbed(file, dotted.copied(), name));
        }
        files
    }

    fn holders(&self, program: &Program, home: &PlannedFile, name: &str) -> Vec<DeclRef> {
        let mut all = packages::members(
            program,
            &self.unit(program, home),
            name,
            home.file.unwrap_or(home.like),
        );
        let imported = home
            .file
            .into_iter()
            .flat_map(|file| names::file_scope(program, file, name).decls);
        all.extend(imported.map(|(decl, _)| decl).filter(|_| !name.is_empty()));
        all
    }

    fn implies(&self, program: &Program, file: FileId, span: Span, entry: &Entry) -> bool {
        let directive = match entry.link.specifier.as_str() {
            "embed" => "//go:embed",
            "unsafe" => "//go:linkname",
            _ => return false,
        };
        let is_it = |it: &Anchor| it.name == directive && span.covers(it.span);
        entry.link.imported == Imported::Nothing
            && program.top_level(file).anchors.iter().any(is_it)
    }

    fn link(&self, program: &Program, access: &Access) -> Result<Option<Link>, Refusal> {
        let Access {
            decl, home, user, ..
        } = *access;
        let (own, unit) = (program.decl(decl), self.unit(program, home));
        let name = packages::split(&unit).1;
        let reason = match import_path(program, &home.path) {
            _ if name == "main"
                || home.path.ends_with("_test.go")
                    && paths::folder(&home.path) != paths::folder(&user.path) =>
            {
                format!(
                    "{} needs `{}`, and can't import {}",
                    user.path, own.name, home.path
                )
            }
            Some(path) if may_import(program, &user.path, &path) => {
                return Ok(Some(Link {
                    specifier: path.into(),
                    imported: Imported::Module,
                    local: name.into(),
                    attributes: name.into(),
                    ..Link::default()
                }));
            }
            Some(path) => format!("{path} is internal, and closed to {}", user.path),
            None => format!("no go.mod gives {} an import path", home.path),
        };
        Err(program.blocked(decl.file, own.span.start, reason, ELSEWHERE))
    }

    fn expose(&self, program: &Program, access: &Access) -> Result<Exposure, Refusal> {
        let (decl, own) = (access.decl, program.decl(access.decl));
        if is_exported(&own.name)
            || own.kind == recut_index::facts::Kind::Import
            || program.scope_kind(decl) == recut_index::facts::ScopeKind::Local
        {
            return Ok(Exposure::default());
        }
        let reason = format!(
            "`{}` isn't exported, and {} would need it from another package",
            own.name, access.user.path
        );
        Err(program.blocked(
            decl.file,
            own.span.start,
            reason,
            "Rename it to start with a capital, or stay in the package.",
        ))
    }

    fn rebase(
        &self,
        program: &Program,
        file: FileId,
        link: &Link,
        to: &PlannedFile,
    ) -> Result<Link, Refusal> {
        let reason = match link.specifier.as_str() {
            "C" => "the code uses cgo, whose preamble belongs to its file".to_owned(),
            path if !may_import(program, &to.path, path)
                && may_import(program, program.path(file), path) =>
            {
                format!("{path} is internal, and closed to {}", to.path)
            }
            _ => return Ok(link.clone()),
        };
        Err(program.blocked(file, 0, reason, ELSEWHERE))
    }

    fn relocate(
        &self,
        program: &Program,
        file: FileId,
        span: Span,
        _: &PlannedFile,
    ) -> Result<Edits, Refusal> {
        let source = program.file(file);
        let has_dot = program
            .top_level(file)
            .entries
            .iter()
            .any(|it| it.link.imported == Imported::Everything);
        let is_unresolved = |&id: &recut_index::facts::RefId| {
            let own = &source.facts[id];
            own.kind == RefKind::Name
                && own.space == super::notes::NAMES
                && span.covers(own.span)
                && own.name != "_"
                && !program.find(RefRef::new(file, id)).exists()
        };
        match source
            .facts
            .ref_ids()
            .find(is_unresolved)
            .filter(|_| !has_dot)
        {
            Some(id) => {
                let reason = format!(
                    "recut can't tell which import declares `{}`",
                    source.facts[id].name
                );
                Err(program.blocked(
                    file,
                    source.facts[id].span.start,
                    reason,
                    "Write that name in its import.",
                ))
            }
            None => Ok(Edits::new()),
        }
    }

    fn relink(&self, migration: &Migration) -> Result<Relinking, Refusal> {
        relink::relink(migration)
    }

    fn module_name(&self, program: &Program, path: &str) -> Option<String> {
        import_path(program, path)
    }

    fn risks(&self, program: &Program, relocation: &Relocation) -> Vec<Risk> {
        risks::of(program, relocation)
    }

    /// A command goes by the name of its folder.
    fn is_taken_in(&self, program: &Program, file: FileId, to: &str) -> bool {
        paths::folder(program.path(file)) == paths::folder(to)
            || program.facts(file).named("main").is_empty()
    }

    fn unnamed_uses(
        &self,
        program: &Program,
        file: FileId,
        spans: &[Span],
        to: &PlannedFile,
    ) -> Unnamed {
        Unnamed {
            visible: unnamed::members(program, file, spans, to),
            ..Unnamed::default()
        }
    }

    fn rewrite(
        &self,
        program: &Program,
        home: &PlannedFile,
        wanted: &ImportChanges,
    ) -> ImportEdits {
        write::rewrite(program, home, wanted)
    }

    fn is_built_with(&self, program: &Program, file: FileId, user: FileId) -> bool {
        builds::is_built_with(program, file, user)
    }

    fn receive(&self, program: &Program, home: &PlannedFile) -> Result<Relinking, Refusal> {
        let (file, from) = (home.like, program.path(home.like));
        let line = builds::line(&program.file(file).text);
        let other_line = home
            .file
            .filter(|&it| builds::line(&program.file(it).text) != line);
        let module = |path| module_of(program, path).map(|(_, name)| name);
        let reason = builds::difference(from, &home.path)
            .or_else(|| {
                other_line.map(|_| "the two files have different `//go:build` lines".to_owned())
            })
            .or_else(|| {
                (module(from) != module(&home.path))
                    .then(|| format!("{} is in another module", home.path))
            });
        if let Some(reason) = reason {
            return Err(program.blocked(file, 0, reason, ELSEWHERE));
        }
        let constraint = line.map_or(String::new(), |line| format!("{line}\n\n"));
        let header = format!(
            "{constraint}package {}\n\n",
            package_name(program, &home.path, file)
        );
        Ok(Relinking {
            created: Vec::from_iter(
                home.file
                    .is_none()
                    .then(|| (home.path.clone(), header.into())),
            ),
            ..Relinking::default()
        })
    }
}
