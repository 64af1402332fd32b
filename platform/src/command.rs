//! Each thing that the platform is asked to do, as the arguments of either program.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use tokio::process::Command;

use crate::log::Reading;
use crate::{BaseAddress, Check, Error, Platform, Result, Target};

#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    Create,
    /// With a list, only the objects in it.
    Dump {
        folder: &'a Path,
        list: Option<&'a Path>,
    },
    /// With a list, only the files in it.
    Load {
        folder: &'a Path,
        list: Option<&'a Path>,
    },
    SavePackage(&'a Path),
    LoadPackage(&'a Path),
    Apply,
    BuildExternal {
        descriptor: &'a Path,
        file: &'a Path,
    },
    Check(Check),
}

pub(super) struct Step<'a> {
    pub action: Action<'a>,
    pub target: &'a Target,
    pub extension: Option<&'a str>,
}

/// Where a program leaves what it has to say.
pub(super) struct Outputs<'a> {
    pub log: &'a Path,
    pub result: &'a Path,
    /// `ibcmd` would otherwise lock a folder in the user's profile.
    pub data: &'a Path,
}

fn words<const N: usize>(words: [&dyn AsRef<OsStr>; N]) -> Vec<OsString> {
    words.iter().map(|word| word.as_ref().to_owned()).collect()
}

fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    [OsStr::new(option), value.as_ref()].into_iter().collect()
}

fn split(text: &str) -> Vec<OsString> {
    text.split(' ').map(OsString::from).collect()
}

