//! From a census to its edits, and to what the language says that they entail.

use recut_index::{Census, Class, Consequence, Hit, Renaming, Unknown};
use recut_model::{Provenance, Refusal, Status, Vouching};

use super::evidence::{is_included, uncertain, vouched};
use super::{Outcome, RenameDraft};

impl<'a> RenameDraft<'a> {
    pub(super) fn follow_consequences(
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
                Consequence::Unknown {
                    file,
                    span,
                    kind,
                    reason,
                } => {
                    let class = Class::Unknown(Unknown::beside(kind, reason));
                    census.hits.push(Hit {
                        file: program.sources.host(file),
                        span,
                        occurrence: None,
                        class,
                    });
                }
                Consequence::Withhold {
                    file,
                    span,
                    kind,
                    reason,
                } => {
                    let hit = Hit {
                        file,
                        span,
                        occurrence: None,
                        class: Class::Unknown(Unknown::beside(kind, reason)),
                    };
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

    pub(super) fn edit_hits(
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
