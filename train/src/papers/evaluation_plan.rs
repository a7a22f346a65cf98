//! How both papers' bundles are evaluated: intervals on `val`, metrics on `val` and `test`, and an int8 graph.

use skycensus::evaluate::calibrate::fit_calibration;
use skycensus::imagery::Sources;

use super::census::MeshCensus;
use crate::evaluate::limit_districts;
use crate::finalize::{EvaluationPlan, EvaluationScene, HeldOutResults};
use crate::labels::Split;
use crate::reduce::ReductionScene;
use crate::run::Run;

/// A census and its imagery.
pub struct CensusScene<'a> {
    pub name: &'a str,
    pub sources: &'a Sources,
    pub census: &'a MeshCensus,
}

/// `square_side` is the side of the model's output cells, in tiles.
pub fn build_evaluation_plan(run: &Run, square_side: i32, census_scenes: &[CensusScene]) -> EvaluationPlan {
    let (mut scenes, mut reduction_scenes) = (Vec::new(), Vec::new());
    for &CensusScene { name, sources, census } in census_scenes {
        let list_areas = |split| census.to_labelled_areas(split, square_side);
        scenes.push(EvaluationScene {
            sources: sources.clone(),
            is_held_out: false,
            // A larger square's count is spread uniformly, so an interval that covered its parts would span a factor
            // of hundreds.
            calibration_areas: if square_side == 1 { list_areas(Split::Val) } else { Vec::new() },
            datasets: [Split::Val, Split::Test].map(|split| (format!("{name}, {split}"), list_areas(split))).into(),
        });
        let [calibration_areas, validation_areas] =
            [Split::Train, Split::Val].map(|split| limit_districts(run, &list_areas(split)));
        reduction_scenes.push(ReductionScene { sources: sources.clone(), calibration_areas, validation_areas });
    }
    EvaluationPlan { scenes, fit_calibration, held_out_results: HeldOutResults::default(), reduction_scenes }
}
