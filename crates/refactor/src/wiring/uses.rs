//! What an import is used by.

use recut_index::facts::{LookupKind, RefKind, TextKind};
use recut_index::linking::{Entry, Imported};
use recut_index::{DeclRef, FileId, Program, RefRef, Value, contains_any, has_word, paths};
use recut_model::Span;

use super::names;

/// The references in a file that may go through an entry.
pub fn references(program: &Program, file: FileId, entry: &Entry) -> Vec<RefRef> {
    let (facts, name) = (program.facts(file), entry.link.bound());
    let named = program.references_named(file, name);
    let may_use = |&reference: &RefRef| {
        let found = program.find(reference);
        let is_plain = matches!(facts[reference.id].kind, RefKind::Name | RefKind::Custom(_));
        names::imports_for(program, reference)
            .iter()
            .any(|&it| entry.span.covers(program.decl(it).span))
            || (is_plain && !found.exists())
            || names::is_member_of(program, reference, file)
    };
    let outside = named.filter(|it| !entry.span.covers(facts[it.id].span));
    outside.filter(may_use).collect()
}

/// Every place in a file that may need an entry: references, code in strings, implied uses.
pub fn places(program: &Program, file: FileId, entry: &Entry) -> Vec<Span> {
    let (source, name) = (program.file(file), entry.link.bound());
    let references = references(program, file, entry).into_iter();
    let mut all: Vec<_> = references.map(|it| program.reference(it).span).collect();
    let in_code =
        source.facts.texts.iter().filter(|text| {
            text.kind == TextKind::Code && has_word(text.span.of(&source.text), name)
        });
    all.extend(
        in_code
            .map(|text| text.span)
            .filter(|_| !program.language(file).descriptor().rejects_unused_imports),
    );
    all.extend(through_package(program, file, entry));
    let lookups = source.facts.lookups.iter();
    all.extend(
        lookups
            .filter(|it| matches!(it.kind, LookupKind::Scope(_)))
            .map(|it| it.span),
    );
    if let Some(linker) = program.linker(file) {
        let top = program.top_level(file);
        let header = Span::new(0, top.header_end);
        let spans = top.items.iter().map(|item| item.span).chain([header]);
        all.extend(spans.filter(|&span| linker.implies(program, file, span, entry)));
    }
    all
}

/// `from a import b` also makes `b` a member of `a`, under whatever name `a` has.
fn through_package(program: &Program, file: FileId, entry: &Entry) -> Vec<Span> {
    let (Imported::Name(taken) | Imported::Submodule(taken)) = &entry.link.imported else {
        return Vec::new();
    };
    let is_package = |value: &Value| match value {
        Value::Outside(it) => it.name == entry.link.specifier,
        Value::Module(_) => entry.link.is_module(),
        _ => false,
    };
    let is_copying = program.top_level(file).loading == recut_index::linking::Loading::Copying;
    let named = (program.facts(file).refs.iter())
        .filter(|it| is_copying && it.name == *taken && !entry.span.covers(it.span));
    let imports = |it: &&recut_index::facts::Ref| {
        program
            .top_level(file)
            .entries
            .iter()
            .any(|entry| entry.span.covers(it.span))
    };
    let members = named.filter(|it| {
        !imports(it)
            && matches!(it.kind, RefKind::Member(of) if program.eval(file, of).any(is_package))
    });
    members.map(|it| it.span).collect()
}

