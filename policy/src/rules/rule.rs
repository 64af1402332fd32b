//! One entry of the rules on data: the address of a kind, an object, a tabular section or a field.

use std::fmt;
use std::str::FromStr;

use onegate_metadata::{Address, Kind, MAIN, Standard, Step};
use serde::{Deserialize, Serialize};

/// The standard attributes that people fill in. The others tie rows together, and go with their table.
pub(crate) const RULED_STANDARD: [Standard; 4] =
    [Standard::Code, Standard::Description, Standard::Number, Standard::Date];

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Rule(pub(crate) Address);

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut at = text.parse::<Address>().map_err(|error| error.to_string())?.in_set(MAIN);
        let names_data = match &at.steps[..] {
            [only] => holds_data(only.kind) || only.kind == Kind::CommonAttribute,
            [object, part] => {
                holds_data(object.kind)
                    && (part.kind.is_field() || matches!(part.kind, Kind::TabularSection | Kind::StandardAttribute))
            }
            [object, section, field] => {
                holds_data(object.kind) && section.kind == Kind::TabularSection && field.kind == Kind::Attribute
            }
            _ => false,
        };
        if !names_data {
            return Err(format!(
                "{} holds no data; name an object, a tabular section or a field, such as \
                 Catalog.Сотрудники.Attribute.Оклад",
                at.path()
            ));
        }
        if let [_, Step { kind: Kind::StandardAttribute, name: Some(name) }] = &mut at.steps[..] {
            let standard = Standard::parse(name).filter(|standard| RULED_STANDARD.contains(standard));
            let refusal = || format!("{name} goes with its table; a rule can name Code, Description, Number or Date");
            *name = standard.ok_or_else(refusal)?.english().to_owned();
        }
        Ok(Self(at))
    }
}

fn holds_data(kind: Kind) -> bool {
    kind.is_reference()
        || kind.is_register()
        || matches!(kind, Kind::Constant | Kind::DocumentJournal | Kind::Sequence | Kind::ExternalDataSource)
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.path())
    }
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}
