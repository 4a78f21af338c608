//! Imports and exports, in ES and CommonJS modules.

mod projects;
mod relink;
mod risks;
pub(super) mod settings;
mod specifiers;
pub(super) mod strictness;
mod top_level;
mod write;

use recut_index::facts::{
    Decl, Expr, ExprId, Flags, Kind, Ref, RefKind, ScopeId, ScopeKind, Space, implicit,
};
use recut_index::linking::{Migration, Unnamed, *};
use recut_index::{DeclRef, FileId, OutsideKind, Program, Risk, Value};
use recut_model::{FileProposal, Refusal, Span};

use super::lower::ASSIGNED_EXPORT;
use super::{extra, modules};
use crate::import_editor::stays_with_tests;
use crate::paths;

pub struct Imports;

const ELSEWHERE: &str = "Choose another file.";

static CONVENTIONS: Conventions = Conventions {
    has_type_imports: true,
    constructors: &[implicit::CONSTRUCT],
    glob_marks: &["export *"],
    hosts: &["astro", "svelte", "vue"],
    ..Conventions::USUAL
};

fn has_jsx(program: &Program, file: FileId, span: Span) -> bool {
    let tags = extra(program, file).map_or(&[][..], |it| &it.tags);
    tags.iter().any(|&it| span.contains(it))
}

fn is_script(program: &Program, file: FileId) -> bool {
    extra(program, file).is_some_and(|it| it.is_script)
        && !settings::is_in_module_package(program, program.path(file))
}

/// Whether its own statement starts with `export default`.
fn is_default_export(program: &Program, decl: DeclRef) -> bool {
    let facts = program.facts(decl.file);
    let mut defaults = facts.named_in(facts.exports_scope(), "default");
    defaults.any(|it| matches!(facts[facts[it].value], Expr::Decl(id) if facts[id].name == facts[decl.id].name && facts[id].is(Flags::EXPORTED)))
}

/// The name under which its own file exports a declaration, its own if it has several.
fn exported_as<'s>(program: &Program<'s>, decl: DeclRef) -> Option<&'s str> {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    if is_default_export(program, decl) {
        return Some("default");
    }
    let is_export = |it: &&Decl| {
        let origin = facts.head(it.value).map(|it| &facts[it]);
        it.name != ASSIGNED_EXPORT
            && origin.is_some_and(|it| it.name == own.name && it.kind == RefKind::Name)
    };
    let exports = facts.decls_in(facts.exports_scope()).map(|id| &facts[id]);
    let names = exports.filter(is_export).map(|it| it.name.as_str());
    names.min_by_key(|it| *it != own.name)
}

/// Refuses a value that an `export` in front wouldn't give to other files, or would break.
fn require_exportable(program: &Program, access: &Access) -> Result<(), Refusal> {
    let (decl, own, path) = (access.decl, program.decl(access.decl), &access.home.path);
    let top = program.top_level(decl.file);
    let why = match risks::finder(program, path) {
        _ if own.space == Space::TYPE => return Ok(()),
        _ if top.item_at(own.span).is_some_and(|it| it.is_ambient) => {
            "it is only declared, so there is nothing to import"
        }
        _ if settings::directives(program, decl.file)[1] => {
            "all that a `use server` file exports must be a server action"
        }
        _ if settings::is_on(program, path, "isolatedDeclarations")
            && has_inferred_type(program, decl.file, own.extent) =>
        {
            "`isolatedDeclarations` wants its types written out"
        }
        Some(finder) => &format!("{finder} gives a meaning to what {path} exports"),
        None => return Ok(()),
    };
    let reason = format!("{} would need `{}`, but {why}", access.user.path, own.name);
    let next = "Move that to a module of its own first.";
    Err(program.blocked(decl.file, own.span.start, reason, next))
}

/// Whether a declaration file would have to spell out a type that the code in `span` doesn't.
fn has_inferred_type(program: &Program, file: FileId, span: Span) -> bool {
    let facts = program.facts(file);
    let is_literal = |value: ExprId| matches!(&facts[value], Expr::Instance(of, arguments) if arguments.is_empty() && matches!(facts[*of], Expr::Prelude(_)));
    let is_shown = |it: &&Decl| {
        span.covers(it.span)
            && !it.span.is_empty()
            && facts[it.scope].kind != ScopeKind::Local
            && it.name != implicit::CONSTRUCT
    };
    facts.decls.iter().filter(is_shown).any(|it| match it.kind {
        _ if it.is(Flags::TYPED | Flags::PRIVATE) => false,
        Kind::Variable | Kind::Field => !is_literal(it.value),
        kind => kind.is_function() || kind == Kind::Other("property"),
    })
}

