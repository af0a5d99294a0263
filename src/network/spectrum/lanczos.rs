//! The spectral gap of a symmetric stochastic matrix `W` of a connected graph.
//!
//! The gap is the least eigenvalue of `I - W` among vectors that sum to zero. Lanczos's recurrence
//! needs three vectors for it; losing orthogonality only repeats eigenvalues, which does no harm.

use super::{WORK, add_scaled, arbitrary, dot, mean, normalise};

/// The gap, and whether it converged. `times` applies `W`, at a cost of `entries` multiplications.
pub(super) fn gap(nodes: usize, entries: usize, times: impl Fn(&[f64]) -> Vec<f64>) -> (f64, bool) {
    let centre = |x: &mut [f64]| {
        let mean = mean(x);
        x.iter_mut().for_each(|value| *value -= mean);
    };
    let (mut before, mut current) = (vec![0.0; nodes], arbitrary(nodes));
    centre(&mut current);
    normalise(&mut current);
    let (mut diagonal, mut beside) = (Vec::new(), vec![0.0]);
    let (mut estimate, mut next_check) = (f64::MAX, 30);
    for step in 1..=(WORK / (entries + 6 * nodes)).max(30) {
        let mut next = times(&current);
        next.iter_mut().zip(&current).for_each(|(value, x)| *value = x - *value);
        add_scaled(&mut next, -beside[step - 1], &before);
        diagonal.push(dot(&next, &current));
        add_scaled(&mut next, -diagonal[step - 1], &current);
        centre(&mut next);
        beside.push(normalise(&mut next));
        let exhausted = beside[step] < 1e-10;
        if exhausted || step == next_check {
            let least = least_eigenvalue(&diagonal, &beside);
            if exhausted || estimate - least < 1e-7 * least {
                return (least, true);
            }
            (estimate, next_check) = (least, step + 30.max(step / 4));
        }
        before = std::mem::replace(&mut current, next);
    }
    (least_eigenvalue(&diagonal, &beside), false)
}

/// Bisects for the least eigenvalue of a tridiagonal matrix: below it, every pivot is positive.
fn least_eigenvalue(diagonal: &[f64], beside: &[f64]) -> f64 {
    let (mut low, mut high) = (0.0, 2.0);
    for _ in 0..90 {
        let (middle, mut pivot) = ((low + high) / 2.0, 1.0);
        let below_all = diagonal.iter().zip(beside).all(|(diagonal, beside)| {
            pivot = diagonal - middle - beside * beside / pivot;
            pivot > 0.0
        });
        *(if below_all { &mut low } else { &mut high }) = middle;
    }
    high
}
