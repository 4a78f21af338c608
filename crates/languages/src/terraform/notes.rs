//! What Terraform adds to the common facts. A module is a folder, and a name in it has a [`Sort`].

use std::sync::LazyLock;

use recut_index::facts::{DeclId, Name};
use recut_index::{FileId, Program};
use recut_model::Span;
use rustc_hash::FxHashMap;

/// Names of different sorts never meet.
#[derive(Clone, PartialEq, Eq)]
pub enum Sort {
    Variable,
    Local,
    Output,
    Module,
    /// With its type.
    Resource(Name),
    /// `data` or `ephemeral`, and the type.
    Other(&'static str, Name),
}

/// What a `RefKind::Custom` refers to.
pub struct Address {
    /// The module calls that lead from the file's own module to the name's.
    pub through: Vec<Name>,
    pub sort: Sort,
    /// Whether the last call must have `count` or `for_each`, where only that makes it a name.
    pub if_repeated: Option<bool>,
}

#[derive(Default)]
pub struct Notes {
    pub sorts: FxHashMap<DeclId, Sort>,
    pub addresses: Vec<Address>,
    pub calls: Vec<ModuleCall>,
    /// Module calls that are used as whole objects, with whether a string key follows.
    pub whole_uses: Vec<(Name, Span, bool)>,
    /// The `from` addresses of `moved` and `removed` blocks.
    pub vacated: Vec<Span>,
    /// The variables of `dynamic` blocks that are named by the block's label.
    pub labels: Vec<DeclId>,
}

pub struct ModuleCall {
    pub name: Name,
    pub source: Option<Name>,
    pub is_repeated: bool,
}

pub fn notes<'s>(program: &Program<'s>, file: FileId) -> &'s Notes {
    static NONE: LazyLock<Notes> = LazyLock::new(Notes::default);
    program.facts(file).extra().unwrap_or(&NONE)
}

/// Arguments of a `module` block that aren't the module's variables.
pub const META_ARGUMENTS: [&str; 8] = [
    "source",
    "version",
    "providers",
    "count",
    "for_each",
    "depends_on",
    "lifecycle",
    "locals",
];

pub fn is_configuration(path: &str) -> bool {
    path.ends_with(".tf") || path.ends_with(".tofu")
}
