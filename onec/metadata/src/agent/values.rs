//! Properties and types, from the platform's run-time spelling.

use onegate_base::LooseName;

use super::{Described, Setting};
use crate::layout::Shape;
use crate::{Choice, DeclaredTypes, Kind, Link, Property, Type, Value};

#[rustfmt::skip]
const CHOICES: &[(Choice, &str)] = {
    use Choice::*;
    &[
        (Use, "Использовать"), (DontUse, "НеИспользовать"), (Allow, "Разрешить"), (Deny, "Запретить"),
        (Number, "Число"), (String, "Строка"), (English, "Английский"), (Russian, "Русский"),
        (HierarchyFoldersAndItems, "ИерархияГруппИЭлементов"), (HierarchyOfItems, "ИерархияЭлементов"),
        (ToItems, "Элементам"), (ToFolders, "Группам"), (ToFoldersAndItems, "ГруппамИЭлементам"),
        (AsCode, "ВВидеКода"), (AsDescription, "ВВидеНаименования"), (Nonperiodical, "Непериодический"),
        (Year, "Год"), (Quarter, "Квартал"), (Month, "Месяц"), (Day, "День"), (Second, "Секунда"),
        (RecorderPosition, "ПозицияРегистратора"), (Independent, "Независимый"),
        (RecorderSubordinate, "ПодчинениеРегистратору"), (Balance, "Остатки"), (Turnovers, "Обороты"),
        (OnActionPeriod, "ПоПериодуДействия"), (OnRegistrationPeriod, "ПоПериодуРегистрации"),
        (DuringRequest, "НаВремяВызова"), (DuringSession, "НаВремяСеанса"), (Separate, "Разделять"),
        (Independently, "Независимо"), (IndependentlyAndSimultaneously, "НезависимоИСовместно"),
        (Ordinary, "Обычная"), (Managed, "Управляемая"), (SpreadsheetDocument, "ТабличныйДокумент"),
        (BinaryData, "ДвоичныеДанные"), (ActiveDocument, "ActiveDocument"), (HTMLDocument, "HTMLДокумент"),
        (TextDocument, "ТекстовыйДокумент"), (GeographicalSchema, "ГеографическаяСхема"),
        (DataCompositionSchema, "СхемаКомпоновкиДанных"),
        (DataCompositionAppearanceTemplate, "МакетОформленияКомпоновкиДанных"), (GraphicalSchema, "ГрафическаяСхема"),
        (AddIn, "ВнешняяКомпонента"), (DontIndex, "НеИндексировать"), (Index, "Индексировать"),
        (IndexWithAdditionalOrder, "ИндексироватьСДопУпорядочиванием"), (DontCheck, "НеПроверять"),
        (ShowError, "ВыдаватьОшибку"), (ForItem, "ДляЭлемента"), (ForFolder, "ДляГруппы"),
        (ForFolderAndItem, "ДляГруппыИЭлемента"),
    ]
};

pub(super) fn value(object: &Described, property: Property, shape: Shape) -> Option<Value> {
    let setting = |property: Property| object.properties.get(property.name());
    let found = match property {
        Property::HandlerModule => setting(Property::Handler).or_else(|| setting(Property::MethodName)),
        _ => setting(property),
    }?;
    Some(match (found, shape) {
        (Setting::Flag(flag), Shape::Flag) => Value::Flag(*flag),
        (Setting::Number(number), Shape::Number) => Value::Number(*number),
        (Setting::List(_), _) if property == Property::Source => Value::Types(types(Some(found))),
        (Setting::List(names), _) => Value::Links(names.iter().map(|name| Link::Path(name.as_str().into())).collect()),
        (Setting::Text(text), _) if !text.is_empty() => from_text(object.kind(), property, shape, text)?,
        _ => return None,
    })
}

fn from_text(kind: Kind, property: Property, shape: Shape, text: &str) -> Option<Value> {
    Some(match (property, shape) {
        (Property::HandlerModule, _) => {
            Value::Link(Link::Path(format!("CommonModule.{}", text.rsplit('.').nth(1)?).into()))
        }
        (Property::Handler | Property::MethodName, _) if kind != Kind::Method => {
            Value::Text(text.rsplit('.').next()?.into())
        }
        // `Версия8_3_14`
        (Property::CompatibilityMode, _) => {
            Value::Text(text[text.find(|letter: char| letter.is_ascii_digit())?..].replace('_', ".").into())
        }
        // A choice that is not known is shown as the platform spells it.
        (Property::FormType | Property::Periodicity, _) | (_, Shape::Codes(_)) => {
            choice(text).map_or_else(|| Value::Text(text.into()), Value::Choice)
        }
        (_, Shape::Link) => Value::Link(Link::Path(text.into())),
        _ => Value::Text(text.into()),
    })
}

/// Most choices come as their names, and a few as phrases: `Не проверять`.
fn choice(text: &str) -> Option<Choice> {
    let exact = CHOICES.iter().find(|(_, russian)| *russian == text).map(|(choice, _)| *choice);
    exact.or_else(|| Choice::parse(text)).or_else(|| {
        let word = LooseName::new(&text.replace([' ', '\''], ""));
        let is_it = |(choice, russian): &&(Choice, &str)| {
            LooseName::new(russian) == word || LooseName::new(choice.name()) == word
        };
        CHOICES.iter().find(is_it).map(|(choice, _)| *choice)
    })
}

pub(super) fn types(setting: Option<&Setting>) -> DeclaredTypes {
    let Some(Setting::List(names)) = setting else { return DeclaredTypes::default() };
    names.iter().map(|name| member(name)).collect()
}

/// As the API spells it, with a last qualifier that the API leaves out: `String(5,Fixed)`, `Number(5,0,Nonnegative)`.
fn member(name: &str) -> Type {
    let plain = name.replace(",Fixed)", ")").replace(",Nonnegative)", ")");
    match (Type::parse(&plain), plain != name) {
        (Type::String { length, .. }, fixed) => Type::String { length, fixed: fixed && length > 0 },
        (Type::Number { digits, fraction, .. }, non_negative) => Type::Number { digits, fraction, non_negative },
        (other, _) => other,
    }
}
