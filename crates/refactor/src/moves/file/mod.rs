//! Moves a file or a folder, and respells every import that it has or that names it.
//!
//! ```text
//! // src/price.ts                             // src/billing/price.ts
//! import { TAX } from "./rates.js";      ->   import { TAX } from "../rates.js";
//! // src/main.ts                              // src/main.ts
//! import { quote } from "./price.js";         import { quote } from "./billing/price.js";
//! ```
//!
//! It is safe because each import leads to the same file afterwards, which the recheck confirms.
//! Whatever else may reach the file by its path, or depend on its place, is found by [`census`].

use recut_index::linking::{Linker, Loading, Migration, Moves, PlannedFile};
use recut_index::{FileId, Overlay, Program, Unreadable, paths};
use recut_model::{Proposal, Refusal, Status};

use super::{absorb, census, normalised, symbol};
use crate::wiring::{effects, linker_of, loads};
use crate::{Changes, Promise, Wiring};

pub fn move_file(program: &Program, from: &str, to: &str) -> Result<(Proposal, Promise), Refusal> {
    let (from, to) = ends(program, from, to)?;
    let moves = gather(program, &from, &to)?;
    let summary = format!("move {from} to {to}");
    if let Some(file) = leaving_unit(program, &moves)? {
        return symbol::move_all(program, file, &to, summary);
    }
    require_same_initialisation(program, &moves)?;
    for (&file, to) in &moves {
        symbol::require_free_module_name(program, file, to, &|it| moves.contains_key(&it.file))?;
    }
    let gone = moves
        .keys()
        .map(|&file| (program.path(file).to_owned(), None));
    let arrived = moves
        .iter()
        .map(|(&file, to)| (to.clone(), Some(program.file(file).text.clone())));
    let sources = program
        .sources
        .with_overlay(&gone.chain(arrived).collect::<Overlay>());
    let after = Program::new(&sources, program.answers());
    let (mut changes, mut wiring) = (Changes::new(program), Wiring::new(program));
    let migration = Migration {
        program,
        after: &after,
        moves: &moves,
    };
    for linker in linkers(program) {
        absorb(linker.relink(&migration)?, &mut wiring, &mut changes);
    }
    wiring.write_deletions(&mut changes);
    for (&file, to) in &moves {
        changes.move_file(file, Some(to.clone()));
        let Some(language) = program.sources.language(file) else {
            continue;
        };
        for word in [program.path(file), to].map(|it| language.module_word(it)) {
            program
                .files_with(language, &word)
                .iter()
                .for_each(|&it| changes.watch(it));
        }
    }
    census::report(program, (&from, &to), &moves, &mut changes);
    changes.finish("move_file", summary)
}

/// Both paths from the root. A destination that ends in `/`, or is a folder, takes a file in.
pub fn ends(program: &Program, from: &str, given: &str) -> Result<(String, String), Refusal> {
    let (from, mut to) = (normalised(program, from)?, normalised(program, given)?);
    let is_folder = |path: &str| program.sources.under(path).next().is_some();
    if from.is_empty() || (program.sources.find(&from).is_none() && !is_folder(&from)) {
        let reason = format!("there is no file or folder {from:?} in the repository");
        return Err(Refusal::new(
            Status::NotFound,
            reason,
            "Give the path from the repository's root. Ignored files aren't searched.",
        ));
    }
    if given.ends_with('/') || to.is_empty() || (is_folder(&to) && !is_folder(&from)) {
        to = normalised(program, &format!("./{to}/{}", paths::file_name(&from)))?;
    }
    match to.strip_prefix(&from) {
        Some("") => Err(Refusal::new(
            Status::NoChange,
            format!("{from} is there already"),
            "Name another place.",
        )),
        Some(rest) if rest.starts_with('/') => Err(Refusal::new(
            Status::InvalidArgs,
            format!("{to} is inside {from}"),
            "Name a place outside it.",
        )),
        _ => Ok((from, to)),
    }
}

