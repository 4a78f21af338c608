//! `CREATE TABLE`, `CREATE VIEW` and `ALTER TABLE`.

use recut_index::facts::{DeclId, Kind, ScopeId, ScopeKind};
use recut_model::Span;

use super::{Cursor, Lower};
use crate::sql::lexer::Lexeme;
use crate::sql::model::{
    ALTERATION, COLUMN, CONSTRAINT, FrameId, OBJECT, Output, Owner, Relation, RelationId, Source,
    TABLE, Table, Use,
};

/// Actions of `ALTER TABLE` that name no table and no column.
const SETTINGS: &str = "auto_increment charset cluster convert default disable enable engine force no owner replica reset validate";

/// The table whose columns and constraints are being read.
#[derive(Clone, Copy)]
struct Subject {
    owner: Option<Owner>,
    scope: ScopeId,
    relation: RelationId,
    frame: FrameId,
}

/// Whether an element of a table is a constraint. `key` and `index` can also name a column.
fn is_constraint(item: Cursor) -> bool {
    let lists_names =
        |at| item.then(at, "(") && item.peek(at + 1).is_some_and(|t| t.is_name() || t.is("("));
    item.at("constraint primary foreign unique check")
        || (item.at("exclude") && item.then(1, "using ("))
        || (item.at("fulltext spatial") && item.then(1, "key index"))
        || (item.at("key index fulltext spatial")
            && (lists_names(1)
                || (lists_names(2) && !item.then(1, "check as"))
                || item.then(2, "using")))
}

impl<'a> Lower<'a> {
    pub(super) fn define_table(
        &mut self,
        path: &[usize],
        kind: Kind,
        relation: RelationId,
    ) -> Option<DeclId> {
        let (&last, prefix) = path.split_last()?;
        let schema = self.schema(prefix).or(self.current_schema.clone());
        let decl = self.declare(ScopeId::FILE, last, kind)?;
        self.out
            .model
            .tables
            .insert(decl, Table { schema, relation });
        Some(decl)
    }

    /// From the name on.
    pub(super) fn create_table(
        &mut self,
        mut cursor: Cursor<'a>,
        kind: Kind,
        outer: Option<FrameId>,
    ) {
        cursor.eat_existence_test();
        let (path, relation) = (cursor.path(), self.relation(Relation::Opaque));
        let decl = self.define_table(&path, kind, relation);
        if let (Some(decl), Some(last)) = (decl, cursor.range().last()) {
            self.out.facts[decl].extent.end = self.span(last).end;
        }
        if cursor.at("using") {
            return self.unparsed(cursor);
        }
        let source = Source {
            name: decl.map_or("".into(), |decl| self.out.facts[decl].name.clone()),
            schema: None,
            relation,
            meaning: decl.map_or(Use::Unparsed, Use::Declared),
        };
        let subject = Subject {
            owner: decl.map(Owner::Created),
            scope: self.out.facts.new_scope(ScopeKind::Members, None, decl),
            relation,
            frame: self.frame_of(source, None),
        };
        let mut outputs = Vec::new();
        let is_query = |cursor: &Cursor| cursor.at("(") && cursor.then(1, "select with");
        let elements = if is_query(&cursor) {
            None
        } else {
            cursor.group()
        };
        let inherits = cursor.at("partition of");
        for item in elements.into_iter().flat_map(Cursor::items) {
            outputs.extend(self.element(item, subject));
        }
        let mut options = cursor.until("as select");
        self.table_options(&mut options, subject, &mut outputs);
        cursor.eat("as");
        if !cursor.is_done() {
            let result = self.inner_query(
                cursor.without_last_clause("with", "data no check cascaded local"),
                outer,
            );
            // A list of bare names replaces the query's.
            if outputs.is_empty()
                || elements.is_some_and(|list| list.items().any(|item| item.peek(1).is_some()))
            {
                outputs.push(Output::All(result));
            }
        }
        if outputs.is_empty() && inherits {
            outputs.push(Output::All(self.relation(Relation::Opaque)));
        }
        self.out.model.relations[relation.0] = Relation::Definition(outputs);
    }

