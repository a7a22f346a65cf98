//! Reads imagery in any projection, and converts it to a model's input channels.
//!
//! A [`Source`] is the imagery of one layer. A [`Scene`] binds a source to each layer of a [`ModelInput`], and reads a
//! [`Frame`] for each window. Each module imports only from those above it:
//!
//! | Module | Responsibility |
//! |---|---|
//! | `input`, `spec` | what a model requires, and a source's configuration |
//! | `pixels`, `georeference` | pixel buffers and rectangles, and their position on the Earth |
//! | `bands` | band names, sample formats and value scales |
//! | `raster` | a georeferenced pixel grid of any format |
//! | `warp` | resampling a raster onto a window |
//! | `sources` | one `ImagerySource` for each kind of imagery: add a new kind here |
//! | `source`, `sources_by_year`, `scene`, `basemap` | the public interface |

mod bands;
mod basemap;
#[cfg(fuzzing)]
pub mod fuzz;
mod georeference;
mod input;
mod pixels;
mod raster;
mod scene;
mod source;
mod sources;
mod sources_by_year;
mod spec;
mod warp;

pub use basemap::Basemap;
pub use georeference::ImageExtent;
pub use input::{Channel, LayerSpec, ModelInput, ValueKind};
pub use scene::{Frame, Scene};
pub use source::{Source, Sources};
pub use sources_by_year::SourcesByYear;
pub use spec::{QualitySpec, SourceSpec, StacSpec};
pub use warp::warped_bands::PixelStatus;
