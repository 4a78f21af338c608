//! Where a name comes from, and whether the lists of harmless code hold it.

use recut_index::facts::{Expr, ExprId, Kind, RefKind};
use recut_index::{DeclRef, FileId, Found, Meaning, RefRef};

use super::{HARMLESS, Walk};
use crate::characterize::subject::Tongue;
use crate::pattern;

const MAX_IMPORT_HOPS: usize = 16;

impl Walk<'_, '_> {
    pub(super) fn through_imports(&self, found: &Found) -> Meaning {
        let program = self.program;
        let mut meaning = program.follow(found);
        for _ in 0..MAX_IMPORT_HOPS {
            let alias = meaning.decls.iter().enumerate().find_map(|(at, &it)| {
                let about = program.decl(it);
                let named = program.facts(it.file).head(about.value)?;
                (about.kind == Kind::Import).then_some((at, it.with(named)))
            });
            let Some((at, named)) = alias else { break };
            meaning.decls.remove(at);
            meaning.join(program.follow(&program.find(named)));
        }
        // An import of something outside stands for itself.
        let all = meaning.decls.len();
        meaning.decls.retain(|it| {
            program.sources.in_repository(it.file) && program.decl(*it).kind != Kind::Import
        });
        meaning.outside |= meaning.decls.len() < all;
        meaning
    }

    /// What an import stands for, through any of the repository's own that it passes.
    pub(super) fn origin(&self, file: FileId, value: ExprId, hops: usize) -> Option<String> {
        let (program, facts) = (self.program, self.program.facts(file));
        let hops = (hops < MAX_IMPORT_HOPS).then_some(hops + 1)?;
        match &facts[value] {
            Expr::Module(import) => Some(facts[*import].specifier.to_string()),
            Expr::Member(of, name) => Some(format!("{}.{name}", self.origin(file, *of, hops)?)),
            Expr::Ref(id) => {
                let found = program.find(RefRef::new(file, *id));
                let is_other = |it: &DeclRef| {
                    program.decl(*it).kind == Kind::Import
                        && (it.file, program.decl(*it).value) != (file, value)
                };
                match (
                    found.decls.iter().map(|it| it.0).find(is_other),
                    facts[*id].kind,
                ) {
                    (Some(next), _) => self.origin(next.file, program.decl(next).value, hops),
                    (None, RefKind::Member(of)) => Some(format!(
                        "{}.{}",
                        self.origin(file, of, hops)?,
                        facts[*id].name
                    )),
                    (None, _) => Some(facts[*id].name.to_string()),
                }
            }
            _ => Some("an import".into()),
        }
    }

    /// The longest entry that `name` is, or is a member of, decides.
    pub(super) fn is_listed(&self, name: &str) -> bool {
        let heading = match self.tongue {
            Tongue::Go => "[go]",
            Tongue::Python => "[python]",
            Tongue::Rust => "[rust]",
            Tongue::JavaScript | Tongue::Shell => "[typescript]",
        };
        let name = pattern!(r"^(core|alloc)\.").replace(
            name,
            if self.tongue == Tongue::Rust {
                "std."
            } else {
                "$0"
            },
        );
        let section = HARMLESS
            .split_whitespace()
            .skip_while(|it| *it != heading)
            .skip(1);
        let covers = |entry: &&str| {
            let rest = name.strip_prefix(entry.trim_start_matches('!'));
            rest.is_some_and(|it| it.is_empty() || it.starts_with('.'))
        };
        let entries = section.take_while(|it| !it.starts_with('[')).filter(covers);
        entries
            .max_by_key(|it| it.len())
            .is_some_and(|it| !it.starts_with('!'))
    }
}

pub(super) fn dotted(path: &str) -> String {
    let path = path.trim_start_matches("node:").replace(".default", "");
    let parts = path
        .split(['.', ':', '/', '?'])
        .map(str::trim)
        .filter(|it| !it.is_empty());
    parts.collect::<Vec<_>>().join(".")
}
