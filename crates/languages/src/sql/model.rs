//! What one file's SQL says beyond the common facts: where each name is to be looked up.

use std::sync::LazyLock;

use recut_index::facts::{DeclId, Kind, Name, RefId, RefKind};
use recut_index::{FileId, Program, RefRef};
use recut_model::Span;
use rustc_hash::{FxHashMap, FxHashSet};

pub const TABLE: Kind = Kind::Other("table");
pub const VIEW: Kind = Kind::Other("view");
pub const COLUMN: Kind = Kind::Other("column");
pub const COLUMN_ALIAS: Kind = Kind::Other("column alias");
pub const TABLE_ALIAS: Kind = Kind::Other("table alias");
pub const COMMON_TABLE: Kind = Kind::Other("common table expression");
/// An index, a sequence or a type: it shares a namespace with tables.
pub const OBJECT: Kind = Kind::Other("schema object");
pub const CONSTRAINT: Kind = Kind::Other("constraint");
/// Owns the columns that `ALTER TABLE` adds, so that `table.column` finds them.
pub const ALTERATION: Kind = Kind::Other("alteration");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RelationId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameId(pub usize);

#[derive(Clone, Debug)]
pub enum Relation {
    /// The table or view that this reference means.
    Named(RefId),
    /// A table's definition, in which namesakes are one column.
    Definition(Vec<Output>),
    /// A query's result.
    Result(Vec<Output>),
    Join(Join),
    /// `NEW` or `OLD` in the trigger function of this name.
    TriggerRow(Name),
    /// What the function of this name returns.
    Returned(Name),
    /// Its columns are none of the repository's.
    Outside,
    /// It may have any column.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct Join {
    pub left: RelationId,
    pub right: RelationId,
    pub using: Vec<Name>,
    /// The keyword, if it is a `NATURAL` join.
    pub natural: Option<Span>,
}

#[derive(Clone, Copy, Debug)]
pub enum Output {
    Declared(DeclId),
    /// It has the name of the column that it shows.
    Column(RefId),
    /// `*`.
    All(RelationId),
    Nameless,
}

/// The names that a query's expressions see.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub parent: Option<FrameId>,
    /// Whose columns need no qualifier.
    pub row: Option<RelationId>,
    pub sources: Vec<Source>,
    /// The query's own result, whose aliases some clauses see.
    pub result: Option<RelationId>,
    pub variables: Vec<DeclId>,
    /// A column hides a variable here. Elsewhere, engines disagree on which wins.
    pub variables_yield: bool,
}

/// Something that can qualify a column.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: Name,
    pub schema: Option<Name>,
    pub relation: RelationId,
    /// What the qualifier means.
    pub meaning: Use,
}

/// How a clause ranks a query's aliases against its tables' columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aliases {
    Hidden,
    AfterColumns,
    /// Engines disagree, as they do in `HAVING`.
    Level,
    First,
}

/// Where a reference is looked up.
#[derive(Clone, Debug)]
pub enum Use {
    Table {
        schema: Option<Name>,
        /// The schema that the script last chose.
        current: Option<Name>,
    },
    /// A column of this relation.
    Of(RelationId),
    Bare(FrameId, Aliases),
    Declared(DeclId),
    /// Means what this reference does.
    Same(RefId),
    /// `NEW`, `OLD` or `excluded`.
    BuiltIn,
    Unparsed,
}

#[derive(Clone, Debug)]
pub struct Table {
    pub schema: Option<Name>,
    pub relation: RelationId,
}

#[derive(Default)]
pub struct Model {
    pub relations: Vec<Relation>,
    pub frames: Vec<Frame>,
    /// By the number in [`RefKind::Custom`].
    pub uses: Vec<Use>,
    pub tables: FxHashMap<DeclId, Table>,
    /// The relation, named or defined, that each declared column belongs to.
    pub columns: FxHashMap<DeclId, Owner>,
    /// Each function, and the rows that it returns.
    pub functions: Vec<(Name, RelationId)>,
    /// Each trigger's function and table.
    pub triggers: Vec<(Name, RefId)>,
    /// Tables that are made partition and parent, and so must have the same columns.
    pub attachments: Vec<(Span, RelationId, RelationId)>,
    /// The results that leave the database, each with the place that asks for it.
    pub results: Vec<(Span, RelationId)>,
    /// Whole rows used as values, whose column names may become keys.
    pub whole_rows: Vec<(RefId, RelationId)>,
    /// The opening quote of each quoted name, by the name's offset.
    pub quotes: FxHashMap<u32, char>,
    /// The names of placeholders.
    pub binds: FxHashSet<Name>,
    /// Names that text which wasn't parsed may define as `name AS (...)`.
    pub loose_tables: FxHashSet<Name>,
    /// A host's strings that aren't statements, joined and unescaped, in order.
    pub fragments: Vec<(Span, String)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Owner {
    Created(DeclId),
    Altered(RefId),
}

pub fn model<'s>(program: &Program<'s>, file: FileId) -> &'s Model {
    static EMPTY: LazyLock<Model> = LazyLock::new(Model::default);
    program.facts(file).extra().unwrap_or(&EMPTY)
}

pub fn use_of<'s>(program: &Program<'s>, reference: RefRef) -> &'s Use {
    match program.reference(reference).kind {
        RefKind::Custom(index) => &model(program, reference.file).uses[index as usize],
        _ => &Use::Unparsed,
    }
}
