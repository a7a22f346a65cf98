//! Buffers a request body and measures it as it arrives, so that a body over a limit is rejected before it is parsed.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::Pin;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use tokio::time::timeout;

use crate::error::{Result, fail};
use crate::http::problem::Problem;
use crate::http::state::Limits;
use crate::limits::Reservation;

const MAX_DEPTH: u32 = 64;
const MAX_FEATURES: usize = 250_000;
const MAX_VERTICES: usize = 2_000_000;
const MAX_OBJECTS: usize = 1_000_000;
/// Numbers, strings, member names, arrays and objects. A vertex is three or four values.
const MAX_VALUES: usize = 10_000_000;
// The measured memory that each item adds through parsing, estimation and encoding.
const BYTES_PER_VALUE: usize = 90;
const BYTES_PER_OBJECT: usize = 300;
const BYTES_PER_FEATURE: usize = 1000;
const DISCARD_TIMEOUT: Duration = Duration::from_secs(10);

/// Replaces the streaming `body` with a buffered one, and grows `memory` to cover it.
pub async fn buffer_body(body: &mut Body, limits: &Limits, memory: &Reservation) -> Result<(), Problem> {
    let (mut chunks, mut byte_count, mut json_counter) = (Vec::new(), 0, JsonCounter::default());
    let build_idle_problem = |_| {
        let detail =
            format!("no body data arrived for {} s; send the request again", limits.idle_timeout.as_secs_f64());
        Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
    };
    loop {
        check_body_size(byte_count as u64 + body.size_hint().lower(), limits.max_body_bytes)?;
        let Some(chunk) = timeout(limits.idle_timeout, read_chunk(body)).await.map_err(build_idle_problem)? else {
            break;
        };
        let chunk = chunk.map_err(Problem::from_body_error)?;
        byte_count += chunk.len();
        json_counter.scan_chunk(&chunk)?;
        // The body counts twice, because the handler concatenates the chunks.
        memory.set_amount(2 * byte_count + json_counter.estimate_memory_bytes())?;
        chunks.push(Ok::<_, Infallible>(chunk));
    }
    *body = Body::from_stream(futures_util::stream::iter(chunks));
    Ok(())
}

/// Reads and drops the body of a rejected request, for up to [`DISCARD_TIMEOUT`]. Otherwise a client that is still
/// sending would get a connection reset instead of the error response.
pub fn discard_body(mut body: Body) {
    tokio::spawn(timeout(DISCARD_TIMEOUT, async move { while let Some(Ok(_)) = read_chunk(&mut body).await {} }));
}

async fn read_chunk(body: &mut Body) -> Option<Result<Bytes, axum::Error>> {
    let frame = poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await?;
    Some(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

fn check_body_size(byte_count: u64, max_bytes: usize) -> Result<()> {
    if byte_count > max_bytes as u64 {
        let megabytes = max_bytes as f64 / 1e6;
        fail!(
            TooLarge,
            "the body is over the limit of {max_bytes} bytes ({megabytes:.1} MB); send it in parts, or raise --max-body"
        );
    }
    Ok(())
}

#[derive(Default, PartialEq)]
enum ScanState {
    #[default]
    Start,
    Structure,
    /// Immediately after `[`.
    ArrayStart,
    String,
    Escape,
    NotJson,
}

/// Counts the items of a JSON document chunk by chunk, without building it. The parser validates the syntax later.
#[derive(Default, PartialEq)]
pub struct JsonCounter {
    state: ScanState,
    depth: u32,
    /// One bit for each open container, set if it is an array. The lowest bit is the innermost container.
    array_bits: u128,
    /// Objects that are array elements.
    feature_count: usize,
    /// Arrays whose first element is a number.
    vertex_count: usize,
    pub object_count: usize,
    value_count: usize,
}

impl JsonCounter {
    /// Adds the items in `chunk` to the counts. Fails with `TooLarge` if a count exceeds its limit.
    pub fn scan_chunk(&mut self, chunk: &[u8]) -> Result<()> {
        for &byte in chunk {
            // Fast path: most bytes of GeoJSON are inside numbers.
            if self.state == ScanState::Structure && (b'-'..=b'9').contains(&byte) {
                continue;
            }
            self.state = match (&self.state, byte) {
                (ScanState::NotJson, _) => break,
                (ScanState::String, b'\\') => ScanState::Escape,
                (ScanState::String, b'"') => ScanState::Structure,
                (ScanState::String | ScanState::Escape, _) | (ScanState::Structure | ScanState::ArrayStart, b'"') => {
                    ScanState::String
                }
                // The last three bytes are the UTF-8 byte order mark.
                (_, b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xbb | 0xbf) => continue,
                (_, b'{' | b'[') => self.open_container(byte == b'[')?,
                (ScanState::Start, _) => ScanState::NotJson,
                (state, _) => {
                    self.vertex_count +=
                        usize::from(*state == ScanState::ArrayStart && matches!(byte, b'-' | b'0'..=b'9'));
                    self.value_count += usize::from(matches!(byte, b',' | b':'));
                    if matches!(byte, b'}' | b']') {
                        self.depth = self.depth.saturating_sub(1);
                        self.array_bits >>= 1;
                    }
                    ScanState::Structure
                }
            };
        }
        for (count, limit, item_name, remedy) in [
            (self.feature_count, MAX_FEATURES, "features", "send them in parts"),
            (self.vertex_count, MAX_VERTICES, "vertices", "simplify the geometries, or send them in parts"),
            (self.object_count, MAX_OBJECTS, "JSON objects", "omit properties, or send it in parts"),
            (self.value_count, MAX_VALUES, "JSON values", "omit properties, or send it in parts"),
        ] {
            if count > limit {
                fail!(TooLarge, "the body is over the limit of {limit} {item_name}; {remedy}");
            }
        }
        Ok(())
    }

    fn estimate_memory_bytes(&self) -> usize {
        self.value_count * BYTES_PER_VALUE
            + self.object_count * BYTES_PER_OBJECT
            + self.feature_count * BYTES_PER_FEATURE
    }

    fn open_container(&mut self, is_array: bool) -> Result<ScanState> {
        self.object_count += usize::from(!is_array);
        self.feature_count += usize::from(!is_array && self.array_bits & 1 == 1);
        self.value_count += 1;
        self.array_bits = self.array_bits << 1 | u128::from(is_array);
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            fail!(TooLarge, "the body's JSON is nested over the limit of {MAX_DEPTH} levels; flatten its properties");
        }
        Ok(if is_array { ScanState::ArrayStart } else { ScanState::Structure })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_exclude_string_contents_at_every_chunk_size() {
        let json =
            "\u{feff} {\"features\": [{\"a\\\"[[1,\": \"\\\\\", \"c\": [[ [1, 2], [-3, 4]]]}, {\"b\": [\"x\"]}]}";
        for chunk_size in 1..=json.len() {
            let mut counter = JsonCounter::default();
            json.as_bytes().chunks(chunk_size).try_for_each(|chunk| counter.scan_chunk(chunk)).unwrap();
            assert_eq!(
                (counter.feature_count, counter.vertex_count, counter.value_count, counter.depth),
                (2, 2, 18, 0)
            );
        }
    }

    #[test]
    fn image_body_is_not_scanned() {
        assert!(JsonCounter::default().scan_chunk(&[b"II*\0", &[b'['; 999][..]].concat()).is_ok());
    }
}
