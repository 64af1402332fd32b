//! Saves some modules through the Designer, leaving the rest of the configuration alone.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::command::Action;
use crate::{Error, Result, Run, Target};

const FORM_MODULE: &str = "/Ext/Form/Module.bsl";

/// A module to replace. Texts have LF line ends.
#[derive(Debug, Clone)]
pub struct ModuleFile {
    /// The full names of the objects to dump for it: `Catalog.Товары`, `Catalog.Товары.Form.ФормаСписка`.
    pub owners: Vec<String>,
    /// From the root of a dump.
    pub path: String,
    /// The text that the base must have now.
    pub expected: String,
    pub text: String,
}

impl ModuleFile {
    /// A form's module is stored inside the form, so the form is loaded with it.
    fn files_to_load(&self) -> Vec<String> {
        let form = self.path.strip_suffix(FORM_MODULE);
        let of_form = form.into_iter().flat_map(|form| [format!("{form}.xml"), format!("{form}/Ext/Form.xml")]);
        of_form.chain([self.path.clone()]).collect()
    }

    fn put_into(&self, folder: &Path) -> Result<()> {
        let file = folder.join(&self.path);
        let dumped = match fs::read_to_string(&file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(Error::file(&file))?,
        };
        if !dumped.trim_start_matches('\u{feff}').trim_end().lines().eq(self.expected.trim_end().lines()) {
            return Err(Error::OtherText(self.path.clone()));
        }
        write_text(&file, &self.text)
    }
}

/// With a BOM and CRLF, as the Designer writes and expects.
fn write_text(file: &Path, text: &str) -> Result<()> {
    let content = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, content)).map_err(Error::file(file))
}

impl Run {
    /// Dumps the modules' owners, and gives a folder in which the new texts stand in place of the expected ones.
    pub async fn prepare_modules(
        &mut self,
        target: &Target,
        extension: Option<&str>,
        modules: &[ModuleFile],
    ) -> Result<PathBuf> {
        let list = self.list(modules.iter().flat_map(|module| module.owners.clone()).collect())?;
        let folder = self.temporary("modules");
        fs::create_dir(&folder).map_err(Error::file(&folder))?;
        self.act(Action::Dump { folder: &folder, list: Some(&list) }, target, extension).await?;
        modules.iter().try_for_each(|module| module.put_into(&folder))?;
        Ok(folder)
    }

    /// Loads the prepared modules into the saved configuration in one start of the Designer. Nothing is applied.
    pub async fn replace_modules(
        &mut self,
        target: &Target,
        extension: Option<&str>,
        modules: &[ModuleFile],
        prepared: &Path,
    ) -> Result<()> {
        let list = self.list(modules.iter().flat_map(ModuleFile::files_to_load).collect())?;
        self.act(Action::Load { folder: prepared, list: Some(&list) }, target, extension).await
    }

    fn list(&mut self, lines: std::collections::BTreeSet<String>) -> Result<PathBuf> {
        let file = self.temporary("list.txt");
        write_text(&file, &Vec::from_iter(lines).join("\n")).map(|()| file)
    }
}
