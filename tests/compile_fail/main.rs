//! Every compile error, as the user sees it, and loops that come close to one and must compile.
//!
//! `TRYBUILD=overwrite cargo test --test compile_fail` writes the expected output anew.

mod fixes;
mod launch_fixes;
mod near_misses;
mod spellings;

#[test]
fn each_error_reads_as_recorded() {
    trybuild::TestCases::new().compile_fail("compile_fail/cases/*.rs");
}

/// rustc's own notes may still name what an expansion is made of.
#[test]
fn no_error_opens_with_an_internal_name() {
    let mut errors = 0;
    for entry in std::fs::read_dir("compile_fail/cases").unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        for line in text.lines().filter(|line| line.starts_with("error")) {
            assert!(!line.contains("__"), "{line}");
            errors += 1;
        }
    }
    assert!(errors > 100);
}
