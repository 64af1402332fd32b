use super::*;

/// Each table as its purpose, its typed columns and its rows.
fn read(csv: &str) -> Vec<String> {
    let show = |table: &Table| {
        let columns = table.columns.iter().map(|column| format!("{}:{:?}", column.title(), column.value_type));
        let cell = |line: &Line, at| line.get(at).map(Value::to_string).unwrap_or_default();
        let row = |line: &Line| (0..table.columns.len()).map(|at| cell(line, at)).collect::<Vec<_>>().join("|");
        let rows: Vec<String> = table.lines.iter().map(row).collect();
        format!("{:?} {} {}", table.purpose, columns.collect::<Vec<_>>().join("|"), rows.join(" "))
    };
    Workbook::of_delimited(csv).unwrap().tables.iter().map(show).collect()
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean = read("Товар,Дата,Сумма\nБолт,2026-01-31,1234.5\nГайка,2026-02-01,-7\n");
    assert_eq!(clean, ["SampleReport Товар:Text|Дата:Date|Сумма:Number Болт|2026-01-31|1234.5 Гайка|2026-02-01|-7"]);
    for saved in [
        "Товар;Дата;Сумма\r\nБолт;31.01.2026;1 234,50\r\nГайка;01.02.2026;-7,00\r\n",
        "sep=;\nТовар;Дата;Сумма\n\nБолт;31.01.26;1.234,5\n;;\n\nГайка;1 февраля 2026 г.;(7)\n",
        "Продажи, по дням\nПериод:\t2026\n\nТовар\tДата\tСумма\t\n Болт \t1/31/2026\t1,234.50\nГайка\t2/1/2026\t−7\n\nСоставил Иванов",
        "Товар;Дата;Сумма\rБолт;31.01.2026 0:00:00;1234,5 ₽\rТовар;Дата;Сумма\rГайка;01.02.2026 0:00:00;-7",
    ] {
        assert_eq!(read(saved), clean, "{saved}");
    }
}

#[test]
fn what_can_be_read_in_two_ways_stays_text_and_is_named() {
    let workbook = Workbook::of_delimited("Код;Дата;Вес\n007;01/02/2026;1.234\n12;03/04/2026;5\n").unwrap();
    assert!(workbook.tables[0].columns.iter().all(|column| column.value_type == ValueType::Text));
    assert!(workbook.notes[0].contains("`01/02/2026` in B2") && workbook.notes[1].contains("`1.234` in C2"));
}

#[test]
fn a_header_of_two_rows_keeps_both() {
    let expected = "SampleReport Товар:Text|Приход / Кол-во:Number|Приход / Сумма:Number|Расход / Кол-во:Number|\
                    Расход / Сумма:Number Болт|1|2|3|4";
    assert_eq!(read("Товар;Приход;;Расход;\n;Кол-во;Сумма;Кол-во;Сумма\nБолт;1;2;3;4"), [expected]);
    assert_eq!(read(";Приход;;Расход;\nТовар;Кол-во;Сумма;Кол-во;Сумма\n1;2;3;4;5\nБолт;1;2;3;4"), [expected]);
}

#[test]
fn tables_of_one_sheet_are_told_apart() {
    let tables = read(
        "№;Требование;Часы\n1;Добавить цвет в карточку товара;4\n\nПоля\nРеквизит;Тип;Длина\nЦвет;Строка;20\n\n\
         Склад;Товар;Остаток\nГлавный;Болт;5\nИтого;;5\n",
    );
    let purposes: Vec<&str> = tables.iter().filter_map(|table| table.split(' ').next()).collect();
    assert_eq!(purposes, ["Requirements", "FieldDictionary", "SampleReport"]);
    assert_eq!(read("Имя;Город\nАнна;Тверь\n\nБорис;Омск\nВера;Уфа").len(), 1);
}

#[test]
fn units_placeholders_and_serial_dates_do_not_spoil_a_column() {
    let expected = "SampleReport Дата:Date|Сумма / руб.:Number 2026-01-01|5 2026-01-02|н/д 2026-01-03|#DIV/0!";
    assert_eq!(read("Дата;Сумма\n-;руб.\n46023;5\n46024;н/д\n46025;#DIV/0!"), [expected]);
}

#[test]
fn a_note_is_closed_with_its_line_of_a_card() {
    let workbook = Workbook::of_delimited("Параметр;Значение\nСервер;главный\nПароль;qwerty\n").unwrap();
    assert_eq!([1, 2].map(|row| workbook.tables[0].shown_note((row, 1), "прежний", None)), ["прежний", "***"]);
}

#[test]
fn rows_with_no_header_are_all_kept() {
    assert_eq!(read("Болт;5\nГайка;7\n"), ["List :Text|:Number Болт|5 Гайка|7"]);
}

#[test]
fn an_open_quote_does_not_swallow_the_rest() {
    let error = Workbook::of_delimited("А;Б\n\"Болт;5\nГайка;7\n").err().unwrap();
    assert!(error.to_string().contains("row 2"), "{error}");
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_text_makes_a_reader_panic(text in "(Итого|Тип|Модуль|Форма|Документ|Я|1|31|2026|[-;;;,.:/ T\"{}()\n\n\r]){0,60}") {
        use crate::stack::{ReadFrom, Stack};
        Workbook::of_delimited(&text).ok();
        crate::Text::new(&text).ok();
        Stack::read(&text, ReadFrom::Picture);
    }
}
