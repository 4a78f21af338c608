//! A struct tag hands its struct to whichever library reads that key.

use recut_index::libraries::Fact;

use super::*;

/// The keys of a tag, each with its value.
fn entries(tag: &str) -> impl Iterator<Item = (&str, &str)> {
    let pieces: Vec<_> = tag.trim_matches('`').split('"').collect();
    let pairs = pieces.chunks_exact(2).map(|it| (it[0], it[1]));
    let pairs: Vec<_> = pairs.collect();
    (pairs.into_iter()).filter_map(|(key, value)| Some((key.trim().strip_suffix(':')?, value)))
}

impl Exposure<'_> {
    /// One unknown for each key that no rule or description accounts for.
    pub(super) fn undescribed_tags(&self) -> Vec<Consequence> {
        let (program, libraries) = (self.program, self.program.libraries(&Go));
        let (mut all, mut reported) = (Vec::new(), Vec::new());
        for &decl in &self.renamed {
            let whole = match self.subject {
                Reflected::Field => program.owner(decl),
                Reflected::Type => Some(decl),
                Reflected::Method => None,
            };
            let Some(whole) = whole.map(|it| program.decl(it).extent) else {
                continue;
            };
            let (facts, text) = (program.facts(decl.file), program.sources.text(decl.file));
            let fields = notes(program, decl.file).fields.iter();
            let fields = fields.filter(|it| whole.covers(facts[it.field].span));
            let tags: Vec<_> = fields.filter_map(|it| Some((it.field, it.tag?))).collect();
            let is_named = |key: &str| {
                let own = tags.iter().filter(|(field, _)| *field == decl.id);
                let mut own = own.flat_map(|(_, tag)| entries(tag.of(text)));
                self.subject == Reflected::Type
                    || own.any(|(it, value)| {
                        it == key && !value.is_empty() && !value.starts_with(',')
                    })
            };
            for &(_, tag) in &tags {
                for (key, _) in entries(tag.of(text)) {
                    let is_settled = keys::FORMATS.contains(&key)
                        || libraries.api_named(key).reads.is_empty()
                        || (libraries.says(Fact::SetsKey, key) && is_named(key));
                    if !is_settled && !reported.contains(&key) {
                        reported.push(key);
                        let reason = format!(
                            "the library that reads `{key}` tags may store or publish `{}` by its name",
                            self.name
                        );
                        all.push(unknown(decl.file, tag, "decorator", reason));
                    }
                }
            }
        }
        all
    }
}
