pub mod cart;
pub mod documents;
