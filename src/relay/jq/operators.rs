//! Arithmetic and comparison, charged for before they are done: `"x" * 1000000000` must never be made.

use jaq_core::ops::{Cmp, Math};
use jaq_json::{Num, Val, ValR};
use jaq_std::ValT;

use super::meter::Meter;

/// For each piece of a text that is split, which is then a value of its own.
pub const STEPS_PER_PIECE: usize = 16;

pub fn calculate(meter: &Meter, left: Val, operator: Math, right: Val) -> Option<ValR> {
    meter.charge_copy(&left)?;
    meter.charge_copy(&right)?;
    match (&left, operator, &right) {
        (Val::TStr(text), Math::Mul, times @ Val::Num(_)) | (times @ Val::Num(_), Math::Mul, Val::TStr(text)) => {
            meter.charge_bytes(text.len().saturating_mul(times.as_f64()? as usize))?;
        }
        (Val::TStr(text), Math::Div, Val::TStr(separator)) => {
            meter.charge(STEPS_PER_PIECE * memchr::memmem::find_iter(text, &***separator).count())?;
        }
        (Val::Obj(_), Math::Mul, Val::Obj(_)) => meter.charge(4 * (meter.weigh(&left)? + meter.weigh(&right)?))?,
        (Val::Arr(_), Math::Sub, Val::Arr(_)) => meter.weigh_for_sorting(&left).and(meter.weigh_for_sorting(&right))?,
        _ => {}
    }
    let result = operator.run(left, right);
    if let Ok(number @ Val::Num(Num::BigInt(_) | Num::Float(_))) = &result {
        meter.weigh(number)?;
    }
    Some(result)
}

pub fn compare(meter: &Meter, left: Val, operator: Cmp, right: Val) -> Option<ValR> {
    // Values of different types are told apart at once.
    if std::mem::discriminant(&left) == std::mem::discriminant(&right) {
        let is_empty = |value: &Val| match value {
            Val::Arr(items) => items.is_empty(),
            Val::Obj(members) => members.is_empty(),
            other => other.as_bytes().is_some_and(<[u8]>::is_empty),
        };
        if !is_empty(&left) && !is_empty(&right) {
            meter.charge(2 * (meter.weigh(&left)? + meter.weigh(&right)?))?;
        }
    }
    Some(Ok(operator.run(&left, &right).into()))
}

pub fn name_of_math(operator: Math) -> &'static str {
    match operator {
        Math::Add => "_add",
        Math::Sub => "_subtract",
        Math::Mul => "_multiply",
        Math::Div => "_divide",
        Math::Rem => "_remainder",
    }
}

pub fn name_of_comparison(operator: Cmp) -> &'static str {
    match operator {
        Cmp::Lt => "_less",
        Cmp::Le => "_at_most",
        Cmp::Gt => "_greater",
        Cmp::Ge => "_at_least",
        Cmp::Eq => "_equal",
        Cmp::Ne => "_unequal",
    }
}
