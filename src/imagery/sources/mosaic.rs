//! A directory or glob of GeoTIFFs, read as one image. In overlaps, the first valid pixel in path order is used.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use glob::{MatchOptions, Pattern, PatternError};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use super::band_files::{self, BandFile};
use super::geotiff;
use super::geotiff::chunks::ChunkCache;
use super::geotiff::location::FileLocation;
use super::imagery_source::{ImagerySource, LayerBinding, OpenResult};
use super::local_file::{create_changed_error, create_unreadable_error};
use super::paths::{get_display_name, has_tiff_extension};
use crate::error::{ErrorKind, Result, fail};
use crate::fingerprint::Fingerprint;
use crate::geo::{Area, Window};
use crate::imagery::bands::band::apply_overrides;
use crate::imagery::bands::file_names::{self, SceneFiles};
use crate::imagery::input::LayerSpec;
use crate::imagery::raster::Raster;
use crate::imagery::spec::SourceSpec;
use crate::imagery::warp::resample::warp_raster;
use crate::limits::map_concurrently;
use crate::remote::{self, RemoteClient, s3};

/// Well below macOS's default limit of 256 open files.
const MAX_OPEN_FILES: u64 = 64;
/// Footprints are accurate to a metre, so each is buffered by this much to leave no gap between adjacent files.
const FOOTPRINT_MARGIN_M: f64 = 1.0;
const WILDCARDS: [char; 3] = ['*', '?', '['];

struct MosaicFile {
    path: String,
    location: FileLocation,
    /// The file's version when it was first opened.
    version: OnceLock<Fingerprint>,
}

impl MosaicFile {
    /// Fails with a transient error if the file is not the version that was first opened.
    fn open_raster(&self, spec: &SourceSpec, cache: &ChunkCache) -> Result<Raster> {
        let raster = geotiff::open_file(&self.location, spec, Some(cache)).map_err(|error| {
            if self.version.get().is_none() || error.is_transient() { error } else { create_unreadable_error(error) }
        })?;
        let version = raster.reader.version();
        if *self.version.get_or_init(|| version) == version { Ok(raster) } else { Err(create_changed_error()) }
    }
}

struct Mosaic {
    files: Vec<MosaicFile>,
    /// The files of each raster: a single file, or one per band.
    scenes: Vec<SceneFiles>,
    footprints: Vec<Area>,
    /// The version of each scene when the mosaic was opened.
    versions: Vec<Fingerprint>,
    spec: SourceSpec,
    open_rasters: Cache<usize, Arc<Raster>>,
    chunk_cache: ChunkCache,
}

pub fn try_open(path: &str, spec: &SourceSpec, client: &Arc<RemoteClient>) -> OpenResult {
    let Some(mut paths) = expand_path(path, client)? else { return Ok(None) };
    paths.retain(|path| has_tiff_extension(path));
    if paths.is_empty() {
        fail!(
            Unusable,
            "no .tif or .tiff file was found. For a directory of tiles, use a template, such as \
             DIR/{{z}}/{{x}}/{{y}}.png"
        );
    }
    paths.sort();
    let files = paths
        .into_iter()
        .map(|path| Ok(MosaicFile { location: FileLocation::new(&path, client)?, path, version: OnceLock::new() }));
    Ok(Some(Arc::new(Mosaic::new(files.collect::<Result<_>>()?, spec)?)))
}

/// Lists the files in a directory or a glob, local or on S3. Returns `None` if `path` is neither.
fn expand_path(path: &str, client: &Arc<RemoteClient>) -> Result<Option<Vec<String>>> {
    let convert_error = |error: PatternError| ErrorKind::Invalid.wrap_error(error).with_context("not a valid glob");
    // Dot files are skipped: macOS and editors create them beside the real files.
    let options =
        MatchOptions { require_literal_separator: true, require_literal_leading_dot: true, case_sensitive: true };
    if let Some((bucket, key)) = s3::split_url(path)
        && (key.is_empty() || key.ends_with('/') || key.contains(WILDCARDS))
    {
        let (prefix, pattern) = key.find(WILDCARDS).map_or((key, "**"), |index| (&key[..index], key));
        let pattern = Pattern::new(pattern).map_err(convert_error)?;
        let keys = client.list_keys(bucket, prefix.trim_end_matches(|c| c != '/'))?.into_iter();
        let matching_keys = keys.filter(|key| pattern.matches_with(key, options));
        return Ok(Some(matching_keys.map(|key| format!("s3://{bucket}/{key}")).collect()));
    }
    let pattern = match Path::new(path) {
        local_path if remote::is_url(path) || local_path.is_file() => return Ok(None),
        local_path if local_path.is_dir() => format!("{}/**/*", Pattern::escape(path)),
        _ if path.contains(WILDCARDS) => path.to_owned(),
        _ => return Ok(None),
    };
    let entries = glob::glob_with(&pattern, options).map_err(convert_error)?;
    entries
        .map(|entry| Ok(entry.map_err(|error| ErrorKind::Unusable.wrap_error(error))?.display().to_string()))
        .collect::<Result<_>>()
        .map(Some)
}

