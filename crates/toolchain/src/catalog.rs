//! Where each language's server is named and kept, and which files concern it.

use std::path::{Path, PathBuf};

use recut_index::{Descriptor, is_among};
use recut_model::Server;

use crate::Host;

/// The file that marks an installation as finished.
pub const FINISHED: &str = ".recut-installed";

/// The variable in which the user names a server.
pub fn variable(language: &Descriptor) -> String {
    format!("RECUT_SERVER_{}", language.id.to_uppercase())
}

pub fn install_command(language: &Descriptor) -> String {
    format!("recut servers install {}", language.id)
}

pub fn is_source(language: &Descriptor, path: &Path) -> bool {
    language.claims(&path.to_string_lossy())
}

/// The LSP `languageId` of a file. One with no extension has that of the language's first.
pub fn language_id(language: &Descriptor, path: &Path) -> &'static str {
    let extension = path.extension().and_then(|it| it.to_str());
    let extension = extension.unwrap_or(language.extensions[0]);
    let mut ids = language.tools.language_ids.iter();
    (ids.find(|it| is_among(it.0, extension))).map_or(language.id, |it| it.1)
}

/// Where `recut servers install` puts a server.
pub fn prefix(host: &Host, server: &Server) -> Option<PathBuf> {
    let folder = format!("{}-{}", server.program, server.pinned);
    Some(host.cache()?.join("servers").join(folder))
}
