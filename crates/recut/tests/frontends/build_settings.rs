//! Settings of Maven, Gradle and MSBuild that could hide a failing test.

use serde_json::Value;

use crate::project::Project;
use crate::runners::{CART, CART_TEST, maven_project, tool};

const NO_RETRY: &str = "version = 1\n[gates]\nretries = 0\n";

fn with_surefire(settings: &str) -> Project {
    let project = maven_project("");
    let configuration = format!("<configuration>{settings}</configuration>");
    project.edit("pom.xml", "<configuration/>", &configuration);
    project.write("recut.toml", NO_RETRY);
    project
}

/// One test that passes, and one that fails before and after any change.
fn add_other_tests(project: &Project) {
    let suite = "package shop;\npublic class BasketTest {\n@org.junit.Test public void fine() { Cart.total(1, 1); }\n\
                 @org.junit.Test public void old() { org.junit.Assert.fail(); }\n}\n";
    project.write("src/test/java/shop/BasketTest.java", suite);
}

#[track_caller]
fn assert_undecided(project: &Project) {
    project.commit_tree();
    let report = project.assert_refuses("a + b", "a - b");
    assert_eq!(report["outcome"], "inconclusive", "{report:#}");
}

#[test]
#[ignore = "needs scripts/tools"]
fn surefire_reports_are_found_anywhere_and_old_ones_are_not_read() {
    let project = with_surefire("<reportsDirectory>results</reportsDirectory>");
    let stale = "<testsuite name='Gone'><testcase classname='Gone' name='stale'><failure/></testcase></testsuite>";
    project.write("results/TEST-Gone.xml", stale);
    project.commit_tree();
    let report = project.assert_refuses("a + b", "a - b");
    assert_eq!(report["gates"][0]["regressions"][0], "shop.CartTest::adds");
    assert!(!report.to_string().contains("stale"), "{report:#}");
}

#[test]
#[ignore = "needs scripts/tools"]
fn a_failure_with_no_report_is_seen() {
    let project = with_surefire("<disableXmlReport>true</disableXmlReport>");
    project.commit_tree();
    project.assert_catches("a + b", "a - b", "shop.CartTest");
}

#[test]
#[ignore = "needs scripts/tools"]
fn skipped_tests_are_no_pass() {
    let project = with_surefire("<skipTests>true</skipTests>");
    project.commit_tree();
    let done = project.recut_with_tools(&[
        "replace", "a + b", "a - b", "--count", "1", "--verify", "--json",
    ]);
    assert_eq!((done.code, &*project.git(&["status", "-s"])), (1, ""));
    assert!(
        done.out.contains("skip the tests of `shop`"),
        "{}",
        done.out
    );
}

#[test]
#[ignore = "needs scripts/tools"]
fn an_old_failure_does_not_stop_a_right_edit() {
    let project = with_surefire("");
    add_other_tests(&project);
    project.commit_tree();
    project.assert_keeps_rename(CART);
}

#[test]
#[ignore = "needs scripts/tools"]
fn tests_cut_off_by_an_old_failure_are_no_pass() {
    let project = with_surefire(
        "<skipAfterFailureCount>1</skipAfterFailureCount><runOrder>alphabetical</runOrder>",
    );
    add_other_tests(&project);
    assert_undecided(&project);
}

#[test]
#[ignore = "needs scripts/tools"]
fn a_class_that_fails_to_initialise_is_no_pass() {
    let project = with_surefire("");
    add_other_tests(&project);
    let setup =
        "CartTest {\n@org.junit.BeforeClass public static void connect() { throw new Error(); }";
    project.edit(CART_TEST, "CartTest {", setup);
    assert_undecided(&project);
}

#[test]
#[ignore = "needs scripts/tools"]
fn a_project_is_built_from_the_pom_that_lists_it_or_else_alone() {
    let project = maven_project("shop/");
    let outer = "<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>all</artifactId>\
                 <version>1</version><packaging>pom</packaging><modules></modules></project>\n";
    project.write("recut.toml", NO_RETRY);
    for (modules, folder) in [
        ("<modules>", "shop"),
        ("<modules><module>shop</module>", ""),
    ] {
        project.write("pom.xml", &outer.replace("<modules>", modules));
        project.commit_tree();
        let gate = &project.assert_refuses("a + b", "a - b")["gates"][0];
        assert_eq!(gate["result"], "regression", "{gate:#}");
        assert_eq!(gate["folder"].as_str().unwrap_or_default(), folder);
    }
}

