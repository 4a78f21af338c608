//! `INSERT`, `UPDATE`, `DELETE` and `MERGE`.

use sqlparser::ast::{
    Assignment, AssignmentTarget, ConflictTarget, Delete, FromTable, Insert, Merge, MergeAction,
    MergeInsertKind, MergeUpdateKind, ObjectName, OnConflictAction, OnInsert, SelectItem,
    Statement, TableObject, Update, UpdateTableFromKind,
};

use super::expressions::Clause;
use super::parse::{parse, tokens_of};
use super::{Cursor, Lower};
use crate::sql::model::{FrameId, Relation, RelationId, Use};

impl<'a> Lower<'a> {
    /// A query or a change, whose result leaves the database. Returns whether it parsed.
    pub(super) fn data_statement(&mut self, cursor: Cursor<'a>, outer: Option<FrameId>) -> bool {
        let result = self.rows(cursor, outer);
        if let Some(result) = result.filter(|_| outer.is_none()) {
            let start = self.span(cursor.range().start);
            self.out.model.results.push((start, result));
        }
        result.is_some()
    }

    /// Parses and lowers a statement that may give rows.
    pub(super) fn rows(
        &mut self,
        cursor: Cursor<'a>,
        outer: Option<FrameId>,
    ) -> Option<RelationId> {
        let skipped = outer.map_or(Vec::new(), |frame| self.receiving_variables(cursor, frame));
        let statement = parse(cursor, &skipped, |parser| parser.parse_statement())?;
        Some(self.change(&statement, outer))
    }

    pub(super) fn change(&mut self, statement: &Statement, outer: Option<FrameId>) -> RelationId {
        let frame = self.inner_frame(outer);
        let returning = match statement {
            Statement::Query(query) => return self.query(query, outer),
            Statement::Insert(insert) => self.insert(insert, frame),
            Statement::Update(update) => self.update(update, frame),
            Statement::Delete(delete) => self.delete(delete, frame),
            Statement::Merge(merge) => self.merge(merge, frame),
            _ => {
                self.is_partial = true;
                None
            }
        };
        self.projection(returning.unwrap_or_default(), frame)
    }

