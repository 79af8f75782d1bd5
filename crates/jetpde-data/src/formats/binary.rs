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
    /// The bits of an integer that are unused, below its own and above them.
    padding: [usize; 2],
}

impl Scalar {
    /// None for a width that is not read.
    pub fn new(kind: Kind, size: usize, big_endian: bool) -> Option<Self> {
        matches!((kind, size), (Kind::Signed | Kind::Unsigned, 1 | 2) | (_, 4 | 8)).then_some(Self {
            kind,
            size,
            big_endian,
            padding: [0; 2],
        })
    }

    /// The same, for an integer that has only so many bits, from an offset on.
    pub fn narrowed(self, offset: usize, precision: usize) -> Option<Self> {
        let above = (8 * self.size).checked_sub(offset + precision).filter(|_| precision > 0)?;
        Some(Self { padding: [offset, above], ..self })
    }

    /// The width of an integer.
    pub fn integer_bits(self) -> Option<u32> {
        (!matches!(self.kind, Kind::Float)).then_some(8 * self.size as u32)
    }

    /// What NetCDF leaves where nothing was written. Bytes have too few values to spare one.
    pub fn default_fill(self) -> Option<f64> {
        let values = (8.0 * self.size as f64).exp2();
        (self.size > 1).then_some(match self.kind {
            Kind::Signed => 1.0 - values / 2.0,
            Kind::Unsigned => values - 1.0,
            Kind::Float => 9.969209968386869e36,
        })
    }

    /// The number at the start of each run of `stride` bytes.
    pub fn decode(self, bytes: &[u8], stride: usize) -> Vec<f64> {
        let (above, below) = (64 - 8 * self.size + self.padding[1], self.padding[0]);
        let number = |bytes: &[u8]| {
            let bits = unsigned(bytes, self.big_endian);
            match self.kind {
                Kind::Unsigned => (bits << above >> (above + below)) as f64,
                Kind::Signed => ((bits << above) as i64 >> (above + below)) as f64,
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