#[test]
#[ignore = "needs scripts/tools"]
fn gradle_failures_are_seen_though_ignored_and_reported_elsewhere() {
    let project = maven_project("");
    std::fs::remove_file(project.root().join("pom.xml")).unwrap();
    let script = format!(
        "plugins {{ id 'java' }}\nrepositories {{ maven {{ url = file('{}') }} }}\n\
         dependencies {{ testImplementation 'junit:junit:4.13.2' }}\n\
         test {{ ignoreFailures = true; reports.junitXml.outputLocation = file('build/own') }}\n",
        tool("maven/repository").display()
    );
    project.write("build.gradle", &script);
    let home = project.beside("gradle");
    project.write(
        "recut.toml",
        &format!("{NO_RETRY}env = {{ GRADLE_USER_HOME = {home:?} }}\n"),
    );
    project.commit_tree();
    project.assert_catches("a + b", "a - b", "adds");
}

fn csproj(inside: &str) -> String {
    format!("<Project Sdk=\"Microsoft.NET.Sdk\">{inside}</Project>\n")
}

/// `Shop` has an uncommitted change. No package can be had.
fn dotnet_gates(files: &[(&str, &str)]) -> (Value, Vec<String>) {
    let cart = "public static class Cart { public static int Total(int a, int b) => a + b; }\n";
    let shared = "<Project><PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>\n";
    let feeds = "<configuration><packageSources><clear/></packageSources></configuration>\n";
    let common = [
        ("Directory.Build.props", shared),
        ("nuget.config", feeds),
        ("recut.toml", NO_RETRY),
        ("src/Shop.csproj", &csproj("")),
        ("src/Cart.cs", cart),
    ];
    let project = Project::committed(&[&common[..], files].concat());
    project.edit("src/Cart.cs", "Total", "Amount");
    let report = project.recut_with_tools(&["gate", "--json"]).json();
    let gates = report["gates"].as_array().into_iter().flatten();
    let results = gates.map(|it| format!("{} {}", it["name"], it["result"]).replace('"', ""));
    let results = results.collect();
    (report, results)
}

#[test]
#[ignore = "needs scripts/tools"]
fn msbuild_says_which_projects_are_tests_and_what_they_refer_to() {
    let targets = "<Project><PropertyGroup><IsTestProject>true</IsTestProject></PropertyGroup>\
                   <ItemGroup><ProjectReference Include='$(MSBuildThisFileDirectory)..\\src\\*.csproj'/></ItemGroup></Project>\n";
    let (report, results) = dotnet_gates(&[
        ("tests/Directory.Build.targets", targets),
        ("tests/Checks.csproj", &csproj("")),
    ]);
    assert!(results[1].starts_with("dotnet-test"), "{report:#}");
    assert_ne!(report["outcome"], "passed", "{report:#}");
}

#[test]
#[ignore = "needs scripts/tools"]
fn two_projects_in_one_folder_are_two_gates() {
    let linking = |own: &str| {
        csproj(&format!(
            "<PropertyGroup><EnableDefaultCompileItems>false</EnableDefaultCompileItems></PropertyGroup>\
             <ItemGroup><Compile Include='../src/Cart.cs;{own}'/></ItemGroup>"
        ))
    };
    let (report, results) = dotnet_gates(&[
        ("apps/A.csproj", &linking("A.cs")),
        ("apps/A.cs", "class A { int n = Missing.Value; }\n"),
        ("apps/B.csproj", &linking("B.cs")),
        ("apps/B.cs", "class B { int n = Cart.Total(1, 2); }\n"),
    ]);
    let expected = [
        "dotnet-build (A.csproj) old-failure",
        "dotnet-build (B.csproj) regression",
    ];
    assert_eq!(results[..2], expected, "{report:#}");
}
