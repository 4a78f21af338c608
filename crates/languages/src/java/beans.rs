//! Getters and setters, which libraries reach by the name of their property.

use recut_index::facts::{Flags, Kind, LookupKind};
use recut_index::libraries::Fact;
use recut_index::{Consequence, DeclRef, Program, Type, Value};

use super::{Java, conventions};
use crate::overloads::{mark_with, types};
use crate::{consequence, paths};

/// Templates and settings reach a getter or a setter by the property's name.
pub fn uses(program: &Program, decl: DeclRef) -> Vec<Consequence> {
    const INTROSPECTORS: [&str; 3] = ["BeanUtils", "PropertyDescriptor", "PropertyUtils"];
    const TEMPLATES: [&str; 7] = ["ftl", "ftlh", "fxml", "html", "jsp", "vm", "xhtml"];
    let own = program.decl(decl);
    let is_public_method = own.kind == Kind::Method && own.is(Flags::EXPORTED);
    let Some(property) = conventions::bean_property(&own.name).filter(|_| is_public_method) else {
        return Vec::new();
    };
    let mut all = serialised(program, decl, &property);
    for file in program.sources.ids() {
        let extension = paths::extension(program.path(file));
        let (open, close) = match extension {
            "xml" => ("<property name=\"", '"'),
            _ if TEMPLATES.contains(&extension) => ("${", '}'),
            "java"
                if INTROSPECTORS
                    .iter()
                    .any(|name| program.sources.text(file).contains(name)) =>
            {
                ("\"", '"')
            }
            _ => continue,
        };
        let text = program.sources.text(file);
        for at in recut_index::word_offsets(text, &property) {
            let is_literal = || {
                let around = program.facts(file).text_at(at as u32);
                around.is_some_and(|string| string.span.range() == (at..at + property.len()))
            };
            if extension == "java" && !is_literal() {
                continue;
            }
            let line = text[..at].rsplit('\n').next().unwrap_or_default();
            if line
                .rsplit_once(open)
                .is_some_and(|(_, rest)| !rest.contains(close))
            {
                let reason = format!("this may reach `{}` as the property `{property}`", own.name);
                let span = (at..at + property.len()).into();
                all.push(consequence::unknown(file, span, "unparsed_file", reason));
            }
        }
    }
    all
}

/// The calls that turn the accessor's owner into data, with the property as a key.
fn serialised(program: &Program, accessor: DeclRef, property: &str) -> Vec<Consequence> {
    let has = |fact| mark_with(program, accessor, fact).is_some();
    let has_key = has(Fact::SetsKey) || has(Fact::OmitsMember);
    let Some(owner) = program.owner_type(accessor).filter(|_| !has_key) else {
        return Vec::new();
    };
    let mut all = Vec::new();
    for &file in program.files_with(&Java, &program.decl(owner).name).iter() {
        let source = program.file(file);
        for lookup in &source.facts.lookups {
            // Java's own streams and Gson read fields.
            let reads_fields = matches!(
                lookup.span.of(&source.text),
                "writeObject" | "toJson" | "fromJson"
            );
            if lookup.kind == LookupKind::Serialised
                && !reads_fields
                && holds(program, &program.eval(file, lookup.receiver), owner)
            {
                let reason =
                    format!("`{property}` may be a key of the data that is written or read here");
                all.push(consequence::unknown(
                    file,
                    lookup.span,
                    "serialised_key",
                    reason,
                ));
            }
        }
    }
    all
}

fn holds(program: &Program, value: &Type, owner: DeclRef) -> bool {
    value.any(|value| match value {
        Value::Instance(decl, bindings) => {
            types::inherits(program, *decl, owner)
                || bindings.iter().any(|(_, arg)| holds(program, arg, owner))
        }
        _ => false,
    })
}
