//! What a member, a method, a function or a constructor gives.

use std::sync::LazyLock;

use foldhash::HashMap;
use onegate_base::ExactName;
use onegate_metadata::Kind;

use super::{Data, FormPart, Scope, Shape, Value};
use crate::key::{Key, is_any, table};
use crate::spelled;
use crate::workspace::ObjectName;

#[derive(Clone, Copy)]
enum Method {
    /// A manager makes or finds a value of this shape.
    Make(Shape<'static>),
    GetObject,
    Copy,
    /// Adds or picks a row.
    Row,
    FindRows,
    Select,
    Unload,
    Execute,
    Metadata,
    CommonModule,
    FormAttributeToValue,
    PredefinedValue,
}

static METHODS: LazyLock<HashMap<Key, Method>> = LazyLock::new(|| {
    table(&[
        (
            "СоздатьЭлемент CreateItem СоздатьГруппу CreateFolder СоздатьДокумент CreateDocument СоздатьУзел CreateNode \
             СоздатьСчет CreateAccount СоздатьВидРасчета CreateCalculationType СоздатьЗадачу CreateTask \
             СоздатьБизнесПроцесс CreateBusinessProcess Создать Create",
            Method::Make(Shape::Object),
        ),
        (
            "ПустаяСсылка EmptyRef ПолучитьСсылку GetRef НайтиПоКоду FindByCode НайтиПоНаименованию FindByDescription \
             НайтиПоРеквизиту FindByAttribute НайтиПоНомеру FindByNumber ЭтотУзел ThisNode",
            Method::Make(Shape::Ref),
        ),
        ("СоздатьНаборЗаписей CreateRecordSet", Method::Make(Shape::RecordSet)),
        ("СоздатьМенеджерЗаписи CreateRecordManager", Method::Make(Shape::RecordManager)),
        ("ПолучитьОбъект GetObject", Method::GetObject),
        ("Скопировать Copy", Method::Copy),
        (
            "Добавить Add Вставить Insert Получить Get Найти Find НайтиПоИдентификатору FindByID \
             ДобавитьПриход AddReceipt ДобавитьРасход AddExpense ДобавитьДебет AddDebit ДобавитьКредит AddCredit",
            Method::Row,
        ),
        ("НайтиСтроки FindRows", Method::FindRows),
        (
            "Выбрать Select ВыбратьИерархически SelectHierarchically ВыбратьПоРегистратору SelectByRecorder",
            Method::Select,
        ),
        ("Выгрузить Unload ВыгрузитьКолонки UnloadColumns", Method::Unload),
        ("Выполнить Execute", Method::Execute),
        ("Метаданные Metadata", Method::Metadata),
        ("ОбщийМодуль CommonModule", Method::CommonModule),
        ("РеквизитФормыВЗначение FormAttributeToValue", Method::FormAttributeToValue),
        ("ПредопределенноеЗначение PredefinedValue", Method::PredefinedValue),
    ])
});

pub(super) fn constructed<'a>(type_name: &str, arguments: &[Value<'a>]) -> Value<'a> {
    match arguments.first() {
        Some(Value::Text(text)) if is_any(type_name, &["Запрос", "Query"]) => Value::Query(Some(*text)),
        _ if is_any(type_name, &["Запрос", "Query"]) => Value::Query(None),
        _ if is_any(type_name, &["ТаблицаЗначений", "ValueTable"]) => Value::ForeignRows,
        _ => Value::Foreign,
    }
}

