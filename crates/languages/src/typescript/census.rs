//! Where the census of a JavaScript name departs from the common rules.

use recut_index::facts::{Expr, ExprId, Flags, Kind, Ref, RefKind, ScopeId, ScopeKind};

use recut_index::{
    Class, DeclRef, Doubt, FileId, Hit, Program, Query, Reach, RefRef, Unknown, Value,
    contains_any, is_word_char, word_offsets,
};
use recut_model::Provenance;

use super::held::is_in_comment_line;
use super::{TypeScript, extra, globals, modules};

pub fn reach(program: &Program, decl: DeclRef) -> Reach {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    let is_exported = || {
        let mut exports = facts.named_in(facts.exports_scope(), &own.name);
        exports.any(|id| facts[id].same_as.is_some())
    };
    let is_private = match facts[own.scope].kind {
        ScopeKind::Local => true,
        ScopeKind::Members => own.is(Flags::PRIVATE),
        ScopeKind::Module => {
            own.scope == ScopeId::FILE && !globals::is_global(program, decl) && !is_exported()
        }
    };
    if is_private {
        Reach::File
    } else {
        Reach::Project
    }
}

/// The name that a line binds to a whole module.
fn namespace_bound_by(line: &str) -> Option<&str> {
    let words = |text| str::split(text, |c| !is_word_char(c) && c != '$');
    match line.split_once("* as ") {
        Some((_, rest)) => words(rest).next(),
        None if line.contains("require(") || line.contains("import(") => {
            words(line.split_once('=')?.0.trim_end()).next_back()
        }
        None => None,
    }
}

pub fn may_reflect(text: &str, module_word: Option<&str>) -> bool {
    let Some(word) = module_word else {
        let marks = [
            "JSON.", ".json(", "Object.", "Reflect.", "console.", "](", "]?.(", " in ", "[`",
            "\" +", "' +",
        ];
        return contains_any(text, &marks);
    };
    // Only a module that is used other than as `module.name` can be looked into.
    word_offsets(text, word).any(|at| {
        let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let end = text[at..]
            .find('\n')
            .map_or(text.len(), |newline| at + newline);
        // "./core-effect.js" isn't `core`.
        let is_other_file =
            text[at + word.len()..].starts_with('-') && text[start..at].contains("./");
        let line = text[start..end].trim_start();
        if is_other_file || !text[start..at].contains(['"', '\'', '`']) {
            return false;
        }
        // A line that isn't understood may be the end of a namespace import.
        let Some(name) = namespace_bound_by(line).filter(|it| !it.is_empty()) else {
            let takes_names = ["import {", "import type ", "export {", "} from ", "* "];
            return !takes_names.iter().any(|it| line.starts_with(it));
        };
        let is_bare = |at: usize| {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            let is_part = before.ends_with(['.', '/']) && !before.ends_with("...");
            !is_part && !after.starts_with('.') && !is_in_comment_line(before)
        };
        word_offsets(text, name)
            .filter(|at| !(start..end).contains(at))
            .any(is_bare)
    })
}

/// A module is reached only through its imports, unless one of them is used as a value or can't be followed.
pub fn module_escapes(program: &Program, decl: DeclRef) -> bool {
    if program.owner(decl).is_some() || globals::is_global(program, decl) {
        return true;
    }
    let query = Query::implied(&program.decl(decl).name, decl.file);
    let is_in_doubt = |&file: &FileId| {
        let facts = program.facts(file);
        let mut refs = facts
            .refs
            .iter()
            .filter(|reference| reference.name == query.name);
        refs.any(|reference| {
            matches!(reference.kind, RefKind::Member(of) if starts_at_module(program, file, of)
            && program.member(&program.eval(file, of), query).decls.is_empty())
        })
    };
    if program
        .files_with(&TypeScript, query.name)
        .iter()
        .any(is_in_doubt)
    {
        return true;
    }
    let marks = [
        "* as",
        "import *",
        "require",
        "import(",
        "import.meta",
        "exports",
    ];
    let files = program.sources.containing(Some(&TypeScript), &marks);
    program.sources.preload(&files);
    files.into_iter().any(|file| {
        let loose = extra(program, file).map_or(&[][..], |extra| &extra.loose_modules);
        loose.iter().any(|&module| {
            let found = program.member(&program.eval(file, module), query);
            !found.decls.is_empty() || found.doubt == Some(Doubt::Unresolved)
        }) && !only_offers(program, file)
    })
}

