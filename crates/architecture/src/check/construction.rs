//! Rules about who may make an instance of what.

use recut_index::facts::{Call, Expr, Kind, RefKind};
use recut_index::{DeclRef, FileId, Program, RefRef, Typing, Value};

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
                    .is_some_and(|own| own.name() != group.name());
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

fn of_class(program: &Program, decl: DeclRef, offset: u32) -> Option<Construction> {
    let own = program.decl(decl);
    (own.kind == Kind::Class).then(|| Construction {
        offset,
        class: own.name.to_string(),
        home: Some(decl.file).filter(|&file| program.sources.in_repository(file)),
    })
}

fn called(program: &Program, file: FileId, call: &Call) -> Option<Construction> {
    let facts = program.facts(file);
    let written = facts.head(call.callee).map(|id| &facts[id]);
    let offset = written.map_or(call.span.start, |name| name.span.start);
    let is_static = program.language(file).typing() == Typing::Static;
    let callee = program.eval(file, call.callee);
    callee.values().iter().find_map(|value| match value {
        // `super(...)` goes on with a construction that began elsewhere.
        _ if matches!(facts[call.callee], Expr::Super(_)) => None,
        Value::Type(decl) => of_class(program, *decl, offset),
        Value::Instance(decl, _) if call.constructs => of_class(program, *decl, offset),
        Value::Function { decl, .. } if is_static => by_convention(program, *decl, offset),
        Value::Outside(_) | Value::Unknown => {
            let name = &written?.name;
            let is_class = call.constructs || (!is_static && name.starts_with(char::is_uppercase));
            is_class.then(|| Construction {
                offset,
                class: name.to_string(),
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
    let result = program.eval(function.file, own.value);
    let first = match result.values() {
        [Value::Tuple(parts)] => parts.first()?,
        _ => &result,
    };
    let mut classes = program.owner_types(function);
    classes.extend(program.instance_decls(first));
    let class = classes
        .into_iter()
        .find(|class| program.sources.in_repository(class.file))?;
    Some(Construction {
        offset,
        class: program.decl(class).name.to_string(),
        home: Some(function.file),
    })
}

/// `Store{…}`. With a space before the brace it may be a function's result or a base class, and
/// after `]` or `*` it is the type of a collection's elements.
fn literal(program: &Program, reference: RefRef) -> Option<Construction> {
    let (own, file) = (program.reference(reference), program.file(reference.file));
    let start = match own.kind {
        RefKind::Member(of) => {
            file.facts
                .head(of)
                .map_or(own, |id| &file.facts[id])
                .span
                .start
        }
        _ => own.span.start,
    };
    let (before, after) = (
        file.text.get(..start as usize)?,
        file.text.get(own.span.end as usize..)?,
    );
    let line = before.rsplit('\n').next().unwrap_or(before).trim_end();
    let is_operand = line.is_empty()
        || line.ends_with(['=', '&', '(', ',', '{', ':'])
        || line.ends_with("return");
    if !after.starts_with('{') || !is_operand {
        return None;
    }
    let mut decls = program.meaning(reference).decls.into_iter();
    decls.find_map(|decl| of_class(program, decl, own.span.start))
}
