//! Who people are, and how to reach them: names, birth dates, documents, contacts and accounts.

use onegate_metadata::{Kind, PlacePart, Standard};

use super::words::{Phrases, Words};
use super::{Field, Outline, Table};

static NAMES: Phrases = Phrases::new(
    "фио фиоип фиофл ф_и_о фамили* отчеств* инициалы держател* имя_пользователя кому_выдан* краткий_состав_документа представление_субъекта \
     абонент_представление именительный_падеж родительный_падеж дательный_падеж винительный_падеж творительный_падеж \
     предложный_падеж surname* last_name lastname first_name firstname middle_name mid_name given_name family_name \
     maiden_name patronymic*",
);
static FULL_NAMES: Phrases = Phrases::new("фио ф_и_о фио_сотрудника фио_работника фамилия surname last_name");
static SURNAMES: Phrases = Phrases::new("фамили* surname*");
static OWN_TEXTS: Phrases = Phrases::new("наименование представление имя полное_имя name full_name description");
static GIVEN_NAMES: Phrases = Phrases::new("имя name");
/// A text that is named by a person's role, and by nothing more than `BESIDE_ROLES`, is that person's name.
static ROLES: Phrases = Phrases::new(
    "сотрудник* работник* физлиц* лицо лица подотчетник* руководител* директор директора бухгалтер бухгалтера кассир* \
     кладовщик* водител* экспедитор* курьер курьера подписант* ответственн* автор автора пользовател* менеджер \
     менеджера исполнител* представител* доверител* пациент* врач врача ребенок ребенка родственник* кандидат* \
     выдать принято отпустил принял сдал получил утвердил составил employee* person individual cashier accountant \
     director manager author responsible signatory user username",
);
static BESIDE_ROLES: Phrases = Phrases::new(
    "строкой строка текстом представление наименование имя имена полное краткое список главн* генеральн* физ физическ* \
     контактн* должностн* уполномоченн* доверенн* подотчетн* застрахованн* материально организации контрагента \
     покупателя поставщика получателя отправителя клиента перевозчика ип от иб ос name full chief contact string os",
);
static BIRTHS: Phrases = Phrases::new("рождения рожд birth birthday birthdate dob");
static DOCUMENTS: Phrases = Phrases::new(
    "паспорт* passport* удостовер* кем_выдан* серия_документа документ_серия сер_док ном_док \
     документа_физ* identity_doc* id_card driver*_licen* \
     driving_licen*",
);
/// Such passports, and those who certify, are not people's.
static OTHER_DOCUMENTS: Phrases = Phrases::new("сделки сделок качества тс объекта оборудования изделия центр*");
static TAX_NUMBERS: Phrases = Phrases::new(
    "инн иннфл иннюл иннкпп иннип огрнип иин рнокпп дрфо inn tin налоговый_номер tax_id tax_number taxpayer_id",
);
static INSURANCE_NUMBERS: Phrases = Phrases::new(
    "снилс* snils страхов*_номер* номер_пфр полис полиса ssn social_security* insurance_number* national_id",
);
static PHONES: Phrases = Phrases::new("телефон* тел phone* telephone* факс факса fax");
static CONTACTS: Phrases = Phrases::new(
    "как_связаться номер_для_отправки email e_mail емейл почта улица электронн*_почт* эл_почт* контактн*_информаци* \
     контактн*_данн* contact_info* место_жительства место_проживания прописк* список_получателей список_участников \
     представление_контакта отправитель_представление внутренний_заголовок",
);
static ADDRESSES: Phrases = Phrases::new("адрес адреса address addresses");
/// An address of these is not a person's.
static OTHER_ADDRESSES: Phrases = Phrases::new(
    "сервер* сервис* ресурс* сайт* публикации хранилищ* ячейк* ячеек результата авторизации перенаправления \
     подключения кабинета url ip mac веб web server* service* storage",
);
static ACCOUNTS: Phrases = Phrases::new(
    "номер*_счета номер*_счет расчетн*_счет* лицев*_счет* банковск*_счет* рас_счет расч_счет счет_получателя \
     счет_плательщика счет_контрагента получатель_счет плательщик_счет номер*_карты банковские_реквизиты iban \
     account_number bank_account* card_number",
);
/// `НомерСчетаФактуры` and `НомерСчетаНаОплату` are numbers of invoices.
static OTHER_ACCOUNTS: Phrases = Phrases::new("фактур* оплату учета");
/// Names that start so say something about a value without holding it: `ВидТелефона`.
pub(super) static QUALIFIERS: Phrases =
    Phrases::new("вид тип маска формат шаблон количество дней длина kind type mask format count length");
