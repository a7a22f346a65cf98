//! Non-fatal inconsistencies in the boundaries and totals.

use std::collections::{BTreeMap, BTreeSet};

/// Warnings are reported in the order of these variants.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum CensusWarning {
    NoPolygon,
    OverlappingUnits,
    UnusedColumns,
    UnusedRows,
    MissingAgeGroup,
    AgesAsShares,
    UndecodableName,
    UnmatchedCode,
    InexactCode,
    NoTotal,
    ConflictingTotals,
    MissingYear,
}

impl CensusWarning {
    fn description(self) -> &'static str {
        match self {
            Self::NoPolygon => "boundaries that have no polygon, and are ignored",
            Self::OverlappingUnits => "units that overlap, whose shared area is assigned to the smaller unit",
            Self::UnusedColumns => "columns that are not used",
            Self::UnusedRows => "rows with no code or no population, which are not used",
            Self::MissingAgeGroup => "rows that lack an age group, whose ages are not used",
            Self::AgesAsShares => {
                "totals whose age groups are far from summing to the population, and are used as shares"
            }
            Self::UndecodableName => "names that cannot be decoded, and are ignored; give --encoding, as in cp1252",
            Self::UnmatchedCode => {
                "totals that match no boundary (a municipality's people count as unlocated in its district's total)"
            }
            Self::InexactCode => "totals whose codes differ in leading zeros, letter case or a prefix, and were read",
            Self::NoTotal => "units with no total, which are estimated from imagery alone",
            Self::ConflictingTotals => {
                "districts whose municipalities' totals do not add up to theirs; the finer totals win, and a shortfall is unlocated"
            }
            Self::MissingYear => "units that lack a year which others have, and use their nearest year",
        }
    }
}

/// The codes or lines that each warning applies to.
#[derive(Debug, Default)]
pub(super) struct CensusWarnings(BTreeMap<CensusWarning, Vec<String>>);

impl CensusWarnings {
    pub fn add(&mut self, warning: CensusWarning, subject: impl Into<String>) {
        self.0.entry(warning).or_default().push(subject.into());
    }

    pub fn extend(&mut self, warning: CensusWarning, subjects: impl IntoIterator<Item = impl Into<String>>) {
        subjects.into_iter().for_each(|subject| self.add(warning, subject));
    }

    /// Returns a sentence for each warning that affects the numbers of a response.
    pub fn format_notes(&self) -> Vec<String> {
        let is_reported = |warning: &CensusWarning| {
            matches!(warning, CensusWarning::UnmatchedCode | CensusWarning::ConflictingTotals)
        };
        let warnings = self.0.iter().filter(|(warning, _)| is_reported(warning));
        let reported = Self(warnings.map(|(&warning, subjects)| (warning, subjects.clone())).collect());
        reported.format_lines(crate::error::format_list).iter().map(|line| format!("There are {line}.")).collect()
    }

    /// Returns a line for each warning, with its distinct subjects formatted by `join_subjects`.
    pub fn format_lines(&self, join_subjects: impl Fn(Vec<String>) -> String) -> Vec<String> {
        let format_line = |(warning, subjects): (&CensusWarning, &Vec<String>)| {
            let mut distinct_subjects = BTreeSet::new();
            let subjects = subjects.iter().filter(|subject| distinct_subjects.insert(*subject));
            let subjects = subjects.map(|subject| subject.replace(char::is_control, " ")).collect();
            format!("{}: {}", warning.description(), join_subjects(subjects))
        };
        self.0.iter().map(format_line).collect()
    }
}
