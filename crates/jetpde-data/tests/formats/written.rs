//! The files that `files/make.py` writes, whole and damaged.

use std::path::Path;

use jetpde_data::{DataFile, Grid, Operand, Part, Purpose, Source};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{complaint, dates, part, values};

const FILES: [&str; 17] = [
    "groups.h5",
    "cells.mat",
    "classic.nc",
    "modern.nc",
    "titled.xlsx",
    "arrays.npz",
    "u.npy",
    "struct.mat",
    "merged.xlsx",
    "merged.ods",
    "formulas.xlsx",
    "frame.parquet",
    "frame.h5",
    "frame.csv.gz",
    "dated.npz",
    "dated.nc",
    "scales.h5",
];
const U: [f64; 4] = [10.25, 10.5, 20.25, 20.5];

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)).unwrap()
}

fn file(name: &str) -> DataFile {
    DataFile::parse(name, &bytes(name)).unwrap()
}

#[test]
fn a_field_is_found_in_a_group_a_struct_or_a_sheet() {
    for name in ["groups.h5", "titled.xlsx", "arrays.npz", "u.npy", "struct.mat"] {
        assert_eq!(values(&file(name), "u"), U, "{name}");
    }
    assert_eq!(values(&file("titled.xlsx"), "x"), [1.0, 1.0, 2.0, 2.0]);
}

#[test]
fn hdf5_has_numbers_of_any_type_and_loads_no_huge_array() {
    let file = file("groups.h5");
    assert_eq!(["run.x", "t", "log.level"].map(|name| values(&file, name)), [[1.0, 2.0], [0.25, 0.5], [2.5, 4.5]]);
    assert_eq!(part(&file, "psi", Part::Imaginary), U);
    assert!(complaint(&file, "huge").contains("limit") && complaint(&file, "note").contains("text"));
}

#[test]
fn mat_7_3_keeps_matlabs_order_of_axes() {
    let file = file("cells.mat");
    assert_eq!((values(&file, "runs{1}"), values(&file, "grid.x")), (U.to_vec(), vec![1.0, 2.0]));
}

#[test]
fn netcdf_is_unpacked_masked_and_matched_by_its_dimensions() {
    for name in ["classic.nc", "modern.nc"] {
        let file = file(name);
        let operand = |name: &str| Operand {
            label: name.into(),
            coordinates: if name.len() == 1 && name != "u" { vec![name.into()] } else { Vec::new() },
            source: Source::Values(file.find(name, &[]).unwrap().unwrap().numbers(Part::Whole).unwrap()),
        };
        let grid = Grid::new(&file, ["x", "t", "u", "unwritten"].map(operand).into(), None).unwrap();
        let columns = format!("{:?}", [0, 1, 2, 3].map(|k| grid.column(k)));
        assert_eq!(
            columns, "[[1.0, 2.0, 1.0, 2.0], [0.25, 0.25, 0.5, 0.5], [10.25, 20.25, 10.5, NaN], [1.0, NaN, NaN, NaN]]",
            "{name}"
        );
    }
}

#[test]
fn dates_come_through_every_format() {
    for name in ["merged.xlsx", "merged.ods", "frame.parquet", "frame.h5", "frame.csv.gz", "dated.npz", "dated.nc"] {
        let file = file(name);
        assert_eq!(dates(&file, "time")[..2], ["2021-03-31 23:30", "2021-04-01 00:30"], "{name}");
        assert_eq!(values(&file, "u"), U, "{name}");
        assert!(name == "dated.nc" || values(&file, "x") == [1.0, 1.0, 2.0, 2.0], "{name}");
    }
    assert_eq!(file("frame.parquet").find("well", &[]).unwrap().unwrap().labels(), ["A1", "B1"]);
}

#[test]
fn the_first_bytes_give_the_format() {
    for name in FILES {
        let shapes = |file: DataFile| file.arrays().iter().map(|array| array.shape().to_vec()).collect::<Vec<_>>();
        assert_eq!(shapes(DataFile::parse("export.csv", &bytes(name)).unwrap()), shapes(file(name)), "{name}");
    }
    assert_eq!(values(&DataFile::parse("logger.xls", b"t\tu\n0\t1\n").unwrap(), "u"), [1.0]);
}

#[test]
fn a_files_structure_says_what_its_arrays_are() {
    let purposes =
        |file: &DataFile, names: [&str; 3]| names.map(|name| file.find(name, &[]).unwrap().expect(name).purpose());
    let (netcdf, hdf5) = (file("dated.nc"), file("scales.h5"));
    assert_eq!(purposes(&netcdf, ["x", "z", "bounds"]), [Purpose::Coordinate, Purpose::Field, Purpose::Auxiliary]);
    assert!(complaint(&netcdf, "other").contains("cannot be read") && netcdf.find("ends", &[]).unwrap().is_none());
    assert_eq!(purposes(&hdf5, ["depth", "u", "ones"]), [Purpose::Coordinate, Purpose::Field, Purpose::Unknown]);
    assert!(complaint(&hdf5, "virtual").contains("cannot be opened"));
    assert_eq!(hdf5.find("u", &[]).unwrap().unwrap().axes(), ["depth", "when"]);
    assert_eq!((values(&hdf5, "ones"), values(&hdf5, "counts")), (vec![1.0; 500], vec![-5.0, 7.0]));
}

#[test]
fn a_workbook_loses_its_totals_and_notes_and_invents_no_values() {
    let file = file("formulas.xlsx");
    assert_eq!(values(&file, "u"), [0.0, 1.0, 4.0, 9.0]);
    assert!(complaint(&file, "v").contains("line 2, column 3 (`v`) is a formula with no stored value"));
}

#[test]
fn a_file_that_is_cut_short_loses_nothing_unnoticed() {
    for name in FILES {
        let whole = bytes(name);
        for length in [0, 7, whole.len() / 2, whole.len() - 9] {
            let Ok(cut) = DataFile::parse(name, &whole[..length]) else { continue };
            let intact = file(name);
            assert_eq!(cut.arrays().len(), intact.arrays().len(), "{length} bytes of {name}");
            for own in cut.arrays() {
                let intact = intact.find(own.name(), &[]).unwrap().expect(name);
                assert!(
                    own.fault().is_some() || format!("{own:?}") == format!("{intact:?}"),
                    "{length} bytes of {name}"
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 3000, ..Default::default() })]

    #[test]
    fn damage_gives_an_error_or_arrays_that_fill_their_shapes(name in prop::sample::select(&FILES), edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6)) {
        let mut bytes = bytes(name);
        edits.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        match DataFile::parse(name, &bytes) {
            Err(error) => prop_assert!(error.message.contains(name)),
            Ok(file) => {
                for tensor in file.arrays().iter().filter_map(|array| array.numbers(Part::Real).ok()) {
                    prop_assert_eq!(tensor.values().len(), tensor.shape().iter().product::<usize>());
                }
            }
        }
    }
}
