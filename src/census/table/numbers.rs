//! Parses counts and years in locale-specific formats.

use crate::error::{Result, fail};

/// Converts the full-width digits, letters and punctuation of East Asian tables to ASCII.
pub(super) fn to_half_width(character: char) -> char {
    match character {
        '！'..='～' => char::from_u32(u32::from(character) - 0xFEE0).unwrap_or(character),
        _ => character,
    }
}

/// Whether `cell` is a marker for a missing or suppressed count.
pub(super) fn is_missing_value(cell: &str) -> bool {
    ["na", "n/a", "#n/a", "n.a.", "null", "none", "nan", "x", "\\n"].contains(&cell.to_ascii_lowercase().as_str())
        || cell.chars().all(|character| "-–—*.…:".contains(character))
}

pub fn parse_year(cell: &str) -> Option<i32> {
    let year = parse_count(cell.trim_end_matches(['年', '년']), Some(',')).ok()?;
    (year.fract() == 0.0 && (1900.0..=2200.0).contains(&year)).then_some(year as i32)
}

/// `thousands` is the thousands separator. It disambiguates a number with one separator, such as `120.000`.
pub fn parse_count(cell: &str, thousands: Option<char>) -> Result<f64> {
    let compact_text: String = cell
        .chars()
        .map(to_half_width)
        .filter(|&character| !character.is_whitespace() && !"'’".contains(character))
        .collect();
    let groups: Vec<&str> = compact_text.split([',', '.']).collect();
    let separators: Vec<&str> = compact_text.matches([',', '.']).collect();
    let is_grouped = |groups: &[&str]| {
        // Indian numbers group by twos before the last three.
        let [first, middle @ .., last] = groups else { return true };
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| matches!(group.len(), 2 | 3))
            && last.len() == 3
    };
    let (integer_groups, fraction) = match separators[..] {
        [] => (&groups[..], "0"),
        [separator] if is_grouped(&groups) && thousands.is_some_and(|thousands| separator.starts_with(thousands)) => {
            (&groups[..], "0")
        }
        [separator] if is_grouped(&groups) && thousands.is_none() => fail!(
            Invalid,
            "{cell:?} is ambiguous, since {separator:?} may be a thousands or a decimal separator; save the counts \
             without thousands separators, or declare the separator, as in --thousands {separator}"
        ),
        [.., previous, last] if previous == last => (&groups[..], "0"),
        _ => (&groups[..groups.len() - 1], groups[groups.len() - 1]),
    };
    let normalized_text =
        if separators.is_empty() { compact_text.clone() } else { format!("{}.{fraction}", integer_groups.concat()) };
    match normalized_text.parse::<f64>() {
        Ok(count) if is_grouped(integer_groups) && (0.0..1e11).contains(&count) => Ok(count),
        _ => fail!(Invalid, "{cell:?} is not a count"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_locale_specific_counts() {
        for (cell, expected) in [
            ("377779", 377_779.0),
            ("377,779", 377_779.0),
            ("377 779", 377_779.0),
            ("377'779", 377_779.0),
            ("1.377.779", 1_377_779.0),
            ("13,77,779", 1_377_779.0),
            ("1.377,5", 1377.5),
            ("1,377.5", 1377.5),
            ("377779.000", 377_779.0),
            ("0.125", 0.125),
            ("377.779", 377.779),
            ("３７７，７７９", 377_779.0),
            ("3.78E+05", 378_000.0),
        ] {
            assert_eq!(parse_count(cell, Some(',')).unwrap(), expected, "{cell}");
        }
    }

    #[test]
    fn rejects_ambiguous_or_invalid_counts() {
        for cell in ["377.779", "377,779", "-5", "1,2,3", "12 people", "inf"] {
            assert!(parse_count(cell, None).is_err(), "{cell}");
        }
    }
}
