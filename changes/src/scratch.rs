//! Copies a base's configuration into a scratch base of the platform.

use onegate_base::{Problem, Result};
use onegate_metadata::{Choice, Kind, Property};
use onegate_platform::{self as platform, ModuleFile, Platform, Run, Scratch, Sources};
use onegate_snapshots::{Set, Structure};

use crate::{Changes, Patch};

pub(crate) fn module_file(structure: &Structure, patch: &Patch) -> Result<ModuleFile> {
    let at = &patch.at;
    let set = structure.require_set(&at.set)?;
    let configuration = &set.working.configuration;
    let found = configuration.resolve(at)?;
    let is_ordinary = found.object.is(Property::FormType, Choice::Ordinary);
    let can_load = patch.is_of_module() && !is_ordinary && !is_external(set);
    let Some(slot) = (if can_load { found.module } else { None }) else {
        return Err(Problem::unsupported(
            format!("the Designer's batch mode cannot load {at} by itself"),
            "Paste the text in the Designer: it belongs to an ordinary form or an external object.",
        ));
    };
    // A command is dumped with its owner, and a form is an object of its own.
    let depth = found.path.iter().take_while(|object| object.kind != Kind::Command).count();
    let owners = (depth.min(1)..=depth).map(|depth| configuration.address(&found.path[..depth]).path()).collect();
    Ok(ModuleFile {
        owners,
        path: configuration.dump_path(&slot),
        expected: patch.before.text().into(),
        text: patch.after.text().into(),
    })
}

fn is_external(set: &Set) -> bool {
    let mut objects = set.working.configuration.objects();
    objects.any(|object| matches!(object.kind, Kind::ExternalDataProcessor | Kind::ExternalReport))
}

/// The sets that a base of the platform can hold, the main one first.
pub(crate) fn loadable_sets(structure: &Structure) -> impl Iterator<Item = &Set> {
    structure.sets().iter().filter(|set| !is_external(set))
}

/// The name by which the platform knows an extension. A project of dumps may call its set otherwise.
pub(crate) fn extension_name(set: &Set) -> Option<&str> {
    let root = set.working.configuration.root();
    if set.has_saved_layer {
        set.extension.as_ref().map(|extension| extension.name.as_str())
    } else {
        root.is_adopted().then_some(&root.name)
    }
}

impl Changes {
    pub fn platform(&self) -> Option<&std::sync::Arc<Platform>> {
        self.0.settings.platform.as_ref()
    }

    /// Whether the platform can get at this base's configuration: in its files, or by opening the base.
    pub fn require_copyable(&self, platform: &Platform) -> platform::Result<()> {
        if self.0.source.is_on_disk() { Ok(()) } else { platform.base().map(drop) }
    }

    /// Loads the saved configuration and every extension into `scratch`, and applies the configuration there.
    pub async fn copy_into(&self, run: &mut Run, scratch: &Scratch) -> Result<()> {
        let structure = self.fresh_structure().await?;
        for set in loadable_sets(&structure) {
            let extension = extension_name(set.readable()?);
            let mut sources = self.sources_of(run, set).await?;
            sources.name = extension.map_or(sources.name, str::to_owned);
            run.load(scratch, &sources).await?;
            // An extension is checked against the database configuration.
            if extension.is_none() {
                run.apply(scratch, None).await?;
            }
        }
        Ok(())
    }

    async fn sources_of(&self, run: &mut Run, set: &Set) -> platform::Result<Sources> {
        let path = match &set.on_disk {
            Some(files) => files.path.clone(),
            None => {
                let (base, extension) = (run.platform().base()?.clone(), extension_name(set));
                let file = run.temporary(if extension.is_some() { "copy.cfe" } else { "copy.cf" });
                run.save(&base, extension, &file).await?;
                file
            }
        };
        Sources::at(&path)
    }
}
