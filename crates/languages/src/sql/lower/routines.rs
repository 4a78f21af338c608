//! Triggers, rules, functions and procedures: the statements in their bodies, and their variables.

use recut_index::facts::{Kind, Name};

use super::expressions::Clause;
use super::parse::parse;
use super::{Cursor, Lower};
use crate::sql::lexer::Lexeme;
use crate::sql::model::{FrameId, Output, Relation, RelationId, Source, Use};

const STATEMENTS: &str = "begin call delete insert replace select set update with if";

impl<'a> Lower<'a> {
    /// A frame in which `NEW` and `OLD` are rows of `table`.
    fn row_frame(&mut self, table: RelationId) -> FrameId {
        let frame = self.inner_frame(None);
        self.built_in_source(frame, "new", table);
        self.built_in_source(frame, "old", table);
        frame
    }

    /// From the name on.
    pub(super) fn create_trigger(&mut self, mut cursor: Cursor<'a>) -> bool {
        let mut events = cursor.until("on");
        cursor.advance();
        let table = self.table(&cursor.path());
        while !events.is_done() {
            self.all_inert(events.until("update"));
            if events.eat("update") && events.eat("of") {
                self.column_list(events.until("or"), table.relation);
            }
        }
        let frame = self.row_frame(table.relation);
        self.trigger_options(cursor.until(&format!("when execute {STATEMENTS}")), &table);
        if cursor.eat("when") {
            self.expression(cursor.until("begin execute"), frame);
        }
        if !cursor.eat("execute") {
            self.body(cursor, frame);
            return true;
        }
        cursor.eat("function procedure");
        let function = cursor.path();
        self.schema(&function);
        if let (Some(&last), Use::Same(table)) = (function.last(), table.meaning) {
            let name = self.name(last);
            self.out.model.triggers.push((name, table));
        }
        // The arguments are often names of columns.
        self.unparsed(cursor);
        true
    }

    /// A transition table, which the trigger's function names, has the columns of the real one.
    fn trigger_options(&mut self, mut options: Cursor<'a>, table: &Source) {
        while !options.is_done() {
            self.all_inert(options.until("table from"));
            if options.eat("from") {
                self.table(&options.path());
            } else if options.eat("table") {
                options.eat("as");
                self.rename_table(&options.path(), table);
            }
        }
    }

    pub(super) fn rule(&mut self, mut cursor: Cursor<'a>) -> bool {
        self.all_inert(cursor.until("to"));
        cursor.advance();
        let table = self.table(&cursor.path()).relation;
        let frame = self.row_frame(table);
        if cursor.eat("where") {
            self.expression(cursor.until("do"), frame);
        }
        while cursor.eat("do also instead nothing") {}
        self.statement(cursor, Some(frame));
        true
    }

    /// From the parameters on. A body in any language but SQL's own stays unknown.
    pub(super) fn routine(&mut self, mut cursor: Cursor<'a>, name: Option<Name>) -> bool {
        let rows = self.relation(name.clone().map_or(Relation::Opaque, Relation::TriggerRow));
        let frame = self.row_frame(rows);
        cursor
            .group()
            .into_iter()
            .for_each(|list| self.parameters(list, frame));
        let mut language = cursor;
        language.until("language");
        let language = language.peek(1).map(|token| token.text.to_lowercase());
        self.frame(frame).variables_yield = language.as_deref() == Some("sql");
        if language.is_some_and(|it| it != "sql" && it != "plpgsql") {
            return false;
        }
        let mut follows_as = cursor
            .peek(0)
            .is_some_and(|token| token.lexeme == Lexeme::String);
        while let Some(token) = cursor.peek(0) {
            if cursor.eat("returns") {
                let rows = self.return_type(&mut cursor, frame);
                self.out
                    .model
                    .functions
                    .extend(name.clone().map(|name| (name, rows)));
            } else if cursor.at("begin return select insert update delete") {
                self.body(cursor, frame);
                break;
            } else if let Some(index) = cursor.advance() {
                match token.lexeme {
                    Lexeme::String if follows_as => self.quoted_body(index, frame),
                    _ => self.inert(index),
                }
                follows_as = token.is("as plpgsql");
            }
        }
        true
    }

