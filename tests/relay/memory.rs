//! How bodies share an isolate's memory.

use hooksieve::relay::ingest::upload::Upload;
use hooksieve::relay::memory::{LeaseId, Memory, Need, Pool, STALLED_AFTER};
use hooksieve::relay::{MINUTE, Millis, SECOND};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::NOW;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

struct Sender {
    upload: Upload,
    lease: LeaseId,
    size: usize,
    held: usize,
}

impl Sender {
    fn new(memory: &mut Memory, size: usize) -> Self {
        let upload = Upload::new(Some(&size.to_string()), 25 * MIB, NOW).unwrap();
        Self { upload, lease: memory.new_lease(), size, held: 0 }
    }

    /// False if it must wait for memory.
    fn send_piece(&mut self, memory: &mut Memory, now: Millis) -> bool {
        if let Some(need) = self.upload.need() {
            if memory.ask(self.lease, need, now).is_err() {
                return false;
            }
            self.held = need.bytes;
        }
        self.upload.add(self.upload.next_piece().min(self.size - self.upload.arrived())).unwrap();
        true
    }

    fn send_up_to(&mut self, memory: &mut Memory, bytes: usize, now: Millis) -> bool {
        while self.upload.arrived() < bytes {
            if !self.send_piece(memory, now) {
                return false;
            }
        }
        true
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn uploads_in_any_interleaving_all_finish_within_their_pools() {
    for seed in 0..20 {
        let (mut rng, mut memory) = (fastrand::Rng::with_seed(seed), Memory::default());
        let sizes = [20 * KIB, 200 * KIB, 200 * KIB, 200 * KIB, MIB, 25 * MIB];
        let mut senders: Vec<_> = (0..120).map(|_| Sender::new(&mut memory, rng.choice(sizes).unwrap())).collect();
        let mut now = NOW;
        while !senders.is_empty() {
            now += rng.i64(0..300);
            rng.shuffle(&mut senders);
            let moved = senders.iter_mut().map(|sender| usize::from(sender.send_piece(&mut memory, now)));
            assert!(moved.sum::<usize>() > 0, "seed {seed}: all are waiting for each other");
            for pool in [Pool::SmallBodies, Pool::LargeBodies] {
                let in_pool = senders.iter().filter(|sender| Pool::for_body(sender.size) == pool);
                assert!(in_pool.map(|sender| sender.held).sum::<usize>() <= pool.capacity(), "seed {seed}");
            }
            for done in senders.extract_if(.., |sender| sender.upload.arrived() == sender.size) {
                memory.release(done.lease);
            }
        }
        assert_eq!(memory.free(Pool::LargeBodies, now), Pool::LargeBodies.capacity());
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn an_upload_holds_what_has_arrived_and_one_piece_whatever_it_declared() {
    let mut memory = Memory::default();
    let mut sender = Sender::new(&mut memory, 25 * MIB);
    let held = [0; 6].map(|_| {
        assert!(sender.send_piece(&mut memory, NOW));
        (Pool::LargeBodies.capacity() - memory.free(Pool::LargeBodies, NOW)).div_ceil(KIB)
    });
    assert_eq!(held, [0, 16, 64, 256, 512, 768]);
    assert_eq!(sender.upload.deadline(), NOW + 13 * SECOND);
}

#[wasm_bindgen_test(unsupported = test)]
fn room_is_kept_for_an_upload_only_while_it_moves_and_it_gives_way_once_it_stalls() {
    let mut memory = Memory::default();
    let [mut first, mut second] = [0; 2].map(|_| Sender::new(&mut memory, 20 * MIB));
    assert!(first.send_up_to(&mut memory, MIB, NOW));
    assert!(!second.send_up_to(&mut memory, MIB, NOW + 100));
    assert!(second.send_up_to(&mut memory, 19 * MIB, NOW + SECOND));

    let stalled_at = NOW + SECOND + STALLED_AFTER;
    assert!(!memory.must_give_way(second.lease, stalled_at), "nobody is waiting");
    assert!(!first.send_piece(&mut memory, stalled_at - 1));
    assert_eq!([-1, 0].map(|offset| memory.must_give_way(second.lease, stalled_at + offset)), [false, true]);
}

#[wasm_bindgen_test(unsupported = test)]
fn no_pool_crowds_out_another_and_a_lease_that_is_never_ended_lapses() {
    let mut memory = Memory::default();
    let pools = [Pool::TinyBodies, Pool::SmallBodies, Pool::LargeBodies, Pool::Messages, Pool::Deliveries];
    for pool in pools {
        let lease = memory.new_lease();
        assert_eq!(memory.ask(lease, Need::whole(pool, pool.capacity()), NOW), Ok(()));
    }
    let lease = memory.new_lease();
    assert!(memory.ask(lease, Need::whole_body(1), NOW + 5 * MINUTE).is_err());
    assert_eq!(pools.map(|pool| memory.free(pool, NOW + 6 * MINUTE)), pools.map(Pool::capacity));
}

#[wasm_bindgen_test(unsupported = test)]
fn a_body_past_its_limit_is_refused_whether_or_not_it_was_declared() {
    assert_eq!(Upload::new(Some("101"), 100, NOW).err().map(|problem| problem.status), Some(413));
    for declared in [None, Some("10"), Some("junk")] {
        let mut upload = Upload::new(declared, 100, NOW).unwrap();
        assert_eq!((upload.add(100), upload.next_piece()), (Ok(()), 1));
        assert_eq!(upload.add(1).map_err(|problem| problem.status), Err(413));
    }
}
