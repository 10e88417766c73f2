//! One object's storage: rows that take room, statements that can fail, and transactions that roll back.

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use fastrand::Rng;
use futures_channel::mpsc::UnboundedSender;
use hooksieve::relay::delivery::Delivery;
use hooksieve::relay::stats::{Counts, Series};
use hooksieve::relay::storage::Storage;
use hooksieve::relay::{Millis, Problem, Result, Seq};

use super::tables::Rows;

pub const PAGE_BYTES: usize = 4096;

/// Each row with the bytes that it takes.
pub type Table<Key, Row> = BTreeMap<Key, (Row, usize)>;

type Undo = Box<dyn FnOnce(&mut Rows)>;

/// A write that the judge follows, once it is committed.
pub enum Write {
    Record { name: String, json: String },
    Event { seq: Seq, layout: u16, body: Rc<[u8]> },
    Delivery(Box<Delivery>),
    Deletion(Seq),
    Erasure(Seq),
}

#[derive(Clone)]
pub struct Disk(Rc<State>);

pub struct State {
    /// The chance that a statement fails.
    pub failure_chance: Cell<f64>,
    /// How many more statements succeed before one fails.
    pub fails_after: Cell<Option<usize>>,
    /// No write may take it beyond this size.
    pub cap: Cell<usize>,
    pub alarm: Cell<Option<Millis>>,
    pub usage: RefCell<Usage>,
    rows: RefCell<Rows>,
    bytes: Cell<usize>,
    undo_log: RefCell<Vec<Undo>>,
    open_transactions: Cell<usize>,
    journal: RefCell<Vec<Write>>,
    alarm_changes: UnboundedSender<()>,
    rng: RefCell<Rng>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    pub events_read: usize,
    /// Index entries are left out.
    pub rows_written: usize,
    pub alarms_set: usize,
    pub failures: usize,
    pub rollbacks: usize,
    pub refusals_at_cap: usize,
}

impl Disk {
    pub fn new(cap: usize, alarm_changes: UnboundedSender<()>, rng: Rng) -> Self {
        Self(Rc::new(State {
            failure_chance: Cell::new(0.0),
            fails_after: Cell::new(None),
            cap: Cell::new(cap),
            alarm: Cell::new(None),
            usage: RefCell::default(),
            rows: RefCell::default(),
            bytes: Cell::new(0),
            undo_log: RefCell::default(),
            open_transactions: Cell::new(0),
            journal: RefCell::default(),
            alarm_changes,
            rng: RefCell::new(rng),
        }))
    }

    /// For the judge, whose reads never fail.
    pub fn rows(&self) -> Ref<'_, Rows> {
        self.0.rows.borrow()
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes.get().next_multiple_of(PAGE_BYTES)
    }

    pub fn take_journal(&self) -> Vec<Write> {
        self.0.journal.take()
    }

    /// All before the last few deliveries that were saved.
    pub fn take_journal_up_to_last(&self, deliveries: usize) -> Vec<Write> {
        let mut journal = self.0.journal.borrow_mut();
        let saves = journal.iter().enumerate().filter(|(_, write)| matches!(write, Write::Delivery(_)));
        let end = saves.rev().nth(deliveries - 1).map_or(0, |(index, _)| index);
        journal.drain(..end).collect()
    }

    pub fn note(&self, write: Write) {
        self.0.journal.borrow_mut().push(write);
    }

    pub fn read(&self) -> Result<Ref<'_, Rows>> {
        self.begin_statement().map(|()| self.rows())
    }

    /// One statement, which writes one row and its index entries, or none of them.
    pub fn write(&self, change: impl FnOnce()) -> Result<()> {
        let size_before = self.bytes();
        self.all_or_nothing(|| {
            self.begin_statement()?;
            change();
            if self.bytes() > self.cap.get().max(size_before) {
                self.usage.borrow_mut().refusals_at_cap += 1;
                return Err(Problem::unavailable("The database is full."));
            }
            self.usage.borrow_mut().rows_written += 1;
            Ok(())
        })
    }

    /// Within `write`. `None` deletes the row.
    pub fn set<Key: Ord + Clone + 'static, Row: 'static>(
        &self,
        table: fn(&mut Rows) -> &mut Table<Key, Row>,
        key: Key,
        row: Option<(Row, usize)>,
    ) {
        let swap = move |rows: &mut Rows, key: Key, row: Option<(Row, usize)>| match row {
            Some(row) => table(rows).insert(key, row),
            None => table(rows).remove(&key),
        };
        let added = row.as_ref().map_or(0, |(_, bytes)| *bytes);
        let former = swap(&mut self.0.rows.borrow_mut(), key.clone(), row);
        self.0.bytes.set(self.0.bytes.get() + added - former.as_ref().map_or(0, |(_, bytes)| *bytes));
        self.undo_log.borrow_mut().push(Box::new(move |rows| drop(swap(rows, key, former))));
    }

    pub fn begin_statement(&self) -> Result<()> {
        let countdown = self.fails_after.get();
        self.fails_after.set(countdown.and_then(|left| left.checked_sub(1)));
        let chance = self.failure_chance.get();
        if countdown == Some(0) || chance > 0.0 && self.rng.borrow_mut().f64() < chance {
            self.usage.borrow_mut().failures += 1;
            return Err(Problem::unavailable("Storage failed."));
        }
        Ok(())
    }

    fn all_or_nothing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (undone, noted, bytes) = (self.undo_log.borrow().len(), self.journal.borrow().len(), self.0.bytes.get());
        self.open_transactions.set(self.open_transactions.get() + 1);
        let result = work();
        self.open_transactions.set(self.open_transactions.get() - 1);
        let mut undo_log = self.undo_log.borrow_mut();
        if result.is_err() {
            self.usage.borrow_mut().rollbacks += usize::from(undo_log.len() > undone);
            for undo in undo_log.drain(undone..).rev() {
                undo(&mut self.0.rows.borrow_mut());
            }
            self.journal.borrow_mut().truncate(noted);
            self.0.bytes.set(bytes);
        } else if self.open_transactions.get() == 0 {
            undo_log.clear();
        }
        result
    }
}

