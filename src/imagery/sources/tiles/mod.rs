//! XYZ and TMS tiles, read as a raster of the whole world with one level per zoom.

pub mod directory;
mod reader;
pub mod server;
pub mod template;
