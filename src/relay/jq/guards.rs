//! The functions that `metering` wraps around every term. Each charges for its term, and ends it at the limit.

use jaq_core::box_iter::BoxIter;
use jaq_core::native::Fun;
use jaq_core::{Bind, Exn, Native, ValX};
use jaq_json::Val;

use super::meter::{Meter, Metered};

/// About what jaq takes to start a term and to pass on one result, with its guard.
const STEPS_TO_START: usize = 12;
const STEPS_PER_RESULT: usize = 6;

/// An update through `..` recurses as deep as the value is.
const LEVELS_OF_A_DESCENT: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    /// For a term whose own work is small.
    Step,
    /// It may copy the outermost layer of its input.
    Scan,
    /// `..`
    Descend,
    /// The body of a `try`, whose error is written out when it is caught.
    Try,
    /// Like `Step`, for a term that may not be used as a path, since it could make one of any length.
    Fold,
    /// It makes a value.
    Make,
    /// It goes through all of its input, and makes a value.
    Read,
    /// It gives an index. A list as an index would be a search.
    Index,
    /// It gives something to sort by.
    SortKey,
}

macro_rules! guard {
    ($guard:expr) => {
        Native::new(|mut call| {
            let (term, context) = call.0.pop_fun();
            let meter = meter_of(&context);
            let may_start = $guard.admit(meter, &call.1);
            $guard.watch(meter, may_start, |value| value, || term.run((context, call.1)))
        })
    };
    ($guard:expr, also as a path) => {
        guard!($guard)
            .with_paths(|mut call| {
                let (term, context) = call.0.pop_fun();
                let meter = meter_of(&context);
                let may_start = $guard.admit(meter, &call.1.0);
                $guard.watch(meter, may_start, |(value, _)| value, || term.paths((context, call.1)))
            })
            .with_update(|mut call, change| {
                let (term, context) = call.0.pop_fun();
                let meter = meter_of(&context);
                // An update copies each layer on its way.
                let may_start = meter.weigh(&call.1).map(drop);
                $guard.watch(meter, may_start, |value| value, || term.update((context, call.1), change))
            })
    };
}

pub fn functions() -> impl Iterator<Item = Fun<Metered>> {
    let all = [
        (Guard::Step, guard!(Guard::Step, also as a path)),
        (Guard::Scan, guard!(Guard::Scan, also as a path)),
        (Guard::Descend, guard!(Guard::Descend, also as a path)),
        (Guard::Try, guard!(Guard::Try, also as a path)),
        (Guard::Fold, guard!(Guard::Fold)),
        (Guard::Make, guard!(Guard::Make)),
        (Guard::Read, guard!(Guard::Read)),
        (Guard::Index, guard!(Guard::Index)),
        (Guard::SortKey, guard!(Guard::SortKey)),
    ];
    all.into_iter().map(|(guard, native)| (guard.name(), [Bind::Fun(())].into(), native))
}

pub fn meter_of<'a>(context: &jaq_core::Ctx<'a, Metered>) -> &'a Meter {
    context.data().meter
}

impl Guard {
    pub fn name(self) -> &'static str {
        match self {
            Self::Step => "_step",
            Self::Scan => "_scan",
            Self::Descend => "_descend",
            Self::Try => "_try",
            Self::Fold => "_fold",
            Self::Make => "_make",
            Self::Read => "_read",
            Self::Index => "_index",
            Self::SortKey => "_sort_key",
        }
    }

    fn admit(self, meter: &Meter, input: &Val) -> Option<()> {
        match self {
            Self::Scan => meter.charge_copy(input),
            Self::Descend | Self::Read => meter.weigh(input).map(drop),
            _ => Some(()),
        }
    }

    fn watch<'a, T: 'a>(
        self,
        meter: &'a Meter,
        may_start: Option<()>,
        value_in: fn(&T) -> &Val,
        start: impl FnOnce() -> BoxIter<'a, ValX<'a, T, Val>>,
    ) -> BoxIter<'a, ValX<'a, T, Val>> {
        let levels = if self == Self::Descend { LEVELS_OF_A_DESCENT } else { 1 };
        match may_start.and(meter.charge(STEPS_TO_START)).and_then(|()| meter.nested(levels, || Some(start()))) {
            Some(results) => Box::new(Watched { guard: self, meter, value_in, results }),
            None => Box::new(std::iter::empty()),
        }
    }

    fn pass(self, meter: &Meter, result: &Val) -> Option<()> {
        match (self, result) {
            (Self::Make | Self::Read, _) => meter.weigh(result).map(drop),
            (Self::SortKey, _) => meter.weigh_for_sorting(result),
            (Self::Index, Val::Arr(_) | Val::Obj(_)) => meter.stop("it used a list or an object as an index or a key"),
            (Self::Index, _) => meter.charge_copy(result),
            _ => Some(()),
        }
    }
}

struct Watched<'a, T> {
    guard: Guard,
    meter: &'a Meter,
    value_in: fn(&T) -> &Val,
    results: BoxIter<'a, ValX<'a, T, Val>>,
}

impl<'a, T> Iterator for Watched<'a, T> {
    type Item = ValX<'a, T, Val>;

    fn next(&mut self) -> Option<Self::Item> {
        let (guard, meter) = (self.guard, self.meter);
        meter.charge(STEPS_PER_RESULT)?;
        match meter.nested(1, || self.results.next())? {
            Ok(result) => guard.pass(meter, (self.value_in)(&result)).map(|()| Ok(result)),
            Err(exception) if guard == Guard::Try => match exception.get_err() {
                Ok(error) => meter.charge_writing(&error).map(|()| Err(Exn::from(error))),
                Err(other) => Some(Err(other)),
            },
            failure => Some(failure),
        }
    }

    /// jaq takes a shorter way where it knows that there is at most one result.
    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.results.size_hint().1)
    }
}
