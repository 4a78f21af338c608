//! Where the results of an inlined body go: into variables, or out of a function literal.

use recut_index::syntax::{Inlining, Landing};
use recut_index::{Code, code};
use tree_sitter::Node as Syntax;

use super::parsed;
use super::tree::names_in;
use super::types::{self, Ty, result_list};
use super::{FUNCTIONS, is_hidden, typing};
use crate::parsed::{Parsed, ancestors, contains, field, has_word, parts, parts_in};

/// The function's result types, as they are written at the call.
fn spelled(home: &Parsed, at: &Parsed, inlining: &Inlining) -> Option<Vec<(Ty, String)>> {
    let place = inlining.path.last()?.span;
    let results = types::results(home, home.at(inlining.definition.span))?;
    let spell = |one: Ty| {
        let text = one.spell(at).filter(|text| !is_hidden(at, place, text))?;
        Some((one, text))
    };
    results.into_iter().map(spell).collect()
}

/// The names in `a, b := call`, if that is the call's whole statement and they can be assigned at
/// any point of the body.
fn assigned<'t>(
    at: &'t Parsed,
    call: Syntax<'t>,

    results: &[(Ty, String)],
) -> Option<Vec<Syntax<'t>>> {
    let statement = call
        .parent()
        .filter(|list| parts(*list).len() == 1)?
        .parent()?;
    let is_plain =
        statement.kind() == "short_var_declaration" || at.source_in(statement, "operator") == "=";
    let names = parts_in(statement, "left");
    let caller = ancestors(call)
        .filter(|one| FUNCTIONS.contains(&one.kind()))
        .last()?;
    let is_shared = |name: Syntax| {
        contains(caller, &["func_literal", "defer_statement"])
            || at.source(caller).contains(&format!("&{}", at.source(name)))
    };
    let can_take = |(&name, (wanted, _)): (&Syntax, &(Ty, String))| {
        let is_new = at.declares(name)
            && at
                .decl(name)
                .is_some_and(|decl| at.program.merged_with(decl).len() == 1);
        // A default may be assigned before the body is done, which nothing else must be able to see.
        let is_alike = || {
            at.variable(name).is_some()
                && typing::of(at, name).as_ref() == Some(wanted)
                && !is_shared(name)
        };
        name.kind() == "identifier"
            && (at.source(name) == "_"
                || (!has_word(at.source(call), at.source(name)) && (is_new || is_alike())))
    };
    (is_plain
        && statement.parent()?.kind() == "statement_list"
        && names.len() == results.len()
        && names.iter().zip(results).all(can_take))
    .then_some(names)
}

pub fn landing(inlining: &Inlining, fresh: &mut dyn FnMut(&str) -> String) -> Option<Landing> {
    let (home, at) = (parsed(inlining.home).ok()?, parsed(inlining.caller).ok()?);
    let call = at.at(inlining.path.last()?.span);
    let results = spelled(&home, &at, inlining)?;
    let own = assigned(&at, call, &results);
    let (mut names, mut declarations) = (Vec::new(), Vec::new());
    for (position, (of, written)) in results.iter().enumerate() {
        let given = own.as_ref().map(|names| names[position]);
        let wanted = match of {
            Ty::Basic(name) if name == "bool" => "ok",
            Ty::Basic(name) if name == "error" => "err",
            _ => "result",
        };
        let name = given.map_or_else(|| fresh(wanted), |name| at.source(name).to_owned());
        let is_new = given.is_none_or(|name| {
            at.source(name) != "_"
                && at.declares(name)
                && at
                    .decl(name)
                    .is_some_and(|decl| at.program.merged_with(decl).len() == 1)
        });
        declarations.extend(is_new.then(|| code!["var ", &name, " ", written]));
        names.push(name);
    }
    Some(Landing {
        declarations,
        targets: names,
        is_whole: own.is_some(),
    })
}

pub fn called_literal(inlining: &Inlining, statements: Code) -> Option<Code> {
    let (home, at) = (parsed(inlining.home).ok()?, parsed(inlining.caller).ok()?);
    let function = home.at(inlining.definition.span);
    let types = spelled(&home, &at, inlining)?
        .into_iter()
        .map(|(_, text)| text);
    let results = match &names_in(function, "result")[..] {
        [] => result_list(&types.collect::<Vec<_>>()),
        names => {
            let named = names
                .iter()
                .zip(types)
                .map(|(name, written)| format!("{} {written}", home.source(*name)));
            format!(" ({})", named.collect::<Vec<_>>().join(", "))
        }
    };
    field(function, "body")
        .map(|_| code!["func()", results, " {", statements.nested("\t"), "\n}()"])
}
