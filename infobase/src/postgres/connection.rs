//! One logged-in session, driven message by message.
//!
//! tokio-postgres's client cannot ask for text results or put a row limit into a pipeline. With both, a query is one
//! round trip and the server itself renders every type exactly, so the session is driven through postgres-protocol.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::{BufMut, BytesMut};
use futures_util::FutureExt;
use postgres_protocol::IsNull;
use postgres_protocol::message::backend::{Header, Message};
use postgres_protocol::message::frontend;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;
use tokio_postgres::CancelToken;

use super::endpoint::{Endpoint, LoggedIn, Socket};
use super::errors::server_error;
use super::record::Record;
use super::session::Settings;
use super::values::Types;
use crate::{Error, MAX_STORED_ROW_BYTES, Result};

const READ_CHUNK: usize = 64 << 10;
/// An idle connection gives back buffers that grew past this.
const KEPT_BUFFER: usize = 1 << 20;
const CANCEL_ATTEMPTS: usize = 3;
const CANCEL_TIMEOUT: Duration = Duration::from_millis(500);
const IDLE: u8 = b'I';
const FAILED: u8 = b'E';

#[derive(Clone, Copy)]
pub(super) enum Param<'a> {
    Null,
    /// The server parses it as the type that it infers for the placeholder, `mvarchar` included.
    Text(&'a str),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy)]
pub(super) enum Format {
    Text = 0,
    Binary = 1,
}

/// How long to wait for a message, and how large it may be.
#[derive(Clone, Copy)]
pub(super) struct ReadLimits {
    pub(super) silence: Option<Duration>,
    pub(super) bytes: u64,
}

pub(super) struct Connection {
    endpoint: Arc<Endpoint>,
    socket: Box<dyn Socket>,
    cancel_token: CancelToken,
    session_check: Option<String>,
    silences_at_login: u32,
    input: BytesMut,
    output: BytesMut,
    buffers_grew: bool,
    read_timeout: Duration,
    /// A pipeline was sent, and its closing `ReadyForQuery` has not been read.
    in_flight: bool,
    transaction: u8,
    /// Cleared by a failure that leaves the session's state in doubt.
    reusable: bool,
    prepared: HashMap<String, String>,
    pub(super) types: Arc<Types>,
}

impl Connection {
    pub(super) async fn open(endpoint: Arc<Endpoint>, settings: &Settings<'_>, read_timeout: Duration) -> Result<Self> {
        let LoggedIn { socket, cancel_token, session_check } = endpoint.log_in(settings).await?;
        Ok(Self {
            silences_at_login: endpoint.silences(),
            endpoint,
            socket,
            cancel_token,
            session_check,
            input: BytesMut::new(),
            output: BytesMut::new(),
            buffers_grew: false,
            read_timeout,
            in_flight: false,
            transaction: IDLE,
            reusable: true,
            prepared: HashMap::new(),
            types: Arc::default(),
        })
    }

    /// Runs one of the gateway's own statements.
    pub(super) async fn fetch(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Record>> {
        self.queue(sql, params)?;
        Ok(self.results().await?.pop().unwrap_or_default())
    }

    /// Adds one of the gateway's own statements to the pipeline. Its results are binary.
    pub(super) fn queue(&mut self, sql: &str, params: &[Param<'_>]) -> Result<()> {
        self.parse("", sql)?;
        self.bind("", params, Format::Binary)?;
        self.execute(None)
    }

    /// Like [`Self::queue`], for a statement that runs so often that it is planned once per session.
    pub(super) fn queue_prepared(&mut self, sql: &str) -> Result<()> {
        let name = match self.prepared.get(sql) {
            Some(name) => name.clone(),
            None => {
                let name = format!("s{}", self.prepared.len());
                self.parse(&name, sql)?;
                self.prepared.insert(sql.into(), name.clone());
                name
            }
        };
        self.bind(&name, &[], Format::Binary)?;
        self.execute(None)
    }

    /// A pooler's mode can change while it runs, so a transaction behind one starts with this. It gives no row, and
    /// costs nothing on a direct connection.
    pub(super) fn queue_session_check(&mut self) -> Result<()> {
        self.session_check.clone().map_or(Ok(()), |sql| self.queue(&sql, &[]))
    }

    /// Keeps a session whose state is in doubt from serving anyone else.
    pub(super) fn retire(&mut self) {
        self.reusable = false;
    }

    /// Sends the pipeline and gives the rows of each of its statements.
    pub(super) async fn results(&mut self) -> Result<Vec<Vec<Record>>> {
        self.send().await?;
        let (mut results, mut rows) = (Vec::new(), Vec::new());
        loop {
            match self.own_message().await? {
                Message::DataRow(body) => rows.push(Record::new(body)),
                Message::CommandComplete(_) => results.push(std::mem::take(&mut rows)),
                Message::ReadyForQuery(_) => return Ok(results),
                _ => {}
            }
        }
    }

    /// The next row of the pipeline that was sent, or `None` at its end.
    pub(super) async fn next_record(&mut self) -> Result<Option<Record>> {
        while self.in_flight {
            if let Message::DataRow(body) = self.own_message().await? {
                return Ok(Some(Record::new(body)));
            }
        }
        Ok(None)
    }

    /// Reads to the end of the pipeline in flight, so that the session can go on.
    pub(super) async fn finish_reading(&mut self) -> Result<()> {
        while self.next_record().await?.is_some() {}
        Ok(())
    }

    pub(super) fn parse(&mut self, name: &str, sql: &str) -> Result<()> {
        let written = frontend::parse(name, sql, [], &mut self.output);
        self.encoded(written.is_ok())
    }

    pub(super) fn bind(&mut self, statement: &str, params: &[Param<'_>], results: Format) -> Result<()> {
        let formats = params.iter().map(|param| i16::from(matches!(param, Param::Bytes(_))));
        let write = |param: &Param<'_>, out: &mut BytesMut| {
            match param {
                Param::Null => return Ok(IsNull::Yes),
                Param::Text(text) => out.put_slice(text.as_bytes()),
                Param::Bytes(bytes) => out.put_slice(bytes),
            }
            Ok(IsNull::No)
        };
        let written = frontend::bind("", statement, formats, params, write, [results as i16], &mut self.output);
        self.encoded(written.is_ok())
    }

    /// `kind` is `S` for the unnamed statement and `P` for the unnamed portal.
    pub(super) fn describe(&mut self, kind: u8) -> Result<()> {
        let written = frontend::describe(kind, "", &mut self.output);
        self.encoded(written.is_ok())
    }

    pub(super) fn execute(&mut self, max_rows: Option<i32>) -> Result<()> {
        let written = frontend::execute("", max_rows.unwrap_or(0), &mut self.output);
        self.encoded(written.is_ok())
    }

    fn encoded(&mut self, written: bool) -> Result<()> {
        self.reusable &= written;
        written.then_some(()).ok_or_else(|| Error::unfit_parameters("there are too many, or the text holds NUL"))
    }

    pub(super) async fn send(&mut self) -> Result<()> {
        // Two pipelines at once would leave an answer for the next caller to read.
        self.reusable &= !self.in_flight;
        frontend::sync(&mut self.output);
        self.in_flight = true;
        self.buffers_grew |= self.output.len() > KEPT_BUFFER;
        let write = async {
            self.socket.write_all_buf(&mut self.output).await?;
            self.socket.flush().await
        };
        let written = timeout(self.read_timeout, write).await;
        written.map_err(|_| self.silent_for(self.read_timeout))?.map_err(|error| self.broken(error))
    }

    async fn own_message(&mut self) -> Result<Message> {
        match self.message(ReadLimits { silence: Some(self.read_timeout), bytes: MAX_STORED_ROW_BYTES }).await? {
            Message::ErrorResponse(body) => {
                // The server skips the rest of the pipeline, so `prepared` may now name statements that it lacks.
                self.reusable = false;
                Err(server_error(&body, &self.endpoint))
            }
            message => Ok(message),
        }
    }

    pub(super) async fn message(&mut self, limits: ReadLimits) -> Result<Message> {
        loop {
            let header = Header::parse(&self.input).map_err(|error| self.broken(error))?;
            let length = header.map_or(0, |header| header.len().unsigned_abs());
            if u64::from(length) > limits.bytes {
                return Err(Error::too_large("one row", limits.bytes));
            }
            self.buffers_grew |= length as usize > KEPT_BUFFER;
            match Message::parse(&mut self.input).map_err(|error| self.broken(error))? {
                Some(Message::ReadyForQuery(body)) => {
                    (self.in_flight, self.transaction) = (false, body.status());
                    return Ok(Message::ReadyForQuery(body));
                }
                Some(message) => return Ok(message),
                None => self.receive(limits.silence).await?,
            }
        }
    }

    async fn receive(&mut self, silence: Option<Duration>) -> Result<()> {
        if self.input.capacity() - self.input.len() < READ_CHUNK / 8 {
            self.input.reserve(READ_CHUNK);
        }
        let read = self.socket.read_buf(&mut self.input);
        let read = match silence {
            Some(silence) => timeout(silence, read).await.map_err(|_| self.silent_for(silence))?,
            None => read.await,
        };
        match read.map_err(|error| self.broken(error))? {
            0 => Err(self.broken("the server closed it")),
            _ => Ok(()),
        }
    }

    fn silent_for(&self, time: Duration) -> Error {
        self.endpoint.note_silence();
        self.endpoint.silent_for(time)
    }

    pub(super) fn broken(&self, cause: impl std::fmt::Display) -> Error {
        self.endpoint.unreachable(format!("the connection broke: {cause}"))
    }

    pub(super) fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub(super) fn transaction_failed(&self) -> bool {
        self.transaction == FAILED || !self.reusable
    }

    /// Nothing is running, queued or left open.
    pub(super) fn is_clean(&self) -> bool {
        self.reusable && !self.in_flight && self.transaction == IDLE && self.output.is_empty()
    }

    /// An idle session hears from the server only when it is being ended. This looks without a round trip.
    pub(super) fn is_alive(&mut self) -> bool {
        self.silences_at_login == self.endpoint.silences()
            && self.input.is_empty()
            && self.socket.read_u8().now_or_never().is_none()
    }

    pub(super) fn release_large_buffers(&mut self) {
        if std::mem::take(&mut self.buffers_grew) {
            (self.input, self.output) = (BytesMut::new(), BytesMut::new());
        }
    }

    /// Ends the session, and with it any transaction. Work in flight is cancelled, since a server that is computing
    /// does not notice a closed socket. A cancel that overtakes its statement is ignored, so it is repeated.
    pub(super) async fn abandon(mut self) {
        if !self.in_flight {
            self.output.clear();
            frontend::terminate(&mut self.output);
            let _ = timeout(CANCEL_TIMEOUT, self.socket.write_all(&self.output)).await;
            return;
        }
        let _ = timeout(CANCEL_TIMEOUT, self.socket.shutdown()).await;
        for _ in 0..CANCEL_ATTEMPTS {
            self.endpoint.cancel(&self.cancel_token).await;
            if timeout(CANCEL_TIMEOUT, tokio::io::copy(&mut self.socket, &mut tokio::io::sink())).await.is_ok() {
                return;
            }
        }
        self.endpoint.note_silence();
    }
}
