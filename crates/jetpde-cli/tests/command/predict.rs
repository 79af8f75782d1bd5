use crate::{Desk, assert_near};

#[test]
fn gives_fields_and_expressions_in_the_order_of_the_rows() {
    let desk = Desk::solved();
    desk.write("points.csv", "label,ms\na,900\nb,100\nc,500\n");
    desk.run("predict run/model.jetpde points.csv -o y.csv --columns t=ms/1000 --expr -y_t --expr max(t,k/2)", 0);
    let (headers, rows) = desk.table("y.csv");
    assert_eq!(headers, ["t", "y", "-y_t", "max(t,k/2)"]);
    assert_eq!(rows.len(), 3);
    for (row, t) in rows.iter().zip([0.9_f64, 0.1, 0.5]) {
        row.iter().zip([t, (-t).exp(), (-t).exp(), t.max(0.5)]).for_each(|(&a, b)| assert_near(a, b, 2e-3));
    }
}

#[test]
fn rows_outside_get_nan_and_status_1() {
    let desk = Desk::solved();
    desk.write("points.csv", "t\n1.0000001\n1.001\n");
    let said = desk.run("predict run/model.jetpde points.csv -o y.csv", 1);
    assert!(said.err.contains("1 of 2 rows") && said.err.contains("simulate"), "{}", said.err);
    assert_eq!(desk.table("y.csv").1.iter().map(|row| row[1].is_nan()).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn bad_input_writes_nothing() {
    let desk = Desk::solved();
    desk.write("points.csv", "t\n0.5\n");
    desk.write("other.csv", "x\n0.5\n");
    for (line, cause) in [
        ("run/model.jetpde other.csv", "`t`"),
        ("run/model.jetpde points.csv --expr z_t", "z_t"),
        ("run/model.jetpde points.csv --columns s=t", "`s`"),
        ("run/model.jetpde points.csv --set k=2", "cannot change a model"),
        ("decay.toml points.csv", "not a model"),
        ("run points.csv", "model.jetpde"),
    ] {
        desk.refuses(&format!("predict {line} -o y.csv"), cause);
    }
    assert!(!desk.path("y.csv").exists());
    desk.refuses("predict run/model.jetpde points.csv -o ./points.csv", "is an input");
}

#[test]
fn many_rows_come_in_order_under_one_header() {
    let desk = Desk::solved();
    desk.run("predict run/model.jetpde --grid t=0:1:140001 -o y.csv", 0);
    let rows = desk.table("y.csv").1;
    assert_eq!(rows.len(), 140_001);
    for (row, t) in rows.iter().zip((0..).map(|k| f64::from(k) / 140_000.0)) {
        assert!(row[0] == t && (row[1] - (-t).exp()).abs() < 2e-3, "{row:?}");
    }
    let printed = desk.run("predict run/model.jetpde y.csv", 0).out;
    assert!(printed == std::fs::read_to_string(desk.path("y.csv")).unwrap());
    assert!(desk.run("predict run/model.jetpde --grid t=-1:1:140001", 1).err.contains("70000 of 140001 rows"));
}
