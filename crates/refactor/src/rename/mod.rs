//! Gives symbols new names, everywhere that the census proves them to be used.
//!
//! ```text
//! const total = add(prices);        const sum = add(prices);
//! return { total };            =>   return { total: sum };
//! ```

mod edits;
mod entailed;
mod evidence;

use recut_index::facts::{Name, implicit};
use recut_index::{Census, Class, DeclRef, Program, Unknown};
use recut_model::{Evidence, Proposal, Refusal, Status};

use crate::{Promise, Surveyed};
use edits::Edits;
pub(crate) use evidence::{is_included, report, unknown_id, vouched};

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
