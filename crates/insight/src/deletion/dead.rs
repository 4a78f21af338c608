//! The same judgement over a tree. One pass over the references rules out most symbols, so only
//! the few that are left need a census.

use recut_index::facts::{Kind, ScopeKind, TextKind};
use recut_index::{DeclRef, FileId, Program, RefRef, Role};
use recut_model::{Refusal, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Readiness, Reason, Safe, intrinsic_reason, judge};
use crate::find::{files_under, unreadable};
use crate::symbol_tree::{source_files, symbols_in};
use crate::uses::{Uses, is_open};
use crate::{Lines, Symbol, text};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DeadCode {
    pub symbols_examined: usize,
    /// These can be deleted, all together or any of them.
    pub dead: Vec<Unused>,
    /// Nothing is known to use these. Public ones come last.
    pub unproven: Vec<Unused>,
    pub unreadable_files: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unused {
    pub id: String,
    pub name: String,
    pub kind: &'static str,
    pub safe: Safe,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// Absent for a public symbol, which gets no census here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion: Option<Lines>,
}

impl Unused {
    fn new(symbol: Symbol, safe: Safe, reason: Option<Reason>, deletion: Option<Lines>) -> Self {
        Self {
            id: symbol.id,
            name: symbol.name,
            kind: symbol.kind,
            safe,
            reason,
            deletion,
        }
    }

    fn judged(it: Readiness) -> Self {
        let unknown = it.unknown_dynamic_usages.first().map(|first| {
            let message = format!("{}:{}: {}", first.file, first.line, first.reason);
            Reason::new(first.kind, message)
        });
        let reason = it.reasons.into_iter().next().or(unknown);
        Self::new(it.symbol, it.safe, reason, Some(it.deletion))
    }
}

/// Looks at the symbols at or under `path`, and for their uses in the whole tree.
pub fn find_dead_code(program: &Program, path: &str) -> Result<DeadCode, Refusal> {
    // The questions of a program of our own go unasked: a server would be slow on a whole tree.
    let program = &Program::new(program.sources, program.answers());
    let files = files_under(program, path)?;
    program.sources.preload(&files);
    let symbols: Vec<_> = files
        .iter()
        .flat_map(|&it| symbols_in(program, it))
        .collect();
    let (mut dead, mut unproven, mut public) = (Vec::new(), Vec::new(), Vec::new());
    let mut gone: FxHashMap<FileId, Vec<_>> = FxHashMap::default();
    let quoted = names_in_strings(program);
    for decl in unnamed(program, &symbols) {
        let gone = gone.entry(decl.file).or_default();
        if gone
            .iter()
            .any(|it: &Span| it.covers(program.decl(decl).span))
        {
            continue;
        }
        if let Some(reason) = intrinsic_reason(program, decl) {
            if !quoted.contains(program.decl(decl).name.as_str()) {
                let symbol = Symbol::of(program, decl);
                public.push(Unused::new(symbol, Safe::Unproven, Some(reason), None));
            }
            continue;
        }
        let (readiness, span) = judge(program, decl, gone);
        match readiness.safe {
            Safe::Yes => {
                gone.push(span);
                dead.push(Unused::judged(readiness));
            }
            Safe::Unproven => unproven.push(Unused::judged(readiness)),
            Safe::No => {}
        }
    }
    unproven.extend(public);
    Ok(DeadCode {
        symbols_examined: symbols.len(),
        dead,
        unproven,
        unreadable_files: unreadable(program, &files),
    })
}

/// The strings that are a name, or a dotted path that ends in one, as settings have.
fn names_in_strings<'s>(program: &Program<'s>) -> FxHashSet<&'s str> {
    let files = source_files(program, "");
    program.sources.preload(&files);
    let strings = files
        .into_iter()
        .map(|it| program.file(it))
        .flat_map(|file| {
            let texts = file.facts.texts.iter();
            let data = texts.filter(|it| matches!(it.kind, TextKind::Data | TextKind::Key(_)));
            data.map(|it| it.span.of(&file.text))
        });
    let paths = strings.filter(|it| !it.contains(' '));
    paths
        .filter_map(|it| it.rsplit(['.', ':']).next())
        .collect()
}

/// The symbols that are there to be named, and that no reference names or may name.
fn unnamed(program: &Program, symbols: &[DeclRef]) -> Vec<DeclRef> {
    let mut by_name: FxHashMap<_, Vec<DeclRef>> = FxHashMap::default();
    for &decl in symbols.iter().filter(|&&it| is_candidate(program, it)) {
        let key = (program.language(decl.file).id(), &program.decl(decl).name);
        by_name.entry(key).or_default().push(decl);
    }
    let (mut uses, mut unnamed) = (Uses::new(program), FxHashSet::default());
    let mut groups: Vec<_> = by_name.into_iter().collect();
    groups.sort();
    for ((_, name), mut decls) in groups {
        let table = uses.table(program.language(decls[0].file));
        for &reference in table.get(name.as_str()).into_iter().flatten() {
            if decls.is_empty() {
                break;
            }
            rule_out(program, reference, &mut decls);
        }
        unnamed.extend(decls);
    }
    // An override is used through what it overrides.
    let stands_alone = |&decl: &DeclRef| {
        let related = program.related(decl);
        !related.outside && related.decls.len() <= program.merged_with(decl).len()
    };
    let kept = symbols.iter().copied().filter(|it| unnamed.contains(it));
    kept.filter(stands_alone).collect()
}

fn is_candidate(program: &Program, decl: DeclRef) -> bool {
    let is_data = matches!(program.decl(decl).kind, Kind::Field | Kind::EnumMember);
    !is_data
        && match program.language(decl.file).role(program, decl) {
            None => true,
            Some(Role::Public) => !program
                .sources
                .languages()
                .is_test_path(program.path(decl.file)),
            Some(_) => false,
        }
}

/// Drops the declarations that a reference means, and the members that it may mean.
fn rule_out(program: &Program, reference: RefRef, decls: &mut Vec<DeclRef>) {
    let (meaning, span) = (
        program.meaning(reference),
        program.reference(reference).span,
    );
    let may_be_any = is_open(&meaning);
    if meaning.decls.is_empty() && !may_be_any {
        return;
    }
    decls.retain(|&decl| {
        let is_meant = meaning.decls.iter().any(|&it| {
            it == decl || (it.file == decl.file && program.merged_with(it).contains(&decl))
        });
        let may_be_meant = may_be_any && program.scope_kind(decl) == ScopeKind::Members;
        let is_own =
            || reference.file == decl.file && text::full_extent(program, decl).covers(span);
        !(is_meant || may_be_meant) || is_own()
    });
}
