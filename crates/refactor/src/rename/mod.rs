//! Gives symbols new names, everywhere that the census proves them to be used.
//!
//! ```text
//! const total = add(prices);        const sum = add(prices);
//! return { total };            =>   return { total: sum };
//! ```
//!
//! It is safe because the census puts every hit of the name in one class, and only those proven to
//! be the target are edited: any other is another symbol, prose, or a reported unknown. The recheck
//! then resolves both names in the edited tree, so a capture or a collision is refused.

mod edits;
mod evidence;

use evidence::uncertain;
use recut_index::facts::{Name, implicit};
use recut_index::{Census, Class, Consequence, DeclRef, Program, Renaming, Unknown};
use recut_model::{Evidence, Proposal, Provenance, Refusal, Status, Vouching};

use crate::{Promise, Surveyed};
use edits::Edits;

pub(crate) use evidence::{add_mention, add_risk, is_included, report, vouched};

const MAX_RENAMES: usize = 50;

/// One symbol, as the user spelled it, and its new name.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[schemars(description = "")]
#[serde(deny_unknown_fields)]
pub struct Rename {
    pub symbol: String,
    pub new_name: String,
}

/// Renames that happen together or not at all.
#[derive(Clone, Debug, Default)]
pub struct RenameRequest {
    pub renames: Vec<Rename>,
    /// Keep the old name exported where it is a package's public name.
    pub keep_public_name: bool,
}

pub fn rename<'a>(
    program: &'a Program<'a>,
    request: &'a RenameRequest,
) -> Result<(Proposal, Promise), Refusal> {
    RenameDraft::new(program, request)?.propose()
}

/// A request with its censuses taken.
struct RenameDraft<'a> {
    program: &'a Program<'a>,
    request: &'a RenameRequest,
    censuses: Vec<Census>,
    /// The declarations of all of them.
    together: Vec<DeclRef>,
    new_names: Vec<&'a str>,
}

impl<'a> RenameDraft<'a> {
    fn new(program: &'a Program<'a>, request: &'a RenameRequest) -> Result<Self, Refusal> {
        let count = request.renames.len();
        if !(1..=MAX_RENAMES).contains(&count) {
            let reason = format!("one request takes 1 to {MAX_RENAMES} renames, not {count}");
            return Err(Refusal::new(
                Status::InvalidArgs,
                reason,
                "Give each symbol with its new name, in batches if need be.",
            ));
        }
        let mut draft = Self {
            program,
            request,
            censuses: Vec::new(),
            together: Vec::new(),
            new_names: Vec::new(),
        };
        for rename in &request.renames {
            let target = program.locate(&rename.symbol)?;
            draft.check_name(target, &rename.new_name)?;
            let mut census = draft.census(target);
            draft.check_family(&mut census, &rename.new_name)?;
            draft.together.extend(&census.family);
            (draft.new_names).resize(draft.together.len(), &rename.new_name);
            draft.censuses.push(census);
        }
        Ok(draft)
    }

    fn declared_at(&self, decl: DeclRef, note: &str) -> recut_model::Place {
        self.program
            .place(decl.file, self.program.decl(decl).span.start, note)
    }

    fn check_name(&self, target: DeclRef, new_name: &str) -> Result<(), Refusal> {
        let old = self.program.decl(target);
        let refusal = if old.name == implicit::CONSTRUCT {
            Refusal::new(
                Status::Blocked,
                "it has no name of its own",
                "Name its class instead.",
            )
        } else if self.normalised(target, new_name) == old.name {
            Refusal::new(
                Status::NoChange,
                format!("it is already called `{new_name}`"),
                "Nothing to do.",
            )
        } else if let Some(why) =
            self.program
                .language(target.file)
                .reject_name(self.program, target, new_name)
        {
            let reason = format!(
                "`{new_name}` can't name this {}: {why}",
                self.program.word(target)
            );
            Refusal::new(Status::InvalidNewName, reason, "Choose another name.")
        } else {
            return Ok(());
        };
        Err(refusal.at(self.declared_at(target, "the declaration")))
    }

