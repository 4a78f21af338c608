//! Locals that are assigned from one another, as in `node = node.parent`. Asking for one's value
//! would ask for itself, so their values are grown together until they stop changing.

use recut_index::facts::{DeclId, Expr, ExprId, Facts, Flags, Kind, RefId, RefKind, ScopeKind};
use recut_index::{FileId, InFile, Program, RefRef, Type};
use rustc_hash::FxHashMap;

use super::evaluate;

const MAX_ROUNDS: usize = 6;

/// By a variable's first declaration.
struct Values(FxHashMap<DeclId, Type>);

/// The first declaration of the untyped local that a reference means, if that is what it means.
fn local(facts: &Facts, id: RefId) -> Option<DeclId> {
    let reference = Some(&facts[id]).filter(|it| it.kind == RefKind::Name)?;
    let mut chain = facts.scope_chain(reference.scope);
    let first = chain.find_map(|scope| facts.named_in(scope, &reference.name).next())?;
    let is_plain = |id: DeclId| facts[id].kind == Kind::Variable && !facts[id].is(Flags::TYPED);
    let is_reassigned = |(target, _): &(RefId, ExprId)| {
        facts[*target].kind == RefKind::Name && facts[*target].name == reference.name
    };
    (facts[facts[first].scope].kind == ScopeKind::Local
        && bindings(facts, first).all(is_plain)
        && !facts.assignments.iter().any(is_reassigned))
    .then_some(first)
}

fn bindings(facts: &Facts, first: DeclId) -> impl Iterator<Item = DeclId> {
    facts.named_in(facts[first].scope, &facts[first].name)
}

/// Adds the locals that an expression's value is taken from. Arguments don't count.
fn sources(facts: &Facts, expr: ExprId, found: &mut Vec<DeclId>) {
    match &facts[expr] {
        Expr::Ref(id) => match facts[*id].kind {
            RefKind::Member(of) => sources(facts, of, found),
            _ => found.extend(local(facts, *id).filter(|it| !found.contains(it))),
        },
        Expr::Call(call) => sources(facts, facts[*call].callee, found),
        Expr::Member(of, _) | Expr::Result(of) | Expr::Nth(of, _) | Expr::Element(of) => {
            sources(facts, *of, found);
        }
        Expr::Custom(op, parts) => {
            // The rest follow from these, and walking them too would take exponential time.
            let direct = parts.iter().take(evaluate::direct_operands(*op));
            direct.for_each(|&part| sources(facts, part, found));
        }
        Expr::Union(parts) => parts.iter().for_each(|&part| sources(facts, part, found)),
        _ => {}
    }
}

/// The value of a local that depends on itself. `None` for any other name.
pub fn value(program: &Program, reference: RefRef) -> Option<Type> {
    let facts = program.facts(reference.file);
    let first = local(facts, reference.id)?;
    bindings(facts, first).nth(1)?;
    let key = format!("{:?}", reference.with(first));
    let values = program.memo(&key, || grow(program, reference.with(first)))?;
    values.0.get(&first).cloned()
}

fn grow(program: &Program, first: InFile<DeclId>) -> Values {
    let (facts, mut group) = (program.facts(first.file), Vec::new());
    let (mut next, mut read) = (Some(first.id), 0);
    while let Some(variable) = next {
        bindings(facts, variable).for_each(|id| sources(facts, facts[id].value, &mut group));
        (next, read) = (group.get(read).copied(), read + 1);
    }
    if !group.contains(&first.id) {
        return Values(FxHashMap::default());
    }
    group.sort();
    let mut values = Values(group.iter().map(|&id| (id, Type::default())).collect());
    for _ in 0..MAX_ROUNDS {
        let mut has_grown = false;
        for &variable in &group {
            let round = Round::new(program, first.file, &values);
            let given = bindings(facts, variable).map(|id| round.eval(facts[id].value));
            let given: Type = given.collect();
            let known = values.0.entry(variable).or_default();
            let count = known.values().len();
            known.join(given);
            has_grown |= known.values().len() > count;
        }
        if !has_grown {
            return values;
        }
    }
    (values.0.values_mut()).for_each(|known| known.join(Type::unknown()));
    values
}

/// Evaluates with the values so far, and keeps what it finds from the program's own memory.
struct Round<'a> {
    program: &'a Program<'a>,
    file: FileId,
    values: &'a Values,
    known: std::cell::RefCell<FxHashMap<ExprId, Type>>,
}

impl<'a> Round<'a> {
    fn new(program: &'a Program<'a>, file: FileId, values: &'a Values) -> Self {
        let known = Default::default();
        Self {
            program,
            file,
            values,
            known,
        }
    }

    fn eval(&self, expr: ExprId) -> Type {
        if let Some(known) = self.known.borrow().get(&expr) {
            return known.clone();
        }
        let mut locals = Vec::new();
        sources(self.program.facts(self.file), expr, &mut locals);
        let value = match locals.iter().any(|it| self.values.0.contains_key(it)) {
            true => self.step(expr),
            false => self.program.eval(self.file, expr),
        };
        self.known.borrow_mut().insert(expr, value.clone());
        value
    }

    fn step(&self, expr: ExprId) -> Type {
        let (program, file, facts) = (self.program, self.file, self.program.facts(self.file));
        // What has no value yet gives none.
        let from = |of: &ExprId, then: &dyn Fn(&Type) -> Type| match self.eval(*of) {
            none if none.is_empty() => none,
            some => then(&some),
        };
        match &facts[expr] {
            Expr::Ref(id) => match facts[*id].kind {
                RefKind::Member(of) => from(&of, &|receiver| {
                    let found = program.member(receiver, program.query(RefRef::new(file, *id)));
                    evaluate::widened(program, &found, || receiver.clone())
                }),
                _ => (local(facts, *id).and_then(|it| self.values.0.get(&it).cloned()))
                    .unwrap_or_else(Type::unknown),
            },
            Expr::Call(call) => from(&facts[*call].callee, &|callees| {
                callees.map(|callee| {
                    evaluate::call(program, callee, file, *call)
                        .unwrap_or_else(|| program.common_call(&callee.clone().into(), file, *call))
                })
            }),
            Expr::Member(of, name) => from(of, &|of| program.implied_member(of, name, file)),
            Expr::Result(of) => from(of, &|of| program.declared_result(of, file)),
            Expr::Element(of) => from(of, &|of| program.element(of, file)),
            Expr::Nth(of, position) => self.eval(*of).map(|value| match value {
                recut_index::Value::Tuple(parts) => {
                    (parts.get(*position as usize).cloned()).unwrap_or_else(Type::unknown)
                }
                other => program.element(&other.clone().into(), file),
            }),
            Expr::Union(parts) => parts.iter().map(|&part| self.eval(part)).collect(),
            Expr::Custom(op, operands) => {
                evaluate::operation(program, file, *op, operands, &|it| self.eval(it))
            }
            _ => Type::unknown(),
        }
    }
}
