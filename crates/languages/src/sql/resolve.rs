//! Looks names up in the tables that the repository declares.
//!
//! Tables of one name and schema are one symbol wherever they are declared, as a test's copy of a
//! schema has to follow the real one. A column keeps its identity through `*` and through every
//! query that shows it without an alias.

use std::rc::Rc;

use recut_index::facts::{DeclId, Name};
use recut_index::{DeclRef, Doubt, FileId, Found, InFile, Origin, Program, RefRef};

use super::model::{Aliases, FrameId, Output, Owner, Relation, RelationId, Use, model, use_of};
use super::{Sql, names};

pub type RelationRef = InFile<RelationId>;

/// Schemas that a name with none stands in.
const DEFAULT_SCHEMAS: &str = "dbo main pg_temp public temp";

/// The SQL, in files of its own or in strings, that may hold `word`.
pub fn files_with(program: &Program, word: &str) -> Rc<Vec<FileId>> {
    let search = || {
        let home = program.sources.prelude(&Sql);
        let files = program.files_reaching(home, recut_index::Reach::Project, word);
        program.code_in(&Sql, &files)
    };
    program
        .memo(&format!("sql {word}"), search)
        .unwrap_or_default()
}

pub fn declarations(program: &Program, name: &str) -> Vec<DeclRef> {
    let in_file = |&file: &FileId| {
        let named = program.facts(file).named(name).iter();
        named.map(move |&id| DeclRef::new(file, id))
    };
    files_with(program, name).iter().flat_map(in_file).collect()
}

pub fn decls_of(found: &Found) -> impl Iterator<Item = DeclRef> {
    found.decls.iter().map(|(decl, _)| *decl)
}

fn unknown() -> Found {
    Found::doubtful(Doubt::Unresolved)
}

fn outside() -> Found {
    Found {
        outside: true,
        ..Found::default()
    }
}

pub fn reference(program: &Program, at: RefRef) -> Found {
    let (name, span) = (&program.reference(at).name, program.reference(at).span);
    let mut lookup = Lookup::new(program, name);
    let found = match use_of(program, at) {
        Use::Table { schema, current } => table(program, at, schema.as_ref(), current.as_ref()),
        Use::Of(relation) => lookup.column(at.with(*relation)),
        Use::Bare(frame, aliases) => lookup.bare(at, *frame, *aliases),
        Use::Declared(decl) => Found::of([at.with(*decl)]),
        Use::Same(other) => return program.find(at.with(*other)),
        Use::BuiltIn => return outside(),
        Use::Unparsed => unknown(),
    };
    // A string may be only part of the statement that is run.
    if !found.exists() && matches!(program.sources.origin(at.file), Origin::Embedded(_)) {
        return unknown();
    }
    by_exact_case(program, found, &exact(program, at.file, span))
}

/// The declarations that are the same table or column as this one.
pub fn namesakes(program: &Program, decl: DeclRef) -> Found {
    let (own, facts) = (model(program, decl.file), program.decl(decl));
    let mut lookup = Lookup::new(program, &facts.name);
    let all = match own.columns.get(&decl.id) {
        Some(Owner::Created(table)) => lookup.in_tables(&same_tables(program, decl.with(*table))),
        Some(Owner::Altered(table)) => lookup.in_named(decl.with(*table)),
        None => Found::of(same_tables(program, decl)),
    };
    let all = Some(all)
        .filter(|all| all.doubt != Some(Doubt::Ambiguous))
        .unwrap_or_default();
    let mut found = Found::of([decl]);
    found.join(Found::of(decls_of(&all)));
    by_exact_case(program, found, &exact(program, decl.file, facts.span))
}

/// A name as PostgreSQL holds it.
fn exact(program: &Program, file: FileId, span: recut_model::Span) -> String {
    let written = span.of(&program.file(file).text);
    match model(program, file).quotes.contains_key(&span.start) {
        true => written.to_owned(),
        false => written.to_lowercase(),
    }
}

