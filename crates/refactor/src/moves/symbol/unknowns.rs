//! The places that may still name a moved declaration by its old module.

use recut_index::linking::Loading;
use recut_index::{Census, Class, Role, word_offsets};
use recut_model::Evidence;

use crate::moves::symbol::Cargo;
use crate::moves::symbol::hazards::{is_about_place, report_patches, report_subclass_listings};
use crate::moves::{doubt, mention};
use crate::wiring::namesakes::Newcomer;

/// Lists the places that may name the declaration by its old module, and can't be edited.
pub fn report(cargo: &Cargo, evidence: &mut Evidence) {
    let (program, language) = (cargo.program, cargo.program.language(cargo.file));
    let module = language.module_word(program.path(cargo.file));
    let mut names: Vec<_> = cargo
        .decls
        .iter()
        .map(|&it| (program.decl(it).name.as_str(), it))
        .collect();
    names.dedup_by_key(|it| it.0);
    if names.len() > 1 && !cargo.is_whole_file {
        let all: Vec<_> = names.iter().map(|it| it.0).collect();
        evidence.warnings.push(format!(
            "one statement declares {}, so they move together",
            all.join(", ")
        ));
    }
    for &(name, decl) in names.iter().filter(|_| cargo.leaves_unit) {
        if let Some(home) = cargo.to.file {
            let newcomer = Newcomer {
                name,
                home,
                is_exported: true,
                is_itself: &|_| false,
            };
            newcomer.report_listings(program, evidence);
        }
        report_subclass_listings(cargo, decl, evidence);
        for hit in Census::take(program, decl, &[]).hits {
            let source = program.file(hit.file);
            let line = source
                .lines()
                .line_span(&source.text, source.line(hit.span.start))
                .unwrap_or_default();
            let names_module = |text: &str| word_offsets(text, &module).next().is_some();
            match hit.class {
                Class::Unknown(unknown)
                    if is_about_place(
                        cargo,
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
                Class::Prose(kind) if names_module(line.of(&source.text)) => {
                    mention(program, evidence, (hit.file, hit.span), kind)
                }
                _ => {}
            }
        }
        let is_public = language.role(program, decl) == Some(Role::Public)
            && !cargo.linker.conventions().has_type_imports;
        if is_public && !cargo.linker.is_published(program, decl) && !cargo.is_whole_file {
            evidence.warnings.push(format!(
                "code outside the repository may import `{name}` from {}",
                program.path(cargo.file)
            ));
        }
    }
    if program.outline(cargo.file).loading == Loading::Copying {
        report_patches(cargo, &module, evidence);
    }
}
