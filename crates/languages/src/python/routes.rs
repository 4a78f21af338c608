//! How a parameter or a record's field may be given by name, other than by a keyword in plain sight.

use std::rc::Rc;

use recut_index::facts::{CallId, Flags, Kind, Name, Space};
use recut_index::{DeclRef, Doubt, FileId, InFile, Program, RefRef};
use recut_model::Span;

use super::names::is_constructor;
use super::notes::{Notes, RECORD, Spread, is_dunder};
use super::{Python, keywords};

#[derive(Default)]
pub struct Routes {
    /// The names that calls go by: the function's, and those of functions that pass keywords on.
    pub callees: Vec<Name>,
    /// The `**` arguments whose keys aren't known and may reach it.
    pub spreads: Vec<(FileId, Span)>,
    /// Where its function is used as a value, and so may be called under another name.
    pub escapes: Vec<RefRef>,
    /// Its function is a lambda, a constructor or the like, which any call may run.
    pub is_anonymous: bool,
}

impl Routes {
    pub fn to(program: &Program, target: DeclRef) -> Rc<Self> {
        let find = || Self::find(program, target);
        program
            .memo(&format!("{target:?}"), find)
            .unwrap_or_default()
    }

    fn find(program: &Program, target: DeclRef) -> Self {
        let mut routes = Self::default();
        let is_named = program.decl(target).is(Flags::NAMED | RECORD);
        let Some(owner) = program.owner(target).filter(|_| is_named) else {
            return routes;
        };
        routes.add_callee(program, owner);
        routes.escapes = escapes(program, owner);
        let (mut files, mut searched) = (vec![target.file], 0);
        let mut read = 0;
        while read < files.len() || searched < routes.callees.len() {
            if let Some(word) = routes.callees.get(searched) {
                let spreading = program.files_with(&Python, word);
                let is_new =
                    |it: &&FileId| !files.contains(it) && program.sources.text(**it).contains("**");
                files.extend(spreading.iter().filter(is_new).copied().collect::<Vec<_>>());
                searched += 1;
                continue;
            }
            for spread in &Notes::of(program, files[read]).spreads {
                routes.follow(program, target, files[read], spread);
            }
            read += 1;
        }
        routes
    }

    fn add_callee(&mut self, program: &Program, callee: DeclRef) {
        let own = program.decl(callee);
        self.is_anonymous |= own.name.is_empty() || is_dunder(&own.name) || own.kind.is_type();
        let class = match program.owner_type(callee) {
            _ if own.kind.is_type() => Some(callee),
            class => class.filter(|_| is_dunder(&own.name)),
        };
        let mut named = vec![class.unwrap_or(callee)];
        named.extend(
            class
                .iter()
                .flat_map(|&class| program.subtypes(class).to_vec()),
        );
        for name in named.into_iter().map(|it| &program.decl(it).name) {
            if !name.is_empty() && !self.callees.contains(name) {
                self.callees.push(name.clone());
            }
        }
    }

    fn follow(&mut self, program: &Program, target: DeclRef, file: FileId, spread: &Spread) {
        let name = &program.decl(target).name;
        let gathered = spread
            .gathered_by
            .and_then(|it| Notes::of(program, file).gathered.get(&it));
        let forwarder = spread
            .gathered_by
            .filter(|_| gathered.is_some_and(|it| it.other_uses <= 0 && !it.keys.contains(name)));
        if !self.reaches(
            program,
            target,
            InFile::new(file, spread.call),
            forwarder.is_none(),
        ) {
            return;
        }
        match forwarder {
            Some(function) => {
                let function = DeclRef::new(file, function);
                self.add_callee(program, function);
                self.escapes.extend(escapes(program, function));
            }
            None => self.spreads.push((file, spread.span)),
        }
    }

    fn reaches(
        &self,
        program: &Program,
        target: DeclRef,
        call: InFile<CallId>,
        is_opaque: bool,
    ) -> bool {
        let (facts, name) = (program.facts(call.file), &program.decl(target).name);
        // A key that is gathered today would clash with the parameter under a new name.
        if is_given(program, call, name) && !(is_opaque && gathers_keywords(program, target)) {
            return false;
        }
        let found = keywords::parameter(program, call, name);
        let is_kin = program.kin_of(target);
        let callee = facts.head(facts[call.id].callee).map(|id| &facts[id].name);
        let may_be_called = callee.is_some_and(|name| self.callees.contains(name))
            || (is_opaque && self.escapes.iter().any(|it| it.file == call.file));
        found.declarations().any(is_kin)
            || (found.doubt == Some(Doubt::Unresolved) && may_be_called)
    }
}

fn gathers_keywords(program: &Program, parameter: DeclRef) -> bool {
    let gathered = &Notes::of(program, parameter.file).gathered;
    (program.owner(parameter)).is_some_and(|function| gathered.contains_key(&function.id))
}

/// Whether a call gives the parameter a value of its own, so that no `**` argument can.
fn is_given(program: &Program, call: InFile<CallId>, name: &str) -> bool {
    let own = &program.facts(call.file)[call.id];
    if own
        .args
        .iter()
        .any(|arg| arg.keyword.as_deref() == Some(name))
    {
        return true;
    }
    let callees = program.eval(call.file, own.callee);
    let [callee] = callees.values() else {
        return false;
    };
    let signatures = program.signatures(callee, call.file).unwrap_or_default();
    signatures.iter().any(|signature| {
        let mut given =
            (0..own.args.len()).filter_map(|at| program.parameter_for(signature, own, at));
        given.any(|param| program.decl(param).name == name)
    })
}

/// The places where a function is named without being called.
pub fn escapes(program: &Program, function: DeclRef) -> Vec<RefRef> {
    let own = program.decl(function);
    if !own.kind.is_function() || own.name.is_empty() || is_constructor(&own.name) {
        return Vec::new();
    }
    let family = program.related(function).decls;
    let files = program.files_with(&Python, &own.name);
    program.sources.preload(&files);
    let mut found = Vec::new();
    for &file in files.iter() {
        let facts = program.facts(file);
        let is_imported = |id| {
            let mut imports = facts.decls.iter().filter(|it| it.kind == Kind::Import);
            imports.any(|import| facts.head(import.value) == Some(id))
        };
        let is_value = |&id: &_| {
            let used: &recut_index::facts::Ref = &facts[id];
            used.name == own.name
                && used.call.is_none()
                && !used.space.contains(Space::TYPE)
                && !is_imported(id)
        };
        let values = facts
            .ref_ids()
            .filter(is_value)
            .map(|id| RefRef::new(file, id));
        found.extend(values.filter(|&it| {
            let meaning = program.meaning(it);
            let is_kin = |decl| {
                program
                    .related(decl)
                    .decls
                    .iter()
                    .any(|it| family.contains(it))
            };
            meaning.decls.iter().copied().any(is_kin)
                || (meaning.doubt.is_some() && own.kind == Kind::Method)
        }));
    }
    found
}
