//! Maps the band names that sensors and tools use to STAC common names.

pub const RGB_BANDS: [&str; 3] = ["red", "green", "blue"];

/// Lower-cases `name` and removes the affixes that tools add, as in `B4_median`, `SR_B4` or `Red band`.
pub fn normalize_name(name: &str) -> String {
    const AFFIXES: [&str; 10] = ["band", "sr", "toa", "median", "mean", "first", "p50", "10m", "20m", "30m"];
    let name = name.to_ascii_lowercase();
    name.split([' ', '_', '-', '.']).filter(|token| !AFFIXES.contains(token)).collect()
}

/// Band numbers follow Landsat 8 and 9 (`B4`, `SR_B4`) and Sentinel-2 (`B04`). A number is recognised only if the
/// two agree on it, or if its spelling identifies the sensor.
pub fn get_common_name(name: &str) -> Option<&'static str> {
    let is_landsat = name.to_ascii_lowercase().starts_with("sr_");
    Some(match (normalize_name(name).as_str(), is_landsat) {
        ("red" | "r" | "b4" | "b04", _) => "red",
        ("green" | "g" | "b3" | "b03", _) => "green",
        ("blue" | "b" | "b2" | "b02", _) => "blue",
        ("nir" | "nir08" | "b08", _) | ("b5", true) => "nir",
        ("swir1" | "swir16", _) | ("b6", true) => "swir16",
        ("swir2" | "swir22", _) | ("b7", true) => "swir22",
        _ => return None,
    })
}

/// Whether both names have a common name, and it is the same.
pub fn is_same_band(name: &str, other_name: &str) -> bool {
    get_common_name(name).is_some_and(|common_name| Some(common_name) == get_common_name(other_name))
}

/// Whether `description` only repeats `band_number`, as `Band 1` and `scene_1` do.
pub fn is_placeholder_name(description: &str, band_number: usize) -> bool {
    let prefix = description.strip_suffix(&band_number.to_string()).map(str::to_ascii_lowercase);
    prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with([' ', '_', '.']) || prefix.ends_with("band"))
}
