use onegate_metadata::tree::{Node, Pairing, diff};
use onegate_metadata::{Adoption, Body, Configuration, Format, Kind, ModuleRole, Object, Type, rows, xml};
use proptest::prelude::*;

use crate::descriptors::from_rows;
use crate::{id, object, seeded, with_ids};

const FORM_ROW: &str = include_str!("samples/form.txt");
const FORM_FILE: &str = include_str!("samples/form.xml");
const CATALOG_ROW: &str = include_str!("samples/catalog.txt");
const CATALOG_FILE: &str = include_str!("samples/catalog.xml");
const ITEM: &str = "02023637-7868-4a5f-8576-835a76e0c9ba";

/// Each changed property as `Kind.Name property: before -> after`.
fn changes(before: &Node, after: &Node, pairing: Pairing) -> Vec<String> {
    let mut lines = Vec::new();
    for change in diff(Some(before), Some(after), pairing) {
        let at = String::from_iter(
            change.steps.iter().map(|step| format!("{}.{} ", step.kind, step.name.as_deref().unwrap())),
        );
        if change.properties.is_empty() {
            lines.push(format!("{at}{}", change.change.word()));
        }
        for property in change.properties {
            let [before, after] = [property.before, property.after].map(Option::unwrap_or_default);
            lines.push(format!("{at}{}: {before} -> {after}", property.name));
        }
    }
    lines
}

fn with_body(owner: &Object, format: Format, content: &str, keeps_text: bool) -> Node {
    let (configuration, content) = (from_rows(), with_ids(content));
    let mut tree = Node::new(owner.kind, &owner.name);
    tree.add_body(&configuration, owner, Some((format, content.as_bytes()))).unwrap();
    if keeps_text {
        tree.keep_body(&configuration, owner, owner.decoded_body().unwrap_or(Body::Help), format, content.as_bytes());
    }
    tree
}

fn form() -> Object {
    object(Kind::Form, 6, "Карточка", vec![])
}

fn catalog(format: Format, content: &str) -> Option<Node> {
    let content = with_ids(content);
    let decoded = match format {
        Format::Rows => rows::decode(Kind::Catalog, content.as_bytes()),
        _ => xml::decode("Catalogs/Ячейки.xml", content.as_bytes()),
    };
    let mut tree = Configuration::empty("main").tree(&decoded.ok()?, &|_| true);
    tree.keep_descriptor(format, content.as_bytes());
    Some(tree)
}

#[track_caller]
fn replaced(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old}");
    text.replacen(old, new, 1)
}

#[test]
fn a_row_and_its_dump_do_not_differ_where_they_spell_a_thing_differently() {
    let command = "{1,409b9a53-7f7e-4178-86c1-33176c7c7a7a}}}";
    let (name, path) = ("Form.Command.Измерить", "Объект.Code");
    let cases = [
        (command, "{0}}}", name, "0"),
        (command, "{0,32df4349-2607-4c2b-a4b9-bca4a1a28bd7}}}", name, "Form.StandardCommand.WriteAndClose"),
        (command, "{2,b0016a68-ec64-4e6d-b905-c71fd62efc4c}}}", name, "Form.Item.Размеры.StandardCommand.Add"),
        (command, "{1,@1}}}", name, "Catalog.Ячейки.StandardCommand.Create"),
        (command, "{0,@77}}}", name, "Form.StandardCommand.Unheard"),
        (command, "{0,@77}}}", name, "0:@77"),
        ("{2,{1},{-2}}", "{2,{9},{0,@2}}", path, "9/0:@2"),
        ("{2,{1},{-2}}", "{2,{1},{55}}", path, "Объект.Settings"),
        ("{2,{1},{-2}}", "{2,{1},{-2}}", path, "~Объект.Code"),
    ];
    for (in_row, row, in_file, file) in cases {
        let row = with_body(&form(), Format::Rows, &replaced(FORM_ROW, in_row, row), false);
        let dump = with_body(&form(), Format::Xml, &replaced(FORM_FILE, in_file, file), false);
        assert_eq!(changes(&row, &dump, Pairing::Names), [""; 0], "{file}");
    }
    let other = with_body(&form(), Format::Xml, &replaced(FORM_FILE, path, "Объект.Description"), false);
    let row = with_body(&form(), Format::Rows, FORM_ROW, false);
    assert_eq!(changes(&row, &other, Pairing::Names), ["Item.Код DataPath: Объект.Code -> Объект.Description"]);
}

