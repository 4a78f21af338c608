//! `macro_rules!`. A rule's body is read as code once each metavariable is spelled as a name and
//! each repetition is taken once.

use recut_index::facts::{ExprId, RefKind, Space, TextKind};
use recut_model::Span;
use tree_sitter::Node;

use super::{Lowerer, field};
use crate::rust::notes::{MACRO, MACRO_RULES, METAVARIABLE, Role, Rule};
use crate::rust::patterns::{fragment_of, repetition};
use crate::rust::tokens::{Shape, Token, lex};

/// A rule's body on its way to being code.
struct Body<'m> {
    bytes: Vec<u8>,
    start: u32,
    matcher: &'m [Token],
    /// The metavariables that are no longer spelled as names.
    hidden: Vec<Span>,
}

impl Body<'_> {
    fn fill(&mut self, span: Span, first: u8, last: u8) {
        let range = (span.start - self.start) as usize..(span.end - self.start) as usize;
        if let Some(bytes @ [_, ..]) = self.bytes.get_mut(range) {
            bytes.fill(b' ');
            bytes[bytes.len() - 1] = last;
            bytes[0] = first;
        }
    }

    fn rewrite(&mut self, text: &str, tokens: &[Token]) {
        for (index, token) in tokens.iter().enumerate() {
            if let Some(repeated) = repetition(text, &tokens[index..]) {
                let group = tokens[index + 1].span;
                self.fill(Span::new(token.span.start, group.start + 1), b' ', b' ');
                let ends_statement = repeated.separator.is_some_and(|mark| mark.is(text, ";"));
                let end = tokens[index + repeated.length - 1].span.end;
                self.fill(
                    Span::new(group.end - 1, end),
                    if ends_statement { b';' } else { b' ' },
                    b' ',
                );
            }
            match &token.shape {
                Shape::Group(_, inner) => self.rewrite(text, inner),
                Shape::Metavariable => self.metavariable(text, token.span),
                _ => {}
            }
        }
    }

    fn metavariable(&mut self, text: &str, span: Span) {
        let sigil = Span::new(span.start, span.start + 1);
        match fragment_of(text, self.matcher, span.of(text)) {
            Some("lifetime") => return self.fill(sigil, b'\'', b'\''),
            Some("vis") => self.fill(span, b' ', b' '),
            Some("item" | "stmt") => self.fill(span, b';', b' '),
            Some("block") => self.fill(span, b'{', b'}'),
            _ => return self.fill(sigil, b'_', b'_'),
        }
        self.hidden.push(span);
    }
}

impl Lowerer<'_> {
    pub(super) fn macro_definition(&mut self, node: Node) -> Option<()> {
        let owner = self.item(node, MACRO_RULES, MACRO)?;
        let rest = Span::new(self.span(field(node, "name")?).end, self.span(node).end);
        // A macro that a macro defines has metavariables of two kinds, and is left as words.
        if self.viewed(rest).contains('$') != rest.of(self.text).contains('$') {
            self.words(&self.tokens(rest), Role::Token);
            return None;
        }
        let tokens = lex(self.viewed(rest), rest.start).0;
        for rule in tokens
            .first()?
            .group()?
            .split(|token| token.is(self.text, ";"))
        {
            let [matcher, _, body] = rule else { continue };
            let (pattern, output) = (matcher.group()?, body.group()?);
            self.b.text(matcher.span, TextKind::Inert);
            self.local(|this| {
                this.context.self_type = ExprId::UNKNOWN;
                this.context.result = ExprId::NOTHING;
                this.metavariables(pattern, METAVARIABLE);
                let first = this.b.refs.len();
                let value = this.rule_body(body.inside(), output, pattern);
                let (matcher, scope) = (pattern.to_vec(), this.b.scope);
                let references = this.b.ref_ids().skip(first).collect();
                this.notes.rules.push(Rule {
                    owner,
                    matcher,
                    scope,
                    body: body.span,
                    references,
                    value,
                });
            });
        }
        Some(())
    }

    fn rule_body(&mut self, span: Span, tokens: &[Token], matcher: &[Token]) -> ExprId {
        let mut body = Body {
            bytes: self.viewed(span).into(),
            start: span.start,
            matcher,
            hidden: Vec::new(),
        };
        body.rewrite(self.text, tokens);
        let source = String::from_utf8_lossy(&body.bytes);
        let as_type = |this: &mut Self| {
            this.fragment(&source, span.start, ("type T=", ";"), |this, alias| {
                Some(this.type_of(field(alias, "type")?))
            })
        };
        let Some(value) = self
            .statements_in(&source, span.start)
            .or_else(|| as_type(self))
        else {
            self.words(tokens, Role::Token);
            return ExprId::UNKNOWN;
        };
        for span in body.hidden {
            self.refer(span, RefKind::Name, Space::VALUE, None);
        }
        value
    }
}
