//! Help pages: `{5, count, ("language", {#base64:html})…, attachments…}`.

use onegate_formats::braces::{self, Node};

use super::pairs;
use crate::{Error, HelpPage, Result};

/// Decodes an object's help, one page for each language.
pub fn decode_help(row: &[u8]) -> Result<Vec<HelpPage>> {
    let document = braces::parse(row)?;
    let tree = document.root();
    let not_help = || Error::layout("the row does not hold help pages");
    if tree.get(0).and_then(Node::int) != Some(5) {
        return Err(not_help());
    }
    let count = tree.get(1).and_then(Node::number).ok_or_else(not_help)?;
    let page = |(language, content): (Node<'_>, Node<'_>)| Some(HelpPage::new(&language.text()?, &content.base64()?));
    pairs(tree, 2).take(count).map(|each| page(each).ok_or_else(not_help)).collect()
}
