//! The docs-updater detector: the candidate docs, or those that name something that changed.

mod mentions;

use recut_index::{Answers, FileId, Overlay, Program, Sources};
use recut_insight::{Change, changed_symbols};
use recut_languages::is_test_path;
use recut_toolchain::{FileChange, Version};
use serde::Serialize;

use crate::axis::{self, Axis, Globs};
use crate::report::Notes;
use crate::settings::Settings;
use crate::{Error, Report, Request, paths};
use mentions::Subjects;
pub use mentions::{ChangeKind, Mention};

#[derive(Debug, Default, Serialize)]
pub struct DocsImpact {
    pub commit_range: String,
    /// Added or edited. A renamed file is here only if it was edited too.
    pub changed_files: Vec<String>,
    pub deleted_files: Vec<String>,
    /// As `old->new`.
    pub renamed_files: Vec<String>,
    /// Under `all`, every candidate.
    pub affected_docs: Vec<String>,
    /// Why each is affected.
    pub mentions: Vec<Mention>,
}

pub fn docs_impact(tree: &Sources, request: &Request) -> Result<Report<DocsImpact>, Error> {
    let (mut notes, file) = (Notes::default(), Settings::read(tree)?.docs_updater);
    let path = |name, set: Option<String>, default: &str| {
        let given = request.text(name).or(set).unwrap_or(default.to_owned());
        paths::resolve("", &given).unwrap_or(given)
    };
    let root = path("DOCS_UPDATER_DOCS_ROOT", file.docs_root, "docs");
    let site_config = path("DOCS_UPDATER_SITE_CONFIG", file.site_config, "mkdocs.yml");
    let globs = request
        .list("DOCS_UPDATER_DOC_GLOBS")
        .or(file.doc_globs)
        .unwrap_or_default();
    let extra = request
        .list("DOCS_UPDATER_EXTRA_FILES")
        .or(file.extra_files);
    let axis = Axis::open(tree, request, &mut notes)?;
    let sources = axis.sources();
    let is_under_root = |path: &str| {
        path.strip_prefix(&root)
            .is_some_and(|it| it.starts_with('/'))
    };
    let is_page = |path: &str| {
        let is_text = paths::has_extension(path, &["txt"]) && !path.contains("requirements");
        paths::is_doc(path) || (is_text && is_under_root(path))
    };
    let mut docs = axis.universe(&Globs::new("DOCS_UPDATER_DOC_GLOBS", &globs)?);
    if globs.is_empty() {
        docs.retain(|&id| is_page(sources.path(id)) || sources.path(id) == site_config);
    }
    for path in extra.unwrap_or_default() {
        match sources.find(path.trim_start_matches("./")) {
            Some(id) => docs.push(id),
            None => notes.warn(format!(
                "DOCS_UPDATER_EXTRA_FILES names {path}, which isn't there."
            )),
        }
    }
    docs.sort_unstable();
    docs.dedup();
    let mut found = DocsImpact {
        commit_range: axis.label(),
        ..DocsImpact::default()
    };
    if let Some(changes) = axis.changes() {
        let mut subjects = Subjects::new(sources, &root);
        found.list(&changes, &mut subjects);
        note_symbols(tree, &changes, &mut subjects, &mut notes)?;
        let mentions = docs.iter().flat_map(|&id| subjects.mentions_in(id));
        found.mentions = mentions.collect();
        // A new page has no line in the navigation to point at.
        if let Some(config) = sources.find(&site_config).filter(|it| docs.contains(it)) {
            let added = changes
                .iter()
                .filter(|it| it.old.is_none())
                .filter_map(|it| it.new.as_ref());
            let pages = added
                .map(|it| &it.path)
                .filter(|it| is_under_root(it) && is_page(it));
            let unlisted = pages.filter(|it| !sources.text(config).contains(&it[root.len() + 1..]));
            found
                .mentions
                .extend(unlisted.map(|page| Mention::unlisted(&site_config, page)));
        }
        found
            .mentions
            .sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        found.affected_docs = found.mentions.iter().map(|it| it.path.clone()).collect();
        found.affected_docs.dedup();
    } else {
        found.affected_docs = docs.iter().map(|&id| sources.path(id).to_owned()).collect();
    }
    Ok(notes.report(request, found.affected_docs.is_empty(), found))
}

