//! Scripts to facts, a statement at a time, so that one that doesn't parse spoils only itself.
//!
//! Queries and expressions go through `sqlparser`. Definitions differ too much between engines for
//! any one of its dialects, so they are walked clause by clause, and their expressions parsed.

mod changes;
mod cursor;
mod expressions;
mod parse;
mod queries;
mod routines;
mod schema;
mod sources;
mod tables;

use recut_index::facts::{
    Builder, DeclId, Facts, Kind, Name, RefId, RefKind, ScopeId, ScopeKind, Space, TextKind,
};
use recut_index::{Unreadable, is_word_char};
use recut_model::Span;

use super::lexer::{self, Lexeme, Token};
use super::model::{Frame, FrameId, Model, Relation, RelationId, Use};
use cursor::Cursor;
pub use parse::{is_keyword, parses};

/// In a statement with one of these words, a string may name a table or a column.
const REFLECTIVE: &str = "\
    col_length crosstab dblink exec execute format hstore information_schema json_populate_record \
    jsonb_populate_record json_populate_recordset jsonb_populate_recordset object_id pg_attribute \
    pg_class pg_get_serial_sequence pg_indexes pg_relation_size pg_stat_user_tables pg_table_size \
    pg_tables pg_total_relation_size pg_views pragma pragma_foreign_key_list pragma_index_list \
    pragma_table_info pragma_table_xinfo prepare quote_ident regclass row_to_json show \
    sqlite_master sqlite_schema sqlite_sequence tg_argv tg_relname tg_table_name to_json to_jsonb \
    to_regclass create_hypertable has_table_privilege has_column_privilege virtual call";

/// One file's facts, from any number of scripts.
#[derive(Default)]
pub struct Lowered {
    pub facts: Builder,
    pub model: Model,
}

impl Lowered {
    /// `places` gives the file's offset of each byte, where the script is a host's string.
    pub fn script(&mut self, text: &str, places: Option<&[u32]>) {
        Lower::run(self, text, 0, places, |lower, all| lower.statements(all));
    }

    pub fn finish(mut self) -> Result<Facts, Unreadable> {
        self.facts.extra = Some(Box::new(self.model));
        self.facts.finish()
    }
}

struct Lower<'a> {
    out: &'a mut Lowered,
    text: &'a str,
    places: Option<&'a [u32]>,
    tokens: &'a [Token<'a>],
    /// Which tokens have their fact.
    covered: Vec<bool>,
    /// Holds aliases and variables, which frames find rather than scopes.
    locals: ScopeId,
    /// The common table expressions in sight, innermost last.
    common_tables: Vec<(Name, DeclId, RelationId)>,
    current_schema: Option<Name>,
    /// The statement has syntax that isn't modelled, so a word that looks like a keyword may be a name.
    is_partial: bool,
}

impl<'a> Lower<'a> {
    /// Lowers `text` from `start` with `walk`, then accounts for whatever that passed over.
    fn run(
        out: &mut Lowered,
        text: &str,
        start: usize,
        places: Option<&[u32]>,
        walk: impl for<'t> FnOnce(&mut Lower<'t>, Cursor<'t>),
    ) {
        let is_code = |token: &Token| !matches!(token.lexeme, Lexeme::Comment | Lexeme::Foreign);
        let (tokens, asides): (Vec<_>, _) =
            lexer::tokens(text, start).into_iter().partition(is_code);
        let mut lower = Lower {
            locals: out.facts.new_scope(ScopeKind::Local, None, None),
            out,
            text,
            places,
            tokens: &tokens,
            covered: vec![false; tokens.len()],
            common_tables: Vec::new(),
            current_schema: None,
            is_partial: false,
        };
        lower.parts_of_names();
        walk(&mut lower, Cursor::over(&tokens));
        lower.unparsed(Cursor::over(&tokens));
        for aside in asides {
            match aside.lexeme {
                Lexeme::Comment => lower.text_of(&aside, TextKind::Comment),
                _ => lower.unparsed_words(&aside),
            }
        }
    }

    fn statements(&mut self, mut all: Cursor<'a>) {
        while !all.is_done() {
            let statement = all.statement();
            match self.paragraphs(statement) {
                Some(each) => each.into_iter().for_each(|one| self.statement(one, None)),
                None => self.statement(statement, None),
            }
        }
    }

