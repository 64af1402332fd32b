//! Which sets a source has, and where each lies.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use onegate_base::LooseName;
use onegate_metadata::MAIN;
use onegate_metadata::xml::ROOT_FILE;
use serde::Deserialize;

use crate::{Error, Location, Result, SetFiles, SetRole};

const PROJECT_FILE: &str = "v8project.yaml";
const MAX_PROJECT_BYTES: u64 = 1 << 20;
/// An external object's element follows the namespace declarations within this many bytes.
const DESCRIPTOR_HEAD_BYTES: u64 = 8 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct SetPath {
    pub name: String,
    pub role: SetRole,
    pub files: SetFiles,
    /// The project says that the set is in EDT's format.
    pub declared_edt: bool,
}

/// The source of files at `path`, if that is what it is.
pub(crate) fn recognise(path: &Path) -> Option<Location> {
    if path.is_dir() {
        if path.join(PROJECT_FILE).is_file() {
            return Some(Location::Project(path.join(PROJECT_FILE)));
        }
        let is_dump = path.join(ROOT_FILE).is_file() || is_edt(path) || holds_external_objects(path);
        return is_dump.then(|| Location::Dump(path.to_owned()));
    }
    match extension(path).as_str() {
        "yaml" | "yml" => Some(Location::Project(path.to_owned())),
        "xml" if path.file_name()?.eq_ignore_ascii_case(ROOT_FILE) => Some(Location::Dump(folder_of(path))),
        "xml" | "mdo" => Some(Location::Dump(path.to_owned())),
        _ => is_package(path).then(|| Location::Package(path.to_owned())),
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn is_package(path: &Path) -> bool {
    matches!(extension(path).as_str(), "cf" | "cfe" | "epf" | "erf") && !path.is_dir()
}

pub(super) fn folder_of(file: &Path) -> PathBuf {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned()
}

fn is_edt(path: &Path) -> bool {
    let signs = ["DT-INF/PROJECT.PMF", "src/Configuration/Configuration.mdo", "Configuration/Configuration.mdo"];
    extension(path) == "mdo" || (!path.join(ROOT_FILE).is_file() && signs.iter().any(|sign| path.join(sign).is_file()))
}

fn head(path: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut head)?;
    Ok(head)
}

fn describes_external_object(path: &Path) -> bool {
    let is_external = |head: Vec<u8>| {
        let head = String::from_utf8_lossy(&head);
        head.contains("<ExternalDataProcessor") || head.contains("<ExternalReport")
    };
    extension(path) == "xml" && path.is_file() && head(path, DESCRIPTOR_HEAD_BYTES).is_ok_and(is_external)
}

fn holds_external_objects(folder: &Path) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| describes_external_object(&entry.path()))
}

impl SetPath {
    /// The only set of a dump or a package.
    pub fn main(path: PathBuf) -> Self {
        let files = SetFiles { path, relative: String::new() };
        Self { name: MAIN.to_owned(), role: SetRole::Main, files, declared_edt: false }
    }

    /// Whether the set is a dump of external objects and not of a configuration.
    pub fn is_external(&self) -> Result<bool> {
        let path = &self.files.path;
        if self.declared_edt || is_edt(path) {
            return Err(Error::unsupported(format!(
                "set `{}` is an EDT project, which is not read; export it to Designer XML and use that folder",
                self.name
            )));
        }
        let found = fs::metadata(path).map_err(|error| Error::unreachable_file(path, error))?;
        match (found.is_dir(), self.role) {
            (false, _) if describes_external_object(path) => Ok(true),
            (false, _) => Err(Error::unusable_file(path, "it does not describe an external report or data processor")),
            (true, SetRole::External) => Ok(true),
            _ if path.join(ROOT_FILE).is_file() => Ok(false),
            (true, SetRole::Main) if holds_external_objects(path) => Ok(true),
            _ => Err(Error::unusable_file(path, format!("it holds no {ROOT_FILE}"))),
        }
    }
}

/// The file also configures other tools, so unknown keys are ignored.
#[derive(Deserialize)]
struct Project {
    format: Option<String>,
    #[serde(rename = "basePath")]
    base_path: Option<String>,
    #[serde(rename = "source-set", default)]
    sets: Vec<DeclaredSet>,
}

