//! Damaged sources, lowered in this process: the binary would hide a panic as an unreadable file.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use fastrand::Rng;
use recut_index::{Facts, Language};
use recut_languages::ALL;

use super::{mutate, pick};
use crate::case::Case;

pub fn round(rng: &mut Rng, corpus: &[Arc<Case>]) -> Result<(), String> {
    for (path, bytes) in pick(rng, corpus).input() {
        let Some(&language) = ALL.iter().find(|it| it.claims(&path)) else {
            continue;
        };
        let text = mutate::text(rng, &String::from_utf8_lossy(&bytes));
        catch_unwind(AssertUnwindSafe(|| lower(language, &path, &text)))
            .map_err(|_| format!("it panicked on {path}:\n{text:?}"))?;
    }
    Ok(())
}

fn lower(language: &dyn Language, path: &str, text: &str) {
    (language.descriptor().shapes.read)(path, text);
    let Ok(facts) = language.lower(path, text) else {
        return;
    };
    _ = language.lower_checked(path, text);
    assert_within(&facts, text);
    for in_strings in ALL.descriptors().filter_map(|it| it.in_strings) {
        assert_within(&in_strings(text, &facts), text);
    }
}

fn assert_within(facts: &Facts, text: &str) {
    let spans = (facts.decls.iter().flat_map(|it| [it.span, it.extent]))
        .chain(facts.refs.iter().map(|it| it.span))
        .chain(facts.calls.iter().map(|it| it.span))
        .chain(facts.imports.iter().map(|it| it.span))
        .chain(facts.texts.iter().map(|it| it.span));
    for span in spans {
        let range = span.start as usize..span.end as usize;
        assert!(text.get(range).is_some(), "{span:?} is off the text");
    }
}
