//! Writes configuration repositories from the demo's rows. It shares no code with the gateway's reader.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};
use onegate_demo::ColumnType::{Binary, Blob, Boolean, DateTime, FixedString, Integer, VarString};
use onegate_demo::{ColumnType, FileTable, Files, Row, SECRET, Table, Value, id, stored};
use regex::Regex;
use uuid::Uuid;

use crate::onecd::{Format, Writer};
use crate::{Designer, Layer, rows};

const UUID: &str = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

/// Where a repository keeps its payloads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Payloads {
    /// Format 5.
    InTables,
    Loose,
    Packed,
}

/// Each change is on disk when its method returns.
pub struct Repository {
    folder: PathBuf,
    kept: Payloads,
    id: Uuid,
    root: Uuid,
    users: BTreeMap<String, Uuid>,
    versions: Vec<Row>,
    history: Vec<Row>,
    externals: Vec<Row>,
    classes: BTreeMap<Uuid, Uuid>,
    captures: BTreeMap<Uuid, Uuid>,
    /// The objects of the last version, each with the id of its revision.
    last: BTreeMap<Uuid, (Object, Uuid)>,
    payloads: BTreeMap<[u8; 20], Vec<u8>>,
}

#[derive(Clone, PartialEq)]
struct Object {
    class: Uuid,
    parent: Uuid,
    name: String,
    descriptor: Vec<u8>,
    attached: Files,
}

