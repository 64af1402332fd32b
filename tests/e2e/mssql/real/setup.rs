//! A throwaway database with the demo and the two logins, on the server that `ONEGATE_TEST_MSSQL` names.

use onegate_infobase::{Database, Encryption, Server};
use onegate_test_support::Launch;
use onegate_test_support::demo::{self, ColumnType, IndexKind, Table};
use secrecy::ExposeSecret;
use tiberius::{AuthMethod, Client, Config, EncryptionLevel, SqlBrowser};
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

use crate::mssql::{demo_base, launch};

/// A session of the administrator.
pub struct Admin {
    client: Client<Compat<TcpStream>>,
    runtime: Runtime,
}

impl Admin {
    fn connect(server: &Server) -> Self {
        let mut config = Config::new();
        config.host(&server.host);
        match (server.port, &server.instance) {
            (Some(port), _) => config.port(port),
            (None, Some(instance)) => config.instance_name(instance),
            (None, None) => {}
        }
        let password = server.password.as_ref().map_or("", ExposeSecret::expose_secret);
        config.authentication(match &server.user {
            Some(user) => AuthMethod::sql_server(user, password),
            #[cfg(windows)]
            None => AuthMethod::Integrated,
            #[cfg(not(windows))]
            None => panic!("Windows authentication needs Windows"),
        });
        match &server.tls.ca_file {
            Some(path) => config.trust_cert_ca(path.display()),
            None if server.tls.trust_server_certificate => config.trust_cert(),
            None => {}
        }
        if server.tls.encryption == Some(Encryption::Off) {
            config.encryption(EncryptionLevel::NotSupported);
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let socket = runtime.block_on(TcpStream::connect_named(&config)).unwrap();
        Self { client: runtime.block_on(Client::connect(config, socket.compat_write())).unwrap(), runtime }
    }

    /// Gives the number of rows in the answer.
    pub fn try_run(&mut self, sql: &str) -> tiberius::Result<usize> {
        let results = self.runtime.block_on(async { self.client.simple_query(sql).await?.into_results().await })?;
        Ok(results.iter().map(Vec::len).sum())
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> usize {
        self.try_run(sql).unwrap_or_else(|error| panic!("{error} in {sql:.300}"))
    }
}

pub struct RealBase {
    server: Server,
    pub name: String,
    password: String,
}

impl RealBase {
    /// The database has no row versioning yet.
    pub fn create() -> Self {
        let Database::MsSql(server) = Database::parse("env:ONEGATE_TEST_MSSQL").unwrap() else {
            panic!("ONEGATE_TEST_MSSQL must name a SQL Server");
        };
        let random = || uuid::Uuid::new_v4().simple().to_string();
        let base = Self { server, name: format!("onegate_test_{}", random()), password: format!("Aa1-{}", random()) };
        Admin::connect(&base.server).run(&format!("CREATE DATABASE {} COLLATE Cyrillic_General_CI_AS", base.name));
        let mut admin = base.admin();
        for batch in demo_batches() {
            admin.run(&batch);
        }
        let [reader, writer] = base.logins();
        let arguments = ["--dialect", "mssql", "--writer", "--reader-name", &reader, "--writer-name", &writer];
        let grants = String::from_utf8(launch().args(arguments).command("grants").output().unwrap().stdout).unwrap();
        // The script promises that it can be run again.
        admin.run(&grants);
        admin.run(&grants);
        for login in base.logins() {
            admin.run(&format!("ALTER LOGIN {login} WITH PASSWORD = N'{}'", base.password));
        }
        base
    }

    pub fn admin(&self) -> Admin {
        let mut admin = Admin::connect(&self.server);
        admin.run(&format!("USE {}; SET LOCK_TIMEOUT 5000", self.name));
        admin
    }

    pub fn logins(&self) -> [String; 2] {
        ["reader", "writer"].map(|role| format!("{}_{role}", self.name))
    }

    /// A test base with a writer, and these further lines in its settings.
    pub fn launch(&self, settings: &str) -> Launch {
        let Server { host, port, instance, tls, .. } = &self.server;
        let parts = [
            instance.as_ref().map(|instance| format!("\\{instance}")),
            port.map(|port| format!(",{port}")),
            tls.ca_file.as_ref().map(|path| format!(";CA File={}", std::path::absolute(path).unwrap().display())),
            tls.trust_server_certificate.then(|| ";TrustServerCertificate=true".into()),
            (tls.encryption == Some(Encryption::Off)).then(|| ";Encrypt=disable".into()),
        ];
        let (rest, name) = (parts.into_iter().flatten().collect::<String>(), &self.name);
        let source = |login| format!("Server={host}{rest};Database={name};User ID={login};Password Env=SQL_PASSWORD");
        let [reader, writer] = self.logins().map(source);
        launch().env("SQL_PASSWORD", &self.password).config(&format!(
            "[bases.real]\nsource = '{reader}'\nwriter = '{writer}'\ntest_base = true\ndesigner_closed = true\n{settings}"
        ))
    }
}

impl Drop for RealBase {
    fn drop(&mut self) {
        let (name, [reader, writer]) = (&self.name, self.logins());
        let mut admin = Admin::connect(&self.server);
        let database = format!("ALTER DATABASE {name} SET SINGLE_USER WITH ROLLBACK IMMEDIATE; DROP DATABASE {name}");
        let in_master = format!("EXEC master.sys.sp_executesql N'DROP USER {reader}'");
        for sql in [database, in_master, format!("DROP LOGIN {reader}"), format!("DROP LOGIN {writer}")] {
            if let Err(error) = admin.try_run(&sql) {
                eprintln!("left behind, as `{sql}` failed: {error}");
            }
        }
    }
}

/// Creates and fills the demo's tables.
pub fn demo_batches() -> Vec<String> {
    let base = demo_base();
    base.file_tables(demo::PART_SIZE).iter().chain(&base.tables).flat_map(table_batches).collect()
}

fn table_batches(table: &Table) -> Vec<String> {
    let null = |nullable| if nullable { "NULL" } else { "NOT NULL" };
    let columns = table.columns.iter().map(|it| format!("[{}] {} {}", it.name, type_name(it.kind), null(it.nullable)));
    let keys = table.indexes.iter().filter(|index| index.kind == IndexKind::Primary);
    let keys = keys.map(|key| format!("PRIMARY KEY ([{}])", key.columns.join("], [")));
    let create = format!("CREATE TABLE dbo.{} ({})", table.name, columns.chain(keys).collect::<Vec<_>>().join(", "));
    let values = |row: &demo::Row| {
        let cells = table.columns.iter().zip(row).map(|(column, value)| literal(column.kind, value));
        format!("({})", cells.collect::<Vec<_>>().join(", "))
    };
    let insert = |rows: &[demo::Row]| {
        format!("INSERT INTO dbo.{} VALUES {}", table.name, rows.iter().map(values).collect::<Vec<_>>().join(", "))
    };
    [create].into_iter().chain(table.rows.chunks(200).map(insert)).collect()
}

fn type_name(kind: ColumnType) -> String {
    match kind {
        ColumnType::Boolean => "binary(1)".into(),
        ColumnType::Integer => "int".into(),
        ColumnType::BigInteger => "bigint".into(),
        ColumnType::Number { digits, scale } => format!("numeric({digits},{scale})"),
        ColumnType::FixedString(length) => format!("nchar({length})"),
        ColumnType::VarString(Some(length)) => format!("nvarchar({length})"),
        ColumnType::VarString(None) => "nvarchar(max)".into(),
        ColumnType::DateTime => "datetime2(0)".into(),
        ColumnType::Binary(length) => format!("binary({length})"),
        ColumnType::Blob => "varbinary(max)".into(),
        ColumnType::RowVersion => "rowversion".into(),
    }
}

fn literal(kind: ColumnType, value: &demo::Value) -> String {
    match value {
        _ if kind == ColumnType::RowVersion => "DEFAULT".into(),
        demo::Value::Null => "NULL".into(),
        demo::Value::Boolean(flag) => format!("0x0{}", u8::from(*flag)),
        demo::Value::Integer(number) => number.to_string(),
        demo::Value::Number(number) => number.to_string(),
        demo::Value::String(text) => format!("N'{}'", text.replace('\'', "''")),
        demo::Value::DateTime(date) => format!("'{date:?}'"),
        demo::Value::Bytes(bytes) => format!("0x{}", hex::encode(bytes)),
    }
}
