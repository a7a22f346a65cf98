//! Coordinate reference systems by EPSG code, or as WKT or PROJ text.

use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;
use proj4wkt::builder::{Builder, Node};

use crate::error::{Error, ErrorKind, Result, fail};

const PROJ_DEFINITIONS: &str = include_str!("epsg.tsv");
/// Maps the names of each datum that has a shift to the EPSG code of its geographic CRS.
const DATUM_CODES: &str = include_str!("datums.tsv");
const REPROJECT_HINT: &str = "reproject the file to EPSG:4326 or a UTM zone";

fn find_table_value(table: &'static str, key: impl std::fmt::Display) -> Option<&'static str> {
    table.split_once(&format!("\n{key}\t"))?.1.lines().next()
}

/// A coordinate system, with conversions to and from WGS 84. Coordinates are easting (or longitude) first.
#[derive(Debug, Clone)]
pub struct Crs {
    projection: Proj,
    wgs84: Proj,
}

impl Crs {
    pub const LON_LAT: u32 = 4326;
    pub const WEB_MERCATOR: u32 = 3857;

    pub fn from_epsg(code: u32) -> Result<Self> {
        match find_table_value(PROJ_DEFINITIONS, code) {
            Some(definition) => Self::from_proj(&format!("EPSG:{code}"), definition),
            None => fail!(Unusable, "EPSG:{code} is not a known coordinate system; {REPROJECT_HINT}"),
        }
    }

    /// Parses a PROJ string. `name` identifies the CRS in error messages.
    pub fn from_proj(name: &str, definition: &str) -> Result<Self> {
        let parse_definition =
            |definition: &str| Proj::from_proj_string(definition).map_err(|error| build_unsupported_error(name, error));
        Ok(Self { projection: parse_definition(definition)?, wgs84: parse_definition("+proj=longlat +datum=WGS84")? })
    }

    /// Returns the PROJ terms for the ellipsoid, datum shift and prime meridian of the geographic CRS `code`.
    pub fn find_datum_terms(code: u32) -> Option<String> {
        find_table_value(PROJ_DEFINITIONS, code)?.strip_prefix("+proj=longlat ").map(str::to_owned)
    }

    /// Parses WKT 1 or 2, in the OGC or ESRI dialect.
    pub fn from_wkt(wkt: &str) -> Result<Self> {
        // The CRS's code comes last, as in `AUTHORITY["EPSG","3857"]]`, and is more specific than its parameters.
        let code = wkt.trim().strip_suffix("]]").and_then(|rest| rest.rsplit_once("[\"EPSG\","));
        if let Some(crs) = code.and_then(|(_, code)| Self::from_epsg(code.trim_matches(['"', ' ']).parse().ok()?).ok())
        {
            return Ok(crs);
        }
        let to_error = |error| build_unsupported_error("the projection", error);
        let datum_name = match Builder::new().parse(wkt).map_err(to_error)? {
            Node::GEOGCRS(system)
                if system.unit.as_ref().is_some_and(|unit| (unit.factor.to_degrees() - 1.0).abs() > 1e-6) =>
            {
                fail!(Unusable, "the angular unit of the CRS is not degrees; {REPROJECT_HINT}")
            }
            Node::GEOGCRS(system) => system.datum.name,
            Node::PROJCRS(system) => system.geogcs.datum.name,
            _ => "",
        };
        let mut definition = proj4wkt::wkt_to_projstring(wkt).map_err(to_error)?;
        // A `.prj` file names its datum but omits the datum shift, which causes errors of up to 1 km.
        let datum_key = datum_name
            .trim_start_matches("D_")
            .to_lowercase()
            .replace(|character: char| !character.is_ascii_alphanumeric(), "");
        // A French datum in grads from the Paris meridian has the same shift as its counterpart in degrees.
        let datum_definition = find_table_value(DATUM_CODES, datum_key.trim_end_matches("paris"))
            .and_then(|code| find_table_value(PROJ_DEFINITIONS, code)?.split_once(" +towgs84="));
        if let Some((_, shift)) = datum_definition.filter(|_| !wkt.contains("TOWGS84")) {
            definition = format!("{} +towgs84={shift}", definition.replace(" +towgs84=0,0,0,0,0,0,0", ""));
        }
        Self::from_proj("the projection", &definition)
    }

    /// Prefers a known EPSG `code` to `wkt`. Returns `None` for EPSG:4326, or if both are absent.
    pub fn from_code_or_wkt(code: Option<i64>, wkt: Option<&str>) -> Result<Option<Self>> {
        match (code.and_then(|code| u32::try_from(code).ok()), wkt) {
            (Some(Self::LON_LAT), _) | (None, None) => Ok(None),
            (Some(code), None) => Self::from_epsg(code).map(Some),
            (Some(code), Some(_)) if find_table_value(PROJ_DEFINITIONS, code).is_some() => {
                Self::from_epsg(code).map(Some)
            }
            (_, Some(wkt)) => Self::from_wkt(wkt).map(Some),
        }
    }

    /// Parses the name in a GeoJSON `crs` member, such as `EPSG:31985` or `urn:ogc:def:crs:EPSG::31985`.
    /// Returns `None` for WGS 84 longitude and latitude.
    pub fn from_name(name: &str) -> Result<Option<Self>> {
        let uppercase_name = name.to_ascii_uppercase();
        match uppercase_name.rsplit([':', '/']).next().and_then(|code| code.parse().ok()) {
            _ if uppercase_name.ends_with("CRS84") => Ok(None),
            Some(Self::LON_LAT) => Ok(None),
            Some(code) if uppercase_name.contains("EPSG") => Self::from_epsg(code).map(Some),
            _ => fail!(Unusable, "the crs {name:?} contains no EPSG code; save the file in EPSG:4326"),
        }
    }

    pub fn to_lon_lat(&self, x: f64, y: f64) -> Option<(f64, f64)> {
        transform_point(&self.projection, &self.wgs84, x, y)
    }

    pub fn project_lon_lat(&self, longitude: f64, latitude: f64) -> Option<(f64, f64)> {
        transform_point(&self.wgs84, &self.projection, longitude, latitude)
    }

    /// The x distance that corresponds to 360° of longitude, if the projection is periodic in x.
    pub fn x_period(&self) -> Option<f64> {
        if self.projection.is_latlong() {
            return Some(360.0);
        }
        if !matches!(self.projection.projname(), "merc" | "webmerc" | "eqc" | "cea" | "mill") {
            return None;
        }
        let central_meridian = self.projection.longitude_of_origin().to_degrees();
        let quarter_period = self.project_lon_lat(central_meridian + 45.0, 0.0)?.0
            - self.project_lon_lat(central_meridian - 45.0, 0.0)?.0;
        Some(4.0 * quarter_period)
    }
}

fn build_unsupported_error(name: &str, source: impl std::error::Error + Send + Sync + 'static) -> Error {
    ErrorKind::Unusable
        .with_message(format!("{name} is not supported ({source}); {REPROJECT_HINT}"))
        .with_source(source)
}

/// Angles are in degrees here, and in radians in proj4rs.
fn transform_point(source: &Proj, target: &Proj, x: f64, y: f64) -> Option<(f64, f64)> {
    let (x, y) = if source.is_latlong() { (x.to_radians(), y.to_radians()) } else { (x, y) };
    let (x, y) = transform_xy(source, target, x, y).ok()?;
    let (x, y) = if target.is_latlong() { (x.to_degrees(), y.to_degrees()) } else { (x, y) };
    (x.is_finite() && y.is_finite()).then_some((x, y))
}
