//! Runs tasks on a virtual clock, which stands still while any of them computes and then jumps to the next timer.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};

use futures_channel::oneshot;
use futures_util::future::{Either, select};
use hooksieve::relay::Millis;

use crate::NOW;

/// One life of an object. Its tasks end with it.
pub type Life = u64;

/// The life of all that is not an object.
pub const OUTSIDE: Life = 0;

const MOST_STEPS_IN_AN_INSTANT: u32 = 200_000;

type Task = Pin<Box<dyn Future<Output = ()>>>;

#[derive(Default)]
pub struct Clock {
    elapsed: Cell<Millis>,
    steps_in_instant: Cell<u32>,
    last_id: Cell<u64>,
    timers: RefCell<BTreeMap<(Millis, u64), oneshot::Sender<()>>>,
    tasks: RefCell<BTreeMap<(Life, u64), Task>>,
    ready: Arc<Mutex<VecDeque<(Life, u64)>>>,
}

struct TaskWaker {
    task: (Life, u64),
    ready: Arc<Mutex<VecDeque<(Life, u64)>>>,
}

impl Clock {
    pub fn now(&self) -> Millis {
        NOW + self.elapsed.get()
    }

    pub fn new_id(&self) -> u64 {
        self.last_id.set(self.last_id.get() + 1);
        self.last_id.get()
    }

    /// The receiver gets an error if the life ends first.
    pub fn spawn<T: 'static>(&self, life: Life, work: impl Future<Output = T> + 'static) -> oneshot::Receiver<T> {
        let (task, (sender, result)) = ((life, self.new_id()), oneshot::channel());
        self.tasks.borrow_mut().insert(task, Box::pin(async { drop(sender.send(work.await)) }));
        self.ready.lock().unwrap().push_back(task);
        result
    }

    pub fn detach<T: 'static>(&self, life: Life, work: impl Future<Output = T> + 'static) {
        drop(self.spawn(life, work));
    }

    /// Lets other tasks in even if the time is zero.
    pub async fn sleep(&self, time: Millis) {
        let (sender, rung) = oneshot::channel();
        self.timers.borrow_mut().insert((self.now() + time.max(0), self.new_id()), sender);
        rung.await.unwrap();
    }

    pub async fn within<T>(&self, time: Millis, work: impl Future<Output = T>) -> Option<T> {
        match select(pin!(work), pin!(self.sleep(time))).await {
            Either::Left((result, _)) => Some(result),
            Either::Right(_) => None,
        }
    }

    pub fn has_tasks(&self, life: Life) -> bool {
        self.tasks.borrow().range((life, 0)..(life + 1, 0)).next().is_some()
    }

    pub fn end(&self, life: Life) {
        let ended: Vec<_> = self.tasks.borrow_mut().extract_if((life, 0)..(life + 1, 0), |_, _| true).collect();
        drop(ended);
    }

    /// Tasks hold the world that holds them, so it is freed only by this.
    pub fn end_all(&self) {
        drop(self.tasks.take());
    }

    /// Runs everything until `work` is done.
    pub fn finish<T: 'static>(&self, work: impl Future<Output = T> + 'static) -> T {
        let mut result = self.spawn(OUTSIDE, work);
        loop {
            if let Some(result) = result.try_recv().unwrap() {
                return result;
            }
            self.step();
        }
    }

    fn step(&self) {
        self.steps_in_instant.set(self.steps_in_instant.get() + 1);
        assert!(self.steps_in_instant.get() < MOST_STEPS_IN_AN_INSTANT, "something spins");
        let next = self.ready.lock().unwrap().pop_front();
        let Some(id) = next else { return self.ring_next_timer() };
        let Some(mut task) = self.tasks.borrow_mut().remove(&id) else { return };
        let waker = Waker::from(Arc::new(TaskWaker { task: id, ready: self.ready.clone() }));
        if task.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
            self.tasks.borrow_mut().insert(id, task);
        }
    }

    fn ring_next_timer(&self) {
        let Some(((at, _), timer)) = self.timers.borrow_mut().pop_first() else { panic!("all tasks wait for ever") };
        if timer.send(()).is_ok() && at > self.now() {
            self.elapsed.set(at - NOW);
            self.steps_in_instant.set(0);
        }
    }
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.ready.lock().unwrap().push_back(self.task);
    }
}