impl<'a> Scope<'a> {
    pub(super) fn member(&self, owner: &Value<'a>, name: &'a str) -> Value<'a> {
        let by_structure = match *owner {
            Value::Managers(Kind::SessionParameter) => None,
            Value::Managers(kind) => self.existing(ObjectName { kind, name }, Shape::Manager),
            Value::Metadata => spelled::collection(name).map(Value::MetadataList),
            Value::MetadataList(kind) => self.existing(ObjectName { kind, name }, Shape::Description),
            Value::Data(data @ Data { shape: Shape::Description, .. }) => {
                spelled::collection(name).map(|kind| data.shaped(Shape::Children(kind)))
            }
            Value::Form(FormPart::Item(item)) if is_any(name, &["ТекущиеДанные", "CurrentData"]) => {
                self.current_row(item)
            }
            Value::Movements(_) => self.register(name),
            Value::Data(_) | Value::Form(_) => {
                self.members(owner).and_then(|members| members.value(Key::of(name), self))
            }
            _ => None,
        };
        let is_movements = || {
            matches!(owner, Value::Unknown | Value::Data(_) | Value::This)
                && is_any(name, &["Движения", "RegisterRecords"])
        };
        by_structure.unwrap_or_else(|| if is_movements() { Value::Movements(None) } else { Value::Unknown })
    }

    fn existing(&self, entity: ObjectName<'a>, shape: Shape<'a>) -> Option<Value<'a>> {
        let entity = match self.workspace() {
            Some(workspace) => ObjectName::of(workspace.object(entity)?),
            None => entity,
        };
        Some(Value::data(entity, shape))
    }

    /// `Движения` names a register without its kind.
    fn register(&self, name: &'a str) -> Option<Value<'a>> {
        self.workspace()?;
        spelled::REGISTERS.iter().find_map(|&kind| self.existing(ObjectName { kind, name }, Shape::RecordSet))
    }

    fn current_row(&self, item: &str) -> Option<Value<'a>> {
        let mut items = self.place?.forms.iter().flat_map(|(_, form)| form.all_items());
        let path = items.find(|each| ExactName::same(&each.name, item))?.data_path.as_deref()?;
        Some(path.split('.').fold(self.context.clone(), |owner, name| self.member(&owner, name)).element())
    }

    pub(super) fn function(&self, name: &str, arguments: &[Value<'a>]) -> Value<'a> {
        self.method(&self.context, name, arguments)
    }

    pub(super) fn method(&self, receiver: &Value<'a>, name: &str, arguments: &[Value<'a>]) -> Value<'a> {
        let Some(method) = METHODS.get(&Key::of(name)) else { return Value::Unknown };
        let word = || arguments.first()?.word(self.text);
        let result = match (*method, receiver) {
            (Method::CommonModule, _) => word().map(|name| match spelled::manager(name) {
                Some(entity) => self.existing(entity, Shape::Manager).unwrap_or(Value::Unknown),
                None => Value::Module(name),
            }),
            (Method::PredefinedValue, _) => {
                word().and_then(spelled::object).and_then(|(entity, _)| self.existing(entity, Shape::Ref))
            }
            (Method::FormAttributeToValue, Value::This) => Some(Value::FormObject),
            (Method::FormAttributeToValue, Value::Form(FormPart::Whole)) => {
                word().map(|name| self.form_object(|attribute| ExactName::same(&attribute.name, name)))
            }
            (Method::Execute, Value::Query(text)) => Some(Value::QueryResult(*text)),
            (Method::Select, Value::QueryResult(Some(text)) | Value::QuerySelection(text)) => {
                Some(Value::QuerySelection(*text))
            }
            (Method::Unload, Value::QueryResult(_)) => Some(Value::ForeignRows),
            (Method::Row, Value::ForeignRows | Value::Form(FormPart::Table(_))) => Some(receiver.element()),
            (Method::FindRows, Value::ForeignRows) => Some(Value::ForeignRows),
            (method, Value::Data(data)) if !self.is_redefined(data, name) => of_data(method, *data),
            _ => None,
        };
        result.unwrap_or(Value::Unknown)
    }

    /// A manager's module may export a routine named like a method that other kinds of managers have.
    fn is_redefined(&self, data: &Data<'a>, name: &str) -> bool {
        let Some((workspace, role)) = self.workspace().zip(data.shape.module_role()) else { return false };
        workspace.interface(&data.entity.address().module(role)).routine(name).is_some()
    }
}

fn of_data(method: Method, data: Data<'_>) -> Option<Value<'_>> {
    let kind = data.entity.kind;
    let is_stored = kind.is_reference() || kind.is_register();
    match (method, data.shape) {
        (Method::Make(shape), Shape::Manager) => Some(data.shaped(shape)),
        (Method::Select, Shape::Manager) if is_stored => Some(data.shaped(Shape::Selection)),
        (Method::GetObject | Method::Copy, Shape::Ref | Shape::Object | Shape::Selection) => {
            Some(data.shaped(Shape::Object))
        }
        (Method::Row, Shape::Table(_) | Shape::RecordSet) => Some(Value::Data(data).element()),
        (Method::Unload, Shape::Table(_) | Shape::RecordSet) => Some(Value::ForeignRows),
        (Method::Metadata, _) => Some(data.shaped(Shape::Description)),
        _ => None,
    }
}
