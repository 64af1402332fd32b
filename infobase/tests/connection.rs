//! Databases as people write them.

use std::fs;

use onegate_infobase::{Database, Encryption, Error, Server};
use secrecy::ExposeSecret;

fn server(source: Database) -> Server {
    match source {
        Database::Postgres(server) | Database::MsSql(server) => server,
        other => panic!("{other} is not a server"),
    }
}

#[test]
fn urls_and_connection_strings_name_a_server() {
    for (text, shown) in [
        ("postgres://reader@db.example/trade", "postgres://reader@db.example/trade"),
        (" postgresql://reader@[::1]:5433/Торговля/ \r\n", "postgres://reader@[::1]:5433/Торговля"),
        ("postgres://db/?user=reader&dbname=trade", "postgres://reader@db/trade"),
        ("mssql://CORP%5Creader@sql%5CERP/trade", r"mssql://CORP\reader@sql\ERP/trade"),
        ("mssql://sql/trade?integrated_security=true&instance=ERP", r"mssql://sql\ERP/trade"),
        ("Server=tcp:sql,1444;Database=Бухгалтерия;User Id=reader;", "mssql://reader@sql:1444/Бухгалтерия"),
        (r"Data Source=.\ERP; Initial Catalog='a;b''c'; Trusted_Connection=SSPI", r"mssql://localhost\ERP/a;b'c"),
        ("Server=sql;Database={a}}b};UID=reader;Application Name=x;Pooling=false", "mssql://reader@sql/a}b"),
    ] {
        assert_eq!(Database::parse(text).unwrap().to_string(), shown);
    }
}

#[test]
fn tls_settings_are_read_in_both_spellings() {
    let tls = server(Database::parse("postgres://r@h/d?sslmode=verify-full&sslrootcert=ca.pem").unwrap()).tls;
    assert_eq!((tls.encryption, tls.ca_file), (Some(Encryption::Required), Some("ca.pem".into())));
    let tls = server(Database::parse("Server=h;Database=d;UID=r;Encrypt=True;TrustServerCertificate=yes").unwrap()).tls;
    assert_eq!((tls.encryption, tls.trust_server_certificate), (Some(Encryption::Required), true));
}

#[test]
fn an_inline_password_is_refused() {
    for text in [
        "postgres://reader:hunter2@db/trade",
        "postgres://reader@db/trade?password=hunter2",
        "Server=sql;Database=trade;User Id=reader;Password=hunter2",
        "Server=sql;PWD='hunter2;x';Database=trade;UID=reader",
    ] {
        assert!(matches!(Database::parse(text), Err(Error::InlinePassword)), "{text}");
    }
}

#[test]
fn a_mistyped_source_is_explained_without_its_password() {
    for (text, cause) in [
        ("postgres://reader:hunter2/x@db/trade", "percent-encode"),
        ("postgres://reader:12/hunter2@db/trade", "percent-encode"),
        ("postgres://reader:12?hunter2@db/trade", "percent-encode"),
        ("postgres://reader:12#hunter2@db/trade", "percent-encode"),
        ("postgres:/reader:hunter2@db/trade", "not a URL"),
        ("env:postgres://reader:hunter2@db/trade", "name of the environment variable"),
        ("postgres://reader@db/trade?pasword=hunter2", "`pasword` is not a setting"),
        ("Server=sql;Password='hunter2", "malformed"),
        (r#"Srvr="app";Ref="trade";Pwd="hunter2";"#, "1C cluster"),
        ("mysql://reader@db/trade", "must start with"),
        ("postgres://db/trade", "needs a user"),
        ("postgres://reader@db", "no database"),
        ("postgres://reader@db/trade?sslmode=disable&ca_file=ca.pem", "turns that check or encryption off"),
        ("env:ONEGATE_TEST_UNSET", "ONEGATE_TEST_UNSET is not set"),
        ("", "empty"),
    ] {
        let message = Database::parse(text).unwrap_err().to_string();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{text}: {message}");
    }
}

#[test]
fn a_password_file_is_read_as_editors_save_it() {
    let folder = tempfile::tempdir().unwrap();
    for content in ["мой пароль", "мой пароль\n", "\u{feff}мой пароль \r\n\r\n"] {
        fs::write(folder.path().join("secret.txt"), content).unwrap();
        let source = Database::parse_in("postgres://r@h/d?password_file=secret.txt", folder.path()).unwrap();
        assert!(!format!("{source} {source:?}").contains("пароль"));
        assert_eq!(server(source).password.unwrap().expose_secret(), "мой пароль");
    }
    fs::write(folder.path().join("secret.txt"), "\n").unwrap();
    let error = Database::parse_in("postgres://r@h/d?password_file=secret.txt", folder.path()).unwrap_err();
    assert!(error.to_string().contains("is empty"));
}

#[test]
fn a_file_base_is_found_by_its_file_its_folder_or_its_1c_connection_string() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("Базы=1С");
    fs::create_dir(&folder).unwrap();
    assert!(Database::parse_in("Базы=1С", root.path()).unwrap_err().to_string().contains("holds no 1Cv8.1CD"));
    let file = folder.join("1cv8.1cd");
    fs::write(&file, "1CDBMSV8").unwrap();
    for text in ["Базы=1С", "Базы=1С/1cv8.1cd", r#"File="Базы=1С";"#] {
        assert!(
            matches!(Database::parse_in(text, root.path()).unwrap(), Database::File(path) if path == file),
            "{text}"
        );
    }
}
