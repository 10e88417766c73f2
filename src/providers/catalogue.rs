//! The presets. build.rs gathers their files, and each is read when it is first used.

use std::sync::OnceLock;

use super::Provider;
use super::coded::{CODED, hooksieve};
use super::declaration::Declaration;
use crate::Error;
use crate::edition::VERIFIES;
use crate::error::error;
use crate::option_table::{Mistake, is_same_choice};

const NAMES: &str = include_str!(concat!(env!("OUT_DIR"), "/names.txt"));

/// In the same order, a line of JSON for each.
const DECLARATIONS: &str = include_str!(concat!(env!("OUT_DIR"), "/declarations.txt"));

/// And each one's title and evidence.
pub(crate) const DESCRIPTIONS: &[(&str, &[&str])] = include!(concat!(env!("OUT_DIR"), "/descriptions.rs"));

type Preset = &'static Provider<'static>;

static LOADED: [OnceLock<Preset>; DESCRIPTIONS.len()] = [const { OnceLock::new() }; DESCRIPTIONS.len()];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    NAMES.split(' ')
}

pub(crate) fn find_preset(name: &str) -> Result<Preset, Error> {
    let find = |fits: &dyn Fn(&str) -> bool| names().zip(&LOADED).enumerate().find(|(_, (known, _))| fits(known));
    let found = find(&|known| known == name).or_else(|| find(&|known| is_same_choice(known, name)));
    let (position, (name, cell)) = found.ok_or_else(|| unknown(name))?;
    if let Some(preset) = cell.get() {
        return Ok(preset);
    }
    let declaration = DECLARATIONS.split('\n').nth(position).unwrap_or_default();
    let mut coded = *CODED.iter().find(|coded| coded.name == name).unwrap_or(&Provider::DEFAULT);
    if VERIFIES && name == hooksieve::NAME {
        coded.events.complete = Some(|incoming, event| hooksieve::complete(incoming, event, find_preset));
    }
    let declaration =
        Mistake::or(declaration, |table| Box::new(Declaration::read(name.into(), table, coded, find_preset)))
            .map_err(|fault| error!(InvalidConfig, "{name}.toml: {}", fault.message()))?;
    // Kept for good, so that a preset costs a request no more than a constant would.
    let declaration = Box::leak(declaration);
    let schemes = if declaration.has_schemes() { declaration.schemes().leak() } else { declaration.provider().schemes };
    Ok(cell.get_or_init(|| Box::leak(Box::new(Provider { schemes, ..declaration.provider() }))))
}

fn unknown(name: &str) -> Error {
    // Something long here is more likely a secret in the wrong place than a name.
    let shown = if name.len() <= 20 && !name.starts_with("whs") { name } else { "..." };
    let initial = |name: &str| name.bytes().next().map(|letter| letter.to_ascii_lowercase());
    let alike: Vec<_> = names().filter(|known| initial(known) == initial(shown)).collect();
    let hint = if alike.is_empty() { String::new() } else { format!(", such as {}", alike.join(", ")) };
    error!(UnknownProvider, "There is no provider named \"{shown}\". Use one that `providers` lists{hint}.")
}
