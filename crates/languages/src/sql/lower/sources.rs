//! `FROM`: tables, aliases and joins, and the qualifiers that name them.

use recut_index::facts::RefId;
use sqlparser::ast::{
    Expr, Ident, JoinConstraint, JoinOperator, TableAlias, TableFactor, TableWithJoins,
};

use super::Lower;
use super::expressions::Clause;
use super::parse::{token_of, tokens_of};
use crate::sql::model::{
    COLUMN_ALIAS, FrameId, Join, Output, Relation, RelationId, Source, TABLE_ALIAS, Use,
};

/// Functions whose rows have columns of their own, never a table's.
const ROW_MAKERS: &str = "\
    generate_series generate_subscripts json_array_elements json_array_elements_text json_each \
    json_each_text json_tree jsonb_array_elements jsonb_array_elements_text jsonb_each \
    jsonb_each_text pragma_table_info regexp_matches regexp_split_to_table string_to_table";

fn constraint(operator: &JoinOperator) -> Option<&JoinConstraint> {
    use JoinOperator::*;
    match operator {
        Join(it) | Inner(it) | Left(it) | LeftOuter(it) | Right(it) | RightOuter(it)
        | FullOuter(it) | CrossJoin(it) | StraightJoin(it) => Some(it),
        _ => None,
    }
}

