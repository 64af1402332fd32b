//! Why a task could not be read.

use std::fmt::Display;

use onegate_base::{Code, Problem};

pub type Result<T, E = Error> = std::result::Result<T, E>;

const SEND_A_SAMPLE: &str = "Send a part of it: the headers and a few rows, or the region of the screen that matters.";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{what} is over the limit of {limit}")]
    TooLarge { what: &'static str, limit: String },
    #[error("the file is not a readable {format}: {cause}")]
    Damaged { format: &'static str, cause: String },
    #[error("the file is {0}, which is not read")]
    Format(&'static str),
    #[error("the workbook has a password")]
    Password,
    #[error("there is nothing in it")]
    Empty,
    #[error("the file is not text in {0}")]
    Encoding(&'static str),
    #[error("there is no encoding `{0}`")]
    UnknownEncoding(String),
    #[error("`path` is not inside a folder that the config names")]
    PathDenied,
    #[error("cannot read {path}: {cause}")]
    Path { path: String, cause: String },
    #[error("no file is kept under this `file_id`")]
    Forgotten,
    #[error("screenshots cannot be read: {0}")]
    NoReader(String),
    #[error("Tesseract failed: {0}")]
    Ocr(String),
    #[error("the vision model {0}")]
    Vision(String),
    #[error("the vision model is busy: {message}")]
    VisionBusy { message: String, retry_after: Option<u64> },
    #[error("{0} did not finish in time")]
    Timeout(&'static str),
    #[error(transparent)]
    Snapshot(#[from] onegate_snapshots::Error),
}

impl Error {
    pub(super) fn too_large(what: &'static str, limit: impl Display) -> Self {
        Self::TooLarge { what, limit: limit.to_string() }
    }

    pub(super) fn too_many_bytes(what: &'static str, limit: usize) -> Self {
        Self::too_large(what, format_args!("{} MB", limit >> 20))
    }

    pub(super) fn damaged(format: &'static str, cause: impl Display) -> Self {
        Self::Damaged { format, cause: super::shortened(&cause.to_string(), 200) }
    }

    /// The next step.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::TooLarge { .. } | Self::Timeout(_) => SEND_A_SAMPLE,
            Self::Damaged { .. } => "Check that it opens, save it again and send the new copy.",
            Self::Format(_) => "Save it as xlsx, xls, ods, csv, txt, png or jpg, and give its `name`. Or paste `text`.",
            Self::Password => "Save a copy without the password.",
            Self::Empty => "Check that the right file or text was sent.",
            Self::Encoding(_) | Self::UnknownEncoding(_) => {
                "Name it in `encoding`. Russian Excel and Notepad write windows-1251 unless told to use UTF-8."
            }
            Self::PathDenied => "Send the file as `content_base64` or as an upload, or ask for it in [intake] folders.",
            Self::Path { .. } => "Check the path: it is read on the machine where onegate runs.",
            Self::Forgotten => "A file is kept for a short time, by the process that read it. Send it again.",
            Self::NoReader(_) => {
                "Install Tesseract with Russian and English (Debian: apt install tesseract-ocr tesseract-ocr-rus), or \
                 name a model in [intake.vision]. Or paste the screen's `text`."
            }
            Self::Ocr(_) => "Run `onegate doctor`, or paste the screen's `text`.",
            Self::Vision(_) => "Check [intake.vision] in the config, and that the model takes images.",
            Self::VisionBusy { .. } => "Call again in a few seconds.",
            Self::Snapshot(_) => "Check the base with base.status.",
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Snapshot(cause) => return cause.into(),
            Error::VisionBusy { retry_after: Some(seconds), .. } => {
                return Self::new(Code::TooManyCalls, &error, error.hint()).retry_after(seconds);
            }
            Error::VisionBusy { .. } => Code::TooManyCalls,
            Error::TooLarge { .. } => Code::TooLarge,
            Error::Damaged { .. } | Error::Password | Error::Empty | Error::Encoding(_) | Error::UnknownEncoding(_) => {
                Code::InvalidRequest
            }
            Error::PathDenied => Code::Forbidden,
            Error::Path { .. } | Error::Forgotten => Code::NotFound,
            Error::Format(_) | Error::NoReader(_) | Error::Ocr(_) | Error::Vision(_) => Code::Unsupported,
            Error::Timeout(_) => Code::Timeout,
        };
        Self::new(code, &error, error.hint())
    }
}
