//! An extracted function's outcome as results: its variables, then those that report a jump.
//!
//! Where every exit returns the same constants and an error that isn't `nil`, that error is the
//! report. Otherwise it is what the `return` gave, and a last result that says which jump to make:
//! a `bool` for one, a number for several.

use recut_index::syntax::{Exit, ExitKind, Extraction, Fragment};
use recut_index::{Code, code};
use recut_model::{Refusal, Span};
use tree_sitter::Node as Syntax;

use super::extract::top_of;
use super::types::{Ty, basic};
use super::{is_hidden, parsed};
use crate::exit_protocol::{Edits, Protocol, Shape, Unpacked};
use crate::parsed::{Parsed, ancestors, field, is_listed, parts};
use crate::syntax::span;

pub struct Outcomes<'a> {
    at: &'a Parsed<'a>,
    extraction: &'a Extraction<'a>,
    protocol: Protocol<'a>,
    /// The types of the variables that are handed back.
    pub types: Vec<Ty>,
    /// The types of the results that report a jump.
    pub reports: Vec<Ty>,
    /// The constants before the error, where an error is the report.
    failure: Option<Vec<String>>,
}

/// The expressions that a `return` lists.
fn values<'t>(at: &'t Parsed, exit: &Exit) -> Vec<Syntax<'t>> {
    parts(at.at(exit.node.span))
        .into_iter()
        .flat_map(parts)
        .collect()
}

impl<'a> Outcomes<'a> {
    /// `results` are those of the function that the statements are in.
    pub fn new(
        at: &'a Parsed<'a>,
        extraction: &'a Extraction<'a>,
        protocol: Protocol<'a>,
        types: Vec<Ty>,
        mut results: Vec<Ty>,
    ) -> Result<Self, Refusal> {
        let (first, returns) = (
            extraction.first(),
            protocol.jumps.contains(&&ExitKind::Return),
        );
        if !first.completes
            && !types.is_empty()
            && protocol.jumps.iter().all(|it| **it == ExitKind::Return)
        {
            return Err(first.refuse("the lines after these can't be reached"));
        }
        let is_varied = |text| {
            extraction
                .varying
                .iter()
                .any(|it| it.places.contains(&text))
        };
        let may_fail = protocol.shape == Shape::Signal
            && protocol.jumps.len() == 1
            && returns
            && results.last() == Some(&basic("error"));
        let failure = may_fail
            .then(|| beside_errors(at, first, results.len(), is_varied))
            .flatten();
        results.retain(|_| returns || protocol.shape == Shape::Tail);
        results.extend(protocol.has_signal().then(|| {
            basic(if protocol.jumps.len() == 1 {
                "bool"
            } else {
                "int"
            })
        }));
        let reports = if failure.is_some() {
            vec![basic("error")]
        } else {
            results
        };
        Ok(Self {
            at,
            extraction,
            protocol,
            types,
            reports,
            failure,
        })
    }

    /// Text with a type in it, for a place where a variable may have the name of its package.
    fn unhidden(&self, fragment: &Fragment, text: Option<String>) -> Result<Code, Refusal> {
        let at = &parsed(fragment.tree)?;
        let text = text
            .filter(|text| !is_hidden(at, fragment.span, text))
            .map(Code::from);
        text.ok_or_else(|| {
            fragment.refuse("a type that must be written here is hidden or can't be named")
        })
    }

    /// `named` are the function's named results, as the new one writes them.
    pub fn body(&self, mut edits: Edits, named: Option<Vec<Code>>) -> Result<Code, Refusal> {
        let first = self.extraction.first();
        let given = |exit: &Exit, edits: &Edits| match &values(self.at, exit)[..] {
            _ if exit.kind != ExitKind::Return => Ok(Vec::new()),
            [] => named
                .clone()
                .ok_or_else(|| first.refuse("a bare `return` gives a result that has no name")),
            all => Ok(all
                .iter()
                .map(|&it| self.at.copy(span(it), edits))
                .collect()),
        };
        for exit in first
            .exits
            .iter()
            .filter(|it| self.protocol.shape == Shape::Tail && values(self.at, it).is_empty())
        {
            edits.push((
                exit.node.span,
                first
                    .tree
                    .printer()
                    .jump(&exit.kind, Code::join(given(exit, &edits)?, ", ")),
            ));
        }
        let pack = |exit: Option<&Exit>, edits: &Edits| {
            self.pack(exit, exit.map_or(Ok(Vec::new()), |it| given(it, edits))?)
        };
        self.protocol.body(edits, pack)
    }

