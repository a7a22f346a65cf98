//! Tiles in a local directory. The tiles of the highest zoom determine the extent.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use image::DynamicImage;

use super::reader::{TileCache, TileStore, add_tile_context};
use super::template::{FieldValues, is_template, match_template, to_tile_id, validate_template};
use crate::error::{ErrorKind, Result, fail};
use crate::fingerprint::Fingerprint;
use crate::geo::TileId;
use crate::imagery::pixels::PixelRect;
use crate::imagery::raster::Raster;
use crate::imagery::sources::imagery_source::OpenResult;
use crate::imagery::sources::{local_file, plain_image, single_raster};
use crate::imagery::spec::SourceSpec;
use crate::remote::{self, RemoteClient};

type TileFiles = HashMap<TileId, TileFile>;

struct TileFile {
    path: PathBuf,
    /// The file's version when the directory was opened.
    version: Fingerprint,
}

struct TileDirectory {
    files: TileFiles,
    version: Fingerprint,
}

impl TileStore for TileDirectory {
    fn version(&self) -> Fingerprint {
        self.version
    }

    fn read_tile(&self, tile: TileId) -> Result<Option<DynamicImage>> {
        self.files.get(&tile).map(|file| load_tile(tile, file)).transpose()
    }
}

pub fn try_open(template: &str, spec: &SourceSpec, _: &Arc<RemoteClient>) -> OpenResult {
    if !is_template(template) || remote::is_url(template) {
        return Ok(None);
    }
    validate_template(template)?;
    single_raster::create_source(open_raster(template, spec)?, spec).map(Some)
}

fn open_raster(template: &str, spec: &SourceSpec) -> Result<Raster> {
    let mut files = HashMap::new();
    let components: Vec<String> =
        Path::new(template).iter().map(|component| component.to_string_lossy().into_owned()).collect();
    find_tiles(Path::new("."), &components, FieldValues::default(), &mut files)
        .map_err(|error| ErrorKind::Unusable.wrap_error(error))?;
    let zooms: Vec<u32> = files.keys().map(|tile| tile.z).collect::<BTreeSet<_>>().into_iter().rev().collect();
    let iter_max_zoom = || files.iter().filter(|(tile, _)| Some(&tile.z) == zooms.first());
    let Some((&first_tile, file)) = iter_max_zoom().min_by_key(|(tile, _)| (tile.x, tile.y)) else {
        fail!(Unusable, "no file matches the template; check the directory and the extension");
    };
    // Tools save a colourless tile as greyscale, so the source is greyscale only if all sampled tiles are.
    let mut sample = load_tile(first_tile, file)?;
    for (&tile, file) in iter_max_zoom().take(64) {
        if !sample.color().has_color() {
            sample = load_tile(tile, file)?;
        }
    }
    let tile_size = i64::from(sample.width());
    let to_rect = |tile: TileId| PixelRect::from_tile(tile.x.into(), tile.y.into(), (tile_size, tile_size));
    let extent = iter_max_zoom().fold(to_rect(first_tile), |extent, (&tile, _)| extent.union_with(&to_rect(tile)));
    let version = compute_version(&files);
    let cache = TileCache::new(Arc::new(TileDirectory { files, version }), tile_size, spec);
    let raster = cache.create_raster(zooms, sample.color().has_color())?;
    Ok(Raster { georeference: raster.georeference.with_extent(extent)?, ..raster })
}

fn compute_version(files: &TileFiles) -> Fingerprint {
    let tile_versions: BTreeSet<Fingerprint> =
        files.iter().map(|(tile, file)| file.version.chain_json(&[tile.z, tile.x, tile.y])).collect();
    tile_versions.into_iter().fold(Fingerprint::default(), Fingerprint::chain_bytes)
}

/// Adds to `tiles` the files under `path` that match the template's remaining `components`.
fn find_tiles(path: &Path, components: &[String], values: FieldValues, tiles: &mut TileFiles) -> io::Result<()> {
    let Some((component, remaining)) = components.split_first() else {
        if let Some(tile) = to_tile_id(values)
            && let Some(metadata) = path.metadata().ok().filter(fs::Metadata::is_file)
        {
            let version = Fingerprint::from_file_metadata(&metadata)?;
            tiles.insert(tile, TileFile { path: path.to_owned(), version });
        }
        return Ok(());
    };
    if !component.contains('{') {
        return find_tiles(&path.join(component), remaining, values, tiles);
    }
    for entry in fs::read_dir(path)? {
        let child = entry?.path();
        let values = child.file_name().and_then(|name| match_template(component, name.to_str()?, values));
        if let Some(values) = values.filter(|_| remaining.is_empty() || child.is_dir()) {
            find_tiles(&child, remaining, values, tiles)?;
        }
    }
    Ok(())
}

fn load_tile(tile: TileId, file: &TileFile) -> Result<DynamicImage> {
    let bytes = local_file::read_unchanged_file(&file.path, file.version);
    bytes.and_then(|bytes| plain_image::decode_image(&bytes)).map_err(|error| add_tile_context(error, tile))
}
