//! Calls the agent's HTTP service.

use std::sync::Arc;
use std::time::{Duration, Instant};

use onegate_base::{Code, Problem, Result};
use onegate_infobase::Options;
use onegate_policy::ApprovedQuery;
use onegate_work::Refresh;
use parking_lot::Mutex;
use reqwest::{Certificate, Client, RequestBuilder, StatusCode, redirect};
use secrecy::ExposeSecret;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{OnceCell, Semaphore};

use super::{Endpoint, MAX_JSON_BYTES, faults, wire};
use crate::Error;

/// A new 1C session of a large configuration is slow to start.
const VERSION_TIMEOUT: Duration = Duration::from_secs(30);
const METADATA_TIMEOUT: Duration = Duration::from_secs(300);
/// 1C ends an idle session of the service after 20 s. One with outdated metadata is left alone for longer than that.
const SESSION_REST: Duration = Duration::from_secs(25);

/// Each request in flight takes a 1C session and maybe a licence, so there are two at most: one for metadata and one
/// for everything else. A long query then does not hold up the reading of metadata.
pub struct Agent {
    endpoint: Endpoint,
    client: OnceCell<Client>,
    metadata_lane: Arc<Semaphore>,
    data_lane: Arc<Semaphore>,
    connect_timeout: Duration,
    query_timeout: Duration,
    /// The last answer about the version, and when it was asked for.
    version: Mutex<Option<(Instant, wire::Version)>>,
    asking_version: Refresh<Problem>,
}

