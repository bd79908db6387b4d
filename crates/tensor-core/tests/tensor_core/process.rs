//! Runs tests in a process of their own, for the settings and counters that a process has one of.

use std::process::Command;

const IS_CHILD: &str = "GRADINE_TEST_CHILD";
/// The program that runs this one, if it was built for another CPU.
const EMULATOR: &str = "GRADINE_TEST_EMULATOR";
/// For tests that need the buffer pool, which the memory checks switch off.
pub const WITH_POOL: (&str, &str) = ("GRADINE_EXACT_BLOCKS", "");

/// Runs `body` in a child process where no other test runs, with these variables. An empty one is unset.
pub fn isolated(variables: &[(&str, &str)], body: impl FnOnce()) {
    if std::env::var_os(IS_CHILD).is_some() {
        return body();
    }
    let variables = [variables, &[(IS_CHILD, "1")]].concat();
    run_tests(&["--exact", std::thread::current().name().expect("a test names its thread")], &variables);
}

/// Runs the tests that `filters` match in a child process, and fails unless some ran and all passed.
pub fn run_tests(filters: &[&str], variables: &[(&str, &str)]) {
    let mut words = std::env::var_os(EMULATOR).into_iter().chain([std::env::current_exe().unwrap().into()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    for &(name, value) in variables {
        if value.is_empty() {
            command.env_remove(name)
        } else {
            command.env(name, value)
        };
    }
    let output = command.args(filters).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !report.contains(" 0 passed"),
        "with {variables:?}:\n{report}{errors}"
    );
}
