//! `SELECT`, `WITH` and set operations.

use sqlparser::ast::{
    Distinct, Expr, GroupByExpr, LimitClause, NamedWindowExpr, OrderByKind, Query, Select,
    SelectItem, SelectItemQualifiedWildcardKind, SetExpr, With,
};

use super::Lower;
use super::expressions::Clause;
use super::parse::{token_of, tokens_of};
use crate::sql::model::{
    Aliases, COLUMN_ALIAS, COMMON_TABLE, FrameId, Output, Relation, RelationId,
};

impl Lower<'_> {
    /// Lowers a query inside `outer`, and gives its result.
    pub(super) fn query(&mut self, query: &Query, outer: Option<FrameId>) -> RelationId {
        let in_sight = self.common_tables.len();
        if let Some(with) = &query.with {
            self.with(with, outer);
        }
        let (result, frame) = self.set_expr(&query.body, outer);
        match query.order_by.as_ref().map(|order| &order.kind) {
            Some(OrderByKind::Expressions(keys)) => {
                keys.iter().for_each(|key| self.sort_key(&key.expr, frame));
            }
            Some(OrderByKind::All(_)) | None => {}
        }
        let clause = Clause::plain(self.inner_frame(outer));
        match &query.limit_clause {
            Some(LimitClause::LimitOffset { limit, offset, .. }) => {
                self.exprs(
                    limit.iter().chain(offset.iter().map(|it| &it.value)),
                    clause,
                );
            }
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => {
                self.exprs([offset, limit], clause)
            }
            None => {}
        }
        for locked in query.locks.iter().filter_map(|lock| lock.of.as_ref()) {
            self.qualifier(frame, &tokens_of(locked));
        }
        self.is_partial |= !query.pipe_operators.is_empty() || query.settings.is_some();
        self.common_tables.truncate(in_sight);
        result
    }

    /// A key that is just a name means the result's column of that name, if there is one.
    fn sort_key(&mut self, key: &Expr, frame: FrameId) {
        let aliases = match key {
            Expr::Identifier(_) => Aliases::First,
            Expr::Nested(inner) => return self.sort_key(inner, frame),
            Expr::Collate { .. } => Aliases::Level,
            _ => Aliases::AfterColumns,
        };
        self.expr(key, Clause { frame, aliases });
    }

    fn with(&mut self, with: &With, outer: Option<FrameId>) {
        for table in &with.cte_tables {
            let name = token_of(&table.alias.name);
            let decl = name.and_then(|index| self.declare(self.locals, index, COMMON_TABLE));
            let relation = self.relation(Relation::Opaque);
            let entry = decl.map(|decl| (self.out.facts[decl].name.clone(), decl, relation));
            if with.recursive {
                self.common_tables.extend(entry.clone());
            } else if matches!(*table.query.body, SetExpr::SetOperation { .. }) {
                // SQLite lets it recur without the keyword.
                let name = entry.iter().map(|(name, ..)| name.clone());
                self.out.model.loose_tables.extend(name);
            }
            let result = self.query(&table.query, outer);
            let result = self.relabelled(result, &table.alias);
            self.out.model.relations[relation.0] = Relation::Result(vec![Output::All(result)]);
            self.common_tables.extend(entry);
        }
    }

    /// Gives the result, and the frame that `ORDER BY` sees.
    fn set_expr(&mut self, body: &SetExpr, outer: Option<FrameId>) -> (RelationId, FrameId) {
        let result = match body {
            SetExpr::Select(select) => return self.select(select, outer),
            SetExpr::Query(query) => self.query(query, outer),
            SetExpr::SetOperation { left, right, .. } => {
                let (first, _) = self.set_expr(left, outer);
                let (_, later) = self.set_expr(right, outer);
                // SQLite also sorts by the names in later branches.
                let frame = self.inner_frame(Some(later));
                self.frame(frame).row = Some(first);
                return (first, frame);
            }
            SetExpr::Values(values) => {
                let clause = Clause::plain(self.inner_frame(outer));
                self.exprs(values.rows.iter().flat_map(|row| &row.content), clause);
                self.relation(Relation::Outside)
            }
            SetExpr::Insert(it)
            | SetExpr::Update(it)
            | SetExpr::Delete(it)
            | SetExpr::Merge(it) => self.change(it, outer),
            SetExpr::Table(table) => {
                let parts = table.schema_name.iter().chain(&table.table_name);
                let path: Vec<_> = parts.filter_map(token_of).collect();
                self.is_partial |= path.is_empty();
                self.table(&path).relation
            }
        };
        let frame = self.inner_frame(outer);
        self.frame(frame).row = Some(result);
        (result, frame)
    }

    fn select(&mut self, select: &Select, outer: Option<FrameId>) -> (RelationId, FrameId) {
        let frame = self.inner_frame(outer);
        self.bring_in(frame, &select.from);
        let result = self.projection(&select.projection, frame);
        self.frame(frame).result = Some(result);
        let with = |aliases| Clause { frame, aliases };
        if let Some(Distinct::On(keys)) = &select.distinct {
            keys.iter().for_each(|key| self.sort_key(key, frame));
        }
        self.exprs(&select.selection, with(Aliases::AfterColumns));
        if let GroupByExpr::Expressions(keys, _) = &select.group_by {
            self.exprs(keys, with(Aliases::AfterColumns));
        }
        self.exprs(
            select.having.iter().chain(&select.qualify),
            with(Aliases::Level),
        );
        for window in &select.named_window {
            self.inert_ident(&window.0);
            match &window.1 {
                NamedWindowExpr::NamedWindow(name) => self.inert_ident(name),
                NamedWindowExpr::WindowSpec(spec) => self.window(spec, Clause::plain(frame)),
            }
        }
        self.is_partial |= select.into.is_some()
            || select.exclude.is_some()
            || select.prewhere.is_some()
            || !select.lateral_views.is_empty()
            || !select.connect_by.is_empty()
            || !select.cluster_by.is_empty()
            || !select.distribute_by.is_empty()
            || !select.sort_by.is_empty();
        if let Some([Expr::Identifier(name)]) = select.into.as_ref().map(|into| &into.targets[..]) {
            self.define_table(token_of(name).as_slice(), crate::sql::model::TABLE, result);
        }
        (result, frame)
    }

    pub(super) fn projection(&mut self, items: &[SelectItem], frame: FrameId) -> RelationId {
        let outputs = items
            .iter()
            .map(|item| self.output(item, frame).unwrap_or(Output::Nameless));
        let result = Relation::Result(outputs.collect());
        self.relation(result)
    }

    fn output(&mut self, item: &SelectItem, frame: FrameId) -> Option<Output> {
        let clause = Clause::plain(frame);
        let (all, options) = match item {
            SelectItem::UnnamedExpr(expr) => return self.unnamed_output(expr, clause),
            SelectItem::ExprWithAlias { expr, alias } => {
                self.expr(expr, clause);
                let decl = self.declare(self.locals, token_of(alias)?, COLUMN_ALIAS);
                return decl.map(Output::Declared);
            }
            SelectItem::Wildcard(options) => (self.frame(frame).row, options),
            SelectItem::QualifiedWildcard(
                SelectItemQualifiedWildcardKind::ObjectName(name),
                options,
            ) => (Some(self.qualifier(frame, &tokens_of(name))), options),
            _ => {
                self.is_partial = true;
                return Some(Output::All(self.relation(Relation::Opaque)));
            }
        };
        let is_plain = options.to_string().is_empty();
        self.is_partial |= !is_plain;
        let all = all.filter(|_| is_plain);
        Some(Output::All(
            all.unwrap_or_else(|| self.relation(Relation::Opaque)),
        ))
    }

    fn unnamed_output(&mut self, expr: &Expr, clause: Clause) -> Option<Output> {
        if let Expr::Identifier(ident) = expr
            && token_of(ident).is_some_and(|index| self.is_hole(index))
        {
            return Some(Output::All(self.relation(Relation::Opaque)));
        }
        self.expr(expr, clause).map(Output::Column)
    }

    fn is_hole(&self, index: usize) -> bool {
        let token = &self.tokens[index];
        token.lexeme == crate::sql::lexer::Lexeme::Hole || token.text == "%s"
    }
}
