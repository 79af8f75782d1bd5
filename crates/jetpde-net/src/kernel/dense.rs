//! A layer's matrix, or its transpose, applied to the jets of one tile.

use super::tile::Shape;
use super::vector::Vector;

/// The most rows in a block: 6 pairs of sums, a pair of inputs and a weight fill 15 of AVX2's 16 registers.
const ROWS: usize = 6;

/// A view of a layer's weights.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    entries: &'a [T],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a, T> Matrix<'a, T> {
    pub fn row_major(entries: &'a [T], rows: usize, columns: usize) -> Self {
        assert_eq!(Some(entries.len()), rows.checked_mul(columns));
        Matrix { entries, rows, columns, row_step: columns, column_step: 1 }
    }

    pub fn transpose(self) -> Self {
        let Matrix { entries, rows, columns, row_step, column_step } = self;
        Matrix { entries, rows: columns, columns: rows, row_step: column_step, column_step: row_step }
    }
}

/// What a product is added to.
#[derive(Clone, Copy)]
pub enum Start<'a, T> {
    Zero,
    /// One number for each row, in the value's channel only.
    Biases(&'a [T]),
    /// What the result already holds.
    Result,
}

/// result = start + matrix · x, in every channel.
pub fn multiply<V: Vector>(
    matrix: Matrix<V::Scalar>,
    channels: usize,
    x: &[V],
    start: Start<V::Scalar>,
    result: &mut [V],
) {
    // Blocks of nearly equal height, since a low one has too few sums to hide the latency of a multiply-add.
    let mut row = 0;
    for blocks_left in (1..=matrix.rows.div_ceil(ROWS)).rev() {
        let height = (matrix.rows - row).div_ceil(blocks_left);
        let kernel = [block::<V, 1>, block::<V, 2>, block::<V, 3>, block::<V, 4>, block::<V, 5>, block::<V, ROWS>];
        kernel[height - 1](&matrix, row, channels, x, start, result);
        row += height;
    }
}

/// Rows `row..row + R` of the product.
fn block<V: Vector, const R: usize>(
    matrix: &Matrix<V::Scalar>,
    row: usize,
    channels: usize,
    x: &[V],
    start: Start<V::Scalar>,
    result: &mut [V],
) {
    V::enable(
        #[inline(always)]
        move || {
            let Matrix { entries, rows, columns, row_step, column_step } = *matrix;
            let (from, to) = (Shape { channels, units: columns }, Shape { channels, units: rows });
            assert!(row + R <= rows);
            for channel in 0..channels {
                let result = &mut result[channel * to.pitch() + row..][..R];
                let mut sums = [V::constant(0.0); R];
                match start {
                    Start::Biases(biases) if channel == 0 => {
                        for (sum, &bias) in sums.iter_mut().zip(&biases[row..][..R]) {
                            *sum = V::splat(bias);
                        }
                    }
                    Start::Result => sums.copy_from_slice(result),
                    _ => {}
                }
                for (column, &x) in x[from.channel(channel)].iter().enumerate() {
                    for (r, sum) in sums.iter_mut().enumerate() {
                        // SAFETY: the row and the column are within the matrix, whose size `row_major` checked.
                        let w =
                            V::splat(unsafe { *entries.get_unchecked((row + r) * row_step + column * column_step) });
                        *sum = w.mul_add(x, *sum);
                    }
                }
                result.copy_from_slice(&sums);
            }
        },
    );
}
