//! Writes new expressions and statements. A refactoring says what it wants, and the language's
//! [`Notation`] says how that is spelled.

use recut_model::Span;

use super::{ATOM, ExitKind, Form, Node, Tags, Tree};
use crate::{Code, code};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    /// `if test {`.
    Braced,
    /// `if (test) {`, where one statement needs no braces.
    BracketedTest,
    /// `if test:`.
    Indented,
    /// `if test; then`, up to this closing word.
    ClosedBy(&'static str),
}

/// How a language spells what refactorings write. Binding powers are on its own scale.
#[derive(Clone, Copy, Debug)]
pub struct Notation {
    pub blocks: Blocks,
    /// What ends a statement in this file.
    pub terminator: &'static str,
    /// For a file that shows no indentation of its own.
    pub indent: &'static str,
    /// The keywords that declare a variable which keeps its value, and one which doesn't.
    pub declarators: [&'static str; 2],
    /// Between a new variable and its value.
    pub initialises: &'static str,
    /// What an assigned value must bind to go without brackets.
    pub assigned: u8,
    /// The keyword that declares a variable for its whole function, with no value.
    pub hoists: Option<&'static str>,
    /// False, then true.
    pub truths: [&'static str; 2],
    pub not: (&'static str, u8),
    /// Pairs of operators of which each gives the opposite of the other.
    pub inverses: &'static [[&'static str; 2]],
    /// The binding powers of `||` and `&&`, where a choice of truth values is written with them.
    pub logic: Option<[u8; 2]>,
    /// The binding power of the conditional expression, if there is one.
    pub choice: Option<u8>,
    /// What a function with no result gives, and what an argument that is left out is.
    pub absent: Option<&'static str>,
    /// The statement that keeps a block from being empty, where one is needed.
    pub filler: Option<&'static str>,
    /// Between a parameter's name and an argument that is given by that name.
    pub keyword: Option<&'static str>,
}

impl Notation {
    /// As in C and its heirs.
    pub const BRACES: Self = Self {
        blocks: Blocks::Braced,
        terminator: ";",
        indent: "    ",
        declarators: ["", ""],
        initialises: " = ",
        assigned: 0,
        hoists: None,
        truths: ["false", "true"],
        not: ("!", ATOM),
        inverses: &[["==", "!="], ["===", "!=="]],
        logic: None,
        choice: None,
        absent: None,
        filler: None,
        keyword: None,
    };
}

/// An expression on its way to a new place.
#[derive(Clone)]
pub struct Operand {
    pub code: Code,
    pub binds: u8,
    pub tags: Tags,
}

impl Operand {
    pub fn new(code: impl Into<Code>, binds: u8) -> Self {
        Self {
            code: code.into(),
            binds,
            tags: Tags::empty(),
        }
    }

    pub fn atom(code: impl Into<Code>) -> Self {
        Self::new(code, ATOM)
    }

    /// For a place that needs this binding power.
    pub fn bracketed(self, needs: u8) -> Code {
        match self.binds < needs {
            true => code!["(", self.code, ")"],
            false => self.code,
        }
    }
}

impl Tree<'_> {
    /// An expression of the file, with some spans inside it replaced.
    pub fn operand(&self, node: &Node, replacements: &[(Span, Code)]) -> Operand {
        let mut tags = node.tags;
        tags.set(Tags::LITERAL, node.is_literal());
        tags.set(
            Tags::UNDECLARED,
            node.is_name() && self.variable(node).is_none(),
        );
        Operand {
            code: self.copy(node.span, replacements),
            binds: node.binds,
            tags,
        }
    }

    /// `value` as it is written in the place of a node, with brackets if it needs them. `None` if
    /// that place would take the member or the variable itself, and not its value.
    pub fn fit(&self, place: &Node, value: Operand) -> Option<Operand> {
        let taken = [
            (Tags::TAKES_MEMBER, Tags::MEMBER),
            (Tags::TAKES_VARIABLE, Tags::VARIABLE),
            (Tags::TAKES_UNDECLARED, Tags::UNDECLARED),
        ];
        if taken
            .iter()
            .any(|&(takes, is)| place.is(takes) && value.tags.contains(is))
        {
            return None;
        }
        // Two signs side by side would be read as one operator.
        let would_join = self.before(place.span.start).ends_with(['-', '+'])
            && value.code.text().starts_with(['-', '+']);
        let opens_block = place.is(Tags::IN_HEADER) && value.tags.contains(Tags::HAS_BRACE);
        Some(
            match value.binds < place.needs || would_join || opens_block {
                true => Operand {
                    code: code!["(", value.code, ")"],
                    binds: ATOM,
                    tags: value.tags - Tags::HAS_BRACE,
                },
                false => value,
            },
        )
    }

