//! References, values and `trace`.
