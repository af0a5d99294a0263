//! What subcommands print. Unlike `println!`, these don't panic when a pipe is closed.

use std::fmt::Display;
use std::io::Write;

use serde::Serialize;

use crate::{Error, Result};

/// The name of standard output in an error.
pub(super) const STDOUT: &str = "standard output";

/// Prints a result for people, and a line end, on standard output.
pub fn text(text: impl Display) -> Result<()> {
    let mut out = std::io::stdout().lock();
    writeln!(out, "{text}").and_then(|()| out.flush()).map_err(|source| Error::io(STDOUT, source))
}

/// Prints the one object of `--json` on standard output.
pub fn json(object: &impl Serialize) -> Result<()> {
    text(serde_json::to_string(object).map_err(|source| Error::io(STDOUT, source.into()))?)
}

/// Prints a line on standard error. If that fails, there is nowhere left to say so.
pub fn notice(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Prints each warning on standard error.
pub fn warnings(warnings: impl IntoIterator<Item = impl Display>) {
    for warning in warnings {
        notice(format_args!("warning: {warning}"));
    }
}
