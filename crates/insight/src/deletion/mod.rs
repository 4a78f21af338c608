//! Whether a symbol can be deleted. Nothing here deletes.
//!
//! `true` promises that taking out exactly the given lines leaves code that compiles and does what
//! it did. Every doubt about that makes the answer `UNPROVEN`.

mod dead;
mod removal;

use recut_index::facts::{Kind, TextKind};
use recut_index::{Class, Consequence, DeclRef, Program, Reach, Role};
use recut_model::{Mention, Refusal, Span, Status};
use serde::{Serialize, Serializer};

use crate::references::Usage;
use crate::symbol::role_word;
use crate::{Reference, Symbol, Unsettled};
pub use dead::{DeadCode, Unused, find_dead_code};
pub use removal::Lines;
use removal::Removal;

/// A name that no convention gives a meaning to.
const MEANINGLESS_NAME: &str = "zzunused";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safe {
    Yes,
    No,
    Unproven,
}

impl Serialize for Safe {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unproven => serializer.serialize_str("UNPROVEN"),
            known => serializer.serialize_bool(*known == Self::Yes),
        }
    }
}

/// Why a symbol that nothing names may be needed all the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reason {
    pub kind: &'static str,
    pub message: String,
}

impl Reason {
    fn new(kind: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    fn of_role(role: Role) -> Self {
        let message = match role {
            Role::Public => "it is public, so code outside the repository may use it",
            Role::Test => "a test runner finds it without naming it",
            Role::EntryPoint => "it is an entry point",
            Role::Protocol => "the language or a library uses it without naming it",
            Role::Registered => "a decorator, an attribute or a base class may register it",
        };
        Self::new(role_word(role), message)
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Readiness {
    pub symbol: Symbol,
    pub safe: Safe,
    /// `high` for a proven answer; else `medium` if no place is unknown, and `low` if one is.
    pub confidence: &'static str,
    pub known_references: Vec<Reference>,
    pub unknown_dynamic_usages: Vec<Unsettled>,
    pub reasons: Vec<Reason>,
    pub deletion: Lines,
    /// Imports that only the deleted code uses.
    pub orphaned_imports: Vec<Lines>,
    /// Comments and documents that would go stale.
    pub mentions: Vec<Mention>,
}

pub fn delete_readiness(program: &Program, symbol: &str) -> Result<Readiness, Refusal> {
    Ok(judge(program, program.locate(symbol)?, &[]).0)
}

/// Also returns the text to delete. `gone` is what is deleted from the same file along with it.
fn judge(program: &Program, target: DeclRef, gone: &[Span]) -> (Readiness, Span) {
    let usage = Usage::of(program, target);
    let removal = Removal::of(program, target);
    let host = program.sources.host(target.file);
    let survives = |file, span| file != host || !removal.span.covers(span);
    let uses = usage.uses.iter().filter(|it| survives(it.file, it.span));
    let known_references: Vec<_> = uses.map(|it| it.describe(program)).collect();
    let deletion = Lines::of(program, host, removal.span);
    let mut unknowns = usage.unsettled.clone();
    let mut mentions = usage.mentions.clone();
    mentions.retain(|it| !deletion.holds(&it.file, it.line));
    let orphans = removal.orphaned_imports(program, gone);
    let mut reasons = Vec::new();
    if known_references.is_empty() {
        reasons.extend(intrinsic_reason(program, target));
        reasons.extend(family_reason(program, &usage, &removal));
        unknowns.extend(bare_strings(program, &usage));
    }
    // An unknown in the deleted code goes with it.
    unknowns.retain(|it| !deletion.holds(&it.file, it.line) || it.kind == "escapes");
    if known_references.is_empty() && reasons.is_empty() {
        reasons.extend(removal.obstacle(program, gone, &orphans));
        if reasons.is_empty() && unknowns.is_empty() {
            try_conventions(program, &usage, &removal, &mut reasons, &mut unknowns);
        }
    }
    let (safe, confidence) = match (&known_references[..], &unknowns[..], &reasons[..]) {
        ([_, ..], _, _) => (Safe::No, "high"),
        ([], [], []) => (Safe::Yes, "high"),
        ([], [], _) => (Safe::Unproven, "medium"),
        _ => (Safe::Unproven, "low"),
    };
    let orphans = orphans.iter().map(|&it| Lines::of(program, host, it));
    let readiness = Readiness {
        symbol: Symbol::of(program, target),
        safe,
        confidence,
        known_references,
        unknown_dynamic_usages: unknowns,
        reasons,
        deletion,
        orphaned_imports: orphans.collect(),
        mentions,
    };
    (readiness, removal.span)
}

/// What the declaration alone says against deleting it.
fn intrinsic_reason(program: &Program, target: DeclRef) -> Option<Reason> {
    let role = program.language(target.file).role(program, target);
    role.map(Reason::of_role).or_else(|| {
        let (kind, message) = match program.decl(target).kind {
            Kind::Field | Kind::EnumMember => (
                "data",
                "it is part of its type's data, whose layout, order or keys may matter",
            ),
            Kind::Parameter | Kind::TypeParameter => ("parameter", "callers may supply it"),
            Kind::Import => ("effects", "importing a module may have effects"),
            _ => return None,
        };
        Some(Reason::new(kind, message))
    })
}

fn family_reason(program: &Program, usage: &Usage, removal: &Removal) -> Option<Reason> {
    if !usage.census.outside.is_empty() {
        let message = "it overrides or implements a member declared outside the repository";
        return Some(Reason::new("overrides", message));
    }
    let is_elsewhere = |&&it: &&DeclRef| {
        it.file != usage.census.target.file || !removal.span.covers(program.decl(it).span)
    };
    let other = usage.census.family.iter().find(is_elsewhere)?;
    let message = format!(
        "it is one symbol with {}, which is declared apart from it",
        program.symbol_id(*other)
    );
    Some(Reason::new("declared_elsewhere", message))
}

/// Strings that are exactly the name. A rename may call them prose, as it has tests to fall back on.
fn bare_strings(program: &Program, usage: &Usage) -> Vec<Unsettled> {
    let is_bare = |hit: &&recut_index::Hit| {
        let text = program.facts(hit.file).text_at(hit.span.start);
        usage.census.reach == Reach::Project
            && hit.class == Class::Prose("string")
            && text.is_some_and(|it| it.span == hit.span && it.kind != TextKind::Shown)
    };
    let unsettled = |hit: &recut_index::Hit| {
        let reason = "code may look the symbol up by this string".to_owned();
        Unsettled::at(program, (hit.file, hit.span.start), "string", reason)
    };
    let bare = usage.census.hits.iter().filter(is_bare);
    bare.map(unsettled).collect()
}

/// Whatever would notice a new name would also notice the symbol's going.
fn try_conventions(
    program: &Program,
    usage: &Usage,
    removal: &Removal,
    reasons: &mut Vec<Reason>,
    unknowns: &mut Vec<Unsettled>,
) {
    let census = &usage.census;
    let survives = |file, span| file != census.target.file || !removal.span.covers(span);
    for consequence in census.consequences_of_name(program, MEANINGLESS_NAME) {
        match consequence {
            Consequence::Refuse { status, reason, .. } if status != Status::InvalidNewName => {
                reasons.push(Reason::new("convention", reason));
            }
            Consequence::Unknown(it) => unknowns.push(Unsettled::at(
                program,
                (it.file, it.span.start),
                it.kind,
                it.reason,
            )),
            Consequence::Edit(file, edit) if survives(file, edit.span) => {
                let reason = "this depends on the name".to_owned();
                let at = (file, edit.span.start);
                unknowns.push(Unsettled::at(program, at, "convention", reason));
            }
            _ => {}
        }
    }
}
