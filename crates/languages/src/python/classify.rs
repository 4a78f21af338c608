//! Where Python knows better than the census what a hit is.

use recut_index::facts::{Expr, Flags, Kind, LookupKind, RefKind, ScopeKind, TextKind};
use recut_index::{Class, DeclRef, Hit, Program, Query, Unknown, Value};
use recut_model::{Provenance, Span};

use super::evaluate::is_typed_dict;
use super::notes::{ASSIGNED, Notes, RECORD};
use super::routes::Routes;
use super::{Python, library, modules};

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let is_python = program.sources.is_in(hit.file, &Python);
    match &hit.class {
        Class::Prose("document") => in_document(program, hit),
        Class::Unknown(unknown) if unknown.kind == "unparsed_file" => {
            in_tool_settings(program, hit)
        }
        Class::Prose("string") if is_imported_by_text(program, target, hit) => {
            unknown("string", "this text may be run, or name an entry point")
        }
        _ if !is_python => None,
        Class::Prose("comment") => in_doctest(program, target, hit),
        Class::Prose(_) => as_string(program, target, hit),
        Class::Other => stand_in_keyword(program, target, hit)
            .or_else(|| typed_key(program, target, hit))
            .or_else(|| dictionary_keyword(program, target, hit)),
        Class::Unknown(unknown) => match unknown.kind {
            "string" => as_key(program, target, hit).or_else(|| as_path(program, target, hit)),
            "unknown_callee" => stand_in_keyword(program, target, hit)
                .or_else(|| typed_key(program, target, hit))
                .or_else(|| is_stray_keyword(program, target, hit).then_some(Class::Other)),
            "computed_name" => is_far_fetched(program, target, hit).then_some(Class::Other),
            "printed" => (!is_printed(program, target)).then_some(Class::Other),
            _ => None,
        },
        Class::Target(_) => None,
    }
}

fn unknown(kind: &'static str, reason: &str) -> Option<Class> {
    Some(Class::Unknown(Unknown::at_name(kind, reason.to_owned())))
}

fn in_doctest(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let examples = &Notes::of(program, hit.file).doctests;
    examples.iter().find(|example| example.covers(hit.span))?;
    let text = program.sources.text(hit.file);
    let (before, after) = (
        &text[..hit.span.start as usize],
        &text[hit.span.end as usize..],
    );
    let is_keyword = after.starts_with('=') && !after.starts_with("==");
    let may_be_used = match program.scope_kind(target) {
        ScopeKind::Local => is_keyword && program.decl(target).is(Flags::NAMED),
        ScopeKind::Members => is_keyword || before.ends_with(['.', '"', '\'']),
        ScopeKind::Module => true,
    };
    unknown("doctest", "a doctest may use the name here").filter(|_| may_be_used)
}

/// An example in a document is a test only where the project runs such files.
fn in_document(program: &Program, hit: &Hit) -> Option<Class> {
    struct RunsDocuments(bool);
    let before = &program
        .sources
        .text(hit.file)
        .get(..hit.span.start as usize)?;
    let line = before.rsplit('\n').next()?.trim_start();
    line.strip_prefix(">>> ").or(line.strip_prefix("... "))?;
    let marks = [
        "doctest-glob",
        "doctest_glob",
        "testfile(",
        "DocFileSuite",
        "-m doctest",
    ];
    let runs = program.memo("", || {
        let files = program.sources.containing(None, &marks);
        RunsDocuments(!files.is_empty())
    })?;
    unknown("doctest", "a doctest may use the name here").filter(|_| runs.0)
}

/// Python's tools name a symbol only after its module, as in `shop.cli:main`.
fn in_tool_settings(program: &Program, hit: &Hit) -> Option<Class> {
    let path = program.path(hit.file);
    let is_tools = matches!(
        crate::paths::file_name(path),
        "pyproject.toml"
            | "setup.cfg"
            | "tox.ini"
            | ".pre-commit-config.yaml"
            | ".readthedocs.yaml"
    );
    let before = program
        .sources
        .text(hit.file)
        .get(..hit.span.start as usize)?;
    let line = before.rsplit('\n').next()?;
    let is_code = before.ends_with(['.', ':']) || line.contains("import ");
    (is_tools && !is_code).then_some(Class::Prose("document"))
}

