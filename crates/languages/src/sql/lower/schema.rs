//! Statements that define or manage things, sorted by their first words.

use recut_index::facts::ScopeId;

use super::{Cursor, Lower};
use crate::sql::model::{FrameId, OBJECT, TABLE, Use, VIEW};

const OBJECTS: &str = "\
    aggregate database domain event extension function index policy procedure role rule schema \
    sequence table trigger type user view";

/// Statements that name no table and no column.
const NAMELESS: &str = "attach begin checkpoint commit detach discard end listen release reset rollback savepoint start unlisten unlock";

impl<'a> Lower<'a> {
    /// Returns whether the statement is of a known form.
    pub(super) fn definition(&mut self, mut cursor: Cursor<'a>, outer: Option<FrameId>) -> bool {
        let whole = cursor;
        let Some(verb) = cursor.advance().map(|index| self.tokens[index]) else {
            return true;
        };
        match verb.text.to_lowercase().as_str() {
            "create" | "alter" | "drop" => {
                self.all_inert(cursor.until(OBJECTS));
                let Some(object) = cursor.advance() else {
                    return false;
                };
                self.inert(object);
                return self.object(&verb.text.to_lowercase(), &self.name(object), cursor, outer);
            }
            "truncate" | "lock" | "analyze" | "vacuum" | "reindex" | "describe" | "refresh"
            | "optimize" => {
                while cursor
                    .eat("table tables only materialized view concurrently full verbose analyze")
                {
                }
                cursor.group();
                self.table_list(cursor);
            }
            "rename" if cursor.eat("table") => {
                for mut pair in cursor.items() {
                    let old = self.table(&pair.path());
                    pair.eat("to");
                    self.rename_table(&pair.path(), &old);
                }
            }
            "comment" if cursor.eat("on") => return self.comment_on(cursor),
            "grant" | "revoke" => self.grant(cursor),
            "copy" => self.copy(cursor, outer),
            "pragma" => self.pragma(cursor),
            "use" => self.choose_schema(cursor),
            "set" if cursor.has("search_path") => {
                cursor.until("to =");
                cursor.advance();
                self.choose_schema(cursor);
                self.all_inert(whole);
            }
            "set" if !cursor.has("select") && cursor.peek(0).is_some_and(|t| t.is_name()) => {
                self.all_inert(whole)
            }
            "do" => return self.routine(cursor, None),
            "call" => self.inner_expression(cursor, outer),
            "prepare" | "declare" if cursor.has("select insert update delete") => {
                self.all_inert(cursor.until("select with insert update delete"));
                self.inner_query(cursor, outer);
            }
            _ if verb.is(NAMELESS) && !cursor.has("select insert update delete") => {
                self.all_inert(whole)
            }
            _ => return false,
        }
        true
    }

    fn inner_expression(&mut self, cursor: Cursor<'a>, outer: Option<FrameId>) {
        let frame = self.inner_frame(outer);
        self.expression(cursor, frame);
    }

    fn object(
        &mut self,
        verb: &str,
        object: &str,
        mut cursor: Cursor<'a>,
        outer: Option<FrameId>,
    ) -> bool {
        match (verb, object) {
            ("create", "table") => self.create_table(cursor, TABLE, outer),
            ("create", "view") => self.create_table(cursor, VIEW, outer),
            ("create", "index") => self.create_index(cursor),
            ("create", "trigger") => return self.create_trigger(cursor),
            ("create", "function" | "procedure") => {
                let path = cursor.path();
                self.schema(&path);
                return self.routine(cursor, path.last().map(|&last| self.name(last)));
            }
            ("create" | "alter", "policy") => self.policy(cursor),
            ("create", "rule") => return self.rule(cursor),
            ("create" | "alter", "sequence" | "type" | "domain") => {
                self.named_object(cursor, verb == "create")
            }
            ("alter", "table" | "view") => self.alter_table(cursor),
            ("drop", "table" | "view") => {
                cursor.eat_existence_test();
                self.table_list(cursor);
            }
            ("drop" | "alter", "index" | "trigger" | "policy" | "rule") => {
                self.all_inert(cursor.until("on"));
                cursor.advance();
                self.table(&cursor.path());
                self.all_inert(cursor);
            }
            ("drop" | "alter", "function" | "procedure") => {
                self.schema(&cursor.path());
                let frame = self.inner_frame(None);
                cursor
                    .group()
                    .into_iter()
                    .for_each(|list| self.parameters(list, frame));
                self.all_inert(cursor);
            }
            ("drop", _) | (_, "database" | "extension" | "role" | "user" | "aggregate") => {
                self.all_inert(cursor)
            }
            (_, "schema") if !cursor.has("table view") => self.all_inert(cursor),
            _ => return false,
        }
        true
    }

