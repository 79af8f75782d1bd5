//! Named columns, and the files that the commands write them to.

mod npz;
pub mod pvd;
mod vtk;

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ValueEnum;
use jetpde::Clock;
use jetpde::problem::{Problem, Role};
use rayon::prelude::*;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Csv,
    Npz,
    Vtu,
    Vtk,
    Pvd,
}

impl Format {
    /// By the extension. CSV also goes by `txt`, by `dat` and by none.
    pub fn of(path: &Path) -> Option<Format> {
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "" | "txt" | "dat" => Some(Format::Csv),
            extension => Format::from_str(extension, true).ok(),
        }
    }
}

#[derive(Default)]
pub struct Table {
    pub headers: Vec<String>,
    pub columns: Vec<Vec<f64>>,
    /// The first columns are coordinates, with these roles.
    pub roles: Vec<Role>,
    /// For the first columns, what each counts if it is a time. One with an epoch is written as dates.
    pub clocks: Vec<Option<Clock>>,
}

impl Table {
    /// The coordinates, then the fields.
    pub fn new(problem: &Problem, points: Vec<Vec<f64>>, fields: Vec<Vec<f64>>) -> Table {
        let headers = problem.coordinates.iter().map(|coordinate| &coordinate.name).chain(&problem.fields);
        let roles = problem.coordinates.iter().map(|coordinate| coordinate.role).collect();
        let clocks = (0..points.len()).map(|axis| problem.clock().filter(|_| problem.time() == Some(axis))).collect();
        Table {
            headers: headers.cloned().collect(),
            columns: points.into_iter().chain(fields).collect(),
            roles,
            clocks,
        }
    }

    /// The clock of a column of dates.
    fn dates(&self, column: usize) -> Option<Clock> {
        self.clocks.get(column).copied().flatten().filter(|clock| clock.epoch.is_some())
    }

    /// Each time in order, with its rows.
    fn by_time(&self) -> impl Iterator<Item = (f64, Table)> {
        let time = self.roles.iter().position(|role| *role == Role::Time);
        let at = move |row: usize| time.map_or(0.0, |time| self.columns[time][row]);
        let mut rows: Vec<usize> = (0..self.rows()).filter(|&row| at(row).is_finite()).collect();
        rows.sort_by(|&a, &b| at(a).total_cmp(&at(b)));
        let groups: Vec<Vec<usize>> = rows.chunk_by(|&a, &b| at(a) == at(b)).map(Vec::from).collect();
        groups.into_iter().map(move |rows| {
            let columns = self.columns.iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect();
            (
                at(rows[0]),
                Table { headers: self.headers.clone(), columns, roles: self.roles.clone(), clocks: Vec::new() },
            )
        })
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    pub fn push(&mut self, header: &str, column: Vec<f64>) {
        self.headers.push(header.into());
        self.columns.push(column);
    }

    /// Adds the ends of a band around each column after the coordinates, given how far it reaches.
    pub fn push_bands(&mut self, bands: Vec<Vec<f64>>) {
        for (index, reaches) in (self.roles.len()..).zip(bands) {
            for (end, sign) in [("low", -1.0), ("high", 1.0)] {
                let column =
                    self.columns[index].iter().zip(&reaches).map(|(value, reach)| value + sign * reach).collect();
                self.push(&format!("{}_{end}", self.headers[index]), column);
            }
        }
    }

    /// Adds the rows of a table with the same headers.
    pub fn append(&mut self, other: Table) {
        self.columns.resize(other.columns.len(), Vec::new());
        self.columns.iter_mut().zip(other.columns).for_each(|(own, more)| own.extend(more));
        (self.headers, self.roles, self.clocks) = (other.headers, other.roles, other.clocks);
    }

    pub fn write(&self, format: Format, writer: impl Write) -> io::Result<()> {
        let mut writer = BufWriter::with_capacity(1 << 16, writer);
        match format {
            Format::Csv => self.write_csv(&mut writer)?,
            Format::Npz => npz::write(self, &mut writer)?,
            Format::Vtu => vtk::Mesh::of(self).write_xml(&mut writer)?,
            Format::Vtk => vtk::Mesh::of(self).write_legacy(&mut writer)?,
            Format::Pvd => unreachable!("a collection is several files, which `pvd` writes"),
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
                    match self.dates(k).and_then(|clock| clock.date(column[row])) {
                        Some(date) => write!(text, "{}", date.strftime("%F %T%.f"))?,
                        None => write!(text, "{:?}", column[row])?,
                    }
                    text.push(if k + 1 < self.columns.len() { b',' } else { b'\n' });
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
