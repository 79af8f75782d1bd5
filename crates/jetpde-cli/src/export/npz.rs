//! NumPy's NPZ. A grid is a vector for each coordinate and an array for each value; other points are a vector for each column.

use std::io::{self, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::Table;

pub fn write(table: &Table, writer: impl Write) -> io::Result<()> {
    let (mut archive, ticks) = (ZipWriter::new_stream(writer), table.ticks());
    let shape: Vec<usize> = ticks.as_ref().map_or(vec![table.rows()], |ticks| ticks.iter().map(Vec::len).collect());
    for (k, (name, column)) in table
        .headers
        .iter()
        .zip(&table.columns)
        .enumerate()
        .filter(|(k, (name, _))| !table.headers[..*k].contains(name))
    {
        let (values, shape) =
            ticks.as_ref().and_then(|ticks| ticks.get(k)).map_or((column, &shape[..]), |own| (own, &shape[k..=k]));
        let lengths: String = shape.iter().map(|length| format!("{length}, ")).collect();
        let dates = table.dates(k);
        let kind = dates.map_or("f8", |clock| if clock.unit.seconds() < 1.0 { "M8[ns]" } else { "M8[us]" });
        let bytes = |&value: &f64| {
            let Some(clock) = dates else { return value.to_le_bytes() };
            let since =
                clock.date(value).zip(jetpde::date("1970-01-01")).map(|(date, epoch)| date.duration_since(epoch));
            let ticks = since.map(|since| if kind == "M8[ns]" { since.as_nanos() } else { since.as_micros() });
            ticks.and_then(|ticks| i64::try_from(ticks).ok()).unwrap_or(i64::MIN).to_le_bytes()
        };
        let header = format!("{{'descr': '<{kind}', 'fortran_order': False, 'shape': ({lengths})}}");
        // Spaces and a line end bring the values to a multiple of 64 bytes.
        let length = (header.len() + 11).next_multiple_of(64) - 10;
        archive.start_file(
            format!("{name}.npy"),
            SimpleFileOptions::default().compression_method(CompressionMethod::Deflated).compression_level(Some(1)),
        )?;
        archive.write_all(
            &[
                b"\x93NUMPY\x01\x00",
                &(length as u16).to_le_bytes()[..],
                format!("{header:0$}\n", length - 1).as_bytes(),
            ]
            .concat(),
        )?;
        for chunk in values.chunks(1 << 13) {
            archive.write_all(&chunk.iter().flat_map(bytes).collect::<Vec<u8>>())?;
        }
    }
    // Where two axes are equally long, nothing else tells their order.
    if ticks.is_some() {
        archive.set_comment(format!("axes: {}", table.headers[..table.roles.len()].join(",")))?;
    }
    archive.finish()?;
    Ok(())
}
