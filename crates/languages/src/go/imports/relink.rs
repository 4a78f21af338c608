//! Respells import paths when a package's folder moves.

use std::collections::BTreeMap;

use recut_index::linking::{Moves, Relinking};
use recut_index::{FileId, Program};
use recut_model::{Refusal, Span};

use super::{builds, import_path, may_import};
use crate::go::{Go, packages};
use crate::import_editor::blocked;
use crate::paths;

const ELSEWHERE: &str = "Choose another place.";

pub fn relink(program: &Program, after: &Program, moves: &Moves) -> Result<Relinking, Refusal> {
    let mut relinking = Relinking::default();
    let mut renamed = BTreeMap::new();
    for (&file, to) in moves.iter().filter(|it| program.sources.is_in(*it.0, &Go)) {
        let from = program.path(file);
        if let Some(reason) = builds::difference(from, to) {
            return Err(blocked(program, file, 0, reason, "Choose another name."));
        }
        if paths::folder(from) == paths::folder(to) {
            continue;
        }
        if let Some(&other) = packages::files_in(program, paths::folder(to)).first() {
            return Err(blocked(
                program,
                other,
                0,
                format!("{} holds a package already", paths::folder(to)),
                "Move the files one at a time.",
            ));
        }
        let (Some(old), Some(new)) = (import_path(program, from), import_path(after, to)) else {
            return Err(blocked(
                program,
                file,
                0,
                format!("no go.mod gives {to} an import path"),
                ELSEWHERE,
            ));
        };
        let stays = program
            .sources
            .under(paths::folder(from))
            .any(|it| !moves.contains_key(&it));
        let embeds = program.file(file).text.find("//go:embed").filter(|_| stays);
        relinking.unknown.extend(embeds.map(|at| {
            (
                file,
                Span::at(at as u32),
                "the embedded files are found from this file's folder".to_owned(),
            )
        }));
        let name = packages::split(&packages::package_of(program, file))
            .1
            .to_owned();
        if renamed.insert(old.clone(), new.clone()).is_none()
            && name == paths::file_name(&old)
            && name != paths::file_name(&new)
        {
            relinking
                .warnings
                .push(format!("the package at {new} is still named `{name}`"));
        }
    }
    let mut files = program
        .sources
        .search(Some(&Go), |text| renamed.keys().any(|it| text.contains(it)));
    files.extend(moves.keys().filter(|&&it| program.sources.is_in(it, &Go)));
    files.sort();
    files.dedup();
    for file in files {
        respell(
            program,
            after,
            file,
            moves.get(&file).map_or(program.path(file), |it| it),
            &renamed,
            &mut relinking,
        )?;
    }
    Ok(relinking)
}

fn respell(
    program: &Program,
    after: &Program,
    file: FileId,
    path: &str,
    renamed: &BTreeMap<String, String>,
    relinking: &mut Relinking,
) -> Result<(), Refusal> {
    for import in &program.facts(file).imports {
        let old = import.specifier.as_str();
        let new = renamed.get(old).map_or(old, |it| it);
        if may_import(program, program.path(file), old) && !may_import(after, path, new) {
            return Err(blocked(
                program,
                file,
                import.span.start,
                format!("{new} would be internal, and closed to {path}"),
                ELSEWHERE,
            ));
        }
        if new != old {
            relinking.edits.push((file, import.span, new.into()));
        }
    }
    Ok(())
}
