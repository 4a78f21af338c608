//! What else a rename entails in Python.

mod conventions;
mod decorators;
mod edits;
mod names_as_data;
mod stand_ins;

use recut_index::facts::Decl;
use recut_index::{Census, Consequence, DeclRef, FileId, Program, Renaming};
use recut_model::{Span, Status};

use crate::consequence;

struct Rename<'a> {
    program: &'a Program<'a>,
    census: &'a Census,
    old: &'a str,
    new: &'a str,
    found: Vec<Consequence>,
}

pub fn of(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let census = renaming.census;
    let mut rename = Rename {
        program,
        census,
        old: &program.decl(census.target).name,
        new: renaming.new_name,
        found: Vec::new(),
    };
    for &decl in &census.family {
        rename.conventions(decl);
        rename.decorators(decl);
    }
    rename.names_as_data();
    rename.unseen_keywords();
    rename.later_star_imports();
    rename.other_implementations();
    rename.class_creation();
    rename.echoes();
    rename.mangled_uses();
    rename.public_name(renaming.keep_public_name);
    rename.found
}

impl<'a> Rename<'a> {
    fn target(&self) -> &'a Decl {
        self.program.decl(self.census.target)
    }

    /// The files in which the symbol is declared or used.
    fn files(&self) -> Vec<FileId> {
        let mut files: Vec<_> = self.census.targets().map(|hit| hit.file).collect();
        files.dedup();
        files
    }

    fn refuse(&mut self, decl: DeclRef, reason: String, next: &str) {
        self.found.push(consequence::refuse(
            Status::Blocked,
            reason,
            vec![(decl.file, self.program.decl(decl).span.start)],
            next,
        ));
    }

    fn doubt(&mut self, file: FileId, span: Span, kind: &'static str, reason: String) {
        self.found
            .push(consequence::unknown(file, span, kind, reason));
    }

    fn edit(&mut self, file: FileId, span: Span, text: String) {
        self.found.push(consequence::edit(file, span, text));
    }
}