    fn pack(&self, exit: Option<&Exit>, mut given: Vec<Code>) -> Result<Code, Refusal> {
        let (first, protocol) = (self.extraction.first(), &self.protocol);
        let zero = |of: &Ty| self.unhidden(first, of.zero(self.at));
        let variable =
            |(&at, of): (&usize, &Ty)| match exit.is_none_or(|it| it.carries.contains(&at)) {
                true => Ok(first.variables[at].name.as_str().into()),
                false => zero(of),
            };
        let mut all: Vec<_> = protocol
            .outputs
            .iter()
            .zip(&self.types)
            .map(variable)
            .collect::<Result<_, _>>()?;
        let Some(exit) = exit else {
            all.extend(
                self.reports
                    .iter()
                    .map(zero)
                    .collect::<Result<Vec<_>, _>>()?,
            );
            return Ok(Code::join(all, ", "));
        };
        let has_signal = protocol.has_signal() && self.failure.is_none();
        let wanted = &self.reports[..self.reports.len() - usize::from(has_signal)];
        if self.failure.is_some() {
            given.drain(..given.len().saturating_sub(1));
        } else if exit.kind != ExitKind::Return {
            given = wanted.iter().map(zero).collect::<Result<_, _>>()?;
        } else if given.len() != wanted.len() {
            let reason = "this returns a call's several results, to which no other can be added";
            return Err(first.tree.blocked(exit.node.span, reason));
        }
        let signal = if protocol.jumps.len() == 1 {
            "true".to_owned()
        } else {
            (protocol.index_of(exit) + 1).to_string()
        };
        Ok(Code::join(
            all.into_iter()
                .chain(given)
                .chain(has_signal.then(|| signal.into())),
            ", ",
        ))
    }

    pub fn call(&self, index: usize, call: Code) -> Result<Code, Refusal> {
        let fragment = &self.extraction.fragments[index];
        self.protocol
            .call(fragment, call, !self.reports.is_empty(), |call| {
                self.unpack(index, call)
            })
    }

    /// Names for the reports. Unless they are scoped to one `if`, they hide nothing that the caller
    /// still uses, and are kept apart from those of other copies in the function.
    fn report_names(&self, at: &Parsed, index: usize, is_scoped: bool) -> Vec<String> {
        let (all, protocol) = (&self.extraction.fragments, &self.protocol);
        let (fragment, whole) = (&all[index], span(top_of(at.at(all[index].span))));
        let has_copy = all
            .iter()
            .filter(|it| it.tree.file == at.file && whole.covers(it.span))
            .count()
            > 1;
        let is_used = |name: &str| {
            fragment
                .tree
                .mentions(name)
                .any(|at| whole.covers(at) && !fragment.span.covers(at))
        };
        let mut names: Vec<String> = Vec::new();
        for (position, of) in self.reports.iter().enumerate() {
            let wanted = match protocol.has_signal() && position + 1 == self.reports.len() {
                _ if *of == basic("error") => "err",
                true if protocol.jumps.len() == 1 => "done",
                true => "jump",
                false => "result",
            };
            let is_taken = |name: &str| {
                names.iter().any(|it| it == name)
                    || protocol
                        .outputs
                        .iter()
                        .any(|&it| fragment.variables[it].name == name)
                    || (!is_scoped
                        && (is_used(name)
                            || (has_copy && !name.ends_with(&(index + 2).to_string()))))
            };
            names.push(fragment.tree.fresh(wanted, is_taken));
        }
        names
    }

