//! Least p-values, for values that a sample could easily have missed by having no row in a region.
//!
//! No deletion or resample can show such a region, so every verb adds these to its own inference.

use crate::kernels::numeric::Vec;

/// A value at a distance d of at most `reach` from the estimate, on one side, has a one-sided
/// p-value of at least `chance` exp(-`rate` d).
#[derive(Clone, Copy, Default)]
pub struct Floor {
    pub chance: f64,
    pub reach: f64,
    pub rate: f64,
}

impl Floor {
    /// An exponential tail that, at the level 0.95, ends where a normal one with this standard error
    /// does. It is no floor if the error is 0.
    pub fn of_error(error: f64) -> Self {
        let rate = 20f64.ln() / (1.96 * error);
        if rate.is_finite() {
            Self { chance: 0.5, reach: f64::INFINITY, rate }
        } else {
            Self::default()
        }
    }
}

/// A smaller chance matters at no usual level, and leaving it out keeps the usual path quick.
const NEGLIGIBLE: f64 = 1e-6;

/// Floors below the estimate and above it.
pub type Sides = [Floor; 2];

/// The by-product that Python's `Floors` reads, unless all are negligible. `floors` has the same
/// number of entries for each component.
pub fn as_extra(floors: &[Sides]) -> Option<(&'static str, Vec<f64>)> {
    let floors = floors.as_flattened();
    let matters = |floor: &Floor| floor.chance >= NEGLIGIBLE;
    let numbers = |f: &Floor| if matters(f) { [f.chance, f.reach, f.rate] } else { [0.0; 3] };
    floors.iter().any(matters).then(|| ("floors", floors.iter().flat_map(numbers).collect()))
}
