//! The parameters in blocks, and a symmetric matrix that stores only the blocks in use.

use std::collections::BTreeMap;

use crate::packed::{Packed, SIDE, strips};

/// A vector in lines, for each block.
pub type Padded = Vec<Vec<[f64; SIDE]>>;

#[derive(Clone)]
pub struct Blocks {
    /// Where each block starts among the parameters, and where the last one ends.
    pub starts: Vec<usize>,
    /// For each block column j, its blocks (i, j) with i ≥ j. Diagonal blocks hold their lower triangle.
    pub columns: Vec<BTreeMap<usize, Packed>>,
}

impl Blocks {
    /// Zeros, with every diagonal block in use.
    pub fn new(sizes: &[usize]) -> Blocks {
        let mut blocks = Blocks { starts: vec![0], columns: vec![BTreeMap::new(); sizes.len()] };
        for (j, size) in sizes.iter().enumerate() {
            blocks.starts.push(blocks.starts[j] + size);
            blocks.block(j, j);
        }
        blocks
    }

    pub fn size(&self, block: usize) -> usize {
        self.starts[block + 1] - self.starts[block]
    }

    /// A parameter's block, and its place there.
    pub fn locate(&self, index: usize) -> (usize, usize) {
        let block = self.starts.partition_point(|&start| start <= index) - 1;
        (block, index - self.starts[block])
    }

    /// The block (i, j), which is in use from now on.
    pub fn block(&mut self, i: usize, j: usize) -> &mut Packed {
        let (rows, columns) = (strips(self.size(i)), SIDE * strips(self.size(j)));
        self.columns[j].entry(i).or_insert_with(|| Packed::zeros(rows, columns))
    }

    pub fn pad(&self, vector: &[f64]) -> Padded {
        let pad = |ends: &[usize]| {
            let mut lines = vec![[0.0; SIDE]; strips(ends[1] - ends[0])];
            lines.as_flattened_mut()[..ends[1] - ends[0]].copy_from_slice(&vector[ends[0]..ends[1]]);
            lines
        };
        self.starts.windows(2).map(pad).collect()
    }

    pub fn unpad(&self, padded: &Padded) -> Vec<f64> {
        padded.iter().enumerate().flat_map(|(j, lines)| &lines.as_flattened()[..self.size(j)]).copied().collect()
    }
}
