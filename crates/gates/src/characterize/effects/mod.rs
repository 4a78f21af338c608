//! Whether a function can reach files, processes or the network.
//!
//! Made-up inputs are plain data, so every such power has to come in through a name. This follows
//! each name in the function, and in all the repository's code that those lead to. A type brings
//! all its members, and a variable brings the code that stores into it. What comes from outside
//! must be listed in `harmless.txt`: anything else, known or not, is a reason to decline.

mod commonjs;
mod origins;

use recut_index::facts::{Kind, LookupKind, RefKind, Space, TextKind};
use recut_index::{DeclRef, FileId, Meaning, Program, RefRef, Value};
use recut_model::{Refusal, Span, Status};

use super::exports::ASSIGNED;
use super::subject::{BY_HAND, Tongue};
use crate::pattern;
use origins::dotted;

const HARMLESS: &str = include_str!("harmless.txt");
const MAX_REACHED: usize = 3000;

/// The declarations that `roots` reach, nearest first. The first root is the subject.
pub fn require_harmless(
    program: &Program,
    tongue: Tongue,
    roots: &[DeclRef],
) -> Result<Vec<DeclRef>, Refusal> {
    let mut walk = Walk {
        program,
        tongue,
        reached: roots.iter().map(|&it| (it, None)).collect(),
        current: 0,
    };
    while let Some(&(decl, _)) = walk.reached.get(walk.current) {
        walk.visit(decl)
            .map_err(|(offset, why)| walk.refusal(decl.file, offset, &why))?;
        walk.current += 1;
    }
    Ok(walk.reached.into_iter().map(|(decl, _)| decl).collect())
}

struct Walk<'p, 's> {
    program: &'p Program<'s>,
    tongue: Tongue,
    /// Each with the position of the one that led to it.
    reached: Vec<(DeclRef, Option<usize>)>,
    current: usize,
}

/// Where, and what stands there.
type Harm = (u32, String);

impl Walk<'_, '_> {
    fn refusal(&self, file: FileId, offset: u32, why: &str) -> Refusal {
        let program = self.program;
        let name = |at: usize| program.decl(self.reached[at].0).name.as_str();
        let mut route: Vec<_> = std::iter::successors(Some(self.current), |&at| self.reached[at].1)
            .map(name)
            .collect();
        route.retain(|it| !it.is_empty());
        route.reverse();
        let reason = format!(
            "`{}` isn't run on made-up inputs, since it may reach files, processes or the network, \
             or depend on its surroundings: it {why}",
            Some(name(0))
                .filter(|it| !it.is_empty())
                .unwrap_or("the function")
        );
        let note = match route.len() {
            0 | 1 => "here".to_owned(),
            _ => format!("through {}", route.join(" → ")),
        };
        Refusal::new(Status::Blocked, reason, BY_HAND).at(program.place(file, offset, note))
    }

    fn reach(&mut self, decl: DeclRef) {
        let (program, extent) = (self.program, self.program.decl(decl).extent);
        let holds = |(known, _): &(DeclRef, _)| {
            *known == decl
                || (known.file == decl.file
                    && program.decl(*known).kind.is_function()
                    && program.decl(*known).extent.covers(extent))
        };
        if program.sources.in_repository(decl.file) && !self.reached.iter().any(holds) {
            self.reached.push((decl, Some(self.current)));
        }
    }

