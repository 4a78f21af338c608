//! One call's arguments under the new signature.

use recut_index::facts::{Argument, CallId, Flags};
use recut_index::syntax::{Effect, Form, Node, Notation, Tree};
use recut_index::{Code, DeclRef, Value};
use recut_model::{Refusal, Span};

use super::{Layout, Slot, lists};
use crate::rewrites::Rewrites;

/// An argument of the new call.
struct Given<'a> {
    /// Its position in the old call.
    from: Option<usize>,
    /// Its parameter's position, if it can go by position.
    position: Option<usize>,
    name: Option<&'a str>,
    is_named: bool,
    code: Code,
}

struct Rewriter<'a> {
    tree: &'a Tree<'a>,
    layout: &'a Layout<'a>,
    args: &'a [Argument],
    span: Span,
    /// The callee's parameters, without a receiver.
    params: Vec<DeclRef>,
    /// 1 where the first argument is the receiver.
    skipped: usize,
    node: Option<&'a Node>,
}

pub fn rewrite(
    tree: &Tree,
    layout: &Layout,
    id: CallId,
    rewrites: &mut Rewrites,
) -> Result<(), Refusal> {
    let (program, call) = (tree.program, &tree.facts()[id]);
    let callee = program.eval(tree.file, call.callee);
    let function = callee.values().iter().find_map(|value| match value {
        Value::Function { .. } | Value::Type(_) => {
            program.signatures(value, tree.file)?.into_iter().next()
        }
        _ => None,
    });
    let declared = function
        .as_ref()
        .map_or(layout.function, |signature| signature.function);
    let passes_receiver = function.is_some_and(|one| {
        one.params
            .first()
            .is_some_and(|&p| program.decl(p).is(Flags::RECEIVER))
    });
    let node = tree
        .path_to(call.span)
        .into_iter()
        .rev()
        .find(|node| node.form == Form::Call);
    let rewriter = Rewriter {
        tree,
        layout,
        args: &call.args,
        span: call.span,
        params: super::parameters(program, declared),
        skipped: usize::from(passes_receiver),
        node,
    };
    let new = rewriter.spell(rewriter.arrange(rewrites)?)?;
    let mut old: Vec<_> = call.args.iter().map(|arg| arg.span).collect();
    old.sort();
    let is_same = |(code, &span): (&Code, &Span)| code.reads_as(&rewrites.code(span));
    if new.len() != old.len() || !new.iter().zip(&old).all(is_same) {
        let (span, code) = lists::rewrite(tree, rewriter.inside(&old)?, &old, new);
        rewrites.replace(span, code);
    }
    Ok(())
}

impl<'a> Rewriter<'a> {
    /// What lies between the call's brackets.
    fn inside(&self, args: &[Span]) -> Result<Span, Refusal> {
        let Span { start, end } = self.span;
        let inside =
            self.tree
                .inside_brackets(start, args.first().map_or(end - 1, |it| it.start), end);
        inside
            .filter(|_| args.last().is_none_or(|it| it.end < end))
            .ok_or_else(|| {
                let refusal = self.tree.blocked(
                    self.span,
                    "this call's arguments have no brackets of their own",
                );
                refusal.next("Add them first.")
            })
    }

    fn effect(&self, position: usize) -> Effect {
        let span = self.args[position].span;
        let inside = self
            .node
            .into_iter()
            .flat_map(|call| call.children.iter().skip(1))
            .filter(|node| span.covers(node.span) || node.span.covers(span));
        inside
            .map(|node| self.tree.effect(node))
            .max()
            .unwrap_or(Effect::Acts)
    }

    /// The position of the old parameter that an argument goes to. `None` for one that is gathered.
    fn parameter_of(&self, position: usize) -> Result<Option<usize>, Refusal> {
        let (program, argument) = (self.tree.program, &self.args[position]);
        if let Some(keyword) = &argument.keyword {
            return Ok(self
                .params
                .iter()
                .position(|&param| program.decl(param).name == *keyword));
        }
        let index = position - self.skipped;
        let gathers = self
            .params
            .iter()
            .take(index + 1)
            .any(|&param| program.decl(param).is(Flags::REST));
        if argument.spread && index < self.layout.untouched_from() && !gathers {
            return Err(self
                .tree
                .blocked(
                    argument.span,
                    "it isn't known which parameters this spread fills",
                )
                .next("Write its arguments out first."));
        }
        let follows_spread = self.args[..=position].iter().any(|arg| arg.spread);
        Ok((!gathers && !follows_spread && index < self.params.len()).then_some(index))
    }

