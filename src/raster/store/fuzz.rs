//! The entry point through which `fuzz/` reaches the private record decoder.

use super::codec::{StoreRecord, decode_record, encode_record};
use crate::model::PredictedCell;
use crate::raster::zonal_sums::ZonalSums;

/// Decodes `bytes` as a complete record, and also as a body, because random input never passes the checksum.
pub fn fuzz_store_record(bytes: &[u8]) {
    check_round_trip::<Option<Vec<PredictedCell>>>(bytes);
    check_round_trip::<ZonalSums>(bytes);
}

fn check_round_trip<R: StoreRecord>(bytes: &[u8]) {
    decode_record::<R>("key", bytes);
    let Some(encoded) = R::decode_body(bytes).map(|record| encode_record("key", &record)) else { return };
    assert_eq!(
        decode_record::<R>("key", &encoded).map(|record| encode_record("key", &record)).as_ref(),
        Some(&encoded)
    );
    assert!(decode_record::<R>("other", &encoded).is_none());
}
