//! The parameters of a query, which have the same names over HTTP and on the command line.

use serde::Deserialize;
use utoipa::IntoParams;

use super::buffers::{OverlapRule, buffer_features};
use super::query::{AreaSelector, GroupBy, Query, RowSelection};
use crate::error::{ErrorKind, Result, fail, format_list};
use crate::geo::{TileId, parse_mesh_code};
use crate::imagery::{ImageExtent, SourceSpec, Sources};
use crate::limits::RequestContext;

/// The unparsed parameters of a query.
#[derive(Debug, Clone, Default, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Parameters {
    /// A box in degrees: west,south,east,north. With west > east it crosses the antimeridian
    #[param(example = "-34.87,-8.02,-34.84,-7.99")]
    #[arg(long, env = "SKYCENSUS_BBOX", allow_hyphen_values = true, value_name = "W,S,E,N")]
    pub bbox: Option<String>,
    /// An XYZ tile, as Z/X/Y
    #[arg(long, env = "SKYCENSUS_TILE", value_name = "Z/X/Y")]
    pub tile: Option<String>,
    /// A JIS X 0410 mesh code, of 4, 6, or 8 to 11 digits
    #[arg(long, env = "SKYCENSUS_MESH", value_name = "CODE")]
    pub mesh: Option<String>,
    /// A municipality's code
    #[arg(long, env = "SKYCENSUS_MUNICIPALITY", value_name = "CODE")]
    pub municipality: Option<String>,
    /// A district's code
    #[arg(long, env = "SKYCENSUS_DISTRICT", value_name = "CODE")]
    pub district: Option<String>,
    /// What each feature represents; `area` by default
    #[param(inline)]
    #[arg(long, env = "SKYCENSUS_BY")]
    pub by: Option<GroupBy>,
    /// Clip units and cells to the requested area, instead of returning them whole. `true` by default for a GeoTIFF
    #[arg(long, env = "SKYCENSUS_CLIP", num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    pub clip: Option<bool>,
    /// `false` ignores the census totals. `true` applies them to an uploaded image too
    #[arg(long, env = "SKYCENSUS_SCALE", value_name = "BOOL")]
    pub scale: Option<bool>,
    /// A year that has imagery or totals; the year of the latest imagery by default
    #[arg(long, env = "SKYCENSUS_YEAR")]
    pub year: Option<i32>,
    /// Another such year, from which the change in population is measured
    #[arg(long, env = "SKYCENSUS_COMPARE", value_name = "YEAR")]
    pub compare: Option<i32>,
    /// A loaded model; the first by default
    #[arg(skip)]
    pub model: Option<String>,
    /// For an uploaded image without band names: the name of each band in order, as in blue,green,red,nir
    #[arg(skip)]
    pub bands: Option<String>,
    /// For an uploaded RGB image: the stored values of black and white, as in 0,4095
    #[arg(skip)]
    pub stretch: Option<String>,
    /// For uploaded measurements: value = stored x value_scale + value_offset
    #[arg(skip)]
    pub value_scale: Option<f32>,
    /// Landsat Collection 2 has a value_scale of 0.0000275 and a value_offset of -0.2
    #[arg(skip)]
    pub value_offset: Option<f32>,
    /// For an uploaded image: the stored value of no-data pixels
    #[arg(skip)]
    pub nodata: Option<f64>,
    /// For posted points, lines and polygons: count the area within this many metres. The `radius_m` property of a
    /// point or line overrides it
    #[param(minimum = 1, maximum = 300000)]
    #[arg(long, env = "SKYCENSUS_RADIUS_M", value_name = "METRES")]
    pub radius_m: Option<f64>,
    /// `nearest` assigns an area that several catchments cover to the nearest one only
    #[param(inline)]
    #[arg(long, env = "SKYCENSUS_OVERLAP")]
    pub overlap: Option<OverlapRule>,
    /// Comma-separated properties to sort by. A minus sorts in descending order, as in -population
    #[arg(long, env = "SKYCENSUS_SORTBY", allow_hyphen_values = true, value_name = "NAMES")]
    pub sortby: Option<String>,
    /// The maximum number of features to return
    #[param(minimum = 1)]
    #[arg(long, env = "SKYCENSUS_LIMIT")]
    pub limit: Option<usize>,
    /// The number of features to skip
    #[arg(long, env = "SKYCENSUS_OFFSET")]
    pub offset: Option<usize>,
    /// Comma-separated properties to return; all by default
    #[arg(long, env = "SKYCENSUS_PROPERTIES", value_name = "NAMES")]
    pub properties: Option<String>,
    /// Simplify geometries with this tolerance in metres. The estimates do not change
    #[param(minimum = 0, maximum = 1000000)]
    #[arg(long, env = "SKYCENSUS_SIMPLIFY", value_name = "METRES")]
    pub simplify: Option<f64>,
    /// `false` replaces each geometry with a bbox. `true` adds a WKT column to a CSV
    #[arg(long, env = "SKYCENSUS_GEOMETRY", value_name = "BOOL")]
    pub geometry: Option<bool>,
    /// `geojson`, `csv` or `geotiff`; otherwise `Accept`, or the output file's extension, selects the format
    #[serde(alias = "format")]
    #[arg(long = "format", env = "SKYCENSUS_FORMAT", value_name = "FORMAT")]
    pub f: Option<String>,
}

