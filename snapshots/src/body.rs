//! What a module's part holds.

use onegate_base::Checksum;
use onegate_metadata::Format;

use crate::ModuleText;
use crate::text::NameFilter;

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every body is a text, and each is behind an `Arc`")]
pub enum Body {
    Text(ModuleText),
    /// Shipped without readable source. The checksum is of the row.
    Protected {
        reason: &'static str,
        checksum: Checksum,
    },
    Unreadable(String),
}

/// What a pass over all modules asks of a body. It is kept in their list, because bodies lie far apart in memory and
/// visiting 20,000 of them takes milliseconds.
#[derive(Clone, Copy)]
pub(crate) struct ModuleSummary {
    pub has_text: bool,
    pub is_blank: bool,
    pub routines: NameFilter,
}

impl Body {
    pub(crate) fn decode(format: Format, content: &[u8]) -> Self {
        match format.module_text(content) {
            Ok(text) => Self::Text(ModuleText::new(&text)),
            Err(onegate_formats::Error::Protected(reason)) => {
                Self::Protected { reason, checksum: Checksum::of_bytes(content) }
            }
            Err(cause) => Self::Unreadable(cause.to_string()),
        }
    }

    pub(crate) fn not_supplied() -> Self {
        Self::Unreadable("the agent cannot supply it, and no dump has its object".to_owned())
    }

    pub fn text(&self) -> Option<&ModuleText> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.text().is_some_and(ModuleText::is_blank)
    }

    pub fn checksum(&self) -> Checksum {
        match self {
            Self::Text(text) => text.checksum(),
            Self::Protected { checksum, .. } => *checksum,
            Self::Unreadable(cause) => Checksum::of(cause),
        }
    }
}

impl ModuleSummary {
    pub fn of(body: &Body) -> Self {
        let routines = body.text().map(ModuleText::name_filter).unwrap_or_default();
        Self { has_text: body.text().is_some(), is_blank: body.is_blank(), routines }
    }
}
