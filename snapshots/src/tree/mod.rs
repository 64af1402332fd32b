//! Reads what the node tree needs from a base: the bodies of one tree, or the parts in which two layers differ.

mod compare;
mod pairs;
mod saved;

use std::sync::Arc;

use onegate_base::{Problem, Result};
use onegate_formats::service::Support;
use onegate_metadata::tree::{Found, Node};
use onegate_metadata::{Address, Body, Object, Target};
use onegate_sources::Error;
use onegate_sources::agent::{NAME_A_DUMP, NO_MODULES};

pub use self::compare::PairDiff;
pub use self::pairs::{Comparer, ModulePair, Pair};
pub(crate) use self::saved::KnownChanges;
pub use self::saved::SavedChanges;
use crate::{Layer, Structure};

impl Layer {
    /// Whether the source cannot say what is in this body, not even that it is empty.
    fn lacks(&self, path: &[&Object], body: Body) -> bool {
        let row = self.configuration.body_key(path, body);
        body != Body::Predefined && row.is_some_and(|row| self.parts.get(&row).is_none() && !self.supplies(&row))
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
        let Some(part) = layer.body(path, body) else {
            if body == Body::Form {
                return no_layout("the source does not have this form's layout");
            } else if layer.lacks(path, body) {
                return Err(Problem::unsupported(
                    format!("{NO_MODULES}. {NAME_A_DUMP}"),
                    "base.status shows what this base can do.",
                ));
            }
            return tree.add_body(&layer.configuration, object, None).map_err(Problem::internal);
        };
        let content = self.contents.get(&part).await?;
        let added = tree.add_body(&layer.configuration, object, Some((part.format(), &content)));
        Ok(added.map_err(|cause| Error::damaged(&part, cause))?)
    }

    /// The vendors' rules; `None` for a configuration that was never on support.
    pub async fn support(&self, layer: &Layer) -> Result<Option<Arc<Support>>> {
        match layer.parts.get(&layer.configuration.support_key()) {
            Some(part) => Ok(Some(self.contents.support(&part).await?)),
            None => Ok(None),
        }
    }
}
