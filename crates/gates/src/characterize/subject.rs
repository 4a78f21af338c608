//! The function to pin, read off the facts.

use std::sync::Arc;

use recut_index::facts::{Flags, Kind, ScopeKind, TextKind};
use recut_index::{DeclRef, File, Program, RefRef};
use recut_model::{Refusal, Span, Status};

use super::inputs::{self, Value};
use super::types::Type;
use super::{effects, exports, receiver, shell_effects};
use crate::characterize::head::parameters;
use crate::characterize::head::split_head;

pub const BY_HAND: &str = "Write this test by hand, or characterize a function that it calls.";

/// How many files are read for existing calls.
const MAX_CALLERS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tongue {
    Go,
    JavaScript,
    Python,
    Rust,
    Shell,
}

/// Owned, so that it outlives the query that made it.
pub struct Subject {
    pub(super) tongue: Tongue,
    pub(super) path: String,
    pub(super) source: Arc<str>,
    pub(super) name: String,
    pub(super) owner: Option<Owner>,
    /// For JavaScript: where the module exports it, or its owner.
    pub(super) export: Option<exports::Keys>,
    /// The owner's constructor's, then its own.
    pub(super) parameters: Vec<Parameter>,
    /// What stands before the name, and between the parameters and the body.
    pub(super) modifiers: String,
    pub(super) result: String,
    pub(super) body: Span,
    /// The comments and strings in the body.
    pub(super) texts: Vec<(Span, TextKind)>,
    /// The literals in the code that it reaches, its own first.
    pub(super) literals: Vec<Value>,
    /// The arguments of existing calls, by parameter, where they are literals.
    pub(super) calls: Vec<Vec<Option<Value>>>,
    /// For Shell: the outside commands that it runs, and how.
    pub(super) commands: shell_effects::Commands,
}

pub struct Owner {
    pub name: String,
    /// How many of the parameters go to its constructor. `None` where no instance is needed.
    pub built_from: Option<usize>,
    pub has_constructor: bool,
}

pub struct Parameter {
    pub name: String,
    /// The type as it is written.
    pub written: String,
    pub of: Type,
    pub is_optional: bool,
    pub by_keyword: bool,
    pub is_rest: bool,
}

impl Subject {
    /// Refuses a function that generated inputs could make do harm, or for which there are none.
    pub fn study(program: &Program, symbol: &str) -> Result<Self, Refusal> {
        let target = locate(program, symbol)?;
        let (file, decl) = (program.file(target.file), program.decl(target));
        let unsupported = |why: String| Refusal::new(Status::NotSupported, why, BY_HAND);
        let tongue = tongue_of(program, target)?;
        let Some(function) = function_of(program, target) else {
            let word = program.word(target);
            return Err(unsupported(format!(
                "`{}` is a {word}, not a function",
                decl.name
            )));
        };
        let mut subject = Self::read(program, tongue, target, function);
        let name = subject.name.clone();
        let decline = |why: &str| {
            let reason = format!("`{name}` can't be called from a new test: {why}");
            let place = program.place(target.file, decl.span.start, "declared here");
            Refusal::new(Status::Blocked, reason, BY_HAND).at(place)
        };
        let mut roots = vec![target];
        match program.owner(target) {
            _ if subject.export.is_some() => {}
            None if program.scope_kind(target) != ScopeKind::Local => {}
            Some(owner) if program.scope_kind(target) == ScopeKind::Members => {
                roots.extend(
                    subject
                        .adopt(program, target, owner)
                        .map_err(|why| decline(&why))?,
                );
            }
            _ => return Err(decline("it is local to another function")),
        }
        let reached = match tongue {
            Tongue::Shell => {
                let (commands, reached) = shell_effects::survey(program, target)?;
                subject.parameters = shell_effects::parameters(subject.body.of(&file.text));
                subject.commands = commands;
                reached
            }
            _ => effects::require_harmless(program, tongue, &roots)?,
        };
        let first = subject.parameters.len() * usize::from(tongue != Tongue::Shell);
        (subject.parameters)
            .extend(parameters(program, tongue, function).map_err(|why| decline(&why))?);
        subject.literals = inputs::literals(program, &reached);
        subject.calls = existing_calls(program, &subject, target, first);
        Ok(subject)
    }