    fn table_options(
        &mut self,
        cursor: &mut Cursor<'a>,
        subject: Subject,
        outputs: &mut Vec<Output>,
    ) {
        while !cursor.is_done() {
            if cursor.eat_phrase("partition of") || cursor.eat("like") {
                outputs.push(Output::All(self.table(&cursor.path()).relation));
                cursor
                    .group()
                    .into_iter()
                    .for_each(|overrides| self.unparsed(overrides));
            } else if cursor.eat("inherits") {
                for mut parent in cursor.group().into_iter().flat_map(Cursor::items) {
                    outputs.push(Output::All(self.table(&parent.path()).relation));
                }
            } else if cursor.eat_phrase("partition by") {
                self.all_inert(cursor.until("("));
                cursor
                    .group()
                    .into_iter()
                    .for_each(|keys| self.expression(keys, subject.frame));
            } else if cursor.eat("with") {
                cursor
                    .group()
                    .into_iter()
                    .for_each(|settings| self.all_inert(settings));
            } else if let Some(inside) = cursor.group() {
                self.unparsed(inside);
            } else if cursor.at("order cluster") {
                return self.unparsed(*cursor);
            } else if let Some(index) = cursor.advance() {
                self.inert(index);
            }
        }
    }

    fn element(&mut self, mut item: Cursor<'a>, subject: Subject) -> Option<Output> {
        if item.eat("like") {
            let copied = self.table(&item.path()).relation;
            self.all_inert(item);
            return Some(Output::All(copied));
        }
        if is_constraint(item) {
            self.constraints(item, subject, true);
            return None;
        }
        let column = self.new_column(item.advance()?, subject);
        if let (Some(column), Some(last)) = (column, item.range().last()) {
            self.out.facts[column].extent.end = self.span(last).end;
        }
        self.constraints(item, subject, false);
        Some(column.map_or_else(
            || Output::All(self.relation(Relation::Opaque)),
            Output::Declared,
        ))
    }

    fn new_column(&mut self, index: usize, subject: Subject) -> Option<DeclId> {
        let Some(owner) = subject.owner else {
            // The table's name is filled in later, so this may be anyone's column.
            self.refer(index, Use::Unparsed);
            return None;
        };
        let column = self.declare(subject.scope, index, COLUMN)?;
        self.out.model.columns.insert(column, owner);
        Some(column)
    }

    /// A column's type and constraints, or a constraint of the table, whose parentheses list columns.
    fn constraints(&mut self, mut cursor: Cursor<'a>, subject: Subject, lists_columns: bool) {
        if !lists_columns
            && cursor
                .peek(0)
                .is_some_and(|t| t.is_name() && !super::parse::is_keyword(t.text))
        {
            self.table(&cursor.path());
        }
        while !cursor.is_done() {
            if cursor.eat("constraint") && !cursor.at("primary foreign unique check") {
                cursor
                    .advance()
                    .and_then(|name| self.declare(self.locals, name, CONSTRAINT));
            } else if cursor.eat("references") {
                let other = self.table(&cursor.path()).relation;
                cursor
                    .group()
                    .into_iter()
                    .for_each(|list| self.column_list(list, other));
            } else if cursor.at("check as default where") && cursor.then(1, "(") {
                cursor.advance();
                cursor
                    .group()
                    .into_iter()
                    .for_each(|it| self.expression(it, subject.frame));
            } else if cursor.eat("after") {
                cursor
                    .advance()
                    .and_then(|index| self.refer(index, Use::Of(subject.relation)));
            } else if cursor.eat("with") && cursor.at("(") {
                cursor
                    .group()
                    .into_iter()
                    .for_each(|settings| self.all_inert(settings));
            } else if let Some(inside) = cursor.group() {
                match lists_columns {
                    true => self.index_keys(inside, subject.frame),
                    false => self.all_inert(inside),
                }
            } else if let Some(index) = cursor.advance() {
                self.inert(index);
            }
        }
    }

