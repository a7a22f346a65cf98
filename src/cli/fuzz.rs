//! Entry points to the private parsers of settings, for `fuzz/`.

use std::num::NonZeroU32;

use crate::config::{ByteSize, Config, parse_imagery_flag};
use crate::http::{ApiKeys, HostName, Origin, PathPrefix};
use crate::limits::RequestContext;
use crate::raster::Shard;
use crate::text::{Encoding, split_path_fragment};

pub fn fuzz_config(text: &str) {
    let Ok(mut config) = Config::parse(text) else { return };
    config.resolve_paths("directory".as_ref());
    _ = config.estimate.query.to_query(None, &RequestContext::default());
}

/// Parses `text` as the value of each flag that has a grammar, and as a key file.
pub fn fuzz_flag(text: &str) {
    _ = (parse_imagery_flag(text), text.parse::<ByteSize>(), text.parse::<Shard>(), text.parse::<Encoding>());
    _ = (
        text.parse::<HostName>(),
        text.parse::<Origin>(),
        text.parse::<PathPrefix>(),
        split_path_fragment(text.as_ref()),
    );
    _ = ApiKeys::default().add_entries(text.lines(), NonZeroU32::MAX);
}
