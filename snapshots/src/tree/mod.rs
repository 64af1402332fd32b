//! Reads what the node tree needs from a base: the bodies of one tree, or the parts in which two layers differ.

mod compare;
mod saved;

use std::sync::Arc;

use onegate_base::{Problem, Result};
use onegate_formats::RowRef;
use onegate_formats::service::Support;
use onegate_infobase::agent::{NAME_A_DUMP, NO_MODULES};
use onegate_metadata::tree::{Found, Node};
use onegate_metadata::{Address, Body, Format, Object, Target};

pub use self::compare::{Comparer, ModulePair, Pair, PairDiff};
pub(crate) use self::saved::KnownChanges;
pub use self::saved::SavedChanges;
use crate::{Error, Layer, Structure};

impl Layer {
    /// The agent describes objects and predefined items, and its other bodies come from a dump.
    fn format_of(&self, body: Option<Body>) -> Format {
        match (self.configuration.format(), body) {
            (Format::Agent, Some(body)) if body != Body::Predefined => Format::Xml,
            (format, _) => format,
        }
    }

    /// Whether the source cannot say what is in this body, not even that it is empty.
    fn lacks(&self, path: &[&Object], body: Body) -> bool {
        let row = self.configuration.body_row(path, body);
        body != Body::Predefined && row.is_some_and(|row| self.rows.get(&row).is_none() && !self.supplies(&row))
    }

    fn support_row(&self) -> Option<&RowRef> {
        self.rows.get(&self.configuration.support_row())
    }
}

impl Structure {
    /// The object, field or part of a body at an address; `None` if the layer has no such thing.
    pub async fn node(&self, layer: &Layer, at: &Address) -> Result<Option<Node>> {
        let Ok(found) = layer.configuration.resolve(at) else { return Ok(None) };
        let mut tree = layer.configuration.tree(found.object, &|_| true);
        if matches!(found.target, Target::Inside(_)) {
            self.add_body(layer, &found.path, &mut tree).await?;
        }
        Ok(match tree.resolve(&layer.configuration.address(&found.path), &found.address.steps[found.path.len()..]) {
            Ok((_, Found::Node(node))) => Some(node.clone()),
            _ => None,
        })
    }

    /// Gives the tree of the last object of `path` the nodes of its form, rights, schema or predefined items.
    pub async fn add_body(&self, layer: &Layer, path: &[&Object], tree: &mut Node) -> Result<()> {
        let no_layout = |cause| Err(Problem::unsupported(cause, "code.read with the form's address gives its module."));
        let Some(object) = path.last() else { return Ok(()) };
        let Some(body) = object.decoded_body() else {
            return if object.kind.is_form() { no_layout("an ordinary form's layout is not decoded") } else { Ok(()) };
        };
        let (row, format) = (layer.body(path, body), layer.format_of(Some(body)));
        let Some(row) = row else {
            if body == Body::Form {
                return no_layout("the source does not have this form's layout");
            } else if layer.lacks(path, body) {
                return Err(onegate_infobase::Error::Unsupported(format!("{NO_MODULES}. {NAME_A_DUMP}")).into());
            }
            return tree.add_body(&layer.configuration, object, None).map_err(Problem::internal);
        };
        let content = self.contents.get(row).await?;
        let added = tree.add_body(&layer.configuration, object, Some((format, &content)));
        Ok(added.map_err(|cause| Error::corrupt(&row.name, cause))?)
    }

    /// The vendors' rules; `None` for a configuration that was never on support.
    pub async fn support(&self, layer: &Layer) -> Result<Option<Arc<Support>>> {
        match layer.support_row() {
            Some(row) => Ok(Some(self.contents.support(row).await?)),
            None => Ok(None),
        }
    }
}