    /// A name as the facts hold it.
    fn normalised(&self, target: DeclRef, name: &str) -> Name {
        match self.program.language(target.file).descriptor().ignores_case {
            true => name.to_lowercase().into(),
            false => name.into(),
        }
    }

    fn census_of_name(&self, target: DeclRef, also: &[DeclRef]) -> Census {
        let mut census = Census::take(self.program, target, also);
        let needs_no_name =
            |class: &Class| matches!(class, Class::Unknown(it) if it.kind == Unknown::ITERATED);
        census.hits.retain(|hit| !needs_no_name(&hit.class));
        census
    }

    /// An included declaration brings its own uses along, so it joins the family.
    fn census(&self, target: DeclRef) -> Census {
        let census = self.census_of_name(target, &[]);
        let included = census
            .hits
            .iter()
            .filter(|hit| is_included(self.program, hit));
        let also: Vec<_> = included.filter_map(|hit| hit.occurrence?.decl()).collect();
        if also.is_empty() {
            return census;
        }
        let mut wider = self.census_of_name(target, &also);
        // They stay marked as vouched for rather than proven.
        for first in census
            .hits
            .into_iter()
            .filter(|hit| is_included(self.program, hit))
        {
            let same = wider.hits.iter_mut().find(|hit| {
                (hit.span, hit.occurrence) == (first.span, first.occurrence)
                    && hit.file == first.file
            });
            same.into_iter().for_each(|hit| *hit = first.clone());
        }
        wider
    }

    fn check_family(&self, census: &mut Census, new_name: &str) -> Result<(), Refusal> {
        let name = &self.program.decl(census.target).name;
        let declaration = self.declared_at(census.target, "the declaration");
        if self.together.contains(&census.target) {
            let reason = format!("two of the renames are of one symbol, `{name}`");
            return Err(
                Refusal::new(Status::Conflict, reason, "Give each symbol once.").at(declaration),
            );
        }
        if census.outside.is_empty() {
            return Ok(());
        }
        // The language may know which outside name it is.
        self.follow_consequences(census, new_name, &mut Outcome::default())?;
        let reason = format!(
            "`{name}` overrides or stands in for a name declared outside the repository, which would keep the old name"
        );
        let refusal = Refusal::new(
            Status::Blocked,
            reason,
            "Keep the name, or add a member under the new one that calls it.",
        );
        let ties = census.outside.iter().take(5);
        let ties = ties.map(|&(file, offset)| {
            self.program
                .place(file, offset, "tied to the outside name here")
        });
        Err(ties.fold(refusal.at(declaration), Refusal::at))
    }

    fn propose(mut self) -> Result<(Proposal, Promise), Refusal> {
        let mut outcome = Outcome::default();
        let summary = self.summary();
        for (mut census, rename) in std::mem::take(&mut self.censuses)
            .into_iter()
            .zip(&self.request.renames)
        {
            (outcome.promise.unproven).extend(crate::receivers::settle(self.program, &mut census));
            self.follow_consequences(&mut census, &rename.new_name, &mut outcome)?;
            self.edit_hits(&mut census, &rename.new_name, &mut outcome)?;
            report(self.program, &census.hits, &mut outcome.evidence);
            outcome.promise.targets.push(census.target);
            for name in [
                &self.program.decl(census.target).name,
                &self.normalised(census.target, &rename.new_name),
            ] {
                outcome.promise.names.push(Surveyed {
                    name: name.to_string(),
                    home: census.target.file,
                    reach: census.reach,
                });
            }
        }
        outcome.promise.rewritten = outcome.edits.rewritten();
        let proposal = Proposal {
            operation: if self.request.renames.len() == 1 {
                "rename_symbol"
            } else {
                "rename_related_symbols"
            }
            .to_owned(),
            summary,
            files: outcome.edits.into_files(self.program),
            evidence: outcome.evidence,
        };
        Ok((proposal, outcome.promise))
    }

