//! Unit and property tests of scaling, on one district with invented sums.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::census::{CountGroup, DistrictTotal, Total, UnitId, YearTotals};
use crate::error::{ErrorKind, Result};
use crate::model::{Calibration, Intervals};
use crate::raster::{AreaId, RasterId, RasterSums, Subtotal, ZonalSums};

const CALIBRATION: Calibration =
    Calibration { shared: 0.2, below: [-1.0, 0.0, 0.0, 0.0], above: [-1.0, 0.0, 0.0, 0.0] };
const INTERVALS: Intervals = Intervals { validated: Some(CALIBRATION), elsewhere: Some(CALIBRATION) };

fn build_sums(ages: [f64; 3], valid_km2: f64, nodata_km2: f64) -> ZonalSums {
    let population = ages.iter().sum();
    let (km2, with_ages) = (valid_km2 + nodata_km2, Subtotal { km2: valid_km2, population });
    ZonalSums { km2, valid_km2, nodata_km2, score: population, population, ages, with_ages, ..ZonalSums::default() }
}

fn build_covered_sums(population: f64) -> ZonalSums {
    build_sums([0.2, 0.6, 0.2].map(|share| share * population), 1.0, 0.0)
}

fn build_total(population: f64) -> Total {
    Total { year: Some(2020), population, extras: vec![None], ..Total::default() }
}

fn build_total_with_ages(ages: [f64; 3]) -> Total {
    Total { ages: Some(ages), ..build_total(ages.iter().sum()) }
}

fn build_year_totals(total: Option<Total>, municipalities: Vec<Option<Total>>) -> YearTotals {
    let districts = vec![total.map(|total| DistrictTotal { total, unloaded_total: None, unloaded_km2: None })];
    YearTotals { year: Some(2020), municipalities_in_district_year: municipalities.clone(), municipalities, districts }
}

/// One district. Each municipality has a total or none, and its sums.
struct District {
    factors: FactorCache,
    unit_sums: Vec<ZonalSums>,
}

impl District {
    fn new(total: Option<Total>, units: Vec<(Option<Total>, ZonalSums)>) -> Self {
        Self::with_reference(total, units, None)
    }

    /// `reference_sums` are the first municipality's sums in the year of the totals.
    fn with_reference(
        total: Option<Total>,
        units: Vec<(Option<Total>, ZonalSums)>,
        reference_sums: Option<ZonalSums>,
    ) -> Self {
        let (municipalities, unit_sums): (Vec<_>, Vec<_>) = units.into_iter().unzip();
        Self::from_totals(build_year_totals(total, municipalities), unit_sums, reference_sums)
    }

    fn from_totals(totals: YearTotals, unit_sums: Vec<ZonalSums>, reference_sums: Option<ZonalSums>) -> Self {
        let factors =
            FactorCache::new(totals, vec![0; unit_sums.len()], vec![CountGroup::Age65Plus], Some(CALIBRATION));
        let list_members = |group| {
            let to_member = |municipality| GroupMember {
                municipality,
                sums: unit_sums[municipality],
                reference_sums: [reference_sums; 2],
            };
            Vec::from_iter(factors.list_members(group).into_iter().map(to_member))
        };
        let units = (0..unit_sums.len()).map(UnitId::Municipality).chain([UnitId::District(0)]);
        let groups: BTreeSet<UnitId> = units.filter_map(|unit| factors.find_unfitted_group(unit)).collect();
        let groups = Vec::from_iter(groups.into_iter().map(|group| (group, list_members(group))));
        factors.fit_correction(&groups, Some(CALIBRATION));
        groups.iter().for_each(|(group, members)| factors.fit_group(*group, members).unwrap());
        Self { factors, unit_sums }
    }

    /// Scales a row that consists of `parts`, each a municipality and the sums of a part of it.
    fn scale_parts(&self, parts: &[(usize, ZonalSums)]) -> ScaledRow {
        let entries = parts.iter().map(|&(municipality, sums)| (AreaId::Part { row: 0, municipality }, sums));
        let parts =
            parts.iter().map(|&(municipality, _)| (municipality, AreaId::Part { row: 0, municipality })).collect();
        scale_row(RowSpec { area_id: None, parts, whole_unit: None }, entries.collect(), &self.factors).unwrap()
    }

    fn scale_unit(&self, municipality: usize) -> ScaledRow {
        self.scale_whole_unit(UnitId::Municipality(municipality))
    }

    fn scale_district(&self) -> ScaledRow {
        self.scale_whole_unit(UnitId::District(0))
    }

