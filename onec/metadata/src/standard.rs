//! Standard attributes, which no descriptor lists: they follow from the kind and its properties.

use crate::names::bilingual;
use crate::{Choice, Configuration, DateParts, Facet, Kind, Object, Property, Type};

bilingual! {
    Standard {
        Ref "Ссылка",
        DataVersion "ВерсияДанных",
        DeletionMark "ПометкаУдаления",
        Predefined "Предопределенный",
        PredefinedDataName "ИмяПредопределенныхДанных",
        Code "Код",
        Description "Наименование",
        Parent "Родитель",
        IsFolder "ЭтоГруппа",
        Owner "Владелец",
        Date "Дата",
        Number "Номер",
        Posted "Проведен",
        LineNumber "НомерСтроки",
        Order "Порядок",
        /// The type of a journal's document.
        Type "Тип",
        ValueType "ТипЗначения",
        /// Whether an account is active, passive or both. The platform calls it `Type` in English.
        AccountType "Вид",
        OffBalance "Забалансовый",
        Period "Период",
        /// Orders an accounting register's entries within their second, where the register has it.
        PeriodAdjustment "УточнениеПериода",
        Recorder "Регистратор",
        Active "Активность",
        RecordType "ВидДвижения",
        Account "Счет",
        AccountDr "СчетДт",
        AccountCr "СчетКт",
        Started "Стартован",
        Completed "Завершен",
        HeadTask "ВедущаяЗадача",
        Executed "Выполнена",
        BusinessProcess "БизнесПроцесс",
        RoutePoint "ТочкаМаршрута",
        ThisNode "ЭтотУзел",
        SentNo "НомерОтправленного",
        ReceivedNo "НомерПринятого",
        RegistrationPeriod "ПериодРегистрации",
        CalculationType "ВидРасчета",
        ReversingEntry "Сторно",
        ActionPeriod "ПериодДействия",
        BegOfActionPeriod "ПериодДействияНачало",
        EndOfActionPeriod "ПериодДействияКонец",
        BegOfBasePeriod "БазовыйПериодНачало",
        EndOfBasePeriod "БазовыйПериодКонец",
        ActionPeriodIsBasic "ПериодДействияБазовый",
        /// These two belong to the extra dimensions of an account or an entry.
        ExtDimensionType "ВидСубконто",
        TurnoversOnly "ТолькоОбороты",
        /// The value of a constant or of an extra dimension.
        Value "Значение",
        /// The exchange node of a change registration, and its message.
        Node "Узел",
        MessageNo "НомерСообщения",
    }
}

