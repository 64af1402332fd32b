//! The one path that every call takes: rights, limits, the method, and its record.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use onegate_base::{Code, Problem, Result};
use onegate_snapshots::LayerChoice;
use serde::Deserialize;

use crate::access::{Caller, Turn};
use crate::api::{Call, Door, Entry, OF_SEVERAL_BASES, Params, Reply};
use crate::base::DEFAULT_COMPUTE_TIMEOUT;
use crate::observe::{Arrival, Trace, subject_of};
use crate::service::Service;

/// A known caller, and how the request came.
#[derive(Clone)]
pub struct Visitor {
    pub caller: Arc<Caller>,
    pub arrival: Arrival,
}

/// Runs one call; `params` may be what kept the door from reading them. Dropping the future cancels the call.
pub async fn call(
    service: &Arc<Service>,
    visitor: Visitor,
    door: Door,
    method: &'static Entry,
    params: Result<Params>,
) -> Result<Reply> {
    let call = open(service, visitor, door, method);
    let trace = call.trace.clone();
    let work = async move |call: Call, params| call.budget.fit(method.run(&call, params).await?, method.effect).await;
    let (reply, turn) = run(call, method, params, work).await.inspect_err(|error| trace.end(Some(error)))?;
    Ok(match reply {
        Reply::Json(_) => {
            trace.end(None);
            reply
        }
        Reply::Stream { content_type, caveats, mut chunks } => {
            // An export keeps its turn, and its record stays open, until its last chunk.
            let traced = futures_util::stream::poll_fn(move |context| {
                let _held = &turn;
                let next = std::task::ready!(chunks.poll_next_unpin(context));
                if !matches!(next, Some(Ok(_))) {
                    trace.end(next.as_ref().and_then(|chunk| chunk.as_ref().err()));
                }
                next.into()
            });
            Reply::Stream { content_type, caveats, chunks: traced.boxed() }
        }
    })
}

/// Runs `work` as a call of `method` on `base`, for a door whose requests and answers are not JSON.
pub async fn perform<T: Send + 'static, F: Future<Output = Result<T>> + Send>(
    service: &Arc<Service>,
    visitor: Visitor,
    door: Door,
    method: &'static Entry,
    base: &str,
    work: impl FnOnce(Call) -> F + Send + 'static,
) -> Result<T> {
    let call = open(service, visitor, door, method);
    let (trace, params) = (call.trace.clone(), Params([("base".to_owned(), base.into())].into_iter().collect()));
    let done = run(call, method, Ok(params), |call, _| work(call)).await;
    trace.end(done.as_ref().err());
    done.map(|(answer, _)| answer)
}

fn open(service: &Arc<Service>, visitor: Visitor, door: Door, method: &Entry) -> Call {
    let Visitor { caller, arrival } = visitor;
    let Door { name, audience, budget, files, is_only_client, jobs, progress } = door;
    let trace = Arc::new(Trace::start(&service.observers, &arrival, &caller.name, name, method.name));
    Call {
        service: service.clone(),
        gateway: service.gateway(),
        caller,
        trace,
        audience,
        budget,
        files,
        is_only_client,
        jobs,
        progress,
        limit: method.limit(DEFAULT_COMPUTE_TIMEOUT),
        base_name: None,
    }
}

/// Records a request for a method that does not exist, and hands the error back.
pub fn refuse(service: &Service, caller: &str, arrival: &Arrival, door: &str, error: Problem) -> Problem {
    let trace = Trace::start(&service.observers, arrival, caller, door, "");
    trace.subject(&error.message);
    trace.end(Some(&error));
    error
}

async fn run<T: Send + 'static, F: Future<Output = Result<T>> + Send>(
    mut call: Call,
    method: &'static Entry,
    params: Result<Params>,
    work: impl FnOnce(Call, Params) -> F + Send + 'static,
) -> Result<(T, Turn)> {
    let params = params.and_then(|params| params.checked(method)).and_then(|mut params| {
        call.base_name = params.take("base")?;
        Ok(params)
    });
    describe(&call, method, params.as_ref().ok());
    if let Some(binding) = call.caller.rights.binding().filter(|_| !method.takes_bound_callers) {
        return Err(binding.refusal(method.name).into());
    }
    if method.needs_scope && !call.caller.may(method.scope) {
        let message = format!("{} needs the scope {}", method.name, method.scope);
        let hint = format!(
            "`{}` has: {}. Ask the operator for a token with more.",
            call.caller.name,
            call.caller.rights.scope_names()
        );
        return Err(Problem::new(Code::Forbidden, message, hint));
    }
    let params = params?;
    call.service.observers.audit.require_room()?;
    refuse_absent_layer(&call, &params)?;
    let turn = call.service.limiter.admit(&call.caller, method.scope).await?;
    if let Some(timeout) = compute_timeout(&call, &params) {
        call.limit = method.limit(timeout);
    }
    // The turn goes with the work, so it is free only once the work has really stopped.
    onegate_work::spawn(call.limit, async move { Ok((work(call, params).await?, turn)) }).await?
}

/// That of the call's base, or the longer of the two that it compares.
fn compute_timeout(call: &Call, params: &Params) -> Option<Duration> {
    let named =
        OF_SEVERAL_BASES.map(|key| params.0.get(key).and_then(|name| name.as_str()).or(call.base_name.as_deref()));
    let bases = named.into_iter().filter_map(|name| call.gateway.base(name, &call.caller.rights).ok());
    bases.map(|base| base.compute_timeout()).max()
}

fn describe(call: &Call, method: &Entry, params: Option<&Params>) {
    let named = call.base_name.as_deref().and_then(|name| call.gateway.bases().iter().find(|base| base.is_named(name)));
    if let Some(base) = named.or_else(|| call.base().ok()) {
        call.trace.base(&base.name);
    }
    if let Some(params) = params {
        call.trace.subject(&subject_of(method.name, &params.0));
    }
}

/// An empty answer about a saved layer would say that nothing is saved, which a dump cannot know.
fn refuse_absent_layer(call: &Call, params: &Params) -> Result<()> {
    let Some(Ok(LayerChoice::Save | LayerChoice::Both)) = params.0.get("state").map(LayerChoice::deserialize) else {
        return Ok(());
    };
    let source = &call.base()?.source;
    if source.has_saved_layer() {
        return Ok(());
    }
    let hint = "Leave `state` out. changes.compare with `left` and `right` compares two bases.";
    Err(Problem::unsupported(format!("this {} has no saved layer", source.kind()), hint))
}
