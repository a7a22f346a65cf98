//! Bounding boxes in longitude and latitude.

use std::str::FromStr;

use rstar::AABB;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result, fail};

/// A box in degrees. `east` is never less than `west`: a box across the antimeridian has `east` above 180.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>", into = "[f64; 4]")]
pub struct LonLatBox {
    pub west: f64,
    pub south: f64,
    pub east: f64,
    pub north: f64,
}

impl LonLatBox {
    pub const WORLD: Self = Self { west: -180.0, south: -90.0, east: 180.0, north: 90.0 };

    pub fn width(&self) -> f64 {
        self.east - self.west
    }

    pub fn height(&self) -> f64 {
        self.north - self.south
    }

    /// Returns the longitude and latitude of the centre.
    pub fn centre(&self) -> (f64, f64) {
        (self.west.midpoint(self.east), self.south.midpoint(self.north))
    }

    /// Returns the smallest box that contains both.
    #[must_use]
    pub fn union_with(self, other: Self) -> Self {
        Self {
            west: self.west.min(other.west),
            south: self.south.min(other.south),
            east: self.east.max(other.east),
            north: self.north.max(other.north),
        }
    }

    /// Whether the boxes have a point in common, if only on an edge.
    pub fn touches_box(&self, other: &Self) -> bool {
        self.west <= other.east && other.west <= self.east && self.south <= other.north && other.south <= self.north
    }

    pub(crate) fn to_envelope(self) -> AABB<[f64; 2]> {
        AABB::from_corners([self.west, self.south], [self.east, self.north])
    }

    /// Returns `None` if the boxes are disjoint or only touch.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let overlap = Self {
            west: self.west.max(other.west),
            south: self.south.max(other.south),
            east: self.east.min(other.east),
            north: self.north.min(other.north),
        };
        (overlap.west < overlap.east && overlap.south < overlap.north).then_some(overlap)
    }
}

/// RFC 7946's `bbox`: four numbers, or six with heights.
impl TryFrom<Vec<f64>> for LonLatBox {
    type Error = Error;

    fn try_from(numbers: Vec<f64>) -> Result<Self> {
        let ([west, south, east, north] | [west, south, _, east, north, _]) = numbers[..] else {
            fail!(Invalid, "a bbox is four numbers, west,south,east,north, but {} were given", numbers.len());
        };
        for (name, value, limit) in
            [("west", west, 180.0), ("south", south, 90.0), ("east", east, 180.0), ("north", north, 90.0)]
        {
            if !(-limit..=limit).contains(&value) {
                fail!(
                    Invalid,
                    "the bbox's {name} is {value}, outside ±{limit}°; give degrees as west,south,east,north"
                );
            }
        }
        if south > north {
            fail!(Invalid, "the bbox is reversed: its south ({south}) is greater than its north ({north})");
        }
        let bbox = Self { west, south, east: if west > east { east + 360.0 } else { east }, north };
        if west > east && bbox.width() > 180.0 {
            fail!(
                Invalid,
                "the bbox is reversed: its west ({west}) is east of its east ({east}). A bbox that crosses \
                 the antimeridian must be at most 180° wide"
            );
        }
        if bbox.width() == 0.0 || bbox.height() == 0.0 {
            fail!(Invalid, "the bbox is empty: west must differ from east, and south from north");
        }
        Ok(bbox)
    }
}

impl From<LonLatBox> for [f64; 4] {
    fn from(bbox: LonLatBox) -> Self {
        [bbox.west, bbox.south, if bbox.east > 180.0 { bbox.east - 360.0 } else { bbox.east }, bbox.north]
    }
}

impl FromStr for LonLatBox {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse_number = |part: &str| {
            part.trim().parse::<f64>().map_err(|error| {
                let message = format!("the bbox contains {part:?}, which is not a number; give west,south,east,north");
                ErrorKind::Invalid.with_message(message).with_source(error)
            })
        };
        text.split(',').map(parse_number).collect::<Result<Vec<f64>>>()?.try_into()
    }
}
