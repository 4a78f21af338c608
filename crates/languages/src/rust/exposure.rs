//! Names that leave the source: as serialised keys, command-line flags, linker symbols and output.

use recut_index::facts::{Kind, Name, RefKind};
use recut_index::libraries::Fact;
use recut_index::{Consequence, DeclRef, Program, Renaming, Type, Value, has_word};
use recut_model::{Edit, Provenance, Span, Status};

use super::notes::{Attribute, FOREIGN, attribute, attributes, listed, notes};
use super::{Rust, macro_readers, traits, types};
use crate::consequence::{refuse, unknown};
use crate::rust::serialised::serialised;

pub fn is_unmangled(program: &Program, decl: DeclRef) -> bool {
    attribute(program, decl, "no_mangle").is_some()
        && attribute(program, decl, "export_name").is_none()
}

pub fn consequences(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let mut all = Vec::new();
    for &decl in &renaming.census.family {
        all.extend(linker(program, decl, renaming.new_name));
        all.extend(command_line(program, decl));
        all.extend(serialised(program, decl, renaming.new_name));
        all.extend(macro_readers::attached(program, decl, renaming.new_name));
        all.extend(macro_readers::invoked(program, decl));
        all.extend(debugged(program, decl));
    }
    all.extend(reflected(program, renaming.census.target));
    all
}

/// Puts an attribute before a declaration, on its own line if the declaration has one.
pub(crate) fn add_attribute(program: &Program, decl: DeclRef, attribute: &str) -> Consequence {
    let (text, start) = (
        &program.file(decl.file).text,
        program.decl(decl).extent.start,
    );
    let indent = text[..start as usize]
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let gap = match indent.trim().is_empty() {
        true => format!(
            "{}{indent}",
            if text.contains("\r\n") { "\r\n" } else { "\n" }
        ),
        false => " ".to_owned(),
    };
    let edit = Edit {
        span: Span::at(start),
        text: format!("#[{attribute}]{gap}"),
        provenance: Provenance::Resolved,
    };
    Consequence::Edit(decl.file, edit)
}

fn linker(program: &Program, decl: DeclRef, new_name: &str) -> Option<Consequence> {
    let own = program.decl(decl);
    let name = own.name.trim_start_matches("r#");
    if own.is(FOREIGN) && attribute(program, decl, "link_name").is_none() {
        return Some(add_attribute(
            program,
            decl,
            &format!("link_name = \"{name}\""),
        ));
    }
    let reason = format!(
        "`#[no_mangle]` exports the name: whatever links to `{name}` will find only `{new_name}`"
    );
    is_unmangled(program, decl).then(|| unknown(decl.file, own.span, "linker_name", reason))
}

/// The struct or the enum that a declaration is, or is a field or a variant of.
pub(crate) fn data_type(program: &Program, decl: DeclRef) -> Option<DeclRef> {
    match program.decl(decl).kind {
        Kind::Class | Kind::Enum => Some(decl),
        Kind::Field | Kind::EnumMember => data_type(program, program.owner(decl)?),
        _ => None,
    }
}

pub(crate) fn derives<'s>(
    program: &Program<'s>,
    of: DeclRef,
    names: &str,
) -> Option<&'s Attribute> {
    attributes(program, of)
        .iter()
        .find(|one| one.name == "derive" && one.entries.iter().any(|(name, _)| listed(names, name)))
}

pub(crate) fn setting<'s>(
    program: &Program<'s>,
    decl: DeclRef,
    tools: &str,
    keys: &str,
) -> Option<(&'s Attribute, Option<&'s str>)> {
    let mut own = attributes(program, decl)
        .iter()
        .filter(|one| listed(tools, &one.name));
    own.find_map(|one| {
        one.entries
            .iter()
            .find(|(key, _)| listed(keys, key))
            .map(|(_, value)| (one, value.as_deref()))
    })
}

fn command_line(program: &Program, decl: DeclRef) -> Option<Consequence> {
    const TOOLS: &str = "arg command clap value structopt";
    let whole = data_type(program, decl).filter(|&whole| whole != decl)?;
    let parses = |(name, _): &(Name, _)| program.libraries(&Rust).says(Fact::CommandLine, name);
    let mut marks = attributes(program, whole).iter();
    let derive = marks.find(|one| one.name == "derive" && one.entries.iter().any(parses))?;
    let own = program.decl(decl);
    let keeps_name = if own.kind == Kind::Field {
        "skip flatten subcommand"
    } else {
        "skip flatten name"
    };
    setting(program, decl, TOOLS, keeps_name).is_none().then(|| {
        let reason = format!("`{}` is also the name of a command-line argument, which its users would see change", own.name);
        refuse(Status::Blocked, reason, vec![(decl.file, derive.span.start)], "Keep the name, or change the argument by hand.")
    })
}

