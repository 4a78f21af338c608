//! Looks a column up in the relations that a query can see.

use recut_index::facts::{DeclId, Name};
use recut_index::{DeclRef, Doubt, FileId, Found, Program, RefRef};

use super::{
    RelationRef, declarations, decls_of, files_with, hiding, outside, side_by_side, unknown,
};
use crate::sql::model::{Aliases, FrameId, Output, Owner, Relation, Use, model};

/// One column name being looked up.
pub struct Lookup<'p, 's> {
    program: &'p Program<'s>,
    name: &'p str,
    /// Tables that are rebuilt from copies of themselves make cycles.
    open: Vec<RelationRef>,
}

impl<'p, 's> Lookup<'p, 's> {
    pub fn new(program: &'p Program<'s>, name: &'p str) -> Self {
        Self {
            program,
            name,
            open: Vec::new(),
        }
    }

    pub fn column(&mut self, at: RelationRef) -> Found {
        if self.open.contains(&at) {
            return Found::default();
        }
        self.open.push(at);
        let found = match &model(self.program, at.file).relations[at.id.0] {
            Relation::Named(table) => self.in_named(at.with(*table)),
            Relation::Definition(outputs) => {
                let each: Vec<_> = outputs
                    .iter()
                    .map(|it| self.in_output(at.file, *it))
                    .collect();
                merged(each)
            }
            Relation::Result(outputs) => {
                let each = outputs.iter().map(|it| self.in_output(at.file, *it));
                each.fold(Found::default(), side_by_side)
            }
            Relation::Join(join) => {
                let left = self.column(at.with(join.left));
                let is_shared =
                    join.natural.is_some() || join.using.iter().any(|it| it == self.name);
                match is_shared && !left.decls.is_empty() {
                    true => left,
                    false => side_by_side(left, self.column(at.with(join.right))),
                }
            }
            Relation::TriggerRow(function) => self.in_trigger_row(function),
            Relation::Returned(function) => self.in_returned(function),
            Relation::Outside => Found::default(),
            Relation::Opaque => unknown(),
        };
        self.open.pop();
        found
    }

    pub fn in_output(&mut self, file: FileId, output: Output) -> Found {
        let facts = self.program.facts(file);
        match output {
            Output::Declared(decl) if facts[decl].name == self.name => {
                Found::of([DeclRef::new(file, decl)])
            }
            Output::Column(column) if facts[column].name == self.name => {
                self.program.find(RefRef::new(file, column))
            }
            Output::All(relation) => self.column(RelationRef::new(file, relation)),
            _ => Found::default(),
        }
    }

    pub(super) fn in_named(&mut self, table: RefRef) -> Found {
        let tables = self.program.find(table);
        let decls: Vec<_> = decls_of(&tables).collect();
        if decls.is_empty() {
            // A table that is created elsewhere may still get columns here.
            let name = &self.program.reference(table).name;
            return hiding(self.added_to(name, &[]), || tables);
        }
        let mut found = self.in_tables(&decls);
        if !found.decls.is_empty() {
            found.doubt = found.doubt.max(tables.doubt);
            found.outside |= tables.doubt.is_some();
        }
        found
    }

    pub(super) fn in_tables(&mut self, tables: &[DeclRef]) -> Found {
        let program = self.program;
        let relation = |table: &DeclRef| {
            Some(table.with(model(program, table.file).tables.get(&table.id)?.relation))
        };
        let mut each: Vec<_> = tables
            .iter()
            .filter_map(relation)
            .map(|it| self.column(it))
            .collect();
        each.extend(
            tables
                .first()
                .map(|&first| self.added_to(&program.decl(first).name, tables)),
        );
        merged(each)
    }

    /// The columns that `ALTER TABLE` gives these tables, or one of this name that isn't declared.
    fn added_to(&self, name: &str, tables: &[DeclRef]) -> Found {
        let program = self.program;
        let is_added = |column: &DeclRef| match model(program, column.file).columns.get(&column.id)
        {
            Some(&Owner::Altered(table)) if program.reference(column.with(table)).name == name => {
                let altered = program.find(column.with(table));
                tables.is_empty() || decls_of(&altered).any(|decl| tables.contains(&decl))
            }
            _ => false,
        };
        Found::of(
            declarations(program, self.name)
                .into_iter()
                .filter(is_added),
        )
    }

