//! Read-only, contained access to a working tree.
