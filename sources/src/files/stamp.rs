//! Tells that a file changed without reading it.

use std::fs::Metadata;
use std::time::{Duration, SystemTime};

/// File systems round times, FAT to two seconds, so two writes within this span can leave the same stamp.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// On Unix, the inode and the time of its last change, which a copy that keeps dates cannot keep.
    inode: (u64, i64, i64),
}

impl Stamp {
    pub fn of(found: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (found.ino(), found.ctime(), found.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = Default::default();
        Self { length: found.len(), modified: found.modified().ok(), inode }
    }

    pub fn is_recent(&self, now: SystemTime) -> bool {
        let distance = |modified| now.duration_since(modified).unwrap_or_else(|ahead| ahead.duration());
        self.modified.is_some_and(|modified| distance(modified) < CLOCK_GRAIN)
    }
}
