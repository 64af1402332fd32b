//! The OpenAPI description of the REST door.

use onegate_base::Problem;
use serde_json::{Map, Value, json};

use super::query_string;
use crate::api::{Effect, Entry};
use crate::methods;

pub fn document() -> Value {
    let mut schemas = Map::new();
    let paths: Map<_, _> = methods::all()
        .map(|method| {
            schemas.extend(answer_schemas(method));
            (format!("/v1/{}", method.name), path_item(method))
        })
        .collect();
    let settings = schemars::generate::SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let error = settings.into_generator().into_root_schema_for::<Problem>();
    schemas
        .insert("Error".into(), json!({ "type": "object", "required": ["error"], "properties": { "error": error } }));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "onegate", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION") },
        "security": [{ "bearer": [] }],
        "paths": paths,
        "components": { "securitySchemes": { "bearer": { "type": "http", "scheme": "bearer" } }, "schemas": schemas },
    })
}

/// A method's answer, and the recursive types inside it, which cannot be inlined.
fn answer_schemas(method: &Entry) -> Vec<(String, Value)> {
    let mut answer = method.answer_schema();
    let mut relocate = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        if let Some(Value::String(target)) = schema.get_mut("$ref") {
            *target = target.replacen("#", &format!("#/components/schemas/{}", method.name), 1).replace("/$defs/", ".");
        }
    });
    schemars::transform::Transform::transform(&mut relocate, &mut answer);
    let nested = answer.remove("$defs").and_then(|nested| nested.as_object().cloned()).unwrap_or_default();
    let nested = nested.into_iter().map(|(name, schema)| (format!("{}.{name}", method.name), schema));
    nested.chain([(method.name.to_owned(), answer.to_value())]).collect()
}

fn path_item(method: &Entry) -> Value {
    let id = method.name.replace('.', "_");
    let mut post = operation(method, &id);
    post["requestBody"] = json!({ "content": { "application/json": { "schema": method.request_schema() } } });
    if let Some(upload) = method.upload {
        post["requestBody"]["content"]["application/octet-stream"] = json!({});
        let beside = method.parameters().filter(|(name, _)| *name != upload);
        post["parameters"] = beside.map(|(name, schema)| query_parameter(method, name, schema)).collect();
    }
    if method.effect == Effect::Writes {
        return json!({ "post": post });
    }
    let mut get = operation(method, &format!("get_{id}"));
    get["parameters"] = method.parameters().map(|(name, schema)| query_parameter(method, name, schema)).collect();
    json!({ "post": post, "get": get })
}

fn operation(method: &Entry, id: &str) -> Value {
    let body =
        |name: &str| json!({ "application/json": { "schema": { "$ref": format!("#/components/schemas/{name}") } } });
    json!({
        "operationId": id,
        "description": method.description,
        "responses": {
            "200": { "description": "The answer", "content": body(method.name) },
            "default": { "description": "The cause, and the next step", "content": body("Error") },
        },
    })
}

fn query_parameter(method: &Entry, name: &str, schema: &Value) -> Value {
    let mut parameter = json!({ "name": name, "in": "query", "required": method.requires(name) });
    if query_string::types(schema).any(|name| matches!(name, "array" | "object")) {
        parameter["content"] = json!({ "application/json": { "schema": schema } });
    } else {
        parameter["schema"] = schema.clone();
    }
    parameter
}
