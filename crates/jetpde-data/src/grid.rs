//! How arrays of different shapes belong together.
//!
//! The array of the highest rank sets the grid, and each axis of every other array is matched to one of the grid's by
//! its length or by its name in `axes`. Axes of length 1 do not count. A long table is the grid with one axis.

use crate::error::{Error, Result};
use crate::file::DataFile;
use crate::tensor::{Tensor, count, gather, shape_text, squeeze, strides};

/// The name in `axes` of an axis of replicates.
const REPLICATES: &str = "*";

/// Something to spread over a grid.
#[derive(Clone, Debug)]
pub struct Operand {
    /// What the file's side calls it.
    pub label: String,
    /// The coordinates that are computed from it: none for the values of a field.
    pub coordinates: Vec<String>,
    /// Its values.
    pub source: Source,
}

/// Where the values of an [`Operand`] come from.
#[derive(Clone, Debug)]
pub enum Source {
    /// Numbers from the file.
    Values(Tensor),
    /// The position along this axis of the array that sets the grid. Both are counted from 0.
    Index(usize),
}

impl Operand {
    /// The lengths of its axes, other than those of 1. An index has none of its own.
    fn lengths(&self) -> Vec<usize> {
        squeeze(self.stored_shape())
    }

    /// The file's names for those axes, where it gives them.
    fn dimensions(&self) -> Vec<&String> {
        let Source::Values(tensor) = &self.source else { return Vec::new() };
        tensor.axes.iter().zip(tensor.shape()).filter(|(_, length)| **length != 1).map(|(name, _)| name).collect()
    }

    fn stored_shape(&self) -> &[usize] {
        match &self.source {
            Source::Values(tensor) => tensor.shape(),
            Source::Index(_) => &[],
        }
    }

    /// Whether an entry of `axes` names it. An entry may hold several names, `x y`, for an axis of scattered points.
    fn is_named(&self, axis: &str) -> bool {
        axis.split_whitespace().any(|name| name == self.label || self.coordinates.iter().any(|own| own == name))
    }

    fn describe(&self) -> String {
        format!("`{}` ({})", self.label, shape_text(self.stored_shape()))
    }
}

/// Operands matched to common axes. Each point of the grid is a row of the long table, the last axis running fastest.
#[derive(Debug)]
pub struct Grid {
    shape: Vec<usize>,
    /// For each operand: its values, and their stride along each axis of the grid.
    spreads: Vec<(Vec<f64>, Vec<usize>)>,
}

