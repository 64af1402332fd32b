//! Which modules an object can have, and where a source keeps each.

use onegate_base::LooseName;
use uuid::Uuid;

use crate::names::bilingual;
use crate::{Address, Kind};

bilingual! {
    /// Which of its owner's modules a module is.
    ModuleRole {
        Object "Объект",
        Manager "Менеджер",
        RecordSet "НаборЗаписей",
        ValueManager "МенеджерЗначения",
        ManagedApplication "УправляемоеПриложение",
        OrdinaryApplication "ОбычноеПриложение",
        Session "Сеанс",
        ExternalConnection "ВнешнееСоединение",
        /// The only module of a common module, a service or a bot.
        Common "Общий",
        Form "Форма",
        Command "Команда",
    }
}

impl ModuleRole {
    /// Whether the owner has no other module, and so shares its address with this one.
    pub fn is_sole(self) -> bool {
        matches!(self, Self::Common | Self::Form | Self::Command)
    }

    /// The English and Russian names that the platform prints in errors. Dumps name files by the first.
    pub fn platform_names(self) -> [&'static str; 2] {
        match self {
            Self::Object => ["ObjectModule", "МодульОбъекта"],
            Self::Manager => ["ManagerModule", "МодульМенеджера"],
            Self::RecordSet => ["RecordSetModule", "МодульНабораЗаписей"],
            Self::ValueManager => ["ValueManagerModule", "МодульМенеджераЗначения"],
            Self::ManagedApplication => ["ManagedApplicationModule", "МодульУправляемогоПриложения"],
            Self::OrdinaryApplication => ["OrdinaryApplicationModule", "МодульОбычногоПриложения"],
            Self::Session => ["SessionModule", "МодульСеанса"],
            Self::ExternalConnection => ["ExternalConnectionModule", "МодульВнешнегоСоединения"],
            Self::Common => ["Module", "Модуль"],
            Self::Form => ["Form", "Форма"],
            Self::Command => ["CommandModule", "МодульКоманды"],
        }
    }

    pub(crate) fn parse_platform_name(name: &str) -> Option<Self> {
        let name = LooseName::new(name);
        match name.as_str() {
            "модульприложения" | "applicationmodule" => Some(Self::ManagedApplication),
            "модульформы" | "formmodule" => Some(Self::Form),
            _ => Self::ALL
                .iter()
                .copied()
                .find(|role| role.platform_names().iter().any(|each| LooseName::same_composed(each, &name))),
        }
    }
}

impl Kind {
    /// The modules that an object of this kind can have.
    pub fn module_roles(self) -> impl Iterator<Item = ModuleRole> {
        self.module_rows().iter().map(|(role, _)| *role)
    }

    /// Whether a module of this kind of object lies in the row with this suffix.
    pub fn has_module_suffix(self, suffix: &str) -> bool {
        self.module_rows().iter().any(|(_, each)| *each == suffix)
    }

    /// The suffix of the row that holds this module of this kind of object.
    pub fn module_suffix(self, role: ModuleRole) -> Option<&'static str> {
        self.module_rows().iter().find(|(each, _)| *each == role).map(|(_, suffix)| *suffix)
    }

    /// Each module with the suffix of its row.
    pub(crate) fn module_rows(self) -> &'static [(ModuleRole, &'static str)] {
        use ModuleRole::*;
        match self {
            Self::Configuration => {
                &[(ManagedApplication, "6"), (OrdinaryApplication, "0"), (Session, "7"), (ExternalConnection, "5")]
            }
            Self::CommonModule
            | Self::HTTPService
            | Self::WebService
            | Self::IntegrationService
            | Self::WebSocketClient => &[(Common, "0")],
            Self::Bot => &[(Common, "1")],
            Self::Catalog | Self::ChartOfCalculationTypes => &[(Object, "0"), (Manager, "3")],
            Self::Document | Self::Report | Self::DataProcessor => &[(Object, "0"), (Manager, "2")],
            Self::ExternalDataProcessor | Self::ExternalReport => &[(Object, "0")],
            Self::ExchangePlan => &[(Object, "2"), (Manager, "3")],
            Self::ChartOfCharacteristicTypes => &[(Object, "15"), (Manager, "16")],
            Self::ChartOfAccounts => &[(Object, "14"), (Manager, "15")],
            Self::BusinessProcess => &[(Object, "6"), (Manager, "8")],
            Self::Task => &[(Object, "6"), (Manager, "7")],
            Self::InformationRegister | Self::AccumulationRegister | Self::CalculationRegister => {
                &[(RecordSet, "1"), (Manager, "2")]
            }
            Self::AccountingRegister => &[(RecordSet, "6"), (Manager, "7")],
            Self::Sequence | Self::Recalculation => &[(RecordSet, "0")],
            Self::Constant => &[(ValueManager, "0"), (Manager, "1")],
            Self::Enum | Self::FilterCriterion => &[(Manager, "0")],
            Self::DocumentJournal => &[(Manager, "1")],
            Self::SettingsStorage => &[(Manager, "8")],
            Self::Table => &[(Object, "0"), (RecordSet, "2"), (Manager, "1")],
            Self::DimensionTable => &[(Object, "0"), (Manager, "1")],
            Self::Cube => &[(RecordSet, "2"), (Manager, "1")],
            Self::Command | Self::CommonCommand => &[(Command, "2")],
            Self::Form | Self::CommonForm => &[(Form, "0")],
            _ => &[],
        }
    }
}

/// A place for a module, whether or not anyone wrote it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModuleSlot {
    pub address: Address,
    pub role: ModuleRole,
    /// Of the part that holds the text: a row's name, or a file's path from the dump's root.
    pub key: String,
    /// The descriptor row that the Designer stages along with the body.
    pub descriptor_key: String,
    /// The object, form or command whose module this is; support rules name it.
    pub owner: Uuid,
    /// The top-level object above the owner, or the owner itself.
    pub top_owner: Uuid,
    /// The owner is adopted from the main configuration.
    pub adopted: bool,
    /// The adopted owner's header marks this module as extended.
    pub extended: bool,
    /// No file of the platform has shown which row holds this module, so it must not be written.
    pub row_is_assumed: bool,
}

impl ModuleSlot {
    /// Whether the row is a whole form, of which the module is one part.
    pub fn is_form(&self) -> bool {
        self.role == ModuleRole::Form
    }
}
