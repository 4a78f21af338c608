//! Whether any code gets a module as a value, rather than only naming its exports.

use recut_index::{FileId, Program, contains_any, is_word_char, word_offsets};

use super::{TypeScript, modules};
use crate::paths;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// An import of a whole module.
struct Whole<'t> {
    specifier: &'t str,
    /// The name in `import * as name`, which holds the module only if it is used bare.
    namespace: Option<&'t str>,
}

fn is_name_char(character: char) -> bool {
    is_word_char(character) || character == '$'
}

/// What stands between the next two quotes.
fn next_quoted(text: &str) -> Option<&str> {
    text.split(QUOTES).nth(1)
}

/// What the text before a `from` imports. `None` where it takes only some names.
fn namespace_before(before: &str) -> Option<Option<&str>> {
    let before = before.trim_end();
    let rest = before.trim_end_matches(is_name_char);
    let (name, rest) = (&before[rest.len()..], rest.trim_end());
    match rest
        .strip_suffix("as")
        .and_then(|it| it.trim_end().strip_suffix('*'))
    {
        Some(start) if start.trim_end().ends_with("import") => Some(Some(name)),
        None if before.ends_with('}') || rest.ends_with("import") => None,
        _ => Some(None),
    }
}

/// It is read from the text, so it may list more than there are.
fn whole_imports(text: &str) -> impl Iterator<Item = Whole<'_>> {
    let after = move |word: &'static str| {
        word_offsets(text, word).map(move |at| (at, text[at + word.len()..].trim_start()))
    };
    let statements =
        after("from").filter(|(_, rest)| rest.starts_with(QUOTES) || rest.starts_with('/'));
    let statements = statements.filter_map(|(at, rest)| {
        let whole = Whole {
            namespace: namespace_before(&text[..at])?,
            specifier: next_quoted(rest)?,
        };
        (!is_in_comment_line(&text[..at])).then_some(whole)
    });
    let calls = after("require").chain(after("import"));
    let calls = calls.filter_map(|(_, rest)| next_quoted(rest.strip_prefix('(')?));
    statements.chain(calls.map(|specifier| Whole {
        specifier,
        namespace: None,
    }))
}

/// Spares the resolver the specifiers that plainly name another file.
fn may_lead_to(specifier: &str, stem: &str) -> bool {
    let names_a_file = specifier.starts_with('.')
        && matches!(
            paths::extension(specifier),
            "js" | "mjs" | "jsx" | "ts" | "mts" | "tsx"
        );
    !names_a_file || paths::file_name(specifier).split('.').next() == Some(stem)
}

fn is_in_path(before: &str) -> bool {
    before.ends_with('/') && !before.ends_with("*/")
}

/// Whether the last mark of a block comment in `before` opens one.
fn is_in_block_comment(before: &[u8]) -> bool {
    let opens = |slash: usize| match before[..slash].ends_with(b"*") {
        true => Some(false),
        false => before[slash + 1..].starts_with(b"*").then_some(true),
    };
    memchr::memrchr_iter(b'/', before).find_map(opens) == Some(true)
}

pub fn is_in_comment_line(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let continues_block = line.starts_with("* ") && is_in_block_comment(before.as_bytes());
    continues_block || line.starts_with("// ")
}

/// Whether the name stands anywhere but in its import and before a dot.
fn seems_bare(text: &str, name: &str) -> bool {
    let is_bare = |&at: &usize| {
        !text[at + name.len()..].trim_start().starts_with('.')
            && !is_in_path(&text[..at])
            && !is_in_comment_line(&text[..at])
    };
    let mut bare = word_offsets(text, name).filter(is_bare);
    bare.any(|at| !text[..at].trim_end().ends_with("* as"))
}

/// The imports that may make a value of the module whose file has this stem.
fn suspects<'t>(text: &'t str, stem: &'t str) -> impl Iterator<Item = Whole<'t>> {
    whole_imports(text).filter(move |it| {
        may_lead_to(it.specifier, stem) && it.namespace.is_none_or(|name| seems_bare(text, name))
    })
}

pub fn module_is_held(program: &Program, module: FileId) -> bool {
    let sources = program.sources;
    // A default import of a CommonJS module is the whole of it.
    let is_commonjs = contains_any(sources.text(module), &["exports", "export ="]);
    if is_commonjs || !modules::twins(program, module).is_empty() {
        return true;
    }
    let stem = paths::file_name(program.path(module))
        .split('.')
        .next()
        .unwrap_or_default();
    let files = sources.search_for(Some(&TypeScript), stem, |text, stem| {
        suspects(text, stem).next().is_some()
    });
    let is_bare = |file, name: &str| {
        let facts = program.facts(file);
        facts.bare_refs(name).next().is_some()
    };
    files.into_iter().any(|file| {
        suspects(sources.text(file), stem).any(|it| {
            modules::leads_to(program, file, it.specifier, module)
                && it.namespace.is_none_or(|name| is_bare(file, name))
        })
    })
}

/// Whether `object.member` is written somewhere, whatever space and comments part the three.
pub fn has_member(text: &str, object: &str, member: &str) -> bool {
    fn token<'t>(text: &'t str) -> &'t str {
        let after_comment = |text: &&'t str| match text.get(..2)? {
            "/*" => Some(text.split_once("*/")?.1.trim_start()),
            "//" => Some(text.split_once('\n')?.1.trim_start()),
            _ => None,
        };
        let rests = std::iter::successors(Some(text.trim_start()), after_comment);
        rests.last().unwrap_or(text)
    }
    word_offsets(text, object).any(|at| {
        let rest = token(&text[at + object.len()..]).trim_start_matches(['?', '!']);
        rest.strip_prefix('.')
            .is_some_and(|it| token(it).starts_with(member))
    })
}