/// Whether a derived `Debug` of a value of this type shows a `whole`.
fn shows(program: &Program, of: &Type, whole: DeclRef, seen: &mut Vec<DeclRef>) -> bool {
    of.any(|value| {
        if let Value::Instance(decl, _) | Value::Type(decl) = value
            && program.sources.in_repository(decl.file)
        {
            if *decl == whole {
                return true;
            }
            if !seen.contains(decl) && derives(program, *decl, "Debug").is_some() {
                seen.push(*decl);
                let (facts, extent) = (program.facts(decl.file), program.decl(*decl).extent);
                let mut fields = facts
                    .decls
                    .iter()
                    .filter(|field| field.kind == Kind::Field && extent.covers(field.span));
                if fields
                    .any(|field| shows(program, &program.eval(decl.file, field.value), whole, seen))
                {
                    return true;
                }
            }
        }
        types::inner(value).any(|part| shows(program, part, whole, seen))
    })
}

/// A derived `Debug` prints the names of a struct, of fields and of variants.
fn debugged(program: &Program, decl: DeclRef) -> Vec<Consequence> {
    let own = program.decl(decl);
    let whole = data_type(program, decl)
        .filter(|&whole| own.kind != Kind::Enum && derives(program, whole, "Debug").is_some());
    let Some(whole) = whole else {
        return Vec::new();
    };
    let files = program.sources.containing(Some(&Rust), &["?}"]);
    program.sources.preload(&files);
    let reason = format!(
        "a derived `Debug` prints `{}` here, so the output changes",
        own.name
    );
    let mut all = Vec::new();
    for file in files {
        for &(span, value, function) in &notes(program, file).debugged {
            let printed = program.eval(file, value);
            let names_it = || {
                has_word(
                    function.of(&program.file(file).text),
                    &program.decl(whole).name,
                )
            };
            let is_vague = types::has_holes(program, &printed)
                || printed.any(|value| super::members::is_trait(program, value));
            let is_generic =
                matches!(types::only(&printed), Some(Value::Param(_))) && file == whole.file;
            if shows(program, &printed, whole, &mut Vec::new())
                || (is_vague && names_it())
                || is_generic
            {
                all.push(unknown(file, span, "printed", reason.clone()));
            }
        }
    }
    all
}

/// `type_name` and `module_path!` give names as text.
fn reflected(program: &Program, target: DeclRef) -> Vec<Consequence> {
    let own = program.decl(target);
    let words: &[&str] = match own.kind {
        Kind::Namespace => &["module_path", "type_name", "type_name_of_val", "file"],
        Kind::Class | Kind::Enum | Kind::Interface => &["type_name", "type_name_of_val"],
        _ => &[],
    };
    let mut all = Vec::new();
    for (word, file) in words.iter().flat_map(|&word| {
        program
            .files_with(&Rust, word)
            .to_vec()
            .into_iter()
            .map(move |file| (word, file))
    }) {
        let facts = program.facts(file);
        for used in facts.refs.iter().filter(|used| used.name == word) {
            let is_inside = || {
                let outer =
                    super::modules::ancestry(program, recut_index::ScopeRef::new(file, used.scope));
                super::modules::bodies(program, target)
                    .iter()
                    .any(|body| outer.contains(body))
            };
            let may_name = match used.call.map(|call| &facts[call]) {
                _ if used.space == super::notes::MACRO => {
                    is_inside() && (word != "file" || own.body.is_none())
                }
                Some(call)
                    if word.starts_with("type_name")
                        && (used.kind == RefKind::Name
                            || used.space.contains(super::notes::PATH)) =>
                {
                    let mut given = call
                        .type_args
                        .iter()
                        .copied()
                        .chain(call.args.iter().map(|argument| argument.value));
                    given.any(|given| may_hold(program, &program.eval(file, given), target))
                }
                _ => false,
            };
            all.extend(may_name.then(|| {
                unknown(
                    file,
                    used.span,
                    "printed",
                    format!("`{word}` may give text that holds `{}`", own.name),
                )
            }));
        }
    }
    all
}

fn may_hold(program: &Program, of: &Type, target: DeclRef) -> bool {
    let is_module = program.decl(target).kind == Kind::Namespace;
    traits::decls(of)
        .any(|decl| decl == target || (is_module && program.sources.in_repository(decl.file)))
        || of.any(|value| {
            matches!(value, Value::Unknown | Value::Param(_))
                || types::inner(value).any(|part| may_hold(program, part, target))
        })
}
