//! A host language whose files are made of regions in another.

use std::fs;
use std::sync::Arc;

use recut_index::facts::{Builder, OuterScope, Region, ScopeId};
use recut_index::{
    Answers, Census, Class, DeclRef, Descriptor, Facts, Language, Program, Registry, Sources,
    Unreadable,
};
use recut_model::Span;

/// Text with one `<script>`, and expressions in `{{ }}` that see its names.
struct Page;

static PAGE: Descriptor = Descriptor {
    id: "page",
    extensions: &["page"],
    has_regions: true,
    ..Descriptor::DEFAULT
};

fn between(text: &str, open: &str, close: &str) -> Vec<Span> {
    let starts = text.match_indices(open).map(|(at, _)| at + open.len());
    (starts.map(|at| (at..at + text[at..].find(close).unwrap()).into())).collect()
}

impl Language for Page {
    fn descriptor(&self) -> &'static Descriptor {
        &PAGE
    }

    fn lower(&self, _: &str, text: &str) -> Result<Facts, Unreadable> {
        let region = |spans, outer| Region {
            extension: "ts".into(),
            spans,
            outer,
        };
        let script = OuterScope {
            region: Some(0),
            scope: ScopeId::FILE,
        };
        let mut facts = Builder::default().finish()?;
        facts
            .regions
            .push(region(between(text, "<script>", "</script>"), None));
        let expressions = between(text, "{{", "}}").into_iter();
        facts
            .regions
            .extend(expressions.map(|it| region(vec![it], Some(script))));
        Ok(facts)
    }

    fn reject_name(&self, _: &Program, _: DeclRef, _: &str) -> Option<String> {
        None
    }
}

/// Each hit of the symbol's name, as its file, its line and its class.
fn census(files: &[(&str, &str)], symbol: &str) -> Vec<String> {
    let folder = tempfile::TempDir::new().unwrap();
    let root = folder.path().canonicalize().unwrap();
    for (path, text) in files {
        fs::write(root.join(path), text).unwrap();
    }
    let languages = Registry([&recut_languages::ALL[..], &[&Page]].concat().leak());
    let (sources, answers) = (
        Sources::open(&root, languages, Arc::default(), Vec::new),
        Answers::default(),
    );
    let program = Program::new(&sources, &answers);
    let census = Census::take(&program, program.locate(symbol).unwrap(), &[]);
    let hits = census.hits.iter().map(|hit| {
        let class = match hit.class {
            Class::Target(_) => "target",
            Class::Other => "other",
            Class::Prose(_) => "prose",
            Class::Unknown(_) => "unknown",
        };
        format!(
            "{}:{} {class}",
            program.path(hit.file),
            program.file(hit.file).line(hit.span.start)
        )
    });
    // An import is a declaration and a reference in one place.
    let mut hits: Vec<_> = hits.collect();
    hits.dedup();
    hits
}

#[test]
fn an_expression_sees_its_own_names_and_then_the_scripts() {
    let page = "é <script>import './b';\nconst total = 1;\n// The total.\n</script>\n\
        {{ total + 1 }}\n{{ [1].map(total => 0) }}\n<b on=total>\n";
    assert_eq!(
        census(&[("a.page", page), ("b.ts", "export {};")], "a.page#total"),
        [
            "a.page:2 target",
            "a.page:3 prose",
            "a.page:5 target",
            "a.page:6 other",
            "a.page:7 unknown"
        ]
    );
}

#[test]
fn a_region_uses_what_a_file_of_its_language_exports() {
    let page = "<script>import { total } from './b';</script>\n{{ total() }}\n";
    assert_eq!(
        census(
            &[("a.page", page), ("b.ts", "export function total() {}")],
            "b.ts#total"
        ),
        ["a.page:1 target", "a.page:2 target", "b.ts:1 target"]
    );
}

#[test]
fn a_region_that_does_not_parse_leaves_its_hits_unknown() {
    let page = "<script>import { total } from './b';</script>\n{{ total(( }}\n";
    assert_eq!(
        census(
            &[("a.page", page), ("b.ts", "export function total() {}")],
            "b.ts#total"
        ),
        ["a.page:1 target", "a.page:2 unknown", "b.ts:1 target"]
    );
}
