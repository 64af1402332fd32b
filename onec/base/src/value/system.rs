//! The platform's own enums that tables hold.

use super::Reference;
use crate::ExactName;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SystemEnum {
    AccumulationRecord,
    AccountingRecord,
    Account,
}

impl SystemEnum {
    const ALL: [Self; 3] = [Self::AccumulationRecord, Self::AccountingRecord, Self::Account];

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|system| is_one_of(&system.names(), name))
    }

    /// Its Russian and English names.
    pub fn names(self) -> [&'static str; 2] {
        match self {
            Self::AccumulationRecord => ["ВидДвиженияНакопления", "AccumulationRecordType"],
            Self::AccountingRecord => ["ВидДвиженияБухгалтерии", "AccountingRecordType"],
            Self::Account => ["ВидСчета", "AccountType"],
        }
    }

    /// The names of its values, by the number that a table holds.
    pub fn values(self) -> &'static [[&'static str; 2]] {
        match self {
            Self::AccumulationRecord => &[["Приход", "Receipt"], ["Расход", "Expense"]],
            Self::AccountingRecord => &[["Дебет", "Debit"], ["Кредит", "Credit"]],
            Self::Account => &[["Активный", "Active"], ["Пассивный", "Passive"], ["АктивноПассивный", "ActivePassive"]],
        }
    }

    /// One of its values as answers give it, by either of its names.
    pub fn item(self, name: &str) -> Option<Reference> {
        let [text, name] = self.values().iter().find(|names| is_one_of(names, name))?.map(str::to_owned);
        Some(Reference { type_name: self.names()[1].to_owned(), id: None, name: Some(name), text: Some(text) })
    }
}

fn is_one_of(names: &[&str; 2], name: &str) -> bool {
    names.iter().any(|each| ExactName::same(each, name))
}
