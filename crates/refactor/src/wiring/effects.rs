//! Whether loading code does anything that the rest of the program could notice.
//!
//! It follows calls into the repository, and takes any mention of a function by running code for a
//! call. An outside function acts if its result is discarded, or if its description says so.

use recut_index::facts::{Flags, Kind, RefKind, ScopeKind};
use recut_index::libraries::Fact;
use recut_index::linking::{Item, Mutation, MutationKind};
use recut_index::{DeclRef, FileId, Program, RefRef};
use recut_model::Span;
use rustc_hash::FxHashSet;

use super::{names, subclasses};

/// A longer chain of calls is taken to act.
const MAX_DEPTH: usize = 24;

pub type Spot = (FileId, u32);

/// What some code does when its file loads.
#[derive(Default)]
pub struct Run {
    /// What it does outside itself.
    pub effects: Vec<Spot>,
    /// The top-level names that it may read, each with a reference that does.
    pub reads: Vec<(DeclRef, RefRef)>,
}

struct Walk<'a> {
    program: &'a Program<'a>,
    /// Changes to these declarations are the code's own business.
    is_own: &'a dyn Fn(DeclRef) -> bool,
    seen: FxHashSet<(FileId, Span, bool)>,
    run: Run,
}

/// How a stretch of code comes to run.
#[derive(Clone, Copy)]
struct Entered {
    /// It is top-level code, whose functions aren't run by being declared.
    is_loading: bool,
    calls: bool,
    /// Its parameters or its receiver may be someone else's state.
    has_state: bool,
    depth: usize,
}

pub fn of_items<'i>(
    program: &Program,
    file: FileId,
    items: impl IntoIterator<Item = &'i Item>,
    is_own: &dyn Fn(DeclRef) -> bool,
) -> Run {
    let mut walk = Walk {
        program,
        is_own,
        seen: FxHashSet::default(),
        run: Run::default(),
    };
    for item in items {
        let entered = Entered {
            is_loading: true,
            calls: item.runs,
            has_state: false,
            depth: 0,
        };
        walk.code(file, item.span, entered);
    }
    walk.run
}

struct FileEffect(Option<Spot>);

/// The first effect of a file's own top level, leaving out what it imports.
pub fn of_file(program: &Program, file: FileId) -> Option<Spot> {
    let find = || {
        if program.linker(file).is_none() {
            // Data has no effects, and a style sheet or a component may.
            return FileEffect((!program.path(file).ends_with(".json")).then_some((file, 0)));
        }
        let top = program.top_level(file);
        let loads_unseen = top.entries.iter().find(|entry| {
            use recut_index::linking::{Imported, Target};
            match entry.target(program) {
                _ if !super::loads::is_loaded(program, file, entry) => false,
                Target::Acting => true,
                Target::Library | Target::Unknown => entry.link.imported == Imported::Nothing,
                Target::Files(_) | Target::Inert => false,
            }
        });
        let unit = |it| program.unit_of(it);
        let is_own = |decl: DeclRef| decl.file == file || unit(decl.file) == unit(file);
        let unreadable = program.file(file).problem.as_ref().map(|_| (file, 0));
        let listed = || {
            let mut classes = program.top_level_decls(file);
            let class = classes.find(|&it| !subclasses::listings(program, it).is_empty());
            class.map(|it| (file, program.decl(it).span.start))
        };
        let effect = unreadable.or(loads_unseen.map(|entry| (file, entry.span.start)));
        let effect = effect.or_else(listed);
        FileEffect(effect.or_else(|| {
            of_items(
                program,
                file,
                top.items
                    .iter()
                    .filter(|it| top.as_program != Some(it.span)),
                &is_own,
            )
            .effects
            .first()
            .copied()
        }))
    };
    program.memo(program.path(file), find)?.0
}

