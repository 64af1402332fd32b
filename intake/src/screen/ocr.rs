//! Runs Tesseract. No one setting reads both dense text and scattered labels, so there are two passes.

use std::io::Cursor;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader, Luma};
use onegate_base::Result;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::{error, shortened};

const LANGUAGES: [&str; 2] = ["rus", "eng"];
const PASS_TIMEOUT: Duration = Duration::from_secs(120);
/// Screen fonts are too small for Tesseract, but an image past this size is already from a dense display.
const MAX_ENLARGED_PIXELS: u32 = 4_000_000;
const AS_ONE_BLOCK: &str = "6";
const AS_SCATTERED_TEXT: &str = "11";

#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub text: String,
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
    /// From 0 to 100.
    pub confidence: f32,
}

/// The words of each line.
pub(super) type Lines = Vec<Vec<Piece>>;

pub(super) struct Passes {
    pub block: Lines,
    pub scattered: Lines,
}

pub(super) async fn check(program: &Path) -> Result<()> {
    let listed = run(program, &["--list-langs"], &[]).await?;
    match LANGUAGES.iter().find(|language| !listed.lines().any(|line| line.trim() == **language)) {
        Some(language) => Err(error::no_reader(format!("Tesseract lacks the language `{language}`"))),
        None => Ok(()),
    }
}

pub(super) async fn read(program: &Path, bytes: &[u8], format: ImageFormat) -> Result<Passes> {
    let picture = onegate_work::compute(|| prepare(bytes, format)).map_err(|error| error::damaged("image", error))?;
    let languages = LANGUAGES.join("+");
    let pass = async |mode: &'static str| {
        let arguments = ["stdin", "stdout", "-l", &languages, "--psm", mode, "-c", "tessedit_create_tsv=1"];
        run(program, &arguments, &picture).await.map(|table| lines(&table))
    };
    let (block, scattered) = tokio::try_join!(pass(AS_ONE_BLOCK), pass(AS_SCATTERED_TEXT))?;
    Ok(Passes { block, scattered })
}

/// Upright, dark on light and enlarged, as a PGM. So Tesseract never parses a caller's own bytes.
fn prepare(bytes: &[u8], format: ImageFormat) -> image::ImageResult<Vec<u8>> {
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    let picture = picture.into_luma_alpha8();
    let (width, height) = picture.dimensions();
    let mut grey = GrayImage::from_fn(width, height, |x, y| {
        let [shade, opacity] = picture.get_pixel(x, y).0.map(u32::from);
        Luma([(255 - (255 - shade) * opacity / 255) as u8])
    });
    if grey.iter().filter(|shade| **shade < 128).count() * 2 > grey.len() {
        imageops::invert(&mut grey);
    }
    if width * height <= MAX_ENLARGED_PIXELS {
        // Through `DynamicImage`, whose code is compiled in its own crate, where it is optimised.
        grey = DynamicImage::from(grey).resize_exact(width * 2, height * 2, FilterType::CatmullRom).into_luma8();
    }
    Ok([format!("P5\n{} {}\n255\n", grey.width(), grey.height()).as_bytes(), grey.as_raw()].concat())
}

async fn run(program: &Path, arguments: &[&str], input: &[u8]) -> Result<String> {
    let mut command = Command::new(program);
    // Its threads spin, which makes it many times slower on a busy machine.
    command.args(arguments).env("OMP_THREAD_LIMIT", "1").kill_on_drop(true);
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child =
        started.map_err(|error| error::no_reader(format!("cannot start {}: {error}", program.display())))?;
    let stdin = child.stdin.take();
    // If it stops reading, its exit status says why.
    let feed = async move { stdin?.write_all(input).await.ok() };
    let finished = tokio::time::timeout(PASS_TIMEOUT, async { tokio::join!(feed, child.wait_with_output()).1 }).await;
    let output = finished.map_err(|_| error::timeout("Tesseract"))?.map_err(error::ocr)?;
    if !output.status.success() {
        return Err(error::ocr(format!(
            "{}: {}",
            output.status,
            shortened(&String::from_utf8_lossy(&output.stderr), 300)
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Reads Tesseract's table, where level 4 starts a line and level 5 is a word.
fn lines(table: &str) -> Lines {
    let mut lines = Lines::new();
    for row in table.lines() {
        let [level, _, _, _, _, _, left, top, width, height, confidence, text] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let [left, top, width, height] = [left, top, width, height].map(|number| number.parse().unwrap_or(0));
        match (level, lines.last_mut()) {
            ("4", _) => lines.push(Vec::new()),
            ("5", Some(line)) if !text.trim().is_empty() => {
                let (text, confidence) = (text.trim().to_owned(), confidence.parse().unwrap_or(0.0));
                line.push(Piece { text, left, top, right: left + width, bottom: top + height, confidence });
            }
            _ => {}
        }
    }
    lines.retain(|line| !line.is_empty());
    lines
}