impl Standard {
    /// What a role calls it. A role knows one account for both sides of an entry.
    pub fn in_roles(self) -> Self {
        if matches!(self, Self::AccountDr | Self::AccountCr) { Self::Account } else { self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StandardAttribute {
    pub name: Standard,
    pub types: Vec<Type>,
}

impl Configuration {
    /// The standard attributes that `object` has with its present properties. An adopted object
    /// has those of the object that it extends.
    pub fn standard_attributes(&self, object: &Object) -> Vec<StandardAttribute> {
        self.derive(object, true)
    }

    /// The same, with no types for a register's recorder, which take a pass over all documents to find.
    pub fn standard_attributes_without_recorders(&self, object: &Object) -> Vec<StandardAttribute> {
        self.derive(object, false)
    }

    fn derive(&self, object: &Object, with_recorders: bool) -> Vec<StandardAttribute> {
        if let (Some(main), Some(original)) = (self.main(), self.original(object)) {
            return main.derive(original, with_recorders);
        }
        let mut list = Deriver { configuration: self, object, with_recorders, found: Vec::new() };
        list.derive();
        list.found
    }

    /// The documents that post to `register`.
    pub fn recorders<'a>(&'a self, register: &'a Object) -> impl Iterator<Item = &'a Object> {
        self.objects_of(Kind::Document)
            .filter(move |document| self.lists(document, Property::RegisterRecords, register))
    }
}

struct Deriver<'a> {
    configuration: &'a Configuration,
    object: &'a Object,
    with_recorders: bool,
    found: Vec<StandardAttribute>,
}

const MOMENT: Type = Type::Date(DateParts::DateTime);

fn reference(object: &Object) -> Type {
    Type::reference(object.kind, &object.name)
}

impl Deriver<'_> {
    fn add(&mut self, name: Standard, types: impl IntoIterator<Item = Type>) {
        self.found.push(StandardAttribute { name, types: types.into_iter().collect() });
    }

    fn add_each(&mut self, names: &[Standard], each: &Type) {
        names.iter().for_each(|name| self.add(*name, [each.clone()]));
    }

    fn linked(&self, property: Property) -> Vec<Type> {
        self.configuration.linked(self.object, property).map(reference).collect()
    }

    fn derive(&mut self) {
        use Standard::*;
        let object = self.object;
        if object.kind.is_reference() {
            self.add(Ref, [reference(object)]);
        }
        match object.kind {
            Kind::Enum => self.add(Order, [crate::Type::number(10, 0)]),
            Kind::TabularSection => self.add(LineNumber, [crate::Type::number(5, 0)]),
            Kind::DocumentJournal => self.journal(),
            Kind::Sequence => {
                self.add(Period, [MOMENT]);
                self.add(Recorder, self.linked(Property::Documents));
            }
            Kind::Document | Kind::BusinessProcess | Kind::Task => self.dated(),
            kind if kind.is_reference() => self.coded(),
            kind if kind.is_register() => self.register(),
            _ => {}
        }
        if object.kind.is_reference() && object.kind != Kind::Enum {
            self.add(DeletionMark, [crate::Type::Boolean]);
            self.add(DataVersion, [crate::Type::string(0)]);
        }
    }

    /// A code, number or description, which an object lacks when its length is zero.
    fn sized(&mut self, name: Standard, length: Property, type_property: Option<Property>) {
        let length = self.object.number(length);
        let numeric = type_property.is_some_and(|property| self.object.is(property, Choice::Number));
        match u8::try_from(length) {
            Ok(0) => {}
            Ok(digits) if numeric => self.add(name, [Type::Number { digits, fraction: 0, non_negative: true }]),
            _ => self.add(name, [Type::string(length)]),
        }
    }

    fn coded(&mut self) {
        let object = self.object;
        self.sized(Standard::Code, Property::CodeLength, Some(Property::CodeType));
        self.sized(Standard::Description, Property::DescriptionLength, None);
        if object.flag(Property::Hierarchical) || object.kind == Kind::ChartOfAccounts {
            self.add(Standard::Parent, [reference(object)]);
        }
        if object.flag(Property::Hierarchical) && !object.is(Property::HierarchyType, Choice::HierarchyOfItems) {
            self.add(Standard::IsFolder, [Type::Boolean]);
        }
        if !object.links(Property::Owners).is_empty() {
            self.add(Standard::Owner, self.linked(Property::Owners));
        }
        match object.kind {
            Kind::ChartOfCharacteristicTypes => self.add(Standard::ValueType, [Type::parse("TypeDescription")]),
            Kind::ChartOfAccounts => {
                self.add(Standard::AccountType, [Type::parse("AccountType")]);
                self.add(Standard::OffBalance, [Type::Boolean]);
                self.sized(Standard::Order, Property::OrderLength, None);
            }
            Kind::ChartOfCalculationTypes if object.flag(Property::ActionPeriodUse) => {
                self.add(Standard::ActionPeriodIsBasic, [Type::Boolean]);
            }
            Kind::ExchangePlan => {
                self.add(Standard::ThisNode, [Type::Boolean]);
                self.add_each(&[Standard::SentNo, Standard::ReceivedNo], &Type::number(10, 0));
            }
            _ => {}
        }
        if object.kind.has_predefined_items() {
            self.add(Standard::Predefined, [Type::Boolean]);
            self.add(Standard::PredefinedDataName, [Type::string(0)]);
        }
    }

    fn dated(&mut self) {
        let (configuration, object) = (self.configuration, self.object);
        self.add(Standard::Date, [MOMENT]);
        self.sized(Standard::Number, Property::NumberLength, Some(Property::NumberType));
        match object.kind {
            Kind::Document => self.add(Standard::Posted, [Type::Boolean]),
            Kind::BusinessProcess => {
                self.add_each(&[Standard::Started, Standard::Completed], &Type::Boolean);
                self.add(Standard::HeadTask, self.linked(Property::Task));
            }
            _ => {
                let processes = || configuration.objects_of(Kind::BusinessProcess);
                let point = |process: &Object| Type::generated(process.kind, Facet::RoutePointRef, &process.name);
                self.sized(Standard::Description, Property::DescriptionLength, None);
                self.add(Standard::Executed, [Type::Boolean]);
                self.add(Standard::BusinessProcess, processes().map(reference));
                self.add(Standard::RoutePoint, processes().map(point));
            }
        }
    }

    fn journal(&mut self) {
        let documents = self.configuration.linked(self.object, Property::RegisteredDocuments);
        let attributes = documents.flat_map(|document| self.configuration.standard_attributes(document));
        let mut numbers = Vec::new();
        for number in attributes.filter(|each| each.name == Standard::Number).flat_map(|each| each.types) {
            if !numbers.contains(&number) {
                numbers.push(number);
            }
        }
        self.add(Standard::Ref, self.linked(Property::RegisteredDocuments));
        self.add(Standard::Type, [Type::parse("Type")]);
        self.add(Standard::Date, [MOMENT]);
        self.add(Standard::Number, numbers);
        self.add_each(&[Standard::Posted, Standard::DeletionMark], &Type::Boolean);
    }

    fn register(&mut self) {
        let object = self.object;
        let information = object.kind == Kind::InformationRegister;
        let periodicity = object.choice(Property::InformationRegisterPeriodicity);
        if object.kind == Kind::CalculationRegister {
            self.calculation();
        } else if !information || periodicity.is_some_and(|each| each != Choice::Nonperiodical) {
            self.add(Standard::Period, [MOMENT]);
        }
        if !information || object.is(Property::WriteMode, Choice::RecorderSubordinate) {
            let recorders = self.with_recorders.then(|| self.configuration.recorders(object));
            self.add(Standard::Recorder, recorders.into_iter().flatten().map(reference));
            self.add(Standard::LineNumber, [Type::number(9, 0)]);
            self.add(Standard::Active, [Type::Boolean]);
        }
        match object.kind {
            Kind::AccumulationRegister if !object.is(Property::RegisterType, Choice::Turnovers) => {
                self.add(Standard::RecordType, [Type::parse("AccumulationRecordType")]);
            }
            Kind::AccountingRegister if object.flag(Property::Correspondence) => {
                self.add(Standard::AccountDr, self.linked(Property::ChartOfAccounts));
                self.add(Standard::AccountCr, self.linked(Property::ChartOfAccounts));
            }
            Kind::AccountingRegister => {
                self.add(Standard::RecordType, [Type::parse("AccountingRecordType")]);
                self.add(Standard::Account, self.linked(Property::ChartOfAccounts));
            }
            _ => {}
        }
    }

    fn calculation(&mut self) {
        self.add(Standard::RegistrationPeriod, [MOMENT]);
        self.add(Standard::CalculationType, self.linked(Property::ChartOfCalculationTypes));
        self.add(Standard::ReversingEntry, [Type::Boolean]);
        if self.object.flag(Property::ActionPeriod) {
            self.add_each(&[Standard::ActionPeriod, Standard::BegOfActionPeriod, Standard::EndOfActionPeriod], &MOMENT);
        }
        if self.object.flag(Property::BasePeriod) {
            self.add_each(&[Standard::BegOfBasePeriod, Standard::EndOfBasePeriod], &MOMENT);
        }
    }
}