#[test]
fn a_formatted_title_an_adopted_action_and_hidden_items_are_the_same_in_both_formats() {
    let label = format!(
        r#"3d3cb80c-508b-41fa-8a18-680cdf5f1712,{{12,{{1,{ITEM}}},0,0,0,0,"Надпись",{{1,1,{{"ru","Итог"}}}},{{1,0}},0,0,0,2,2,0,0,0,1,0,0,0,2,
        {{1,{{1,1,{{"ru","<b>Итог</>"}}}},1}}}}"#
    );
    let group = format!(
        r#"cd5394d0-7dda-4b56-8927-93ccbe967a01,{{22,{{2,{ITEM}}},0,0,0,5,"Группа",{{1,0}},{{1,0}},0,1,1,0,0,2,2,0,0,0,1,0,1,{label},0}}"#
    );
    let command =
        r#"{9,{1,409b9a53-7f7e-4178-86c1-33176c7c7a7a},"Пуск",{1,0},{1,0},0,0,0,"",3,0,0,{0,0},1,0,2,0,"После",1,0,2}"#;
    let row = format!(r#"{{4,{{50,1,{group}}},"",{{4,0}},{{0,0}},{{0,1,{command}}}}}"#);
    let file = r#"<Form><ChildItems><UsualGroup name="Группа" id="2"><Visible>false</Visible><ReadOnly>true</ReadOnly><ChildItems>
        <LabelDecoration name="Надпись" id="1"><Visible>false</Visible><Enabled>false</Enabled>
        <Title formatted="true"><item><lang>ru</lang><content>&lt;b&gt;Итог&lt;/&gt;</content></item></Title></LabelDecoration>
        </ChildItems></UsualGroup></ChildItems>
        <Commands><Command name="Пуск" id="1"><Action callType="After">После</Action></Command></Commands></Form>"#;
    let adopted = Object { adoption: Some(Box::default()), ..form() };
    let row = with_body(&adopted, Format::Rows, &row, false);
    assert_eq!(changes(&row, &with_body(&adopted, Format::Xml, file, false), Pairing::Names), [""; 0]);
    let shown = with_body(&adopted, Format::Xml, &file.replacen("<Visible>false</Visible>", "", 1), false);
    assert_eq!(changes(&row, &shown, Pairing::Names), ["Item.Группа Visible: false -> "]);
}

