//! A language is one folder: no code outside it names the language or its files.

use std::path::Path;
use std::sync::Arc;

use recut_index::lexer::Kind;
use recut_index::{Descriptor, Sources, fits_any, is_among, paths, word_offsets};
use recut_languages::ALL;

/// Where a language may be named: its registration, the gates' stacks, and tests.
const EXEMPT: &str = "languages/src/lib.rs gates/src/stacks/* */tests/* */tests.rs";

/// Ids that are plain words too. They count as a whole string, or as a module in a path.
const PLAIN_WORDS: &str = "go shell";
const OTHER_NAMES: &str = "golang javascript";

/// A file, what it names, and why it must.
const EXCEPTIONS: &[(&str, &str, &str)] = &[
    (
        "architecture/src/check/spelling.rs",
        "sh",
        "an ending of English words",
    ),
    (
        "gates/src/settings.rs",
        "terraform",
        "the released setting `terraform_plan`",
    ),
    ("recut/src/cli/grammar.rs", "ts", "examples in the help"),
    (
        "recut/src/tools/refactorings.rs",
        "ts",
        "an example in a message",
    ),
    ("improve/src/agent.rs", "sh", "runs the user's command"),
    ("loop/src/checkout.rs", "sh", "runs the user's command"),
    (
        "platform/src/process.rs",
        "sh",
        "watches over child processes",
    ),
    (
        "loop/src/healing.rs",
        "sql",
        "a usual name for a folder of database code",
    ),
    (
        "recut/src/reply/map/html.rs",
        "js",
        "the script of recut's own page",
    ),
    (
        "refactor/src/replace.rs",
        "rust",
        "says whose syntax recut's regular expressions have",
    ),
    (
        "workflow/src/session/writer/mod.rs",
        "rs",
        "recut's own modules",
    ),
];

/// The names of the files and programs that belong to a language.
fn belongings(language: &Descriptor) -> impl Iterator<Item = &'static str> {
    let (project, server) = (&language.project, language.tools.server.as_ref());
    let lists = [
        project.roots,
        project.lock_files,
        project.tool_files,
        project.installed,
        project.environment_marker,
        project.embed_directive,
        language.constructors,
        server.map_or("", |it| it.program),
    ];
    let manifests = project.manifests.iter().map(|it| it.files);
    let names = lists
        .into_iter()
        .chain(manifests)
        .flat_map(|it| it.split(['*', ' ']));
    // What is left of a pattern may be a plain word.
    names.filter(|it| it.len() > 5 && !is_among("requirements constraints", it))
}

fn names() -> impl Iterator<Item = &'static str> {
    ALL.words(|it| it.id).chain(OTHER_NAMES.split(' '))
}

fn named_in_string(string: &str) -> Option<&'static str> {
    let lower = string.to_lowercase();
    let has = |word| word_offsets(&lower, word).next().is_some();
    let is_name = |&it: &&'static str| string == it || (has(it) && !is_among(PLAIN_WORDS, it));
    let is_extension =
        |it: &&str| string == *it || word_offsets(string, it).any(|at| string[..at].ends_with('.'));
    let extensions = ALL.descriptors().flat_map(|it| it.extensions);
    (names().find(is_name))
        .or_else(|| extensions.copied().find(is_extension))
        .or_else(|| {
            ALL.descriptors()
                .flat_map(belongings)
                .find(|it| string.contains(it))
        })
}

/// `rest` is the text after the identifier.
fn named_in_identifier(identifier: &str, rest: &str) -> Option<&'static str> {
    let lower = identifier.to_lowercase();
    let starts_word = |at: usize| {
        let (before, after) = identifier.split_at(at);
        let is_hump = after.starts_with(char::is_uppercase) && before.ends_with(char::is_lowercase);
        at == 0 || after.is_empty() || before.ends_with('_') || after.starts_with('_') || is_hump
    };
    names().find(|&name| match is_among(PLAIN_WORDS, name) {
        true => identifier == "Go" || (identifier == name && rest.starts_with("::")),
        false => (lower.match_indices(name))
            .any(|(at, _)| starts_word(at) && starts_word(at + name.len())),
    })
}

/// What a Rust file names outside its comments and its tests, each with its line.
fn mentions(text: &str) -> Vec<(u32, &'static str)> {
    let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lexicon = ALL.claiming("a.rs").unwrap().descriptor().lexicon.unwrap();
    let tokens = lexicon.lex(text).tokens.into_iter();
    let named = tokens.filter_map(|token| {
        let (own, rest) = text[token.start as usize..].split_at((token.end - token.start) as usize);
        let name = match token.kind {
            Kind::Literal => named_in_string(own.trim_matches('"')),
            Kind::Word(_) => named_in_identifier(own, rest),
            _ => None,
        };
        Some((token.line, name?))
    });
    named.collect()
}

#[test]
fn nothing_outside_its_folder_names_a_language() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let sources = Sources::open(
        &crates.canonicalize().unwrap(),
        ALL,
        Arc::default(),
        Vec::new,
    );
    let is_own = |path| names().any(|it| paths::is_within(path, &format!("languages/src/{it}")));
    let (mut found, mut unused) = (Vec::new(), EXCEPTIONS.to_vec());
    for (id, path) in sources.ids().map(|id| (id, sources.path(id))) {
        if !path.ends_with(".rs") || fits_any(EXEMPT, path) || is_own(path) {
            continue;
        }
        for (line, name) in mentions(sources.text(id)) {
            let is_it = |it: &(&str, &str, &str)| (it.0, it.1) == (path, name);
            unused.retain(|it| !is_it(it));
            found.extend((!EXCEPTIONS.iter().any(is_it)).then(|| format!("{path}:{line}: {name}")));
        }
    }
    assert!(
        found.is_empty(),
        "move these to their language:\n{}",
        found.join("\n")
    );
    assert_eq!(unused, [], "these exceptions are no longer needed");
}

#[test]
fn names_are_told_from_words_that_resemble_them() {
    let named = |text| mentions(text).iter().map(|it| it.1).collect::<Vec<_>>();
    assert_eq!(
        named(r#"if id == "go" { is_python(Kind::TypeScript) }"#),
        ["go", "python", "typescript"]
    );
    assert_eq!(
        named(r#"["_test.py", "a/node_modules", "tsx"]"#),
        ["py", "node_modules", "tsx"]
    );
    assert_eq!(
        named("trusts(may_go, \"it may go\", \"a.tsv\") // Python"),
        [""; 0]
    );
}
