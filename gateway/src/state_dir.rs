//! The folder of the gateway's own files. Many processes may share it.

use std::fs::DirBuilder;
use std::path::PathBuf;

use onegate_base::{Problem, Result};

const VARIABLE: &str = "ONEGATE_STATE_DIR";

/// Finds the folder, and creates it for its owner alone.
pub fn prepare() -> Result<PathBuf> {
    let hint = format!("Point {VARIABLE} at a folder that you can write.");
    let chosen = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = chosen
        .or_else(|| Some(directories::BaseDirs::new()?.data_local_dir().join("onegate")))
        .ok_or_else(|| Problem::invalid("this user has no data directory", &hint))?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    match builder.recursive(true).create(&folder) {
        Ok(()) => Ok(folder),
        Err(error) => Err(Problem::invalid(format!("cannot create {}: {error}", folder.display()), hint)),
    }
}
