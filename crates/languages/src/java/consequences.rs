//! What a rename entails in Java besides the name's own uses.

use recut_index::facts::{Flags, Kind};
use recut_index::libraries::Fact;
use recut_index::{
    Census, Class, Consequence, DeclRef, FileId, Hit, Program, RefRef, Renaming, Unknown,
};
use recut_model::{Provenance, Span, Status};

use super::lower::Imported;
use super::{Java, beans, conventions, names};
use crate::overloads::exposure::{self, blocked};
use crate::overloads::{Mark, container, has_mark, has_own_key, mark_with, marks, qualified};
use crate::{consequence, paths};

pub fn of(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let census = renaming.census;
    let mut all = Vec::new();
    for &decl in &census.family {
        all.extend(found_by_name(program, decl));
        all.extend(stored_under_name(program, decl));
        all.extend(implied_values(program, decl, renaming.new_name));
        all.extend(top_level(program, decl, renaming));
        all.extend(beans::uses(program, decl));
        all.extend(exposure::listed(
            program,
            decl,
            &["getDeclaredFields", "getFields", "getRecordComponents"],
        ));
    }
    all.extend(imports(program, renaming));
    all.extend(exposure::printed(program, census, "toString"));
    all.extend(exposure::public_name(
        program,
        census,
        renaming.keep_public_name,
    ));
    all
}

/// The annotations that a type has, or has from the repository's types above it.
fn type_marks<'s>(program: &Program<'s>, member: DeclRef) -> Vec<(FileId, &'s Mark)> {
    let ancestry = program
        .owner_type(member)
        .map(|owner| program.ancestry(owner));
    let types = ancestry.iter().flat_map(|ancestry| &ancestry.types);
    let types = types.filter(|one| program.sources.in_repository(one.decl.file));
    let each = types.flat_map(|one| marks(program, one.decl).iter().map(|m| (one.decl.file, m)));
    each.collect()
}

/// Members that the platform, a compiler plugin or a test runner finds by name.
fn found_by_name(program: &Program, decl: DeclRef) -> Option<Consequence> {
    let (own, owner) = (program.decl(decl), program.owner_type(decl)?);
    let name = &own.name;
    let is_serializable = || {
        let ancestry = program.ancestry(owner);
        let mut types = ancestry.types.iter();
        crate::overloads::types::is_open(program, owner)
            || types.any(|one| program.decl(one.decl).name == "Serializable")
    };
    let is_field = own.kind == Kind::Field;
    let generates = |it| mark_with(program, it, Fact::GeneratesMembers).is_some();
    let uses_lombok = || program.file(decl.file).text.contains("lombok");
    let why = match name.as_str() {
        "main" if own.kind == Kind::Method && is_entry_point(program, decl) => {
            "the launcher starts a program at it"
        }
        _ if has_mark(program, decl, "native") => "native code implements it under this name",
        hook if program.libraries(&Java).is_protocol_member(hook) && is_serializable() => {
            "Java serialisation looks for it"
        }
        _ if is_field
            && !own.is(Flags::STATIC)
            && (generates(owner) || generates(decl))
            && uses_lombok() =>
        {
            "Lombok generates members that are named after it"
        }
        _ if program.facts(decl.file).named(name).iter().any(|&id| {
            let mut sources = marks(program, decl.with(id)).iter();
            !is_field && sources.any(|mark| mark.name == "MethodSource" && !mark.gives_name)
        }) =>
        {
            "@MethodSource pairs a test with the factory of the same name"
        }
        _ => return None,
    };
    Some(blocked(
        format!("`{name}` must keep its name: {why}"),
        "Keep the name.",
    ))
}

fn is_entry_point(program: &Program, method: DeclRef) -> bool {
    let own = program.decl(method);
    let takes_strings = |&id| {
        let given = crate::overloads::declared_type(program, method.with(id));
        let element = crate::overloads::types::element(program, &given);
        crate::overloads::types::is_builtin(program, &element, "String")
    };
    !own.is(Flags::PRIVATE) && own.params.len() <= 1 && own.params.iter().all(takes_strings)
}