#[test]
fn an_empty_numeric_code_and_unrecorded_extended_modules_are_no_difference() {
    let row =
        r##"{2,1,6,{"#",ae135932-4f94-44df-92c1-c91f15a92848,{1,@40}},{"B",0},{"U"},{"S","Зона"},{"N",0},{"S",""},0}"##;
    let owner = object(Kind::Catalog, 1, "Ячейки", vec![]);
    for code in ["<Code/>", r#"<Code type="xs:decimal">0</Code>"#] {
        let file = format!(r#"<PredefinedData><Item id="@40"><Name>Зона</Name>{code}</Item></PredefinedData>"#);
        let (row, dump) = (with_body(&owner, Format::Rows, row, false), with_body(&owner, Format::Xml, &file, false));
        assert_eq!(changes(&row, &dump, Pairing::Names), [""; 0]);
    }
    let [row, dump] = [vec![ModuleRole::Object], vec![]].map(|extended_modules| {
        let adoption = Some(Box::new(Adoption { base: Some(id(9)), extended_modules }));
        Configuration::empty("main").tree(&Object { adoption, ..owner.clone() }, &|_| true)
    });
    assert_eq!(changes(&row, &dump, Pairing::Names), [""; 0]);
    assert_eq!(changes(&row, &dump, Pairing::Layers), ["ExtendedModules: Object -> "]);
}

#[test]
fn two_dumps_differ_in_any_element_by_its_tag() {
    let edited =
        replaced(CATALOG_FILE, "<Name>Открыта</Name>", "<Name>Открыта</Name><Mask>99</Mask><Comment>Да</Comment>");
    let [before, after] = [CATALOG_FILE, &edited].map(|file| catalog(Format::Xml, file).unwrap());
    assert_eq!(
        changes(&before, &after, Pairing::Names),
        ["Attribute.Открыта Comment:  -> Да", "Attribute.Открыта Mask:  -> 99"]
    );

    let edited = replaced(FORM_FILE, "<DataPath>Объект.Code", "<Width>7</Width><DataPath>Объект.Ref");
    let [before, after] = [FORM_FILE, &edited].map(|file| with_body(&form(), Format::Xml, file, true));
    assert_eq!(
        changes(&before, &after, Pairing::Names),
        ["Item.Код DataPath: Объект.Code -> Объект.Ref", "Item.Код Width:  -> 7"]
    );
}

#[test]
fn order_and_the_place_of_a_new_sibling_are_differences() {
    let layout = |names: &[&str]| {
        let items = String::from_iter(names.iter().map(|name| format!(r#"<Button name="{name}" id="1"/>"#)));
        let file = format!(
            r#"<Form><ChildItems><Page name="С" id="2"><ChildItems>{items}</ChildItems></Page></ChildItems></Form>"#
        );
        with_body(&form(), Format::Xml, &file, false)
    };
    let before = layout(&["А", "Б", "В"]);
    assert_eq!(changes(&before, &layout(&["А", "В", "Б"]), Pairing::Layers), ["Item.С Item order: Б, В -> В, Б"]);
    let inserted = changes(&before, &layout(&["А", "Н", "Б", "В"]), Pairing::Layers);
    assert_eq!(inserted, ["Item.Н Kind:  -> Button", "Item.Н Parent:  -> С", "Item.Н Position:  -> before Б"]);
}

#[test]
fn exact_types_are_read_as_they_are_spelled() {
    for spelled in ["String(9,fixed)", "Number(10,3,nonnegative)", "Number(10,3)"] {
        assert!(!matches!(Type::parse(spelled), Type::Platform(_)));
        assert_eq!(format!("{:#}", Type::parse(spelled)), spelled);
    }
}

/// The places of the empty strings in a row. None of them is a name, an id or a count.
fn empty_strings(row: &str) -> Vec<usize> {
    row.match_indices(",\"\",").map(|(at, _)| at + 2).collect()
}

proptest! {
    #![proptest_config(seeded())]

    /// Whichever other values change with it, a new text is in the diff.
    #[test]
    fn no_changed_value_hides_another(text: prop::sample::Index, digits: [prop::sample::Index; 3]) {
        let mut row = CATALOG_ROW.replace("}}},0}", "}}},0,\"\",\"\",0}");
        let before = catalog(Format::Rows, &row).unwrap();
        let zeros: Vec<usize> = row.match_indices(",0,").map(|(at, _)| at + 1).collect();
        for at in digits.map(|digit| *digit.get(&zeros)) {
            row.replace_range(at..=at, "1");
        }
        row.insert_str(*text.get(&empty_strings(&row)), "метка");
        if let Some(after) = catalog(Format::Rows, &row) {
            let found = changes(&before, &after, Pairing::Layers);
            prop_assert!(found.iter().any(|line| line.contains("метка")), "{found:?}");
        }
    }
}