    fn choose_schema(&mut self, cursor: Cursor<'a>) {
        self.current_schema = cursor.range().next().map(|first| self.name(first));
        self.all_inert(cursor);
    }

    /// Tables between commas, each perhaps with some of its columns.
    fn table_list(&mut self, cursor: Cursor<'a>) {
        for mut item in cursor.items() {
            let table = self.table(&item.path()).relation;
            item.group()
                .into_iter()
                .for_each(|list| self.column_list(list, table));
        }
    }

    /// A column that is named with its table, outside any query.
    pub(super) fn table_and_column(&mut self, path: &[usize]) {
        if let Some((&column, table)) = path.split_last() {
            let table = self.table(table).relation;
            self.refer(column, Use::Of(table));
        }
    }

    fn declare_object(&mut self, path: &[usize]) {
        if let Some((&last, prefix)) = path.split_last() {
            self.schema(prefix);
            self.declare(ScopeId::FILE, last, OBJECT);
        }
    }

    fn named_object(&mut self, mut cursor: Cursor<'a>, is_new: bool) {
        cursor.eat_existence_test();
        let path = cursor.path();
        match is_new {
            true => self.declare_object(&path),
            false => _ = self.schema(&path),
        }
        self.all_inert(cursor.until("owned"));
        if cursor.eat_phrase("owned by") && !cursor.at("none") {
            self.table_and_column(&cursor.path());
        }
    }

    fn create_index(&mut self, mut cursor: Cursor<'a>) {
        cursor.eat("concurrently");
        cursor.eat_existence_test();
        if !cursor.at("on") {
            self.declare_object(&cursor.path());
        }
        self.all_inert(cursor.until("on"));
        cursor.advance();
        cursor.eat("only");
        let source = self.table(&cursor.path());
        let frame = self.frame_of(source, None);
        self.all_inert(cursor.until("("));
        while let Some(keys) = cursor.group() {
            self.index_keys(keys, frame);
            cursor.eat("include");
        }
        self.all_inert(cursor.until("where"));
        if cursor.eat("where") {
            self.expression(cursor, frame);
        }
    }

    fn policy(&mut self, mut cursor: Cursor<'a>) {
        self.all_inert(cursor.until("on"));
        cursor.advance();
        let source = self.table(&cursor.path());
        let frame = self.frame_of(source, None);
        while !cursor.is_done() {
            self.all_inert(cursor.until("("));
            cursor
                .group()
                .into_iter()
                .for_each(|test| self.expression(test, frame));
        }
    }

    fn comment_on(&mut self, mut cursor: Cursor<'a>) -> bool {
        let mut subject = cursor.until("is");
        subject.eat("materialized foreign");
        if subject.eat("column") {
            self.table_and_column(&subject.path());
        } else if subject.eat("table view") {
            self.table(&subject.path());
        } else {
            self.all_inert(subject.until("on"));
            subject.advance();
            self.table(&subject.path());
        }
        subject.is_done()
    }

    fn grant(&mut self, mut cursor: Cursor<'a>) {
        let mut privileges = cursor.until("on");
        cursor.advance();
        let mut objects = cursor.until("to from");
        if objects.eat("table")
            || !objects.at("all database domain function language procedure schema sequence type *")
        {
            let tables: Vec<_> = objects
                .items()
                .map(|mut item| self.table(&item.path()).relation)
                .collect();
            while !privileges.is_done() {
                self.all_inert(privileges.until("("));
                match (privileges.group(), &tables[..]) {
                    (Some(columns), [table]) => self.column_list(columns, *table),
                    (Some(columns), _) => self.unparsed(columns),
                    (None, _) => {}
                }
            }
        }
        for rest in [privileges, objects, cursor] {
            self.all_inert(rest);
        }
    }

    fn copy(&mut self, mut cursor: Cursor<'a>, outer: Option<FrameId>) {
        let result = match cursor.group() {
            Some(query) => self.inner_query(query, outer),
            None => {
                let table = self.table(&cursor.path()).relation;
                cursor
                    .group()
                    .into_iter()
                    .for_each(|list| self.column_list(list, table));
                table
            }
        };
        if cursor.at("to") {
            let at = self.span(cursor.range().start);
            self.out.model.results.push((at, result));
        }
        self.is_partial |= cursor.has("where force_quote force_null force_not_null force");
    }

    fn pragma(&mut self, mut cursor: Cursor<'a>) {
        const OF_TABLES: &str =
            "foreign_key_check foreign_key_list index_list table_info table_xinfo";
        let name = cursor.path();
        self.schema(&name);
        match cursor.group() {
            Some(mut table)
                if name
                    .last()
                    .is_some_and(|&last| self.tokens[last].is(OF_TABLES)) =>
            {
                self.table(&table.path());
            }
            Some(other) => self.unparsed(other),
            None => self.all_inert(cursor),
        }
    }
}
