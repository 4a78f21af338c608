//! What may depend on an import whose name the code doesn't use.

use recut_index::facts::{Kind, RefKind, ScopeId};
use recut_index::libraries::Fact;
use recut_index::linking::{Entry, Imported, Target};
use recut_index::{DeclRef, FileId, Program, Value, has_word};

use super::{loads, uses};

/// Says of an entry, by its file and its index there, whether the change removes it.
pub type Dropped<'a> = &'a dyn Fn(FileId, usize) -> bool;

/// How removing the entry could break something, where that can't be ruled out.
pub fn risk_of_removing(
    program: &Program,
    file: FileId,
    entry: &Entry,
    is_dropped: Dropped,
) -> Option<String> {
    let target = entry.target(program);
    let was_used = !uses::places(program, file, entry).is_empty();
    let read = || (!was_used).then(|| outside_reader(program, file, entry, &target))?;
    // A module that is imported whole and never used is often there to be loaded.
    let is_deliberate = !was_used && entry.link.is_module();
    let removal = Removal {
        program,
        file,
        entry,
        is_dropped,
    };
    read()
        .or_else(|| removal.lost_effect(&target, is_deliberate))
        .or_else(|| removal.lost_submodule())
}

/// Whatever loads a module that nothing imports may look for its imported names too.
fn outside_reader(
    program: &Program,
    file: FileId,
    entry: &Entry,
    target: &Target,
) -> Option<String> {
    let (linker, path) = (program.linker(file)?, program.path(file));
    let is_exposed = linker.conventions().shares_imports
        && loads::is_loaded(program, file, entry)
        && matches!(entry.link.imported, Imported::Name(_))
        && *target != Target::Inert;
    if !is_exposed
        || program.top_level(file).as_program.is_some()
        || program.importers(file).next().is_some()
    {
        return None;
    }
    let name = &entry.link.local;
    match linker.is_taken_in(program, file, path) {
        // The repository's own fixtures and tests are known, and stay.
        true => (target.files().is_empty())
            .then(|| format!("`{name}` may be a fixture or a test, which the runner finds here")),
        // A module that does something as it loads is a script.
        false => (super::effects::of_file(program, file).is_none()).then(|| {
            format!("nothing imports {path}, so whatever loads it may look for `{name}` there")
        }),
    }
}

struct Removal<'a> {
    program: &'a Program<'a>,
    file: FileId,
    entry: &'a Entry,
    is_dropped: Dropped<'a>,
}

