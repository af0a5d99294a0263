//! The spectral gap of a stochastic matrix with one-way edges.
//!
//! Its eigenvalues are those of its strongly connected blocks. A block that no edge leaves has the
//! eigenvalue 1, which is moved out of the way; restarted Arnoldi finds each block's rightmost.

use nalgebra::{Complex, DMatrix, DVector, Schur};

use super::{Matrix, WORK, add_scaled, arbitrary, dot, mean, normalise, times};

/// The size of the Krylov basis. Blocks up to this size are solved exactly.
const BASIS: usize = 100;

/// The gap, and whether it converged.
pub(super) fn gap(matrix: &Matrix, components: &[Vec<u32>]) -> (f64, bool) {
    let blocks: Vec<(Matrix, bool)> = components.iter().map(|nodes| block(matrix, nodes)).collect();
    if blocks.iter().filter(|(_, closed)| *closed).count() > 1 {
        return (0.0, true);
    }
    blocks.iter().fold((2.0, true), |(gap, converged), (block, closed)| {
        let work = WORK / matrix.rows() * block.rows();
        let (rightmost, settled) = rightmost(block, *closed, work);
        (f64::min(gap, (1.0 - rightmost).max(0.0)), converged && settled)
    })
}

/// The rows and columns of `nodes`, and whether no edge leaves them.
fn block(matrix: &Matrix, nodes: &[u32]) -> (Matrix, bool) {
    let (mut starts, mut columns, mut values, mut closed) = (vec![0], Vec::new(), Vec::new(), true);
    for row in nodes.iter().filter_map(|&node| matrix.outer_view(node as usize)) {
        for (to, &value) in row.iter() {
            if let Ok(column) = nodes.binary_search(&(to as u32)) {
                columns.push(column as u32);
                values.push(value);
            } else {
                closed = false;
            }
        }
        starts.push(columns.len());
    }
    (Matrix::new((nodes.len(), nodes.len()), starts, columns, values), closed)
}

fn rightmost(block: &Matrix, closed: bool, work: usize) -> (f64, bool) {
    let apply = |x: &[f64]| {
        // Wielandt's deflation turns the eigenvalue 1 into -1, and leaves the others alone.
        let shift = if closed { 2.0 * mean(x) } else { 0.0 };
        times(block, x).into_iter().map(|value| value - shift).collect()
    };
    let size = BASIS.min(block.rows());
    let rounds = (work / (size * (block.nnz() + 2 * size * block.rows()))).clamp(2, 200);
    let (mut start, mut estimate) = (arbitrary(block.rows()), 0.0);
    for _ in 0..rounds {
        let (basis, hessenberg) = krylov(start, size, apply);
        let Some(schur) = Schur::try_new(hessenberg.clone(), 1e-14, 100_000) else { break };
        let mut ritz: Vec<Complex<f64>> = schur.complex_eigenvalues().iter().copied().collect();
        ritz.sort_by(|a, b| b.re.total_cmp(&a.re));
        let exact = basis.len() < size || size == block.rows();
        if exact || (ritz[0].re - estimate).abs() < 1e-6 * (1.0 - ritz[0].re) {
            return (ritz[0].re, true);
        }
        estimate = ritz[0].re;
        // Start again from a vector with the unwanted Ritz vectors filtered out.
        let mut mix = DVector::from_fn(size, |row, _| f64::from(row == 0));
        for unwanted in ritz[size / 5..].iter().filter(|value| value.im >= 0.0) {
            let once = &hessenberg * &mix - &mix * unwanted.re;
            mix = if unwanted.im == 0.0 {
                once
            } else {
                &hessenberg * &once - &once * unwanted.re + &mix * unwanted.im.powi(2)
            };
            mix.normalize_mut();
        }
        start = vec![0.0; block.rows()];
        basis.iter().zip(&mix).for_each(|(vector, &share)| add_scaled(&mut start, share, vector));
    }
    (estimate, false)
}

/// An orthonormal basis of up to `size` vectors, and the operator in that basis.
fn krylov(
    mut next: Vec<f64>,
    size: usize,
    apply: impl Fn(&[f64]) -> Vec<f64>,
) -> (Vec<Vec<f64>>, DMatrix<f64>) {
    let (mut basis, mut hessenberg) = (Vec::<Vec<f64>>::new(), DMatrix::zeros(size + 1, size));
    normalise(&mut next);
    for column in 0..size {
        let image = apply(&next);
        basis.push(std::mem::replace(&mut next, image));
        // Twice, because once leaves rounding errors that grow.
        for (row, vector) in (0..2).flat_map(|_| basis.iter().enumerate()) {
            let overlap = dot(vector, &next);
            hessenberg[(row, column)] += overlap;
            add_scaled(&mut next, -overlap, vector);
        }
        hessenberg[(column + 1, column)] = normalise(&mut next);
        if hessenberg[(column + 1, column)] < 1e-12 {
            break;
        }
    }
    let square = hessenberg.view((0, 0), (basis.len(), basis.len())).into_owned();
    (basis, square)
}