/// `ИмяРеквизитаТелефон` names a field.
static NAMES_OF_FIELDS: Phrases = Phrases::new("имя_реквизита имя_поля имя_колонки имя_файла имя_макета");

/// Catalogs of people, in the plural, so that `ГруппыПользователей` and `EmployeePositions` are none.
static PEOPLE: Phrases = Phrases::new(
    "физические_лица физ_лица физлица контактные_лица ответственные_лица должностные_лица подотчетные_лица \
     застрахованные_лица сотрудники работники пользователи о_пользователях родственники кандидаты соискатели подписанты \
     водители наставники стажеры продавцы официанты учителя тренеры руководители кассиры менеджеры мастера курьеры пациенты врачи студенты ученики учащиеся преподаватели люди персоны \
     гости читатели дети лиды контакты_лидов адресаты_писем строковые_контакты individuals persons people employees \
     staff personnel users workers relatives candidates applicants patients students teachers leads contacts \
     retail_customers",
);
static PERSON: Phrases =
    Phrases::new("сотрудник работник персонал физическое_лицо физ_лицо физлицо employee person individual");
/// Catalogs that hold companies, even if some of their items are people.
static COMPANIES: Phrases = Phrases::new(
    "организации контрагенты партнеры поставщики работодатели companies counterparties partners vendors suppliers",
);
static COMPANY_FIELDS: Phrases =
    Phrases::new("кпп огрн юр_физ_лицо юридическое_физическое_лицо наименование_организации");
/// These are people in a shop's or a clinic's base, and companies where they have tax numbers.
static CLIENTS: Phrases = Phrases::new("клиенты");
static PERSON_FIELDS: Phrases =
    Phrases::new("фамилия отчество фио дата_рождения снилс surname last_name birth_date date_of_birth");
/// What a person's card holds about the job or the program, and not about the person.
static IMPERSONAL: Phrases = Phrases::new(
    "должност* подразделени* отдел професси* роль табельный код префикс ключ идентификатор* язык статус состояние position \
     job department role code prefix key id language status zone variant hash",
);

/// Lists whose fields have plain names, such as `Представление`, `Серия` and `Номер`.
static IDENTIFIERS: Phrases = Phrases::new(
    "паспорта паспорт паспортн*_данн* документы_физ* документы_удостовер* удостоверения снилс* полисы страховые_номера \
     страховые_свидетельства номера_телефонов фио passport passports identity_doc* id_cards insurance_numbers \
     social_security_numbers phone_numbers",
);
static CONTACT_LISTS: Phrases = Phrases::new(
    "контактн*_информаци* contact_info* получатели_письма получатели_копий получатели_скрытых получатели_ответа \
     адреса_уведомления",
);
/// Catalogs that show an item by its number or address.
static NUMBERED: Phrases = Phrases::new(
    "банковские_счета банковский_счет банковские_карты лицевые_счета bank_account* addresses карты_лояльности дисконтные_карты",
);
/// Catalogs of kinds and settings, whatever else their names say.
pub(super) static CLASSIFIERS: Phrases =
    Phrases::new("виды типы группы роли настройки шаблоны способы kinds types groups roles settings");
/// Their numbers and addresses are published.
static PUBLIC_BODIES: Phrases =
    Phrases::new("банки классификатор_банков налоговые_органы органы_пфр органы_фсгс военкоматы banks bank_classifier");

/// What an object's items are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    People,
    /// What belongs to one person, as in a catalog that is subordinate to people.
    Belongings,
    PublicBodies,
    Other,
}

impl Subject {
    pub fn of(object: &Outline) -> Self {
        let has_field = |names| object.main().fields.iter().any(|it| it.target.is_none() && it.name.is(names));
        let has_people_fields = has_field(&PERSON_FIELDS) || (object.name.is(&CLIENTS) && !has_field(&TAX_NUMBERS));
        if object.kind != Kind::Catalog || object.name.has(&CLASSIFIERS) {
            Self::Other
        } else if object.name.is(&PUBLIC_BODIES) {
            Self::PublicBodies
        } else if names_people(&object.name)
            || (has_people_fields && !has_field(&COMPANY_FIELDS) && !object.name.ends_with(&COMPANIES))
        {
            Self::People
        } else if !object.owners.is_empty() && object.owners.iter().all(names_people) {
            Self::Belongings
        } else {
            Self::Other
        }
    }
}

