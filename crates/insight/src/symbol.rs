//! How a symbol is described.

use recut_index::facts::Flags;
use recut_index::{DeclRef, Program, Role, paths};
use recut_model::Refusal;
use serde::Serialize;

use crate::symbol_tree::{SymbolTree, first_declaration, symbols_in};
use crate::text;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Symbol {
    /// What every command takes as `symbol`.
    pub id: String,
    /// With its owners, as in `Class.member`.
    pub name: String,
    pub kind: &'static str,
    pub file: String,
    pub start_line: u32,
    pub end_line: u32,
    pub signature: String,
}

impl Symbol {
    pub(crate) fn of(program: &Program, decl: DeclRef) -> Self {
        let (file, own) = (program.file(decl.file), program.decl(decl));
        let (start_line, end_line) = text::line_range(file, text::full_extent(program, decl));
        Self {
            id: program.symbol_id(decl),
            name: qualified(program, decl),
            kind: own.kind.word(),
            file: program.path(decl.file).to_owned(),
            start_line,
            end_line,
            signature: text::signature(file, own),
        }
    }
}

pub fn qualified(program: &Program, decl: DeclRef) -> String {
    SymbolTree::of(program, decl.file).qualified(decl.id)
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    #[serde(flatten)]
    pub symbol: Symbol,
    pub language: &'static str,
    /// Why it may be needed though nothing names it, such as `public` or `test`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<String>,
    /// Its overloads, and what it overrides or merges with.
    pub related: Vec<Symbol>,
    pub members: Vec<Symbol>,
}

pub fn role_word(role: Role) -> &'static str {
    match role {
        Role::Public => "public",
        Role::Test => "test",
        Role::EntryPoint => "entry_point",
        Role::Protocol => "protocol",
        Role::Registered => "registered",
    }
}

pub fn inspect_symbol(program: &Program, symbol: &str) -> Result<Inspection, Refusal> {
    let decl = program.locate(symbol)?;
    let language = program.language(decl.file);
    let mut related = program.related(decl).decls;
    related.retain(|&other| other != decl && !program.decl(other).span.is_empty());
    // Of a Python function's overloads, only the implementation has a docstring.
    let implementations =
        (related.iter().copied()).filter(|&other| program.decl(other).is(Flags::IMPLEMENTATION));
    let doc = std::iter::once(decl)
        .chain(implementations)
        .find_map(|it| text::documentation(program, it));
    let describe = |decls: Vec<DeclRef>| decls.into_iter().map(|it| Symbol::of(program, it));
    Ok(Inspection {
        symbol: Symbol::of(program, decl),
        language: language.id(),
        role: language.role(program, decl).map(role_word),
        doc,
        related: describe(related).collect(),
        members: describe(members(program, decl)).collect(),
    })
}

/// Those written inside it, and those that extensions in its folder add.
fn members(program: &Program, of: DeclRef) -> Vec<DeclRef> {
    let tree = SymbolTree::of(program, of.file);
    let mut members = symbols_in(program, of.file);
    members.retain(|member| tree.parent(member.id) == Some(of.id));
    if !program.decl(of).kind.is_type() {
        return members;
    }
    let files = program.files_with(program.language(of.file), &program.decl(of).name);
    let folder = |file| paths::folder(program.path(file));
    let near = files.iter().filter(|&&it| folder(it) == folder(of.file));
    let mut added: Vec<_> = near.flat_map(|&it| symbols_in(program, it)).collect();
    added.extend(program.members(of));
    for member in added {
        let is_written = !program.decl(member).span.is_empty();
        let member = first_declaration(program, member);
        if is_written && program.owner_types(member).contains(&of) && !members.contains(&member) {
            members.push(member);
        }
    }
    members
}
