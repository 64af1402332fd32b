//! The gateway, or its connection, dies at each step of a write. A proxy before the writing login makes the steps:
//! it holds back the n-th message, whichever way that goes.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use onegate_test_support::Launch;

use super::*;

#[derive(Default)]
struct Trap {
    /// How many more messages pass; `None` lets all pass.
    countdown: Option<usize>,
    /// A message may arrive in pieces, so a new one starts when the direction changes.
    to_server: bool,
    /// The two ends of the connection whose message is held back.
    caught: Option<[TcpStream; 2]>,
}

struct Proxy {
    url: String,
    trap: Arc<Mutex<Trap>>,
}

impl Proxy {
    fn before(url: &str) -> Self {
        let server = url.split_once('@').unwrap().1.split_once('/').unwrap().0.to_owned();
        let listener = TcpListener::bind(SocketAddr::from(([127, 0, 0, 1], 0))).unwrap();
        let proxy =
            Self { url: url.replace(&server, &listener.local_addr().unwrap().to_string()), trap: Arc::default() };
        let trap = proxy.trap.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(&server).unwrap();
                for (from, to, to_server) in [(&client, &server, true), (&server, &client, false)] {
                    let (ends, trap) = ([from, to].map(|end| end.try_clone().unwrap()), trap.clone());
                    std::thread::spawn(move || relay(ends, to_server, &trap));
                }
            }
        });
        proxy
    }

    /// Lets `step` messages pass, then runs `fault` and cuts the connection. False if the work ended before that.
    fn strike<T>(&self, step: usize, work: &mut T, has_ended: fn(&mut T) -> bool, fault: fn(&mut T)) -> bool {
        while !has_ended(work) {
            if let Some(ends) = self.trap.lock().unwrap().caught.take() {
                fault(work);
                ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
                return true;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        assert!(step > 20, "a write has more steps than {step}");
        false
    }

    fn arm(&self, step: usize) {
        *self.trap.lock().unwrap() = Trap { countdown: Some(step), ..Trap::default() };
    }

    fn launch(&self, base: &PostgresBase) -> Launch {
        crate::onegate().base(base.reader_url()).args(["--test-base", "--designer-closed", "--writer", &self.url])
    }
}

fn relay([mut from, mut to]: [TcpStream; 2], to_server: bool, trap: &Mutex<Trap>) {
    let mut buffer = vec![0; 1 << 16];
    to.set_nodelay(true).ok();
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let mut trap = trap.lock().unwrap();
        if std::mem::replace(&mut trap.to_server, to_server) != to_server
            && let Some(left) = trap.countdown
        {
            trap.countdown = left.checked_sub(1);
            if left == 0 {
                trap.caught = Some([from, to]);
                return;
            }
        }
        drop(trap);
        to.write_all(&buffer[..length]).ok();
    }
    to.shutdown(Shutdown::Both).ok();
}

/// One edit of both saved tables, with a text that no other step has.
fn edit(step: usize) -> (Value, String) {
    let code = format!("// шаг {step}\n");
    (json!({ "edits": [{ "at": STOCK, "code": code }, { "at": DISCOUNTS, "code": code }] }), code)
}

/// Checks that the stage is whole or absent, and that the journal says the same. Gives which.
fn has_landed(base: &PostgresBase, code: &str, journal: &Value, entries_before: &Value) -> bool {
    let landed = working(base, STOCK) == code;
    let newest = &journal["items"][0]["fate"];
    if landed {
        assert_eq!((working(base, DISCOUNTS).as_str(), staged(base)[0].len(), newest), (code, 5, &json!("saved")));
        assert_ne!(journal["total"], *entries_before);
    } else {
        assert_eq!(staged(base), [Files::new(), Files::new()], "{code}");
        assert!(journal["total"] == *entries_before || newest == "not_written", "{code}: {journal}");
    }
    landed
}

#[test]
fn a_killed_gateway_leaves_a_whole_stage_or_none() {
    let base = PostgresBase::demo();
    let proxy = Proxy::before(&base.writer_url());
    let launch = proxy.launch(&base);
    let observer = launch.serve();
    let (mut entries, mut fates) = (json!(0), Vec::new());
    for step in 0.. {
        base.discard_saved();
        let (request, code) = edit(step);
        proxy.arm(step);
        let mut gateway =
            launch.command("call").args(["code.write", &request.to_string()]).stdout(Stdio::null()).spawn().unwrap();
        let was_killed =
            proxy.strike(step, &mut gateway, |it| it.try_wait().unwrap().is_some(), |it| it.kill().unwrap());
        gateway.wait().unwrap();
        let journal = observer.call("changes.journal", json!({ "limit": 1 }));
        let landed = has_landed(&base, &code, &journal, &entries);
        if !was_killed {
            assert!(landed);
            break;
        }
        if journal["total"] != entries {
            // A restarted gateway writes again, and what it then decides of the dead one's edit is the same.
            let dead = &journal["items"][0];
            let again = json!({ "at": FORM, "create": true, "routine_text": "Процедура Снова()\nКонецПроцедуры" });
            assert!(launch.call("code.write", again).status.success());
            assert_eq!(fate(&observer, &dead["edit_id"]), dead["fate"]);
            fates.push(dead["fate"].clone());
            entries = observer.call("changes.journal", json!({}))["total"].take();
        }
    }
    // The two narrowest windows were hit: the entry is stored but COMMIT is not sent, and its answer is not heard.
    assert_eq!(fates[..2], ["not_written", "saved"]);
}

#[test]
fn a_cut_connection_leaves_a_whole_stage_or_none_and_the_answer_says_which() {
    let base = PostgresBase::demo();
    let proxy = Proxy::before(&base.writer_url());
    let gateway = proxy.launch(&base).serve();
    let (mut entries, mut landed_despite_a_cut) = (json!(0), false);
    for step in 0.. {
        base.discard_saved();
        let (request, code) = edit(step);
        proxy.arm(step);
        let (was_cut, (status, answer)) = std::thread::scope(|scope| {
            let mut call = scope.spawn(|| gateway.raw("code.write", request));
            (proxy.strike(step, &mut call, |call| call.is_finished(), |_| ()), call.join().unwrap())
        });
        let journal = gateway.call("changes.journal", json!({ "limit": 1 }));
        let landed = has_landed(&base, &code, &journal, &entries);
        assert_eq!(status == 200, landed, "step {step}: {answer}");
        if !was_cut {
            break;
        }
        landed_despite_a_cut |= landed;
        entries = journal["total"].clone();
    }
    assert!(landed_despite_a_cut);
}