    /// The edit that puts `code` in the place of a name, with a shorthand's key written out.
    pub fn respell(&self, name: Span, code: Code) -> (Span, Code) {
        let mut shorthands = self.source().facts.shorthands.iter();
        match shorthands.find(|it| it.name == name && code.text() != self.text(name)) {
            None => (name, code),
            Some(it) => {
                let modifiers = self.text(Span::new(it.start, name.start));
                let entry = code![self.text(name), it.separator, modifiers, code];
                (Span::new(it.start, name.end), entry)
            }
        }
    }
}

/// Writes code for one file.
pub struct Printer<'a> {
    tree: &'a Tree<'a>,
    pub notation: Notation,
    pub indent: &'a str,
}

impl<'a> Printer<'a> {
    pub(super) fn new(tree: &'a Tree<'a>) -> Self {
        let notation = tree.backend.notation(tree.program, tree.file);
        let indent = tree.source().indent_unit().unwrap_or(notation.indent);
        Self {
            tree,
            notation,
            indent,
        }
    }

    pub fn truth(&self, truth: bool) -> &'static str {
        self.notation.truths[usize::from(truth)]
    }

    pub fn not(&self, test: Operand) -> Operand {
        let (sign, binds) = self.notation.not;
        Operand::new(code![sign, test.bracketed(binds)], binds)
    }

    /// The opposite of one of the file's tests.
    pub fn opposite(&self, test: &Node, replacements: &[(Span, Code)]) -> Operand {
        let tree = self.tree;
        let inverted = |left: &Node, right: &Node| {
            let sign = tree.trimmed(Span::new(
                left.span.end,
                right.span.start.max(left.span.end),
            ));
            let mut pairs = self
                .notation
                .inverses
                .iter()
                .flat_map(|&[one, other]| [(one, other), (other, one)]);
            let (_, inverse) =
                pairs.find(|it| it.0 == tree.text(sign) && right.span.end == test.span.end)?;
            Some(tree.operand(test, &[&[(sign, inverse.into())], replacements].concat()))
        };
        match (&test.form, &test.children[..]) {
            (Form::Not, [inner, ..]) => tree.operand(inner, replacements),
            (_, [left, right, ..]) if let Some(inverted) = inverted(left, right) => inverted,
            _ => self.not(tree.operand(test, replacements)),
        }
    }

    /// One expression that is `then` if `test` holds and else `other`, if one reads well.
    pub fn choice(&self, test: Operand, then: Operand, other: Operand) -> Option<Operand> {
        let Some(binds) = self.notation.choice else {
            return self.logic(test, then, other);
        };
        // A chain of choices reads better as statements, unless each stands last in the one before.
        let is_indented = self.notation.blocks == Blocks::Indented;
        let reads_well =
            test.binds.min(then.binds) > binds && other.binds >= binds + u8::from(is_indented);
        let code = match is_indented {
            true => code![then.code, " if ", test.code, " else ", other.code],
            false => code![test.code, " ? ", then.code, " : ", other.code],
        };
        reads_well.then(|| Operand::new(code, binds))
    }

    /// A choice with `true` or `false` as one of its arms is a `||` or an `&&`.
    fn logic(&self, test: Operand, then: Operand, other: Operand) -> Option<Operand> {
        let [or, and] = self.notation.logic?;
        let tags = (test.tags | then.tags | other.tags) & Tags::HAS_BRACE;
        let truth = |arm: &Operand| {
            [false, true]
                .into_iter()
                .find(|&it| arm.code.text() == self.truth(it))
        };
        let (left, is_or, right) = match (truth(&then), truth(&other)) {
            (Some(true), Some(false)) => return Some(test),
            (Some(false), Some(true)) => {
                return Some(Operand {
                    tags,
                    ..self.not(test)
                });
            }
            (Some(true), _) => (test, true, other),
            (Some(false), _) => (self.not(test), false, other),
            (_, Some(true)) => (self.not(test), true, then),
            (_, Some(false)) => (test, false, then),
            _ => return None,
        };
        let (sign, binds) = if is_or { (" || ", or) } else { (" && ", and) };
        Some(Operand {
            code: code![left.bracketed(binds), sign, right.bracketed(binds)],
            binds,
            tags,
        })
    }

    pub fn statement(&self, code: impl Into<Code>) -> Code {
        code.into().then(self.notation.terminator)
    }

    pub fn declare(&self, name: &str, is_changed: bool, value: Operand) -> Code {
        let Notation {
            declarators,
            initialises,
            assigned,
            ..
        } = self.notation;
        let keyword = declarators[usize::from(is_changed)];
        self.statement(code![keyword, name, initialises, value.bracketed(assigned)])
    }

    pub fn assign(&self, target: &str, value: Operand) -> Code {
        self.statement(code![
            target,
            " = ",
            value.bracketed(self.notation.assigned)
        ])
    }

    /// A jump without its terminator. `value` may be empty.
    pub fn jump(&self, kind: &ExitKind, value: Code) -> Code {
        let (keyword, label) = match kind {
            ExitKind::Return | ExitKind::Propagate => ("return", &None),
            ExitKind::Break(label) => ("break", label),
            ExitKind::Continue(label) => ("continue", label),
        };
        // A label of digits was made for the flow analysis, and isn't written.
        let label = label
            .as_deref()
            .filter(|it| !it.starts_with(char::is_numeric));
        Code::join_present(
            [keyword.into(), label.unwrap_or_default().into(), value],
            " ",
        )
    }

    /// The statements, with a filler if they are only comments and a block can't be empty.
    pub fn filled(&self, statements: Code) -> Code {
        let is_idle = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
        let filler = self
            .notation
            .filler
            .filter(|_| statements.text().lines().all(is_idle));
        Code::lines([statements, filler.unwrap_or_default().into()])
    }

    pub fn braced(&self, statements: Code) -> Code {
        match statements.is_empty() {
            true => "{\n}".into(),
            false => code!["{", statements.nested(self.indent), "\n}"],
        }
    }

    /// Statements as the block that follows a head, such as a condition or an `else`.
    pub fn block(&self, statements: Code) -> Code {
        let statements = self.filled(statements);
        match self.notation.blocks {
            Blocks::Indented => code![":", statements.nested(self.indent)],
            Blocks::ClosedBy(word) => code![statements.nested(self.indent), "\n", word],
            _ => code![" ", self.braced(statements)],
        }
    }

    /// Like [`Printer::block`], for a head that is copied with its own punctuation.
    pub fn suite(&self, statements: Code) -> Code {
        match self.notation.blocks {
            Blocks::Indented => self.filled(statements).nested(self.indent),
            _ => self.block(statements),
        }
    }

    /// The head of an `if`.
    pub fn test(&self, test: Operand) -> Code {
        match self.notation.blocks {
            Blocks::BracketedTest => code!["if (", test.code, ")"],
            _ if test.tags.contains(Tags::HAS_BRACE) => code!["if (", test.code, ")"],
            _ => code!["if ", test.bracketed(1)],
        }
    }

    /// An `if` around one short statement.
    pub fn guard(&self, test: Code, statement: Code) -> Code {
        self.test(Operand::atom(test))
            .then(match self.notation.blocks {
                Blocks::BracketedTest => code![" ", statement],
                _ => self.block(statement),
            })
    }

    /// The `else` that follows a block. `is_if` says that the statements are one `if`.
    pub fn otherwise(&self, statements: Code, is_if: bool) -> Code {
        match (self.notation.blocks, is_if) {
            (Blocks::Indented | Blocks::ClosedBy(_), true) => code!["\nel", statements],
            (Blocks::Indented | Blocks::ClosedBy(_), false) => {
                code!["\nelse", self.block(statements)]
            }
            (_, true) => code![" else ", statements],
            (_, false) => code![" else", self.block(statements)],
        }
    }

    /// The edit that takes the `else` from an `if`.
    pub fn without_last(&self, node: &Node) -> (Span, Code) {
        let (tree, then, last) = (self.tree, node.children[1].span, node.children[2].span);
        match self.notation.blocks {
            Blocks::ClosedBy(word) => (last, word.into()),
            Blocks::Indented => (
                Span::new(tree.commented(then).end, tree.commented(last).end),
                Code::default(),
            ),
            _ => (Span::new(then.end, last.end), Code::default()),
        }
    }

    /// The span of an `if` of a chain, as it would be if it were the first.
    pub fn unchained(&self, node: &Node) -> Span {
        let prefix = if node.is(Tags::CHAINED) {
            "el".len() as u32
        } else {
            0
        };
        Span::new(node.span.start + prefix, node.span.end)
    }
}
