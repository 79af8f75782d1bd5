use std::io::{Cursor, Write};

use super::*;

const X: [f64; 3] = [1.0, 2.0, 3.0];
const T: [f64; 2] = [0.25, 0.5];

fn table(text: &str) -> DataFile {
    DataFile::parse("a.csv", text.as_bytes()).unwrap()
}

/// An NPZ file. An array with twice the values of its shape is complex.
fn arrays(arrays: &[(&str, &[usize], &[f64])]) -> DataFile {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, shape, values) in arrays {
        let kind = if values.len() == shape.iter().product::<usize>() { "f8" } else { "c16" };
        let shape: String = shape.iter().map(|length| format!("{length}, ")).collect();
        let header = format!("{{'descr': '<{kind}', 'fortran_order': False, 'shape': ({shape})}}");
        let values: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        writer.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        writer
            .write_all(&[b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &values].concat())
            .unwrap();
    }
    DataFile::parse("a.npz", &writer.finish().unwrap().into_inner()).unwrap()
}

/// Asks for `NAME` or `NAME = MAPPING`. The coordinates are t, x and y.
fn ask(file: &DataFile, asked: &[&str], axes: &[&str]) -> Result<Vec<Vec<f64>>, Error> {
    let wanted = |text: &&str| {
        let (name, mapping) = text.split_once(" = ").map_or((*text, None), |(name, to)| (name, Some(to.into())));
        let kind = match name {
            "t" => Kind::Time(None),
            "x" | "y" => Kind::Coordinate,
            _ => Kind::Measured,
        };
        Wanted { name: name.into(), mapping, required: true, kind }
    };
    let wanted: Vec<Wanted> = asked.iter().map(wanted).collect();
    let declared: Vec<String> = wanted.iter().map(|wanted| wanted.name.clone()).collect();
    let axes: Vec<String> = axes.iter().map(|axis| axis.to_string()).collect();
    let columns = select(file, &wanted, (!axes.is_empty()).then_some(&axes), &declared)?;
    Ok(columns.into_iter().flatten().map(|column| column.values).collect())
}

fn numbers(columns: Vec<Option<Column>>) -> Vec<Option<Vec<f64>>> {
    columns.into_iter().map(|column| Some(column?.values)).collect()
}

fn refusal(file: &DataFile, asked: &[&str], axes: &[&str]) -> String {
    let message = ask(file, asked, axes).unwrap_err().message;
    assert!(message.starts_with(file.name()), "{message}");
    message
}

/// `f(a, b)` with `b` running fastest.
fn outer(a: &[f64], b: &[f64], f: fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().flat_map(|&a| b.iter().map(move |&b| f(a, b))).collect()
}

/// The columns are x, t and u = 10 x + t.
fn assert_law(columns: &[Vec<f64>], rows: usize) {
    let expected: Vec<f64> = columns[0].iter().zip(&columns[1]).map(|(x, t)| 10.0 * x + t).collect();
    assert_eq!((&columns[2], expected.len()), (&expected, rows));
}

#[test]
fn every_layout_of_a_grid_gives_the_same_rows() {
    let (u, turned) = (outer(&X, &T, |x, t| 10.0 * x + t), outer(&T, &X, |t, x| 10.0 * x + t));
    let (mesh_x, mesh_t) = (outer(&X, &T, |x, _| x), outer(&X, &T, |_, t| t));
    for file in [
        arrays(&[("x", &[3], &X), ("t", &[2], &T), ("u", &[3, 2], &u)]),
        arrays(&[("x", &[3, 1], &X), ("t", &[1, 2], &T), ("u", &[2, 3], &turned)]),
        arrays(&[("x", &[1, 3], &X), ("t", &[2, 1], &T), ("u", &[3, 1, 2], &u)]),
        arrays(&[("x", &[3, 2], &mesh_x), ("t", &[3, 2], &mesh_t), ("u", &[3, 2], &u)]),
        arrays(&[("x", &[3, 2], &mesh_x), ("t", &[3, 2], &mesh_t), ("u", &[2, 3], &turned)]),
        arrays(&[("x", &[6], &mesh_x), ("t", &[6, 1], &mesh_t), ("u", &[1, 6], &u)]),
    ] {
        assert_law(&ask(&file, &["x", "t", "u"], &[]).unwrap(), 6);
        assert_eq!(ask(&file, &["x", "t"], &[]).unwrap(), [mesh_x.clone(), mesh_t.clone()]);
    }
}

