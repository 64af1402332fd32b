//! How far long work has come.

use std::fmt;

use tokio::sync::watch;

/// By default nobody watches it, and reports cost nothing.
#[derive(Clone, Default)]
pub struct Progress(Option<watch::Sender<Stage>>);

#[derive(Clone, Default, PartialEq)]
pub struct Stage {
    pub doing: String,
    pub done: u64,
    /// `None` for work that cannot be counted.
    pub total: Option<u64>,
}

impl Progress {
    pub fn watched() -> (Self, watch::Receiver<Stage>) {
        let (sender, stages) = watch::channel(Stage::default());
        (Self(Some(sender)), stages)
    }

    pub fn set(&self, doing: &str) {
        self.change(|stage| *stage = Stage { doing: doing.to_owned(), done: 0, total: None });
    }

    /// Begins a stage of `total` items. Call [`Self::advance`] after each.
    pub fn count(&self, doing: &str, total: usize) {
        self.change(|stage| *stage = Stage { doing: doing.to_owned(), done: 0, total: Some(total as u64) });
    }

    pub fn advance(&self) {
        self.change(|stage| stage.done += 1);
    }

    pub fn show(&self, shown: &Stage) {
        self.change(|stage| stage.clone_from(shown));
    }

    fn change(&self, change: impl FnOnce(&mut Stage)) {
        if let Some(sender) = &self.0 {
            sender.send_modify(change);
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.doing)?;
        self.total.map_or(Ok(()), |total| write!(out, ": {} of {total}", self.done))
    }
}
