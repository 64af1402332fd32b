//! Table descriptions and the layout of their records.

use super::{Result, corrupt};
use crate::braces::{self, Node};

/// A free record holds its flag and the number of the next free one.
const MIN_RECORD: usize = 5;
/// Far above any real record; it bounds the buffers that a damaged description can ask for.
const MAX_RECORD: usize = 16 << 20;
const ROW_VERSION: usize = 16;
/// The hidden version of a table that has record locks and no `RV` field.
const HIDDEN_VERSION: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldType {
    /// `B`
    Binary,
    /// `VB`
    VarBinary,
    /// `L`
    Bool,
    /// `N`
    Number,
    /// `NC`
    FixedText,
    /// `NVC`
    VarText,
    /// `RV`
    RowVersion,
    /// `DT`
    DateTime,
    /// `NT`
    TextBlob,
    /// `I`
    BinaryBlob,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub kind: FieldType,
    pub nullable: bool,
    /// Bytes, characters or digits.
    pub length: u32,
    /// Digits after the decimal point.
    pub precision: u32,
    /// Where the field lies in a record, with its NULL flag.
    pub(super) offset: usize,
    pub(super) size: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    pub name: String,
    /// In declared order. Empty when the table has a `problem`.
    pub fields: Vec<Field>,
    /// Why the records cannot be read, such as a field type that we do not know.
    pub problem: Option<String>,
    /// The fields of each index, by position and with their lengths in it. An index that is not understood has none.
    pub(super) indexes: Vec<Vec<(usize, u32)>>,
    pub(super) record_size: usize,
    pub(super) records_page: u32,
    pub(super) blobs_page: u32,
    pub(super) indexes_page: u32,
}

impl Table {
    pub(super) fn parse(description: &[u8]) -> Result<Self> {
        let document = braces::parse(description).map_err(|error| corrupt(format!("a table description: {error}")))?;
        let root = document.root();
        let name = root.get(0).and_then(Node::text).ok_or_else(|| corrupt("a table description has no name"))?;
        let section = |title| root.items().find(|item| item.get(0).and_then(Node::text).as_deref() == Some(title));
        let page = |index| section("Files")?.get(index)?.number();
        let has_locks = section("Recordlock").and_then(|locks| locks.get(1)?.text()).as_deref() == Some("1");
        let layout = match (section("Fields"), page(1), page(2)) {
            (Some(fields), Some(_), Some(_)) => lay_out(fields, has_locks),
            _ => Err("its description lacks the fields or the files".to_owned()),
        };
        let problem = layout.as_ref().err().cloned();
        let (fields, record_size) = layout.unwrap_or_default();
        let [records_page, blobs_page, indexes_page] = [1, 2, 3].map(|index| page(index).unwrap_or(0));
        let indexes = section("Indexes").into_iter().flat_map(|list| list.items().skip(1));
        let indexes = indexes.map(|index| index_fields(index, &fields).unwrap_or_default()).collect();
        Ok(Self {
            name: name.into_owned(),
            fields,
            problem,
            indexes,
            record_size,
            records_page,
            blobs_page,
            indexes_page,
        })
    }

    /// Finds a field whatever the letter case.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name))
    }
}

/// An index is its name, a flag, and then its fields.
fn index_fields(index: Node, fields: &[Field]) -> Option<Vec<(usize, u32)>> {
    let field = |item: Node| {
        let name = item.get(0)?.text()?;
        Some((fields.iter().position(|field| field.name.eq_ignore_ascii_case(&name))?, item.get(1)?.number()?))
    };
    index.items().skip(2).map(field).collect()
}

/// The fields with their offsets, and the size of a record. A row version comes first wherever it was declared.
fn lay_out(declared: Node, has_locks: bool) -> Result<(Vec<Field>, usize), String> {
    let mut fields: Vec<Field> = declared.items().skip(1).map(Field::parse).collect::<Result<_, _>>()?;
    let has_version = fields.iter().any(|field| field.kind == FieldType::RowVersion);
    let mut size = 1 + if has_version { ROW_VERSION } else { usize::from(has_locks) * HIDDEN_VERSION };
    for field in fields.iter_mut().filter(|field| field.kind != FieldType::RowVersion) {
        field.offset = size;
        size = size.saturating_add(field.size);
    }
    if size > MAX_RECORD {
        return Err(format!("its records are longer than the limit of {MAX_RECORD} bytes"));
    }
    Ok((fields, size.max(MIN_RECORD)))
}

impl Field {
    /// A field of a table that is kept in another form than records.
    pub(crate) fn described(name: String, kind: FieldType, nullable: bool, length: u32, precision: u32) -> Self {
        Self { name, kind, nullable, length, precision, offset: 0, size: 0 }
    }

    fn parse(node: Node) -> Result<Self, String> {
        let parts = || Some((node.get(0)?.text()?, node.get(1)?.text()?, node.get(2)?.flag()?));
        let numbers = || Some((node.get(3)?.number::<u32>()?, node.get(4)?.number::<u32>()?));
        let ((name, code, nullable), (length, precision)) = parts().zip(numbers()).ok_or("a field is malformed")?;
        let units = (length as usize).min(MAX_RECORD);
        let (kind, size) = match &*code {
            "B" => (FieldType::Binary, units),
            "VB" => (FieldType::VarBinary, units + 2),
            "L" => (FieldType::Bool, 1),
            "N" => (FieldType::Number, units / 2 + 1),
            "NC" => (FieldType::FixedText, 2 * units),
            "NVC" => (FieldType::VarText, 2 * units + 2),
            "RV" => (FieldType::RowVersion, ROW_VERSION),
            "DT" => (FieldType::DateTime, 7),
            "NT" => (FieldType::TextBlob, 8),
            "I" => (FieldType::BinaryBlob, 8),
            _ => return Err(format!("field {name} has the unknown type {code}")),
        };
        let nullable = nullable && kind != FieldType::RowVersion;
        Ok(Self {
            name: name.into_owned(),
            kind,
            nullable,
            length,
            precision,
            offset: 1,
            size: size + usize::from(nullable),
        })
    }
}