impl DocsImpact {
    fn list(&mut self, changes: &[FileChange], subjects: &mut Subjects) {
        for change in changes {
            match (&change.old, &change.new) {
                (Some(old), None) => {
                    self.deleted_files.push(old.path.clone());
                    subjects.add_path(&old.path, ChangeKind::Removed, &old.path);
                }
                (Some(old), Some(new)) if old.path != new.path => {
                    self.renamed_files
                        .push(format!("{}->{}", old.path, new.path));
                    self.changed_files
                        .extend((old.blob != new.blob).then(|| new.path.clone()));
                    subjects.add_path(&old.path, ChangeKind::Renamed, &new.path);
                }
                (old, Some(new)) => {
                    self.changed_files.push(new.path.clone());
                    // A link to a page stays right when the page is edited.
                    if old.is_some() && !paths::is_doc(&new.path) {
                        subjects.add_path(&new.path, ChangeKind::Changed, &new.path);
                    }
                }
                (None, None) => {}
            }
        }
    }
}

/// Compares the symbols of each changed source file, as the cursor's two ends have it.
fn note_symbols(
    tree: &Sources,
    changes: &[FileChange],
    subjects: &mut Subjects,
    notes: &mut Notes,
) -> Result<(), Error> {
    let was_there = |change: &&FileChange| {
        let old = change.old.as_ref().filter(|old| !is_test_path(&old.path));
        old.is_some_and(|old| change.new.as_ref().is_none_or(|new| new.blob != old.blob))
    };
    let mut changes: Vec<_> = changes.iter().filter(was_there).collect();
    // Judged by name, so that no other content is fetched. A file with no extension may be a script.
    let paths = changes.iter().flat_map(|it| &it.old).map(|it| &it.path);
    let empty = tree.with_overlay(&paths.map(|it| (it.clone(), Some("".into()))).collect());
    let may_be_code = |Version { path, .. }: &Version| {
        let language = empty.find(path).and_then(|id| empty.language(id));
        language.is_some() || !paths::file_name(path).contains('.')
    };
    changes.retain(|change| change.old.as_ref().is_some_and(may_be_code));
    let history = axis::history(tree)?;
    let side = |pick: fn(&FileChange) -> Option<&Version>| {
        let versions: Vec<_> = changes.iter().filter_map(|it| pick(it)).collect();
        let texts = history
            .texts(&versions)
            .map_err(Error::git)?
            .into_iter()
            .zip(versions);
        let overlay: Overlay = texts
            .map(|(text, it)| (it.path.clone(), text.map(Into::into)))
            .collect();
        let sources = tree.with_overlay(&overlay);
        sources.preload(
            &overlay
                .iter()
                .filter_map(|(path, _)| sources.find(path))
                .collect::<Vec<_>>(),
        );
        Ok::<_, Error>(sources)
    };
    let (before, after) = (side(|it| it.old.as_ref())?, side(|it| it.new.as_ref())?);
    let answers = Answers::default();
    let (old, new) = (
        Program::new(&before, &answers),
        Program::new(&after, &answers),
    );
    let mut symbols = Vec::new();
    for change in changes {
        // `Err` for a version that should be there and has no facts.
        let open =
            |sources: &Sources, version: &Option<Version>| -> Result<Option<FileId>, String> {
                let Some(Version { path, .. }) = version else {
                    return Ok(None);
                };
                let id = sources
                    .find(path)
                    .ok_or(format!("{path}: this clone lacks its content"))?;
                match &sources.file(id).problem {
                    Some(problem) => Err(format!("{path}: {problem}")),
                    None => Ok(Some(id)),
                }
            };
        match (open(&before, &change.old), open(&after, &change.new)) {
            (Ok(then), Ok(now)) => symbols.extend(changed_symbols((&old, then), (&new, now))),
            (Err(why), _) | (_, Err(why)) => {
                notes.warn(format!(
                    "only the path was looked for, and no symbol, of {why}."
                ));
            }
        }
    }
    for changed in symbols {
        let change = match changed.change {
            Change::Added => continue,
            Change::Changed => ChangeKind::Changed,
            Change::Removed => ChangeKind::Removed,
        };
        subjects.add_symbol(&changed.symbol.name, change, &changed.symbol.file);
    }
    Ok(())
}
