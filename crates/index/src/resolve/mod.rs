//! Name resolution: joins the facts of many files, on demand, to say what a name means.
//!
//! It resolves what is written down (scopes, imports, inheritance, declared types and what follows
//! directly from them) and answers "unknown" for the rest. It checks no types.

mod answers;
mod assumptions;
mod callers;
mod calls;
mod evaluate;
mod found;
mod generics;
mod hierarchy;
mod members;
mod memo;
mod names;
mod value;

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use recut_model::{Place, Refusal, Span, Status};

use crate::facts::{Decl, DeclId, ExprId, Facts, ImportId, Name, Ref, RefId, ScopeId, ScopeKind};
use crate::sources::Words;
use crate::{File, FileId, Language, Sources};
pub use answers::{Answers, Question};
pub use assumptions::Arguments;
use assumptions::Assumptions;
pub use calls::Signature;
pub use found::{Doubt, Found, Meaning, Miss, Query};
pub use hierarchy::{Ancestor, Ancestry};
use memo::Memo;
pub use value::{Bindings, Module, Outside, OutsideKind, Type, Value};

/// A file's own id for something, made unique in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InFile<Id> {
    pub file: FileId,
    pub id: Id,
}

pub type DeclRef = InFile<DeclId>;
pub type RefRef = InFile<RefId>;
pub type ScopeRef = InFile<ScopeId>;

impl<Id> InFile<Id> {
    pub fn new(file: FileId, id: Id) -> Self {
        Self { file, id }
    }

    /// Something else in the same file.
    pub fn with<Other>(&self, id: Other) -> InFile<Other> {
        InFile::new(self.file, id)
    }
}

/// One tree, with what has been worked out about it so far.
pub struct Program<'s> {
    pub sources: &'s Sources,
    answers: &'s Answers,
    assumptions: Assumptions,
    found: Memo<RefRef, Found>,
    meanings: Memo<RefRef, Meaning>,
    exprs: Memo<InFile<ExprId>, Type>,
    variables: Memo<DeclRef, Type>,
    modules: Memo<InFile<ImportId>, Type>,
    parts: Memo<DeclRef, Rc<[DeclRef]>>,
    ancestries: Memo<DeclRef, Rc<Ancestry>>,
    subtypes: Memo<DeclRef, Rc<[DeclRef]>>,
    searches: Memo<(&'static str, Name), Rc<[FileId]>>,
    language_state: Memo<(TypeId, Name), Rc<dyn Any>>,
    /// Names whose definitions a language server should be asked for.
    questions: RefCell<BTreeSet<(Question, FileId, u32)>>,
    /// The globs being searched, as star imports may be circular.
    open_globs: RefCell<Vec<(ScopeRef, Name)>>,
}

impl<'s> Program<'s> {
    pub fn new(sources: &'s Sources, answers: &'s Answers) -> Self {
        Self {
            sources,
            answers,
            assumptions: Assumptions::None,
            found: Memo::default(),
            meanings: Memo::default(),
            exprs: Memo::default(),
            variables: Memo::default(),
            modules: Memo::default(),
            parts: Memo::default(),
            ancestries: Memo::default(),
            subtypes: Memo::default(),
            searches: Memo::default(),
            language_state: Memo::default(),
            questions: RefCell::default(),
            open_globs: RefCell::default(),
        }
    }

