//! Formats the operator's report: what was loaded from the boundaries and totals, and the warnings.

use std::collections::BTreeSet;

use super::matching::Census;
use super::total::Total;
use crate::error::format_list;

impl Census {
    /// Returns a line for each kind of warning, with long lists truncated.
    pub fn format_warnings(&self) -> Vec<String> {
        self.warnings.format_lines(format_list)
    }

    /// The warnings that affect the numbers of a scaled response, as sentences for its `notes`.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Returns a plain-text summary of the loaded data, followed by all warnings in full.
    pub fn format_report(&self) -> String {
        let (municipalities, districts) = (self.boundaries.municipalities(), self.boundaries.districts());
        if municipalities.is_empty() {
            return "no boundaries or totals\n".to_owned();
        }
        let district_count = districts.iter().filter(|district| !district.is_implied).count();
        let km2: f64 = municipalities.iter().map(|unit| unit.area.km2()).sum();
        let [west, south, east, north] = self.boundaries.extent();
        let mut lines = vec![format!(
            "boundaries: {} municipalities in {district_count} districts, {km2:.0} km², within \
             {west:.4},{south:.4},{east:.4},{north:.4}",
            municipalities.len()
        )];
        lines.extend(self.file_summaries.iter().map(|summary| format!("totals in {summary}")));
        for year in self.iter_totals().map(|total| total.year).collect::<BTreeSet<_>>() {
            let format_level = |units: &[Vec<Total>], level_name: &str| {
                let populations: Vec<f64> =
                    units.iter().flatten().filter(|total| total.year == year).map(|total| total.population).collect();
                let sum: f64 = populations.iter().sum();
                (!populations.is_empty()).then(|| format!("{sum:.0} people in {} {level_name}", populations.len()))
            };
            let levels =
                [format_level(&self.municipalities, "municipalities"), format_level(&self.districts, "districts")];
            let year = year.map_or("no stated year".to_owned(), |year| year.to_string());
            lines.push(format!("totals of {year}: {}", format_list(levels.into_iter().flatten())));
        }
        lines.extend(self.warnings.format_lines(|subjects| subjects.join(", ")));
        lines.join("\n") + "\n"
    }
}
