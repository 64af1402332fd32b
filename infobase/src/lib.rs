//! All I/O with an infobase.
//!
//! A [`Source`] says where a base is, and [`Infobase::open`] picks its backend. A backend supplies stored rows
//! ([`RowStore`]), SQL ([`SqlEngine`]) and a transaction on the saved tables ([`Writer`]).

pub mod agent;
mod base;
mod datum;
mod dump;
mod embedded;
mod error;
mod file;
pub mod grants;
pub mod layers;
mod mssql;
mod postgres;
mod replica;
mod source;
mod sql;
mod sqlite;
mod store;

pub use base::{Backend, Infobase, Options};
pub use datum::datum;
pub use dump::{FileSet, Files, RootRow, SetRole};
pub use embedded::meter_sqlite_memory;
pub use error::{Error, Result, SqlError};
pub use postgres::PostgresClient;
pub use source::{Encryption, Server, Source, Tls};
pub use sql::*;
pub use store::*;
