//! Timing, and the table of figures against their targets.

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use onegate_test_support::{Gateway, Launch};

pub fn onegate() -> Launch {
    Launch::new(env!("CARGO_BIN_EXE_onegate"))
}

/// `ONEGATE_BENCH_SHARE=100` generates a hundredth of each base, to try a change to the benchmark itself.
pub fn scaled(full: usize) -> usize {
    full / std::env::var("ONEGATE_BENCH_SHARE").map_or(1, |share| share.parse().unwrap())
}

pub fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let result = work();
    let elapsed = start.elapsed();
    drop(result);
    elapsed.as_secs_f64() * 1e3
}

pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut figures = Vec::from_iter(figures);
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// The median of `runs`, in milliseconds.
pub fn timed<T>(runs: usize, mut work: impl FnMut() -> T) -> f64 {
    median((0..runs).map(|_| milliseconds(&mut work)))
}

/// The median time of ripgrep over the modules in `folder`, in milliseconds. The first pass warms the page cache.
pub fn ripgrep(folder: &Path, phrases: &[&str]) -> f64 {
    let scan = |phrase: &&str| {
        let mut command = Command::new("rg");
        command.args(["-niF", "--no-ignore", "-g", "*.bsl", phrase]).arg(folder).stdout(Stdio::null());
        milliseconds(|| assert!(matches!(command.status().expect("ripgrep is installed").code(), Some(0 | 1))))
    };
    scan(&phrases[0]);
    median(phrases.iter().map(scan))
}

/// The gateway must log at the level `debug`.
pub fn wait_for_indexes(gateway: &Gateway) {
    let start = Instant::now();
    while !gateway.log().contains("the indexes are built") {
        assert!(start.elapsed().as_secs() < 600, "the indexes are never built");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub fn peak_megabytes(gateway: &Gateway) -> f64 {
    gateway.peak_megabytes().expect("the benchmarks run on Linux")
}

/// Without the mapped files, which all processes share and the system may drop.
pub fn own_megabytes(gateway: &Gateway) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", gateway.process_id())).unwrap();
    let kibibytes = status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap();
    kibibytes.parse::<f64>().unwrap() * 1024.0 / 1e6
}

#[derive(Default)]
pub struct Report {
    missed: Vec<String>,
}

impl Report {
    pub fn section(&self, title: &str) {
        println!("\n== {title}");
    }

    /// A figure with no target.
    pub fn note(&self, what: &str, figure: f64) {
        println!("{what:<70} {figure:>10.3}");
    }

    pub fn at_most(&mut self, what: &str, figure: f64, target: f64) {
        self.hold(what, figure, &format!("at most {target}"), figure <= target);
    }

    pub fn at_least(&mut self, what: &str, figure: f64, target: f64) {
        self.hold(what, figure, &format!("at least {target}"), figure >= target);
    }

    fn hold(&mut self, what: &str, figure: f64, target: &str, met: bool) {
        println!("{what:<70} {figure:>10.3}   {target}{}", if met { "" } else { "   MISSED" });
        self.missed.extend((!met).then(|| what.to_owned()));
    }

    pub fn verdict(self) -> ExitCode {
        if self.missed.is_empty() {
            return ExitCode::SUCCESS;
        }
        eprintln!("\nmissed: {}", self.missed.join("; "));
        ExitCode::FAILURE
    }
}
