//! XYZ tiles in Web Mercator.

use std::f64::consts::PI;
use std::str::FromStr;

use super::bbox::LonLatBox;
use crate::error::{Error, ErrorKind, Result};

/// Half the width of the world in EPSG:3857, in metres.
pub const WEB_MERCATOR_EDGE: f64 = PI * 6_378_137.0;

/// An XYZ tile; `y` counts from the north.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TileId {
    pub z: u32,
    pub x: u32,
    pub y: u32,
}

impl TileId {
    const MAX_ZOOM: u32 = 24;

    /// Returns `None` if `z`, `x` or `y` is out of range.
    pub fn new(z: u32, x: u32, y: u32) -> Option<Self> {
        (z <= Self::MAX_ZOOM && x >> z == 0 && y >> z == 0).then_some(Self { z, x, y })
    }

    pub fn bounds(&self) -> LonLatBox {
        let tiles_per_side = f64::from(1_u32 << self.z);
        let to_longitude = |x: u32| f64::from(x) / tiles_per_side * 360.0 - 180.0;
        let to_latitude = |y: u32| (PI * (1.0 - 2.0 * f64::from(y) / tiles_per_side)).sinh().atan().to_degrees();
        let (west, east) = (to_longitude(self.x), to_longitude(self.x + 1));
        LonLatBox { west, south: to_latitude(self.y + 1), east, north: to_latitude(self.y) }
    }
}

impl FromStr for TileId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<u32>> = text.split('/').map(|part| part.parse().ok()).collect();
        let tile = if let Some(&[z, x, y]) = numbers.as_deref() { Self::new(z, x, y) } else { None };
        tile.ok_or_else(|| {
            ErrorKind::Invalid.with_message(format!(
                "{text:?} is not a tile: give Z/X/Y, with Z up to {} and X, Y below 2^Z",
                Self::MAX_ZOOM
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_tile_ids_are_rejected() {
        for text in ["1/2/0", "25/0/0", "3/1", "a/b/c", "-1/0/0", "40/0/0"] {
            assert!(text.parse::<TileId>().is_err(), "{text}");
        }
    }
}
