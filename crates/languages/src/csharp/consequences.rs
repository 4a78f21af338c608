//! What a rename entails in C# besides the name's own uses.

use recut_index::facts::{Expr, Flags, Kind, RefKind};
use recut_index::libraries::Fact;
use recut_index::{
    Census, Class, Consequence, DeclRef, FileId, Hit, Program, RefRef, Renaming, Unknown, Value,
};
use recut_model::{Span, Status};

use super::namespaces::{self, unit};
use super::{CSharp, INDEXER, conventions};
use crate::consequence;
use crate::overloads::exposure::{self, blocked};
use crate::overloads::{RECORD, has_mark, has_own_key, mark_with, params, types};

pub fn of(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let census = renaming.census;
    let mut all = Vec::new();
    for &decl in &census.family {
        all.extend(found_by_name(program, decl));
        all.extend(used_by_syntax(program, decl, census));
        all.extend(caller_names(program, decl));
        let lister = if has_mark(program, decl, "property") {
            "GetProperties"
        } else {
            "GetFields"
        };
        all.extend(exposure::listed(program, decl, &[lister]));
    }
    all.extend(inferred_names(program, renaming));
    all.extend(name_strings(program, census));
    all.extend(shared_namespace(program, census));
    all.extend(exposure::printed(program, census, "ToString"));
    all.extend(exposure::public_name(
        program,
        census,
        renaming.keep_public_name,
    ));
    all
}

fn found_by_name(program: &Program, decl: DeclRef) -> Option<Consequence> {
    let own = program.decl(decl);
    let name = &own.name;
    let is_method = own.kind == Kind::Method;
    let with = |fact| mark_with(program, decl, fact).filter(|_| !has_own_key(program, decl));
    if let Some(mark) = with(Fact::SetsKey).or(with(Fact::GeneratesMembers)) {
        return Some(consequence::refuse(
            Status::Blocked,
            format!(
                "[{}] makes the name `{name}` one that data or other code depends on",
                mark.name
            ),
            vec![(decl.file, mark.span.start)],
            "Give the old name in the attribute first, then rename.",
        ));
    }
    let owner = program.owner_type(decl)?;
    let is_disposable = || {
        let ancestry = program.ancestry(owner);
        ancestry
            .types
            .iter()
            .any(|one| program.decl(one.decl).name.ends_with("Disposable"))
    };
    let why = match name.as_str() {
        "Main" if is_method && own.is(Flags::STATIC) => "the runtime starts a program at it",
        "Dispose" if has_mark(program, owner, "ref") && own.params.is_empty() => "`using` calls it",
        "DisposeAsync" if own.params.is_empty() && !is_disposable() => "`await using` calls it",
        "PrintMembers" if program.decl(owner).is(RECORD) => "a record's ToString calls it",
        "GetPinnableReference" => "`fixed` calls it",
        _ => return None,
    };
    Some(blocked(
        format!("`{name}` must keep its name: {why}"),
        "Keep the name.",
    ))
}

