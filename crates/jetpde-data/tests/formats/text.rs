use jetpde_data::{DataFile, Part};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{complaint, names, part, refusal, table, values};

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for text in [
        "t,u\n0,1.5\n1,-2e3\n",
        "\u{feff}t,u\r\n0,1.5\r\n1,-2e3\r\n,\r\n",
        "\u{feff}# a \"remark, unclosed\n\n t , u \n0, 1.5\n   \n  # more\n1 ,-2000\n# end",
        "\"t\", \"u\"\r0,\"1.5\"\r+1.,-2E+03",
        "# t,u\n0,1.5\n1,-2e3\n",
        "t,u\n0,1.5,\n1,-2e3,\n",
        "t,u,\n0,1.5\n1,-2e3,\n",
        ",t,note,u\n0,0,\"two\nlines, quoted\",1.5\n1,1,ok,-2e3\n",
        "sep=;\nt;u\n0;1,5\n1;-2.000\n",
        "t\tu\n0\t1,5\n1\t−2 000\n",
        "t,u\n0,1.5\n1,\"-2,000\"\n",
        "Run 7, 20 °C, site A\nRate,100\n\nt,u\ns,m/s\n0,1.5\n1,-2D3\nTotal,-1998.5\nEnd of data\n",
        "% from a solver\n% t (s)   u (m)\n   0   1.5 # start\n   1  -2e3\n",
        "A logger's own file\nt [s] u [K]\n0 1.5\n1 -2e3\n",
        "\"t\" \"u\"\n\"1\" 0 1.5\n\"2\" 1 -2000\n",
        "t,u\nmin,degC\n0,1.5\n1,-2e3\n",
        "Heat run\n# t u\n0 1.5\n1 -2e3\n",
        "t\tu\tComment\n0\t1.5\n1\t-2e3\n",
        "id,t,u,Probe # 1\n#1,0,1.5,7\n#2,1,-2e3,7\n",
        "  t u\n0 0 1.5\n1 1 -2e3\n",
        "t|u\n0|1.5\nt|u\n1|-2e3\n",
        "well,t,rig,u\n#A1,0,rig 2 # 3,1.5\nB1,1,rig 2,-2e3\n",
        "t,u\n0,1.5\n#0.5,7\n#gain,2\n1,-2e3\n",
        "t,u,,,\n0,1.5,,density,998\n1,-2e3,,,\n",
    ] {
        let file = table(text);
        assert_eq!((values(&file, "t"), values(&file, "u")), (vec![0.0, 1.0], vec![1.5, -2000.0]), "{text:?}");
    }
}

#[test]
fn empty_and_nan_cells_are_missing() {
    let u = values(&table("t,u\n0,\n1,NaN\n2,NA\n3,#N/A\n4,7\n"), "u");
    assert_eq!(u.iter().map(|u| u.is_nan()).collect::<Vec<_>>(), [true, true, true, true, false]);
}

