//! The `skycensus` command, with one file per subcommand.

mod check;
mod estimate;
mod false_change;
#[cfg(fuzzing)]
pub mod fuzz;
mod load;
mod logging;
mod precompute;
mod process;
mod progress;
mod serve;
mod validate;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use self::load::Inputs;
pub use self::logging::start_logging;
pub use self::process::{ExitOnSignal, run_main};
use crate::atomic_file::write_to_stdout;
pub use crate::config::SourceFlags;

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true, after_help = "The default command is `serve`.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve_arguments: serve::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Run the HTTP server. With no source and no model, it serves the Olinda demo
    Serve(Box<serve::Arguments>),
    /// Run one query, and write the result as GeoJSON, CSV or GeoTIFF
    Estimate(Box<estimate::Arguments>),
    /// Compare the served population, and the model's unscaled estimates, with reference counts
    Validate(Box<validate::Arguments>),
    /// Report how the sources were interpreted: extents, bands, coverage and unmatched codes
    Check(Box<SourceFlags>),
    /// Fill the cell store ahead of requests
    Precompute(Box<precompute::Arguments>),
    /// Measure how a model's estimates differ between scenes of one region, to calibrate the interval of a change
    FalseChange(false_change::Arguments),
    /// Print the OpenAPI document
    Openapi,
}

pub fn main() -> ExitCode {
    let Cli { command, serve_arguments } = Cli::parse();
    let command = command.unwrap_or(Command::Serve(Box::new(serve_arguments)));
    // `serve` starts logging after it has resolved `--log-format`.
    if !matches!(command, Command::Serve(_)) {
        start_logging();
    }
    run_main(|exit_on_signal| run_command(command, exit_on_signal))
}

fn run_command(command: Command, exit_on_signal: ExitOnSignal) -> anyhow::Result<()> {
    match command {
        Command::Serve(arguments) => serve::run_server(*arguments, exit_on_signal),
        Command::Estimate(arguments) => estimate::run_estimate(*arguments),
        Command::Validate(arguments) => validate::run_validation(*arguments),
        Command::Check(flags) => check::check_sources(*flags),
        Command::Precompute(arguments) => precompute::run_precompute(*arguments),
        Command::FalseChange(arguments) => false_change::calibrate_false_change(arguments),
        Command::Openapi => Ok(write_to_stdout(crate::http::build_openapi_document().to_yaml()?.as_bytes())?),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn command_definition_is_valid() {
        super::Cli::command().debug_assert();
    }
}