    fn scale_whole_unit(&self, unit: UnitId) -> ScaledRow {
        let parts = Vec::from_iter(
            self.factors.list_members(unit).into_iter().map(|index| (index, AreaId::Municipality(index))),
        );
        let entries = parts.iter().map(|&(index, id)| (id, self.unit_sums[index])).collect();
        scale_row(RowSpec { area_id: None, parts, whole_unit: Some(unit) }, entries, &self.factors).unwrap()
    }
}

fn scale_row(row: RowSpec, entries: Vec<(AreaId, ZonalSums)>, factors: &FactorCache) -> Result<ScaledRow> {
    let current = YearFactors { raster_id: RasterId::generate_unique(), factors: Some(factors) };
    let inputs = ScalingInputs { current, compared: None, intervals: INTERVALS, change_intervals: INTERVALS };
    let sums = RasterSums::from_iter([(current.raster_id, entries)]);
    Ok(scale_rows([row].into_iter(), &sums, &inputs)?.rows.remove(0).0)
}

fn build_unit_row() -> RowSpec {
    RowSpec { area_id: None, parts: vec![(0, AreaId::Municipality(0))], whole_unit: Some(UnitId::Municipality(0)) }
}

/// Returns the change of the first municipality, on two different scenes.
fn compute_unit_change(compared: &District, current: &District) -> Option<PopulationChange> {
    let years = [compared, current].map(|district| (RasterId::generate_unique(), district));
    let sums =
        years.iter().map(|(id, district)| (*id, vec![(AreaId::Municipality(0), district.unit_sums[0])])).collect();
    let [compared, current] =
        years.map(|(raster_id, district)| YearFactors { raster_id, factors: Some(&district.factors) });
    let inputs = ScalingInputs { current, compared: Some(compared), intervals: INTERVALS, change_intervals: INTERVALS };
    scale_rows([build_unit_row()].into_iter(), &sums, &inputs).unwrap().rows[0].1
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-6 * expected.abs().max(1.0), "{actual} != {expected}");
}

#[test]
fn municipalities_without_a_total_share_the_remainder_by_prediction() {
    let units = [(Some(build_total(400.0)), 5.0), (None, 10.0), (None, 20.0)];
    let district =
        District::new(Some(build_total(1000.0)), units.map(|(total, count)| (total, build_covered_sums(count))).into());
    for (municipality, expected) in [400.0, 200.0, 400.0].into_iter().enumerate() {
        assert_close(district.scale_unit(municipality).counts.population, expected);
    }
}

#[test]
fn totals_that_exceed_the_district_leave_other_municipalities_unscaled() {
    let units = vec![(Some(build_total(1200.0)), build_covered_sums(5.0)), (None, build_covered_sums(10.0))];
    let counts = District::new(Some(build_total(1000.0)), units).scale_unit(1).counts;
    assert_close(counts.population, 10.0);
    assert_eq!(counts.scaled_km2, 0.0);
}

#[test]
fn total_is_allocated_by_area_where_the_prediction_is_zero() {
    let district = District::new(None, vec![(Some(build_total(100.0)), build_sums([0.0; 3], 4.0, 0.0))]);
    assert_close(district.scale_parts(&[(0, build_sums([0.0; 3], 1.0, 0.0))]).counts.population, 25.0);
}

#[test]
fn area_outside_all_units_keeps_the_prediction() {
    let district = District::new(None, vec![(Some(build_total(100.0)), build_covered_sums(10.0))]);
    let row = RowSpec { area_id: Some(AreaId::Row(0)), whole_unit: None, ..build_unit_row() };
    let row_sums = district.unit_sums[0] + build_covered_sums(7.0);
    let entries = vec![(AreaId::Row(0), row_sums), (AreaId::Municipality(0), district.unit_sums[0])];
    assert_close(scale_row(row, entries, &district.factors).unwrap().counts.population, 107.0);
}

#[test]
fn extra_column_follows_its_age_group() {
    let total = Total { extras: vec![Some(50.0)], ..build_total_with_ages([100.0, 100.0, 100.0]) };
    let parts = [build_sums([9.0, 9.0, 1.0], 1.0, 0.0), build_sums([1.0, 1.0, 4.0], 1.0, 0.0)];
    let district = District::new(None, vec![(Some(total), parts.into_iter().sum())]);
    assert_close(district.scale_parts(&[(0, parts[1])]).extras[0].unwrap(), 40.0);
}

#[test]
fn missing_sum_is_an_error() {
    let district = District::new(None, vec![(Some(build_total(100.0)), build_covered_sums(10.0))]);
    assert_eq!(scale_row(build_unit_row(), Vec::new(), &district.factors).unwrap_err().kind, ErrorKind::Internal);
}

