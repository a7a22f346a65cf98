//! Loads the model to adapt, including the Burn weights and the recipe, which the service does not embed.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use burn::module::Module;
use burn::store::ModuleRecord;
use burn::tensor::{Bytes, Device};
use serde::Deserialize;
use skycensus::model::{Bundle, Quantity};

use crate::dense::network::{Network, OptionalOutputs};
use crate::dense::recipe::convert_density_to_cell_count;
use crate::export::{RECIPE_FILE, WEIGHTS_FILE};

macro_rules! embed_models {
    ($($name:literal),+) => {
        &[$((
            $name,
            include_str!(concat!("../../../../models/", $name, "/recipe.toml")),
            include_bytes!(concat!("../../../../models/", $name, "/weights.bpk")),
        )),+]
    };
}

/// The name, recipe and weights of each shipped model.
const SHIPPED_MODELS: &[(&str, &str, &[u8])] = embed_models!("rgb-30m", "marble-500m");

/// The recipe keys that define the network. Others are ignored, so a bundle stays usable when they change.
#[derive(Deserialize)]
struct PartialRecipe {
    #[serde(default)]
    empty_below: f32,
    training: PartialTraining,
}

#[derive(Deserialize)]
struct PartialTraining {
    widths: Vec<usize>,
}

pub struct BaseModel {
    pub bundle: Bundle,
    pub network: Network,
    /// See [`Network::forward`].
    pub empty_threshold: f32,
    pub recipe_text: String,
}

impl BaseModel {
    /// `model` is the name of a shipped model, or a bundle directory.
    pub fn open_by_name(model: &Path) -> Result<Self> {
        let bundle = Bundle::open_by_name(model)?;
        let (recipe_text, weights) = match SHIPPED_MODELS.iter().find(|(name, ..)| model == Path::new(name)) {
            Some(&(_, recipe_text, weights)) => (recipe_text.to_owned(), weights.to_vec()),
            None => {
                let read_file = |name: &str| {
                    fs::read(model.join(name)).with_context(|| format!("cannot read {name} in {}", model.display()))
                };
                (String::from_utf8(read_file(RECIPE_FILE)?)?, read_file(WEIGHTS_FILE)?)
            }
        };
        let manifest = &bundle.manifest;
        let recipe = toml::from_str::<PartialRecipe>(&recipe_text).ok();
        let Some(PartialRecipe { empty_below, training }) = recipe.filter(|recipe| recipe.training.widths.len() >= 3)
        else {
            bail!(
                "{} is not of the dense method, and only those can be adapted; run its own recipe on your data",
                model.display()
            );
        };
        let outputs = OptionalOutputs { jobs: manifest.has_jobs(), cloud: manifest.has_quantity(Quantity::Cloud) };
        let network = Network::new(manifest.input.channels.len(), &training.widths, outputs, &Device::flex());
        let network = ModuleRecord::from_bytes(Bytes::from_bytes_vec(weights))
            .and_then(|record| network.try_load_record(record))
            .with_context(|| format!("the {WEIGHTS_FILE} of {} does not match its recipe", model.display()))?;
        Ok(Self { bundle, network, empty_threshold: convert_density_to_cell_count(empty_below), recipe_text })
    }
}
