//! Files, facts, name resolution and the census.
