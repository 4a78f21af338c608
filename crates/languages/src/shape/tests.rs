fn is_same(path: &str, one: &str, other: &str) -> bool {
    let language = crate::ALL.claiming(path).unwrap().descriptor();
    let shape = |text| (language.shapes.read)(path, text).unwrap_or_else(|| panic!("{text}"));
    shape(one) == shape(other)
}

#[test]
fn formatting_and_plain_comments_are_no_part_of_a_shape() {
    #[rustfmt::skip]
    let pairs = [
        ("a.py", "x = f(a,b)+'s'\n", "# why\nx = (\n  f(a, b,)  # what\n  + \"s\"\n)\n"),
        ("a.py", "if a: f(f'{b}')\n", "if (a):\r\n\tf(f\"{b}\")\r\n"),
        ("a.ts", "const f = x => [x,'s'];", "/** Doc. */\nconst f = (x) => [\n  (x),\n  \"s\",\n]\n"),
        ("a.ts", "type A = 'a' | 'b'; interface B { a: A, b: A }", "type A =\n | 'a'\n | 'b'\ninterface B { a: A; b: A; }"),
        ("a.tsx", "<p>one two <b/></p>", "<p>\n  one\n  two <b />\n</p>"),
        ("a.go", "package a\nfunc f() { g(1, (a*b)+c); h() }", "package a\n\n// f is.\nfunc f() {\n\tg(\n\t\t1,\n\t\ta*b + c,\n\t)\n\th() //nolint:all\n}\n"),
        ("a.rs", "fn f(a: u8) { match a { 1 => g(), _ => println!(\"\", a) } }", "/// Doc.\nfn f(\n a: u8,\n) {\n match a {\n 1 => g(),\n _ => println!(\"\", a,),\n }\n}\n"),
        ("a.sh", "if a; then b  c; fi\n", "# why\nif a\nthen\n  b \\\n    c\nfi\n"),
        ("a.sql", "select a from t;", "-- all of them\nselect a\n  from t;\n"),
        ("a.tf", "locals {\n a=[1,2]\n}\n", "# why\nlocals {\n  a = [1, 2]\n}\n"),
        ("A.java", "class A { int f() { return 1; } }", "/** Doc. */\nclass A {\n int f() {\n return (1);\n }\n}"),
        ("A.cs", "class A { int F() => 1; }", "// why\nclass A\n{\n int F() => 1;\n}"),
    ];
    for (path, one, other) in pairs {
        assert!(is_same(path, one, other), "{path}: {one}");
    }
}

#[test]
fn what_looks_like_formatting_and_is_not_changes_the_shape() {
    #[rustfmt::skip]
    let pairs = [
        ("a.py", "if a:\n  f()\n  g()\n", "if a:\n  f()\ng()\n"),
        ("a.py", "x = (a,)", "x = (a)"),
        ("a.py", "x = t[a,]", "x = t[a]"),
        ("a.py", "f((a, b))", "f(a, b)"),
        ("a.py", "x = ['a', 'b']", "x = ['a' 'b']"),
        ("a.py", "x = (a + b) * c", "x = a + b * c"),
        ("a.py", "assert (a, b)", "assert a, b"),
        ("a.py", "def f(*, a): pass", "def f(*a): pass"),
        ("a.py", "f'{x=}'", "f'{x = }'"),
        ("a.py", "f'{x: 3}'", "f'{x:3}'"),
        ("a.py", "x = r'\\n'", "x = '\\n'"),
        ("a.py", "#!/usr/bin/python3\n", "#!/usr/bin/python2\n"),
        ("a.py", "# coding: utf-8\n", "# coding: latin-1\n"),
        ("a.js", "function f() { return a }", "function f() { return\na }"),
        ("a.js", "a;\n(b)", "a\n(b)"),
        ("a.js", "const [, a] = b", "const [a] = b"),
        ("a.js", "x = [a,,]", "x = [a,]"),
        ("a.js", "for (a;;) {}", "for (;;a) {}"),
        ("a.js", "(a?.b).c", "a?.b.c"),
        ("a.js", "new (a())", "new a()"),
        ("a.js", "f((a, b))", "f(a, b)"),
        ("a.js", "x = `a ${b}`", "x = `a  ${b}`"),
        ("a.js", "x = `${a} ${b}`", "x = `${a}${b}`"),
        ("a.js", "x = `(${a})`", "x = `${a}`"),
        ("a.js", "while (a); f()", "while (a) f()"),
        ("a.jsx", "<p><a/> <b/></p>", "<p><a/>\n<b/></p>"),
        ("a.jsx", "/** @jsx h */", "/** @jsx m */"),
        ("a.go", "//go:build linux\n\npackage a", "//go:build js\n\npackage a"),
        ("a.go", "package a\nfunc ExampleF() {\n// Output:\n// 1\n}", "package a\nfunc ExampleF() {\n// Output:\n// 2\n}"),
        ("a.go", "package a\n// #define N 1\nimport \"C\"", "package a\n// #define N 2\nimport \"C\""),
        ("a.go", "package a\nfunc f() { for a();; {} }", "package a\nfunc f() { for ;;a() {} }"),
        ("a.go", "package a\nvar s = \" \"", "package a\nvar s = \"  \""),
        ("a.rs", "fn f() -> u8 { g() }", "fn f() -> u8 { g(); }"),
        ("a.rs", "fn f() { (a.b)() }", "fn f() { a.b() }"),
        ("a.rs", "type A = (u8,);", "type A = (u8);"),
        ("a.rs", "fn f() { m!((a,)) }", "fn f() { m!((a)) }"),
        ("a.rs", "fn f() { m!(\"a b\", ' ') }", "fn f() { m!(\"a  b\", ' ') }"),
        ("a.rs", "/// ```\n/// f(1);\n/// ```\nfn f() {}", "/// ```\n/// f(2);\n/// ```\nfn f() {}"),
        ("a.rs", "/// Help.\n#[derive(Parser)]\nstruct A;", "/// Other.\n#[derive(Parser)]\nstruct A;"),
        ("a.sh", "echo a b", "echo a\nb"),
        ("a.sh", "echo $a $b", "echo $a$b"),
        ("a.sh", "echo \"$a $b\"", "echo \"$a  $b\""),
        ("a.sh", "echo 2>f", "echo 2 >f"),
        ("a.sh", "a=b c", "a= b c"),
        ("a.sh", "echo a\n", "echo a\r\n"),
        ("a.sh", "cat <<E\n a $b\nE\n", "cat <<E\na $b\nE\n"),
        ("a.sh", "echo ${a:- b}", "echo ${a:-b}"),
        ("a.sql", "select 'a' from t", "select \"a\" from t"),
        ("a.sql", "-- +goose Up\nselect 1;", "-- +goose Down\nselect 1;"),
        ("a.tf", "locals {\n a = \"${b} ${c}\"\n}\n", "locals {\n a = \"${b}${c}\"\n}\n"),
        ("A.cs", "#if A\nclass A {}\n#endif\n", "#if B\nclass A {}\n#endif\n"),
    ];
    for (path, one, other) in pairs {
        assert!(!is_same(path, one, other), "{path}: {one}");
    }
}