#[test]
fn a_square_array_needs_axes() {
    let t = [0.0, 0.25, 0.5];
    let file = arrays(&[("x", &[3], &X), ("time", &[3], &t), ("u", &[3, 3], &outer(&t, &X, |t, x| 10.0 * x + t))]);
    let asked = ["x", "t = time", "u"];
    assert!(refusal(&file, &asked, &[]).contains("`axes` is needed"));
    assert!(refusal(&file, &asked[..2], &[]).contains("`axes` is needed"));
    assert_law(&ask(&file, &asked, &["t", "x"]).unwrap(), 9);
    assert_law(&ask(&file, &asked, &["time", "x"]).unwrap(), 9);
    assert_law(&ask(&file, &["x", "t = 0.25*index(0)", "u"], &[]).unwrap(), 9);
    assert!(refusal(&file, &asked, &["t"]).contains("names 1 axes"));
    assert!(refusal(&file, &asked, &["t", "t"]).contains("twice"));
    assert!(refusal(&file, &asked, &["t", "z"]).contains("`z`"));
}

#[test]
fn an_axis_without_a_coordinate_must_be_accounted_for() {
    let file = arrays(&[("x", &[3], &X), ("u", &[3, 2], &[10.0, 11.0, 20.0, 21.0, 30.0, 31.0]), ("t0", &[], &[1.0])]);
    assert!(refusal(&file, &["x", "u"], &[]).contains("no coordinate runs along axis 1"));
    assert_eq!(ask(&file, &["x", "u"], &["x", "*"]).unwrap()[0], [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
    assert!(refusal(&file, &["x", "u"], &["*", "x"]).contains("lengths differ"));
    assert_law(&ask(&file, &["x", "t = index(1)", "u"], &[]).unwrap(), 6);
    assert_law(&ask(&file, &["x", "t = t0", "u = u[:, 1]"], &[]).unwrap(), 3);
    assert_law(&ask(&file, &["x", "t = 0", "u = u[:, 0]"], &[]).unwrap(), 3);
    assert!(refusal(&file, &["x", "t = index(2)", "u"], &[]).contains("no axis"));
    assert!(refusal(&file, &["x = x[:2]", "u = u[:, 0]"], &[]).contains("does not fit"));
}

#[test]
fn scattered_points_share_an_axis() {
    let u = outer(&[1.0, 2.0], &T, |x, t| 10.0 * x + t);
    let file = arrays(&[("p", &[2, 2], &[1.0, 7.0, 2.0, 8.0]), ("t", &[2], &T), ("u", &[2, 2], &u)]);
    let columns = ask(&file, &["x = p[:, 0]", "t", "u", "y = p[:, 1]"], &["x y", "t"]).unwrap();
    assert_law(&columns, 4);
    assert_eq!(columns[3], [7.0, 7.0, 8.0, 8.0]);
    let error = ask(&file, &["x = p[:, 0]", "t", "u", "y = p[:, 1]"], &["x", "t"]).unwrap_err();
    assert!(error.help.unwrap().contains("add `y`"));
}

#[test]
fn mappings_are_names_or_expressions() {
    let file = table("a,b,a-b,T (K),degC,run.time,c{2},r(2).u,note\n5,2,9,300,20,1,2,3,dry\n");
    for (mapping, expected) in [
        ("a-b", 9.0),
        ("a - b", 3.0),
        ("T (K)", 300.0),
        ("T", 300.0),
        ("`T (K)`/2", 150.0),
        ("degC + 273.15", 293.15),
        ("#3", 9.0),
        ("1e-1*#1 + 2.e0", 2.5),
        ("run.time + c{2}*r(2).u", 7.0),
        ("if(a > b and b > 0, abs(b - a), pi)", 3.0),
    ] {
        assert_eq!(ask(&file, &[&format!("u = {mapping}")], &[]).unwrap(), [[expected]], "{mapping}");
    }
    for (mapping, reason) in [
        ("degc2", "nothing is called `degc2`"),
        ("#10", "no column #10"),
        ("#0", "no column #0"),
        ("a +", "expression"),
        ("log(b - a)", "NaN in row 1"),
        ("note", "line 2, column 9"),
        ("index(a)", "number of an axis"),
    ] {
        let message = refusal(&file, &[&format!("u = {mapping}")], &[]);
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn parts_of_a_complex_array() {
    let file = arrays(&[("z", &[2], &[3.0, 4.0, 0.0, -2.0])]);
    let columns = ask(&file, &["u = re(z)", "v = 2*im( z )", "w = abs(z[:])^2"], &[]).unwrap();
    assert_eq!(columns, [[3.0, 0.0], [8.0, -4.0], [25.0, 4.0]]);
    assert!(refusal(&file, &["u = z"], &[]).contains("complex"));
}

#[test]
fn letter_case_gives_way_to_a_declared_name() {
    assert_eq!(ask(&table("X,U\n1,2\n"), &["x", "u"], &[]).unwrap(), [[1.0], [2.0]]);
    assert_eq!(ask(&table("T,t\n1,2\n"), &["t", "T"], &[]).unwrap(), [[2.0], [1.0]]);
    assert!(refusal(&table("t,x\n1,2\n"), &["t", "T"], &[]).contains("nothing is called `T`"));
    assert!(refusal(&table("u,u\n1,2\n"), &["u"], &[]).contains("both"));
}

#[test]
fn missing_values_stay_missing_across_batches() {
    let rows: String = (0..150).map(|k| if k == 70 { "70,\n".into() } else { format!("{k},{k}\n") }).collect();
    let u = ask(&table(&format!("t,u\n{rows}")), &["u = max(u, 0) + t"], &[]).unwrap().remove(0);
    assert_eq!(u.len(), 150);
    assert!(u.iter().enumerate().all(|(k, &u)| if k == 70 { u.is_nan() } else { u == 2.0 * k as f64 }));
}

#[test]
fn errors_from_a_path_name_the_file_and_the_mapping() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("typo.csv");
    let wanted =
        ["t", "v", "u"].map(|name| Wanted { name: name.into(), mapping: None, required: false, kind: Kind::Measured });
    assert!(read(&path, &wanted, None, &[]).unwrap_err().message.contains("typo.csv"));
    std::fs::write(&path, "t,u\n0,1\n1,1.2.3\n").unwrap();
    assert_eq!(numbers(read(&path, &wanted[..2], None, &[]).unwrap()), [Some(vec![0.0, 1.0]), None]);
    let error = read(&path, &wanted, None, &[]).unwrap_err();
    assert_eq!(error.wanted, Some(2));
    assert!(error.message.ends_with("typo.csv: line 3, column 2 (`u`): `1.2.3` is not a finite number"));
}

#[test]
fn a_square_wide_table_needs_no_axes_and_is_read_once() {
    let file = table("t,u(x=1),u(x=2)\n0,5,6\n3,7,8\n");
    assert_eq!(
        ask(&file, &["x", "t", "u"], &[]).unwrap(),
        [[1.0, 2.0, 1.0, 2.0], [0.0, 0.0, 3.0, 3.0], [5.0, 6.0, 7.0, 8.0]]
    );
    let want = |name: &str, mapping: Option<&str>| Wanted {
        name: name.into(),
        mapping: mapping.map(Into::into),
        required: mapping.is_some(),
        kind: if name == "x" { Kind::Coordinate } else { Kind::Measured },
    };
    let found = select(&file, &[want("x", None), want("u(x = 2)", Some("#3")), want("u", None)], None, &[]).unwrap();
    assert_eq!(numbers(found), [None, Some(vec![6.0, 8.0]), None]);
}

#[test]
fn the_long_table_has_what_fits_the_widest_array() {
    let u = [1.0, f64::NAN, 3.0, 4.0, 5.0, 6.0];
    let file = arrays(&[
        ("u", &[2, 3], &u),
        ("depth", &[3], &X),
        ("t", &[2, 1], &T),
        ("nu", &[], &[0.1]),
        ("other", &[6], &u),
    ]);
    let long = long_table(&file, &[], None).unwrap();
    assert_eq!(
        (long.names.join(" "), long.coordinates, long.dropped, long.left_out.join("")),
        ("depth t u".into(), 2, 1, "other".into())
    );
    assert_eq!(long.columns, [[1.0, 3.0, 1.0, 2.0, 3.0], [0.25, 0.25, 0.5, 0.5, 0.5], [1.0, 3.0, 4.0, 5.0, 6.0]]);
}
