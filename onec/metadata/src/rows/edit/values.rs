//! The values of an op, put into the slots that real files have confirmed.

use onegate_base::{Problem, Result};
use onegate_formats::braces::{self, Node};

use super::children::{EMPTY_STRING, FILL_SLOT, UNDEFINED};
use super::objects::mention;
use super::text::{self, Splices, list};
use super::{Editor, not_in_rows, types, unknown_shape};
use crate::edit::{Given, Title, Values, check_fit, default_synonym};
use crate::layout::{self, Shape};
use crate::rows::descriptor::find_header;
use crate::rows::pattern::is_pattern;
use crate::{Address, Kind, Property, Resolved, Type};

const TOOL_TIP_SLOT: usize = 4;

/// The kinds of the top-level object, of the owner and of the thing itself.
type Kinds = [Kind; 3];

/// Whether the slot of a property is confirmed by real files, and changing it leaves no other slot to mend.
fn is_verified(kind: Kind, property: Property) -> bool {
    use Property::*;
    match kind {
        Kind::Configuration => matches!(property, Vendor | Version),
        Kind::Catalog => matches!(
            property,
            CodeLength
                | CodeType
                | DescriptionLength
                | Hierarchical
                | HierarchyType
                | Owners
                | CheckUnique
                | Autonumbering
        ),
        Kind::Document => {
            matches!(property, NumberType | NumberLength | NumberPeriodicity | Posting | CheckUnique | Autonumbering)
        }
        Kind::CommonModule => true,
        Kind::Subsystem => property == IncludeInCommandInterface,
        _ => kind.is_field() && matches!(property, Indexing | FillChecking | PasswordMode | MultiLine | Use),
    }
}

/// The greatest value of a length.
fn max_length(property: Property) -> u64 {
    if property == Property::DescriptionLength { 150 } else { 50 }
}

/// Names are compared without `_` and letter case, so `code_length` is `CodeLength`.
fn is_named(property: Property, name: &str) -> bool {
    property.name().eq_ignore_ascii_case(&name.replace('_', ""))
}

fn snake_case(property: Property) -> String {
    let letters = property.name().chars().enumerate();
    letters
        .flat_map(|(at, it)| (at > 0 && it.is_uppercase()).then_some('_').into_iter().chain(it.to_lowercase()))
        .collect()
}

