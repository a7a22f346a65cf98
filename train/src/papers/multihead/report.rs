//! Adds the table and plots of Sato's paper to a run's report.

use anyhow::Result;

use super::dataset::Example;
use super::loss::to_log_count;
use super::network::Network;
use super::training;
use crate::evaluate::Scorer;
use crate::labels::Split;
use crate::metrics::compute_r2;
use crate::papers::census::{MeshCensus, subsample_items};
use crate::papers::training_loop::LossHistory;
use crate::report::map::{self, ColourScale};
use crate::report::{Report, chart, format_number};
use crate::run::Run;

const AGE_GROUP_NAMES: [&str; 3] = ["0 to 14", "15 to 64", "65 and over"];
const SPLITS: [Split; 3] = [Split::Train, Split::Val, Split::Test];
/// The prediction for each age group is at least 1, so age shares are meaningless in nearly empty squares.
const MIN_MAPPED_POPULATION: f64 = 100.0;

/// Adds the R² of each age group, the scatter plots and the loss curves.
pub fn add_training_results(
    report: &mut Report,
    network: &Network,
    examples: &[Example],
    history: &LossHistory,
) -> Result<()> {
    let (mut rows, mut scatter_plots) = (Vec::new(), Vec::new());
    for split in SPLITS {
        let examples = training::select_split(examples, split);
        if examples.is_empty() {
            continue;
        }
        let predictions = training::predict_log_counts(network, &examples);
        let rmse = training::compute_dataset_loss(predictions.clone(), &examples);
        let mut row = vec![split.to_string(), examples.len().to_string(), format_number(rmse.into(), 3)];
        let predictions = predictions.try_into_vec_as::<f64>()?;
        for (group, name) in AGE_GROUP_NAMES.iter().enumerate() {
            let pairs: Vec<_> = std::iter::zip(predictions.chunks(AGE_GROUP_NAMES.len()), &examples)
                .map(|(prediction, example)| (prediction[group], to_log_count(example.age_counts[group]).into()))
                .collect();
            let r2 = format_number(compute_r2(&pairs), 3);
            if split == Split::Test {
                scatter_plots.push(chart::plot_scatter(&format!("Aged {name}: R² {r2}"), "log10 people", &pairs)?);
            }
            row.push(r2);
        }
        rows.push(row);
    }

    report.add_heading("R² for each age group");
    report.add_paragraph(
        "The loss and R² are of log10 counts for each square. The training squares include the shifted ones.",
    );
    report.add_table(&["Split", "Squares", "RMSE", "R², 0 to 14", "R², 15 to 64", "R², 65 and over"], rows);
    report.add_paragraph(
        "Sato published a test RMSE of 0.3215, and an R² of at least 0.8914 for each group, for all of Japan. R² of \
         log counts mostly measures total population; the error of the 65+ share, below, measures the age prediction.",
    );
    report.add_heading("Test squares");
    report.add_plots(scatter_plots);

    report.add_heading("Training");
    let caption = format!("The bundle has epoch {}, with the lowest validation loss", history.find_best_epoch() + 1);
    let series = [("training", &history.training[..]), ("validation", &history.validation[..])];
    report.add_plots([chart::plot_loss_curves(&caption, &series)?]);
    Ok(())
}

/// Adds maps of the 65+ share in the squares of `census`: the exported bundle's estimate, and the census value.
pub fn add_age_share_maps(
    report: &mut Report,
    run: &Run,
    year: i32,
    scorer: &Scorer,
    census: &MeshCensus,
    square_side: i32,
) -> Result<()> {
    let units = SPLITS.into_iter().flat_map(|split| census.to_labelled_areas(split, square_side));
    let units = subsample_items(run, units.collect());
    tracing::info!("mapping {} squares for {year}", units.len());
    let to_percent_65_plus = |counts: [f64; 3]| 100.0 * counts[2] / counts.iter().sum::<f64>();
    let (mut estimated_shares, mut census_shares) = (Vec::new(), Vec::new());
    for (unit, comparison) in units.iter().zip(scorer.compare_areas(&units)?) {
        if let Some((estimate, truth)) = comparison.estimated.ages.zip(comparison.truth.ages)
            && comparison.is_scored()
            && truth.iter().sum::<f64>() >= MIN_MAPPED_POPULATION
        {
            estimated_shares.push((unit.area.bounds(), to_percent_65_plus(estimate)));
            census_shares.push((unit.area.bounds(), to_percent_65_plus(truth)));
        }
    }

    report.add_heading(&format!("People aged 65 and over in {year}"));
    report.add_paragraph(&format!(
        "Percent of each square's people, from imagery of {year}, which had no census. It shows the squares of all \
         three splits that have imagery and where the census counted at least {MIN_MAPPED_POPULATION} people."
    ));
    let scale = ColourScale::new_sequential(estimated_shares.iter().chain(&census_shares).map(|(_, share)| *share));
    report.add_plots([
        map::plot_choropleth(&format!("Estimated for {year}"), &estimated_shares, scale, 420)?,
        map::plot_choropleth("The census, for comparison", &census_shares, scale, 420)?,
    ]);
    Ok(())
}
