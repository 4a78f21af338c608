//! One folder per language: syntax to facts, and its binding rules.
