//! Dates, clock times and durations.

use jetpde_data::{Clock, DataFile, Order, Part, Purpose, date};

use crate::{complaint, dates, names, part, table, values};

/// A table with these cells beside a number.
fn column(header: &str, cells: &[&str]) -> DataFile {
    table(&cells.iter().fold(format!("{header};u\n"), |text, cell| text + &format!("{cell};1.5\n")))
}

#[test]
fn every_spelling_of_a_time_gives_the_same_dates() {
    for cells in [
        ["2021-03-31 23:30", "2021-04-01", "2021-04-01 00:30:00"],
        ["2021-03-31T23:30:00Z", "2021-04-01T02:00:00+02:00", "2021-03-31T19:00:00.000-0530"],
        ["31.03.2021 23:30", "01.04.2021 00:00", "1.4.2021 0:30"],
        ["3/31/21 11:30:00 PM", "4/1/21 12:00:00 AM", "4/1/21 12:30 am"],
        ["31-Mar-2021 23:30:00", "01-Apr-2021 00:00:00", "01-Apr-2021 00:30:00"],
        ["March 31, 2021 23:30", "April 1, 2021 00:00", "April 1, 2021 00:30"],
        ["2021/03/31 23:30 UTC", "2021/04/01 00:00 UTC", "2021/04/01 00:30 UTC"],
        ["202103312330", "202104010000", "202104010030"],
    ] {
        assert_eq!(
            dates(&column("time", &cells), "time"),
            ["2021-03-31 23:30", "2021-04-01", "2021-04-01 00:30"],
            "{cells:?}"
        );
    }
}

#[test]
fn a_date_and_its_clock_time_are_one_in_any_layout() {
    for text in [
        "time,u\n2020-02-29 23:00,1\n2020-03-01 01:00,2\n",
        "time\tu\n2020-02-29 23:00\t1\n2020-03-01 01:00\t2\n",
        "time u\n2020-02-29 23:00 1\n2020-03-01 01:00 2\n",
        "Date Time u\n29/02/2020 23:00 1\n01/03/2020 01:00 2\n",
        "Logger 7,2020-03-05\n\nu,Time,Date\n1,23:00,20200229\n2,01:00,20200301\nMean,1.5,\n",
        ",u\n2020-02-29 23:00:00,1\n2020-03-01 01:00:00,2\n",
    ] {
        let file = table(text);
        assert_eq!(
            dates(&file, file.time().unwrap().expect(text).name()),
            ["2020-02-29 23:00", "2020-03-01 01:00"],
            "{text}"
        );
        assert_eq!(values(&file, "u"), [1.0, 2.0], "{text}");
    }
}

#[test]
fn day_and_month_are_told_by_the_values_or_asked_for() {
    let hourly = column("t", &["01/02/2024 22:00", "01/02/2024 23:00", "01/03/2024 00:00"]);
    assert_eq!(dates(&hourly, "t")[2], "2024-01-03");
    assert_eq!(dates(&column("t", &["03/01/2024", "11/01/2024", "02/02/2024", "01/09/2024"]), "t")[2], "2024-02-02");
    assert_eq!(dates(&column("t (mm/dd/yyyy)", &["01/02/2024", "02/02/2024"]), "t"), ["2024-01-02", "2024-02-02"]);

    let open = column("t", &["01/02/2024", "02/02/2024", "03/02/2024"]);
    assert!(complaint(&open, "t").contains("line 2, column 1 (`t`): `01/02/2024` may have its day or its month first"));
    let days =
        |order| part(&open, "t", Part::Dates(order)).windows(2).map(|t| (t[1] - t[0]) / 86_400.0).collect::<Vec<_>>();
    assert_eq!([Order::DayFirst, Order::MonthFirst].map(days), [[1.0, 1.0], [31.0, 29.0]]);
    assert!(complaint(&column("t", &["2024-02-28", "2024-02-29", "2024-02-30"]), "t").contains("line 4"));
}

