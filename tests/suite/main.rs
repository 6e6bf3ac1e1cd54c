//! Tests of the binary from outside. Those that mount need /dev/fuse, and fail without it.

mod accounting;
mod ansible;
mod brute_force;
mod check;
mod compare;
mod docs;
mod explain;
mod export;
mod fleet;
mod hiera;
mod html;
mod limits;
mod links;
mod model;
mod mount;
mod promises;
mod reference;
mod secrets;
mod service;
mod sources;
mod splunk;
mod stack;
mod stress;
mod support;
mod watch;
