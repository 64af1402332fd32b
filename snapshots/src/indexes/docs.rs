//! The configuration's help pages and the operator's doc folders, cut into passages for a search.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use onegate_analysis::retrieval::{Analyzer, Group, Ranked, TermTable, Title, passages, rank};
use onegate_metadata::{Address, Format, Object};
use onegate_sources::{Content, Part};
use parking_lot::Mutex;
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use super::{Gaps, Indexes};
use crate::{LayerChoice, Result, Structure};

/// A larger file in a doc folder is named and left out.
pub const MAX_DOCUMENT_BYTES: u64 = 8 << 20;
/// How many files of one doc folder are read.
pub const MAX_DOCUMENTS: usize = 20_000;

pub(super) struct Page {
    /// It goes into the title. An object can get another name or synonym while its help stays.
    name: String,
    passages: Vec<String>,
    table: TermTable,
    title: Title,
}

impl Page {
    fn new(analyzer: &mut Analyzer, name: &str, text: &str) -> Self {
        let passages = passages(text);
        let table = TermTable::of_passages(analyzer, passages.iter().map(String::as_str));
        Self {
            title: Title::new(analyzer, &format!("{name} {}", heading(&passages))),
            name: name.into(),
            passages,
            table,
        }
    }
}

fn heading(passages: &[String]) -> &str {
    let line = passages.first().and_then(|first| first.lines().next()).unwrap_or("").trim_start_matches(['#', ' ']);
    if line.chars().count() <= 100 { line } else { "" }
}

pub enum Origin {
    Help(Address),
    /// The folder as the config names it, and the path below it.
    File {
        folder: String,
        path: String,
    },
}

pub struct Document {
    pub origin: Origin,
    page: Arc<Page>,
}

impl Document {
    /// The first line, if it is short enough to be a heading.
    pub fn heading(&self) -> &str {
        heading(&self.page.passages)
    }
}

/// The documents of some sources.
#[derive(Default)]
pub struct Library {
    pub documents: Vec<Document>,
    pub unread_help: Gaps,
    /// Paths, each with the reason.
    pub unread_files: Vec<(String, String)>,
}

