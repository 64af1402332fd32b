use onegate_formats::layer::active_versions_row;
use onegate_formats::service::{ConfigInfo, Versions};
use onegate_formats::{LayerIndex, RowHash, RowInfo, RowTable};
use uuid::Uuid;

const UPDATES: [Uuid; 2] = [Uuid::from_u128(0xb), Uuid::from_u128(0xa)];

/// The name of a row's alias in a dynamic update: the body suffix stays last.
fn alias_name(name: &str, generation: Uuid) -> String {
    let (stem, suffix) = name.split_at(name.find('.').unwrap_or(name.len()));
    format!("{stem}_dynupdate_{generation}{suffix}")
}

fn listing(names: &[&str]) -> Vec<RowInfo> {
    names.iter().map(|name| RowInfo { name: (*name).into(), size: 1, modified: None }).collect()
}

fn versions(pairs: &[(&str, u128)]) -> String {
    let pairs: Vec<_> = pairs.iter().map(|(name, guid)| format!("\"{name}\",{}", Uuid::from_u128(*guid))).collect();
    format!("{{1,{},{}}}", pairs.len(), pairs.join(","))
}

fn rows(index: &LayerIndex) -> Vec<String> {
    let mut rows: Vec<_> = index.iter().map(|(name, row)| format!("{name}={}/{}", row.table, row.name)).collect();
    rows.sort();
    rows
}

/// `m.0` has two dynamic updates and a stray alias; `gone` has a row but is not listed.
fn active() -> LayerIndex {
    let aliases = [UPDATES[1], UPDATES[0], Uuid::max()].map(|generation| alias_name("m.0", generation));
    let config = listing(&[&aliases[0], &aliases[1], &aliases[2], "m", "m.0", "x", "gone", "m.new", "root"]);
    let text = versions(&[("", 1), ("m", 1), ("m.0", 1), ("x", 1), ("rowless", 1)]);
    LayerIndex::active_main(&config, &UPDATES, Some(&Versions::parse(text.as_bytes()).unwrap())).unwrap()
}

fn working(active: &LayerIndex, staged: &[&str], listed: &[(&str, u128)], deleted: &[&str]) -> LayerIndex {
    let (text, deleted) = (versions(listed), deleted.iter().map(|name| (*name).to_owned()).collect::<Vec<_>>());
    active.working_main(&listing(staged), Some(&Versions::parse(text.as_bytes()).unwrap()), &deleted)
}

#[test]
fn the_newest_listed_alias_is_active() {
    let newest = format!("m.0=Config/m_dynupdate_{}.0", UPDATES[1]);
    assert_eq!(rows(&active()), [&newest, "m=Config/m", "root=Config/root", "x=Config/x"]);
    let alias = alias_name("versions", UPDATES[0]);
    assert_eq!(active_versions_row(&listing(&[&alias, "versions", "versions.new"]), &UPDATES), Some(&*alias));
    assert_eq!(active_versions_row(&listing(&[&alias, "versions"]), &[]), Some("versions"));
    assert!(LayerIndex::active_main(&[], &[], None).unwrap().is_empty());
    assert!(LayerIndex::active_main(&listing(&["root"]), &[], None).is_err());
}

#[test]
fn staged_rows_count_even_when_versions_does_not_list_them() {
    let active = active();
    let saved = working(&active, &["m.0", "unlisted", "deleted"], &[("", 2), ("m", 1), ("m.0", 2)], &[]);
    assert_eq!(rows(&saved), ["m.0=ConfigSave/m.0", "m=Config/m", "root=Config/root", "unlisted=ConfigSave/unlisted"]);
    assert_eq!(saved.changed_names(&active), ["m.0".into(), "unlisted".into(), "x".into()]);
    assert!(saved.collisions().is_empty());
}

#[test]
fn deleting_aliases_brings_the_older_row_back() {
    let listed = [("", 2), ("m", 1), ("m.0", 1), ("x", 1)];
    let row = |deleted: &[&str]| working(&active(), &[], &listed, deleted).get("m.0").map(|row| row.name.to_string());
    assert_eq!(row(&[&alias_name("m.0", UPDATES[1])]), Some(alias_name("m.0", UPDATES[0])));
    assert_eq!(row(&["DynamicallyUpdated"]), Some("m.0".into()));
    assert_eq!(row(&["m.0"]), None);
}

#[test]
fn a_staged_row_with_the_active_guid_is_a_collision() {
    let saved = working(&active(), &["m.0", "root"], &[("", 2), ("m", 1), ("m.0", 1), ("x", 1)], &[]);
    assert_eq!(saved.collisions(), ["m.0".into()]);
    assert_ne!(saved.get("m.0"), active().get("m.0"));
}

#[test]
fn an_extension_takes_unstaged_rows_by_hash() {
    let info = |rows: &[(&str, u8)]| ConfigInfo {
        descriptor: Uuid::max(),
        rows: rows.iter().map(|(name, hash)| ((*name).into(), RowHash([*hash; 20]))).collect(),
    };
    let active = LayerIndex::active_extension(RowHash([9; 20]), &info(&[("a", 1), ("b", 2), ("c", 3)]));
    let staged = listing(&["id__a", "id__configinfo", "other__b"]);
    let saved = active.working_extension("id__", &staged, RowHash([8; 20]), &info(&[("a", 4), ("b", 2)]));
    assert_eq!(saved.get("a").unwrap().table, RowTable::ConfigCasSave);
    assert_eq!(*saved.get("b").unwrap().name, "02".repeat(20));
    assert_eq!(saved.changed_names(&active), ["a".into(), "c".into(), "configinfo".into()]);
}
