//! Uses that a change's author can't have seen: those in files that were written after some moment.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::time::SystemTime;

use recut_index::facts::{Decl, Kind, ScopeKind, TextKind};
use recut_index::{Answers, FileId, Overlay, Program, RefRef, Sources, Value};
use recut_index::{is_word_char, word_offsets};
use recut_model::Place;
use recut_platform::changed_at;
use recut_worktree::Change;

/// At most one place for each file.
#[derive(Default)]
pub struct LaterUses {
    /// Each resolves before the change, and not after it.
    pub broken: Vec<Place>,
    /// Each spells a name whose declaration the change alters.
    pub doubtful: Vec<Place>,
}

/// The listed files that were written from `since` on, or that came with a folder since then.
fn written_since(sources: &Sources, since: SystemTime) -> Vec<FileId> {
    let about = |path: &Path| sources.root().join(path).metadata().ok();
    // A new entry changes both of a folder's times, and a rename only one.
    let was_renamed = |folder: &Path| {
        about(folder)
            .is_some_and(|it| changed_at(&it) >= since && it.modified().is_ok_and(|at| at < since))
    };
    let paths = sources.ids().map(|id| Path::new(sources.path(id)));
    let folders: HashSet<_> = paths.flat_map(|path| path.ancestors().skip(1)).collect();
    let renamed: Vec<_> = folders.into_iter().filter(|it| was_renamed(it)).collect();
    sources.filter(&sources.ids().collect::<Vec<_>>(), |id| {
        let path = Path::new(sources.path(id));
        about(path).is_none_or(|it| changed_at(&it) >= since)
            || renamed.iter().any(|folder| path.starts_with(folder))
    })
}

/// Whether any listed file came, went or changed from `since` on.
pub fn has_changed(sources: &Sources, since: SystemTime) -> bool {
    let paths = sources.ids().map(|id| Path::new(sources.path(id)));
    let all: HashSet<_> = paths.flat_map(Path::ancestors).collect();
    let is_old = |path: &Path| {
        (sources.root().join(path).metadata()).is_ok_and(|it| changed_at(&it) < since)
    };
    !all.into_iter().all(is_old)
}

/// What `changes` would do to the other files that were written from `since` on. The tree need not
/// hold either side of them.
pub fn later_uses(sources: &Sources, changes: &[Change], since: SystemTime) -> LaterUses {
    // A file that only goes along with its folder may be one that was added to it since.
    let goes_along = |it: &&Change| it.to.is_some() && it.before == it.after;
    let along = changes.iter().filter(goes_along);
    let along: BTreeMap<_, _> = along
        .filter_map(|it| Some((it.path.as_str(), it.to.clone()?)))
        .collect();
    let own = changes.iter().filter(|it| !goes_along(it));
    let own = own.flat_map(|it| it.to.iter().chain([&it.path]));
    let own: HashSet<_> = own.map(String::as_str).collect();
    let later = written_since(sources, since).into_iter();
    let later: Vec<_> = (later
        .map(|id| sources.path(id))
        .filter(|it| !own.contains(it)))
    .collect();
    let mut uses = LaterUses::default();
    if later.is_empty() {
        return uses;
    }
    let [old, new] = sides(sources, changes).map(|overlay| sources.with_overlay(&overlay));
    let answers = Answers::default();
    let (before, after) = (Program::new(&old, &answers), Program::new(&new, &answers));
    let names = altered_names(&before, &after, changes);
    for path in later {
        let Some(file) = old.find(path) else { continue };
        let moves = changes.iter().flat_map(|change| &change.carried);
        let mut moved = moves.filter_map(|it| it.applied_to(path));
        let moved = moved.next().or_else(|| along.get(path).cloned());
        let mention = first_mention(&before, file, &names);
        if mention.is_none() && moved.is_none() {
            continue;
        }
        let same = new.find(moved.as_deref().unwrap_or(path));
        match same.and_then(|same| first_break((&before, file), (&after, same), &names)) {
            Some(place) => uses.broken.push(place),
            None => uses
                .doubtful
                .extend(mention.filter(|_| !along.contains_key(path))),
        }
    }
    uses
}

