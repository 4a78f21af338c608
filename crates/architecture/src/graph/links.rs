//! What one file depends on: its imports, and the names that it uses without one.

use recut_index::facts::{DeclId, Expr, ImportId, Kind, RefId, RefKind, ScopeKind, Space};
use recut_index::{DeclRef, Facts, FileId, Module, Program, RefRef, Typing, Value, paths};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{EdgeKind, package_of};

#[derive(Clone, Copy)]
pub enum Target<'s> {
    File(FileId),
    /// A file of a package that is imported as a whole.
    InPackage(FileId),
    Outside(&'s str),
    Unresolved(&'s str),
}

pub struct Link<'s> {
    pub target: Target<'s>,
    pub offset: u32,
    pub kind: EdgeKind,
}

/// An imported module that lists no files. The names taken from it say which of them are needed.
struct Package {
    module: Module,
    import: ImportId,
    is_used: bool,
}

/// The declarations that other files may name without an import, by name.
#[derive(Default)]
pub struct Declared<'s>(FxHashMap<&'s str, Vec<DeclRef>>);

impl<'s> Declared<'s> {
    pub fn of(program: &Program<'s>, files: &[FileId]) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let is_static = |file: &&FileId| program.language(**file).typing() == Typing::Static;
        for &file in files.iter().filter(is_static) {
            let facts = program.facts(file);
            for id in facts.decl_ids() {
                if facts[facts[id].scope].kind != ScopeKind::Local {
                    by_name
                        .entry(facts[id].name.as_str())
                        .or_default()
                        .push(DeclRef::new(file, id));
                }
            }
        }
        Self(by_name)
    }
}

pub struct Links<'p, 's> {
    program: &'p Program<'s>,
    file: FileId,
    facts: &'s Facts,
    /// The names that each import takes, as in `from a import b, c`.
    taken: FxHashMap<ImportId, Vec<RefId>>,
    packages: Vec<Package>,
    found: Vec<Link<'s>>,
}