/// Members whose name is a key in stored data because of an annotation or an interface.
fn stored_under_name(program: &Program, decl: DeclRef) -> Option<Consequence> {
    let own = program.decl(decl);
    let name = &own.name;
    if has_own_key(program, decl) || (own.is(Flags::STATIC) && own.kind != Kind::EnumMember) {
        return None;
    }
    let is_bean = own.kind == Kind::Method && conventions::bean_property(name).is_some();
    let around = type_marks(program, decl);
    let maps = |(_, mark): &(_, &Mark)| {
        is_bean
            && program
                .libraries(&Java)
                .says(Fact::StoresMembers, &mark.name)
    };
    let streams = |(_, mark): &(_, &Mark)| own.kind == Kind::Field && mark.name == "Serializable";
    let keyed = mark_with(program, decl, Fact::SetsKey).map(|it| (decl.file, it));
    if let Some((file, mark)) = keyed.or_else(|| around.iter().copied().find(maps)) {
        return Some(consequence::refuse(
            Status::Blocked,
            format!(
                "@{} makes the name `{name}` a key of stored or sent data",
                mark.name
            ),
            vec![(file, mark.span.start)],
            "Give the old key in an annotation first, then rename.",
        ));
    }
    let (file, mark) = around.into_iter().find(streams)?;
    let reason = format!("objects that were serialised earlier hold this field as `{name}`");
    Some(consequence::unknown(
        file,
        mark.span,
        "serialised_key",
        reason,
    ))
}

/// `@Retry(3)` becomes `@Retry(times = 3)` when `value` is renamed.
fn implied_values(program: &Program, decl: DeclRef, new_name: &str) -> Vec<Consequence> {
    let own = program.decl(decl);
    let owner = program
        .owner_type(decl)
        .filter(|_| own.name == "value" && own.kind == Kind::Method);
    let Some(owner) = owner else {
        return Vec::new();
    };
    let (mut all, owner_name) = (Vec::new(), &program.decl(owner).name);
    for &file in program.files_with(&Java, owner_name).iter() {
        let source = program.file(file);
        if let Some(problem) = &source.problem {
            let reason = format!("the file may use `@{owner_name}`, but {problem}");
            all.push(consequence::unknown(
                file,
                Span::default(),
                "unreadable_file",
                reason,
            ));
        }
        let implied = names::unit(program, file).map_or(&[][..], |unit| &unit.implied_values);
        for &(span, annotation) in implied {
            let head = source
                .facts
                .head(annotation)
                .map(|id| RefRef::new(file, id));
            let Some(head) = head else { continue };
            if program.meaning(head).decls == [owner] {
                all.push(exposure::insertion(
                    file,
                    span.start,
                    format!("{new_name} = "),
                ));
            } else if program.reference(head).name == "Repeatable"
                && span
                    .of(&source.text)
                    .strip_suffix(".class")
                    .is_some_and(|c| c.ends_with(&**owner_name))
            {
                let reason = "a container of repeated annotations must call its element `value`";
                all.push(blocked(reason.to_owned(), "Keep the name."));
            }
        }
    }
    all
}

/// A top-level type takes its file along, and may be named by the file of a service.
fn top_level(program: &Program, decl: DeclRef, renaming: &Renaming) -> Vec<Consequence> {
    let Some(package) = container(program, decl) else {
        return Vec::new();
    };
    let (name, new_name) = (&program.decl(decl).name, renaming.new_name);
    let mut all = Vec::new();
    for (other, _) in names::in_package(program, package, new_name).decls {
        if !renaming.together.contains(&other) {
            let reason = format!("the package already has a type `{new_name}`");
            all.push(exposure::collision(program, other, reason));
        }
    }
    let path = program.path(decl.file);
    if paths::file_name(path) == format!("{name}.java") {
        let folder = &path[..path.len() - paths::file_name(path).len()];
        all.push(Consequence::Move(
            decl.file,
            format!("{folder}{new_name}.java"),
        ));
    }
    let service = format!("META-INF/services/{}", qualified(package, name));
    let mut files = program.sources.ids();
    if let Some(file) = files.find(|&file| program.path(file).ends_with(&service)) {
        let reason = format!("ServiceLoader finds the providers of `{name}` by this file's name");
        all.push(consequence::unknown(
            file,
            Span::default(),
            "unparsed_file",
            reason,
        ));
    }
    let mut members = program.members(decl).into_iter();
    if let Some(native) = members.find(|&member| has_mark(program, member, "native")) {
        let reason = format!("native code implements this under a name that holds `{name}`");
        all.push(consequence::unknown(
            decl.file,
            program.decl(native).span,
            "escapes",
            reason,
        ));
    }
    all
}

fn import_at<'s>(program: &Program<'s>, hit: &Hit) -> Option<(RefRef, &'s Imported)> {
    let reference = hit.occurrence?.reference()?;
    let mut imports = names::unit(program, reference.file)?.imports.iter();
    Some((
        reference,
        imports.find(|import| import.name == reference.id)?,
    ))
}

