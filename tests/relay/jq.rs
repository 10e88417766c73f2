use std::collections::{BTreeMap, BTreeSet};

use hooksieve::relay::jq::{Input, MOST_STEPS, ParsedBody, Program};
use serde_json::json;
use wasm_bindgen_test::wasm_bindgen_test;

const INVOICE: &str = r#"{"id":"evt_1","livemode":true,"created":1800000000,"data":{"object":{"id":"in_1",
    "customer_email":"Ada@Example.com","amount_due":12000,"lines":[{"n":3},{"n":1},{"n":2}],"metadata":null}}}"#;

fn with_input<T>(body: &[u8], content_type: &str, run: impl FnOnce(&Input) -> T) -> T {
    run(&Input {
        source: "billing",
        event_type: Some("invoice.paid"),
        content_type: Some(content_type),
        headers: &BTreeMap::from([("x-topic".into(), "orders".into())]),
        shown_headers: None,
        body: &body,
        parsed: ParsedBody::default(),
    })
}

fn program(text: &str) -> Program {
    Program::new(text.into()).unwrap_or_else(|mistake| panic!("{text} {mistake}"))
}

fn transform(text: &str, body: &str) -> Result<String, String> {
    with_input(body.as_bytes(), "application/json", |input| program(text).transform(input))
}

fn selects(text: &str, body: &str) -> Result<bool, String> {
    with_input(body.as_bytes(), "application/json", |input| program(text).selects(input, &mut { MOST_STEPS }))
}

