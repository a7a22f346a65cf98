//! Recognises, from file names, scenes that have one file per band, as Sentinel-2 and Landsat scenes do.

use std::collections::{BTreeMap, BTreeSet};

use super::landsat;
use super::names::{RGB_BANDS, get_common_name};
use crate::error::{Result, fail};

/// For each file of a scene, its index in the list of paths and its band's common name.
pub type SceneFiles = Vec<(usize, &'static str)>;

/// Splits `path` into the key that it shares with the other files of its scene, and its band's common name.
fn parse_band_path(path: &str) -> Option<(String, &'static str)> {
    let (directory, file_name) = path.split_at(path.rfind(['/', '\\']).map_or(0, |index| index + 1));
    let satellite_number = landsat::parse_satellite_number(path);
    let parse_band = |token: &str| match satellite_number {
        Some(number) => landsat::get_band_name(number, token),
        None => get_common_name(token),
    };
    let mut tokens: Vec<&str> = file_name.split(['_', '-', '.']).collect();
    let band_position = tokens.iter().rposition(|token| parse_band(token).is_some())?;
    let band = parse_band(tokens.remove(band_position))?;
    Some((format!("{directory}{}", tokens.join("_")), band))
}

/// Groups `paths` into scenes. Returns the scenes that have red, green and blue, and those that have only some.
pub fn group_by_scene(paths: &[&str]) -> (Vec<SceneFiles>, Vec<SceneFiles>) {
    let mut scenes: BTreeMap<String, SceneFiles> = BTreeMap::new();
    for (index, path) in paths.iter().enumerate() {
        if let Some((scene_key, band)) = parse_band_path(path) {
            scenes.entry(scene_key).or_default().push((index, band));
        }
    }
    let count_rgb_bands =
        |files: &SceneFiles| RGB_BANDS.iter().filter(|&name| files.iter().any(|(_, band)| band == name)).count();
    scenes
        .into_values()
        .filter(|files| count_rgb_bands(files) > 0)
        .partition(|files| count_rgb_bands(files) == RGB_BANDS.len())
}

/// Rejects files that have Landsat 7's numbering but no satellite id in their path, because `B4` is then ambiguous.
pub fn check_band_numbering(paths: &[&str]) -> Result<()> {
    let paths: BTreeSet<String> = paths.iter().map(|path| path.to_ascii_uppercase()).collect();
    let is_ambiguous = |path: &String| {
        let Some((prefix, suffix)) = path.rsplit_once("B4") else { return false };
        landsat::parse_satellite_number(path).is_none()
            && landsat::has_landsat_7_numbering(|number| paths.contains(&format!("{prefix}B{number}{suffix}")))
    };
    if paths.iter().any(is_ambiguous) {
        fail!(
            Unusable,
            "a scene has bands B5 and B7 but no B6, so B4 may be Landsat 7's infrared or Landsat 8's red. Put the \
             satellite id in the file or directory names, as in LE07_B4.tif or LC08_B4.tif"
        );
    }
    Ok(())
}
