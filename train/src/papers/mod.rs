//! The methods of two papers. Each is a ResNet that predicts one output cell per square of the JIS mesh.
//!
//! - [`ordinal`]: Ahn et al., "Fine-Grained Socioeconomic Prediction from Satellite Images with Distributional
//!   Adjustment" (CIKM 2023).
//! - [`multihead`]: Sato, "Mesh-Wise Prediction of Demographic Composition from Satellite Images Using Multi-Head
//!   Convolutional Neural Network".
//!
//! As in the recipes, a *tile* is a 1 km cell of the mesh, and a *square* is a block of tiles.
//!
//! The field and variant names of every Burn module are keys in `.bpk` files. Renaming one breaks saved checkpoints.

mod census;
mod evaluation_plan;
mod mesh;
pub mod multihead;
pub mod ordinal;
mod preprocessing;
mod pretrained;
mod resnet;
mod split;
mod summary;
mod training_loop;