    /// What its declaration says. `function` is `target`, or what that is set to.
    fn read(program: &Program, tongue: Tongue, target: DeclRef, function: DeclRef) -> Self {
        let (file, decl) = (program.file(target.file), program.decl(target));
        let (path, code) = (program.path(target.file), program.decl(function).extent);
        let end = decl.extent.end.max(code.end);
        let (result, body) = split_head(tongue, &file.text, program, function, decl.span.end, end);
        let before_name = Span::new(file.line_start(decl.extent.start), decl.span.start);
        let mut modifiers = before_name.of(&file.text).to_owned();
        if function != target || decl.name.is_empty() {
            let head = Span::new(code.start, body.start.max(code.start)).of(&file.text);
            let word = crate::pattern!(r"\basync\b").find(head);
            modifiers.insert_str(0, word.map_or("", |_| "async "));
        }
        Self {
            tongue,
            path: path.to_owned(),
            source: file.text.clone(),
            name: match &*decl.name {
                "" => exports::module_name(path),
                name => name.to_owned(),
            },
            owner: None,
            export: exports::keys_of(program, target).filter(|_| tongue == Tongue::JavaScript),
            parameters: Vec::new(),
            modifiers,
            result,
            body,
            texts: texts_in(file, body),
            literals: Vec::new(),
            calls: Vec::new(),
            commands: Default::default(),
        }
    }

    /// Works out how to get at a member. Gives the code that doing so runs.
    fn adopt(
        &mut self,
        program: &Program,
        target: DeclRef,
        holder: DeclRef,
    ) -> Result<Vec<DeclRef>, String> {
        if self.tongue == Tongue::Go {
            let (owner, parameters) = receiver::of(program, holder)?;
            (self.owner, self.parameters) = (Some(owner), parameters);
            // The method's own text names its type.
            return Ok(Vec::new());
        }
        if program.decl(holder).kind == Kind::Literal {
            return Err(format!("{} doesn't export its object", self.path));
        }
        let types = program.owner_types(target);
        let is_plain = |it: &&DeclRef| {
            program.owner(**it).is_none()
                && program.sources.in_repository(it.file)
                && matches!(
                    program.decl(**it).kind,
                    Kind::Class | Kind::Enum | Kind::TypeAlias
                )
        };
        let Some(&of) = types.iter().find(is_plain) else {
            return Err(format!("it is a member of a {}", program.word(holder)));
        };
        let decl = program.decl(target);
        let head = Span::new(decl.span.end, self.body.start).of(&self.source);
        let needs_instance = match self.tongue {
            Tongue::Rust => crate::pattern!(r"\bself\b").is_match(head),
            Tongue::Python => !crate::pattern!(r"@(static|class)method").is_match(&self.modifiers),
            _ => !decl.is(Flags::STATIC),
        };
        let is_constructor = |name: &str| match self.tongue {
            Tongue::Python => name == "__init__",
            Tongue::Rust => name == "new",
            Tongue::JavaScript => matches!(name, "constructor" | "new()"),
            Tongue::Go | Tongue::Shell => false,
        };
        if needs_instance && is_constructor(&decl.name) {
            return Err("it is a constructor; characterize a method".into());
        }
        let members = program.members(of);
        let constructor = members
            .iter()
            .copied()
            .rfind(|it| is_constructor(&program.decl(*it).name));
        if let Some(constructor) = constructor.filter(|_| needs_instance) {
            let owner = &program.decl(of).name;
            let built = parameters(program, self.tongue, constructor);
            self.parameters = built.map_err(|why| format!("it needs a {owner}, and {why}"))?;
        }
        self.export = exports::keys_of(program, of);
        self.owner = Some(Owner {
            name: program.decl(of).name.to_string(),
            built_from: needs_instance.then_some(self.parameters.len()),
            has_constructor: constructor.is_some(),
        });
        Ok(vec![of])
    }

    /// `name`, or `Owner.name`.
    pub(super) fn title(&self) -> String {
        match &self.owner {
            Some(owner) => format!("{}.{}", owner.name, self.name),
            None => self.name.clone(),
        }
    }

