//! What language servers said, kept by position so that it outlives one [`Program`].

use std::collections::BTreeMap;
use std::path::Path;

use recut_model::{Answer, Location, Vouch};
use rustc_hash::FxHashMap;

use super::*;
use crate::facts::{Flags, Kind, RefKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    Definition,
    Description,
}

#[derive(Clone, Debug, Default)]
pub struct Answers {
    definitions: FxHashMap<Location, Answer>,
    descriptions: FxHashMap<Location, String>,
    /// By language id: why its server's answers are missing.
    failures: FxHashMap<&'static str, String>,
    /// What the user says of the unknowns.
    pub vouch: Vouch,
}

impl Answers {
    pub fn record(&mut self, question: Location, answer: Answer) {
        self.definitions.insert(question, answer);
    }

    pub fn record_description(&mut self, question: Location, description: String) {
        self.descriptions.insert(question, description);
    }

    pub fn record_failure(&mut self, language: &'static str, reason: String) {
        self.failures.insert(language, reason);
    }

    pub fn failure(&self, language: &str) -> Option<&str> {
        self.failures.get(language).map(String::as_str)
    }

    /// The same answers about a tree in which `moved` says where each place has gone.
    pub fn carried_over(&self, moved: impl Fn(&Location) -> Location) -> Self {
        let entry = |(at, answer): (_, &Answer)| (moved(at), answer.iter().map(&moved).collect());
        Self {
            definitions: self.definitions.iter().map(entry).collect(),
            descriptions: FxHashMap::default(),
            failures: self.failures.clone(),
            vouch: Vouch::default(),
        }
    }
}