#[test]
fn unfitted_factors_are_an_error() {
    let totals = build_year_totals(None, vec![Some(build_total(1.0))]);
    let entries = vec![(AreaId::Municipality(0), build_covered_sums(1.0))];
    let result = scale_row(build_unit_row(), entries, &FactorCache::new(totals, vec![0], Vec::new(), None));
    assert_eq!(result.unwrap_err().kind, ErrorKind::Internal);
}

#[test]
fn cloudy_reference_imagery_holds_the_total_constant() {
    let units = vec![(Some(build_total(1000.0)), build_covered_sums(900.0))];
    let district = District::with_reference(None, units, Some(build_sums([50.0; 3], 0.5, 0.5)));
    assert_close(district.scale_unit(0).counts.population, 1000.0);
}

#[test]
fn change_between_scenes_is_detectable_only_above_the_noise() {
    let build_year = |population, reference_sums| {
        District::with_reference(
            None,
            vec![(Some(build_total(1000.0)), build_covered_sums(population))],
            reference_sums,
        )
    };
    let compared = build_year(500.0, None);
    let [small_change, large_change] = [550.0, 5000.0].map(|population| {
        compute_unit_change(&compared, &build_year(population, Some(compared.unit_sums[0]))).unwrap()
    });
    assert_close(small_change.difference, 0.0);
    assert_eq!((small_change.is_detectable, large_change.is_detectable), (Some(false), Some(true)));
    assert!((8000.0..9000.0).contains(&large_change.difference), "{large_change:?}");
}

#[test]
fn uncovered_zone_has_the_prediction_corrected_by_covered_zones() {
    let units = vec![
        (Some(build_total(300.0)), build_covered_sums(100.0)),
        (None, build_covered_sums(50.0)),
        (None, build_sums([0.0; 3], 0.0, 1.0)),
    ];
    let district = District::new(Some(build_total(1300.0)), units);
    assert_close(district.scale_unit(1).counts.population, 150.0);
    assert_eq!(district.scale_unit(2).counts.counted_km2, 0.0);
    let row = district.scale_district();
    assert_close(row.counts.population, 1300.0);
    assert_close(row.unlocated_population.unwrap(), 850.0);
    assert!(row.is_census_count && !district.scale_unit(1).is_census_count);
}

#[test]
fn correction_in_the_validated_region_needs_many_covered_zones() {
    let sums = ZonalSums { validated: Subtotal { km2: 1.0, population: 100.0 }, ..build_covered_sums(100.0) };
    let [one_zone, many_zones] = [1, 200].map(|zone_count| {
        let mut units = vec![(Some(build_total(200.0)), sums); zone_count];
        units.push((Some(build_total(1e6)), sums + ZonalSums::from_nodata(1.0)));
        District::new(None, units).factors.correction().unwrap()
    });
    // The scene's share of the variance is 0.2² / (0.2² + e⁻² / zone_count).
    assert_close(one_zone, 2_f64.powf(0.04 / (0.04 + (-2_f64).exp())));
    assert!((1.97..2.0).contains(&many_zones), "{many_zones}");
}

#[test]
fn prediction_in_an_uncovered_zone_is_capped_at_the_total() {
    let district = District::new(None, vec![(Some(build_total(100.0)), build_sums([100.0; 3], 1.0, 1.0))]);
    assert_close(district.scale_parts(&[(0, build_sums([50.0; 3], 0.5, 1.0))]).counts.population, 50.0);
    assert_eq!(district.scale_unit(0).unlocated_population, Some(0.0));
}

#[test]
fn small_gap_takes_the_mean_density() {
    let district = District::new(None, vec![(Some(build_total(1000.0)), build_sums([5.0; 3], 96.0, 4.0))]);
    let counts = district.scale_parts(&[(0, build_sums([0.0; 3], 0.0, 2.0))]).counts;
    assert_close(counts.population, 20.0);
    assert_eq!(counts.with_modelled_ages.km2, 0.0);
}

#[test]
fn shortfall_of_the_municipalities_is_unlocated() {
    let district = District::new(Some(build_total(1000.0)), vec![(Some(build_total(400.0)), build_covered_sums(5.0))]);
    assert_close(district.scale_district().unlocated_population.unwrap(), 600.0);
}