impl Walk<'_> {
    fn acts(&mut self, file: FileId, span: Span) {
        self.run.effects.push((file, span.start));
    }

    fn code(&mut self, file: FileId, span: Span, entered: Entered) {
        if entered.depth > MAX_DEPTH {
            return self.acts(file, span);
        }
        if !self.seen.insert((file, span, entered.has_state)) {
            return;
        }
        let top = self.program.top_level(file);
        let deferred: Vec<_> = top
            .deferred
            .iter()
            .filter(|it| entered.is_loading && span.covers(**it))
            .collect();
        let runs = |at: Span| span.covers(at) && !deferred.iter().any(|it| it.covers(at));
        for mutation in top.mutations.iter().filter(|it| runs(it.root)) {
            if self.is_effect(file, mutation, entered) {
                self.acts(file, mutation.root);
            }
        }
        for reference in names::within(self.program, file, span) {
            if runs(self.program.reference(reference).span)
                && !names::is_type_use(self.program, reference)
            {
                self.reference(reference, entered);
            }
        }
    }

    fn is_effect(&self, file: FileId, mutation: &Mutation, entered: Entered) -> bool {
        let program = self.program;
        let found = names::at(program, file, mutation.root);
        let ends = names::ends(program, &found);
        if ends.is_empty() {
            return found.exists() || entered.is_loading || entered.has_state;
        }
        ends.iter().any(|&decl| {
            let own = program.decl(decl);
            match mutation.kind {
                MutationKind::Calls => {
                    names::is_import(program, decl)
                        || (entered.is_loading && own.kind == Kind::Variable)
                }
                _ if !names::is_top_level(program, decl) => {
                    own.kind == Kind::Parameter
                        && entered.has_state
                        && mutation.kind != MutationKind::Rebinds
                }
                _ if names::is_import(program, decl) || !(self.is_own)(decl) => true,
                // A variable that a call made, or that is an alias, may stand for anything.
                MutationKind::Changes => own.kind == Kind::Variable && self.is_borrowed(decl),
                MutationKind::Rebinds | MutationKind::Sets(_) => false,
            }
        })
    }

    fn is_borrowed(&self, variable: DeclRef) -> bool {
        use recut_index::facts::Expr;
        let (facts, own) = (
            self.program.facts(variable.file),
            self.program.decl(variable),
        );
        match facts[own.value] {
            Expr::Call(call) => facts.head(facts[call].callee).is_none_or(|callee| {
                let found = self.program.find(variable.with(callee));
                found.decls.is_empty()
                    || found
                        .declarations()
                        .any(|it| self.program.sources.in_repository(it.file))
            }),
            Expr::Ref(_) => true,
            _ => false,
        }
    }

    fn reference(&mut self, reference: RefRef, entered: Entered) {
        let (program, own) = (self.program, self.program.reference(reference));
        let ends = names::of_reference(program, reference);
        let top_level = ends.iter().filter(|&&it| names::is_top_level(program, it));
        self.run
            .reads
            .extend(top_level.map(|&decl| (decl, reference)));
        if !entered.calls {
            return;
        }
        let facts = program.facts(reference.file);
        let root = names::root(facts, reference.id).map(|id| reference.with(id));
        let is_member = matches!(own.kind, RefKind::Member(_));
        let on_state = is_member && root.is_some_and(|it| self.is_state(it));
        if ends.is_empty() {
            let libraries = program.libraries(program.language(reference.file));
            let is_outside = root.is_some_and(|it| {
                names::of_reference(program, it)
                    .iter()
                    .all(|&d| names::is_import(program, d))
            });
            let module = root.map_or("", |it| &program.reference(it).name);
            let acts = |name| libraries.says_of_call(Fact::Acts, module, name);
            let mutates = || own.call.is_some() && libraries.says(Fact::Mutates, &own.name);
            let is_decorator = entered.is_loading && root.is_some_and(|it| self.is_decorator(it));
            // `@render.register` adds to a function that is declared elsewhere.
            let is_foreign =
                |it: DeclRef| program.decl(it).kind == Kind::Function && !(self.is_own)(it);
            let extends = is_decorator
                && is_member
                && root
                    .is_some_and(|it| names::of_reference(program, it).into_iter().any(is_foreign));
            if extends
                || (is_outside && (acts(&own.name) || (own.call.is_some() && acts(module))))
                || (on_state && (is_decorator || mutates()))
            {
                self.acts(reference.file, own.span);
            }
        }
        let arguments = own.call.iter().flat_map(|&call| &facts[call].args);
        let mut given = arguments.flat_map(|it| names::within(program, reference.file, it.span));
        let inner = Entered {
            is_loading: false,
            calls: true,
            has_state: on_state
                || given.any(|it| self.is_state(it))
                || (entered.has_state && own.call.is_some()),
            depth: entered.depth + 1,
        };
        for decl in ends {
            self.callee(decl, own.call.is_some(), inner);
        }
    }

    fn is_decorator(&self, root: RefRef) -> bool {
        let mut decorations = self.program.facts(root.file).decorations.iter();
        decorations.any(|it| names::within(self.program, root.file, it.span).first() == Some(&root))
    }

    fn is_state(&self, reference: RefRef) -> bool {
        names::of_reference(self.program, reference)
            .into_iter()
            .any(|decl| {
                self.program.decl(decl).kind == Kind::Variable
                    && !names::is_import(self.program, decl)
                    && names::is_top_level(self.program, decl)
                    && !(self.is_own)(decl)
            })
    }

    fn callee(&mut self, decl: DeclRef, is_called: bool, entered: Entered) {
        let (program, own) = (self.program, self.program.decl(decl));
        let top = program.top_level(decl.file);
        match own.kind {
            _ if program.scope_kind(decl) == ScopeKind::Local => {}
            Kind::Function => self.code(decl.file, own.extent, entered),
            Kind::Method if is_called || own.is(Flags::STATIC) => {
                self.code(decl.file, own.extent, entered)
            }
            Kind::Variable if is_called => {
                let span = top.item_at(own.span).map_or(own.extent, |item| item.span);
                self.code(decl.file, span, entered);
            }
            Kind::Class => self.class(decl, is_called, entered),
            _ => {}
        }
    }

    /// A class runs its constructors when it is called, and its hooks when it is a base.
    fn class(&mut self, class: DeclRef, is_called: bool, entered: Entered) {
        let program = self.program;
        let Some(conventions) = program.linker(class.file).map(|it| it.conventions()) else {
            return;
        };
        let (facts, own) = (program.facts(class.file), program.decl(class));
        if !self.seen.insert((class.file, own.span, is_called)) {
            return;
        }
        let head_end = program
            .top_level(class.file)
            .deferred
            .iter()
            .filter(|it| own.extent.covers(**it))
            .map(|it| it.start)
            .min();
        let head = Span::new(
            own.span.end,
            head_end.unwrap_or(own.extent.end).max(own.span.end),
        );
        let is_metaclass = own
            .bases
            .iter()
            .filter_map(|&it| facts.head(it))
            .any(|it| facts[it].name == "type" || facts[it].name.ends_with("Meta"));
        let constructors = conventions
            .constructors
            .iter()
            .filter(|_| is_called || is_metaclass);
        for name in constructors.chain(conventions.subclass_hooks) {
            let members = facts
                .decl_ids()
                .filter(|&id| Some(facts[id].scope) == own.body && facts[id].name == *name);
            for member in members {
                // A hook's `cls` reaches what the base class holds.
                let has_state = entered.has_state || !is_called;
                self.code(
                    class.file,
                    facts[member].extent,
                    Entered {
                        has_state,
                        ..entered
                    },
                );
            }
        }
        let mentioned = names::within(program, class.file, head).into_iter();
        let mentioned = mentioned.filter(|&it| {
            program.reference(it).scope == own.scope
                || own
                    .bases
                    .iter()
                    .any(|&base| facts.head(base) == Some(it.id))
        });
        for base in mentioned.flat_map(|it| names::of_reference(program, it)) {
            if program.decl(base).kind == Kind::Class {
                self.class(base, is_called, entered);
            }
        }
    }
}
