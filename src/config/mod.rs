//! Settings. A flag overrides its environment variable, which overrides the config file, which overrides the default.
//!
//! Each group of settings is one struct that derives both `clap::Args` and `Deserialize`, so one field declares a
//! setting's flag, variable, config key, help text and default. In a variable, `;` separates the values of a repeatable
//! flag.

mod commands;
mod file;
mod file_source;
mod flags;
mod server;
mod source_flags;
mod sources;
mod values;

pub use self::commands::{EstimateSettings, PrecomputeSettings, ValidateSettings};
pub use self::file::Config;
pub use self::file_source::FileSource;
pub use self::flags::Flags;
pub use self::server::{API_KEYS_VARIABLE, AccessSettings, LimitSettings, LogFormat, ServerSettings};
pub use self::source_flags::SourceFlags;
pub use self::sources::SourceSettings;
#[cfg(fuzzing)]
pub use self::{sources::parse_imagery_flag, values::ByteSize};