impl Linker for Imports {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn top_level(&self, program: &Program, file: FileId) -> TopLevel {
        top_level::of(program, file)
    }

    fn target(&self, program: &Program, file: FileId, link: &Link) -> Target {
        let specifier = link.specifier.as_str();
        match modules::resolve(program, file, specifier).values() {
            [Value::Module(module)] => {
                Target::Files(module.scopes.iter().map(|it| it.file).collect())
            }
            [Value::Outside(it)] if it.kind == OutsideKind::StandardModule => Target::Inert,
            _ if matches!(paths::extension(specifier), "css" | "scss" | "less") => Target::Acting,
            [Value::Outside(_)] => Target::described(program, file, specifier),
            [Value::Type(_)] => Target::Inert,
            _ => Target::Unknown,
        }
    }

    fn implies(&self, program: &Program, file: FileId, span: Span, entry: &Entry) -> bool {
        let (Some(extra), true) = (
            extra(program, file),
            !entry.link.exports && has_jsx(program, file, span),
        ) else {
            return false;
        };
        let (option, local) = (
            |name| settings::option(program, program.path(file), name),
            entry.link.local.as_str(),
        );
        // Without a setting that says otherwise, a bundler may use one of the usual factories.
        let is_automatic = settings::is_jsx_automatic(program, program.path(file));
        extra.jsx_pragmas.iter().any(|it| it == local)
            || [
                option("jsxFactory"),
                option("jsxFragmentFactory"),
                option("reactNamespace"),
            ]
            .contains(&Some(local.to_owned()))
            || (!is_automatic && matches!(local, "React" | "h" | "Fragment"))
    }

    fn link(&self, program: &Program, access: &Access) -> Result<Option<Link>, Refusal> {
        let Access {
            decl, home, user, ..
        } = *access;
        let (own, is_moving) = (program.decl(decl), home.file != Some(decl.file));
        if own.scope != ScopeId::FILE || is_script(program, decl.file) {
            return Ok(None);
        }
        if let Some(script) = user.file.filter(|&it| {
            is_script(program, it)
                && !program.file(it).text.trim().is_empty()
                && Some(it) != home.file
                && !is_moving
        }) {
            let reason = format!(
                "{} isn't a module, so it can't import `{}`",
                user.path, own.name
            );
            return Err(program.blocked(script, 0, reason, ELSEWHERE));
        }
        let name = match exported_as(program, decl) {
            Some(name) if !is_moving || is_default_export(program, decl) => name,
            _ => &own.name,
        };
        let says_type = |file| {
            program
                .top_level(file)
                .entries
                .iter()
                .any(|it| it.link.is_type && !it.link.exports)
        };
        let marks_types =
            user.models().any(says_type) || !settings::drops_unused_imports(program, &user.path);
        let is_only_type = program
            .facts(decl.file)
            .named_in(ScopeId::FILE, &own.name)
            .all(|id| program.decl(decl.with(id)).space == Space::TYPE);
        let was = user.file.zip(access.was.map(|it| it.specifier.as_str()));
        Ok(Some(Link {
            specifier: specifiers::for_home(program, user, &home.path, was).into(),
            imported: Imported::Name(name.into()),
            local: own.name.clone(),
            is_type: (is_only_type
                || (access.is_type && !settings::emits_metadata(program, user.like)))
                && marks_types
                && settings::is_typescript(&user.path),
            ..Link::default()
        }))
    }

    /// A script can't be imported, and nothing says which pages load it.
    fn is_built_with(&self, program: &Program, file: FileId, user: FileId) -> bool {
        // Across such a boundary, a bundler puts a stub in the place of each export.
        let [is_client, is_server] = settings::directives(program, file);
        let is_stub = is_server || (is_client && !settings::directives(program, user)[0]);
        file == user || !(is_script(program, file) || is_stub)
    }

