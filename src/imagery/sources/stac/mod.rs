//! Annual composites from a STAC API: for each pixel, the mean of a year's clear observations.

pub mod annual_composite;
mod catalogue;
pub mod collection_url;
mod composite;
pub mod item;
mod search;
mod stack;
