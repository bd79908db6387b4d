//! Runs tests in a process of their own, for the settings and counters that a process has one of.

use std::process::Command;

const IS_CHILD: &str = "GRADINE_TEST_CHILD";
/// The program that runs this one, if it was built for another CPU.
const EMULATOR: &str = "GRADINE_TEST_EMULATOR";

/// Runs `body` in a child process where no other test runs, with these environment variables.
pub fn isolated(variables: &[(&str, &str)], body: impl FnOnce()) {
    if std::env::var_os(IS_CHILD).is_some() {
        return body();
    }
    run_tests(&["--exact", std::thread::current().name().expect("a test names its thread")], variables);
}

/// Runs the tests that `filters` match in a child process, and fails unless some ran and all passed.
pub fn run_tests(filters: &[&str], variables: &[(&str, &str)]) {
    let mut words = std::env::var_os(EMULATOR).into_iter().chain([std::env::current_exe().unwrap().into()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    let output = command.args(filters).env(IS_CHILD, "1").envs(variables.iter().copied()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !report.contains(" 0 passed"),
        "with {variables:?}:\n{report}{errors}"
    );
}
