//! Landsat's two band numberings. `B4` is near infrared on Landsat 4, 5 and 7, and red on Landsat 8 and 9.

use super::names::get_common_name;

/// The reflective bands of Landsat 4, 5 and 7. Band 6 is thermal.
const LANDSAT_7_BANDS: [(&str, &str); 6] =
    [("B1", "blue"), ("B2", "green"), ("B3", "red"), ("B4", "nir"), ("B5", "swir16"), ("B7", "swir22")];

/// Whether a scene is numbered as Landsat 4, 5 and 7 are: it has bands 5 and 7, but no band 6.
pub fn has_landsat_7_numbering(has_band: impl Fn(u8) -> bool) -> bool {
    has_band(5) && has_band(7) && !has_band(6)
}

/// Returns the common name of the band `name` on Landsat `satellite_number`.
pub fn get_band_name(satellite_number: u8, name: &str) -> Option<&'static str> {
    if satellite_number >= 8 {
        return get_common_name(&format!("SR_{name}"));
    }
    let numbered_band = LANDSAT_7_BANDS.iter().find(|(number, _)| number.eq_ignore_ascii_case(name));
    numbered_band.map(|&(_, common_name)| common_name).or_else(|| get_common_name(name))
}

/// Parses the last Landsat id in `path`: a product id such as `LC08`, or an older scene id such as `LT5214065`. The
/// older form requires its path and row digits, because `LE7` alone could be a postcode.
pub fn parse_satellite_number(path: &str) -> Option<u8> {
    path.rsplit(|c: char| !c.is_ascii_alphanumeric()).find_map(|token| {
        let token = token.to_ascii_uppercase();
        let (sensor, digit) = match token.as_bytes() {
            [b'L', sensor, b'0', digit, ..] => (sensor, digit),
            [b'L', sensor, digit, rest @ ..] if rest.get(..6)?.iter().all(u8::is_ascii_digit) => (sensor, digit),
            _ => return None,
        };
        matches!((sensor, digit), (b'T', b'4' | b'5') | (b'E', b'7') | (b'C' | b'O', b'8' | b'9')).then(|| digit - b'0')
    })
}
