//! Hits that aren't resolved code. Go looks little up by name: members through templates and
//! `reflect`, and package-level names through the linker, plugins, assembly and generators.

use recut_index::facts::{Kind, TextKind};
use recut_index::{Class, DeclRef, Hit, Language, Program, Reach, Unknown};

use super::notes::{Reflected, is_exported, notes};
use super::{Go, packages};
use crate::paths;

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let own = program.decl(target);
    let is_go = program.sources.is_in(hit.file, &Go);
    let is_in_view =
        is_exported(&own.name) || packages::same_package(program, hit.file, target.file);
    match &hit.class {
        Class::Unknown(unknown) if unknown.kind == "unreadable_file" => {
            let is_other_code = !is_go && program.sources.language(hit.file).is_some();
            let may_link =
                own.kind == Kind::Variable && program.sources.text(hit.file).contains("-X");
            return ((is_go && !is_in_view) || (is_other_code && !may_link))
                .then_some(Class::Other);
        }
        Class::Unknown(_) if hit.occurrence.is_some() => {
            let is_linked = line_around(program, hit).0.starts_with("//go:linkname");
            return (!is_in_view && !is_linked).then_some(Class::Other);
        }
        Class::Unknown(unknown) if unknown.kind == "unknown_syntax" => return None,
        _ if hit.occurrence.is_some() => return None,
        _ => {}
    }
    let reason = match own.kind {
        _ if Go.reach(program, target) == Reach::File => None,
        Kind::Field | Kind::Method => member_lookup(program, target, hit),
        _ => package_lookup(program, target, hit),
    };
    match (reason, &hit.class) {
        (Some(reason), _) => {
            let kind = if is_go { "string" } else { "unparsed_file" };
            Some(Class::Unknown(Unknown::at_name(kind, reason.to_owned())))
        }
        (None, Class::Unknown(_)) if is_go => Some(Class::Prose("string")),
        (None, Class::Unknown(_)) => Some(Class::Prose("document")),
        (None, _) => None,
    }
}

fn line_around<'s>(program: &Program<'s>, hit: &Hit) -> (&'s str, &'s str) {
    let text = &program.file(hit.file).text;
    let (before, after) = (
        &text[..hit.span.start as usize],
        &text[hit.span.end as usize..],
    );
    (
        before.rsplit('\n').next().unwrap_or_default(),
        after.split('\n').next().unwrap_or_default(),
    )
}

fn text_kind(program: &Program, hit: &Hit) -> Option<TextKind> {
    let text = program.facts(hit.file).text_at(hit.span.start);
    text.map(|text| text.kind)
}

fn is_whole_string(before: &str, after: &str) -> bool {
    before.ends_with(['"', '`']) && after.starts_with(['"', '`'])
}

fn is_used(program: &Program, word: &str) -> bool {
    !program.files_with(&Go, word).is_empty()
}

fn member_lookup(program: &Program, target: DeclRef, hit: &Hit) -> Option<&'static str> {
    let own = program.decl(target);
    let (before, after) = line_around(program, hit);
    let kind = text_kind(program, hit);
    let (reflected, by_name) = match own.kind {
        Kind::Field => (Reflected::Field, "FieldByName"),
        _ => (Reflected::Method, "MethodByName"),
    };
    let computes_names = || {
        let files = program.files_with(&Go, "\"reflect\"");
        let mut all = files
            .iter()
            .flat_map(|&file| &notes(program, file).reflections);
        all.any(|(seen, _)| *seen == reflected) && is_used(program, by_name)
    };
    let is_reachable = is_exported(&own.name);
    Some(match kind {
        Some(TextKind::Comment | TextKind::Inert) => return None,
        Some(TextKind::Key(_)) if is_reachable || own.kind == Kind::Field => {
            "reflection looks a member up by this string"
        }
        Some(TextKind::Code) if before.starts_with("//go:") => "this directive may name the member",
        // Tags of validators and ORMs name other fields, as in `eqfield=Password`.
        Some(TextKind::Shown) if before.contains(":\"") && names_field_in_tag(before) => {
            "this tag may name the field"
        }
        Some(TextKind::Data) if is_whole_string(before, after) && computes_names() => {
            "reflection may look the member up by this string"
        }
        Some(TextKind::Data) if before.ends_with('.') && is_used(program, "\"net/rpc\"") => {
            "a remote call may name the method here"
        }
        _ if is_reachable && is_in_template(program, hit, before) => {
            "a template may read the member here"
        }
        _ => return None,
    })
}

fn names_field_in_tag(before: &str) -> bool {
    let value = before.rsplit_once(":\"").map_or("", |(_, value)| value);
    value.contains(['=', ':'])
}

fn is_in_template(program: &Program, hit: &Hit, line_before: &str) -> bool {
    let before = &program.file(hit.file).text[..hit.span.start as usize];
    let is_open = before
        .rfind("{{")
        .is_some_and(|at| !before[at..].contains("}}"));
    // Other delimiters may be chosen.
    let has_own_delimiters = || is_used(program, ".Delims(") && !matches!(hit.class, Class::Other);
    line_before.ends_with('.') && (is_open || has_own_delimiters())
}

fn package_lookup(program: &Program, target: DeclRef, hit: &Hit) -> Option<&'static str> {
    let own = program.decl(target);
    let (before, after) = line_around(program, hit);
    let path = program.path(hit.file);
    let is_beside = paths::folder(path) == paths::folder(program.path(target.file));
    let is_document = matches!(paths::extension(path), "md" | "rst" | "txt");
    let package = packages::package_of(program, target.file);
    let is_qualified = before.ends_with(&format!("{}.", packages::split(&package).1));
    let kind = text_kind(program, hit);
    Some(match kind {
        Some(TextKind::Comment) => return None,
        _ if is_document => return None,
        Some(TextKind::Code)
            if before.starts_with("//go:")
                && (is_beside || is_qualified || is_exported(&own.name)) =>
        {
            "this directive may name the symbol"
        }
        _ if own.kind == Kind::Variable && before.ends_with('.') && after.starts_with('=') => {
            "the linker's -X flag may set the variable by this name"
        }
        _ if matches!(paths::extension(path), "s" | "S")
            && (is_beside || before.ends_with('·')) =>
        {
            "assembly may use the symbol here"
        }
        Some(TextKind::Data)
            if is_whole_string(before, after) && is_used(program, "\"plugin\"") =>
        {
            "a plugin's symbol may be looked up by this string"
        }
        Some(TextKind::Data)
            if before.ends_with('"')
                && after.starts_with('.')
                && is_used(program, "\"net/rpc\"") =>
        {
            "a remote call may name the type here"
        }
        _ if own.kind == Kind::Function
            && (before.contains("-run") || before.contains("-bench")) =>
        {
            "a test is chosen by its name here"
        }
        // Generators' templates and grammars hold Go code.
        None if matches!(hit.class, Class::Unknown(_))
            && (is_qualified || holds_go(path, is_beside)) =>
        {
            "recut doesn't parse this kind of file, and it may use the name"
        }
        _ => return None,
    })
}

fn holds_go(path: &str, is_beside: bool) -> bool {
    path.contains(".go.")
        || (is_beside
            && matches!(
                paths::extension(path),
                "y" | "rl" | "templ" | "peg" | "tmpl" | "gotmpl" | "tpl"
            ))
}
