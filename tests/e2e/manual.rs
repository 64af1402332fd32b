//! The docs agree with the binary and with each other.

use std::fs;
use std::path::{Path, PathBuf};

use crate::onegate;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

#[test]
fn the_page_of_methods_is_current() {
    let printed = String::from_utf8(onegate().manage(&["reference"]).stdout).unwrap();
    let page = fs::read_to_string(root().join("docs/methods.md")).unwrap();
    assert!(page.lines().eq(printed.lines()), "renew it: onegate reference > docs/methods.md");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = ["", "docs", "docs/dev"].into_iter().flat_map(|folder| fs::read_dir(root().join(folder)).unwrap());
    let pages = pages.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "md"));
    let (mut links, mut broken) = (0, Vec::new());
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            links += 1;
            if !file.exists() || !(anchor.is_empty() || has_heading(&file, anchor)) {
                broken.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert!(links > 0 && broken.is_empty(), "{broken:#?}");
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let as_anchor = |heading: &str| -> String {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).collect()
    };
    fs::read_to_string(page).unwrap().lines().any(|line| line.starts_with('#') && as_anchor(line) == anchor)
}