/// `foreach`, `await`, deconstruction, initialisers and queries call members that they don't name.
fn used_by_syntax(program: &Program, decl: DeclRef, census: &Census) -> Option<Consequence> {
    let (name, owner) = (program.decl(decl).name.as_str(), program.owner_type(decl)?);
    let is_query = conventions::QUERY_METHODS.contains(&name);
    let mut patterns = conventions::PATTERN_MEMBERS.into_iter();
    let (implied, word) = if is_query {
        ("from", "from")
    } else {
        patterns.find(|(known, _)| *known == name)?
    };
    let has = |member| program.declares(owner, member);
    let is_extension = namespaces::is_extension(program, decl);
    let ancestry = program.ancestry(owner);
    let enumerates = ancestry
        .types
        .iter()
        .any(|one| program.decl(one.decl).name == "IEnumerable");
    let may_be_used = match name {
        "Add" => is_extension || enumerates || types::is_open(program, owner),
        "Count" | "Length" | "Slice" => has(INDEXER),
        _ => true,
    };
    may_be_used.then_some(())?;
    let files = program.sources.containing(Some(&CSharp), &[word]);
    program.sources.preload(&files);
    let near = program.files_with(&CSharp, &program.decl(owner).name);
    let mut unsure = None;
    for file in files {
        let facts = program.facts(file);
        for id in facts
            .ref_ids()
            .filter(|&id| facts[id].name == implied && facts[id].span.is_empty())
        {
            let (meaning, at) = (program.meaning(RefRef::new(file, id)), facts[id].span);
            let RefKind::Member(receiver) = facts[id].kind else {
                continue;
            };
            let receiver = program.eval(file, receiver);
            let is_queried = || {
                let extended = params(program, decl)
                    .first()
                    .map(|&first| crate::overloads::declared_type(program, first));
                let holders = extended
                    .filter(|_| is_extension)
                    .map_or(vec![owner], |of| program.instance_decls(&of));
                let mut sources = program.instance_decls(&receiver).into_iter();
                sources.any(|source| {
                    holders
                        .iter()
                        .any(|&holder| types::inherits(program, source, holder))
                })
            };
            if meaning.decls.iter().any(|one| census.family.contains(one))
                || (is_query && is_queried())
            {
                let reason = format!(
                    "this syntax calls `{name}` without naming it, so it can't follow a rename"
                );
                return Some(consequence::refuse(
                    Status::Blocked,
                    reason,
                    vec![(file, at.start)],
                    "Keep the name.",
                ));
            }
            if receiver.has_unknown() && near.contains(&file) {
                let reason = format!("this syntax may call `{name}` without naming it");
                unsure.get_or_insert(consequence::unknown(file, at, "untyped_receiver", reason));
            }
        }
    }
    unsure
}

/// The calls in a member that are told its name through `[CallerMemberName]`.
fn caller_names(program: &Program, decl: DeclRef) -> Vec<Consequence> {
    const ATTRIBUTE: &str = "CallerMemberName";
    let (own, facts) = (program.decl(decl), program.facts(decl.file));
    if program.owner_type(decl).is_none()
        || own.kind.is_type()
        || program.files_with(&CSharp, ATTRIBUTE).is_empty()
    {
        return Vec::new();
    }
    let calls = facts
        .calls
        .iter()
        .filter(|call| own.extent.covers(call.span));
    let told = calls.filter(|call| {
        program
            .eval(decl.file, call.callee)
            .any(|callee| match callee {
                Value::Function { decl, .. }
                    if !conventions::takes_names(&program.decl(*decl).name) =>
                {
                    let mut omitted = params(program, *decl).into_iter().skip(call.args.len());
                    omitted.any(|param| has_mark(program, param, ATTRIBUTE))
                }
                _ => false,
            })
    });
    let reason = format!("this call is given the name `{}` as a string", own.name);
    told.map(|call| consequence::unknown(decl.file, call.span, "printed", reason.clone()))
        .collect()
}

fn target_files(census: &Census) -> Vec<FileId> {
    let mut files: Vec<_> = census.targets().map(|hit| hit.file).collect();
    files.extend(census.family.iter().map(|decl| decl.file));
    files.sort();
    files.dedup();
    files
}

fn is_renamed(census: &Census, file: FileId, span: Span) -> bool {
    census
        .targets()
        .any(|hit| (hit.file, hit.span) == (file, span))
}

/// `new { order.Total }` keeps its member's name as `new { Total = order.Sum }`.
fn inferred_names(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let mut all = Vec::new();
    for file in target_files(renaming.census) {
        for inferred in unit(program, file).map_or(&[][..], |unit| &unit.inferred) {
            let source = &program.facts(file)[inferred.source];
            let Some(member) = inferred.member.filter(|_| source.kind != RefKind::Name) else {
                continue;
            };
            let name = match renaming.census.family.contains(&DeclRef::new(file, member)) {
                true => renaming.new_name,
                false if is_renamed(renaming.census, file, source.span) => &source.name,
                false => continue,
            };
            all.push(exposure::insertion(
                file,
                inferred.start,
                format!("{name}{}", inferred.separator),
            ));
        }
    }
    all
}

