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
    // CUDA starts in half the time with one queue to the card, and the command needs no more.
    if env::var_os("CUDA_DEVICE_MAX_CONNECTIONS").is_none() {
        // SAFETY: as above.
        unsafe { env::set_var("CUDA_DEVICE_MAX_CONNECTIONS", "1") };
    }
    ExitCode::from(netsiege::cli::main(env::args_os()))
}
