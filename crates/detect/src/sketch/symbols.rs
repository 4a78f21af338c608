//! From tokens to symbols: what two copies must agree on.
//!
//! Punctuation that a formatter may add or drop gives no symbol, and every literal gives the same
//! one. A variable gives the distance back to its last use, so that `a = b + a` and `x = y + x`
//! agree and `x = y + y` doesn't (Baker's parameterised matching).

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::structure::Structure;
use recut_index::lexer::{ARROW, Feature::*, Kind, Lexicon, Role, Token};

/// Symbols from here up stand for themselves. Those below are distances, 0 for a first use.
pub const FIXED: u32 = 1 << 31;
pub const LITERAL: u32 = FIXED;
pub const CALL: u32 = FIXED + 1;
pub const BRANCH: Range<u32> = FIXED + 2..FIXED + 0x1_0000;

/// The two ways to read a name that is called or capitalised. Whether it is a local depends on
/// the code around it, which a copy may not share, so both are searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// It is a variable if its function binds it.
    InContext,
    /// It stands for itself.
    Alone,
}

#[derive(Default)]
pub struct Symbols {
    /// By [`Reading`].
    pub readings: [Vec<u32>; 2],
    /// The hash of each symbol's text.
    pub spellings: Vec<u32>,
    /// Whether it is a variable that its function doesn't bind, such as a module.
    pub is_free: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Silent,
    Itself,
    Literal,
    Call,
    Variable,
    /// `{ total }`: a key and a variable.
    Shorthand,
    /// Called or capitalised.
    Doubtful,
    /// The name in a function's header.
    Title,
}

struct Encoder<'a> {
    text: &'a [u8],
    tokens: &'a [Token],
    lexicon: &'static Lexicon,
    uses: Vec<Use>,
    binds: Vec<bool>,
}

/// The symbols, and for each token and the end, how many precede it.
pub fn encode(
    text: &str,
    tokens: &[Token],
    lexicon: &'static Lexicon,
    structure: &Structure,
) -> (Symbols, Vec<u32>) {
    let mut encoder = Encoder {
        text: text.as_bytes(),
        tokens,
        lexicon,
        uses: vec![Use::Itself; tokens.len()],
        binds: vec![false; tokens.len()],
    };
    encoder.classify(structure);
    let mut functions: Vec<_> = structure.functions.iter().map(|it| &it.tokens).collect();
    functions.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
    let (mut symbols, mut offsets) = (Symbols::default(), Vec::with_capacity(tokens.len() + 1));
    let mut scratch = Scratch::default();
    let mut at = 0;
    for function in functions.into_iter().chain([&(tokens.len()..tokens.len())]) {
        if function.start >= at {
            for scope in [at..function.start, function.clone()] {
                encoder.emit(scope, &mut scratch, &mut symbols, &mut offsets);
            }
            at = function.end;
        }
    }
    offsets.push(symbols.spellings.len() as u32);
    (symbols, offsets)
}

/// The symbol of a text that stands for itself.
fn fixed(hash: u32) -> u32 {
    (hash | FIXED).max(BRANCH.end)
}

#[derive(Default)]
struct Scratch {
    bound: FxHashSet<u32>,
    /// By name, its last position in each reading, plus one.
    last_use: FxHashMap<u32, [u32; 2]>,
}

