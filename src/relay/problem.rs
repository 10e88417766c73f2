//! Why the gateway refused or failed a request.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Code;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// As the sender or the API's caller is told it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub status: u16,
    pub code: ProblemCode,
    pub message: String,
}

macro_rules! codes {
    ($($variant:ident $name:literal $status:literal,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum ProblemCode {
            /// One that the npm module has too.
            Core(Code),
            $($variant,)+
        }

        impl ProblemCode {
            const OWN: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    Self::Core(code) => code.as_str(),
                    $(Self::$variant => $name,)+
                }
            }

            fn usual_status(self) -> u16 {
                match self {
                    Self::Core(code) => code.status(),
                    $(Self::$variant => $status,)+
                }
            }
        }
    };
}

codes! {
    InvalidRequest "invalid_request" 400,
    Unauthorized "unauthorized" 401,
    AdminTokenUnset "admin_token_unset" 401,
    TokenReused "token_reused" 401,
    Forbidden "forbidden" 403,
    NotFound "not_found" 404,
    NotSuppressed "not_suppressed" 404,
    UnknownSource "unknown_source" 404,
    UnknownApplication "unknown_application" 404,
    MethodNotAllowed "method_not_allowed" 405,
    BodyTimeout "body_timeout" 408,
    NoEndpoint "no_endpoint" 409,
    TooMany "too_many" 409,
    Conflict "conflict" 409,
    InProgress "in_progress" 409,
    Erased "erased" 410,
    AlreadyExists "already_exists" 412,
    IdempotencyKeyReused "idempotency_key_reused" 422,
    RateLimited "rate_limited" 429,
    NotImplemented "not_implemented" 501,
    OriginUnreachable "origin_unreachable" 502,
    Unavailable "unavailable" 503,
    StorageFull "storage_full" 503,
    Overloaded "overloaded" 503,
    QuotaExceeded "quota_exceeded" 503,
}

impl Problem {
    pub fn new(code: ProblemCode, message: impl Into<String>) -> Self {
        Self { status: code.usual_status(), code, message: message.into() }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(ProblemCode::NotFound, format!("There is no such {what}."))
    }

    pub fn erased() -> Self {
        Self::new(ProblemCode::Erased, "This event has been erased. Only its dedup key is kept.")
    }

    pub fn misconfigured(message: impl Into<String>) -> Self {
        Self::new(ProblemCode::Core(Code::InvalidConfig), message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ProblemCode::Unavailable, message)
    }

    pub fn storage_full() -> Self {
        Self::new(ProblemCode::StorageFull, "The gateway has no room to store this. Try again later.")
    }
}

impl From<crate::Error> for Problem {
    fn from(error: crate::Error) -> Self {
        Self::new(ProblemCode::Core(error.code()), error.message())
    }
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        // The error's own text may quote a value, which could be an endpoint's secret.
        let (class, column) = (error.classify(), error.column());
        Self::unavailable(format!("The gateway could not read its own data: a {class:?} error at column {column}."))
    }
}

impl Serialize for ProblemCode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for ProblemCode {
    /// During a deploy an object may run newer code than its caller, and give a code that is not known here.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let mut all = Self::OWN.iter().copied().chain(Code::ALL.map(Self::Core));
        Ok(all.find(|code| code.as_str() == name).unwrap_or(Self::Unavailable))
    }
}

/// `invalid!("format", arguments)`: a mistake in a request to the API.
macro_rules! invalid {
    ($($message:tt)+) => {
        $crate::relay::Problem::new($crate::relay::ProblemCode::InvalidRequest, format!($($message)+))
    };
}
pub(crate) use invalid;
