//! The catalogue of a base whose configuration can be read.

use onegate_base::LooseName;
use onegate_metadata::storage::{self, Field, Meaning, Stored, TableRole};
use onegate_metadata::{Address, Configuration, Kind, Property, StorageMap};

use super::{Catalogue, Columns, Denial, Exposure, Guarded, Table, by_name};

/// Parts of the names of the standard library's registers, in its Russian and English editions.
const SECURE_STORAGE: &[&str] =
    &["безопасноехранилище", "safedatastorage", "safedataareadatastorage", "securedatastorage", "securestorage"];
const SECRET_WORDS: &[&str] = &[
    "парол",
    "password",
    "passwd",
    "passphrase",
    "токен",
    "token",
    "секрет",
    "secret",
    "apikey",
    "apiключ",
    "ключapi",
    "accesskey",
    "privatekey",
    "закрытыйключ",
    "приватныйключ",
    "ключшифрования",
    "ключавторизации",
    "пинкод",
    "pincode",
];

impl Catalogue {
    /// `configurations` are the active main configuration and its extensions, from which `storage` was linked.
    pub fn new(storage: &StorageMap, configurations: &[&Configuration]) -> Self {
        let tables = storage.tables().iter().filter_map(|table| {
            let name = table.name.to_lowercase();
            let owned = table.object.is_some() || table.role == TableRole::Constants;
            owned.then(|| (name.clone(), describe(&name, table, configurations)))
        });
        Self { tables: tables.collect(), from_configuration: true, ..Self::default() }
    }
}

fn describe(name: &str, table: &storage::Table, configurations: &[&Configuration]) -> Table {
    let denial = match &table.at {
        Some(owner) if is_secure_storage(owner) => Some(Denial::SecureStorage),
        None if table.role != TableRole::Constants => by_name::table(name).denial,
        _ => None,
    };
    let names = |wanted: fn(&Field, Stored) -> bool| {
        table
            .columns()
            .filter(move |(field, column)| wanted(field, column.stored))
            .map(|(_, column)| column.name.as_str())
    };
    Table {
        owner: table.at.clone(),
        denial: denial.or_else(|| table.moved_to.clone().map(Denial::MovedTo)),
        columns: Columns::new(names(|_, stored| stored != Stored::Unknown)),
        guarded: table.fields.iter().flat_map(|field| guarded(table, field, configurations)).collect(),
        separators: names(|field, _| field.separator).map(str::to_lowercase).collect(),
        dates: names(|_, stored| stored == Stored::DateTime).map(str::to_lowercase).collect(),
        undescribed: false,
    }
}

pub(crate) fn is_secure_storage(owner: &Address) -> bool {
    let name = LooseName::new(owner.name().unwrap_or_default());
    owner.kind() == Kind::InformationRegister && SECURE_STORAGE.iter().any(|part| name.contains(part))
}

fn guarded(table: &storage::Table, field: &Field, configurations: &[&Configuration]) -> Vec<Guarded> {
    let holds_text = |stored| matches!(stored, Stored::String { .. } | Stored::Unknown);
    let uuid = if let Meaning::Declared(uuid) | Meaning::Sided(uuid, _) = field.meaning { Some(uuid) } else { None };
    let declared =
        || configurations.iter().find_map(|configuration| Some((configuration, configuration.by_uuid(uuid?)?)));
    let is_secret = || match declared() {
        Some((_, object)) => {
            object.flag(Property::PasswordMode)
                || sounds_secret(&object.name)
                || table.at.as_ref().is_some_and(lists_secrets)
        }
        // The shared table of constants has no owner whose name could be judged.
        None => sounds_secret(&field.name) || (table.role == TableRole::Constants && field.name.starts_with("Fld")),
    };
    let columns = field.columns.iter().filter_map(|column| {
        let exposure = match column.stored {
            Stored::ValueStorage => Exposure::Size,
            stored if holds_text(stored) && !field.separator && is_secret() => Exposure::Nothing,
            _ => return None,
        };
        let field = declared().and_then(|(configuration, object)| configuration.address_of(object.uuid));
        Some(Guarded { field, ..Guarded::new(&column.name, exposure) })
    });
    columns.collect()
}

/// A register or a tabular section such as `ТокеныДоступа` keeps its secrets in fields with plain names.
pub(crate) fn lists_secrets(owner: &Address) -> bool {
    matches!(owner.kind(), Kind::InformationRegister | Kind::TabularSection) && owner.name().is_some_and(sounds_secret)
}

pub(crate) fn sounds_secret(name: &str) -> bool {
    let name = name.to_lowercase().replace('_', "").replace("секретар", " ").replace("secretar", " ");
    SECRET_WORDS.iter().any(|word| name.contains(word))
}
