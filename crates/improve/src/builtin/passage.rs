//! A run of statements, and a rough view of what goes in and out of it. It only ranks and names:
//! the refactoring itself does the exact analysis.

use std::collections::BTreeMap;

use recut_index::facts::{Flags, Kind, RefKind, ScopeId, ScopeKind, TextKind};
use recut_index::syntax::{Access, Form, Node, Semantics};
use recut_index::{DeclRef, File, FileId, Program, RefRef};
use recut_model::Span;
use recut_refactor::Lines;

/// Code that reads its callers' frames, and so notices one more.
const FRAME_READERS: &[&str] = &[
    "stacklevel",
    "_getframe",
    "currentframe",
    "runtime.Caller",
    "captureStackTrace",
    "Location::caller",
];

/// A local variable, by the scope that declares it.
pub type Variable<'a> = (ScopeId, &'a str);

/// One file, with its outline.
pub struct Text<'a> {
    pub program: &'a Program<'a>,
    pub id: FileId,
    pub file: &'a File,
    pub semantics: Semantics,
    pub root: Node,
    /// Every use of a local, by where it starts.
    locals: BTreeMap<u32, (Variable<'a>, Access)>,
}

#[derive(Clone, Copy)]
pub struct Passage<'a> {
    pub text: &'a Text<'a>,
    pub statements: &'a [Node],
}

impl<'a> Text<'a> {
    pub fn open(program: &'a Program<'a>, path: &str) -> Result<Self, String> {
        let id = program.readable_file(path).map_err(|it| it.reason)?;
        let (language, file) = (program.language(id), program.file(id));
        let backend = (language.backend())
            .ok_or_else(|| format!("recut doesn't extract functions in {}", language.id()))?;
        let root = (backend.parse(program, id)).ok_or(format!("{path} has syntax errors"))?;
        let facts = &file.facts;
        let is_plain = |&it: &_| {
            let reference: &recut_index::facts::Ref = &facts[it];
            matches!(reference.kind, RefKind::Name | RefKind::Custom(_))
        };
        let used = facts.ref_ids().filter(is_plain).filter_map(|it| {
            let decl = program.find(RefRef::new(id, it)).decls.first()?.0;
            Some((facts[it].span.start, decl))
        });
        let declared = (facts.decl_ids()).map(|it| (facts[it].span.start, DeclRef::new(id, it)));
        let is_local = |(_, decl): &(u32, DeclRef)| {
            decl.file == id
                && program.scope_kind(*decl) == ScopeKind::Local
                && !program.decl(*decl).is(Flags::RECEIVER)
        };
        let named: BTreeMap<_, _> = declared.chain(used).filter(is_local).collect();
        let local = |node: &Node| {
            let Form::Name(access) = node.form else {
                return None;
            };
            let decl = program.decl(*named.get(&node.span.start)?);
            let is_given = decl.kind == Kind::Parameter && access == Access::Declare;
            let access = if is_given { Access::Write } else { access };
            Some((node.span.start, ((decl.scope, decl.name.as_str()), access)))
        };
        Ok(Self {
            locals: root.all().filter_map(local).collect(),
            semantics: backend.semantics(path),
            program,
            id,
            file,
            root,
        })
    }

    pub fn of(&self, span: Span) -> &'a str {
        span.of(&self.file.text)
    }

    pub fn lines(&self, span: Span) -> (u32, u32) {
        let last = span.end.saturating_sub(1).max(span.start);
        (self.file.line(span.start), self.file.line(last))
    }

    /// Empty for a line that the file doesn't have.
    pub fn line(&self, number: u32) -> &'a str {
        let span = self.file.lines().line_span(&self.file.text, number);
        span.map_or("", |it| self.of(it).trim())
    }

    /// Those that don't start in a comment or a string, and aren't blank.
    pub fn code_lines(&self, (first, last): (u32, u32)) -> u32 {
        let is_code = |number: &u32| {
            let Some(span) = self.file.lines().line_span(&self.file.text, *number) else {
                return false;
            };
            let code = self.of(span).trim_start();
            !code.is_empty()
                && self
                    .file
                    .facts
                    .text_at(span.end - code.len() as u32)
                    .is_none()
        };
        (first..=last).filter(is_code).count() as u32
    }

    pub fn variable(&self, node: &Node) -> Option<(Variable<'a>, Access)> {
        let is_name = matches!(node.form, Form::Name(_));
        self.locals
            .get(&node.span.start)
            .copied()
            .filter(|_| is_name)
    }

    fn uses(&self, span: Span) -> impl Iterator<Item = (Variable<'a>, Access)> {
        self.locals.range(span.start..span.end).map(|(_, it)| *it)
    }

    /// The name of the innermost named function that holds the span.
    pub fn function_around(&self, span: Span) -> Option<(&'a str, Span)> {
        let all = self.file.facts.decls.iter();
        let around =
            all.filter(|it| it.kind.is_function() && !it.name.is_empty() && it.extent.covers(span));
        around
            .min_by_key(|it| it.extent.len())
            .map(|it| (it.name.as_str(), it.extent))
    }

    /// The statements of one block that fill these lines.
    pub fn passage(&'a self, (first, last): (u32, u32)) -> Option<Passage<'a>> {
        let blocks = self.root.all().filter(|it| it.form == Form::Block);
        let within = |block: &'a Node| {
            let is_inside = |it: &Node| {
                let (start, end) = self.lines(it.span);
                first <= start && end <= last
            };
            let start = block.children.iter().position(is_inside)?;
            Some(&block.children[start..=block.children.iter().rposition(is_inside)?])
        };
        let mut statements = blocks.filter_map(within).next()?;
        // Of a whole function, it is the body that is shared.
        if let [only] = statements
            && let Some((_, extent)) = self.function_around(Span::at(only.span.end - 1))
            && self.lines(extent).0 >= first
            && let Some(body) = only.all().find_map(Node::body)
        {
            statements = body.statements();
        }
        (!statements.is_empty()).then_some(Passage {
            text: self,
            statements,
        })
    }
}

