use onegate_metadata::{Format, agent};

const NOW: chrono::NaiveDateTime = chrono::DateTime::UNIX_EPOCH.naive_utc();

#[test]
fn a_module_reads_back_as_it_was_written() {
    for format in [Format::Rows, Format::Xml] {
        let first = format.with_module_text(None, "А = 1;\r\n", NOW).unwrap();
        assert_eq!(format.module_text(&first).unwrap(), "А = 1;\r\n");
        let second = format.with_module_text(Some(&first), "Б = \"2\";\n", NOW).unwrap();
        assert_eq!(format.module_text(&second).unwrap(), "Б = \"2\";\n");
        assert_eq!(format.with_module_text(Some(&second), "А = 1;\r\n", NOW).unwrap(), first);
    }
}

#[test]
fn a_file_keeps_its_byte_order_mark_or_its_lack_of_one() {
    for (before, after) in [(None, "\u{feff}Б"), (Some("\u{feff}А"), "\u{feff}Б"), (Some("А"), "Б")] {
        assert_eq!(Format::Xml.with_module_text(before.map(str::as_bytes), "Б", NOW).unwrap(), after.as_bytes());
    }
}

#[test]
fn a_file_in_another_encoding_is_not_overwritten() {
    let error = Format::Xml.with_module_text(Some(b"\xc0 = 1;"), "Б", NOW).unwrap_err();
    assert!(error.to_string().contains("not in UTF-8"), "{error}");
}

#[test]
fn a_binary_file_of_a_dump_is_a_stored_row() {
    for (path, key, format) in [
        ("CommonModules/Цены/Ext/Module.bsl", "commonmodules/цены/ext/module.bsl", Format::Xml),
        ("CommonModules/Цены/Ext/Module.bin", "commonmodules/цены/ext/module.bsl", Format::Rows),
        ("Reports/Учёт/Ext/ObjectModule.BIN", "reports/учёт/ext/objectmodule.bsl", Format::Rows),
        ("CommonForms/Вход/Ext/Form.bin", "commonforms/вход/ext/form.bin", Format::Rows),
        ("Catalogs/bin.xml", "catalogs/bin.xml", Format::Xml),
    ] {
        assert_eq!(Format::of_dumped_file(path), (key.to_owned(), format));
    }
}

#[test]
fn the_agents_predefined_items_are_a_part_of_their_own() {
    let (collection, name, predefined) = ("Catalogs".into(), "Цены".into(), vec!["Опт".into()]);
    let mut parts = Vec::new();
    let catalog = agent::Described { collection, name, predefined, ..Default::default() };
    agent::split(catalog, &mut |key, content| parts.push((key, content.to_vec())));
    let keys: Vec<_> = parts.iter().map(|(key, _)| key).collect();
    assert_eq!(keys, ["Catalogs/Цены/Ext/Predefined.json", "Catalogs/Цены.json"]);
    assert_eq!(Format::Agent.predefined(&parts[0].1).unwrap()[0].name, "Опт");
}