#[test]
fn total_of_another_year_is_not_subtracted_from_the_district() {
    // With a total in the district's year, and without: then the district's total is divided by prediction.
    for (district_year_total, expected) in [(Some(build_total(200.0)), 800.0), (None, 750.0)] {
        let later_total = Total { year: Some(2030), ..build_total(900.0) };
        let totals = YearTotals {
            municipalities_in_district_year: vec![district_year_total, None],
            ..build_year_totals(Some(build_total(1000.0)), vec![Some(later_total), None])
        };
        let district = District::from_totals(totals, vec![build_covered_sums(10.0), build_covered_sums(30.0)], None);
        assert_close(district.scale_unit(0).counts.population, 900.0);
        assert_close(district.scale_unit(1).counts.population, expected);
        assert!(!district.scale_district().is_census_count);
    }
}

#[test]
fn change_between_two_totals_is_exact() {
    let build_year = |year, population, prediction| {
        District::new(None, vec![(Some(Total { year, ..build_total(population) }), build_covered_sums(prediction))])
    };
    let change =
        compute_unit_change(&build_year(Some(2010), 1000.0, 9.0), &build_year(Some(2020), 1010.0, 3.0)).unwrap();
    assert_close(change.difference, 10.0);
    change.interval.unwrap().into_iter().for_each(|bound| assert_close(bound, 10.0));
}

fn generate_ages() -> impl Strategy<Value = [f64; 3]> {
    [1.0..1e5, 1.0..1e5, 1.0..1e5]
}

fn generate_sums() -> impl Strategy<Value = ZonalSums> {
    let nodata_km2 = prop_oneof![Just(0.0), 0.0..0.02];
    (generate_ages(), 1.0..100.0, nodata_km2)
        .prop_map(|(ages, valid_km2, nodata_km2)| build_sums(ages, valid_km2, nodata_km2))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn parts_add_up_to_the_census_in_every_age_group(ages in generate_ages(), parts in vec(generate_sums(), 1..6)) {
        let district = District::new(None, vec![(Some(build_total_with_ages(ages)), parts.iter().copied().sum())]);
        let part_counts = parts.iter().map(|&sums| district.scale_parts(&[(0, sums)]).counts);
        let counts = part_counts.fold(ScaledCounts::default(), |total, counts| total + counts);
        (0..3).for_each(|group| assert_close(counts.ages[group], ages[group]));
        assert_close(counts.population, ages.iter().sum());
    }

    #[test]
    fn district_ages_and_municipality_populations_both_hold(
        units in vec((generate_ages(), any::<bool>(), generate_sums()), 1..6),
    ) {
        let district_ages = [0, 1, 2].map(|group| units.iter().map(|(ages, ..)| ages[group]).sum());
        let totals = units.iter().map(|&(ages, has_total, sums)| (has_total.then(|| build_total(ages.iter().sum())), sums));
        let district = District::new(Some(build_total_with_ages(district_ages)), totals.collect());
        let counts = district.scale_district().counts;
        (0..3).for_each(|group| assert_close(counts.ages[group], district_ages[group]));
        for (municipality, (ages, ..)) in units.iter().enumerate().filter(|(_, (_, has_total, _))| *has_total) {
            assert_close(district.scale_unit(municipality).counts.population, ages.iter().sum());
        }
    }

    #[test]
    fn located_and_unlocated_counts_add_up_to_the_census(
        ages in generate_ages(),
        units in vec((generate_sums(), prop_oneof![Just(0.0), 0.0..500.0]), 1..6),
    ) {
        let units = units.into_iter().map(|(sums, nodata_km2)| (None, sums + ZonalSums::from_nodata(nodata_km2)));
        let district = District::new(Some(build_total_with_ages(ages)), units.collect());
        let row = district.scale_district();
        let located: f64 = (0..district.unit_sums.len()).map(|index| district.scale_unit(index).counts.population).sum();
        assert_close(located + row.unlocated_population.unwrap(), ages.iter().sum());
        (0..3).for_each(|group| assert_close(row.counts.ages[group], ages[group]));
        prop_assert!(row.is_census_count && row.census_ages == Some(CensusAges::Counted));
    }

    #[test]
    fn interval_of_a_part_stays_within_its_zone(total in 0.0..1e6, part in generate_sums(), remainder in generate_sums()) {
        let district = District::new(None, vec![(Some(build_total(total)), part + remainder)]);
        let row = district.scale_parts(&[(0, part)]);
        let margins = row.margins.unwrap();
        prop_assert!((0.0..=row.counts.population).contains(&margins.lower));
        prop_assert!(margins.upper > 0.0 && row.counts.population + margins.upper <= total * (1.0 + 1e-9));
    }

    #[test]
    fn interval_of_a_whole_zone_has_no_width(total in 1.0..1e6, sums in generate_sums()) {
        let margins = District::new(None, vec![(Some(build_total(total)), sums)]).scale_unit(0).margins.unwrap();
        prop_assert!(margins.lower + margins.upper < 1e-9 * total);
    }
}
