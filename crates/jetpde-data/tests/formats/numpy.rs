use std::io::{Cursor, Write};

use jetpde_data::{DataFile, Part};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{complaint, doubles, names, part, refusal, values};

fn npy(types: &str, fortran: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {types}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
}

fn npz(method: CompressionMethod, members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(format!("{name}.npy"), SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn read(bytes: Vec<u8>) -> DataFile {
    DataFile::parse("run/u.npy", &bytes).unwrap()
}

#[test]
fn numbers_of_every_type_and_byte_order() {
    for (types, bytes, expected) in [
        ("'>f8'", (-1.5f64).to_be_bytes().to_vec(), -1.5),
        ("'<f4'", 0.25f32.to_le_bytes().to_vec(), 0.25),
        ("'>i2'", (-300i16).to_be_bytes().to_vec(), -300.0),
        ("'<i8'", (-7i64).to_le_bytes().to_vec(), -7.0),
        ("'|u1'", vec![200], 200.0),
        ("'|b1'", vec![1], 1.0),
        ("'<c16'", doubles(&[2.0, 1e-9]), 2.0),
    ] {
        assert_eq!(values(&read(npy(types, "False", "()", &bytes)), "u"), [expected], "{types}");
    }
}

#[test]
fn fortran_order_is_the_same_array() {
    let file = read(npy("'<f8'", "True", "(2, 3, 2)", &doubles(&[0., 6., 2., 8., 4., 10., 1., 7., 3., 9., 5., 11.])));
    assert_eq!(values(&file, "u"), (0..12).map(f64::from).collect::<Vec<_>>());
}

#[test]
fn a_complex_array_needs_a_part() {
    let file = read(npy("'<c16'", "False", "(2,)", &doubles(&[3.0, 4.0, 0.0, -2.0])));
    assert!(complaint(&file, "u").contains("complex"));
    assert_eq!(part(&file, "u", Part::Real), [3.0, 0.0]);
    assert_eq!(part(&file, "u", Part::Imaginary), [4.0, -2.0]);
    assert_eq!(part(&file, "u", Part::Modulus), [5.0, 2.0]);
}

#[test]
fn a_structured_array_is_a_table() {
    let rows = [&doubles(&[0.5])[..], b"a\0\0\0", &[7], &doubles(&[1.5]), b"b\0\0\0", &[9]].concat();
    let file = read(npy("[('t', '<f8'), ('tag', '<U1'), ('n', '|u1')]", "False", "(2,)", &rows));
    assert_eq!((values(&file, "t"), values(&file, "n")), (vec![0.5, 1.5], vec![7.0, 9.0]));
    assert!(complaint(&file, "tag").contains("text"));
}

#[test]
fn slices_follow_numpy() {
    let file = read(npy("'|u1'", "False", "(3, 4)", &Vec::from_iter(0..12)));
    let u = file.arrays()[0].numbers(Part::Whole).unwrap();
    assert_eq!(u.slice(":, 1").unwrap().values(), [1.0, 5.0, 9.0]);
    assert_eq!(u.slice("-1").unwrap().values(), [8.0, 9.0, 10.0, 11.0]);
    assert_eq!(u.slice("::2, 1:-1").unwrap().values(), [1.0, 2.0, 9.0, 10.0]);
    assert_eq!(u.slice("0:1").unwrap().slice("2:99").unwrap().values(), [2.0, 3.0]);
    assert_eq!(file.column(4, Part::Whole).unwrap().values(), [3.0, 7.0, 11.0]);
    for subscripts in ["3", "-4", "0, 0, 0", "2:1", "::0", "a", ""] {
        assert!(u.slice(subscripts).is_err(), "{subscripts}");
    }
}

#[test]
fn pickles_are_refused_but_leave_the_rest_of_an_archive_usable() {
    let pickle = npy("'|O'", "False", "()", b"\x80\x04N.");
    assert!(refusal("object.npy", &pickle).contains("pickle"));
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        let bytes = npz(method, &[("t", npy("'|u1'", "False", "(2,)", &[1, 2])), ("notes", pickle.clone())]);
        let file = DataFile::parse("a.npz", &bytes).unwrap();
        assert_eq!((names(&file), values(&file, "t")), (vec!["t", "notes"], vec![1.0, 2.0]));
        assert!(complaint(&file, "notes").contains("pickle"));
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let single = npy("'<f8'", "False", "(2,)", &doubles(&[1.0, 2.0]));
    for (name, bytes) in [("a.npz", npz(CompressionMethod::Deflated, &[("u", single.clone())])), ("a.npy", single)] {
        for end in 0..bytes.len() {
            // Before the end of its signature, it is no such file.
            assert!(refusal(name, &bytes[..end]).contains("cut short") || end < 6, "{name} at {end}");
        }
    }
}

#[test]
fn a_header_cannot_claim_memory() {
    assert!(refusal("a.npy", npy("'<f8'", "False", "(99999999999, 99999999999)", &[])).contains("limit"));
    assert!(refusal("a.npy", npy("'|S4000000000'", "False", "(200000000,)", &[])).contains("missing"));
}
