//! What the user says of a plan's unknowns.

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::{Evidence, Refusal, Status, Uncertain};

#[derive(Clone, Debug, Default)]
pub struct Vouch {
    /// From the narrowest, so that an id makes an exception to a file, and a file to a kind.
    entries: Vec<(Selector, Vouching)>,
}

#[derive(Clone, Debug)]
enum Selector {
    Id(String),
    File(GlobMatcher),
    Kind(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vouching {
    /// It isn't the target, or its risk is accepted.
    Excluded,
    /// It is the target, and is edited.
    Included,
}

/// An unknown that the user settled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vouched {
    #[serde(flatten)]
    pub place: Uncertain,
    #[serde(rename = "as")]
    pub verdict: Vouching,
}

impl Selector {
    fn parse(text: &str) -> Result<Self, Refusal> {
        let invalid = |why: String| {
            let next = "Give an unknown's id, `kind:KIND` or `file:GLOB`.";
            Refusal::new(Status::InvalidArgs, format!("`{text}` {why}"), next)
        };
        match text.split_once(':') {
            None => Ok(Self::Id(text.to_owned())),
            Some(("kind", kind)) => Ok(Self::Kind(kind.to_owned())),
            Some(("file", glob)) => {
                let glob = glob.trim_start_matches("./").trim_end_matches('/');
                let glob = GlobBuilder::new(glob).literal_separator(true).build();
                let glob = glob.map_err(|it| invalid(format!("is no glob: {}", it.kind())))?;
                Ok(Self::File(glob.compile_matcher()))
            }
            Some(_) => Err(invalid("names no unknowns".into())),
        }
    }

    fn matches(&self, place: &Uncertain) -> bool {
        match self {
            Self::Id(id) => *id == place.id,
            Self::Kind(kind) => *kind == place.kind,
            Self::File(glob) => {
                (std::path::Path::new(&place.file).ancestors()).any(|it| glob.is_match(it))
            }
        }
    }
}

impl Vouch {
    pub fn parse(include: &[String], exclude: &[String]) -> Result<Self, Refusal> {
        if let Some(both) = include.iter().find(|it| exclude.contains(it)) {
            let reason = format!("`{both}` is both included and excluded");
            return Err(Refusal::new(Status::InvalidArgs, reason, "Give it once."));
        }
        let given = (exclude.iter().map(|it| (it, Vouching::Excluded)))
            .chain(include.iter().map(|it| (it, Vouching::Included)));
        let parsed = given.map(|(text, verdict)| Ok((Selector::parse(text)?, verdict)));
        let mut entries = parsed.collect::<Result<Vec<_>, Refusal>>()?;
        entries.sort_by_key(|(selector, _)| match selector {
            Selector::Id(_) => 0,
            Selector::File(_) => 1,
            Selector::Kind(_) => 2,
        });
        Ok(Self { entries })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn on(&self, place: &Uncertain) -> Option<Vouching> {
        let entry = self
            .entries
            .iter()
            .find(|(selector, _)| selector.matches(place));
        entry.map(|(_, verdict)| *verdict)
    }

    /// Takes the excluded unknowns out of a finished plan's evidence. One that is included and
    /// still there is a place that the refactoring can't edit.
    pub fn settle(&self, evidence: &mut Evidence) -> Result<(), Refusal> {
        for place in std::mem::take(&mut evidence.uncertain_references) {
            match self.on(&place) {
                None => evidence.uncertain_references.push(place),
                Some(verdict @ Vouching::Excluded) => {
                    if let Some(tally) = evidence.census.as_mut().filter(|it| it.unknown > 0) {
                        (tally.unknown, tally.other) = (tally.unknown - 1, tally.other + 1);
                    }
                    evidence.vouched.push(Vouched { place, verdict });
                }
                Some(Vouching::Included) => {
                    let reason =
                        format!("this change has no edit for {}:{}", place.file, place.line);
                    let next = "Exclude that unknown instead, and edit the place yourself.";
                    let mut refusal = Refusal::new(Status::NotSupported, reason, next);
                    refusal.uncertain_references.push(place);
                    return Err(refusal);
                }
            }
        }
        for (selector, _) in &self.entries {
            let is_idle = !evidence
                .vouched
                .iter()
                .any(|it| selector.matches(&it.place));
            match selector {
                Selector::Id(id) if is_idle => {
                    let reason = format!("no unknown of this change has the id `{id}`");
                    let next = "Preview again: an id changes when its file does.";
                    return Err(Refusal::new(Status::UnknownOccurrences, reason, next));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
