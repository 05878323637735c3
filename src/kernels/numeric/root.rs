//! Newton steps kept inside a bracket.

/// Enough bisections to cross the whole range of floats, at one in every two steps.
const MOST_STEPS: usize = 4400;
/// After this many steps every other step bisects, so that poor proposals cannot stall the search.
const TRUSTED_STEPS: usize = 6;

/// The outcome of evaluating the function at one point.
pub struct Probe<T> {
    /// The answer if the search stopped here.
    pub answer: T,
    pub converged: bool,
    pub root_is_above: bool,
    /// Where to look next. It is ignored if NaN or outside the bracket.
    pub proposal: f64,
}

/// Finds the one root between 0 and `limit`, which may be infinite, to convergence or to the last bit.
#[inline]
pub fn search<T>(start: f64, limit: f64, mut probe: impl FnMut(f64) -> Probe<T>) -> T {
    let (mut low, mut high, mut at) = (0.0, limit, start);
    let mut step = 0;
    loop {
        let Probe { answer, converged, root_is_above, proposal } = probe(at);
        if converged {
            return answer;
        }
        *(if root_is_above { &mut low } else { &mut high }) = at;
        step += 1;
        let trusted = step < TRUSTED_STEPS || step % 2 == 0;
        at = if trusted && low < proposal && proposal < high {
            proposal
        } else if high.is_infinite() {
            4.0 * low
        } else if low > 0.0 && high > 4.0 * low {
            low.sqrt() * high.sqrt()
        } else {
            low + (high - low) / 2.0
        };
        if !(low < at && at < high) || step == MOST_STEPS {
            return answer;
        }
    }
}
