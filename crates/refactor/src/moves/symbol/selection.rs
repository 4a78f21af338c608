//! What moves: the statements that make a symbol, with their comments.

use recut_index::facts::{Kind, ScopeId, TextKind};
use recut_index::linking::{Item, Linker, Loading, PlannedFile};
use recut_index::{Code, DeclRef, FileId, Program, RefRef};
use recut_model::{Refusal, Span};

use crate::wiring::{linker_of, loads, names};

pub struct Selection<'a> {
    pub program: &'a Program<'a>,
    pub linker: &'static dyn Linker,
    pub file: FileId,
    pub to: PlannedFile,
    pub items: Vec<Item>,
    /// The items with their comments.
    pub spans: Vec<Span>,
    /// The top-level declarations among them.
    pub decls: Vec<DeclRef>,
    pub leaves_unit: bool,
    pub is_whole_file: bool,
}

impl<'a> Selection<'a> {
    fn new(
        program: &'a Program<'a>,
        file: FileId,
        to: PlannedFile,
        items: Vec<Item>,
    ) -> Result<Self, Refusal> {
        let (linker, source, top) = (
            linker_of(program, file)?,
            program.file(file),
            program.top_level(file),
        );
        let with_comments = |item: &Item| {
            let span = source.with_comments(item.span);
            let after_header =
                source.text.len() - source.text[top.header_end as usize..].trim_start().len();
            Span::new(
                span.start.max(after_header as u32).min(item.span.start),
                span.end,
            )
        };
        let declared = |item: &Item| {
            let named = item
                .names
                .iter()
                .flat_map(|name| source.facts.named_in(ScopeId::FILE, name));
            named
                .filter(|&id| item.span.covers(source.facts[id].span))
                .map(|id| DeclRef::new(file, id))
                .collect::<Vec<_>>()
        };
        let mut spans: Vec<_> = items.iter().map(with_comments).collect();
        // Neighbours keep the spacing that they have.
        spans.dedup_by(|next, last| {
            let touches = Span::new(last.end.min(next.start), next.start)
                .of(&source.text)
                .trim()
                .is_empty();
            last.end = if touches { next.end } else { last.end };
            touches
        });
        Ok(Self {
            spans,
            decls: items.iter().flat_map(declared).collect(),
            leaves_unit: to.unit(program) != program.unit_of(file),
            is_whole_file: false,
            program,
            linker,
            file,
            to,
            items,
        })
    }

    pub fn around(
        program: &'a Program<'a>,
        decl: DeclRef,
        to: PlannedFile,
    ) -> Result<Self, Refusal> {
        let (own, top) = (program.decl(decl), program.top_level(decl.file));
        let refuse = |why: &str, next: &str| {
            let reason = format!("`{}` can't be moved: {why}", own.name);
            program.blocked(decl.file, own.span.start, reason, next)
        };
        let is_own_statement = |item: &&Item| match own.kind {
            Kind::Method => item.span == own.extent && item.extends.is_some(),
            _ => own.scope == ScopeId::FILE && item.names.contains(&own.name),
        };
        let Some(item) = top.item_at(own.span).filter(is_own_statement) else {
            return Err(refuse(
                "it isn't declared by a statement of its own at the top of its file",
                "Move what holds it.",
            ));
        };
        let belongs = |other: &&Item| {
            other.span == item.span
                || other
                    .names
                    .iter()
                    .chain(&other.extends)
                    .any(|it| item.names.contains(it))
        };
        let moved = Self::new(
            program,
            decl.file,
            to,
            top.items.iter().filter(belongs).cloned().collect(),
        )?;
        if own.kind == Kind::Method && moved.leaves_unit {
            return Err(refuse(
                "a method must be in the package of its type",
                "Move the type.",
            ));
        }
        let namesakes = program.top_level_named(decl.file, &own.name);
        let namesakes: Vec<_> = namesakes
            .filter(|it| own.kind != Kind::Method && program.decl(*it).space.intersects(own.space))
            .collect();
        let variables = moved.decls.iter().filter(|it| {
            program.decl(**it).kind == Kind::Variable && program.decl(**it).name == own.name
        });
        if variables.count() > 1 || namesakes.iter().any(|it| !moved.holds(*it)) {
            let again = namesakes.iter().find(|it| **it != decl);
            let places = again.map(|it| {
                program.place(it.file, program.decl(*it).span.start, "its other binding")
            });
            let refusal = refuse(
                "its file binds the name more than once",
                "Leave one binding, then try again.",
            );
            return Err(places.into_iter().fold(refusal, Refusal::at));
        }
        if moved.linker.is_found_by_place(program, decl, &moved.to) {
            return Err(refuse(
                &format!(
                    "a tool finds it by where it is, and wouldn't find it in {}",
                    moved.to.path
                ),
                "Choose another file.",
            ));
        }
        moved.require_separable().map(|()| moved)
    }

