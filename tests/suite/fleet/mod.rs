//! The hosts that a repository feeds.