/// Returns `None` if `scene` has several files that are not single bands on a common grid.
fn open_scene(
    files: &[MosaicFile],
    scene: &SceneFiles,
    spec: &SourceSpec,
    cache: &ChunkCache,
) -> Result<Option<Raster>> {
    if let [(index, _)] = scene[..] {
        return files[index].open_raster(spec, cache).map(Some);
    }
    let open_band = |&(index, band): &(usize, &'static str)| {
        let file_name = get_display_name(&files[index].path).to_owned();
        let raster = files[index].open_raster(spec, cache).map_err(|error| error.with_context(&file_name))?;
        Ok(BandFile { band, file_name, raster })
    };
    scene.iter().map(open_band).collect::<Result<_>>().map(band_files::stack_bands)
}

impl Mosaic {
    fn new(files: Vec<MosaicFile>, spec: &SourceSpec) -> Result<Self> {
        let chunk_cache = ChunkCache::for_many_files();
        let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
        let (mut scenes, incomplete_scenes) = file_names::group_by_scene(&paths);
        // File names alone do not prove that there is one file per band, so the first scene is opened to confirm it.
        if scenes.first().map(|scene| open_scene(&files, scene, spec, &chunk_cache)).transpose()?.flatten().is_none() {
            scenes = (0..files.len()).map(|index| vec![(index, "")]).collect();
        } else {
            file_names::check_band_numbering(&paths)?;
            for scene in incomplete_scenes {
                let name = get_display_name(paths[scene[0].0]);
                tracing::warn!("the scene of {name} is left out: it has no file for its red, green or blue band");
            }
        }
        let max_open_scenes = MAX_OPEN_FILES / scenes[0].len() as u64;
        let open_rasters =
            Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(max_open_scenes).build();
        let mosaic = Self {
            files,
            scenes,
            footprints: Vec::new(),
            versions: Vec::new(),
            spec: spec.clone(),
            open_rasters,
            chunk_cache,
        };
        let metadata = mosaic.map_rasters(|raster| {
            Ok((raster.georeference.compute_footprint(FOOTPRINT_MARGIN_M), raster.reader.version()))
        })?;
        let (footprints, versions) = metadata.into_iter().unzip();
        Ok(Self { footprints, versions, ..mosaic })
    }

    /// Calls `operation` on the raster of scene `index`, opening it if necessary. Errors name the scene.
    fn with_raster<R>(&self, index: usize, operation: impl FnOnce(&Raster) -> Result<R>) -> Result<R> {
        let open_raster = || {
            let Some(mut raster) = open_scene(&self.files, &self.scenes[index], &self.spec, &self.chunk_cache)? else {
                fail!(Unusable, "the red, green and blue files are not single bands on the same pixel grid");
            };
            apply_overrides(&mut raster.bands, &self.spec).map(|()| Arc::new(raster))
        };
        let raster = self.open_rasters.try_get_with(index, open_raster).map_err(Arc::unwrap_or_clone);
        // Closes evicted files now. Otherwise the cache does so only periodically.
        self.open_rasters.run_pending_tasks();
        raster.and_then(|raster| operation(&raster)).map_err(|error| match self.scenes[index].len() {
            1 => error.with_context(self.get_scene_name(index)),
            _ => error.with_context(format_args!("the scene of {}", self.get_scene_name(index))),
        })
    }

    fn get_scene_name(&self, index: usize) -> &str {
        get_display_name(&self.files[self.scenes[index][0].0].path)
    }

    fn map_rasters<R: Send>(&self, operation: impl Fn(&Raster) -> Result<R> + Sync) -> Result<Vec<R>> {
        let indexes: Vec<usize> = (0..self.scenes.len()).collect();
        indexes
            .chunks(16)
            .flat_map(|batch| map_concurrently(batch, |&index| self.with_raster(index, &operation)))
            .collect()
    }
}

impl ImagerySource for Mosaic {
    fn bind_layer(self: Arc<Self>, layer: &LayerSpec) -> Result<LayerBinding> {
        let selections = self.map_rasters(|raster| raster.match_layer(layer))?;
        let assumed_scale = selections.iter().find_map(|selection| selection.assumed_scale);
        let read_window = move |window: &Window, _: Option<&_>| {
            let (bounds, mut merged) = (Area::from(window.bounds).bounds(), None);
            let overlaps_window = |&index: &usize| self.footprints[index].bounds().intersection(&bounds).is_some();
            for index in (0..self.scenes.len()).filter(overlaps_window) {
                let warped = self.with_raster(index, |raster| warp_raster(raster, window, &selections[index].bands))?;
                if warped.is_some_and(|warped| warped.merge_into(&mut merged)) {
                    break;
                }
            }
            Ok(merged)
        };
        Ok(LayerBinding { read_window: Box::new(read_window), assumed_scale })
    }

    fn compute_footprint(&self) -> Area {
        Area::union(self.footprints.iter().cloned())
    }

    fn format_details(&self) -> Vec<String> {
        let kind = if self.scenes[0].len() == 1 { "files" } else { "scenes with a file for each band" };
        let mut lines =
            vec![format!("a mosaic of {} {kind}, of which the first is {}", self.scenes.len(), self.get_scene_name(0))];
        lines.extend(self.with_raster(0, |raster| Ok(raster.format_details())).unwrap_or_default());
        lines
    }

    fn chain_version(&self, settings: Fingerprint) -> Fingerprint {
        self.versions.iter().fold(settings, Fingerprint::chain_bytes)
    }

    fn has_file_versions(&self) -> bool {
        true
    }
}
