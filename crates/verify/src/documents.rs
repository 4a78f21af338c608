//! Files that people read and programs don't.

use recut_index::facts::TextKind;
use recut_index::{Program, paths};
use recut_languages::ALL;

const EXTENSIONS: &[&str] = &["md", "rst", "adoc"];
const NAMES: &[&str] = &[
    "readme",
    "changelog",
    "changes",
    "contributing",
    "architecture",
];

/// Whether a file is documentation by its name and place, and no code names it or its folder.
pub fn is_prose(path: &str, program: &Program) -> bool {
    let (folder, name) = (paths::folder(path), paths::file_name(path));
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return false;
    };
    let top = folder.split('/').next().unwrap_or_default();
    let is_placed = ["docs", "doc"].contains(&top) || NAMES.contains(&stem.to_lowercase().as_str());
    if !is_placed || !EXTENSIONS.contains(&extension) {
        return false;
    }
    let (glob, inside) = (format!("*.{extension}"), format!("{top}/"));
    let names_it = |text: &str| {
        let is_its_folder = !top.is_empty()
            && !text.contains([' ', ':'])
            && text.trim_start_matches(['.', '/']).starts_with(&inside);
        text.ends_with(name) || text.ends_with(&glob) || is_its_folder
    };
    let embeds =
        |text: &str| (ALL.words(|it| it.project.embed_directive)).any(|it| text.contains(it));
    let may_name = |text: &str| {
        text.contains(name)
            || text.contains(&glob)
            || embeds(text)
            || (!top.is_empty() && text.contains(&inside))
    };
    let mut files = program.sources.search(None, may_name);
    files.retain(|&file| program.sources.language(file).is_some());
    !files.into_iter().any(|file| {
        let source = program.file(file);
        source.problem.is_some()
            || source.facts.texts.iter().any(|it| {
                let text = it.span.of(&source.text);
                match it.kind {
                    TextKind::Comment => {
                        embeds(text)
                            && (text.contains(name)
                                || text.contains('*')
                                || (!top.is_empty() && text.contains(top)))
                    }
                    _ => names_it(text),
                }
            })
    })
}
