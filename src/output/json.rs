//! Appends JSON values and delimited lists to a buffer.

use serde::Serialize;

use crate::error::{ErrorKind, Result};

/// A float is written with the fewest digits that round-trip, and never as an integer: `12.0`.
pub fn write_json(buffer: &mut Vec<u8>, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(buffer, value).map_err(|error| ErrorKind::Internal.wrap_error(error))
}

/// Writes `items` between two brackets, separated by commas.
pub fn write_list<T>(
    buffer: &mut Vec<u8>,
    [opening_bracket, closing_bracket]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write_item: impl FnMut(&mut Vec<u8>, T) -> Result<()>,
) -> Result<()> {
    buffer.push(opening_bracket);
    // Internal iteration runs each part of a chained iterator as a plain loop, which `next` cannot.
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        if index > 0 {
            buffer.push(b',');
        }
        write_item(buffer, item)
    })?;
    buffer.push(closing_bracket);
    Ok(())
}