    fn visit(&mut self, decl: DeclRef) -> Result<(), Harm> {
        let program = self.program;
        let (file, about) = (program.file(decl.file), program.decl(decl));
        let span = self.code_of(decl);
        let here = |why: &str| Err((about.span.start, why.to_owned()));
        if self.reached.len() > MAX_REACHED {
            return here("uses more code than can be checked");
        }
        let is_foreign = match self.tongue {
            Tongue::Go | Tongue::Rust => {
                about.kind == Kind::Function && !span.of(&file.text).contains('{')
            }
            _ => {
                [".pyi", ".d.ts"]
                    .iter()
                    .any(|it| program.path(decl.file).ends_with(it))
                    || span.of(&file.text).starts_with("declare ")
            }
        };
        if is_foreign {
            return here(&format!("uses `{}`, whose code is elsewhere", about.name));
        }
        program
            .merged_with(decl)
            .into_iter()
            .for_each(|it| self.reach(it));
        if about.kind.is_type() || about.kind == Kind::TypeAlias {
            let parts = program.parts(decl);
            let members = program.members(decl);
            parts.iter().chain(&members).for_each(|&it| self.reach(it));
        }
        if matches!(self.tongue, Tongue::Go | Tongue::Rust) && !about.kind.is_function() {
            self.reach_implementations(decl);
        }
        if matches!(about.kind, Kind::Variable | ASSIGNED) && program.owner(decl).is_none() {
            self.reach_writers(decl)?;
        }
        self.reach_this(decl);
        let facts = &file.facts;
        let is_code =
            |it: &&recut_index::facts::Text| it.kind == TextKind::Code && span.covers(it.span);
        if let Some(code) = facts.texts.iter().find(is_code) {
            return Err((code.span.start, "holds code that recut can't read".into()));
        }
        let mut lookups = facts.lookups.iter().filter(|it| span.covers(it.span));
        if let Some(lookup) = lookups.find(|it| matches!(it.kind, LookupKind::Scope(_))) {
            return Err((lookup.span.start, "looks names up at run time".into()));
        }
        let mut loads = facts
            .imports
            .iter()
            .filter(|it| span.covers(it.span) && !it.type_only);
        if let Some(load) = loads.find(|it| {
            self.tongue == Tongue::JavaScript
                && (it.specifier.starts_with('.') || !self.is_listed(&dotted(&it.specifier)))
        }) {
            return Err((load.span.start, format!("loads `{}`", load.specifier)));
        }
        if let Some(found) = pattern!(r"\bimport\s*\(|\basm!")
            .find(span.of(&file.text))
            .filter(|_| self.tongue != Tongue::Python)
        {
            return Err((
                span.start + found.start() as u32,
                "loads code at run time".into(),
            ));
        }
        let mut inside = facts.ref_ids().filter(|&id| span.covers(facts[id].span));
        inside.try_for_each(|id| self.follow(decl.with(id)))
    }

    /// Every `impl` or Go method whose head names the type. Some run without being named, as `Drop` does.
    fn reach_implementations(&mut self, of: DeclRef) {
        let (program, name) = (self.program, &self.program.decl(of).name);
        let files = (!name.is_empty()).then(|| program.files_with(program.language(of.file), name));
        for &id in files.iter().flat_map(|it| it.iter()) {
            let (text, facts) = (&program.file(id).text, program.facts(id));
            for block in facts.decl_ids() {
                let about = &facts[block];
                let head = match (self.tongue, about.kind) {
                    (Tongue::Rust, Kind::Extension) => {
                        about.extent.of(text).split('{').next().unwrap_or_default()
                    }
                    (Tongue::Go, Kind::Method) => {
                        Span::new(about.extent.start, about.span.start).of(text)
                    }
                    _ => continue,
                };
                if head
                    .split(|it| !recut_index::is_word_char(it))
                    .any(|it| it == name)
                {
                    self.reach(DeclRef::new(id, block));
                }
            }
        }
    }

    /// A variable's extent may leave out its value.
    fn code_of(&self, decl: DeclRef) -> Span {
        let (about, statement) = (self.program.decl(decl), self.program.statement_of(decl));
        let is_whole = about.kind != Kind::Parameter && statement.covers(about.extent);
        if is_whole { statement } else { about.extent }
    }

    /// A shared variable holds whatever any code stores into it, such as a hook.
    fn reach_writers(&mut self, variable: DeclRef) -> Result<(), Harm> {
        let program = self.program;
        let name = &program.decl(variable).name;
        let stores = pattern!(
            r"^(\s*(\[[^\n]*?\]|\.\w+))*\s*([-+|]|\?\?|\|\|)?=[^=]|\A(\.\w+(\(\))?)*\.(?i:add|append|extend|insert|push|put|register|set|setdefault|store|unshift|update|get_or_init)\("
        );
        for &id in program
            .files_with(program.language(variable.file), name)
            .iter()
        {
            let (text, facts) = (&program.file(id).text, program.facts(id));
            for at in facts.ref_ids().filter(|&at| facts[at].name == *name) {
                let span = facts[at].span;
                if (id, span) == (variable.file, program.decl(variable).span)
                    || !stores.is_match(&text[span.end as usize..])
                    || !program
                        .follow(&program.find(RefRef::new(id, at)))
                        .decls
                        .contains(&variable)
                {
                    continue;
                }
                let holders = facts
                    .decl_ids()
                    .filter(|&it| facts[it].kind.is_function() && facts[it].extent.covers(span));
                let value = text[span.end as usize..].lines().next().unwrap_or_default();
                match holders.min_by_key(|&it| facts[it].extent.start) {
                    Some(holder) => self.reach(DeclRef::new(id, holder)),
                    None if pattern!(r#"=\s*(-?[\d.]+|"[^"]*"|'[^']*');?\s*$"#).is_match(value) => {
                    }
                    None => {
                        let place = program.place(id, span.start, "");
                        let why = format!(
                            "uses `{name}`, which {}:{} stores into",
                            place.file,
                            place.line.unwrap_or(1)
                        );
                        return Err((program.decl(variable).span.start, why));
                    }
                }
            }
        }
        Ok(())
    }

