//! A rename skips the evaluation of lookups unless some code gets the target's module as a value.
//! Each way to get one must be noticed.

use crate::project::Project;

#[track_caller]
fn assert_each(completeness: &str, base: &[(&str, &str)], holder: &str, texts: &[&str]) {
    for text in texts {
        let project = Project::new(base.iter().copied().chain([(holder, *text)]));
        let symbol = format!("{}#total", base[0].0);
        let mut rename = project.command(&["rename", &symbol, "amount", "--json"]);
        let reply = crate::project::run(rename.env("RECUT_SERVERS", "off"), "").json();
        assert_eq!(reply["completeness"], completeness, "{text}\n{reply}");
    }
}

#[test]
fn in_python() {
    let user = "import hold\nfrom shop.cart import total\n\ngetattr(hold.it, input())(total())\n";
    let mut base = [
        ("shop/cart.py", "def total():\n    return 1\n"),
        ("shop/__init__.py", ""),
        ("main.py", user),
    ];
    let held = [
        "from shop import cart\nit = cart\n",
        "from shop import cart as it\n",
        "from shop import (\n    cart,\n)\nit = cart\n",
        "from shop import (\n    cart as it,\n)\n",
        "from shop import other, \\\n    cart\nit = cart\n",
        "from shop import *\nit = cart\n",
        "import shop.cart as it\n",
        "import shop.cart\nit = (shop\n  .cart)\n",
        "import shop.cart\npackage = shop\nit = package.cart\n",
        "import importlib\nit = importlib.import_module('shop.cart')\n",
    ];
    assert_each("PARTIAL", &base, "hold.py", &held);
    let named = ["from shop import cart\nit = cart.total()\n"];
    assert_each("COMPLETE", &base, "hold.py", &named);
    base[1].1 = "from shop.cart import total\n";
    let package = [
        "import shop.cart\nit = shop\n",
        "import os, shop\nit = shop\n",
    ];
    assert_each("PARTIAL", &base, "hold.py", &package);
}

#[test]
fn in_typescript() {
    let user = "import { total } from './cart.js';\nimport { it } from './hold.js';\n\
                console.log(total(), Object.keys(it));\n";
    let settings = r#"{"compilerOptions": {"paths": {"@basket": ["./cart.ts"]}}}"#;
    let base = [
        ("cart.ts", "export function total() { return 1; }\n"),
        ("main.ts", user),
        ("tsconfig.json", settings),
    ];
    let held = [
        "import * as all from './cart.js';\nexport const it = { ...all };\n",
        "import * as $ from './cart.js';\nexport const it = $;\n",
        "import * as it from '@basket';\nexport { it };\n",
        "import*as all from\"./cart.js\";export const it=all",
        "import first, * as all from './cart.js';\nexport const it = all;\n",
        "import all = require('./cart');\nexport const it = all;\n",
        "export * as it from './cart.js';\n",
        "export const it = await import(/* lazy */ './cart');\n",
    ];
    assert_each("PARTIAL", &base, "hold.ts", &held);
    let named = ["import * as all from './cart.js';\nexport const it = all.total(); // all\n"];
    assert_each("COMPLETE", &base, "hold.ts", &named);
}
