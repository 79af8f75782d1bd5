//! Tables as text. The first lines show the separator, and the rest are read as a stream.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::table::heading::commonest;
use super::table::{HEAD, Row, Table};
use super::{SUPPORTED, comsol};
use crate::array::Array;
use crate::cells::number::{Class, Evidence, class};
use crate::cells::time::is_time;
use crate::error::{Error, Result};

/// In the order that settles a tie. A space stands for any run of spaces and tabs.
const SEPARATORS: [char; 5] = ['\t', ';', '|', ',', ' '];
/// Cells that a spreadsheet writes, and that start no remark.
const SHEET_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];
/// The most bytes in a row, and about the most in the first rows together.
const MAX_ROW: usize = 4 << 20;

/// The lines that are not blank, whatever ends them.
struct Lines<R> {
    reader: R,
    number: u64,
    /// Whether the last line ended in a carriage return, which a line feed may still belong to.
    after_return: bool,
}

impl<R: BufRead> Lines<R> {
    /// Adds the next line to `text`. False at the end of the file.
    fn append(&mut self, text: &mut String) -> Result<bool> {
        let mut bytes = std::mem::take(text).into_bytes();
        let (start, mut ended) = (bytes.len(), false);
        while !ended {
            let buffer = self.reader.fill_buf().map_err(Error::damaged)?;
            let Some(&first) = buffer.first() else { break };
            let skip = usize::from(std::mem::take(&mut self.after_return) && first == b'\n');
            let length = buffer[skip..].iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let end = length.map_or(buffer.len(), |length| skip + length);
            bytes.extend_from_slice(&buffer[skip..end]);
            (ended, self.after_return) = (length.is_some(), buffer.get(end) == Some(&b'\r'));
            self.reader.consume(end + usize::from(ended));
            if bytes.len() > MAX_ROW {
                let message = format!(
                    "line {} is past the limit of {MAX_ROW} bytes, or in a quote that is never closed",
                    self.number + 1
                );
                return Err(Error::new(message).help(SUPPORTED));
            }
        }
        if bytes.contains(&0) {
            return Err(Error::new("the file is neither text nor in a known format").help(SUPPORTED));
        }
        self.number += 1;
        let found = ended || bytes.len() > start;
        *text = String::from_utf8(bytes).map_err(Error::damaged)?;
        Ok(found)
    }

    /// Puts the next row into `text`, and returns its line. A quoted cell may hold line ends.
    fn next(&mut self, text: &mut String) -> Result<Option<u64>> {
        text.clear();
        while text.trim_matches(|c: char| c.is_whitespace() || c == '\x1a').is_empty() {
            text.clear();
            if !self.append(text)? {
                return Ok(None);
            }
        }
        let line = self.number;
        let opens = |text: &str| {
            let before = text.split('"').next().unwrap_or_default();
            text.contains('"') && remark(text).is_none() && (before.is_empty() || before.ends_with(SEPARATORS))
        };
        let mut quotes = if opens(text) { text.matches('"').count() } else { 0 };
        while quotes % 2 == 1 {
            text.push('\n');
            let start = text.len();
            if !self.append(text)? {
                return Err(Error::new(format!("line {line} opens a quote that is never closed")));
            }
            quotes += text[start..].matches('"').count();
        }
        Ok(Some(line))
    }
}

/// The text of a line that is marked as a remark.
fn remark(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let is_marked = (line.starts_with(['#', '%', '!']) && !SHEET_ERRORS.iter().any(|error| line.starts_with(error)))
        || line.starts_with("//");
    is_marked.then(|| line.trim_start_matches(['#', '%', '!', '/']))
}

/// Whether a line that is marked as a remark is rather a row whose first cell is a label: a numbered sample such as `#1,0.5`, or a well such
/// as `#A1,0.5` in a table whose first column `has_labels`.
fn is_labelled(line: &str, has_labels: bool) -> bool {
    let Some((label, rest)) = line.trim_start().strip_prefix('#').and_then(|line| line.split_once([',', ';', '\t']))
    else {
        return false;
    };
    let is_well = has_labels && label.starts_with(char::is_alphabetic) && !label.contains(' ');
    label.parse::<u64>().is_ok()
        || (is_well && rest.split([',', ';', '\t']).any(|cell| class(cell.trim()) == Class::Number))
}

/// Trimmed cells, without their quotes.
fn split(line: &str, separator: char) -> Vec<Cow<'_, str>> {
    let is_gap = |c: char| c == separator || (separator == ' ' && c == '\t');
    let is_padding = |c: char| c.is_whitespace() && (separator == ' ' || c != separator);
    // A remark may follow a number.
    let is_remarked = |(row, _): &(&str, &str)| {
        !line.contains('"')
            && row.trim_end().rsplit(is_gap).next().is_some_and(|cell| class(cell.trim()) == Class::Number)
    };
    let (mut cells, mut rest) = (Vec::new(), line.split_once(" # ").filter(is_remarked).map_or(line, |(row, _)| row));
    rest = rest.trim_end_matches(is_padding);
    loop {
        rest = rest.trim_start_matches(is_padding);
        // A quoted cell ends at the first separator after an even number of quotes.
        let (is_quoted, mut open) = (rest.starts_with('"'), false);
        let ends = |c: char| {
            open ^= is_quoted && c == '"';
            !open && is_gap(c)
        };
        let (cell, after) = rest.split_once(ends).map_or((rest, None), |(cell, after)| (cell, Some(after)));
        let cell = cell.trim();
        cells.push(match cell.trim_start_matches('=').strip_prefix('"').and_then(|cell| cell.strip_suffix('"')) {
            Some(inside) => inside.trim().replace("\"\"", "\"").into(),
            None => cell.into(),
        });
        let Some(after) = after else { return cells };
        rest = after;
    }
}