    fn follow(&mut self, reference: RefRef) -> Result<(), Harm> {
        let program = self.program;
        let (text, about) = (
            &program.file(reference.file).text,
            program.reference(reference),
        );
        let (before, after) = (
            text[..about.span.start as usize].trim_end(),
            &text[about.span.end as usize..],
        );
        let harm = |why: String| Err((about.span.start, why));
        let is_erased = self.tongue == Tongue::JavaScript && about.space == Space::TYPE;
        if is_erased
            || matches!(about.kind, RefKind::Keyword(_))
            || self.is_in_attribute(reference)
            || self.reach_own_export(reference)
        {
            return Ok(());
        }
        if pattern!(
            r"^(__(globals|builtins|subclasses|import|loader|code|getattribute)__|constructor)$"
        )
        .is_match(&about.name)
            && !after.starts_with(".name")
        {
            return harm(format!("uses `{}`, which leads anywhere", about.name));
        }
        let found = program.find(reference);
        let meaning = self.through_imports(&found);
        let is_module = |it: &DeclRef| matches!(program.decl(*it).kind, Kind::Namespace);
        let path = pattern!(r"^(?:\s*(?:\??\.|::)\s*\w+)*")
            .find(after)
            .map_or("", |it| it.as_str());
        for &decl in meaning
            .decls
            .iter()
            .filter(|it| !is_module(it) || path.is_empty())
        {
            self.reach(decl);
        }
        let is_member = matches!(about.kind, RefKind::Member(_))
            || (before.ends_with('.') && !before.ends_with(".."))
            || before.ends_with("::");
        self.reach_trait_methods(reference, &meaning, is_member);
        let import = found
            .decls
            .iter()
            .map(|it| it.0)
            .find(|it| program.decl(*it).kind == Kind::Import);
        if is_member && import.is_none() {
            return Ok(());
        }
        let own_module = |it: &Value| matches!(it, Value::Module(it) if it.scopes.iter().any(|it| program.sources.in_repository(it.file)));
        let values = program.type_of(&found);
        if !values.is_empty() && values.values().iter().all(own_module) {
            return match path.is_empty() && !after.starts_with("::") {
                true if about.name != "self" => {
                    harm(format!("passes the module `{}` around", about.name))
                }
                _ => Ok(()),
            };
        }
        if !meaning.decls.is_empty() && !meaning.outside && meaning.doubt.is_none() {
            return Ok(());
        }
        let origin = import.and_then(|it| self.origin(it.file, program.decl(it).value, 0));
        let name = dotted(&format!(
            "{}{path}",
            origin.as_deref().unwrap_or(&about.name)
        ));
        let is_own = origin.is_some_and(|it| it.starts_with('.'));
        if !is_own && self.is_listed(&name) {
            Ok(())
        } else {
            harm(format!("uses `{name}`"))
        }
    }

    /// A Rust method may be any implementation of its trait's.
    fn reach_trait_methods(&mut self, reference: RefRef, meaning: &Meaning, is_member: bool) {
        let (program, about) = (self.program, self.program.reference(reference));
        if self.tongue == Tongue::Rust && is_member && meaning.decls.is_empty() {
            // A trait may give any type a method.
            let namesakes = program.declarations_of(program.language(reference.file), &about.name);
            let of_trait = |it: &DeclRef| {
                program
                    .owner(*it)
                    .is_some_and(|it| program.decl(it).kind == Kind::Interface)
            };
            for decl in namesakes.into_iter().filter(of_trait) {
                self.reach(decl);
            }
        }
        let is_rust = self.tongue == Tongue::Rust;
        for &decl in meaning
            .decls
            .iter()
            .filter(|it| is_rust && program.decl(**it).kind == Kind::Method)
        {
            program
                .related(decl)
                .decls
                .into_iter()
                .for_each(|it| self.reach(it));
        }
    }

    /// Rust's attributes name no code that runs.
    fn is_in_attribute(&self, reference: RefRef) -> bool {
        let (file, span) = (
            self.program.file(reference.file),
            self.program.reference(reference).span,
        );
        let before = Span::new(file.line_start(span.start), span.start).of(&file.text);
        self.tongue == Tongue::Rust && pattern!(r"#!?\[[^\]]*$").is_match(before)
    }
}