    fn return_type(&mut self, cursor: &mut Cursor<'a>, frame: FrameId) -> RelationId {
        cursor.eat("setof");
        if !cursor.eat("table") {
            return self.data_type(cursor);
        }
        let first = self.frame(frame).variables.len();
        cursor
            .group()
            .into_iter()
            .for_each(|list| self.parameters(list, frame));
        let columns = self.frame(frame).variables[first..].iter();
        let columns = columns.map(|&column| Output::Declared(column)).collect();
        self.relation(Relation::Result(columns))
    }

    fn quoted_body(&mut self, index: usize, frame: FrameId) {
        let token = self.tokens[index];
        self.covered[index] = true;
        let has_escapes = self.text[..token.start].ends_with('\'') && token.text.contains('\'');
        if has_escapes || !self.out.facts.descend() {
            return self.unparsed_words(&token);
        }
        let (text, schema) = (&self.text[..token.range().end], self.current_schema.clone());
        Lower::run(self.out, text, token.start, self.places, |lower, all| {
            lower.current_schema = schema;
            lower.body(all, frame);
        });
        self.out.facts.ascend();
    }

    pub(super) fn parameters(&mut self, list: Cursor<'a>, frame: FrameId) {
        for mut parameter in list.items() {
            parameter.eat("in out inout variadic");
            match parameter.peek(1).is_some_and(|next| next.is_name()) {
                true => self.variable(parameter, frame),
                false => _ = self.data_type(&mut parameter),
            }
        }
    }

    /// Gives the columns that a value of the type has.
    fn data_type(&mut self, cursor: &mut Cursor<'a>) -> RelationId {
        let path = cursor.path();
        if cursor.eat_phrase("% type") {
            self.table_and_column(&path);
        } else if !matches!(path[..], [only] if self.tokens[only].is("record text int integer date"))
        {
            cursor
                .eat_phrase("% rowtype")
                .then(|| self.inert(cursor.range().start - 1));
            return self.table(&path).relation;
        }
        self.schema(&path);
        self.relation(Relation::Opaque)
    }

    /// A name, a type, and perhaps a first value or a cursor's query.
    fn variable(&mut self, mut cursor: Cursor<'a>, frame: FrameId) {
        let Some(decl) = cursor
            .advance()
            .and_then(|index| self.declare(self.locals, index, Kind::Variable))
        else {
            return;
        };
        cursor.eat("constant");
        let source = Source {
            name: self.out.facts[decl].name.clone(),
            schema: None,
            relation: self.data_type(&mut cursor),
            meaning: Use::Declared(decl),
        };
        self.frame(frame).variables.push(decl);
        self.frame(frame).sources.push(source);
        self.all_inert(cursor.until(":= = default for"));
        if cursor.eat("for") {
            self.inner_query(cursor, Some(frame));
        } else if cursor.advance().is_some() {
            self.expression(cursor, frame);
        }
    }

    /// Lowers `INTO a, b` where it stores a row in variables, and gives its tokens, which the
    /// parser must not see.
    pub(super) fn receiving_variables(
        &mut self,
        mut cursor: Cursor<'a>,
        frame: FrameId,
    ) -> Vec<usize> {
        cursor.until("select returning");
        cursor.until("into");
        let start = cursor.range().start;
        if !cursor.eat("into") || self.tokens[start - 1].is("insert") {
            return Vec::new();
        }
        cursor.eat("strict");
        loop {
            let rows = self.out.model.whole_rows.len();
            self.column(&cursor.path(), Clause::plain(frame));
            self.out.model.whole_rows.truncate(rows);
            if !cursor.eat(",") {
                return (start..cursor.range().start).collect();
            }
        }
    }

    /// Blocks share one frame, so variables of one name in different blocks leave a use unknown.
    fn body(&mut self, mut cursor: Cursor<'a>, frame: FrameId) {
        let mut is_declaring = false;
        while !cursor.is_done() {
            let whole = cursor.simple_statement();
            let mut statement = whole;
            self.control_flow(&mut statement, frame, &mut is_declaring);
            match is_declaring {
                true => self.variable(statement, frame),
                false => self.step(statement, frame),
            }
            // MySQL says `DECLARE` before each variable, and PostgreSQL before them all.
            is_declaring &= !cursor.at(STATEMENTS) && !cursor.at("return while loop open end");
            self.settle(whole, true);
        }
    }

