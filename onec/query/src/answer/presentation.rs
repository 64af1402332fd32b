//! The texts of references, read in batches by type once the rows are known.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use onegate_formats::reference::from_uuid;
use onegate_metadata::{Kind, Object, Standard};

use super::cell::{Cell, Id};
use super::values::plain_text;
use super::{BATCH, Reader, among};
use crate::bind::predefined_items;
use crate::lower::Output;
use crate::lower::value::Part;
use crate::tables::{Origin, Target, caption, children, text_fields};
use crate::{ErrorKind, Result};

/// The texts of earlier parts are kept for the later ones, up to this many.
const KEPT_TEXTS: usize = 100_000;

/// What is known of the references of one type.
#[derive(Debug, Default)]
pub(super) struct Names {
    pub type_name: String,
    /// `None` when the texts cannot or may not be read.
    pub texts: Option<HashMap<Id, String>>,
    /// The names of an enum's values, or of route points.
    pub values: HashMap<Id, String>,
    /// The texts are read from a table, as they are needed.
    is_stored: bool,
}

fn collect(rows: &[Vec<Cell>], wanted: &mut BTreeMap<u32, BTreeSet<Id>>) {
    for cell in rows.iter().flatten() {
        match (cell, cell.reference()) {
            (_, Some((number, id))) => wanted.entry(number).or_default().extend(Some(id).filter(|id| *id != [0; 16])),
            (Cell::Type(_, number), _) => drop(wanted.entry(*number).or_default()),
            (Cell::Table(_, lines), _) => collect(lines, wanted),
            _ => {}
        }
    }
}

impl<'a> Reader<'a, '_> {
    /// Makes `names` know the references of these rows.
    pub(super) fn read_presentations(&mut self, rows: &[Vec<Cell>]) -> Result<()> {
        let mut wanted = BTreeMap::new();
        collect(rows, &mut wanted);
        if self.names.values().flat_map(|names| &names.texts).map(HashMap::len).sum::<usize>() > KEPT_TEXTS {
            self.names.clear();
        }
        // Each part writes the row restrictions anew, and a long answer must not run out of steps for that.
        self.lowerer.steps = 0;
        for (number, ids) in wanted {
            let Some(target) = self.lowerer.storage.target(number) else { continue };
            let mut names = self.names.remove(&number).map_or_else(|| self.described_names(target), Ok)?;
            if let Some(texts) = names.texts.as_mut().filter(|_| names.is_stored) {
                let unknown = Vec::from_iter(ids.into_iter().filter(|id| !texts.contains_key(id)));
                if texts.is_empty() || !unknown.is_empty() {
                    match self.texts(target, &unknown) {
                        Err(error) if matches!(error.kind, ErrorKind::Denied | ErrorKind::Invalid) => {
                            names.texts = None
                        }
                        found => texts.extend(found?),
                    }
                }
            }
            self.names.insert(number, names);
        }
        Ok(())
    }

    /// What the configuration alone tells of a type's references.
    fn described_names(&mut self, target: Target<'a>) -> Result<Names> {
        let mut names = Names { type_name: target.type_name(), ..Names::default() };
        if target.entity.object.kind == Kind::Enum {
            let values = children(self.lowerer.storage.schema, target.entity, Kind::EnumValue);
            let by_id = |text: fn(&Object) -> &str| {
                values.iter().map(|each| (from_uuid(each.object.uuid), text(each.object).to_owned())).collect()
            };
            (names.texts, names.values) = (Some(by_id(caption)), by_id(|value| &value.name));
        } else if target.route_points {
            let (schema, base) = (self.lowerer.storage.schema, &mut self.lowerer.base);
            let points = predefined_items(schema, target.entity, &mut |set, it| base.predefined(set, it))?;
            let points = points.iter().flat_map(|points| points.iter());
            names.values = points.map(|(name, id)| (from_uuid(*id), name.clone())).collect();
            names.texts = Some(names.values.clone()).filter(|texts| !texts.is_empty());
        } else {
            (names.texts, names.is_stored) = (Some(HashMap::new()), true);
        }
        Ok(names)
    }

    fn texts(&mut self, target: Target<'a>, ids: &[Id]) -> Result<HashMap<Id, String>> {
        let (lowerer, object) = (&mut self.lowerer, target.entity.object);
        let stored = lowerer.storage.table(target.table())?;
        let fields = [vec![Standard::Ref], text_fields(target.entity)].concat();
        lowerer.prepare_texts(target.table(), &fields);
        let opened = lowerer.open(&stored)?;
        let mut outputs = Vec::new();
        for field in fields.into_iter().filter(|field| stored.physical(Origin::Standard(*field)).is_some()) {
            outputs.push(Output::new(stored.title(), lowerer.shown_field(&stored, field, opened.alias)?));
        }
        let id = lowerer.standard(&stored, Standard::Ref, opened.alias)?.part(Part::Reference);
        let select = opened.select(outputs.iter().flat_map(|output| output.value.columns()).collect());
        let mut texts = HashMap::new();
        for batch in ids.chunks(BATCH) {
            for row in self.lowerer.fetch(
                &select.clone().filtered(among(&id, batch)).into(),
                BATCH,
                "reading presentations",
            )? {
                let cells = self.decode(&outputs, row)?;
                let text = match &cells[..] {
                    [_, number, date] => {
                        format!("{} {} от {}", caption(object), plain_text(number).trim_end(), plain_text(date))
                    }
                    [_, date @ Cell::Date(_)] => format!("{} от {}", caption(object), plain_text(date)),
                    [_, text] => plain_text(text).trim_end().to_owned(),
                    _ => caption(object).to_owned(),
                };
                texts.extend(cells.first().and_then(Cell::reference).map(|(_, id)| (id, text)));
            }
        }
        Ok(texts)
    }
}
