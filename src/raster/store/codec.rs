//! The binary format of store records.
//!
//! A record is `SKYC`, the format version, a body, and a CRC-32 of the key and all preceding bytes. Numbers are
//! little-endian.

use crate::model::PredictedCell;
use crate::raster::zonal_sums::ZonalSums;

/// Every key includes it too, so that programs with different formats can share a store.
pub const FORMAT_VERSION: u8 = 1;
const HEADER: [u8; 5] = [b'S', b'K', b'Y', b'C', FORMAT_VERSION];
/// The cell count of the largest block that a manifest may declare.
const MAX_CELL_COUNT: usize = 4096 * 4096;

pub trait StoreRecord: Sized {
    fn encode_body(&self, buffer: &mut Vec<u8>);
    fn decode_body(body: &[u8]) -> Option<Self>;
}

fn compute_checksum(key: &str, bytes: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key.as_bytes());
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

pub fn encode_record(key: &str, record: &impl StoreRecord) -> Vec<u8> {
    let mut bytes = HEADER.to_vec();
    record.encode_body(&mut bytes);
    bytes.extend(compute_checksum(key, &bytes));
    bytes
}

/// Returns `None` if the record is corrupt, or was written under another key.
pub fn decode_record<R: StoreRecord>(key: &str, bytes: &[u8]) -> Option<R> {
    let (bytes, _) = bytes.split_last_chunk().filter(|(bytes, checksum)| compute_checksum(key, bytes) == **checksum)?;
    R::decode_body(bytes.strip_prefix(&HEADER)?)
}

const FIELD_ACCESSORS: [fn(&mut PredictedCell) -> &mut f32; 6] = [
    |cell| &mut cell.valid_fraction,
    |cell| &mut cell.score,
    |cell| &mut cell.jobs,
    |cell| &mut cell.ages[0],
    |cell| &mut cell.ages[1],
    |cell| &mut cell.ages[2],
];

/// A no-data block has an empty body. Any other has the cell count and then, for each field, a flag byte followed by
/// one value for all cells (flag 0) or one value per cell (flag 1).
impl StoreRecord for Option<Vec<PredictedCell>> {
    fn encode_body(&self, buffer: &mut Vec<u8>) {
        let Some(cells) = self else { return };
        buffer.extend((cells.len() as u32).to_le_bytes());
        for get_field in FIELD_ACCESSORS {
            let values: Vec<[u8; 4]> = cells.iter().map(|&(mut cell)| get_field(&mut cell).to_le_bytes()).collect();
            let is_varying = values.iter().any(|value| *value != values[0]);
            buffer.push(is_varying.into());
            buffer.extend(values.iter().take(if is_varying { cells.len() } else { 1 }).flatten());
        }
    }

    fn decode_body(body: &[u8]) -> Option<Self> {
        let Some((count_bytes, mut remainder)) = body.split_first_chunk() else {
            return body.is_empty().then_some(None);
        };
        let cell_count = u32::from_le_bytes(*count_bytes) as usize;
        let mut cells =
            (1..=MAX_CELL_COUNT).contains(&cell_count).then(|| vec![PredictedCell::default(); cell_count])?;
        for get_field in FIELD_ACCESSORS {
            let value_count = if *remainder.split_off_first()? == 0 { 1 } else { cell_count };
            let values = remainder.split_off(..4 * value_count)?.as_chunks().0.iter().cycle();
            cells.iter_mut().zip(values).for_each(|(cell, value)| *get_field(cell) = f32::from_le_bytes(*value));
        }
        Some(Some(cells))
    }
}

/// JSON, whose floats round-trip exactly.
impl StoreRecord for ZonalSums {
    fn encode_body(&self, buffer: &mut Vec<u8>) {
        buffer.extend(serde_json::to_vec(self).unwrap_or_default());
    }

    fn decode_body(body: &[u8]) -> Option<Self> {
        serde_json::from_slice(body).ok()
    }
}
