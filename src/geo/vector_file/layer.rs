//! What the format readers share: their output type, layer selection and geometry decoding.

use geojson::JsonObject;
use geozero::error::GeozeroError;
use geozero::{GeomProcessor, GeozeroGeometry, ToGeo};

use crate::error::{Error, ErrorKind, Result, fail, format_list};
use crate::geo::crs::Crs;
use crate::parser_panic::catch_parser_panic;

const MAX_NESTING_DEPTH: u32 = 32;

/// The properties and geometry of each feature, before reprojection.
pub struct Layer {
    /// `None` means WGS 84 longitude and latitude.
    pub crs: Option<Crs>,
    pub rows: Vec<(JsonObject, Option<geo::Geometry>)>,
}

pub struct LayerSummary {
    pub name: String,
    pub has_polygons: bool,
}

pub fn wrap_read_error(source: impl std::error::Error + Send + Sync + 'static) -> Error {
    ErrorKind::Unusable.wrap_error(source).with_context("cannot read the file")
}

/// Returns the index of the layer `requested_name`; by default, of the only layer or the only polygon layer.
pub fn select_layer(layers: &[LayerSummary], requested_name: Option<&str>) -> Result<usize> {
    let is_candidate = |&index: &usize| match requested_name {
        Some(name) => layers[index].name.eq_ignore_ascii_case(name),
        None => layers[index].has_polygons || layers.len() == 1,
    };
    let candidates: Vec<usize> = (0..layers.len()).filter(is_candidate).collect();
    let layer_names = format_list(layers.iter().map(|layer| &layer.name));
    match (candidates.as_slice(), requested_name) {
        (&[index], _) => Ok(index),
        _ if layers.is_empty() => fail!(Unusable, "the file has no vector layer"),
        (_, Some(name)) => fail!(Unusable, "the file has no layer {name:?}; its layers are {layer_names}"),
        (_, None) => {
            fail!(Unusable, "the file has several layers ({layer_names}); add #{} to its path", layers[0].name)
        }
    }
}

/// Traverses a geometry without storing it, and fails above `MAX_NESTING_DEPTH`.
struct GeometryValidator {
    depth: u32,
}

impl GeomProcessor for GeometryValidator {
    fn geometrycollection_begin(&mut self, _: usize, _: usize) -> Result<(), GeozeroError> {
        self.depth += 1;
        if self.depth > MAX_NESTING_DEPTH {
            return Err(GeozeroError::Geometry(format!("collections are nested more than {MAX_NESTING_DEPTH} deep")));
        }
        Ok(())
    }

    fn geometrycollection_end(&mut self, _: usize) -> Result<(), GeozeroError> {
        self.depth -= 1;
        Ok(())
    }
}

/// Decodes a WKB or FlatGeobuf geometry. The usual cause of a decoding error is a curved geometry type.
pub fn decode_geometry(feature_number: usize, encoded: &impl GeozeroGeometry) -> Result<geo::Geometry> {
    // The decoder allocates for each declared count, so a validation pass first checks that the data is present.
    let result = catch_parser_panic(|| {
        encoded.process_geom(&mut GeometryValidator { depth: 0 }).and_then(|()| encoded.to_geo())
    });
    let to_error = |source: GeozeroError| {
        let message = format!(
            "its geometry cannot be read ({source}); if it has curves, linearize them, for example with ogr2ogr -nlt \
             CONVERT_TO_LINEAR"
        );
        ErrorKind::Unusable.with_message(message).with_source(source)
    };
    let geometry = result.and_then(|geometry| geometry.map_err(to_error));
    geometry.map_err(|error| error.with_context(format!("feature {feature_number}")))
}
