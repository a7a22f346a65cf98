use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};
use skycensus_train::dense::adapt;
use skycensus_train::reduce;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Trains a model from a recipe, and writes a bundle that `skycensus serve --model` loads.
#[derive(Parser)]
#[command(name = "skycensus-train", version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    train: Option<skycensus_train::Args>,
}

#[derive(Subcommand)]
enum Command {
    /// Fit a shipped model to your own imagery, boundaries and totals, with no recipe
    Adapt(adapt::Args),
    /// Add faster graphs to a bundle, in int8 and on a GPU in fp16, if they stay as accurate
    Reduce(reduce::Args),
}

fn main() -> ExitCode {
    // SAFETY: no other thread has been started.
    #[expect(unsafe_code)]
    unsafe {
        skycensus::model::disable_telemetry();
    }
    skycensus::cli::start_logging();
    skycensus::cli::run_main(|_| match Cli::parse() {
        Cli { command: Some(Command::Adapt(arguments)), .. } => adapt::adapt_model(arguments),
        Cli { command: Some(Command::Reduce(arguments)), .. } => reduce::run_command(arguments),
        Cli { train, .. } => {
            train.context("a recipe path, --data and --out are required").and_then(skycensus_train::run_recipe)
        }
    })
}