    fn insert<'s>(&mut self, insert: &'s Insert, frame: FrameId) -> Option<&'s [SelectItem]> {
        self.is_partial |= insert.output.is_some() || insert.partitioned.is_some();
        let TableObject::TableName(name) = &insert.table else {
            self.is_partial = true;
            return None;
        };
        let source = self.table(&tokens_of(name));
        let table = source.relation;
        self.frame(frame).row = Some(table);
        match &insert.table_alias {
            Some(alias) => self.alias(frame, &alias.alias, table),
            None => self.frame(frame).sources.push(source),
        }
        self.targets(&insert.columns, table, frame);
        if let Some(query) = &insert.source {
            let outer = self.frame(frame).parent;
            self.query(query, outer);
        }
        self.assignments(&insert.assignments, table, frame);
        let upsert = self.inner_frame(Some(frame));
        self.built_in_source(upsert, "excluded", table);
        if let Some(alias) = insert
            .insert_alias
            .as_ref()
            .and_then(|it| it.row_alias.0.last()?.as_ident())
        {
            self.alias(upsert, alias, table);
        }
        match &insert.on {
            Some(OnInsert::DuplicateKeyUpdate(assignments)) => {
                self.assignments(assignments, table, upsert)
            }
            Some(OnInsert::OnConflict(conflict)) => {
                match &conflict.conflict_target {
                    Some(ConflictTarget::Columns { columns, predicate }) => {
                        columns
                            .iter()
                            .for_each(|column| _ = self.column_of(table, column));
                        self.exprs(predicate, Clause::plain(frame));
                    }
                    Some(ConflictTarget::OnConstraint(name)) => _ = self.schema(&tokens_of(name)),
                    None => {}
                }
                if let OnConflictAction::DoUpdate(update) = &conflict.action {
                    self.assignments(&update.assignments, table, upsert);
                    self.exprs(&update.selection, Clause::plain(upsert));
                }
            }
            Some(_) => self.is_partial = true,
            None => {}
        }
        insert.returning.as_deref()
    }

    /// Columns that are written to, which only `table` can have.
    fn targets(&mut self, names: &[ObjectName], table: RelationId, frame: FrameId) {
        for name in names {
            match tokens_of(name)[..] {
                [only] => self.refer(only, Use::Of(table)),
                ref path => self.column(path, Clause::plain(frame)),
            };
        }
    }

    fn assignments(&mut self, assignments: &[Assignment], table: RelationId, frame: FrameId) {
        for assignment in assignments {
            let names = match &assignment.target {
                AssignmentTarget::ColumnName(name) => std::slice::from_ref(name),
                AssignmentTarget::Tuple(names) => names,
            };
            self.targets(names, table, frame);
            self.expr(&assignment.value, Clause::plain(frame));
        }
    }

    fn update<'s>(&mut self, update: &'s Update, frame: FrameId) -> Option<&'s [SelectItem]> {
        self.is_partial |= update.output.is_some();
        self.bring_in(frame, std::slice::from_ref(&update.table));
        let mut table = self.frame(frame).row?;
        if let Some(UpdateTableFromKind::BeforeSet(from) | UpdateTableFromKind::AfterSet(from)) =
            &update.from
        {
            self.bring_in(frame, from);
        }
        // In `UPDATE t ... FROM task t`, the first `t` is no table.
        if let [first, rest @ ..] = &self.frame(frame).sources[..]
            && rest.iter().any(|other| other.name == first.name)
        {
            table = self.relation(Relation::Opaque);
        }
        self.assignments(&update.assignments, table, frame);
        let keys = update.order_by.iter().map(|key| &key.expr);
        self.exprs(
            keys.chain(&update.selection).chain(&update.limit),
            Clause::plain(frame),
        );
        update.returning.as_deref()
    }

    fn delete<'s>(&mut self, delete: &'s Delete, frame: FrameId) -> Option<&'s [SelectItem]> {
        self.is_partial |= delete.output.is_some();
        let (FromTable::WithFromKeyword(from) | FromTable::WithoutKeyword(from)) = &delete.from;
        self.bring_in(frame, from);
        self.bring_in(frame, delete.using.as_deref().unwrap_or_default());
        for name in &delete.tables {
            self.qualifier(frame, &tokens_of(name));
        }
        let keys = delete.order_by.iter().map(|key| &key.expr);
        self.exprs(
            keys.chain(&delete.selection).chain(&delete.limit),
            Clause::plain(frame),
        );
        delete.returning.as_deref()
    }

    fn merge<'s>(&mut self, merge: &'s Merge, frame: FrameId) -> Option<&'s [SelectItem]> {
        self.is_partial |= merge.output.is_some();
        let mut conditions = Vec::new();
        let table = self.factor(frame, &merge.table, &mut conditions);
        let source = self.factor(frame, &merge.source, &mut conditions);
        self.is_partial |= !conditions.is_empty();
        self.frame(frame).row = Some(self.beside(Some(table), source));
        // A row that matched nothing has only the source's columns.
        let unmatched = self.inner_frame(Some(frame));
        self.frame(unmatched).row = Some(source);
        self.expr(&merge.on, Clause::plain(frame));
        for clause in &merge.clauses {
            let mut sight = frame;
            match &clause.action {
                MergeAction::Insert(insert) => {
                    sight = unmatched;
                    self.targets(&insert.columns, table, frame);
                    match &insert.kind {
                        MergeInsertKind::Values(values) => {
                            let values = values.rows.iter().flat_map(|row| &row.content);
                            self.exprs(
                                values.chain(&insert.insert_predicate),
                                Clause::plain(sight),
                            );
                        }
                        _ => self.is_partial = true,
                    }
                }
                MergeAction::Update(update) => {
                    self.exprs(
                        update
                            .update_predicate
                            .iter()
                            .chain(&update.delete_predicate),
                        Clause::plain(frame),
                    );
                    match &update.kind {
                        MergeUpdateKind::Set(assignments) => {
                            self.assignments(assignments, table, frame)
                        }
                        MergeUpdateKind::Wildcard => self.is_partial = true,
                    }
                }
                MergeAction::Delete { .. } | MergeAction::DoNothing { .. } => {}
            }
            self.exprs(&clause.predicate, Clause::plain(sight));
        }
        None
    }

    /// The same as [`Self::rows`], for a query that is part of a definition.
    pub(super) fn inner_query(&mut self, cursor: Cursor<'a>, outer: Option<FrameId>) -> RelationId {
        let was_partial = std::mem::take(&mut self.is_partial);
        let result = self.rows(cursor, outer);
        let is_partial = std::mem::replace(&mut self.is_partial, was_partial);
        self.settle(cursor, result.is_some() && !is_partial);
        result.unwrap_or_else(|| self.relation(Relation::Opaque))
    }
}
