//! Inlining a body that returns early.

use recut_index::syntax::{ATOM, Backend, Form, Inlining, Landing, Node, Operand};
use recut_index::{Code, DeclRef, FileId, Program, code};
use recut_model::Span;
use tree_sitter::Node as Syntax;

use super::tree::{UNARY, names_in};
use super::types::{self, Ty, basic, result_list};
use super::{FUNCTIONS, conversions, is_hidden, open, typing};
use crate::go::Go;
use crate::one_exit::{OneExit, negated};
use crate::parsed::{Parsed, ancestors, contains, field, has_word, is_listed, parts, parts_in};
use crate::syntax::span;

const OR: u8 = 1;
const AND: u8 = 2;

/// Go has no conditional expression, but a choice with `true` or `false` is a `||` or an `&&`.
pub fn choice(
    program: &Program,
    function: DeclRef,
    test: Operand,
    then: Operand,
    other: Operand,
) -> Option<Operand> {
    (conversions::wanted(program, function)? == basic("bool")).then_some(())?;
    let opposite = || Operand {
        code: negated(test.clone()),
        binds: UNARY,
    };
    let join = |left: Operand, binds, right: Operand| {
        let side = |one: Operand| {
            if one.binds < binds {
                code!["(", one.code, ")"]
            } else {
                one.code
            }
        };
        let sign = if binds == OR { " || " } else { " && " };
        Operand {
            code: code![side(left), sign, side(right)],
            binds,
        }
    };
    Some(
        match (then.code.text().as_str(), other.code.text().as_str()) {
            ("true", "false") => test,
            ("false", "true") => opposite(),
            ("true", _) => join(test, OR, other),
            ("false", _) => join(opposite(), AND, other),
            (_, "true") => join(opposite(), OR, then),
            (_, "false") => join(test, AND, then),
            _ => return None,
        },
    )
}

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

pub fn landing(
    program: &Program,
    inlining: &Inlining,
    fresh: &mut dyn FnMut(&str) -> String,
) -> Option<Landing> {
    let (home, at) = (
        open(program, inlining.function.file)?,
        open(program, inlining.file)?,
    );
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
                    .is_some_and(|decl| program.merged_with(decl).len() == 1)
        });
        declarations.extend(is_new.then(|| code!["var ", &name, " ", written]));
        names.push(name);
    }
    Some(Landing {
        declarations,
        target: names.join(", "),
        is_whole: own.is_some(),
    })
}

pub fn with_one_exit(
    program: &Program,
    file: FileId,
    body: &Node,
    replacements: &[(Span, Code)],
    target: Option<&str>,
) -> Option<Code> {
    let home = open(program, file)?;
    let count = types::results(&home, home.at(body.span).parent()?)?.len();
    let targets: Vec<_> = target.map_or(vec!["_"; count], |list| list.split(", ").collect());
    let result = |statement: &Node| {
        let values: Vec<_> = parts(home.at(statement.span))
            .into_iter()
            .flat_map(parts)
            .collect();
        let copy = |value: &Syntax| home.copy(span(*value), replacements);
        if values.len() < count {
            return code![
                targets.join(", "),
                " = ",
                Code::join(values.iter().map(copy), ", ")
            ];
        }
        let is_constant = |value: &Syntax| {
            is_listed(
                "nil true false int_literal interpreted_string_literal",
                value.kind(),
            ) || copy(value).text() == "nil"
        };
        let pairs = targets
            .iter()
            .zip(&values)
            .filter(|(name, value)| **name != "_" || !is_constant(value));
        let (names, values): (Vec<&str>, Vec<_>) =
            pairs.map(|(name, value)| (*name, copy(value))).unzip();
        match names[..] {
            [] => Code::default(),
            ["_"] => Go.discard(
                program,
                file,
                Operand {
                    code: Code::join(values, ""),
                    binds: ATOM,
                },
            ),
            _ => code![names.join(", "), " = ", Code::join(values, ", ")],
        }
    };
    let is_void = body
        .own()
        .all(|node| node.form != Form::Return || node.children.is_empty());
    (count > 0 || is_void).then_some(())?;
    OneExit {
        program,
        file,
        replacements,
        result: &result,
        end: "",
        falls_through: false,
    }
    .body(body, Code::default())
}

pub fn called_literal(program: &Program, inlining: &Inlining, statements: Code) -> Option<Code> {
    let (home, at) = (
        open(program, inlining.function.file)?,
        open(program, inlining.file)?,
    );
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
