//! What the configuration says about one object, as far as access depends on it.

use foldhash::HashMap;
use onegate_metadata::{Entity, Kind, Place, PlacePart, Property, Schema, Uuid};

use crate::sensitive::{self, Sensitivity};

#[derive(Debug)]
pub(super) struct ObjectFacts {
    pub kind: Kind,
    pub is_secure_storage: bool,
    pub sensitive: HashMap<Place, Sensitivity>,
    /// The documents that a journal or a sequence has a row for.
    documents: Vec<Uuid>,
    /// The attributes that each column of a journal shows.
    columns: HashMap<Uuid, Vec<Place>>,
}

impl ObjectFacts {
    pub fn of(schema: &Schema, object: Entity<'_>, masks_personal_data: bool) -> Self {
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
            sensitive: sensitive::places_of(schema, object, masks_personal_data),
            documents: documents.flat_map(|property| linked(object, property)).map(Entity::id).collect(),
            columns: columns.collect(),
        }
    }

    /// The places whose values the platform copies into this one.
    pub fn originals(&self, place: Place) -> impl Iterator<Item = Place> {
        let shown = if let PlacePart::Declared(column) = place.part { self.columns.get(&column) } else { None };
        let documents = if shown.is_some() { &[][..] } else { &self.documents };
        shown.into_iter().flatten().copied().chain(documents.iter().map(move |id| Place::rows(*id).with(place.part)))
    }
}
