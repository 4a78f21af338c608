//! In a crate that denies warnings, an import that a change leaves unused stops the build. Globs
//! are never removed, and neither is an import that the file's tests still use.

use recut_index::facts::RefKind;
use recut_index::linking::{Entry, Imported, Nesting};
use recut_index::{FileId, Program, RefRef, Risk, paths};
use recut_model::Span;

use super::{traits, tree};

pub fn unused_import(
    (before, old): (&Program, FileId),
    (after, new): (&Program, FileId),
) -> Option<Risk> {
    denies_unused(before, old).then_some(())?;
    let (were, are) = (before.top_level(old), after.top_level(new));
    are.entries
        .iter()
        .filter(|it| is_unused(after, it))
        .find_map(|entry| {
            let was = were.entries.iter().find(|it| it.link == entry.link);
            was.is_none_or(|it| !is_unused(before, it)).then_some(())?;
            let reason = format!(
                "an import from `{}` may be unused in some builds, and the crate denies that",
                entry.link.specifier
            );
            Some(Risk::new(
                old,
                was.map_or(Span::default(), |it| it.span),
                "project_settings",
                reason,
            ))
        })
}

fn denies_unused(program: &Program, file: FileId) -> bool {
    let modules = tree::of_file(program, file)
        .map(|it| it.root)
        .into_iter()
        .chain([file]);
    let headers = modules
        .map(|it| Span::new(0, program.top_level(it).header_end).of(program.sources.text(it)));
    let settings = paths::ancestors(program.path(file)).flat_map(|folder| {
        ["Cargo.toml", ".cargo/config.toml"].map(|name| paths::join(folder, name))
    });
    let settings =
        settings.filter_map(|path| Some(program.sources.text(program.sources.find(&path?)?)));
    let mut parts = headers
        .flat_map(|it| it.split("#!["))
        .chain(settings.flat_map(str::lines));
    parts.any(|it| {
        recut_index::contains_any(it, &["deny", "forbid", "-D"])
            && recut_index::contains_any(it, &["warnings", "unused"])
    })
}

/// Whether nothing uses it in a build without the tests.
fn is_unused(program: &Program, entry: &Entry) -> bool {
    let (file, facts, link) = (entry.file, program.facts(entry.file), &entry.link);
    let tests = program
        .top_level(file)
        .trailer
        .filter(|_| entry.nesting == Nesting::Top && !link.attributes.contains("cfg"));
    let (code, target) = (
        Span::new(0, tests.unwrap_or(u32::MAX)),
        entry.target(program),
    );
    let is_use = |id| {
        let own: &recut_index::facts::Ref = &facts[id];
        code.covers(own.span)
            && !entry.statement.covers(own.span)
            && match link.imported {
                Imported::Everything if !matches!(own.kind, RefKind::Member(_)) => {
                    let found = program.find(RefRef::new(file, id));
                    let is_theirs = found
                        .declarations()
                        .any(|it| target.files().contains(&it.file));
                    facts.named(&own.name).is_empty()
                        && (is_theirs || (found.decls.is_empty() && target.files().is_empty()))
                }
                _ => own.name == link.local,
            }
    };
    !entry.is_pinned && !facts.ref_ids().any(is_use) && !traits::implies(program, file, code, entry)
}