impl<'p, 's> Links<'p, 's> {
    pub fn of(program: &'p Program<'s>, declared: &Declared, file: FileId) -> Vec<Link<'s>> {
        let facts = program.facts(file);
        let mut links = Self {
            program,
            file,
            facts,
            taken: FxHashMap::default(),
            packages: Vec::new(),
            found: Vec::new(),
        };
        for id in facts.ref_ids() {
            if let RefKind::Member(receiver) = facts[id].kind
                && let Expr::Module(import) = facts[receiver]
            {
                links.taken.entry(import).or_default().push(id);
            }
        }
        for import in (0..facts.imports.len() as u32).map(ImportId) {
            if links.is_written(import) {
                links.import(import);
            }
        }
        if program.language(file).typing() == Typing::Static {
            links.references(declared);
            links.unused_packages();
        }
        links.found
    }

    /// Not the file's own module, nor the `a` that `import a.b` binds on the way.
    fn is_written(&self, id: ImportId) -> bool {
        let own = &self.facts[id];
        let is_within = |other: &recut_index::facts::Import| {
            other.span.start == own.span.start && other.span.end > own.span.end
        };
        !own.specifier.is_empty() && !self.facts.imports.iter().any(is_within)
    }

    fn add(&mut self, target: Target<'s>, offset: u32, kind: EdgeKind) {
        self.found.push(Link {
            target,
            offset,
            kind,
        });
    }

    fn import(&mut self, id: ImportId) {
        let import = &self.facts[id];
        let (offset, kind) = (import.span.start, self.kind(id));
        for value in self.program.module(self.file, id).values() {
            match value {
                Value::Module(module) => self.module(id, module, kind),
                Value::Outside(_) => self.add(Target::Outside(&import.specifier), offset, kind),
                Value::Unknown => self.add(Target::Unresolved(&import.specifier), offset, kind),
                _ => {}
            }
        }
    }

    fn module(&mut self, import: ImportId, module: &Module, kind: EdgeKind) {
        let offset = self.facts[import].span.start;
        let taken = self.taken.get(&import).cloned().unwrap_or_default();
        let submodules = taken.iter().filter(|&&name| self.submodule(name, kind));
        if submodules.count() == taken.len() && !taken.is_empty() {
            return;
        }
        for scope in module.scopes.iter() {
            self.add(Target::File(scope.file), offset, kind);
        }
        if module.scopes.is_empty() {
            self.packages.push(Package {
                module: module.clone(),
                import,
                is_used: false,
            });
        }
    }

    /// Links to the module that an imported name is, if it is one: `from package import module`.
    fn submodule(&mut self, name: RefId, kind: EdgeKind) -> bool {
        let reference = RefRef::new(self.file, name);
        let found = self.program.find(reference);
        // A package may import its own submodule, which makes that a declaration too.
        let is_import = |(decl, _): &(DeclRef, _)| self.program.decl(*decl).kind == Kind::Import;
        if !found.decls.iter().all(is_import) {
            return false;
        }
        // Evaluating a variable that is passed on would only show that it is no submodule.
        let ends = self.program.meaning(reference).decls;
        if (ends.iter()).any(|&decl| self.program.decl(decl).kind == Kind::Variable) {
            return false;
        }
        let holders = found.decls.iter().map(|(decl, _)| decl.file);
        let holders: Vec<_> = holders.map(|file| self.program.path(file)).collect();
        let is_below = |module: &Module| {
            let expected = |holder| format!("{}/{}", package_of(holder), self.facts[name].name);
            let is_packages_own = |holder: &&str| {
                let word = self.program.language(self.file).module_word(holder);
                paths::file_name(package_of(holder)) == word
            };
            (holders.iter()).all(|at| module.key == expected(at) && is_packages_own(at))
        };
        let values = self.program.type_of(&found);
        let [Value::Module(module)] = values.values() else {
            return false;
        };
        if !is_below(module) {
            return false;
        }
        for scope in module.scopes.iter() {
            self.add(Target::File(scope.file), self.facts[name].span.start, kind);
        }
        true
    }

    fn kind(&self, id: ImportId) -> EdgeKind {
        match &self.facts[id] {
            import if import.type_only || self.brings_only_types(id) => EdgeKind::TypeOnly,
            import if import.lazy => EdgeKind::Lazy,
            _ => EdgeKind::Runtime,
        }
    }

    /// Where types are optional they are erased, and with them an import that serves only them.
    fn brings_only_types(&self, id: ImportId) -> bool {
        let is_type = |&name: &RefId| {
            let binding = self.binding(name);
            binding.is_some_and(|decl| self.is_used_as_type_alone(decl)) || self.means_type(name)
        };
        self.program.language(self.file).typing() == Typing::Dynamic
            && (self.taken.get(&id)).is_some_and(|names| names.iter().all(is_type))
    }

    fn binding(&self, name: RefId) -> Option<DeclId> {
        self.facts.decl_ids().find(|&id| {
            let decl = &self.facts[id];
            decl.kind == Kind::Import && self.facts[decl.value] == Expr::Ref(name)
        })
    }

    fn is_used_as_type_alone(&self, binding: DeclId) -> bool {
        let name = &self.facts[binding].name;
        let uses = self.facts.refs.iter();
        let mut uses = uses
            .filter(|one| one.kind == RefKind::Name && one.name == name)
            .peekable();
        uses.peek().is_some() && uses.all(|one| one.space == Space::TYPE)
    }

    fn means_type(&self, name: RefId) -> bool {
        let meaning = self.program.meaning(RefRef::new(self.file, name));
        let is_type = |&decl: &DeclRef| self.program.decl(decl).space == Space::TYPE;
        !meaning.decls.is_empty() && meaning.decls.iter().all(is_type)
    }

    fn references(&mut self, declared: &Declared) {
        let mut reached = FxHashSet::from_iter([self.file]);
        // Resolving is the costly part, and most names have no declaration that would be an edge.
        let mut candidates: FxHashMap<&str, Vec<FileId>> = FxHashMap::default();
        for id in self.facts.ref_ids() {
            let name = self.facts[id].name.as_str();
            let files = candidates.entry(name).or_insert_with(|| {
                let namesakes = declared.0.get(name).into_iter().flatten();
                let usable = namesakes.filter(|&&decl| self.is_dependency(decl));
                usable.map(|decl| decl.file).collect()
            });
            if files.iter().all(|file| reached.contains(file)) {
                continue;
            }
            let reference = RefRef::new(self.file, id);
            for (decl, _) in self.program.find(reference).decls {
                if !reached.contains(&decl.file) && self.is_dependency(decl) {
                    reached.insert(decl.file);
                    self.reference(reference, decl);
                }
            }
        }
    }

    /// A member of another package's type is reached through a value, which may have come by way
    /// of any number of packages. A namespace is only a step on a path.
    fn is_dependency(&self, decl: DeclRef) -> bool {
        let program = self.program;
        let is_namespace = |decl| program.decl(decl).kind == Kind::Namespace;
        let package = |file| package_of(program.path(file));
        program.sources.in_repository(decl.file)
            && !is_namespace(decl)
            && (program.owner(decl).is_none_or(is_namespace)
                || package(decl.file) == package(self.file))
    }

    fn reference(&mut self, reference: RefRef, decl: DeclRef) {
        let program = self.program;
        let holds = |package: &&mut Package| {
            let module = Value::Module(package.module.clone());
            let found = program.member_of(&module, program.query(reference));
            found.decls.iter().any(|(member, _)| *member == decl)
        };
        match self.packages.iter_mut().find(holds) {
            Some(package) => {
                package.is_used = true;
                let import = package.import;
                let offset = self.facts[import].span.start;
                self.add(Target::InPackage(decl.file), offset, self.kind(import));
            }
            None => {
                let offset = program.reference(reference).span.start;
                self.add(Target::File(decl.file), offset, EdgeKind::Reference);
            }
        }
    }

    /// A package that is imported for its effects alone.
    fn unused_packages(&mut self) {
        let packages = std::mem::take(&mut self.packages);
        for package in packages.iter().filter(|package| !package.is_used) {
            let offset = self.facts[package.import].span.start;
            let (program, top) = (self.program, self.program.top_level(self.file));
            let entry = top.entries.iter().find(|it| it.span.contains(offset));
            let loaded = entry.zip(program.linker(self.file));
            let loaded =
                loaded.map(|(entry, linker)| linker.target(program, self.file, &entry.link));
            for &file in loaded.iter().flat_map(|it| it.files()) {
                self.add(Target::InPackage(file), offset, self.kind(package.import));
            }
        }
    }
}
