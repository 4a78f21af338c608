//! What a pair of brackets or an indented suite holds: a body, a block or a list.

use std::ops::Range;

use super::{Builder, Head, Holds, RawFunction};
use recut_index::lexer::{ARROW, Feature::*, Kind, Role, STEP, SUITE};

impl Builder<'_> {
    pub(super) fn group(
        &mut self,
        at: usize,
        bracket: u8,
        head: &mut Head,
        within: Holds,
    ) -> Option<Holds> {
        let inside = at + 1..self.tokens[at].partner as usize;
        let holds = match bracket {
            SUITE => self.suite(at, head),
            b'{' if !self.lexicon.has(OnlySuites) => self.brace(at, head, within),
            _ => Holds::Data,
        };
        if bracket == b'(' && head.callee.is_none() {
            head.callee = self.word_before(at);
            head.parameters = Some(at)
                .filter(|_| head.callee.is_some())
                .or(head.parameters);
            head.parameters.get_or_insert(at);
        }
        let (was_in_function, inherited) = (self.in_function, self.inherited);
        match holds {
            Holds::FunctionBody => self.function(at, head),
            _ if !self.in_function => self.inherited = head.declared.or(inherited),
            _ => {}
        }
        let is_declared_data = matches!(head.awaits, Some(Role::Record | Role::Match))
            && bracket == b'{'
            && self.can_precede_body(at);
        if holds == Holds::Data || (holds == Holds::Arms && bracket == b'{') {
            self.found.data.extend((bracket == b'{').then_some(at));
            self.list(inside);
        } else {
            self.block(inside, holds);
        }
        (self.in_function, self.inherited) = (was_in_function, inherited);
        if holds == Holds::Data && !is_declared_data {
            return None;
        }
        if holds == Holds::Members {
            head.defines = Some(Role::Container);
        }
        head.awaits = None;
        Some(holds)
    }

    /// Notes the function whose body opens at `at`.
    fn function(&mut self, at: usize, head: &mut Head) {
        let is_arrow = self.before(at) == Some(Kind::Mark(ARROW));
        let own_name = match self.lexicon.has(NamedFirst) {
            true => head.first_name,
            false => head.callee.filter(|_| !is_arrow),
        };
        self.found.parameters.extend(head.parameters);
        if !head.has_arrow {
            let name = own_name.or(head.declared);
            head.defines = name.map(|_| Role::Function);
            self.found.functions.push(RawFunction {
                name: name.or(self.inherited),
                tokens: head.start..self.past(at),
            });
        }
        (self.in_function, self.inherited) = (true, None);
    }

    /// The name before a parameter list, skipping type parameters.
    fn word_before(&self, open: usize) -> Option<usize> {
        const LOOK_BACK: usize = 200;
        let mut at = open.checked_sub(1)?;
        if self.tokens[at].kind == Kind::Close(b'[') {
            at = (self.tokens[at].partner as usize).checked_sub(1)?;
        } else if self.tokens[at].kind == Kind::Mark(b'>') {
            let mut depth = 0;
            let opens = |&at: &usize| {
                depth += i32::from(self.tokens[at].kind == Kind::Mark(b'>'));
                depth -= i32::from(self.tokens[at].kind == Kind::Mark(b'<'));
                depth == 0
            };
            at = (0..=at).rev().take(LOOK_BACK).find(opens)?.checked_sub(1)?;
        }
        let is_word = self.tokens[at].is_name() || self.tokens[at].kind == Kind::Word(Role::Fixed);
        is_word.then_some(at)
    }

    fn suite(&self, at: usize, head: &Head) -> Holds {
        let follows_empty_list = at == head.start + 3 && self.before(at) == Some(Kind::Close(b'('));
        match head.awaits {
            Some(Role::Function) => Holds::FunctionBody,
            Some(Role::Container) => Holds::Members,
            Some(Role::Match) => Holds::Arms,
            Some(Role::Record) => Holds::Data,
            None if self.lexicon.has(Commands) && follows_empty_list => Holds::FunctionBody,
            _ => Holds::Code,
        }
    }

    /// Whether the token before a brace can end a header, rather than wanting a value.
    fn can_precede_body(&self, brace: usize) -> bool {
        brace.checked_sub(1).is_some_and(|before| {
            let token = &self.tokens[before];
            token.ends_operand()
                || matches!(token.kind, Kind::Mark(b'>' | STEP))
                || matches!(
                    token.kind,
                    Kind::Word(Role::Control | Role::Sequel | Role::Container)
                )
        })
    }

    fn brace(&self, at: usize, head: &Head, within: Holds) -> Holds {
        let (lexicon, before) = (self.lexicon, self.before(at));
        let after = self.tokens.get(self.past(at)).filter(|it| !it.is_first);
        // `for _, x := range []T{…} {`, `if let T { x } = y {`, `f(): { x: T } {`.
        let is_in_header = after.is_some_and(|token| {
            matches!(
                token.kind,
                Kind::Open(b'{') | Kind::Mark(b'=') | Kind::Word(Role::Infix)
            )
        });
        let has_header =
            self.can_precede_body(at) || (!lexicon.has(TypeLiterals) && head.awaits.is_some());
        match head.awaits {
            _ if before == Some(Kind::Word(Role::Record)) => Holds::Data,
            Some(Role::Record) => Holds::Data,
            _ if before == Some(Kind::Mark(ARROW)) && lexicon.has(BlockExpressions) => Holds::Code,
            _ if before == Some(Kind::Mark(ARROW)) => Holds::FunctionBody,
            None if at == head.start && !matches!(within, Holds::Code | Holds::FunctionBody) => {
                Holds::Data
            }
            None if at == head.start => Holds::Code,
            Some(Role::Control | Role::Match) if is_in_header => Holds::Data,
            Some(Role::Function) if has_header => Holds::FunctionBody,
            Some(Role::Container) if has_header => Holds::Members,
            Some(Role::Match) => Holds::Arms,
            Some(_) if has_header => Holds::Code,
            _ if lexicon.has(BlockExpressions) => match before {
                Some(Kind::Word(Role::Name | Role::Fixed | Role::Reserved)) => Holds::Data,
                Some(Kind::Mark(b'.' | b'!')) => Holds::Data,
                _ => Holds::Code,
            },
            _ if !has_header => Holds::Data,
            _ if lexicon.has(BareBlocks) => Holds::Code,
            _ if !lexicon.has(BareMethods) => Holds::Data,
            _ if self.constructs(head.start..at) => match before {
                Some(Kind::Close(b'(')) if lexicon.has(AnonymousClasses) => Holds::Members,
                _ => Holds::Data,
            },
            _ if head.callee.is_some() && !head.is_assignment => Holds::FunctionBody,
            _ if head.parameters.is_some() && within == Holds::Members => Holds::FunctionBody,
            // A property and its accessors, or an initialiser block.
            _ if lexicon.has(MemberBlocks) && !head.is_assignment => Holds::Code,
            _ => Holds::Data,
        }
    }

    fn constructs(&self, header: Range<usize>) -> bool {
        const LOOK_AHEAD: usize = 50;
        let steps = std::iter::successors(Some(header.start), |&at| Some(self.past(at)));
        let mut own = steps.take_while(|&at| at < header.end).take(LOOK_AHEAD);
        own.any(|at| self.tokens[at].kind == Kind::Word(Role::Prefix) && self.spelling(at) == "new")
    }

    /// Looks for functions and blocks among arguments, elements or arms.
    fn list(&mut self, range: Range<usize>) {
        let fresh = |start| Head {
            start,
            ..Head::default()
        };
        let (mut at, mut head) = (range.start, fresh(range.start));
        while at < range.end {
            let is_separator = matches!(self.tokens[at].kind, Kind::Mark(b',' | b';'));
            let ends_arm = self.advance(at, &mut head, Holds::Data).is_some();
            at = self.past(at);
            if (is_separator && head.awaits != Some(Role::Function)) || ends_arm {
                head = fresh(at);
            }
        }
    }
}
