//! Fills invalid pixels by reflecting the nearest valid ones (symmetric padding).
//!
//! With zero padding, a model interprets the area outside an edge as water, and underestimates population beside it.

use super::warped_bands::PixelStatus;

/// The best source pixel found so far, and the distance to the axis of reflection.
#[derive(Clone, Copy)]
struct Candidate {
    source_index: u32,
    distance: u32,
}

const FILLED: u32 = 0;
const UNASSIGNED: u32 = u32::MAX;

/// Fills each plane where `mask` is not `Valid`.
pub fn fill_invalid_pixels(planes: &mut [f32], mask: &[PixelStatus], width: usize) {
    let create_candidate = |status: &PixelStatus| Candidate {
        source_index: 0,
        distance: if *status == PixelStatus::Valid { FILLED } else { UNASSIGNED },
    };
    let mut candidates: Vec<Candidate> = mask.iter().map(create_candidate).collect();
    let height = mask.len() / width;
    // The first pass fills pixels that share a row or column with a valid pixel, and the second fills the corners.
    for _ in 0..2 {
        if candidates.iter().all(|candidate| candidate.distance == FILLED) {
            return;
        }
        (0..height).for_each(|row| mirror_line(&mut candidates, row * width, 1, width));
        (0..width).for_each(|column| mirror_line(&mut candidates, column, width, height));
        let has_source = |candidate: &Candidate| !matches!(candidate.distance, FILLED | UNASSIGNED);
        for plane in planes.chunks_mut(mask.len()) {
            for (index, candidate) in candidates.iter().enumerate().filter(|(_, candidate)| has_source(candidate)) {
                plane[index] = plane[candidate.source_index as usize];
            }
        }
        candidates
            .iter_mut()
            .filter(|candidate| has_source(candidate))
            .for_each(|candidate| candidate.distance = FILLED);
    }
}

/// Reflects each run of filled pixels in a row or column into the gaps on both sides, where it is the nearest run.
fn mirror_line(candidates: &mut [Candidate], origin: usize, stride: usize, length: usize) {
    let to_index = |position: usize| origin + position * stride;
    let find_next = |candidates: &[Candidate], start: usize, is_filled: bool| {
        (start..length)
            .find(|&position| (candidates[to_index(position)].distance == FILLED) == is_filled)
            .unwrap_or(length)
    };
    let (mut gap_start, mut start) = (0, find_next(candidates, 0, true));
    while start < length {
        let end = find_next(candidates, start, false);
        let gap_end = find_next(candidates, end, true);
        // In a gap wider than the run, the run repeats in alternating directions.
        let (forwards, backwards) = (start..end, (start..end).rev());
        let preceding_gap = (gap_start..start).rev().zip(forwards.clone().chain(backwards.clone()).cycle());
        let following_gap = (end..gap_end).zip(backwards.chain(forwards).cycle());
        for (distance, (position, source_index)) in (1..).zip(preceding_gap).chain((1..).zip(following_gap)) {
            if distance < candidates[to_index(position)].distance {
                candidates[to_index(position)] = Candidate { source_index: to_index(source_index) as u32, distance };
            }
        }
        (gap_start, start) = (end, gap_end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn valid_corner_is_mirrored_across_window() {
        #[rustfmt::skip]
        let mut plane = [
            1.0, 2.0, 0.0, 0.0, 0.0,
            3.0, 4.0, 0.0, 0.0, 0.0,
            0.0, 0.0, 0.0, 0.0, 0.0,
        ];
        let mask = plane.map(|value| if value > 0.0 { PixelStatus::Valid } else { PixelStatus::Outside });
        fill_invalid_pixels(&mut plane, &mask, 5);
        #[rustfmt::skip]
        assert_eq!(plane, [
            1.0, 2.0, 2.0, 1.0, 1.0,
            3.0, 4.0, 4.0, 3.0, 3.0,
            3.0, 4.0, 4.0, 3.0, 3.0,
        ]);
    }
}