/// A path such as a patch target, which leads to a namesake in another module.
fn as_path(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let text = program.facts(hit.file).text_at(hit.span.start)?;
    let before = Span::new(text.span.start, hit.span.start).of(program.sources.text(hit.file));
    let module = modules::absolute(program, hit.file, before.strip_suffix(['.', ':'])?)?;
    let query = Query::implied(&program.decl(target).name, hit.file);
    let found = program.member(&module, query);
    let meaning = program.follow(&found);
    let is_member = program.owner_type(target).is_some();
    // `patch("shop.total")` is as plain as `shop.total`, unless an alias there keeps the old name.
    let call =
        program.sources.text(hit.file)[..text.span.start as usize].trim_end_matches(['"', '\'']);
    let is_patched = ["patch(", "monkeypatch.setattr("]
        .iter()
        .any(|it| call.trim_end().ends_with(it));
    let follows =
        |(decl, _): &(DeclRef, _)| *decl == target || program.decl(*decl).same_as.is_some();
    if is_patched
        && meaning.doubt.is_none()
        && meaning.decls == [target]
        && found.decls.iter().all(follows)
    {
        return Some(Class::Target(recut_model::Provenance::Resolved));
    }
    (is_member && meaning.doubt.is_none() && !meaning.decls.is_empty()).then_some(Class::Other)
}

/// Whether this file may build the keywords that reach the target from a dictionary.
fn builds_keywords(program: &Program, target: DeclRef, hit: &Hit) -> bool {
    let routes = Routes::to(program, target);
    routes.spreads.iter().any(|(file, _)| *file == hit.file)
        || routes.escapes.iter().any(|it| it.file == hit.file)
}

/// A string that is the name and nothing else.
fn as_string(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let text = program.facts(hit.file).text_at(hit.span.start)?;
    (text.kind == TextKind::Data && text.span == hit.span).then_some(())?;
    if program.decl(target).kind.is_type() && library::has_opaque_base(program, target) {
        return unknown(
            "string",
            "the class's library may look it up by this string",
        );
    }
    unknown("string", "this key may become a keyword argument")
        .filter(|_| builds_keywords(program, target, hit))
}

/// `from shop import name` in a script's text, or `shop = shop.cli:name`.
fn is_imported_by_text(program: &Program, target: DeclRef, hit: &Hit) -> bool {
    let before = program
        .sources
        .text(hit.file)
        .get(..hit.span.start as usize)
        .unwrap_or_default();
    let line = before.rsplit(['\n', '"', '\'']).next().unwrap_or_default();
    let module = line
        .strip_suffix(':')
        .and_then(|it| it.rsplit([' ', '=']).next());
    let is_entry_point = module
        .is_some_and(|it| !it.is_empty() && modules::absolute(program, hit.file, it).is_some());
    let words = || line.split([' ', ';']);
    let is_import =
        words().any(|it| it == "import") && (words().any(|it| it == "from") || line.ends_with('.'));
    program.scope_kind(target) == ScopeKind::Module && (is_entry_point || is_import)
}

/// A private method isn't what code finds by a wholly unknown name on a wholly unknown object,
/// unless it builds the name from a string, which is a hit of its own.
fn is_far_fetched(program: &Program, target: DeclRef, hit: &Hit) -> bool {
    let own = program.decl(target);
    let mut lookups = program.facts(hit.file).lookups.iter();
    own.kind == Kind::Method && own.name.starts_with('_') && hit.file != target.file
  && lookups.find(|it| it.span == hit.span).is_some_and(|lookup| {
   matches!(&lookup.kind, LookupKind::Computed { prefix, suffix, .. } if prefix.is_empty() && suffix.is_empty())
    && program.eval(hit.file, lookup.receiver).values() == [Value::Unknown]
 })
}

/// The name of what is called with the hit as a keyword.
fn keyword_callee<'a>(program: &'a Program, hit: &Hit) -> Option<&'a str> {
    let facts = program.facts(hit.file);
    let RefKind::Keyword(call) = program.reference(hit.occurrence?.reference()?).kind else {
        return None;
    };
    Some(&facts[facts.head(facts[call].callee)?].name)
}

/// `name=` in `Mock(name=...)` or `SimpleNamespace(name=...)`.
fn stand_in_keyword(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    program.owner_type(target)?;
    unknown("string", "this object may stand in for one with the member")
        .filter(|_| keyword_callee(program, hit).is_some_and(library::sets_keywords))
}

