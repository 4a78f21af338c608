//! Equality of shapes, up to where declarations stand when that can't be noticed.

use std::collections::BTreeSet;

use recut_index::facts::ScopeId;
use recut_index::shape::{Class, Shape};
use recut_model::Span;

use super::references::written_name;
use crate::tree::View;

/// What one file's new version may do otherwise than the replay did.
pub struct Tolerance<'a> {
    pub view: &'a View<'a>,
    /// Functions that no code knows but their callers.
    pub fresh: &'a BTreeSet<String>,
    /// A move edited the file, and opened its items no further than it had to.
    pub may_widen: bool,
}

impl Tolerance<'_> {
    pub fn agree(&self, old: &Shape, new: &Shape) -> bool {
        if old == new {
            return true;
        }
        if old.is_token() || (old.class, &old.label) != (new.class, &new.label) {
            return false;
        }
        let (was, is) = (Siblings::of(old), Siblings::of(new));
        let is_same = |(one, other): (&&Shape, &&Shape)| {
            self.agree(one, other) || (self.may_widen && self.is_widened(one, other, new))
        };
        let stays_harmless = |((from, one), (to, other)): (&(usize, &Shape), &(usize, &Shape))| {
            let mut crossed = is.fixed[*from.min(to)..*from.max(to)].iter();
            let is_fresh = self.fresh.contains(other.name.as_str());
            self.agree(one, other)
                && crossed.all(|it| may_cross(other, it, new, self.view, is_fresh))
        };
        (was.fixed.len(), was.floating.len()) == (is.fixed.len(), is.floating.len())
            && was.fixed.iter().zip(&is.fixed).all(is_same)
            && was.floating.iter().zip(&is.floating).all(stays_harmless)
    }

    /// The wider visibility where the replay has the narrower, on a top-level item.
    fn is_widened(&self, old: &Shape, new: &Shape, item: &Shape) -> bool {
        let text = |it: &Shape| it.tokens().map(written_name).collect::<String>();
        let is_the_item = |it: &&Shape| it.class == Class::Hoisted && it.name == item.name;
        self.view.kinds().widening == Some((&text(old), &text(new)))
            && self.view.shape.path_to(item.span)[1..]
                .iter()
                .all(is_the_item)
    }
}

/// Whether an annotation of `function` is never evaluated, or names only what is bound by then.
pub fn is_inert(view: &View, function: &Shape, annotation: &Shape) -> bool {
    let Some(built_in_types) = view.kinds().built_in_types else {
        return true;
    };
    let is_bound = |name: &Shape| {
        let mut decls = view.facts().named_in(ScopeId::FILE, &name.label).peekable();
        let is_member = || view.text(Span::new(0, name.span.start)).ends_with('.');
        match decls.peek() {
            Some(_) => decls.any(|id| view.facts()[id].extent.end <= function.span.start),
            None => recut_index::is_among(built_in_types, &name.label) || is_member(),
        }
    };
    let outline = view.program.top_level(view.file);
    let last = annotation
        .children
        .last()
        .map_or(annotation.span, |it| it.span);
    outline.erased.iter().any(|erased| erased.covers(last))
        || annotation
            .all()
            .all(|it| it.class != Class::Call && (it.class != Class::Name || is_bound(it)))
}

/// Whether defining the function named at `name` runs nothing, and happens before any call of it.
/// Inlining takes both for granted, as it may of code that is known to work.
pub fn is_defined_in_time(view: &View, name: Span) -> bool {
    let path = view.shape.path_to(name);
    let is_own = |it: &&Shape| it.floats() && it.name.rsplit(' ').next() == Some(view.text(name));
    // Otherwise it is a top-level variable that holds a function.
    let at = path.iter().position(is_own).unwrap_or(1);
    let (Some(&function), Some(&parent)) = (path.get(at), path.get(at.wrapping_sub(1))) else {
        return false;
    };
    if function.class == Class::Hoisted {
        return true;
    }
    let outline = view.program.top_level(view.file);
    let is_eager = |it: &&Shape| !outline.is_deferred(it.span);
    let is_plain = match function.class {
        Class::Defined => {
            let mut annotations = function.all().filter(|it| it.class == Class::Annotation);
            annotations.all(|it| is_inert(view, function, it))
        }
        _ => {
            let item = outline.item_at(function.span);
            item.is_some_and(|it| !it.runs && it.names == [view.text(name)])
                && !function
                    .all()
                    .filter(is_eager)
                    .any(|it| it.is(view.kinds().eager_parameters))
        }
    };
    let mentions = |it: &Shape| it.is_token() && it.label.contains(view.text(name));
    let earlier = parent
        .children
        .iter()
        .take_while(|it| it.span != function.span);
    let mut at_risk = earlier.skip_while(|it| !it.all().any(mentions));
    is_plain
        && at_risk.all(|it| {
            let is_inert = outline.item_at(it.span).is_some_and(|it| !it.runs);
            it.floats() || (is_inert && !it.all().filter(is_eager).any(mentions))
        })
}

struct Siblings<'a> {
    fixed: Vec<&'a Shape>,
    /// Each after this many of the fixed. In order of name, and namesakes in their own order.
    floating: Vec<(usize, &'a Shape)>,
}

impl<'a> Siblings<'a> {
    fn of(parent: &'a Shape) -> Self {
        let functions = parent
            .children
            .iter()
            .filter(|it| it.class == Class::Defined);
        let functions: BTreeSet<_> = functions.map(|it| it.name.as_str()).collect();
        let is_tied = |it: &Shape| {
            it.class == Class::Defined
                && annotations(it).any(|it| {
                    it.class == Class::Call
                        || (it.is_token() && functions.contains(written_name(it)))
                })
        };
        let (mut fixed, mut floating) = (Vec::new(), Vec::new());
        for child in &parent.children {
            match child.floats() && !is_tied(child) {
                true => floating.push((fixed.len(), child)),
                false => fixed.push(child),
            }
        }
        floating.sort_by_key(|(_, it)| &it.name);
        Self { fixed, floating }
    }
}

/// The parts of a function's annotations, which run when it is defined.
fn annotations(function: &Shape) -> impl Iterator<Item = &Shape> {
    let all = function.all().filter(|it| it.class == Class::Annotation);
    all.flat_map(Shape::all)
}

fn may_cross(moved: &Shape, other: &Shape, parent: &Shape, view: &View, is_fresh: bool) -> bool {
    if other.is_token() || other.class == Class::Fence {
        return false;
    }
    if moved.class == Class::Hoisted {
        return true;
    }
    let outline = view.program.top_level(view.file);
    let eager = || other.all().filter(|it| !outline.is_deferred(it.span));
    let names_it = |it: &Shape| it.is_token() && written_name(it).contains(moved.name.as_str());
    let is_bound_there = |name: &Shape| {
        let decls = view.facts().named(written_name(name)).iter();
        decls
            .map(|&id| view.facts()[id].span)
            .any(|it| other.span.covers(it) && !outline.is_deferred(it))
    };
    if eager().any(names_it)
        || annotations(moved)
            .filter(|it| it.is_token())
            .any(is_bound_there)
    {
        return false;
    }
    let is_inert = outline.item_at(other.span).is_some_and(|it| !it.runs);
    // Until one of its callers is defined, nothing that runs can reach it.
    let mut earlier = parent
        .children
        .iter()
        .filter(|it| it.span.start <= other.span.start && it.span != moved.span);
    is_inert || (is_fresh && !earlier.any(|it| it.all().any(names_it)))
}
