use onegate_base::{Problem, Result, nearest_names};
use onegate_metadata::Address;
use onegate_snapshots::LayerChoice;
use onegate_snapshots::indexes::{Document, DocumentSource, Indexes, Origin};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shared::{self, AnswerMeta};
use crate::access::Scope;
use crate::api::{Call, Method, Page, Paging};

/// The source that the configuration's own help pages make.
const HELP: &str = "help";
/// Passages are long, so a page of them is short.
const DEFAULT_LIMIT: usize = 8;
const MAX_NAMED_FILES: usize = 10;

pub struct DocsSearch;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    query: String,
    /// `help`, or one doc folder
    source: Option<String>,
    #[serde(default)]
    state: LayerChoice,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    page: Page<Item>,
    /// Each source that was searched.
    sources: Vec<SourceCount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files_not_read: Option<UnreadFiles>,
    #[serde(flatten)]
    meta: AnswerMeta,
}

#[derive(Serialize, JsonSchema)]
struct Item {
    source: String,
    /// The object whose help it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Address>,
    /// The file, below its folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    title: String,
    text: String,
    score: f32,
}

#[derive(Serialize, JsonSchema)]
struct SourceCount {
    source: String,
    documents: usize,
    matches: usize,
}

#[derive(Serialize, JsonSchema)]
struct UnreadFiles {
    total: usize,
    /// The first few, each with the reason.
    items: Vec<String>,
}

impl Method for DocsSearch {
    const NAME: &'static str = "docs.search";
    const DESCRIPTION: &'static str = "Finds passages in the configuration's help pages and the team's doc folders.";
    const SCOPE: Scope = Scope::Code;
    type Request = Request;
    type Answer = Answer;

    async fn run(call: &Call, request: Request) -> Result<Answer> {
        let (phrase, indexes) = (shared::phrase(&request.query)?, &call.base()?.indexes);
        if !matches!(request.state, LayerChoice::Working | LayerChoice::Active) {
            return Err(Problem::invalid("help is searched in one whole state", "Use state=working or state=active."));
        }
        let only = request.source.as_deref().map(|name| find_source(indexes, name)).transpose()?;
        let structure = shared::structure(call).await?;
        let library = indexes.library(&structure, request.state, only).await?;
        let found: Vec<_> = library.search(phrase).collect();
        let searched = source_names(indexes).filter(|name| request.source.as_deref().is_none_or(|only| only == *name));
        let count = |name: &str| SourceCount {
            source: name.to_owned(),
            documents: library.documents.iter().filter(|document| source_of(document) == name).count(),
            matches: found.iter().filter(|(document, ..)| source_of(document) == name).count(),
        };
        let sources = searched.map(count).collect();
        let unread = library.unread_files.iter().take(MAX_NAMED_FILES).map(|(path, cause)| format!("{path}: {cause}"));
        let files_not_read = Some(UnreadFiles { total: library.unread_files.len(), items: unread.collect() })
            .filter(|files| files.total > 0);
        let paging = Paging { limit: request.paging.limit.or(Some(DEFAULT_LIMIT)), ..request.paging };
        let meta = AnswerMeta::new(&structure.freshness).without_each(library.unread_help.clone());
        Ok(Answer { page: paging.page(call, found, item)?, sources, files_not_read, meta })
    }
}

fn source_names(indexes: &Indexes) -> impl Iterator<Item = &str> {
    [HELP].into_iter().chain(indexes.folder_names().filter(|name| *name != HELP))
}

fn find_source<'a>(indexes: &Indexes, name: &'a str) -> Result<DocumentSource<'a>> {
    match name {
        HELP => Ok(DocumentSource::Help),
        _ if indexes.folder_names().any(|folder| folder == name) => Ok(DocumentSource::Folder(name)),
        _ => {
            let hint = format!("The sources are: {}.", source_names(indexes).collect::<Vec<_>>().join(", "));
            Err(Problem::not_found(
                format!("there is no source `{name}`"),
                &nearest_names(name, source_names(indexes)),
                &hint,
            ))
        }
    }
}

fn source_of(document: &Document) -> &str {
    if let Origin::File { folder, .. } = &document.origin { folder } else { HELP }
}

fn item((document, text, score): (&Document, &str, f32)) -> Item {
    let (at, path) = match &document.origin {
        Origin::Help(at) => (Some(at.clone()), None),
        Origin::File { path, .. } => (None, Some(path.clone())),
    };
    Item {
        source: source_of(document).to_owned(),
        at,
        path,
        title: document.heading().to_owned(),
        text: text.to_owned(),
        score: shared::rounded(score),
    }
}
