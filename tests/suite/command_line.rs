//! What holds for the command line, whatever the subcommand.

use crate::common::{command, netsiege};

#[test]
fn version_is_printed() {
    let ran = netsiege(["--version"]);
    assert_eq!(ran.status, 0);
    assert_eq!(ran.stdout.trim(), concat!("netsiege ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn unknown_option_is_refused() {
    assert!(netsiege(["--no-such-option"]).refusal().contains("--no-such-option"));
}

#[test]
fn closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command().arg("--help").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
