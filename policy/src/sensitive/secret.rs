//! Passwords, keys and the settings that carry them.

use onegate_metadata::{Kind, Standard};

use super::words::{Phrases, Words};
use super::{Field, Outline, Table};

/// Parts of the names of the standard library's registers, in its Russian and English editions.
const SECURE_STORAGE: &[&str] =
    &["безопасноехранилище", "safedatastorage", "safedataareadatastorage", "securedatastorage", "securestorage"];

/// These count anywhere in a name, even in one that is written with no capitals.
const PARTS: &[&str] = &[
    "парол",
    "password",
    "passwd",
    "passphrase",
    "токен",
    "token",
    "секрет",
    "secret",
    "apikey",
    "apiключ",
    "ключapi",
    "ключиapi",
    "accesskey",
    "privatekey",
    "закрытыйключ",
    "приватныйключ",
    "ключшифрования",
    "ключавторизации",
    "пинкод",
    "pincode",
    "credential",
    "connectionstring",
];
const OTHER_PARTS: &[&str] = &["секретар", "secretar"];

static KEYS: Phrases = Phrases::new(
    "ключ*_доступа ключ*_сесси* ключ*_сеанса ключ*_сервер* ключ*_сервиса ключ*_приложения ключ*_интеграции \
     ключ*_аутентификации ключ*_активации ключ*_лицензи* лицензионный_ключ ключ*_подписи ключ*_бота ключ*_апи апи_ключ \
     ключ*_обмена ключ*_клиента ключ*_области_данных закрыт*_ключ* gcm fcm мастер_ключ код*_доступа \
     код*_активации код*_подтверждения код*_восстановления код_безопасности кодовое_слово маркер_доступа \
     маркер_обновления тикет_аутентификации куки учетные_данные вебхук* \
     auth_key app_key application_key license_key licence_key encryption_key signing_key session_key master_key \
     subscription_key server_key client_key access_code activation_code \
     cookie* pwd psw pswd jwt bearer cvv cvc webhook* web_hook",
);
/// Texts that are not secrets by name, and commonly have a password inside.
static CARRIERS: Phrases = Phrases::new(
    "строк*_подключения строк*_соединения строк*_авторизации строк*_аутентификации параметры_подключения \
     параметры_соединения параметры_авторизации параметры_аутентификации настройк*_подключения настройк*_соединения \
     настройк*_авторизации настройк*_аутентификации настройк*_транспорта настройк*_прокси данные_авторизации \
     данные_аутентификации заголов*_авторизации заголовки_запроса http_заголовки заголовки_http conn_string conn_str \
     connection_setting* connection_param* auth_data auth_header* authorization_header* proxy_setting* \
     request_headers http_headers",
);
static WHOLE_NAMES: Phrases =
    Phrases::new("pin пин pass соль salt authorization авторизация заголовки headers идентификатор_сессии session_id");
/// The last words of a number that is a secret. `ДлинаПароля` is none.
static NUMBERS: Phrases =
    Phrases::new("пароль password pin пин пинкод пин_код pin_code код_доступа access_code cvv cvc");

static SETTINGS: Phrases = Phrases::new("настройк* параметры setting* parameters");
static CONNECTIONS: Phrases = Phrases::new(
    "подключени* соединени* транспорта авторизаци* аутентификаци* интеграци* прокси connection* transport integration* \
     auth authorization authentication proxy",
);
static VALUES: Phrases = Phrases::new(
    "значение значение_настройки значение_параметра код_авторизации value second_value authorization_code",
);
/// In the plural, since `КлючиДоступа` and `AccessKey` are catalogs of row restrictions.
static CATALOGS: Phrases = Phrases::new(
    "пароли токены секреты ключи_api api_ключи учетные_данные passwords tokens secrets api_keys credentials",
);

pub(crate) fn is_secure_storage(kind: Kind, name: &str) -> bool {
    kind == Kind::InformationRegister && Words::of(name).has_letters(SECURE_STORAGE, &[])
}

pub(super) fn is_secret_name(Field { name, holds, .. }: &Field) -> bool {
    let is_key = || name.has_letters(PARTS, OTHER_PARTS) || name.has(&KEYS);
    (holds.text && (is_key() || name.has(&CARRIERS) || name.is(&WHOLE_NAMES)))
        || (holds.uuid && name.has_letters(PARTS, OTHER_PARTS))
        || (holds.number && name.ends_with(&NUMBERS))
}

pub(super) fn is_secret(object: &Outline, table: &Table, field: &Field) -> bool {
    if (field.password_mode && (field.holds.text || field.holds.number)) || is_secret_name(field) {
        return true;
    }
    if !field.holds.text || field.is_standard(Standard::Code) {
        return false;
    }
    // A table such as `ТокеныДоступа` keeps its secrets in fields with plain names.
    let lists_secrets = match object.kind {
        Kind::Catalog if !table.is_section() => table.name.has(&CATALOGS),
        kind => (table.is_section() || kind == Kind::InformationRegister) && table.name.has_letters(PARTS, OTHER_PARTS),
    };
    // So does a list of a connection's settings by name and value.
    let is_setting = || field.name.is(&VALUES) && (table.name.has(&CONNECTIONS) || object.name.has(&CONNECTIONS));
    // A whole structure that is written out as XML or JSON, as `НастройкиПодчиненногоУзлаРИБ` is.
    let is_serialized = || object.kind == Kind::Constant && field.holds.unlimited_text && field.name.has(&SETTINGS);
    lists_secrets || is_setting() || is_serialized()
}