impl std::ops::Deref for Disk {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl Storage for Disk {
    fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.all_or_nothing(|| {
            let result = work()?;
            // The commit can fail too.
            self.begin_statement()?;
            Ok(result)
        })
    }

    fn record(&self, name: &str) -> Result<Option<String>> {
        Ok(self.read()?.records.get(name).map(|(json, _)| json.clone()))
    }

    fn save_record(&self, name: &str, json: &str) -> Result<()> {
        self.write(|| {
            self.set(|rows| &mut rows.records, name.into(), Some((json.into(), json.len())));
            self.note(Write::Record { name: name.into(), json: json.into() });
        })
    }

    fn kept_answer(&self, key: &str, since: Millis) -> Result<Option<String>> {
        Ok(self.read()?.answers.get(key).filter(|((_, at), _)| *at >= since).map(|((json, _), _)| json.clone()))
    }

    fn keep_answer(&self, key: &str, json: &str, now: Millis) -> Result<()> {
        self.write(|| self.set(|rows| &mut rows.answers, key.into(), Some(((json.into(), now), json.len()))))
    }

    fn delete_answers_before(&self, time: Millis) -> Result<()> {
        let answers = self.read()?.answers.clone();
        let mut old = answers.into_iter().filter(|(_, ((_, at), _))| *at < time);
        old.try_for_each(|(key, _)| self.write(|| self.set(|rows| &mut rows.answers, key, None)))
    }

    fn size(&self) -> Result<u64> {
        self.begin_statement().map(|()| self.bytes() as u64)
    }

    fn set_alarm(&self, at: Millis) -> Result<()> {
        self.begin_statement()?;
        self.alarm.set(Some(at));
        self.usage.borrow_mut().alarms_set += 1;
        self.alarm_changes.unbounded_send(()).unwrap();
        Ok(())
    }

    fn hour(&self, source: &str, hour: Millis) -> Result<Option<Series>> {
        Ok(self.read()?.history.get(&(hour, source.into())).map(|((_, minutes), _)| minutes.clone()))
    }

    fn save_hour(&self, source: &str, hour: Millis, total: &Counts, minutes: &Series) -> Result<()> {
        let row = ((total.clone(), minutes.clone()), 150 * (minutes.len() + 1));
        self.write(|| self.set(|rows| &mut rows.history, (hour, source.into()), Some(row)))
    }

    fn delete_hours_before(&self, hour: Millis) -> Result<()> {
        let old: Vec<_> = self.read()?.history.keys().filter(|(at, _)| *at < hour).cloned().collect();
        old.into_iter().try_for_each(|key| self.write(|| self.set(|rows| &mut rows.history, key, None)))
    }

    fn hours_from(&self, hour: Millis, by_minute: bool) -> Result<Vec<(String, Series)>> {
        let (rows, mut hours) = (self.read()?, Vec::new());
        for ((at, source), ((total, minutes), _)) in rows.history.range((hour, String::new())..) {
            hours.push((source.clone(), if by_minute { minutes.clone() } else { [(*at, total.clone())].into() }));
        }
        Ok(hours)
    }
}