    fn expose(&self, program: &Program, access: &Access) -> Result<Exposure, Refusal> {
        let (decl, own) = (access.decl, program.decl(access.decl));
        let top = program.top_level(decl.file);
        let stays_exported =
            access.home.file == Some(decl.file) && exported_as(program, decl).is_some();
        let mut exposure = Exposure::default();
        if own.scope != ScopeId::FILE || stays_exported || own.is(Flags::EXPORTED) {
            return Ok(exposure);
        }
        require_exportable(program, access)?;
        let items = top.items.iter().filter(|it| it.names.contains(&own.name));
        let starts: Vec<_> = items.map(|it| it.span.start).collect();
        let facts = program.facts(decl.file);
        let mut namesakes = facts.named_in(ScopeId::FILE, &own.name);
        let is_plain = namesakes.all(|id| !facts[id].is(Flags::EXPORTED));
        if top.loading == Loading::Live && !starts.is_empty() && is_plain {
            // It goes on the line of the name, if decorators stand above that.
            let last = facts.decorations_of(decl.id).map(|it| it.span.end).max();
            let source = program.file(decl.file);
            let line = last
                .map(|_| source.line_start(own.span.start))
                .filter(|&it| Some(it) > last);
            let edit = |start| (Span::at(line.unwrap_or(start)), "export ".into());
            exposure.edits.extend(starts.into_iter().map(edit));
        } else {
            exposure.listed = Some(Link {
                imported: Imported::Name(own.name.clone()),
                local: own.name.clone(),
                exports: true,
                ..Link::default()
            });
        }
        Ok(exposure)
    }

    fn rebase(
        &self,
        program: &Program,
        file: FileId,
        link: &Link,
        to: &PlannedFile,
    ) -> Result<Link, Refusal> {
        let specifier = rebased(program, file, &link.specifier, &to.path).into();
        let is_erased = program.top_level(file).drops_unused
            && !settings::drops_unused_imports(program, &to.path);
        if is_erased && settings::is_typescript(&to.path) && link.imported != Imported::Nothing {
            let reason = format!("{} is compiled with other rules for imports", to.path);
            return Err(program.blocked(file, 0, reason, ELSEWHERE));
        }
        Ok(Link {
            specifier,
            ..link.clone()
        })
    }

    fn relocate(
        &self,
        program: &Program,
        file: FileId,
        span: Span,
        to: &PlannedFile,
    ) -> Result<Edits, Refusal> {
        let source = program.file(file);
        strictness::require_same(program, file, span, to)?;
        if has_jsx(program, file, span) && paths::extension(&to.path).ends_with("ts") {
            return Err(program.blocked(
                file,
                span.start,
                format!("{} can't hold JSX", to.path),
                ELSEWHERE,
            ));
        }
        let imports = source
            .facts
            .imports
            .iter()
            .filter(|it| span.covers(it.span) && !it.specifier.is_empty());
        let respelled = imports.map(|it| (it, rebased(program, file, &it.specifier, &to.path)));
        Ok(respelled
            .filter(|(old, new)| old.specifier != new)
            .map(|(old, new)| (old.span, new.into()))
            .collect())
    }

    fn relink(&self, migration: &Migration) -> Result<Relinking, Refusal> {
        relink::relink(migration)
    }

    fn companions(&self, program: &Program, file: FileId, to: &str) -> Vec<(FileId, String)> {
        relink::companions(program, file, to)
    }

    fn risks(&self, program: &Program, relocation: &Relocation) -> Vec<Risk> {
        risks::of(program, relocation)
    }

    fn for_server(&self, program: &Program, files: &[FileId]) -> Vec<FileProposal> {
        specifiers::without_base_url(program, files)
    }