impl Library {
    /// Each passage that fits the phrase with its score, best first. Call it off the async threads.
    pub fn search(&self, phrase: &str) -> impl Iterator<Item = (&Document, &str, f32)> {
        let groups: Vec<_> =
            self.documents.iter().map(|each| Group { table: &each.page.table, title: &each.page.title }).collect();
        rank(phrase, &groups, false).into_iter().map(|Ranked { group, entry, score }| {
            let (group, entry) = (group as usize, entry as usize);
            (&self.documents[group], self.documents[group].page.passages[entry].as_str(), score)
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum DocumentSource<'a> {
    Help,
    Folder(&'a str),
}

impl Indexes {
    pub fn folder_names(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(|folder| folder.name.as_str())
    }

    /// The documents of one source, or of all. Only what changed since the last call is read.
    pub async fn library(
        &self,
        structure: &Structure,
        state: LayerChoice,
        only: Option<DocumentSource<'_>>,
    ) -> Result<Library> {
        let mut library = Library::default();
        if only.is_none_or(|only| only == DocumentSource::Help) {
            let page = |key: &_, content: Content| help_page(key, content.format(), &content.bytes()?).map(Arc::new);
            let read = |missing, _: bool| structure.contents.source.read_each(missing, page);
            let (rereads, wanted) = (structure.contents.rereads(), help_parts(structure, state));
            let (pages, gaps) = self.help.get(rereads, wanted, has_names, read).await?;
            library.documents.extend(pages.into_iter().map(|(at, page)| Document { origin: Origin::Help(at), page }));
            library.unread_help = gaps;
        }
        for folder in
            self.folders.iter().filter(|folder| only.is_none_or(|only| only == DocumentSource::Folder(&folder.name)))
        {
            onegate_work::compute(|| folder.add_to(&mut library));
        }
        Ok(library)
    }
}

/// A part that may hold help, and the names of its object.
type HelpKey = (Part, String);

fn has_names(page: &Page, (_, names): &HelpKey) -> bool {
    page.name == *names
}

fn help_parts(structure: &Structure, state: LayerChoice) -> Vec<(Address, Part, HelpKey)> {
    let mut parts = Vec::new();
    for layer in structure.sets().iter().filter_map(|set| set.layers(state).next()) {
        let mut add = |path: &[&Object]| {
            for part in layer.help_parts(path) {
                let names: Vec<&str> = path.iter().flat_map(|object| [&object.name, object.synonym.text()]).collect();
                parts.push((layer.configuration.address(path), part.clone(), (part, names.join(" "))));
            }
        };
        add(&[]);
        layer.configuration.walk(add);
    }
    parts
}

fn help_page((part, name): &HelpKey, format: Format, content: &[u8]) -> std::result::Result<Page, String> {
    let texts: Vec<String> = format.help(part.name(), content).iter().map(|page| help_text(&page.html)).collect();
    Ok(Page::new(&mut Analyzer::default(), name, &texts.join("\n\n")))
}

/// The target of a link to another page would be written into the sentence, and be searched as its words.
fn help_text(html: &str) -> String {
    static HELP_LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?i)<a\s[^>]*href="[^"]*(/help|v8help:)[^>]*>"#).expect("a valid pattern"));
    nanohtml2text::html2text(&HELP_LINK.replace_all(html, ""))
}

/// A file's size and time of change.
type Stamp = (u64, Option<SystemTime>);
/// Each page is kept as soon as it is made, so a search that is stopped leaves its work to the next.
type Pages = Mutex<HashMap<PathBuf, (Stamp, Arc<Page>)>>;

/// A folder of documents.
pub struct Folder {
    name: String,
    path: PathBuf,
    pages: Pages,
}

impl Folder {
    pub fn new(root: &Path, path: &Path) -> Self {
        Self { name: path.display().to_string(), path: root.join(path), pages: Mutex::default() }
    }

    /// Only what changed since the last call is read. Call it inside `compute`.
    pub fn library(&self) -> Library {
        let mut library = Library::default();
        self.add_to(&mut library);
        library
    }

    /// Links are not followed, so nothing outside the folder is read.
    fn add_to(&self, library: &mut Library) {
        let (mut found, mut analyzer) = (HashSet::default(), Analyzer::default());
        let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        for entry in WalkDir::new(&self.path).sort_by_file_name().into_iter().filter_entry(is_visible) {
            onegate_work::checkpoint();
            let path =
                self.relative(entry.as_ref().map_or_else(|error| error.path().unwrap_or(&self.path), DirEntry::path));
            let mut skip = |cause: String| library.unread_files.push((format!("{}/{path}", self.name), cause));
            if found.len() >= MAX_DOCUMENTS {
                skip(format!("the folder has over {MAX_DOCUMENTS} documents; those from here on are left out"));
                break;
            }
            match entry.map_err(std::io::Error::from).and_then(|entry| read_page(&entry, &self.pages, &mut analyzer)) {
                Ok(None) => {}
                Ok(Some((file, page))) => {
                    found.insert(file);
                    library.documents.push(Document { origin: Origin::File { folder: self.name.clone(), path }, page });
                }
                Err(error) => skip(error.to_string()),
            }
        }
        self.pages.lock().retain(|file, _| found.contains(file));
    }

    fn relative(&self, path: &Path) -> String {
        let parts = path.strip_prefix(&self.path).unwrap_or(path).iter().map(|part| part.to_string_lossy());
        parts.collect::<Vec<_>>().join("/")
    }
}

/// `None` for an entry that is not a document.
fn read_page(
    entry: &DirEntry,
    known: &Pages,
    analyzer: &mut Analyzer,
) -> std::io::Result<Option<(PathBuf, Arc<Page>)>> {
    let extension = entry.path().extension().map(|extension| extension.to_string_lossy().to_lowercase());
    let is_html = match extension.as_deref() {
        _ if !entry.file_type().is_file() => return Ok(None),
        Some("html" | "htm") => true,
        Some("md" | "markdown" | "txt") => false,
        Some("pdf" | "doc" | "docx" | "odt" | "rtf") => {
            return Err(std::io::Error::other("save it as text, Markdown or HTML"));
        }
        _ => return Ok(None),
    };
    let metadata = entry.metadata()?;
    let stamp = (metadata.len(), metadata.modified().ok());
    if let Some((_, page)) = known.lock().get(entry.path()).filter(|(known, _)| *known == stamp) {
        return Ok(Some((entry.path().to_owned(), page.clone())));
    }
    if metadata.len() > MAX_DOCUMENT_BYTES {
        return Err(std::io::Error::other(format!("it is over {} MiB", MAX_DOCUMENT_BYTES >> 20)));
    }
    let text =
        String::from_utf8(std::fs::read(entry.path())?).map_err(|_| std::io::Error::other("save it as UTF-8"))?;
    let text = if is_html { nanohtml2text::html2text(&text) } else { text };
    let name = entry.path().file_stem().unwrap_or_default().to_string_lossy();
    let page = Arc::new(Page::new(analyzer, &name, &text));
    known.lock().insert(entry.path().to_owned(), (stamp, page.clone()));
    Ok(Some((entry.path().to_owned(), page)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_to_another_help_page_leaves_only_its_words() {
        let html = r#"<p>См. <A href="Catalog.Товары/Help">товары</A> и <a href="https://example.org">сайт</a></p>"#;
        assert_eq!(super::help_text(html).trim(), "См. товары и сайт (https://example.org)");
    }
}