    pub fn of_file(
        program: &'a Program<'a>,
        file: FileId,
        to: PlannedFile,
    ) -> Result<Self, Refusal> {
        let (top, text) = (program.top_level(file), &program.file(file).text);
        let mut moved = Self::new(program, file, to, top.items.clone())?;
        let imports_end = top.entries.last().map_or(top.header_end, |it| {
            program.file(file).with_comments(it.statement).end
        });
        let rest = &text[imports_end as usize..];
        let start = text.len() - rest.trim_start().len();
        moved.spans = vec![(start..text.trim_end().len().max(start)).into()];
        moved.is_whole_file = true;
        let loads_only = top
            .entries
            .iter()
            .find(|it| it.link.imported == recut_index::linking::Imported::Nothing);
        if let Some(entry) =
            loads_only.filter(|it| !moved.linker.implies(program, file, moved.spans[0], it))
        {
            let reason =
                "the file imports a package for its effects, which its old package would lose";
            return Err(program.blocked(
                file,
                entry.span.start,
                reason,
                "Move that import to another file first.",
            ));
        }
        moved.require_separable().map(|()| moved)
    }

    fn require_separable(&self) -> Result<(), Refusal> {
        let program = self.program;
        let refuse = |file, item: &Item, reason: String| {
            Err(program.blocked(file, item.span.start, reason, "Make the move by hand."))
        };
        if let Some((item, why)) = self.items.iter().find_map(|it| Some((it, it.obstacle?))) {
            return refuse(
                self.file,
                item,
                format!(
                    "`{}` can't be moved: {why}",
                    item.names.first().map_or("it", |it| it)
                ),
            );
        }
        if !self.leaves_unit || program.top_level(self.file).loading != Loading::Acyclic {
            return Ok(());
        }
        // Where a unit is many files, a type and its methods may be in any of them.
        for file in loads::unit_files(program, &PlannedFile::of(program, self.file)) {
            for item in &program.top_level(file).items {
                if let Some(name) = &item.extends
                    && self.items.iter().any(|it| it.names.contains(name))
                        != self.covers(file, item.span)
                {
                    return refuse(
                        file,
                        item,
                        format!("`{name}` and one of its methods would be in different packages"),
                    );
                }
            }
        }
        Ok(())
    }

    pub fn covers(&self, file: FileId, span: Span) -> bool {
        file == self.file && self.spans.iter().any(|it| it.covers(span))
    }

    pub fn holds(&self, decl: DeclRef) -> bool {
        self.covers(decl.file, self.program.decl(decl).span)
    }

    /// The declaration among those that move that a reference means.
    pub fn meant_by(&self, reference: RefRef) -> Option<DeclRef> {
        names::of_reference(self.program, reference)
            .into_iter()
            .find(|it| self.decls.contains(it))
    }

    /// Whether the old file will need the new one, as it may be needed by it.
    pub fn is_mutual(&self) -> bool {
        let (program, facts) = (self.program, self.program.facts(self.file));
        let is_named = |name: &str| self.decls.iter().any(|&it| program.decl(it).name == name);
        let mut uses = facts
            .ref_ids()
            .filter(|&id| is_named(&facts[id].name) && !self.covers(self.file, facts[id].span));
        self.to.file.is_some() || uses.any(|id| self.meant_by(RefRef::new(self.file, id)).is_some())
    }

    /// The licence or the like at the top of the file, which a blank line parts from the rest.
    pub fn opening_comments(&self) -> Code {
        let source = self.program.file(self.file);
        let comments = source
            .facts
            .texts
            .iter()
            .take_while(|it| it.span.end <= self.program.top_level(self.file).header_end);
        let first = comments
            .filter(|it| it.kind == TextKind::Comment)
            .take(1)
            .find(|it| it.span.start == 0);
        let end = first
            .and_then(|_| source.text.find("\n\n"))
            .filter(|&at| at < self.program.top_level(self.file).header_end as usize);
        end.map(|at| &source.text[..at + 2])
            .filter(|it| {
                !self
                    .program
                    .top_level(self.file)
                    .directives
                    .iter()
                    .any(|at| (at.start as usize) < it.len())
            })
            .unwrap_or_default()
            .into()
    }
}
