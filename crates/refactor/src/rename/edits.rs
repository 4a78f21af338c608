//! Turns renamed hits into edits, writing out shorthand where key and value part ways.

use std::collections::BTreeMap;

use recut_index::{FileId, Hit, Program};
use recut_model::{Edit, FileProposal, Provenance, Span};

/// What is to stand at one span. In a shorthand, the key and the value may differ.
#[derive(Default)]
struct Spelling {
    key: Option<String>,
    value: Option<String>,
    provenance: Option<Provenance>,
}

#[derive(Default)]
pub struct Edits {
    names: BTreeMap<(FileId, Span), Spelling>,
    rewrites: Vec<(FileId, Edit)>,
    moves: BTreeMap<FileId, String>,
}

impl Edits {
    /// Gives a hit its new name. Returns false if it was already given another.
    pub fn rename(
        &mut self,
        program: &Program,
        hit: &Hit,
        new_name: &str,
        provenance: Provenance,
    ) -> bool {
        let spelling = self.names.entry((hit.file, hit.span)).or_default();
        spelling.provenance.get_or_insert(provenance);
        let (slot, text) = match hit.occurrence {
            None => (&mut spelling.value, new_name.to_owned()),
            Some(at) => (
                if at.is_key(program) {
                    &mut spelling.key
                } else {
                    &mut spelling.value
                },
                program.language(at.file).respell(program, at, new_name),
            ),
        };
        *slot.get_or_insert_with(|| text.clone()) == text
    }

    pub fn rewrite(&mut self, file: FileId, edit: Edit) {
        let entry = (file, edit);
        if !self.rewrites.contains(&entry) {
            self.rewrites.push(entry);
        }
    }

    pub fn move_file(&mut self, file: FileId, to: String) {
        self.moves.insert(file, to);
    }

    pub fn rewritten(&self) -> Vec<(FileId, Span)> {
        self.rewrites
            .iter()
            .map(|(file, edit)| (*file, edit.span))
            .collect()
    }

    pub fn into_files(self, program: &Program) -> Vec<FileProposal> {
        let mut by_file: BTreeMap<FileId, Vec<Edit>> =
            self.moves.keys().map(|&f| (f, Vec::new())).collect();
        let is_rewritten = |file, span: Span| {
            let overlaps = |edit: &Edit| edit.span.start < span.end && span.start < edit.span.end;
            self.rewrites
                .iter()
                .any(|(other, edit)| *other == file && overlaps(edit))
        };
        for (&(file, span), spelling) in &self.names {
            if !is_rewritten(file, span) {
                by_file
                    .entry(file)
                    .or_default()
                    .push(edit_at(program, file, span, spelling));
            }
        }
        for (file, edit) in &self.rewrites {
            by_file.entry(*file).or_default().push(edit.clone());
        }
        let proposal = |(file, mut edits): (FileId, Vec<Edit>)| {
            let text = &program.file(file).text;
            edits.retain(|edit| edit.span.of(text) != edit.text);
            let mut proposal = FileProposal::edited(program.path(file), text.clone(), edits);
            if let Some(to) = self.moves.get(&file) {
                proposal.destination = Some(to.clone());
            }
            (self.moves.contains_key(&file) || !proposal.edits.is_empty()).then_some(proposal)
        };
        by_file.into_iter().filter_map(proposal).collect()
    }
}

fn edit_at(program: &Program, id: FileId, span: Span, spelling: &Spelling) -> Edit {
    let file = program.file(id);
    let old = span.of(&file.text);
    let provenance = spelling.provenance.unwrap_or(Provenance::Resolved);
    let (key, value) = (spelling.key.as_deref(), spelling.value.as_deref());
    let shorthand = file
        .facts
        .shorthands
        .iter()
        .find(|shorthand| shorthand.name == span);
    let Some(shorthand) = shorthand.filter(|_| key != value) else {
        let text = value.or(key).unwrap_or(old).to_owned();
        return Edit {
            span,
            text,
            provenance,
        };
    };
    let modifiers = Span::new(shorthand.start, span.start).of(&file.text);
    let (key, value) = (key.unwrap_or(old), value.unwrap_or(old));
    Edit {
        span: Span::new(shorthand.start, span.end),
        text: format!("{key}{}{modifiers}{value}", shorthand.separator),
        provenance,
    }
}