/// Whether the file only names what it imports, for code outside the repository: a bundle's entry.
fn only_offers(program: &Program, file: FileId) -> bool {
    let facts = program.facts(file);
    let is_local = |it: &Ref| it.kind == RefKind::Name && !facts.named(&it.name).is_empty();
    let is_import =
        |it: &Ref| matches!(it.kind, RefKind::Member(of) if matches!(facts[of], Expr::Module(_)));
    let word = program.module_word(file);
    facts.calls.is_empty()
        && facts.lookups.is_empty()
        && facts.refs.iter().all(|it| is_local(it) || is_import(it))
        && !program.path(file).contains("index.")
        && !program.files_with(&TypeScript, &word).iter().any(|&other| {
            let mut specifiers = program.facts(other).specifiers();
            specifiers.any(|it| modules::leads_to(program, other, it, file))
        })
}

/// Whether an expression is an import that couldn't be followed to its declaration.
fn starts_at_module(program: &Program, file: FileId, expr: ExprId) -> bool {
    let facts = program.facts(file);
    let is_import = |(decl, _): &(DeclRef, _)| {
        let own = program.decl(*decl);
        own.kind == Kind::Import || matches!(program.facts(decl.file)[own.value], Expr::Module(_))
    };
    let names_import = |head| {
        program
            .find(RefRef::new(file, head))
            .decls
            .iter()
            .any(is_import)
    };
    let values = program.eval(file, expr);
    (matches!(facts[expr], Expr::Module(_)) || facts.head(expr).is_some_and(names_import))
        && values.any(|value| matches!(value, Value::Unknown | Value::Module(_)))
}

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let reference = hit.occurrence.and_then(|at| at.reference());
    match &hit.class {
        Class::Unknown(unknown)
            if program.decl(target).is(Flags::PRIVATE) && unknown.kind != "unknown_syntax" =>
        {
            // Nothing outside its class can see a `#name`, nor can reflection.
            reference.is_none().then_some(Class::Other)
        }
        Class::Unknown(unknown)
            if unknown.kind == "computed_name" && is_keyed_by_symbol(program, hit) =>
        {
            Some(Class::Other)
        }
        Class::Unknown(unknown) if unknown.kind == "string" => {
            is_key_of_target(program, target, hit).then_some(Class::Target(Provenance::Resolved))
        }
        // A script's top-level name is a member of the global object only, and that is resolved.
        Class::Unknown(unknown)
            if unknown.kind == "untyped_receiver" && globals::is_global(program, target) =>
        {
            let RefKind::Member(receiver) = program.reference(reference?).kind else {
                return None;
            };
            let facts = program.facts(hit.file);
            let name = facts.head(receiver).map(|head| facts[head].name.as_str());
            (!name.is_none_or(|name| {
                globals::is_global_object(name) || ["root", "top", "parent", "win"].contains(&name)
            }))
            .then_some(Class::Other)
        }
        Class::Other
            if reference.is_some_and(|name| is_unbound(program, name))
                && program.scope_kind(target) == ScopeKind::Module
                && reach(program, target) == Reach::Project =>
        {
            let reason =
                "nothing here declares or imports this name, so a build tool may supply the target"
                    .to_owned();
            Some(Class::Unknown(Unknown::for_server(
                "unresolved_name",
                reason,
            )))
        }
        Class::Other
            if extends_library_type(program, target) && program.meaning(reference?).outside =>
        {
            let reason = "the receiver's type is a library's, which the repository adds members to"
                .to_owned();
            Some(Class::Unknown(Unknown::for_server(
                "untyped_receiver",
                reason,
            )))
        }
        _ => None,
    }
}

