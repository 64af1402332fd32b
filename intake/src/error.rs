//! What a caller reads when a task cannot be read.

use std::fmt::Display;

use onegate_base::{Code, Problem};

const SEND_A_SAMPLE: &str = "Send a part of it: the headers and a few rows, or the region of the screen that matters.";

pub(crate) fn too_large(what: &str, limit: impl Display) -> Problem {
    Problem::new(Code::TooLarge, format!("{what} is over the limit of {limit}"), SEND_A_SAMPLE)
}

pub(crate) fn too_many_bytes(what: &str, limit: usize) -> Problem {
    too_large(what, format_args!("{} MB", limit >> 20))
}

pub(crate) fn timeout(what: &str) -> Problem {
    Problem::new(Code::Timeout, format!("{what} did not finish in time"), SEND_A_SAMPLE)
}

pub(crate) fn damaged(format: &str, cause: impl Display) -> Problem {
    let message = format!("the file is not a readable {format}: {}", crate::shortened(&cause.to_string(), 200));
    Problem::invalid(message, "Check that it opens, save it again and send the new copy.")
}

pub(crate) fn other_format(format: &str) -> Problem {
    let hint = "Save it as xlsx, xls, ods, csv, txt, png or jpg, and give its `name`. Or paste `text`.";
    Problem::unsupported(format!("the file is {format}, which is not read"), hint)
}

pub(crate) fn password() -> Problem {
    Problem::invalid("the workbook has a password", "Save a copy without the password.")
}

pub(crate) fn empty() -> Problem {
    Problem::invalid("there is nothing in it", "Check that the right file or text was sent.")
}

pub(crate) fn no_reader(cause: impl Display) -> Problem {
    let hint = "Install Tesseract with Russian and English (Debian: apt install tesseract-ocr tesseract-ocr-rus), or \
                name a model in [intake.vision]. Or paste the screen's `text`.";
    Problem::unsupported(format!("screenshots cannot be read: {cause}"), hint)
}

pub(crate) fn ocr(cause: impl Display) -> Problem {
    Problem::unsupported(format!("Tesseract failed: {cause}"), "Run `onegate doctor`, or paste the screen's `text`.")
}

pub(crate) fn vision(what_it_did: impl Display) -> Problem {
    let hint = "Check [intake.vision] in the config, and that the model takes images.";
    Problem::unsupported(format!("the vision model {what_it_did}"), hint)
}
