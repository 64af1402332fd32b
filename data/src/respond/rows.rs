//! One row in each format.

use std::collections::HashSet;

use onegate_infobase::{Cell, Column};

use super::ResultFormat;
use super::cells::{enclosed, separated, write_csv, write_csv_text, write_json, write_serialized};

pub struct RowWriter {
    format: ResultFormat,
    /// Each column's `"name":`.
    keys: Vec<Vec<u8>>,
}

impl RowWriter {
    pub fn new(format: ResultFormat) -> Self {
        Self { format, keys: Vec::new() }
    }

    /// Writes the header, if the format has one. Gives the names under which the columns appear.
    pub fn start(&mut self, out: &mut Vec<u8>, columns: &[Column]) -> Vec<String> {
        let mut names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        match self.format {
            ResultFormat::Table => {}
            ResultFormat::Csv => {
                separated(out, &names, |out, name| write_csv_text(out, name));
                out.extend_from_slice(b"\r\n");
            }
            ResultFormat::Objects | ResultFormat::Ndjson => {
                make_distinct(&mut names);
                self.keys = names.iter().map(|name| key(name)).collect();
            }
        }
        names
    }

    pub fn write(&self, out: &mut Vec<u8>, cells: &[Cell<'_>]) {
        let members = |out: &mut Vec<u8>| {
            separated(out, self.keys.iter().zip(cells), |out, (key, cell)| {
                out.extend_from_slice(key);
                write_json(out, cell);
            });
        };
        match self.format {
            ResultFormat::Table => enclosed(out, *b"[]", |out| separated(out, cells, write_json)),
            ResultFormat::Objects => enclosed(out, *b"{}", members),
            ResultFormat::Ndjson => {
                enclosed(out, *b"{}", members);
                out.push(b'\n');
            }
            ResultFormat::Csv => {
                // Readers skip a blank line, so a lone NULL is written like the empty string.
                if let [Cell::Null] = cells {
                    write_csv_text(out, "")
                } else {
                    separated(out, cells, write_csv)
                }
                out.extend_from_slice(b"\r\n");
            }
        }
    }
}

fn key(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    write_serialized(&mut key, name);
    key.push(b':');
    key
}

/// A repeated key would lose a value, so the second `name` becomes `name_2`.
fn make_distinct(names: &mut [String]) {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut seen = HashSet::new();
    for name in names {
        if !seen.insert(name.clone()) {
            let mut candidates = (2_u32..).map(|number| format!("{name}_{number}"));
            *name = candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default();
        }
    }
}