    /// A declaration file names the types that the compiler infers, so those must be exported.
    fn unnamed_uses(
        &self,
        program: &Program,
        file: FileId,
        spans: &[Span],
        to: &PlannedFile,
    ) -> Unnamed {
        let (facts, mut unnamed) = (program.facts(file), Unnamed::default());
        let is_declared = ["declaration", "composite"]
            .iter()
            .any(|it| settings::is_on(program, &to.path, it));
        let mut reached = spans.to_vec();
        reached.retain(|&it| is_declared && has_inferred_type(program, file, it));
        let mut done = 0;
        while let Some(&span) = reached.get(done) {
            done += 1;
            let is_inferred = has_inferred_type(program, file, span);
            let shows = |it: &&Ref| {
                span.covers(it.span)
                    && it.kind == RefKind::Name
                    && (is_inferred || it.space != Space::VALUE)
            };
            for id in facts
                .refs
                .iter()
                .filter(shows)
                .flat_map(|it| facts.named_in(ScopeId::FILE, &it.name))
            {
                if !reached
                    .iter()
                    .chain(spans)
                    .any(|it| it.covers(facts[id].span))
                {
                    reached.push(facts[id].extent);
                    let is_nominal =
                        matches!(facts[id].kind, Kind::Class | Kind::Enum | Kind::Interface);
                    unnamed
                        .visible
                        .extend(is_nominal.then(|| (DeclRef::new(file, id), to.clone())));
                }
            }
        }
        unnamed
    }

    fn finder(&self, program: &Program, path: &str) -> Option<String> {
        risks::finder(program, path)
    }

    fn is_taken_in(&self, program: &Program, file: FileId, to: &str) -> bool {
        let from = program.path(file);
        risks::is_collected(from) && risks::is_collected(to) && stays_with_tests(from, to)
    }

    fn is_published(&self, program: &Program, decl: DeclRef) -> bool {
        program.top_level(decl.file).is_entry && exported_as(program, decl).is_some()
    }

    fn rewrite(
        &self,
        program: &Program,
        home: &PlannedFile,
        wanted: &ImportChanges,
    ) -> ImportEdits {
        write::rewrite(program, home, wanted)
    }

    fn receive(&self, program: &Program, home: &PlannedFile) -> Result<Relinking, Refusal> {
        let (file, to) = (home.like, home.path.as_str());
        let (from, source) = (program.path(file), program.file(file));
        let has_code = |&it: &FileId| !program.file(it).text.trim().is_empty();
        let existing = home.file.filter(has_code);

        let header = Span::new(0, program.top_level(file).header_end).of(&source.text);
        let reason = if is_script(program, file)
            || existing.is_some_and(|it| {
                is_script(program, it)
                    && program.top_level(it).loading != program.top_level(file).loading
            }) {
            "one of the files isn't a module, so its names are global".to_owned()
        } else if let Some(reason) = settings::kinds_differ((program, from), (program, to)) {
            reason
        } else if let Some(hidden) = specifiers::hidden_by(program, to) {
            format!("imports that now lead to {hidden} could lead to {to}")
        } else if !modules::twins(program, file).is_empty() {
            format!("{from} has a declaration file beside it, which would be left behind")
        } else if existing
            .is_some_and(|it| program.top_level(it).loading != program.top_level(file).loading)
        {
            "one file is an ES module and the other is CommonJS".to_owned()
        } else if existing.is_some_and(|it| {
            settings::directives(program, it) != settings::directives(program, file)
        }) {
            "the files differ in their `use client` or `use server` directives".to_owned()
        } else {
            let is_binding = |line: &&str| {
                [
                    "use strict",
                    "use client",
                    "use server",
                    "@jsx",
                    "@ts-nocheck",
                    "@flow",
                    "<reference",
                ]
                .iter()
                .any(|it| line.contains(it))
                    && !line.trim_start().starts_with('*')
            };
            let lines: Vec<_> = header.lines().filter(is_binding).collect();
            let mut relinking = Relinking::default();
            if home.file.is_none() && !lines.is_empty() {
                relinking
                    .created
                    .push((to.to_owned(), format!("{}\n\n", lines.join("\n")).into()));
            }
            return Ok(relinking);
        };
        Err(program.blocked(file, 0, reason, ELSEWHERE))
    }
}

/// One of `file`'s specifiers, as a file at `to` must write it.
fn rebased(program: &Program, file: FileId, specifier: &str, to: &str) -> String {
    let from = paths::folder(program.path(file));
    match paths::join(from, specifier)
        .filter(|_| specifiers::is_relative(specifier) && from != paths::folder(to))
    {
        Some(path) => specifiers::relative(to, &path),
        None => specifier.to_owned(),
    }
}