impl Repository {
    pub fn new(folder: &Path, kept: Payloads) -> Self {
        let (users, versions, history, externals, classes, captures, last, payloads) = Default::default();
        let (folder, id, root) = (folder.into(), Uuid::new_v4(), id("main:Configuration"));
        Self { folder, kept, id, root, users, versions, history, externals, classes, captures, last, payloads }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The date of a version: one a day.
    pub fn date(version: usize) -> NaiveDateTime {
        NaiveDateTime::from(NaiveDate::from_ymd_opt(2026, 3, 1).expect("a date")) + TimeDelta::days(version as i64)
    }

    /// Stores what differs in the working layer of the main configuration as the next version.
    pub fn commit(&mut self, base: &impl Designer, user: &str, comment: &str) {
        let (version, user) = (Value::Integer(self.versions.len() as i64 + 1), self.user(user));
        let date = Value::DateTime(Self::date(self.versions.len() + 1));
        self.versions.push(vec![
            version.clone(),
            key(user),
            date,
            if comment.is_empty() { Value::Null } else { comment.into() },
        ]);
        let present = objects(base, self.root);
        for (id, (object, _)) in self.last.clone().into_iter().filter(|(id, _)| !present.contains_key(id)) {
            let head = [key(id), version.clone(), key(Uuid::new_v4()), key(object.parent), object.name.as_str().into()];
            self.history.push([&head[..], &[Value::Boolean(true), Value::Null, Value::Null, Value::Null]].concat());
            self.last.remove(&id);
        }
        for (id, object) in present {
            let earlier = self.last.get(&id).map(|(earlier, _)| earlier.clone());
            if earlier.as_ref() == Some(&object) {
                continue;
            }
            let revision = Uuid::new_v4();
            let head = [
                key(id),
                version.clone(),
                key(revision),
                key(object.parent),
                object.name.as_str().into(),
                Value::Boolean(false),
            ];
            let payload = self.payload(&object.descriptor);
            self.history.push([&head[..], &payload].concat());
            for (name, row) in &object.attached {
                let is_unchanged = earlier.as_ref().is_some_and(|earlier| earlier.attached.get(name) == Some(row));
                let payload =
                    if is_unchanged { [Value::Boolean(false), [][..].into(), Value::Null] } else { self.payload(row) };
                let head = [key(id), version.clone(), name.as_str().into(), stored::sha1(row)[..16].into()];
                self.externals.push([&head[..], &payload].concat());
            }
            self.classes.insert(id, object.class);
            self.last.insert(id, (object, revision));
        }
        self.write();
    }

    /// `address` has English kinds and no set.
    pub fn capture(&mut self, address: &str, user: &str) {
        let user = self.user(user);
        self.captures.insert(id(&format!("main:{address}")), user);
        self.write();
    }

    /// Binds a base under this user, and notes that it holds the last version.
    pub fn bind(&mut self, base: &impl Designer, user: &str) {
        let user = self.user(user);
        base.put_row(FileTable::Files, "depot.nfo", format!("\u{feff}{{0,{},{}}}", self.id, binding(user)).as_bytes());
        let held: String = self.last.iter().map(|(id, (_, revision))| format!(",{id},{revision}")).collect();
        base.put_row(
            FileTable::DepotFiles,
            "depot_versions",
            &stored::braces(&format!("{{0,{}{held}}}", self.last.len())),
        );
        self.write();
    }

    /// The file of a loose payload.
    pub fn file_of(&self, stored: &[u8]) -> PathBuf {
        let hash = hex::encode(stored::sha1(stored));
        self.folder.join("data/objects").join(&hash[..2]).join(&hash[2..])
    }

    /// Moves every payload into one pack, as an optimisation does.
    pub fn pack(&mut self) {
        self.kept = Payloads::Packed;
        self.write();
    }

    fn user(&mut self, name: &str) -> Uuid {
        *self.users.entry(name.into()).or_insert_with(Uuid::new_v4)
    }

    /// `DATAPACKED`, the data and `DATAHASH`.
    fn payload(&mut self, stored: &[u8]) -> [Value; 3] {
        if self.kept == Payloads::InTables {
            return [Value::Boolean(true), stored.into(), Value::Null];
        }
        self.payloads.insert(stored::sha1(stored), stored.into());
        [Value::Boolean(true), [][..].into(), stored::sha1(stored)[..].into()]
    }

    fn write(&self) {
        fs::create_dir_all(&self.folder).expect("the folder can be made");
        self.write_payloads();
        let unfinished = self.folder.join("new");
        let mut writer = Writer::create(&unfinished, Format::Old);
        let mut add = |name: &str, columns: &[(&str, ColumnType)], rows: &[Row]| {
            let mut table = Table::new(name, columns.iter().copied());
            table.columns.iter_mut().for_each(|column| column.nullable = true);
            // Rows are not in the order of versions.
            writer.add_table(&table, rows.iter().rev());
        };
        let (id, object, version) = (Binary(16), ("OBJID", Binary(16)), ("VERNUM", Integer));
        let (packed, hash) = (("DATAPACKED", Boolean), ("DATAHASH", Binary(20)));
        let format = [if self.kept == Payloads::InTables { 5 } else { 7 }, 0, 0, 0, 0, 0, 0, 0];
        add(
            "DEPOT",
            &[("DEPOTID", id), ("ROOTOBJID", id), ("DEPOTVER", Binary(8))],
            &[vec![key(self.id), key(self.root), format[..].into()]],
        );
        let user = |(name, id): (&String, &Uuid)| {
            vec![key(*id), name.as_str().into(), SECRET.into(), Value::Boolean(false), key(binding(*id))]
        };
        let columns = [
            ("USERID", id),
            ("NAME", VarString(Some(256))),
            ("PASSWORD", FixedString(32)),
            ("REMOVED", Boolean),
            ("BINDID", id),
        ];
        add("USERS", &columns, &Vec::from_iter(self.users.iter().map(user)));
        add(
            "VERSIONS",
            &[version, ("USERID", id), ("VERDATE", DateTime), ("COMMENT", VarString(None))],
            &self.versions,
        );
        add("LABELS", &[version, ("NAME", VarString(Some(256)))], &[vec![Value::Integer(1), "Начало".into()]]);
        let listed = |(id, class): (&Uuid, &Uuid)| match self.captures.get(id) {
            Some(user) => {
                vec![key(*id), key(*class), Value::Boolean(true), key(*user), Value::DateTime(Self::date(30))]
            }
            None => vec![key(*id), key(*class), Value::Null, Value::Null, Value::Null],
        };
        let columns = [object, ("CLASSID", id), ("REVISED", Boolean), ("REVISORID", id), ("REVISEDATE", DateTime)];
        add("OBJECTS", &columns, &Vec::from_iter(self.classes.iter().map(listed)));
        let head = [
            object,
            version,
            ("OBJVERID", id),
            ("PARENTID", id),
            ("OBJNAME", VarString(Some(256))),
            ("REMOVED", Boolean),
        ];
        add("HISTORY", &[&head[..], &[packed, ("OBJDATA", Blob), hash]].concat(), &self.history);
        let columns =
            [object, version, ("EXTNAME", VarString(Some(128))), ("EXTVERID", id), packed, ("EXTDATA", Blob), hash];
        add("EXTERNALS", &columns, &self.externals);
        writer.finish();
        fs::rename(unfinished, self.folder.join("1cv8ddb.1CD")).expect("the file can be replaced");
    }

    fn write_payloads(&self) {
        let put = |path: PathBuf, bytes: &[u8]| {
            let made = fs::create_dir_all(path.parent().expect("it is in a folder"));
            made.and_then(|()| fs::write(path, bytes)).expect("the file can be written");
        };
        if self.kept != Payloads::Packed {
            let new = self.payloads.values().filter(|bytes| !self.file_of(bytes).exists());
            return new.for_each(|bytes| put(self.file_of(bytes), bytes));
        }
        let _ = fs::remove_dir_all(self.folder.join("data"));
        let header = |signature: u32, format: u32| {
            [signature, format, self.payloads.len() as u32].map(u32::to_le_bytes).concat()
        };
        let (mut pack, mut index) = (header(0x1122_3344, 1), header(0x4433_2211, 2));
        for (hash, bytes) in &self.payloads {
            index.extend([&hash[..], &(pack.len() as u64).to_le_bytes()].concat());
            pack.extend([&(bytes.len() as u64).to_le_bytes()[..], bytes].concat());
        }
        let name = stored::sha1(&pack);
        pack.extend(name);
        index.extend(name);
        index.extend(stored::sha1(&index));
        for (extension, bytes) in [("pck", pack), ("ind", index)] {
            put(self.folder.join(format!("data/pack/pack-{}.{extension}", hex::encode(name))), &bytes);
        }
    }
}

fn key(id: Uuid) -> Value {
    id.to_bytes_le()[..].into()
}

fn binding(user: Uuid) -> Uuid {
    Uuid::from_u128(!user.as_u128())
}

/// The root and every row that a collection `{class, count, id…}` of a descriptor lists.
fn objects(base: &impl Designer, root: Uuid) -> BTreeMap<Uuid, Object> {
    let collection = Regex::new(&format!(r"\{{({UUID}),\d+((?:,\s*{UUID})+)\}}")).expect("the pattern is valid");
    let mut all = base.rows(FileTable::Config);
    all.extend(base.rows(FileTable::ConfigSave));
    let mut bodies = BTreeMap::<&str, Vec<_>>::new();
    for (name, row) in &all {
        name.split_once('.').into_iter().for_each(|(owner, _)| bodies.entry(owner).or_default().push((name, row)));
    }
    // The rows of a command, and those of the root, are named by an id that has no descriptor of its own.
    let undescribed = Vec::from_iter(bodies.keys().copied().filter(|owner| !all.contains_key(*owner)));
    let (mut found, mut pending) = (BTreeMap::new(), vec![(root, Uuid::nil(), Uuid::nil())]);
    while let Some((id, class, parent)) = pending.pop() {
        let Some(descriptor) = base.main_row(Layer::Working, &id.to_string()) else { continue };
        let text = rows::text(&descriptor);
        for listed in collection.captures_iter(&text) {
            let parse = |id: &str| id.trim().parse::<Uuid>().expect("an id");
            pending.extend(listed[2].split(',').skip(1).map(|child| (parse(child), parse(&listed[1]), id)));
        }
        let (own, named) = (id.to_string(), undescribed.iter().filter(|owner| text.contains(&format!("0,{owner}}}"))));
        let attached = named.copied().chain([own.as_str()]).filter_map(|owner| bodies.get(owner)).flatten();
        let attached = attached.map(|(name, row)| ((*name).clone(), (*row).clone())).collect();
        let after_id = text.split_once(&format!("0,{id}}},\"")).map_or("Конфигурация", |(_, rest)| rest);
        let name = after_id.split('"').next().unwrap_or_default().into();
        found.insert(id, Object { class, parent, name, descriptor, attached });
    }
    found
}
