//! The command line of the examples that have one.

use std::process::ExitCode;

/// Parses the arguments and runs `program`, or prints the usage.
pub fn run<Options>(
    usage: &str,
    parse: fn(lexopt::Parser) -> Result<Options, lexopt::Error>,
    program: fn(Options) -> train::Result<()>,
) -> ExitCode {
    match parse(lexopt::Parser::from_env()).map(program) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        Err(lexopt::Error::UnexpectedOption(option)) if option == "--help" || option == "-h" => {
            println!("{usage}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}\n\n{usage}");
            ExitCode::from(2)
        }
    }
}
