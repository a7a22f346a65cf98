//! Choropleth maps of rectangles, with a colour bar.

use anyhow::Result;
use plotters::prelude::*;
use skycensus::geo::LonLatBox;

use super::chart::{FONT, Plot, compute_axis_range, draw_axes, render_plot};

const COLOUR_BAR_STEPS: i32 = 40;
const COLOUR_BAR_WIDTH: u32 = 76;
/// The width and height of the axes and margins, in pixels.
const MARGIN_PIXELS: (u32, u32) = (80, 64);

/// Maps values to colours. A value outside `low..=high` is clamped.
#[derive(Clone, Copy)]
pub struct ColourScale {
    low: f64,
    high: f64,
    stops: [[f64; 3]; 3],
}

impl ColourScale {
    /// Blue at `-max_magnitude`, grey at 0, and red at `max_magnitude`.
    pub fn new_diverging(max_magnitude: f64) -> Self {
        Self {
            low: -max_magnitude,
            high: max_magnitude,
            stops: [[33.0, 102.0, 172.0], [240.0, 240.0, 240.0], [178.0, 24.0, 43.0]],
        }
    }

    /// Light to dark, over the range of `values`.
    pub fn new_sequential(values: impl Iterator<Item = f64>) -> Self {
        let range = compute_axis_range(values);
        Self {
            low: range.start,
            high: range.end,
            stops: [[255.0, 243.0, 178.0], [240.0, 130.0, 60.0], [90.0, 15.0, 80.0]],
        }
    }

    fn interpolate_colour(&self, value: f64) -> RGBColor {
        let position = 2.0 * ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        let stop_index = usize::from(position > 1.0);
        let (start, end, fraction) = (self.stops[stop_index], self.stops[stop_index + 1], position - stop_index as f64);
        let [red, green, blue] = [0, 1, 2].map(|i| (start[i] + (end[i] - start[i]) * fraction) as u8);
        RGBColor(red, green, blue)
    }
}

/// Plots the value of each of `boxes` at the true aspect ratio. The map's longer side is `size_pixels`.
pub fn plot_choropleth(
    caption: &str,
    boxes: &[(LonLatBox, f64)],
    scale: ColourScale,
    size_pixels: u32,
) -> Result<Plot> {
    let longitudes = compute_axis_range(boxes.iter().flat_map(|(bounds, _)| [bounds.west, bounds.east]));
    let latitudes = compute_axis_range(boxes.iter().flat_map(|(bounds, _)| [bounds.south, bounds.north]));
    let x_extent = (longitudes.end - longitudes.start) * latitudes.start.midpoint(latitudes.end).to_radians().cos();
    let y_extent = latitudes.end - latitudes.start;
    let [width, height] =
        [x_extent, y_extent].map(|side| (side / x_extent.max(y_extent) * f64::from(size_pixels)) as u32);
    render_plot(caption, (width + MARGIN_PIXELS.0 + COLOUR_BAR_WIDTH, height + MARGIN_PIXELS.1), |canvas| {
        let (map_area, colour_bar) = canvas.split_horizontally(width + MARGIN_PIXELS.0);
        let build_rectangle = |(bounds, value): &(LonLatBox, f64)| {
            Rectangle::new(
                [(bounds.west, bounds.north), (bounds.east, bounds.south)],
                scale.interpolate_colour(*value).filled(),
            )
        };
        draw_axes(&map_area, ["Longitude", "Latitude"], [longitudes, latitudes])?
            .draw_series(boxes.iter().map(build_rectangle))?;

        let to_value =
            |step: i32| scale.high + (scale.low - scale.high) * f64::from(step) / f64::from(COLOUR_BAR_STEPS);
        let to_y = |step: i32| 12 + step * height as i32 / COLOUR_BAR_STEPS;
        for step in 0..COLOUR_BAR_STEPS {
            colour_bar.draw(&Rectangle::new(
                [(0, to_y(step)), (12, to_y(step + 1))],
                scale.interpolate_colour(to_value(step)).filled(),
            ))?;
        }
        for step in [0, COLOUR_BAR_STEPS / 2, COLOUR_BAR_STEPS] {
            colour_bar.draw(&Text::new(format!("{:.0}", to_value(step)), (17, to_y(step) - 5), FONT))?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diverging_scale_is_neutral_at_zero_and_clamped() {
        let colours = [-50.0, -10.0, 0.0, 10.0].map(|value| ColourScale::new_diverging(10.0).interpolate_colour(value));
        assert_eq!(
            colours,
            [RGBColor(33, 102, 172), RGBColor(33, 102, 172), RGBColor(240, 240, 240), RGBColor(178, 24, 43)]
        );
    }
}
