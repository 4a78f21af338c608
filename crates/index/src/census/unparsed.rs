//! Hits in files of no language that recut knows: each is prose or unknown, never ignored.

use crate::{Registry, is_among};
use recut_model::Span;

use super::{Class, Unknown};
use crate::paths;

const DOCUMENT_EXTENSIONS: [&str; 14] = [
    "adoc", "csv", "diff", "log", "map", "markdown", "md", "patch", "po", "pot", "rst", "svg",
    "tsv", "txt",
];

/// Formats whose free text is sentences. Anything else is taken for code.
const MARKUP_EXTENSIONS: [&str; 18] = [
    "cfg",
    "conf",
    "env",
    "htm",
    "html",
    "ini",
    "j2",
    "jinja",
    "jinja2",
    "json",
    "jsonc",
    "mdx",
    "properties",
    "tmpl",
    "toml",
    "xml",
    "yaml",
    "yml",
];

/// Files whose vocabulary belongs to a tool, and never names a symbol. Each language has more.
const TOOL_FILES: &str = ".editorconfig .gitattributes .gitignore .gitmodules";

fn is_document(languages: Registry, file: &str, extension: &str) -> bool {
    let shouts = !file.contains('.') && !file.contains(char::is_lowercase);
    shouts
        || DOCUMENT_EXTENSIONS.contains(&extension)
        || is_among(TOOL_FILES, file)
        || matches!(extension, "lock" | "css" | "scss")
        || languages.lists(|it| it.project.tool_files, file)
}

/// Whether the text before the hit has opened a template's code, or a script, and not closed it.
fn is_in_code(before: &str) -> bool {
    let pairs = [
        ("{{", "}}"),
        ("{%", "%}"),
        ("<%", "%>"),
        ("${", "}"),
        ("<script", "</script"),
    ];
    pairs.iter().any(|(open, close)| {
        before
            .rfind(open)
            .is_some_and(|at| !before[at..].contains(close))
    })
}

fn is_in_sentence(line_before: &str, line_after: &str) -> bool {
    let word_before = line_before
        .strip_suffix(' ')
        .is_some_and(|rest| rest.ends_with(char::is_alphabetic));
    let word_after = line_after
        .strip_prefix(' ')
        .is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let is_code = line_before.ends_with(['.', ':']) || line_after.starts_with('(');
    let is_comment = ["#", "//", "<!--", ";"]
        .iter()
        .any(|mark| line_before.trim_start().starts_with(mark));
    is_comment || ((word_before || word_after) && !is_code)
}

/// What stands before a hit that is the extension of a file's name in settings: `build.log`, `*.log`.
pub fn file_stem_before<'t>(path: &str, text: &'t str, hit: Span) -> Option<&'t str> {
    const SETTINGS: [&str; 7] = ["cfg", "conf", "ini", "json", "toml", "yaml", "yml"];
    let (before, after) = (
        text[..hit.start as usize].strip_suffix('.')?,
        &text[hit.end as usize..],
    );
    let start = before.trim_end_matches(|it| crate::is_word_char(it) || it == '*');
    let is_word =
        start.ends_with([' ', '/', '-', '"', '\'']) && !after.starts_with(['(', '.', '[']);
    let is_plain = SETTINGS.contains(&paths::extension(path)) && !is_in_code(before);
    Some(&before[start.len()..]).filter(|stem| is_word && is_plain && !stem.is_empty())
}

pub fn classify(languages: Registry, path: &str, text: &str, hit: Span) -> Class {
    const LOOK_BACK: usize = 1 << 16;
    let file = paths::file_name(path);
    let extension = paths::extension(path).to_lowercase();
    let from = text.ceil_char_boundary((hit.start as usize).saturating_sub(LOOK_BACK));
    let (before, after) = (&text[from..hit.start as usize], &text[hit.end as usize..]);
    let line_before = before.rsplit('\n').next().unwrap_or_default();
    let is_prose = match is_document(languages, file, &extension) {
        // Templates are often plain text, and a doctest is run.
        true => !(extension == "txt" && is_in_code(line_before)),
        false => {
            MARKUP_EXTENSIONS.contains(&extension.as_str())
                && !is_in_code(before)
                && is_in_sentence(line_before, after)
        }
    };
    if is_prose {
        return Class::Prose("document");
    }
    let reason = "recut doesn't parse this kind of file, and it may use the name".to_owned();
    Class::Unknown(Unknown::at_name("unparsed_file", reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_and_settings_are_unknown_and_sentences_are_prose() {
        let samples = [
            ("README.md", "Call `total()`.", true),
            ("page.html", "<p>The total is due</p>", true),
            ("ci.yml", "# total\n", true),
            ("page.html", "<p>{% if not total %}</p>", false),
            ("mail.txt", "You owe {{ order.total }}", false),
            ("pyproject.toml", "run = \"shop.cli:total\"", false),
            ("app.yml", "handler: total\n", false),
            ("Cart.vue", "import total from './x'", false),
        ];
        for (path, text, is_prose) in samples {
            let at = text.find("total").unwrap();
            let class = classify(Registry(&[]), path, text, (at..at + 5).into());
            assert_eq!(matches!(class, Class::Prose(_)), is_prose, "{path}: {text}");
        }
    }
}