    fn summary(&self) -> String {
        let each = self
            .censuses
            .iter()
            .zip(&self.request.renames)
            .map(|(census, rename)| {
                let old = self.program.decl(census.target);
                format!(
                    "{} {} to {}",
                    self.program.word(census.target),
                    old.name,
                    rename.new_name
                )
            });
        format!("rename {}", each.collect::<Vec<_>>().join(", "))
    }
}

/// What the renames of one request add up to.
#[derive(Default)]
struct Outcome {
    edits: Edits,
    evidence: Evidence,
    promise: Promise,
}

impl<'a> RenameDraft<'a> {
    fn follow_consequences(
        &self,
        census: &mut Census,
        new_name: &str,
        outcome: &mut Outcome,
    ) -> Result<(), Refusal> {
        let program = self.program;
        let renaming = Renaming {
            census,
            new_name,
            keep_public_name: self.request.keep_public_name,
            together: &self.together,
            new_names: &self.new_names,
        };
        for consequence in program
            .language(census.target.file)
            .consequences(program, &renaming)
        {
            match consequence {
                Consequence::Refuse {
                    status,
                    reason,
                    at,
                    next,
                } => {
                    let refusal = Refusal::new(status, reason, next)
                        .at(self.declared_at(census.target, "the declaration"));
                    let own = (census.target.file, program.decl(census.target).span.start);
                    let places = at.into_iter().filter(|&place| place != own);
                    let places =
                        places.map(|(file, offset)| program.place(file, offset, "the reason"));
                    return Err(places.fold(refusal, Refusal::at));
                }
                Consequence::Unknown(mut risk) => {
                    risk.file = program.sources.host(risk.file);
                    census.hits.push(risk.into_hit());
                }
                Consequence::Withhold(risk) => {
                    let (file, hit) = (risk.file, risk.into_hit());
                    if !is_included(program, &hit) {
                        outcome.promise.withheld.push(program.path(file).to_owned());
                    }
                    census.hits.push(hit);
                }
                Consequence::Warn(warning) if outcome.evidence.warnings.contains(&warning) => {}
                Consequence::Warn(warning) => outcome.evidence.warnings.push(warning),
                Consequence::Edit(file, edit) => {
                    outcome.edits.rewrite(program.sources.host(file), edit)
                }
                Consequence::Move(file, to) => outcome.edits.move_file(file, to),
            }
        }
        census.hits.sort_by_key(|hit| (hit.file, hit.span));
        Ok(())
    }

    fn edit_hits(
        &self,
        census: &mut Census,
        new_name: &str,
        outcome: &mut Outcome,
    ) -> Result<(), Refusal> {
        let program = self.program;
        let mut blockers = Vec::new();
        for hit in &mut census.hits {
            if let Class::Unknown(unknown) = &hit.class {
                outcome.promise.unproven.extend(hit.occurrence);
                match vouched(program, hit) {
                    Some(vouched) => {
                        hit.class = match unknown.is_name && vouched.verdict == Vouching::Included {
                            true => Class::Target(Provenance::LexicalExact),
                            false => Class::Other,
                        };
                        outcome.evidence.vouched.push(vouched);
                    }
                    None if unknown.blocks => blockers.push(uncertain(program, hit, unknown)),
                    None => {}
                }
            }
            let Class::Target(provenance) = hit.class else {
                continue;
            };
            if !outcome.edits.rename(program, hit, new_name, provenance) {
                let reason = "two of the renames give one place different names";
                let place = program.place(hit.file, hit.span.start, "the place");
                return Err(
                    Refusal::new(Status::Conflict, reason, "Do them one after the other.")
                        .at(place),
                );
            }
            let name = self.normalised(census.target, new_name).to_string();
            outcome
                .promise
                .renamed
                .extend(hit.occurrence.map(|at| (at, name)));
        }
        let Some(first) = blockers.first() else {
            return Ok(());
        };
        let reason = format!("the rename would change behaviour: {}", first.reason);
        let next =
            "Keep the old key at these places first, or exclude their ids to accept the change.";
        let mut refusal = Refusal::new(Status::Unproven, reason, next)
            .at(self.declared_at(census.target, "the declaration"));
        refusal.uncertain_references = blockers;
        Err(refusal)
    }
}
