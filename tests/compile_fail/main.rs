//! Every compile error, as the user sees it, and loops that come close to one and must compile.
//!
//! `TRYBUILD=overwrite cargo test --test compile_fail` writes the expected output anew.

mod fixes;
mod near_misses;
mod spellings;

#[test]
fn each_error_reads_as_recorded() {
    trybuild::TestCases::new().compile_fail("compile_fail/cases/*.rs");
}
