//! Names that become the keys of serialised data.

use recut_index::facts::Kind;
use recut_index::{Consequence, DeclRef, Program};
use recut_model::Status;

use crate::consequence::refuse;
use crate::rust::exposure::{add_attribute, data_type, derives, setting};
use crate::rust::notes::{Attribute, attributes};
use crate::rust::rules::place;

/// Keeps the key of a field or a variant that serde reads or writes, and the tag of a struct.
pub(crate) fn serialised(program: &Program, decl: DeclRef, new_name: &str) -> Option<Consequence> {
    let (own, whole) = (program.decl(decl), data_type(program, decl)?);
    let derive = derives(program, whole, "Serialize Deserialize")?;
    let has = |decl, keys| setting(program, decl, "serde", keys);
    let is_unnamed = match own.kind {
        Kind::Field => has(decl, "skip flatten")
            .or(has(whole, "transparent"))
            .is_some(),
        Kind::EnumMember => has(decl, "skip untagged")
            .or(has(whole, "untagged"))
            .is_some(),
        kind => kind == Kind::Enum || has(decl, "tag").is_none(),
    };
    let renamed = has(decl, "rename");
    if is_unnamed || renamed.is_some_and(|(_, key)| key.is_some()) {
        return None;
    }
    let owner = program.owner(decl).filter(|_| decl != whole);
    let rule = owner.and_then(|owner| {
        has(owner, "rename_all")
            .or_else(|| has(whole, "rename_all_fields").filter(|_| owner != whole))
    });
    let all_derives = attributes(program, whole)
        .iter()
        .filter(|one| one.has("Serialize") || one.has("Deserialize"));
    let text = &program.file(decl.file).text;
    let condition = |one: &Attribute| one.condition.map(|span| span.of(text));
    let conditions_differ = all_derives
        .chain(rule.map(|(one, _)| one))
        .any(|one| condition(one) != condition(derive));
    if renamed.is_some() || rule.is_some_and(|(_, rule)| rule.is_none()) || conditions_differ {
        let reason = format!(
            "`{}` is also a serialised key, and no one attribute would keep it",
            own.name
        );
        return Some(refuse(
            Status::Blocked,
            reason,
            vec![place(program, decl), (decl.file, derive.span.start)],
            "Spell the key out with `#[serde(rename = \"...\")]` first.",
        ));
    }
    let key = |name: &str| {
        cased(
            name.trim_start_matches("r#"),
            own.kind == Kind::EnumMember,
            rule.and_then(|(_, rule)| rule),
        )
    };
    let kept = format!("serde(rename = \"{}\")", key(&own.name));
    let kept = condition(derive).map_or(kept.clone(), |condition| {
        format!("cfg_attr({condition}, {kept})")
    });
    (key(&own.name) != key(new_name)).then(|| add_attribute(program, decl, &kept))
}

/// A name as serde's `rename_all` spells it.
pub(crate) fn cased(name: &str, is_variant: bool, rule: Option<&str>) -> String {
    let mut snake = String::new();
    for (at, letter) in name.char_indices() {
        snake.extend((is_variant && at > 0 && letter.is_uppercase()).then_some('_'));
        snake.push(if is_variant {
            letter.to_ascii_lowercase()
        } else {
            letter
        });
    }
    let capital = |word: &str| {
        word.char_indices()
            .map(|(at, c)| if at == 0 { c.to_ascii_uppercase() } else { c })
            .collect::<String>()
    };
    let pascal = if is_variant {
        name.to_owned()
    } else {
        name.split('_').map(capital).collect()
    };
    match rule {
        Some("lowercase") if is_variant => name.to_ascii_lowercase(),
        Some("UPPERCASE") => name.to_ascii_uppercase(),
        Some("PascalCase") => pascal,
        Some("camelCase") => pascal
            .char_indices()
            .map(|(at, c)| if at == 0 { c.to_ascii_lowercase() } else { c })
            .collect(),
        Some("snake_case") => snake,
        Some("SCREAMING_SNAKE_CASE") => snake.to_ascii_uppercase(),
        Some("kebab-case") => snake.replace('_', "-"),
        Some("SCREAMING-KEBAB-CASE") => snake.to_ascii_uppercase().replace('_', "-"),
        _ => name.to_owned(),
    }
}
