//! What uses a symbol, what uses that, and so on.

use std::collections::{BTreeSet, VecDeque};

use recut_index::facts::Kind;
use recut_index::{DeclRef, FileId, Overlay, Program, Role};
use recut_model::{Completeness, Mention, Refusal, Span};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::changes::CodeBySymbol;
use crate::references::Usage;
use crate::symbol::qualified;
use crate::symbol_tree::{first_declaration, holder};
use crate::uses::{Uses, span_of};
use crate::{Change, ChangedSymbol, OldFile, Reference, Symbol, Unsettled};

/// A symbol that depends on the one asked about.
#[derive(Debug, Serialize)]
pub struct Reached {
    pub id: String,
    pub name: String,
    pub kind: &'static str,
    /// 1 for a direct user.
    pub depth: u32,
    /// The name of the symbol that it uses.
    pub via: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dependents {
    pub symbol: Symbol,
    pub completeness: Completeness,
    pub references: Vec<Reference>,
    /// The ids of its overloads, overrides and other declarations.
    pub declarations: Vec<String>,
    /// Nearest first.
    pub callers: Vec<Reached>,
    pub uncertain_references: Vec<Unsettled>,
    pub mentions: Vec<Mention>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Impact {
    pub changed: Vec<ChangedSymbol>,
    pub completeness: Completeness,
    /// Nearest first, without tests.
    pub symbols: Vec<Reached>,
    /// Without test files.
    pub files: Vec<String>,
    pub tests: Vec<Reached>,
    pub test_files: Vec<String>,
    /// Test files that only an unknown leads to.
    pub possible_test_files: Vec<String>,
    pub uncertain_references: Vec<Unsettled>,
    /// Changed files that aren't code, or whose code outside any symbol changed.
    pub not_followed: Vec<String>,
    /// How many symbols are at the greatest depth asked for, so that their users are missing.
    pub at_depth_limit: usize,
}

/// A breadth-first walk from symbols to their users.
struct Walk<'p, 's> {
    program: &'p Program<'s>,
    uses: Uses<'p, 's>,
    seen: FxHashSet<DeclRef>,
    queue: VecDeque<(DeclRef, u32)>,
    reached: Vec<(DeclRef, Reached)>,
    /// Nearest first, with repeats.
    files: Vec<FileId>,
    unsettled: Vec<Unsettled>,
    at_depth_limit: usize,
}

impl<'p, 's> Walk<'p, 's> {
    fn new(program: &'p Program<'s>) -> Self {
        Self {
            program,
            uses: Uses::new(program),
            seen: FxHashSet::default(),
            queue: VecDeque::new(),
            reached: Vec::new(),
            files: Vec::new(),
            unsettled: Vec::new(),
            at_depth_limit: 0,
        }
    }

    /// Starts with the census's word on the first step.
    fn from_usage(program: &'p Program<'s>, usage: &Usage) -> Self {
        let (mut walk, target) = (Self::new(program), usage.census.target);
        walk.seen.insert(first_declaration(program, target));
        walk.unsettled = usage.unsettled.clone();
        let name = qualified(program, target);
        for used in &usage.uses {
            walk.reach_place(used.file, used.span, 1, &name);
        }
        walk.reach_owner(target, 1, &name);
        walk
    }

    fn reach(&mut self, decl: DeclRef, depth: u32, via: &str) {
        if !self.seen.insert(decl) {
            return;
        }
        let reached = Reached {
            id: self.program.symbol_id(decl),
            name: qualified(self.program, decl),
            kind: self.program.decl(decl).kind.word(),
            depth,
            via: via.to_owned(),
        };
        self.files.push(self.program.sources.host(decl.file));
        self.reached.push((decl, reached));
        self.queue.push_back((decl, depth));
    }

    fn reach_place(&mut self, file: FileId, span: Span, depth: u32, via: &str) {
        self.files.push(self.program.sources.host(file));
        if let Some(user) = holder(self.program, file, span) {
            self.reach(user, depth, via);
        }
    }

    /// A constructor or an operator is used by using its type.
    fn reach_owner(&mut self, member: DeclRef, depth: u32, via: &str) {
        let program = self.program;
        if program.language(member.file).role(program, member) == Some(Role::Protocol) {
            let owners = program.owner_types(member).into_iter();
            for owner in owners.filter(|&it| !program.decl(it).name.is_empty()) {
                self.reach(first_declaration(program, owner), depth, via);
            }
        }
    }

    fn run(&mut self, max_depth: u32) {
        let program = self.program;
        // The query runs again once a server has answered, and a long walk can wait until then.
        let is_final = program.open_questions().is_empty();
        let max_depth = if is_final { max_depth } else { 1 };
        while let Some((decl, depth)) = self.queue.pop_front() {
            let is_case = program.decl(decl).kind.is_function()
                && program.decl(decl).name.to_lowercase().starts_with("test");
            if is_case && is_test(program, decl) {
                continue;
            }
            if depth >= max_depth {
                self.at_depth_limit += 1;
                continue;
            }
            let (users, name) = (self.uses.of(decl), qualified(program, decl));
            for user in users.known {
                self.reach_place(user.file, span_of(program, user), depth + 1, &name);
            }
            self.reach_owner(decl, depth + 1, &name);
            self.unsettled.extend(users.possible.into_iter().map(|it| {
                let reason = format!("this can't be resolved, and may be `{name}`");
                let at = (it.file, span_of(program, it).start);
                Unsettled::at(program, at, "unresolved", reason)
            }));
        }
        let mut places = FxHashSet::default();
        (self.unsettled).retain(|it| places.insert((it.file.clone(), it.line, it.kind)));
    }

    fn into_impact(self, changed: Vec<ChangedSymbol>, not_followed: Vec<String>) -> Impact {
        let program = self.program;
        let (mut symbols, mut tests, mut with_tests) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (decl, reached) in self.reached {
            if is_test(program, decl) {
                with_tests.insert(program.path(decl.file));
                tests.push(reached);
            } else {
                symbols.push(reached);
            }
        }
        let mut seen = BTreeSet::new();
        let paths = self.files.iter().map(|&file| program.path(file));
        let paths: Vec<_> = paths.filter(|&path| seen.insert(path)).collect();
        let those = |test: &dyn Fn(&str) -> bool| {
            let kept = paths.iter().filter(|path| test(path));
            kept.map(|&path| path.to_owned()).collect()
        };
        let doubted = self.unsettled.iter().map(|it| it.file.as_str());
        let doubted = doubted
            .filter(|&path| program.sources.languages().is_test_path(path) && seen.insert(path));
        Impact {
            changed,
            completeness: completeness(
                self.unsettled.len() + not_followed.len() + self.at_depth_limit == 0,
            ),
            symbols,
            files: those(&|path| !program.sources.languages().is_test_path(path)),
            tests,
            test_files: those(&|path| {
                program.sources.languages().is_test_path(path) || with_tests.contains(path)
            }),
            possible_test_files: doubted.map(str::to_owned).collect(),
            uncertain_references: self.unsettled,
            not_followed,
            at_depth_limit: self.at_depth_limit,
        }
    }
}

fn is_test(program: &Program, decl: DeclRef) -> bool {
    program.language(decl.file).role(program, decl) == Some(Role::Test)
}

fn completeness(is_complete: bool) -> Completeness {
    match is_complete {
        true => Completeness::Complete,
        false => Completeness::Partial,
    }
}

/// The references to a symbol, and its callers up to `depth` steps away.
pub fn get_dependents(program: &Program, symbol: &str, depth: u32) -> Result<Dependents, Refusal> {
    let target = program.locate(symbol)?;
    let usage = Usage::of(program, target);
    let mut walk = Walk::from_usage(program, &usage);
    walk.run(depth);
    let is_other = |&&decl: &&DeclRef| {
        let own = program.decl(decl);
        decl != target && own.kind != Kind::Import && !own.span.is_empty()
    };
    let others = usage.census.family.iter().filter(is_other);
    Ok(Dependents {
        symbol: Symbol::of(program, target),
        completeness: completeness(walk.unsettled.is_empty()),
        references: usage.uses.iter().map(|it| it.describe(program)).collect(),
        declarations: others.map(|&it| program.symbol_id(it)).collect(),
        callers: walk.reached.into_iter().map(|(_, it)| it).collect(),
        uncertain_references: walk.unsettled,
        mentions: usage.mentions,
    })
}

/// What a change to one symbol reaches within `depth` steps.
pub fn symbol_impact(program: &Program, symbol: &str, depth: u32) -> Result<Impact, Refusal> {
    let target = program.locate(symbol)?;
    let mut walk = Walk::from_usage(program, &Usage::of(program, target));
    walk.files.insert(0, program.sources.host(target.file));
    // A local's effects leave through the function that holds it.
    if let Some(around) = holder(program, target.file, program.decl(target).span) {
        walk.reach(around, 1, &qualified(program, target));
    }
    walk.run(depth);
    let changed = ChangedSymbol {
        change: Change::Changed,
        symbol: Symbol::of(program, target),
    };
    Ok(walk.into_impact(vec![changed], Vec::new()))
}

/// What the changes since `old_files` reach within `depth` steps.
pub fn diff_impact(program: &Program, old_files: &[OldFile], depth: u32) -> Impact {
    let entry = |file: &OldFile| (file.path.clone(), file.text.as_deref().map(Into::into));
    let overlay: Overlay = old_files.iter().map(entry).collect();
    let (old_sources, no_answers) = (program.sources.with_overlay(&overlay), Default::default());
    let old = Program::new(&old_sources, &no_answers);
    let mut walk = Walk::new(program);
    let (mut changed, mut removed, mut not_followed) = (Vec::new(), Vec::new(), Vec::new());
    for OldFile { path, .. } in old_files {
        let (now, then) = (program.sources.find(path), old.sources.find(path));
        walk.files
            .extend(now.filter(|&it| program.sources.language(it).is_some()));
        if !has_facts(program, now) || !has_facts(&old, then) {
            not_followed.push(path.clone());
            continue;
        }
        let (after, before) = (CodeBySymbol::of(program, now), CodeBySymbol::of(&old, then));
        if now.is_some() && then.is_some() && after.top_level != before.top_level {
            not_followed.push(path.clone());
        }
        for (change, decl) in after.changes_since(&before) {
            let symbol = if change == Change::Removed {
                removed.push(decl);
                Symbol::of(&old, decl)
            } else {
                walk.seen.insert(decl);
                walk.queue.push_back((decl, 0));
                Symbol::of(program, decl)
            };
            changed.push(ChangedSymbol { change, symbol });
        }
    }
    reach_former_users(&mut walk, &old, &removed);
    walk.run(depth);
    walk.into_impact(changed, not_followed)
}

/// An absent file has them all.
fn has_facts(program: &Program, file: Option<FileId>) -> bool {
    let file = file.map(|file| program.file(file));
    file.is_none_or(|file| file.language.is_some() && file.problem.is_none())
}

/// What is gone can only be resolved in the old tree; its users are then found again by name.
fn reach_former_users(walk: &mut Walk, old: &Program, removed: &[DeclRef]) {
    let (program, mut uses) = (walk.program, Uses::new(old));
    let mut shares = rustc_hash::FxHashMap::default();
    for &decl in removed {
        let via = qualified(old, decl);
        for user in uses.of(decl).known {
            let Some(file) = program.sources.find(old.path(user.file)) else {
                continue;
            };
            walk.files.push(file);
            let Some(holder) = holder(old, user.file, span_of(old, user)) else {
                continue;
            };
            let now = (shares.entry(file)).or_insert_with(|| CodeBySymbol::of(program, Some(file)));
            for &same in now.declarations(&qualified(old, holder)) {
                walk.reach(same, 1, &via);
            }
        }
    }
}