/// `name=` in `dict(name=...)`.
fn dictionary_keyword(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let callee = keyword_callee(program, hit)?;
    let may_be_used =
        || library::is_dictionary_key(program, target) || builds_keywords(program, target, hit);
    unknown("string", "this key may stand for the name")
        .filter(|_| matches!(callee, "dict" | "update") && may_be_used())
}

/// A string that is a dictionary's key.
fn as_key(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let text = program.facts(hit.file).text_at(hit.span.start)?;
    let container = *Notes::of(program, hit.file).keys.get(&text.span.start)?;
    let class = program
        .owner_type(target)
        .filter(|_| text.span == hit.span)?;
    let facts = program.facts(hit.file);
    let head = match facts[container] {
        Expr::Call(call) => facts[call].callee,
        _ => container,
    };
    if facts
        .head(head)
        .is_some_and(|id| matches!(&*facts[id].name, "__dict__" | "vars" | "locals"))
    {
        return None;
    }
    if !library::is_dictionary_key(program, target) {
        let may_be_used = library::has_opaque_base(program, class)
            || library::is_enum_member(program, target)
            || !Routes::to(program, target).spreads.is_empty();
        return (!may_be_used).then_some(Class::Prose("string"));
    }
    typed_key(program, target, hit)
}

/// A string or a keyword that is a key of `TypedDict`s alone.
fn typed_key(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let container = *Notes::of(program, hit.file).keys.get(&hit.span.start)?;
    library::is_dictionary_key(program, target).then_some(())?;
    let container = program.eval(hit.file, container);
    let are_typed = container
        .values()
        .iter()
        .all(|it| is_typed_dict(program, it));
    let query = Query::implied(&program.decl(target).name, hit.file);
    let is_kin = program.kin_of(target);
    let keys = program.follow(&program.member(&container, query)).decls;
    match keys.iter().filter(|&&key| is_kin(key)).count() {
        _ if !are_typed || keys.is_empty() => None,
        0 => Some(Class::Other),
        count => (count == keys.len()).then_some(Class::Target(Provenance::Resolved)),
    }
}

/// Whether a keyword in a call of something unknown can't be the target's all the same.
fn is_stray_keyword(program: &Program, target: DeclRef, hit: &Hit) -> bool {
    if program.decl(target).kind != Kind::Parameter {
        let family = program.related(target).decls;
        let is_assigned =
            |&it: &DeclRef| program.decl(it).is(ASSIGNED) || program.decl(it).kind != Kind::Field;
        return family.iter().all(is_assigned);
    }
    let facts = program.facts(hit.file);
    let reference = hit.occurrence.and_then(|at| at.reference());
    let Some(RefKind::Keyword(call)) = reference.map(|it| program.reference(it).kind) else {
        return false;
    };
    let callee = program.eval(hit.file, facts[call].callee);
    let routes = Routes::to(program, target);
    let is_decorated = program
        .owner(target)
        .is_some_and(|it| program.decl(it).is(Flags::DECORATED));
    let method = facts.head(facts[call].callee).map(|id| &facts[id]);
    if method.is_some_and(|it| {
        matches!(&*it.name, "format" | "update")
            && it.kind != RefKind::Name
            && !routes.callees.contains(&it.name)
    }) && callee.values() == [Value::Unknown]
    {
        return true;
    }
    // A method of another name, on whatever receiver, is another function.
    let is_other_method = facts.head(facts[call].callee).is_some_and(|id| {
        matches!(facts[id].kind, RefKind::Member(_))
            && !routes.callees.contains(&facts[id].name)
            && !facts[id].name.starts_with("assert_")
    });
    is_other_method
        && callee.values() == [Value::Unknown]
        && routes.escapes.is_empty()
        && !routes.is_anonymous
        && !is_decorated
}

/// Only generated `repr`s hold the names of fields.
fn is_printed(program: &Program, target: DeclRef) -> bool {
    let Some(class) = program.owner_type(target) else {
        return true;
    };
    let is_generated = program
        .related(target)
        .decls
        .iter()
        .any(|&it| program.decl(it).is(RECORD))
        || library::is_dictionary_key(program, target)
        || library::is_enum_member(program, target);
    is_generated && !program.declares(class, "__repr__")
}