/// Case tells names apart only where one scope declares both, as only PostgreSQL allows.
fn by_exact_case(program: &Program, found: Found, wanted: &str) -> Found {
    let spelling = |decl: DeclRef| exact(program, decl.file, program.decl(decl).span);
    let home = |decl: DeclRef| (decl.file, program.decl(decl).scope);
    let differs =
        |one| decls_of(&found).any(|two| home(one) == home(two) && spelling(one) != spelling(two));
    if found.decls.len() < 2 || found.doubt.is_some() || !decls_of(&found).any(differs) {
        return found;
    }
    Found::of(decls_of(&found).filter(|&decl| spelling(decl) == wanted))
}

fn unless_default(schema: Option<&Name>) -> Option<&Name> {
    schema.filter(|schema| !names::is_among(schema, DEFAULT_SCHEMAS))
}

/// Every table and view of this name, with its schema unless that is the default.
fn tables_named<'s>(program: &Program<'s>, name: &str) -> Vec<(DeclRef, Option<&'s Name>)> {
    let with_schema = |decl: DeclRef| {
        let table = model(program, decl.file).tables.get(&decl.id)?;
        Some((decl, unless_default(table.schema.as_ref())))
    };
    declarations(program, name)
        .into_iter()
        .filter_map(with_schema)
        .collect()
}

pub fn same_tables(program: &Program, decl: DeclRef) -> Vec<DeclRef> {
    let Some(table) = model(program, decl.file).tables.get(&decl.id) else {
        return vec![decl];
    };
    let schema = unless_default(table.schema.as_ref());
    let all = tables_named(program, &program.decl(decl).name).into_iter();
    all.filter(|(_, other)| *other == schema)
        .map(|(decl, _)| decl)
        .collect()
}

fn table(program: &Program, at: RefRef, schema: Option<&Name>, current: Option<&Name>) -> Found {
    let name = &program.reference(at).name;
    let all = tables_named(program, name);
    if all.is_empty() {
        let is_loose = model(program, at.file).loose_tables.contains(name);
        return if is_loose { unknown() } else { outside() };
    }
    let within = |schema| {
        Found::of(
            all.iter()
                .filter(|(_, own)| *own == schema)
                .map(|(decl, _)| *decl),
        )
    };
    let chosen = within(unless_default(schema.or(current)));
    let is_alone = all.iter().all(|(_, own)| *own == all[0].1);
    let path_varies =
        || !is_alone && current.is_none() && !files_with(program, "search_path").is_empty();
    if chosen.exists() && (schema.is_some() || !path_varies()) {
        return chosen;
    }
    let (mut candidates, doubt) = match schema {
        None if is_alone => return within(all[0].1),
        None => (
            Found::of(all.iter().map(|(decl, _)| *decl)),
            Doubt::Ambiguous,
        ),
        // A table declared with no schema may have been created in this one.
        Some(_) => (within(None), Doubt::Ambiguous),
    };
    candidates.outside = schema.is_some();
    candidates.doubt = (!candidates.decls.is_empty()).then_some(doubt);
    candidates
}

/// Two relations side by side. A name that one surely has can't be the other's too, or the query
/// would be an error.
fn side_by_side(mut left: Found, right: Found) -> Found {
    match (left.decls.is_empty(), right.decls.is_empty()) {
        (false, true) => return left,
        (true, false) => return right,
        (false, false) if left.decls != right.decls => {
            left.doubt = left.doubt.max(Some(Doubt::Ambiguous))
        }
        _ => {}
    }
    left.join(right);
    left
}

/// `near` hides `far`, if it does have the name.
fn hiding(mut near: Found, far: impl FnOnce() -> Found) -> Found {
    if !near.decls.is_empty() {
        return near;
    }
    let far = far();
    if near.outside && !far.decls.is_empty() {
        near.doubt = near.doubt.max(Some(Doubt::Ambiguous));
    }
    near.join(far);
    near
}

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

    fn in_named(&mut self, table: RefRef) -> Found {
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

    fn in_tables(&mut self, tables: &[DeclRef]) -> Found {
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

    fn bare(&mut self, at: RefRef, frame: FrameId, aliases: Aliases) -> Found {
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
