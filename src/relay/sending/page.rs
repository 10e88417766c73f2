//! Svix's pages. `iterator` leads on through a list, and `prevIterator`, which starts with `-`, back towards its top.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::ask::Reply;
use crate::relay::cursor::Order;
use crate::relay::fields::Fields;
use crate::relay::{Problem, Result, invalid};

/// A page ends with the item that takes it past this, since it is held in memory several times over.
const MOST_BYTES: usize = 2 * 1024 * 1024;

/// Is given a list's items in the order of its `walk`, each with a mark from which a later page can go on.
pub struct Page {
    pub limit: usize,
    /// The mark that the walk starts beyond.
    pub start: Option<String>,
    pub walk: Order,
    pub is_backwards: bool,
    /// The marks of the first and last items that the walk came to, whether or not they are listed.
    pub first: Option<String>,
    last: Option<String>,
    items: Vec<Box<RawValue>>,
    bytes: usize,
    pub is_done: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageView {
    data: Vec<Box<RawValue>>,
    iterator: Option<String>,
    prev_iterator: Option<String>,
    done: bool,
}

impl Page {
    /// For a list whose order the request may choose.
    pub fn in_any_order(query: &mut Fields, usual: Order) -> Result<Self> {
        let order = match query.text("order")?.as_deref() {
            None => usual,
            Some("ascending") => Order::Asc,
            Some("descending") => Order::Desc,
            Some(_) => return Err(invalid!("`order` must be ascending or descending.")),
        };
        Self::new(query, order)
    }

    pub fn new(query: &mut Fields, order: Order) -> Result<Self> {
        let iterator = query.text("iterator")?;
        let backwards_from = iterator.as_ref().and_then(|text| text.strip_prefix('-')).map(String::from);
        let is_backwards = backwards_from.is_some();
        Ok(Self {
            limit: query.limit(50, 250)?,
            start: backwards_from.or(iterator),
            walk: if is_backwards == (order == Order::Asc) { Order::Desc } else { Order::Asc },
            is_backwards,
            first: None,
            last: None,
            items: Vec::new(),
            bytes: 0,
            is_done: true,
        })
    }

    pub fn unknown_iterator() -> Problem {
        invalid!("`iterator` must come from an earlier page of this list.")
    }

    /// For an item that the list leaves out.
    pub fn pass(&mut self, mark: String) {
        self.first.get_or_insert_with(|| mark.clone());
        self.last = Some(mark);
    }

    /// If the page is full, it is no longer `is_done`, and the walk is to stop.
    pub fn add<T: Serialize>(&mut self, mark: String, item: impl FnOnce() -> Result<T>) -> Result<()> {
        if self.items.len() == self.limit || self.bytes > MOST_BYTES {
            self.is_done = false;
            return Ok(());
        }
        let item = to_raw_value(&item()?)?;
        self.bytes += item.get().len();
        self.items.push(item);
        self.pass(mark);
        Ok(())
    }

    /// Adds those beyond the start, of items whose marks sort as they do.
    pub fn add_all<I, T: Serialize>(&mut self, mut all: Vec<(String, I)>, view: impl Fn(I) -> Result<T>) -> Result<()> {
        let (start, is_ascending) = (self.start.as_ref(), self.walk == Order::Asc);
        all.retain(|(mark, _)| start.is_none_or(|start| if is_ascending { mark > start } else { mark < start }));
        all.sort_by(|(one, _), (other, _)| if is_ascending { one.cmp(other) } else { other.cmp(one) });
        for (mark, item) in all {
            self.add(mark, || view(item))?;
        }
        Ok(())
    }

    /// An empty page gives its start again, so that a caller can poll.
    pub fn into_reply(self) -> Result<Reply> {
        let (mut data, mut ends) = (self.items, [self.first, self.last].map(|mark| mark.or(self.start.clone())));
        if self.is_backwards {
            data.reverse();
            ends.reverse();
        }
        let [top, iterator] = ends;
        Reply::ok(&PageView { data, iterator, prev_iterator: top.map(|mark| format!("-{mark}")), done: self.is_done })
    }
}
