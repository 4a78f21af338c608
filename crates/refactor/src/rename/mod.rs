/// One symbol, as the user spelled it, and its new name.
#[derive(Clone, Debug)]
pub struct Rename {
    pub symbol: String,
    pub new_name: String,
}

/// Renames that happen together or not at all.
#[derive(Clone, Debug, Default)]
pub struct RenameRequest {
    pub renames: Vec<Rename>,
    /// Ids of unknowns that the user vouches for.
    pub include: Vec<String>,
    /// Keep the old name exported where it is a package's public name.
    pub keep_public_name: bool,
}
