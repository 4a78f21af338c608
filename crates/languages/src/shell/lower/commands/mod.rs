//! Commands, and the builtins whose arguments are names or code.

mod declarations;

use recut_index::facts::{Argument, Expr, ExprId, RefId};

use super::*;

/// A builtin's arguments, taken apart.
#[derive(Default)]
struct Options<'n> {
    flags: String,
    /// The options that take a value, with it.
    values: Vec<(char, Node<'n>)>,
    operands: Vec<Node<'n>>,
}

impl Lowering<'_> {
    pub(super) fn command(&mut self, node: Node) {
        let name = node.child_by_field_name("name");
        let arguments = field_children(node, "argument");
        for part in named_children(node) {
            match name {
                _ if Some(part) == name || arguments.contains(&part) => {}
                Some(name) if part.kind() == "variable_assignment" => self.environment(part, name),
                _ => self.statement(part),
            }
        }
        let words = name
            .into_iter()
            .map(|name| name.named_child(0).unwrap_or(name));
        self.run(&words.chain(arguments).collect::<Vec<_>>(), true);
    }

    /// `name=value command`.
    fn environment(&mut self, assignment: Node, command: Node) {
        let whole = self.span(assignment);
        if let Some((at, _)) = self.name_and_subscript(assignment, whole) {
            let kind = RefKind::Custom(self.notes.conditions.len() as u32);
            let condition = Condition::BeforeCommand(self.source(command).into());
            self.notes.conditions.push(condition);
            self.facts.reference(at.of(self.text), at, kind, VARIABLES);
        }
        if let Some(value) = assignment.child_by_field_name("value") {
            self.argument(value);
        }
    }

    fn run(&mut self, words: &[Node], finds_functions: bool) {
        let Some((&first, rest)) = words.split_first() else {
            return;
        };
        let written = self.span(first);
        let escaped = Span::new(written.start + 1, written.end);
        let name = self
            .literal(first)
            .or(self.source(first).starts_with('\\').then_some(escaped));
        match name {
            Some(name) if finds_functions => {
                let call = self.refer(name, FUNCTIONS);
                self.notes.calls.push(call);
                self.record_call(call, first, rest);
            }
            Some(name) => self.facts.text(name, TextKind::Inert),
            None => {
                self.word(first);
                self.notes.computed_commands.push(written);
                if finds_functions
                    && !self.source(first).ends_with(".sh\"")
                    && !self.source(first).contains('/')
                {
                    self.computed(written, FUNCTIONS);
                }
            }
        }
        if self.facts.descend() {
            self.builtin(name.unwrap_or_default().of(self.text), rest);
            self.facts.ascend();
        }
    }

    /// A word after a redirection is an argument too, though the grammar files it elsewhere.
    fn record_call(&mut self, name: RefId, first: Node, words: &[Node]) {
        let command = std::iter::successors(Some(first), Node::parent)
            .find(|it| it.kind() == "command")
            .unwrap_or(first);
        let callee = self.facts.expr(Expr::Ref(name));
        let call = self.facts.call(self.span(command), callee);
        self.facts[name].call = Some(call);
        let argument = |word: &Node| Argument::positional(self.span(*word), ExprId::UNKNOWN);
        let mut arguments: Vec<_> = words.iter().map(argument).collect();
        let redirects = command
            .parent()
            .map(|parent| field_children(parent, "redirect"))
            .unwrap_or_default();
        let late = redirects.into_iter().flat_map(|redirect| {
            let destinations = field_children(redirect, "destination").into_iter().skip(1);
            destinations.chain(field_children(redirect, "argument"))
        });
        arguments.extend(late.map(|word| Argument {
            spread: true,
            ..argument(&word)
        }));
        self.facts[call].args = arguments;
    }

    fn builtin(&mut self, name: &str, arguments: &[Node]) {
        let is_bats = self.path.ends_with(".bats") || self.path.ends_with(".bash");
        match name {
            "source" | "." => self.source_file(arguments, ""),
            "load" if is_bats => self.source_file(arguments, ".bash"),
            "run" if is_bats => {
                let is_option = |word: &&Node| self.source(**word).starts_with(['-', '!']);
                let (options, command) =
                    arguments.split_at(arguments.iter().take_while(is_option).count());
                options.iter().for_each(|&option| self.word(option));
                self.run(command, true);
            }
            "time" | "coproc" | "command" | "builtin" | "exec" => {
                let options = self.options(arguments, "");
                match options.flags.contains(['v', 'V']) {
                    true => options
                        .operands
                        .iter()
                        .for_each(|&one| self.named_function(one)),
                    false => self.run(&options.operands, matches!(name, "time" | "coproc")),
                }
            }
            "type" => self
                .options(arguments, "")
                .operands
                .into_iter()
                .for_each(|one| self.named_function(one)),
            "read" | "mapfile" | "readarray" | "printf" | "wait" | "complete" | "compgen" => {
                self.with_options(name, arguments)
            }
            "getopts" | "test" => {
                for (position, &word) in arguments.iter().enumerate() {
                    match name {
                        "getopts" if position == 1 => {
                            self.named_variable(word, Some(Flags::empty()))
                        }
                        "test" if position > 0 && self.source(arguments[position - 1]) == "-v" => {
                            self.named_variable(word, None)
                        }
                        _ => self.word(word),
                    }
                }
            }
            "let" => arguments
                .iter()
                .for_each(|&word| self.scan(word, self.span(word), Mode::Arithmetic(None))),
            "trap" => self.trap(arguments),
            "eval" => arguments.iter().for_each(|&word| self.evaluated(word)),
            "alias" | "bind" => arguments.iter().for_each(|&word| self.code(word)),
            "set" => {
                let exports = |word: &str| {
                    word == "allexport" || (word.starts_with('-') && word.contains('a'))
                };
                if let Some(&word) = arguments.iter().find(|&&word| exports(self.source(word))) {
                    let from = self.span(word).start;
                    self.notes.exports_all_from.get_or_insert(from);
                }
                arguments.iter().for_each(|&word| self.argument(word));
            }
            _ => arguments.iter().for_each(|&word| self.argument(word)),
        }
    }

    fn options<'n>(&mut self, arguments: &[Node<'n>], with_value: &str) -> Options<'n> {
        let mut options = Options::default();
        let mut rest = arguments.iter().copied();
        while let Some(word) = rest.next() {
            let Some(letters) = self.source(word).strip_prefix(['-', '+']) else {
                options.operands.push(word);
                break;
            };
            self.facts.text(self.span(word), TextKind::Inert);
            self.scan(word, self.span(word), Mode::Word);
            let valued = letters
                .char_indices()
                .find(|(_, letter)| with_value.contains(*letter));
            options
                .flags
                .push_str(&letters[..valued.map_or(letters.len(), |(at, _)| at)]);
            match valued {
                Some((at, letter)) if at + 1 == letters.len() => options
                    .values
                    .extend(rest.next().map(|value| (letter, value))),
                _ if letters == "-" => break,
                _ => {}
            }
        }
        options.operands.extend(rest);
        options
    }

    fn with_options(&mut self, name: &str, arguments: &[Node]) {
        let (with_value, names_variable, names_function) = match name {
            "read" => ("adinNptu", 'a', ' '),
            "printf" => ("v", 'v', ' '),
            "wait" => ("p", 'p', ' '),
            "complete" | "compgen" => ("AoGWFCXPSV", 'V', 'F'),
            _ => ("dnOsuCc", ' ', 'C'),
        };
        let options = self.options(arguments, with_value);
        for &(letter, value) in &options.values {
            match letter {
                _ if letter == names_variable => self.named_variable(value, Some(Flags::empty())),
                _ if letter == names_function => self.named_function(value),
                'A' if self.source(value) == "function" => self.listing(value, FUNCTIONS),
                _ => self.word(value),
            }
        }
        if let (true, Some(&first)) = (
            name == "compgen" && options.flags.contains('v'),
            arguments.first(),
        ) {
            self.listing(first, VARIABLES);
        }
        for operand in options.operands {
            match name {
                "read" | "mapfile" | "readarray" => {
                    self.named_variable(operand, Some(Flags::empty()))
                }
                _ => self.argument(operand),
            }
        }
    }

    /// A command that lists every name.
    fn listing(&mut self, at: Node, space: Space) {
        let (span, prefix, suffix) = (self.span(at), "".into(), "".into());
        self.lookup(
            Pattern {
                span,
                prefix,
                suffix,
            },
            space,
            true,
        );
    }

    /// A word that is a variable's name. `assigns` has the flags of a variable that it sets.
    pub(super) fn named_variable(&mut self, word: Node, assigns: Option<Flags>) {
        let inner = self.unquoted(self.span(word));
        if !self.is_written_name(inner) {
            self.word(word);
            return self.computed(inner, VARIABLES);
        }
        match (self.name_and_subscript(word, inner), assigns) {
            (Some((name, _)), Some(flags)) => _ = self.assign(name, flags),
            (Some((name, _)), None) => _ = self.refer(name, VARIABLES),
            (None, _) => {}
        }
    }

    /// Whether text starts with a whole name, rather than with one that an expansion completes.
    fn is_written_name(&self, span: Span) -> bool {
        let text = span.of(self.text);
        let name = leading_name(text);
        let rest = &text[name.len()..];
        !name.is_empty() && (rest.is_empty() || rest.starts_with(['[', '=', '+']))
    }

    fn named_function(&mut self, word: Node) {
        match self.literal(word) {
            Some(name) => _ = self.refer(name, FUNCTIONS),
            None => self.argument(word),
        }
    }

    fn trap(&mut self, arguments: &[Node]) {
        let operands = self.options(arguments, "").operands;
        let Some((&action, signals)) = operands.split_first() else {
            return;
        };
        match self.literal(action) {
            Some(code) => {
                // The action runs later, in whichever function is running then, or in none.
                let calls = self.notes.calls.len();
                self.nested(code);
                for &call in &self.notes.calls[calls..] {
                    self.notes.words.push(self.facts[call].span);
                }
            }
            None => {
                self.code(action);
                if self
                    .unquoted(self.span(action))
                    .of(self.text)
                    .starts_with('$')
                {
                    self.computed(self.span(action), FUNCTIONS);
                }
            }
        }
        signals.iter().for_each(|&signal| self.word(signal));
    }

    fn evaluated(&mut self, word: Node) {
        self.code(word);
        let (span, text) = (self.span(word), self.source(word));
        if word.kind() == "raw_string" || !text.contains('$') {
            return;
        }
        let takes_any = self.takes_arguments(text)
            || self.takes_arguments(text.rsplit("\\$").next().unwrap_or(""));
        let (prefix, suffix) = ("".into(), "".into());
        self.lookup(
            Pattern {
                span,
                prefix,
                suffix,
            },
            VARIABLES | FUNCTIONS,
            takes_any,
        );
        // Each expansion may complete the name that stands beside it.
        for (at, _) in text
            .match_indices('$')
            .filter(|(at, _)| !text[..*at].ends_with('\\'))
        {
            let prefix = text[..at]
                .rsplit(|c| !is_name_char(c))
                .next()
                .unwrap_or_default();
            let after = text[at..]
                .strip_prefix("${")
                .and_then(|rest| rest.split_once('}'));
            let suffix = after.and_then(|(_, rest)| rest.split(|c| !is_name_char(c)).next());
            let (prefix, suffix) = (prefix.into(), suffix.unwrap_or_default().into());
            self.lookup(
                Pattern {
                    span,
                    prefix,
                    suffix,
                },
                VARIABLES | FUNCTIONS,
                false,
            );
        }
    }
}
