//! `recut.toml`. Each feature declares its own section as a type, and lists it in [`SECTIONS`].

use recut_index::Sources;
use recut_model::Refusal;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::de::DeTable;

use crate::document::Document;

pub(crate) const PATH: &str = "recut.toml";

/// Any other table is a mistake, so that a misspelled one isn't passed over.
const SECTIONS: &[&str] = &[
    "architecture",
    "detect",
    "gates",
    "heal",
    "improve",
    "loop",
    "verify",
];

/// The repository's settings: well formed, and of a version that this recut reads.
pub struct Settings {
    pub(crate) document: Option<Document>,
}

impl Settings {
    /// A repository with no `recut.toml` has settings with no sections.
    pub fn read(sources: &Sources) -> Result<Self, Refusal> {
        let document = Document::open(sources, PATH)?;
        if let Some(document) = &document {
            for key in table(document)?.keys() {
                let name: &str = key.get_ref();
                if name != "version" && !SECTIONS.contains(&name) {
                    let known = SECTIONS.join("`, `");
                    let mistake = format!("unknown section `{name}`, expected `{known}`");
                    return Err(document.error(
                        recut_model::line_at(document.text(), key.span().start),
                        mistake,
                    ));
                }
            }
            let version = entry(document, "version")?;
            let missing = || document.error(1, "the file must begin with `version = 1`");
            document.require_version("version", version.ok_or_else(missing)?)?;
        }
        Ok(Self { document })
    }

    /// One section, if it is there. A mistake in it is refused with its line.
    pub fn section<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Refusal> {
        match &self.document {
            Some(document) => entry(document, name),
            None => Ok(None),
        }
    }
}

fn table(document: &Document) -> Result<DeTable<'_>, Refusal> {
    let parsed = DeTable::parse(document.text()).map_err(|error| refusal(document, &error));
    Ok(parsed?.into_inner())
}

fn entry<T: DeserializeOwned>(document: &Document, name: &str) -> Result<Option<T>, Refusal> {
    let value = table(document)?.remove(name);
    let read = value.map(|value| T::deserialize(value.into_deserializer()));
    read.transpose().map_err(|error| refusal(document, &error))
}

fn refusal(document: &Document, error: &toml::de::Error) -> Refusal {
    let offset = error.span().map_or(0, |span| span.start);
    document.error(
        recut_model::line_at(document.text(), offset),
        error.message(),
    )
}