/// Whether a plain name is declared nowhere that is known.
fn is_unbound(program: &Program, reference: RefRef) -> bool {
    let own = program.reference(reference);
    own.kind == RefKind::Name
        && !program.libraries(&TypeScript).is_global(&own.name)
        && program.find(reference).decls.is_empty()
        && !program.meaning(reference).from_server
}

/// Whether the member is declared in an interface that may merge with a library's.
fn extends_library_type(program: &Program, member: DeclRef) -> bool {
    let Some(owner) = program
        .owner(member)
        .filter(|&owner| program.decl(owner).kind == Kind::Interface)
    else {
        return false;
    };
    let is_shared = |decl: DeclRef| {
        let scope = program.decl(decl).scope;
        globals::is_global(program, decl)
            || extra(program, decl.file).is_some_and(|extra| extra.augmentations.contains(&scope))
    };
    std::iter::successors(Some(owner), |&decl| program.owner(decl)).any(is_shared)
}

/// Whether the key of a lookup is a constant that is a `Symbol`, or else a string that is written there.
fn is_keyed_by_symbol(program: &Program, hit: &Hit) -> bool {
    let (source, code) = (program.file(hit.file), program.uncommented(hit.file));
    let is_key = |&id: &recut_index::facts::RefId| {
        let at = source.facts[id].span;
        hit.span.covers(at) && code[..at.start as usize].trim_end().ends_with('[') && {
            let rest = code[at.end as usize..].trim_start();
            rest.starts_with(']') && hit.span.end as usize <= code.len() - rest.len() + 1
        }
    };
    let key = source.facts.ref_ids().find(is_key);
    let only = |name: RefRef| match program.meaning(name).decls[..] {
        [decl] => Some(decl),
        _ => None,
    };
    let imported = |alias: DeclRef| {
        let own = Some(program.decl(alias)).filter(|it| it.kind == Kind::Import)?;
        only(alias.with(program.facts(alias.file).head(own.value)?))
    };
    let named = key.and_then(|id| only(RefRef::new(hit.file, id)));
    let Some(constant) = &named.map(|it| imported(it).unwrap_or(it)) else {
        return false;
    };
    let (home, extent) = (program.file(constant.file), program.decl(*constant).extent);
    let names =
        (home.facts.refs.iter()).filter(|it| extent.covers(it.span) && it.kind == RefKind::Name);
    let mut names = names
        .filter(|it| it.span != program.decl(*constant).span)
        .peekable();
    program.decl(*constant).is(Flags::CONSTANT)
        && !extent.of(&home.text).contains(['+', '`'])
        && names.peek().is_some()
        && names.all(|it| it.name == "Symbol")
}

/// Whether a string stands where the compiler requires a key of the target's owner.
fn is_key_of_target(program: &Program, target: DeclRef, hit: &Hit) -> bool {
    let strings = extra(program, hit.file).map_or(&[][..], |extra| &extra.typed_strings);
    let Some(&(_, expected)) = strings.iter().find(|(span, _)| *span == hit.span) else {
        return false;
    };
    let owners = super::keyed_types::owners(program, &program.eval(hit.file, expected));
    let meaning = program.follow(&program.member(
        &owners,
        Query::implied(&program.decl(target).name, hit.file),
    ));
    let family = program.related(target).decls;
    let is_target = |&member: &DeclRef| {
        program
            .related(member)
            .decls
            .iter()
            .any(|decl| family.contains(decl))
    };
    meaning.doubt.is_none() && !meaning.decls.is_empty() && meaning.decls.iter().all(is_target)
}
