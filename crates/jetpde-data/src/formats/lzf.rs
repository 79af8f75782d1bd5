//! LZF, the compression that comes with h5py.

/// `None` where the bytes are not of that form, or unpack to more than `most`.
pub(super) fn unpack(mut bytes: &[u8], most: usize) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    while let Some(&control) = bytes.split_off_first() {
        // The top three bits count bytes to repeat, and the others say how far back. With none to repeat, they count bytes to copy.
        let (repeats, low) = (usize::from(control >> 5), usize::from(control & 31));
        if repeats == 0 {
            plain.extend_from_slice(bytes.split_off(..low + 1)?);
        } else {
            let more = if repeats == 7 { usize::from(*bytes.split_off_first()?) } else { 0 };
            let from = plain.len().checked_sub((low << 8) + usize::from(*bytes.split_off_first()?) + 1)?;
            (from..from + repeats + more + 2).for_each(|k| plain.push(plain[k]));
        }
        (plain.len() <= most).then_some(())?;
    }
    Some(plain)
}
