//! Reads an ESRI Shapefile: geometries, attributes, projection and encoding, in files that share a stem.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use geo::{Area, BoundingRect, Contains, Coord, Geometry, LineString, MultiPolygon, Polygon, Winding};
use shapefile::record::traits::HasXY;
use shapefile::{PolygonRing, Shape, ShapeReader};
use zip::ZipArchive;

use super::dbase;
use super::layer::{Layer, LayerSummary, select_layer, wrap_read_error};
use crate::error::{ErrorKind, Result, fail, format_list};
use crate::geo::crs::Crs;
use crate::parser_panic::catch_parser_panic;
use crate::text::Encoding;

/// The shape types `Polygon`, `PolygonZ` and `PolygonM`.
const POLYGON_TYPES: [u8; 3] = [5, 15, 25];
/// The byte offset of the shape type in a `.shp` header.
const SHAPE_TYPE_OFFSET: usize = 32;

pub fn read_layer(path: &Path, encoding: Option<Encoding>) -> Result<Layer> {
    let read_component = |extension: &str| {
        let candidates =
            [extension.to_owned(), extension.to_uppercase()].map(|extension| path.with_extension(extension));
        candidates.iter().find(|path| path.exists()).map(std::fs::read).transpose().map_err(wrap_read_error)
    };
    parse_components(read_component, encoding)
}

pub fn read_zipped_layer(file: File, layer_name: Option<&str>, encoding: Option<Encoding>) -> Result<Layer> {
    let mut archive = ZipArchive::new(file).map_err(wrap_read_error)?;
    let entry_count = archive.len();
    let read_entry_name = |index: usize| {
        Ok(archive.by_index_raw(index).map_err(wrap_read_error)?.name().map_err(wrap_read_error)?.into())
    };
    let entry_names: Vec<String> = (0..entry_count).map(read_entry_name).collect::<Result<_>>()?;
    let mut read_entry = |stem: &str, extension: &str, max_bytes: u64| {
        let entry_name = format!("{stem}.{extension}");
        let Some(index) = entry_names.iter().position(|name| name.eq_ignore_ascii_case(&entry_name)) else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        archive
            .by_index(index)
            .map_err(wrap_read_error)?
            .take(max_bytes)
            .read_to_end(&mut bytes)
            .map_err(wrap_read_error)?;
        Ok(Some(bytes))
    };
    let (mut stems, mut layers) = (Vec::new(), Vec::new());
    for (stem, extension) in entry_names.iter().filter_map(|name| name.rsplit_once('.')) {
        let name = stem.rsplit('/').next().unwrap_or(stem);
        // macOS adds an AppleDouble file, `._NAME`, for each file.
        if extension.eq_ignore_ascii_case("shp") && !name.starts_with("._") {
            let header: Vec<u8> = read_entry(stem, extension, 100)?.unwrap_or_default();
            let has_polygons =
                header.get(SHAPE_TYPE_OFFSET).is_some_and(|shape_type| POLYGON_TYPES.contains(shape_type));
            layers.push(LayerSummary { name: name.to_owned(), has_polygons });
            stems.push(stem);
        }
    }
    if stems.is_empty() {
        fail!(
            Unusable,
            "the archive has no .shp file (its entries: {}); extract the file to use",
            format_list(&entry_names)
        );
    }
    let stem = stems[select_layer(&layers, layer_name)?];
    parse_components(|extension| read_entry(stem, extension, u64::MAX), encoding)
}