/// The tree before `changes`, and after them.
fn sides(sources: &Sources, changes: &[Change]) -> [Overlay; 2] {
    let text = |bytes: &Option<Vec<u8>>| Some(String::from_utf8_lossy(bytes.as_ref()?).into());
    let (mut before, mut after) = (BTreeMap::new(), Vec::new());
    for change in changes.iter().filter(|change| !change.is_folder()) {
        before.insert(change.path.clone(), text(&change.before));
        after.push((
            change.to.clone().unwrap_or(change.path.clone()),
            text(&change.after),
        ));
    }
    let mut gone: BTreeMap<_, _> = before.keys().map(|it| (it.clone(), None)).collect();
    for entry in changes.iter().flat_map(|change| &change.carried) {
        for id in sources
            .find(&entry.from)
            .into_iter()
            .chain(sources.under(&entry.from))
        {
            let path = sources.path(id);
            gone.insert(path.to_owned(), None);
            after.extend(
                entry
                    .applied_to(path)
                    .map(|to| (to, Some(sources.text(id).into()))),
            );
        }
    }
    gone.extend(after);
    [before.into_iter().collect(), gone.into_iter().collect()]
}

/// The names of the declarations that go or get another head, and of the paths that go.
fn altered_names(before: &Program, after: &Program, changes: &[Change]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for Change { path, .. } in changes {
        let new = after.sources.find(path);
        if let Some(old) = before.sources.find(path) {
            let kept = new.map(|new| heads(after, new)).unwrap_or_default();
            names.extend(
                heads(before, old)
                    .difference(&kept)
                    .map(|it| it.0.to_owned()),
            );
        }
        let is_gone = |it: &&Path| {
            let path = it.to_str().unwrap_or_default();
            after.sources.find(path).is_none() && after.sources.under(path).next().is_none()
        };
        let gone = Path::new(path).ancestors().filter(is_gone);
        let stems = gone.filter_map(|it| it.file_name()?.to_str()?.split('.').next());
        names.extend(stems.map(str::to_owned));
    }
    names.remove("");
    names
}

/// Each name that other files could use, with the text that says how. In a file of no known
/// language, that is every word.
fn heads<'s>(program: &Program<'s>, id: FileId) -> HashSet<(&'s str, &'s str)> {
    let file = program.file(id);
    if file.language.is_none() || file.problem.is_some() {
        return (file
            .text
            .split(|it| !is_word_char(it))
            .map(|word| (word, "")))
        .collect();
    }
    let facts = &file.facts;
    let visible = facts
        .decls
        .iter()
        .filter(|it| facts[it.scope].kind != ScopeKind::Local);
    let head = |decl: &'s Decl| {
        let params = decl.params.iter().map(|&it| facts[it].extent.end);
        let end = params.fold(decl.span.end, u32::max) as usize;
        let line_end = file.text[end..]
            .find('\n')
            .map_or(file.text.len(), |at| end + at);
        let text = &file.text[file.line_start(decl.span.start) as usize..line_end];
        (
            decl.name.as_str(),
            if decl.kind == Kind::Import { "" } else { text },
        )
    };
    visible.map(head).collect()
}

fn first_mention(program: &Program, id: FileId, names: &BTreeSet<String>) -> Option<Place> {
    let text = program.sources.text(id);
    let is_comment = |at: usize| {
        let around = program.facts(id).text_at(at as u32);
        around.is_some_and(|it| it.kind == TextKind::Comment)
    };
    let first = |name| Some((word_offsets(text, name).find(|&at| !is_comment(at))?, name));
    let (at, name) = names.iter().map(String::as_str).filter_map(first).min()?;
    let note = format!("was written since and names `{name}`, which changes");
    Some(program.place(id, at as u32, note))
}

/// The file has the same text on both sides, and so the same facts.
fn first_break(
    (before, old): (&Program, FileId),
    (after, new): (&Program, FileId),
    names: &BTreeSet<String>,
) -> Option<Place> {
    let facts = before.facts(old);
    let is_declared = |program: &Program, file, id| {
        let found = program.find(RefRef::new(file, id));
        (found.decls.iter()).any(|(decl, _)| program.sources.in_repository(decl.file))
    };
    let is_module = |program: &Program, file, specifier: &str| {
        let values = program.language(file).module(program, file, specifier);
        (values.values().iter()).any(|it| matches!(it, Value::Module(it) if !it.scopes.is_empty()))
    };
    (after.facts(new).refs.len() == facts.refs.len()).then_some(())?;
    let named = facts
        .ref_ids()
        .filter(|&id| names.contains(facts[id].name.as_str()));
    let references = named
        .filter(|&id| is_declared(before, old, id) && !is_declared(after, new, id))
        .map(|id| (facts[id].span, &facts[id].name));
    let imports = (facts.imports.iter())
        .filter(|it| is_module(before, old, &it.specifier) && !is_module(after, new, &it.specifier))
        .map(|it| (it.span, &it.specifier));
    let (span, name) = references.chain(imports).next()?;
    Some(before.place(
        old,
        span.start,
        format!("uses `{name}`, which would be gone"),
    ))
}
