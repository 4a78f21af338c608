//! A file's imports as what they bind and what they load, apart from how they are grouped.

use recut_index::is_among;
use std::collections::BTreeSet;

use recut_index::facts::ScopeId;
use recut_index::linking::{Entry, Imported, Link, Loading, Nesting, Target};
use recut_index::shape::{Class, Shape};
use recut_refactor::loading;

use super::Mismatch;
use crate::tree::View;

/// The first words of statements that only import. A call such as `require` is compared as code.
const OPENERS: &[&str] = &["import", "export", "from", "use", "pub", "#"];

pub struct Imports<'a> {
    view: &'a View<'a>,
    entries: Vec<Entry>,
    loading: Loading,
}

/// A module that a file loads.
struct Load {
    name: String,
    target: Target,
    /// It does something, so it matters what is loaded before it.
    acts: bool,
}

fn target(view: &View, link: &Link) -> Target {
    let linker = view.program.linker(view.file);
    linker.map_or(Target::Unknown, |it| {
        it.target(view.program, view.file, link)
    })
}

/// What an import takes, and from where.
pub fn origin(view: &View, link: &Link) -> String {
    let paths: Vec<_> = target(view, link)
        .files()
        .iter()
        .map(|&it| view.program.path(it))
        .collect();
    // A Rust file may hold several modules.
    match paths.is_empty() || view.program.top_level(view.file).loading == Loading::Never {
        true => format!("{} {:?}", link.specifier, link.imported),
        false => format!("{paths:?} {:?}", link.imported),
    }
}

impl<'a> Imports<'a> {
    /// The imports whose place among the other statements doesn't count, and the file without them.
    pub fn split(view: &'a View<'a>) -> (Self, Shape) {
        let outline = view.program.top_level(view.file);
        let (mut entries, mut rest, mut has_begun) = (Vec::new(), Vec::new(), false);
        for child in &view.shape.children {
            let is_own = |it: &&Entry| {
                it.nesting == Nesting::Top
                    && it.statement.covers(child.span)
                    && child.span.covers(it.span)
            };
            let own: Vec<_> = outline.entries.iter().filter(is_own).cloned().collect();
            let opens = child
                .tokens()
                .next()
                .is_some_and(|it| OPENERS.contains(&it.label.as_str()));
            let has_directive = child.tokens().any(|it| it.class == Class::Directive);
            let is_late = has_begun && outline.loading == Loading::Copying;
            if opens && !own.is_empty() && !has_directive && !is_late {
                entries.extend(own);
            } else {
                has_begun |= !matches!(child.class, Class::Doc | Class::Directive);
                rest.push(child.clone());
            }
        }
        let loading = outline.loading;
        (
            Self {
                view,
                entries,
                loading,
            },
            view.shape.with_children(rest),
        )
    }

    /// `Ok(true)` if the two bind the same names to the same things. With `Ok(false)` they do the
    /// same only if each reference in the code resolves as it did.
    pub fn require_same(&self, new: &Imports, has_new_tests: bool) -> Result<bool, Mismatch> {
        let key = |it: &Entry| (it.link.clone(), it.is_pinned);
        let keys = |all: &Imports| all.entries.iter().map(key).collect::<Vec<_>>();
        let (were, are) = (keys(self), keys(new));
        let mismatch = |entry: Option<&Entry>, why: String| Mismatch::Imports {
            offset: entry.or(new.entries.first()).map_or(0, |it| it.span.start),
            why,
        };
        if were == are && self.loading == new.loading {
            return Ok(true);
        }
        if self.loading != new.loading || self.depends_on_order() || new.depends_on_order() {
            return Err(mismatch(
                None,
                "imports that can hide each other changed".into(),
            ));
        }
        let repeats = |all: &[(Link, bool)]| {
            (0..all.len())
                .filter(|&at| all[..at].contains(&all[at]))
                .count()
        };
        if repeats(&are) > repeats(&were) {
            return Err(mismatch(None, "an import is repeated".into()));
        }
        let gone: Vec<_> = self
            .entries
            .iter()
            .filter(|it| !are.contains(&key(it)))
            .collect();
        let come: Vec<_> = new
            .entries
            .iter()
            .filter(|it| !were.contains(&key(it)))
            .collect();
        let may_go = |it: &Entry| {
            (self.may_go(it) && self.unloads_nothing(it, new))
                || come.iter().any(|other| self.is_respelled(it, new, other))
        };
        if let Some(entry) = gone.iter().find(|it| !may_go(it)) {
            return Err(mismatch(
                None,
                format!("the import of {} is gone", describe(entry)),
            ));
        }
        let is_for_tests = has_new_tests && recut_languages::is_test_path(new.view.path());
        let may_come = |it: &Entry| {
            gone.iter().any(|old| self.is_respelled(old, new, it))
                || (new.is_plainly_used(it) && (is_for_tests || self.has_the_like(new, it)))
        };
        if let Some(entry) = come.iter().find(|it| !may_come(it)) {
            return Err(mismatch(
                Some(entry),
                format!("the import of {} is new", describe(entry)),
            ));
        }
        let only_serves_tests = is_for_tests && gone.is_empty();
        if !only_serves_tests && !self.loads_the_same(new) {
            return Err(mismatch(
                None,
                "modules with effects load differently".into(),
            ));
        }
        Ok(gone.is_empty() && come.is_empty())
    }

