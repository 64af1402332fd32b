//! `POST /v1/<method>` with a JSON object, and `GET` with a query string for methods that only read.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequest, Path, RawQuery, Request, State};
use axum::http::{StatusCode, Version, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use onegate_base::{Code, Problem, Result};

use super::response::Refusal;
use super::{exports, query_string};
use crate::api::{Door, Effect, Entry, MAX_BODY_BYTES, Params};
use crate::dispatch::{self, Visitor};
use crate::methods;
use crate::service::Service;

const BODY_TIMEOUT: Duration = Duration::from_secs(60);

type MethodName = Result<Path<String>, PathRejection>;

pub async fn post(
    State(service): State<Arc<Service>>,
    Extension(visitor): Extension<Visitor>,
    name: MethodName,
    request: Request,
) -> Result<Response, Refusal> {
    let (method, version) = (find(&service, &visitor, name)?, request.version());
    let reply = dispatch::call(&service, visitor, Door::rest(), method, read_params(method, request).await).await?;
    Ok(exports::whole_in(version, reply.into_response()).await?)
}

pub async fn get(
    State(service): State<Arc<Service>>,
    Extension(visitor): Extension<Visitor>,
    name: MethodName,
    RawQuery(query): RawQuery,
    version: Version,
) -> Result<Response, Refusal> {
    let method = find(&service, &visitor, name)?;
    if method.effect == Effect::Writes {
        let error = Problem::invalid(format!("{} changes something, which a GET may not", method.name), "Use POST.");
        let refused = dispatch::call(&service, visitor, Door::rest(), method, Err(error)).await.map_err(Refusal);
        return Ok((StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")], refused).into_response());
    }
    let params = query_string::parse(method, query.as_deref().unwrap_or_default());
    Ok(exports::whole_in(
        version,
        dispatch::call(&service, visitor, Door::rest(), method, params).await?.into_response(),
    )
    .await?)
}

fn find(service: &Service, visitor: &Visitor, name: MethodName) -> Result<&'static Entry> {
    methods::find(&name.map(|Path(name)| name).unwrap_or_default())
        .map_err(|error| dispatch::refuse(service, &visitor.caller.name, &visitor.arrival, Door::rest().name, error))
}

/// With a query string, the body of a method that takes a file is the file itself.
async fn read_params(method: &Entry, request: Request) -> Result<Params> {
    let Some(query) = request.uri().query().filter(|query| !query.is_empty()) else {
        return Params::from_json(&read_body(request).await?);
    };
    let parameter = method
        .upload
        .ok_or_else(|| Problem::invalid("a POST has a query string", "Put every parameter into the JSON body."))?;
    if request.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/")) {
        return Err(Problem::invalid("the body is a form", "Send the bare file: curl --data-binary @FILE."));
    }
    let mut params = query_string::parse(method, query)?;
    params.0.insert(parameter.to_owned(), BASE64_STANDARD.encode(read_body(request).await?).into());
    Ok(params)
}

pub(super) async fn read_body(request: Request) -> Result<Bytes> {
    match tokio::time::timeout(BODY_TIMEOUT, Bytes::from_request(request, &())).await {
        Ok(Ok(body)) => Ok(body),
        Ok(Err(rejection)) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => Err(Problem::new(
            Code::TooLarge,
            format!("the request is larger than {} MB", MAX_BODY_BYTES >> 20),
            "Send less at once; edit a routine instead of a whole module.",
        )),
        Ok(Err(rejection)) => Err(Problem::invalid(rejection.body_text(), "Send the request again.")),
        Err(_) => Err(Problem::invalid("the request's body did not arrive in time", "Send the request again.")),
    }
}
