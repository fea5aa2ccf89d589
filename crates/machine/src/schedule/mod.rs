//! Instruction scheduling within a block.
//!
//! A block is cut into *runs* at calls and other fixed points, and at a fixed length, which bounds the work on each.
//! A new order is kept only if it is better than the old one by the scheduler's own measure.

mod graph;
mod latency;
mod pressure;

pub use latency::{Issue, schedule_for_latency};
pub use pressure::PressureScheduler;
