//! From tokens to statements and functions.

mod groups;

use std::ops::Range;

use recut_index::lexer::{ARROW, Feature::*, Kind, Lexicon, Role, STEP, SUITE, Token};

/// Brackets nested deeper than this aren't looked into.
const MAX_DEPTH: usize = 120;

/// Statements are listed parents first.
pub struct RawStatement {
    pub tokens: Range<usize>,
    pub place: Place,
    /// The index after its last descendant.
    pub after: usize,
    /// The statement before it in its block.
    pub previous: Option<usize>,
}

/// Whether a statement can be in a clone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// With its neighbours.
    InRun,
    /// By itself: it defines a function, outside any other.
    Alone,
    Never,
}

pub struct RawFunction {
    pub name: Option<usize>,
    /// Without decorators.
    pub tokens: Range<usize>,
}

#[derive(Default)]
pub struct Structure {
    pub statements: Vec<RawStatement>,
    pub functions: Vec<RawFunction>,
    /// The opening brackets of parameter lists, and of braces that hold data.
    pub parameters: Vec<usize>,
    pub data: Vec<usize>,
}

/// What lies between two brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    TopLevel,
    Code,
    FunctionBody,
    Members,
    Arms,
    Data,
}

/// What has been seen of a statement, or of one element of a list.
#[derive(Default)]
struct Head {
    start: usize,
    /// The keyword whose block is yet to come.
    awaits: Option<Role>,
    first_name: Option<usize>,
    /// The name before `=`, or a key.
    declared: Option<usize>,
    /// The word before the first parameter list.
    callee: Option<usize>,
    parameters: Option<usize>,
    is_assignment: bool,
    has_arrow: bool,
    defines: Option<Role>,
}

struct Builder<'a> {
    text: &'a str,
    tokens: &'a [Token],
    lexicon: &'static Lexicon,
    depth: usize,
    in_function: bool,
    /// The name that an anonymous function takes: `const name = wrap(() => {…})`.
    inherited: Option<usize>,
    found: Structure,
}

pub fn structure(text: &str, tokens: &mut [Token], lexicon: &'static Lexicon) -> Structure {
    pair_brackets(tokens);
    let mut builder = Builder {
        text,
        tokens,
        lexicon,
        depth: 0,
        in_function: false,
        inherited: None,
        found: Structure::default(),
    };
    let holds = match lexicon.has(RunsTopLevel) {
        true => Holds::TopLevel,
        false => Holds::Members,
    };
    builder.block(0..tokens.len(), holds);
    builder.found
}

/// A bracket with no partner becomes a plain mark, so that one slip doesn't spoil a file.
fn pair_brackets(tokens: &mut [Token]) {
    const LOOK_BACK: usize = 3;
    let mut open: Vec<(usize, u8)> = Vec::new();
    for index in 0..tokens.len() {
        match tokens[index].kind {
            Kind::Open(bracket) => {
                open.push((index, bracket));
                tokens[index].kind = Kind::Mark(bracket);
            }
            Kind::Close(bracket) => {
                let mut recent = open.iter().rev().take(LOOK_BACK);
                let Some(back) = recent.position(|&(_, it)| it == bracket) else {
                    tokens[index].kind = Kind::Mark(bracket);
                    continue;
                };
                let (opener, _) = open[open.len() - 1 - back];
                open.truncate(open.len() - 1 - back);
                tokens[opener].kind = Kind::Open(bracket);
                (tokens[opener].partner, tokens[index].partner) = (index as u32, opener as u32);
            }
            _ => {}
        }
    }
}

