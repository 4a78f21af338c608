//! Where a module is named without an import: strings and computed imports.

use recut_index::facts::TextKind;
use recut_index::linking::Entry;
use recut_index::{FileId, is_word_char, word_offsets};
use recut_model::{Refusal, Span, Status};

use super::{Relinker, TAKE_NAMES};
use crate::paths;
use crate::python::imports::specifiers;

impl Relinker<'_> {
    pub(super) fn strings(&mut self, file: FileId) -> Result<(), Refusal> {
        let (program, source) = (self.program, self.program.file(file));
        for text in source
            .facts
            .texts
            .iter()
            .filter(|it| !matches!(it.kind, TextKind::Comment | TextKind::Inert))
        {
            let written = text.span.of(&source.text);
            if self.shows_class(file, written) {
                let reason = "this shows a class by its module's name, which changes".to_owned();
                self.relinking.unknown.push((file, text.span, reason));
            }
            let dotted = written.split(':').next().unwrap_or_default();
            let is_name = dotted.starts_with(is_word_char)
                && !dotted.ends_with('.')
                && written
                    .chars()
                    .all(|c| is_word_char(c) || matches!(c, '.' | ':'));
            let is_moved = |it: &&str| {
                self.stems
                    .keys()
                    .any(|stem| word_offsets(it, paths::file_name(stem)).next().is_some())
            };
            let Some((old, new)) = Some(dotted)
                .filter(|it| is_name && is_moved(it))
                .and_then(|it| self.module_prefix(file, it))
            else {
                continue;
            };
            let call = source.text[..text.span.start as usize]
                .trim_end_matches(['"', '\''])
                .trim_end();
            if TAKE_NAMES.iter().any(|it| call.ends_with(it)) {
                let span = Span::new(text.span.start, text.span.start + old.len() as u32);
                self.relinking.edits.push((file, span, new.into()));
            } else if written.contains(['.', ':']) && !written.ends_with(".py")
                || source.text.contains("import_module")
                || source.text.contains("__import__")
            {
                self.relinking.unknown.push((
                    file,
                    text.span,
                    "code may import the module by this string".to_owned(),
                ));
            }
        }
        if paths::folder(program.path(file)) != paths::folder(self.new_path(file)) {
            self.moved_away(file);
        }
        self.require_no_computed_import(file)
    }

    /// Whether a string, or a pattern for one, holds the `repr` of a moved class or its instance.
    fn shows_class(&self, file: FileId, written: &str) -> bool {
        let shown = written.match_indices('<').map(|(at, _)| {
            written[at + 1..]
                .trim_start_matches("class ")
                .trim_start_matches(['\'', '\\'])
        });
        let mut names = shown.map(|it| {
            it.split([' ', '\'', '>'])
                .next()
                .unwrap_or_default()
                .replace('\\', "")
        });
        names.any(|it| {
            it.contains('.')
                && it.starts_with(is_word_char)
                && self.module_prefix(file, &it).is_some()
        })
    }

    fn moved_away(&mut self, file: FileId) {
        let (program, top) = (self.program, self.program.top_level(file));
        let placed = program.facts(file).refs.iter().filter(|it| {
            matches!(it.name.as_str(), "__file__" | "__package__")
                || crate::python::imports::risks::reads_own_resources(program, file, it)
        });
        let whole = program
            .sources
            .under(paths::folder(program.path(file)))
            .all(|it| self.moves.contains_key(&it))
            && self.moves.len() > 1;
        let depth = |path: &str| path.matches('/').count();
        let is_alike = whole && depth(program.path(file)) == depth(self.new_path(file));
        let reason = "this depends on the folder that the file is in";
        self.relinking.unknown.extend(
            placed
                .filter(|_| !is_alike)
                .map(|it| (file, it.span, reason.to_owned())),
        );
        let is_beside = |it: &&Entry| {
            let key = specifiers::key(program, file, &it.link.specifier)
                .filter(|_| !it.link.specifier.is_empty());
            key.is_some_and(|key| {
                specifiers::root_of(&it.link.specifier, &key)
                    == Some(paths::folder(program.path(file)))
            })
        };
        let beside = top
            .entries
            .iter()
            .filter(|_| top.as_program.is_some() && !whole)
            .find(is_beside);
        let reason = "run as a program from its new folder, the file wouldn't find this module";
        self.relinking
            .unknown
            .extend(beside.map(|it| (file, it.span, reason.to_owned())));
    }

    /// Refuses where a package's modules are imported by a name that is built, or are listed.
    fn require_no_computed_import(&self, file: FileId) -> Result<(), Refusal> {
        let (program, source) = (self.program, self.program.file(file));
        for call in &source.facts.calls {
            let name = source
                .facts
                .head(call.callee)
                .map_or("", |it| &source.facts[it].name);
            let is_listing = matches!(name, "iter_modules" | "walk_packages");
            let Some(first) = call
                .args
                .first()
                .filter(|_| is_listing || matches!(name, "import_module" | "__import__"))
            else {
                continue;
            };
            let (first, whole) = (first.span.of(&source.text), call.span.of(&source.text));
            let is_literal = first.starts_with(['"', '\''])
                && first[1..]
                    .trim_end_matches(['"', '\''])
                    .chars()
                    .all(|c| is_word_char(c) || c == '.');
            let is_own = ["__name__", "__package__", "(__path__"]
                .iter()
                .any(|it| whole.contains(it));
            let may_load = |(old, new): &(&String, &String)| {
                let package = paths::folder(old);
                let names_package = word_offsets(whole, paths::file_name(package))
                    .next()
                    .is_some()
                    || (is_own && package == paths::folder(program.path(file)));
                let moves_along = is_own
                    && self.stems.contains_key(package)
                    && paths::file_name(old) == paths::file_name(new);
                let is_listed_still = is_listing && package == paths::folder(new);
                let may_be_named = !is_literal
                    || (first.contains("\".") || first.contains("'."))
                        && word_offsets(first, paths::file_name(old)).next().is_some();
                names_package && may_be_named && !moves_along && !is_listed_still
            };
            if let Some((old, _)) = self.stems.iter().find(may_load) {
                let reason = format!("{old} may be loaded by a name that is built at run time");
                let refusal = Refusal::new(
                    Status::Unproven,
                    reason,
                    "Make that import literal, or make the move by hand.",
                );
                return Err(refusal.at(program.place(file, call.span.start, "the import")));
            }
        }
        Ok(())
    }
}
