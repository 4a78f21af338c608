//! The only writer of sources: lock, tokens, journal, recovery and undo.
