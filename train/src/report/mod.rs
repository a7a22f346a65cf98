//! A training report: a self-contained HTML file of text, tables and inline SVG plots.

pub mod chart;
pub mod map;

use std::path::Path;

use anyhow::{Context, Result};
use maud::{DOCTYPE, Html, html};
use skycensus::write_file_atomically;

use self::chart::Plot;

pub const REPORT_FILE: &str = "report.html";

pub struct Report {
    title: String,
    elements: Vec<Html>,
}

impl Report {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), elements: Vec::new() }
    }

    pub fn add_heading(&mut self, text: &str) {
        self.elements.push(html! { h2 { (text) } });
    }

    pub fn add_paragraph(&mut self, text: &str) {
        self.elements.push(html! { p { (text) } });
    }

    /// The first cell of each row is its header.
    pub fn add_table(&mut self, columns: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        self.elements.push(html! {
            div.wide { table {
                thead { tr { @for column in columns { th scope="col" { (column) } } } }
                tbody { @for row in rows { tr {
                    @for (index, cell) in row.iter().enumerate() {
                        @if index == 0 { th scope="row" { (cell) } } @else { td { (cell) } }
                    }
                } } }
            } }
        });
    }

    /// Lays out `plots` in a row that wraps.
    pub fn add_plots(&mut self, plots: impl IntoIterator<Item = Plot>) {
        self.elements.push(html! {
            div.plots { @for Plot { svg, caption } in plots {
                figure { (Html::from_already_escaped(svg.to_owned())) figcaption { (caption) } }
            } }
        });
    }

    /// Adds preformatted `text`, collapsed under `summary`.
    pub fn add_listing(&mut self, summary: &str, text: &str) {
        self.elements.push(html! { details { summary { (summary) } pre { (text) } } });
    }

    pub fn write_file(&self, directory: &Path) -> Result<()> {
        let path = directory.join(REPORT_FILE);
        write_file_atomically(&path, self.render_page().into_string().as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        tracing::info!("wrote the report to {}", path.display());
        Ok(())
    }

    fn render_page(&self) -> Html {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (Html::from_already_escaped(include_str!("style.css").to_owned())) }
                }
                body { h1 { (self.title) } @for element in &self.elements { (element) } }
            }
        }
    }
}

/// Formats `value` for a table cell, as a dash if it is not finite.
pub fn format_number(value: f64, decimals: usize) -> String {
    if value.is_finite() { format!("{value:.decimals$}") } else { "–".to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_html_escaped() {
        let mut report = Report::new("A & B");
        report.add_table(&["District", "R²"], [vec!["<East>".to_owned(), format_number(f64::NAN, 2)]]);
        let page = report.render_page().into_string();
        assert!(page.contains("<h1>A &amp; B</h1>") && page.contains("&lt;East&gt;</th><td>–</td>"), "{page}");
    }
}
