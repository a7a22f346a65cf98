//! The `notes` of a response: why values are null, and which assumptions were made.

use std::collections::BTreeSet;

use super::properties::Estimate;
use crate::census::UnitId;
use crate::error::format_list;
use crate::geo::LonLatBox;
use crate::model::Manifest;
use crate::plan::{PlanInputs, YearInputs, YearScaling};
use crate::raster::{MIN_COVERAGE, PredictionRaster};
use crate::scaling::{ScaledCounts, ScaledRows};

/// `estimates` has one entry for each row of `scaled`.
pub fn build_notes(inputs: &PlanInputs, estimates: &[Estimate], scaled: &ScaledRows) -> Vec<String> {
    let raster = inputs.current.raster;
    let mut notes = raster.scene.assumptions().to_vec();
    push_coverage_notes(raster, estimates, &mut notes);
    push_census_notes(inputs, scaled, &mut notes);
    push_null_notes(inputs, estimates, scaled, &mut notes);
    let counts = scaled.rows.iter().map(|(row, _)| row.counts).sum();
    push_year_notes(&inputs.current, &counts, &mut notes);
    if let Some(compared) = &inputs.compared {
        push_year_notes(compared, &scaled.compared_counts, &mut notes);
        push_change_notes(raster, compared.raster.id != raster.id, scaled, &mut notes);
    }
    notes
}

fn push_coverage_notes(raster: &PredictionRaster, estimates: &[Estimate], notes: &mut Vec<String>) {
    if let Some(footprint) = raster.scene.footprint()
        && !estimates.is_empty()
        && estimates.iter().all(|estimate| estimate.coverage == 0.0)
    {
        let LonLatBox { west, south, east, north } = footprint.bounds();
        notes.push(format!(
            "No area has imagery, which spans {west:.4},{south:.4},{east:.4},{north:.4} (longitude first)."
        ));
    }
    if estimates.iter().any(|estimate| estimate.coverage < MIN_COVERAGE) {
        notes.push(
            "A no-data area has no counts, unless it is a gap of up to 5% of a unit with a census total, which takes \
             that unit's mean density."
                .to_owned(),
        );
    }
}

/// Reports the totals that could not be located or do not fit, and what was assumed about the boundaries.
fn push_census_notes(inputs: &PlanInputs, scaled: &ScaledRows, notes: &mut Vec<String>) {
    let Some(YearScaling { factors, .. }) = inputs.current.scaling else { return };
    notes.extend(describe_unlocated(inputs, scaled));
    let is_assumed_complete = |&unit: &UnitId| match unit {
        UnitId::District(index) => factors.totals().districts[index]
            .as_ref()
            .is_some_and(|district| district.unloaded_total.is_none() && district.unloaded_km2.is_none()),
        UnitId::Municipality(_) => false,
    };
    if scaled.zones.keys().any(is_assumed_complete) {
        notes.push(
            "A district's total is divided among its loaded municipalities, assuming that none is missing.".to_owned(),
        );
    }
    notes.extend_from_slice(inputs.census.notes());
}

/// Names the units that the rows intersect and that imagery does not cover, with their unlocated population.
pub fn describe_unlocated(inputs: &PlanInputs, scaled: &ScaledRows) -> Option<String> {
    let boundaries = &inputs.census.boundaries;
    let iter_uncovered = || {
        scaled.zones.iter().filter_map(|(&unit, &population)| Some((unit, population.filter(|&count| count >= 0.5)?)))
    };
    iter_uncovered().next()?;
    let units = format_list(iter_uncovered().map(|(unit, population)| match unit {
        UnitId::Municipality(index) => {
            format!("municipality {}: {population:.0}", boundaries.municipalities()[index].code)
        }
        UnitId::District(index) => format!("district {}: {population:.0}", boundaries.districts()[index].code),
    }));
    let total: f64 = iter_uncovered().map(|(_, population)| population).sum();
    Some(format!(
        "{total:.0} people are unlocated, because imagery covers under 95% of their unit ({units}). Only the whole \
         unit includes them, as population_unlocated. Its covered part has the model's own counts, corrected by the \
         fully covered units and capped at its total."
    ))
}

