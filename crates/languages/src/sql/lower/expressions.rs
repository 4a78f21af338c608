//! Expressions. One that isn't listed here leaves its names unknown.

use recut_index::facts::RefId;
use sqlparser::ast::{
    AccessExpr, DataType, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArguments, Ident, InTarget, ObjectName, Subscript, WindowSpec, WindowType,
};

use super::parse::{parse, token_of, tokens_of};
use super::{Cursor, Lower};
use crate::sql::model::{Aliases, FrameId, Use};

/// What an expression sees.
#[derive(Clone, Copy)]
pub struct Clause {
    pub frame: FrameId,
    pub aliases: Aliases,
}

impl Clause {
    pub fn plain(frame: FrameId) -> Self {
        Self {
            frame,
            aliases: Aliases::Hidden,
        }
    }
}

/// The operands of an expression that has nothing else to it.
fn operands(expr: &Expr) -> Option<Vec<&Expr>> {
    use Expr::*;
    Some(match expr {
        Value(_) | TypedString(_) | Wildcard(_) => Vec::new(),
        IsFalse(expr)
        | IsNotFalse(expr)
        | IsTrue(expr)
        | IsNotTrue(expr)
        | IsNull(expr)
        | IsNotNull(expr)
        | IsUnknown(expr)
        | IsNotUnknown(expr)
        | IsJson { expr, .. }
        | UnaryOp { expr, .. }
        | Convert { expr, .. }
        | Extract { expr, .. }
        | Ceil { expr, .. }
        | Floor { expr, .. }
        | Prefixed { value: expr, .. } => vec![expr],
        IsDistinctFrom(left, right)
        | IsNotDistinctFrom(left, right)
        | BinaryOp { left, right, .. }
        | AnyOp { left, right, .. }
        | AllOp { left, right, .. }
        | AtTimeZone {
            timestamp: left,
            time_zone: right,
        }
        | Position {
            expr: left,
            r#in: right,
        }
        | RLike {
            expr: left,
            pattern: right,
            ..
        } => vec![left, right],
        Like {
            expr,
            pattern,
            escape_char,
            ..
        }
        | ILike {
            expr,
            pattern,
            escape_char,
            ..
        }
        | SimilarTo {
            expr,
            pattern,
            escape_char,
            ..
        } => [&**expr, pattern]
            .into_iter()
            .chain(escape_char.as_deref())
            .collect(),
        Between {
            expr, low, high, ..
        } => vec![expr, low, high],
        _ => return listed_operands(expr),
    })
}

/// The same, of an expression that has any number.
fn listed_operands(expr: &Expr) -> Option<Vec<&Expr>> {
    use Expr::*;
    Some(match expr {
        In {
            expr,
            target: InTarget::List(list),
            ..
        } => list.iter().chain([&**expr]).collect(),
        Substring {
            expr,
            substring_from,
            substring_for,
            ..
        } => {
            let bounds = [substring_from, substring_for].into_iter().flatten();
            bounds.chain([expr]).map(|it| &**it).collect()
        }
        Trim {
            expr,
            trim_what,
            trim_characters,
            ..
        } => {
            let trimmed = trim_characters.iter().flatten().chain(trim_what.as_deref());
            trimmed.chain([&**expr]).collect()
        }
        Case {
            operand,
            conditions,
            else_result,
            ..
        } => {
            let arms = conditions
                .iter()
                .flat_map(|arm| [&arm.condition, &arm.result]);
            arms.chain(operand.as_deref())
                .chain(else_result.as_deref())
                .collect()
        }
        GroupingSets(sets) | Cube(sets) | Rollup(sets) => sets.iter().flatten().collect(),
        Tuple(items) => items.iter().collect(),
        Array(array) => array.elem.iter().collect(),
        Interval(interval) => vec![&interval.value],
        MemberOf(it) => vec![&it.value, &it.array],
        _ => return None,
    })
}

