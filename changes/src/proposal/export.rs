//! A proposal as files: a patch for a Designer dump, the modules in the dump's layout, and their earlier texts.

use std::collections::BTreeMap;

use onegate_base::Result;
use onegate_metadata::{Choice, Format, ModuleSlot, Property};
use onegate_snapshots::{Layer, Structure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Proposal, ProposedModule};
use crate::handoff::{has_invisible, visible};
use crate::{Approval, Author, Changes, Patch, Revision, Wording};

/// The line ends of the dump that the export is for. The Designer writes CRLF; a Git checkout may have LF.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LineEnds {
    Crlf,
    Lf,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Export {
    pub proposal_id: String,
    /// Of the handoff on this base.
    pub digest: String,
    pub approval: Approval,
    /// One for each set, to apply with `git apply` in the root of that set's dump.
    pub patches: Vec<PatchFile>,
    /// The new modules under `<set>/`, their earlier texts under `rollback/<set>/`, `APPROVAL.txt` and `HANDOFF.md`.
    pub files: Vec<ExportedFile>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PatchFile {
    pub set: String,
    pub text: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ExportedFile {
    pub path: String,
    pub text: String,
}

/// A module's file in a Designer dump of its set.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct DumpFile {
    /// From the dump's root.
    path: String,
    /// A dump usually has no file for a blank module.
    exists: bool,
    /// As in the dump that the proposal was made on, or else as the Designer writes them.
    line_ends: LineEnds,
    /// A dump keeps an ordinary form's module inside a binary file, which no patch can change.
    is_in_binary: bool,
    /// EDT writes none, and a patch must match the file's first line.
    #[serde(default)]
    lacks_bom: bool,
}

impl DumpFile {
    pub(super) async fn of(structure: &Structure, layer: &Layer, slot: &ModuleSlot, has_text: bool) -> Result<Self> {
        let owners = layer.configuration.path_to(slot.owner).unwrap_or_default();
        let is_in_binary = owners.last().is_some_and(|form| form.is(Property::FormType, Choice::Ordinary));
        if layer.configuration.format() != Format::Rows && !is_in_binary {
            let content = structure.content(layer, &slot.key).await?;
            let has_lf = content.as_ref().is_some_and(|content| content.contains(&b'\n') && !content.contains(&b'\r'));
            let line_ends = if has_lf { LineEnds::Lf } else { LineEnds::Crlf };
            let is_edt = layer.configuration.format() == Format::Edt;
            let lacks_bom = content.as_ref().map_or(is_edt, |content| !content.starts_with(onegate_formats::BOM));
            return Ok(Self { path: slot.key.clone(), exists: content.is_some(), line_ends, is_in_binary, lacks_bom });
        }
        let path = layer.configuration.dump_path(slot);
        Ok(Self { path, exists: has_text, line_ends: LineEnds::Crlf, is_in_binary, lacks_bom: false })
    }

    /// A module as this file would hold it.
    fn dumped(&self, module: &Revision, line_ends: LineEnds) -> String {
        let text = module.text();
        let mark = if self.lacks_bom { "" } else { "\u{feff}" };
        format!("{mark}{}", if line_ends == LineEnds::Crlf { text.replace('\n', "\r\n") } else { text.into_owned() })
    }
}

impl ProposedModule {
    /// The patch of its whole file in a dump.
    fn in_dump(&self, line_ends: LineEnds) -> Patch {
        let file = |module| Revision::Whole { bytes: self.file.dumped(module, line_ends).into_bytes() };
        let before = if self.file.exists { file(&self.patch.before) } else { Revision::Absent };
        Patch { at: self.patch.at.clone(), key: self.file.path.clone(), before, after: file(&self.patch.after) }
    }
}

/// A patch of a dump's file, as `git apply` takes it.
fn for_git(patch: &Patch) -> String {
    let name = |side: &Revision, root| {
        if *side == Revision::Absent { "/dev/null".to_owned() } else { format!("{root}/{}", patch.key) }
    };
    format!("--- {}\n+++ {}\n{}", name(&patch.before, "a"), name(&patch.after, "b"), patch.diff())
}

/// Adds the patches of a dump's files to an export.
fn export_files(
    made: &[Patch],
    heading: &str,
    patches: &mut BTreeMap<String, String>,
    files: &mut Vec<ExportedFile>,
    notes: &mut Vec<String>,
) {
    let is_text = |patch: &&Patch| {
        let sides = [&patch.before, &patch.after].map(Revision::part);
        sides.iter().flatten().all(|bytes| str::from_utf8(bytes).is_ok())
            && sides.iter().flatten().any(|it| !it.is_empty())
    };
    let (texts, mut others): (Vec<&Patch>, Vec<&Patch>) = made.iter().filter(|it| !it.is_empty()).partition(is_text);
    for patch in texts {
        *patches.entry(patch.at.set.clone()).or_insert_with(|| heading.into()) += &for_git(patch);
        for (folder, side) in [("rollback/", &patch.before), ("", &patch.after)] {
            let path = format!("{folder}{}/{}", patch.at.set, patch.key);
            files.extend(side.part().map(|_| ExportedFile { path, text: side.text().into() }));
        }
        if has_invisible(patch.after.text().trim_start_matches('\u{feff}').replace("\r\n", "\n").as_str()) {
            notes.push(format!("{} has invisible characters. The files hold them as they are.", patch.key));
        }
    }
    // A picture or an empty file only moves with its object. Git reads such a header to its end, so these come last.
    while let Some(one) = others.pop() {
        let is_its_move =
            |other: &&Patch| other.at.set == one.at.set && other.before == one.after && other.after == one.before;
        let Some(other) = others.iter().position(is_its_move).map(|place| others.remove(place)) else {
            let what = if one.after == Revision::Absent { "Delete" } else { "No patch can hold" };
            notes.push(format!("{what} {}, which is not a text.", one.key));
            continue;
        };
        let (from, to) = if one.after == Revision::Absent { (&one.key, &other.key) } else { (&other.key, &one.key) };
        *patches.entry(one.at.set.clone()).or_insert_with(|| heading.into()) +=
            &format!("diff --git a/{from} b/{to}\nsimilarity index 100%\nrename from {from}\nrename to {to}\n");
    }
}

impl Changes {
    /// The patches of this dump's files, for a proposal that has ops; `None` on any other base, or if they do not fit.
    async fn made_in_dump(&self, proposal: &Proposal, notes: &mut Vec<String>) -> Result<Option<Vec<Patch>>> {
        let (request, snapshot) = (proposal.request(), self.0.snapshots.snapshot().await?.require_fresh()?.value);
        if !request.has_ops() {
            return Ok(None);
        } else if !self.has_dump(&snapshot) {
            notes.push("Exported on a Designer dump of this configuration, the patch has the steps too.".into());
            return Ok(None);
        }
        let author = Author { name: proposal.author.clone(), is_only_client: false };
        match self.worked_out_unlocked(&author, &snapshot, &request).await {
            Ok(worked) if worked.patches.iter().all(|kept| kept.patch.is_empty()) => {
                notes.push(
                    "The steps are not in the patch, since this dump already has them or cannot take them.".into(),
                );
                Ok(None)
            }
            Ok(worked) => {
                let patches = worked.plain_patches();
                notes.extend(worked.warnings);
                notes.extend(worked.unsure.iter().map(|place| format!("Not renamed in {}: {}", place.at, place.text)));
                Ok(Some(patches))
            }
            Err(problem) => {
                notes.push(format!("The steps are not in the patch, since they do not fit this dump: {problem}."));
                Ok(None)
            }
        }
    }

    pub async fn export(&self, id: &str, line_ends: Option<LineEnds>) -> Result<Export> {
        let proposal = self.unrejected_proposal(id).await?;
        let handoff = self.handoff_for_person(Some(id), Wording::default()).await?;
        // `git apply` skips lines that come before the first file.
        let heading = handoff.heading();
        let (mut patches, mut notes) = (BTreeMap::new(), Vec::new());
        let mut files = vec![
            ExportedFile { path: "APPROVAL.txt".into(), text: heading.clone() },
            ExportedFile { path: "HANDOFF.md".into(), text: handoff.markdown() },
        ];
        let in_dump = self.made_in_dump(&proposal, &mut notes).await?;
        if let Some(made) = &in_dump {
            export_files(made, &heading, &mut patches, &mut files, &mut notes);
        }
        for module in proposal.modules.iter().filter(|_| in_dump.is_none()) {
            let line_ends = line_ends.unwrap_or(module.file.line_ends);
            let (change, path) = (&module.patch, format!("{}/{}", module.patch.at.set, module.file.path));
            files.push(ExportedFile {
                path: format!("rollback/{path}"),
                text: module.file.dumped(&change.before, line_ends),
            });
            files.push(ExportedFile { path, text: module.file.dumped(&change.after, line_ends) });
            if has_invisible(&change.after.text()) {
                notes.push(format!(
                    "{} has invisible characters. The files hold them as they are, and HANDOFF.md shows them.",
                    change.at
                ));
            }
            if module.file.is_in_binary {
                notes.push(format!(
                    "{} is an ordinary form, so no patch has it: paste its module in the Designer.",
                    change.at
                ));
            } else {
                *patches.entry(change.at.set.clone()).or_insert_with(|| heading.clone()) +=
                    &for_git(&module.in_dump(line_ends));
            }
        }
        if in_dump.is_none() {
            notes.extend(proposal.manual_steps.iter().map(|step| format!("In the Designer: {step}")));
        }
        let notes = notes.iter().map(|note| visible(note)).collect();
        let patches = patches.into_iter().map(|(set, text)| PatchFile { set, text }).collect();
        Ok(Export {
            proposal_id: proposal.id,
            digest: handoff.digest,
            approval: handoff.approval,
            patches,
            files,
            notes,
        })
    }
}
