use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use jetpde_data::{DataFile, Part};

use crate::{complaint, doubles, names, part, refusal, values};

fn element(kind: u32, content: &[u8]) -> Vec<u8> {
    let size = content.len() as u32;
    let tag = if (1..=4).contains(&size) { vec![size << 16 | kind] } else { vec![kind, size] };
    let mut bytes = [&words(&tag), content].concat();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn variable(name: &str, flags: u32, shape: &[u32], parts: &[Vec<u8>]) -> Vec<u8> {
    let head = [element(6, &words(&[flags, 0])), element(5, &words(shape)), element(1, name.as_bytes())];
    element(14, &[head.concat(), parts.concat()].concat())
}

fn row(name: &str, values: &[f64]) -> Vec<u8> {
    variable(name, 6, &[1, values.len() as u32], &[element(9, &doubles(values))])
}

fn compressed(variable: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(variable).unwrap();
    let content = encoder.finish().unwrap();
    [words(&[15, content.len() as u32]), content].concat()
}

fn mat(variables: &[Vec<u8>]) -> Vec<u8> {
    [&[b' '; 124][..], b"\x00\x01IM", &variables.concat()].concat()
}

fn read(variables: &[Vec<u8>]) -> DataFile {
    DataFile::parse("a.mat", &mat(variables)).unwrap()
}

#[test]
fn matrices_are_column_major_and_may_be_narrowed_compressed_or_complex() {
    let file = read(&[
        compressed(&variable("u", 6, &[2, 3], &[element(2, &[1, 4, 2, 5, 3, 6])])),
        variable("z", 0x806, &[1, 1], &[element(3, &(-3i16).to_le_bytes()), element(7, &0.5f32.to_le_bytes())]),
    ]);
    assert_eq!(values(&file, "u"), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!((part(&file, "z", Part::Real), part(&file, "z", Part::Imaginary)), (vec![-3.0], vec![0.5]));
}

#[test]
fn big_endian_files_are_read() {
    let tags = [14u32, 56, 6, 8, 6, 0, 5, 8, 1, 1, 1 << 16 | 1, u32::from(b'u') << 24, 9, 8].map(u32::to_be_bytes);
    let bytes = [&[b' '; 124][..], b"\x01\x00MI", &tags.concat(), &2.5f64.to_be_bytes()].concat();
    assert_eq!(values(&DataFile::parse("a.mat", &bytes).unwrap(), "u"), [2.5]);
}

#[test]
fn nothing_vanishes_from_structs_and_cells() {
    let fields = |names: &[u8]| [element(5, &words(&[4])), element(1, names)].concat();
    let text = variable("", 4, &[1, 1], &[element(16, b"s")]);
    let file = read(&[
        variable("run", 2, &[1, 1], &[fields(b"t\0\0\0tag\0"), row("", &[0.0, 1.0]), text]),
        variable("runs", 2, &[1, 2], &[fields(b"u\0\0\0"), row("", &[2.0]), row("", &[3.0])]),
        variable("c", 1, &[2, 1], &[element(14, &[]), row("", &[4.0])]),
        variable("none", 1, &[0, 0], &[]),
        variable("s", 5, &[9, 9], &[]),
    ]);
    assert_eq!(names(&file), ["run.t", "run.tag", "runs(1).u", "runs(2).u", "c{1}", "c{2}", "none", "s"]);
    assert_eq!(["run.t", "runs(2).u", "c{2}"].map(|name| values(&file, name)).concat(), [0.0, 1.0, 3.0, 4.0]);
    for (name, kind) in [("run.tag", "text"), ("c{1}", "empty"), ("none", "empty"), ("s", "sparse")] {
        assert!(complaint(&file, name).contains(kind), "{name}");
    }
}

#[test]
fn a_file_that_is_cut_inside_a_variable_is_refused() {
    for variable in [row("u", &[1.0, 2.0]), compressed(&row("u", &[1.0, 2.0]))] {
        let bytes = mat(&[variable]);
        for end in (0..bytes.len()).filter(|&end| end != 128) {
            // Before the end of its signature, it is no such file.
            assert!(refusal("cut.mat", &bytes[..end]).contains("cut short") || end < 128, "at {end}");
        }
    }
}

#[test]
fn files_past_the_limits_are_refused() {
    let claim = |class, shape: &[u32]| refusal("a.mat", mat(&[variable("u", class, shape, &[element(2, &[1])])]));
    assert!(claim(6, &[1 << 30, 1 << 30]).contains("limit"));
    assert!(claim(6, &[1 << 14, 1 << 14]).contains("more values than the file can hold"));
    assert!(claim(6, &[3, 3]).contains("damaged"));
    assert!(claim(1, &[1 << 14, 1 << 14]).contains("damaged"));
    let nested = (0..40).fold(row("", &[1.0]), |inner, _| variable("c", 1, &[1, 1], &[inner]));
    assert!(refusal("a.mat", mat(&[nested])).contains("nested"));
}
