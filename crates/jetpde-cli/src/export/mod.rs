//! Named columns, and the files that the commands write them to.

mod npz;
mod vtk;

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ValueEnum;
use jetpde::problem::{Problem, Role};
use rayon::prelude::*;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Csv,
    Npz,
    Vtu,
    Vtk,
}

impl Format {
    /// By the extension. Text goes by many, so it is the default; but None for the extension of a format that is not written.
    pub fn of(path: &Path) -> Option<Format> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_other =
            ["npy", "mat", "h5", "hdf5", "nc", "xlsx", "png", "html", "json", "toml", "jetpde"].contains(&&*extension);
        (!is_other).then(|| Format::from_str(&extension, true).unwrap_or(Format::Csv))
    }
}

#[derive(Default)]
pub struct Table {
    pub headers: Vec<String>,
    pub columns: Vec<Vec<f64>>,
    /// The first columns are coordinates, with these roles.
    pub roles: Vec<Role>,
}

impl Table {
    /// The coordinates, then the fields.
    pub fn new(problem: &Problem, points: Vec<Vec<f64>>, fields: Vec<Vec<f64>>) -> Table {
        let headers = problem.coordinates.iter().map(|coordinate| &coordinate.name).chain(&problem.fields);
        let roles = problem.coordinates.iter().map(|coordinate| coordinate.role).collect();
        Table { headers: headers.cloned().collect(), columns: points.into_iter().chain(fields).collect(), roles }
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
        (self.headers, self.roles) = (other.headers, other.roles);
    }

    pub fn write(&self, format: Format, writer: impl Write) -> io::Result<()> {
        let mut writer = BufWriter::with_capacity(1 << 16, writer);
        match format {
            Format::Csv => self.write_csv(&mut writer)?,
            Format::Npz => npz::write(self, &mut writer)?,
            Format::Vtu => vtk::Mesh::of(self).write_xml(&mut writer)?,
            Format::Vtk => vtk::Mesh::of(self).write_legacy(&mut writer)?,
        }
        writer.flush()
    }

    /// CSV that reads back to the same bits. Headers stay exactly as they are.
    fn write_csv(&self, writer: &mut impl Write) -> io::Result<()> {
        let mut header = csv::Writer::from_writer(Vec::new());
        header.write_record(&self.headers)?;
        writer.write_all(&header.into_inner().map_err(|error| error.into_error())?)?;
        self.write_rows(writer)
    }

    /// The CSV below the header. Finding a number's digits takes longer than a network does, so all threads share in that.
    pub fn write_rows(&self, writer: &mut impl Write) -> io::Result<()> {
        const LINES: usize = 1024;
        let lines = |first: usize| {
            let mut text = Vec::new();
            for row in first..self.rows().min(first + LINES) {
                for (k, column) in self.columns.iter().enumerate() {
                    write!(text, "{:?}{}", column[row], if k + 1 < self.columns.len() { ',' } else { '\n' })?;
                }
            }
            Ok(text)
        };
        let firsts: Vec<usize> = (0..self.rows()).step_by(LINES).collect();
        firsts.chunks(64).try_for_each(|firsts| {
            let texts: Vec<Vec<u8>> = firsts.par_iter().copied().map(lines).collect::<io::Result<_>>()?;
            texts.iter().try_for_each(|text| writer.write_all(text))
        })
    }

    /// The coordinates' values, where the rows are the nodes of a grid.
    fn ticks(&self) -> Option<crate::grid::Ticks> {
        crate::grid::recognise(&self.columns[..self.roles.len()])
    }
}
