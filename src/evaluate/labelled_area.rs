//! The types of ground-truth labels.

use std::fmt;

use clap::ValueEnum;
use serde::Deserialize;

use crate::geo::Area;

/// Models are fitted on `Train`, selected on `Val` and reported on `Test`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Train,
    Val,
    Test,
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Train => "train",
            Self::Val => "val",
            Self::Test => "test",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LabelCounts {
    pub population: f64,
    pub jobs: Option<f64>,
    /// Not prorated: their sum is less than `population` by the number of people of unknown age.
    pub ages: Option<[f64; 3]>,
}

impl std::ops::Add for LabelCounts {
    type Output = Self;

    /// A count that either operand lacks is unknown in the sum.
    fn add(self, other: Self) -> Self {
        Self {
            population: self.population + other.population,
            jobs: self.jobs.zip(other.jobs).map(|(a, b)| a + b),
            ages: self.ages.zip(other.ages).map(|(a, b)| [0, 1, 2].map(|group| a[group] + b[group])),
        }
    }
}

/// An area with its census counts.
#[derive(Clone, Debug)]
pub struct LabelledArea {
    pub code: String,
    /// For a mesh cell, the code of its 10 km square. Empty if the labels have no district.
    pub district: String,
    pub area: Area,
    pub counts: LabelCounts,
    pub split: Option<Split>,
    /// Whether `code` is a JIS mesh code.
    pub is_mesh: bool,
}
