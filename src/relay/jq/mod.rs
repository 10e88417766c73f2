//! An endpoint's filter and transform: jq programs, run by jaq within limits. docs/filters.md is the guide.

mod guards;
mod input;
mod json;
mod library;
mod meter;
mod metering;
mod operators;
mod paths;
mod program;
mod projection;
mod regex;
mod syntax;

use std::fmt::{Display, Write};

use arrayvec::ArrayString;
use jaq_core::{Ctx, ValT, Vars};
use jaq_json::Val;

use super::text::clip;
pub use input::{Input, MAX_INPUT_BYTES, ParsedBody};
use meter::{Meter, Metered, Run};
use program::Compiled;
pub use program::Program;

/// For one program on one event. A larger event may take more, up to the most.
const STEPS_FOR_ANY_EVENT: usize = 200_000;
const STEPS_PER_BYTE: usize = 100;
pub const MOST_STEPS: usize = 5_000_000;

/// What a transform may give, beyond twice the length of its input.
const OUTPUT_FOR_ANY_EVENT: usize = 64 * 1024;

/// An error quotes values, which may be of any length.
const MAX_ERROR_BYTES: usize = 200;

type Results<'a> = &'a mut dyn Iterator<Item = Result<Val, String>>;

pub fn steps_for(input_bytes: usize) -> usize {
    (STEPS_FOR_ANY_EVENT + STEPS_PER_BYTE * input_bytes.min(MAX_INPUT_BYTES)).min(MOST_STEPS)
}

pub fn most_output_for(input_bytes: usize) -> usize {
    OUTPUT_FOR_ANY_EVENT + 2 * input_bytes.min(MAX_INPUT_BYTES)
}

/// Each error ends a sentence such as "The filter failed: ...".
impl Program {
    /// Whether any result is neither false nor null. The steps that it takes come out of `allowance`.
    pub fn selects(&self, input: &Input, allowance: &mut usize) -> Result<bool, String> {
        let compiled = self.runnable()?;
        compiled.run(input, input.payload(compiled.projection.as_ref())?, allowance, |results, _| {
            let mut deciding = results.filter(|result| result.as_ref().map_or(true, Val::as_bool));
            deciding.next().transpose().map(|found| found.is_some())
        })
    }

    /// Its one result, as JSON.
    pub fn transform(&self, input: &Input) -> Result<String, String> {
        let payload = input.payload(None)?;
        let most = most_output_for(payload.1);
        self.runnable()?.run(input, payload, &mut { MOST_STEPS }, |results, meter| {
            let result = results.next().ok_or("it gave no result. To leave events out, use a filter")??;
            if results.next().transpose()?.is_some() {
                return Err("it gave more than one result. To send them as a list, put it in [ ]".into());
            }
            let json = meter.weigh(&result).map(|_| result.to_string()).unwrap_or_default();
            if json.len() > most {
                return Err(format!("its result is over {most} bytes"));
            }
            if json::is_json(&json) { Ok(json) } else { Err("its result cannot be written as JSON".into()) }
        })
    }

    /// It compiled when it was saved, so only a later release's stricter rules could fail it.
    fn runnable(&self) -> Result<&Compiled, String> {
        self.compiled().map_err(|mistake| format!("it {}", mistake.trim_end_matches('.')))
    }
}

impl Compiled {
    fn run<T>(
        &self,
        input: &Input,
        (payload, bytes): (Val, usize),
        allowance: &mut usize,
        take: impl FnOnce(Results, &Meter) -> Result<T, String>,
    ) -> Result<T, String> {
        let steps = steps_for(bytes).min(*allowance);
        let (meter, text) = (Meter::new(steps), |text: &str| Val::from(text.to_owned()));
        let headers = if self.reads_headers { input.all_headers() } else { Val::Null };
        let variables = Vars::new([text(input.source), input.event_type.map_or(Val::Null, text), headers]);
        let context = Ctx::<Metered>::new(Run { program: &self.filter.lut, meter: &meter }, variables);
        let mut results = self.filter.id.run((context, payload)).map(|result| {
            result.map_err(|exception| exception.get_err().map_or_else(|_| "it was ended".into(), |it| start_of(&it)))
        });
        let taken = take(&mut results, &meter);
        *allowance -= steps - meter.steps_left();
        // A program that was stopped has only run out of results, so what it gave means nothing.
        meter.stopped_for().map_or(taken, |reason| Err(reason.into()))
    }
}

fn start_of(error: &impl Display) -> String {
    struct Start(ArrayString<MAX_ERROR_BYTES>);
    impl Write for Start {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            let part = clip(text, self.0.remaining_capacity());
            self.0.push_str(part);
            if part.len() == text.len() { Ok(()) } else { Err(std::fmt::Error) }
        }
    }
    let mut start = Start(ArrayString::new());
    let is_whole = write!(start, "{error}").is_ok();
    format!("{}{}", start.0, if is_whole { "" } else { "…" })
}
