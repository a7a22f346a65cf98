//! Finds the columns that sum to each of the three age groups.

use std::collections::BTreeMap;

use super::table::Header;

pub const AGE_GROUPS: [&str; 3] = ["age_0_14", "age_15_64", "age_65_plus"];
const UNBOUNDED_AGE: u8 = u8::MAX;
/// The half-open age range of each group.
const GROUP_RANGES: [(u8, u8); 3] = [(0, 15), (15, 65), (65, UNBOUNDED_AGE)];

/// Parses a normalized column name, such as `0 4`, `under 5`, `85 plus` or `85歳以上`, into a half-open age range.
fn parse_age_range(name: &str) -> Option<(u8, u8)> {
    let name = name
        .replace("人口", "")
        .replace("歳未満", " less")
        .replace("歳以上", " plus")
        .replace("세 이상", " plus")
        .replace(['歳', '세'], "");
    let parse_age = |word: &str| word.parse::<u8>().ok().filter(|&age| age <= 125);
    let words: Vec<&str> = name.split(' ').filter(|word| !["and", "or", "than"].contains(word)).collect();
    match words[..] {
        [word] => parse_age(word).map(|age| (age, age + 1)),
        ["under" | "less", end] | [end, "less"] => Some((0, parse_age(end)?)),
        [start, "plus" | "over" | "older" | "more" | "above"] => Some((parse_age(start)?, UNBOUNDED_AGE)),
        [start, last] => Some((parse_age(start)?, parse_age(last)? + 1)),
        _ => None,
    }
    .filter(|(start, end)| start < end)
}

/// Returns the column indices of each group, or `Ok(None)` if `header` has no age columns. `Err` holds the reason why
/// the age columns are unusable.
pub fn find_age_columns(header: &Header) -> Result<Option<[Vec<usize>; 3]>, String> {
    let mut columns_by_range: BTreeMap<(u8, u8), Vec<usize>> = BTreeMap::new();
    for (index, column) in header.columns.iter().enumerate() {
        if let Some(range) = column.names().find_map(parse_age_range) {
            columns_by_range.entry(range).or_default().push(index);
        }
    }
    if columns_by_range.is_empty() {
        return Ok(None);
    }
    let find_group_columns = |(mut age, group_end): (u8, u8)| {
        let mut columns = Vec::new();
        while age < group_end {
            // The widest range is preferred, so that a subtotal is not added to its own parts.
            let Some((&(_, end), candidates)) = columns_by_range.range((age, 0)..=(age, group_end)).next_back() else {
                return Err(format!("no column starts at age {age} and stays within 0-14, 15-64 or 65 and over"));
            };
            columns
                .push(header.select_column(candidates).ok_or_else(|| format!("several columns start at age {age}"))?);
            age = end;
        }
        Ok(columns)
    };
    let [young, working, old] = GROUP_RANGES.map(find_group_columns);
    Ok(Some([young?, working?, old?]))
}