    pub(super) fn column_list(&mut self, list: Cursor<'a>, relation: RelationId) {
        for mut item in list.items() {
            item.advance()
                .and_then(|index| self.refer(index, Use::Of(relation)));
        }
    }

    /// Each key is a column or an expression, then a length, a collation, an order or an operator.
    pub(super) fn index_keys(&mut self, keys: Cursor<'a>, frame: FrameId) {
        for mut key in keys.items() {
            let has_length = key.then(1, "(")
                && key.then(3, ")")
                && key.peek(2).is_some_and(|t| t.lexeme == Lexeme::Number);
            if has_length
                || key.peek(1).is_none_or(|next| next.lexeme == Lexeme::Word)
                    && !key.at("case not")
                    && !key.then(1, "is")
            {
                let clause = super::expressions::Clause::plain(frame);
                self.column(key.advance().as_slice(), clause);
            } else {
                self.expression(key.until("asc desc nulls with"), frame);
            }
            self.all_inert(key);
        }
    }

    /// From the name on.
    pub(super) fn alter_table(&mut self, mut cursor: Cursor<'a>) {
        cursor.eat_existence_test();
        cursor.eat("only");
        let source = self.table(&cursor.path());
        let at = Span::at(self.span(cursor.range().start - 1).start);
        let holder = self
            .out
            .facts
            .declare_in(self.locals, &source.name, at, ALTERATION);
        let subject = Subject {
            owner: match source.meaning {
                Use::Same(reference) => Some(Owner::Altered(reference)),
                _ => None,
            },
            scope: self
                .out
                .facts
                .new_scope(ScopeKind::Members, None, Some(holder)),
            relation: source.relation,
            frame: self.frame_of(source.clone(), None),
        };
        for action in cursor.items() {
            self.alteration(action, subject, &source);
        }
    }

    fn alteration(&mut self, mut action: Cursor<'a>, subject: Subject, table: &Source) {
        let whole = action;
        let Some(verb) = action.advance().map(|index| self.tokens[index]) else {
            return;
        };
        let names_column =
            action.eat("column") || !action.at("constraint index key primary foreign check to as");
        action.eat_existence_test();
        let existing = |lower: &mut Self, action: &mut Cursor| {
            action
                .advance()
                .and_then(|index| lower.refer(index, Use::Of(subject.relation)));
        };
        match verb.text.to_lowercase().as_str() {
            "add" => action
                .group()
                .unwrap_or(action)
                .items()
                .for_each(|item| _ = self.element(item, subject)),
            "rename" if action.eat("to as") => self.rename_table(&action.path(), table),
            "rename" | "change" if names_column => {
                existing(self, &mut action);
                action.eat("to");
                self.element(action, subject);
            }
            "drop" | "alter" | "modify" if names_column => {
                existing(self, &mut action);
                self.constraints(action.until("using"), subject, false);
                if action.eat("using") {
                    self.expression(action, subject.frame);
                }
            }
            "rename" if action.eat("constraint") => {
                self.all_inert(action.until("to"));
                action
                    .range()
                    .last()
                    .and_then(|name| self.declare(self.locals, name, OBJECT));
            }
            "drop" | "alter" | "rename" | "set" => self.all_inert(whole),
            "attach" | "detach" | "inherit" => {
                action.eat("partition");
                let other = self.table(&action.path()).relation;
                let at = Some(self.span(whole.range().start)).filter(|_| !verb.is("detach"));
                self.out
                    .model
                    .attachments
                    .extend(at.map(|at| (at, subject.relation, other)));
            }
            _ if verb.is(SETTINGS) && !whole.has("inherit") => self.all_inert(whole),
            _ => self.unparsed(whole),
        }
    }

    /// The new name is a table with the old one's columns.
    pub(super) fn rename_table(&mut self, path: &[usize], old: &Source) {
        let relation = self.relation(Relation::Definition(vec![Output::All(old.relation)]));
        let decl = self.define_table(path, TABLE, relation);
        if let Some(table) = decl.and_then(|decl| self.out.model.tables.get_mut(&decl)) {
            table.schema = old.schema.clone().or(table.schema.take());
        }
    }
}
