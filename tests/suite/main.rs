//! Tests of the binary from outside. Those that mount need /dev/fuse, and fail without it.

mod reference;
mod support;