impl Lower<'_> {
    /// Records a use of a table or a view, and gives it as a source under its own name.
    pub(super) fn table(&mut self, path: &[usize]) -> Source {
        let mut source = Source {
            name: "".into(),
            schema: None,
            relation: self.relation(Relation::Opaque),
            meaning: Use::Unparsed,
        };
        let Some((&last, prefix)) = path.split_last() else {
            return source;
        };
        source.name = self.name(last);
        source.schema = self.schema(prefix);
        let mut common = self.common_tables.iter().rev();
        if let Some(&(_, decl, relation)) =
            common.find(|(name, ..)| prefix.is_empty() && *name == source.name)
        {
            self.refer(last, Use::Declared(decl));
            (source.relation, source.meaning) = (relation, Use::Declared(decl));
            return source;
        }
        let (schema, current) = (source.schema.clone(), self.current_schema.clone());
        if let Some(reference) = self.refer(last, Use::Table { schema, current }) {
            self.out.model.relations[source.relation.0] = Relation::Named(reference);
            source.meaning = Use::Same(reference);
        }
        source
    }

    /// The schema that a name's prefix gives, unless it is filled in later.
    pub(super) fn schema(&mut self, prefix: &[usize]) -> Option<recut_index::facts::Name> {
        prefix.iter().for_each(|&index| self.inert(index));
        let written = prefix.last().filter(|&&index| self.is_written(index));
        written.map(|&index| self.name(index))
    }

    /// A frame in which one table is in sight.
    pub(super) fn frame_of(&mut self, source: Source, outer: Option<FrameId>) -> FrameId {
        let frame = self.inner_frame(outer);
        self.frame(frame).row = Some(source.relation);
        self.frame(frame).sources.push(source);
        frame
    }

    /// Lets `name` qualify the columns of `relation`, as `NEW` does.
    pub(super) fn built_in_source(&mut self, frame: FrameId, name: &str, relation: RelationId) {
        self.frame(frame).sources.push(Source {
            name: name.into(),
            schema: None,
            relation,
            meaning: Use::BuiltIn,
        });
    }

    /// The source that a qualifier names, if exactly one of the nearest frame's has the name.
    pub(super) fn find_source(&self, frame: FrameId, path: &[usize]) -> Option<Source> {
        let (&last, prefix) = path.split_last()?;
        let (name, schema) = (
            self.name(last),
            prefix.last().map(|&index| self.name(index)),
        );
        let frames = &self.out.model.frames;
        let fits = |source: &&Source| {
            source.name == name
                && (schema.is_none() || source.schema.is_none() || source.schema == schema)
        };
        let chain = std::iter::successors(Some(frame), |id| frames[id.0].parent);
        let mut candidates =
            chain.map(|id| frames[id.0].sources.iter().filter(fits).collect::<Vec<_>>());
        match candidates.find(|all| !all.is_empty())?[..] {
            [only] => Some(only.clone()),
            _ => None,
        }
    }

    /// Records a qualifier, and gives the relation that it names.
    pub(super) fn qualifier(&mut self, frame: FrameId, path: &[usize]) -> RelationId {
        let source = self.find_source(frame, path);
        let (Some(source), Some((&last, prefix))) = (source, path.split_last()) else {
            path.iter()
                .for_each(|&index| _ = self.refer(index, Use::Unparsed));
            return self.relation(Relation::Opaque);
        };
        self.schema(prefix);
        self.refer(last, source.meaning);
        source.relation
    }

    pub(super) fn column_of(&mut self, relation: RelationId, ident: &Ident) -> Option<RefId> {
        self.refer(token_of(ident)?, Use::Of(relation))
    }

    /// Adds tables to a frame.
    pub(super) fn bring_in(&mut self, frame: FrameId, tables: &[TableWithJoins]) {
        let mut conditions = Vec::new();
        for table in tables {
            let before = self.frame(frame).row;
            let joined = self.joined(frame, table, &mut conditions);
            self.frame(frame).row = Some(self.beside(before, joined));
        }
        // A condition sees its own join first. SQLite lets it see later tables too.
        for (row, condition) in conditions {
            let near = self.inner_frame(Some(frame));
            self.frame(near).row = Some(row);
            self.expr(condition, Clause::plain(near));
        }
    }

    pub(super) fn beside(&mut self, left: Option<RelationId>, right: RelationId) -> RelationId {
        let Some(left) = left else { return right };
        self.relation(Relation::Join(Join {
            left,
            right,
            using: Vec::new(),
            natural: None,
        }))
    }

    fn joined<'q>(
        &mut self,
        frame: FrameId,
        table: &'q TableWithJoins,
        conditions: &mut Vec<(RelationId, &'q Expr)>,
    ) -> RelationId {
        let before = self.frame(frame).row;
        let mut left = self.factor(frame, &table.relation, conditions);
        for next in &table.joins {
            self.frame(frame).row = Some(self.beside(before, left));
            let right = self.factor(frame, &next.relation, conditions);
            let mut join = Join {
                left,
                right,
                using: Vec::new(),
                natural: None,
            };
            let constraint = constraint(&next.join_operator);
            match constraint {
                Some(JoinConstraint::Using(columns)) => {
                    for index in columns.iter().flat_map(tokens_of) {
                        join.using.push(self.name(index));
                        self.refer(index, Use::Of(left));
                        self.refer(index, Use::Of(right));
                    }
                }
                Some(JoinConstraint::Natural) => join.natural = Some(self.natural_keyword()),
                Some(JoinConstraint::On(_) | JoinConstraint::None) => {}
                _ => self.is_partial = true,
            }
            left = self.relation(Relation::Join(join));
            if let Some(JoinConstraint::On(condition)) = constraint {
                conditions.push((left, condition));
            }
        }
        left
    }

    /// The tree doesn't keep the keyword, so this takes the first that nothing has claimed.
    fn natural_keyword(&mut self) -> recut_model::Span {
        let unclaimed = |&index: &usize| !self.covered[index] && self.tokens[index].is("natural");
        let index = (0..self.tokens.len()).find(unclaimed).unwrap_or(0);
        self.inert(index);
        self.span(index)
    }

    pub(super) fn factor<'q>(
        &mut self,
        frame: FrameId,
        factor: &'q TableFactor,
        conditions: &mut Vec<(RelationId, &'q Expr)>,
    ) -> RelationId {
        let (relation, alias) = match factor {
            TableFactor::Table {
                name,
                alias,
                args: None,
                ..
            } => {
                let source = self.table(&tokens_of(name));
                let relation = source.relation;
                if alias.is_none() {
                    self.frame(frame).sources.push(source);
                }
                (relation, alias)
            }
            TableFactor::Table {
                name,
                alias,
                args: Some(args),
                ..
            } => (
                self.table_function(frame, &tokens_of(name), &args.args),
                alias,
            ),
            TableFactor::Function {
                name, args, alias, ..
            } => (self.table_function(frame, &tokens_of(name), args), alias),
            TableFactor::Derived {
                lateral,
                subquery,
                alias,
                ..
            } => {
                let outer = match lateral {
                    true => Some(self.so_far(frame)),
                    false => self.frame(frame).parent,
                };
                (self.query(subquery, outer), alias)
            }
            TableFactor::UNNEST {
                alias, array_exprs, ..
            } => {
                let clause = Clause::plain(self.so_far(frame));
                self.exprs(array_exprs, clause);
                (self.relation(Relation::Outside), alias)
            }
            TableFactor::NestedJoin {
                table_with_joins,
                alias,
            } => (self.joined(frame, table_with_joins, conditions), alias),
            _ => {
                self.is_partial = true;
                (self.relation(Relation::Opaque), &None)
            }
        };
        let Some(alias) = alias else { return relation };
        let relation = self.relabelled(relation, alias);
        self.alias(frame, &alias.name, relation);
        relation
    }

    /// The frame as it is now, for something that sees only the tables before it.
    fn so_far(&mut self, frame: FrameId) -> FrameId {
        let copy = self.frame(frame).clone();
        self.add_frame(copy)
    }

    fn table_function(
        &mut self,
        frame: FrameId,
        name: &[usize],
        args: &[sqlparser::ast::FunctionArg],
    ) -> RelationId {
        let clause = Clause::plain(self.so_far(frame));
        self.arguments(args, clause);
        match name
            .last()
            .filter(|&&last| self.tokens[last].is(ROW_MAKERS))
        {
            Some(&last) => {
                self.schema(name);
                let relation = self.relation(Relation::Outside);
                self.built_in_source(frame, &self.name(last), relation);
                relation
            }
            // SQLite calls a virtual table like this, so the name stays unknown.
            None => {
                let Some(&last) = name.last() else {
                    return self.relation(Relation::Opaque);
                };
                self.schema(&name[..name.len() - 1]);
                self.refer(last, Use::Unparsed);
                self.relation(Relation::Returned(self.name(last)))
            }
        }
    }

    pub(super) fn alias(&mut self, frame: FrameId, name: &Ident, relation: RelationId) {
        let decl = token_of(name).and_then(|index| self.declare(self.locals, index, TABLE_ALIAS));
        let Some(decl) = decl else { return };
        let source = Source {
            name: self.out.facts[decl].name.clone(),
            schema: None,
            relation,
            meaning: Use::Declared(decl),
        };
        self.frame(frame).sources.push(source);
    }

    /// The relation under the column names that an alias lists, if it lists any.
    pub(super) fn relabelled(&mut self, relation: RelationId, alias: &TableAlias) -> RelationId {
        if alias.columns.is_empty() {
            return relation;
        }
        let names = alias
            .columns
            .iter()
            .filter_map(|column| token_of(&column.name));
        let decls = names.filter_map(|index| self.declare(self.locals, index, COLUMN_ALIAS));
        let mut outputs: Vec<_> = decls.map(Output::Declared).collect();
        // PostgreSQL lets the list stop early, and the other columns then keep their names.
        let is_star = |output: &Output| matches!(output, Output::All(_));
        let lists_all = match &self.out.model.relations[relation.0] {
            Relation::Result(own) => own.len() <= outputs.len() && !own.iter().any(is_star),
            Relation::Outside => true,
            _ => false,
        };
        if !lists_all {
            outputs.push(Output::All(self.relation(Relation::Opaque)));
        }
        self.relation(Relation::Result(outputs))
    }
}