    /// Files of named queries may part them by a comment, with no semicolon.
    fn paragraphs(&self, mut rest: Cursor<'a>) -> Option<Vec<Cursor<'a>>> {
        let whole = rest;
        let starts_one = |&index: &usize| {
            let (before, token) = (&self.tokens[index - 1], &self.tokens[index]);
            let gap = &self.text[before.range().end..token.start];
            gap.contains("\n--")
                && gap.ends_with('\n')
                && token.is("select with insert update delete")
        };
        let starts = whole.range().skip(1).filter(starts_one);
        let mut each: Vec<_> = starts.map(|index| rest.cut(index)).collect();
        each.push(rest);
        let parses = |cursor: &Cursor| {
            parse::parse(*cursor, &[], |parser| parser.parse_statement()).is_some()
        };
        (each.len() > 1 && !parses(&whole) && each.iter().all(parses)).then_some(each)
    }

    fn statement(&mut self, mut cursor: Cursor<'a>, outer: Option<FrameId>) {
        let whole = cursor;
        if cursor.eat("explain") {
            cursor.until("select with insert update delete");
        }
        let was_partial = std::mem::take(&mut self.is_partial);
        let is_known =
            match cursor.at("select with values insert replace update delete merge table (") {
                true => self.data_statement(cursor, outer),
                false => self.definition(cursor, outer),
            };
        let is_understood = is_known && !std::mem::replace(&mut self.is_partial, was_partial);
        self.settle(whole, is_understood);
    }

    /// Gives a fact to each token that has none. What is understood has only keywords left.
    fn settle(&mut self, cursor: Cursor<'a>, is_understood: bool) {
        let is_reflective = !is_understood || cursor.has(REFLECTIVE);
        for index in cursor.range() {
            let token = self.tokens[index];
            if std::mem::replace(&mut self.covered[index], true) {
                continue;
            }
            match token.lexeme {
                Lexeme::Word if is_understood && parse::is_keyword(token.text) => {
                    self.text_of(&token, TextKind::Inert);
                }
                Lexeme::Word | Lexeme::Quoted(_) => {
                    let mut after = cursor.from(index + 1);
                    after.group();
                    if after.eat("as") && after.at("( materialized not") {
                        let name = self.name(index);
                        self.out.model.loose_tables.insert(name);
                    }
                    self.refer(index, Use::Unparsed);
                }
                Lexeme::String if is_reflective => self.unparsed_words(&token),
                Lexeme::String => self.text_of(&token, TextKind::Shown),
                Lexeme::Placeholder => {
                    let mut words = token.text.split(|c| !is_word_char(c));
                    let name = words.find(|word| !word.is_empty()).unwrap_or_default();
                    self.out.model.binds.insert(name.into());
                    self.text_of(&token, TextKind::Inert);
                }
                // The host has its own facts for what it interpolates.
                Lexeme::Hole if self.places.is_none() => self.unparsed_words(&token),
                Lexeme::Number => self.text_of(&token, TextKind::Inert),
                _ => {}
            }
        }
    }

    fn unparsed(&mut self, cursor: Cursor<'a>) {
        self.settle(cursor, false);
    }

    fn unparsed_words(&mut self, token: &Token) {
        let mut start = token.start;
        for part in token.text.split_inclusive(|c| !is_word_char(c)) {
            let word = part.trim_end_matches(|c| !is_word_char(c));
            if !word.is_empty() {
                let span = self.span_of(start..start + word.len());
                self.reference(&word.to_lowercase(), span, Use::Unparsed);
            }
            start += part.len();
        }
    }

    /// A word that touches a hole, or runs across two of the host's strings, isn't a name as written.
    fn parts_of_names(&mut self) {
        for index in 0..self.tokens.len() {
            let token = &self.tokens[index];
            let is_split =
                token.lexeme == Lexeme::Word && self.span(index).len() as usize != token.text.len();
            if is_split || (token.is_name() && parse::is_filled_in(self.tokens, index)) {
                self.covered[index] = true;
                self.unparsed_words(token);
            }
        }
    }

    fn span_of(&self, range: std::ops::Range<usize>) -> Span {
        match self.places {
            None => range.into(),
            Some(_) if range.is_empty() => Span::default(),
            Some(places) => Span::new(places[range.start], places[range.end - 1] + 1),
        }
    }

    fn span(&self, index: usize) -> Span {
        self.span_of(self.tokens[index].range())
    }

    fn text_of(&mut self, token: &Token, kind: TextKind) {
        let span = self.span_of(token.range());
        self.out.facts.text(span, kind);
    }

    fn name(&self, index: usize) -> Name {
        self.tokens[index].text.to_lowercase().into()
    }

    /// Marks a name that can't be a table's or a column's.
    fn inert(&mut self, index: usize) {
        let token = self.tokens[index];
        if token.is_name() && !std::mem::replace(&mut self.covered[index], true) {
            self.text_of(&token, TextKind::Inert);
        }
    }

    fn all_inert(&mut self, cursor: Cursor<'a>) {
        cursor.range().for_each(|index| self.inert(index));
    }

    /// Whether the token is a name as written, rather than one that is filled in later.
    fn is_written(&self, index: usize) -> bool {
        self.tokens[index].is_name() && !parse::is_filled_in(self.tokens, index)
    }

    fn cover(&mut self, index: usize) -> Span {
        self.covered[index] = true;
        let span = self.span(index);
        if let Lexeme::Quoted(quote) = self.tokens[index].lexeme {
            self.out.model.quotes.insert(span.start, quote);
        }
        span
    }

    fn reference(&mut self, name: &str, span: Span, meaning: Use) -> RefId {
        let kind = RefKind::Custom(self.out.model.uses.len() as u32);
        self.out.model.uses.push(meaning);
        self.out.facts.reference(name, span, kind, Space::ANY)
    }

    fn refer(&mut self, index: usize, meaning: Use) -> Option<RefId> {
        self.is_written(index).then(|| {
            let span = self.cover(index);
            self.reference(&self.name(index), span, meaning)
        })
    }

    fn declare(&mut self, scope: ScopeId, index: usize, kind: Kind) -> Option<DeclId> {
        (self.is_written(index) || self.tokens[index].lexeme == Lexeme::String).then(|| {
            let (span, name) = (self.cover(index), self.name(index));
            self.out.facts.declare_in(scope, &name, span, kind)
        })
    }

    fn relation(&mut self, relation: Relation) -> RelationId {
        self.out.model.relations.push(relation);
        RelationId(self.out.model.relations.len() - 1)
    }

    fn add_frame(&mut self, frame: Frame) -> FrameId {
        self.out.model.frames.push(frame);
        FrameId(self.out.model.frames.len() - 1)
    }

    fn inner_frame(&mut self, parent: Option<FrameId>) -> FrameId {
        self.add_frame(Frame {
            parent,
            ..Frame::default()
        })
    }

    fn frame(&mut self, id: FrameId) -> &mut Frame {
        &mut self.out.model.frames[id.0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every way of cutting these short is a statement that is broken somewhere.
    #[test]
    fn every_name_has_a_fact_however_a_script_is_cut() {
        let script = "CREATE TABLE é (zz int CHECK (zz > 0), KEY k (zz(3))) INHERITS (zz);\
            ALTER TABLE zz RENAME zz TO zz, ADD (zz int); GRANT SELECT (zz) ON zz TO zz;\
            CREATE FUNCTION zz(zz int) RETURNS zz AS $$ BEGIN SELECT zz INTO zz FROM zz; END $$;\
            CREATE TRIGGER zz AFTER UPDATE OF zz ON zz BEGIN DELETE FROM zz WHERE zz = :zz; END;\
            WITH zz (zz) AS (SELECT zz.* FROM {{ zz }} NATURAL JOIN [zz]) SELECT 'zz', zz[zz] -- zz";
        for (cut, _) in script.char_indices() {
            for part in [&script[..cut], &script[cut..]] {
                let mut lowered = Lowered::default();
                lowered.script(part, None);
                let facts = lowered.finish().unwrap();
                for at in recut_index::word_offsets(part, "zz").map(|at| at as u32) {
                    let mut spans = facts
                        .decls
                        .iter()
                        .map(|it| it.span)
                        .chain(facts.refs.iter().map(|it| it.span));
                    assert!(
                        spans.any(|span| span.contains(at)) || facts.text_at(at).is_some(),
                        "{at} in {part}"
                    );
                }
            }
        }
    }
}