/// Whether another file may take the name from this one, in code or in a string.
pub fn is_shared(program: &Program, file: FileId, entry: &Entry) -> bool {
    let conventions = program.linker(file).map(|it| it.conventions());
    let Some(conventions) = conventions.filter(|it| it.shares_imports) else {
        return false;
    };
    let (language, name) = (program.language(file), entry.link.bound());
    let module = language.module_word(program.path(file));
    let dotted = format!("{module}.{name}");
    let passes_over = program.top_level(file).loading == recut_index::linking::Loading::Never;
    let is_taken = |reference: RefRef| {
        let takes_all =
            |it: &Entry| it.link.imported == Imported::Everything && it.leads_to(program, file);
        match program.reference(reference).kind {
            RefKind::Name => {
                names::imports_for(program, reference).is_empty()
                    && program
                        .top_level(reference.file)
                        .entries
                        .iter()
                        .any(takes_all)
            }
            _ => names::is_member_of(program, reference, file),
        }
    };
    let is_entry =
        |(decl, _): &(DeclRef, _)| decl.file == file && entry.span.covers(program.decl(*decl).span);
    let takes = |&other: &FileId| {
        let text = program.sources.text(other);
        let names_module = has_word(text, &module);
        if other == file
            || !(names_module || contains_any(text, conventions.glob_marks) || passes_over)
        {
            return false;
        }
        let source = program.file(other);
        let facts = &source.facts;
        let is_use =
            |it| (passes_over && is_taken(it)) || program.find(it).decls.iter().any(is_entry);
        let in_string = |it: &recut_index::facts::Text| match it.kind {
            TextKind::Comment | TextKind::Inert => false,
            _ => {
                it.span.of(text).contains(&dotted)
                    || (names_module
                        && matches!(it.kind, TextKind::Key(_))
                        && it.span.of(text) == name)
            }
        };
        (source.problem.is_some() && names_module)
            || facts.texts.iter().any(in_string)
            || program.references_named(other, name).any(is_use)
    };
    let is_found = || {
        let finder = program.libraries(language);
        (finder.finder(program.path(file), name)).is_some_and(|(_, by_place)| by_place)
    };
    // A server or an entry point is given `module:name`, and a notebook's code isn't parsed.
    let is_named_in_text = || {
        let target = format!("{module}:{name}");
        let names_it = |&other: &FileId| {
            let text = program.sources.text(other);
            let has = |word| has_word(text, word);
            text.contains(&target)
                || (conventions
                    .hosts
                    .contains(&paths::extension(program.path(other)))
                    && text.contains(name)
                    && has(&module))
        };
        let candidates = || program.sources.containing(None, &[&module]);
        !passes_over && candidates().iter().any(names_it)
    };
    program.files_with(language, name).iter().any(takes)
        || is_found()
        || (!passes_over
            && super::patches::patches(program, file)
                .iter()
                .any(|it| it.2 == name))
        || is_named_in_text()
        || (program.unseen_importers(file, name).iter())
            .any(|it| !program.file(it.file).text.is_empty())
        || loads_for_others(program, file, entry)
        || (passes_over && serves_globs(program, file, entry))
}

/// `import a.b` also makes `a.b` work in files that import only `a`.
fn loads_for_others(program: &Program, file: FileId, entry: &Entry) -> bool {
    let Some((_, last)) = entry.link.local.rsplit_once('.') else {
        return false;
    };
    let relies = |&other: &FileId| {
        let imports_it = |it: &Entry| it.link.local.starts_with(entry.link.local.as_str());
        let facts = program.facts(other);
        let is_use = |id: recut_index::facts::RefId| {
            facts[id].name == last
                && names::root(facts, id).is_some_and(|it| facts[it].name == entry.link.bound())
        };
        other != file
            && program
                .sources
                .text(other)
                .contains(entry.link.local.as_str())
            && !program.top_level(other).entries.iter().any(imports_it)
            && facts.ref_ids().any(is_use)
    };
    program
        .files_with(program.language(file), last)
        .iter()
        .any(relies)
}

/// Whether a file that takes everything from this one may need the entry without naming it.
fn serves_globs(program: &Program, file: FileId, entry: &Entry) -> bool {
    let Some(linker) = program.linker(file) else {
        return false;
    };

    let takes_all = |&other: &FileId| {
        let is_glob =
            |it: &Entry| it.link.imported == Imported::Everything && it.leads_to(program, file);
        other != file
            && program.top_level(other).entries.iter().any(is_glob)
            && linker.implies(program, other, Span::new(0, u32::MAX), entry)
    };
    program
        .sources
        .containing(
            Some(program.language(file)),
            linker.conventions().glob_marks,
        )
        .iter()
        .any(takes_all)
}
