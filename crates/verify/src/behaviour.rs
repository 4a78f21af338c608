//! Which differences plainly change behaviour. The rest are merely unexplained, so a rewrite that
//! may be equivalent goes to a person and isn't rejected.

use recut_index::shape::{Class, Shape};
use rustc_hash::FxHashSet;

use crate::align::Difference;
use crate::replay::Replay;
use crate::test_code::test_name;
use crate::tree::View;
use recut_refactor::Refactoring;

const EXCERPT_CHARS: usize = 60;

pub struct Classifier<'a> {
    replay: &'a Replay,
    /// The digests of what was taken out anywhere, and of what was put in.
    removed: FxHashSet<u64>,
    added: FxHashSet<u64>,
    /// Nothing was taken out that new code could be made of.
    only_adds: bool,
}

/// The start of a shape's text, as code in a message.
pub fn excerpt(view: &View, shape: &Shape) -> String {
    let text = view.text(shape.span).trim();
    let first = text.lines().next().unwrap_or_default().trim_end();
    let shown: String = first.chars().take(EXCERPT_CHARS).collect();
    format!(
        "`{shown}{}`",
        if shown.len() < text.len() { " …" } else { "" }
    )
}

fn is_arguments(shape: &Shape, view: &View) -> bool {
    shape.class == Class::Call || shape.is(view.kinds().argument_lists)
}

fn acts(shape: &Shape) -> bool {
    shape
        .all()
        .any(|it| matches!(it.class, Class::Call | Class::Branch))
}

/// Whether two literals may be one value, written in two ways.
fn may_be_equal(one: &str, other: &str) -> bool {
    let number = |text: &str| {
        let text = text.replace('_', "").to_lowercase();
        let radix = [("0x", 16), ("0o", 8), ("0b", 2)]
            .into_iter()
            .find(|it| text.starts_with(it.0));
        match radix {
            Some((_, radix)) => u64::from_str_radix(&text[2..], radix)
                .ok()
                .map(|it| it as f64),
            None => text.parse::<f64>().ok(),
        }
    };
    let bare = |text: &str| {
        text.trim_start_matches(['r', 'u'])
            .replace(['\\', '"', '\'', '`'], "")
    };
    number(one).is_some_and(|it| Some(it) == number(other)) || bare(one) == bare(other)
}

impl<'a> Classifier<'a> {
    pub fn new(replay: &'a Replay, all: Vec<Difference>, a_file_is_gone: bool) -> Self {
        let digests = |side: &dyn Fn(&Difference) -> Vec<u64>| all.iter().flat_map(side).collect();
        let of = |it: Option<&Shape>| {
            it.into_iter()
                .flat_map(Shape::all)
                .map(|it| it.digest)
                .collect()
        };
        Self {
            replay,
            removed: digests(&|it| of(it.old)),
            added: digests(&|it| of(it.new)),
            only_adds: !a_file_is_gone && all.iter().all(|it| it.old.is_none()),
        }
    }

    /// Whether a new function or file does something that nothing did before.
    pub fn is_capability(&self, shape: &Shape) -> bool {
        self.only_adds && acts(shape)
    }

