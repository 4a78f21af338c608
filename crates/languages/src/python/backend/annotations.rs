//! The annotations of an extracted function, taken from the declarations that it came from.

use recut_index::facts::{Kind, ScopeId};
use recut_index::syntax::{Constant, Extraction, Form, Fragment, Tree, Variable, Varying};
use recut_index::{DeclRef, is_word_char};
use recut_model::Span;

use crate::exit_protocol::{Protocol, Shape};
use crate::python::is_among;

const BUILT_IN: &str = "None bool bytes dict float int list set str tuple";

pub struct Annotations<'a> {
    extraction: &'a Extraction<'a>,
    tree: &'a Tree<'a>,
    /// Where the new function is defined.
    at: u32,
}

impl<'a> Annotations<'a> {
    /// `None` where the function that the lines come from has no annotations.
    pub fn of(extraction: &'a Extraction<'a>, at: u32) -> Option<Self> {
        let (tree, function) = (extraction.first().tree, extraction.first().function()?);
        let mut head = function.children[0].all().chain([function]);
        head.any(|it| it.annotation.is_some()).then_some(Self {
            extraction,
            tree,
            at,
        })
    }

    /// The annotation as it can be written at the new function, where it may be evaluated.
    fn portable(&self, written: &str, was_evaluated: bool) -> Option<String> {
        let source = self.tree.source();
        let words = || written.split(|c| !is_word_char(c));
        let decls = || {
            words()
                .flat_map(|word| source.facts.named(word))
                .map(|&id| &source.facts[id])
        };
        let is_inner = |word: &str| {
            let all = source.facts.named(word);
            let is_dotted = written.contains(&format!(".{word}"));
            !is_dotted
                && !all.is_empty()
                && all
                    .iter()
                    .all(|&id| source.facts[id].scope != ScopeId::FILE)
        };
        if words()
            .any(|word| is_inner(word) || matches!(word, "Self" | "Final" | "TypeGuard" | "TypeIs"))
        {
            return None;
        }
        let is_ready = decls()
            .filter(|it| it.scope == ScopeId::FILE)
            .all(|it| was_evaluated && it.extent.end <= self.at)
            && (was_evaluated || !written.contains('|'));
        let postpones = source.facts.specifiers().any(|it| it == "__future__")
            && !source.facts.named("annotations").is_empty();
        let is_lazy = postpones || written.starts_with(['"', '\'']);
        match is_lazy || is_ready {
            true => Some(written.to_owned()),
            false => (!written.contains(['"', '\''])).then(|| format!("\"{written}\"")),
        }
    }

    fn declared(&self, tree: &Tree, variable: DeclRef) -> Option<String> {
        let mut all = tree
            .program
            .merged_with(variable)
            .into_iter()
            .filter(|it| it.file == tree.file);
        let (decl, written) = all.find_map(|it| Some((it, tree.annotation(it)?)))?;
        let functions = self
            .extraction
            .first()
            .path
            .iter()
            .filter(|it| it.form == Form::Function);
        self.portable(
            tree.text(written),
            tree.decl(decl).kind == Kind::Parameter && functions.count() == 1,
        )
    }

    /// The type of the variable at a position, if every fragment has the same.
    pub fn variable(&self, position: usize) -> Option<String> {
        let of = |Fragment {
                      tree, variables, ..
                  }: &Fragment| {
            self.declared(tree, variables[position].decl)
                .or_else(|| self.inferred(&variables[position]))
        };
        // Every type is asked for before any is found missing, so that one round of questions does.
        let each: Vec<_> = self.extraction.fragments.iter().map(of).collect();
        each[0]
            .clone()
            .filter(|_| each.iter().all(|other| *other == each[0]))
    }

    /// What a server says that a variable is at each of its uses, if that is one built-in type.
    fn inferred(&self, variable: &Variable) -> Option<String> {
        let uses = variable.uses.iter().filter(|(_, access)| access.assigns());
        let first = variable.uses.first().filter(|_| variable.is_input);
        let described = |(at, _): &(Span, _)| {
            let text = self
                .tree
                .program
                .description(variable.decl.file, at.start)?;
            let text = text
                .lines()
                .map(str::trim)
                .find(|line| !line.is_empty() && !line.starts_with("```"))?;
            let text = text.rsplit(": ").next()?;
            Some(match text.strip_prefix("Literal[") {
                Some(rest) if rest.starts_with(['"', '\'']) => "str",
                Some("True]" | "False]") => "bool",
                Some(rest) if rest.trim_end_matches(']').parse::<i64>().is_ok() => "int",
                _ => text,
            })
        };
        let all: Vec<_> = first.into_iter().chain(uses).map(described).collect();
        let own = (*all.first()?).filter(|own| all.iter().all(|other| *other == Some(own)))?;
        let mut words = own
            .split(|c| "[], |".contains(c))
            .filter(|word| !word.is_empty());
        (own != "None" && words.all(|word| is_among(BUILT_IN, word)))
            .then(|| self.portable(own, false))?
    }

    pub fn literal(&self, varying: &Varying) -> Option<String> {
        let mut types =
            varying
                .values
                .iter()
                .zip(&self.extraction.fragments)
                .map(|(value, fragment)| {
                    let written = fragment.tree.text(value.span);
                    match value.form {
                        Form::Literal(Constant::Boolean(_)) => "bool",
                        Form::Literal(Constant::Number(_))
                            if written.contains(['.', 'e']) && !written.contains('x') =>
                        {
                            "float"
                        }
                        Form::Literal(Constant::Number(_)) => "int",
                        Form::Literal(Constant::Text { .. })
                            if written
                                .trim_start_matches(['r', 'R'])
                                .starts_with(['b', 'B']) =>
                        {
                            "bytes"
                        }
                        Form::Literal(Constant::Text { .. }) => "str",
                        _ => "None",
                    }
                });
        let first = types.next()?;
        let widest = types.try_fold(first, |all, one| match (all, one) {
            ("int", "float") | ("float", "int") => Some("float"),
            _ => (all == one).then_some(all),
        });
        widest.map(str::to_owned)
    }

    pub fn result(&self, protocol: &Protocol) -> Option<String> {
        match (protocol.shape, &protocol.outputs[..]) {
            (Shape::Tail, _) if protocol.has_value => self.declared_result(),
            (Shape::Flag, _) if protocol.has_signal() => Some("bool".to_owned()),
            (Shape::Signal, _) => None,
            (Shape::Tail, _) | (_, []) => Some("None".to_owned()),
            (_, &[only]) => self.variable(only),
            (_, all) => {
                let each: Option<Vec<_>> = all.iter().map(|&it| self.variable(it)).collect();
                Some(format!("tuple[{}]", each?.join(", ")))
            }
        }
    }

    /// The result of the functions that the lines are in, if they agree.
    fn declared_result(&self) -> Option<String> {
        let written = |it: &Fragment<'a>| {
            (it.tree.file == self.tree.file).then_some(it.tree.text(it.function()?.annotation?))
        };
        let mut each = self.extraction.fragments.iter().map(written);
        let first = each.next()??;
        each.all(|other| other == Some(first))
            .then(|| self.portable(first, false))?
    }
}
