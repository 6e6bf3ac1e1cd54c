//! Hashes that are the same on every run.

use std::hash::{Hash, Hasher};

use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::xxh3_128;

const CHUNK: usize = 16 << 10;

pub fn digest(value: &impl Hash) -> u128 {
    let mut chunked = Chunked(Vec::with_capacity(256));
    value.hash(&mut chunked);
    xxh3_128(&chunked.0)
}

/// The hash that users see, and can check with `sha256sum`.
pub fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Gathers the many small writes of a tree, since xxh3 is fast only on long ones.
struct Chunked(Vec<u8>);

impl Hasher for Chunked {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        if self.0.len() > CHUNK {
            let so_far = xxh3_128(&self.0).to_le_bytes();
            self.0.clear();
            self.0.extend_from_slice(&so_far);
        }
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.0) as u64
    }
}
