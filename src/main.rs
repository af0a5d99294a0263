//! The `netsiege` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(netsiege::cli::main(std::env::args_os()))
}
