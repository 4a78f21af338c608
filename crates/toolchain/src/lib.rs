//! Child processes: language servers and the tools around them.
