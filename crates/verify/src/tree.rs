//! A tree in memory, and its files as shapes.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use recut_index::facts::{Kind, ScopeKind};
use recut_index::shape::Shape;
use recut_index::{DeclRef, Facts, File, FileId, Overlay, Program, Sources};
use recut_model::Span;
use rustc_hash::FxHashMap;

/// The files on disk, with others laid over them.
#[derive(Clone)]
pub struct Tree {
    pub sources: Rc<Sources>,
    /// Every path that may not be as it is on disk.
    pub overlay: BTreeMap<String, Option<Arc<str>>>,
    shapes: Rc<Shapes>,
}

type Shapes = RefCell<FxHashMap<(String, Arc<str>), Option<Rc<Shape>>>>;

impl Tree {
    pub fn new(sources: Sources) -> Self {
        Self {
            sources: Rc::new(sources),
            overlay: BTreeMap::new(),
            shapes: Rc::default(),
        }
    }

    pub fn with(&self, changes: &Overlay) -> Self {
        let mut overlay = self.overlay.clone();
        overlay.extend(changes.iter().cloned());
        Self {
            sources: Rc::new(self.sources.with_overlay(changes)),
            overlay,
            shapes: self.shapes.clone(),
        }
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        Some(self.sources.text(self.sources.find(path)?))
    }

    /// `None` for a file that isn't there, isn't code or doesn't parse.
    pub fn shape(&self, path: &str) -> Option<Rc<Shape>> {
        let id = self.sources.find(path)?;
        let (language, file) = (self.sources.language(id)?, self.sources.file(id));
        let read = || {
            let is_readable = file.problem.is_none() && !file.text.starts_with('\0');
            let shape = is_readable.then(|| (language.descriptor().shapes.read)(path, &file.text));
            shape.flatten().map(Rc::new)
        };
        let mut shapes = self.shapes.borrow_mut();
        let key = (path.to_owned(), file.text.clone());
        shapes.entry(key).or_insert_with(read).clone()
    }

    /// The paths whose text differs between the two, in order.
    pub fn differing(&self, other: &Tree) -> Vec<String> {
        let paths: BTreeSet<_> = self.overlay.keys().chain(other.overlay.keys()).collect();
        let differs = |path: &&String| self.text(path) != other.text(path);
        paths.into_iter().filter(differs).cloned().collect()
    }

    /// `program` is this tree's.
    pub fn view<'a>(&self, program: &'a Program<'a>, path: &str) -> Option<View<'a>> {
        Some(View {
            program,
            file: self.sources.find(path)?,
            shape: self.shape(path)?,
        })
    }
}

/// One source file of one tree.
#[derive(Clone)]
pub struct View<'a> {
    pub program: &'a Program<'a>,
    pub file: FileId,
    pub shape: Rc<Shape>,
}

impl<'a> View<'a> {
    pub fn path(&self) -> &'a str {
        self.program.path(self.file)
    }

    pub fn source(&self) -> &'a File {
        self.program.file(self.file)
    }

    /// What its language calls the parts of a shape.
    pub fn kinds(&self) -> &'static recut_index::shape::Shapes {
        &self.program.language(self.file).descriptor().shapes
    }

    pub fn facts(&self) -> &'a Facts {
        self.program.facts(self.file)
    }

    pub fn text(&self, span: Span) -> &'a str {
        span.of(&self.source().text)
    }

    pub fn line(&self, offset: u32) -> u32 {
        self.source().line(offset)
    }

    /// Its functions and whatever else isn't local or imported, each with its qualified name.
    pub fn symbols(&self) -> Vec<(String, DeclRef)> {
        let program = self.program;
        let is_symbol = |decl: &DeclRef| {
            let own = program.decl(*decl);
            let is_local = program.scope_kind(*decl) == ScopeKind::Local;
            !own.name.is_empty()
                && !own.extent.is_empty()
                && !matches!(own.kind, Kind::Import | Kind::Other("export"))
                && (!is_local || recut_refactor::function_of(program, *decl).is_some())
        };
        let decls = self
            .facts()
            .decl_ids()
            .map(|id| DeclRef::new(self.file, id));
        let named = |decl| (qualified(program, decl), decl);
        decls.filter(is_symbol).map(named).collect()
    }
}

/// A name after those of the types and functions around it, as in `Cart.total`.
pub fn qualified(program: &Program, decl: DeclRef) -> String {
    let facts = program.facts(decl.file);
    let owners = std::iter::successors(Some(decl), |&it| {
        let mut scopes = facts.scope_chain(facts[it.id].scope);
        let owner = scopes.find_map(|scope| facts[scope].owner.filter(|&owner| owner != it.id));
        owner.map(|id| it.with(id))
    });
    let name = |it: DeclRef| match facts.head(facts[it.id].value) {
        Some(extended) if facts[it.id].kind == Kind::Extension => facts[extended].name.as_str(),
        _ => facts[it.id].name.as_str(),
    };
    let mut names: Vec<_> = owners.take(MAX_OWNERS).map(name).collect();
    names.retain(|it| !it.is_empty());
    names.reverse();
    names.join(".")
}

const MAX_OWNERS: usize = 16;