impl Program<'_> {
    pub fn answers(&self) -> &Answers {
        self.answers
    }

    /// Notes that the definition of the name at this place would settle something. The pipeline
    /// asks a language server, and runs the request again with the answer.
    pub fn wonder(&self, file: FileId, offset: u32) {
        self.questions
            .borrow_mut()
            .insert((Question::Definition, file, offset));
    }

    /// What a language server shows for the name at this place. The first time it is `None`, and
    /// a request that then ends `UNPROVEN` is run again with the answer.
    pub fn description(&self, file: FileId, offset: u32) -> Option<&str> {
        self.questions
            .borrow_mut()
            .insert((Question::Description, file, offset));
        self.answers
            .descriptions
            .get(&self.location(file, offset))
            .map(String::as_str)
    }

    /// What has been wondered and not yet asked, by language id.
    pub fn open_questions(&self) -> BTreeMap<(&'static str, Question), Vec<Location>> {
        let mut open: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &(question, file, offset) in self.questions.borrow().iter() {
            let (language, at) = (self.language(file).id(), self.location(file, offset));
            let is_answered = match question {
                Question::Definition => self.answers.definitions.contains_key(&at),
                Question::Description => self.answers.descriptions.contains_key(&at),
            };
            if self.answers.failure(language).is_none() && !is_answered {
                open.entry((language, question)).or_default().push(at);
            }
        }
        open
    }

    pub fn location(&self, file: FileId, offset: u32) -> Location {
        Location {
            path: self.sources.root().join(self.path(file)),
            offset,
        }
    }

    fn answer_at(&self, file: FileId, offset: u32) -> Option<&Answer> {
        let definitions = &self.answers.definitions;
        let asked = (!definitions.is_empty()).then(|| self.location(file, offset))?;
        definitions.get(&asked).filter(|answer| !answer.is_empty())
    }

    /// Whether a server has had its say on a reference, even if it didn't know.
    pub fn was_asked(&self, reference: RefRef) -> bool {
        let at = self.location(reference.file, self.reference(reference).span.start);
        self.answers.definitions.contains_key(&at)
    }

    pub(super) fn has_answer(&self, reference: RefRef) -> bool {
        self.answer_at(reference.file, self.reference(reference).span.start)
            .is_some()
    }

    /// The server's word on a reference, where the native lookup fell short.
    pub(super) fn answered(&self, reference: RefRef, native: &Found) -> Option<Found> {
        let facts = self.reference(reference);
        let answer = self.answer_at(reference.file, facts.span.start)?;
        let is_partly_known = !native.decls.is_empty() && native.doubt == Some(Doubt::Unresolved);
        let is_checked = self
            .language(reference.file)
            .is_type_checked(self.path(reference.file));
        if (native.doubt.is_none() && !native.outside)
            || (!is_checked && (is_partly_known || self.is_reached_by_default(reference)))
        {
            return None;
        }
        let mut found = Found::default();
        // Only a base class is worth reading a library's file for, and only one is asked undoubted.
        let is_base = self.is_base(reference);
        for location in answer {
            found.join(self.defined_at(
                location,
                &facts.name,
                is_base,
                (reference.file, facts.span.start),
            )?);
        }
        // A server may see fewer of a variable's values than are written down.
        if native.doubt != Some(Doubt::Ambiguous) {
            let known = native
                .decls
                .iter()
                .filter(|(decl, _)| self.sources.in_repository(decl.file));
            found.join(Found::of(known.filter(|_| !is_base).map(|(decl, _)| *decl)));
        }
        found.exists().then_some(found)
    }

    /// Whether it is a member of an untyped parameter that has a default, whose class a server
    /// takes for the parameter's.
    fn is_reached_by_default(&self, reference: RefRef) -> bool {
        let RefKind::Member(receiver) = self.reference(reference).kind else {
            return false;
        };
        let Some(name) = self.facts(reference.file).head(receiver) else {
            return false;
        };
        let name = InFile::new(reference.file, name);
        if self.reference(name).kind != RefKind::Name {
            return self.is_reached_by_default(name);
        }
        self.find(name).declarations().any(|decl| {
            let own = self.decl(decl);
            own.kind == Kind::Parameter
                && own.flags.contains(Flags::OPTIONAL)
                && !own.flags.contains(Flags::TYPED)
        })
    }

    fn is_base(&self, reference: RefRef) -> bool {
        let facts = self.facts(reference.file);
        let mut bases = facts.decls.iter().flat_map(|decl| &decl.bases);
        bases.any(|&base| facts.head(base) == Some(reference.id))
    }

    /// The server's word on which member a literal's key fills.
    pub(super) fn answered_related(&self, decl: DeclRef, mut native: Meaning) -> Meaning {
        let facts = self.decl(decl);
        let Some(answer) = native
            .doubt
            .and_then(|_| self.answer_at(decl.file, facts.span.start))
        else {
            return native;
        };
        let each = answer
            .iter()
            .map(|at| self.defined_at(at, &facts.name, false, (decl.file, facts.span.start)));
        let mut found = Found::default();
        each.flatten().for_each(|one| found.join(one));
        // For a shorthand key it also names the variable.
        found
            .decls
            .retain(|(other, _)| self.scope_kind(*other) == ScopeKind::Members);
        if !found.decls.is_empty() {
            native.doubt = None;
            native.from_server = true;
            native.join(self.follow(&found));
        }
        native
    }

    /// What is declared at a location. `None` where that isn't a declaration of `name` that we know.
    fn defined_at(
        &self,
        at: &Location,
        name: &str,
        read_outside: bool,
        asked: (FileId, u32),
    ) -> Option<Found> {
        let relative = at.path.strip_prefix(self.sources.root()).ok();
        let listed = relative
            .and_then(Path::to_str)
            .and_then(|path| self.sources.find(path));
        let file = match (listed, relative) {
            (Some(file), _) => file,
            // An ignored file in the tree may be a build of the target itself.
            (None, Some(relative)) if !self.sources.languages().is_dependency(relative) => {
                return None;
            }
            (None, _) if read_outside => self.sources.outside(&at.path)?,
            (None, _) => return Some(Found::outside(Type::unknown())),
        };
        if (file, at.offset) == asked {
            return Some(Found::default());
        }
        let facts = self.facts(file);
        let is_there = |id: &DeclId| facts[*id].span.contains(at.offset);
        let mut there: Vec<_> = facts.decl_ids().filter(is_there).collect();
        there.retain(|&id| facts[id].name == name || read_outside);
        // Where one name is both a key and a variable, a member's definition is the key.
        if there
            .iter()
            .any(|&id| facts[facts[id].scope].kind == ScopeKind::Members)
        {
            there.retain(|&id| facts[facts[id].scope].kind == ScopeKind::Members);
        }
        if there.iter().any(|&id| facts[id].kind != Kind::Import) {
            there.retain(|&id| facts[id].kind != Kind::Import);
        }
        if there.is_empty() {
            let mut refs = facts.ref_ids();
            let assigned =
                refs.find(|&id| facts[id].span.start == at.offset && facts[id].name == name)?;
            return Some(self.find(InFile::new(file, assigned)))
                .filter(|found| found.doubt.is_none());
        }
        Some(Found::of(
            there.into_iter().map(|id| DeclRef::new(file, id)),
        ))
    }
}