impl Builder<'_> {
    fn kind(&self, at: usize) -> Option<Kind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    fn before(&self, at: usize) -> Option<Kind> {
        self.kind(at.checked_sub(1)?)
    }

    fn spelling(&self, at: usize) -> &str {
        let token = &self.tokens[at];
        (self.text.get(token.start as usize..token.end as usize)).unwrap_or_default()
    }

    /// The index after a token, or after the group that it opens.
    fn past(&self, at: usize) -> usize {
        match self.kind(at) {
            Some(Kind::Open(_)) => self.tokens[at].partner as usize + 1,
            _ => at + 1,
        }
    }

    fn block(&mut self, range: Range<usize>, holds: Holds) {
        let (mut at, mut previous) = (range.start, None);
        while at < range.end {
            if self.tokens[at].kind == Kind::Mark(b';') {
                at += 1;
                continue;
            }
            let index = self.found.statements.len();
            self.found.statements.push(RawStatement {
                tokens: at..at,
                place: Place::Never,
                after: 0,
                previous: previous.replace(index),
            });
            let (tokens, place) = match self.label_end(at..range.end, holds) {
                Some(end) => (at..end, Place::Never),
                None => self.statement(at..range.end, holds),
            };
            at = tokens.end;
            let after = self.found.statements.len();
            let statement = &mut self.found.statements[index];
            (statement.tokens, statement.place, statement.after) = (tokens, place, after);
        }
    }

    /// The end of `case …:`.
    fn label_end(&self, range: Range<usize>, holds: Holds) -> Option<usize> {
        if holds != Holds::Code || self.tokens[range.start].kind != Kind::Word(Role::Label) {
            return None;
        }
        let steps = std::iter::successors(Some(range.start), |&at| Some(self.past(at)));
        let stops = |&at: &usize| matches!(self.tokens[at].kind, Kind::Mark(b':' | b';' | ARROW));
        let stop = steps.take_while(|&at| at < range.end).find(stops)?;
        (self.tokens[stop].kind == Kind::Mark(b':')).then_some(stop + 1)
    }

    /// Past any decorators, annotations and attributes.
    fn undecorated(&self, mut at: usize, end: usize, holds: Holds) -> usize {
        loop {
            let next = match (self.tokens[at].kind, self.kind(at + 1)) {
                (Kind::Mark(b'#'), Some(Kind::Open(b'['))) => self.past(at + 1),
                (Kind::Open(b'['), _)
                    if self.lexicon.has(BracketAttributes) && holds == Holds::Members =>
                {
                    self.past(at)
                }
                (Kind::Mark(b'@'), Some(Kind::Word(role))) if role != Role::Container => {
                    let mut next = at + 2;
                    while self.kind(next) == Some(Kind::Mark(b'.')) {
                        next += 2;
                    }
                    if self.kind(next) == Some(Kind::Open(b'(')) {
                        next = self.past(next);
                    }
                    next + usize::from(self.kind(next) == Some(Kind::Mark(b';')))
                }
                _ => return at,
            };
            if next >= end {
                return at;
            }
            at = next;
        }
    }

    fn statement(&mut self, range: Range<usize>, holds: Holds) -> (Range<usize>, Place) {
        let start = self.undecorated(range.start, range.end, holds);
        let mut opener = start;
        while opener + 1 < range.end
            && matches!(
                self.tokens[opener].kind,
                Kind::Word(Role::Modifier | Role::Label)
            )
        {
            opener += 1;
            if self.lexicon.has(ScopedModifiers) && self.tokens[opener].kind == Kind::Open(b'(') {
                opener = self.past(opener).min(range.end - 1);
            }
        }
        let mut head = Head {
            start: opener,
            ..Head::default()
        };
        let (was_in_function, inherited) = (self.in_function, self.inherited.take());
        let mut at = opener;
        while at < range.end {
            let block = self.advance(at, &mut head, holds);
            let last = at;
            at = self.past(at);
            if at < range.end && self.ends(last, at, &head, block) {
                break;
            }
        }
        (self.in_function, self.inherited) = (was_in_function, inherited);
        let first = self.tokens[opener].kind;
        if head.has_arrow && head.defines.is_none() && first != Kind::Word(Role::Record) {
            head.defines = Some(Role::Function);
            self.found.functions.push(RawFunction {
                name: head.declared.or(head.callee),
                tokens: start..at,
            });
        }
        let place = match (head.defines, holds) {
            _ if first == Kind::Word(Role::Import) && !self.in_function => Place::Never,
            (_, Holds::Arms) => Place::Never,
            (_, Holds::Code | Holds::FunctionBody) => Place::InRun,
            (Some(Role::Function), _) => return (opener..at, Place::Alone),
            (None, Holds::TopLevel) if self.does_something(opener..at) => Place::InRun,
            _ => Place::Never,
        };
        (range.start..at, place)
    }

    /// Whether a statement at the top level is more than a type, a signature or a table.
    fn does_something(&self, range: Range<usize>) -> bool {
        let first = self.tokens[range.start].kind;
        let is_export_list = range.start > 0 && self.spelling(range.start - 1) == "export";
        match first {
            Kind::Word(Role::Record | Role::Function) => false,
            Kind::Open(b'{') | Kind::Mark(b'*') if is_export_list => false,
            Kind::Word(Role::Control | Role::Match) => true,
            _ if self.lexicon.has(ActsWithoutCalls) => true,
            _ => {
                let steps = std::iter::successors(Some(range.start), |&at| Some(self.past(at)));
                let mut own = steps.take_while(|&at| at < range.end);
                let is_short = range.len() < 16;
                is_short || own.any(|at| self.tokens[at].kind == Kind::Open(b'('))
            }
        }
    }

    /// Whether a statement stops between the token or group at `last` and the one at `next`.
    fn ends(&self, last: usize, next: usize, head: &Head, block: Option<Holds>) -> bool {
        let (ended, following) = (&self.tokens[next - 1], &self.tokens[next]);
        let opener = self.tokens[head.start].kind;
        let is_do_while = || self.spelling(head.start) == "do" && self.spelling(next) == "while";
        if following.kind == Kind::Word(Role::Sequel) || (head.start < last && is_do_while()) {
            return false;
        }
        if ended.kind == Kind::Mark(b';') {
            // In Go, `if x := f(); x {`. In shell, `if a; b; then`.
            let has_bare_header = self.lexicon.has(HeaderStatements);
            return !(has_bare_header && matches!(head.awaits, Some(Role::Control)));
        }
        if ended.kind == Kind::Close(SUITE) {
            return !self.lexicon.has(SuitesGoOn);
        }
        let is_compound = opener == Kind::Word(Role::Control)
            || !(head.is_assignment || opener == Kind::Word(Role::Jump));
        if block.is_some() && is_compound {
            return match following.kind {
                Kind::Mark(mark) => following.is_first && b"@#*&!".contains(&mark),
                Kind::Open(_) => following.is_first,
                kind => kind != Kind::Word(Role::Infix),
            };
        }
        if !(following.is_first && self.lexicon.has(EndsAtLineBreak)) {
            return false;
        }
        let is_header = matches!(head.awaits, Some(Role::Control | Role::Sequel))
            && self.tokens[last].kind == Kind::Open(b'(')
            && self.before(last) == Some(Kind::Word(Role::Control))
            && self.spelling(head.start) != "do";
        let can_stop = ended.ends_operand()
            || matches!(
                ended.kind,
                Kind::Word(Role::Jump) | Kind::Mark(STEP | b'>' | b'!')
            )
            || self.spelling(next - 1) == "const";
        let can_start = match following.kind {
            _ if !self.lexicon.has(LeadingOperators) => true,
            Kind::Word(role) => role != Role::Infix,
            Kind::Literal => true,
            kind => matches!(kind, Kind::Mark(b'@' | b'#' | STEP)),
        };
        can_stop && can_start && !is_header
    }

    /// Takes in one token or group. Gives what it holds, if it is a block that can end a statement.
    fn advance(&mut self, at: usize, head: &mut Head, within: Holds) -> Option<Holds> {
        use Role::*;
        match self.tokens[at].kind {
            Kind::Word(Name | Builtin | Fixed) => _ = head.first_name.get_or_insert(at),
            // After `fn` or `impl`, keywords such as `impl` and `for` are part of a type.
            Kind::Word(_) if matches!(head.awaits, Some(Function | Container)) => {}
            Kind::Word(Record) if self.lexicon.has(AnonymousRecords) => {}
            // `a if b else c` opens no block, and a Python header's colon is already known.
            Kind::Word(Control | Sequel) if self.lexicon.has(ColonHeaders) => {}
            Kind::Word(role @ (Function | Container | Record | Control | Sequel | Match)) => {
                head.awaits = Some(role);
                if role == Function {
                    (head.callee, head.parameters) = (None, None);
                }
            }
            Kind::Mark(b'=') if !head.is_assignment && head.awaits.is_none() => {
                head.is_assignment = true;
                let is_member = self.before(at) == Some(Kind::Word(Fixed));
                head.declared = if is_member {
                    Some(at - 1)
                } else {
                    head.first_name
                };
                (head.callee, head.parameters) = (None, None);
            }
            Kind::Mark(b':') if within == Holds::Data && at == head.start + 1 => {
                head.declared = head.first_name;
            }
            Kind::Mark(ARROW) if self.is_named_arrow(head, within) => {
                (head.has_arrow, self.in_function) = (true, true);
                self.found.parameters.extend(head.parameters);
            }
            Kind::Open(bracket) if self.depth < MAX_DEPTH => {
                self.depth += 1;
                let block = self.group(at, bracket, head, within);
                self.depth -= 1;
                return block;
            }
            _ => {}
        }
        None
    }

    /// `const name = (…) => …`, or C#'s `int Name(…) => …`.
    fn is_named_arrow(&self, head: &Head, within: Holds) -> bool {
        let is_member = self.lexicon.has(ArrowMembers) && within == Holds::Members;
        let is_bound =
            self.lexicon.has(ArrowFunctions) && head.is_assignment && head.callee.is_none();
        within != Holds::Data && head.awaits.is_none() && (is_bound || is_member)
    }
}
