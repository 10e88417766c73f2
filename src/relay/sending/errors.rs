//! Problems, as Svix's SDKs expect to be told them.

use serde_json::{Value, json};

use crate::relay::{Problem, ProblemCode};

pub fn not_supported(what: &str) -> Problem {
    let message = format!("{what} is not supported by hooksieve. Its guide to sending lists what is.");
    Problem::new(ProblemCode::NotImplemented, message)
}

pub fn unknown_application() -> Problem {
    Problem::new(ProblemCode::UnknownApplication, "There is no such application.")
}

pub fn uid_taken(what: &str) -> Problem {
    Problem::new(ProblemCode::Conflict, format!("Another {what} has this uid."))
}

/// The status and the body. `has_body` says where the request's fields were.
pub fn as_svix(problem: &Problem, has_body: bool) -> (u16, Value) {
    let code = match problem.code {
        ProblemCode::InvalidRequest => {
            // A message about a field names it first, in backticks.
            let field = problem.message.split('`').nth(1);
            let place = Vec::from_iter([if has_body { "body" } else { "query" }].into_iter().chain(field));
            return (422, json!({ "detail": [{ "loc": place, "msg": problem.message, "type": "value_error" }] }));
        }
        ProblemCode::Unauthorized | ProblemCode::AdminTokenUnset => "authentication_failed",
        ProblemCode::Forbidden => "insufficient_access",
        ProblemCode::UnknownApplication => "not_found",
        code => code.as_str(),
    };
    (problem.status, json!({ "code": code, "detail": problem.message }))
}
