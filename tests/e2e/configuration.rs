//! `onegate.toml`, the default token, and starting with bases that do not work.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use onegate_test_support::PostgresBase;
use serde_json::json;

use crate::onegate;

fn refusal_to_start(toml: &str) -> String {
    let output = onegate().config(toml).command("serve").args(["--listen", "0.0.0.0:0"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn several_bases_are_served_and_a_broken_one_spoils_no_other() {
    let base = PostgresBase::demo();
    let toml = format!(
        "\u{feff}[bases.trade]\r\nsource = '{}'\r\n[bases.\"Зарплата\"]\r\nsource = 'gone.1CD'\r\n",
        base.reader_url()
    );
    let gateway = onegate().config(&toml).serve();
    let bases = gateway.call("base.status", json!({}))["bases"].take();
    assert_eq!((&bases[0]["configuration"], &bases[0]["production"]), (&json!("ТорговаяКомпания"), &json!(true)));
    assert_eq!(bases[0]["unapplied_changes"]["modules"], 1);
    assert_eq!(bases[1]["error"]["code"], "base_unreachable");

    gateway.call("metadata.list", json!({ "base": "Trade" }));
    gateway.refusal("metadata.list", json!({ "base": "зарплата" }), "base_unreachable");
    gateway.refusal("metadata.list", json!({}), "invalid_request");
    assert_eq!(gateway.refusal("metadata.list", json!({ "base": "trde" }), "not_found")["nearest"], json!(["trade"]));
}

#[test]
fn a_bad_config_is_refused_with_its_line_and_without_its_password() {
    for (toml, said) in [
        ("[bases.a]\nsource = 'a.1CD'\npassword = 'hunter2'", "line 3"),
        ("[bases.a]\nsource = 'postgres://reader:hunter2@127.0.0.1/a'", "env:NAME"),
        ("[bases.a]\nsource = \"postgres://reader:hunter2@127.0.0.1/a", "line 2"),
        ("[bases.a]\nsource = \"C:\\Bases\\Trade\"", "single quotes"),
        ("[bases.a]\nsource = 'a.1CD'\ntest-base = true", "test_base"),
        ("[bases.a]\nsource =\u{a0}'a.1CD'", "no-break space"),
        ("", "names no base"),
        ("[bases.a]\nsource = 'a.1CD'", "plain HTTP"),
    ] {
        let message = refusal_to_start(toml);
        assert!(message.contains(said) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn the_first_start_makes_a_private_token_and_prints_only_where_it_is() {
    let launch = onegate();
    let mut demo = launch.command("demo");
    let mut server = demo
        .args(["--listen", "127.0.0.1:0"])
        .env_remove("ONEGATE_TOKEN")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let printed: Vec<String> = lines.take_while(|line| line != "Try:").collect();
    let file = launch.state_dir().join("token");
    let token = std::fs::read_to_string(&file).unwrap();
    let url = printed[0].split(' ').find(|word| word.starts_with("http")).unwrap().trim_end_matches(':');
    let answer = reqwest::blocking::Client::new().get(format!("{url}/v1/base.status")).bearer_auth(&token).send();
    server.kill().unwrap();
    server.wait().unwrap();

    assert_eq!(answer.unwrap().status(), 200);
    let printed = printed.join("\n");
    assert!(printed.contains("Bearer ${ONEGATE_MCP_TOKEN}") && !printed.contains(&token), "{printed}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
}