/// Each result is what jq 1.8 gives.
#[wasm_bindgen_test(unsupported = test)]
fn programs_give_what_jq_gives() {
    for line in include_str!("jq_cases.txt").lines() {
        let (text, expected) = line.split_once(" ==> ").unwrap();
        assert_eq!(transform(text, INVOICE).as_deref(), Ok(expected), "{text}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_filter_selects_if_any_result_is_true() {
    let verdicts = [
        (".livemode and .data.object.amount_due > 10000", true),
        (".livemode and .data.object.amount_due > 20000", false),
        (".missing", false),
        ("select(.livemode)", true),
        ("select(.livemode | not)", false),
        (".data.object.lines[].n == 2", true),
        (r#"$source == "billing" and $type == "invoice.paid" and $headers["x-topic"] == "orders""#, true),
    ];
    for (text, expected) in verdicts {
        assert_eq!(selects(text, INVOICE), Ok(expected), "{text}");
    }
    assert_eq!(selects(".id.x", INVOICE), Err(r#"cannot index "evt_1" with "x""#.into()));
}

/// `. |` in front has the whole body parsed.
#[wasm_bindgen_test(unsupported = test)]
fn a_filter_decides_alike_on_the_parts_that_it_reads_and_on_the_whole() {
    let mut random = fastrand::Rng::with_seed(16);
    let bodies = [
        r#"{"a":{"a":1,"b":[2,{"a":"b"},null]},"b":[[1],{"a":false,"b":{"a":1}}],"c":"a"}"#,
        r#"{"a":null,"\u0062":{"a":1,"a":{"b":0}},"c":[]}"#,
        r#"[{"a":[1,2]},1,"b"]"#,
        r#"{"a":1} x"#,
        "null",
        "1",
    ];
    let mut path = || {
        let steps = [".a", ".b", ".a", ".b", "[0]", "[1]", "[-1]", "[]", "[1:]", ".a?", "[.c]", "[7]"];
        let path = String::from_iter((0..random.usize(1..4)).map(|_| steps[random.usize(..steps.len())]));
        if path.starts_with('[') { format!(".{path}") } else { path }
    };
    let shapes =
        ["X", "X == Y", "X and (Y | not)", "[X] | length > 1", "(X)? // Y", "select(X < Y)", "X as $x | Y == $x"];
    let mut verdicts = BTreeSet::new();
    for shape in shapes.iter().cycle().take(140) {
        let text = shape.replace('X', &path()).replace('Y', &path());
        let programs = [program(&text), program(&format!(". | ({text})"))];
        for body in bodies {
            let decide =
                |program: &Program| with_input(body.as_bytes(), "", |it| program.selects(it, &mut { MOST_STEPS }));
            assert_eq!(decide(&programs[0]), decide(&programs[1]), "{text} on {body}");
            verdicts.insert(decide(&programs[0]).ok());
        }
    }
    assert_eq!(verdicts.len(), 3);
}

#[wasm_bindgen_test(unsupported = test)]
fn long_numbers_keep_their_digits() {
    let body = r#"{"id":820982911946154508123,"price":10.10,"tiny":1.000000000000000000001e-7,"x":1}"#;
    assert_eq!(transform("del(.x)", body).unwrap(), body.replace(r#","x":1"#, ""));
    assert_eq!(transform(r#""\(.id + 1) \(.price)""#, body).unwrap(), r#""820982911946154508124 10.10""#);
    assert_eq!(selects(".id == 820982911946154508124", body), Ok(false));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_form_is_an_object_of_its_fields() {
    let form = "application/x-www-form-urlencoded";
    let json = with_input(b"From=%2B15550100&Body=a+b", form, |input| program(".").transform(input));
    assert_eq!(json.unwrap(), r#"{"From":"+15550100","Body":"a b"}"#);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_mistake_is_refused_with_its_place() {
    for (text, expected) in [
        ("def f: f; f", "line 1, column 1: `def` is not allowed"),
        (".a |\n  [range(1e9)]", "line 2, column 4: `range` is not allowed"),
        (r#""é\(repeat(1))""#, "line 1, column 5: `repeat` is not allowed"),
        ("until(false; .)", "column 1: `until` is not allowed"),
        ("while(true; .)", "column 1: `while` is not allowed"),
        ("recurse(. + 1)", "column 1: `recurse` is not allowed"),
        ("[combinations]", "column 2: `combinations` is not allowed"),
        ("{a: env}", "column 5: `env` is not allowed"),
        ("input", "`input` is not allowed"),
        ("now", "`now` is not allowed"),
        ("halt_error", "`halt_error` is not allowed"),
        (". + $ENV", "column 5: `$ENV` is not defined"),
        ("_main", "column 1: `_main` is not a function"),
        ("mapp(.)", "column 1: `mapp` is not a function"),
        (".a and", "column 7: expected term, and found the end"),
        ("{a: .b", "column 7: expected closing brace"),
        (".a == “x”", "column 7: strings go in straight double quotes"),
        (".a == 'x'", "column 7: strings go in straight double quotes"),
        (r#"include "x"; ."#, "column 9"),
        (&"(".repeat(2000), "column 257: it has more than 256 brackets"),
        (&format!("{}1", "- ".repeat(160)), "nested more than 150 levels"),
        (&"1".repeat(5000), "longer than 4096 bytes"),
    ] {
        let mistake = Program::new(text.into()).unwrap_err();
        assert!(mistake.contains(expected), "{text}: {mistake}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn a_transform_gives_one_value_of_bounded_size() {
    for (text, expected) in [
        ("empty", "no result"),
        ("1, 2", "more than one result"),
        (r#""x" * 100000"#, "is over"),
        ("{(1): 2}", "key that is not a string"),
        ("1 / 0", "divided by zero"),
        (r#"error("no")"#, r#""no""#),
    ] {
        let reason = transform(text, INVOICE).unwrap_err();
        assert!(reason.contains(expected), "{text}: {reason}");
    }
    assert!(transform(r#""x" * 50000 | error"#, INVOICE).unwrap_err().len() < 250);
}

#[wasm_bindgen_test(unsupported = test)]
fn input_past_a_limit_is_refused() {
    for (body, expected) in [
        ("[".repeat(65) + &"]".repeat(65), "nested more than 64"),
        ("[".repeat(100_000), "not JSON"),
        ("# \"\n[1]".into(), "not JSON"),
        ("NaN".into(), "not JSON"),
        ("9".repeat(401), "more than 400 digits"),
        (json!(vec![0; 100_001]).to_string(), "more than 100000 values"),
        (json!("x".repeat(1 << 20)).to_string(), "is over 1048576 bytes"),
    ] {
        let reason = selects(".", &body).unwrap_err();
        assert!(reason.contains(expected), "{reason}");
    }
    assert_eq!(selects("[.. | 1] | length == 64", &("[".repeat(64) + &"]".repeat(64))), Ok(true));
}

/// Each would take years, or all the memory or stack there is. `try` must not let it go on.
#[wasm_bindgen_test(unsupported = test)]
fn a_runaway_program_is_stopped() {
    let list = json!(Vec::from_iter(0..200)).to_string();
    for text in include_str!("jq_runaways.txt").lines() {
        for text in [text.to_owned(), format!("[try ({text}) catch 1] | false")] {
            let reason = selects(&text, &list).unwrap_err();
            assert!(reason.starts_with("it "), "{text}: {reason}");
        }
    }
}
