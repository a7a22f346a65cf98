//! Initialises a backbone from Hugging Face, from a local directory, or randomly.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use burn::store::{ModuleSnapshot, PyTorchToBurnAdapter, SafetensorsStore};
use burn::tensor::Device;
use serde::Deserialize;

use super::resnet::{Depth, ResNet};

const SAFETENSORS_FILE: &str = "model.safetensors";
const HUB_URL: &str = "https://huggingface.co";

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WeightSource {
    /// A timm model on Hugging Face, downloaded once into the user's cache directory.
    Hub(String),
    /// A directory that contains a timm model's `model.safetensors`.
    #[serde(rename = "folder")]
    Directory(PathBuf),
    /// No pretraining.
    Random,
}

impl WeightSource {
    /// Builds the backbone. A relative [`Self::Directory`] is resolved against `data_directory`.
    pub fn load_backbone(&self, depth: Depth, data_directory: &Path, device: &Device) -> Result<ResNet> {
        let network = ResNet::new(depth, device);
        let path = match self {
            Self::Hub(name) => fetch_from_hub(name)?,
            Self::Directory(directory) => data_directory.join(directory).join(SAFETENSORS_FILE),
            Self::Random => return Ok(network),
        };
        load_safetensors(network, &path)
            .with_context(|| format!("cannot load the ResNet's weights from {}", path.display()))
    }
}

fn load_safetensors(mut network: ResNet, path: &Path) -> Result<ResNet> {
    let mut store = SafetensorsStore::from_file(path)
        .with_from_adapter(PyTorchToBurnAdapter)
        .skip_enum_variants(true)
        .with_key_remapping(r"^(layer\d)\.", "${1}.blocks.")
        .with_key_remapping(r"conv(\d)\.", "conv${1}.filter.")
        .with_key_remapping(r"bn(\d)\.", "conv${1}.norm.")
        .with_key_remapping(r"downsample\.0\.", "downsample.filter.")
        .with_key_remapping(r"downsample\.1\.", "downsample.norm.");
    let load_result = network.load_from(&mut store)?;
    // A deeper network of the same family contains every tensor of this one, so it loads without error.
    let unused_filter = load_result.unused.iter().find(|name| name.contains(".filter."));
    ensure!(unused_filter.is_none(), "the file contains a deeper ResNet than this method uses");
    Ok(network)
}

/// Returns the path of the cached weights of the model `name`, after downloading them if necessary.
fn fetch_from_hub(name: &str) -> Result<PathBuf> {
    let is_valid_segment = |segment: &str| {
        segment.starts_with(|c: char| c.is_ascii_alphanumeric())
            && segment.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let is_valid_name =
        name.split_once('/').is_some_and(|(owner, model)| is_valid_segment(owner) && is_valid_segment(model));
    ensure!(is_valid_name, "`{name}` is not a model's name on Hugging Face, such as timm/resnet18.a1_in1k");
    let directory = skycensus::model::get_cache_directory()?.join("pretrained").join(name);
    let path = directory.join(SAFETENSORS_FILE);
    if !path.exists() {
        let url = format!("{HUB_URL}/{name}/resolve/main/{SAFETENSORS_FILE}");
        tracing::info!("downloading {url}");
        std::fs::create_dir_all(&directory).with_context(|| format!("cannot create {}", directory.display()))?;
        download_file(&url, &path).with_context(|| {
            format!("cannot download {url}; retry, or download it into DIR and set `weights = {{ folder = \"DIR\" }}`")
        })?;
    }
    Ok(path)
}

fn download_file(url: &str, path: &Path) -> Result<()> {
    skycensus::install_crypto_provider();
    let client = reqwest::blocking::Client::builder().timeout(Duration::from_secs(60)).build()?;
    // With `Read`, the timeout applies to each read. With `Response::bytes` it would apply to the whole body.
    let mut body = Vec::new();
    client.get(url).send()?.error_for_status()?.read_to_end(&mut body)?;
    Ok(skycensus::write_file_atomically(path, &body)?)
}

#[cfg(test)]
mod tests {
    use burn::tensor::{Tensor, TensorData};

    use super::*;

    #[derive(Deserialize)]
    struct ReferenceCase {
        model: String,
        side: usize,
        logits: Vec<f32>,
    }

    /// Builds the same input as `tests/reference/timm_logits.py`.
    fn build_test_image(side: usize, device: &Device) -> Tensor<4> {
        let compute_pixel = |index: usize| {
            let (channel, row, column) = (index / (side * side), index / side % side, index % side);
            ((channel * 29 + row * row * 3 + column * 7 + row * column) % 64) as f32 / 16.0 - 2.0
        };
        Tensor::from_data(
            TensorData::new((0..3 * side * side).map(compute_pixel).collect(), [1, 3, side, side]),
            device,
        )
    }

    #[test]
    #[ignore = "downloads 150 MB of weights from Hugging Face, once"]
    fn backbones_reproduce_timm_logits() {
        let device = Device::flex();
        let cases: Vec<ReferenceCase> =
            serde_json::from_str(include_str!("../../tests/reference/timm-logits.json")).unwrap();
        assert_eq!(cases.len(), 4);
        for ReferenceCase { model, side, logits } in cases {
            let depth = if model.contains("resnet18") { Depth::Eighteen } else { Depth::Fifty };
            let network = WeightSource::Hub(model.clone())
                .load_backbone(depth, Path::new(""), &device)
                .unwrap()
                .specialise_for_input(side);
            let actual_logits =
                network.compute_logits(build_test_image(side, &device)).try_into_vec_as::<f32>().unwrap();
            for (actual, expected) in actual_logits.iter().step_by(100).zip(logits) {
                assert!((actual - expected).abs() < 1e-3, "{model} at {side} px: {actual}, expected {expected}");
            }
        }
    }

    #[test]
    fn missing_weights_error_names_the_path() {
        let data_directory = tempfile::tempdir().unwrap();
        let error = WeightSource::Directory("resnet".into())
            .load_backbone(Depth::Eighteen, data_directory.path(), &Device::flex())
            .unwrap_err();
        assert!(
            error
                .to_string()
                .contains(&data_directory.path().join("resnet").join(SAFETENSORS_FILE).display().to_string())
        );
    }

    #[test]
    fn malformed_hub_names_are_rejected() {
        for name in ["resnet18", "timm/", "timm/..", "timm/a/b"] {
            assert!(fetch_from_hub(name).unwrap_err().to_string().contains("is not a model's name"), "{name}");
        }
    }
}
