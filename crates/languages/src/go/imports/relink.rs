//! Respells import paths when a package's folder moves.

use std::collections::BTreeMap;

use recut_index::linking::{Migration, Relinking};
use recut_model::Refusal;

use super::{builds, import_path, may_import};
use crate::go::{Go, packages};
use crate::paths;

const ELSEWHERE: &str = "Choose another place.";

pub fn relink(migration: &Migration) -> Result<Relinking, Refusal> {
    let Migration { program, after, .. } = *migration;
    let mut relinking = Relinking::default();
    let mut renamed = BTreeMap::new();
    for (file, to) in migration.moved(&Go) {
        let from = program.path(file);
        if let Some(reason) = builds::difference(from, to) {
            return Err(program.blocked(file, 0, reason, "Choose another name."));
        }
        if paths::folder(from) == paths::folder(to) {
            continue;
        }
        if let Some(&other) = packages::files_in(program, paths::folder(to)).first() {
            return Err(program.blocked(
                other,
                0,
                format!("{} holds a package already", paths::folder(to)),
                "Move the files one at a time.",
            ));
        }
        let (Some(old), Some(new)) = (import_path(program, from), import_path(after, to)) else {
            return Err(program.blocked(
                file,
                0,
                format!("no go.mod gives {to} an import path"),
                ELSEWHERE,
            ));
        };
        if !migration.takes_whole(paths::folder(from)) {
            relinking.doubt_anchors(program, file);
        }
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
    for file in migration.concerned(&Go, |text| renamed.keys().any(|it| text.contains(it))) {
        let path = migration.new_path(file);
        for import in &program.facts(file).imports {
            let old = import.specifier.as_str();
            let new = renamed.get(old).map_or(old, |it| it);
            if may_import(program, program.path(file), old) && !may_import(after, path, new) {
                let reason = format!("{new} would be internal, and closed to {path}");
                return Err(program.blocked(file, import.span.start, reason, ELSEWHERE));
            }
            if new != old {
                relinking.edits.push((file, import.span, new.into()));
            }
        }
    }
    Ok(relinking)
}
