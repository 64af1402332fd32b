//! Screenshots and mock-ups, read by the vision model that the config names, or else by Tesseract.

mod arrange;
mod ocr;
mod vision;

use std::io::Cursor;
use std::path::Path;

use image::{ImageDecoder, ImageFormat, ImageReader};
use onegate_base::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::stack::{ReadFrom, Stack};
use crate::{Settings, Vision, error};

/// A 5K display has 14.7 million.
const MAX_PIXELS: u64 = 16_000_000;
const MAX_SIDE: u32 = 16_000;

pub struct Screen {
    /// Which reader it was.
    pub read_by: String,
    pub description: Description,
    pub(super) stack: Stack,
}

/// What a screen shows. A vision model is asked for this very shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Description {
    #[serde(deserialize_with = "or_default", skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<Grid>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    #[serde(deserialize_with = "or_default", skip_serializing)]
    #[schemars(skip)]
    pub error_text: String,
    /// The rest, line by line.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub other_text: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Field {
    pub label: String,
    #[serde(deserialize_with = "any_scalar", skip_serializing_if = "String::is_empty")]
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Grid {
    pub columns: Vec<String>,
}

/// Models write `null` for what is absent.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(value: D) -> Result<T, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}

fn any_scalar<'de, D: Deserializer<'de>>(value: D) -> Result<String, D::Error> {
    Ok(match serde_json::Value::deserialize(value)? {
        serde_json::Value::Null => String::new(),
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    })
}

pub enum Reader<'a> {
    Vision(&'a Vision),
    Tesseract(&'a Path),
}

impl<'a> Reader<'a> {
    pub fn of(settings: &'a Settings) -> Self {
        let program = settings.tesseract.as_deref().unwrap_or(Path::new("tesseract"));
        settings.vision.as_ref().map_or(Self::Tesseract(program), Self::Vision)
    }

    /// Says what will read screenshots, or why nothing can. It sends nothing to a model.
    pub async fn check(&self) -> Result<String> {
        match self {
            Self::Vision(vision) => vision::Client::new(vision).map(|client| client.name()),
            Self::Tesseract(program) => ocr::check(program).await.map(|()| "Tesseract OCR, on this machine".to_owned()),
        }
    }

    pub(super) async fn read(&self, bytes: &[u8], format: ImageFormat) -> Result<Screen> {
        let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder();
        let (width, height) = decoder.map_err(|error| error::damaged("image", error))?.dimensions();
        if u64::from(width) * u64::from(height) > MAX_PIXELS || width.max(height) > MAX_SIDE {
            return Err(error::too_large("the image", format_args!("{MAX_PIXELS} pixels, or {MAX_SIDE} on a side")));
        }
        let read_by = self.check().await?;
        let description = match self {
            Self::Vision(vision) => vision::Client::new(vision)?.describe(bytes, format).await?,
            Self::Tesseract(program) => arrange::describe(&ocr::read(program, bytes, format).await?),
        };
        Ok(Screen { read_by, stack: Stack::read(&description.error_text, ReadFrom::Picture), description })
    }
}
