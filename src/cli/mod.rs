//! The command line. Each subcommand is a file with `Args` and `run`.

mod assess;
mod bench;
mod check;
mod check_device;
mod completions;
mod device_args;
mod game_args;
mod given;
mod length;
mod network;
mod output;
mod probe;
mod reading;
mod record;
mod run;
mod score;
#[cfg(target_os = "linux")]
mod serve;
mod settings;
mod tasks;
mod view;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::Parser;

pub use self::game_args::{game_options, typed_options};
pub use self::tasks::listed as listed_tasks;
use crate::{Error, Result};

/// YAWNING-TITAN's network defence game, thousands of copies at once, on the GPU or its CPU twin.
#[derive(Parser)]
#[command(name = "netsiege", bin_name = "netsiege", version)]
struct Cli {
    /// Log each stage, with the time since the start, to standard error
    #[arg(short, long, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

/// Declares each subcommand's variant of `Command`, and the call of its `run`.
macro_rules! subcommands {
    ($($(#[$only:meta])? $variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        enum Command {
            $($(#[$only])? $variant(Box<$module::Args>),)*
        }

        impl Command {
            fn run(self) -> Result<()> {
                match self {
                    $($(#[$only])? Self::$variant(args) => $module::run(*args),)*
                }
            }
        }
    };
}

// The doc comment of a module's `Args` is the subcommand's help.
subcommands! {
    Run => run,
    Tasks => tasks,
    Score => score,
    Assess => assess,
    Check => check,
    Settings => settings,
    Network => network,
    Record => record,
    #[cfg(target_os = "linux")]
    Serve => serve,
    View => view,
    Bench => bench,
    Probe => probe,
    Completions => completions,
}

/// Runs a command line, whose first item is the program's name, and returns its exit status:
/// 0, 2 for bad input, or 1 for any other failure. It never ends the process, so Python can call it.
pub fn main(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            // A reader that has gone away needs no help text.
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let Cli { verbose, command } = cli;
    let _log = verbose.then(log_stages);
    command.run().map_or_else(|error| report(&error), |()| 0)
}

/// Logs this thread's events until the guard is dropped, so one call's `-v` doesn't reach the next.
fn log_stages() -> tracing::subscriber::DefaultGuard {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_target(false)
        .with_level(false)
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .finish();
    tracing::subscriber::set_default(subscriber)
}

fn report(error: &Error) -> u8 {
    let status = match error {
        // As in `netsiege ... | head`: the reader has all that it wants.
        Error::Io { path, source }
            if source.kind() == ErrorKind::BrokenPipe && path.as_os_str() == output::STDOUT =>
        {
            return 0;
        }
        Error::Io { source, .. }
            if matches!(source.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory) =>
        {
            2
        }
        Error::Input { .. } | Error::TooLarge { .. } => 2,
        _ => 1,
    };
    output::notice(format_args!("error: {error}"));
    status
}

/// A batch on the first adapter, or `None`, with a notice, if shader tests may be skipped here.
#[cfg(test)]
fn on_an_adapter(builder: crate::Builder) -> Option<crate::Batch> {
    match builder.device(crate::Device::Adapter(0)).api(crate::Api::Wgpu).build() {
        Err(Error::NoDevice(cause)) if std::env::var_os("NETSIEGE_REQUIRE_SHADERS").is_none() => {
            output::notice(format_args!("skipped a shader test: {cause}"));
            None
        }
        built => Some(built.unwrap()),
    }
}
