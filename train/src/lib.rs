//! Trains skycensus models in Burn, and writes them as bundles that the service loads.
//!
//! ```text
//! recipe -> labels and imagery -> training (progress, checkpoints) -> finalize (export, calibrate, evaluate)
//! ```
//!
//! A [`Recipe`] names a method, and each method has its own module. Imagery is read, and the exported bundle is
//! evaluated, through the service's library, so training and serving share one implementation.

pub mod checkpoint;
pub mod dense;
pub mod device;
pub mod evaluate;
pub mod export;
pub mod finalize;
pub mod papers;
pub mod progress;
pub mod recipe;
pub mod reduce;
mod report;
pub mod run;
pub mod staging;

pub use recipe::Recipe;
pub use run::{Args, Run};
pub use skycensus::evaluate::{labels, metrics};

/// Runs a recipe to completion. On success, `args.output_directory` contains the bundle.
pub fn run_recipe(args: Args) -> anyhow::Result<()> {
    let (recipe, recipe_text) = Recipe::read_file(&args.recipe_path)?;
    let recipe_path = args.recipe_path.clone();
    let run = Run::from_args(args, recipe_text)?;
    match recipe {
        Recipe::Dense(recipe) => dense::train_model(&run, &recipe),
        Recipe::Ordinal(recipe) => papers::ordinal::train_model(&run, &recipe, &recipe_path),
        Recipe::Multihead(recipe) => papers::multihead::train_model(&run, &recipe),
    }?;
    tracing::info!("serve it with: skycensus serve --model {}", run.output_directory.display());
    Ok(())
}
