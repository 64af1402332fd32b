//! What the configuration says about one object, as far as access depends on it.

use std::sync::OnceLock;

use foldhash::HashMap;
use onegate_metadata::{Entity, Kind, Place, PlacePart, Property, Schema, Uuid};

use crate::sensitive::{self, Sensitivity};

#[derive(Debug)]
pub(super) struct ObjectFacts {
    pub kind: Kind,
    pub is_secure_storage: bool,
    /// Without and with personal data. They cost the most, and a question about the table alone needs neither.
    sensitive: [OnceLock<HashMap<Place, Sensitivity>>; 2],
    /// The documents that a journal or a sequence has a row for.
    documents: Vec<Uuid>,
    /// The attributes that each column of a journal shows.
    columns: HashMap<Uuid, Vec<Place>>,
}

impl ObjectFacts {
    pub fn of(schema: &Schema, object: Entity<'_>) -> Self {
        let linked = |entity, property| {
            let targets = schema.versions(entity).flat_map(move |it| it.set.linked(it.object, property));
            targets.filter_map(|target| schema.by_id(target.uuid))
        };
        let documents = [Property::RegisteredDocuments, Property::Documents].into_iter();
        let columns = schema.children(object).filter(|child| child.object.kind == Kind::Column).map(|column| {
            (column.id(), linked(column, Property::References).filter_map(|field| schema.place_of(field)).collect())
        });
        Self {
            kind: object.object.kind,
            is_secure_storage: sensitive::is_secure_storage(object.object.kind, &object.object.name),
            sensitive: Default::default(),
            documents: documents.flat_map(|property| linked(object, property)).map(Entity::id).collect(),
            columns: columns.collect(),
        }
    }

    pub fn sensitivity(&self, schema: &Schema, place: Place, with_personal_data: bool) -> Option<Sensitivity> {
        let find = || schema.by_id(place.object).map(|it| sensitive::places_of(schema, it, with_personal_data));
        self.sensitive[usize::from(with_personal_data)].get_or_init(|| find().unwrap_or_default()).get(&place).copied()
    }

    /// The places whose values the platform copies into this one.
    pub fn originals(&self, place: Place) -> impl Iterator<Item = Place> {
        let shown = if let PlacePart::Declared(column) = place.part { self.columns.get(&column) } else { None };
        let documents = if shown.is_some() { &[][..] } else { &self.documents };
        shown.into_iter().flatten().copied().chain(documents.iter().map(move |id| Place::rows(*id).with(place.part)))
    }
}
