//! Which sets a source has, and where each lies.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use onegate_base::LooseName;
use onegate_metadata::MAIN;
use onegate_metadata::xml::ROOT_FILE;
use serde::Deserialize;

use super::{SetRole, unusable};
use crate::store::blocking::unreadable_file;
use crate::{Error, Result, Source};

const PROJECT_FILE: &str = "v8project.yaml";
const MAX_PROJECT_BYTES: u64 = 1 << 20;
/// An external object's element follows the namespace declarations within this many bytes.
const DESCRIPTOR_HEAD_BYTES: u64 = 8 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Plan {
    pub name: String,
    pub role: SetRole,
    pub path: PathBuf,
    pub location: String,
    /// The project says that the set is in EDT's format.
    pub declared_edt: bool,
}

/// The source of files at `path`, if that is what it is.
pub(crate) fn recognise(path: &Path) -> Option<Source> {
    if path.is_dir() {
        if path.join(PROJECT_FILE).is_file() {
            return Some(Source::Project(path.join(PROJECT_FILE)));
        }
        let is_dump = path.join(ROOT_FILE).is_file() || is_edt(path) || holds_external_objects(path);
        return is_dump.then(|| Source::Dump(path.to_owned()));
    }
    match extension(path).as_str() {
        "yaml" | "yml" => Some(Source::Project(path.to_owned())),
        "xml" if path.file_name()?.eq_ignore_ascii_case(ROOT_FILE) => Some(Source::Dump(folder_of(path))),
        "xml" | "mdo" => Some(Source::Dump(path.to_owned())),
        _ => is_package(path).then(|| Source::Package(path.to_owned())),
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

impl Plan {
    /// Whether the set is a dump of external objects and not of a configuration.
    pub fn is_external(&self) -> Result<bool> {
        if self.declared_edt || is_edt(&self.path) {
            return Err(Error::Unsupported(format!(
                "set `{}` is an EDT project, which is not read; export it to Designer XML and use that folder",
                self.name
            )));
        }
        let found = fs::metadata(&self.path).map_err(|error| unreadable_file(&self.path, error))?;
        match (found.is_dir(), self.role) {
            (false, _) if describes_external_object(&self.path) => Ok(true),
            (false, _) => Err(unusable(&self.path, "it does not describe an external report or data processor")),
            (true, SetRole::External) => Ok(true),
            _ if self.path.join(ROOT_FILE).is_file() => Ok(false),
            (true, SetRole::Main) if holds_external_objects(&self.path) => Ok(true),
            _ => Err(unusable(&self.path, format!("it holds no {ROOT_FILE}"))),
        }
    }
}

/// The sets of `source`, the main one first.
pub(super) fn plans(source: &Source) -> Result<Vec<Plan>> {
    match source {
        Source::Project(file) => read_project(file),
        Source::Dump(path) | Source::Package(path) => {
            let (name, path) = (MAIN.to_owned(), path.clone());
            Ok(vec![Plan { name, role: SetRole::Main, path, location: String::new(), declared_edt: false }])
        }
        _ => Err(Error::InvalidSource(format!("a {} base is not a set of files", source.kind()))),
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

fn read_project(file: &Path) -> Result<Vec<Plan>> {
    let content = head(file, MAX_PROJECT_BYTES + 1).map_err(|error| unreadable_file(file, error))?;
    if content.len() as u64 > MAX_PROJECT_BYTES {
        return Err(Error::TooLarge { what: PROJECT_FILE, limit: MAX_PROJECT_BYTES });
    }
    let text = str::from_utf8(&content).map_err(|_| unusable(file, "it is not in UTF-8"))?;
    // The rest of the parser's message quotes the file, which may hold a password.
    let first_line = |error: serde_saphyr::Error| {
        let unseen = if text.contains('\u{a0}') { "; it holds no-break spaces, so type plain ones" } else { "" };
        unusable(file, format!("{}{unseen}", error.to_string().lines().next().unwrap_or_default()))
    };
    let project: Project = serde_saphyr::from_str(text.trim_start_matches('\u{feff}')).map_err(first_line)?;
    let plan = |set| plan(&project, set, &folder_of(file)).map_err(|cause| unusable(file, cause));
    let mut plans: Vec<Plan> = project.sets.iter().map(plan).collect::<Result<_>>()?;
    plans.sort_by_key(|plan| plan.role as u8);
    check_sets(&plans).map_err(|cause| unusable(file, cause))?;
    Ok(plans)
}

fn plan(project: &Project, set: &DeclaredSet, folder: &Path) -> Result<Plan, String> {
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
    Ok(Plan {
        name,
        role,
        location: relative.to_string_lossy().replace('\\', "/"),
        path: folder.join(relative),
        declared_edt,
    })
}

fn check_sets(plans: &[Plan]) -> Result<(), String> {
    if plans.is_empty() {
        return Err("it has no `source-set`".to_owned());
    }
    for (index, plan) in plans.iter().enumerate().skip(1) {
        let name = &plan.name;
        if plans[..index].iter().any(|earlier| LooseName::same(&earlier.name, name)) {
            return Err(format!("two sets are called `{name}`"));
        }
        if plan.role == SetRole::Main {
            return Err(format!("`{name}` is a second CONFIGURATION; serve it as a base of its own"));
        }
        if name == MAIN {
            return Err(format!("`{MAIN}` always means the configuration; rename that set"));
        }
    }
    Ok(())
}
