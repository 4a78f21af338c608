//! What recut knows of each language's server and gate tools.

use std::path::{Path, PathBuf};

use crate::Host;

pub struct Language {
    pub id: &'static str,
    /// Each extension, with its LSP `languageId`.
    pub sources: &'static [(&'static str, &'static str)],
    /// Endings of the other file names that change what a server would answer.
    pub settings: &'static [&'static str],
    /// Whether a CR with no LF after it ends a line, or is only white space.
    pub lone_cr_ends_line: bool,
    pub server: Option<Server>,
    pub gates: &'static [Gate],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    TypeScript,
    Ty,
    Gopls,
    RustAnalyzer,
    Jdtls,
}

pub struct Server {
    pub kind: Kind,
    pub name: &'static str,
    pub program: &'static str,
    pub arguments: &'static [&'static str],
    /// Makes the program print its version. `None` if it has no quick way to.
    pub version_argument: Option<&'static str>,
    pub oldest_major: u32,
    pub pinned: &'static str,
}

pub struct Gate {
    pub program: &'static str,
    /// Another program that does the same job.
    pub alternative: Option<&'static str>,
    pub version_argument: &'static str,
    pub job: &'static str,
}

const fn gate(program: &'static str, version_argument: &'static str, job: &'static str) -> Gate {
    Gate {
        program,
        alternative: None,
        version_argument,
        job,
    }
}

pub const LANGUAGES: &[Language] = &[
    Language {
        id: "typescript",
        sources: &[
            ("ts", "typescript"),
            ("mts", "typescript"),
            ("cts", "typescript"),
            ("tsx", "typescriptreact"),
            ("js", "javascript"),
            ("mjs", "javascript"),
            ("cjs", "javascript"),
            ("jsx", "javascriptreact"),
        ],
        settings: &[".json"],
        lone_cr_ends_line: true,
        server: Some(Server {
            kind: Kind::TypeScript,
            name: "TypeScript 7",
            program: "tsc",
            arguments: &["--lsp", "--stdio"],
            version_argument: Some("--version"),
            oldest_major: 7,
            pinned: "7.1.2",
        }),
        gates: &[
            gate("node", "--version", "run the tests"),
            gate("tsc", "--version", "check types"),
        ],
    },
    Language {
        id: "python",
        sources: &[("py", "python"), ("pyi", "python")],
        settings: &["pyproject.toml", "ty.toml", "py.typed"],
        lone_cr_ends_line: true,
        server: Some(Server {
            kind: Kind::Ty,
            name: "ty",
            program: "ty",
            arguments: &["server"],
            version_argument: Some("--version"),
            oldest_major: 0,
            pinned: "1.5.0",
        }),
        gates: &[
            gate("python3", "--version", "run the code"),
            gate("pytest", "--version", "run pytest tests"),
        ],
    },
    Language {
        id: "go",
        sources: &[("go", "go")],
        settings: &["go.mod", "go.sum", "go.work", "modules.txt"],
        lone_cr_ends_line: false,
        server: Some(Server {
            kind: Kind::Gopls,
            name: "gopls",
            program: "gopls",
            arguments: &[],
            version_argument: Some("version"),
            oldest_major: 0,
            pinned: "0.20.0",
        }),
        gates: &[gate("go", "version", "build or run the tests")],
    },
    Language {
        id: "rust",
        sources: &[("rs", "rust")],
        settings: &[
            "Cargo.toml",
            "Cargo.lock",
            "config.toml",
            "rust-analyzer.toml",
            "rust-toolchain.toml",
        ],
        lone_cr_ends_line: false,
        server: Some(Server {
            kind: Kind::RustAnalyzer,
            name: "rust-analyzer",
            program: "rust-analyzer",
            arguments: &[],
            version_argument: Some("--version"),
            oldest_major: 0,
            pinned: "1.95.0",
        }),
        gates: &[gate("cargo", "--version", "build or run the tests")],
    },
    Language {
        id: "java",
        sources: &[("java", "java")],
        settings: &["pom.xml", ".gradle", ".gradle.kts", ".jar"],
        lone_cr_ends_line: true,
        server: Some(Server {
            kind: Kind::Jdtls,
            name: "jdtls",
            program: "jdtls",
            arguments: &[],
            version_argument: None,
            oldest_major: 0,
            pinned: "1.57.0",
        }),
        gates: &[gate("javac", "--version", "compile")],
    },
    Language {
        id: "csharp",
        sources: &[("cs", "csharp")],
        settings: &[".csproj", ".sln", ".slnx", ".props", ".targets"],
        lone_cr_ends_line: true,
        server: None,
        gates: &[gate("dotnet", "--version", "build or run the tests")],
    },
    Language {
        id: "solidity",
        sources: &[("sol", "solidity")],
        settings: &["foundry.toml", "remappings.txt"],
        lone_cr_ends_line: true,
        server: None,
        gates: &[Gate {
            alternative: Some("solcjs"),
            ..gate("solc", "--version", "compile")
        }],
    },
    Language {
        id: "sql",
        sources: &[("sql", "sql")],
        settings: &[],
        lone_cr_ends_line: true,
        server: None,
        gates: &[],
    },
    Language {
        id: "shell",
        sources: &[
            ("sh", "shellscript"),
            ("bash", "shellscript"),
            ("bats", "shellscript"),
        ],
        settings: &[],
        lone_cr_ends_line: false,
        server: None,
        gates: &[
            gate("bash", "--version", "run the scripts"),
            gate("shellcheck", "--version", "lint the scripts"),
        ],
    },
    Language {
        id: "terraform",
        sources: &[("tf", "terraform"), ("tfvars", "terraform-vars")],
        settings: &[".tf.json"],
        lone_cr_ends_line: false,
        server: None,
        gates: &[Gate {
            alternative: Some("terraform"),
            ..gate("tofu", "-version", "validate or plan")
        }],
    },
];

