//! A module as its row holds it, and the row that holds another text.

use onegate_base::{Problem, Result};
use onegate_formats::{LayerIndex, RowHash, RowTable, RowVersion, body, row};
use onegate_infobase::RowStore;
use onegate_metadata::{Configuration, ModuleSlot};
use onegate_snapshots::with_lf;
use onegate_sources::layers;

use crate::diff;
use crate::problem::{corrupt, protected};

pub(crate) struct StoredModule {
    /// `None` for a module that was never written.
    content: Option<Vec<u8>>,
    /// With the line ends that are stored.
    source: String,
    /// As callers see it; see [`visible`].
    pub text: String,
}

/// A stored text as the gateway shows it: with LF line ends, and empty if it is blank.
pub(crate) fn visible(source: &str) -> String {
    if source.trim().is_empty() { String::new() } else { with_lf(source) }
}

/// The text that a layer has in a module's row: empty without a row, `None` if it is protected or unreadable.
pub(crate) async fn text_in(store: &dyn RowStore, layer: &LayerIndex, name: &str) -> Result<Option<String>> {
    let Some(row) = layer.get(name) else { return Ok(Some(String::new())) };
    match layers::row_content(store, row).await {
        Ok(content) => Ok(body::module_text(&content).ok().map(|source| visible(&source))),
        Err(onegate_infobase::Error::Corrupt(_)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// The module that a row holds.
pub(crate) fn slot_of_row(configuration: &Configuration, name: &str) -> Option<ModuleSlot> {
    let path = configuration.path_to(name.split_once('.')?.0.parse().ok()?)?;
    configuration.slots_of(&path).into_iter().find(|slot| slot.row == name)
}

/// Whether a staged row has a version that is not its own: the active GUID, or the hash of other bytes.
pub(crate) async fn collides(store: &dyn RowStore, working: &LayerIndex, name: &str) -> Result<bool> {
    match working.get(name).filter(|row| row.table == RowTable::ConfigCasSave) {
        Some(row) => Ok(row.version != RowVersion::Hash(RowHash::of(&layers::row_stored(store, row).await?))),
        None => Ok(working.collisions().iter().any(|colliding| **colliding == *name)),
    }
}

impl StoredModule {
    pub async fn read(store: &dyn RowStore, layer: &LayerIndex, slot: &ModuleSlot) -> Result<Self> {
        let Some(row) = layer.get(&slot.row) else {
            return Ok(Self { content: None, source: String::new(), text: String::new() });
        };
        let content = layers::row_content(store, row).await?;
        let source = body::module_text(&content).map_err(|cause| match cause {
            onegate_formats::Error::Protected(reason) => protected(&slot.address, reason),
            _ => corrupt(&slot.address, cause),
        })?;
        Ok(Self { text: visible(&source), source: source.into_owned(), content: Some(content) })
    }

    pub fn has_row(&self) -> bool {
        self.content.is_some()
    }

    /// The stored bytes of the row with `text` in it. They are read back as a check before anyone writes them.
    pub fn row_with(&self, text: &str) -> Result<Vec<u8>> {
        let source = with_line_ends_of(&self.source, text);
        let content = match &self.content {
            Some(content) => body::replace_module_text(content, &source),
            None => body::new_module(&source, chrono::Local::now().naive_local()),
        };
        let stored = row::deflate(&content.map_err(Problem::internal)?);
        let content = row::inflate(&stored).map_err(Problem::internal)?;
        if visible(&body::module_text(&content).map_err(Problem::internal)?) != text {
            return Err(Problem::internal("the new row does not read back as the new text"));
        }
        Ok(stored)
    }
}

/// `text`, which has LF line ends, with those of `source`. Lines that stay keep their own, and new lines get the
/// commoner one, or the platform's CRLF.
fn with_line_ends_of(source: &str, text: &str) -> String {
    let (breaks, crlf) = (source.matches('\n').count(), source.matches("\r\n").count());
    let is_crlf = 2 * crlf >= breaks || source.trim().is_empty();
    // A CR that is part of the text would merge with a bare LF after it.
    let ended =
        |line: &str| if is_crlf || line.ends_with("\r\n") { line.replace('\n', "\r\n") } else { line.to_owned() };
    let new = diff::lines(text);
    if crlf == 0 || crlf == breaks {
        return new.into_iter().map(ended).collect();
    }
    let (stored, old_text) = (diff::lines(source), with_lf(source));
    let rewrite = |op: similar::DiffOp| match op.tag() {
        similar::DiffTag::Equal => stored[op.old_range()].concat(),
        _ => new[op.new_range()].iter().copied().map(ended).collect(),
    };
    diff::operations(&diff::lines(&old_text), &new).into_iter().map(rewrite).collect()
}

#[cfg(test)]
mod tests {
    use super::with_line_ends_of;

    #[test]
    fn a_module_keeps_its_line_ends() {
        for (source, text, expected) in [
            ("", "a\nb", "a\r\nb"),
            ("a\r\nb\r\n", "a\nx\nb\n", "a\r\nx\r\nb\r\n"),
            ("a\nb\n", "a\nx\nb\n", "a\nx\nb\n"),
            ("a\r\nb\nc\r\n", "a\nb\nx\nc\n", "a\r\nb\nx\r\nc\r\n"),
            ("a\r\r\nb\nc\n", "a\r\nx\n", "a\r\r\nx\n"),
        ] {
            assert_eq!(with_line_ends_of(source, text), expected);
        }
    }
}
