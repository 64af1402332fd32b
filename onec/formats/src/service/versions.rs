use uuid::Uuid;

use super::{Pairs, ROOT, VERSION, VERSIONS};
use crate::{Error, Result, braces};

/// The row `versions`: a random GUID for each row, renewed whenever the row is saved.
#[derive(Debug, Clone, Default)]
pub struct Versions<'a> {
    /// Sorted by name, as the platform writes them.
    guids: Vec<(&'a str, Uuid)>,
}

impl<'a> Versions<'a> {
    pub fn parse(content: &'a [u8]) -> Result<Self> {
        let document = braces::parse(content)?;
        let list = Pairs::read(document.root(), 1, VERSIONS)?;
        let mut guids = Vec::with_capacity(list.pairs.len());
        for (name, token, value) in list.pairs {
            let guid = value.uuid().ok_or_else(|| Error::shape(VERSIONS, format!("\"{name}\" has no GUID")))?;
            guids.push((&document.source()[token.span().start + 1..token.span().end - 1], guid));
        }
        if !guids.is_sorted_by(|left, right| left.0 < right.0) {
            // Of a name that is listed twice, the later counts.
            guids.reverse();
            guids.sort_by_key(|(name, _)| *name);
            guids.dedup_by_key(|(name, _)| *name);
        }
        Ok(Self { guids })
    }

    /// The GUID of the whole configuration, which every save renews.
    pub fn generation(&self) -> Option<Uuid> {
        self.get("")
    }

    pub fn get(&self, name: &str) -> Option<Uuid> {
        self.guids.binary_search_by_key(&name, |(each, _)| each).ok().map(|at| self.guids[at].1)
    }

    /// The listed names, sorted. Some of them may have no row.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Uuid)> {
        self.guids.iter().copied().filter(|(name, _)| !name.is_empty())
    }

    /// `content` without the rows `names`.
    pub fn without(content: &[u8], names: &[&str]) -> Result<Vec<u8>> {
        Ok(Pairs::read(braces::parse(content)?.root(), 1, VERSIONS)?.without(content, names))
    }

    /// `content` as a save of the rows `names` leaves it. They, the generation and the listed service rows get
    /// GUIDs from `fresh`, which is told the name; every other byte stays.
    pub fn renew(content: &[u8], names: &[&str], mut fresh: impl FnMut(&str) -> Uuid) -> Result<Vec<u8>> {
        let document = braces::parse(content)?;
        let list = Pairs::read(document.root(), 1, VERSIONS)?;
        let service = list.pairs.iter().map(|(name, ..)| *name).filter(|name| [ROOT, VERSION, VERSIONS].contains(name));
        let renewed: std::collections::BTreeSet<&str> = service.chain([""]).chain(names.iter().copied()).collect();
        Ok(list.set(content, renewed.into_iter().map(|name| (name, fresh(name).to_string())).collect()))
    }
}
