//! The `netsiege` command.

use std::env;
use std::process::ExitCode;

#[allow(unsafe_code)]
fn main() -> ExitCode {
    // Mesa's device-selection layer prints errors wherever there is no desktop session.
    if env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet.
        unsafe { env::set_var("NODEVICE_SELECT", "1") };
    }
    ExitCode::from(netsiege::cli::main(env::args_os()))
}