impl Encoder<'_> {
    fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(Kind::Mark(b';'), |it| it.kind)
    }

    /// Whether a brace holds a value in JSX, as in `<b title={a}>{b}</b>`, rather than an object.
    fn is_in_markup(&self, brace: usize) -> bool {
        let before = &self.tokens[brace.saturating_sub(1)];
        let is_attribute =
            before.kind == Kind::Mark(b'=') && before.end == self.tokens[brace].start;
        self.lexicon.has(Markup)
            && (is_attribute || before.ends_operand() || before.kind == Kind::Mark(b'>'))
    }

    fn classify(&mut self, structure: &Structure) {
        let (mut is_parameters, mut is_data) = (self.binds.clone(), self.binds.clone());
        (structure.parameters.iter()).for_each(|&at| is_parameters[at] = true);
        (structure.data.iter()).for_each(|&at| is_data[at] = !self.is_in_markup(at));
        let mut open: Vec<usize> = Vec::new();
        for (at, token) in self.tokens.iter().enumerate() {
            let (before, after) = (self.kind(at.wrapping_sub(1)), self.kind(at + 1));
            self.uses[at] = match token.kind {
                Kind::Literal if before == Kind::Literal && !self.lexicon.has(Commands) => {
                    Use::Silent
                }
                Kind::Literal => Use::Literal,
                Kind::Mark(b';') => Use::Silent,
                Kind::Mark(b',') if matches!(after, Kind::Close(_)) => Use::Silent,
                Kind::Open(bracket) => {
                    open.push(at);
                    let is_call = at > 0 && self.tokens[at - 1].ends_operand();
                    let partner = token.partner as usize;
                    is_parameters[at] |= self.kind(partner + 1) == Kind::Mark(ARROW);
                    match bracket {
                        b'(' if is_call || matches!(before, Kind::Mark(b'>' | b'!')) => Use::Call,
                        b'(' => Use::Silent,
                        _ => Use::Itself,
                    }
                }
                Kind::Close(_) => match open.pop().map(|opener| self.uses[opener]) {
                    Some(Use::Silent) => Use::Silent,
                    _ => Use::Itself,
                },
                Kind::Word(Role::Name | Role::Builtin) => {
                    let within = |marks: &[bool]| open.last().is_some_and(|&at| marks[at]);
                    let in_call = open.last().is_some_and(|&at| self.uses[at] == Use::Call);
                    self.name(at, within(&is_parameters), within(&is_data), in_call)
                }
                _ => Use::Itself,
            };
        }
        for function in &structure.functions {
            if let Some(name) = function.name.filter(|at| function.tokens.contains(at)) {
                (self.uses[name], self.binds[name]) = (Use::Title, true);
            }
        }
    }

    fn name(&mut self, at: usize, in_parameters: bool, in_data: bool, in_call: bool) -> Use {
        let (before, after) = (self.kind(at.wrapping_sub(1)), self.kind(at + 1));
        let starts_element = matches!(before, Kind::Open(_) | Kind::Mark(b','));
        let ends_element = matches!(after, Kind::Close(_) | Kind::Mark(b','));
        let is_keyword_argument = self.lexicon.has(KeywordArguments) && after == Kind::Mark(b'=');
        if starts_element && !in_parameters {
            if (in_data && after == Kind::Mark(b':') && !self.lexicon.has(KeywordArguments))
                || (in_call && is_keyword_argument)
            {
                return Use::Itself;
            }
            if in_data && ends_element && self.lexicon.has(Shorthands) {
                self.binds[at] = true;
                return Use::Shorthand;
            }
        }
        let follows_type = self.lexicon.has(BareMethods) && at > 0 && {
            self.tokens[at - 1].ends_operand() && !self.tokens[at].is_first
        };
        let is_lower = !self.text[self.tokens[at].start as usize].is_ascii_uppercase();
        let is_plain = is_lower && self.tokens[at].kind == Kind::Word(Role::Name);
        self.binds[at] = (after == Kind::Mark(b'=') && before != Kind::Mark(b':'))
            || after == Kind::Mark(ARROW) && is_lower
            || (before == Kind::Word(Role::Binder) && after != Kind::Open(b'('))
            || (in_parameters && is_lower && (starts_element || is_plain && ends_element))
            || (is_plain && follows_type)
            || (is_plain && after == Kind::Mark(b',') && !in_call && !in_data)
            || (is_plain
                && after == Kind::Word(Role::Infix)
                && before == Kind::Word(Role::Control));
        let is_called =
            after == Kind::Open(b'(') || (self.lexicon.has(Macros) && after == Kind::Mark(b'!'));
        match is_plain && !is_called {
            true => Use::Variable,
            false => Use::Doubtful,
        }
    }

    /// Encodes an outermost function, or what lies between two.
    fn emit(
        &self,
        scope: Range<usize>,
        scratch: &mut Scratch,
        symbols: &mut Symbols,
        offsets: &mut Vec<u32>,
    ) {
        let Scratch { bound, last_use } = scratch;
        bound.clear();
        last_use.clear();
        let binders = scope.clone().filter(|&at| self.binds[at]);
        bound.extend(binders.map(|at| self.tokens[at].hash));
        for at in scope {
            offsets.push(symbols.spellings.len() as u32);
            let token = &self.tokens[at];
            let itself = fixed(token.hash);
            let mut variable = |symbols: &Symbols, readings: usize| {
                let here = symbols.spellings.len() as u32 + 1;
                let (last, mut pair) = (last_use.entry(token.hash).or_default(), [itself; 2]);
                for reading in 0..readings {
                    let before = std::mem::replace(&mut last[reading], here);
                    pair[reading] = if before == 0 { 0 } else { here - before };
                }
                pair
            };
            let pair = match (self.uses[at], token.kind) {
                (Use::Silent, _) => continue,
                (Use::Literal, _) => [LITERAL; 2],
                (Use::Call, _) => [CALL; 2],
                (Use::Variable, _) => variable(symbols, 2),
                (Use::Title, _) => [variable(symbols, 1)[0], 0],
                (Use::Doubtful, _) if bound.contains(&token.hash) => variable(symbols, 1),
                (Use::Shorthand, _) => {
                    let colon = recut_index::lexer::hash(b":");
                    symbols.push([itself; 2], token.hash, false);
                    symbols.push([fixed(colon); 2], colon, false);
                    variable(symbols, 2)
                }
                (_, Kind::Word(Role::Control | Role::Match)) => {
                    [BRANCH.start + token.hash % BRANCH.len() as u32; 2]
                }
                _ => [itself; 2],
            };
            let is_free = match self.uses[at] {
                Use::Variable => !bound.contains(&token.hash),
                // The key of a function in an object is no local.
                Use::Title => self.kind(at + 1) == Kind::Mark(b':'),
                _ => false,
            };
            symbols.push(pair, token.hash, is_free);
        }
    }
}

impl Symbols {
    fn push(&mut self, [in_context, alone]: [u32; 2], spelling: u32, is_free: bool) {
        self.readings[Reading::InContext as usize].push(in_context);
        self.readings[Reading::Alone as usize].push(alone);
        self.spellings.push(spelling);
        self.is_free.push(is_free);
    }
}
