//! Parquet tables.

use parquet::basic::{LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::Budget;
use crate::array::{Array, Values};
use crate::error::{Error, Result};

pub(super) fn read(bytes: Vec<u8>) -> Result<Vec<Array>> {
    // Runs of one value shrink to nothing, so the size of the file bounds nothing.
    let (file, mut budget) =
        (SerializedFileReader::new(bytes::Bytes::from(bytes)).map_err(Error::damaged)?, Budget::new(usize::MAX));
    let rows =
        file.metadata().row_groups().iter().map(|group| group.num_rows() as usize).fold(0, usize::saturating_add);
    let column = |(index, column): (usize, &std::sync::Arc<ColumnDescriptor>)| {
        budget.visit(0).and_then(|()| budget.spend(&[rows]))?;
        let name = column.path().string();
        let array =
            array(&file, index, column, &name).unwrap_or_else(|error| Array::unreadable(name, vec![rows], error));
        Ok(if array.shape == [rows] { array } else { Array::other(array.name, vec![rows], "lists or raw bytes") })
    };
    file.metadata().file_metadata().schema_descr().columns().iter().enumerate().map(column).collect()
}

fn array(file: &dyn FileReader, index: usize, column: &ColumnDescriptor, name: &str) -> parquet::errors::Result<Array> {
    let is_unsigned = matches!(column.logical_type_ref(), Some(LogicalType::Integer(own)) if !own.is_signed);
    let (mut integers, mut reals, mut texts): (Vec<Option<i64>>, Vec<_>, Vec<_>) = Default::default();
    for group in (0..file.num_row_groups()).filter(|_| column.max_rep_level() == 0) {
        let group = file.get_row_group(group)?;
        let (rows, full) = (group.metadata().num_rows() as usize, column.max_def_level());
        match group.get_column_reader(index)? {
            ColumnReader::BoolColumnReader(own) => integers.extend(cells(own, rows, full, i64::from)?),
            ColumnReader::Int32ColumnReader(own) => integers
                .extend(cells(own, rows, full, |k| if is_unsigned { i64::from(k as u32) } else { i64::from(k) })?),
            ColumnReader::Int64ColumnReader(own) if is_unsigned => {
                reals.extend(cells(own, rows, full, |k| k as u64 as f64)?)
            }
            ColumnReader::Int64ColumnReader(own) => integers.extend(cells(own, rows, full, |k| k)?),
            ColumnReader::FloatColumnReader(own) => reals.extend(cells(own, rows, full, f64::from)?),
            ColumnReader::DoubleColumnReader(own) => reals.extend(cells(own, rows, full, |value| value)?),
            ColumnReader::ByteArrayColumnReader(own) if column.type_precision() <= 0 => {
                texts.extend(cells(own, rows, full, |text| String::from_utf8_lossy(text.data()).into_owned())?)
            }
            _ => {}
        }
    }
    if !texts.is_empty() {
        return Ok(Array::from_texts(
            name,
            &[texts.len()],
            &texts.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>(),
        ));
    }
    let nanoseconds = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1000,
        TimeUnit::NANOS => 1,
    };
    let times = |tick: i64, are_dates: bool| Array::from_ticks(name, &[integers.len()], &integers, tick, are_dates);
    Ok(match column.logical_type_ref() {
        Some(LogicalType::Timestamp(own)) => times(nanoseconds(&own.unit), true),
        Some(LogicalType::Date) => times(86_400_000_000_000, true),
        Some(LogicalType::Time(own)) => Array { is_time_of_day: true, ..times(nanoseconds(&own.unit), false) },
        _ => {
            let divisor = 10f64.powi(column.type_scale().max(0));
            let values = integers.iter().map(|k| k.map(|k| k as f64 / divisor)).chain(reals);
            let values: Vec<f64> = values.map(|value| value.unwrap_or(f64::NAN)).collect();
            Array::new(name.into(), vec![values.len()], Values::Real(values))
        }
    })
}

/// A value or none for each row. One is stored where its level of definition is `full`.
fn cells<T: DataType, U>(
    mut reader: ColumnReaderImpl<T>,
    rows: usize,
    full: i16,
    convert: impl Fn(T::T) -> U,
) -> parquet::errors::Result<Vec<Option<U>>> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    let (rows, ..) = reader.read_records(rows, Some(&mut levels), None, &mut values)?;
    let mut values = values.into_iter().map(convert);
    Ok((0..rows).map(|row| if full == 0 || levels.get(row) == Some(&full) { values.next() } else { None }).collect())
}
