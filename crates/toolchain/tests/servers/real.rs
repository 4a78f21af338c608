//! The pinned servers themselves.

use std::fs;

use recut_model::{Location, Oracle};
use recut_toolchain::Servers;

use crate::project::{Project, script};

crate::tests![
    typescript,
    javascript_fetches_no_types,
    python,
    go,
    rust,
    rust_runs_build_scripts_only_if_allowed
];

fn ask(servers: &Servers, language: &str, at: Location) -> Vec<Location> {
    servers.definitions(language, &[at]).unwrap().remove(0)
}

/// `main` calls `.area()`, which `library` defines, and `outside`, which the standard library does.
fn check(project: &Project, language: &str, [main, library]: [&str; 2], outside: &str) {
    let entries = || fs::read_dir(&project.root).unwrap().count();
    let before = entries();
    let servers = Servers::on(project.host(false));
    let finds_area = || {
        assert_eq!(
            ask(&servers, language, project.at(main, ".^area(")),
            [project.at(library, " ^area(")]
        )
    };
    finds_area();
    for file in [library, main] {
        let text = fs::read_to_string(project.root.join(file)).unwrap();
        project.write(
            file,
            &format!("\u{feff}\r\n\r\n{}", text.trim_start_matches('\u{feff}')),
        );
        finds_area();
    }

    let target = ask(
        &servers,
        language,
        project.at(main, &format!(".^{outside}(")),
    )
    .remove(0);
    assert!(!target.path.starts_with(&project.root));
    assert!(
        fs::read_to_string(&target.path).unwrap()[target.offset as usize..].starts_with(outside)
    );
    assert!(ask(&servers, language, target.clone()).contains(&target));
    assert_eq!(
        entries(),
        before,
        "the server left something in the repository"
    );
}

fn typescript() {
    let project = Project::new(&[
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"jsx": "preserve"}}"#,
        ),
        (
            "shape.ts",
            "\u{feff}/*😀*/ export const make = () => ({ area() { return 1; } });\n",
        ),
        (
            "main.tsx",
            "import { make } from './shape';\r<p>😀{make().area().toFixed()}</p>;\n",
        ),
    ]);
    check(&project, "typescript", ["main.tsx", "shape.ts"], "toFixed");
}

fn javascript_fetches_no_types() {
    let project = Project::new(&[
        ("package.json", r#"{"dependencies": {"lodash": "4"}}"#),
        (
            "shape.js",
            "class Shape { area() {} }\nexports.make = () => new Shape();\n",
        ),
        (
            "main.js",
            "require('lodash');\nrequire('./shape').make().area();\n",
        ),
    ]);
    let ran = project.user.join("ran");
    script(
        &project.user.join("bin/npm"),
        &format!(": > '{}'", ran.display()),
    );
    let path = format!(
        "{}/bin:{}",
        project.user.display(),
        std::env::var("PATH").unwrap()
    );
    let servers = Servers::on(project.host(false).with("PATH", path));
    assert_eq!(
        ask(&servers, "typescript", project.at("main.js", ".^area")),
        [project.at("shape.js", "^area")]
    );
    // Acquisition runs in the background.
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(!ran.exists());
}

fn python() {
    let project = Project::new(&[
        (
            "shape.py",
            "\u{feff}class Shape:\r    def area(self) -> int: ...\n",
        ),
        (
            "main.py",
            "\u{feff}from shape import Shape; print('😀', Shape().area().bit_length())\n",
        ),
    ]);
    check(&project, "python", ["main.py", "shape.py"], "bit_length");
}

fn go() {
    let project = Project::new(&[
        ("go.mod", "module demo\n\ngo 1.21\n\ntoolchain go1.99.0\n"),
        (
            "shape.go",
            "\u{feff}package main; type shape struct{}; /*😀*/ func (shape) area() string { return \"\" }\n",
        ),
        (
            "main.go",
            "package main\n\nimport \"strings\"\n\nfunc main() { /*😀\r*/ strings.ToUpper(shape{}.area()) }\n",
        ),
    ]);
    check(&project, "go", ["main.go", "shape.go"], "ToUpper");
}

fn rust() {
    let manifest = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let project = Project::new(&[
        (
            "Cargo.toml",
            &(manifest("demo") + "[dependencies]\nmy-shapes = { path = 'shapes' }\n[workspace]\n"),
        ),
        ("shapes/Cargo.toml", &manifest("my-shapes")),
        (
            "shapes/src/lib.rs",
            "\u{feff}/*😀*/ pub struct Shape; impl Shape { pub fn area(&self) -> String { String::new() } }\n",
        ),
        (
            "src/main.rs",
            "fn main() {\n    for shape in vec![my_shapes::Shape] {\n        println!(\"😀{}\", shape.area().capacity());\n    }\n}\n",
        ),
    ]);
    let (ran, tools) = (project.user.join("ran"), project.root.join("tools"));
    for tool in ["rustc", "cargo"] {
        script(
            &tools.join("bin").join(tool),
            &format!(": > '{}'", ran.display()),
        );
    }
    project.write(
        "rust-toolchain.toml",
        &format!("[toolchain]\npath = '{}'\n", tools.display()),
    );
    project.write(
        ".cargo/config.toml",
        "[build]\nrustc-wrapper = 'tools/bin/rustc'\n",
    );
    check(
        &project,
        "rust",
        ["src/main.rs", "shapes/src/lib.rs"],
        "capacity",
    );
    assert!(!ran.exists());
}

fn rust_runs_build_scripts_only_if_allowed() {
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[package]\nname = 'demo'\nedition = '2021'\n[workspace]\n",
        ),
        (
            "Cargo.lock",
            "version = 4\n\n[[package]]\nname = \"demo\"\nversion = \"0.0.0\"\n",
        ),
        ("src/main.rs", "fn area() {}\nfn main() { area(); }\n"),
    ]);
    let ran = project.user.join("ran");
    project.write(
        "build.rs",
        &format!("fn main() {{ std::fs::write({ran:?}, \"\").unwrap(); }}"),
    );
    for allowed in [false, true] {
        let servers = Servers::on(project.host(allowed));
        assert_eq!(
            ask(&servers, "rust", project.at("src/main.rs", "^area();")),
            [project.at("src/main.rs", "fn ^area")]
        );
        assert_eq!(ran.exists(), allowed);
    }
    assert!(!project.root.join("target").exists());
}
