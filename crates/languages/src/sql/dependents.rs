//! The SQL through which a column can pass without its name being written.

use recut_index::facts::Name;
use recut_index::{Census, DeclRef, FileId, Found, Program};

use super::model::{Owner, VIEW, model};
use super::resolve::{self, Lookup, RelationRef, decls_of};

#[derive(Default)]
pub struct Dependents {
    /// The tables and views that have the column.
    pub tables: Vec<Name>,
    pub views: Vec<DeclRef>,
    /// The SQL that names them, the column, or their triggers' functions.
    pub files: Vec<FileId>,
    /// Those of them with a statement that returns the column.
    pub readers: Vec<FileId>,
    /// Some statement may return the column under its name.
    pub leaves_by_name: bool,
}

pub fn holds_target(census: &Census, found: &Found) -> bool {
    decls_of(found).any(|decl| census.family.contains(&decl))
}

/// The name of the table that declares a column.
pub fn table_of<'s>(program: &Program<'s>, column: DeclRef) -> Option<&'s Name> {
    Some(
        match *model(program, column.file).columns.get(&column.id)? {
            Owner::Created(table) => &program.decl(column.with(table)).name,
            Owner::Altered(table) => &program.reference(column.with(table)).name,
        },
    )
}

impl Dependents {
    pub fn of(program: &Program, census: &Census) -> Self {
        let name = &program.decl(census.target).name;
        let mut all = Self::default();
        let owners = census
            .family
            .iter()
            .filter_map(|&column| table_of(program, column));
        all.tables.extend(owners.cloned());
        let mut words = [&all.tables[..], std::slice::from_ref(name)].concat();
        while let Some(word) = words.pop() {
            for &file in resolve::files_with(program, &word).iter() {
                if !all.files.contains(&file) {
                    all.files.push(file);
                    all.read(program, census, file, &mut words);
                }
            }
        }
        all.files.sort();
        all.views.sort();
        all
    }

    fn read(&mut self, program: &Program, census: &Census, file: FileId, words: &mut Vec<Name>) {
        let (name, own) = (&program.decl(census.target).name, model(program, file));
        let column = |relation| Lookup::new(program, name).column(RelationRef::new(file, relation));
        for (&id, table) in &own.tables {
            let decl = DeclRef::new(file, id);
            if holds_target(census, &column(table.relation)) {
                self.views
                    .extend((program.decl(decl).kind == VIEW).then_some(decl));
                self.tables.push(program.decl(decl).name.clone());
                words.push(program.decl(decl).name.clone());
            }
        }
        words.extend(own.triggers.iter().map(|(function, _)| function.clone()));
        words.extend(own.functions.iter().map(|(function, _)| function.clone()));
        let mut results = own.results.iter().map(|&(_, result)| column(result));
        if results.any(|found| holds_target(census, &found) || found.doubt.is_some()) {
            self.leaves_by_name = true;
            self.readers.push(file);
        }
        // A piece of a query may select anything.
        let mut pieces = own.fragments.iter();
        self.leaves_by_name |= pieces
            .any(|(_, text)| text.trim_start().to_lowercase().starts_with("select "))
            || own
                .uses
                .iter()
                .any(|it| matches!(it, super::model::Use::Unparsed));
    }
}
