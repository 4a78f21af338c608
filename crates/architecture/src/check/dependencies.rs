//! Rules about which files may depend on which.

use recut_index::facts::{RefId, RefKind};
use recut_index::{RefRef, Typing};
use recut_model::Place;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finding, Tree};
use crate::rules::{Action, Imports, Rule, Side};
use crate::{Edge, EdgeKind, Mention};

/// The files on one side of a rule, each with the name of its layer.
type Members<'a> = FxHashMap<&'a str, &'a str>;

fn members<'a>(tree: &Tree<'a>, side: &'a Side) -> Members<'a> {
    let files = tree.files.iter();
    (files.filter_map(|&(path, _)| Some((path, side.group_of(path)?.name())))).collect()
}

fn counts(tree: &Tree, rule: &Rule, edge: &Edge) -> bool {
    tree.has(&edge.to)
        && match rule.imports {
            Imports::Any => true,
            Imports::Runtime => edge.kind != EdgeKind::TypeOnly,
            Imports::TypeOnly => edge.kind == EdgeKind::TypeOnly,
            Imports::Unresolved => false,
        }
}

/// The edges that leave a group in `from`, one for each import.
fn leaving<'a>(tree: &Tree<'a>, rule: &Rule, from: &Members) -> Vec<&'a Edge> {
    let mut seen = FxHashSet::default();
    let leaves = |edge: &&Edge| {
        let own = from.get(&*edge.from);
        own.is_some() && own != from.get(&*edge.to) && counts(tree, rule, edge)
    };
    let edges = tree.graph.edges().iter().filter(leaves);
    edges
        .filter(|edge| seen.insert((&edge.from, edge.target())))
        .collect()
}

fn finding(rule: &Rule, at: (&str, u32), subject: &str, message: String, fix: String) -> Finding {
    let fix = rule.fix.clone().unwrap_or(fix);
    Finding::new(&rule.label, at.0, at.1, subject, message, fix)
}

fn verb(edge: &Edge) -> &'static str {
    match edge.kind {
        EdgeKind::Reference => "uses",
        _ => "imports",
    }
}

pub fn forbidden(tree: &Tree, rule: &Rule) -> Vec<Finding> {
    let (from, to) = (members(tree, &rule.from), members(tree, &rule.to));
    let mut ways = direct_ways(tree, rule, &from, &to);
    if rule.transitive {
        ways.extend(indirect_ways(tree, rule, &from, &to));
    }
    let found = ways.iter().map(|way| {
        let (first, last) = (way[0], way[way.len() - 1]);
        let (upper, lower) = (from[&*first.from], to[&*last.to]);
        let steps: Vec<_> = way.iter().map(|edge| edge.target()).collect();
        let (verb, steps) = (verb(first), steps.join(" → "));
        let message = format!("{upper} may not depend on {lower}: it {verb} {steps}");
        let fix = format!("Reach it through a layer that may use {lower}, or have it passed in.");
        finding(rule, (&first.from, first.line), last.target(), message, fix)
    });
    found.chain(forbidden_mentions(tree, rule, &from)).collect()
}

/// The files of a group in `to` may use each other, even where `from` covers them too.
fn direct_ways<'a>(
    tree: &Tree<'a>,
    rule: &Rule,
    from: &Members,
    to: &Members,
) -> Vec<Vec<&'a Edge>> {
    let mut seen = FxHashSet::default();
    let crosses = |edge: &&Edge| match (from.get(&*edge.from), to.get(&*edge.to)) {
        (Some(_), Some(lower)) => to.get(&*edge.from) != Some(lower) && counts(tree, rule, edge),
        _ => false,
    };
    let edges = tree.graph.edges().iter().filter(crosses);
    let distinct = edges.filter(|edge| seen.insert((&edge.from, edge.target())));
    distinct.map(|edge| vec![edge]).collect()
}

/// For each import that leaves a layer, the shortest way on that doesn't come back through it.
fn indirect_ways<'a>(
    tree: &Tree<'a>,
    rule: &Rule,
    from: &Members,
    to: &Members,
) -> Vec<Vec<&'a Edge>> {
    let follow = |edge: &Edge| counts(tree, rule, edge) && !from.contains_key(&*edge.from);
    let onward = tree
        .graph
        .steps_toward(|path| to.contains_key(path), follow);
    let way = |first: &'a Edge| {
        let steps = std::iter::successors(Some(first), |edge| onward.get(&*edge.to).copied());
        let way: Vec<_> = steps.collect();
        (way.len() > 1 && to.get(&*first.from) != to.get(&*way[way.len() - 1].to)).then_some(way)
    };
    leaving(tree, rule, from)
        .into_iter()
        .filter_map(way)
        .collect()
}

