//! Whether a function can reach files, processes or the network.
//!
//! Made-up inputs are plain data, so every such power has to come in through a name. This follows
//! each name in the function, and in all the repository's code that those lead to. A type brings
//! all its members, and a variable brings the code that stores into it. What comes from outside
//! must be `pure` by a library's description: anything else, known or not, is a reason to refuse.

use recut_index::facts::{Expr, ExprId, Kind, LookupKind, Ref, RefKind, TextKind};
use recut_index::testing::BY_HAND;
use recut_index::{DeclRef, FileId, Found, Meaning, Program, RefRef, Value};
use recut_model::{Refusal, Span, Status};

use super::tokens::{self, code_of, last_word};
use super::{ASSIGNED, Function, Rules};
use crate::pattern;
use crate::shape::{Class, Shape};

const MAX_REACHED: usize = 3000;
const MAX_IMPORT_HOPS: usize = 16;

/// Where a declaration does what it mustn't, and what that is.
pub type Harm = (u32, String);

/// The code of one declaration that the function reaches.
pub struct Code<'a> {
    pub program: &'a Program<'a>,
    pub decl: DeclRef,
    pub span: Span,
    /// That of its whole file.
    pub shape: &'a Shape,
    pub refs: Vec<(RefRef, &'a Ref)>,
    rules: &'a dyn Rules,
}

/// What a language's own rules make of some [`Code`].
#[derive(Default)]
pub struct Leads {
    /// More declarations that it may run.
    pub reached: Vec<DeclRef>,
    /// Stretches whose names run nothing more.
    pub inert: Vec<Span>,
}

impl Code<'_> {
    pub fn nodes(&self) -> impl Iterator<Item = &Shape> {
        tokens::nodes_in(self.shape, self.span)
    }

    /// The members that are taken one after the other: `b` and `c`, for the `a` of `a.b.c`.
    pub fn members_after(&self, name: RefRef) -> Vec<&str> {
        let facts = self.program.facts(name.file);
        let next = |&of: &RefRef| {
            let is_next =
                |it: &Ref| matches!(it.kind, RefKind::Member(on) if facts.head(on) == Some(of.id));
            self.refs.iter().find(|it| is_next(it.1)).map(|it| it.0)
        };
        let chain = std::iter::successors(Some(name), next).skip(1);
        chain.map(|it| &*facts[it.id].name).collect()
    }

    /// Whether a description says that this outside module or name only computes.
    pub fn is_pure(&self, path: &str) -> bool {
        let libraries = self
            .program
            .libraries(self.program.language(self.decl.file));
        !path.starts_with(['.', '/']) && libraries.is_pure(&self.rules.described_as(dotted(path)))
    }

    /// Refuses a declaration that only describes code.
    pub fn require_body(&self, is_foreign: bool) -> Result<(), Harm> {
        let about = self.program.decl(self.decl);
        let why = format!("uses `{}`, whose code is elsewhere", about.name);
        if is_foreign {
            Err((about.span.start, why))
        } else {
            Ok(())
        }
    }

    /// Refuses a name through which any other can be had.
    pub fn forbid(&self, is_open: impl Fn(RefRef, &str) -> bool) -> Result<(), Harm> {
        match self.refs.iter().find(|(id, it)| is_open(*id, &it.name)) {
            Some((_, it)) => Err((
                it.span.start,
                format!("uses `{}`, which leads anywhere", it.name),
            )),
            None => Ok(()),
        }
    }
}

/// The declarations that the function reaches, nearest first.
pub fn require_pure(function: &Function) -> Result<Vec<DeclRef>, Refusal> {
    let roots = [function.target].into_iter().chain(function.class);
    let mut walk = Walk {
        program: function.program,
        rules: function.rules,
        reached: roots.map(|it| (it, None)).collect(),
        current: 0,
    };
    while let Some(&(decl, _)) = walk.reached.get(walk.current) {
        (walk.visit(decl)).map_err(|harm| walk.refusal(&function.name, decl.file, harm))?;
        walk.current += 1;
    }
    Ok(walk.reached.into_iter().map(|(decl, _)| decl).collect())
}