pub(super) fn names_people(catalog: &Words) -> bool {
    (catalog.has(&PEOPLE) || catalog.is(&PERSON)) && !catalog.has(&CLASSIFIERS)
}

/// Whether it names the one person whom its row is about.
pub(super) fn is_person(field: &Field) -> bool {
    (field.name.is(&PERSON) || field.name.is(&FULL_NAMES)) && (field.holds.text || !field.holds.number)
}

/// A sheet has no types to go by, so under a title such as `Сотрудники` only the plainest headings count.
pub(super) fn is_personal_column(sheet: &Table, column: &Field) -> bool {
    let is_own_text = (names_people(&sheet.name) || lists_identifiers(sheet)) && column.name.is(&OWN_TEXTS);
    is_own_text || is_personal_name(column) || is_given_name(sheet, column)
}

fn lists_identifiers(Table { name, .. }: &Table) -> bool {
    name.has(&IDENTIFIERS) && !name.has(&OTHER_DOCUMENTS) && !name.has(&CLASSIFIERS)
}

/// `ИмяИП` is a first name where `ФамилияИП` stands beside it.
fn is_given_name(table: &Table, Field { name, .. }: &Field) -> bool {
    let is_its_surname =
        |other: &Field| other.name.has(&SURNAMES) && other.name.besides(&[&SURNAMES]).eq(name.besides(&[&GIVEN_NAMES]));
    name.has(&GIVEN_NAMES) && table.fields.iter().any(is_its_surname)
}

fn is_personal_name(field: &Field) -> bool {
    is_name(field) || is_birth(field) || is_number_or_contact(field)
}

fn is_name(Field { name, holds, .. }: &Field) -> bool {
    let is_role = || name.has(&ROLES) && name.besides(&[&ROLES, &BESIDE_ROLES]).next().is_none();
    holds.text && !name.starts_with(&QUALIFIERS) && (name.has(&NAMES) || is_role())
}

fn is_birth(Field { name, holds, .. }: &Field) -> bool {
    (holds.text || holds.date || holds.number) && name.has(&BIRTHS) && !name.starts_with(&QUALIFIERS)
}

fn is_number_or_contact(Field { name, holds, .. }: &Field) -> bool {
    let is_document = || name.has(&DOCUMENTS) && !name.has(&OTHER_DOCUMENTS);
    let is_number = || {
        [&TAX_NUMBERS, &INSURANCE_NUMBERS, &PHONES].into_iter().any(|list| name.has(list))
            || (name.has(&ACCOUNTS) && !name.has(&OTHER_ACCOUNTS))
    };
    let is_contact = || name.has(&CONTACTS) || (name.has(&ADDRESSES) && !name.has(&OTHER_ADDRESSES));
    let is_named_so = ((holds.text || holds.number || holds.date) && is_document())
        || ((holds.text || holds.number) && is_number())
        || (holds.text && is_contact());
    is_named_so && !name.starts_with(&QUALIFIERS) && !name.starts_with(&NAMES_OF_FIELDS)
}

pub(super) fn is_personal(object: &Outline, subject: Subject, table: &Table, field: &Field) -> bool {
    let is_list = (table.is_section() || matches!(object.kind, Kind::InformationRegister | Kind::Catalog))
        && !table.name.has(&CLASSIFIERS);
    let lists_identifiers = is_list && lists_identifiers(table);
    if let PlacePart::Standard(standard) = field.part {
        let is_numbered = is_list && object.name.has(&NUMBERED);
        let is_text = standard == Standard::Description || object.is_shown_by_code;
        return lists_identifiers
            || (is_text && (is_numbered || matches!(subject, Subject::People | Subject::Belongings)));
    }
    if subject == Subject::PublicBodies {
        return is_name(field);
    }
    if is_personal_name(field) {
        return true;
    }
    let Field { name, holds, .. } = field;
    if name.starts_with(&QUALIFIERS) {
        return false;
    }
    let is_register = object.kind == Kind::InformationRegister;
    let is_about_person =
        || subject == Subject::People || ((table.is_section() || is_register) && names_people(&table.name));
    // A register for choosing employees repeats their names beside the references.
    let repeats_name = || is_register && name.is(&OWN_TEXTS) && table.fields.iter().any(is_person);
    let is_personal_text = || {
        (is_list && table.name.has(&CONTACT_LISTS))
            || is_given_name(table, field)
            || repeats_name()
            || (is_about_person() && !name.has(&IMPERSONAL))
    };
    (lists_identifiers && (holds.text || holds.number)) || (holds.text && is_personal_text())
}
