//! Which files a file loads, and in what order their effects happen.

use std::rc::Rc;

use recut_index::facts::RefKind;
use recut_index::linking::{Entry, Loading, Nesting, PlannedFile};
use recut_index::{FileId, Program, RefRef, Risk, paths};
use recut_model::{Refusal, Span};
use rustc_hash::FxHashSet;

use super::{Wiring, effects, names};

pub const LOAD_EFFECT: &str = "load_effect";

/// Whether an entry loads its module when its file loads.
pub fn is_loaded(program: &Program, file: FileId, entry: &Entry) -> bool {
    let (top, facts, link) = (program.top_level(file), program.facts(file), &entry.link);
    let is_value = |id: recut_index::facts::RefId| {
        facts[id].kind == RefKind::Name
            && facts[id].name == link.local
            && !names::is_type_use(program, RefRef::new(file, id))
    };
    let is_dropped = || {
        top.drops_unused
            && !link.exports
            && !link.local.is_empty()
            && !facts.ref_ids().any(is_value)
    };
    top.loading != Loading::Never
        && entry.nesting != Nesting::Inner
        && !link.is_type
        && !link.specifier.is_empty()
        && !is_dropped()
}

pub fn loaded_by(program: &Program, file: FileId, entry: &Entry) -> Vec<FileId> {
    let linker = program
        .linker(file)
        .filter(|_| is_loaded(program, file, entry));
    linker.map_or(Vec::new(), |it| {
        [
            &it.passes(program, file, &entry.link),
            it.target(program, file, &entry.link).files(),
        ]
        .concat()
    })
}

#[derive(Default)]
pub struct Loaded(pub Vec<FileId>);

/// The files that a file loads itself, in order.
pub fn direct(program: &Program, file: FileId) -> Rc<Loaded> {
    let list = || {
        let top = program.top_level(file);
        let all = top
            .entries
            .iter()
            .flat_map(|entry| loaded_by(program, file, entry));
        Loaded(all.collect())
    };
    program.memo(program.path(file), list).unwrap_or_default()
}

/// The files that loading `roots` runs, in the order in which they finish. `loading` is under way.
pub fn closure(program: &Program, roots: &[FileId], loading: Option<FileId>) -> Vec<FileId> {
    let mut seen: FxHashSet<_> = loading.into_iter().collect();
    let mut stack: Vec<_> = roots.iter().rev().map(|&file| (file, false)).collect();
    let mut order = Vec::new();
    while let Some((file, is_done)) = stack.pop() {
        if is_done {
            order.push(file);
        } else if seen.insert(file) {
            stack.push((file, true));
            stack.extend(direct(program, file).0.iter().rev().map(|&it| (it, false)));
        }
    }
    order
}

/// Those of [`closure`] that have effects.
pub fn acting(program: &Program, roots: &[FileId], loading: Option<FileId>) -> Vec<FileId> {
    let mut all = closure(program, roots, loading);
    all.retain(|&file| effects::of_file(program, file).is_some());
    all
}

/// The files of `home`'s unit that exist.
pub fn unit_files(program: &Program, home: &PlannedFile) -> Vec<FileId> {
    let (unit, language) = (home.unit(program), program.language(home.like));
    let is_in_unit =
        |&it: &FileId| program.sources.is_in(it, language) && program.unit_of(it) == unit;
    let beside = program.sources.directly_in(paths::folder(&home.path));
    beside.filter(is_in_unit).collect()
}

impl Wiring<'_> {
    /// Refuses where the imports added to a file close a cycle. Effects that they load are a risk.
    pub(super) fn require_same_loading(&mut self, home: &PlannedFile) -> Result<(), Refusal> {
        let program = self.program;
        let (Some(imports), Some(file)) = (self.files.get(&home.path), home.file) else {
            return Ok(());
        };
        let added = imports.added.iter().filter(|(it, _)| !it.link.is_type);
        let mut roots: Vec<_> = added
            .flat_map(|(_, paths)| paths)
            .filter_map(|it| program.sources.find(it))
            .collect();
        if roots.is_empty() || program.top_level(file).loading == Loading::Never {
            return Ok(());
        }
        roots = roots
            .iter()
            .flat_map(|&it| unit_files(program, &PlannedFile::of(program, it)))
            .collect();
        let unit = unit_files(program, home);
        let known: Vec<_> = unit
            .iter()
            .flat_map(|&it| direct(program, it).0.clone())
            .collect();
        roots.retain(|root| !known.contains(root) && !program.top_level(*root).is_test_only);
        let next = "Move what both files need to a third, then try again.";
        for &root in &roots {
            if closure(program, &[root], None)
                .iter()
                .any(|it| unit.contains(it))
            {
                let reason = format!(
                    "{} would import {}, which imports it in turn",
                    home.path,
                    program.path(root)
                );
                return Err(program.blocked(root, 0, reason, next));
            }
        }
        let known = closure(program, &known, None);
        let new = acting(program, &roots, None)
            .into_iter()
            .find(|it| !known.contains(it));
        if let Some((loaded, (at, offset))) =
            new.and_then(|it| Some((it, effects::of_file(program, it)?)))
        {
            let reason = format!(
                "{} would now load {}, so this would run where it didn't",
                home.path,
                program.path(loaded)
            );
            self.risks
                .push(Risk::new(at, Span::at(offset), LOAD_EFFECT, reason));
        }
        Ok(())
    }
}
