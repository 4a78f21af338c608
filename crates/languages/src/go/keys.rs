//! Keeps a field's serialised key by a struct tag, or refuses.

use recut_index::{Consequence, DeclRef, FileId, Program};
use recut_model::{Span, Status};

use super::members;
use super::notes::{DEFINITION, EMBEDDED, FieldSyntax, is_exported, notes};
use super::rules::refuse;
use super::values::{pointee, structure, underlying};
use crate::consequence::edit;

/// Formats that name a key after its field. All but `gob` read a tag of their own name.
pub const FORMATS: [&str; 8] = [
    "json",
    "xml",
    "yaml",
    "toml",
    "bson",
    "msgpack",
    "mapstructure",
    "gob",
];

fn syntax<'s>(program: &Program<'s>, field: DeclRef) -> Option<&'s FieldSyntax> {
    let all = &notes(program, field.file).fields;
    all.iter().find(|syntax| syntax.field == field.id)
}

/// A format's value in a field's tag, and where it starts.
fn tag_value<'s>(program: &Program<'s>, field: DeclRef, format: &str) -> Option<(u32, &'s str)> {
    let span = syntax(program, field)?.tag?;
    let tag = span.of(&program.file(field.file).text);
    let quote = if tag.starts_with('`') { "\"" } else { "\\\"" };
    let opener = format!("{format}:{quote}");
    let mut starts = tag.match_indices(&opener).map(|(at, _)| at);
    let start = starts.find(|&at| tag[..at].ends_with(['`', '"', ' ']))? + opener.len();
    Some((span.start + start as u32, tag[start..].split(quote).next()?))
}

pub fn is_left_out(program: &Program, field: DeclRef, format: &str) -> bool {
    tag_value(program, field, format).is_some_and(|(_, value)| value == "-")
}

/// `used` lists the formats that see the fields, each with a place where it does.
pub fn keep(
    program: &Program,
    fields: &[DeclRef],
    new_name: &str,
    used: &[(&'static str, (FileId, u32))],
) -> Vec<Consequence> {
    let keep_one = |&field: &DeclRef| {
        // A tag on any field shows that the struct is serialised, if only by its users.
        let siblings: Vec<_> = program
            .owner(field)
            .into_iter()
            .flat_map(|o| members::listed(program, o))
            .collect();
        let place = |format: &'static str| {
            let seen = used
                .iter()
                .find(|(known, _)| *known == format)
                .map(|(_, at)| *at);
            let tagged = || {
                siblings
                    .iter()
                    .find_map(|&f| Some((f.file, tag_value(program, f, format)?.0)))
            };
            Some((format, seen.or_else(tagged)?))
        };
        let formats: Vec<_> = FORMATS.into_iter().filter_map(place).collect();
        let may_tag = fields.len() == 1
            || fields.iter().all(|&f| {
                program
                    .owner(f)
                    .is_some_and(|o| program.decl(o).is(DEFINITION))
            });
        keep_key(program, field, new_name, &formats, may_tag)
            .unwrap_or_else(|refusal| vec![*refusal])
    };
    fields.iter().flat_map(keep_one).collect()
}

/// An embedded struct's fields stand in its place, under no key of its own.
fn is_flattened(program: &Program, field: DeclRef, format: &str) -> bool {
    let of = underlying(program, &pointee(program, &program.type_of_decl(field)));
    program.decl(field).is(EMBEDDED)
        && matches!(format, "json" | "xml" | "toml" | "msgpack")
        && of
            .values()
            .iter()
            .all(|one| structure(program, one).is_some())
}

fn keep_key(
    program: &Program,
    field: DeclRef,
    new_name: &str,
    formats: &[(&str, (FileId, u32))],
    may_tag: bool,
) -> Result<Vec<Consequence>, Box<Consequence>> {
    let old = &program.decl(field).name;
    let Some(syntax) = syntax(program, field) else {
        return Ok(Vec::new());
    };
    let text = &program.file(field.file).text;
    let is_raw = syntax.tag.is_none_or(|tag| tag.of(text).starts_with('`'));
    let (mut edits, mut added) = (Vec::new(), Vec::new());
    for &(format, at) in formats {
        let refusal =
            |reason: String, next| Err(Box::new(refuse(Status::Unproven, reason, at, next)));
        let value = tag_value(program, field, format);
        if is_left_out(program, field, format) || is_flattened(program, field, format) {
            continue;
        }
        if is_exported(old) != is_exported(new_name) {
            let reason = format!(
                "{format} sees exported fields only, so changing the case of `{old}` would change the data"
            );
            return refusal(reason, "Keep the case of the first letter.");
        }
        let is_special = format == "xml" && (old == "XMLName" || new_name == "XMLName");
        let needs_no_key = [
            "inline", "squash", "chardata", "cdata", "innerxml", "comment", "any", "remain",
        ];
        let has_key = value.is_some_and(|(_, value)| {
            let mut options = value.split(',');
            options.next() != Some("") || options.any(|option| needs_no_key.contains(&option))
        });
        if has_key && !is_special {
            continue;
        }
        if format == "gob" || is_special || syntax.shares_line || !is_raw || !may_tag {
            let reason =
                format!("`{old}` is a key of {format} data, and recut can't keep it by a tag here");
            return refusal(
                reason,
                "Give the field a line and a tag of its own first, or keep the name.",
            );
        }
        let key = match format {
            "yaml" | "bson" => old.to_lowercase(),
            _ => old.clone(),
        };
        match value {
            Some((start, _)) => edits.push(edit(field.file, Span::at(start), key.to_string())),
            None => added.push(format!("{format}:\"{key}\"")),
        }
    }
    if !added.is_empty() {
        let added = added.join(" ");
        edits.push(match syntax.tag {
            Some(tag) => edit(
                field.file,
                Span::new(tag.end - 1, tag.end),
                format!(" {added}`"),
            ),
            None => edit(field.file, Span::at(syntax.type_end), format!(" `{added}`")),
        });
    }
    if !edits.is_empty() {
        edits.push(Consequence::Warn(format!(
            "a struct tag keeps `{old}` as the field's serialised key"
        )));
    }
    Ok(edits)
}
