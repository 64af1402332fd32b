use foldhash::HashMap;
use uuid::Uuid;

use crate::braces::{self, Items, Node};
use crate::{Error, Result};

/// What a vendor lets the owner of a configuration do with an object, the strictest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SupportRule {
    Locked,
    EditableOnSupport,
    OffSupport,
}

impl SupportRule {
    pub fn word(self) -> &'static str {
        match self {
            Self::Locked => "locked",
            Self::EditableOnSupport => "editable",
            Self::OffSupport => "off_support",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Vendor {
    pub name: String,
    pub configuration: String,
    pub version: String,
    /// By the object's UUID. The configuration itself is listed under the UUID that `root` names.
    pub rules: HashMap<Uuid, SupportRule>,
}

/// Vendor support: the body `.4` of the configuration, or `ParentConfigurations.bin` in a dump.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Support {
    /// Changes are not enabled, so every object is locked whatever its rule.
    pub all_locked: bool,
    pub vendors: Vec<Vendor>,
}

impl Support {
    /// The suffix of the row, after the UUID in the configuration's header.
    pub const SUFFIX: &str = ".4";

    pub fn parse(content: &[u8]) -> Result<Self> {
        let document = braces::parse_sequence(content)?;
        let Some(list) = document.root().get(0) else { return Ok(Self::default()) };
        Self::read(list).ok_or_else(|| Error::shape("the vendor support row", "its layout is not a known one"))
    }

    fn read(list: Node) -> Option<Self> {
        let mut items = list.items();
        let all_locked = items.nth(1)?.flag()?;
        let count: usize = items.next()?.number()?;
        let vendors: Vec<Vendor> = (0..count).map(|_| Vendor::read(&mut items)).collect::<Option<_>>()?;
        Some(Self { all_locked: all_locked && !vendors.is_empty(), vendors })
    }

    /// The strictest rule that a vendor has for the object; `None` for an object that is the owner's own.
    pub fn rule(&self, object: Uuid) -> Option<(&Vendor, SupportRule)> {
        let rule = |vendor: &Vendor| {
            if self.all_locked { Some(SupportRule::Locked) } else { vendor.rules.get(&object).copied() }
        };
        self.vendors.iter().filter_map(|vendor| Some((vendor, rule(vendor)?))).min_by_key(|(_, rule)| *rule)
    }

    /// The vendor whose rules forbid editing the object.
    pub fn locked_by(&self, object: Uuid) -> Option<&Vendor> {
        self.rule(object).filter(|(_, rule)| *rule == SupportRule::Locked).map(|(vendor, _)| vendor)
    }
}

impl Vendor {
    fn read(items: &mut Items) -> Option<Self> {
        items.next()?.uuid()?;
        let version = items.nth(2)?.text()?.into_owned();
        let name = items.next()?.text()?.into_owned();
        let configuration = items.next()?.text()?.into_owned();
        let count: usize = items.next()?.number()?;
        let mut rules = HashMap::default();
        for _ in 0..count {
            let rule = match items.next()?.int()? {
                0 => SupportRule::Locked,
                1 => SupportRule::EditableOnSupport,
                2 => SupportRule::OffSupport,
                _ => return None,
            };
            rules.insert(items.nth(1)?.uuid()?, rule);
            items.next()?.uuid()?;
        }
        // Two flags close the block.
        items.nth(1);
        Some(Self { name, configuration, version, rules })
    }
}
