//! What the test modules share.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder of other people's real files: `NETSIEGE_FILES`, or `../shared/files`.
///
/// When it is absent, this says so and returns `None`; under `CI` it fails the test.
pub fn shared_files() -> Option<PathBuf> {
    let folder = std::env::var_os("NETSIEGE_FILES").map_or_else(
        || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/files"),
        PathBuf::from,
    );
    if folder.is_dir() {
        return Some(folder);
    }
    let absent = format!("{} is absent; set NETSIEGE_FILES to the real files", folder.display());
    assert!(std::env::var_os("CI").is_none(), "{absent}");
    // The test harness would hide `eprintln!`.
    writeln!(std::io::stderr(), "skipped: {absent}").unwrap();
    None
}

/// What a run of the command left behind.
#[derive(Debug)]
pub struct Ran {
    /// The exit status.
    pub status: i32,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Ran {
    /// The one JSON object that a successful run printed.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        assert_eq!(self.status, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// The message of a run that was refused as bad input.
    #[track_caller]
    pub fn refusal(&self) -> &str {
        assert_eq!((self.status, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        assert!(self.stderr.contains("error: "), "{}", self.stderr);
        &self.stderr
    }
}

/// The `netsiege` command, for a test that sets its folder, pipes or environment.
pub fn command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_netsiege"))
}

/// Runs `netsiege` with these arguments, to its end.
pub fn netsiege(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Ran {
    let output = command().args(args).output().unwrap();
    Ran {
        status: output.status.code().expect("netsiege was killed by a signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}