impl Grid {
    /// Matches the axes of `operands`, which come from `file`. Where their lengths leave the order open and `axes`
    /// does not settle it, the error asks for `axes`.
    pub fn new(file: &DataFile, operands: Vec<Operand>, axes: Option<&[String]>) -> Result<Self> {
        let frame = Frame::new(file, &operands, axes)?;
        let places = operands.iter().map(|operand| frame.place(operand, &operands)).collect::<Result<Vec<_>>>()?;
        frame.check_coordinates(&operands, &places)?;
        let spread = |(operand, place): (Operand, Vec<usize>)| {
            let mut steps = vec![0; frame.shape.len()];
            let lengths: Vec<usize> = place.iter().map(|&axis| frame.shape[axis]).collect();
            place.iter().zip(strides(&lengths)).for_each(|(&axis, stride)| steps[axis] = stride);
            match operand.source {
                Source::Values(tensor) => (tensor.values, steps),
                Source::Index(_) => ((0..lengths.iter().product()).map(|k: usize| k as f64).collect(), steps),
            }
        };
        Ok(Self { spreads: operands.into_iter().zip(places).map(spread).collect(), shape: frame.shape })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of points.
    pub fn rows(&self) -> usize {
        self.shape.iter().product()
    }

    /// The value of operand number `operand` at every point.
    pub fn column(&self, operand: usize) -> Vec<f64> {
        let (values, strides) = &self.spreads[operand];
        gather(values, &self.shape, strides)
    }
}

/// The axes of a grid.
struct Frame {
    /// What set them, for messages.
    origin: String,
    shape: Vec<usize>,
    /// The number of each axis in the stored array, whose axes of length 1 count too.
    numbers: Vec<usize>,
    /// The entry of `axes` for each, or empty.
    names: Vec<String>,
    /// The file's own names for them, where it gives them.
    dimensions: Vec<String>,
}

impl Frame {
    fn new(file: &DataFile, operands: &[Operand], axes: Option<&[String]>) -> Result<Self> {
        let rank = |operand: &&Operand| (operand.lengths().len(), operand.coordinates.is_empty());
        let widest = operands.iter().rev().max_by_key(rank);
        let mut dimensions: Vec<(String, usize)> = Vec::new();
        let is_named = operands.iter().all(|operand| operand.dimensions().len() == operand.lengths().len());
        for operand in widest
            .into_iter()
            .chain(operands.iter().filter(|operand| !operand.coordinates.is_empty()))
            .filter(|_| is_named && axes.is_none())
        {
            // Coordinates add axes only where there is no field to set them.
            let adds = dimensions.is_empty() || widest.is_some_and(|widest| !widest.coordinates.is_empty());
            let own = operand.dimensions().into_iter().cloned().zip(operand.lengths());
            let new: Vec<_> =
                own.filter(|(name, _)| adds && dimensions.iter().all(|(known, _)| known != name)).collect();
            dimensions.extend(new);
        }
        let (origin, stored) = match widest {
            Some(widest) if !widest.coordinates.is_empty() && !dimensions.is_empty() => {
                ("the grid of the coordinates".into(), dimensions.iter().map(|(_, length)| *length).collect())
            }
            Some(widest) if rank(&widest) == (1, false) => {
                ("the grid of the coordinates".into(), product_shape(file, operands, axes)?)
            }
            Some(widest) => (widest.describe(), widest.stored_shape().to_vec()),
            None => (String::new(), Vec::new()),
        };
        count(&stored)?;
        let numbers: Vec<usize> = (0..stored.len()).filter(|&axis| stored[axis] != 1).collect();
        let names = match axes {
            None => vec![String::new(); numbers.len()],
            Some(axes) if axes.len() == numbers.len() => axes.to_vec(),
            Some(axes) if axes.len() == stored.len() => numbers.iter().map(|&axis| axes[axis].clone()).collect(),
            Some(axes) => {
                return Err(Error::new(format!(
                    "`axes` names {} axes, but {origin} has {}",
                    axes.len(),
                    numbers.len()
                ))
                .help("give one name to each axis of the array, in order; a table needs no `axes`"));
            }
        };
        for (k, name) in names.iter().enumerate().filter(|(_, name)| axes.is_some() && *name != REPLICATES) {
            if names[..k].contains(name) {
                return Err(Error::new(format!("`axes` names `{name}` twice")));
            }
            if !operands.iter().any(|operand| operand.is_named(name)) {
                return Err(unknown_axis(name));
            }
        }
        let dimensions = dimensions.into_iter().map(|(name, _)| name).collect();
        Ok(Self { origin, shape: squeeze(&stored), numbers, names, dimensions })
    }

    /// The axis of the grid for each axis of `operand`.
    fn place(&self, operand: &Operand, all: &[Operand]) -> Result<Vec<usize>> {
        let named = self.names.iter().position(|name| operand.is_named(name));
        let lengths = operand.lengths();
        let by_name = |(name, length): (&String, &usize)| {
            self.dimensions.iter().position(|own| own == name).filter(|&axis| self.shape[axis] == *length)
        };
        match (&operand.source, named) {
            (Source::Values(_), _) if !self.dimensions.is_empty() => {
                operand.dimensions().into_iter().zip(&lengths).map(by_name).collect::<Option<_>>().ok_or_else(|| {
                    Error::new(format!("{} runs along other dimensions than {}", operand.describe(), self.origin))
                        .help("choose arrays that share their dimensions; `axes` matches them by position")
                })
            }
            (&Source::Index(number), _) => match self.indexed(number) {
                Some(axis) if named.is_none_or(|named| named == axis) => Ok(vec![axis]),
                Some(_) => Err(Error::new(format!("`axes` puts the coordinate of `index({number})` on another axis"))),
                None => Err(Error::new(format!("`index({number})` is no axis of {}", self.origin))
                    .help("axes are counted from 0; the rows of a table are `index(0)`")),
            },
            _ if lengths == self.shape => Ok((0..lengths.len()).collect()),
            (_, Some(axis)) if lengths == [self.shape[axis]] => Ok(vec![axis]),
            (_, Some(axis)) if lengths.len() == 1 => Err(Error::new(format!(
                "`axes` puts {} along axis {} of {}, but their lengths differ",
                operand.describe(),
                self.numbers[axis],
                self.origin
            ))
            .help("list `axes` in the order of the array's own axes")),
            _ => lengths.iter().enumerate().try_fold(Vec::new(), |mut place, (k, _)| {
                place.push(self.by_length(operand, &lengths, k, all)?);
                Ok(place)
            }),
        }
    }

