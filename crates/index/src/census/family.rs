//! Grows a member's family to everything that must change with it.

use super::Survey;
use super::flows::Flows;
use crate::facts::{ExprId, Flags, Kind};
use crate::{DeclRef, Doubt, FileId, InFile, Program, Query, Typing};

/// What the types around a member say about it. All empty for anything that isn't a member.
#[derive(Default)]
pub struct RelatedTypes {
    /// The types that declare a member of the family.
    pub owners: Vec<DeclRef>,
    /// The owners, their subtypes, and the supertypes of both: whatever may be one at run time.
    pub types: Vec<DeclRef>,
    /// Bases of the owners and their subtypes that nothing describes.
    pub opaque_bases: Vec<InFile<ExprId>>,
    /// Whether any of them has members that aren't listed.
    pub has_outside_base: bool,
    /// Places where the family meets a member declared outside the repository.
    pub outside: Vec<(FileId, u32)>,
    /// Files that name an owner or a subtype.
    pub files: Vec<FileId>,
    pub flows: Flows,
}

impl RelatedTypes {
    /// Joins into `target`'s symbol whatever subtypes and flows of values tie to it.
    pub fn gather(
        program: &Program,
        survey: &mut Survey,
        target: DeclRef,
        hit_files: &[FileId],
    ) -> Self {
        loop {
            let family = survey.family_of(target);
            let mut related = Self::default();
            for &member in &family {
                related.add_owners_of(program, survey, member);
            }
            if related.owners.is_empty() {
                return related;
            }
            related.settle_misses(program, survey, target);
            related.files.extend(hit_files);
            related.files.sort();
            related.files.dedup();
            if program.language(target.file).typing() == Typing::Dynamic
                && !is_private_name(program, target)
            {
                related.flows = Flows::trace(program, survey, target, &related);
            }
            if survey.family_of(target).len() == family.len() {
                return related;
            }
        }
    }

    fn add_owners_of(&mut self, program: &Program, survey: &mut Survey, member: DeclRef) {
        let language = program.language(member.file);
        let is_private = program.decl(member).is(Flags::PRIVATE);
        for owner in program.owner_types(member) {
            self.owners.push(owner);
            let is_named = !program.decl(owner).name.is_empty();
            let subtypes = if is_named {
                program.subtypes(owner)
            } else {
                Default::default()
            };
            for &one in std::iter::once(&owner).chain(subtypes.iter()) {
                self.add_type(program, one, is_private);
                if is_named {
                    self.files.push(one.file);
                }
                if is_private {
                    continue;
                }
                // A subtype may inherit the member from one base, and the need for it from another.
                let inherited = program.follow(&program.inherited_family(one, member));
                survey.join(&inherited.decls);
                if inherited.outside {
                    self.outside.push((one.file, program.decl(one).span.start));
                }
            }
            if is_named {
                self.files.extend(
                    program
                        .files_with(language, &program.decl(owner).name)
                        .iter(),
                );
            }
        }
    }

    fn add_type(&mut self, program: &Program, one: DeclRef, is_private: bool) {
        let ancestry = program.ancestry(one);
        for ancestor in &ancestry.types {
            if !self.types.contains(&ancestor.decl) {
                self.types.push(ancestor.decl);
            }
        }
        if is_private || program.decl(one).kind == Kind::Literal {
            return;
        }
        self.has_outside_base |= program.has_unlisted_members(&ancestry);
        for &base in ancestry.outside.iter().chain(&ancestry.unknown) {
            if !self.opaque_bases.contains(&base) {
                self.opaque_bases.push(base);
            }
        }
    }

    /// Resolves uses on a type that lacks the member to the subtypes that have it: a mixin's use
    /// of its host's method, or a use after a type test.
    fn settle_misses(&self, program: &Program, survey: &mut Survey, target: DeclRef) {
        let query = Query::implied(&program.decl(target).name, target.file);
        for index in 0..survey.bound.len() {
            let meaning = &survey.bound[index].meaning;
            let misses: Vec<_> = meaning
                .misses
                .iter()
                .filter(|m| self.types.contains(&m.receiver))
                .collect();
            if misses.is_empty() || meaning.doubt > Some(Doubt::NoSuchMember) {
                continue;
            }
            let mut members = meaning.decls.clone();
            for miss in &misses {
                for &subtype in program.subtypes(miss.receiver).iter() {
                    let instance = crate::Value::Instance(subtype, Default::default());
                    members.extend(program.follow(&program.member_of(&instance, query)).decls);
                }
            }
            let one_symbol = members
                .iter()
                .all(|&m| survey.symbol(m) == survey.symbol(members[0]));
            let is_settled =
                !members.is_empty() && (one_symbol || misses.iter().all(|m| m.on_this));
            if is_settled {
                survey.join(&members);
            }
            let meaning = &mut survey.bound[index].meaning;
            meaning.doubt = (!is_settled).then_some(Doubt::Ambiguous);
            meaning.outside = false;
            meaning.misses.clear();
            meaning.decls = members;
        }
    }
}

/// A name such as `#count`, which only its own class can write.
fn is_private_name(program: &Program, member: DeclRef) -> bool {
    program.language(member.file).reach(program, member) == crate::Reach::File
}
