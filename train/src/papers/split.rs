//! Sato's dataset split, for labels without a `split` column: 8:1:1 within each decile of population.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::labels::Split;

const STRATUM_COUNT: usize = 10;

/// Returns one split for each of `populations`, in order.
pub fn assign_stratified_splits(populations: &[f64], rng: &mut StdRng) -> Vec<Split> {
    let count = populations.len();
    let mut indices: Vec<_> = (0..count).collect();
    indices.sort_by(|&a, &b| populations[a].total_cmp(&populations[b]));
    for decile in 0..STRATUM_COUNT {
        indices[decile * count / STRATUM_COUNT..(decile + 1) * count / STRATUM_COUNT].shuffle(rng);
    }
    // The cycle of ten continues across deciles, so the ratio holds even if a decile has fewer than ten squares.
    let mut splits = vec![Split::Train; count];
    for (position, index) in indices.into_iter().enumerate() {
        match position % 10 {
            2 => splits[index] = Split::Val,
            7 => splits[index] = Split::Test,
            _ => {}
        }
    }
    splits
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn every_decile_has_8_1_1_ratio() {
        let ranks: Vec<_> = (0..300).map(|index| index * 7 % 300).collect();
        let populations: Vec<_> = ranks.iter().map(|&rank| f64::from(rank).powi(3)).collect();
        let assign_with_seed = |seed| assign_stratified_splits(&populations, &mut StdRng::seed_from_u64(seed));
        let splits = assign_with_seed(1);
        for decile in 0..10 {
            let count_squares = |expected| {
                ranks.iter().zip(&splits).filter(|&(rank, &split)| rank / 30 == decile && split == expected).count()
            };
            assert_eq!([Split::Train, Split::Val, Split::Test].map(count_squares), [24, 3, 3]);
        }
        assert_eq!(splits, assign_with_seed(1));
        assert_ne!(splits, assign_with_seed(2));
    }
}