/// The separator that gives the last lines most numbers and fewest other cells, and the usual number of cells that it gives.
fn separator(lines: &[&str]) -> (char, usize) {
    let judge = |separator: char| {
        let rows: Vec<Vec<Cow<str>>> = lines.iter().rev().take(40).map(|line| split(line, separator)).collect();
        // A date and its time count once, whether they are one cell or two.
        let numbers = |row: &[Cow<str>]| {
            let times = row.iter().filter(|cell| is_time(cell)).count();
            row.iter().filter(|cell| class(cell) == Class::Number).count() - times.saturating_sub(1)
        };
        let garbled = |row: &[Cow<str>]| row.iter().filter(|cell| class(cell) == Class::Garbled).count();
        let width = commonest(rows.iter().filter(|row| numbers(row) > 0).map(Vec::len));
        // Cells that hold a rarer separator were cut in the wrong place.
        let miscut = |row: &[Cow<str>]| {
            row.iter().any(|cell| {
                separator != ';' && separator != '\t' && cell.contains([';', '\t']) && class(cell) == Class::Garbled
            })
        };
        let score = |row: &Vec<Cow<str>>| match row.len() == width && !miscut(row) {
            true if width > 1 => 2 + 2 * numbers(row) - garbled(row).min(2 * numbers(row)),
            true => 1,
            false => 0,
        };
        (rows.iter().map(score).sum::<usize>(), separator, width)
    };
    let (_, separator, width) =
        SEPARATORS.into_iter().rev().map(judge).max_by_key(|judged| judged.0).expect("there are separators");
    // Below a header of one name, `1,5` is one number. Several words are one name only if they give a unit.
    let is_single = |first: &&str| {
        split(first, ',').len() == 1
            && class(first.trim()) == Class::Word
            && (!first.trim().contains(' ') || first.trim().ends_with([')', ']']) || first.contains(" in "))
    };
    if separator == ','
        && lines.first().is_some_and(is_single)
        && lines[1..].iter().all(|line| class(line.trim()) == Class::Number)
    {
        return (';', 1);
    }
    (separator, width)
}

/// The `width` names in a header between spaces, where a name may hold spaces itself, as in `t (s)` or `u @ t=0`.
fn spaced_names(line: &str, width: usize) -> Option<Vec<String>> {
    let apart = line.split('\t').flat_map(|part| part.split("  ")).map(str::trim).filter(|name| !name.is_empty());
    let mut joined: Vec<String> = Vec::new();
    for word in line.split_whitespace() {
        match joined.last_mut() {
            Some(last) if word.starts_with(['(', '[', '@', '=']) || last.ends_with(['@', ',', '=']) => {
                *last += &format!(" {word}")
            }
            _ => joined.push(word.into()),
        }
    }
    let listed = line.split(',').map(|name| name.trim().to_owned()).collect();
    [apart.map(String::from).collect(), joined, listed].into_iter().find(|names: &Vec<String>| names.len() == width)
}

pub(super) fn read(reader: impl Read) -> Result<Vec<Array>> {
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build(reader);
    let mut lines = Lines { reader: BufReader::with_capacity(1 << 16, decoder), number: 0, after_return: false };
    let (mut text, mut head, mut size, mut plain) = (String::new(), Vec::new(), 0, 0);
    while plain < HEAD
        && (size < MAX_ROW || plain < 20)
        && let Some(line) = lines.next(&mut text)?
    {
        (size, plain) = (size + text.len(), plain + usize::from(remark(&text).is_none() || is_labelled(&text, true)));
        if plain == 0 && comsol::opens(&text) {
            let rest = std::iter::from_fn(|| {
                let mut text = String::new();
                lines.next(&mut text).transpose().map(|line| Ok((line?, text)))
            });
            return comsol::read([Ok((line, text))].into_iter().chain(rest));
        }
        // Only the last remarks above a row can be its header.
        if head.len() >= 2 * HEAD && remark(&text).is_some() && plain == 0 {
            head.drain(..HEAD);
        }
        head.push((line, text.clone()));
    }

    let starts_as_number =
        |text: &str| text.trim_start_matches([' ', '"', '+', '-', '.']).starts_with(|c: char| c.is_ascii_digit());
    let has_labels = !head.iter().any(|(_, text)| starts_as_number(text));
    let is_remark = |text: &str| remark(text).is_some() && !is_labelled(text, has_labels);
    let plain: Vec<&str> = head.iter().map(|(_, text)| text.as_str()).filter(|text| !is_remark(text)).collect();
    let (separator, width) = separator(&plain);
    let row = |(line, whole): &(u64, String)| {
        let text = remark(whole).filter(|_| is_remark(whole)).unwrap_or(whole);
        let mut cells: Vec<String> = split(text, separator).into_iter().map(Cow::into_owned).collect();
        if cells.len() != width && (is_remark(whole) || (separator == ' ' && class(&cells[0]) == Class::Word)) {
            cells = spaced_names(text, width).unwrap_or(cells);
        }
        Row { line: *line, cells, remark: is_remark(whole) }
    };
    let rows: Vec<Row> = head.iter().map(row).filter(|row| row.cells.iter().any(|cell| !cell.is_empty())).collect();
    let evidence = if separator == ';' { Evidence::between_semicolons() } else { Evidence::default() };
    let mut table = Table::new(rows, separator == ' ', evidence)?;
    while let Some(line) = lines.next(&mut text)? {
        if !is_remark(&text) {
            table.push(line, &split(&text, separator))?;
        }
    }
    table.finish()
}
