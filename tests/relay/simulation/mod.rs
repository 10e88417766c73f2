//! The real engines, control object and placement protocol, in a world of make-believe that fails as often as it can.
//!
//! `HISTORIES=n` runs more histories, and `FIRST_HISTORY=seed HISTORIES=1 TRACE=1` tells the story of one.

macro_rules! trace {
    ($judge:expr, $($message:tt)+) => {
        if *$crate::simulation::IS_TRACED {
            println!("{:>8} {}", $judge.clock.now() - $crate::NOW, format_args!($($message)+));
        }
    };
}

pub mod clock;
mod control;
mod courier;
pub mod disk;
mod history;
mod judge;
mod network;
pub mod object;
mod operator;
pub mod origin;
mod other_tables;
pub mod sender;
mod shard;
mod tables;
pub mod world;

use std::sync::LazyLock;

use judge::Happenings;
use wasm_bindgen_test::wasm_bindgen_test;

static IS_TRACED: LazyLock<bool> = LazyLock::new(|| std::env::var("TRACE").is_ok());

const NATIVE_HISTORIES: u64 = 32;
const HISTORIES: u64 = if cfg!(target_family = "wasm") { 8 } else { NATIVE_HISTORIES };

/// How often each must happen in `NATIVE_HISTORIES`, or they have become too tame to prove much.
const LEAST_HAPPENINGS: &[(&str, usize)] = &[
    ("acknowledged", 500),
    ("duplicate", 200),
    ("refused as full", 10),
    ("refused as unavailable", 50),
    ("deposit sent back", 100),
    ("group of deposits", 50),
    ("redeploy", 30),
    ("layout retired", 15),
    ("expired", 2500),
    ("taken", 5000),
    ("failure", 1000),
    ("time-out", 500),
    ("pause", 100),
    ("gone", 10),
    ("probe", 500),
    ("out of attempts", 300),
    ("stale mark", 500),
    ("single replay", 50),
    ("bulk replay", 400),
    ("forced attempt", 100),
    ("taken back", 30),
    ("cancelled", 300),
    ("erased", 100),
    ("withdrawn in flight", 10),
    ("count with failures", 15),
    ("endpoint changed", 100),
    ("endpoint deleted", 10),
    ("endpoint switched on", 7),
    ("start under a rate", 100),
    ("start under a shared rate", 2000),
    ("shards at their shared concurrency", 40),
    ("trip", 300),
    ("courier refused", 5),
    ("courier fell silent", 5),
    ("courier cut off", 5),
    ("courier failed", 5),
    ("message lost", 500),
    ("message delayed", 500),
    ("object cut off", 5),
    ("shard crashed", 40),
    ("control crashed", 10),
    ("crash with attempts in flight", 15),
    ("alarm dropped", 3),
    ("statement failed", 70),
    ("rollback", 30),
    ("write refused at the cap", 5),
    ("run failed", 20),
    ("long run in one instant", 2),
];

/// Says which history a panic came from.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("To see this history: FIRST_HISTORY={} HISTORIES=1 TRACE=1", self.0);
        }
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn whatever_fails_every_promise_is_kept() {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let (first, count) = (setting("FIRST_HISTORY").unwrap_or(0), setting("HISTORIES").unwrap_or(HISTORIES));
    let mut happenings = Happenings::new();
    for seed in (first..first + count).map(Seed) {
        for (happening, times) in history::live(seed.0) {
            *happenings.entry(happening).or_default() += times;
        }
    }
    println!("{happenings:#?}");
    if count >= NATIVE_HISTORIES {
        for &(happening, least) in LEAST_HAPPENINGS {
            let times = happenings.get(happening).copied().unwrap_or(0);
            assert!(times >= least, "too tame: \"{happening}\" happened {times} times");
        }
    }
}
