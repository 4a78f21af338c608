//! The input of macros. That of the standard library's is read as the macro reads it; any other is
//! read as code where it parses, and checked against the macro's rules when it is resolved.

use recut_index::facts::{Expr, ExprId, Kind, RefKind, Space, TextKind};
use recut_model::Span;
use tree_sitter::Node;

use super::{Lowerer, child_of_kind, field, parts};
use crate::rust::notes::{FIELD, Invocation, LABEL, LIFETIME, MACRO, PATH, Role, listed, op};
use crate::rust::tokens::{Shape, Token, extent, lex, phrases};

/// Macros whose input is a list of plain expressions.
const PLAIN: &str = "dbg try ready pin addr_of addr_of_mut concat env option_env include_str \
    include_bytes compile_error line column file module_path";

impl Lowerer<'_> {
    /// The tokens that were parsed at `span`.
    pub(super) fn tokens(&self, span: Span) -> Vec<Token> {
        let mut tokens = lex(self.viewed(span), span.start).0;
        restore_metavariables(self.text, &mut tokens);
        tokens
    }

    fn input(&mut self, node: Node) -> Option<(ExprId, Span)> {
        let name = self.path(field(node, "macro")?, MACRO);
        let whole = self.span(child_of_kind(node, "token_tree")?);
        Some((
            name,
            Span::new(whole.start + 1, whole.end.max(whole.start + 2) - 1),
        ))
    }

    pub(super) fn invocation(&mut self, node: Node, is_statement: bool) -> ExprId {
        let Some((path, span)) = self.input(node) else {
            return ExprId::UNKNOWN;
        };
        let Some(name) = self.b.head(path) else {
            return ExprId::UNKNOWN;
        };
        let (word, tokens) = (self.b[name].name.clone(), self.tokens(span));
        let is_redefined = self
            .b
            .named(&word)
            .iter()
            .any(|&id| self.b[id].space == MACRO);
        if let Some(value) = (!is_redefined)
            .then(|| self.well_known(&word, span, &tokens))
            .flatten()
        {
            return value;
        }
        let values = self.unknown_input(span, &tokens, is_statement);
        self.notes.invocations.push(Invocation {
            name,
            span,
            tokens,
            values,
            is_statement,
        });
        self.custom(op::EXPANSION, &[path])
    }

    /// A macro in a pattern may bind any word of its input.
    pub(super) fn pattern_macro(&mut self, node: Node) {
        if let Some((_, span)) = self.input(node) {
            self.words(&self.tokens(span), Role::Token);
        }
    }

    fn well_known(&mut self, name: &str, span: Span, tokens: &[Token]) -> Option<ExprId> {
        let arguments = phrases(self.text, tokens);
        if let Some(value) = self.formatting(name, &arguments) {
            return Some(value);
        }
        match name {
            "vec" => {
                let mut values: Vec<_> = arguments.iter().map(|one| self.phrase(one)).collect();
                values.truncate(if tokens.iter().any(|token| token.is(self.text, ";")) {
                    1
                } else {
                    4
                });
                let element = self.custom(op::SAME, &values);
                return Some(self.b.builtin("Vec", &[element]));
            }
            "matches" | "assert_matches" | "debug_assert_matches" => {
                let matched = self.phrase(arguments.first()?);
                let arm = arguments.get(1).copied().unwrap_or_default();
                if self.matched_against(extent(arm), matched).is_none() {
                    self.words(arm, Role::Token);
                }
                self.formatting("panic", arguments.get(2..).unwrap_or_default());
                return Some(self.b.builtin("bool", &[]));
            }
            "stringify" => self.words(tokens, Role::Stringified),
            "quote" | "quote_spanned" | "parse_quote" | "paste" => self.words(tokens, Role::Token),
            "cfg" => self.b.text(span, TextKind::Inert),
            "json" => self.json(tokens),
            "cfg_if" => self.cfg_branches(tokens),
            "include" => {
                let path = tokens.first()?.string()?.of(self.text).to_owned();
                self.notes.includes.push((self.b.scope, path));
            }
            "thread_local" | "lazy_static" => self.wrapped_statics(name, span)?,
            "offset_of" => {
                let mut owner = self.type_in(extent(arguments.first()?))?;
                for word in arguments
                    .get(1)?
                    .iter()
                    .filter(|token| token.shape == Shape::Word)
                {
                    let id = self.refer(word.span, RefKind::Member(owner), FIELD, None);
                    owner = self.b.expr(Expr::Ref(id));
                }
            }
            _ if listed(PLAIN, name) => {
                let values: Vec<_> = arguments.iter().map(|one| self.phrase(one)).collect();
                return Some(match (name, &values[..]) {
                    ("dbg" | "pin", [only]) => *only,
                    ("try", [only]) => self.custom(op::TRY, &[*only]),
                    _ => ExprId::UNKNOWN,
                });
            }
            _ => return None,
        }
        Some(ExprId::UNKNOWN)
    }

    fn matched_against(&mut self, arm: Span, matched: ExprId) -> Option<ExprId> {
        let source = self.viewed(arm).to_owned();
        self.fragment(
            &source,
            arm.start,
            ("let _=match 0{", "=>0};"),
            |this, statement| {
                let arm = *parts(field(field(statement, "value")?, "body")?).first()?;
                this.local(|this| this.arm(arm, matched))
            },
        )
    }

    /// The keys and the values of serde_json's literals are expressions.
    fn json(&mut self, tokens: &[Token]) {
        match tokens {
            [] => {}
            [group] if group.is_group(b'{') || group.is_group(b'[') => {
                for entry in phrases(self.text, group.group().unwrap_or_default()) {
                    let colon = entry.iter().position(|token| token.is(self.text, ":"));
                    let colon = colon.filter(|_| group.is_group(b'{'));
                    self.json(&entry[..colon.unwrap_or(0)]);
                    self.json(&entry[colon.map_or(0, |at| at + 1)..]);
                }
            }
            [null] if null.is(self.text, "null") => self.b.text(null.span, TextKind::Inert),
            _ => _ = self.phrase(tokens),
        }
    }

    fn cfg_branches(&mut self, tokens: &[Token]) {
        let outer = std::mem::replace(&mut self.context.is_conditional, true);
        for token in tokens {
            let source = self.viewed(token.inside()).to_owned();
            if !token.is_group(b'{') {
                self.b.text(token.span, TextKind::Inert);
            } else if self.statements_in(&source, token.inside().start).is_none() {
                self.words(std::slice::from_ref(token), Role::Token);
            }
        }
        self.context.is_conditional = outer;
    }

    fn wrapped_statics(&mut self, name: &str, span: Span) -> Option<()> {
        let first = self.b.decls.len();
        let source = format!("{}\n;", self.viewed(span));
        self.statements_in(&source, span.start)?;
        let wrapper = if name == "thread_local" {
            "LocalKey"
        } else {
            "LazyLock"
        };
        for id in self.b.decl_ids().skip(first) {
            if self.b[id].scope == self.b.scope {
                let inner = self.b[id].value;
                self.b[id].value = self.b.builtin(wrapper, &[inner]);
            }
        }
        Some(())
    }

    fn unknown_input(
        &mut self,
        span: Span,
        tokens: &[Token],
        is_statement: bool,
    ) -> Vec<(Span, ExprId)> {
        const STARTS_ITEM: &str =
            "fn struct enum impl trait mod use let static type pub const extern";
        if tokens
            .iter()
            .any(|token| listed(STARTS_ITEM, token.span.of(self.text)))
        {
            let source = self.viewed(span).to_owned();
            let lower = |this: &mut Self| this.statements_in(&source, span.start);
            let outer = std::mem::replace(&mut self.context.is_conditional, true);
            let read = if is_statement {
                lower(self)
            } else {
                self.local(lower)
            };
            self.context.is_conditional = outer;
            if read.is_none() {
                self.words(tokens, Role::Token);
            }
            return Vec::new();
        }
        let (arguments, mut values) = (phrases(self.text, tokens), Vec::new());
        let keys = self.named_arguments(&arguments);
        for mut argument in arguments {
            if let Some(key) = self.key_of(argument) {
                self.refer(key.span, RefKind::Name, Space::VALUE, Some(Role::Key));
                argument = &argument[2..];
            }
            if let [only] = argument {
                only.string()
                    .map(|content| self.captures(content, &keys, Role::PossibleCapture));
            }
            values.push((extent(argument), self.phrase(argument)));
        }
        values
    }

    /// Lowers one argument as an expression or, failing that, as a type or as mere words.
    pub(super) fn phrase(&mut self, tokens: &[Token]) -> ExprId {
        if let [only] = tokens {
            let spelling = only.span.of(self.text);
            match only.shape {
                Shape::String(_) => return self.string(spelling),
                Shape::Literal if spelling.starts_with('\'') => return self.b.builtin("char", &[]),
                Shape::Literal => return self.b.builtin("Number", &[]),
                Shape::Word | Shape::Metavariable if !crate::rust::is_reserved(spelling) => {
                    return self.path_head(only.span, Space::VALUE);
                }
                _ => {}
            }
        }
        let span = extent(tokens);
        self.expression_in(span)
            .or_else(|| self.type_in(span))
            .unwrap_or_else(|| {
                self.words(tokens, Role::Token);
                ExprId::UNKNOWN
            })
    }

    /// Records the names in tokens that aren't known to be code. Only a path's segments and what
    /// follows a dot are sure of their meaning.
    pub(super) fn words(&mut self, tokens: &[Token], role: Role) {
        let spelling = |index: usize| {
            tokens
                .get(index)
                .map_or("", |token| token.span.of(self.text))
        };
        let mut prefix = None;
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (spelling(index.wrapping_sub(1)), spelling(index + 1));
            match &token.shape {
                Shape::Group(_, inner) if self.b.descend() => {
                    self.words(inner, role);
                    self.b.ascend();
                }
                Shape::Lifetime => {
                    let name = Span::new(token.span.start + 1, token.span.end);
                    self.refer(name, RefKind::Name, LIFETIME | LABEL, Some(role));
                }
                Shape::String(content) if role == Role::Token => {
                    _ = self.captures(*content, &[], Role::Token)
                }
                Shape::Word | Shape::Metavariable => {
                    let is_called = tokens
                        .get(index + 1)
                        .is_some_and(|next| next.is_group(b'('));
                    let is_rooted = matches!(spelling(index), "crate" | "$crate") && after == "::";
                    let (kind, space, role) = match (before, prefix.take()) {
                        _ if role == Role::Stringified => {
                            (RefKind::Name, Space::ANY - PATH, Some(role))
                        }
                        _ if is_rooted => {
                            prefix = Some(self.path_head(token.span, Space::TYPE));
                            continue;
                        }
                        ("::", Some(prefix)) if after == "::" => {
                            (RefKind::Member(prefix), Space::TYPE | PATH, None)
                        }
                        ("::", Some(prefix)) if after == "!" => {
                            (RefKind::Member(prefix), MACRO | PATH, None)
                        }
                        ("::", Some(prefix)) => (
                            RefKind::Member(prefix),
                            Space::TYPE | Space::VALUE | PATH,
                            None,
                        ),
                        (".", _) if is_called || after == "::" => {
                            (RefKind::Member(ExprId::UNKNOWN), Space::VALUE, Some(role))
                        }
                        _ if crate::rust::is_reserved(spelling(index)) => continue,
                        _ => (RefKind::Name, Space::ANY - PATH, Some(role)),
                    };
                    let id = self.refer(token.span, kind, space, role);
                    if after == "::" && role.is_none() {
                        let of = self.b.expr(Expr::Ref(id));
                        prefix = Some(self.b.instance(of, &[]));
                    }
                }
                _ => {}
            }
        }
    }

    /// Declares the metavariables of a rule's matcher.
    pub(super) fn metavariables(&mut self, matcher: &[Token], kind: Kind) {
        for token in matcher {
            match &token.shape {
                Shape::Metavariable => _ = self.declare_at(token.span, kind, Space::empty()),
                Shape::Group(_, inner) => self.metavariables(inner, kind),
                _ => {}
            }
        }
    }
}

/// A fragment spells `$name` as `_name`.
fn restore_metavariables(text: &str, tokens: &mut [Token]) {
    for token in tokens {
        match &mut token.shape {
            Shape::Group(_, inner) if !token.span.of(text).starts_with('$') => {
                restore_metavariables(text, inner)
            }
            _ if token.span.len() > 1 && token.span.of(text).starts_with('$') => {
                token.shape = Shape::Metavariable
            }
            _ => {}
        }
    }
}
