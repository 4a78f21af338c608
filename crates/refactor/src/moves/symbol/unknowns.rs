//! The places that may still name a moved declaration by its old module.

use recut_index::linking::Loading;
use recut_index::{Census, Class, DeclRef, File, Role, word_offsets};
use recut_model::{Evidence, Span};

use crate::moves::census::is_documented_from;
use crate::moves::symbol::Selection;
use crate::moves::symbol::hazards::{is_about_place, report_patches, report_subclass_listings};
use crate::moves::{doubt, mention};
use crate::wiring::namesakes::NewName;

/// Lists the places that may name the declaration by its old module, and can't be edited.
pub fn report(moved: &Selection, evidence: &mut Evidence) {
    let (program, language) = (moved.program, moved.program.language(moved.file));
    let module = language.module_word(program.path(moved.file));
    let mut names: Vec<_> = moved
        .decls
        .iter()
        .map(|&it| (program.decl(it).name.as_str(), it))
        .collect();
    names.dedup_by_key(|it| it.0);
    if names.len() > 1 && !moved.is_whole_file {
        let all: Vec<_> = names.iter().map(|it| it.0).collect();
        evidence.warnings.push(format!(
            "one statement declares {}, so they move together",
            all.join(", ")
        ));
    }
    for &(name, decl) in names.iter().filter(|_| moved.leaves_unit) {
        if let Some(home) = moved.to.file {
            let new_name = NewName {
                name,
                home,
                is_exported: true,
                is_itself: &|_| false,
            };
            new_name.report_listings(program, evidence);
        }
        report_subclass_listings(moved, decl, evidence);
        let census = Census::take(program, decl, &[]);
        report_other_parts(moved, &census, evidence);
        let dotted = moved.linker.module_name(program, program.path(moved.file));
        let is_documented = |file, at| {
            (dotted.as_ref())
                .is_some_and(|it| is_documented_from(program.sources.text(file), at, it))
                && !moved.linker.is_published(program, decl)
        };
        for hit in census.hits {
            let source = program.file(hit.file);
            let line = source
                .lines()
                .line_span(&source.text, source.line(hit.span.start))
                .unwrap_or_default();
            let names_module = |text: &str| word_offsets(text, &module).next().is_some();
            match hit.class {
                Class::Unknown(unknown)
                    if is_about_place(
                        moved,
                        hit.file,
                        hit.span,
                        unknown.kind,
                        names_module(&source.text),
                    ) =>
                {
                    doubt(
                        program,
                        evidence,
                        (hit.file, hit.span),
                        unknown.kind,
                        unknown.reason,
                    );
                }
                Class::Prose(_) if is_documented(hit.file, hit.span.start) => {
                    let reason =
                        format!("a documentation tool imports `{name}` from its old module");
                    doubt(program, evidence, (hit.file, hit.span), "path", reason);
                }
                Class::Prose("string")
                    if !source.is_in(language) && is_in_path(source, hit.span, &module) =>
                {
                    let reason = format!("this may name `{name}` by its old module");
                    doubt(program, evidence, (hit.file, hit.span), "path", reason);
                }
                Class::Prose(kind) if names_module(line.of(&source.text)) => {
                    mention(program, evidence, (hit.file, hit.span), kind)
                }
                _ => {}
            }
        }
        let is_public = language.role(program, decl) == Some(Role::Public)
            && !moved.linker.conventions().has_type_imports;
        if is_public && !moved.linker.is_published(program, decl) && !moved.is_whole_file {
            evidence.warnings.push(format!(
                "code outside the repository may import `{name}` from {}",
                program.path(moved.file)
            ));
        }
    }
    if program.top_level(moved.file).loading == Loading::Copying {
        report_patches(moved, &module, evidence);
    }
}

/// A declaration in another file that is one with this by way of the old module: an augmentation
/// of it, or its twin under another of a package's conditions.
fn report_other_parts(moved: &Selection, census: &Census, evidence: &mut Evidence) {
    let program = moved.program;
    let is_apart = |it: &&DeclRef| {
        it.file != moved.file && program.decl(**it).kind == program.decl(census.target).kind
    };
    let part = census.family.iter().find(is_apart);
    if let Some(&part) = part.filter(|_| moved.linker.conventions().has_type_imports) {
        let (own, from) = (program.decl(part), program.path(moved.file));
        let reason = format!(
            "this adds to or stands in for `{}` only while that is in {from}",
            own.name
        );
        doubt(
            program,
            evidence,
            (part.file, own.span),
            "companion",
            reason,
        );
    }
}

/// Whether a hit ends a string such as `shop/caps.label`.
fn is_in_path(source: &File, hit: Span, module: &str) -> bool {
    let before = source.text[..hit.start as usize].strip_suffix(['.', ':', '#']);
    let string = source.facts.text_at(hit.start);
    before.is_some_and(|it| it.ends_with(module))
        && string.is_some_and(|it| !it.span.of(&source.text).contains(' '))
}
