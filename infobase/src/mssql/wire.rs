//! The socket under the driver, with two bounds that the driver lacks: on silence and on the size of a row.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::Sleep;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// `None` waits for ever, under the caller's own deadline.
    pub(super) silence: Option<Duration>,
    pub(super) row_bytes: u64,
}

/// The part of a [`Wire`] that stays in reach once the driver owns it.
pub(super) struct Socket {
    stream: TcpStream,
    row_bytes: AtomicU64,
    row_limit: u64,
}

impl Socket {
    pub(super) fn start_row(&self) {
        self.row_bytes.store(0, Ordering::Relaxed);
    }

    /// The driver does not keep the kinds of errors, so its caller asks here.
    pub(super) fn check_row(&self) -> crate::Result<()> {
        if self.row_bytes.load(Ordering::Relaxed) > self.row_limit {
            return Err(crate::Error::too_large("a row", self.row_limit));
        }
        Ok(())
    }

    /// Between requests a server sends nothing but its goodbye.
    pub(super) fn is_quiet(&self) -> bool {
        self.stream.try_read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }
}

pub(super) struct Wire {
    pub(super) socket: Arc<Socket>,
    silence: Option<Duration>,
    alarm: Option<Pin<Box<Sleep>>>,
}

impl Wire {
    pub(super) fn new(stream: TcpStream, bounds: Bounds) -> Self {
        let socket = Socket { stream, row_bytes: AtomicU64::new(0), row_limit: bounds.row_bytes };
        Self { socket: Arc::new(socket), silence: bounds.silence, alarm: None }
    }

    /// Repeats `transfer` whenever the socket is `ready`, until it moves bytes or the silence lasts too long.
    fn poll_transfer(
        &mut self,
        cx: &mut Context<'_>,
        ready: fn(&TcpStream, &mut Context<'_>) -> Poll<io::Result<()>>,
        mut transfer: impl FnMut(&TcpStream) -> io::Result<usize>,
    ) -> Poll<io::Result<usize>> {
        while ready(&self.socket.stream, cx)?.is_ready() {
            let moved = transfer(&self.socket.stream);
            if !moved.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                self.alarm = None;
                return Poll::Ready(moved);
            }
        }
        let Some(silence) = self.silence else { return Poll::Pending };
        ready!(self.alarm.get_or_insert_with(|| Box::pin(tokio::time::sleep(silence))).as_mut().poll(cx));
        self.alarm = None;
        let message = format!("the server was silent for {} s", silence.as_secs_f64());
        Poll::Ready(Err(io::Error::new(ErrorKind::TimedOut, message)))
    }
}

impl AsyncRead for Wire {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.socket.check_row().map_err(io::Error::other)?;
        let read = |stream: &TcpStream| stream.try_read(buffer.initialize_unfilled());
        let count = ready!(self.poll_transfer(cx, TcpStream::poll_read_ready, read))?;
        buffer.advance(count);
        self.socket.row_bytes.fetch_add(count as u64, Ordering::Relaxed);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Wire {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_transfer(cx, TcpStream::poll_write_ready, |stream| stream.try_write(bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    /// Dropping the socket closes it.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