    fn arrange(&self, rewrites: &Rewrites) -> Result<Vec<Given<'a>>, Refusal> {
        let program = self.tree.program;
        let mut given = Vec::new();
        for (from, argument) in self.args.iter().enumerate() {
            let param = if from < self.skipped {
                None
            } else {
                self.parameter_of(from)?
            };
            let position = param.and_then(|old| {
                self.layout
                    .slots
                    .iter()
                    .position(|slot| *slot == Slot::Old(old))
            });
            let is_removed = match param {
                Some(old) => position.is_none() && old < self.layout.old_count,
                None => {
                    from >= self.skipped && argument.keyword.is_none() && self.layout.drops_rest
                }
            };
            if is_removed && !self.effect(from).can_be_dropped() {
                return Err(self
                    .tree
                    .blocked(
                        argument.span,
                        "this argument has an effect, which would be lost",
                    )
                    .next("Move it to a statement of its own first."));
            }
            let named = param
                .map(|old| program.decl(self.params[old]))
                .filter(|own| own.is(Flags::NAMED));
            given.extend((!is_removed).then(|| Given {
                from: Some(from),
                position: if from < self.skipped {
                    Some(0)
                } else {
                    position.map(|new| new + self.skipped)
                },
                name: named.map(|own| own.name.as_str()),
                is_named: argument.keyword.is_some(),
                code: rewrites.code(argument.span),
            }));
        }
        if let Some((new, value)) = self.layout.added().and_then(|(at, new)| {
            Some((
                at,
                new.value
                    .or(new.default.filter(|_| self.needs_filling(at, &given)))?,
            ))
        }) {
            let name = self.layout.added().map(|(_, new)| new.name);
            given.push(Given {
                from: None,
                position: Some(new + self.skipped),
                name,
                is_named: false,
                code: Code::given(value),
            });
        }
        Ok(given)
    }

    /// Whether arguments follow the new parameter by position, so that it can't be left out.
    fn needs_filling(&self, new: usize, given: &[Given]) -> bool {
        given.iter().any(|one| {
            !one.is_named
                && one
                    .position
                    .is_none_or(|position| position > new + self.skipped)
        })
    }

    /// Puts the arguments in order: by position while that works, then by name.
    fn spell(&self, mut given: Vec<Given>) -> Result<Vec<Code>, Refusal> {
        let Notation {
            keyword, absent, ..
        } = self.tree.printer().notation;
        let is_gathered = |one: &Given| !one.is_named && one.position.is_none();
        let has_names = keyword.is_some()
            && !given
                .iter()
                .any(|one| is_gathered(one) && !self.is_named_spread(one));
        let mut spelled = Vec::new();
        while let Some(next) = given
            .iter()
            .filter(|one| !one.is_named)
            .filter_map(|one| one.position)
            .min()
        {
            let index = given
                .iter()
                .position(|one| !one.is_named && one.position == Some(next))
                .unwrap_or_default();
            let can_wait = has_names
                && given
                    .iter()
                    .all(|one| one.is_named || one.name.is_some() || one.position.is_none());
            if let Some(passed) = self.overtaken(&given, index) {
                if can_wait {
                    break;
                }
                return Err(self
                    .tree
                    .blocked(
                        self.args[passed].span,
                        "the arguments' effects would happen in another order",
                    )
                    .next("Move them to variables first."));
            }
            if next > spelled.len() {
                if can_wait {
                    break;
                }
                let gap = || {
                    self.tree.blocked(self.span, "an argument that this call leaves out would come before one that it gives").next("Give every argument there first.")
                };
                spelled.resize(
                    next,
                    absent.filter(|_| keyword.is_none()).ok_or_else(gap)?.into(),
                );
            }
            spelled.push(given.remove(index).code);
        }
        // What is left keeps its order, but for a new name, which goes before any `**` spread.
        given.sort_by_key(|one| self.is_named_spread(one));
        let by_name = |one: Given| match one.name.zip(keyword) {
            Some((name, sign)) if !one.is_named && one.position.is_some() => {
                recut_index::code![name, sign, one.code]
            }
            _ => one.code,
        };
        Ok(spelled
            .into_iter()
            .chain(given.into_iter().map(by_name))
            .collect())
    }

    fn is_named_spread(&self, one: &Given) -> bool {
        one.from
            .is_some_and(|from| self.args[from].spread && self.args[from].keyword.is_some())
    }

    /// An earlier argument that `given[index]` can't be evaluated ahead of.
    fn overtaken(&self, given: &[Given], index: usize) -> Option<usize> {
        let own = self.effect(given[index].from?);
        given[..index]
            .iter()
            .filter_map(|one| one.from)
            .find(|&earlier| !self.effect(earlier).commutes_with(own))
    }
}
