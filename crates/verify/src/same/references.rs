//! Names with what they resolve to, so that `text.pad` and an imported `pad` compare as equal, and
//! one `pad` and another don't.

use recut_index::shape::{Class, Shape};
use std::collections::{BTreeMap, BTreeSet};

use recut_index::facts::{Kind, RefKind, ScopeKind};
use recut_index::linking::{Loading, MutationKind};
use recut_index::{DeclRef, Program, RefRef, Value};
use recut_model::Span;
use recut_refactor::loading::{ends, imports_for};

use super::imports::origin;
use super::{Rewritten, rewrite};
use crate::tree::{View, qualified};

/// Parts a token's text from its meaning. No source that has a shape holds it.
const MEANS: char = '\0';

pub fn written_name(token: &Shape) -> &str {
    token.label.split(MEANS).next().unwrap_or_default()
}

fn is_separator(token: &Shape) -> bool {
    token.label == "." || token.label == "::"
}

/// A quick test of whether the two differ in no more than the paths before their names.
pub fn may_agree(one: &Shape, other: &Shape) -> bool {
    let sum = |shape: &Shape| {
        let tokens: Vec<_> = shape.tokens().collect();
        let is_path = |at: usize| tokens[at..].iter().take(2).any(|it| is_separator(it));
        let rest = (0..tokens.len()).filter(|&at| !is_path(at));
        rest.fold(0u64, |sum, at| sum.wrapping_add(tokens[at].digest))
    };
    sum(one) == sum(other)
}

pub fn resolved(view: &View, shape: &Shape) -> Shape {
    let (facts, loading) = (view.facts(), view.program.top_level(view.file).loading);
    let mut references = BTreeMap::<u32, Vec<RefRef>>::new();
    for id in facts.ref_ids().filter(|&id| !facts[id].span.is_empty()) {
        let at = references.entry(facts[id].span.start).or_default();
        at.push(RefRef::new(view.file, id));
    }
    let within = |token: &Shape| {
        let range = references.range(token.span.start..token.span.end);
        range.flat_map(|(_, all)| all).copied()
    };
    let marked = |token: &Shape, meanings: Vec<String>| {
        let label = meanings.iter().fold(token.label.to_string(), |all, it| {
            format!("{all}{MEANS}{it}")
        });
        Rewritten::As(Shape::token(token.class, &label, token.span))
    };
    rewrite(shape, &mut |it| {
        if it.is_token() {
            let meanings: Vec<_> = within(it)
                .filter_map(|it| plain_meaning(view, it))
                .collect();
            // What a file calls a module is its own business.
            let is_qualifier = view.text(Span::new(it.span.end, it.span.end + 1)) == ".";
            return match &meanings[..] {
                [module]
                    if is_qualifier && module.ends_with(" Module") && it.class == Class::Name =>
                {
                    marked(&Shape::token(it.class, "", it.span), meanings)
                }
                _ => marked(it, meanings),
            };
        }
        let is_path = it.children.iter().any(is_separator)
            && it.all().all(|part| match part.class {
                Class::Name | Class::Group => true,
                Class::Keyword => recut_index::is_among(view.kinds().path_keywords, &part.label),
                _ => is_separator(part),
            });
        // In `package.module.name`, the module may never have been loaded.
        let is_loaded = it.tokens().count() == 3 || loading != Loading::Copying;
        let last = it
            .children
            .last()
            .filter(|last| is_path && is_loaded && last.class == Class::Name);
        let member = last
            .and_then(|last| Some((last, within(last).find_map(|it| member_meaning(view, it))?)));
        member.map_or(Rewritten::Entered, |(last, meaning)| {
            marked(last, vec![meaning])
        })
    })
}

fn plain_meaning(view: &View, reference: RefRef) -> Option<String> {
    let program = view.program;
    if !matches!(
        program.reference(reference).kind,
        RefKind::Name | RefKind::Custom(_)
    ) {
        return None;
    }
    let outline = program.top_level(view.file);
    let imports = imports_for(program, reference);
    let entries = imports
        .iter()
        .filter_map(|&it| outline.entry_at(program.decl(it).span));
    let origins: Vec<_> = entries
        .map(|at| origin(view, &outline.entries[at].link))
        .collect();
    match declared(view, reference, !origins.is_empty()) {
        Some(meaning) => Some(meaning),
        None => (!origins.is_empty()).then(|| origins.join(" ")),
    }
}

/// What a member of one of the repository's modules is.
fn member_meaning(view: &View, reference: RefRef) -> Option<String> {
    let RefKind::Member(of) = view.program.reference(reference).kind else {
        return None;
    };
    let receiver = view.program.eval(view.file, of);
    let is_module = matches!(receiver.values(), [Value::Module(_)]);
    declared(view, reference, true).filter(|_| is_module)
}

/// The top-level declarations that a name is sure to stand for, by whatever way it reaches them.
fn declared(view: &View, reference: RefRef, is_imported: bool) -> Option<String> {
    let program = view.program;
    let found = program.find(reference);
    let decls = ends(program, &found);
    let copies = is_imported && program.top_level(view.file).loading == Loading::Copying;
    let is_settled = |decl: &DeclRef| {
        program.scope_kind(*decl) != ScopeKind::Local
            && program.decl(*decl).kind != Kind::Import
            && (!copies || is_never_rebound(program, *decl))
    };
    let is_sure = found.doubt.is_none() && !found.outside && !decls.is_empty();
    let name = |&it: &DeclRef| format!("{}#{}", program.path(it.file), qualified(program, it));
    let names: BTreeSet<_> = decls.iter().map(name).collect();
    (is_sure && decls.iter().all(is_settled)).then(|| Vec::from_iter(names).join(" "))
}

/// Where an import copies a value, it matters how a name is reached if anything may replace it.
fn is_never_rebound(program: &Program, decl: DeclRef) -> bool {
    let own = program.decl(decl);
    let may_rebind = |&file: &recut_index::FileId| {
        let source = program.file(file);
        let is_it = |span: Span| span.of(&source.text) == own.name;
        let in_string = |it: &recut_index::facts::Text| {
            it.span.of(&source.text).rsplit('.').next() == Some(own.name.as_str())
        };
        source.facts.texts.iter().any(in_string)
            || program
                .top_level(file)
                .mutations
                .iter()
                .any(|it| match it.kind {
                    MutationKind::Rebinds => is_it(it.root),
                    MutationKind::Sets(member) => is_it(member),
                    MutationKind::Changes | MutationKind::Calls => false,
                })
    };
    let users = program.files_with(program.language(decl.file), &own.name);
    matches!(own.kind, Kind::Function | Kind::Class)
        && program.merged_with(decl).len() == 1
        && !users.iter().any(may_rebind)
}
