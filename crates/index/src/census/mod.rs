//! The census: every hit of a name is the target, another symbol, prose or unknown.

mod code;
mod family;
mod flows;
mod foreign;
mod handovers;
mod library_names;
mod lookups;
mod strings;
mod survey;
mod unparsed;
mod unseen;
mod unwritten;

use std::cell::OnceCell;

use recut_model::{Provenance, Span};

use crate::facts::ScopeKind;
use crate::sources::Words;
use crate::{DeclRef, FileId, Language, Program, Reach, Typing, has_word};
use family::RelatedTypes;

pub use survey::{Bound, Occurrence, Site, Survey};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Class {
    Target(Provenance),
    Other,
    /// With its kind: `comment`, `string` or `document`.
    Prose(&'static str),
    Unknown(Unknown),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    pub kind: &'static str,
    pub reason: String,
    /// The hit is the name itself, so including it is an edit. Otherwise it is an acknowledgement.
    pub is_name: bool,
    /// The change is known to matter here, so it is refused until the user includes the place.
    pub blocks: bool,
    /// A language server may settle it.
    pub askable: bool,
}

impl Unknown {
    /// The kind of a place that uses the target whatever it is called.
    pub const ITERATED: &str = "iterated";

    /// A place that doesn't hold the name, or can't be edited.
    pub fn beside(kind: &'static str, reason: String) -> Self {
        Self {
            kind,
            reason,
            is_name: false,
            blocks: false,
            askable: false,
        }
    }

    pub fn at_name(kind: &'static str, reason: String) -> Self {
        Self {
            is_name: true,
            ..Self::beside(kind, reason)
        }
    }

    pub fn for_server(kind: &'static str, reason: String) -> Self {
        Self {
            askable: true,
            ..Self::at_name(kind, reason)
        }
    }
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub file: FileId,
    pub span: Span,
    /// Absent where the hit isn't code.
    pub occurrence: Option<Occurrence>,
    pub class: Class,
}

impl Hit {
    /// An unknown that is no occurrence of the name.
    pub fn unknown(file: FileId, span: Span, unknown: Unknown) -> Self {
        Self {
            file,
            span,
            occurrence: None,
            class: Class::Unknown(unknown),
        }
    }
}

/// A place that a change may break, in a way that no edit can follow. It is reported as an unknown.
#[derive(Clone, Debug)]
pub struct Risk {
    pub file: FileId,
    pub span: Span,
    pub kind: &'static str,
    pub reason: String,
}

impl Risk {
    pub fn new(file: FileId, span: Span, kind: &'static str, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self {
            file,
            span,
            kind,
            reason,
        }
    }

    pub fn into_hit(self) -> Hit {
        Hit::unknown(
            self.file,
            self.span,
            Unknown::beside(self.kind, self.reason),
        )
    }
}

pub struct Census {
    pub target: DeclRef,
    /// Every declaration of the symbol.
    pub family: Vec<DeclRef>,
    pub reach: Reach,
    /// In order of file and offset.
    pub hits: Vec<Hit>,
    /// Places where the symbol is tied to one that is declared outside the repository.
    pub outside: Vec<(FileId, u32)>,

    pub survey: Survey,
}

/// What is known of the target while its hits are classified.
struct Classifier<'a> {
    program: &'a Program<'a>,
    language: &'static dyn Language,
    target: DeclRef,
    name: &'a str,
    reach: Reach,
    family: &'a [DeclRef],
    survey: &'a Survey,
    related: &'a RelatedTypes,
    open_reflection: OnceCell<bool>,
    module_escapes: OnceCell<bool>,
    holder_is_a_value: OnceCell<bool>,
    passers: OnceCell<Vec<FileId>>,
    spelling: OnceCell<Program<'a>>,
}

impl Program<'_> {
    fn words_for(&self, language: &dyn Language, name: &str) -> Words {
        let mut words = language.other_spellings(name);
        words.push(name.to_owned());
        Words::new(&words, language.descriptor().ignores_case)
    }

    /// The files that may name something called `name` that is declared in `home` with this reach.
    pub fn files_reaching(&self, home: FileId, reach: Reach, name: &str) -> Vec<FileId> {
        let language = self.language(home);
        let words = self.words_for(language, name);
        let files = match reach {
            Reach::File => vec![self.sources.host(home)],
            Reach::Calls => {
                let all = self.sources.languages().0.iter();
                let hosts =
                    all.filter(|it| it.id() == language.id() || it.descriptor().has_regions);
                hosts
                    .flat_map(|&it| self.sources.with_words(Some(it), &words))
                    .collect()
            }
            Reach::Project => self.sources.with_words(None, &words),
        };
        self.sources.preload(&files);
        files
    }

    /// Surveys `name` as a census of each of `targets` would, but classifies nothing.
    pub fn survey(&self, home: FileId, reach: Reach, name: &str, targets: &[DeclRef]) -> Survey {
        let code = self.code_in(self.language(home), &self.files_reaching(home, reach, name));
        let mut survey = Survey::take(self, name, &code);
        for &target in targets
            .iter()
            .filter(|&&target| self.decl(target).name == name)
        {
            RelatedTypes::gather(self, &mut survey, target, &code);
        }
        survey
    }

    /// The regions of these files that are in `language`.
    pub fn code_in(&self, language: &dyn Language, files: &[FileId]) -> Vec<FileId> {
        let regions = |&file: &FileId| self.sources.regions_in(file, language);
        files.iter().flat_map(regions).collect()
    }
}