impl Removal<'_> {
    fn lost_effect(&self, target: &Target, is_deliberate: bool) -> Option<String> {
        let (program, file, entry) = (self.program, self.file, self.entry);
        if !loads::is_loaded(program, file, entry) || *target == Target::Inert {
            return None;
        }
        let (path, specifier) = (program.path(file), &entry.link.specifier);
        let roots = self.kept_in(file);
        let roots = roots
            .iter()
            .flat_map(|it| loads::loaded_by(program, file, it));
        let still = loads::closure(program, &roots.collect::<Vec<_>>(), Some(file));
        let (word, reason) = match target {
            Target::Files(files) => {
                let were = loads::closure(program, files, Some(file));
                let mut lost = were.into_iter().filter(|it| !still.contains(it));
                let (at, what) = lost.find_map(|it| Some((it, registration(program, it)?)))?;
                let word = program.module_word(*files.first()?);
                let at = program.path(at);
                (
                    word,
                    format!("{path} would no longer load {at}, where {what}"),
                )
            }
            _ => {
                let mut parts = specifier.rsplit(|it| !recut_index::is_word_char(it));
                let word = parts.find(|it| !it.is_empty())?.to_owned();
                let reason = format!(
                    "{path} would no longer load {specifier}, and no description says that loading it does nothing"
                );
                (word, reason)
            }
        };
        let others = program.files_with(program.language(file), &word);
        let counts = |&&other: &&FileId| {
            other == file || still.contains(&other) || !(is_deliberate || self.is_test(other))
        };
        let mut others = others.iter().filter(counts);
        (!others.any(|&it| self.keeps_loading(it, target))).then_some(reason)
    }

    /// Code that uses `logging.handlers` without importing it works only while another import,
    /// such as this one, happens to load it.
    fn lost_submodule(&self) -> Option<String> {
        let (program, file) = (self.program, self.file);
        loads::is_loaded(program, file, self.entry).then_some(())?;
        let language = program.language(file);
        let libraries = program.libraries(language);
        let submodules = libraries.names_with(Fact::NeedsImport);
        let may_use = |text: &str| {
            submodules
                .iter()
                .any(|it| it.split('.').all(|part| has_word(text, part)))
        };
        let users = Some(language)
            .filter(|_| !submodules.is_empty())
            .map(|it| program.sources.search(Some(it), may_use));
        users?.into_iter().find_map(|user| {
            let lacks = |it: &&&str| uses_submodule(program, user, it) && !self.imports(user, it);
            let lacking = submodules.iter().find(lacks)?;
            let loaded = loads::closure(program, &[user], None);
            let is_at_risk =
                loaded.contains(&file) && !loaded.iter().any(|&it| self.imports(it, lacking));
            is_at_risk.then(|| {
                format!(
                    "{} uses {lacking} without importing it, and this import may be what loads it",
                    program.path(user)
                )
            })
        })
    }

    /// Whether `file` goes on importing the module, or one inside it.
    fn imports(&self, file: FileId, module: &str) -> bool {
        let top = self.program.top_level(file);
        let mut kept = top
            .entries
            .iter()
            .enumerate()
            .filter(|(index, _)| !(self.is_dropped)(file, *index));
        kept.any(|(_, Entry { link, .. })| match &link.imported {
            Imported::Name(name) | Imported::Submodule(name) => {
                format!("{}.{name}", link.specifier).starts_with(module)
            }
            _ => link.specifier.starts_with(module),
        })
    }

    fn is_test(&self, file: FileId) -> bool {
        let (program, path) = (self.program, self.program.path(file));
        program.sources.languages().is_test_path(path)
            && !program
                .sources
                .languages()
                .is_test_path(program.path(self.file))
    }

    fn kept_in(&self, file: FileId) -> Vec<Entry> {
        let top = self.program.top_level(file);
        let entries = top.entries.iter().enumerate();
        let kept = entries.filter(|(index, it)| {
            !(self.is_dropped)(file, *index) && loads::is_loaded(self.program, file, it)
        });
        kept.map(|(_, it)| it.clone()).collect()
    }

    fn keeps_loading(&self, other: FileId, target: &Target) -> bool {
        let is_same = |it: &Entry| match target.files() {
            [] => it.link.specifier == self.entry.link.specifier,
            files => {
                (loads::loaded_by(self.program, other, it).iter()).any(|it| files.contains(it))
            }
        };
        self.kept_in(other).iter().any(is_same)
    }
}

/// A declaration that an undescribed library is handed as its file loads, and may keep.
fn registration(program: &Program, file: FileId) -> Option<String> {
    let facts = program.facts(file);
    let libraries = program.libraries(program.language(file));
    let may_keep = |api: &recut_index::libraries::Api| {
        !libraries.is_standard(&api.path) && !api.reads.is_empty() && !api.is_described
    };
    facts.decls_in(ScopeId::FILE).find_map(|id| {
        let decorators = facts.decorations_of(id);
        let decorators = decorators.filter_map(|it| program.api_of(file, it.value));
        let bases = match facts[id].kind {
            Kind::Class => program.library_bases(DeclRef::new(file, id)),
            _ => Vec::new(),
        };
        let mut takers = decorators.chain(bases.into_iter().map(|it| it.1));
        let taker = takers.find(may_keep)?;
        Some(format!(
            "`{}` may register `{}`",
            taker.label(),
            facts[id].name
        ))
    })
}

fn uses_submodule(program: &Program, file: FileId, dotted: &str) -> bool {
    let Some((package, name)) = dotted.rsplit_once('.') else {
        return false;
    };
    let is_package = |value: &Value| matches!(value, Value::Outside(it) if it.name == package);
    program.facts(file).refs.iter().any(|it| {
        it.name == name
            && matches!(it.kind, RefKind::Member(of) if program.eval(file, of).any(is_package))
    })
}