    /// Where and how a difference changes behaviour, if that is plain. `group` is all that differs
    /// in its function, and `around` the old shapes that hold it.
    pub fn behaviour_change(
        &self,
        it: &Difference,
        group: &[Difference],
        around: &[&Shape],
        old: &View,
        new: &View,
    ) -> Option<(u32, String)> {
        let is_inert = |it: &Shape| {
            matches!(it.class, Class::Annotation | Class::Doc | Class::Directive)
                || it.is(old.kinds().declarative)
        };
        if around
            .iter()
            .copied()
            .chain(it.old)
            .chain(it.new)
            .any(is_inert)
        {
            return None;
        }
        if is_arguments(it.old_parent, old) || it.old_parent.is(old.kinds().parameter_lists) {
            let mut refused = self.replay.refused.values();
            if refused.any(|it| matches!(it.step, Refactoring::ChangeSignature { .. })) {
                return None;
            }
        }
        let sorted = |parent: &Shape| {
            let mut digests: Vec<_> = parent.children.iter().map(|it| it.digest).collect();
            digests.sort_unstable();
            digests
        };
        if sorted(it.old_parent) == sorted(it.new_parent) {
            let what = format!(
                "the arguments in {} changed places",
                excerpt(new, it.new_parent)
            );
            return is_arguments(it.old_parent, old).then_some((it.new_parent.span.start, what));
        }
        let what = match (it.old, it.new) {
            (Some(a), Some(b)) => {
                let noun = self.replaced(a, b, it.old_parent, group)?;
                format!("{noun}{} became {}", excerpt(old, a), excerpt(new, b))
            }
            (Some(a), None) if group.iter().all(|it| it.new.is_none()) => {
                let is_moved = !a.is_token() && self.added.contains(&a.digest);
                (a.name.is_empty()
                    && test_name(a, old.path()).is_none()
                    && !is_moved
                    && matters(a, it.old_parent, around, old))
                .then_some(())?;
                format!("{} is gone", excerpt(old, a))
            }
            (None, Some(b)) if !b.name.is_empty() || around.len() == 1 => {
                self.is_capability(b).then_some(())?;
                format!("{} is new", excerpt(new, b))
            }
            (None, Some(b)) if group.iter().all(|it| it.old.is_none()) => {
                let is_moved = !b.is_token() && self.removed.contains(&b.digest);
                (!is_moved && matters(b, it.new_parent, around, old)).then_some(())?;
                format!("{} is new", excerpt(new, b))
            }
            _ => return None,
        };
        Some((it.at, what))
    }

    /// What kind of thing was replaced by another of its kind.
    fn replaced(
        &self,
        old: &Shape,
        new: &Shape,
        parent: &Shape,
        group: &[Difference],
    ) -> Option<&'static str> {
        let names = &self.replay.suggested_names;
        let is_rename =
            |a: &Shape, b: &Shape| names.contains(&(a.label.to_string(), b.label.to_string()));
        let wraps = |outer: &Shape, inner: &Shape| matches!(&outer.children[..], [sign, it] if ["!", "not", "-"].contains(&sign.label.as_str()) && it == inner);
        // A test that is turned round, with what depends on it, may be the same test.
        let is_alone = group.len() == 1;
        match (old.class, new.class) {
            (Class::Operator, Class::Operator)
                if is_alone
                    || group
                        .iter()
                        .all(|it| it.old.is_some_and(|it| it.class == Class::Operator)) =>
            {
                Some("the operator ")
            }
            (Class::Literal, Class::Literal) if is_alone || !self.added.contains(&old.digest) => {
                let is_renamed = names
                    .iter()
                    .any(|(a, b)| old.label.replace(a, b) == new.label);
                (!is_renamed && !may_be_equal(&old.label, &new.label)).then_some("the literal ")
            }
            (Class::Name, Class::Name)
                if is_alone
                    && !is_rename(old, new)
                    && !is_rename(new, old)
                    && self.replay.refused.is_empty() =>
            {
                Some(if parent.class == Class::Call {
                    "the call of "
                } else {
                    ""
                })
            }
            _ => (is_alone && (wraps(old, new) || wraps(new, old))).then_some(""),
        }
    }
}

/// Whether a part that is only in one version does anything.
fn matters(shape: &Shape, parent: &Shape, around: &[&Shape], view: &View) -> bool {
    let first = shape.tokens().find(|it| it.class == Class::Name);
    let function = around
        .iter()
        .rev()
        .find(|it| !it.name.is_empty())
        .or(around.first());
    // An assignment counts if anything else mentions what it assigns.
    let is_read = |name: &Shape| {
        let mut all = function.into_iter().flat_map(|it| it.tokens());
        all.any(|it| it.label == name.label && it.span != name.span)
    };
    let assigns = shape
        .tokens()
        .any(|it| it.label.ends_with('=') || it.label == "++" || it.label == "--");
    is_arguments(parent, view)
        || acts(shape)
        || (assigns && around.len() > 1 && first.is_some_and(is_read))
}