    fn in_trigger_row(&mut self, function: &Name) -> Found {
        let mut each = Vec::new();
        for &file in files_with(self.program, function).iter() {
            let triggers = model(self.program, file).triggers.iter();
            for (_, table) in triggers.filter(|(name, _)| name == function) {
                each.push(self.in_named(RefRef::new(file, *table)));
            }
        }
        whichever(each)
    }

    fn in_returned(&mut self, function: &Name) -> Found {
        let mut each = Vec::new();
        for &file in files_with(self.program, function).iter() {
            let functions = model(self.program, file).functions.iter();
            for (_, rows) in functions.filter(|(name, _)| name == function) {
                each.push(self.column(RelationRef::new(file, *rows)));
            }
        }
        whichever(each)
    }

    pub(super) fn bare(&mut self, at: RefRef, frame: FrameId, aliases: Aliases) -> Found {
        let own = &model(self.program, at.file).frames[frame.0];
        let result = own.result.filter(|_| aliases != Aliases::Hidden);
        let mut shown = || result.map_or_else(Found::default, |it| self.column(at.with(it)));
        let shown = shown();
        let column = self.in_frames(at, Some(frame));
        let is_own = |lookup: &mut Self| {
            own.row
                .is_some_and(|row| !lookup.column(at.with(row)).decls.is_empty())
        };
        let found = match aliases {
            _ if shown.decls.is_empty() => column,
            Aliases::First => shown,
            Aliases::AfterColumns if is_own(self) => column,
            _ => side_by_side(shown, column),
        };
        let found = self.or_variable(at, frame, found);
        hiding(found, || self.whole_row(at, frame))
    }

    fn in_frames(&mut self, at: RefRef, frame: Option<FrameId>) -> Found {
        let Some(frame) = frame.map(|id| &model(self.program, at.file).frames[id.0]) else {
            return Found::default();
        };
        let near = frame
            .row
            .map_or_else(Found::default, |row| self.column(at.with(row)));
        hiding(near, || self.in_frames(at, frame.parent))
    }

    fn or_variable(&self, at: RefRef, frame: FrameId, column: Found) -> Found {
        let (frames, facts) = (
            &model(self.program, at.file).frames,
            self.program.facts(at.file),
        );
        let chain = std::iter::successors(Some(&frames[frame.0]), |it| {
            it.parent.map(|id| &frames[id.0])
        });
        let is_named = |decl: &&DeclId| facts[**decl].name == self.name;
        let mut variables =
            chain.filter_map(|it| Some((*it.variables.iter().find(is_named)?, it.variables_yield)));
        match variables.next() {
            None => column,
            Some((variable, true)) => hiding(column, || Found::of([at.with(variable)])),
            Some((variable, false)) => side_by_side(column, Found::of([at.with(variable)])),
        }
    }

    /// A name that is no column may be a table's, standing for its whole row.
    fn whole_row(&self, at: RefRef, frame: FrameId) -> Found {
        let frames = &model(self.program, at.file).frames;
        let chain = std::iter::successors(Some(&frames[frame.0]), |it| {
            it.parent.map(|id| &frames[id.0])
        });
        let source = chain
            .flat_map(|it| &it.sources)
            .find(|source| source.name == self.name);
        match source.map(|source| &source.meaning) {
            Some(Use::Same(table)) => self.program.find(at.with(*table)),
            Some(Use::Declared(decl)) => Found::of([at.with(*decl)]),
            Some(_) => outside(),
            None => Found::default(),
        }
    }
}

/// Any one of these, which is certain only if they agree.
fn whichever(each: Vec<Found>) -> Found {
    let either = |mut all: Found, one: Found| {
        if all.decls != one.decls {
            all.doubt = all.doubt.max(Some(Doubt::Ambiguous));
        }
        all.join(one);
        all
    };
    each.into_iter().reduce(either).unwrap_or_else(unknown)
}

/// Several accounts of one table. What any of them declares is certain.
fn merged(each: Vec<Found>) -> Found {
    let is_declared = each.iter().any(|one| !one.decls.is_empty());
    let mut all = Found::default();
    let telling = each
        .into_iter()
        .filter(|one| !is_declared || !one.decls.is_empty());
    telling.for_each(|one| all.join(one));
    all
}
