//! From oxc's syntax tree to facts.

mod calls;
mod classes;
mod comments;
mod commonjs;
mod expressions;
mod functions;
mod jsx;
mod modules;
mod objects;
mod patterns;
mod prototypes;
mod statements;
mod types;

use std::cell::Cell;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::{GetSpan, SourceType};
use recut_index::facts::{
    Builder, DeclId, Expr, ExprId, Flags, Kind, Name, RefKind, ScopeId, ScopeKind, Space,
};
use recut_index::{Facts, Unreadable};
use recut_model::Span;

pub use commonjs::OWN_MODULE;
pub use expressions::plain_string;

/// The tag of [`Expr::Custom`] for what awaiting its operand gives.
pub const AWAITED: u32 = 0;
/// The export that `module.exports = x` and `export = x` make.
pub const ASSIGNED_EXPORT: &str = "export=";
/// A function that is more than a signature.
pub const HAS_BODY: Flags = Flags::from_bits_retain(1 << 24);
/// The member that an index signature declares.
pub const INDEXED: &str = "[]";

/// The left of a qualified type name, which a variable or an interface does not hide.
const NAMESPACE: Space = Space::from_bits_retain(1 << 2);

/// What the language's own rules need beyond the common facts.
#[derive(Default)]
pub struct Extra {
    /// It has no imports or exports, so its top level may be shared with other scripts.
    pub is_script: bool,
    /// Where each JSX element or fragment starts.
    pub tags: Vec<u32>,
    /// The names in `@jsx` and `@jsxFrag` comments.
    pub jsx_pragmas: Vec<Name>,
    /// The bodies of `declare global`.
    pub global_scopes: Vec<ScopeId>,
    /// The bodies of `declare module "x"`.
    pub augmentations: Vec<ScopeId>,
    /// Modules that are used as values, rather than only to the left of a dot.
    pub loose_modules: Vec<ExprId>,

    /// String literals, each with the type that its context expects.
    pub typed_strings: Vec<(Span, ExprId)>,
    pub keyings: Vec<super::keyed_types::Keying>,
    /// The bodies of functions that say `"use strict"`.
    pub strict_bodies: Vec<Span>,
}

/// What a function body gives to the code inside it.
#[derive(Clone)]
struct Frame {
    /// Where `var` declares.
    variables: ScopeId,
    this: ExprId,
    /// The type whose members `this.x = …` declares in JavaScript, and that `super` starts from.
    home: Option<DeclId>,
    is_static: bool,
    /// The type that `return` is expected to give.
    result: ExprId,
    returned: Vec<ExprId>,
}

struct Lower<'t> {
    facts: Builder,
    text: &'t str,
    is_typescript: bool,
    /// Functions in blocks stay there, rather than being hoisted like `var`.
    is_strict: bool,
    /// Inside `declare`, where a namespace exports all that it holds.
    is_ambient: bool,
    frame: Frame,
    exports: ScopeId,
    /// The enclosing classes with their `#names`, innermost last.
    private_names: Vec<(DeclId, Vec<Name>)>,
    /// Names bound to a whole module.
    namespaces: Vec<Name>,
    /// Where `infer` declares: the scope of the nearest conditional type.
    inferring: Option<ScopeId>,
    /// The key and the object of each enclosing `for (const key in object)`.
    enumerations: Vec<(Name, &'t str)>,
    /// Calls that parse JSON.
    parsed: Vec<Span>,
    extra: Extra,
}

pub fn parse<'a>(allocator: &'a Allocator, path: &str, text: &'a str) -> ParserReturn<'a> {
    parse_with(allocator, path, text, false)
}

pub fn parse_with<'a>(
    allocator: &'a Allocator,
    path: &str,
    text: &'a str,
    preserve_parens: bool,
) -> ParserReturn<'a> {
    let source_type = SourceType::from_path(path).unwrap_or(SourceType::unambiguous());
    let source_type = source_type.with_jsx(source_type.is_jsx() || source_type.is_javascript());
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens,
        ..ParseOptions::default()
    };
    Parser::new(allocator, text, source_type)
        .with_options(options)
        .parse()
}

fn located(errors: impl IntoIterator<Item = oxc_diagnostics::OxcDiagnostic>) -> Vec<(u32, String)> {
    let locate = |error: oxc_diagnostics::OxcDiagnostic| {
        let offset = error.labels.iter().map(|label| label.offset()).max();
        (offset.unwrap_or(0), error.message.to_string())
    };
    errors.into_iter().map(locate).collect()
}

/// Lends the thread's arena: a new one for each file would fault all its pages in again.
fn with_arena<T>(work: impl FnOnce(&Allocator) -> T) -> T {
    const MAX_KEPT_BYTES: usize = 16 << 20;
    thread_local!(static ARENA: Cell<Allocator> = Cell::default());
    let mut arena = ARENA.take();
    let result = work(&arena);
    if arena.capacity() <= MAX_KEPT_BYTES {
        arena.reset();
        ARENA.set(arena);
    }
    result
}

pub fn lower(path: &str, text: &str) -> Result<Facts, Unreadable> {
    with_arena(|arena| lower_parsed(&parse(arena, path, text), path, text))
}

pub fn lower_checked(path: &str, text: &str) -> (Result<Facts, Unreadable>, Vec<(u32, String)>) {
    with_arena(|arena| {
        let parsed = parse(arena, path, text);
        let facts = lower_parsed(&parsed, path, text);
        let errors = facts.is_ok().then(|| errors_in(&parsed, text));
        (facts, errors.unwrap_or_default())
    })
}

