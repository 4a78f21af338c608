//! Hand-overs: the places where a library gets something from which it may read a name.
//!
//! ```python
//! @app.get("/posts")          # hands over `latest`, and through its result `Post.title`
//! def latest() -> Post: ...
//! ```
//!
//! What a library reads comes from its [description](crate::libraries). With none, it is everything.

mod exports;
mod holders;
mod reach;
mod search;
mod subject;

use recut_model::Span;

use super::Unknown;
use crate::facts::Name;
use crate::libraries::Api;
use crate::{DeclRef, FileId, Hit, Program};
use holders::Mentions;
use reach::Walk;
use search::Search;

pub(super) use subject::Subject;

#[derive(PartialEq, Eq)]
enum Way {
    Decorator,
    Base,
    Argument,
    Export(Name),
}

pub struct Handover {
    file: FileId,
    span: Span,
    way: Way,
    taker: String,
    is_described: bool,
}

impl Handover {
    fn to(api: &Api, way: Way, file: FileId, span: Span) -> Self {
        Self {
            file,
            span,
            way,
            taker: api.label().to_owned(),
            is_described: api.is_described,
        }
    }

    /// One library's calls are one cause, as a reader settles them together.
    fn has_cause_of(&self, other: &Self) -> bool {
        let library = |it: &Self| it.taker.split('.').next().map(str::to_owned);
        self.way == other.way
            && match self.way {
                Way::Argument => library(self) == library(other),
                _ => self.taker == other.taker,
            }
    }

    fn unknown(&self, what: &str, others: usize) -> Unknown {
        let taker = &self.taker;
        let (kind, how) = match &self.way {
            Way::Decorator => ("decorator", format!("`{taker}` gets what it is put on")),
            Way::Base => ("base_class", format!("`{taker}` sees its subtypes")),
            Way::Argument => ("escapes", format!("`{taker}` gets this value")),
            Way::Export(name) if name == "default" => (
                "convention",
                format!("{taker} may load this file for itself"),
            ),
            Way::Export(name) => (
                "convention",
                format!("{taker} may find `{name}` for itself"),
            ),
        };
        let mut reason = format!("{how}, and may call, store or publish {what}");
        if others > 0 {
            reason += &format!(" (here and at {others} more)");
        }
        if !self.is_described && !matches!(self.way, Way::Export(_)) {
            reason += "; no library description says otherwise";
        }
        Unknown::beside(kind, reason)
    }
}

impl Program<'_> {
    /// The places where a library may come to call the function, or depend on its parameters.
    pub fn library_callers(&self, family: &[DeclRef]) -> Vec<Hit> {
        let mut subject = Subject::default();
        family
            .iter()
            .for_each(|&it| subject.add_parameters_of(self, it));
        let what = "it with its present parameters";
        let each = |it: &DeclRef| unknowns(self, it.file, &subject, what, &[]);
        family.first().map(each).unwrap_or_default()
    }
}

/// One unknown for each cause. `users` are files that use the subject, and `what` names it.
pub(super) fn unknowns(
    program: &Program,
    home: FileId,
    subject: &Subject,
    what: &str,
    users: &[FileId],
) -> Vec<Hit> {
    if program.language(home).descriptor().readable.is_empty() {
        return Vec::new();
    }
    let mut search = Search {
        program,
        subject,
        walk: Walk::new(program, subject, home),
        found: Vec::new(),
    };
    let (mut files, names) = holders::files(program, subject, &mut search.walk);
    if !files.is_empty() {
        files.extend(users);
    }
    files.sort_by_key(|&it| (it != home, it));
    files.dedup();
    for file in files {
        search.file(file, &Mentions::of(program, file, subject, &names));
        let exported = exports::handovers(program, file, subject, &mut search.walk);
        for (extent, handover) in exported {
            // A decorator or a base says how its library finds the export.
            let explains = |it: &Handover| {
                matches!(it.way, Way::Decorator | Way::Base)
                    && it.file == file
                    && extent.covers(it.span)
            };
            if !search.found.iter().any(explains) {
                search.found.push(handover);
            }
        }
    }
    let mut causes: Vec<(Handover, Vec<(FileId, Span)>)> = Vec::new();
    for next in search.found {
        let place = (next.file, next.span);
        match causes
            .iter_mut()
            .find(|(first, _)| first.has_cause_of(&next))
        {
            Some((_, places)) if places.contains(&place) => {}
            Some((_, places)) => places.push(place),
            None => causes.push((next, vec![place])),
        }
    }
    let report = |(first, places): (Handover, Vec<_>)| {
        Hit::unknown(
            first.file,
            first.span,
            first.unknown(what, places.len() - 1),
        )
    };
    causes.into_iter().map(report).collect()
}
