//! VTK's unstructured grids, for ParaView: in the XML form and in the legacy one.

use std::io::{self, Write};

use base64::Engine;
use jetpde::problem::Role;

use super::Table;

/// By dimension, VTK's numbers for a vertex, a line, a quadrilateral and a hexahedron.
const CELL_TYPES: [u8; 4] = [1, 3, 9, 12];
/// The corners of each are the first of these, with a bit for each axis and x lowest: around the bottom, and then around the top.
const CORNERS: [usize; 8] = [0, 1, 3, 2, 4, 5, 7, 6];

pub struct Mesh<'a> {
    table: &'a Table,
    /// The coordinates that serve as x, y and z.
    axes: Vec<usize>,
    /// For each time step, its time and the table's row at each point. There is one, with no time, unless a grid has a plane and a time.
    steps: Vec<(Option<f64>, Vec<usize>)>,
    dimension: usize,
    /// The corners of all cells.
    corners: Vec<usize>,
}

impl<'a> Mesh<'a> {
    /// A grid has cells wherever all their corners have a value, so a shape shows. Other points are vertices.
    pub fn of(table: &'a Table) -> Mesh<'a> {
        let (roles, ticks) = (&table.roles, table.ticks());
        let count = |axis: usize| ticks.as_ref().map_or(2, |ticks| ticks[axis].len());
        let mut varying: Vec<usize> = (0..roles.len()).filter(|&axis| count(axis) > 1).collect();
        let in_space = varying.iter().filter(|&&axis| roles[axis] == Role::Space).count();
        let time = varying.iter().copied().find(|&axis| roles[axis] == Role::Time && in_space >= 2 && ticks.is_some());
        varying.retain(|&axis| Some(axis) != time);
        let mut axes: Vec<usize> =
            (0..roles.len()).filter(|axis| roles[*axis] == Role::Space || varying.contains(axis)).collect();
        axes.sort_by_key(|&axis| roles[axis] != Role::Space);
        axes.truncate(3);
        let Some(ticks) = ticks.as_ref().filter(|_| varying.iter().all(|axis| axes.contains(axis))) else {
            let rows: Vec<usize> = (0..table.rows())
                .filter(|&row| axes.iter().all(|&axis| table.columns[axis][row].is_finite()))
                .collect();
            return Mesh { table, axes, dimension: 0, corners: (0..rows.len()).collect(), steps: vec![(None, rows)] };
        };

        let stride = |axis: usize| (axis + 1..roles.len()).map(count).product::<usize>();
        let position = |row: usize, axis: usize| row / stride(axis) % count(axis);
        let has_value = |row: usize| table.columns[roles.len()..].iter().any(|column| !column[row].is_nan());
        let nodes: Vec<usize> = (0..table.rows())
            .filter(|&row| time.is_none_or(|time| position(row, time) == 0) && has_value(row))
            .collect();
        let edges: Vec<usize> = axes.iter().copied().filter(|axis| varying.contains(axis)).collect();
        let cell = |&first: &usize| {
            let corner = |bits: usize| {
                first + edges.iter().enumerate().map(|(k, &axis)| (bits >> k & 1) * stride(axis)).sum::<usize>()
            };
            CORNERS[..1 << edges.len()]
                .iter()
                .map(|&bits| nodes.binary_search(&corner(bits)).ok())
                .collect::<Option<Vec<usize>>>()
        };
        let corners = nodes
            .iter()
            .filter(|&&row| edges.iter().all(|&axis| position(row, axis) + 1 < count(axis)))
            .filter_map(cell)
            .flatten()
            .collect();
        let steps = match time {
            Some(time) => (0..count(time))
                .map(|k| (Some(ticks[time][k]), nodes.iter().map(|row| row + k * stride(time)).collect()))
                .collect(),
            None => vec![(None, nodes)],
        };
        Mesh { table, axes, steps, dimension: edges.len(), corners }
    }

    fn cells(&self) -> usize {
        self.corners.len() >> self.dimension
    }

    fn points(&self) -> impl Iterator<Item = f64> {
        self.steps[0].1.iter().flat_map(move |&row| {
            (0..3).map(move |k| self.axes.get(k).map_or(0.0, |&axis| self.table.columns[axis][row]))
        })
    }

    /// Each column that is no axis, at each step: its name, such as `u` or `u@0.5`, and its values.
    fn arrays(&self) -> impl Iterator<Item = (String, Vec<f64>)> {
        let Table { headers, columns, roles, .. } = self.table;
        let is_shown = move |k: &usize| {
            !self.axes.contains(k)
                && !headers[..*k].contains(&headers[*k])
                && (self.dimension == 0 || *k >= roles.len())
        };
        (0..columns.len()).filter(is_shown).flat_map(move |k| {
            let name =
                move |time: &Option<f64>| time.map_or(headers[k].clone(), |time| format!("{}@{time:?}", headers[k]));
            self.steps.iter().map(move |(time, rows)| (name(time), rows.iter().map(|&row| columns[k][row]).collect()))
        })
    }

    pub fn write_xml(&self, out: &mut impl Write) -> io::Result<()> {
        let array = |attributes: &str, bytes: Vec<u8>| {
            let data = base64::engine::general_purpose::STANDARD
                .encode([&(bytes.len() as u64).to_le_bytes()[..], &bytes].concat());
            format!("<DataArray {attributes} format=\"binary\">{data}</DataArray>")
        };
        let integers = |name: &str, values: &mut dyn Iterator<Item = usize>| {
            array(
                &format!("type=\"Int64\" Name=\"{name}\""),
                values.flat_map(|value| (value as i64).to_le_bytes()).collect(),
            )
        };
        writeln!(
            out,
            "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">"
        )?;
        writeln!(
            out,
            "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<PointData>",
            self.steps[0].1.len(),
            self.cells()
        )?;
        for (name, values) in self.arrays() {
            let name = quick_xml::escape::escape(name);
            let attributes = format!("type=\"Float64\" Name=\"{name}\"");
            writeln!(out, "{}", array(&attributes, values.into_iter().flat_map(f64::to_le_bytes).collect()))?;
        }
        let points =
            array("type=\"Float64\" NumberOfComponents=\"3\"", self.points().flat_map(f64::to_le_bytes).collect());
        writeln!(
            out,
            "</PointData>\n<Points>{points}</Points>\n<Cells>{}",
            integers("connectivity", &mut self.corners.iter().copied())
        )?;
        writeln!(out, "{}", integers("offsets", &mut (1..=self.cells()).map(|cell| cell << self.dimension)))?;
        writeln!(out, "{}", array("type=\"UInt8\" Name=\"types\"", vec![CELL_TYPES[self.dimension]; self.cells()]))?;
        writeln!(out, "</Cells>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>")
    }

    pub fn write_legacy(&self, out: &mut impl Write) -> io::Result<()> {
        let (points, cells, corners) = (self.steps[0].1.len(), self.cells(), 1 << self.dimension);
        writeln!(out, "# vtk DataFile Version 3.0\njetpde\nBINARY\nDATASET UNSTRUCTURED_GRID\nPOINTS {points} double")?;
        self.points().try_for_each(|x| out.write_all(&x.to_be_bytes()))?;
        writeln!(out, "\nCELLS {cells} {}", cells * (corners + 1))?;
        let mut integers =
            self.corners.chunks(corners).flat_map(|cell| [corners].into_iter().chain(cell.iter().copied()));
        integers.try_for_each(|value| out.write_all(&(value as i32).to_be_bytes()))?;
        writeln!(out, "\nCELL_TYPES {cells}")?;
        out.write_all(&i32::from(CELL_TYPES[self.dimension]).to_be_bytes().repeat(cells))?;
        writeln!(out, "\nPOINT_DATA {points}\nFIELD values {}", self.arrays().count())?;
        for (name, values) in self.arrays() {
            writeln!(out, "{} 1 {points} double", name.replace(char::is_whitespace, "%20"))?;
            values.iter().try_for_each(|value| out.write_all(&value.to_be_bytes()))?;
            writeln!(out)?;
        }
        Ok(())
    }
}
