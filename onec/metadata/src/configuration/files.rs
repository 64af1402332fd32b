//! From the path of a dump's file to an address. `slots.rs` goes the other way.

use onegate_base::LooseName;

use super::Configuration;
use crate::xml::{ROOT_FILE, path_key};
use crate::{Address, Format, Kind, ModuleRole};

impl Configuration {
    /// What the file or folder at `path` belongs to, if it were in a dump of this set. The path may start anywhere
    /// above the dump. The address is as the path spells it, and may name nothing.
    pub fn address_of_file(&self, path: &str) -> Option<Address> {
        let words: Vec<&str> = path.split(['/', '\\']).filter(|word| !matches!(*word, "" | ".")).collect();
        // The earliest start wins, or a nested subsystem would be taken for a top-level one.
        (0..words.len()).find_map(|start| {
            let (owner, rest) = self
                .external_object(words[start])
                .map_or((Address::root(&self.set), &words[start..]), |owner| (owner, &words[start + 1..]));
            below(owner, rest)
        })
    }

    /// External objects lie at the top of their folder, under the names of their files.
    fn external_object(&self, word: &str) -> Option<Address> {
        let descriptor = path_key(&format!("{}.xml", stem(word)));
        let mut objects =
            self.objects().filter(|object| matches!(object.kind, Kind::ExternalReport | Kind::ExternalDataProcessor));
        let object = objects.find(|object| match self.format {
            Format::Xml => path_key(self.descriptor_key(&[object])) == descriptor,
            Format::Rows | Format::Agent => LooseName::same(&object.name, stem(word)),
        })?;
        Some(self.address(&[object]))
    }
}

fn stem(file: &str) -> &str {
    file.split('.').next().unwrap_or(file)
}

fn below(owner: Address, words: &[&str]) -> Option<Address> {
    match words {
        [] => Some(owner),
        [file] if file.eq_ignore_ascii_case(ROOT_FILE) && owner.steps.is_empty() => Some(owner),
        [folder, inside @ ..] if folder.eq_ignore_ascii_case("Ext") => in_ext(owner, inside),
        [folder, rest @ ..] => {
            let kind =
                *owner.kind().child_kinds().iter().find(|kind| kind.english_plural().eq_ignore_ascii_case(folder))?;
            match rest {
                [] => Some(owner.branch(kind)),
                [name, rest @ ..] => below(owner.child(kind, stem(name)), rest),
            }
        }
    }
}

fn in_ext(owner: Address, words: &[&str]) -> Option<Address> {
    let file = words.first().map_or("", |file| stem(file));
    match ModuleRole::parse_platform_name(file) {
        Some(role) => owner.kind().module_roles().any(|each| each == role).then(|| owner.module(role)),
        None if file.eq_ignore_ascii_case("Predefined") => Some(owner.branch(Kind::Predefined)),
        None if file.eq_ignore_ascii_case("Rights") => Some(owner.branch(Kind::Right)),
        // A folder above the dump may be called `ext` too.
        None if owner.steps.is_empty() && words.len() > 1 && !file.eq_ignore_ascii_case("Help") => None,
        None if owner.steps.is_empty() && words.first().is_some_and(|word| Kind::parse_plural(word).is_some()) => None,
        None => Some(owner),
    }
}
