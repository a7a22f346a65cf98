//! Reads a remote file by byte ranges. Adjacent ranges are merged, and cached bytes are never requested again.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use bytes::Bytes;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use tempfile::NamedTempFile;

use super::client::{FileResponse, RemoteFile};
use super::task::{SharedTask, block_on};
use crate::error::{Result, fail};

/// The minimum read on a cache miss. It covers the header of a typical COG.
const READ_AHEAD_BYTES: u64 = 32 << 10;
/// Ranges separated by at most this many bytes are merged into one request.
const MAX_GAP_BYTES: u64 = 4 << 10;
/// Longer ranges are split, so that they use several connections and a retry repeats little.
const MAX_SEGMENT_BYTES: u64 = 1 << 20;
const CACHE_BYTES: u64 = 128 << 20;

/// Holds strong references to the most recently used segments of all files.
static SEGMENT_CACHE: LazyLock<Cache<u64, Arc<Segment>>> = LazyLock::new(|| {
    let weigher = |_: &u64, segment: &Arc<Segment>| (segment.range.end - segment.range.start) as u32 + 256;
    Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(CACHE_BYTES).weigher(weigher).build()
});

/// The bytes of one range request.
struct Segment {
    id: u64,
    range: Range<u64>,
    download: SharedTask<Bytes>,
}

fn create_cached_segment(range: Range<u64>, download: SharedTask<Bytes>) -> Arc<Segment> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let segment = Arc::new(Segment { id: NEXT_ID.fetch_add(1, Relaxed), range, download });
    SEGMENT_CACHE.insert(segment.id, segment.clone());
    segment
}

/// Keeps prefetched segments in memory until it is dropped.
#[derive(Default)]
pub struct PrefetchGuard(Vec<Arc<Segment>>);

impl PrefetchGuard {
    pub fn wait_until_fetched(&self) -> Result<()> {
        self.0.iter().try_for_each(|segment| segment.download.wait_for_result().map(drop))
    }
}

impl FromIterator<Self> for PrefetchGuard {
    fn from_iter<I: IntoIterator<Item = Self>>(guards: I) -> Self {
        Self(guards.into_iter().flat_map(|guard| guard.0).collect())
    }
}

pub enum OpenedFile {
    Ranged(RangeReader),
    /// A local copy, from a server that ignores the `Range` header.
    Downloaded(Arc<NamedTempFile>),
}

pub struct RangeReader {
    file: RemoteFile,
    pub length: u64,
    /// The `ETag` header, or else `Last-Modified`.
    pub version: Option<String>,
    /// Keyed by start offset. Segments that are still referenced and have not failed never overlap.
    segments: Mutex<BTreeMap<u64, Weak<Segment>>>,
}

impl RangeReader {
    /// Fetches the start of `file`. Returns `None` if the server reports that it does not exist.
    pub fn open_file(file: RemoteFile) -> Result<Option<OpenedFile>> {
        Ok(match block_on(file.clone().fetch_range(Some(0..READ_AHEAD_BYTES)))? {
            FileResponse::Content { bytes, file_length, version } => {
                let header = create_cached_segment(0..bytes.len() as u64, SharedTask::spawn(async { Ok(bytes) }));
                let segments = Mutex::new([(0, Arc::downgrade(&header))].into());
                Some(OpenedFile::Ranged(Self { file, length: file_length, version, segments }))
            }
            FileResponse::Downloaded(copy) => Some(OpenedFile::Downloaded(copy)),
            FileResponse::NotFound => None,
            FileResponse::RangeNotSatisfiable => fail!(SourceFailed, "the file on the server is empty"),
        })
    }

    /// Starts concurrent requests for the uncached parts of `ranges`.
    pub fn prefetch_ranges(&self, mut ranges: Vec<Range<u64>>) -> PrefetchGuard {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, merged| {
            let is_adjacent = next.start <= merged.end + MAX_GAP_BYTES;
            merged.end = if is_adjacent { merged.end.max(next.end) } else { merged.end };
            is_adjacent
        });
        ranges.into_iter().map(|range| self.acquire_segments(range.clone(), range.end)).collect()
    }

    pub fn read_range(&self, range: Range<u64>) -> Result<Vec<u8>> {
        if range.end > self.length {
            fail!(Unusable, "the file is truncated: it has {} of at least {} bytes", self.length, range.end);
        }
        let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
        for segment in self.acquire_segments(range.clone(), range.end.max(range.start + READ_AHEAD_BYTES)).0 {
            let Range { start, end } = segment.range;
            let to_index = |offset: u64| (offset.clamp(start, end) - start) as usize;
            bytes.extend_from_slice(&segment.download.wait_for_result()?[to_index(range.start)..to_index(range.end)]);
        }
        Ok(bytes)
    }

    /// Returns the segments that cover `range`, in order, and requests the missing ones. A new segment may extend to
    /// `read_ahead_end`.
    fn acquire_segments(&self, range: Range<u64>, read_ahead_end: u64) -> PrefetchGuard {
        let mut segments = self.segments.lock().unwrap_or_else(PoisonError::into_inner);
        let upgrade_if_usable =
            |segment: &Weak<Segment>| segment.upgrade().filter(|segment| !segment.download.has_failed());
        let (mut offset, mut acquired) = (range.start, Vec::new());
        while offset < range.end.min(self.length) {
            let preceding = segments.range(..=offset).next_back().and_then(|(_, segment)| upgrade_if_usable(segment));
            let segment = match preceding.filter(|segment| segment.range.end > offset) {
                Some(segment) => segment,
                None => {
                    let max_end = read_ahead_end.min(self.length).min(offset + MAX_SEGMENT_BYTES);
                    let end = segments
                        .range(offset..max_end)
                        .find_map(|(&start, segment)| upgrade_if_usable(segment).map(|_| start))
                        .unwrap_or(max_end);
                    segments.extract_if(offset..end, |_, _| true).for_each(drop);
                    let segment = create_cached_segment(offset..end, self.start_download(offset..end));
                    segments.insert(offset, Arc::downgrade(&segment));
                    segment
                }
            };
            // The lookup marks the segment as recently used.
            SEGMENT_CACHE.get(&segment.id);
            offset = segment.range.end;
            acquired.push(segment);
        }
        PrefetchGuard(acquired)
    }

    fn start_download(&self, range: Range<u64>) -> SharedTask<Bytes> {
        let (file, expected_length, expected_version) = (self.file.clone(), self.length, self.version.clone());
        SharedTask::spawn(async move {
            match file.fetch_range(Some(range)).await? {
                FileResponse::Content { bytes, file_length, version }
                    if file_length == expected_length && version == expected_version =>
                {
                    Ok(bytes)
                }
                FileResponse::Content { .. } | FileResponse::RangeNotSatisfiable => {
                    fail!(
                        SourceFailed,
                        "the file has changed on the server; restore it, or restart to use the new version"
                    )
                }
                FileResponse::Downloaded(_) => fail!(SourceFailed, "the server has stopped supporting Range requests"),
                FileResponse::NotFound => {
                    fail!(SourceFailed, "the file is no longer on the server; restore it, or restart")
                }
            }
        })
    }
}