    fn unpack(&self, index: usize, call: Code) -> Result<Unpacked, Refusal> {
        let (fragment, protocol) = (&self.extraction.fragments[index], &self.protocol);
        let is_scoped = self.types.is_empty() && fragment.completes && protocol.jumps.len() == 1;
        let at = &parsed(fragment.tree)?;
        let names = self.report_names(at, index, is_scoped);
        let (last, given) = names
            .split_last()
            .filter(|_| protocol.has_signal())
            .map_or(("", &names[..]), |it| (it.0, it.1));
        let (value, tests) = match &self.failure {
            Some(constants) => (
                [&constants[..], &names].concat(),
                vec![code![last, " != nil"]],
            ),
            None if protocol.jumps.len() == 1 => (given.to_vec(), vec![last.into()]),
            None => (
                given.to_vec(),
                (1..=protocol.jumps.len())
                    .map(|it| format!("{last} == {it}").into())
                    .collect(),
            ),
        };
        let mut unpacked = Unpacked {
            tests,
            value: value.join(", ").into(),
            ..Unpacked::default()
        };
        if is_scoped {
            unpacked.tests = vec![code![
                names.join(", "),
                " := ",
                call,
                "; ",
                &unpacked.tests[0]
            ]];
            return Ok(unpacked);
        }
        let variables = protocol.outputs.iter().map(|&it| &fragment.variables[it]);
        let has_old = variables.clone().any(|it| !it.is_declared_here);
        let targets = variables.map(|it| match it.is_declared_here && !it.is_needed_after {
            true => ("_", false),
            false => (it.name.as_str(), it.is_declared_here),
        });
        let targets: Vec<_> = targets
            .chain(names.iter().map(|it| (it.as_str(), true)))
            .collect();
        // `:=` would hide a variable of an outer block rather than assign it.
        for ((name, _), of) in targets
            .iter()
            .zip(self.types.iter().chain(&self.reports))
            .filter(|it| it.0.1 && has_old)
        {
            unpacked.before.push(code![
                "var ",
                *name,
                " ",
                self.unhidden(fragment, of.spell(at))?
            ]);
        }
        let sign = if has_old || !targets.iter().any(|it| it.1) {
            " = "
        } else {
            " := "
        };
        unpacked.before.push(code![
            Code::join(targets.iter().map(|it| it.0), ", "),
            sign,
            call
        ]);
        Ok(unpacked)
    }
}

/// The constants that every exit returns before its error, if they are the same.
fn beside_errors(
    at: &Parsed,
    fragment: &Fragment,
    count: usize,
    is_varied: impl Fn(Span) -> bool,
) -> Option<Vec<String>> {
    let mut all = fragment.exits.iter().map(|exit| {
        let values = values(at, exit);
        let (error, rest) = values.split_last().filter(|_| values.len() == count)?;
        let constant = |&one: &Syntax| {
            let whole = span(one);
            let is_literal = exit
                .node
                .all()
                .any(|node| node.span == whole && node.is_literal());
            (is_literal && !is_varied(whole)).then(|| at.source(one).to_owned())
        };
        is_error(at, *error).then(|| rest.iter().map(constant).collect::<Option<Vec<_>>>())?
    });
    let first = all.next()??;
    all.all(|other| other.as_ref() == Some(&first))
        .then_some(first)
}

/// A new error, or one that the `if` directly around its `return` has just tested.
fn is_error(at: &Parsed, value: Syntax) -> bool {
    let test = format!("{} != nil", at.source(value));
    let is_tested = match ancestors(value).take(6).collect::<Vec<_>>()[..] {
        [_, _, _, list, block, holder] => {
            parts(list).len() == 1
                && field(holder, "consequence") == Some(block)
                && at.source_in(holder, "condition") == test
        }
        _ => false,
    };
    is_listed("fmt.Errorf errors.New", at.source_in(value, "function"))
        || (is_tested && value.kind() == "identifier")
}
