//! The gateway's variables, and an endpoint's settings, as JSON. No message gives a secret away.

#![no_main]

use hooksieve::relay::config::Config;
use hooksieve::relay::endpoint::{ChangeContext, Endpoint};
use hooksieve::relay::fields::Fields;
use hooksieve_fuzz::senders::{NOW, WHSEC};
use serde_json::{Map, Value};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(variables) = serde_json::from_slice::<Map<String, Value>>(input) else { return };
    let config =
        Config::parse(&|name| if name == "SECRET" { Some(WHSEC.into()) } else { variables.get(name).cloned() });
    assert!(config.mistakes().iter().all(|mistake| !mistake.contains(&WHSEC[6..])));
    for (name, source) in &config.sources {
        assert!(source.verifier.as_ref().err().is_none_or(|problem| problem.status == 500));
        assert!(config.token_life(name) > 0);
    }

    let context = ChangeContext { now: NOW, new_secret: WHSEC };
    let Ok(endpoint) = Endpoint::create(1, "app", variables.into(), &context) else { return };
    let _ = (endpoint.wants("source", Some("a.b")), endpoint.settings.retry.wait(1, None, 1.0));
    // What the API shows can be put back.
    let shown = Fields::from_json(&serde_json::to_vec(&endpoint.view(NOW)).unwrap()).unwrap();
    assert_eq!(endpoint.replaced(shown, NOW).unwrap().settings.url, endpoint.settings.url);
    serde_json::from_str::<Endpoint>(&serde_json::to_string(&endpoint).unwrap()).unwrap();
});
