//! Content negotiation with the `Accept` header.

use axum::http::{HeaderMap, header};

/// Returns the candidate that `Accept` ranks highest, or the first if the header is absent or accepts none.
pub fn negotiate_content<T: Copy, const N: usize>(
    headers: &HeaderMap,
    candidates: [T; N],
    get_media_type: fn(T) -> &'static str,
) -> T {
    let Some(accept) = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok()) else { return candidates[0] };
    let (mut best_candidate, mut best_rank) = (candidates[0], (0.0, 0));
    for candidate in candidates {
        let rank @ (quality, _) = rank_media_type(accept, strip_parameters(get_media_type(candidate)));
        if quality > 0.0 && rank > best_rank {
            (best_candidate, best_rank) = (candidate, rank);
        }
    }
    best_candidate
}

/// Returns `type/subtype` of `media_type`.
pub fn strip_parameters(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

/// Returns the quality value and the specificity of the most specific range in `accept` that matches `media_type`.
fn rank_media_type(accept: &str, media_type: &str) -> (f32, u8) {
    let rank_range = |range: &str| {
        let specificity = match strip_parameters(range) {
            "*/*" => 0,
            "application/json" if media_type.ends_with("+json") => 2,
            pattern if pattern.eq_ignore_ascii_case(media_type) => 3,
            pattern => pattern.strip_suffix('*').filter(|prefix| media_type.starts_with(prefix)).map(|_| 1)?,
        };
        let quality = range.split(';').find_map(|parameter| parameter.trim().strip_prefix("q=")?.parse().ok());
        Some((quality.unwrap_or(1.0), specificity))
    };
    accept.split(',').filter_map(rank_range).max_by_key(|&(_, specificity)| specificity).unwrap_or_default()
}
