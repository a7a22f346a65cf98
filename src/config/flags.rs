//! Precedence between the command line, the config file and the defaults, for any group of settings.

use std::marker::PhantomData;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};

/// The settings of group `T` that were set by a flag or a variable. Flatten it into a command in place of `T`, which
/// cannot distinguish an explicit value from a default.
pub struct Flags<T> {
    matches: ArgMatches,
    group: PhantomData<T>,
}

impl<T: Args> Flags<T> {
    /// Overwrites each field of `settings` that was set by a flag or a variable.
    pub fn apply_to(mut self, settings: &mut T) -> anyhow::Result<()> {
        for id in self.matches.ids().cloned().collect::<Vec<_>>() {
            if self.matches.value_source(id.as_str()) == Some(ValueSource::DefaultValue) {
                self.matches.try_clear_id(id.as_str())?;
            }
        }
        Ok(settings.update_from_arg_matches_mut(&mut self.matches)?)
    }
}

impl<T> FromArgMatches for Flags<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { matches: matches.clone(), group: PhantomData })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.matches.clone_from(matches);
        Ok(())
    }
}

impl<T: Args> Args for Flags<T> {
    fn augment_args(command: Command) -> Command {
        T::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        T::augment_args_for_update(command)
    }
}

/// Returns group `T` with each field's `default_value`, for the keys that a config file omits.
pub(super) fn parse_defaults<T: Args>() -> T {
    let command = T::augment_args(Command::new("defaults")).mut_args(|argument| argument.env(None));
    T::from_arg_matches(&command.no_binary_name(true).get_matches_from([""; 0])).unwrap_or_else(|error| error.exit())
}
