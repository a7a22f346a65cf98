//! The first and last sections of both papers' reports.

use std::collections::BTreeSet;

use anyhow::Result;
use skycensus::model::Manifest;

use crate::report::{Report, format_number};
use crate::run::Run;

pub fn create_report(run: &Run, manifest: &Manifest) -> Report {
    let mut report = Report::new(&format!("{}, version {}", manifest.name, manifest.version));
    report.add_paragraph(&format!("{}.", manifest.description));
    if let Some(max_steps) = run.max_steps {
        report.add_paragraph(&format!(
            "This was a smoke test, limited to {max_steps} steps: its metrics do not represent the method."
        ));
    }
    report
}

/// Appends the manifest's metrics, limits and credits, and the recipe; then writes the report into the bundle.
pub fn finish_report(mut report: Report, run: &Run, manifest: &Manifest) -> Result<()> {
    report.add_heading("The exported bundle");
    report.add_paragraph("Evaluated through the service's estimator and ONNX Runtime, with no census totals loaded.");
    let datasets = &manifest.figures;
    let columns: Vec<_> = ["Metric"].into_iter().chain(datasets.iter().map(|dataset| dataset.data.as_str())).collect();
    let metric_names: BTreeSet<_> = datasets.iter().flat_map(|dataset| dataset.values.keys()).collect();
    let format_row = |name: &String| {
        let decimals = if name == "units" { 0 } else { 3 };
        let values = datasets.iter().map(|dataset| dataset.values.get(name).copied().unwrap_or(f64::NAN));
        [name.clone()].into_iter().chain(values.map(|value| format_number(value, decimals))).collect()
    };
    report.add_table(&columns, metric_names.into_iter().map(format_row));

    report.add_heading("Limits and credits");
    for limit in &manifest.limits {
        report.add_paragraph(limit);
    }
    report.add_table(
        &["Data", "Credit"],
        manifest.training_data.iter().map(|dataset| vec![dataset.name.clone(), dataset.credit.clone()]),
    );
    report.add_listing("The recipe", &run.recipe_text);
    report.write_file(&run.output_directory)
}