fn forbidden_mentions(tree: &Tree, rule: &Rule, from: &Members) -> Vec<Finding> {
    // A package that isn't installed or declared can't be told from an alias, so it is unresolved.
    let imports = tree.graph.outside().iter().chain(tree.graph.unresolved());
    let paths = written_paths(tree, rule, from);
    let all = imports.chain(&paths);
    let outside = all.filter_map(|import| {
        let upper = from.get(&*import.file)?;
        let package = rule.packages.iter().find(|name| is_part_of(import, name))?;
        let message = format!(
            "{upper} may not depend on {package}: it imports {}",
            import.specifier
        );
        let fix = format!("Put the use of {package} behind an interface, outside {upper}.");
        Some(finding(
            rule,
            (&import.file, import.line),
            &import.specifier,
            message,
            fix,
        ))
    });
    let is_watched =
        |import: &&Mention| rule.imports == Imports::Unresolved && from.contains_key(&*import.file);
    let unresolved = tree
        .graph
        .unresolved()
        .iter()
        .filter(is_watched)
        .map(|import| {
            let message = format!("the import of {} leads to no file", import.specifier);
            let fix = "Correct the import, or declare the package.".to_owned();
            finding(
                rule,
                (&import.file, import.line),
                &import.specifier,
                message,
                fix,
            )
        });
    outside.chain(unresolved).collect()
}

/// Where a language has no import specifiers, the first use in each file of each package's path.
fn written_paths(tree: &Tree, rule: &Rule, from: &Members) -> Vec<Mention> {
    let (program, mut found) = (tree.program, Vec::new());
    for &(path, file) in tree
        .files
        .iter()
        .filter(|(path, _)| from.contains_key(path))
    {
        let facts = program.facts(file);
        if !facts.imports.is_empty() || program.language(file).typing() != Typing::Static {
            continue;
        }
        for package in &rule.packages {
            let steps = package.split(['.', ':']).filter(|step| !step.is_empty());
            let steps: Vec<_> = steps.rev().collect();
            let spells = |&last: &RefId| {
                let chain = std::iter::successors(Some(last), |&id| match facts[id].kind {
                    RefKind::Member(of) => facts.head(of),
                    _ => None,
                });
                let is_outside = |root| program.find(RefRef::new(file, root)).decls.is_empty();
                let names = chain.clone().map(|id| facts[id].name.as_str());
                names.eq(steps.iter().copied()) && chain.last().is_some_and(is_outside)
            };
            found.extend(facts.ref_ids().find(spells).map(|id| Mention {
                file: path.into(),
                line: program.file(file).line(facts[id].span.start),
                specifier: package.clone(),
            }));
        }
    }
    found
}

fn is_part_of(import: &Mention, package: &str) -> bool {
    let specifier = import.specifier.trim_start_matches("node:");
    let rest = specifier.strip_prefix(package.trim_start_matches("node:"));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.', ':']))
}

pub fn not_allowed(tree: &Tree, rule: &Rule) -> Vec<Finding> {
    let (from, to) = (members(tree, &rule.from), members(tree, &rule.to));
    let mut edges = leaving(tree, rule, &from);
    edges.retain(|edge| !to.contains_key(&*edge.to));
    let allowed = rule.to.names();
    let found = edges.into_iter().map(|edge| {
        let (upper, target) = (from[&*edge.from], edge.target());
        let (limit, fix) = match allowed.as_str() {
            "" => (
                "itself",
                format!("Move what it needs into {upper}, or have it passed in."),
            ),
            _ => (
                &*allowed,
                format!("Reach it through {allowed}, or have it passed in."),
            ),
        };
        let message = format!(
            "{upper} may depend only on {limit}: it {} {target}",
            verb(edge)
        );
        finding(rule, (&edge.from, edge.line), target, message, fix)
    });
    found.collect()
}

pub fn missing(tree: &Tree, rule: &Rule) -> Vec<Finding> {
    let (from, to) = (members(tree, &rule.from), members(tree, &rule.to));
    let follow =
        |edge: &Edge| counts(tree, rule, edge) && (rule.transitive || to.contains_key(&*edge.to));
    let onward = tree
        .graph
        .steps_toward(|path| to.contains_key(path), follow);
    let needed = rule.to.names();
    let found = tree.files.iter().filter_map(|&(path, _)| {
        let lacks = !to.contains_key(path) && !onward.contains_key(path);
        let upper = from.get(path).filter(|_| lacks)?;
        let message = format!("each file of {upper} must depend on {needed}, and this doesn't");
        Some(finding(
            rule,
            (path, 1),
            "",
            message,
            format!("Use {needed} here."),
        ))
    });
    found.collect()
}

/// An import that leads nowhere may be one that a rule forbids.
pub fn blind_spots(tree: &Tree) -> Vec<Place> {
    let rules = || tree.rules.rules.iter();
    let is_watched = |import: &&Mention| {
        let applies = |rule: &&Rule| rule.from.admits(&import.file);
        let is_reported = |rule: &Rule| {
            rule.imports == Imports::Unresolved
                || rule.packages.iter().any(|name| is_part_of(import, name))
        };
        tree.has(&import.file)
            && rules()
                .filter(applies)
                .any(|rule| rule.action != Action::MayNotConstruct)
            && !rules().filter(applies).any(is_reported)
    };
    let place = |import: &Mention| Place {
        file: import.file.to_string(),
        line: Some(import.line),
        note: format!(
            "the import of {} isn't checked: it leads to no file",
            import.specifier
        ),
    };
    tree.graph
        .unresolved()
        .iter()
        .filter(is_watched)
        .map(place)
        .collect()
}
