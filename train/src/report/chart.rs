//! Loss curves and scatter plots.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

pub(super) const FONT: (&str, u32) = ("sans-serif", 15);
const PIXELS_PER_LABEL: u32 = 56;
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];

pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// An SVG image and its caption.
pub struct Plot {
    pub(super) svg: String,
    pub(super) caption: String,
}

/// Plots each (name, losses) of `series` against the epoch.
pub fn plot_loss_curves(caption: &str, series: &[(&str, &[f32])]) -> Result<Plot> {
    let epoch_count = series.iter().map(|(_, losses)| losses.len()).max().unwrap_or(0);
    let max_loss = series.iter().flat_map(|(_, losses)| losses.iter().copied()).fold(1e-6, f32::max);
    render_plot(caption, (520, 320), |canvas| {
        // The extra 30% of height leaves space for the legend.
        let ranges = [0.0..epoch_count as f64 + 0.5, 0.0..f64::from(max_loss) * 1.3];
        let mut chart = draw_axes(canvas, ["Epoch", "Loss"], ranges)?;
        for ((name, losses), colour) in series.iter().zip(COLOURS.into_iter().cycle()) {
            let points = losses.iter().zip(1..).map(|(&loss, epoch)| (f64::from(epoch), f64::from(loss)));
            let line = LineSeries::new(points.filter(|point| point.1.is_finite()), colour.filled().stroke_width(2));
            let draw_legend_key = move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2));
            chart.draw_series(line.point_size(2))?.label(*name).legend(draw_legend_key);
        }
        let mut legend = chart.configure_series_labels();
        Ok(legend.position(SeriesLabelPosition::UpperRight).background_style(WHITE.mix(0.8)).label_font(FONT).draw()?)
    })
}

/// Plots (estimate, truth) `pairs`, with the identity line.
pub fn plot_scatter(caption: &str, unit: &str, pairs: &[(f64, f64)]) -> Result<Plot> {
    let range = compute_axis_range(pairs.iter().flat_map(|&(estimate, truth)| [estimate, truth]));
    render_plot(caption, (350, 340), |canvas| {
        let axis_titles = [format!("Census, {unit}"), format!("Estimate, {unit}")];
        let mut chart = draw_axes(canvas, [&axis_titles[0], &axis_titles[1]], [range.clone(), range.clone()])?;
        chart.draw_series(LineSeries::new([range.start, range.end].map(|end| (end, end)), BLACK.mix(0.4)))?;
        let build_marker =
            |&(estimate, truth): &(f64, f64)| Circle::new((truth, estimate), 3, COLOURS[0].mix(0.7).filled());
        chart.draw_series(pairs.iter().map(build_marker))?;
        Ok(())
    })
}

pub(super) fn render_plot(
    caption: &str,
    size: (u32, u32),
    draw_content: impl FnOnce(&Canvas) -> Result<()>,
) -> Result<Plot> {
    let mut svg = String::new();
    {
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        draw_content(&canvas)?;
        canvas.present()?;
    }
    Ok(Plot { svg, caption: caption.to_owned() })
}

pub(super) fn draw_axes<'a, 'b>(
    canvas: &'a Canvas<'b>,
    axis_titles: [&str; 2],
    [x, y]: [Range<f64>; 2],
) -> Result<Chart<'a, 'b>> {
    let mut builder = ChartBuilder::on(canvas);
    let mut chart = builder.margin(12).x_label_area_size(40).y_label_area_size(56).build_cartesian_2d(x, y)?;
    let format_tick = |value: &f64| ((value * 1e4).round() / 1e4).to_string();
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .x_labels((canvas.dim_in_pixel().0 / PIXELS_PER_LABEL).max(2) as usize)
        .y_labels(6)
        .x_label_formatter(&format_tick)
        .y_label_formatter(&format_tick)
        .x_desc(axis_titles[0])
        .y_desc(axis_titles[1])
        .label_style(FONT)
        .draw()?;
    Ok(chart)
}

/// Returns a non-empty range that contains all finite `values`, with a 3% margin.
pub(super) fn compute_axis_range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let bounds = values.filter(|value| value.is_finite()).map(|value| (value, value));
    let (min_value, max_value) = bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    let margin = if max_value > min_value { (max_value - min_value) * 0.03 } else { 0.5 };
    min_value - margin..max_value + margin
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scatter_plot_has_one_marker_per_pair() {
        for pairs in [vec![], vec![(2.0, 2.0); 2], vec![(1.0, 2.0), (3.0, 0.5), (4.0, 4.0)]] {
            assert_eq!(plot_scatter("", "people", &pairs).unwrap().svg.matches("<circle").count(), pairs.len());
        }
    }
}