    pub fn file(&self, file: FileId) -> &'s File {
        self.sources.file(file)
    }

    pub fn facts(&self, file: FileId) -> &'s Facts {
        &self.file(file).facts
    }

    pub fn path(&self, file: FileId) -> &'s str {
        self.sources.path(file)
    }

    pub fn decl(&self, decl: DeclRef) -> &'s Decl {
        &self.facts(decl.file)[decl.id]
    }

    pub fn reference(&self, reference: RefRef) -> &'s Ref {
        &self.facts(reference.file)[reference.id]
    }

    /// The declarations at the top of a file.
    pub fn top_level_decls(&self, file: FileId) -> impl Iterator<Item = DeclRef> + use<'s> {
        let all = self.facts(file).decls_in(ScopeId::FILE);
        all.map(move |id| DeclRef::new(file, id))
    }

    /// Those of them that are called `name`.
    pub fn top_level_named(&self, file: FileId, name: &str) -> impl Iterator<Item = DeclRef> {
        let named = self.facts(file).named_in(ScopeId::FILE, name);
        named.map(move |id| DeclRef::new(file, id))
    }

    /// The type of which this is a member.
    pub fn owner_type(&self, member: DeclRef) -> Option<DeclRef> {
        self.owner(member)
            .filter(|&it| self.decl(it).kind.is_type())
    }

    /// Whether a type itself declares a member of this name.
    pub fn declares(&self, of: DeclRef, name: &str) -> bool {
        !self
            .members_named(of, Query::implied(name, of.file))
            .is_empty()
    }

    /// A file's references to `name`.
    pub fn references_named(&self, file: FileId, name: &str) -> impl Iterator<Item = RefRef> {
        let facts = self.facts(file);
        let named = facts.ref_ids().filter(move |&id| facts[id].name == name);
        named.map(move |id| RefRef::new(file, id))
    }

    /// The language of a file that has facts.
    pub fn language(&self, file: FileId) -> &'static dyn Language {
        self.file(file)
            .language
            .expect("only a language makes facts")
    }

    /// What kind of thing a declaration is, in its language's own word.
    pub fn word(&self, decl: DeclRef) -> &'static str {
        self.language(decl.file).word(self.decl(decl).kind)
    }

    /// A declaration's whole statement, with any attributes that its extent leaves out.
    pub fn statement_of(&self, decl: DeclRef) -> Span {
        let extent = self.decl(decl).extent;
        let removal = self.language(decl.file).removal(self, decl).ok();
        removal.filter(|span| span.covers(extent)).unwrap_or(extent)
    }

    pub fn scope_kind(&self, decl: DeclRef) -> ScopeKind {
        self.facts(decl.file)[self.decl(decl).scope].kind
    }

    /// The type, namespace or function in whose body this is declared.
    pub fn owner(&self, decl: DeclRef) -> Option<DeclRef> {
        let owner = self.facts(decl.file)[self.decl(decl).scope].owner;
        owner.map(|id| decl.with(id))
    }

    pub fn place(&self, file: FileId, offset: u32, note: impl Into<String>) -> Place {
        Place {
            file: self.path(file).to_owned(),
            line: Some(self.file(file).line(offset)),
            note: note.into(),
        }
    }

    /// A refusal because of what stands at one place.
    pub fn blocked(
        &self,
        file: FileId,
        offset: u32,
        reason: impl Into<String>,
        next: &str,
    ) -> Refusal {
        Refusal::new(Status::Blocked, reason, next).at(self.place(file, offset, "the obstacle"))
    }

    /// A refusal because something at one place isn't known. It says so if a server is lacking.
    pub fn unproven(&self, file: FileId, offset: u32, reason: &str, next: &str) -> Refusal {
        let failure = self.answers.failure(self.language(file).id());
        let reason = failure.map_or(reason.to_owned(), |failure| {
            format!("{reason}, and {failure}")
        });
        Refusal::new(Status::Unproven, reason, next).at(self.place(file, offset, "the place"))
    }

    /// The files of a language whose text holds `word`.
    pub fn files_with(&self, language: &'static dyn Language, word: &str) -> Rc<[FileId]> {
        let search = || {
            let words = Words::new(&[word], language.descriptor().ignores_case);
            self.sources.with_words(Some(language), &words).into()
        };
        self.searches
            .get((language.id(), word.into()), search)
            .unwrap_or_default()
    }

    /// The word that code importing this file is sure to hold.
    pub fn module_word(&self, file: FileId) -> String {
        self.language(file).module_word(self.path(file))
    }

    /// The files of its language that hold that word.
    pub fn files_naming_module(&self, file: FileId) -> Rc<[FileId]> {
        self.files_with(self.language(file), &self.module_word(file))
    }

    /// Every declaration of `name` in a language's files. It lowers each file that holds the word.
    pub fn declarations_of(&self, language: &'static dyn Language, name: &str) -> Vec<DeclRef> {
        let files = self.files_with(language, name);
        self.sources.preload(&files);
        let in_file = |&file: &FileId| {
            let named = self.facts(file).named(name).iter();
            named.map(move |&id| DeclRef::new(file, id))
        };
        files.iter().flat_map(in_file).collect()
    }

    /// Something that a language works out once for this tree, such as its manifests, kept by its
    /// type and `key`. `None` when it is asked for in the course of being made.
    pub fn memo<T: Any>(&self, key: &str, make: impl FnOnce() -> T) -> Option<Rc<T>> {
        let key = (TypeId::of::<T>(), key.into());
        self.language_state
            .get(key, || Rc::new(make()))?
            .downcast()
            .ok()
    }
}