/// Of the members that a static import brings in, whether the file needs the target and whether it
/// needs another. `None` unless the import stands for both.
fn shared_import(program: &Program, target: DeclRef, import: RefRef) -> Option<(bool, bool)> {
    let brought = program.meaning(import).decls;
    (brought.len() > 1 && brought.contains(&target)).then_some(())?;
    let facts = program.facts(import.file);
    let uses = facts.ref_ids().filter(|&id| {
        facts[id].name == facts[import.id].name
            && facts[id].kind == recut_index::facts::RefKind::Name
    });
    let meant: Vec<_> = uses
        .flat_map(|id| program.meaning(import.with(id)).decls)
        .collect();
    let needs_other = meant
        .iter()
        .any(|decl| *decl != target && brought.contains(decl));
    Some((meant.contains(&target), needs_other))
}

fn imports(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let (census, new_name): (&Census, _) = (renaming.census, renaming.new_name);
    let mut all = Vec::new();
    for hit in &census.hits {
        let Some((reference, import)) = import_at(program, hit) else {
            continue;
        };
        if shared_import(program, census.target, reference) == Some((true, true)) {
            let text = &program.file(hit.file).text;
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let start = Span::new(import.statement.start, hit.span.start).of(text);
            let added = format!("{line_end}{start}{new_name};");
            all.push(exposure::insertion(hit.file, import.statement.end, added));
        }
    }
    if program.decl(census.target).kind.is_type() {
        let claims = |hit: &&Hit| {
            import_at(program, hit).is_some()
                || (hit.occurrence.and_then(|at| at.decl()))
                    .is_some_and(|decl| container(program, decl).is_some())
        };
        let hits = census.targets().filter(claims);
        all.extend(hits.filter_map(|hit| taken_in_file(program, hit.file, renaming)));
    }
    all
}

/// A file can't import a type under a name that it imports or declares already.
fn taken_in_file(program: &Program, file: FileId, renaming: &Renaming) -> Option<Consequence> {
    let (facts, name) = (program.facts(file), renaming.new_name);
    let stays = |decl: &DeclRef| !renaming.together.contains(decl);
    let imports = names::unit(program, file)?
        .imports
        .iter()
        .map(|one| one.name);
    let imports = imports.filter(|&id| {
        let meaning = || program.meaning(RefRef::new(file, id)).decls;
        facts[id].name == name
            && facts[id].space == recut_index::facts::Space::TYPE
            && meaning().iter().all(stays)
    });
    let declared = facts.named_in(recut_index::facts::ScopeId::FILE, name);
    let declared = declared.filter(|&id| stays(&DeclRef::new(file, id)));
    let mut spans = imports
        .map(|id| facts[id].span)
        .chain(declared.map(|id| facts[id].span));
    Some(consequence::refuse(
        Status::Conflict,
        format!("{} already has a type called `{name}`", program.path(file)),
        vec![(file, spans.next()?.start)],
        "Choose another name.",
    ))
}

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let own = program.decl(target);
    let text = &program.file(hit.file).text;
    if let Some((import, _)) = import_at(program, hit) {
        return Some(match shared_import(program, target, import)? {
            (true, false) => Class::Target(Provenance::Resolved),
            _ => Class::Other,
        });
    }
    let signs = ["java.lang.reflect", "getMethodName", "getSimpleName"];
    if let Some(class) = exposure::compared_name(program, target, hit, &signs) {
        return Some(class);
    }
    let is_irrelevant = match &hit.class {
        Class::Prose("string")
            if own.kind.is_type() && text[..hit.span.start as usize].ends_with('$') =>
        {
            let reason = "code may load the class by this binary name".to_owned();
            return Some(Class::Unknown(Unknown::at_name("string", reason)));
        }
        Class::Unknown(unknown) if unknown.kind == "serialised_key" => has_own_key(program, target),
        Class::Unknown(unknown) if unknown.kind == "computed_name" => {
            let call = hit.span.of(text);
            let finds_class = matches!(call, "forName" | "loadClass");
            finds_class != own.kind.is_type()
                || (call.contains("Field") && own.kind == Kind::Method)
                || (call.contains("Method") && own.kind != Kind::Method)
        }
        _ => exposure::is_ruled_out(program, target, hit),
    };
    is_irrelevant.then_some(Class::Other)
}