impl Parameters {
    /// The parameters that describe an uploaded image.
    pub const UPLOAD_PARAMETERS: [&str; 5] = ["bands", "stretch", "value_scale", "value_offset", "nodata"];

    /// Returns a query with the model, years and scaling, but no area.
    pub fn to_base_query(&self) -> Query {
        Query {
            model: self.model.clone(),
            year: self.year,
            compared_year: self.compare,
            is_scaled: self.scale,
            ..Query::default()
        }
    }

    /// Returns a query on the service's own imagery. `posted_area` comes from a request body or `--areas`, and the
    /// memory of its catchments is reserved from `context`.
    pub fn to_query(&self, posted_area: Option<AreaSelector>, context: &RequestContext) -> Result<Query> {
        if self.to_source_spec()? != SourceSpec::default() {
            let names = format_list(Self::UPLOAD_PARAMETERS);
            fail!(Invalid, "these parameters describe an upload, but no image was posted: {names}");
        }
        let selection = self.parse_selection(posted_area, context)?;
        if matches!((&selection.selector, selection.group_by), (AreaSelector::Imagery, GroupBy::Area | GroupBy::Cell)) {
            fail!(Invalid, "no area was given; give a bbox, tile, mesh, municipality or district, or GeoJSON areas");
        }
        Ok(Query { selection, ..self.to_base_query() })
    }

    /// Returns a query on uploaded imagery. It covers the whole image unless an area is given.
    pub fn to_upload_query(&self, upload: Sources) -> Result<Query> {
        if self.year.or(self.compare).is_some() {
            fail!(Invalid, "`year` and `compare` select among the service's imagery, and do not apply to an upload");
        }
        let selection = self.parse_selection(None, &RequestContext::default())?;
        Ok(Query { selection, upload: Some(upload), ..self.to_base_query() })
    }

    /// Returns the client's description of an uploaded image.
    pub fn to_source_spec(&self) -> Result<SourceSpec> {
        let parse_stretch = |text: &String| {
            let stretch = text
                .split_once(',')
                .and_then(|(black, white)| Some([black.trim().parse().ok()?, white.trim().parse().ok()?]));
            stretch.ok_or_else(|| {
                ErrorKind::Invalid.with_message(format!("stretch={text} is not two numbers, black,white"))
            })
        };
        Ok(SourceSpec {
            bands: self.bands.iter().flat_map(|bands| bands.split(',')).map(|band| band.trim().to_owned()).collect(),
            stretch: self.stretch.iter().map(parse_stretch).collect::<Result<_>>()?,
            value_scale: self.value_scale,
            value_offset: self.value_offset,
            nodata: self.nodata,
            ..SourceSpec::default()
        })
    }

    /// Returns the extent of an uploaded image that has no georeferencing.
    pub fn to_image_extent(&self) -> Result<Option<ImageExtent>> {
        Ok(match (&self.tile, self.parse_selector(None)?) {
            (Some(tile), _) => Some(ImageExtent::Tile(tile.parse()?)),
            (None, AreaSelector::Box(bounds)) => Some(ImageExtent::Box(bounds)),
            (None, _) => None,
        })
    }

    fn parse_selection(&self, posted_area: Option<AreaSelector>, context: &RequestContext) -> Result<RowSelection> {
        let (mut selector, group_by) = (self.parse_selector(posted_area)?, self.by.unwrap_or_default());
        if let AreaSelector::Features(features) = &mut selector {
            buffer_features(features, self.radius_m, self.overlap.unwrap_or_default(), group_by, context)?;
        } else if self.radius_m.is_some() || self.overlap.is_some() {
            fail!(Invalid, "radius_m and overlap build catchments around GeoJSON features, but none were given");
        }
        Ok(RowSelection { selector, group_by, is_clipped: self.clip.unwrap_or(false) })
    }

    fn parse_selector(&self, posted_area: Option<AreaSelector>) -> Result<AreaSelector> {
        let parse_tile = |text: &str| text.parse().map(|tile: TileId| AreaSelector::Box(tile.bounds()));
        let selectors = [
            ("bbox", self.bbox.as_deref().map(|text| text.parse().map(AreaSelector::Box))),
            ("tile", self.tile.as_deref().map(parse_tile)),
            ("mesh", self.mesh.as_deref().map(|code| parse_mesh_code(code).map(AreaSelector::Box))),
            ("municipality", self.municipality.clone().map(|code| Ok(AreaSelector::Municipality(code)))),
            ("district", self.district.clone().map(|code| Ok(AreaSelector::District(code)))),
            ("areas in JSON", posted_area.map(Ok)),
        ];
        let mut selectors: Vec<_> =
            selectors.into_iter().filter_map(|(name, selector)| Some((name, selector?))).collect();
        if selectors.len() > 1 {
            let names = format_list(selectors.iter().map(|(name, _)| name));
            fail!(Invalid, "the area is given more than once ({names}); keep one");
        }
        selectors.pop().map_or(Ok(AreaSelector::Imagery), |(_, selector)| selector)
    }
}
