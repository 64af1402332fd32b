//! The stored schema: the fields of each table and their types.

use onegate_formats::braces::{self, Node};

use super::Stored;
use crate::{Error, Result};

/// Set in a length when it is a limit and not a fixed size.
const VARIABLE: u32 = 1 << 31;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct SchemaField {
    pub name: Box<str>,
    pub nullable: bool,
    /// Its types other than references.
    pub members: Box<[Stored]>,
    /// The only table that its references point to.
    pub target: Option<Box<str>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct SchemaTable {
    /// The physical name without its first underscore: `Document36_VT39`.
    pub name: String,
    pub fields: Vec<SchemaField>,
    pub separators: Vec<String>,
}

/// `DBSchema.SerializedData`, or one `SchemaStorage.CurrentSchema`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DbSchema(pub(super) Vec<SchemaTable>);

impl DbSchema {
    /// Parses `{0, {count, table…}}`. A base that was never applied stores no bytes.
    pub fn parse(stored: &[u8]) -> Result<Self> {
        if stored.is_empty() {
            return Ok(Self::default());
        }
        let list = &stored[braces::element_span(stored, 1)?];
        let mut tables = Vec::new();
        for span in braces::element_spans(list)?.into_iter().skip(1) {
            add_table(braces::parse(&list[span])?.root(), "", &mut tables)
                .ok_or_else(|| Error::layout("the stored schema is not a list of tables"))?;
        }
        Ok(Self(tables))
    }
}

/// `{name, "N" | "I", number, owner, fields, subtables, indexes, 1, "R" | "S", separators, separators, …}`
fn add_table(table: Node<'_>, prefix: &str, tables: &mut Vec<SchemaTable>) -> Option<()> {
    let name = format!("{prefix}{}", table.get(0)?.text()?);
    let separators = table.items().skip(9).take(2).flat_map(Node::lists).flatten().filter_map(Node::text);
    table.get(5)?.items().skip(1).try_for_each(|subtable| add_table(subtable, &format!("{name}_"), tables))?;
    tables.push(SchemaTable {
        name,
        fields: table.get(4)?.items().skip(1).map(field).collect::<Option<_>>()?,
        separators: separators.map(Into::into).collect(),
    });
    Some(())
}

/// `{name, nullable, {count, {code, length, scale, target, …}…}, …}`
fn field(node: Node<'_>) -> Option<SchemaField> {
    let types = node.get(2)?.items().skip(1);
    Some(SchemaField {
        name: node.get(0)?.text()?.into(),
        nullable: node.get(1)?.flag()?,
        members: types.clone().filter_map(member).collect(),
        target: types.filter_map(|each| each.get(3)?.text()).find(|target| !target.is_empty()).map(Into::into),
    })
}

fn member(node: Node<'_>) -> Option<Stored> {
    let size: u32 = node.get(1)?.number()?;
    let length = size & !VARIABLE;
    Some(match &*node.get(0)?.text()? {
        "L" => Stored::Boolean,
        "T" => Stored::DateTime,
        "V" => Stored::RowVersion,
        "N" => Stored::Number { digits: length.try_into().ok()?, fraction: node.get(2)?.number()? },
        "S" => Stored::String { length, fixed: size == length },
        "B" if length == 0 => Stored::ValueStorage,
        "B" => Stored::Binary { length },
        _ => return None,
    })
}