    /// The title as part of a file's or a test's name.
    pub(super) fn slug(&self) -> String {
        let parted = crate::pattern!(r"([a-z0-9])([A-Z])")
            .replace_all(&self.title(), "${1}_$2")
            .to_lowercase();
        let words = parted
            .split(|c: char| !c.is_alphanumeric())
            .filter(|it| !it.is_empty());
        words.collect::<Vec<_>>().join("_")
    }
}

/// The declaration that holds the code.
fn locate(program: &Program, symbol: &str) -> Result<DeclRef, Refusal> {
    let mut target = match exports::main_function(program, symbol) {
        Some(main) => main,
        None => program.locate(symbol)?,
    };
    // In `exports.a = b` the code is elsewhere.
    let value = exports::value_of(program, target);
    if function_of(program, target).is_none() && program.decl(value).kind.is_function() {
        target = value;
    }
    // Overload signatures come before the body.
    let mut merged = program.merged_with(target).into_iter();
    Ok(merged.rfind(|it| it.file == target.file).unwrap_or(target))
}

fn tongue_of(program: &Program, target: DeclRef) -> Result<Tongue, Refusal> {
    let unsupported = |why: String| Refusal::new(Status::NotSupported, why, BY_HAND);
    let tongue = match program.language(target.file).id() {
        "go" => Tongue::Go,
        "typescript" => Tongue::JavaScript,
        "python" => Tongue::Python,
        "rust" => Tongue::Rust,
        "shell" => Tongue::Shell,
        other => {
            let known = "Go, JavaScript, TypeScript, Python, Rust and Shell";
            return Err(unsupported(format!(
                "recut writes tests for {known}, not for {other}"
            )));
        }
    };
    Ok(tongue)
}

fn texts_in(file: &File, body: Span) -> Vec<(Span, TextKind)> {
    (file.facts.texts.iter().filter(|it| body.covers(it.span)))
        .filter(|it| it.kind != TextKind::Inert || it.span.of(&file.text).parse::<u32>().is_err())
        .map(|it| (it.span, it.kind))
        .collect()
}

/// The declaration itself, or the function that a variable is set to.
fn function_of(program: &Program, target: DeclRef) -> Option<DeclRef> {
    let decl = program.decl(target);
    if decl.kind.is_function() {
        return Some(target);
    }
    match program.facts(target.file)[decl.value] {
        recut_index::facts::Expr::Decl(id) => {
            Some(target.with(id)).filter(|it| program.decl(*it).kind.is_function())
        }
        _ => None,
    }
}

/// `first` is the position of the function's own first parameter.
fn existing_calls(
    program: &Program,
    subject: &Subject,
    target: DeclRef,
    first: usize,
) -> Vec<Vec<Option<Value>>> {
    let mut calls = Vec::new();
    let files = program.files_with(program.language(target.file), &subject.name);
    for &file in files.iter().take(MAX_CALLERS) {
        let (facts, text) = (program.facts(file), &program.file(file).text);
        for id in facts.ref_ids().filter(|&id| facts[id].name == subject.name) {
            let Some(call) = facts[id].call else { continue };
            if !program
                .follow(&program.find(RefRef::new(file, id)))
                .decls
                .contains(&target)
            {
                continue;
            }
            let mut values = vec![None; subject.parameters.len()];
            for (at, argument) in facts[call].args.iter().enumerate() {
                let named = |name: &str| subject.parameters.iter().rposition(|it| it.name == name);
                let at = argument.keyword.as_deref().map_or(Some(first + at), named);
                if let Some((slot, parameter)) =
                    at.and_then(|at| values.get_mut(at).zip(subject.parameters.get(at)))
                {
                    let written = argument.span.of(text);
                    let keyword = argument
                        .keyword
                        .as_deref()
                        .and_then(|it| written.strip_prefix(it));
                    let written = keyword.map_or(written, |it| it.trim_start_matches([' ', '=']));
                    *slot = Value::read(subject.tongue, written)
                        .and_then(|it| it.fitted(&parameter.of));
                }
            }
            if values.iter().any(Option::is_some) {
                calls.push(values);
            }
        }
    }
    calls
}
