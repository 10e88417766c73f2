//! Stories with exact endings, for what a random history leaves open. The simulation's judge watches these too.

mod alarms;
mod alerts;
mod bounds;
mod cleanups;
mod counts;
mod customers;
mod email;
mod first_release;
mod layouts;
mod limits;
mod manners;
mod order;
mod quarantine;
mod records;
mod replays;
mod retention;
mod rig;
mod sending;
mod sending_histories;
mod surge;
mod throughput;
