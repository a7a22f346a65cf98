//! Parses a GeoTIFF's CRS: an EPSG code, or the parameters that GeoTIFF 1.0 and GDAL write instead of one.

use geotiff_core::{CrsInfo, GeoKeyDirectory, ModelType};

use crate::error::{Result, fail};
use crate::geo::Crs;

const REMEDY: &str = "reproject it, as with gdalwarp -t_srs EPSG:4326";
const USER_DEFINED: u16 = 32767;

const CITATIONS: [u16; 2] = [3073, 1026];
const GEOGRAPHIC_SYSTEM: u16 = 2048;
const DATUM: u16 = 2050;
const ANGULAR_UNIT: u16 = 2054;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN: u16 = 2061;
const SHIFT_TO_WGS84: u16 = 2062;
const CONVERSION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
// Writers differ on whether a parameter belongs to the natural origin, the false origin or the centre.
const PARALLELS: [u16; 2] = [3078, 3079];
const LONGITUDE: [u16; 4] = [3095, 3080, 3084, 3088];
const LATITUDE: [u16; 3] = [3081, 3085, 3089];
const EASTING: [u16; 3] = [3082, 3086, 3090];
const NORTHING: [u16; 3] = [3083, 3087, 3091];
const SCALE: [u16; 2] = [3092, 3093];
const AZIMUTH: u16 = 3094;
const GRID_ANGLE: u16 = 3096;

pub fn parse_crs(keys: &GeoKeyDirectory) -> Result<Crs> {
    let info = CrsInfo::from_geokeys(keys);
    let is_geographic = matches!(info.model_type_enum(), ModelType::Geographic);
    // A projection given by parameters still names its datum, whose code must not be mistaken for the projection's.
    let code = if is_geographic { info.geodetic_epsg() } else { info.projected_epsg() };
    if let Some(code) = code.filter(|code| ![0, USER_DEFINED].contains(code)) {
        return Crs::from_epsg(code.into());
    }
    // GDAL writes a CRS that GeoTIFF keys cannot express as WKT in a citation.
    if let Some((_, wkt)) = CITATIONS.iter().find_map(|&key| keys.get_ascii(key)?.split_once("ESRI PE String = ")) {
        return Crs::from_wkt(wkt.trim_end_matches('|'));
    }
    let projection = if is_geographic { "+proj=longlat".to_owned() } else { format_projection_terms(keys)? };
    Crs::from_proj("the projection", &format!("{projection} {}", format_datum_terms(keys)?))
}

fn get_first_double(keys: &GeoKeyDirectory, ids: &[u16]) -> Option<f64> {
    ids.iter().find_map(|&id| keys.get_double(id)?.first().copied())
}

fn format_datum_terms(keys: &GeoKeyDirectory) -> Result<String> {
    // 9102 and 9122 are both the degree.
    if keys.get_short(ANGULAR_UNIT).is_some_and(|unit| ![9102, 9122].contains(&unit)) {
        fail!(Unusable, "the projection has no EPSG code, and its angles are not degrees; {REMEDY}");
    }
    // EPSG numbers the older datums 2,000 above their geographic systems.
    let datum_crs_code = keys.get_short(DATUM).filter(|code| (6001..7000).contains(code)).map(|code| code - 2000);
    let known_terms = keys
        .get_short(GEOGRAPHIC_SYSTEM)
        .into_iter()
        .chain(datum_crs_code)
        .find_map(|code| Crs::find_datum_terms(code.into()));
    let get_value = |id: u16| get_first_double(keys, &[id]);
    let base_terms =
        match (get_value(SEMI_MAJOR_AXIS), get_value(INVERSE_FLATTENING).filter(|&value| value != 0.0), known_terms) {
            (.., Some(terms)) => terms,
            (Some(major), Some(flattening), _) => format!("+a={major} +rf={flattening}"),
            (Some(major), None, _) => format!("+a={major} +b={}", get_value(SEMI_MINOR_AXIS).unwrap_or(major)),
            (None, ..) => fail!(Unusable, "the projection has no EPSG code, and names no datum or ellipsoid; {REMEDY}"),
        };
    let mut terms: Vec<String> = base_terms.split(' ').map(str::to_owned).collect();
    let shift =
        keys.get_double(SHIFT_TO_WGS84).map(|values| values.iter().map(f64::to_string).collect::<Vec<_>>().join(","));
    let meridian = get_value(PRIME_MERIDIAN).filter(|&degrees| degrees != 0.0).map(|degrees| degrees.to_string());
    for (name, explicit_value) in [("+towgs84=", shift), ("+pm=", meridian)] {
        terms.retain(|term| explicit_value.is_none() || !term.starts_with(name));
        terms.extend(explicit_value.map(|explicit_value| format!("{name}{explicit_value}")));
    }
    Ok(terms.join(" "))
}

