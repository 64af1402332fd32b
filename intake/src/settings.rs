//! `[intake]` of the config, and the files that it opens to callers.

use std::fmt::Display;
use std::io::Read;
use std::num::NonZeroU16;
use std::path::{Component, Path, PathBuf};

use onegate_base::{Code, Problem, Result};
use serde::Deserialize;

use crate::{File, MAX_FILE_BYTES};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where callers over HTTP and MCP may name a `path`.
    pub folders: Vec<PathBuf>,
    /// The program, when it is not on `PATH`.
    pub tesseract: Option<PathBuf>,
    pub vision: Option<Vision>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vision {
    /// The API's root, such as `http://127.0.0.1:11434/v1`.
    pub url: String,
    pub model: String,
    /// The environment variable that holds the API key.
    pub key_env: Option<String>,
    pub timeout_seconds: Option<NonZeroU16>,
}

/// Which files a caller may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAccess {
    /// The operator at the command line, who can read what this process can.
    Anywhere,
    /// A model that started this process: the folders or, with none, all below the folder where it was started.
    FoldersOrCurrent,
    Folders,
}

impl Settings {
    /// With its relative paths starting at `root`. A bare program name is left for `PATH`.
    pub fn starting_at(&self, root: &Path) -> Self {
        let program = |path: &PathBuf| if path.components().count() > 1 { root.join(path) } else { path.clone() };
        Self {
            folders: self.folders.iter().map(|folder| root.join(folder)).collect(),
            tesseract: self.tesseract.as_ref().map(program),
            vision: self.vision.clone(),
        }
    }

    pub fn open(&self, typed: &str, access: FileAccess) -> Result<File> {
        // Windows Explorer copies a path with quotes around it.
        let path = Path::new(typed.trim().trim_matches('"'));
        let failed = |cause: &dyn Display| unreadable(path, cause);
        let real = match access {
            FileAccess::Anywhere => path.to_owned(),
            FileAccess::Folders => inside(&self.folders, path)?,
            FileAccess::FoldersOrCurrent => {
                let current = std::env::current_dir().map_err(|error| failed(&error))?;
                if self.folders.is_empty() {
                    // Some clients start their servers in the root, below which is every file.
                    inside(Some(current).filter(|folder| folder.parent().is_some()).as_slice(), path)?
                } else {
                    inside(&self.folders, path)
                        .or_else(|first| inside(&self.folders, &current.join(path)).map_err(|_| first))?
                }
            }
        };
        if !std::fs::metadata(&real).map_err(|error| failed(&error))?.is_file() {
            return Err(failed(&"it is not a file"));
        }
        let mut bytes = Vec::new();
        let read = |file: std::fs::File| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
        std::fs::File::open(&real).and_then(read).map_err(|error| failed(&error))?;
        Ok(File { name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(), bytes, encoding: None })
    }
}

/// The spelling is checked before the disk is touched, so that nothing outside is even looked at: on Windows
/// that could reach another machine. Links are then followed, and the place is checked again.
fn inside(folders: &[PathBuf], path: &Path) -> Result<PathBuf> {
    let mut missing = None;
    for folder in folders.iter().filter_map(|folder| std::path::absolute(folder).ok()) {
        let relative = path.strip_prefix(&folder).unwrap_or(path);
        if !relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            continue;
        }
        match (folder.canonicalize(), folder.join(relative).canonicalize()) {
            (Ok(folder), Ok(real)) if real.starts_with(&folder) => return Ok(real),
            (_, Ok(_)) => {}
            (_, Err(error)) => missing = Some(error.to_string()),
        }
    }
    Err(missing.map_or_else(outside, |cause| unreadable(path, &cause)))
}

fn outside() -> Problem {
    let hint =
        "Send the file as `content_base64` or as an upload, or ask the operator to add its folder to [intake] folders.";
    Problem::new(Code::Forbidden, "`path` is not inside a folder that is open to this caller", hint)
}

fn unreadable(path: &Path, cause: &dyn Display) -> Problem {
    let hint = "Check the path: it is read on the machine where onegate runs.";
    Problem::new(Code::NotFound, format!("cannot read {}: {cause}", path.display()), hint)
}
