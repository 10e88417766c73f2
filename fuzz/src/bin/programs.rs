//! A jq program on its first line, and a body after it. Neither can cause a panic, which would hold up a shard.

#![no_main]

use std::collections::BTreeMap;

use hooksieve::relay::jq::{Input, MOST_STEPS, ParsedBody, Program};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((text, body)) = input.split_once('\n') else { return };
    let Ok(program) = Program::new(text.into()) else { return };
    let (headers, parsed) = (&BTreeMap::new(), ParsedBody::default());
    let input =
        Input { source: "a", event_type: None, content_type: None, headers, shown_headers: None, body: &body, parsed };
    let verdict = program.selects(&input, &mut { MOST_STEPS });
    if let Ok(json) = program.transform(&input) {
        assert_eq!(verdict, Ok(json != "false" && json != "null"));
    }
});