#[derive(Deserialize)]
struct DeclaredSet {
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    purpose: Option<String>,
    format: Option<String>,
    path: Option<String>,
}

/// The sets of a project, the main one first.
pub(super) fn read(file: &Path) -> Result<Vec<SetPath>> {
    let content = head(file, MAX_PROJECT_BYTES + 1).map_err(|error| Error::unreachable_file(file, error))?;
    if content.len() as u64 > MAX_PROJECT_BYTES {
        return Err(Error::too_large(PROJECT_FILE, MAX_PROJECT_BYTES, "Check that it is the project's file."));
    }
    let text = str::from_utf8(&content).map_err(|_| Error::unusable_file(file, "it is not in UTF-8"))?;
    // The rest of the parser's message quotes the file, which may hold a password.
    let first_line = |error: serde_saphyr::Error| {
        let unseen = if text.contains('\u{a0}') { "; it holds no-break spaces, so type plain ones" } else { "" };
        Error::unusable_file(file, format!("{}{unseen}", error.to_string().lines().next().unwrap_or_default()))
    };
    let project: Project = serde_saphyr::from_str(text.trim_start_matches('\u{feff}')).map_err(first_line)?;
    let located = |set| locate(&project, set, &folder_of(file)).map_err(|cause| Error::unusable_file(file, cause));
    let mut sets: Vec<SetPath> = project.sets.iter().map(located).collect::<Result<_>>()?;
    sets.sort_by_key(|set| set.role as u8);
    check_sets(&sets).map_err(|cause| Error::unusable_file(file, cause))?;
    Ok(sets)
}

fn locate(project: &Project, set: &DeclaredSet, folder: &Path) -> Result<SetPath, String> {
    let name = set.name.trim();
    if name.is_empty() || name.contains([':', '.', '(', '{']) {
        return Err(format!("`{name}` cannot stand left of the colon in an address; rename the set"));
    }
    let kind = set.kind.as_ref().or(set.purpose.as_ref()).ok_or_else(|| format!("set `{name}` has no `type`"))?;
    let role = match kind.trim().to_uppercase().replace('-', "_").as_str() {
        "CONFIGURATION" | "MAIN" => SetRole::Main,
        "EXTENSION" => SetRole::Extension,
        "EXTERNAL_DATA_PROCESSORS" | "EXTERNAL_REPORTS" => SetRole::External,
        _ => {
            let known = "CONFIGURATION, EXTENSION, EXTERNAL_DATA_PROCESSORS or EXTERNAL_REPORTS";
            return Err(format!("set `{name}` has the type `{kind}`; write {known}"));
        }
    };
    let declared_edt = match set.format.as_ref().or(project.format.as_ref()).map(|format| format.trim().to_uppercase())
    {
        None => false,
        Some(format) if format == "DESIGNER" || format == "EDT" => format == "EDT",
        Some(format) => return Err(format!("`{format}` is not a format; write DESIGNER")),
    };
    let part = |path: &Option<String>| PathBuf::from(path.as_deref().unwrap_or("").replace('\\', "/"));
    let relative: PathBuf =
        part(&project.base_path).join(part(&set.path)).components().filter(|each| each.as_os_str() != ".").collect();
    let name = if name.eq_ignore_ascii_case(MAIN) { MAIN } else { name }.to_owned();
    Ok(SetPath {
        name,
        role,
        files: SetFiles { path: folder.join(&relative), relative: relative.to_string_lossy().replace('\\', "/") },
        declared_edt,
    })
}

fn check_sets(sets: &[SetPath]) -> Result<(), String> {
    if sets.is_empty() {
        return Err("it has no `source-set`".to_owned());
    }
    for (index, set) in sets.iter().enumerate().skip(1) {
        let name = &set.name;
        if sets[..index].iter().any(|earlier| LooseName::same(&earlier.name, name)) {
            return Err(format!("two sets are called `{name}`"));
        }
        if set.role == SetRole::Main {
            return Err(format!("`{name}` is a second CONFIGURATION; serve it as a base of its own"));
        }
        if name == MAIN {
            return Err(format!("`{MAIN}` always means the configuration; rename that set"));
        }
    }
    Ok(())
}