fn format_projection_terms(keys: &GeoKeyDirectory) -> Result<String> {
    let metres_per_unit = match (keys.get_short(LINEAR_UNIT), get_first_double(keys, &[LINEAR_UNIT_SIZE])) {
        (None | Some(9001), _) => 1.0,
        (Some(9002), _) => 0.3048,
        (Some(9003), _) => 1200.0 / 3937.0,
        (Some(9036), _) => 1000.0,
        (_, Some(size)) => size,
        (Some(unit), None) => fail!(Unusable, "the projection's unit, EPSG:{unit}, is not known; {REMEDY}"),
    };
    let get_value = |ids: &[u16]| get_first_double(keys, ids).unwrap_or(0.0);
    let (latitude, longitude, parallel) = (get_value(&LATITUDE), get_value(&LONGITUDE), get_value(&PARALLELS[..1]));
    let scale = get_first_double(keys, &SCALE).unwrap_or(1.0);
    let (origin, meridian) = (format!("+lat_0={latitude} +lon_0={longitude}"), format!("+lon_0={longitude}"));
    let conic_terms =
        format!("{origin} +lat_1={parallel} +lat_2={}", get_first_double(keys, &PARALLELS[1..]).unwrap_or(parallel));
    let (azimuth, angle) = (get_value(&[AZIMUTH]), get_value(&[GRID_ANGLE, AZIMUTH]));
    let oblique_terms = format!("omerc +lat_0={latitude} +lonc={longitude} +alpha={azimuth} +gamma={angle} +k={scale}");
    let method = match (keys.get_short(METHOD), keys.get_short(CONVERSION)) {
        (Some(1), _) => format!("tmerc {origin} +k={scale}"),
        (Some(3), _) => format!("{oblique_terms} +no_uoff"),
        (Some(9815), _) if (azimuth, angle) == (90.0, 90.0) => format!("somerc {origin} +k={scale}"),
        (Some(9815), _) => oblique_terms,
        (Some(7), _) if parallel != 0.0 => format!("merc {meridian} +lat_ts={parallel}"),
        (Some(7), _) => format!("merc {meridian} +k={scale}"),
        (Some(8), _) => format!("lcc {conic_terms}"),
        (Some(9), _) => format!("lcc {origin} +lat_1={latitude} +k={scale}"),
        (Some(10), _) => format!("laea {origin}"),
        (Some(11), _) => format!("aea {conic_terms}"),
        (Some(12), _) => format!("aeqd {origin}"),
        (Some(13), _) => format!("eqdc {conic_terms}"),
        (Some(14), _) => format!("stere {origin} +k={scale}"),
        (Some(15), _) => format!("stere +lat_0={} +lat_ts={latitude} {meridian} +k={scale}", 90_f64.copysign(latitude)),
        (Some(16), _) => format!("sterea {origin} +k={scale}"),
        (Some(17), _) => format!("eqc {origin} +lat_ts={parallel}"),
        (Some(18), _) => format!("cass {origin}"),
        (Some(21), _) => format!("ortho {origin}"),
        (Some(22), _) => format!("poly {origin}"),
        (Some(24), _) => format!("sinu {meridian}"),
        (Some(28), _) => format!("cea {meridian} +lat_ts={parallel}"),
        (Some(code), _) => fail!(Unusable, "the projection, GeoTIFF method {code}, is not supported; {REMEDY}"),
        (None, Some(utm @ (16001..=16060 | 16101..=16160))) => {
            let south = if utm > 16100 { " +south" } else { "" };
            return Ok(format!("+proj=utm +zone={}{south} +to_meter={metres_per_unit}", utm % 100));
        }
        (None, _) => fail!(Unusable, "the projection has neither an EPSG code nor parameters; {REMEDY}"),
    };
    let (x, y) = (get_value(&EASTING) * metres_per_unit, get_value(&NORTHING) * metres_per_unit);
    Ok(format!("+proj={method} +x_0={x} +y_0={y} +to_meter={metres_per_unit}"))
}
