//! Named columns, as the commands write them.

use std::io::{self, BufWriter, Write};

use jetpde::problem::Problem;

#[derive(Default)]
pub struct Table {
    pub headers: Vec<String>,
    pub columns: Vec<Vec<f64>>,
}

impl Table {
    /// The coordinates, then the fields.
    pub fn new(problem: &Problem, points: Vec<Vec<f64>>, fields: Vec<Vec<f64>>) -> Table {
        let headers = problem.coordinates.iter().map(|coordinate| &coordinate.name).chain(&problem.fields);
        Table { headers: headers.cloned().collect(), columns: points.into_iter().chain(fields).collect() }
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    pub fn push(&mut self, header: &str, column: Vec<f64>) {
        self.headers.push(header.into());
        self.columns.push(column);
    }

    /// Adds the rows of a table with the same headers.
    pub fn append(&mut self, other: Table) {
        self.columns.resize(other.columns.len(), Vec::new());
        self.columns.iter_mut().zip(other.columns).for_each(|(own, more)| own.extend(more));
        self.headers = other.headers;
    }

    /// CSV that reads back to the same bits. Headers are the user's own expressions, so they stay exactly as typed.
    pub fn write(&self, writer: impl Write) -> io::Result<()> {
        let mut header = csv::Writer::from_writer(Vec::new());
        header.write_record(&self.headers)?;
        let mut writer = BufWriter::new(writer);
        writer.write_all(&header.into_inner().map_err(|error| error.into_error())?)?;
        for row in 0..self.rows() {
            for (k, column) in self.columns.iter().enumerate() {
                write!(writer, "{:?}{}", column[row], if k + 1 < self.columns.len() { ',' } else { '\n' })?;
            }
        }
        writer.flush()
    }
}