fn lower_parsed(parsed: &ParserReturn, path: &str, text: &str) -> Result<Facts, Unreadable> {
    // After a lesser error the tree is still whole.
    if parsed.panicked {
        let (offset, message) = located(parsed.diagnostics.iter().cloned())
            .into_iter()
            .next()
            .unwrap_or_default();
        return Err(Unreadable::Syntax { offset, message });
    }
    Lower::new(text, &parsed.program).program(&parsed.program, path)
}

fn errors_in(parsed: &ParserReturn, text: &str) -> Vec<(u32, String)> {
    let checker = oxc_semantic::SemanticBuilder::new().with_check_syntax_error(true);
    let checked = checker.build(&parsed.program).diagnostics;
    let mut errors = located(parsed.diagnostics.iter().cloned().chain(checked));
    errors.extend(joined_lines(text));
    errors
}

/// In a file without semicolons, the lines that would be read as going on from the one before.
fn joined_lines(text: &str) -> Vec<(u32, String)> {
    if text.lines().any(|line| line.ends_with(';')) {
        return Vec::new();
    }
    let starts = text
        .match_indices('\n')
        .map(|(at, _)| text.len() - text[at..].trim_start().len());
    let joins = |&at: &usize| {
        text[at..].starts_with(['(', '[', '`', '+', '-'])
            && text[..at]
                .trim_end()
                .ends_with(|c: char| c.is_alphanumeric() || ")]}\"'`".contains(c))
    };
    starts
        .filter(joins)
        .map(|at| {
            (
                at as u32,
                "a line would continue the one before it".to_owned(),
            )
        })
        .collect()
}

pub fn span(node: &impl GetSpan) -> Span {
    let span = node.span();
    Span::new(span.start, span.end)
}

/// The span of a literal without its quotes.
pub fn unquoted(node: &impl GetSpan) -> Span {
    let whole = span(node);
    Span::new(
        whole.start + 1,
        whole.end.saturating_sub(1).max(whole.start + 1),
    )
}

impl<'t> Lower<'t> {
    fn new(text: &'t str, program: &Program) -> Self {
        let mut facts = Builder::default();
        let exports = facts.new_scope(ScopeKind::Module, None, None);
        facts.exports = Some(exports);
        let is_typescript = program.source_type.is_typescript();
        Self {
            facts,
            text,
            is_typescript,
            is_ambient: program.source_type.is_typescript_definition(),
            is_strict: is_typescript
                || program.source_type.is_module()
                || program.has_use_strict_directive(),
            frame: Frame {
                variables: ScopeId::FILE,
                this: ExprId::UNKNOWN,
                home: None,
                is_static: false,
                result: ExprId::NOTHING,
                returned: Vec::new(),
            },
            exports,
            private_names: Vec::new(),
            namespaces: Vec::new(),
            inferring: None,
            enumerations: Vec::new(),
            parsed: Vec::new(),
            extra: Extra {
                is_script: true,
                ..Extra::default()
            },
        }
    }

    fn program(mut self, program: &Program, path: &str) -> Result<Facts, Unreadable> {
        self.extra.is_script = matches!(crate::paths::extension(path), "js" | "ts");
        self.directives(&program.directives);
        self.statements(&program.body);
        self.comments(program);
        self.note_parsed();
        self.facts.extra = Some(Box::new(self.extra));
        self.facts.finish()
    }

    /// Runs one recursive step, unless the file nests too deeply.
    fn nested<T>(&mut self, too_deep: T, step: impl FnOnce(&mut Self) -> T) -> T {
        if !self.facts.descend() {
            return too_deep;
        }
        let result = step(self);
        self.facts.ascend();
        result
    }

    /// Runs `step` in a new block scope.
    fn in_block<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.facts.enter(ScopeKind::Local, None);
        let result = step(self);
        self.facts.scope = outer;
        result
    }

    fn declare(&mut self, scope: ScopeId, name: &str, at: Span, kind: Kind) -> DeclId {
        let id = self.facts.declare_in(scope, name, at, kind);
        self.facts[id].space = match kind {
            Kind::Interface | Kind::TypeAlias | Kind::TypeParameter => Space::TYPE,
            Kind::Variable | Kind::Parameter | Kind::Function => Space::VALUE,
            _ => Space::ANY,
        };
        id
    }

    fn name(&mut self, name: &str, at: Span, space: Space) -> ExprId {
        self.facts.mention(name, at, RefKind::Name, space)
    }

    fn member(&mut self, receiver: ExprId, name: &str, at: Span) -> ExprId {
        self.facts
            .mention(name, at, RefKind::Member(receiver), Space::ANY)
    }

    /// What `make` derives from an expected type, where there is one.
    fn derived(&mut self, expected: ExprId, make: impl FnOnce(ExprId) -> Expr) -> ExprId {
        match expected {
            ExprId::NOTHING | ExprId::UNKNOWN => expected,
            _ => self.facts.expr(make(expected)),
        }
    }

    fn awaited(&mut self, value: ExprId) -> ExprId {
        self.derived(value, |value| Expr::Custom(AWAITED, [value].into()))
    }

    /// The declaration that a name has so far, for the few idioms that add members to one.
    fn declared(&self, name: &str) -> Option<DeclId> {
        let mut scopes = self.facts.scope_chain(self.facts.scope);
        scopes.find_map(|scope| self.facts.named_in(scope, name).last())
    }
}
