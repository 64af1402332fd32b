//! Brace text: the fast skip agrees with the parser, strings survive quoting, and service rows decode or fail.
#![no_main]

use std::hint::black_box;

use onegate_formats::braces::{self, Node};
use onegate_formats::service::{self, ConfigInfo, Support, Versions};
use onegate_formats::{RowHash, body};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let skipped = braces::element_span(text, 2);
    if let Ok(document) = braces::parse(text) {
        visit(document.root());
        if let Some(item) = document.root().get(2) {
            assert_eq!(skipped.unwrap(), item.span());
        }
    }
    let _ = (braces::parse_sequence(text), body::module_text(text), Support::parse(text));
    let _ = (service::root_descriptor(text), service::dynamic_generations(text));

    if let Ok(sheet) = onegate_metadata::rows::decode_spreadsheet(&[b"MOXCEL\xef\xbb\xbf", text].concat()) {
        assert!(sheet.cells_in_no_area().len() <= sheet.cells.len());
    }

    // What the writer stores must be readable again.
    if Versions::parse(text).is_ok()
        && let Ok(renewed) = Versions::renew(text, &["root", "new.0"], |_| Default::default())
    {
        assert!(Versions::parse(&renewed).unwrap().get("new.0").is_some());
    }
    if ConfigInfo::parse(text).is_ok()
        && let Ok(renewed) = ConfigInfo::with_hashes(text, &[("new.0", RowHash([1; 20]))])
    {
        ConfigInfo::parse(&renewed).unwrap();
    }
    if let Some(name) = service::deleted_names(text).unwrap_or_default().first()
        && let Ok(Some(rest)) = service::deleted_without(text, name)
    {
        assert!(!service::deleted_names(&rest).unwrap().contains(name));
    }
});

fn visit(node: Node) {
    black_box((node.raw(), node.int(), node.flag(), node.uuid(), node.base64()));
    if let Some(text) = node.text() {
        assert_eq!(braces::unquote(&braces::quote(&text)), text);
    }
    assert_eq!(node.items().inspect(|item| visit(*item)).count(), node.len());
}
