//! Where a function is called, and where it is used in any other way.

use recut_index::facts::{Call, CallId, Decl, DeclId, Expr, Kind, RefId};
use recut_index::libraries::Fact;
use recut_index::linking::{Mutation, MutationKind};
use recut_index::{Census, Class, Consequence, DeclRef, FileId, Program, RefRef, Role, Value};
use recut_model::{Evidence, Place, Provenance, Refusal, Span, Status};

use crate::constructions;
use crate::flow::function_of;
use crate::rename::{is_included, report, vouched};
use crate::wiring::names::is_in_call_with;

pub struct Uses {
    /// Its declarations: overloads, overrides, and the interfaces' members that it implements.
    pub family: Vec<DeclRef>,
    pub calls: Vec<(FileId, CallId)>,
    /// Where it is neither called nor imported.
    pub values: Vec<(FileId, Span)>,
    /// Other names for it, such as import aliases.
    pub aliases: Vec<DeclRef>,
    /// Its name is one that a package offers to others.
    pub is_public: bool,
    pub evidence: Evidence,
    /// The places of its unknowns.
    unknowns: Vec<(FileId, Span)>,
}

/// What the language says of giving the symbol another name, whichever that is.
pub(crate) fn consequences_of_any_rename(program: &Program, census: &Census) -> Vec<Consequence> {
    let new_name = format!("{}0", program.decl(census.target).name);
    census.consequences_of_name(program, &new_name)
}

/// Makes uses of the unknown calls that the user says are the target's.
fn include_calls(program: &Program, census: &mut Census, evidence: &mut Evidence) {
    for hit in &mut census.hits {
        let reference = hit.occurrence.and_then(|it| it.reference());
        if reference.is_some_and(|it| program.reference(it).call.is_some())
            && is_included(program, hit)
        {
            evidence.vouched.extend(vouched(program, hit));
            hit.class = Class::Target(Provenance::LexicalExact);
        }
    }
}

impl Uses {
    pub fn of(program: &Program, target: DeclRef) -> Result<Self, Refusal> {
        Self::gather(program, target, |_, _| {})
    }

    /// The uses of a variable, which needn't hold a function.
    pub fn of_variable(program: &Program, target: DeclRef) -> Result<Self, Refusal> {
        Self::collect(program, target, target, |_, _| {})
    }

    /// The calls of a function of which there is no other use, known or unknown.
    pub fn only_calls(program: &Program, function: DeclRef) -> Option<Vec<(FileId, CallId)>> {
        let uses = Self::of(program, function).ok()?;
        (uses.values.is_empty() && uses.evidence.uncertain_references.is_empty())
            .then_some(uses.calls)
    }

    /// `settle` may turn some of the census's unknowns into uses.
    fn gather(
        program: &Program,
        target: DeclRef,
        settle: impl Fn(&mut Census, &mut Evidence),
    ) -> Result<Self, Refusal> {
        let own = program.decl(target);
        let function = function_of(program, target).ok_or_else(|| {
            let reason = format!(
                "`{}` is a {}, not a function or a method",
                own.name,
                own.kind.word()
            );
            program.blocked(target.file, own.span.start, reason, "Name a function.")
        })?;
        Self::collect(program, target, function, settle)
    }

