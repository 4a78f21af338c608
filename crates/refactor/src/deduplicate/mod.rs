//! Makes two or more copies one function. Literals that differ become its parameters.
//!
//! ```text
//! total = sum(a) * 2                total = scaled(a, 2)
//! …                           =>    …
//! load = sum(b) * 3                 load = scaled(b, 3)
//! ```
//!
//! Copies have the same tokens and the same tree, and each name in them means the same. So the
//! function that is extracted from the first does for each what its own statements did.

mod functions;
mod matching;
mod naming;
mod surroundings;

use recut_index::Program;
use recut_index::facts::Name;
use recut_index::syntax::{Fragment, Node, Operation, Tree, Varying};
use recut_model::{Proposal, Refusal, Span, Status};

use crate::extract::{extract, select, span_of};
use crate::wiring::loads;
use crate::{Changes, Lines, Promise};
use functions::Function;
use matching::Stretch;

const OPERATION: Operation = Operation {
    name: "deduplicate",
    advice: "Choose other lines.",
};

pub fn deduplicate<'a>(
    program: &'a Program<'a>,
    locations: &[Lines],
    name: Option<&str>,
) -> Result<(Proposal, Promise), Refusal> {
    let invalid = |reason: &str| {
        Refusal::new(
            Status::InvalidArgs,
            reason,
            "Give each copy once, as FILE:FIRST-LAST.",
        )
    };
    if locations.len() < 2 {
        return Err(invalid("it takes at least two copies"));
    }
    let open = |lines: &Lines| Tree::open(program, program.readable_file(&lines.file)?, OPERATION);
    let trees: Vec<_> = locations.iter().map(open).collect::<Result<_, _>>()?;
    let mut spans: Vec<_> = trees
        .iter()
        .zip(locations)
        .map(|(tree, lines)| span_of(tree, lines))
        .collect::<Result<_, _>>()?;
    for (index, (tree, span)) in trees.iter().zip(&spans).enumerate() {
        let overlaps = |(other, at): (&Tree, &Span)| {
            other.file == tree.file && at.start < span.end && span.start < at.end
        };
        if trees.iter().zip(&spans).take(index).any(overlaps) {
            return Err(invalid("two of the ranges overlap"));
        }
        if program.language(tree.file).id() != program.language(trees[0].file).id() {
            return Err(invalid("the copies are in different languages"));
        }
    }
    let checking = trees
        .iter()
        .map(|tree| tree.semantics.checking)
        .max()
        .unwrap_or_default();
    let warning = differing_comment(&trees, &spans);
    let finish = |mut changes: Changes, name: &str| {
        changes.evidence.warnings.extend(warning.clone());
        let summary = format!("merge {} copies into {name}", locations.len());
        changes.finish_checked(OPERATION.name, summary, checking)
    };
    let whole: Option<Vec<_>> = trees
        .iter()
        .zip(&spans)
        .map(|(tree, &span)| Function::at(tree, span))
        .collect();
    if let Some(whole) = &whole {
        if let Some(merged) = functions::merge(program, whole) {
            let (changes, kept) = merged?;
            return finish(changes, &kept);
        }
        spans = whole.iter().map(Function::inside).collect();
    }
    let attempt = |home: usize| {
        let order = std::iter::once(home).chain((0..trees.len()).filter(|&other| other != home));
        let fragments: Vec<_> = order
            .map(|index| select(&trees[index], spans[index]))
            .collect::<Result<_, _>>()?;
        let name = name.map_or_else(|| crate::naming::choose(&fragments).into(), Name::from);
        let varying = varying(&fragments)?;
        finish(extract(program, fragments, varying, &name)?, &name)
    };
    let homes = homes(&trees);
    let mut others = homes[1..].iter();
    attempt(homes[0]).or_else(|refusal| others.find_map(|&home| attempt(home).ok()).ok_or(refusal))
}

/// A warning that names a comment which only some of the copies have.
fn differing_comment(trees: &[Tree], spans: &[Span]) -> Option<String> {
    let copies = || {
        trees
            .iter()
            .zip(spans)
            .map(|(tree, &span)| (tree, tree.comments(span)))
    };
    copies().find_map(|(tree, comments)| {
        let is_in_all = |&at: &Span| {
            copies().all(|(other, its)| its.iter().any(|&it| other.comment(it) == tree.comment(at)))
        };
        let at = comments.into_iter().find(|it| !is_in_all(it))?;
        let (path, line) = (tree.program.path(tree.file), tree.line(at.start));
        Some(format!(
            "the copies' comments differ, as at {path}:{line}, and only one copy's are kept"
        ))
    })
}

/// The positions of the copies whose files could hold the function: first, those that the most
/// others import already.
fn homes(trees: &[Tree]) -> Vec<usize> {
    let is_first_in_file = |&index: &usize| {
        trees[..index]
            .iter()
            .all(|other| other.file != trees[index].file)
    };
    let mut all: Vec<_> = (0..trees.len()).filter(is_first_in_file).collect();
    let imports = |user: &Tree, home: usize| {
        loads::direct(user.program, user.file)
            .0
            .contains(&trees[home].file)
    };
    all.sort_by_key(|&home| {
        std::cmp::Reverse(trees.iter().filter(|user| imports(user, home)).count())
    });
    all
}

/// The literals that differ. Places that hold the same literal in every copy share a parameter.
fn varying<'a>(fragments: &[Fragment<'a>]) -> Result<Vec<Varying<'a>>, Refusal> {
    let stretch = |fragment: &Fragment<'a>| Stretch {
        tree: fragment.tree,
        span: fragment.tree.uncommented(fragment.span),
        nodes: fragment.statements,
        own_name: None,
    };
    let first = &fragments[0];
    let pairs = fragments
        .iter()
        .map(|other| matching::literals(&stretch(first), &stretch(other)));
    let pairs: Vec<_> = pairs.collect::<Result<_, _>>()?;
    let texts = |values: &[&Node]| {
        fragments
            .iter()
            .zip(values)
            .map(|(one, node)| one.tree.quote(node.span))
            .collect::<Vec<_>>()
    };
    let mut all: Vec<Varying> = Vec::new();
    for index in 0..pairs[0].len() {
        let values: Vec<_> = pairs
            .iter()
            .filter_map(|pairs| Some(pairs.get(index)?.1))
            .collect();
        let written = texts(&values);
        if written.iter().all(|text| *text == written[0]) {
            continue;
        }
        if let Some(same) = all.iter_mut().find(|known| texts(&known.values) == written) {
            same.places.push(values[0].span);
            continue;
        }
        let (tree, wanted) = (first.tree, naming::for_literal(first.tree, values[0]));
        let is_taken = |name: &str| {
            all.iter().any(|it| it.name == name)
                || tree.is_mentioned(name, first.span)
                || tree.backend.reject_function_name(name).is_some()
        };
        let name = tree.fresh(&wanted, is_taken).into();
        all.push(Varying {
            name,
            places: vec![values[0].span],
            values,
        });
    }
    Ok(all)
}
