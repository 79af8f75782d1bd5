//! Each format against small files: built here byte by byte, or by the libraries that users write them with.

mod mat;
mod numpy;
mod text;
mod times;
mod written;

use jetpde_data::{DataFile, Part};

fn table(text: &str) -> DataFile {
    DataFile::parse("a.csv", text.as_bytes()).unwrap()
}

fn dates(file: &DataFile, name: &str) -> Vec<String> {
    let clock = file.find(name, &[]).unwrap().expect(name).timing().expect(name).clock;
    values(file, name).into_iter().map(|time| clock.spell(time).expect(name)).collect()
}

fn names(file: &DataFile) -> Vec<&str> {
    file.arrays().iter().map(|array| array.name()).collect()
}

fn part(file: &DataFile, name: &str, part: Part) -> Vec<f64> {
    file.find(name, &[]).unwrap().expect(name).numbers(part).unwrap().values().to_vec()
}

fn values(file: &DataFile, name: &str) -> Vec<f64> {
    part(file, name, Part::Whole)
}

/// The message for one who uses this array.
fn complaint(file: &DataFile, name: &str) -> String {
    file.find(name, &[]).unwrap().expect(name).numbers(Part::Whole).unwrap_err().message
}

/// The message for a file that cannot be read, which must name it.
fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let message = DataFile::parse(name, bytes.as_ref()).unwrap_err().message;
    assert!(message.contains(name), "{message}");
    message
}

fn doubles(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