fn gather(program: &Program, from: &str, to: &str) -> Result<Moves, Refusal> {
    let files = program
        .sources
        .find(from)
        .into_iter()
        .chain(program.sources.under(from));
    let mut moves: Moves = files
        .map(|file| (file, format!("{to}{}", &program.path(file)[from.len()..])))
        .collect();
    for (file, to) in moves.clone() {
        let companions = program
            .linker(file)
            .map(|it| it.companions(program, file, &to));
        companions
            .into_iter()
            .flatten()
            .for_each(|(other, to)| _ = moves.entry(other).or_insert(to));
    }
    for (&file, to) in &moves {
        let path = program.path(file);

        if program.sources.find(to).is_some() || program.sources.under(to).next().is_some() {
            return Err(Refusal::new(
                Status::Conflict,
                format!("{to} already exists"),
                "Choose another name, or move that file first.",
            ));
        }
        match (program.sources.language(file), &program.file(file).problem) {
            (Some(language), _) if !paths::extension(path).is_empty() && !language.claims(to) => {
                let reason = format!("{to} wouldn't be a {} file", language.id());
                return Err(Refusal::new(
                    Status::InvalidArgs,
                    reason,
                    "Give the whole new path, with its extension.",
                ));
            }
            (Some(_), _) => _ = (program.readable_file(path)?, linker_of(program, file)?),
            (None, None | Some(Unreadable::Syntax { .. })) => {}
            // What goes with a folder is renamed, not read.
            (None, Some(_)) if path != from => {}
            (None, Some(problem)) => {
                let reason = format!("{path} can't be moved: {problem}");
                return Err(Refusal::new(
                    Status::Blocked,
                    reason,
                    "Move that file by hand first.",
                ));
            }
        }
    }
    Ok(moves)
}

/// One for each language that the repository has.
pub(super) fn linkers(program: &Program) -> Vec<&'static dyn Linker> {
    let mut languages: Vec<_> = program
        .sources
        .ids()
        .filter_map(|it| program.sources.language(it))
        .collect();
    languages.sort_by_key(|it| it.id());
    languages.dedup_by_key(|it| it.id());
    languages.into_iter().filter_map(|it| it.linker()).collect()
}

/// The file, if it moves alone from one unit of many files to another.
fn leaving_unit(program: &Program, moves: &Moves) -> Result<Option<FileId>, Refusal> {
    let (Some((&file, to)), 1) = (moves.first_key_value(), moves.len()) else {
        return Ok(None);
    };
    if program.top_level(file).loading != Loading::Acyclic {
        return Ok(None);
    }
    let (old, new) = (
        PlannedFile::of(program, file),
        PlannedFile {
            path: to.clone(),
            file: None,
            like: file,
        },
    );
    let is_alone =
        loads::unit_files(program, &old).len() == 1 && loads::unit_files(program, &new).is_empty();
    Ok((old.unit(program) != new.unit(program) && !is_alone).then_some(file))
}

/// The files of one unit are initialised in the order of their names.
fn require_same_initialisation(program: &Program, moves: &Moves) -> Result<(), Refusal> {
    let acts = |file| {
        effects::of_items(program, file, &program.top_level(file).items, &|_| false)
            .effects
            .first()
            .copied()
    };
    let reads = |file| {
        let reads =
            effects::of_items(program, file, &program.top_level(file).items, &|_| false).reads;
        reads.iter().any(|it| {
            it.0.file != file && program.decl(it.0).kind == recut_index::facts::Kind::Variable
        })
    };
    for (&file, to) in moves
        .iter()
        .filter(|it| program.top_level(*it.0).loading == Loading::Acyclic)
    {
        for other in loads::unit_files(program, &PlannedFile::of(program, file)) {
            let (was, is) = (program.path(other), program.path_after(moves, other));
            if (program.path(file) < was) == (to.as_str() < is) {
                continue;
            }
            let spot = match (acts(file), acts(other)) {
                (Some(spot), second) if second.is_some() || reads(other) => spot,
                (None, Some(spot)) if reads(file) => spot,
                _ => continue,
            };
            let reason = format!(
                "{} and {was} would be initialised in the other order",
                program.path(file)
            );
            return Err(program.blocked(
                spot.0,
                spot.1,
                reason,
                "Choose a name that sorts as the old one does.",
            ));
        }
    }
    Ok(())
}