struct Walk<'p> {
    program: &'p Program<'p>,
    rules: &'p dyn Rules,
    /// Each with the position of the one that led to it.
    reached: Vec<(DeclRef, Option<usize>)>,
    current: usize,
}

impl Walk<'_> {
    fn refusal(&self, name: &str, file: FileId, (offset, why): Harm) -> Refusal {
        let steps = std::iter::successors(Some(self.current), |&at| self.reached[at].1);
        let names = steps.map(|at| &*self.program.decl(self.reached[at].0).name);
        let mut route: Vec<_> = names.filter(|it| !it.is_empty()).collect();
        route.reverse();
        let reason = format!(
            "`{name}` isn't run on made-up inputs, since it may reach files, processes or the network, \
             or depend on its surroundings: it {why}"
        );
        let note = match route.len() {
            0 | 1 => "here".to_owned(),
            _ => format!("through {}", route.join(" → ")),
        };
        Refusal::new(Status::Blocked, reason, BY_HAND).at(self.program.place(file, offset, note))
    }

    fn reach(&mut self, decls: impl IntoIterator<Item = DeclRef>) {
        let program = self.program;
        for decl in decls {
            let holds = |&(known, _): &(DeclRef, _)| {
                let outer = program.decl(known);
                let is_around =
                    known.file == decl.file && outer.extent.covers(program.decl(decl).extent);
                known == decl || (is_around && outer.kind.is_function())
            };
            if program.sources.in_repository(decl.file) && !self.reached.iter().any(holds) {
                self.reached.push((decl, Some(self.current)));
            }
        }
    }

    fn visit(&mut self, decl: DeclRef) -> Result<(), Harm> {
        let (program, rules) = (self.program, self.rules);
        let (facts, about) = (program.facts(decl.file), program.decl(decl));
        if self.reached.len() > MAX_REACHED {
            return Err((
                about.span.start,
                "uses more code than can be checked".into(),
            ));
        }
        let unreadable = |offset| (offset, "holds code that recut can't read".to_owned());
        let shape = &*code_of(program, decl.file).ok_or_else(|| unreadable(about.span.start))?;
        // A variable's extent may leave out its value.
        let span = match about.kind {
            Kind::Parameter => about.extent,
            _ => program.statement_of(decl),
        };
        let refs = facts.ref_ids().map(|id| (decl.with(id), &facts[id]));
        let refs = refs.filter(|it| span.covers(it.1.span)).collect();
        let code = Code {
            program,
            decl,
            span,
            shape,
            refs,
            rules,
        };
        let leads = rules.leads(&code)?;
        self.reach(program.merged_with(decl));
        if about.kind.is_type() || about.kind == Kind::TypeAlias {
            self.reach(
                program
                    .parts(decl)
                    .iter()
                    .copied()
                    .chain(program.members(decl)),
            );
            self.reach_extensions(decl);
        }
        if matches!(about.kind, Kind::Variable | ASSIGNED) && program.owner(decl).is_none() {
            self.reach_writers(decl)?;
        }
        self.reach(leads.reached);
        let mut texts = facts.texts.iter().filter(|it| span.covers(it.span));
        if let Some(text) = texts.find(|it| it.kind == TextKind::Code) {
            return Err(unreadable(text.span.start));
        }
        let mut lookups = facts.lookups.iter().filter(|it| span.covers(it.span));
        if let Some(lookup) = lookups.find(|it| matches!(it.kind, LookupKind::Scope(_))) {
            return Err((lookup.span.start, "looks names up at run time".into()));
        }
        let runs = |it: &Ref| {
            !matches!(it.kind, RefKind::Keyword(_))
                && !leads.inert.iter().any(|inert| inert.covers(it.span))
        };
        let mut names = code.refs.iter().filter(|it| runs(it.1));
        names.try_for_each(|&(id, it)| self.follow(&code, id).map_err(|why| (it.span.start, why)))
    }

    /// The references that are spelled as `decl` is, in any file.
    fn namesakes(&self, decl: DeclRef) -> Vec<RefRef> {
        let (program, name) = (self.program, &self.program.decl(decl).name);
        let files =
            (!name.is_empty()).then(|| program.files_with(program.language(decl.file), name));
        let in_file = |&file: &FileId| {
            let all = program
                .facts(file)
                .ref_ids()
                .map(move |id| RefRef::new(file, id));
            all.filter(|&it| program.reference(it).name == *name)
        };
        files
            .iter()
            .flat_map(|it| it.iter())
            .flat_map(in_file)
            .collect()
    }

    /// Every extension whose head names the type. Some of their methods run without being named,
    /// as a destructor does.
    fn reach_extensions(&mut self, of: DeclRef) {
        for name in self.namesakes(of) {
            let (facts, span) = (
                self.program.facts(name.file),
                self.program.reference(name).span,
            );
            let is_in_head = |&id: &_| {
                let extension: &recut_index::facts::Decl = &facts[id];
                let mut members = extension.body.into_iter().flat_map(|it| facts.decls_in(it));
                extension.kind == Kind::Extension
                    && extension.extent.covers(span)
                    && members.all(|it| span.end <= facts[it].span.start)
            };
            self.reach(facts.decl_ids().filter(is_in_head).map(|id| name.with(id)));
        }
    }

    /// A shared variable holds whatever any code stores into it, such as a hook.
    fn reach_writers(&mut self, variable: DeclRef) -> Result<(), Harm> {
        let (program, about) = (self.program, self.program.decl(variable));
        for name in self.namesakes(variable) {
            let (facts, span) = (program.facts(name.file), program.reference(name).span);
            if (name.file, span) == (variable.file, about.span)
                || !program.meaning(name).decls.contains(&variable)
            {
                continue;
            }
            let stored =
                code_of(program, name.file).map_or(Some(Stored::Anything), |it| stored(&it, span));
            let around = (facts.decl_ids())
                .filter(|&it| facts[it].kind.is_function() && facts[it].extent.covers(span));
            match (stored, around.min_by_key(|&it| facts[it].extent.start)) {
                (None, _) | (Some(Stored::Literal), None) => {}
                (Some(_), Some(function)) => self.reach([name.with(function)]),
                (Some(Stored::Anything), None) => {
                    let (path, line) = (
                        program.path(name.file),
                        program.file(name.file).line(span.start),
                    );
                    let why = format!("uses `{}`, which {path}:{line} stores into", about.name);
                    return Err((about.span.start, why));
                }
            }
        }
        Ok(())
    }

    fn follow(&mut self, code: &Code, reference: RefRef) -> Result<(), String> {
        let (program, about) = (self.program, self.program.reference(reference));
        let (found, members) = (program.find(reference), code.members_after(reference));
        let meaning = self.through_imports(&found);
        let is_only_a_path =
            |it: &DeclRef| program.decl(*it).kind == Kind::Namespace && !members.is_empty();
        self.reach(
            meaning
                .decls
                .iter()
                .copied()
                .filter(|it| !is_only_a_path(it)),
        );
        let import = self.imports(&found).next();
        if matches!(about.kind, RefKind::Member(_)) && import.is_none() {
            return Ok(());
        }
        let is_own_module = |it: &Value| matches!(it, Value::Module(it) if it.scopes.iter().any(|it| program.sources.in_repository(it.file)));
        let values = program.type_of(&found);
        if !values.is_empty() && values.values().iter().all(is_own_module) {
            let next = tokens::from(code.shape, about.span.end).first();
            return match members.is_empty() && next.is_none_or(|it| it.label != "::") {
                true => Err(format!("passes the module `{}` around", about.name)),
                false => Ok(()),
            };
        }
        if !meaning.decls.is_empty() && !meaning.outside && meaning.doubt.is_none() {
            return Ok(());
        }
        let origin = import.and_then(|it| self.origin(it.file, program.decl(it).value, 0));
        let first = origin.unwrap_or_else(|| about.name.to_string());
        let path = format!("{first}.{}", members.join("."));
        match code.is_pure(&path) {
            true => Ok(()),
            false => Err(format!("uses `{}`", dotted(&path))),
        }
    }

    fn imports(&self, found: &Found) -> impl Iterator<Item = DeclRef> {
        let decls = found.decls.iter().map(|it| it.0);
        decls.filter(|it| self.program.decl(*it).kind == Kind::Import)
    }

    fn through_imports(&self, found: &Found) -> Meaning {
        let program = self.program;
        let mut meaning = program.follow(found);
        for _ in 0..MAX_IMPORT_HOPS {
            let alias = meaning.decls.iter().enumerate().find_map(|(at, &it)| {
                let about = program.decl(it);
                let named = program.facts(it.file).head(about.value)?;
                (about.kind == Kind::Import).then_some((at, it.with(named)))
            });
            let Some((at, named)) = alias else { break };
            meaning.decls.remove(at);
            meaning.join(program.follow(&program.find(named)));
        }
        // An import of something outside stands for itself.
        let all = meaning.decls.len();
        (meaning.decls).retain(|it| {
            program.sources.in_repository(it.file) && program.decl(*it).kind != Kind::Import
        });
        meaning.outside |= meaning.decls.len() < all;
        meaning
    }

    /// What an import stands for, through any of the repository's own that it passes.
    fn origin(&self, file: FileId, value: ExprId, hops: usize) -> Option<String> {
        let (program, facts) = (self.program, self.program.facts(file));
        let hops = (hops < MAX_IMPORT_HOPS).then_some(hops + 1)?;
        let member = |of, name| Some(format!("{}.{name}", self.origin(file, of, hops)?));
        match &facts[value] {
            Expr::Module(import) => Some(facts[*import].specifier.to_string()),
            Expr::Member(of, name) => member(*of, name),
            Expr::Ref(id) => {
                let found = program.find(RefRef::new(file, *id));
                let is_other = |it: &DeclRef| (it.file, program.decl(*it).value) != (file, value);
                match (self.imports(&found).find(is_other), facts[*id].kind) {
                    (Some(next), _) => self.origin(next.file, program.decl(next).value, hops),
                    (None, RefKind::Member(of)) => member(of, &facts[*id].name),
                    (None, _) => Some(facts[*id].name.to_string()),
                }
            }
            _ => Some("an import".into()),
        }
    }
}