    /// Whether a later import may replace what an earlier one bound.
    fn depends_on_order(&self) -> bool {
        let clash = |one: &Entry, other: &Entry| {
            let are_packages = one.link.imported == Imported::Module
                && other.link.imported == Imported::Module
                && one.link.local == one.link.specifier
                && other.link.local == other.link.specifier;
            one.link.bound() == other.link.bound() && one.link != other.link && !are_packages
        };
        self.loading == Loading::Copying
            && self.entries.iter().any(|one| {
                one.link.imported == Imported::Everything
                    || self.entries.iter().any(|other| clash(one, other))
            })
    }

    /// Whether only the file's own references need the entry, so that comparing them covers it.
    fn may_go(&self, entry: &Entry) -> bool {
        let (program, file) = (self.view.program, self.view.file);
        loading::is_removable(entry)
            && loading::places(program, file, entry).len() == loading::references(program, file, entry).len()
            && !loading::is_shared(program, file, entry)
            // What `import a.b` binds is `a`, which says nothing of whether `a.b` is loaded.
            && (!entry.link.local.contains('.') || loading::references(program, file, entry).is_empty())
    }

    fn unloads_nothing(&self, entry: &Entry, new: &Imports) -> bool {
        let (program, file) = (self.view.program, self.view.file);
        let is_dropped = |at, index: usize| {
            let link = &program.top_level(at).entries[index].link;
            at == file
                && !new
                    .entries
                    .iter()
                    .any(|it| it.link.specifier == link.specifier)
        };
        loading::risk_of_removing(program, file, entry, &is_dropped).is_none()
    }

    fn is_plainly_used(&self, entry: &Entry) -> bool {
        let (program, file) = (self.view.program, self.view.file);
        self.may_go(entry)
            && !loading::references(program, file, entry).is_empty()
            && self
                .view
                .facts()
                .named_in(ScopeId::FILE, entry.link.bound())
                .count()
                == 1
    }

    /// Whether `other` is `entry` with another way of writing its module.
    fn is_respelled(&self, entry: &Entry, new: &Imports, other: &Entry) -> bool {
        let unspelled = |it: &Entry| Link {
            specifier: "".into(),
            ..it.link.clone()
        };
        unspelled(entry) == unspelled(other)
            && origin(self.view, &entry.link) == origin(new.view, &other.link)
            && self.has_the_like(new, other)
    }

    /// Whether these imports show that a new one works as it is written. The resolver is more
    /// lenient than a runtime is about extensions, and about relative and absolute paths.
    fn has_the_like(&self, new: &Imports, entry: &Entry) -> bool {
        let link = &entry.link;
        let is_typed_alike = |it: &Entry| it.link.is_type && it.link.local == link.local;
        let is_bound_otherwise =
            |it: &Entry| it.link.local == link.local && it.link.is_type != link.is_type;
        if (link.is_type && !self.entries.iter().any(is_typed_alike))
            || self.entries.iter().any(is_bound_otherwise)
        {
            return false;
        }
        let ends = |specifier: &str| {
            let head = specifier
                .split(['.', '/'])
                .next()
                .unwrap_or_default()
                .to_owned();
            (head, specifier.rsplit_once('/').map(|it| it.1.to_owned()))
        };
        let is_alike = |it: &Entry| {
            !it.link.specifier.is_empty()
                && ends(&it.link.specifier) == ends(&link.specifier)
                && it.link.is_type == link.is_type
        };
        match target(new.view, link) {
            _ if self
                .entries
                .iter()
                .any(|it| it.link.specifier == link.specifier) =>
            {
                true
            }
            Target::Inert => true,
            Target::Files(_) => self.loading == Loading::Never || self.entries.iter().any(is_alike),
            _ => false,
        }
    }