#[test]
fn a_bad_cell_spoils_only_its_own_column() {
    let file = table("# remark\r\nt,u,note\r\n\r\n0,1,a\r\n# remark\r\n\r\n1,1.2.3,b\r\n");
    assert_eq!(values(&file, "t"), [0.0, 1.0]);
    assert_eq!(complaint(&file, "u"), "line 7, column 2 (`u`): `1.2.3` is not a finite number");
    assert_eq!(file.arrays().iter().map(|array| array.is_numeric()).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn a_table_without_a_header_keeps_its_first_row() {
    let file = table("on,0,1.2.3\noff,1,2\n");
    assert_eq!(names(&file), ["#1", "#2", "#3"]);
    assert_eq!(file.column(2, Part::Whole).unwrap().values(), [0.0, 1.0]);
    assert!(complaint(&file, "#3").contains("line 1"));
}

#[test]
fn a_number_that_could_be_two_is_refused() {
    assert!(complaint(&table("t\tu\n0\t1,234\n1\t5\n"), "u").contains("`1,234` could have"));
    assert!(complaint(&table("t,u\n#DIV/0!,1\n1,2\n2,3\n"), "t").contains("line 2"));
    assert_eq!(values(&table("u\n1,5\n2,25\n"), "u"), [1.5, 2.25]);
}

#[test]
fn no_row_of_data_is_taken_for_a_header_and_no_header_for_data() {
    assert!(complaint(&table("sample,c\nS1,<LOD\nS2,<LOD\nS3,0.5\nS4,0.6\n"), "c").contains("line 2"));
    assert!(refusal("a.csv", "t,u,v\n0,1,\n1,2,\nsensor on,,ok\n2,3,7\n3,4,8\n").contains("line 4"));
    assert_eq!(names(&table("Channels,2,2\nGain,1,10\n0,1.5,2.5\n1,1.6,2.6\n")), ["#1", "#2", "#3"]);
    for text in [",0.1,0.2\n0,1,\n1,4,5\n", ",,0.1,0.2\n,0,1,2\n,1,4,5\n", "Time,Depth,\n,0.1,0.2\n0,1,2\n1,4,5\n"] {
        assert_eq!(values(&table(text), "header"), [0.1, 0.2], "{text:?}");
    }
    assert!(complaint(&table("x,t=30 s,t=1 min\n0,1,2\n1,4,5\n"), "t").contains("both `s` and `min`"));
    assert!(complaint(&table("t;p\n0;998\n1;1.013\n"), "p").contains("thousands"));
}

#[test]
fn columns_that_name_a_coordinate_are_gathered() {
    for (header, field, coordinate) in [
        ("% x  u (1) @ t=0.5  u (1) @ t=2", "u", "t"),
        ("x T(t=0.5) T(t=2)", "T", "t"),
        ("x T_z=0.5m T_z=2m", "T", "z"),
        ("x t=0.5 t=2", "values", "t"),
        ("x\\t 0.5 2", "values", "t"),
        ("x 0.5 2", "values", "header"),
        ("% x  u (1) @ 1: t=0.5, D=2  u (1) @ 2: t=2, D=2", "u", "t"),
    ] {
        let file = table(&format!("{header}\n7 1 2\n8 3 4\n"));
        assert_eq!(
            [field, coordinate, "x"].map(|name| values(&file, name)),
            [&[1.0, 2.0, 3.0, 4.0][..], &[0.5, 2.0], &[7.0, 8.0]],
            "{header}"
        );
        assert_eq!(file.column(3, Part::Whole).unwrap().values(), [2.0, 4.0]);
    }
}

#[test]
fn headers_of_several_levels_and_of_sensors_give_places() {
    for text in [
        ",T,T,T\nx,5,10,20\nt,,,\n7,1,2,3\n8,4,5,6\n",
        ",T,,\nx,5,10,20\nt,,,\n7,1,2,3\n8,4,5,6\n",
        "t,T5cm,T10cm,T20cm,u10m\n7,1,2,3,0\n8,4,5,6,0\n",
        "t,T_5cm (K),T 10 cm,T (20 cm)\n7,1,2,3\n8,4,5,6\n",
        "% Model: a.mph\n% Grid\n5 10 20\n7 8\n% Data\n% T (K)\n1 2 3\n4 5 6\n",
    ] {
        let file = table(text);
        assert_eq!(
            (&values(&file, "x")[..3], values(&file, "T")),
            (&[5.0, 10.0, 20.0][..], vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
            "{text}"
        );
    }
    assert_eq!(names(&table("t,t2m,u10m\n0,1,2\n1,3,4\n")), ["t", "t2m", "u10m"]);
    let mesh =
        table("% Coordinates\n0 0\n1 0\n0 1\n% Elements (triangles)\n1 2 3\n% Data (p)\n0.5+0.25i\n1E-3-2E-4i\n0\n");
    assert_eq!((values(&mesh, "y"), part(&mesh, "p", Part::Imaginary)), (vec![0.0, 0.0, 1.0], vec![0.25, -2e-4, 0.0]));
}

#[test]
fn text_is_kept_as_labels() {
    let file = table("id,kind,u\n1,blank,1\n2a,,2\n1,dose,3\n");
    assert_eq!(
        (file.arrays()[0].labels(), file.arrays()[1].labels()),
        (&["1", "2a"].map(String::from)[..], &["blank", "dose"].map(String::from)[..])
    );
    assert_eq!(part(&file, "id", Part::Labelled), [0.0, 1.0, 0.0]);
}

#[test]
fn rows_past_the_first_thousand_are_read_alike() {
    let rows: String = (0..3000).map(|k| format!("{k};{k},5\r")).collect();
    assert_eq!(values(&table(&format!("t;u\r{rows}")), "u")[2999], 2999.5);
    assert!(complaint(&table(&format!("t;u\r{rows}3000;x\r")), "u").contains("line 3002"));
    let whole: String = (0..1500).map(|k| format!("{k};0\n")).collect();
    assert_eq!(values(&table(&format!("t;u\n{whole}1500;1.099\n1501;0.5\n")), "u")[1500], 1.099);
    assert_eq!(values(&table(&format!("t;u\n{whole}1500;1.099\n1501;0,5\n")), "u")[1500], 1099.0);
}

#[test]
fn what_is_no_table_is_refused_with_the_reason() {
    for (text, reason) in [
        ("", "no data"),
        ("t,u\n", "no rows"),
        ("t,x,u\n0,1,2\n0,1", "line 3 has 2 cells"),
        ("t,u\n0,1,5\n", "line 2 has 3 cells"),
        ("t,note\n0,\"open\n1,ok\n", "line 2 opens a quote"),
        ("t,u\n0,1\npaused\n1,2\n", "line 3 lies among the rows"),
        ("RIFF\0\0", "known format"),
    ] {
        assert!(refusal("a.csv", text).contains(reason), "{text:?}");
    }
}

#[test]
fn quoted_headers_are_names() {
    let text = "\"#1 run\",u_x - k(x),\"N(u, u_x)\",-u_x\n0.1,0.1,0.1,0.1\n";
    assert_eq!(names(&table(text)), ["#1 run", "u_x - k(x)", "N(u, u_x)", "-u_x"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_separator_and_notation_give_the_same_table(
        rows in prop::collection::vec([-1e4..1e4f64, -1.0..1.0, 0.0..1e-6], 1..8),
        (separator, mark) in prop::sample::select(&[(",", "."), (", ", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), ("  ", "."), (" ", ",")]),
        above in prop::sample::select(&["", "\u{feff}", "Run 7\n\n", "# made on 1 May, at noon\n"]),
        end in prop::sample::select(&["\n", "\r\n", "\r"]),
    ) {
        let lines = rows.iter().map(|row| row.map(|value| format!("{value:?}").replace('.', mark)).join(separator) + end);
        let file = table(&format!("{above}{}{end}{}", ["t", "x", "u"].join(separator), lines.collect::<String>()));
        for (k, name) in ["t", "x", "u"].into_iter().enumerate() {
            prop_assert_eq!(values(&file, name), rows.iter().map(|row| row[k]).collect::<Vec<_>>());
        }
    }

    #[test]
    fn written_numbers_read_back_to_the_same_bits(u in prop::collection::vec(any::<f64>(), 1..20)) {
        let bytes = u.iter().fold("u\n".to_owned(), |text, value| text + &format!("{value:?}\n")).into_bytes();
        let bits = |values: &[f64]| values.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
        prop_assert_eq!(bits(&values(&DataFile::parse("a.csv", &bytes).unwrap(), "u")), bits(&u));
    }
}
