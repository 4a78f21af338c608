//! What follows when a name is exported: its examples, its aliases and its callers elsewhere.

use recut_index::facts::{Decl, Kind};
use recut_index::{Consequence, DeclRef, FileId};
use recut_model::{Span, Status};

use super::{Rules, refuse};
use crate::consequence::edit;
use crate::go::families::named_by;
use crate::go::notes::is_exported;
use crate::go::{names, packages};
use crate::{consequence, paths};

impl Rules<'_> {
    /// `go vet` wants `ExampleT_Method` to name something, so examples follow the rename.
    pub(super) fn examples(&self) -> Vec<Consequence> {
        let program = self.program;
        let mut all = Vec::new();
        for &decl in self.family.iter().filter(|_| is_exported(&self.own.name)) {
            let prefix = match program.owner_types(decl).first() {
                Some(&owner) => format!("Example{}_", program.decl(named_by(program, owner)).name),
                None if self.is_package_level(decl) => "Example".to_owned(),
                None => continue,
            };
            let old = format!("{prefix}{}", self.own.name);
            let files = packages::files_in(program, paths::folder(program.path(decl.file)));
            let tests = files.iter().filter(|&&file| {
                program.path(file).ends_with("_test.go")
                    && program.sources.text(file).contains(&old)
            });
            for &file in tests {
                let functions = program.facts(file).decls.iter();
                let examples = functions.filter(|function| {
                    let rest = function.name.strip_prefix(&old);
                    function.kind == Kind::Function
                        && rest.is_some_and(|s| s.is_empty() || s.starts_with('_'))
                });
                all.extend(examples.map(|example| self.example(file, example, &prefix)));
            }
        }
        all
    }

    fn example(&self, file: FileId, example: &Decl, prefix: &str) -> Consequence {
        let suffix = &example.name[prefix.len() + self.own.name.len()..];
        let renamed = format!("{prefix}{}{suffix}", self.new_name);
        let is_free = !names::top_level(self.program, file, &renamed).exists();
        let is_called = self
            .program
            .facts(file)
            .refs
            .iter()
            .any(|r| r.name == example.name);
        if is_exported(self.new_name) && is_free && !is_called {
            return edit(file, example.span, renamed);
        }
        consequence::unknown(
            file,
            example.span,
            "example",
            format!(
                "this example is named after `{}`, and can't follow it",
                self.own.name
            ),
        )
    }

    /// An import that takes its package's name gains an alias.
    pub(super) fn import_alias(&self) -> Option<Consequence> {
        let is_unnamed = self.own.kind == Kind::Import && self.own.span.is_empty();
        is_unnamed.then(|| {
            edit(
                self.target.file,
                self.own.span,
                format!("{} ", self.new_name),
            )
        })
    }

    pub(super) fn public_name(&self, keep: bool) -> Vec<Consequence> {
        let program = self.program;
        let is_public = |&&decl: &&DeclRef| {
            let path = program.path(decl.file);
            program.decl(decl).is(recut_index::facts::Flags::EXPORTED)
                && !path.ends_with("_test.go")
                && !path.split('/').any(|part| part == "internal")
                && !packages::package_of(program, decl.file).ends_with(":main")
        };
        let public: Vec<_> = self.family.iter().filter(is_public).copied().collect();
        let old = &self.own.name;
        match (&public[..], keep) {
            ([], _) => Vec::new(),
            (_, false) => vec![Consequence::Warn(format!(
                "`{old}` is exported: other modules that use it will need the new name"
            ))],
            (_, true) => public
                .iter()
                .map(|&decl| self.keep_exported(decl))
                .collect(),
        }
    }

    /// A second name for a variable would be a copy, and members can have none.
    fn keep_exported(&self, decl: DeclRef) -> Consequence {
        let own = self.program.decl(decl);
        let keyword = match own.kind {
            Kind::Shape | Kind::Interface | Kind::TypeAlias if own.type_params.is_empty() => "type",
            Kind::Other("constant") => "const",
            Kind::Function if own.type_params.is_empty() => "var",
            _ => {
                let reason = format!("Go can't give this {} a second name", own.kind.word());
                let next = "Rename it without keep_public_name, or add a wrapper by hand.";
                return refuse(Status::NotSupported, reason, self.at(decl), next);
            }
        };
        let text = &self.program.file(decl.file).text;
        let (old, new) = (&own.name, self.new_name);
        let alias = format!("\n// Deprecated: Use {new}.\n{keyword} {old} = {new}\n");
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        edit(
            decl.file,
            Span::at(text.len() as u32),
            alias.replace('\n', line_end),
        )
    }
}