    fn collect(
        program: &Program,
        target: DeclRef,
        function: DeclRef,
        settle: impl Fn(&mut Census, &mut Evidence),
    ) -> Result<Self, Refusal> {
        let own = program.decl(target);
        let role = program.language(target.file).role(program, target);
        if let Some(Role::Test | Role::EntryPoint) = role {
            let reason = format!("a test runner or the runtime calls `{}`", own.name);
            return Err(program.blocked(target.file, own.span.start, reason, "Keep it as it is."));
        }
        let mut census = Census::take(program, target, &[]);
        if let Some(&(file, offset)) = census.outside.first() {
            let reason = format!(
                "`{}` overrides or stands in for a name declared outside the repository",
                own.name
            );
            return Err(program.blocked(file, offset, reason, "Keep it as it is."));
        }
        let mut uses = Self {
            family: census.family.clone(),
            calls: Vec::new(),
            values: Vec::new(),
            aliases: Vec::new(),
            is_public: false,
            evidence: Evidence::default(),
            unknowns: Vec::new(),
        };
        uses.note_callers_by_convention(program, &mut census)?;
        let callers = program.library_callers(&[&census.family[..], &[function]].concat());
        census.hits.extend(callers);
        settle(&mut census, &mut uses.evidence);
        uses.add(program, &census);
        let facts = program.facts(target.file);
        let mut arguments = facts.calls.iter().flat_map(|call| &call.args);
        if arguments.any(|argument| facts[argument.value] == Expr::Decl(target.id)) {
            uses.values.push((target.file, own.span));
        }
        uses.add_nameless_imports(program, target, function);
        let mut done = 0;
        while let Some(&alias) = uses.aliases.get(done) {
            uses.add(program, &Census::take(program, alias, &[]));
            done += 1;
        }
        uses.calls.sort();
        uses.calls.dedup();
        uses.evidence.not_modified.clear();
        Ok(uses)
    }

    /// Like [`Uses::of`], for a change to the arguments alone, which needs no receiver's type. A
    /// constructor may be named by itself or by its class.
    pub fn of_callable(program: &Program, target: DeclRef) -> Result<Self, Refusal> {
        let Some(constructions) = constructions::of(program, target) else {
            return Self::gather(program, target, |census, evidence| {
                crate::receivers::settle(program, census);
                include_calls(program, census, evidence);
            });
        };
        let mut evidence = Evidence::default();
        report(program, &constructions.unknown, &mut evidence);
        report(
            program,
            &program.library_callers(&constructions.family),
            &mut evidence,
        );
        Ok(Self {
            family: constructions.family,
            calls: constructions.calls,
            values: Vec::new(),
            aliases: Vec::new(),
            is_public: false,
            evidence,
            unknowns: Vec::new(),
        })
    }

    /// Whatever finds a function by its name also decides how to call it, so the language is asked
    /// what a rename would entail.
    fn note_callers_by_convention(
        &mut self,
        program: &Program,
        census: &mut Census,
    ) -> Result<(), Refusal> {
        for consequence in consequences_of_any_rename(program, census) {
            match consequence {
                Consequence::Refuse {
                    status: Status::Blocked,
                    reason,
                    ..
                } => {
                    let at = program.decl(census.target).span.start;
                    return Err(program.blocked(
                        census.target.file,
                        at,
                        reason,
                        "Keep it as it is.",
                    ));
                }
                Consequence::Unknown(risk) => census.hits.push(risk.into_hit()),
                Consequence::Warn(_) => self.is_public = true,
                _ => {}
            }
        }
        Ok(())
    }

    fn add(&mut self, program: &Program, census: &Census) {
        report(program, &census.hits, &mut self.evidence);
        let unknowns = census
            .hits
            .iter()
            .filter(|it| matches!(it.class, Class::Unknown(_)));
        self.unknowns.extend(unknowns.map(|it| (it.file, it.span)));
        for hit in census.targets() {
            match hit.occurrence {
                Some(at) => at
                    .reference()
                    .into_iter()
                    .for_each(|reference| self.add_reference(program, reference)),
                None => self.values.push((hit.file, hit.span)),
            }
        }
    }

