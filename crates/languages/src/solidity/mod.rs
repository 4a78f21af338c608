//! Solidity, with inline assembly and NatSpec.

mod consequences;
mod deletion;
mod imports;
mod lower;
mod names;
mod project;
mod shape;
mod sketch;
mod values;

use recut_index::facts::ExprId;
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, Facts, FileId, Found, Hit, Language, Meaning,
    Obstacle, Program, Query, RefRef, Renaming, Role, Type, Unreadable, Value,
};
use recut_model::Span;

use crate::overloads::{has_mark, is_among};

pub struct Solidity;

/// The prelude's name for mapping types.
const MAPPING: &str = "__Mapping";

const RESERVED: &str = "_ abstract address after alias anonymous apply as assembly auto bool break \
    byte calldata case catch constant constructor continue contract copyof days default define \
    delete do else emit enum ether event external fallback false final for function gwei hex hours \
    if immutable implements import in indexed inline interface internal is let library macro \
    mapping match memory minutes modifier mutable new null of override partial payable pragma \
    private promise public pure receive reference relocatable return returns sealed seconds sizeof \
    static storage string struct super supports switch this true try type typedef typeof unchecked \
    unicode using var view virtual weeks wei while years";

const SIZED_TYPES: &str = "bytes fixed int ufixed uint";
const CONTEXTUAL: &str = "at error from global layout leave revert transient";

const OPCODES: &str = "add addmod and balance basefee blobbasefee blobhash blockhash call callcode \
    calldatacopy calldataload calldatasize caller callvalue chainid clz codecopy codesize coinbase \
    create create2 delegatecall difficulty div eq exp extcodecopy extcodehash extcodesize gas \
    gaslimit gasprice gt invalid iszero keccak256 leave log0 log1 log2 log3 log4 lt mcopy mload mod \
    msize mstore mstore8 mul mulmod not number or origin pc pop prevrandao returndatacopy \
    returndatasize revert sar sdiv selfbalance selfdestruct sgt shl shr signextend sload slt smod \
    sstore staticcall stop sub timestamp tload tstore xor";

fn is_reserved(word: &str) -> bool {
    let family = word.trim_end_matches(|c: char| c.is_ascii_digit());
    is_among(RESERVED, word) || is_among(SIZED_TYPES, family)
}

static DESCRIPTOR: Descriptor = Descriptor {
    id: "solidity",
    extensions: &["sol"],
    keywords: &[RESERVED, CONTEXTUAL],
    sized_types: SIZED_TYPES,
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    project: project::PROJECT,
    tools: project::TOOLS,
    ..Descriptor::DEFAULT
};

impl Language for Solidity {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn lower(&self, path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(path, text)
    }

    fn reject_name(&self, program: &Program, decl: DeclRef, name: &str) -> Option<String> {
        let is_letter = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '$');
        let is_called = |other: DeclRef| program.decl(other).name == name;
        let is_function = |member: DeclRef| has_mark(program, member, "function");
        let why = if !name.starts_with(is_letter)
            || !name.chars().all(|c| is_letter(c) || c.is_ascii_digit())
        {
            "it isn't an identifier"
        } else if is_reserved(name) {
            "it is a reserved word"
        } else if has_mark(program, decl, "assembly") && is_among(OPCODES, name) {
            "it is an instruction in assembly"
        } else if has_mark(program, decl, "error") && matches!(name, "Error" | "Panic") {
            "it is a built-in error"
        } else if (is_function(decl) && program.owner_type(decl).is_some_and(is_called))
            || program
                .members(decl)
                .into_iter()
                .any(|member| is_function(member) && is_called(member))
        {
            "a function can't have the name of its contract"
        } else {
            return None;
        };
        Some(why.to_owned())
    }

    fn module(&self, program: &Program, from: FileId, specifier: &str) -> Type {
        imports::resolve(program, from, specifier)
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        Some(names::resolve(program, reference))
    }

    fn member(&self, program: &Program, receiver: &Value, query: Query) -> Option<Found> {
        Some(names::member(program, receiver, query))
    }

    fn evaluate(&self, program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
        values::evaluate(program, file, expr)
    }

    fn parts(&self, _: &Program, of: DeclRef) -> Option<Vec<DeclRef>> {
        Some(vec![of])
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        Some(names::related(program, decl))
    }

    fn overrides(&self, program: &Program, one: DeclRef, other: DeclRef) -> bool {
        names::overrides(program, one, other)
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        consequences::classify(program, target, hit)
    }

    fn consequences(&self, program: &Program, renaming: &Renaming) -> Vec<Consequence> {
        consequences::of(program, renaming)
    }

    fn role(&self, program: &Program, decl: DeclRef) -> Option<Role> {
        deletion::role(program, decl)
    }

    fn removal(&self, program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
        deletion::removal(program, decl)
    }
}
