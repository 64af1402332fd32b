use onegate_base::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::platform::has_platform;
use crate::access::Scope;
use crate::api::jobs::{self, Receipt, Wait};
use crate::api::{Call, Effect, Method};
use crate::base::Base;
use crate::gateway::Gateway;

const RESULT_WAIT_SECONDS: u64 = 20;

pub struct JobGet;
pub struct JobResult;
pub struct JobCancel;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    job_id: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ResultRequest {
    job_id: String,
    /// Seconds
    wait: Option<u64>,
}

impl Method for JobGet {
    const NAME: &'static str = "job.get";
    const DESCRIPTION: &'static str = "A job's status and progress.";
    const SCOPE: Scope = Scope::Code;
    type Request = Request;
    type Answer = Receipt;

    /// A check is followed with job.result alone.
    fn is_offered(_: &Gateway, base: &Base) -> bool {
        has_platform(base)
    }

    async fn run(call: &Call, request: Request) -> Result<Receipt> {
        jobs::follow(call, &request.job_id, Wait::of(0)?).await.map(Receipt::without_result)
    }
}

impl Method for JobResult {
    const NAME: &'static str = "job.result";
    const DESCRIPTION: &'static str = "Waits for a job's result.";
    const SCOPE: Scope = Scope::Code;
    type Request = ResultRequest;
    type Answer = Receipt;

    async fn run(call: &Call, request: ResultRequest) -> Result<Receipt> {
        jobs::follow(call, &request.job_id, Wait::of(request.wait.unwrap_or(RESULT_WAIT_SECONDS))?).await?.or_failure()
    }
}

impl Method for JobCancel {
    const NAME: &'static str = "job.cancel";
    const DESCRIPTION: &'static str = "Stops a job.";
    const SCOPE: Scope = Scope::Code;
    const EFFECT: Effect = Effect::Writes;
    type Request = Request;
    type Answer = Receipt;

    async fn run(call: &Call, request: Request) -> Result<Receipt> {
        jobs::cancel(call, &request.job_id).await.map(Receipt::without_result)
    }
}