    fn add_reference(&mut self, program: &Program, reference: RefRef) {
        let (facts, own) = (program.facts(reference.file), program.reference(reference));
        if let Some(call) = own.call {
            return self.calls.push((reference.file, call));
        }
        let passes_on = |id: RefId, decl: &Decl| {
            decl.kind == Kind::Import && facts[decl.value] == Expr::Ref(id)
        };
        let import = facts.decl_ids().find(|&id| {
            facts[id].same_as == Some(reference.id) || passes_on(reference.id, &facts[id])
        });
        let top = program.top_level(reference.file);
        let entry = top.entry_at(own.span).map(|it| &top.entries[it]);
        let is_listed = entry.is_some_and(|it| it.link.exports && it.is_pinned);
        match import {
            Some(id) if facts[id].same_as.is_none() && !facts[id].span.is_empty() => {
                self.add_alias(reference.with(id))
            }
            Some(_) => {}
            // As in a list of exports.
            None if is_listed => {}
            None => self.values.push((reference.file, own.span)),
        }
    }

    fn add_alias(&mut self, alias: DeclRef) {
        if !self.aliases.contains(&alias) {
            self.aliases.push(alias);
        }
    }

    /// A default export is imported under any name, by files that name its module.
    fn add_nameless_imports(&mut self, program: &Program, target: DeclRef, function: DeclRef) {
        let is_it = |value: &Value| matches!(value, Value::Function { decl, .. } if *decl == function || self.family.contains(decl));
        let holds_it = |decl: DeclRef| program.type_of_decl(decl).any(is_it);
        let facts = program.facts(target.file);
        let mut nameless = facts
            .decl_ids()
            .filter(|&id| facts[id].kind == Kind::Import && facts[id].span.is_empty());
        if !nameless.any(|id| holds_it(target.with(id))) {
            return;
        }
        let (mut aliases, mut calls) = (Vec::new(), Vec::new());
        for &file in program.files_naming_module(target.file).iter() {
            let facts = program.facts(file);
            let is_import = |id: &DeclId| {
                facts[*id].kind == Kind::Import
                    || matches!(facts[facts[*id].value], Expr::Module(_))
            };
            let named = facts
                .decl_ids()
                .filter(|id| is_import(id) && !facts[*id].span.is_empty());
            aliases.extend(
                named.map(|id| DeclRef::new(file, id)).filter(|&decl| {
                    holds_it(decl) && !program.related(decl).decls.contains(&target)
                }),
            );
            let is_call = |(_, call): &(CallId, &Call)| program.eval(file, call.callee).any(is_it);
            calls.extend(
                (0..)
                    .map(CallId)
                    .zip(&facts.calls)
                    .filter(is_call)
                    .map(|(id, _)| (file, id)),
            );
        }
        aliases.into_iter().for_each(|alias| self.add_alias(alias));
        self.calls.extend(calls);
    }

    /// Where another function may be put in its place: by assignment, or by a test's patch.
    pub fn replacement(&self, program: &Program) -> Option<Place> {
        let is_replaced = |&&(file, span): &&(FileId, Span)| {
            let assigns = |it: &Mutation| match it.kind {
                MutationKind::Sets(member) => member == span,
                kind => kind == MutationKind::Rebinds && it.root == span,
            };
            program.top_level(file).mutations.iter().any(assigns)
                || is_in_call_with(program, file, span, Fact::Patches)
        };
        // A string is a use only where something looks the function up by it.
        let is_string = |it: &&(FileId, Span)| program.facts(it.0).text_at(it.1.start).is_some();
        let replaced = self.values.iter().chain(&self.unknowns).find(is_replaced);
        let &(file, span) = replaced.or(self.values.iter().find(is_string))?;
        Some(program.place(file, span.start, "where it may be replaced"))
    }

    /// Refuses if the function is used as a value, as what is done with it then can't be seen.
    pub fn require_only_calls(&self, program: &Program, consequence: &str) -> Result<(), Refusal> {
        let Some(&(file, span)) = self.values.first() else {
            return Ok(());
        };
        let reason = format!(
            "`{}` is used as a value, so {consequence}",
            span.of(&program.file(file).text)
        );
        Err(program.blocked(
            file,
            span.start,
            reason,
            "Wrap that use in a call of its own first.",
        ))
    }
}
