//! Setting and deleting by path, as jq does. jaq's own fail where a parent is missing, which in webhooks it often is.

use jaq_core::ValT as _;
use jaq_core::path::Opt;
use jaq_json::{Error, Map, Rc, Val, ValR};
use jaq_std::ValT as _;

use super::meter::{MAX_DEPTH, Meter};

/// Makes the objects that each path leads through, where they are missing.
pub fn make_parents(mut value: Val, paths: &Val) -> ValR {
    for path in items(paths)? {
        steps(path)?.iter().try_fold(&mut value, make_place);
    }
    Ok(value)
}

pub fn set(mut value: Val, path: &Val, new: Val) -> ValR {
    let place = steps(path)?.iter().try_fold(&mut value, make_place);
    *place.ok_or_else(|| Error::str(format_args!("cannot set {path}")))? = new;
    Ok(value)
}

/// The paths are sorted, so that going backwards moves no item that is still to be deleted.
pub fn delete(meter: &Meter, mut value: Val, sorted_paths: &Val) -> Option<ValR> {
    let paths = match items(sorted_paths).and_then(|paths| paths.iter().map(steps).collect::<Result<Vec<_>, _>>()) {
        Ok(paths) => paths,
        Err(error) => return Some(Err(error)),
    };
    for path in paths.into_iter().rev() {
        let Some((last, way)) = path.split_last() else { return Some(Ok(Val::Null)) };
        match way.iter().try_fold(&mut value, place) {
            Some(Val::Obj(members)) => {
                meter.charge(members.get_index_of(last).map_or(0, |index| members.len() - index))?;
                Rc::make_mut(members).shift_remove(last);
            }
            Some(list @ Val::Arr(_)) if !matches!(last, Val::Arr(_)) => {
                meter.charge(items(list).ok()?.len() / if last.is_int() { 64 } else { 1 })?;
                *list = std::mem::take(list).map_index(last, Opt::Optional, |_| std::iter::empty()).ok()?;
            }
            _ => {}
        }
    }
    Some(Ok(value))
}

pub fn items(list: &Val) -> Result<&[Val], Error> {
    if let Val::Arr(items) = list { Ok(items) } else { Err(Error::typ(list.clone(), "array")) }
}

fn steps(path: &Val) -> Result<&[Val], Error> {
    let steps = items(path)?;
    if steps.len() <= MAX_DEPTH { Ok(steps) } else { Err(Error::str("a path is too long")) }
}

fn make_place<'a>(parent: &'a mut Val, step: &Val) -> Option<&'a mut Val> {
    if step.is_utf8_str() {
        if *parent == Val::Null {
            *parent = Val::obj(Map::default());
        }
        if let Val::Obj(members) = parent {
            Rc::make_mut(members).entry(step.clone()).or_default();
        }
    }
    place(parent, step)
}

fn place<'a>(parent: &'a mut Val, step: &Val) -> Option<&'a mut Val> {
    match parent {
        Val::Obj(members) => Rc::make_mut(members).get_mut(step),
        Val::Arr(items) => {
            let index = step.as_isize()?;
            let index = if index < 0 { items.len().checked_add_signed(index)? } else { index.unsigned_abs() };
            Rc::make_mut(items).get_mut(index)
        }
        _ => None,
    }
}
