//! A function's parameters and its result, as they are written.

use recut_index::facts::Flags;
use recut_index::facts::Kind;
use recut_index::{DeclRef, Program};
use recut_model::Span;

use crate::characterize::subject::Parameter;
use crate::characterize::subject::Tongue;
use crate::characterize::types;

/// The result's type as written, and the body.
pub(crate) fn split_head(
    tongue: Tongue,
    text: &str,
    program: &Program,
    function: DeclRef,
    name_end: u32,
    end: u32,
) -> (String, Span) {
    let decl = program.decl(function);
    let own = decl
        .params
        .iter()
        .map(|&it| program.decl(function.with(it)).extent.end);
    let from = own.fold(name_end, u32::max).min(end);
    let rest = Span::new(from, end).of(text);
    let head = match tongue {
        Tongue::Python => crate::pattern!(r"(?s)^.*?\)\s*(?:->(.*?))?:"),
        Tongue::JavaScript => crate::pattern!(r"(?s)^[^{]*?(?:\)\s*(?::(.*?))?)?(?:=>\s*\{?|\{)"),
        Tongue::Go => crate::pattern!(r"(?s)^[^)]*\)((?:interface\{\}|struct\{\}|[^{])*)\{"),
        Tongue::Rust => crate::pattern!(r"(?s)^.*?\)\s*(?:->(.*?))?(?:\bwhere\b.*?)?\{"),
        Tongue::Shell => crate::pattern!(r"(?s)^\s*(?:\(\s*\))?()\s*[{(]"),
    };
    let found = head.captures(rest);
    let result = found
        .as_ref()
        .and_then(|it| it.get(1))
        .map_or("", |it| it.as_str().trim());
    let start = from + found.as_ref().map_or(0, |it| it[0].len() as u32);
    (result.to_owned(), Span::new(start, end))
}

/// Those that a call can be given. The error names one that it needs and that can't be made up.
pub(crate) fn parameters(
    program: &Program,
    tongue: Tongue,
    function: DeclRef,
) -> Result<Vec<Parameter>, String> {
    let text = &program.file(function.file).text;
    let (mut all, mut by_keyword) = (Vec::new(), false);
    let mut previous = None;
    for &id in &program.decl(function).params {
        let decl = program.decl(function.with(id));
        let between = Span::new(
            previous.unwrap_or(program.decl(function).span.end),
            decl.span.start,
        );
        previous = Some(decl.extent.end.max(decl.span.end));
        by_keyword |=
            tongue == Tongue::Python && crate::pattern!(r"[(,]\s*\*").is_match(between.of(text));
        if decl.is(Flags::RECEIVER)
            || matches!(
                (tongue, &*decl.name),
                (Tongue::Rust, "self") | (Tongue::JavaScript, "this")
            )
        {
            continue;
        }
        let after = text
            .get(decl.span.end.max(decl.extent.start) as usize..)
            .unwrap_or_default();
        let (written, default) = types::annotation(tongue, after);
        let is_rest = decl.is(Flags::REST) || written.starts_with("...");
        let is_optional = decl.is(Flags::OPTIONAL) || default.is_some() || is_rest;
        let of = types::parse(tongue, &written, default.as_deref(), &|name| {
            alias(program, function, name)
        });
        match of {
            Some(_) if is_rest && by_keyword && between.of(text).contains("**") => {}
            Some(of) => all.push(Parameter {
                name: decl.name.to_string(),
                of: if is_rest { of.gathered(tongue) } else { of },
                written,
                is_optional,
                by_keyword: by_keyword && !is_rest,
                is_rest,
            }),
            None if is_optional && tongue == Tongue::Python => by_keyword = true,
            None if is_optional => break,
            None => {
                return Err(format!(
                    "no input can be made up for `{}`, a `{written}`",
                    decl.name
                ));
            }
        }
    }
    Ok(all)
}

/// What a type's name stands for, where its file or its Go package says so in one line.
pub(crate) fn alias(program: &Program, near: DeclRef, name: &str) -> Option<String> {
    let declared = program.declarations_of(program.language(near.file), name);
    let folder = |it: &DeclRef| crate::bench::parent(program.path(it.file));
    let decl = declared
        .iter()
        .find(|it| folder(it) == folder(&near) && program.decl(**it).kind != Kind::Import)?;
    let (text, decl) = (&program.file(decl.file).text, program.decl(*decl));
    let rest = Span::new(decl.span.end, decl.extent.end).of(text);
    let is_alias = decl.kind == Kind::TypeAlias || program.language(near.file).id() == "go";
    is_alias.then(|| rest.trim_matches([' ', '=', ';', '\n']).to_owned())
}
