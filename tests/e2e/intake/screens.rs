use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{INTAKE, configured, file, links};
use crate::onegate;

/// Drawn for these tests, after the platform's dialogs.
const ERROR: &[u8] = include_bytes!("files/error.png");
const FORM: &[u8] = include_bytes!("files/form.jpg");
const KEY: &str = "sk-test-0123456789";

/// A Chat Completions server that gives these replies in turn, and hands over each request's head and body.
fn model(replies: Vec<(&'static str, Value)>) -> (String, Receiver<(String, Value)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1/", listener.local_addr().unwrap());
    let (requests, received) = channel();
    std::thread::spawn(move || {
        for ((status, reply), stream) in replies.into_iter().zip(listener.incoming()) {
            let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while !head.ends_with("\r\n\r\n") {
                assert!(stream.read_line(&mut head).unwrap() > 0);
            }
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            requests.send((head, serde_json::from_slice(&body).unwrap())).ok();
            write!(stream.get_mut(), "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{reply}").unwrap();
        }
    });
    (format!("[intake.vision]\nurl = '{url}'\nmodel = 'seer'\nkey_env = 'SEER_KEY'"), received)
}

fn completion(message: Value, finish_reason: &str) -> (&'static str, Value) {
    let choice = json!({ "index": 0, "message": message, "finish_reason": finish_reason });
    ("200 OK", json!({ "id": "chatcmpl-1", "object": "chat.completion", "model": "seer", "choices": [choice] }))
}

fn seeing(description: Value) -> (&'static str, Value) {
    completion(
        json!({ "role": "assistant", "content": format!("```json\n{description}\n```"), "refusal": null }),
        "stop",
    )
}

#[test]
fn a_small_document_does_not_wait_for_pictures() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = format!("[intake.vision]\nurl = 'http://{}/v1'\nmodel = 'seer'", silent.local_addr().unwrap());
    let gateway = configured(&config).serve();
    std::thread::scope(|scope| {
        let pictures = [(); 2].map(|()| scope.spawn(|| gateway.raw(INTAKE, file("form.jpg", FORM))));
        let _waiting = [(); 2].map(|()| silent.accept().unwrap());
        assert_eq!(gateway.call(INTAKE, file("prices.csv", super::PRICES))["total"], 1);
        assert!(pictures.iter().all(|picture| !picture.is_finished()));
    });
}

#[test]
fn a_vision_model_describes_a_form_and_an_error() {
    let form = json!({
        "title": "Реализация товаров 000012 от 05.03.2026",
        "fields": [{ "label": "Номер", "value": 12 }, { "label": "Контрагснт", "value": null }, { "label": "Водитель" }],
        "tables": [{ "columns": ["N", "Товар", "Кол-во"] }],
        "commands": ["Провести и закрыть", "Заполнить цены"],
        "error_text": null,
    });
    let error = json!({ "error_text": "Деление на 0\n{ОбщийМодуль.Заласы.Модуль(67)}:" });
    let (config, requests) = model(vec![seeing(form), seeing(error)]);
    let gateway = configured(&config).env("SEER_KEY", KEY).serve();

    let answer = gateway.call(INTAKE, file("form.jpg", FORM));
    assert!(answer["read_by"].as_str().unwrap().starts_with("vision model seer"));
    let at = "Document.РеализацияТоваров.Form.ФормаДокумента";
    assert_eq!(answer["forms"][0]["at"], format!("main:{at}"));
    assert_eq!((links(&answer).len(), &answer["unmatched"]), (5, &json!(["Водитель"])), "{answer}");
    assert!(links(&answer).contains(&format!("Контрагснт={at}.Item.Контрагент")));
    for link in answer["links"].as_array().unwrap() {
        gateway.call("metadata.view", json!({ "at": link["at"] }));
    }
    let (head, request) = requests.recv().unwrap();
    assert!(head.starts_with("POST /v1/chat/completions ") && head.contains(&format!("Bearer {KEY}")), "{head}");
    let image = format!("data:image/jpeg;base64,{}", file("", FORM)["content_base64"].as_str().unwrap());
    assert_eq!(
        (&request["model"], &request["messages"][0]["content"][1]["image_url"]["url"]),
        (&json!("seer"), &json!(image))
    );

    let frame = &gateway.call(INTAKE, file("error.png", ERROR))["items"][0];
    assert_eq!(frame["at"], "main:CommonModule.Запасы.Method.Себестоимость");
}

