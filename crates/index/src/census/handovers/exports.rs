//! Exports that a framework may find for itself, as it does a page, a hook or a handler.

use recut_model::Span;

use super::reach::{Access, Walk};
use super::subject::Subject;
use super::{Handover, Way};
use crate::facts::{Kind, Space};
use crate::libraries::Reads;
use crate::{DeclRef, FileId, Program, RefRef, has_word};

impl Program<'_> {
    /// A test imports a handler without being what it is there for.
    fn is_imported(&self, file: FileId) -> bool {
        self.importers(file)
            .any(|it| !self.sources.languages().is_test_path(self.path(it)))
    }

    fn is_export_used(&self, export: DeclRef) -> bool {
        let name = &self.decl(export).name;
        if self.decl(export).span.is_empty() || name == "default" {
            return self.is_imported(export.file);
        }
        // Where every top-level name is an export, only a whole file stands out as unused.
        if self.facts(export.file).exports.is_none() && self.is_imported(export.file) {
            return true;
        }
        let own = self.related(export).decls;
        let uses = |&file: &FileId| {
            let facts = self.facts(file);
            let means_it = |id| {
                let meant = self.meaning(RefRef::new(file, id)).decls;
                meant.iter().any(|it| *it == export || own.contains(it))
            };
            file != export.file
                && !self.sources.languages().is_test_path(self.path(file))
                && (facts.ref_ids()).any(|id| facts[id].name == *name && means_it(id))
        };
        let files = self.files_with(self.language(export.file), name);
        files.iter().any(uses) || self.is_imported_by_other_language(export)
    }

    /// A component's script, say, whose own uses the census reports.
    fn is_imported_by_other_language(&self, export: DeclRef) -> bool {
        let name = self.decl(export).name.as_str();
        let module = self
            .language(export.file)
            .module_word(self.path(export.file));
        let imports = |text: &str| {
            let statements = text.split("import ").skip(1);
            let mut statements = statements.filter_map(|it| it.split_once(" from "));
            statements.any(|(names, rest)| {
                has_word(names, name) && rest.lines().next().is_some_and(|it| it.contains(&module))
            })
        };
        let mut files = self.sources.containing(None, &[name]).into_iter();
        files.any(|it| {
            self.sources.language(it).is_none()
                && !self.path(it).ends_with(".md")
                && imports(self.sources.text(it))
        })
    }
}

/// Each with the text of what is exported.
pub fn handovers(
    program: &Program,
    file: FileId,
    subject: &Subject,
    walk: &mut Walk,
) -> Vec<(Span, Handover)> {
    let (facts, language) = (program.facts(file), program.language(file));
    let libraries = program.libraries(language);
    let handover = |export: DeclRef| {
        let own = program.decl(export);
        let is_import = own.kind == Kind::Import && facts.exports.is_none();
        (!is_import && !own.name.is_empty()).then_some(())?;
        let is_it = |it: &DeclRef| program.decl(*it).name == own.name && it.file == file;
        let is_named = (subject.named.iter())
            .any(|it| is_it(it) && program.related(export).decls.contains(it));
        let is_followed = subject.is_data() || !subject.members.is_empty();
        (is_named || is_followed || !subject.functions.is_empty()).then_some(())?;
        let (library, by_place) = match libraries.finder(program.path(file), &own.name) {
            Some((library, by_place)) => (library.to_owned(), by_place),
            None if program.sources.languages().is_test_path(program.path(file)) => return None,
            None => (
                language.framework_for(program, file, Some(export.id))?,
                false,
            ),
        };
        let extent = || {
            let named = facts.named(&own.name).iter().map(|&it| &facts[it]);
            let mut declared = named.filter(|it| it.span == own.span && it.kind != Kind::Import);
            declared.next().unwrap_or(own).extent
        };
        let is_value = |it: &DeclRef| program.decl(*it).space != Space::TYPE;
        let access = Access::reading(Reads::all() - Reads::NAME);
        let is_reached = (own.span.is_empty()
            || program
                .related(export)
                .decls
                .iter()
                .all(|it| is_value(it) || *it == export))
            && (is_named
                || match own.kind {
                    Kind::Import | Kind::Variable => walk.expr(file, own.value, access),
                    _ => walk.declaration(export, access),
                });
        (is_reached && (by_place || !program.is_export_used(export))).then(|| {
            (
                extent(),
                Handover {
                    file,
                    span: own.span,
                    way: Way::Export(own.name.clone()),
                    taker: library,
                    is_described: false,
                },
            )
        })
    };
    let exports = facts.decls_in(facts.exports_scope());
    (exports
        .map(|id| DeclRef::new(file, id))
        .filter_map(handover))
    .collect()
}