pub fn language(id: &str) -> Option<&'static Language> {
    LANGUAGES.iter().find(|language| language.id == id)
}

impl Language {
    /// The variable in which the user names a server.
    pub fn variable(&self) -> String {
        format!("RECUT_SERVER_{}", self.id.to_uppercase())
    }

    pub fn install_command(&self) -> String {
        format!("recut servers install {}", self.id)
    }

    /// The `languageId` of a source file of this language.
    pub fn source_id(&self, path: &Path) -> Option<&'static str> {
        let extension = path.extension()?;
        let source = self.sources.iter().find(|(known, _)| extension == *known);
        source.map(|(_, id)| *id)
    }

    pub fn is_setting(&self, path: &Path) -> bool {
        let name = path.as_os_str().as_encoded_bytes();
        self.settings
            .iter()
            .any(|end| name.ends_with(end.as_bytes()))
    }
}

/// The file that marks an installation as finished.
pub const FINISHED: &str = ".recut-installed";

impl Server {
    /// Where `recut servers install` puts this server.
    pub fn prefix(&self, host: &Host) -> Option<PathBuf> {
        let folder = format!("{}-{}", self.program, self.pinned);
        Some(host.cache()?.join("servers").join(folder))
    }

    pub fn program_under(&self, prefix: &Path) -> PathBuf {
        let folder = match self.kind {
            Kind::TypeScript => "node_modules/.bin",
            _ => "bin",
        };
        prefix.join(folder).join(self.program)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pinned_servers_are_those_that_are_tested_and_documented() {
        let tested = include_str!("../../../scripts/tools");
        let documented = include_str!("../../../docs/servers.md");
        for server in LANGUAGES
            .iter()
            .filter_map(|language| language.server.as_ref())
        {
            let package = match server.kind {
                Kind::TypeScript => "typescript@",
                Kind::Ty => "ty==",
                Kind::Gopls => "gopls=",
                Kind::RustAnalyzer => "rust=",
                Kind::Jdtls => continue,
            };
            assert!(
                tested.contains(&format!("{package}{}", server.pinned)),
                "{}",
                server.name
            );
            assert!(documented.contains(server.pinned), "{}", server.name);
        }
    }
}
