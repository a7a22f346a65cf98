//! Inference from a frame of pixels to a block of cells.

use std::time::Instant;

use super::bundle::Bundle;
use super::manifest::{Manifest, Quantity};
use super::precision::Precision;
use super::runner::{Runner, select_device};
use super::runtime::{Device, Runtime};
use crate::error::{Result, fail};
use crate::fingerprint::Fingerprint;
use crate::geo::{Area, Grid};
use crate::imagery::{Frame, PixelStatus};

/// A model's counts for one whole cell, not weighted by `valid_fraction`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PredictedCell {
    pub score: f32,
    pub jobs: f32,
    /// The age groups sum to the cell's population, or are all zero.
    pub ages: [f32; 3],
    /// The fraction of valid pixels among the cell's pixels that are inside the imagery's bounds.
    pub valid_fraction: f32,
}

pub struct Model {
    manifest: Manifest,
    grid: Grid,
    runner: Runner,
    precision: Precision,
    validated_region: Area,
    fingerprint: Fingerprint,
}

impl Model {
    /// Opens and warms up the sessions, and checks the graph's output shape against the manifest.
    ///
    /// The device's reduced-precision graph runs if the bundle lists it and `runtime.full_precision` is false. Nothing
    /// else affects that choice, so replicas with the same bundle, device and settings run the same graph.
    pub fn load(bundle: Bundle, runtime: &Runtime) -> Result<Self> {
        let error_context = format!("model {}", bundle.manifest.name);
        Self::load_bundle(bundle, runtime).map_err(|error| error.with_context(error_context))
    }

    fn load_bundle(bundle: Bundle, runtime: &Runtime) -> Result<Self> {
        let grid = Grid::new(bundle.manifest.grid)?;
        let window_shape = [bundle.manifest.input.channels.len(), grid.window_pixels(), grid.window_pixels()];
        let device = select_device(runtime, &bundle.graph, window_shape)?;
        let reduced_precision = Precision::select_reduced(device);
        let reduced_graph = if runtime.full_precision { None } else { bundle.read_reduced_graph(reduced_precision)? };
        let (precision, graph) = match reduced_graph {
            Some(graph) => (reduced_precision, graph.into()),
            None => (Precision::Fp32, bundle.graph),
        };
        let runner = Runner::with_device(device, runtime, &graph, precision, window_shape)?;

        let manifest = bundle.manifest;
        let validated_region = Area::union(manifest.validated_region.iter().map(|region| region.bbox.into()));
        let cell_settings = (&manifest.input, manifest.grid, &manifest.outputs, manifest.people_per_score);
        let fingerprint = Fingerprint::default().chain_bytes(&graph).chain_json(&cell_settings);
        let model = Self { manifest, grid, runner, precision, validated_region, fingerprint };
        model.get_output_width(&model.runner.output)?;
        Ok(model)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// A hash of the running graph and of each manifest field that affects the cells.
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn device(&self) -> Device {
        self.runner.device()
    }

    /// The precision of the running graph.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The number of concurrent windows that saturates the device.
    pub fn target_concurrency(&self) -> usize {
        self.runner.target_concurrency()
    }

    /// The region in which the model's ages and jobs were validated.
    pub fn validated_area(&self) -> &Area {
        &self.validated_region
    }

    /// Returns the cells of the block in `frame`, in row-major order from the north, or `None` if the frame has no
    /// valid pixel outside its halo.
    pub fn predict_cells(&self, frame: Frame) -> Result<Option<Vec<PredictedCell>>> {
        let mut cells: Vec<PredictedCell> = self
            .compute_valid_fractions(&frame.mask)
            .map(|valid_fraction| PredictedCell { valid_fraction, ..PredictedCell::default() })
            .collect();
        if cells.iter().all(|cell| cell.valid_fraction == 0.0) {
            return Ok(None);
        }
        let model_name = &self.manifest.name;
        tracing::debug!(model = %model_name, "running a window");
        let start_time = Instant::now();
        let tensor = self.runner.run_window(frame.channels)?;
        let labels = [("model", model_name.clone()), ("device", self.device().to_string())];
        metrics::histogram!("skycensus_inference_seconds", &labels).record(start_time.elapsed());

        let (output_width, block_width) = (self.get_output_width(&tensor.shape)?, self.grid.cells_per_side());
        let margin = (output_width - block_width) / 2;
        for (output, plane) in self.manifest.outputs.iter().zip(tensor.values.chunks(output_width * output_width)) {
            let values = plane.chunks(output_width).skip(margin).flat_map(|row| &row[margin..margin + block_width]);
            for (cell, &value) in cells.iter_mut().zip(values) {
                let count = output.decode_count(value);
                if value.is_nan() || count.is_infinite() {
                    fail!(Internal, "model {model_name} returned {value}, which does not decode to a finite count");
                }
                match output.quantity {
                    Quantity::Score => cell.score = count,
                    Quantity::Jobs => cell.jobs = count,
                    Quantity::Age0To14 => cell.ages[0] = count,
                    Quantity::Age15To64 => cell.ages[1] = count,
                    Quantity::Age65Plus => cell.ages[2] = count,
                    Quantity::Cloud if count > 0.0 => cell.valid_fraction = 0.0,
                    Quantity::Cloud => {}
                }
            }
        }
        let has_score = self.manifest.has_quantity(Quantity::Score);
        let people_per_score = self.manifest.people_per_score as f32;
        for cell in &mut cells {
            let age_sum: f32 = cell.ages.iter().sum();
            cell.score = if has_score { cell.score } else { age_sum };
            cell.ages = cell
                .ages
                .map(|count| if age_sum > 0.0 { count / age_sum * cell.score * people_per_score } else { 0.0 });
        }
        Ok(Some(cells))
    }

    /// Validates an output `shape` and returns its width in cells, which may include all or part of the halo.
    fn get_output_width(&self, shape: &[usize]) -> Result<usize> {
        let (output_count, block_width) = (self.manifest.outputs.len(), self.grid.cells_per_side());
        match *shape {
            [1, channel_count] if channel_count == output_count && block_width == 1 => Ok(1),
            [1, channel_count, height, width]
                if (channel_count, height) == (output_count, width)
                    && width >= block_width
                    && width % 2 == block_width % 2 =>
            {
                Ok(width)
            }
            _ => fail!(
                Unusable,
                "the graph's output shape is {shape:?}, but the manifest requires \
                 [1, {output_count}, {block_width}, {block_width}]"
            ),
        }
    }

    fn compute_valid_fractions(&self, mask: &[PixelStatus]) -> impl Iterator<Item = f32> {
        let (spec, block_width) = (self.grid.spec(), self.grid.cells_per_side());
        let mut pixel_counts = vec![[0_u32; 2]; block_width * block_width];
        let mask_rows = mask.chunks(self.grid.window_pixels()).skip(spec.halo_pixels).take(spec.block_pixels);
        for (row_index, mask_row) in mask_rows.enumerate() {
            let row_counts = &mut pixel_counts[row_index / spec.cell_pixels * block_width..][..block_width];
            let cell_masks = mask_row[spec.halo_pixels..].chunks(spec.cell_pixels);
            for (cell_mask, [valid_count, nodata_count]) in cell_masks.zip(row_counts) {
                for &status in cell_mask {
                    *valid_count += u32::from(status <= PixelStatus::Edge);
                    *nodata_count += u32::from(status == PixelStatus::NoData);
                }
            }
        }
        pixel_counts
            .into_iter()
            .map(|[valid_count, nodata_count]| valid_count as f32 / (valid_count + nodata_count).max(1) as f32)
    }
}
