//! The fields of an API request, from its query or its JSON body. A mistake in one is a 400.

pub use crate::fields::{FieldError, Fields};

use super::{Problem, invalid};

impl From<FieldError> for Problem {
    fn from(error: FieldError) -> Self {
        invalid!("{}", error.message)
    }
}