#[test]
fn a_models_failures_are_named_and_never_show_the_key() {
    let failure = |status, code: &str, message: &str| {
        (
            status,
            json!({ "error": { "message": message, "type": "invalid_request_error", "param": null, "code": code } }),
        )
    };
    let cases = [
        (
            failure("401 Unauthorized", "invalid_api_key", "Incorrect API key provided: sk-test-01***89"),
            "unsupported",
            "refused the key",
        ),
        (failure("404 Not Found", "model_not_found", &format!("No model for {KEY}")), "unsupported", "No model"),
        (
            failure("429 Too Many Requests\r\nretry-after: 7", "rate_limit_exceeded", "Slow"),
            "too_many_calls",
            "_seconds\":7",
        ),
        (failure("429 Too Many Requests", "insufficient_quota", "Out of quota"), "unsupported", "Out of quota"),
        (("307 Temporary Redirect\r\nlocation: /elsewhere", json!({})), "unsupported", "307"),
        (("200 OK", json!({ "choices": [] })), "unsupported", "not a chat completion"),
        (completion(json!({ "content": null, "refusal": "I cannot" }), "stop"), "unsupported", "declined"),
        (completion(json!({ "content": "{\"title\": \"А" }), "length"), "unsupported", "did not finish"),
        (completion(json!({ "content": "A cat." }), "stop"), "unsupported", "A cat."),
        (completion(json!({ "content": "a".repeat(1 << 20) }), "stop"), "unsupported", "over 1 MB"),
    ];
    let (config, _) = model(cases.iter().map(|(reply, ..)| reply.clone()).collect());
    let gateway = configured(&config).env("SEER_KEY", KEY).serve();
    for (_, code, cause) in cases {
        let refusal = gateway.refusal(INTAKE, file("error.png", ERROR), code).to_string();
        assert!(refusal.contains(cause) && !refusal.contains("sk-test"), "{refusal}");
    }
    assert!(!gateway.log().contains("sk-test"));
}

#[test]
fn with_no_reader_the_error_and_the_doctor_say_what_to_install() {
    let launch = onegate().demo().env("PATH", "");
    let gateway = launch.serve();
    assert!(gateway.refusal(INTAKE, file("error.png", ERROR), "unsupported").to_string().contains("tesseract-ocr-rus"));
    let doctor = launch.command("doctor").output().unwrap();
    assert!(doctor.status.success() && String::from_utf8_lossy(&doctor.stdout).contains("off   screenshots"));

    let mut huge = FORM.to_vec();
    let frame = huge.windows(2).position(|marker| marker == b"\xFF\xC0").unwrap();
    huge[frame + 5..frame + 9].fill(0x20);
    gateway.refusal(INTAKE, file("huge.jpg", huge), "too_large");
    gateway.refusal(INTAKE, file("cut.png", &ERROR[..20]), "invalid_request");
}

#[test]
#[ignore = "needs Tesseract: tests/full/ocr runs it"]
fn an_error_screenshot_leads_to_the_failing_line() {
    let answer = onegate().demo().serve().call(INTAKE, file("error.png", ERROR));
    assert!(answer["read_by"].as_str().unwrap().starts_with("Tesseract"));
    assert!(answer["message"].as_str().unwrap().contains("Деление на"), "{answer}");
    let places: Vec<_> =
        answer["items"].as_array().unwrap().iter().map(|frame| json!([frame["at"], frame["line"]])).collect();
    let expected = [
        json!(["main:CommonModule.Запасы.Method.Себестоимость", 67]),
        json!(["main:Document.РеализацияТоваров.Module.Object.Method.ОбработкаПроведения", 51]),
    ];
    assert_eq!(places, expected, "{answer}");
}

#[test]
#[ignore = "needs Tesseract: tests/full/ocr runs it"]
fn a_screenshot_of_a_form_finds_the_form() {
    let answer = onegate().demo().serve().call(INTAKE, file("form.jpg", FORM));
    assert_eq!(answer["forms"][0]["at"], "main:Document.РеализацияТоваров.Form.ФормаДокумента", "{answer}");
    let (screen, has) =
        (&answer["screen"], |list: &Value, item: Value| list.as_array().is_some_and(|list| list.contains(&item)));
    assert!(has(&screen["fields"], json!({ "label": "Склад", "value": "Основной склад" })), "{answer}");
    assert!(has(&screen["tables"][0]["columns"], json!("Количество")), "{answer}");
    assert!(
        has(&screen["commands"], json!("Заполнить цены")) && has(&answer["unmatched"], json!("Водитель")),
        "{answer}"
    );
}
