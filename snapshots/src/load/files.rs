//! Loads the sets of a dump, a project or a `.cf`. Each has one layer, which is both its active and its working one.

use std::sync::Arc;

use onegate_formats::registry::{Extension, Purpose};
use onegate_infobase::{FileSet, Files, SetRole, Token};
use onegate_metadata::{Address, Choice, Configuration, Property, Unread};

use super::descriptors::Descriptors;
use super::sets::{empty_layer, link_layer};
use crate::{Error, Layer, Result, Set, Structure};

pub async fn load(
    descriptors: &mut Descriptors<'_>,
    listed: Vec<FileSet>,
    known: Option<&Structure>,
) -> Result<Vec<Set>> {
    let mut sets: Vec<Set> = Vec::new();
    for each in &listed {
        let main = sets.first().filter(|_| listed[0].role == SetRole::Main).map(|main| &main.active.configuration);
        let earlier = known.and_then(|known| known.sets.iter().find(|set| set.name == each.name));
        let loaded = match &each.files {
            Ok(files) => {
                layer(descriptors, &each.name, files, main, earlier).await.map(|layer| set(each, files, layer))
            }
            Err(cause) => Err(cause.clone().into()),
        };
        sets.push(match loaded {
            Err(Error::Base(cause)) if !sets.is_empty() => unreadable(each, cause),
            loaded => loaded?,
        });
    }
    // The platform applies extensions by their purpose; the project's order stands in for the rest.
    sets[1..].sort_by_key(|set| set.extension.as_ref().map_or((true, None), |each| (false, Some(each.purpose))));
    Ok(sets)
}

async fn layer(
    descriptors: &mut Descriptors<'_>,
    name: &str,
    files: &Files,
    main: Option<&Arc<Configuration>>,
    earlier: Option<&Set>,
) -> Result<Arc<Layer>> {
    let earlier = earlier.filter(|set| set.active.extends(main));
    if let Some(same) = earlier.filter(|set| set.active_token == files.token && descriptors.trusts_known()) {
        return Ok(same.active.clone());
    }
    let found = descriptors.read(&files.rows, files.format, &files.root).await?;
    let mut lacking = files.lacking.clone();
    lacking.sort_unstable();
    Ok(Layer { lacking, ..link_layer(name, files.rows.clone(), found, main, earlier.map(|set| &set.active)) }.into())
}

fn set(listed: &FileSet, files: &Files, layer: Arc<Layer>) -> Set {
    let skipped = |(row, message): &(String, String)| Unread {
        at: Address::root(&listed.name),
        row: row.clone(),
        message: message.clone(),
    };
    Set {
        extension: (listed.role == SetRole::Extension).then(|| extension(&listed.name, &layer.configuration)),
        location: Some(listed.location.clone()),
        gaps: files.skipped.iter().map(skipped).collect(),
        ..Set::new(&listed.name, layer.clone(), layer, files.token, None)
    }
}

fn unreadable(listed: &FileSet, cause: onegate_infobase::Error) -> Set {
    let layer = empty_layer(&listed.name);
    let set = Set::new(&listed.name, layer.clone(), layer, Token::of(cause.to_string()), None);
    Set { location: Some(listed.location.clone()), ..set.failed(&listed.location, cause) }
}

/// What a base's registry would say of this extension.
fn extension(name: &str, configuration: &Configuration) -> Extension {
    let root = configuration.root();
    Extension {
        id: root.uuid,
        name: name.to_owned(),
        root_hash: None,
        active: true,
        purpose: match root.choice(Property::ConfigurationExtensionPurpose) {
            Some(Choice::Patch) => Purpose::Patch,
            Some(Choice::AddOn) => Purpose::AddOn,
            _ => Purpose::Customization,
        },
        safe_mode: None,
        synonym: Some(root.synonym.text().to_owned()),
        version: Some(root.text(Property::Version).to_owned()),
        from_master_node: false,
        scope: 1,
        order: 0,
    }
}