impl<'a> Passage<'a> {
    pub fn span(&self) -> Span {
        let spans = || self.statements.iter().map(|it| it.span);
        let start = spans().map(|it| it.start).min().unwrap_or(0);
        Span::new(start, spans().map(|it| it.end).max().unwrap_or(0))
    }

    /// With the comment above it, unless that is Sphinx's for an attribute that stays.
    pub fn lines(&self) -> Lines {
        let mut span = self.text.file.with_comments(self.span());
        if self.comment().starts_with("#:") {
            span.start = self.span().start;
        }
        let (start_line, end_line) = self.text.lines(span);
        Lines {
            file: self.text.program.path(self.text.id).to_owned(),
            start_line,
            end_line,
        }
    }

    pub fn code_lines(&self) -> u32 {
        self.text.code_lines(self.text.lines(self.span()))
    }

    /// The comment above it, with its marks.
    pub fn comment(&self) -> &'a str {
        let span = self.span();
        self.text.of(Span::new(
            self.text.file.with_comments(span).start,
            span.start,
        ))
    }

    /// Whether a later statement has a comment of its own after a blank line.
    pub fn has_other_topics(&self) -> bool {
        self.statements.iter().skip(1).any(|it| {
            let whole = self.text.file.with_comments(it.span);
            let comment = self.text.file.facts.text_at(whole.start);
            comment.is_some_and(|it| it.kind == TextKind::Comment)
                && self.text.line(self.text.lines(whole).0 - 1).is_empty()
        })
    }

    /// Not those of the functions inside it.
    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.statements.iter().flat_map(Node::own)
    }

    pub fn has(&self, test: impl Fn(&Form) -> bool) -> bool {
        self.nodes().any(|it| test(&it.form))
    }

    pub fn uses(&self) -> impl Iterator<Item = (Variable<'a>, Access)> {
        self.text.uses(self.span())
    }

    /// Variables from before it that it reads, the most used first.
    pub fn inputs(&self) -> Vec<Variable<'a>> {
        let earlier = Span::new(0, self.span().start);
        let mut all = distinct(self.uses().filter(|it| it.1.reads()).map(|it| it.0));
        all.retain(|own| {
            self.text
                .uses(earlier)
                .any(|(it, access)| it == *own && access != Access::Declare)
        });
        all.sort_by_cached_key(|own| {
            std::cmp::Reverse(self.uses().filter(|it| it.0 == *own).count())
        });
        all
    }

    /// Variables that it assigns and that are read after it.
    pub fn outputs(&self) -> Vec<Variable<'a>> {
        let later = Span::new(self.span().end, u32::MAX);
        let is_set = |it: &(_, Access)| it.1.assigns() || it.1 == Access::Mutate;
        let mut all = distinct(self.uses().filter(is_set).map(|it| it.0));
        all.retain(|own| {
            self.text
                .uses(later)
                .any(|(it, access)| it == *own && access.reads())
        });
        all
    }

    /// Whether control can leave it other than by its end or by a throw.
    pub fn jumps_out(&self) -> bool {
        fn leaves(node: &Node, in_loop: bool, in_switch: bool) -> bool {
            match &node.form {
                Form::Function => false,
                Form::Return | Form::Yield => true,
                Form::Break(label) => label.is_some() || !(in_loop || in_switch),
                Form::Continue(label) => label.is_some() || !in_loop,
                form => node.children.iter().any(|child| {
                    let in_loop = in_loop || matches!(form, Form::Loop { .. });
                    leaves(
                        child,
                        in_loop,
                        in_switch || matches!(form, Form::Breakable { .. }),
                    )
                }),
            }
        }
        self.statements.iter().any(|it| leaves(it, false, false))
    }

    pub fn fills_function(&self) -> bool {
        let path = self.text.root.path_to(self.span());
        let mut bodies = path.into_iter().filter_map(Node::body);
        bodies.any(|it| it.statements().as_ptr_range() == self.statements.as_ptr_range())
    }

    /// Why it should stay where it is, though it could move.
    pub fn objection(&self) -> Option<String> {
        let (span, facts) = (self.span(), &self.text.file.facts);
        if let Some(word) = FRAME_READERS
            .iter()
            .find(|it| self.text.of(span).contains(**it))
        {
            return Some(format!("`{word}` would see one more frame on the stack"));
        }
        let fills_in = |it: &Variable| {
            self.text
                .of(span)
                .starts_with(&format!("if {} is None:", it.1))
        };
        if let Some((_, name)) = self.outputs().into_iter().find(fills_in) {
            return Some(format!(
                "a type checker would no longer know that `{name}` isn't None"
            ));
        }
        let around = self.text.function_around(span).map_or("", |it| it.0);
        let is_field =
            |it: &&recut_index::facts::Decl| it.kind == Kind::Field && span.covers(it.span);
        let field = facts
            .decls
            .iter()
            .find(is_field)
            .filter(|_| around == "__init__");
        field.map(|it| {
            format!(
                "`{}` would no longer be declared by the constructor",
                it.name
            )
        })
    }
}

pub fn distinct<T: PartialEq>(all: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for one in all {
        if !seen.contains(&one) {
            seen.push(one);
        }
    }
    seen
}
