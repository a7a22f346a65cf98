//! Resolves a table's code to a unit, even if a spreadsheet or a statistics office has reformatted the code.

use std::collections::HashMap;

use super::boundaries::Boundaries;
use crate::error::{Result, fail, format_list};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnitId {
    Municipality(usize),
    District(usize),
}

/// Maps a normalized code to the exact code and id of each unit that has it.
pub struct CodeIndex<'a>(HashMap<String, Vec<(&'a str, UnitId)>>);

/// Removes what spreadsheets alter: leading zeros and apostrophes, a zero fraction, and letter case.
fn normalize_code(code: &str) -> String {
    let code = code.trim_start_matches(['\'', '0']);
    let number_parts = code.split_once(['.', ',']).filter(|(_, fraction)| ["0", "00"].contains(fraction));
    number_parts.map_or(code, |(integer, _)| integer).to_lowercase()
}

impl<'a> CodeIndex<'a> {
    pub fn new(boundaries: &'a Boundaries) -> Self {
        let mut units: HashMap<String, Vec<(&str, UnitId)>> = HashMap::new();
        for (index, unit) in boundaries.municipalities().iter().enumerate() {
            units.entry(normalize_code(&unit.code)).or_default().push((&unit.code, UnitId::Municipality(index)));
        }
        for (index, unit) in boundaries.districts().iter().enumerate() {
            if !matches!(unit.members[..], [member] if boundaries.municipalities()[member].code == unit.code) {
                units.entry(normalize_code(&unit.code)).or_default().push((&unit.code, UnitId::District(index)));
            }
        }
        Self(units)
    }

    /// Returns the exact code and the id of the unit that `code` matches. Fails if several units match.
    pub fn find_unit(&self, code: &str) -> Result<Option<(&'a str, UnitId)>> {
        let find_normalized = |code: &str| self.0.get(&normalize_code(code)).into_iter().flatten().copied();
        let find_exact =
            |code: &str| find_normalized(code).filter(|(exact_code, _)| *exact_code == code).collect::<Vec<_>>();
        // Japan's `R13101` and the United States' `0500000US01001` end in the code that boundary files use.
        let suffix = code.rsplit(char::is_alphabetic).next().filter(|digits| digits.len() >= 2).unwrap_or(code);
        let matches_by_priority = [find_exact(code), find_normalized(code).collect(), find_exact(suffix)];
        match matches_by_priority.iter().find(|units| !units.is_empty()).map(Vec::as_slice) {
            None => Ok(None),
            Some(&[unit]) => Ok(Some(unit)),
            Some(units) => fail!(
                Unusable,
                "the code {code} matches more than one unit ({}); keep leading zeros, and give districts and \
                 municipalities different codes",
                format_list(units.iter().map(|(code, _)| code))
            ),
        }
    }
}
