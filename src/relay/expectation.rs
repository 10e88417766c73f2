//! `expect`: what an editor saw when they began, so that they do not undo what someone else has done since.

use serde_json::{Map, Value};

use super::text::clip;
use super::{Problem, ProblemCode, Result, invalid};

/// `current` is the thing as the API shows it. A field that already has the value which `edit` gives it is no conflict.
pub fn check(expected: &Map<String, Value>, current: &Value, edit: &Map<String, Value>) -> Result<()> {
    let mut changed = Vec::new();
    for (name, value) in expected {
        let found =
            current.get(name).ok_or_else(|| invalid!("`expect` names `{}`, which is not a field.", clip(name, 40)))?;
        if !agrees(value, found) && !edit.get(name).is_some_and(|new| agrees(new, found)) {
            changed.push(format!("`{name}`"));
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    let message = format!("Someone else has changed {} meanwhile. Nothing was saved.", changed.join(" and "));
    Err(Problem::new(ProblemCode::Conflict, message))
}

/// Of an object, only the members that are given count, and null stands for one that is absent.
fn agrees(given: &Value, found: &Value) -> bool {
    match (given, found) {
        (Value::Object(given), Value::Object(_)) => given.iter().all(|(name, value)| agrees(value, &found[name])),
        (Value::Array(given), Value::Array(found)) => {
            given.len() == found.len() && given.iter().zip(found).all(|(given, found)| agrees(given, found))
        }
        // JSON does not tell 10 from 10.0.
        (Value::Number(given), Value::Number(found)) => given.as_f64() == found.as_f64(),
        _ => given == found,
    }
}