impl Agent {
    pub(crate) fn new(endpoint: Endpoint, options: &Options) -> Arc<Self> {
        Arc::new(Self {
            endpoint,
            client: OnceCell::new(),
            metadata_lane: Arc::new(Semaphore::new(1)),
            data_lane: Arc::new(Semaphore::new(1)),
            connect_timeout: options.connect_timeout,
            query_timeout: options.query_timeout,
            version: Mutex::default(),
            asking_version: Refresh::default(),
        })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Calls that wait share the first answer that is asked for after they came, or the failure that they waited for.
    pub async fn version(&self) -> Result<wire::Version> {
        let came = Instant::now();
        let holds = |(asked, version): &(Instant, wire::Version)| {
            *asked > came || (version.changed_dynamically && asked.elapsed() < SESSION_REST)
        };
        let renew = async {
            let last = self.version.lock().clone();
            if let Some((_, version)) = last.filter(holds) {
                return Ok(version);
            }
            let asked = Instant::now();
            let version: wire::Version =
                self.call(&self.metadata_lane, VERSION_TIMEOUT, "version", None::<&()>).await?;
            *self.version.lock() = Some((asked, version.clone()));
            Ok(version)
        };
        self.asking_version.run(renew).await
    }

    pub(super) async fn objects(&self) -> Result<wire::Listing> {
        self.call(&self.metadata_lane, METADATA_TIMEOUT, "objects", None::<&()>).await
    }

    pub(super) async fn describe(&self, objects: &[wire::Named]) -> Result<wire::Descriptions> {
        self.call(&self.metadata_lane, METADATA_TIMEOUT, "describe", Some(&wire::DescribeRequest { objects })).await
    }

    pub(super) async fn extension(&self, name: &str) -> Result<wire::ExtensionFile> {
        self.call(&self.metadata_lane, METADATA_TIMEOUT, "extension", Some(&wire::ExtensionRequest { name })).await
    }

    pub(super) async fn storage(&self) -> Result<wire::Storage> {
        self.call(&self.metadata_lane, METADATA_TIMEOUT, "storage", None::<&()>).await
    }

    pub async fn self_test(&self) -> Result<wire::SelfTest> {
        self.call(&self.metadata_lane, VERSION_TIMEOUT, "selftest", None::<&()>).await
    }

    /// 1C runs the text as it is, under its user's rights. `params` must be those that the query was approved for.
    pub async fn query(&self, query: &ApprovedQuery, params: &[wire::Parameter], limit: u64) -> Result<wire::Table> {
        let request = &wire::QueryRequest { text: query.text(), params, limit };
        self.call(&self.data_lane, self.query_timeout, "query", Some(request)).await
    }

    pub async fn events(&self, request: &wire::EventsRequest) -> Result<wire::Events> {
        self.call(&self.data_lane, self.query_timeout, "events", Some(request)).await
    }

    pub async fn store_proposal(&self, proposal: &wire::Proposal<'_>) -> Result<wire::Receipt> {
        self.call(&self.data_lane, self.query_timeout, "proposal", Some(proposal)).await
    }

    async fn call<T: DeserializeOwned + Send + 'static>(
        &self,
        lane: &Arc<Semaphore>,
        timeout: Duration,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T> {
        let request = self.request(path, body).await?.timeout(timeout.max(METADATA_TIMEOUT));
        let endpoint = self.endpoint.clone();
        let exchange = async {
            let turn = lane.clone().acquire_owned().await;
            // 1C cannot be told to stop, so the lane stays taken after the caller has left or timed out.
            tokio::spawn(async move {
                let (status, body) = fetch(&endpoint, request).await?;
                drop(turn);
                Ok((endpoint, status, body))
            })
            .await
        };
        let timed_out = |_| {
            let message = format!("the agent at {} did not answer within {} s", self.endpoint, timeout.as_secs());
            let hint = "1C may still be working on it, and the next call waits for that. Narrow the request, or raise \
                        query_timeout_seconds.";
            Problem::new(Code::Timeout, message, hint)
        };
        let stopped = |_| Problem::new(Code::BaseBusy, "the gateway is shutting down", "Try again shortly.");
        let fetched: Result<_> = tokio::time::timeout(timeout, exchange).await.map_err(timed_out)?.map_err(stopped)?;
        let (endpoint, status, body) = fetched?;
        tokio::task::spawn_blocking(move || read(&endpoint, status, &body)).await.map_err(stopped)?
    }

    async fn request(&self, path: &str, body: Option<&impl Serialize>) -> Result<RequestBuilder> {
        let client = self.client.get_or_try_init(|| async { self.build_client() }).await?;
        let url = format!("{}{path}", self.endpoint.url);
        let request = match body {
            Some(body) => client.post(url).json(body),
            None => client.get(url),
        };
        let password = self.endpoint.password.as_ref().map_or("", ExposeSecret::expose_secret);
        Ok(match &self.endpoint.user {
            Some(user) => request.basic_auth(user, Some(password)),
            None => request,
        })
    }

    /// Redirects are not followed: the gateway connects only to what its config names.
    fn build_client(&self) -> Result<Client> {
        let mut builder = Client::builder().redirect(redirect::Policy::none()).connect_timeout(self.connect_timeout);
        // A proxy cannot reach this machine's loopback, and would see the password.
        if self.endpoint.is_local() {
            builder = builder.no_proxy();
        }
        if let Some(path) = &self.endpoint.ca_file {
            let unusable = |cause: String| Error::unusable_file(path, cause);
            let pem = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
            let authorities = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
            builder =
                builder.tls_certs_only(authorities.ok_or_else(|| unusable("it holds no PEM certificate".into()))?);
        } else if self.endpoint.is_local() && !self.endpoint.is_encrypted() {
            builder = builder.tls_certs_only([]);
        }
        builder.build().map_err(|error| faults::of_transport(&self.endpoint, &error))
    }
}

async fn fetch(endpoint: &Endpoint, request: RequestBuilder) -> Result<(StatusCode, Vec<u8>)> {
    let failed = |error| faults::of_transport(endpoint, &error);
    let (mut response, mut body) = (request.send().await.map_err(failed)?, Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        if (body.len() + chunk.len()) as u64 > MAX_JSON_BYTES {
            return Err(Error::too_large("the agent's answer", MAX_JSON_BYTES, "Select fewer rows or columns.").into());
        }
        body.extend_from_slice(&chunk);
    }
    Ok((response.status(), body))
}

fn read<T: DeserializeOwned>(endpoint: &Endpoint, status: StatusCode, body: &[u8]) -> Result<T> {
    let body = body.strip_prefix(onegate_formats::BOM).unwrap_or(body).trim_ascii_start();
    if !status.is_success() || !body.starts_with(b"{") {
        return Err(faults::of_page(endpoint, status, body));
    }
    faults::parse(body, |cause| {
        let hint = "Install the agent that `onegate agent export` of this gateway writes, then run `onegate doctor`.";
        Problem::new(Code::BaseUnreadable, format!("the answer of {endpoint} is not the agent's: {cause}"), hint)
    })
}