enum Stored {
    Literal,
    Anything,
}

/// What the code around a variable's name stores into it, by an assignment or by a method.
fn stored(code: &Shape, name: Span) -> Option<Stored> {
    let adds = pattern!(
        r"^(?i:add|append|extend|insert|push|put|register|set|setdefault|store|unshift|update|get_or_init)$"
    );
    let assigns = pattern!(r"^(?:[-+|]|\?\?|\|\|)?=$");
    let around = code.path_to(name).into_iter();
    around
        .filter(|it| it.span.start == name.start)
        .find_map(|node| {
            let callee = node
                .children
                .first()
                .filter(|it| node.class == Class::Call && it.span != name);
            match tokens::from(code, node.span.end) {
                _ if callee.is_some_and(|it| adds.is_match(last_word(it))) => {
                    Some(Stored::Anything)
                }
                [sign, ..] if sign.class != Class::Operator || !assigns.is_match(&sign.label) => {
                    None
                }
                [_, value] if value.class == Class::Literal => Some(Stored::Literal),
                [] => None,
                _ => Some(Stored::Anything),
            }
        })
}

/// A path with dots between its parts, whatever the language puts there.
fn dotted(path: &str) -> String {
    let parts = path.trim_start_matches("node:").split(['.', ':', '/']);
    Vec::from_iter(parts.filter(|it| !matches!(*it, "" | "default"))).join(".")
}
