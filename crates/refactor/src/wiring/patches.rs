//! Tests that replace a module's names. Code that leaves the module no longer sees the replacement.

use recut_index::facts::TextKind;
use recut_index::linking::Loading;
use recut_index::{FileId, Program};
use recut_model::Span;

use super::{Wiring, names};

impl Wiring<'_> {
    /// Notes a mock of the module, and the patches of the top-level names that `span` uses where an
    /// import copies its value.
    pub(crate) fn doubt_patches(&mut self, file: FileId, span: Span) {
        let program = self.program;
        if let Some(at) = program
            .linker(file)
            .and_then(|it| it.mock_of(program, file))
        {
            let reason = format!(
                "this replaces {}, and the change alters which code comes from there",
                program.path(file)
            );
            self.doubts.push((at, "mocked", reason));
        }
        if program.top_level(file).loading != Loading::Copying {
            return;
        }
        let is_own = |it: &recut_index::RefRef| {
            let mut decls = program.find(*it).decls.into_iter();
            decls.any(|(decl, _)| decl.file == file && names::is_top_level(program, decl))
        };
        let used = names::within(program, file, span)
            .into_iter()
            .filter(is_own);
        let used: Vec<_> = used.map(|it| program.reference(it).name.as_str()).collect();
        for (at, name) in patches(program, file)
            .into_iter()
            .filter(|(_, it)| used.contains(it))
        {
            let reason = format!(
                "this may replace `{name}` in {}, and the change has other code look there, or no longer",
                program.path(file)
            );
            self.doubts.push((at, "string", reason));
        }
    }
}

/// The strings that name something in `module`: `"shop.clock.time"`, or `"time"` beside `clock`.
pub(crate) fn patches<'a>(program: &Program<'a>, module: FileId) -> Vec<((FileId, Span), &'a str)> {
    let (language, linker) = (program.language(module), program.linker(module));
    let (word, mut found) = (language.module_word(program.path(module)), Vec::new());
    for &file in program.files_with(language, &word).iter() {
        let source = program.file(file);
        // With `MODULE = "shop.clock"`, a target may be `f"{MODULE}.time"`.
        let is_spelled = source.facts.texts.iter().any(|it| {
            it.kind == TextKind::Data && it.span.of(&source.text).rsplit('.').next() == Some(&word)
        });
        let is_hole = |head: &str| head.is_empty() || head.ends_with('}') || head.ends_with("%s");
        for text in &source.facts.texts {
            let written = text.span.of(&source.text);
            let is_module =
                |value: &_| linker.is_some_and(|it| it.is_module_of(program, value, module));
            let name = match text.kind {
                TextKind::Data if !written.contains(' ') => {
                    let path = written.rsplit_once('.');
                    path.filter(|it| {
                        it.0.rsplit('.').next() == Some(&word) || (is_spelled && is_hole(it.0))
                    })
                    .map(|it| it.1)
                }
                TextKind::Key(of) => program
                    .eval(file, of)
                    .values()
                    .iter()
                    .any(is_module)
                    .then_some(written),
                _ => None,
            };
            found.extend(name.map(|it| ((file, text.span), it)));
        }
    }
    found
}