#[test]
fn a_clock_runs_on_past_midnight_unless_that_is_unclear() {
    let hours = |file: &DataFile| values(file, "t").iter().map(|t| t / 3600.0).collect::<Vec<_>>();
    assert_eq!(
        hours(&column("t", &["22:00", "23:30", "01:00", "12:00", "23:00", "0:00"])),
        [22.0, 23.5, 25.0, 36.0, 47.0, 48.0]
    );
    assert_eq!(hours(&column("t", &["02:00", "01:00", "00:00", "23:00"])), [26.0, 25.0, 24.0, 23.0]);
    assert_eq!(hours(&column("t", &["0 days 12:00:00", "1 days 06:00:00", "2 days"])), [12.0, 30.0, 48.0]);
    assert_eq!(values(&column("t (mm:ss)", &["00:30", "01:00", "75:00"]), "t"), [30.0, 60.0, 4500.0]);
    assert_eq!(
        hours(&table("t,well,u\n08:00,a,3\n09:00,a,4\n10:00,a,5\n08:00,b,6\n09:00,b,7\n")),
        [8.0, 9.0, 10.0, 8.0, 9.0]
    );
    assert!(complaint(&column("t", &["08:00", "13:00", "18:00", "07:00", "12:00"]), "t").contains("row 4"));
}

#[test]
fn a_start_and_a_step_give_the_times() {
    for text in [
        "X,CH1,Start,Increment,\nSequence,Volt,-1e-3,5e-4,\n0,0.1,\n1,0.7,\n2,0.2,\n",
        "# t0 = -1e-3\n# dt = 5e-4\nCH1\n0.1\n0.7\n0.2\n",
        "Start,-0.001\nSample rate (kHz),2\n\nCH1,CH2\n0.1,1\n0.7,3\n0.2,2\n",
    ] {
        let file = table(text);
        assert_eq!(
            (values(&file, "t"), values(&file, "CH1")),
            (vec![-1e-3, -5e-4, 0.0], vec![0.1, 0.7, 0.2]),
            "{text}"
        );
    }
    let logged = table("Start time,2024-05-31 23:50\nInterval,10 min\n\nT,p\n20.5,3\n20.1,2\n20.9,7\n");
    assert_eq!(dates(&logged, "t"), ["2024-05-31 23:50", "2024-06-01", "2024-06-01 00:10"]);
    assert!(!names(&table("dt,0.5\n\nminutes,u\n0,3\n0.5,1\n1,2\n")).contains(&"t"));
}

#[test]
fn a_temperature_is_no_time_and_the_numbers_of_rows_are_no_data() {
    let time = |text: &str| table(text).time().unwrap().map(|array| array.name().to_owned());
    assert_eq!(time("T,time\n1,5\n2,7\n").unwrap(), "time");
    assert_eq!(time("u,T (s)\n1,5\n2,7\n").unwrap(), "T (s)");
    assert_eq!(time("minutes,T\n1,5\n2,7\n"), None);
    assert_eq!(table(",t,u\n7,0,1\n2,1,3\n").arrays()[0].purpose(), Purpose::Auxiliary);
}

#[test]
fn times_convert_between_clocks() {
    let clock = |unit: &str, epoch: &str| Clock { unit: unit.parse().unwrap(), epoch: date(epoch) };
    let on = |file: &DataFile, clock: Option<Clock>| {
        let mut times = values(file, "t");
        file.arrays()[0].timing().unwrap().convert(&mut times, clock.as_ref()).map(|()| times)
    };
    let (dated, counted) = (column("t", &["2020-03-01", "2020-03-02 06:00"]), column("t (min)", &["30", "90"]));
    assert_eq!(on(&dated, Some(clock("days", "2020-02-28"))).unwrap(), [2.0, 3.25]);
    assert_eq!(
        (on(&counted, Some(clock("h", ""))).unwrap(), on(&counted, None).unwrap()),
        (vec![0.5, 1.5], vec![30.0, 90.0])
    );
    assert!(on(&dated, None).unwrap_err().help.unwrap().contains("[\"2020-03-01\", \"2020-03-02 06:00\"]"));
    assert!(on(&column("t", &["10:00", "11:00"]), None).is_err());
}
