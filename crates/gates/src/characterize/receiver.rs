//! The value that a Go method is called on, as more parameters to make inputs up for.

use recut_index::facts::Kind;
use recut_index::{DeclRef, Program, RefRef};

use super::head::alias;
use super::subject::{Owner, Parameter, Tongue};
use super::types;
use crate::pattern;

/// The rest keep their zero values.
const MAX_FIELDS: usize = 6;

/// A struct's parameters are its plain fields, by keyword. Any other type has one, for its value.
pub fn of(program: &Program, holder: DeclRef) -> Result<(Owner, Vec<Parameter>), String> {
    let about = program.decl(holder);
    if about.kind != Kind::Extension {
        return Err("it is an interface's method".into());
    }
    if !about.type_params.is_empty() {
        return Err("its receiver is generic".into());
    }
    let named = program.facts(holder.file).head(about.value);
    let found = named.map(|it| program.follow(&program.find(RefRef::new(holder.file, it))));
    let of = found.and_then(|it| it.decls.first().copied());
    let of = of.ok_or("its receiver's type isn't declared in the package")?;
    let name = program.decl(of).name.to_string();
    let parameter = |decl: DeclRef, by_keyword| {
        let about = program.decl(decl);
        let after = &program.file(decl.file).text[about.span.end as usize..];
        // In `a, b int` the type follows a later name.
        let written = pattern!(r"^(?:\s*,\s*\w+)*[ \t]+((?:interface\{\}|[^\s;}`/])+)");
        let written = written.captures(after)?[1].to_owned();
        Some(Parameter {
            of: types::parse(Tongue::Go, &written, None, &|it| alias(program, of, it))?,
            name: about.name.to_string(),
            written,
            is_optional: false,
            by_keyword,
            is_rest: false,
        })
    };
    let after = &program.file(of.file).text[program.decl(of).span.end as usize..];
    let parameters = if pattern!(r"^\s+struct\b").is_match(after) {
        let (facts, extent) = (program.facts(of.file), program.decl(of).extent);
        let fields = (facts.decl_ids())
            .filter(|&it| facts[it].kind == Kind::Field && extent.covers(facts[it].span));
        let fields: Vec<_> = fields.collect();
        // The fields of a nested struct are in a later scope.
        let own = fields.iter().map(|&it| facts[it].scope).min();
        let is_own = |&it: &_| Some(program.decl(it).scope) == own && program.decl(it).name != "_";
        let fields = fields.iter().map(|&it| of.with(it)).filter(is_own);
        let mut plain: Vec<_> = fields.filter_map(|it| parameter(it, true)).collect();
        let code = about.extent.of(&program.file(holder.file).text);
        plain.sort_by_key(|it| !code.contains(&format!(".{}", it.name)));
        plain.truncate(MAX_FIELDS);
        plain
    } else {
        let whole = parameter(of, false);
        vec![whole.ok_or(format!(
            "no input can be made up for its receiver, a `{name}`"
        ))?]
    };
    let owner = Owner {
        name,
        built_from: Some(parameters.len()),
        has_constructor: false,
    };
    Ok((owner, parameters))
}
