//! The output of a warp: band values, and the status of each pixel.

/// Where layers differ, the greatest status applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PixelStatus {
    Valid,
    /// The centre is just outside the imagery, but the pixel may overlap valid data. It is filled by mirroring, like
    /// no-data, but counts as valid, so that no area along the boundary is lost.
    Edge,
    /// Inside the imagery, but masked.
    NoData,
    /// Outside the imagery.
    Outside,
}

/// A layer's bands, resampled onto a window.
pub struct WarpedBands {
    /// One plane per band, each in row-major order from the north. Only the values of valid pixels are meaningful.
    pub planes: Vec<f32>,
    pub mask: Vec<PixelStatus>,
}

impl WarpedBands {
    /// Copies into `merged` each pixel whose status is better here. Returns whether all of `merged` is then valid.
    pub fn merge_into(self, merged: &mut Option<Self>) -> bool {
        let pixel_count = self.mask.len();
        if let Some(Self { planes, mask }) = merged {
            let gaps =
                mask.iter_mut().zip(&self.mask).enumerate().filter(|(_, (status, new_status))| **new_status < **status);
            for (pixel, (status, &new_status)) in gaps {
                *status = new_status;
                (pixel..planes.len()).step_by(pixel_count).for_each(|index| planes[index] = self.planes[index]);
            }
        }
        merged.get_or_insert(self).mask.iter().all(|&status| status == PixelStatus::Valid)
    }
}