impl Step<'_> {
    pub fn title(&self) -> String {
        let set = self.extension.map_or("the configuration".to_owned(), |name| format!("the extension {name}"));
        match self.action {
            Action::Create => "creating a scratch base".to_owned(),
            Action::Dump { list: None, .. } => format!("dumping {set}"),
            Action::Dump { .. } => format!("dumping modules of {set}"),
            Action::Load { list: Some(_), .. } => format!("saving modules into {set}"),
            Action::Load { .. } | Action::LoadPackage(_) => format!("loading {set} into the scratch base"),
            Action::SavePackage(_) => format!("saving {set} to a file"),
            Action::Apply => format!("applying {set} in the scratch base"),
            Action::BuildExternal { .. } => "building the external file".to_owned(),
            Action::Check(Check::Modules) => format!("checking the modules of {set}"),
            Action::Check(Check::Configuration) => format!("checking {set}"),
            Action::Check(Check::Applicability) => format!("checking that {set} can be applied"),
        }
    }

    pub fn reading(&self) -> Reading {
        match self.action {
            Action::Check(_) => Reading::Check,
            Action::Create | Action::Apply => Reading::Narrative,
            _ => Reading::Quiet,
        }
    }

    /// What must exist afterwards, whatever the program says.
    pub fn product(&self) -> Option<std::path::PathBuf> {
        match (self.action, &self.target.place) {
            (Action::Create, BaseAddress::Folder(folder)) => Some(folder.join("1Cv8.1CD")),
            (Action::Dump { folder, list: None }, _) => Some(folder.join(onegate_metadata::xml::ROOT_FILE)),
            (Action::SavePackage(file) | Action::BuildExternal { file, .. }, _) => Some(file.to_owned()),
            _ => None,
        }
    }

    /// The Designer is used when both programs are there, since it can do everything.
    pub fn command(&self, platform: &Platform, outputs: &Outputs) -> Result<Command> {
        if self.extension.is_some_and(|name| !is_name(name)) {
            return Err(Error::invalid("that is not the name of an extension", "base.status lists the extensions."));
        }
        let user = if self.target.logs_in { platform.settings.user.clone() } else { None };
        let password = if self.target.logs_in { platform.password()? } else { None };
        match (&platform.settings.designer, &platform.settings.ibcmd, &self.target.place) {
            (Some(program), ..) => self.designer(program, [("/N", user), ("/P", password)], outputs),
            (None, Some(program), BaseAddress::Folder(folder)) => {
                let mut command = Command::new(program);
                command.args(self.ibcmd_action()?).arg(joined("--db-path=", folder));
                command.arg(joined("--data=", outputs.data));
                let options = [("--extension=", self.extension), ("--user=", user.as_deref())];
                let options = options.into_iter().chain([("--password=", password.as_deref())]);
                command.args(options.filter_map(|(option, value)| Some(joined(option, value?))));
                Ok(command)
            }
            _ => Err(self.needs_designer()),
        }
    }

    fn designer(&self, program: &Path, login: [(&str, Option<String>); 2], outputs: &Outputs) -> Result<Command> {
        let mut command = Command::new(program);
        let mut arguments = Vec::new();
        match (self.action, &self.target.place) {
            (Action::Create, BaseAddress::Folder(folder)) => {
                let mut connection = joined("File=\"", folder);
                connection.push("\"");
                command.arg("CREATEINFOBASE");
                // The platform wants these quotes as they are, and Windows would get them escaped.
                #[cfg(windows)]
                command.raw_arg(connection);
                #[cfg(not(windows))]
                command.arg(connection);
            }
            (_, BaseAddress::Folder(folder)) => arguments = words([&"DESIGNER", &"/F", folder]),
            (_, BaseAddress::Server(server)) => arguments = words([&"DESIGNER", &"/S", server]),
        }
        for (option, value) in login {
            arguments.extend(value.filter(|value| !value.is_empty()).iter().flat_map(|value| words([&option, value])));
        }
        arguments.extend(words([&"/DisableStartupDialogs", &"/Out", &outputs.log, &"/DumpResult", &outputs.result]));
        arguments.extend(self.designer_action());
        arguments.extend(self.extension.iter().flat_map(|name| words([&"-Extension", name])));
        // The Designer parses its own command line, where a quote would end a value and start an option.
        if arguments.iter().any(|argument| argument.as_encoded_bytes().contains(&b'"')) {
            let hint = "Remove it from the path, the user's name or the password.";
            return Err(Error::invalid("the Designer cannot be given a value with a double quote", hint));
        }
        command.args(arguments);
        Ok(command)
    }

    fn designer_action(&self) -> Vec<OsString> {
        match self.action {
            Action::Create => Vec::new(),
            Action::Dump { folder, list: None } => words([&"/DumpConfigToFiles", &folder]),
            Action::Dump { folder, list: Some(list) } => words([&"/DumpConfigToFiles", &folder, &"-listFile", &list]),
            Action::Load { folder, list: None } => words([&"/LoadConfigFromFiles", &folder]),
            Action::Load { folder, list: Some(list) } => {
                words([&"/LoadConfigFromFiles", &folder, &"-listFile", &list, &"-Format", &"Hierarchical", &"-partial"])
            }
            Action::SavePackage(file) => words([&"/DumpCfg", &file]),
            Action::LoadPackage(file) => words([&"/LoadCfg", &file]),
            Action::Apply => split("/UpdateDBCfg"),
            Action::BuildExternal { descriptor, file } => {
                words([&"/LoadExternalDataProcessorOrReportFromFiles", &descriptor, &file])
            }
            // With no mode, nothing is checked.
            Action::Check(Check::Modules) => split("/CheckModules -Server -ThinClient"),
            Action::Check(Check::Configuration) => {
                split("/CheckConfig -ConfigLogIntegrity -IncorrectReferences -HandlersExistence")
            }
            Action::Check(Check::Applicability) => split("/CheckCanApplyConfigurationExtensions"),
        }
    }

    fn ibcmd_action(&self) -> Result<Vec<OsString>> {
        let config = |verb: &str, path: &Path| words([&"infobase", &"config", &verb, &path]);
        Ok(match self.action {
            Action::Create => split("infobase create --create-database"),
            Action::Dump { folder, list: None } => config("export", folder),
            Action::Load { folder, list: None } => config("import", folder),
            Action::SavePackage(file) => config("save", file),
            Action::LoadPackage(file) => config("load", file),
            Action::Apply => split("infobase config apply --force"),
            Action::BuildExternal { descriptor, file } => {
                [config("import", descriptor.parent().unwrap_or(descriptor)), vec![joined("--out=", file)]].concat()
            }
            Action::Check(Check::Configuration) => split("infobase config check"),
            _ => return Err(self.needs_designer()),
        })
    }

    fn needs_designer(&self) -> Error {
        Error::Unavailable(format!("{} needs `designer`", self.title()))
    }
}

/// A name can never pass for an option.
fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}
