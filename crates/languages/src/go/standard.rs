//! What is known of names outside the repository.
//!
//! An outside value is named by how it was reached: `int`, `io#Writer`, or
//! `encoding/json#NewEncoder().Encode`.

use std::sync::LazyLock;

use super::packages::is_standard;

/// A standard type's members, from `standard.txt`.
pub struct Described {
    pub name: &'static str,
    /// An interface that a type of the repository can implement.
    pub is_implementable: bool,
    /// Names with their signatures, which are empty for fields.
    pub members: Vec<(&'static str, Vec<String>)>,
}

pub static DESCRIBED: LazyLock<Vec<Described>> = LazyLock::new(|| {
    let member = |text: &'static str| {
        let mut words = text.split_whitespace();
        Some((words.next()?, words.map(str::to_owned).collect()))
    };
    let line = |line: &'static str| {
        let (head, members) = line.split_once(':')?;
        let (kind, name) = head.split_once(' ').filter(|(kind, _)| *kind != "//")?;
        Some(Described {
            name,
            is_implementable: kind == "interface",
            members: members.split(';').filter_map(member).collect(),
        })
    };
    let lines = include_str!("standard.txt").lines();
    lines.filter_map(line).collect()
});

pub fn described(name: &str) -> Option<&'static Described> {
    DESCRIBED.iter().find(|known| known.name == name)
}

impl Described {
    pub fn member(&self, name: &str) -> Option<&[String]> {
        let found = self.members.iter().find(|(own, _)| *own == name);
        found.map(|(_, signature)| &signature[..])
    }

    /// The import that puts an interface in play. `None` for those that values meet without one.
    pub fn needs_import(&self) -> Option<&str> {
        let package = package_of(self.name);
        match package {
            _ if self.name == "io#Closer" || self.name.contains("IsZero") => Some(package),
            "" | "errors" | "fmt" | "io" | "encoding" | "encoding/json" | "gopkg.in/yaml" => None,
            "database/sql/driver" if self.name.ends_with("#Valuer") => None,
            "database/sql" if self.name.ends_with("#Scanner") => None,
            _ if self.members.len() > 2 || self.name.contains(' ') && self.members.len() > 1 => {
                None
            }
            _ => Some(package),
        }
    }
}

/// The import path in an outside name, which is empty for a predeclared one.
pub fn package_of(name: &str) -> &str {
    name.split_once('#').map_or("", |(package, _)| package)
}

pub fn last_word(name: &str) -> &str {
    name.rsplit(['#', '.']).next().unwrap_or(name)
}

pub fn is_third_party(name: &str) -> bool {
    !is_standard(package_of(name))
}

pub fn is_predeclared(name: &str) -> bool {
    const NAMES: &str = "any append bool byte cap clear close comparable complex complex128 \
        complex64 copy delete error false float32 float64 imag int int16 int32 int64 int8 iota len \
        make max min new nil panic print println real recover rune string true uint uint16 uint32 \
        uint64 uint8 uintptr";
    NAMES.split(' ').any(|known| known == name)
}

/// Whether a standard type's literals have expressions for keys, rather than fields.
pub fn is_collection(name: &str) -> bool {
    const NAMES: &str = "net/http#Header net/url#Values net/textproto#MIMEHeader net/mail#Header \
        text/template#FuncMap html/template#FuncMap testing/fstest#MapFS go/ast#CommentMap net#IP \
        net#IPMask net#HardwareAddr sort#IntSlice sort#StringSlice sort#Float64Slice \
        image/color#Palette encoding/json#RawMessage";
    NAMES.split(' ').any(|known| known == name)
}