/// `read_component` returns the content of the file with the given extension, or `None` if it does not exist.
fn parse_components(
    mut read_component: impl FnMut(&str) -> Result<Option<Vec<u8>>>,
    encoding: Option<Encoding>,
) -> Result<Layer> {
    let (Some(shp_bytes), Some(dbf_bytes)) = (read_component("shp")?, read_component("dbf")?) else {
        fail!(Unusable, "a Shapefile needs both its .shp and its .dbf file, with the same name");
    };
    let decode_text = |bytes: Option<Vec<u8>>| {
        bytes.map(|bytes| Encoding::default().decode(&bytes).trim().to_owned()).filter(|text| !text.is_empty())
    };
    let crs = Crs::from_code_or_wkt(None, decode_text(read_component("prj")?).as_deref())
        .map_err(|error| error.with_context("its .prj file"))?;
    let declared_encoding = decode_text(read_component("cpg")?).and_then(|name| name.parse().ok());
    let rows = dbase::parse_rows(&dbf_bytes, declared_encoding.or(encoding))?;
    // An edited file has gaps between its records, which only the `.shx` index describes.
    let reader = match read_component("shx")? {
        Some(shx_bytes) => ShapeReader::with_shx(Cursor::new(shp_bytes), Cursor::new(shx_bytes)),
        None => ShapeReader::new(Cursor::new(shp_bytes)),
    };
    let shapes = catch_parser_panic(|| reader.and_then(ShapeReader::read))?.map_err(wrap_read_error)?;
    if shapes.len() != rows.len() {
        fail!(
            Invalid,
            "the .shp file has {} shapes but the .dbf file has {} rows; they are from different Shapefiles",
            shapes.len(),
            rows.len()
        );
    }
    let convert_row = |(row, shape): (Option<_>, Shape)| row.map(|row| Ok((row, convert_shape(shape)?)));
    Ok(Layer { crs, rows: rows.into_iter().zip(shapes).filter_map(convert_row).collect::<Result<_>>()? })
}

fn convert_shape(shape: Shape) -> Result<Option<Geometry>> {
    Ok(Some(match shape {
        Shape::NullShape => return Ok(None),
        Shape::Polygon(shape) => assemble_polygons(shape.rings()),
        Shape::PolygonM(shape) => assemble_polygons(shape.rings()),
        Shape::PolygonZ(shape) => assemble_polygons(shape.rings()),
        other => Geometry::try_from(other)
            .map_err(|reason| ErrorKind::Unusable.with_message(format!("cannot convert a shape: {reason}")))?,
    }))
}

/// `rings` may be in any order. A ring whose orientation is opposite to the largest ring's is a hole in the smallest
/// exterior that contains it.
fn assemble_polygons<P: HasXY>(rings: &[PolygonRing<P>]) -> Geometry {
    let measure_ring = |ring: &PolygonRing<P>| {
        let points = LineString::from_iter(ring.points().iter().map(|point| Coord { x: point.x(), y: point.y() }));
        let polygon = Polygon::new(points, Vec::new());
        Some((polygon.unsigned_area(), polygon.bounding_rect()?, polygon))
    };
    let mut rings: Vec<_> = rings.iter().filter_map(measure_ring).collect();
    rings.sort_by(|a, b| b.0.total_cmp(&a.0));
    let exterior_winding = rings.first().and_then(|(.., largest)| largest.exterior().winding_order());
    let mut polygons: Vec<(geo::Rect, Polygon, Vec<LineString>)> = Vec::new();
    for (_, bounds, ring) in rings {
        // A hole may touch its exterior, so up to four vertices are tested.
        let contains_ring = |(exterior_bounds, exterior, _): &&mut (geo::Rect, Polygon, _)| {
            exterior_bounds.contains(&bounds)
                && ring.exterior().coords().take(4).any(|vertex| exterior.contains(vertex))
        };
        let is_hole = ring.exterior().winding_order() != exterior_winding;
        match is_hole.then(|| polygons.iter_mut().rfind(contains_ring)).flatten() {
            Some((.., holes)) => holes.push(ring.into_inner().0),
            None => polygons.push((bounds, ring, Vec::new())),
        }
    }
    let polygons = polygons.into_iter().map(|(_, exterior, holes)| Polygon::new(exterior.into_inner().0, holes));
    MultiPolygon::from_iter(polygons).into()
}
