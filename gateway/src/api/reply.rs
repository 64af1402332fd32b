//! What a method hands to a door.

use bytes::Bytes;
use futures_util::stream::BoxStream;
use onegate_base::{Problem, Result};
use schemars::JsonSchema;
use serde::Serialize;

pub enum Reply {
    /// One JSON object.
    Json(Bytes),
    /// An export. An error in mid-stream must abort the body, so that a cut one never looks whole.
    Stream { content_type: &'static str, caveats: Caveats, chunks: BoxStream<'static, Result<Bytes>> },
}

/// What the reader of an export must know and its rows cannot say, by the names that a JSON answer uses.
pub type Caveats = Vec<(&'static str, serde_json::Value)>;

/// A method's typed answer. One that is encoded as it is produced implements this instead of `Serialize`.
pub trait Answer: JsonSchema {
    fn into_reply(self) -> Result<Reply>;
}

impl<T: Serialize + JsonSchema> Answer for T {
    fn into_reply(self) -> Result<Reply> {
        Ok(Reply::Json(serde_json::to_vec(&self).map_err(Problem::internal)?.into()))
    }
}
