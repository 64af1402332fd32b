//! The preset of personal data. It goes by the words in a text field's name, and in its table's.
//!
//! In a list, `_` joins words that follow one another, and `*` stands for any ending.

use onegate_base::LooseName;
use onegate_metadata::{Address, Kind, Standard};

const DOCUMENTS: &str = "паспорт* passport* удостовер* кем_выдан* серия_документа документ_серия identity_doc*";
const TAX_NUMBERS: &str =
    "инн иннфл иннюл иннкпп иннип огрнип иин рнокпп дрфо inn tin налоговый_номер tax_id tax_number taxpayer_id";
const INSURANCE_NUMBERS: &str =
    "снилс* snils страховой_номер номер_пфр полис полиса ssn social_security* insurance_number";
const CONTACTS: &str = "телефон* phone* telephone* факс факса fax как_связаться номер_для_отправки email e_mail емейл \
    электронн*_почт* эл_почт* контактн*_информаци* контактн*_данн* contact_info* место_жительства место_рождения \
    место_проживания прописк* список_получателей список_участников представление_контакта отправитель_представление";
const ADDRESSES: &str = "адрес адреса address addresses";
const ACCOUNTS: &str = "номер*_счета номер*_счет расчетн*_счет* лицев*_счет* банковск*_счет* рас_счет расч_счет \
    счет_получателя счет_плательщика счет_контрагента получатель_счет плательщик_счет номер*_карты банковские_реквизиты \
    iban account_number bank_account* card_number";

/// An address of these is not a person's.
const OTHER_ADDRESSES: &str = "сервер* сервис* ресурс* сайт* публикации хранилищ* ячейк* ячеек результата авторизации \
    перенаправления url ip mac веб web server* service* storage";
/// `НомерСчетаФактуры` and `НомерСчетаНаОплату` are numbers of invoices.
const OTHER_ACCOUNTS: &str = "фактур* оплату учета";
/// Names that start so say something about a value without holding it: `ВидТелефона`.
const QUALIFIERS: &str = "вид тип маска формат шаблон имя kind type mask format";

/// Registers and tabular sections whose fields have plain names, such as `Представление` and `Номер`.
const PERSONAL_TABLES: &str = "контактн*_информаци* contact_info* паспортн*_данн* документы_физ* identity_doc* \
    получатели_письма получатели_копий получатели_скрытых получатели_ответа";
/// Catalogs that show an item by its number or address.
const PERSONAL_DESCRIPTIONS: &str = "банковск*_счет* банковск*_карт* лицев*_счет* bank_account* строковые_контакты";

/// `at` is a field or a constant that can hold a string.
pub(super) fn is_personal(at: &Address) -> bool {
    let owner = at.parent().unwrap_or_else(|| at.clone());
    let (name, table) = (words(at.name().unwrap_or_default()), words(owner.name().unwrap_or_default()));
    if at.kind() == Kind::StandardAttribute {
        return at.name() == Some(Standard::Description.english()) && has(&table, PERSONAL_DESCRIPTIONS);
    }
    if name.first().is_some_and(|first| has(std::slice::from_ref(first), QUALIFIERS)) {
        return false;
    }
    (matches!(owner.kind(), Kind::InformationRegister | Kind::TabularSection) && has(&table, PERSONAL_TABLES))
        || [DOCUMENTS, TAX_NUMBERS, INSURANCE_NUMBERS, CONTACTS].iter().any(|list| has(&name, list))
        || (has(&name, ADDRESSES) && !has(&name, OTHER_ADDRESSES))
        || (has(&name, ACCOUNTS) && !has(&name, OTHER_ACCOUNTS))
}

fn has(words: &[String], list: &str) -> bool {
    let fits =
        |word: &str, wanted: &str| wanted.strip_suffix('*').map_or(word == wanted, |stem| word.starts_with(stem));
    list.split_whitespace().any(|phrase| {
        let starts_it = |from: usize| {
            let mut rest = words[from..].iter();
            phrase.split('_').all(|wanted| rest.next().is_some_and(|word| fits(word, wanted)))
        };
        (0..words.len()).any(starts_it)
    })
}

/// `Дор_ИННПлательщика2` is `дор`, `инн` and `плательщика`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let is_lower =
            |index: Option<usize>| index.and_then(|index| letters.get(index)).is_some_and(|it| it.is_lowercase());
        if letter.is_uppercase() && (is_lower(index.checked_sub(1)) || is_lower(Some(index + 1))) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_numeric() || *letter == '_' { ' ' } else { *letter });
    }
    LooseName::new(&spaced).split_whitespace().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_word_by_word() {
        let judge = |field: &str| {
            let at = if field.contains('.') { field.to_owned() } else { format!("Catalog.Лица.Attribute.{field}") };
            is_personal(&at.parse().unwrap())
        };
        let personal = "ИНН Дор_ИННПлательщика2 ИННФЛ инн СтраховойНомерПФР ПаспортныеДанные КемВыдан Телефоны \
            НомерТелефонаБезКодов АдресЭП ЮридическийАдресОрганизации EMail НомерСчёта НомерЛицевогоСчета IBAN \
            HomeAddress ПредставлениеКонтакта \
            Catalog.Лица.TabularSection.КонтактнаяИнформация.Attribute.ЗначенияПолей \
            InformationRegister.ДокументыФизическихЛиц.Resource.Номер Constant.ТелефонДиректора \
            Catalog.БанковскиеСчетаКонтрагентов.StandardAttribute.Description";
        let open = "Длинна Инновация КПП Комментарий Адресаты АдресСервера IPАдрес МаскаНомераТелефона КоррСчет Полиспаст \
            НомерСчетаФактуры НомерСчетаНаОплату Setting Catalog.ВидыКонтактнойИнформации.Attribute.Подсказка \
            Catalog.Телефоны.StandardAttribute.Description Catalog.БанковскиеСчета.StandardAttribute.Code";
        for (fields, expected) in [(personal, true), (open, false)] {
            fields.split_whitespace().for_each(|field| assert_eq!(judge(field), expected, "{field}"));
        }
    }
}
