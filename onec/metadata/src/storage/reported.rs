//! The map of tables from the platform's own report, for a base that is known only through its agent.

use uuid::Uuid;

use super::db_names::Name;
use super::{DbNames, LiveTable, StorageMap};
use crate::agent::StoredTable;
use crate::{Link, Schema};

impl StorageMap {
    /// The report ties each table and column to an object, which is what `DBNames` would say.
    pub fn from_report(tables: &[StoredTable], schema: &Schema) -> Self {
        let find = |full_name: &str| {
            let link = Link::Path(Some(full_name).filter(|name| !name.is_empty())?.into());
            schema.sets().find_map(|configuration| Some(configuration.follow(&link)?.uuid))
        };
        let (mut names, mut live) = (Vec::new(), Vec::new());
        for table in tables {
            let owner = find(&table.metadata);
            let own_part = table.name.trim_start_matches('_').rsplit('_').next().unwrap_or_default();
            names.extend(owner.and_then(|owner| name(own_part, owner)));
            for column in &table.columns {
                let bare = column.name.trim_start_matches('_');
                let subject = if bare.starts_with("LineNo") { owner } else { find(&column.metadata) };
                names.extend(subject.and_then(|subject| name(bare, subject)));
            }
            let spelled = |name: &str| match owner {
                Some(_) => format!("_{}", name.trim_start_matches('_')),
                None => name.to_owned(),
            };
            let columns = table.columns.iter().map(|column| spelled(&column.name)).collect();
            live.push(LiveTable { name: spelled(&table.name), columns });
        }
        Self::link(&[DbNames(names)], &[], &live, schema)
    }
}

/// The token and the number that `Fld25RRef` or `Reference12X1` starts with.
fn name(text: &str, uuid: Uuid) -> Option<Name> {
    // This token ends in the count of extra dimensions.
    let digits = text.find(|letter: char| letter.is_ascii_digit())? + usize::from(text.starts_with("AccRgAT"));
    let (token, rest) = text.split_at(digits);
    let number = rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
    Some(Name { uuid, token: token.into(), number })
}