impl Census {
    /// Takes the census of the symbol that `target` declares. The user vouches that `also` are
    /// declarations of it too.
    pub fn take(program: &Program, target: DeclRef, also: &[DeclRef]) -> Self {
        let language = program.language(target.file);
        let name = &program.decl(target).name;
        let reach_of = |decls: &[DeclRef]| decls.iter().map(|&d| language.reach(program, d)).max();
        let mut reach = language.reach(program, target);
        let (files, mut survey, related) = loop {
            let files = program.files_reaching(target.file, reach, name);
            let code = program.code_in(language, &files);
            let mut survey = Survey::take(program, name, &code);
            survey.join(&[&[target], also].concat());
            let related = RelatedTypes::gather(program, &mut survey, target, &code);
            let tied = [survey.family_of(target), program.related(target).decls].concat();
            match reach_of(&tied) {
                Some(wider) if wider > reach => reach = wider,
                _ => break (files, survey, related),
            }
        };
        survey
            .bound
            .sort_by_key(|bound| (program.sources.host(bound.at.file), bound.span));
        let family = survey.family_of(target);
        let classifier = Classifier {
            program,
            language,
            target,
            name,
            reach,
            family: &family,
            survey: &survey,
            related: &related,
            open_reflection: OnceCell::new(),
            module_escapes: OnceCell::new(),
            holder_is_a_value: OnceCell::new(),
            passers: OnceCell::new(),
            spelling: OnceCell::new(),
        };
        let hits = classifier.hits(&files);
        let outside = classifier.ties_outside();
        classifier.raise_questions(&hits);
        Self {
            target,
            family,
            reach,
            hits,
            outside,
            survey,
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = &Hit> {
        self.hits
            .iter()
            .filter(|hit| matches!(hit.class, Class::Target(_)))
    }
}

impl Classifier<'_> {
    fn is_target(&self, decls: &[DeclRef]) -> bool {
        let symbol = self.survey.symbol(self.target);
        decls.iter().any(|&decl| self.survey.symbol(decl) == symbol)
    }

    /// Whether objects have it, as opposed to modules or scopes.
    fn is_member(&self) -> bool {
        !self.related.owners.is_empty()
    }

    /// Whether a value of unknown type may have it as a member.
    fn may_be_anywhere(&self) -> bool {
        let escapes = || self.language.module_escapes(self.program, self.target);
        self.reach == Reach::Project
            && (self.is_member() || *self.module_escapes.get_or_init(escapes))
    }

    fn hits(&self, files: &[FileId]) -> Vec<Hit> {
        let written = self
            .survey
            .bound
            .iter()
            .filter(|bound| !bound.span.is_empty());
        let mut hits: Vec<_> = written
            .map(|bound| Hit {
                file: self.program.sources.host(bound.at.file),
                span: bound.span,
                occurrence: Some(bound.at),
                class: self.classify_bound(bound),
            })
            .collect();
        let words = self.program.words_for(self.language, self.name);
        let in_text: Vec<_> = files
            .iter()
            .flat_map(|&file| self.text_hits(file, &words, &hits))
            .collect();
        hits.extend(in_text);
        hits.extend(self.unwritten_uses(files));
        for hit in &mut hits {
            if let Some(class) = self.language.classify(self.program, self.target, hit) {
                hit.class = class;
            }
        }
        self.doubt_libraries(&mut hits);
        hits.extend(self.unseen_uses(&words, &hits));
        hits.sort_by_key(|hit| (hit.file, hit.span));
        hits
    }

    /// A file's hits that aren't among `in_code`, which is sorted.
    fn text_hits(&self, id: FileId, words: &Words, in_code: &[Hit]) -> Vec<Hit> {
        let file = self.program.file(id);
        let hit = |span, class| Hit {
            file: id,
            span,
            occurrence: None,
            class,
        };
        let mut spans = words.find_in(&file.text).map(Span::from).peekable();
        let path = self.program.path(id);
        if let Some(problem) = &file.problem {
            let is_prose = |&span: &Span| {
                matches!(
                    unparsed::classify(self.program.sources.languages(), path, &file.text, span),
                    Class::Prose(_)
                )
            };
            let first = spans.peek().copied().unwrap_or_default();
            if file.language.is_none() && is_prose(&first) && spans.all(|span| is_prose(&span)) {
                return vec![hit(first, Class::Prose("document"))];
            }
            let reason = format!("the file may use the name, but {problem}");
            return vec![Risk::new(id, first, "unreadable_file", reason).into_hit()];
        }
        let is_covered = |span: Span| {
            let started =
                in_code.partition_point(|hit| (hit.file, hit.span.start) <= (id, span.start));
            started > 0 && in_code[started - 1].file == id && in_code[started - 1].span.covers(span)
        };
        let uncovered: Vec<_> = spans.filter(|&span| !is_covered(span)).collect();
        if file.language.is_none() {
            let classify = |span| match self.is_part_of_file_name(path, &file.text, span) {
                true => hit(span, Class::Prose("document")),
                false => hit(
                    span,
                    unparsed::classify(self.program.sources.languages(), path, &file.text, span),
                ),
            };
            return uncovered.into_iter().map(classify).collect();
        }
        let views = self.program.code_in(self.language, &[id]);
        let names = views
            .iter()
            .flat_map(|&view| self.other_names(view, &uncovered));
        let names: Vec<_> = names.collect();
        let classify = |span: Span| match names.iter().any(|name| name.covers(span)) {
            true => hit(span, Class::Other),
            false => hit(span, self.classify_uncovered(id, &views, span)),
        };
        uncovered.into_iter().map(classify).collect()
    }

    /// Whether a hit is like `log` in `cat build.log`, where the target is a module's. Settings
    /// reach such a name only by way of its module, so the file must name none that has it.
    fn is_part_of_file_name(&self, path: &str, text: &str, hit: Span) -> bool {
        let (program, language) = (self.program, self.language);
        let is_named = |word: &String| has_word(text, word);
        let is_module = |stem: &str| {
            let mut parts = program
                .sources
                .ids()
                .filter(|&it| program.sources.is_in(it, language))
                .flat_map(|it| program.path(it).split(['/', '.']));
            parts.any(|it| it == stem)
        };
        language.typing() == Typing::Dynamic
            && program.scope_kind(self.target) == ScopeKind::Module
            && unparsed::file_stem_before(path, text, hit).is_some_and(|stem| !is_module(stem))
            && !self.module_words().iter().any(is_named)
    }

    /// Other names of which a hit is only a part or a spelling: `$count`, `#count`.
    fn other_names(&self, file: FileId, hits: &[Span]) -> Vec<Span> {
        let facts = self.program.facts(file);
        let spans = facts
            .decls
            .iter()
            .map(|d| d.span)
            .chain(facts.refs.iter().map(|r| r.span));
        let holds_hit = |span: &Span| {
            let first = hits.partition_point(|hit| hit.start < span.start);
            // A language may take two Unicode spellings of a name for one.
            let is_respelling =
                |hit| *span == hit && !span.of(&self.program.file(file).text).is_ascii();
            hits.get(first)
                .is_some_and(|&hit| span.covers(hit) && !is_respelling(hit))
        };
        spans
            .filter(|_| !hits.is_empty())
            .filter(holds_hit)
            .collect()
    }

    fn classify_uncovered(&self, file: FileId, views: &[FileId], span: Span) -> Class {
        let text_in = |file: FileId| Some((file, self.program.facts(file).text_at(span.start)?));
        if let Some((file, text)) = views.iter().copied().chain([file]).find_map(text_in) {
            return self.classify_text(file, text, span);
        }
        let word = span.of(&self.program.file(file).text);
        let is_in_scope =
            views.contains(&file) || self.program.language(file).descriptor().has_regions;
        if !is_in_scope || self.language.descriptor().is_keyword(word) {
            return Class::Other;
        }
        let reason = "recut doesn't model the syntax around this name".to_owned();
        Class::Unknown(Unknown::at_name("unknown_syntax", reason))
    }

    fn raise_questions(&self, hits: &[Hit]) {
        let is_asked = |hit: &&Hit| matches!(&hit.class, Class::Unknown(u) if u.askable && u.kind != "unknown_base");
        let unknowns = hits
            .iter()
            .filter(is_asked)
            .map(|hit| (hit.file, hit.span.start));
        let bases = self.related.opaque_bases.iter().filter_map(|base| {
            let facts = self.program.facts(base.file);
            Some((base.file, facts[facts.head(base.id)?].span.start))
        });
        unknowns
            .chain(bases)
            .for_each(|(file, offset)| self.program.wonder(file, offset));
    }
}
