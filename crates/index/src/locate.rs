//! From the user's spelling of a symbol to its declaration.

use recut_model::{Place, Refusal, Status};

use crate::facts::{DeclId, Kind, ScopeKind, implicit};
use crate::sources::Words;
use crate::{DeclRef, FileId, Meaning, Program, RefRef, SymbolId, Unreadable};

const MAX_CANDIDATES: usize = 50;

fn not_found(reason: String, next: &str) -> Refusal {
    Refusal::new(Status::NotFound, reason, next)
}

impl Program<'_> {
    /// The id that names this declaration and no other.
    pub fn symbol_id(&self, decl: DeclRef) -> String {
        let (file, own) = (self.file(decl.file), self.decl(decl));
        let line = file.line(own.span.start);
        let id = format!("{}#{}@{line}", self.path(decl.file), own.name);
        let earlier = |&other: &DeclId| {
            let span = file.facts[other].span;
            span.start < own.span.start && file.line(span.start) == line
        };
        if file.facts.named(&own.name).iter().any(earlier) {
            return format!("{id}:{}", file.lines().column(&file.text, own.span.start));
        }
        id
    }

    /// The one symbol in the repository that `symbol` names.
    pub fn locate(&self, symbol: &str) -> Result<DeclRef, Refusal> {
        let mut symbols = self.symbols_named(symbol)?;
        if let [only] = symbols[..] {
            return Ok(only);
        }
        let reason = format!("`{symbol}` could be any of {} symbols", symbols.len());
        let mut refusal = not_found(reason, "Repeat the request with one of the candidates.");
        symbols.truncate(MAX_CANDIDATES);
        refusal.candidates = symbols.into_iter().map(|d| self.symbol_id(d)).collect();
        Err(refusal)
    }

    /// The symbols that `symbol` may name, of which there is at least one.
    pub fn symbols_named(&self, symbol: &str) -> Result<Vec<DeclRef>, Refusal> {
        let id = SymbolId::parse(symbol);
        let found = match id.path {
            Some(path) => {
                let file = self.readable_file(path)?;
                match self.locate_in(file, &id)? {
                    none if none.is_empty() => {
                        let inner = self.sources.regions(file).skip(1);
                        let found = inner.map(|region| self.locate_in(region, &id));
                        found.collect::<Result<Vec<_>, _>>()?.concat()
                    }
                    own => own,
                }
            }
            None => {
                let (files, name) = (self.files_naming(&id), id.name.unwrap_or_default());
                match self.declared_as(&files, name) {
                    none if none.is_empty() => {
                        let inner = files
                            .iter()
                            .flat_map(|&it| self.sources.regions(it).skip(1));
                        self.declared_as(&inner.collect::<Vec<_>>(), name)
                    }
                    own => own,
                }
            }
        };
        match self.distinct_symbols(found) {
            none if none.is_empty() => Err(self.nothing_named(symbol, &id)),
            symbols => Ok(symbols),
        }
    }

    /// The file at a path that the user gave, if it has facts.
    pub fn readable_file(&self, path: &str) -> Result<FileId, Refusal> {
        let root = self.sources.root();
        let relative = std::path::Path::new(path).strip_prefix(root).ok();
        let relative = relative.and_then(|path| path.to_str()).unwrap_or(path);
        let Some(id) = self.sources.find(relative.trim_start_matches("./")) else {
            let reason = format!("there is no file {path} in {}", root.display());
            let next = "Give the path from the repository's root. Ignored files aren't searched.";
            return Err(not_found(reason, next));
        };
        let file = self.sources.first_file(id);
        let Some(problem) = &file.problem else {
            return file.language.map(|_| id).ok_or_else(|| {
                let reason = format!("recut doesn't know the language of {path}");
                Refusal::new(
                    Status::NotSupported,
                    reason,
                    "Name a symbol in a source file.",
                )
            });
        };
        let (status, line) = match problem {
            Unreadable::TooLarge => (Status::FileTooLarge, None),
            Unreadable::Syntax { offset, .. } => (Status::Blocked, Some(file.line(*offset))),
            _ => (Status::Blocked, None),
        };
        let reason = format!("{path} can't be analysed: {problem}");
        let next = match status {
            Status::FileTooLarge => "Split the file, or make the change by hand.",
            _ => "Mend the file, then try again.",
        };
        Err(Refusal::new(status, reason, next).at(Place {
            file: self.path(id).to_owned(),
            line,
            note: problem.to_string(),
        }))
    }

    fn files_naming(&self, id: &SymbolId) -> Vec<FileId> {
        let name = id.name.and_then(|name| name.rsplit(['.', ':']).next());
        let words = Words::new(name.as_slice(), true);
        let mut files = self.sources.with_words(None, &words);
        files.retain(|&file| self.sources.language(file).is_some());
        self.sources.preload(&files);
        files
    }

    /// The declarations of `Owner.name` in these files.
    fn declared_as(&self, files: &[FileId], qualified: &str) -> Vec<DeclRef> {
        let mut found = Vec::new();
        for &file in files {
            let ignores_case = self
                .file(file)
                .language
                .is_some_and(|l| l.descriptor().ignores_case);
            let qualified = if ignores_case {
                qualified.to_lowercase()
            } else {
                qualified.to_owned()
            };
            let qualified = qualified.replace("::", ".");
            let mut parts = qualified.rsplit('.');
            let (facts, name) = (self.facts(file), parts.next().unwrap_or_default());
            // A constructor that is written with this keyword has no name of its own.
            let is_constructor = name == "constructor" && facts.named(name).is_empty();
            let named = facts.named(if is_constructor {
                implicit::CONSTRUCT
            } else {
                name
            });
            let decls = named.iter().map(|&id| DeclRef::new(file, id));
            let written = decls.filter(|&decl| is_constructor || !self.decl(decl).span.is_empty());
            found.extend(written.filter(|&decl| self.is_inside(decl, parts.clone())));
        }
        found
    }

    /// Whether `owners`, innermost first, name what the declaration is inside.
    fn is_inside<'a>(&self, decl: DeclRef, mut owners: impl Iterator<Item = &'a str>) -> bool {
        let facts = self.facts(decl.file);
        let scopes = facts.scope_chain(facts[decl.id].scope);
        let mut around = scopes.filter_map(|scope| facts[scope].owner).map(|id| {
            let extended = facts
                .head(facts[id].value)
                .filter(|_| facts[id].kind == Kind::Extension);
            extended.map_or(&facts[id].name, |head| &facts[head].name)
        });
        owners.all(|owner| around.any(|name| name == owner))
    }

    fn locate_in(&self, id: FileId, symbol: &SymbolId) -> Result<Vec<DeclRef>, Refusal> {
        let file = self.file(id);
        let named = symbol.name.map(|name| self.declared_as(&[id], name));
        let Some(line) = symbol.line else {
            return Ok(named.unwrap_or_default());
        };
        let covers_column = |span: recut_model::Span| {
            let column = |offset| file.lines().column(&file.text, offset);
            symbol
                .column
                .is_none_or(|at| (column(span.start)..=column(span.end)).contains(&at))
        };
        let is_there = |span: recut_model::Span| {
            !span.is_empty() && file.line(span.start) == line && covers_column(span)
        };
        let decls =
            named.unwrap_or_else(|| file.facts.decl_ids().map(|d| DeclRef::new(id, d)).collect());
        let first_of = |test: &dyn Fn(DeclRef) -> bool| {
            let passing = decls.iter().copied().filter(|&decl| test(decl));
            passing.min_by_key(|&decl| (self.decl(decl).span.start, self.rank(decl) != Rank::Local))
        };
        if let Some(decl) = first_of(&|decl| is_there(self.decl(decl).span)) {
            return Ok(vec![decl]);
        }
        let refs = file
            .facts
            .ref_ids()
            .filter(|&r| is_there(file.facts[r].span));
        let mut refs = refs.filter(|&r| symbol.name.is_none_or(|name| file.facts[r].name == name));
        if let Some(reference) = refs.next() {
            let offset = file.facts[reference].span.start;
            return self.used_at(id, offset, self.meaning(RefRef::new(id, reference)));
        }
        // Some tools give the position of a declaration's first modifier or decorator.
        let heads_line = |decl| {
            let own = self.decl(decl);
            symbol.name.is_some()
                && (file.line(own.extent.start)..=file.line(own.span.start)).contains(&line)
        };
        Ok(first_of(&heads_line).into_iter().collect())
    }

    fn used_at(
        &self,
        file: FileId,
        offset: u32,
        meaning: Meaning,
    ) -> Result<Vec<DeclRef>, Refusal> {
        let (status, reason) = match meaning.decls.first() {
            Some(&decl) if meaning.doubt.is_none() => return Ok(vec![decl]),
            _ if meaning.outside => (
                Status::Blocked,
                "this name is declared outside the repository",
            ),
            _ => (
                Status::NotFound,
                "recut can't tell which declaration this name means",
            ),
        };
        if status == Status::NotFound {
            self.wonder(file, offset);
        }
        let next = "Name a declaration in the repository, as PATH#NAME@LINE.";
        Err(Refusal::new(status, reason, next).at(self.place(file, offset, "the name")))
    }

    fn rank(&self, decl: DeclRef) -> Rank {
        let in_literal = self
            .owner(decl)
            .is_some_and(|o| self.decl(o).kind == Kind::Literal);
        match self.scope_kind(decl) {
            ScopeKind::Local => Rank::Local,
            _ if in_literal => Rank::Key,
            _ => Rank::Declared,
        }
    }

    /// One declaration for each symbol, of those of the first rank that has any.
    fn distinct_symbols(&self, decls: Vec<DeclRef>) -> Vec<DeclRef> {
        if let [only] = decls[..] {
            let is_import = self.decl(only).kind == Kind::Import;
            let origin = self
                .related(only)
                .decls
                .first()
                .copied()
                .filter(|_| is_import);
            return vec![origin.unwrap_or(only)];
        }
        let best = decls.iter().map(|&decl| self.rank(decl)).min();
        let mut symbols: Vec<(DeclRef, Vec<DeclRef>)> = Vec::new();
        for decl in decls
            .into_iter()
            .filter(|&decl| Some(self.rank(decl)) == best)
        {
            let mut family = self.related(decl).decls;
            let own = if self.decl(decl).kind == Kind::Import {
                family.first().copied()
            } else {
                Some(decl)
            };
            let Some(mut first) = own else { continue };
            let shares =
                |known: &[DeclRef], family: &[DeclRef]| known.iter().any(|d| family.contains(d));
            while let Some(at) = symbols
                .iter()
                .rposition(|(_, known)| shares(known, &family))
            {
                let (earlier, known) = symbols.remove(at);
                first = earlier;
                family.extend(known);
            }
            symbols.push((first, family));
        }
        let mut symbols: Vec<_> = symbols.into_iter().map(|(decl, _)| decl).collect();
        symbols.sort();
        symbols
    }

    fn nothing_named(&self, symbol: &str, id: &SymbolId) -> Refusal {
        let name = id.name.and_then(|name| name.rsplit(['.', ':']).next());
        let elsewhere = self.declared_as(&self.files_naming(id), name.unwrap_or_default());
        let mut elsewhere = self.distinct_symbols(elsewhere);
        elsewhere.sort_by_key(|decl| Some(self.path(decl.file)) != id.path);
        elsewhere.truncate(MAX_CANDIDATES);
        let mut unread = self.files_naming(id).into_iter();
        let unread = unread.find(|&it| elsewhere.is_empty() && self.file(it).problem.is_some());
        if let Some(file) = unread.filter(|_| id.path.is_none())
            && let Err(refusal) = self.readable_file(self.path(file))
        {
            let reason = format!("no symbol matches `{symbol}`, and {}", refusal.reason);
            return Refusal {
                reason: reason.into(),
                ..refusal
            };
        }
        let next = match elsewhere.is_empty() {
            true => {
                "Check the spelling. A symbol is PATH#NAME@LINE, PATH:LINE:COLUMN or a unique name."
            }
            false => "Repeat the request with one of the candidates.",
        };
        let mut refusal = not_found(format!("no symbol matches `{symbol}`"), next);
        refusal.candidates = elsewhere
            .into_iter()
            .map(|decl| self.symbol_id(decl))
            .collect();
        refusal
    }
}

/// A name without a line means a local or a literal's key only when it can mean nothing else.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Declared,
    Local,
    Key,
}