fn push_null_notes(inputs: &PlanInputs, estimates: &[Estimate], scaled: &ScaledRows, notes: &mut Vec<String>) {
    let (raster, are_totals_ignored) =
        (inputs.current.raster, inputs.census.has_totals() && inputs.current.scaling.is_none());
    let iter_counted = || estimates.iter().filter(|estimate| estimate.population.is_some());
    if iter_counted().any(|estimate| estimate.age_basis.is_none()) {
        let manifest = raster.fallbacks.ages.as_deref().unwrap_or(raster).model.manifest();
        notes.push(explain_null_quantity("Ages", manifest, manifest.has_ages(), are_totals_ignored));
    }
    if iter_counted().any(|estimate| estimate.jobs.is_none()) {
        let manifest = raster.fallbacks.jobs.as_deref().unwrap_or(raster).model.manifest();
        notes.push(explain_null_quantity("Jobs", manifest, manifest.has_jobs(), are_totals_ignored));
    }
    if iter_counted().any(|estimate| estimate.population_low.is_none()) {
        notes.push(format!("The interval is null where {} is not calibrated for one.", raster.model.manifest().name));
    }
    let mut rows = estimates.iter().zip(&scaled.rows);
    if rows.any(|(estimate, (row, _))| estimate.jobs.is_some() && row.counts.jobs_by_population_km2 > 0.0) {
        notes.push("Census jobs are allocated within their unit in proportion to its residents.".to_owned());
    }
    let extras = iter_counted().flat_map(|estimate| &estimate.extras);
    let null_columns: BTreeSet<&str> = extras.filter(|(_, count)| count.is_none()).map(|(name, _)| &**name).collect();
    if !null_columns.is_empty() {
        let names = format_list(null_columns);
        notes.push(format!("Extra columns ({names}) are null unless totals give them for the whole area."));
    }
}

fn explain_null_quantity(quantity: &str, manifest: &Manifest, is_predicted: bool, are_totals_ignored: bool) -> String {
    let model = &manifest.name;
    let cause = if is_predicted {
        let regions = format_list(manifest.validated_region.iter().map(|region| &region.name));
        format!("outside the region where {model} was validated ({regions})")
    } else {
        format!("because {model} does not estimate them")
    };
    let remedy = match (are_totals_ignored, is_predicted) {
        (true, _) => "and the loaded census totals are not applied (try scale=true)",
        (false, true) => "unless census totals give them for the whole area (try by=municipality)",
        (false, false) => "and no census totals give them",
    };
    format!("{quantity} are null {cause}, {remedy}.")
}

/// Explains which totals and imagery of other years were substituted for those of the requested year.
fn push_year_notes(inputs: &YearInputs, counts: &ScaledCounts, notes: &mut Vec<String>) {
    let (Some(year), Some(imagery_year)) = (inputs.year, inputs.imagery_year) else {
        return;
    };
    if year != imagery_year {
        notes.push(format!(
            "There is no imagery of {year}, so its totals are allocated by the imagery of {imagery_year}."
        ));
    }
    if let (Some(census_year), Some(reference_year)) = (inputs.census_year(), inputs.find_reference_year())
        && ![reference_year, year].contains(&census_year)
        && counts.scaled_km2 > 0.0
    {
        notes.push(format!(
            "The imagery nearest to the totals of {census_year} is of {reference_year}; change between those years is \
             not measured."
        ));
    }
    if counts.extrapolated_km2 > 0.0 {
        notes.push(format!(
            "Units without a total of {year} take their nearest one, and the imagery supplies any change that exceeds its noise."
        ));
    }
    if counts.held_constant_km2 > 0.0 {
        notes.push(format!(
            "Some units add up to their nearest total in {year} too, because their imagery has too much no-data or too few people to \
             show a change."
        ));
    }
}

fn push_change_notes(raster: &PredictionRaster, has_two_scenes: bool, scaled: &ScaledRows, notes: &mut Vec<String>) {
    let iter_changes = || scaled.rows.iter().map(|(_, change)| change);
    if has_two_scenes {
        let note = "The interval of change allows for false change between scenes. Real growth has not been validated.";
        notes.push(note.to_owned());
    }
    if iter_changes().any(Option::is_none) {
        notes.push("Change is null without totals of both years, or imagery of both over 95% of the area.".to_owned());
    }
    if iter_changes().flatten().any(|change| change.interval.is_none()) {
        let model = &raster.model.manifest().name;
        notes.push(format!("The interval of change is null, because it has not been measured for {model}."));
    }
}
