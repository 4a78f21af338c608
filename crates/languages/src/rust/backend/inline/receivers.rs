//! Arguments that the function only borrows, which can mostly be written in place.

use super::*;

/// Whether a use takes a field, or calls a method that borrows it, so that a reference and what it
/// refers to would do alike.
pub fn is_projected(at: &Parsed, used: Syntax) -> bool {
    let program = at.program;
    let by_reference = |call| {
        typing::callee(at, call).is_some_and(|decl| {
            let first = program
                .decl(decl)
                .params
                .first()
                .map(|&id| program.decl(decl.with(id)).extent);
            first.is_some_and(|own| own.of(&program.file(decl.file).text).starts_with('&'))
        })
    };
    used.parent()
        .is_some_and(|outer| outer.kind() == "field_expression")
        && modes::method_call(used).is_none_or(by_reference)
}

/// The `*used` around a use.
pub fn dereference<'t>(at: &Parsed, used: Syntax<'t>) -> Option<Syntax<'t>> {
    used.parent()
        .filter(|outer| outer.kind() == "unary_expression" && at.source(*outer).starts_with('*'))
}

/// An argument without the `&` that lends it.
pub fn lent(argument: Syntax) -> Syntax {
    field(argument, "value")
        .filter(|_| argument.kind() == "reference_expression")
        .unwrap_or(argument)
}

impl<'a> Site<'a> {
    /// What can stand for a parameter that is only looked into, if anything can.
    pub(super) fn borrowed(
        &self,
        one: &Passed<'a>,
        all: &[Passed],
        is_disturbed: bool,
    ) -> Option<Syntax<'a>> {
        let (home, at, program) = (self.home, self.at, self.at.program);
        let place = lent(one.argument);
        let given = typing::of(at, place);
        // Each `impl` has its own parameters for the one type.
        let decl_of = |own: &Ty| own.referent().named()?.decl;
        let is_known = given.referent().equals(one.wanted.referent())
            || (one.is_object
                && decl_of(&given).is_some()
                && decl_of(&given) == decl_of(&one.wanted));
        let is_own_member = |&used: &Syntax| {
            let method = modes::method_call(used).map(|call| typing::callee(home, call));
            used.parent()
                .is_some_and(|outer| outer.kind() == "field_expression")
                && method.is_none_or(|decl| {
                    decl.is_some_and(|decl| {
                        program.sources.in_repository(decl.file)
                            && program
                                .owner(decl)
                                .is_some_and(|owner| program.decl(owner).kind != Kind::Interface)
                    })
                })
        };
        // The call found the method, so its object leads to that type, and only a `Deref` of the
        // repository's could pass a member of the same name on the way.
        let is_found = one.is_object
            && one.uses.iter().all(is_own_member)
            && !drops::implements(program, "Deref", None);
        let is_projection = |&used: &Syntax| is_projected(home, used);
        let is_read = |used: &Syntax| {
            let is_direct = !matches!(&given, Ty::Ref(.., to) if matches!(**to, Ty::Ref(..)));
            is_projection(used) || (is_known && is_direct && dereference(home, *used).is_some())
        };
        let is_local = descendants(place)
            .find(|name| name.child_count() == 0)
            .is_some_and(|root| at.variable(root).is_some());
        let can_repeat = is_place(place) && is_local && (!is_disturbed || one.is_object);
        let is_sole = matches!(one.uses[..], [only] if self.comes_first(only))
            && all
                .iter()
                .all(|other| other.decl == one.decl || other.argument.named_child_count() == 0)
            && parts(self.body).len() == 1;
        let can_stand = match &one.wanted {
            // While it is borrowed, nothing else can change a place.
            Ty::Ref(is_exclusive, ..) => {
                let is_typed = is_known || (is_found && (!is_exclusive || one.uses.len() == 1));
                is_typed
                    && (can_repeat && one.uses.iter().all(is_read)
                        || one.is_object && is_sole && one.uses.iter().all(is_projection))
            }
            // Nor can anything change what a copy is taken from, behind a shared reference.
            wanted => {
                wanted.is_copy(program) == Some(true)
                    && is_found
                    && can_repeat
                    && (matches!(given, Ty::Ref(false, ..)) && place.child_count() == 0 || is_sole)
            }
        };
        can_stand.then_some(place)
    }
}
