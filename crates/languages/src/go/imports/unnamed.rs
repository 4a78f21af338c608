//! Members that code needs from another package without naming them.

use recut_index::facts::Kind;
use recut_index::linking::PlannedFile;
use recut_index::{DeclRef, FileId, Program, Value};
use recut_model::Span;

use crate::go::notes::notes;
use crate::go::packages;

/// The fields that a literal fills by position, and the methods by which a type may fit an
/// interface, where `spans` going to `to` would part them from their user.
pub fn members(
    program: &Program,
    file: FileId,
    spans: &[Span],
    to: &PlannedFile,
) -> Vec<(DeclRef, PlannedFile)> {
    let is_moving =
        |at: FileId, offset: u32| at == file && spans.iter().any(|it| it.contains(offset));
    let home = |at: FileId, offset: u32| {
        if is_moving(at, offset) {
            to.clone()
        } else {
            PlannedFile::of(program, at)
        }
    };
    let package = packages::package_of(program, file);
    let mut all = Vec::new();
    for user in packages::files_of(program, &package) {
        for &(offset, of) in &notes(program, user).unkeyed {
            for value in program.eval(user, of).values() {
                let Value::Instance(of, _) = value else {
                    continue;
                };
                let (facts, own) = (program.facts(of.file), program.decl(*of));
                let fields = facts.decl_ids().filter(|&id| {
                    facts[id].kind == Kind::Field && own.extent.covers(facts[id].span)
                });
                let is_parted = program.sources.in_repository(of.file)
                    && is_moving(of.file, own.extent.start) != is_moving(user, offset);
                all.extend(
                    fields
                        .filter(|_| is_parted)
                        .map(|id| (of.with(id), home(user, offset))),
                );
            }
        }
    }
    let is_method = |it: DeclRef| program.decl(it).kind == Kind::Method;
    let is_required = |it: DeclRef| {
        program
            .owner(it)
            .is_some_and(|it| program.decl(it).kind == Kind::Interface)
    };
    let declared = program
        .facts(file)
        .decl_ids()
        .map(|id| DeclRef::new(file, id));
    for method in
        declared.filter(|&it| is_method(it) && is_moving(file, program.decl(it).span.start))
    {
        let namesakes = packages::declarations(program, &package, &program.decl(method).name);
        let left = namesakes
            .iter()
            .filter(|&&it| is_method(it) && !is_moving(it.file, program.decl(it).span.start));
        let tied = left.filter(|&&it| is_required(it) || is_required(method));
        all.extend(tied.map(|it| (method, PlannedFile::of(program, it.file))));
    }
    all
}