impl<'a> Lower<'a> {
    /// Parses and lowers an expression in a definition.
    pub(super) fn expression(&mut self, cursor: Cursor<'a>, frame: FrameId) {
        let was_partial = std::mem::take(&mut self.is_partial);
        let parsed = parse(cursor, &[], |parser| {
            parser.parse_comma_separated(|p| p.parse_expr())
        });
        self.exprs(parsed.iter().flatten(), Clause::plain(frame));
        let is_partial = std::mem::replace(&mut self.is_partial, was_partial);
        self.settle(cursor, parsed.is_some() && !is_partial);
    }

    pub(super) fn exprs<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>, clause: Clause) {
        all.into_iter().for_each(|expr| _ = self.expr(expr, clause));
    }

    /// Gives the column whose name the expression would have in a result.
    pub(super) fn expr(&mut self, expr: &Expr, clause: Clause) -> Option<RefId> {
        match expr {
            Expr::Identifier(ident) => return self.column(token_of(ident).as_slice(), clause),
            Expr::CompoundIdentifier(parts) => {
                let path: Vec<_> = parts.iter().filter_map(token_of).collect();
                return self.column(&path, clause);
            }
            Expr::Nested(inner) => return self.expr(inner, clause),
            Expr::Cast {
                expr, data_type, ..
            } => {
                // Every table is also the type of its rows.
                if let DataType::Custom(name, _) = data_type {
                    self.table(&tokens_of(name));
                }
                return self.expr(expr, clause);
            }
            Expr::Collate { expr, collation } => {
                self.schema(&tokens_of(collation));
                return self.expr(expr, clause);
            }
            Expr::CompoundFieldAccess { root, access_chain } => {
                return self.access(root, access_chain, clause);
            }
            Expr::Function(function) => return self.function(function, clause),
            Expr::Subquery(query)
            | Expr::Exists {
                subquery: query, ..
            } => {
                self.query(query, Some(clause.frame));
            }
            Expr::In {
                expr,
                target: InTarget::Subquery(query),
                ..
            } => {
                self.expr(expr, clause);
                self.query(query, Some(clause.frame));
            }
            Expr::In {
                expr,
                target: InTarget::Table { name, args: None },
                ..
            } => {
                self.expr(expr, clause);
                self.table(&tokens_of(name));
            }
            Expr::MatchAgainst { columns, .. } => {
                columns
                    .iter()
                    .for_each(|name| _ = self.column(&tokens_of(name), clause));
            }
            Expr::QualifiedWildcard(name, _) => self.whole_row(name, clause),
            _ => match operands(expr) {
                Some(operands) => self.exprs(operands, clause),
                None => self.is_partial = true,
            },
        }
        None
    }

    pub(super) fn column(&mut self, path: &[usize], clause: Clause) -> Option<RefId> {
        let (&last, qualifier) = path.split_last()?;
        if !qualifier.is_empty() {
            let relation = self.qualifier(clause.frame, qualifier);
            return self.refer(last, Use::Of(relation));
        }
        let reference = self.refer(last, Use::Bare(clause.frame, clause.aliases))?;
        if let Some(source) = self.find_source(clause.frame, path) {
            self.out.model.whole_rows.push((reference, source.relation));
        }
        Some(reference)
    }

    fn whole_row(&mut self, name: &ObjectName, clause: Clause) {
        let relation = self.qualifier(clause.frame, &tokens_of(name));
        let qualifier = self.out.facts.ref_ids().last();
        (self.out.model.whole_rows).extend(qualifier.map(|id| (id, relation)));
    }

    /// `t.tags[1]`. A field of a composite value is left unknown.
    fn access(&mut self, root: &Expr, chain: &[AccessExpr], clause: Clause) -> Option<RefId> {
        let dotted = chain.iter().map_while(|step| match step {
            AccessExpr::Dot(Expr::Identifier(ident)) => token_of(ident),
            _ => None,
        });
        let (column, named) = match root {
            Expr::Identifier(first) => {
                let path: Vec<_> = token_of(first).into_iter().chain(dotted).collect();
                (self.column(&path, clause), path.len().saturating_sub(1))
            }
            _ => (self.expr(root, clause), 0),
        };
        for step in &chain[named..] {
            match step {
                AccessExpr::Subscript(Subscript::Index { index }) => _ = self.expr(index, clause),
                AccessExpr::Subscript(Subscript::Slice {
                    lower_bound,
                    upper_bound,
                    stride,
                }) => {
                    self.exprs(
                        [lower_bound, upper_bound, stride].into_iter().flatten(),
                        clause,
                    );
                }
                AccessExpr::Dot(_) => self.is_partial = true,
            }
        }
        column
    }

    fn function(&mut self, function: &Function, mut clause: Clause) -> Option<RefId> {
        let name = tokens_of(&function.name);
        // An aggregate's argument is a column, even where an alias would otherwise be level with it.
        if clause.aliases == Aliases::Level {
            clause.aliases = Aliases::AfterColumns;
        }
        match &function.args {
            // `user` is a function to one engine and a column to another.
            FunctionArguments::None => return self.column(&name, clause),
            FunctionArguments::Subquery(query) => _ = self.query(query, Some(clause.frame)),
            FunctionArguments::List(list) => {
                match name.first() {
                    Some(&first) if self.tokens[first].is("sqlc") => self.inert_arguments(&name),
                    _ => self.arguments(&list.args, clause),
                }
                for extra in &list.clauses {
                    match extra {
                        FunctionArgumentClause::OrderBy(keys) => {
                            self.exprs(keys.iter().map(|key| &key.expr), clause)
                        }
                        FunctionArgumentClause::Separator(_)
                        | FunctionArgumentClause::IgnoreOrRespectNulls(_) => {}
                        _ => self.is_partial = true,
                    }
                }
            }
        }
        self.schema(&name);
        let keys = function.within_group.iter().map(|key| &key.expr);
        self.exprs(keys.chain(function.filter.as_deref()), clause);
        match &function.over {
            Some(WindowType::WindowSpec(spec)) => self.window(spec, clause),
            Some(WindowType::NamedWindow(name)) => self.inert_ident(name),
            None => {}
        }
        None
    }

    /// `sqlc.arg(name)` is a placeholder, and `sqlc.embed(table)` stays unknown.
    fn inert_arguments(&mut self, name: &[usize]) {
        let last = name[name.len() - 1];
        match Cursor::over(self.tokens).from(last + 1).group() {
            Some(arguments) if !self.tokens[last].is("embed") => self.all_inert(arguments),
            _ => self.is_partial = true,
        }
    }

    pub(super) fn arguments(&mut self, arguments: &[FunctionArg], clause: Clause) {
        for argument in arguments {
            let value = match argument {
                FunctionArg::Named { name, arg, .. }
                | FunctionArg::ExprNamed {
                    name: Expr::Identifier(name),
                    arg,
                    ..
                } => {
                    // The parser also reads `f(a = b)` and `f(a : b)` as named in some dialects.
                    match token_of(name).filter(|&index| self.tokens[index + 1].is("=> :=")) {
                        Some(index) => self.inert(index),
                        None => _ = self.column(token_of(name).as_slice(), clause),
                    }
                    arg
                }
                FunctionArg::ExprNamed { name, arg, .. } => {
                    self.expr(name, clause);
                    arg
                }
                FunctionArg::Unnamed(arg) => arg,
            };
            match value {
                FunctionArgExpr::Expr(expr) => _ = self.expr(expr, clause),
                FunctionArgExpr::QualifiedWildcard(name) => self.whole_row(name, clause),
                FunctionArgExpr::Wildcard => {}
                FunctionArgExpr::WildcardWithOptions(_) => self.is_partial = true,
            }
        }
    }

    pub(super) fn window(&mut self, spec: &WindowSpec, clause: Clause) {
        spec.window_name
            .iter()
            .for_each(|name| self.inert_ident(name));
        let keys = spec.order_by.iter().map(|key| &key.expr);
        self.exprs(keys.chain(&spec.partition_by), clause);
    }

    pub(super) fn inert_ident(&mut self, ident: &Ident) {
        token_of(ident)
            .into_iter()
            .for_each(|index| self.inert(index));
    }
}
