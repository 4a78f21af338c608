//! The places that may still name a moved declaration by its old module.

use recut_index::facts::TextKind;
use recut_index::linking::{Entry, Loading};
use recut_index::{Census, Class, DeclRef, File, FileId, Role, has_word};
use recut_model::Span;

use crate::Changes;
use crate::moves::census::is_documented_from;
use crate::moves::symbol::Selection;
use crate::wiring::namesakes::NewName;
use crate::wiring::{names, patches, subclasses};

/// Lists the places that may name the declaration by its old module, and can't be edited.
pub fn report(moved: &Selection, changes: &mut Changes) {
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
        changes.evidence.warnings.push(format!(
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
            new_name.report_listings(program, changes);
        }
        // A class in another file is loaded at another time, or not at all.
        for (file, span) in subclasses::listings(program, decl) {
            let reason = format!("`{name}` is listed here only once its file is loaded");
            changes.doubt(file, span, "enumerated", reason);
        }
        let census = Census::take(program, decl, &[]);
        report_other_parts(moved, &census, changes);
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
            let names_module = |text: &str| has_word(text, &module);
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
                    changes.doubt(hit.file, hit.span, unknown.kind, unknown.reason);
                }
                Class::Prose(_) if is_documented(hit.file, hit.span.start) => {
                    let reason =
                        format!("a documentation tool imports `{name}` from its old module");
                    changes.doubt(hit.file, hit.span, "path", reason);
                }
                Class::Prose("string")
                    if !source.is_in(language) && is_in_path(source, hit.span, &module) =>
                {
                    let reason = format!("this may name `{name}` by its old module");
                    changes.doubt(hit.file, hit.span, "path", reason);
                }
                Class::Prose(kind) if names_module(line.of(&source.text)) => {
                    changes.mention(hit.file, hit.span, kind)
                }
                _ => {}
            }
        }
        let is_public = language.role(program, decl) == Some(Role::Public)
            && !moved.linker.conventions().has_type_imports;
        if is_public && !moved.linker.is_published(program, decl) && !moved.is_whole_file {
            changes.evidence.warnings.push(format!(
                "code outside the repository may import `{name}` from {}",
                program.path(moved.file)
            ));
        }
    }
    if program.top_level(moved.file).loading == Loading::Copying {
        report_printed_names(moved, &module, changes);
    }
    let shared = names::shared(program, moved.file, &moved.spans);
    changes.risk(patches::risks(program, moved.file, &shared));
    changes.risk(
        moved
            .to
            .file
            .into_iter()
            .flat_map(|to| patches::risks(program, to, &[])),
    );
}

/// Whether a hit that a rename would doubt may depend on the module, rather than only on the name.
fn is_about_place(
    moved: &Selection,
    file: FileId,
    span: Span,
    kind: &str,
    names_module: bool,
) -> bool {
    let (program, text) = (moved.program, moved.program.facts(file).text_at(span.start));
    match kind {
        _ if moved.covers(file, span) => false,
        "unreadable_file" | "computed_name" | "enumerated" | "linked_file" => true,
        _ if !program.sources.in_repository(file) => true,
        // A value of unknown type may be the old module where the file has that as a value.
        "untyped_receiver" if program.sources.language(file).is_some() => {
            let module = program.module_word(moved.file);
            let is_whole = |it: &Entry| it.link.is_module() && it.leads_to(program, moved.file);
            let (top, mut imports) = (program.top_level(file), program.facts(file).imports.iter());
            top.has_computed_import
                || top.entries.iter().any(is_whole)
                || imports.any(|it| it.lazy && it.specifier.contains(&module))
        }
        _ if file == moved.file => {
            kind == "unknown_syntax" || text.is_some_and(|it| it.kind == TextKind::Code)
        }
        _ => names_module,
    }
}

/// Strings such as `<shop.cart.Line object>`.
fn report_printed_names(moved: &Selection, module: &str, changes: &mut Changes) {
    let program = moved.program;
    for &file in program
        .files_with(program.language(moved.file), module)
        .iter()
    {
        let source = program.file(file);
        for text in source
            .facts
            .texts
            .iter()
            .filter(|it| it.kind != TextKind::Comment)
        {
            let written = text.span.of(&source.text).replace('\\', "");
            let shows =
                |&it: &DeclRef| written.contains(&format!("{module}.{}", program.decl(it).name));
            if written.contains('<') && !written.contains('\n') && moved.decls.iter().any(shows) {
                let reason = "this shows the declaration by its module's name, which changes";
                changes.doubt(file, text.span, "string", reason.to_owned());
            }
        }
    }
}

/// A declaration in another file that is one with this by way of the old module: an augmentation
/// of it, or its twin under another of a package's conditions.
fn report_other_parts(moved: &Selection, census: &Census, changes: &mut Changes) {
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
        changes.doubt(part.file, own.span, "companion", reason);
    }
}

/// Whether a hit ends a string such as `shop/caps.label`.
fn is_in_path(source: &File, hit: Span, module: &str) -> bool {
    let before = source.text[..hit.start as usize].strip_suffix(['.', ':', '#']);
    let string = source.facts.text_at(hit.start);
    before.is_some_and(|it| it.ends_with(module))
        && string.is_some_and(|it| !it.span.of(&source.text).contains(' '))
}
