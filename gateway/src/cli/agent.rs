//! `onegate agent export`: the 1C-side extension and data processor, out of the binary.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use onegate_base::{Problem, Result};
use onegate_platform::{Platform, Settings, Sources};
use onegate_sources::agent::wire;

use super::base_args::platform_settings;
use super::print;
use crate::config::Config;

const FORMAT: &str = "2.17";
const STEPS: &str = "УСТАНОВКА.md";

macro_rules! sources {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../../../agent-1c/", $path))),)*] };
}

const SOURCES: &[(&str, &str)] = sources![
    "УСТАНОВКА.md",
    "extension/Configuration.xml",
    "extension/Languages/Русский.xml",
    "extension/Roles/Onegate_Чтение.xml",
    "extension/Roles/Onegate_Чтение/Ext/Rights.xml",
    "extension/Roles/Onegate_ЧтениеЖурнала.xml",
    "extension/Roles/Onegate_ЧтениеЖурнала/Ext/Rights.xml",
    "extension/Roles/Onegate_ПриемПредложений.xml",
    "extension/Roles/Onegate_ПриемПредложений/Ext/Rights.xml",
    "extension/CommonModules/Onegate_Метаданные.xml",
    "extension/HTTPServices/Onegate_Агент.xml",
    "extension/HTTPServices/Onegate_Агент/Ext/Module.bsl",
    "processor/OnegateСнимок.xml",
    "processor/OnegateСнимок/Forms/Форма.xml",
    "processor/OnegateСнимок/Forms/Форма/Ext/Form.xml",
    "processor/OnegateСнимок/Forms/Форма/Ext/Form/Module.bsl",
];

/// One text is both the extension's common module and the processor's object module.
const SHARED: [(&str, &str); 2] = {
    let text = include_str!("../../../agent-1c/shared/Module.bsl");
    [
        ("extension/CommonModules/Onegate_Метаданные/Ext/Module.bsl", text),
        ("processor/OnegateСнимок/Ext/ObjectModule.bsl", text),
    ]
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the extension and the data processor as Designer XML, with the steps to install them
    Export(ExportArgs),
}

#[derive(clap::Args)]
pub struct ExportArgs {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The version of the dump format; a platform refuses one newer than its own, and 2.17 is that of 8.3.24
    #[arg(long, value_name = "VERSION", default_value = FORMAT, value_parser = format_version)]
    format: String,
    /// The path of 1cv8 or ibcmd, to build the .cfe and the .epf as well
    #[arg(long, value_name = "PROGRAM")]
    platform: Option<PathBuf>,
    /// A config in which a base names the platform, in place of --platform
    #[arg(long, value_name = "onegate.toml", conflicts_with = "platform")]
    config: Option<PathBuf>,
}

impl ExportArgs {
    /// Building takes only a scratch base, so the configured base itself is left out.
    fn platform(&self) -> Result<Option<Arc<Platform>>> {
        let (settings, folder) = match (&self.platform, &self.config) {
            (Some(program), _) => (platform_settings(program)?, PathBuf::new()),
            (None, Some(path)) => {
                let config = Config::load(path)?;
                let settings = config.bases.values().find_map(|base| base.platform.clone()).ok_or_else(|| {
                    Problem::invalid("no base of the config names the platform", "Give --platform, or neither option.")
                })?;
                (Settings { server: None, ..settings }, config.folder)
            }
            (None, None) => return Ok(None),
        };
        let platform = Platform::open(settings, &folder, None)?;
        platform.program()?;
        Ok(Some(platform))
    }
}

fn format_version(text: &str) -> Result<String, &'static str> {
    let minor = text.strip_prefix("2.").and_then(|minor| minor.parse::<u8>().ok()).filter(|minor| *minor >= 10);
    minor.map(|minor| format!("2.{minor}")).ok_or("write a version from 2.10 on, such as 2.17")
}

pub async fn run(Command::Export(args): Command) -> Result<()> {
    let platform = args.platform()?;
    write(&args.folder, &args.format).map_err(|error| {
        Problem::invalid(format!("cannot write {}: {error}", args.folder.display()), "Name a new or empty folder.")
    })?;
    print(format!(
        "The agent has not been run on 1C: try it on a copy of the base first. The steps, in full in {}:\n\
         1. In the Designer, add an extension named Onegate, load it from the files in `extension`, and apply it.\n\
         2. Give a 1C user of its own the role Onegate_Чтение, and rights to read the data that it may see.\n\
         3. Publish the base with <httpServices publishExtensionsByDefault=\"true\"/> in default.vrd.\n\
         4. onegate doctor --base 'https://USER@HOST/BASE?password_env=NAME'\n\
         With no web server, open `processor` in the Designer, save it as an .epf, and write a snapshot with it.\n",
        args.folder.join(STEPS).display()
    ))?;
    match platform {
        Some(platform) => build(&platform, &args.folder).await,
        None => print("With --platform PROGRAM, this command also builds the .cfe and the .epf.\n"),
    }
}

async fn build(platform: &Arc<Platform>, folder: &Path) -> Result<()> {
    let mut run = platform.begin(|_| {}).await?;
    for (sources, file) in [("extension", "Onegate.cfe"), ("processor/OnegateСнимок.xml", "OnegateСнимок.epf")]
    {
        let file = folder.join(file);
        run.build(&Sources::at(&folder.join(sources))?, &file, None).await?;
        print(format!("Built {}, which can be installed in place of its sources.\n", file.display()))?;
    }
    run.warnings.iter().try_for_each(|warning| print(format!("The platform warns: {}\n", warning.message)))
}

/// Sources are written as the Designer dumps them, with a BOM and CRLF.
fn write(folder: &Path, format: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if fs::read_dir(folder)?.next().is_some() {
        return Err(io::Error::other("it is not empty"));
    }
    for (path, text) in SOURCES.iter().chain(&SHARED) {
        let text = text.replace(&format!(" version=\"{FORMAT}\""), &format!(" version=\"{format}\""));
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, format!("\u{feff}{}", text.replace('\n', "\r\n")))?;
    }
    fs::write(folder.join("schema.json"), serde_json::to_string_pretty(&wire::schema())? + "\n")
}