    /// Passes the words that open blocks and branches, lowering their conditions.
    fn control_flow(&mut self, cursor: &mut Cursor<'a>, frame: FrameId, is_declaring: &mut bool) {
        loop {
            if cursor.at("declare begin") {
                *is_declaring = cursor.at("declare");
                cursor.advance();
                cursor.eat("atomic");
            } else if cursor.eat("exception") {
                self.all_inert(cursor.until("then"));
            } else if cursor.at("if elsif elseif when while case") {
                cursor
                    .advance()
                    .into_iter()
                    .for_each(|word| self.inert(word));
                self.expression(cursor.until("then loop do when"), frame);
            } else if cursor.eat("for") {
                self.for_loop(cursor.until("loop"), frame);
            } else if cursor.at("then else loop do repeat") {
                cursor
                    .advance()
                    .into_iter()
                    .for_each(|word| self.inert(word));
            } else {
                return;
            }
        }
    }

    fn for_loop(&mut self, mut head: Cursor<'a>, frame: FrameId) {
        let variable = head.until("in");
        head.advance();
        if !head.at("select with (") {
            return self.unparsed(head);
        }
        let rows = self.inner_query(head, Some(frame));
        variable
            .range()
            .for_each(|index| _ = self.column(&[index], Clause::plain(frame)));
        // From here on, a record has this query's columns.
        let name = variable.range().next().map(|index| self.name(index));
        let mut sources = self.frame(frame).sources.iter();
        let Some(at) = sources.position(|source| Some(&source.name) == name.as_ref()) else {
            return;
        };
        let declared = self.frame(frame).sources[at].relation;
        if !matches!(self.out.model.relations[declared.0], Relation::Named(_)) {
            self.frame(frame).sources[at].relation = rows;
        }
    }

    fn step(&mut self, mut cursor: Cursor<'a>, frame: FrameId) {
        let mut assigned = cursor;
        assigned.eat("set");
        let target = assigned.path();
        if assigned.eat(":= =") {
            self.column(&target, Clause::plain(frame));
            return self.expression(assigned, frame);
        }
        if cursor.at("end null") {
            self.all_inert(cursor);
        } else if cursor.eat_phrase("return query") {
            self.statement(cursor, Some(frame));
        } else if cursor.eat("return") {
            cursor.eat("next");
            // A row that is passed back whole keeps no names.
            let rows = self.out.model.whole_rows.len();
            self.expression(cursor, frame);
            if cursor.range().len() == 1 {
                self.out.model.whole_rows.truncate(rows);
            }
        } else if cursor.at("perform") {
            self.perform(cursor, frame);
        } else if cursor.at("raise") && !cursor.has("using") {
            let message = cursor.until(",");
            self.all_inert(message);
            self.settle(message, true);
            cursor.advance();
            self.expression(cursor, frame);
        } else {
            self.forget_records(cursor, frame);
            self.statement(cursor, Some(frame));
        }
    }

    /// A record that a statement fills again no longer has its loop's columns.
    fn forget_records(&mut self, mut cursor: Cursor<'a>, frame: FrameId) {
        let opaque = self.relation(Relation::Opaque);
        while cursor.advance().is_some() {
            cursor.until("into");
            let at = cursor.range().start + 1 + usize::from(cursor.then(1, "strict"));
            let Some(name) = cursor.from(at).peek(0) else {
                return;
            };
            let model = &mut self.out.model;
            for source in &mut model.frames[frame.0].sources {
                let is_record = matches!(model.relations[source.relation.0], Relation::Result(_));
                if is_record && name.text.eq_ignore_ascii_case(&source.name) {
                    source.relation = opaque;
                }
            }
        }
    }

    /// `PERFORM` is `SELECT` by another name.
    fn perform(&mut self, cursor: Cursor<'a>, frame: FrameId) {
        let mut tokens = self.tokens.to_vec();
        let first = cursor.range().start;
        self.inert(first);
        tokens[first].text = "select";
        tokens.truncate(cursor.range().end);
        let query = parse(Cursor::over(&tokens).from(first), &[], |parser| {
            parser.parse_query()
        });
        query
            .iter()
            .for_each(|query| _ = self.query(query, Some(frame)));
        self.settle(cursor, query.is_some() && !self.is_partial);
    }
}
