//! What stands around a table: notes beside it, and settings above it.

use super::Row;
use crate::array::Array;
use crate::cells::number::{Class, class};
use crate::customs::times_samples;

/// The columns that hold notes: those beyond an empty column that end sooner than the table, and are no table themselves.
pub(super) fn notes(head: &[Row]) -> Vec<usize> {
    let rows = || head.iter().filter(|row| !row.remark);
    let mut is_filled = vec![false; rows().map(|row| row.cells.len()).max().unwrap_or(0)];
    rows().for_each(|row| row.cells.iter().zip(&mut is_filled).for_each(|(cell, own)| *own |= !cell.is_empty()));
    let columns: Vec<usize> = (0..is_filled.len()).collect();
    let blocks: Vec<&[usize]> = columns.split(|&k| !is_filled[k]).filter(|block| !block.is_empty()).collect();
    if blocks.len() < 2 {
        return Vec::new();
    }
    // For each row that a block has anything in, whether that is words alone, and whether it is any.
    let words = |block: &[usize]| -> Vec<[bool; 2]> {
        let classes = |row: &Row| {
            block
                .iter()
                .filter_map(|&k| row.cells.get(k))
                .filter(|cell| !cell.is_empty())
                .map(|cell| class(cell) == Class::Word)
                .collect::<Vec<_>>()
        };
        rows()
            .map(classes)
            .filter(|own| !own.is_empty())
            .map(|own| [!own.contains(&false), own.contains(&true)])
            .collect()
    };
    let words: Vec<Vec<[bool; 2]>> = blocks.iter().map(|block| words(block)).collect();
    let longest = words.iter().map(Vec::len).max().unwrap_or(0);
    let is_table = |own: &[[bool; 2]]| {
        let body = own.iter().skip_while(|row| row[0]);
        2 * own.len() > longest + 2
            || own.len() == longest
            || (own[0][0] && body.clone().count() > 2 && !body.clone().any(|row| row[1]))
    };
    blocks.iter().zip(&words).filter(|(_, own)| !is_table(own)).flat_map(|(block, _)| block.iter().copied()).collect()
}

/// Those that give the samples their times: `dt, 0.5`, `Sample rate: 2 kHz`, or `Increment` with its value below it.
pub(super) fn settings(above: &[Row]) -> Vec<Array> {
    let mut found: Vec<Array> = Vec::new();
    for (k, row) in above.iter().enumerate() {
        let line = row.cells.join(" ");
        let beside = row
            .cells
            .windows(2)
            .enumerate()
            .map(|(k, pair)| (&pair[0][..], row.cells[k + 1..row.cells.len().min(k + 3)].join(" ")));
        let within = row
            .cells
            .iter()
            .chain([&line])
            .filter_map(|cell| cell.split_once([':', '=']))
            .map(|(name, value)| (name, value.into()));
        let below = above
            .get(k + 1)
            .into_iter()
            .flat_map(|next| row.cells.iter().zip(&next.cells))
            .map(|(name, value)| (&name[..], value.clone()));
        for (name, value) in beside.chain(within).chain(below).filter(|(name, _)| times_samples(name)) {
            let (name, value) = (name.trim().trim_end_matches([':', '=']), value.trim());
            let (number, unit) = value.split_once(' ').unwrap_or((value, ""));
            let array = match class(value) {
                Class::Number if value.contains([':', '-', '/']) => Array::from_texts(name, &[], &[value]),
                _ if class(unit) == Class::Word => Array::from_texts(&format!("{name} ({unit})"), &[], &[number]),
                _ => Array::from_texts(name, &[], &[number]),
            };
            if array.range().is_some_and(|(_, missing)| missing == 0)
                && found.iter().all(|own| own.bare_name() != array.bare_name())
            {
                found.push(array);
            }
        }
    }
    found
}
