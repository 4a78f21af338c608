//! A symbol's source, with what it uses and what uses it, cut to a budget of tokens.

use recut_index::facts::Kind;
use recut_index::{DeclRef, Program};
use recut_model::{Refusal, Span, Status};
use serde::Serialize;

use crate::references::Usage;
use crate::symbol_tree::{SymbolTree, first_declaration};
use crate::{Symbol, text};

const MIN_BUDGET: usize = 200;
/// For the reply's own headings and counts.
const FRAME_TOKENS: usize = 60;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Excerpt {
    /// The symbol's id, or the place of a use in top-level code.
    pub id: String,
    pub start_line: u32,
    pub text: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bundle {
    pub symbol: Symbol,
    pub source: Excerpt,
    /// Each one's signature, or its whole source where there was room.
    pub uses: Vec<Excerpt>,
    /// One line from each user.
    pub used_by: Vec<Excerpt>,
    pub unknown_users: usize,
    pub estimated_tokens: usize,
    pub lines_left_out: usize,
    pub uses_left_out: usize,
    pub users_left_out: usize,
}

/// Errs on the high side for code: a word costs by its length, and every mark costs.
fn tokens(text: &str) -> usize {
    let words = text.split(|it: char| !it.is_ascii_alphabetic());
    let in_words: usize = words.map(|word| word.len().div_ceil(6)).sum();
    let cost = |it: char| match it {
        _ if it.is_ascii_alphabetic() || it == ' ' => 0,
        '\n' | '0'..='9' => 4,
        _ if it.is_ascii() => 3,
        _ => 2 * it.len_utf8(),
    };
    in_words + text.chars().map(cost).sum::<usize>().div_ceil(4)
}

impl Excerpt {
    fn cost(&self) -> usize {
        tokens(&self.id) + tokens(&self.text) + 4
    }

    /// A declaration's lines, with its comments or without.
    fn source(program: &Program, decl: DeclRef, with_comments: bool) -> Self {
        let file = program.file(decl.file);
        let mut span = text::whole_lines(file, text::full_extent(program, decl));
        if with_comments {
            let start = text::comments_start(file, text::statement(program, decl).start);
            span.start = file.line_start(start);
        }
        Self {
            id: program.symbol_id(decl),
            start_line: file.line(span.start),
            text: span.of(&file.text).lines().collect::<Vec<_>>().join("\n"),
        }
    }

    /// Keeps the first lines that fit, and returns how many didn't.
    fn cut_to(&mut self, room: usize) -> usize {
        let mut room = room.saturating_sub(tokens(&self.id) + 4);
        let fits = |line: &&str| {
            let left = room.checked_sub(tokens(line) + 1);
            left.inspect(|&left| room = left).is_some()
        };
        let kept: Vec<_> = self.text.lines().take_while(fits).collect();
        let left_out = self.text.lines().count() - kept.len();
        self.text = kept.join("\n");
        left_out
    }
}

pub fn context_bundle(program: &Program, symbol: &str, budget: usize) -> Result<Bundle, Refusal> {
    if budget < MIN_BUDGET {
        let reason = format!("a budget of {budget} tokens is too small for any source");
        let next = format!("Give at least {MIN_BUDGET}.");
        return Err(Refusal::new(Status::InvalidArgs, reason, next));
    }
    let target = program.locate(symbol)?;
    let (usage, used) = (Usage::of(program, target), used_by(program, target));
    let heading = |&decl: &DeclRef| Excerpt {
        id: program.symbol_id(decl),
        start_line: program.file(decl.file).line(program.decl(decl).span.start),
        text: text::signature(program.file(decl.file), program.decl(decl)),
    };
    let mut uses: Vec<_> = used.iter().map(heading).collect();
    let mut users = users(program, &usage);

    let mut room = budget - FRAME_TOKENS;
    let neighbours: usize = uses.iter().chain(&users).map(Excerpt::cost).sum();
    let share = room - neighbours.min(room / 3);
    let mut source = Excerpt::source(program, target, true);
    if source.cost() > share {
        source = Excerpt::source(program, target, false);
    }
    let lines_left_out = source.cut_to(share);
    room = room.saturating_sub(source.cost());

    let for_users = users.iter().map(Excerpt::cost).sum::<usize>().min(room / 2);
    let uses_left_out = keep_within(&mut uses, room - for_users);
    room -= uses.iter().map(Excerpt::cost).sum::<usize>();
    let users_left_out = keep_within(&mut users, room);
    room -= users.iter().map(Excerpt::cost).sum::<usize>();
    for (excerpt, &decl) in uses.iter_mut().zip(&used) {
        let whole = Excerpt::source(program, decl, false);
        let extra = whole.cost().saturating_sub(excerpt.cost());
        if program.decl(decl).kind != Kind::Field && extra <= room / 2 {
            (*excerpt, room) = (whole, room - extra);
        }
    }
    Ok(Bundle {
        symbol: Symbol::of(program, target),
        source,
        uses,
        used_by: users,
        unknown_users: usage.unsettled.len(),
        estimated_tokens: budget - room,
        lines_left_out,
        uses_left_out,
        users_left_out,
    })
}

/// Keeps the first excerpts that fit, and returns how many didn't.
fn keep_within(excerpts: &mut Vec<Excerpt>, room: usize) -> usize {
    let mut spent = 0;
    let fits = |excerpt: &&Excerpt| {
        spent += excerpt.cost();
        spent <= room
    };
    let kept = excerpts.iter().take_while(fits).count();
    excerpts.drain(kept..).count()
}

/// The repository's symbols that the target's code names: functions and types before data.
fn used_by(program: &Program, target: DeclRef) -> Vec<DeclRef> {
    let (facts, extent) = (
        program.facts(target.file),
        text::full_extent(program, target),
    );
    let mut inside: Vec<_> = (facts.ref_ids())
        .filter(|&id| extent.covers(facts[id].span))
        .collect();
    inside.sort_by_key(|&id| facts[id].span);
    let mut used = Vec::new();
    for id in inside {
        let meant = program.meaning(target.with(id)).decls;
        let Some(decl) = meant.first().map(|&it| through_alias(program, it)) else {
            continue;
        };
        let decl = first_declaration(program, decl);
        let is_inside = decl.file == target.file && extent.covers(program.decl(decl).span);
        let is_listed = || {
            SymbolTree::of(program, decl.file)
                .symbols()
                .contains(&decl.id)
        };
        if !is_inside && !used.contains(&decl) && is_listed() {
            used.push(decl);
        }
    }
    used.sort_by_key(|&it| matches!(program.decl(it).kind, Kind::Field | Kind::Variable));
    used
}

fn through_alias(program: &Program, decl: DeclRef) -> DeclRef {
    use recut_index::Value;
    let own = program.decl(decl);
    if own.kind != Kind::Import {
        return decl;
    }
    match program.eval(decl.file, own.value).values() {
        [Value::Function { decl, .. } | Value::Type(decl), ..]
            if program.sources.in_repository(decl.file) =>
        {
            *decl
        }
        _ => decl,
    }
}

/// The first use in each user, tests last.
fn users(program: &Program, usage: &Usage) -> Vec<Excerpt> {
    let target = usage.census.target;
    let extent: Span = text::full_extent(program, target);
    let outside =
        (usage.uses.iter()).filter(|it| it.file != target.file || !extent.covers(it.span));
    let mut references: Vec<_> = outside.map(|it| it.describe(program)).collect();
    references.retain(|it| it.kind != "import");
    references.dedup_by(|a, b| a.file == b.file && a.within == b.within);
    references.sort_by_key(|it| program.sources.languages().is_test_path(&it.file));
    let excerpt = |it: crate::Reference| Excerpt {
        id: (it.within).unwrap_or_else(|| format!("{}:{}", it.file, it.line)),
        start_line: it.line,
        text: it.excerpt,
    };
    references.into_iter().map(excerpt).collect()
}