/// `nameof` is renamed with its symbol, which changes a string.
fn name_strings(program: &Program, census: &Census) -> Vec<Consequence> {
    let name = &program.decl(census.target).name;
    let mut all = Vec::new();
    for file in target_files(census) {
        let spans = unit(program, file).map_or(&[][..], |unit| &unit.name_strings);
        for &span in spans.iter().filter(|&&span| is_renamed(census, file, span)) {
            let reason =
                format!("`nameof` makes the string \"{name}\", which changes with the name");
            all.push(consequence::unknown(file, span, "printed", reason));
        }
    }
    all
}

/// A library may declare types in a namespace of the repository's, and would keep its old name.
fn shared_namespace(program: &Program, census: &Census) -> Vec<Consequence> {
    let is_namespace = program.decl(census.target).kind == Kind::Namespace;
    let mut all = Vec::new();
    for file in target_files(census).into_iter().filter(|_| is_namespace) {
        let facts = program.facts(file);
        for id in facts.ref_ids() {
            let RefKind::Member(receiver) = facts[id].kind else {
                continue;
            };
            let is_inside = matches!(facts[receiver], Expr::Ref(outer) if is_renamed(census, file, facts[outer].span));
            if is_inside
                && program.meaning(RefRef::new(file, id)).outside
                && !facts[id].name.ends_with("Attribute")
            {
                let reason = format!(
                    "`{}` is a library's, in a namespace of the same name",
                    facts[id].name
                );
                all.push(consequence::refuse(
                    Status::Blocked,
                    reason,
                    vec![(file, facts[id].span.start)],
                    "Rename an inner namespace instead.",
                ));
            }
        }
    }
    all
}

/// Anonymous types and tuples with the same names are one type to the compiler.
fn is_shaped_alike(program: &Program, target: DeclRef, other: DeclRef) -> bool {
    let names = |member| {
        let shape = program
            .owner(member)
            .filter(|&owner| program.decl(owner).kind == Kind::Shape)?;
        let members = program.members(shape).into_iter();
        let mut names: Vec<_> = members.map(|one| &program.decl(one).name).collect();
        names.sort();
        Some(names)
    };
    names(target).is_some_and(|ours| Some(ours) == names(other))
}

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let own = program.decl(target);
    let text = &program.file(hit.file).text;
    let declared = hit.occurrence.and_then(|at| at.decl());
    if let Some(class) = exposure::compared_name(
        program,
        target,
        hit,
        &["System.Reflection", "PropertyName=="],
    ) {
        return Some(class);
    }
    let is_irrelevant = match &hit.class {
        Class::Other if declared.is_some_and(|other| is_shaped_alike(program, target, other)) => {
            let reason = "this has the same members, so the compiler may take it for the same type";
            return Some(Class::Unknown(Unknown::at_name(
                "same_shape",
                reason.to_owned(),
            )));
        }
        Class::Prose("string")
            if own.kind.is_type() && text[..hit.span.start as usize].ends_with('+') =>
        {
            let reason = "code may load the nested type by this name".to_owned();
            return Some(Class::Unknown(Unknown::at_name("string", reason)));
        }
        Class::Unknown(unknown) => match unknown.kind {
            "serialised_key" => {
                let is_numbered = own.kind == Kind::EnumMember
                    && program
                        .sources
                        .containing(Some(&CSharp), &["StringEnumConverter"])
                        .is_empty();
                has_own_key(program, target) || !own.is(Flags::EXPORTED) || is_numbered
            }
            "computed_name" => {
                let (call, is_property) =
                    (hit.span.of(text), has_mark(program, target, "property"));
                (call == "GetType") != own.kind.is_type()
                    || (call.contains("Method") && own.kind != Kind::Method)
                    || (call.contains("Propert") && !is_property)
                    || (call.contains("Field") && (is_property || own.kind == Kind::Method))
            }
            // Without `override`, only a public member can stand for a library's.
            "unknown_base" if !own.is(Flags::EXPORTED) || own.is(Flags::STATIC) => true,
            _ => exposure::is_ruled_out(program, target, hit),
        },
        _ => false,
    };
    is_irrelevant.then_some(Class::Other)
}
