//! Decides which imports go, and writes the edits.

use recut_index::linking::{
    Addition, Entry, ImportChanges, ImportEdits, Imported, Linker, Loading, Nesting, PlannedFile,
    Target,
};
use recut_index::{Code, FileId, Risk, Source, code, word_offsets};
use recut_model::Span;

use super::{FileImports, NewName, Wiring, loads, unloading, uses};
use crate::Changes;

impl Wiring<'_> {
    /// Writes the imports and exports, and removes the imports whose last use `changes` removes.
    /// Call it once, after the other edits.
    pub fn finish(&mut self, changes: &mut Changes) {
        for file in changes.edited_files() {
            self.of_file(file);
        }
        let orphans = self
            .files
            .values()
            .flat_map(|imports| self.orphans(imports, changes));
        for (file, entry) in orphans.collect::<Vec<_>>() {
            self.drop_unused(file, entry);
        }
        let mut removed = Vec::new();
        for imports in self.files.values() {
            if let Some(linker) = self
                .program
                .linker(imports.home.file.unwrap_or(imports.home.like))
            {
                let wanted = self.import_changes(imports, linker);
                let unloaded = wanted.removed.iter().filter(|(_, is_kept)| !**is_kept);
                removed
                    .extend(unloaded.filter_map(|(index, _)| Some((imports.home.file?, *index))));
                let rewrite = match wanted.added.is_empty() && wanted.removed.is_empty() {
                    true => ImportEdits::default(),
                    false => linker.rewrite(self.program, &imports.home, &wanted),
                };
                self.write(imports, rewrite, linker.conventions().gap, changes);
            }
        }
        self.doubt_removals(&removed);
        for (file, span, code) in self.exposed.drain(..) {
            changes.replace(file, span, code);
        }
        for decl in self.exported.drain(..) {
            NewName::exported(self.program, decl, &|_| false)
                .report_listings(self.program, changes);
        }
        changes.risk(self.risks.drain(..));
        self.files.clear();
    }

    fn doubt_removals(&mut self, removed: &[(FileId, usize)]) {
        let program = self.program;
        let is_dropped = |file, index| removed.contains(&(file, index));
        for &(file, index) in removed {
            let entry = &program.top_level(file).entries[index];
            let loaded = loads::loaded_by(program, file, entry);
            // What goes along with moved code is still loaded for it.
            let is_carried = |(added, paths): &(Addition, Vec<String>)| {
                added.link.specifier == entry.link.specifier
                    || loaded
                        .iter()
                        .any(|&it| paths.iter().any(|path| path == program.path(it)))
            };
            if self.files[program.path(file)].dead.contains(&index)
                || self.files.values().flat_map(|it| &it.added).any(is_carried)
            {
                continue;
            }
            let risk = unloading::risk_of_removing(program, file, entry, &is_dropped);
            self.risks
                .extend(risk.map(|why| Risk::new(file, entry.span, loads::LOAD_EFFECT, why)));
        }
    }

    /// Writes only the deletions of statements, and leaves the imports alone.
    pub(crate) fn write_deletions(&self, changes: &mut Changes) {
        for imports in self.files.values() {
            self.write(imports, ImportEdits::default(), "", changes);
        }
    }

    /// The entries that had uses, and have none left.
    fn orphans(&self, imports: &FileImports, changes: &Changes) -> Vec<(FileId, usize)> {
        let Some(file) = imports.home.file else {
            return Vec::new();
        };
        let (program, top) = (self.program, self.program.top_level(file));
        let edits = changes.edits(file);
        let dead = imports.dead.iter().map(|&index| top.entries[index].span);
        let replaced = edits
            .iter()
            .map(|(span, _)| *span)
            .filter(|span| !span.is_empty());
        let gone: Vec<_> = replaced
            .chain(imports.deleted.iter().copied())
            .chain(dead)
            .collect();
        let (mut copied, mut written) = (Vec::new(), String::new());
        for (text, sources) in edits.iter().map(|(_, code)| code.render("\n")) {
            let mut done = 0;
            for (span, source) in sources {
                if let Source::Copied(from, start) = source {
                    copied.extend((from == file).then(|| Span::new(start, start + span.len())));
                    written.extend([&text[done..span.start as usize], " "]);
                    done = span.end as usize;
                }
            }
            written.extend([&text[done..], " "]);
        }
        let survives = |at: &Span| {
            !gone.iter().any(|it| it.covers(*at)) || copied.iter().any(|it| it.covers(*at))
        };
        let is_orphan = |(index, entry): &(usize, &Entry)| {
            let is_written =
                word_offsets(&written, entry.link.bound()).any(|at| !written[..at].ends_with('.'));
            if !is_removable(entry)
                || imports.needed.contains(index)
                || gone.iter().any(|it| it.covers(entry.span))
                || is_written
            {
                return false;
            }
            let places = uses::places(program, file, entry);
            !places.is_empty() && !places.iter().any(survives) && !self.stays_shared(file, entry)
        };
        let orphans = top
            .entries
            .iter()
            .enumerate()
            .filter(|_| !gone.is_empty())
            .filter(is_orphan);
        orphans.map(|(index, _)| (file, index)).collect()
    }

    fn stays_shared(&self, file: FileId, entry: &Entry) -> bool {
        entry.nesting != Nesting::Inner && uses::is_shared(self.program, file, entry)
    }

    fn import_changes(&self, imports: &FileImports, linker: &dyn Linker) -> ImportChanges {
        let mut wanted = ImportChanges::default();
        for (addition, paths) in &imports.added {
            let mut addition = addition.clone();
            addition.goes_last = self.program.top_level(imports.home.like).loading
                != Loading::Never
                && !loads::acting(self.program, &self.existing(paths), imports.home.file)
                    .is_empty();
            wanted.added.push(addition);
        }
        let Some(file) = imports.home.file else {
            // A new file loads what it needs in the order in which its code did.
            let model = self.program.top_level(imports.home.like);
            let rank = |local: &str| model.entries.iter().position(|it| it.link.local == local);
            wanted
                .added
                .sort_by_key(|it| rank(&it.link.local).unwrap_or(usize::MAX));
            return wanted;
        };
        let mut dropped = Vec::new();
        for &index in imports
            .dead
            .union(&imports.unused)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            dropped.push(index);
            let must_load = self.must_load(imports, file, &dropped);
            if must_load {
                dropped.pop();
            }
            if !must_load || imports.dead.contains(&index) || linker.conventions().has_bare_imports
            {
                wanted.removed.insert(index, must_load);
            }
        }
        wanted
    }

    /// The files at these paths, with a new file standing for those that it loads.
    fn existing(&self, paths: &[String]) -> Vec<FileId> {
        let find = |path: &String| self.program.sources.find(path);
        let through_new = |path: &String| {
            let added = self.files.get(path).into_iter().flat_map(|it| &it.added);
            let loaded = added
                .filter(|(it, _)| !it.link.is_type)
                .flat_map(|(_, paths)| paths);
            loaded
                .filter_map(find)
                .chain(find(path))
                .collect::<Vec<_>>()
        };
        paths.iter().flat_map(through_new).collect()
    }

    /// Whether the effects of loading the file change if it stops loading the last of `dropped`.
    fn must_load(&self, imports: &FileImports, file: FileId, dropped: &[usize]) -> bool {
        let (program, top) = (self.program, self.program.top_level(file));
        let Some(entry) = dropped.last().map(|&index| &top.entries[index]) else {
            return false;
        };
        let is_lazy =
            entry.nesting == Nesting::Inner && !entry.link.is_type && top.loading != Loading::Never;
        if !(is_lazy || loads::is_loaded(program, file, entry))
            || self.is_loaded_beside(&imports.home, entry)
        {
            return false;
        }
        let kept = |index: &usize| !dropped.contains(index);
        let is_twin = |index: usize| {
            let other = &top.entries[index];
            other.statement == entry.statement
                && (is_lazy || loads::is_loaded(program, file, other))
                && other.target(program) == entry.target(program)
        };
        match entry.target(program) {
            _ if (0..top.entries.len()).filter(kept).any(is_twin) => false,
            Target::Inert | Target::Library => false,
            Target::Acting | Target::Unknown => true,
            Target::Files(files) if is_lazy => {
                !loads::acting(program, &files, Some(file)).is_empty()
            }
            Target::Files(_)
                if loads::acting(program, &loads::loaded_by(program, file, entry), Some(file))
                    .is_empty() =>
            {
                false
            }
            Target::Files(_) => {
                let added = |beside: Option<usize>| {
                    let there = imports
                        .added
                        .iter()
                        .filter(move |(it, _)| it.beside == beside && !it.link.is_type);
                    there.flat_map(|(_, paths)| self.existing(paths))
                };
                let own = |index: usize| {
                    let loaded =
                        kept(&index).then(|| loads::loaded_by(program, file, &top.entries[index]));
                    loaded.into_iter().flatten().chain(added(Some(index)))
                };
                let roots: Vec<_> = (0..top.entries.len())
                    .flat_map(own)
                    .chain(added(None))
                    .collect();
                loads::acting(program, &roots, Some(file))
                    != loads::acting(program, &loads::direct(program, file).0, Some(file))
            }
        }
    }

    /// Whether another file of the same unit imports the module, or is about to.
    fn is_loaded_beside(&self, home: &PlannedFile, entry: &Entry) -> bool {
        let (program, specifier) = (self.program, &entry.link.specifier);
        let unit = home.unit(program);
        let gains_it = |imports: &FileImports| {
            imports.home.path != home.path
                && imports.home.unit(program) == unit
                && imports
                    .added
                    .iter()
                    .any(|(it, _)| it.link.specifier == *specifier)
        };
        let has_it = |&file: &FileId| {
            let path = program.path(file);
            !self.files.contains_key(path)
                && !program.top_level(file).is_test_only
                && program
                    .top_level(file)
                    .entries
                    .iter()
                    .any(|it| it.link.specifier == *specifier)
        };
        unit != home.path
            && (self.files.values().any(gains_it)
                || loads::unit_files(program, home).iter().any(has_it))
    }

    fn write(&self, imports: &FileImports, rewrite: ImportEdits, gap: &str, changes: &mut Changes) {
        let (before, arrival) = imports.arrival.clone().unwrap_or_default();
        let Some(file) = imports.home.file else {
            let header = Code::join(rewrite.edits.into_iter().map(|(_, code)| code), "");
            let parts = [header, arrival, rewrite.trailer]
                .into_iter()
                .filter(|it| !it.is_empty());
            return changes.create(&imports.home.path, code!(Code::join(parts, gap), "\n"));
        };
        let source = self.program.file(file);
        let written = changes
            .edits(file)
            .iter()
            .filter(|(_, code)| !code.is_empty());
        let mut inserted: Vec<_> = written.map(|(span, _)| *span).collect();
        for (span, code) in rewrite.edits {
            inserted.extend((!code.is_empty()).then_some(span));
            changes.replace_unindented(file, span, code);
        }
        let end = source.text.trim_end().len() as u32;
        let mut ending = vec![rewrite.trailer];
        match before {
            Some(at) => {
                inserted.push(Span::at(at));
                changes.replace(file, Span::at(at), code!(arrival, gap));
            }
            None => ending.insert(0, arrival),
        }
        ending.retain(|it| !it.is_empty());
        let deleted = merged(
            &source.text,
            [rewrite.deleted, imports.deleted.clone()].concat(),
            &inserted,
        );
        if !ending.is_empty() {
            let ending = Code::join(ending, gap);
            let start = deleted
                .last()
                .filter(|it| it.end == end)
                .map_or(end, |it| it.start);
            let is_first = source.text[..start as usize]
                .trim_start_matches('\u{feff}')
                .trim()
                .is_empty()
                && inserted.is_empty();
            let code = code!(if is_first { "" } else { gap }, ending, "\n");
            changes.replace_unindented(file, Span::new(end, source.text.len() as u32), code);
        }
        for span in deleted {
            let lines = source.whole_lines(span);
            // Text that is inserted at the end of the line above keeps that line's end.
            let is_met = |at: &Span| lines.start < at.start && at.end < lines.end;
            let lines = if inserted.iter().any(is_met) {
                span
            } else {
                lines
            };
            changes.replace_unindented(file, lines, Code::default());
        }
    }
}

pub fn is_removable(entry: &Entry) -> bool {
    let is_named = matches!(entry.link.imported, Imported::Name(_)) || entry.link.is_module();
    is_named && !entry.is_pinned && !entry.link.exports && entry.nesting != Nesting::Conditional
}

/// Joins the spans that have only white space between them, and nothing new.
fn merged(text: &str, mut spans: Vec<Span>, inserted: &[Span]) -> Vec<Span> {
    spans.sort();
    spans.dedup_by(|next, last| {
        let between = Span::new(last.end.min(next.start), next.start);
        let joins =
            between.of(text).trim().is_empty() && !inserted.iter().any(|it| between.covers(*it));
        if joins {
            last.end = last.end.max(next.end);
        }
        joins
    });
    spans
}
