//! A client of the Language Server Protocol that asks one question: where is this defined?

mod connection;
mod document;
mod session;

pub use connection::Failure;
pub use session::Session;
