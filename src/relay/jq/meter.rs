//! Counts a program's work, and stops it at a limit. Cloudflare's clock stands still while code runs, so time cannot.

use std::cell::Cell;
use std::fmt::{self, Display, Write};

use jaq_core::data::HasLut;
use jaq_core::{DataT, Lut};
use jaq_json::{Num, Val};

/// Of any value. Comparing, writing and freeing one all recurse.
pub const MAX_DEPTH: usize = 64;

/// Arithmetic on a longer number takes time that grows with the square of its length.
pub const MAX_DIGITS: usize = 400;

/// A step is about what it takes to look at one value, or to copy this much text.
const BYTES_PER_STEP: usize = 4;

/// Of any one value: 2 MB of text.
const MAX_WEIGHT: usize = 500_000;

/// Of terms that are being evaluated one inside another. The wasm's stack must hold them.
const MAX_RUNNING_TERMS: usize = 400;

/// From here on, different integers equal one float.
const INEXACT_FROM: f64 = 9_007_199_254_740_992.0;

/// What jaq runs with: JSON values, and a meter.
pub struct Metered;

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub program: &'a Lut<Metered>,
    pub meter: &'a Meter,
}

/// Each check gives `None` once the program has been stopped. No error is raised for that, since `try` could catch it.
pub struct Meter {
    steps_left: Cell<usize>,
    nesting: Cell<usize>,
    stopped_for: Cell<Option<&'static str>>,
}

#[derive(Default)]
struct Weight {
    steps: usize,
    has_inexact_float: bool,
}

impl DataT for Metered {
    type V<'a> = Val;
    type Data<'a> = Run<'a>;
}

impl<'a> HasLut<'a, Metered> for Run<'a> {
    fn lut(&self) -> &'a Lut<Metered> {
        self.program
    }
}

impl Meter {
    pub fn new(steps: usize) -> Self {
        Self { steps_left: Cell::new(steps), nesting: Cell::new(0), stopped_for: Cell::new(None) }
    }

    pub fn steps_left(&self) -> usize {
        self.steps_left.get()
    }

    pub fn stopped_for(&self) -> Option<&'static str> {
        self.stopped_for.get()
    }

    pub fn stop<T>(&self, reason: &'static str) -> Option<T> {
        self.stopped_for.set(self.stopped_for().or(Some(reason)));
        None
    }

    pub fn charge(&self, steps: usize) -> Option<()> {
        let left = self.steps_left.replace(self.steps_left().saturating_sub(steps));
        if left < steps || self.stopped_for().is_some() { self.stop("it took too many steps") } else { Some(()) }
    }

    pub fn charge_bytes(&self, bytes: usize) -> Option<()> {
        self.charge(bytes / BYTES_PER_STEP)
    }

    /// For a copy of the value's outermost layer. What is inside that is shared.
    pub fn charge_copy(&self, value: &Val) -> Option<()> {
        self.charge(match value {
            Val::Arr(items) => items.len(),
            Val::Obj(members) => 4 * members.len(),
            other => scalar_steps(other),
        })
    }

    /// For writing it out, which is given up when the steps run out.
    pub fn charge_writing(&self, text: &impl Display) -> Option<()> {
        write!(&mut &*self, "{text}").ok()
    }

    /// Charges for going through all of a value, and returns that charge. Only JSON within the limits passes.
    ///
    /// Parts are shared, so a value that was quick to make can be vast.
    pub fn weigh(&self, value: &Val) -> Option<usize> {
        self.weight_of(value).map(|weight| weight.steps)
    }

    /// Rust's sort may panic unless its order is total, which that of large integers and floats together is not.
    pub fn weigh_for_sorting(&self, value: &Val) -> Option<()> {
        let weight = self.weight_of(value)?;
        if weight.has_inexact_float {
            return self.stop("it sorted a number beyond 2^53 that is not written as an integer");
        }
        self.charge(32 * weight.steps)
    }

    pub fn nested<T>(&self, levels: usize, work: impl FnOnce() -> Option<T>) -> Option<T> {
        let outer = self.nesting.replace(self.nesting.get() + levels);
        let result = if outer + levels > MAX_RUNNING_TERMS { self.stop("it is nested too deeply") } else { work() };
        self.nesting.set(outer);
        result
    }

    fn weight_of(&self, value: &Val) -> Option<Weight> {
        self.charge(0)?;
        let mut weight = Weight::default();
        weight.add(value, 0).map_or_else(|reason| self.stop(reason), Some)?;
        self.charge(weight.steps).map(|()| weight)
    }
}

impl Write for &Meter {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.charge(2 + text.len() / BYTES_PER_STEP).ok_or(fmt::Error)
    }
}

impl Weight {
    fn add(&mut self, value: &Val, depth: usize) -> Result<(), &'static str> {
        self.steps += scalar_steps(value);
        if self.steps > MAX_WEIGHT {
            return Err("it made a value that is too large");
        }
        match value {
            Val::Arr(_) | Val::Obj(_) if depth == MAX_DEPTH => Err("it made a value that is nested too deeply"),
            Val::Arr(items) => items.iter().try_for_each(|item| self.add(item, depth + 1)),
            Val::Obj(members) => members.iter().try_for_each(|(name, member)| match name {
                Val::TStr(_) => self.add(name, depth).and_then(|()| self.add(member, depth + 1)),
                _ => Err("it gave an object a key that is not a string"),
            }),
            Val::Num(Num::BigInt(integer)) if integer.bits() > 4 * MAX_DIGITS as u64 => {
                Err("it made a number that is too long")
            }
            Val::Num(Num::Float(float)) if !float.is_finite() => Err("it divided by zero, or made too large a number"),
            Val::Num(Num::Float(_) | Num::Dec(_)) => {
                self.has_inexact_float |= jaq_std::ValT::as_f64(value).is_some_and(|float| float.abs() >= INEXACT_FROM);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

fn scalar_steps(value: &Val) -> usize {
    1 + match value {
        Val::TStr(bytes) | Val::BStr(bytes) => bytes.len() / BYTES_PER_STEP,
        Val::Num(Num::Dec(digits)) => digits.len(),
        Val::Num(Num::BigInt(integer)) => integer.bits() as usize / 4,
        _ => 0,
    }
}