    fn loads(&self) -> Vec<Load> {
        let (program, file) = (self.view.program, self.view.file);
        let mut loads: Vec<Load> = Vec::new();
        for entry in self
            .entries
            .iter()
            .filter(|it| loading::is_loaded(program, file, it))
        {
            let (target, files) = (
                target(self.view, &entry.link),
                loading::loaded_by(program, file, entry),
            );
            let acts = match target {
                Target::Acting => true,
                // The language reads it before anything else.
                _ if is_among(self.view.kinds().compiler_imports, &entry.link.specifier) => true,
                Target::Inert => false,
                Target::Library | Target::Unknown => {
                    entry.link.imported == Imported::Nothing || entry.is_pinned
                }
                Target::Files(_) => !loading::acting(program, &files, Some(file)).is_empty(),
            };
            let name = target
                .files()
                .first()
                .map_or(entry.link.specifier.as_str(), |&it| program.path(it));
            match loads.iter_mut().find(|it| it.name == name) {
                Some(known) => known.acts |= acts,
                None => loads.push(Load {
                    name: name.to_owned(),
                    target,
                    acts,
                }),
            }
        }
        loads
    }

    /// The files that loading this one runs for their effects, in order, and whether it is in a cycle.
    fn consequences(&self) -> (Vec<&str>, bool) {
        let (program, file) = (self.view.program, self.view.file);
        let roots: Vec<_> = self
            .entries
            .iter()
            .flat_map(|it| loading::loaded_by(program, file, it))
            .collect();
        let acting = loading::acting(program, &roots, Some(file));
        let mut paths: Vec<_> = acting.into_iter().map(|it| program.path(it)).collect();
        if self.loading == Loading::Acyclic {
            paths.sort();
        }
        (
            paths,
            loading::closure(program, &roots, None).contains(&file),
        )
    }

    fn loads_the_same(&self, new: &Imports) -> bool {
        let (were, are) = (self.loads(), new.loads());
        let ((acted, was_cyclic), (acts, is_cyclic)) = (self.consequences(), new.consequences());
        let outside = |all: &[Load]| -> BTreeSet<String> {
            let acting = all
                .iter()
                .filter(|it| it.acts && it.target.files().is_empty());
            acting.map(|it| it.name.clone()).collect()
        };
        if acted != acts || outside(&were) != outside(&are) || (is_cyclic && !was_cyclic) {
            return false;
        }
        if self.loading == Loading::Acyclic {
            return true;
        }
        // In a cycle, what a module finds in another depends on how far that has got.
        let own = |all: &Imports| -> Vec<_> {
            let entries = all
                .entries
                .iter()
                .filter(|it| !target(all.view, &it.link).files().is_empty());
            entries.map(|it| origin(all.view, &it.link)).collect()
        };
        let mut earlier = own(self).into_iter();
        let is_kept_in_order = own(new).iter().all(|it| earlier.any(|old| old == *it));
        let files = |all: &[Load]| {
            all.iter()
                .filter(|it| !it.target.files().is_empty())
                .count()
        };
        if was_cyclic && !(is_kept_in_order && files(&were) == files(&are)) {
            return false;
        }
        let position = |load: &Load| are.iter().position(|it| it.name == load.name);
        let matters = |one: &Load, other: &Load| {
            one.acts && (other.target != Target::Inert || one.target.files().is_empty())
        };
        were.iter().enumerate().all(|(at, one)| {
            were[at + 1..].iter().all(|other| {
                let is_swapped = position(one)
                    .zip(position(other))
                    .is_some_and(|(a, b)| a > b);
                !(is_swapped && (matters(one, other) || matters(other, one)))
            })
        })
    }
}

fn describe(entry: &Entry) -> String {
    match entry.link.local.is_empty() {
        true => format!("`{}`", entry.link.specifier),
        false => format!("`{}`", entry.link.local),
    }
}
