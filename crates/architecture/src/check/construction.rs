//! Rules about who may make an instance of what.

use recut_index::facts::{Call, Kind, Ref, RefKind, implicit};
use recut_index::{DeclRef, FileId, Program, RefRef, Type, Typing, Value, is_word_char};

use super::spelling::words;
use super::{Finding, Tree};
use crate::rules::Rule;

struct Construction {
    offset: u32,
    class: String,
    /// The file that declares the class, unless it is a library's.
    home: Option<FileId>,
}

pub fn findings(tree: &Tree, rule: &Rule) -> Vec<Finding> {
    let program = tree.program;
    let mut found = Vec::new();
    for &(path, file) in &tree.files {
        let Some(group) = rule.from.group_of(path) else {
            continue;
        };
        let is_named = |class: &str| rule.classes.iter().any(|glob| glob.is_match(class));
        for Construction {
            offset,
            class,
            home,
        } in constructions(program, file)
        {
            let home = home.map(|file| program.path(file));
            let is_there = rule.to.0.is_empty()
                || home
                    .and_then(|home| rule.to.group_of(home))
                    .is_some_and(|own| !own.holds(path));
            if !is_there || !(rule.classes.is_empty() || is_named(&class)) {
                continue;
            }
            let origin = home.map(|home| format!(" of {home}")).unwrap_or_default();
            let message = format!("{} may not construct `{class}`{origin}", group.name());
            let fix = rule.fix.clone().unwrap_or_else(|| {
                format!(
                    "Take the `{class}` as a constructor parameter, or move this into a service."
                )
            });
            let line = program.file(file).line(offset);
            found.push(Finding::new(&rule.label, path, line, &class, message, fix));
        }
    }
    found
}

fn constructions(program: &Program, file: FileId) -> Vec<Construction> {
    let facts = program.facts(file);
    let mut all: Vec<_> = facts
        .calls
        .iter()
        .filter_map(|call| called(program, file, call))
        .collect();
    if program.language(file).typing() == Typing::Static {
        all.extend(
            facts
                .ref_ids()
                .filter_map(|id| literal(program, RefRef::new(file, id))),
        );
    }
    all.sort_by_key(|one| one.offset);
    all.dedup_by_key(|one| one.offset);
    all
}

fn of_class(program: &Program, decl: DeclRef, offset: u32) -> Construction {
    Construction {
        offset,
        class: program.decl(decl).name.to_string(),
        home: Some(decl.file).filter(|&file| program.sources.in_repository(file)),
    }
}

fn called(program: &Program, file: FileId, call: &Call) -> Option<Construction> {
    let facts = program.facts(file);
    let callee = match facts.head(call.callee).map(|id| &facts[id]) {
        Some(Ref {
            name,
            kind: RefKind::Member(class),
            ..
        }) if name == implicit::CONSTRUCT => *class,
        _ => call.callee,
    };
    // `super(...)` names no class: it goes on with a construction that began elsewhere.
    let written = &facts[facts.head(callee)?];
    let offset = call
        .span
        .covers(written.span)
        .then_some(written.span.start)?;
    let is_static = program.language(file).typing() == Typing::Static;
    // A built-in that is given the type: `new(Store)`.
    if let [only] = &call.args[..]
        && is_static
        && (written.name == "new" && written.kind == RefKind::Name)
        && let [Value::Type(decl)] = program.eval(file, only.value).values()
    {
        return Some(of_class(program, *decl, offset));
    }
    let class =
        |decl| (program.decl(decl).kind == Kind::Class).then(|| of_class(program, decl, offset));
    (program.eval(file, callee).values().iter()).find_map(|value| match value {
        Value::Type(decl) => class(*decl),
        Value::Instance(decl, _) if call.constructs => class(*decl),
        Value::Function { decl, .. } if is_static => by_convention(program, *decl, offset),
        Value::Outside(_) | Value::Unknown => {
            let is_capital = written.name.starts_with(char::is_uppercase);
            (call.constructs || (!is_static && is_capital)).then(|| Construction {
                offset,
                class: written.name.to_string(),
                home: None,
            })
        }
        _ => None,
    })
}

/// Where a language has no constructors, a function called `new…` stands in: `NewStore`, `Store::new`.
fn by_convention(program: &Program, function: DeclRef, offset: u32) -> Option<Construction> {
    let own = program.decl(function);
    if !words(&own.name).first()?.1.eq_ignore_ascii_case("new") {
        return None;
    }
    let mut classes = program.owner_types(function);
    classes.extend(made_by(program, &program.eval(function.file, own.value)));
    let class = classes
        .into_iter()
        .find(|class| program.sources.in_repository(class.file))?;
    Some(Construction {
        offset,
        class: program.decl(class).name.to_string(),
        home: Some(function.file),
    })
}

/// The repository's type in a result, which may be a pointer to it or come with an error.
fn made_by(program: &Program, result: &Type) -> Option<DeclRef> {
    result.values().iter().find_map(|value| match value {
        Value::Instance(decl, _) if program.sources.in_repository(decl.file) => Some(*decl),
        Value::Instance(decl, bindings) => {
            made_by(program, program.type_args(*decl, bindings).first()?)
        }
        Value::Tuple(parts) => made_by(program, parts.first()?),
        _ => None,
    })
}

/// `Store { … }` where a value can stand, and not as a result type, a base class or a pattern.
fn literal(program: &Program, reference: RefRef) -> Option<Construction> {
    let (own, file) = (program.reference(reference), program.file(reference.file));
    let after = file.text.get(own.span.end as usize..)?;
    let body = after.trim_start_matches(' ').strip_prefix('{')?;
    let is_path = |letter| is_word_char(letter) || letter == '.';
    let mut before = file
        .text
        .get(..own.span.start as usize)?
        .trim_end_matches(is_path);
    while let Some(rest) = before.strip_suffix("::") {
        before = rest.trim_end_matches(is_path);
    }
    let openers = [
        "\n", "=", "=>", "&", "(", "[", "{", ",", ":", ";", "|", "return",
    ];
    let before = before.trim_end_matches([' ', '\t']);
    let bases = || file.facts.decls.iter().flat_map(|decl| &decl.bases);
    if !openers.iter().any(|opener| before.ends_with(opener))
        || is_pattern(body)
        || bases().any(|&base| file.facts.head(base) == Some(reference.id))
    {
        return None;
    }
    let mut decls = program.meaning(reference).decls.into_iter();
    let class = decls.find(|&decl| matches!(program.decl(decl).kind, Kind::Class | Kind::Shape))?;
    Some(of_class(program, class, own.span.start))
}

/// Whether what follows the closing brace of `body` is matched against it.
fn is_pattern(body: &str) -> bool {
    let mut depth = 1;
    let end = body.find(|letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        depth == 0
    });
    let rest = end.map_or("", |end| body[end + 1..].trim_start_matches([' ', ')']));
    let marks = ["= ", "=>", ": ", "| ", "if "];
    marks.iter().any(|mark| rest.starts_with(mark))
}