    /// The one axis of the grid that axis `k` of `operand` can be.
    fn by_length(&self, operand: &Operand, lengths: &[usize], k: usize, all: &[Operand]) -> Result<usize> {
        let mut fitting: Vec<usize> = (0..self.shape.len()).filter(|&axis| self.shape[axis] == lengths[k]).collect();
        let alike = lengths.iter().filter(|&&length| length == lengths[k]).count();
        if fitting.len() < alike {
            return Err(Error::new(format!("{} does not fit {}", operand.describe(), self.origin))
                .help("each axis must be as long as one of the other's; take a part with a slice such as `y[:, 0]`"));
        }
        if fitting.len() > alike && !operand.coordinates.is_empty() {
            // A coordinate does not vary between replicates, nor along an axis that is counted for another one.
            let counted = |axis| {
                let counts =
                    |other: &Operand| matches!(other.source, Source::Index(n) if self.indexed(n) == Some(axis));
                all.iter().any(|other| counts(other) && other.coordinates != operand.coordinates)
            };
            fitting.retain(|&axis| self.names[axis] != REPLICATES && !counted(axis));
        }
        let among_alike = lengths[..k].iter().filter(|&&length| length == lengths[k]).count();
        // Axes of one length keep their order in an array that has them all and needs no transposing otherwise.
        let in_order = || self.shape.iter().filter(|length| lengths.contains(length)).eq(lengths);
        if fitting.len() == alike && (alike == 1 || in_order()) {
            return Ok(fitting[among_alike]);
        }
        let message = format!("{} could lie along more than one axis of {}", operand.describe(), self.origin);
        if self.names.iter().any(|name| !name.is_empty()) {
            let name = operand.coordinates.first().unwrap_or(&operand.label);
            return Err(Error::new(message).help(format!("add `{name}` to its entry of `axes`, after a space")));
        }
        Err(ask_for_axes(message, all))
    }

    /// The axis that `index(number)` counts along. For a vector, `index(0)` serves whether it is a row or a column.
    fn indexed(&self, number: usize) -> Option<usize> {
        self.numbers.iter().position(|&own| own == number).or((number == 0 && self.shape.len() == 1).then_some(0))
    }

    /// An axis along which no coordinate varies gives several values to one point, which must be asked for.
    fn check_coordinates(&self, operands: &[Operand], places: &[Vec<usize>]) -> Result<()> {
        let varies =
            |axis| operands.iter().zip(places).any(|(o, place)| !o.coordinates.is_empty() && place.contains(&axis));
        let bare = (0..self.shape.len()).find(|&axis| self.names[axis] != REPLICATES && !varies(axis));
        match bare {
            Some(axis) if self.shape.len() > 1 => {
                let number = self.numbers[axis];
                Err(Error::new(format!("no coordinate runs along axis {number} of {}", self.origin)).help(format!(
                    "map a coordinate to a vector of length {} or to `index({number})`, take a slice such as \
                     `y[:, 0]`, or call the axis \"*\" in `axes` if it holds replicates",
                    self.shape[axis]
                )))
            }
            _ => Ok(()),
        }
    }
}

/// The shape that coordinate vectors span with no field beside them: a list of points, or all their combinations.
fn product_shape(file: &DataFile, operands: &[Operand], axes: Option<&[String]>) -> Result<Vec<usize>> {
    let vectors: Vec<(&Operand, usize)> = operands.iter().filter_map(|o| Some((o, *o.lengths().first()?))).collect();
    if let Some(axes) = axes {
        let length = |name: &String| match vectors.iter().find(|(operand, _)| operand.is_named(name)) {
            Some(&(_, length)) => Ok(length),
            None if name == REPLICATES || operands.iter().any(|operand| operand.is_named(name)) => Ok(1),
            None => Err(unknown_axis(name)),
        };
        return axes.iter().map(length).collect();
    }
    let lengths: Vec<usize> = vectors.iter().map(|&(_, length)| length).collect();
    let square = file.arrays().iter().any(|array| array.shape().iter().filter(|&&n| n == lengths[0]).count() > 1);
    if (1..lengths.len()).all(|k| !lengths[..k].contains(&lengths[k])) {
        Ok(lengths)
    } else if !square && lengths.iter().all(|&length| length == lengths[0]) {
        Ok(vec![lengths[0]])
    } else {
        Err(ask_for_axes("coordinates of equal length may be a list of points or the axes of a grid".into(), operands))
    }
}

fn ask_for_axes(message: String, operands: &[Operand]) -> Error {
    let vectors = operands.iter().filter(|operand| operand.lengths().len() == 1);
    let names: Vec<&String> = vectors.filter_map(|operand| operand.coordinates.first()).collect();
    Error::new(format!("{message}, so `axes` is needed"))
        .help(format!("name the array's axes in their own order, such as `axes = {names:?}`"))
}

fn unknown_axis(name: &str) -> Error {
    Error::new(format!("`axes` names `{name}`, which is not a coordinate that the file gives"))
        .help("name a coordinate for each axis, or \"*\" for an axis of replicates")
}
