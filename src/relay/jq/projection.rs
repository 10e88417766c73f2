//! Parses only the parts of a body that a filter reads. Most read a field or two, and parsing is most of their cost.

use std::fmt;

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern, Term};
use jaq_core::path::Part;
use jaq_json::{Map, Val};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::json;

/// The parts of a value that are read.
#[derive(Default)]
pub struct Projection {
    is_whole: bool,
    members: Vec<(String, Projection)>,
    items: Vec<(u16, Projection)>,
}

/// Finds a member's name among those that are read, without copying it.
struct Name<'a>(&'a Projection);

impl Projection {
    /// `None` if the filter may read all of its input.
    pub fn of_filter(filter: &Term<&str>) -> Option<Self> {
        let mut projection = Self::default();
        match filter {
            // What it passes on only has to be an object or a list, as the whole would be.
            Term::Call("select", condition) if condition.len() == 1 => projection.add(&condition[0])?,
            _ => projection.add(filter)?,
        }
        Some(projection)
    }

    /// `None` for all that is unusual, such as a string where a member is asked for. Parsing the whole then decides.
    pub fn parse(&self, json: &str) -> Option<Val> {
        let mut reader = serde_json::Deserializer::from_str(json);
        self.deserialize(&mut reader).ok().filter(|_| reader.end().is_ok())
    }

    /// For a term whose input is the body. None that is taken here gives the body itself as a result.
    fn add(&mut self, term: &Term<&str>) -> Option<()> {
        use BinaryOp::{Alt, And, Cmp, Comma, Math, Or, Pipe};
        match term {
            Term::Num(_) | Term::Var(_) | Term::Arr(None) | Term::Call("true" | "false" | "null", _) => Some(()),
            Term::Str(_, parts) => parts
                .iter()
                .try_for_each(|part| if let StrPart::Term(inner) = part { self.add(inner) } else { Some(()) }),
            Term::Arr(Some(first))
            | Term::Neg(first)
            | Term::TryCatch(first, _)
            | Term::BinOp(first, Pipe(None), _) => self.add(first),
            Term::BinOp(left, And | Or | Alt | Comma | Cmp(_) | Math(_) | Pipe(Some(Pattern::Var(_))), right) => {
                self.add(left).and_then(|()| self.add(right))
            }
            Term::IfThenElse(branches, Some(otherwise)) => {
                let terms = branches.iter().flat_map(|(condition, then)| [condition, then]);
                terms.chain([&**otherwise]).try_for_each(|term| self.add(term))
            }
            Term::Path(start, path) => {
                for (part, _) in &path.0 {
                    match part {
                        Part::Index(index) => self.add(index)?,
                        Part::Range(from, to) => from.iter().chain(to).try_for_each(|bound| self.add(bound))?,
                    }
                }
                if !matches!(**start, Term::Id) {
                    return self.add(start);
                }
                self.add_path(&mut path.0.iter().map(|(part, _)| part));
                (!self.is_whole).then_some(())
            }
            _ => None,
        }
    }

    /// All is read of the value at which the path stops being plain.
    fn add_path<'a>(&mut self, parts: &mut dyn Iterator<Item = &'a Part<Term<&'a str>>>) {
        match parts.next() {
            Some(Part::Index(Term::Str(None, text))) => match text[..] {
                [StrPart::Str(name)] => entry(&mut self.members, name.into()).add_path(parts),
                _ => self.is_whole = true,
            },
            Some(Part::Index(Term::Num(digits))) => match digits.parse() {
                Ok(index) => entry(&mut self.items, index).add_path(parts),
                Err(_) => self.is_whole = true,
            },
            _ => self.is_whole = true,
        }
    }
}

fn entry<Key: PartialEq>(known: &mut Vec<(Key, Projection)>, key: Key) -> &mut Projection {
    let place = known.iter().position(|(other, _)| *other == key).unwrap_or(known.len());
    if place == known.len() {
        known.push((key, Projection::default()));
    }
    &mut known[place].1
}

impl<'de> DeserializeSeed<'de> for &Projection {
    type Value = Val;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Val, D::Error> {
        if !self.is_whole {
            return reader.deserialize_any(self);
        }
        json::parse_valid(<&RawValue>::deserialize(reader)?.get()).map_err(D::Error::custom)
    }
}

impl<'de> Visitor<'de> for &Projection {
    type Value = Val;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object, a list or null")
    }

    fn visit_unit<E>(self) -> Result<Val, E> {
        Ok(Val::Null)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Val, A::Error> {
        let mut object = Map::default();
        while let Some(wanted) = members.next_key_seed(Name(self))? {
            match wanted {
                Some((name, inner)) => {
                    drop(object.insert(Val::utf8_str(name.clone()), members.next_value_seed(inner)?))
                }
                None => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        Ok(Val::obj(object))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Val, A::Error> {
        // An error would quote the list, so that must be whole.
        if !self.members.is_empty() {
            return Err(A::Error::custom("a member of a list"));
        }
        let mut list = Vec::new();
        for place in 0..=self.items.iter().map(|(index, _)| *index).max().unwrap_or(0) {
            let item = match self.items.iter().find(|(index, _)| *index == place) {
                Some((_, inner)) => items.next_element_seed(inner)?,
                None => items.next_element::<IgnoredAny>()?.map(|_| Val::Null),
            };
            let Some(item) = item else { return Ok(Val::from_iter(list)) };
            list.push(item);
        }
        while items.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Val::from_iter(list))
    }
}

impl<'de, 'a> DeserializeSeed<'de> for Name<'a> {
    type Value = Option<&'a (String, Projection)>;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Self::Value, D::Error> {
        reader.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Name<'a> {
    type Value = Option<&'a (String, Projection)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a name")
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(self.0.members.iter().find(|(wanted, _)| wanted == name))
    }
}
