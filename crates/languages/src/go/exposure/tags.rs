//! A struct tag hands its struct to whichever library reads that key, and so does embedding one of
//! a library's types, such as `gorm.Model`.

use recut_index::libraries::{Fact, Reads};

use super::*;

/// The keys of a tag, each with its value.
fn entries(tag: &str) -> impl Iterator<Item = (&str, &str)> {
    let pieces: Vec<_> = tag.trim_matches('`').split('"').collect();
    let pairs = pieces.chunks_exact(2).map(|it| (it[0], it[1]));
    let pairs: Vec<_> = pairs.collect();
    (pairs.into_iter()).filter_map(|(key, value)| Some((key.trim().strip_suffix(':')?, value)))
}

impl Exposure<'_> {
    /// The text of the struct that the renamed type is, or that has the renamed field.
    fn struct_around(&self, decl: DeclRef) -> Option<Span> {
        let whole = match self.subject {
            Reflected::Field => self.program.owner(decl)?,
            Reflected::Type => decl,
            Reflected::Method => return None,
        };
        Some(self.program.decl(whole).extent)
    }

    pub(super) fn library_embeddings(&self) -> Vec<Consequence> {
        let (program, name) = (self.program, self.name);
        let mut all = Vec::new();
        for &decl in &self.renamed {
            let whole = self.struct_around(decl).unwrap_or_default();
            let fields = program.facts(decl.file).decls.iter();
            for field in fields.filter(|it| it.is(EMBEDDED) && whole.covers(it.extent)) {
                let embedded = pointee(program, &program.eval(decl.file, field.value));
                if let [Value::Outside(base)] = embedded.values()
                    && is_third_party(&base.name)
                    && (program.libraries(&Go).api(&base.name).reads).contains(Reads::FIELDS)
                {
                    let library = package_of(&base.name);
                    let reason = format!("{library} may store or publish `{name}` by its name");
                    all.push(unknown(decl.file, field.extent, "base_class", reason));
                }
            }
        }
        all
    }

    /// One unknown for each key that no rule or description accounts for.
    pub(super) fn undescribed_tags(&self) -> Vec<Consequence> {
        let (program, libraries) = (self.program, self.program.libraries(&Go));
        let (mut all, mut reported) = (Vec::new(), Vec::new());
        for &decl in &self.renamed {
            let Some(whole) = self.struct_around(decl) else {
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
