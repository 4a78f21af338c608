//! Imports and exports, in ES and CommonJS modules.

mod exports;
mod projects;
mod relink;
mod risks;
pub(super) mod settings;
mod specifiers;
pub(super) mod strictness;
mod top_level;
mod write;

use recut_index::facts::{ScopeId, Space, TextKind, implicit};
use recut_index::linking::*;
use recut_index::{DeclRef, FileId, OutsideKind, Program, Value};
use recut_model::{Refusal, Span};

use super::{extra, modules};
use crate::import_editor::{blocked, stays_with_tests};
use crate::paths;
use exports::{exported_as, keyword_after_decorators};

pub struct Imports;

const ELSEWHERE: &str = "Choose another file.";

static CONVENTIONS: Conventions = Conventions {
    separator: ".",
    gap: "\n\n",
    shares_imports: false,
    has_bare_imports: true,
    has_type_imports: true,
    constructors: &[implicit::CONSTRUCT],
    subclass_hooks: &[],
    subclass_lister: None,
    acting: "addEventListener alert console createServer customElements execSync fetch listen \
        dotenv.config loadEnvFile localStorage queueMicrotask readFileSync setImmediate setInterval \
        setTimeout writeFileSync",
};

fn has_jsx(program: &Program, file: FileId, span: Span) -> bool {
    let text = span.of(&program.file(file).text);
    extra(program, file).is_some_and(|it| it.has_jsx)
        && (text.contains("</") || text.contains("/>"))
}

fn is_script(program: &Program, file: FileId) -> bool {
    extra(program, file).is_some_and(|it| it.is_script)
        && !settings::is_in_module_package(program, program.path(file))
}

/// Whether the statement that declares it starts with these words, after any decorators.
fn is_marked(program: &Program, decl: DeclRef, words: &str) -> bool {
    let (own, top) = (program.decl(decl), program.top_level(decl.file));
    let head = top
        .item_at(own.span)
        .map(|item| Span::new(item.span.start, own.span.start));
    head.is_some_and(|head| head.of(&program.file(decl.file).text).contains(words))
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
            return Err(blocked(program, script, 0, reason, ELSEWHERE));
        }
        let name = match exported_as(program, decl) {
            Some(name) if !is_moving || is_marked(program, decl, "export default ") => name,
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
        let (top, text) = (program.top_level(decl.file), &program.file(decl.file).text);
        let stays_exported =
            access.home.file == Some(decl.file) && exported_as(program, decl).is_some();
        let mut exposure = Exposure::default();
        if own.scope != ScopeId::FILE || stays_exported || is_marked(program, decl, "export ") {
            return Ok(exposure);
        }
        exports::require_exportable(program, access)?;
        let items = top.items.iter().filter(|it| it.names.contains(&own.name));
        let starts: Vec<_> = items.map(|it| it.span.start).collect();
        let is_plain = |&start: &u32| !text[start as usize..].starts_with("export");
        if top.loading == Loading::Live && !starts.is_empty() && starts.iter().all(is_plain) {
            exposure.edits.extend(starts.into_iter().map(|at| {
                (
                    Span::at(keyword_after_decorators(text, at, own.span.start)),
                    "export ".into(),
                )
            }));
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
            return Err(blocked(program, file, 0, reason, ELSEWHERE));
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
        let (source, path) = (program.file(file), program.path(file));
        let is_beside = paths::folder(path) == paths::folder(&to.path);
        let marks = [
            ("import.meta.dirname", true),
            ("__dirname", true),
            ("import.meta.url", false),
            ("import.meta.filename", false),
            ("import.meta.main", false),
            ("import.meta.resolve", true),
            ("import.meta.glob", true),
            ("__filename", false),
            ("require.main", false),
            ("require.resolve", true),
            ("exports.", false),
            ("import(`", true),
            ("require(`", true),
        ];
        for (mark, _) in marks
            .into_iter()
            .filter(|(_, is_of_folder)| !(is_beside && *is_of_folder))
        {
            let mut hits = span
                .of(&source.text)
                .match_indices(mark)
                .map(|(at, _)| span.start + at as u32);
            let is_code = |&at: &u32| {
                source
                    .facts
                    .text_at(at)
                    .is_none_or(|it| it.kind == TextKind::Code)
                    && !source.text[..at as usize].ends_with(recut_index::is_word_char)
            };
            if let Some(at) = hits.find(is_code) {
                let reason = format!(
                    "`{}` depends on the file that the code is in",
                    mark.trim_end_matches(['.', '`', '('])
                );
                return Err(blocked(
                    program,
                    file,
                    at,
                    reason,
                    "Pass that value in, then try again.",
                ));
            }
        }
        strictness::require_same(program, file, span, to)?;
        if has_jsx(program, file, span) && paths::extension(&to.path).ends_with("ts") {
            return Err(blocked(
                program,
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

    fn relink(
        &self,
        program: &Program,
        after: &Program,
        moves: &Moves,
    ) -> Result<Relinking, Refusal> {
        relink::relink(program, after, moves)
    }

    fn companions(&self, program: &Program, file: FileId, to: &str) -> Vec<(FileId, String)> {
        relink::companions(program, file, to)
    }

    fn risks(&self, program: &Program, relocation: &Relocation) -> Vec<Risk> {
        risks::of(program, relocation)
    }

    fn mock_of(&self, program: &Program, module: FileId) -> Option<(FileId, Span)> {
        risks::replacement(program, module)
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
        let is_declarations = |path: &str| paths::file_name(path).contains(".d.");
        let header = Span::new(0, program.top_level(file).header_end).of(&source.text);
        let reason = if is_script(program, file)
            || existing.is_some_and(|it| {
                is_script(program, it)
                    && program.top_level(it).loading != program.top_level(file).loading
            }) {
            "one of the files isn't a module, so its names are global".to_owned()
        } else if settings::is_typescript(from) != settings::is_typescript(to)
            || is_declarations(from) != is_declarations(to)
        {
            format!("{from} and {to} are different kinds of file")
        } else if let Some(hidden) = specifiers::hidden_by(program, to) {
            format!("imports that now lead to {hidden} could lead to {to}")
        } else if !modules::twins(program, file).is_empty() {
            format!("{from} has a declaration file beside it, which would be left behind")
        } else if existing
            .is_some_and(|it| program.top_level(it).loading != program.top_level(file).loading)
            || settings::is_in_module_package(program, from)
                != settings::is_in_module_package(program, to)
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
        Err(blocked(program, file, 0, reason, ELSEWHERE))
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
