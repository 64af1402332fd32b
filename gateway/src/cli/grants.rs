//! `onegate grants`: the SQL that creates the gateway's logins.

use onegate_base::{Problem, Result};
use onegate_infobase::grants::{self, LoginName};
use onegate_policy::Dialect;

use super::print;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum)]
    dialect: Server,
    /// Also create the login that edits the saved layers of a test base
    #[arg(long)]
    writer: bool,
    #[arg(long, value_name = "NAME", default_value = "onegate_reader")]
    reader_name: LoginName,
    #[arg(long, value_name = "NAME", default_value = "onegate_writer", requires = "writer")]
    writer_name: LoginName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Server {
    Postgres,
    Mssql,
}

pub fn run(args: &Args) -> Result<()> {
    let writer = args.writer.then_some(&args.writer_name);
    if writer == Some(&args.reader_name) {
        return Err(Problem::invalid("the reader and the writer have the same name", "Give each its own name."));
    }
    let dialect = match args.dialect {
        Server::Postgres => Dialect::Postgres,
        Server::Mssql => Dialect::Mssql,
    };
    print(grants::script(dialect, &args.reader_name, writer)?)
}
