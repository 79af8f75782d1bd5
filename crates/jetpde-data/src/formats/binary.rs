//! Stored numbers of any width and byte order, as `f64`.

/// The family of a stored number.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// How one number is stored.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    kind: Kind,
    pub size: usize,
    big_endian: bool,
}

impl Scalar {
    /// None for a width that is not read.
    pub fn new(kind: Kind, size: usize, big_endian: bool) -> Option<Self> {
        matches!((kind, size), (Kind::Signed | Kind::Unsigned, 1 | 2) | (_, 4 | 8)).then_some(Self {
            kind,
            size,
            big_endian,
        })
    }

    /// The number at the start of each run of `stride` bytes.
    pub fn decode(self, bytes: &[u8], stride: usize) -> Vec<f64> {
        let unused = 64 - 8 * self.size;
        let number = |bytes: &[u8]| {
            let bits = unsigned(bytes, self.big_endian);
            match self.kind {
                Kind::Unsigned => bits as f64,
                Kind::Signed => ((bits << unused) as i64 >> unused) as f64,
                Kind::Float if self.size == 4 => f64::from(f32::from_bits(bits as u32)),
                Kind::Float => f64::from_bits(bits),
            }
        };
        bytes.chunks(stride).filter_map(|run| run.get(..self.size)).map(number).collect()
    }
}

/// Up to eight bytes as an integer.
pub(super) fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    if big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) }
}
