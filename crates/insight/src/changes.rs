//! Which symbols differ between two texts of a file. Comments and blank lines don't count.

use std::collections::BTreeMap;

use recut_index::{DeclRef, FileId, Program};
use recut_model::Span;
use serde::Serialize;

use crate::Symbol;
use crate::symbol_tree::{SymbolTree, first_declaration};

/// A file that changed, as it was.
#[derive(Clone, Debug)]
pub struct OldFile {
    pub path: String,
    /// `None` if the file is new.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Changed,
    Removed,
}

#[derive(Debug, Serialize)]
pub struct ChangedSymbol {
    pub change: Change,
    /// A removed symbol is described as it was.
    #[serde(flatten)]
    pub symbol: Symbol,
}

/// How one file's symbols differ between two trees. It may be absent from either, or renamed.
pub fn changed_symbols(
    (old, then): (&Program, Option<FileId>),
    (new, now): (&Program, Option<FileId>),
) -> Vec<ChangedSymbol> {
    let changes = CodeBySymbol::of(new, now).changes_since(&CodeBySymbol::of(old, then));
    let describe = |(change, decl)| ChangedSymbol {
        change,
        symbol: Symbol::of(if change == Change::Removed { old } else { new }, decl),
    };
    changes.into_iter().map(describe).collect()
}

/// A file's code, shared out among its symbols by their qualified names.
#[derive(Default)]
pub struct CodeBySymbol {
    pub symbols: BTreeMap<String, (Vec<DeclRef>, String)>,
    pub top_level: String,
}

impl CodeBySymbol {
    pub fn of(program: &Program, id: Option<FileId>) -> Self {
        let mut shares = Self::default();
        let Some(id) = id else { return shares };
        let (file, tree) = (program.file(id), SymbolTree::of(program, id));
        let mut cuts = vec![0, file.text.len() as u32];
        for &symbol in tree.symbols() {
            let (decls, _) = shares.symbols.entry(tree.qualified(symbol)).or_default();
            let first = first_declaration(program, DeclRef::new(id, symbol));
            if !decls.contains(&first) {
                decls.push(first);
            }
            cuts.extend([
                file.facts[symbol].extent.start,
                file.facts[symbol].extent.end,
            ]);
        }
        cuts.sort();
        cuts.dedup();
        for pair in cuts.windows(2) {
            let piece = Span::new(pair[0], pair[1]);
            let share = match tree.holder(piece) {
                Some(it) => &mut shares.symbols.entry(tree.qualified(it)).or_default().1,
                None => &mut shares.top_level,
            };
            let code = file.code_in(piece).collect::<String>();
            let lines = code.lines().map(str::trim_end);
            share.extend(lines.filter(|it| !it.is_empty()).flat_map(|it| [it, "\n"]));
        }
        shares
    }

    pub fn declarations(&self, name: &str) -> &[DeclRef] {
        self.symbols.get(name).map_or(&[], |(decls, _)| decls)
    }

    /// A removed declaration belongs to the old tree, and the others to this one.
    pub fn changes_since(&self, old: &Self) -> Vec<(Change, DeclRef)> {
        let mut changes = Vec::new();
        for (name, (decls, code)) in &self.symbols {
            let change = match old.symbols.get(name) {
                None => Change::Added,
                Some((_, before)) if before != code => Change::Changed,
                Some(_) => continue,
            };
            changes.extend(decls.iter().map(|&decl| (change, decl)));
        }
        changes.sort_by_key(|&(_, decl)| decl);
        let gone = (old.symbols.iter()).filter(|(name, _)| !self.symbols.contains_key(*name));
        changes
            .extend(gone.flat_map(|(_, (decls, _))| decls.iter().map(|&it| (Change::Removed, it))));
        changes
    }
}