impl Editor<'_> {
    pub(super) fn set(&mut self, found: &Resolved<'_>, values: &Values) -> Result<()> {
        let kind_of = |object: Option<&&crate::Object>| object.map_or(Kind::Configuration, |object| object.kind);
        let kinds = [kind_of(found.path.first()), kind_of(found.path.iter().nth_back(1)), found.object.kind];
        self.splice_object(&found.path, |editor, tree, splices| editor.put_values(tree, kinds, values, splices))
    }

    /// The text of a new thing with the op's values in it.
    pub(super) fn filled(&self, blank: &str, kinds: Kinds, name: &str, values: &Values) -> Result<String> {
        let synonym = values.synonym.clone().unwrap_or_else(|| Title::Plain(default_synonym(name)));
        let (document, mut splices) = (braces::parse(blank.as_bytes()).map_err(Problem::internal)?, Splices::default());
        self.put_values(document.root(), kinds, &Values { synonym: Some(synonym), ..values.clone() }, &mut splices)?;
        String::from_utf8(splices.applied_to(blank.as_bytes())).map_err(Problem::internal)
    }

    fn put_values(&self, tree: Node<'_>, kinds: Kinds, values: &Values, splices: &mut Splices) -> Result<()> {
        let [top, _, kind] = kinds;
        let Values { types, synonym, comment, properties, .. } = values.clone();
        if *values != (Values { types, synonym, comment, properties, ..Values::default() }) {
            return Err(not_in_rows("rows take only `types`, `synonym`, `comment` and `properties`"));
        }
        let (holder, index) = find_header(tree).ok_or_else(|| unknown_shape(kind))?;
        let in_header = |slot| holder.at(&[index, slot]).ok_or_else(|| unknown_shape(kind));
        if let Some(synonym) = &values.synonym {
            splices.replace(in_header(3)?, self.translated(in_header(3)?, synonym)?);
        }
        if let Some(comment) = &values.comment {
            splices.replace(in_header(4)?, text::string(comment));
        }
        let record = tree.items().find(|item| item.is_list()).ok_or_else(|| unknown_shape(kind))?;
        let body = record.get(1).filter(|body| kind.is_field() && body.at(&[1, 2]).is_some_and(is_pattern));
        if let Some(types) = &values.types {
            let (Some(pattern), Some(body)) = (holder.get(index + 1), body) else {
                return Err(not_in_rows(format_args!("the type of a {kind} is not changed in rows")));
            };
            let is_stored = top.is_reference() || top.is_register();
            splices.replace(pattern, types::pattern(self.configuration, types, is_stored)?);
            if is_stored {
                // A number with no length has got the default one.
                let sized = |each: &Type| match each {
                    Type::Number { digits: 0, .. } => Type::number(1, 0),
                    other => other.clone(),
                };
                check_fit(top, kind, &Vec::from_iter(types.iter().map(sized)))?;
            }
            // The fill value of a string cannot stay under a type that has no strings.
            let was_string = pattern.len() == 2 && pattern.at(&[1, 0]).is_some_and(|code| code.raw() == "\"S\"");
            let has_string = types.iter().any(|each| matches!(each, Type::String { .. }));
            let is_outdated = was_string && !has_string && kinds[1] != Kind::TabularSection;
            if let Some(fill) = body.get(FILL_SLOT).filter(|fill| is_outdated && fill.raw() == EMPTY_STRING) {
                splices.replace(fill, UNDEFINED);
            }
        }
        values
            .properties
            .iter()
            .try_for_each(|(name, given)| self.put_property(record, body, kinds, name, given, splices))
    }

    fn put_property(
        &self,
        record: Node<'_>,
        body: Option<Node<'_>>,
        [_, owner, kind]: Kinds,
        name: &str,
        given: &Given,
        splices: &mut Splices,
    ) -> Result<()> {
        if let Some(tool_tip) = body.filter(|_| name == "tool_tip").and_then(|body| body.get(TOOL_TIP_SLOT)) {
            let title = Title::try_from(given.clone()).map_err(|cause| Problem::invalid(cause, "Mend `tool_tip`."))?;
            splices.replace(tool_tip, self.translated(tool_tip, &title)?);
            return Ok(());
        }
        let own = layout::slots(owner, kind).iter().map(|slot| (slot, Some(record)));
        let slots = own.chain(layout::field_body(kind).iter().map(|slot| (slot, body)));
        let slots: Vec<_> = slots.filter(|((property, ..), _)| is_verified(kind, *property)).collect();
        let Some(&(&(property, shape, slot), holder)) = slots.iter().find(|((each, ..), _)| is_named(*each, name))
        else {
            let known: Vec<String> = slots.iter().map(|((property, ..), _)| snake_case(*property)).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(not_in_rows(format_args!("no slot is verified for `{name}`; those of a {kind} are: {known}")));
        };
        let node = holder.and_then(|holder| holder.get(slot)).filter(|node| match shape {
            Shape::Text => node.is_text(),
            Shape::Links => node.is_list(),
            _ => node.int().is_some(),
        });
        let node = node.ok_or_else(|| unknown_shape(format_args!("`{name}`")))?;
        splices.replace(node, self.stored(property, shape, given)?);
        Ok(())
    }

    fn stored(&self, property: Property, shape: Shape, given: &Given) -> Result<String> {
        let wrong = |expected: &str| {
            Problem::invalid(format!("`{}` cannot be {given}", snake_case(property)), format!("It is {expected}."))
        };
        let spelled = given.to_string();
        match (shape, given) {
            (Shape::Flag, _) => {
                spelled.parse().map(|flag: bool| u8::from(flag).to_string()).map_err(|_| wrong("true or false"))
            }
            // At zero the Designer also mends the fields for input by string.
            (Shape::Number, _) if spelled == "0" => Err(not_in_rows("a length of 0 takes a standard attribute away")),
            (Shape::Number, _) => match spelled.parse::<u64>() {
                Ok(length) if length <= max_length(property) => Ok(length.to_string()),
                _ => Err(wrong(&format!("a number from 1 to {}", max_length(property)))),
            },
            (Shape::Text, Given::Text(value)) => Ok(text::string(value)),
            (Shape::Codes(choices), _) => {
                // Only a register has the periods that follow a day.
                let choices = if property == Property::NumberPeriodicity { &choices[..5] } else { choices };
                let code = choices.iter().position(|choice| choice.name().eq_ignore_ascii_case(&spelled));
                let names: Vec<&str> = choices.iter().map(|choice| choice.name()).collect();
                code.map(|code| code.to_string()).ok_or_else(|| wrong(&format!("one of {}", names.join(", "))))
            }
            (Shape::Links, Given::List(addresses)) => {
                let mut mentions = vec!["0".to_owned(), addresses.len().to_string()];
                for at in addresses {
                    let found = self.configuration.resolve(&at.to_string().parse::<Address>()?)?;
                    let is_owner = found.object.kind.is_reference()
                        && !matches!(
                            found.object.kind,
                            Kind::Document | Kind::Enum | Kind::BusinessProcess | Kind::Task
                        );
                    if !is_owner {
                        return Err(wrong("a list of catalogs, charts or exchange plans"));
                    }
                    mentions.push(mention(found.object.uuid));
                }
                Ok(list(mentions))
            }
            (Shape::Links, _) => Err(wrong("a list of addresses")),
            _ => Err(wrong("a string")),
        }
    }

    /// A text for one language leaves the other languages as they are. An empty string leaves none.
    fn translated(&self, present: Node<'_>, title: &Title) -> Result<String> {
        if *title == Title::Plain(String::new()) {
            return Ok(text::localized(&[]));
        }
        let set = self.configuration.main().unwrap_or(self.configuration);
        let codes: Vec<&str> = set.objects_of(Kind::Language).map(|each| each.text(Property::LanguageCode)).collect();
        let default = set.linked(set.root(), Property::DefaultLanguage).map(|each| each.text(Property::LanguageCode));
        let default = default.chain(codes.iter().copied()).find(|code| !code.is_empty()).unwrap_or("ru");
        let texts = crate::rows::pairs(present, 1);
        let mut texts: Vec<(String, String)> =
            texts.filter_map(|(code, text)| Some((code.text()?.into(), text.text()?.into()))).collect();
        for (code, text) in title.texts(default) {
            if code != default && !codes.contains(&code) {
                let hint = format!("Its languages are: {}.", codes.join(", "));
                return Err(Problem::invalid(format!("the configuration has no language `{code}`"), hint));
            }
            match texts.iter_mut().find(|(each, _)| each == code) {
                Some((_, present)) => text.clone_into(present),
                None => texts.push((code.to_owned(), text.to_owned())),
            }
        }
        texts.retain(|(_, text)| !text.is_empty());
        Ok(text::localized(&texts))
    }
}
