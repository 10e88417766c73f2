//! When the list of named tokens is read, and how wrong ones are slowed.

use hooksieve::relay::access::{AccessToken, Holder, Scope, token_hash};
use hooksieve::relay::config::Config;
use hooksieve::relay::sign_in::{Door, Step};
use hooksieve::relay::{MINUTE, Millis, SECOND};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::NOW;

/// An isolate, and the control object's list.
#[derive(Default)]
struct Gateway {
    door: Door,
    names: Vec<&'static str>,
    readings: usize,
}

impl Gateway {
    /// Whom it admits or how long it delays its refusal, and how long it took to decide.
    fn knock(&mut self, token: &str, at: Millis) -> (Result<String, Millis>, Millis) {
        let config = Config::parse(&|name| (name == "ADMIN_TOKEN").then(|| "the admin's".into()));
        let (knock, mut waited) = (self.door.knock(&config, Some(&format!("bearer {token}")), NOW + at).unwrap(), 0);
        loop {
            match self.door.next(&knock, NOW + at + waited).unwrap() {
                Step::Admit(holder) => return (Ok(holder.name), waited),
                Step::Refuse(delay) => return (Err(delay), waited),
                Step::Wait(pause) => waited += pause,
                Step::Read(reading) => {
                    self.readings += 1;
                    self.door.take_list(reading, self.names.iter().copied().map(stored).collect());
                }
            }
        }
    }
}

fn stored(name: &str) -> AccessToken {
    let holder = Holder { name: name.into(), scopes: [Scope::Read].into() };
    AccessToken { holder, hash: token_hash(&format!("hst_{name}")), created_at: NOW }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_token_from_another_isolate_works_at_once_and_stops_within_five_seconds() {
    let mut gateway = Gateway { names: vec!["old"], ..Gateway::default() };
    assert_eq!(gateway.knock("hst_old", 0), (Ok("old".into()), 0));
    gateway.names = vec!["old", "new"];
    assert_eq!(gateway.knock("hst_new", 0), (Ok("new".into()), 250));
    gateway.names.clear();
    assert_eq!((gateway.knock("hst_new", 5 * SECOND).0, gateway.readings), (Ok("new".into()), 2));
    assert_eq!(gateway.knock("hst_new", 5 * SECOND + 250).0, Err(0));
}

#[wasm_bindgen_test(unsupported = test)]
fn guesses_are_slowed_and_hold_up_no_valid_token() {
    let mut gateway = Gateway { names: vec!["mailer"], ..Gateway::default() };
    gateway.knock("hst_mailer", 0).0.unwrap();
    let delays = Vec::from_iter((0..40).map(|guess| gateway.knock(&format!("guess{guess}"), 0).0.unwrap_err()));
    assert_eq!((&delays[..7], delays[39], gateway.readings), (&[0, 0, 0, 0, 0, 100, 200][..], 2 * SECOND, 1));
    assert_eq!(gateway.knock("hst_mailer", 1), (Ok("mailer".into()), 0));
    assert_eq!(gateway.knock("the admin's", 1), (Ok("ADMIN_TOKEN".into()), 0));
    assert_eq!((gateway.knock("guess39", 1).0, gateway.knock("another", MINUTE).0), (Err(0), Err(0)));
}

#[wasm_bindgen_test(unsupported = test)]
fn while_the_list_cannot_be_read_a_known_token_can_only_publish_and_only_for_a_while() {
    let mut gateway = Gateway { names: vec!["app"], ..Gateway::default() };
    assert_eq!(gateway.knock("hst_app", 0).0, Ok("app".into()));
    let config = Config::parse(&|name| (name == "ADMIN_TOKEN").then(|| "the admin's".into()));
    let mut is_admitted = |token: &str, is_publishing, at| {
        let knock = gateway.door.knock(&config, Some(&format!("Bearer {token}")), NOW + at).unwrap();
        gateway.door.make_do(&knock.for_publishing(is_publishing), NOW + at).is_some()
    };
    assert!(is_admitted("hst_app", true, 14 * MINUTE));
    assert!(!is_admitted("hst_app", false, 14 * MINUTE));
    assert!(!is_admitted("hst_other", true, 14 * MINUTE));
    assert!(!is_admitted("hst_app", true, 15 * MINUTE));
}
