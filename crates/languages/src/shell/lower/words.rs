//! What is inside a word: quotes, expansions, substitutions and arithmetic.

use super::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Word,
    /// Quotes are plain text.
    HereDocument,
    /// Bare names are variables, under a condition if one is given.
    Arithmetic(Option<u32>),
}

impl Lowering<'_> {
    pub(super) fn word(&mut self, node: Node) {
        let span = self.span(node);
        if let Some(name) = self.descriptor_variable(span) {
            self.assign(name, Flags::empty());
            return;
        }
        self.facts.text(span, TextKind::Data);
        self.scan(node, span, Mode::Word);
    }

    /// The name in `{name}>file`.
    fn descriptor_variable(&self, span: Span) -> Option<Span> {
        let name = span.of(self.text).strip_prefix('{')?.strip_suffix('}')?;
        let redirects = self.text.get(span.end as usize..)?.starts_with(['<', '>']);
        (redirects && !name.is_empty() && leading_name(name) == name)
            .then(|| Span::new(span.start + 1, span.end - 1))
    }

    /// A word whose value is passed on, and so may be used as a name somewhere else.
    pub(super) fn argument(&mut self, node: Node) {
        self.note_literal(self.span(node));
        self.word(node);
    }

    pub(super) fn note_literal(&mut self, span: Span) {
        let inner = self.unquoted(span);
        let pattern = self.pattern(inner);
        self.notes.words.push(inner);
        if inner.of(self.text).contains('$') && !pattern.is_open() {
            self.notes.patterns.push(pattern);
        }
    }

    /// A word that is run as code once it has been expanded.
    pub(super) fn code(&mut self, node: Node) {
        let span = self.span(node);
        self.facts.text(span, TextKind::Code);
        self.scan(node, span, Mode::Word);
    }

    pub(super) fn unquoted(&self, span: Span) -> Span {
        let text = span.of(self.text);
        let is_quoted = |quote| text.len() > 1 && text.starts_with(quote) && text.ends_with(quote);
        match is_quoted('"') || is_quoted('\'') {
            true => Span::new(span.start + 1, span.end - 1),
            false => span,
        }
    }

    /// The text of a word that has no expansion, without its quotes.
    pub(super) fn literal(&self, node: Node) -> Option<Span> {
        let inner = self.unquoted(self.span(node));
        let has_syntax = inner.of(self.text).contains(['$', '`', '\\', '"', '\'']);
        (node.kind() == "raw_string" || !has_syntax).then_some(inner)
    }

    /// The literal ends of a word that may make a name.
    pub(super) fn pattern(&self, span: Span) -> Pattern {
        let text = span.of(self.text).replace(['"', '\''], "");
        let text = text
            .split('=')
            .next()
            .unwrap_or_default()
            .trim_end_matches("[@]");
        let is_name = |part: &&str| part.chars().all(|c| is_name_char(c) || "-:.".contains(c));
        let prefix = text.split('$').next().filter(is_name);
        let last = text.rsplit_once('$').map_or("", |(_, last)| last);
        let suffix = match last.rfind(['}', ')']) {
            Some(close) => &last[close + 1..],
            None if last.starts_with(|c: char| c.is_ascii_digit()) => &last[1..],
            None => "",
        };
        let suffix = Some(suffix).filter(is_name);
        let (prefix, suffix) = prefix.zip(suffix).unwrap_or_default();
        Pattern {
            span,
            prefix: prefix.into(),
            suffix: suffix.into(),
        }
    }

    /// Whether a word is one of the script's own arguments.
    pub(super) fn takes_arguments(&self, word: &str) -> bool {
        let function = self.facts[self.facts.scope].owner;
        let is_top = function.is_none_or(|id| self.facts[id].name == "main");
        let Some(name) = word.trim_start_matches('"').strip_prefix('$') else {
            return false;
        };
        let name = name.trim_start_matches('{');
        (is_top && name.starts_with(['@', '*', '1', '2', '3']))
            || self.from_arguments.contains(&leading_name(name))
    }

    pub(super) fn computed(&mut self, span: Span, space: Space) {
        let pattern = self.pattern(span);
        let takes_any = pattern.is_open() && self.takes_arguments(span.of(self.text));
        self.lookup(pattern, space, takes_any);
    }

    pub(super) fn lookup(&mut self, pattern: Pattern, space: Space, takes_any: bool) {
        let scope = self.facts.scope;
        self.notes.lookups.push(Lookup {
            pattern,
            space,
            scope,
            takes_any,
        });
    }

    /// Lowers the expansions in `span`, which lies within `node`.
    pub(super) fn scan(&mut self, node: Node, span: Span, mode: Mode) {
        if !self.facts.descend() {
            return;
        }
        let bytes = self.text.as_bytes();
        let (mut at, mut in_quotes) = (span.start, false);
        while at < span.end {
            let rest = Span::new(at, span.end);
            let next = bytes.get(at as usize + 1);
            at = match bytes[at as usize] {
                b'\\' => at + 2,
                b'"' => {
                    in_quotes = !in_quotes;
                    at + 1
                }
                b'\'' if mode == Mode::Word && !in_quotes => self.quoted_end(rest, false),
                b'$' if next == Some(&b'\'') && mode == Mode::Word && !in_quotes => {
                    self.quoted_end(Span::new(at + 1, span.end), true)
                }
                b'$' if mode == Mode::Arithmetic(None) => self.arithmetic_dollar(node, rest),
                b'$' => self.dollar(
                    node,
                    rest,
                    if in_quotes { Mode::HereDocument } else { mode },
                ),
                b'`' => self.backquotes(rest),
                b'<' | b'>' if next == Some(&b'(') && mode == Mode::Word && !in_quotes => {
                    self.substitution(node, rest)
                }
                _ => match mode {
                    Mode::Arithmetic(condition) => self.arithmetic(node, rest, condition),
                    _ => at + 1,
                },
            };
        }
        self.facts.ascend();
    }

    /// Just past the quote that closes the one at the start of `rest`.
    fn quoted_end(&self, rest: Span, has_escapes: bool) -> u32 {
        let bytes = self.text.as_bytes();
        let mut at = rest.start + 1;
        while at < rest.end && bytes[at as usize] != bytes[rest.start as usize] {
            at += 1 + u32::from(has_escapes && bytes[at as usize] == b'\\');
        }
        (at + 1).min(rest.end)
    }

    fn backquotes(&mut self, rest: Span) -> u32 {
        let end = self.quoted_end(rest, true);
        let code = Span::new(rest.start + 1, (end - 1).max(rest.start + 1));
        // Escapes are removed before the code is read.
        match ["\\$", "\\`"]
            .iter()
            .any(|escape| code.of(self.text).contains(escape))
        {
            true => self.facts.text(code, TextKind::Code),
            false => self.nested(code),
        }
        end
    }

    /// The grammar's node for a substitution or an expansion that starts at `offset`.
    fn parsed_at<'n>(&self, node: Node<'n>, offset: u32) -> Option<Node<'n>> {
        let start = (offset - self.base) as usize;
        let opener = node.descendant_for_byte_range(start, start + 1)?;
        let is_it = |found: &Node| {
            found.start_byte() == start
                && (found.kind().ends_with("_substitution") || found.kind() == "expansion")
        };
        opener.parent().filter(is_it)
    }

    /// The offset of the bracket that closes the one at the start of `rest`.
    pub(super) fn closer(&self, node: Node, rest: Span) -> u32 {
        if let Some(parsed) = self.parsed_at(node, rest.start.max(self.base + 1) - 1) {
            return (self.span(parsed).end - 1).clamp(rest.start + 1, rest.end.max(rest.start + 1));
        }
        let bytes = self.text.as_bytes();
        let open = bytes[rest.start as usize];
        let close = if open == b'(' { b')' } else { open + 2 };
        let (mut at, mut depth) = (rest.start, 0);
        while at < rest.end {
            match bytes[at as usize] {
                b'\\' => at += 1,
                byte if byte == open => depth += 1,
                byte if byte == close && depth == 1 => return at,
                byte if byte == close => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        rest.end
    }

    fn substitution(&mut self, node: Node, rest: Span) -> u32 {
        let close = self.closer(node, Span::new(rest.start + 1, rest.end));
        match self.parsed_at(node, rest.start) {
            Some(parsed) => self.children(parsed),
            None => self.nested(Span::new(rest.start + 2, close)),
        }
        close + 1
    }

    /// Lowers what a `$` starts, and returns where that ends.
    fn dollar(&mut self, node: Node, rest: Span, mode: Mode) -> u32 {
        let after = Span::new(rest.start + 1, rest.end);
        let text = after.of(self.text);
        if text.starts_with("((") || text.starts_with('[') {
            let close = self.closer(node, after);
            self.scan(node, Span::new(after.start, close), Mode::Arithmetic(None));
            return close + 1;
        }
        match text.as_bytes().first() {
            Some(b'(') => self.substitution(node, rest),
            Some(b'{') => {
                let close = self.closer(node, after);
                self.expansion(node, Span::new(after.start + 1, close), mode);
                close + 1
            }
            Some(b'$' | b'0') => after.start + 1,
            Some(b'#' | b'@' | b'*' | b'1'..=b'9') => {
                self.notes
                    .arguments
                    .push(Span::new(after.start, after.start + 1));
                after.start + 1
            }
            _ => {
                let name = Span::new(after.start, after.start + leading_name(text).len() as u32);
                if !name.is_empty() {
                    self.refer(name, VARIABLES);
                }
                name.end
            }
        }
    }

    /// In `(( $name++ ))`, the expansion gives the name of what is changed.
    fn arithmetic_dollar(&mut self, node: Node, rest: Span) -> u32 {
        let end = self.dollar(node, rest, Mode::Word).min(rest.end);
        let after = Span::new(end, rest.end).of(self.text).trim_start();
        if ["++", "--", "+=", "-=", "="]
            .iter()
            .any(|op| after.starts_with(op))
            && !after.starts_with("==")
        {
            self.computed(Span::new(rest.start, end), VARIABLES);
        }
        end
    }

    /// What stands between `${` and `}`.
    fn expansion(&mut self, node: Node, inner: Span, mode: Mode) {
        let text = inner.of(self.text);
        let sigil = u32::from(text.len() > 1 && text.starts_with(['!', '#']));
        let body = Span::new(inner.start + sigil, inner.end);
        let named = self.name_and_subscript(node, body);
        let digits = body
            .of(self.text)
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        let end = named.map_or(body.start + digits.max(1) as u32, |(_, end)| end);
        let operand = Span::new(end.min(inner.end), inner.end);
        let operator = operand.of(self.text);
        let parameter = Span::new(body.start, operand.start.max(body.start));
        let is_indirect = sigil == 1 && text.starts_with('!') && !text.ends_with(['@', '*', ']']);
        if is_indirect || (sigil == 1 && text.starts_with('#') && named.is_none() && digits == 0) {
            self.notes.arguments.push(inner);
        } else if parameter
            .of(self.text)
            .starts_with(['@', '*', '#', '1', '2', '3', '4', '5', '6', '7', '8', '9'])
        {
            self.notes.arguments.push(parameter);
        }
        if text.starts_with('!') && sigil == 1 && !text.ends_with("[@]") && !text.ends_with("[*]") {
            let lists_names = matches!(operator, "@" | "*");
            let prefix = leading_name(body.of(self.text));
            let pattern = Pattern {
                span: inner,
                prefix: if lists_names { prefix } else { "" }.into(),
                suffix: "".into(),
            };
            let takes_any = self.takes_arguments(&format!("${}", body.of(self.text)));
            self.lookup(pattern, VARIABLES, takes_any);
            if lists_names {
                return;
            }
        }
        let test = operator.strip_prefix(':').unwrap_or(operator);
        let allows_unset = test.starts_with(['-', '=', '+', '?']);
        if let Some((name, _)) = named {
            match test.starts_with('=') {
                true => _ = self.assign(name, KEEPS_VALUE),
                false => _ = self.refer(name, VARIABLES),
            }
            self.notes.defaulted.extend(allows_unset.then_some(name));
            self.notes
                .printed
                .extend((operator == "@A").then_some(name));
        }
        if allows_unset {
            let skipped = (operator.len() - test.len() + 1) as u32;
            self.note_literal(Span::new(operand.start + skipped, operand.end));
        }
        self.facts.text(operand, TextKind::Data);
        let mode = match mode {
            _ if operator.starts_with(':') && !allows_unset => Mode::Arithmetic(None),
            Mode::HereDocument if allows_unset => mode,
            _ => Mode::Word,
        };
        self.scan(node, operand, mode);
    }

    /// Lowers the name or number that starts `rest`, if one does, and returns where to go on.
    fn arithmetic(&mut self, node: Node, rest: Span, condition: Option<u32>) -> u32 {
        let text = rest.of(self.text);
        if text.starts_with(|c: char| c.is_ascii_digit()) {
            let number = text.split(|c| !is_name_char(c) && c != '#').next();
            return rest.start + number.map_or(1, str::len) as u32;
        }
        let Some((name, end)) = self.name_and_subscript(node, rest) else {
            return rest.start + 1;
        };
        let (before, after) = (
            &self.text[..name.start as usize],
            Span::new(end, rest.end).of(self.text),
        );
        if after.starts_with('$') || before.ends_with('}') {
            let (prefix, suffix) = match after.starts_with('$') {
                true => (name.of(self.text).into(), "".into()),
                false => ("".into(), name.of(self.text).into()),
            };
            let pattern = Pattern {
                span: name,
                prefix,
                suffix,
            };
            if condition.is_none() {
                self.lookup(pattern, VARIABLES, false);
            }
            return end;
        }
        let after = after.trim_start();
        let changes = ["++", "--", "+=", "-="]
            .iter()
            .any(|op| after.starts_with(op));
        if let Some(condition) = condition {
            self.facts.reference(
                name.of(self.text),
                name,
                RefKind::Custom(condition),
                VARIABLES,
            );
        } else if after.starts_with('=') && !after.starts_with("==") {
            self.assign(name, Flags::empty());
        } else if changes {
            self.assign(name, KEEPS_VALUE);
        } else {
            self.refer(name, VARIABLES);
        }
        end
    }
}
