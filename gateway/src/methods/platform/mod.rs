//! Artifacts, and the platform's own programs.

mod artifact;
mod run;

pub use artifact::ArtifactBuild;
pub use run::PlatformRun;

use crate::base::Base;

pub fn has_platform(base: &Base) -> bool {
    base.changes.platform().is_some()
}
