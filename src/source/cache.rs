//! Results that are kept for as long as what they were made from stays the same.

use std::any::{Any, TypeId};
use std::sync::Arc;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};

use super::{Audiences, Reader, Record};
use crate::model::{Result, Weigh};

/// Weighing walks the whole value, which a command that makes only this many can spare itself.
const UNWEIGHED_MEMOS: usize = 16;
const WORTH_FREEING: u64 = 16 << 20;
const MEMO_OVERHEAD: usize = 320;

type MemoKey = (TypeId, String);

#[derive(Clone)]
pub(super) struct Memo {
    value: Result<Option<Arc<dyn Any + Send + Sync>>>,
    record: Arc<Record>,
    weight: usize,
}

impl Memo {
    fn typed<T: Send + Sync + 'static>(self) -> Result<Option<Arc<T>>> {
        self.value.map(|value| value.and_then(|value| value.downcast().ok()))
    }
}

/// The version of a result before the current one, with those who could read it then.
pub(super) struct Previous<T> {
    pub value: Arc<T>,
    pub audiences: Audiences,
}

#[derive(Clone)]
pub(super) struct ByWeight;

impl Weighter<MemoKey, Memo> for ByWeight {
    fn weight(&self, (_, key): &MemoKey, memo: &Memo) -> u64 {
        (MEMO_OVERHEAD + key.len() + memo.weight) as u64
    }
}

pub(super) type Memos = Cache<MemoKey, Memo, ByWeight, foldhash::fast::RandomState>;

pub(super) fn new_memos(capacity: u64) -> Memos {
    // One shard, so that a single entry may be nearly as large as the whole cache.
    let options = OptionsBuilder::new().shards(1).estimated_items_capacity(256).weight_capacity(capacity).build();
    Cache::with_options(
        options.expect("both capacities are set"),
        ByWeight,
        Default::default(),
        DefaultLifecycle::default(),
    )
}

impl Reader<'_> {
    /// The result of `make`, reused for as long as everything it read stays the same. `key` and `T` identify it.
    pub fn cached<T: Weigh + Send + Sync + 'static>(
        &self,
        key: &str,
        make: impl FnOnce(&Reader) -> Result<T>,
    ) -> Result<Arc<T>> {
        let value = self.memo(key.to_owned(), |reader, _| Ok(Some(Arc::new(make(reader)?))))?;
        Ok(value.expect("a memo that is made here always holds a value"))
    }

    /// Like [`Reader::cached`], for a result that a command which runs once will not ask for again.
    pub fn cached_if_live<T: Weigh + Send + Sync + 'static>(
        &self,
        key: &str,
        make: impl FnOnce(&Reader) -> Result<T>,
    ) -> Result<Arc<T>> {
        if self.source.monitor.is_some() { self.cached(key, make) } else { make(self).map(Arc::new) }
    }

    /// Tells the cache that a walk of the whole source is done with what it has read so far.
    pub fn move_on(&self) {
        if self.source.monitor.is_none() && self.source.memos.weight() > WORTH_FREEING {
            self.source.memos.clear();
        }
    }

    pub(super) fn memo<T: Weigh + Send + Sync + 'static>(
        &self,
        key: String,
        make: impl FnOnce(&Reader, Option<Previous<T>>) -> Result<Option<Arc<T>>>,
    ) -> Result<Option<Arc<T>>> {
        let (key, memos, is_live) = ((TypeId::of::<T>(), key), &self.source.memos, self.source.monitor.is_some());
        let memo = match memos.get(&key) {
            Some(memo) if self.holds(&memo.record) => memo,
            outdated => {
                let previous = outdated.and_then(|memo| {
                    let audiences = memo.record.audiences;
                    Some(Previous { value: memo.typed().ok()??, audiences })
                });
                let (value, record) = self.recorded(|reader| make(reader, previous));
                let mut weight = record.weight();
                if let Ok(Some(value)) = &value
                    && (is_live || memos.len() >= UNWEIGHED_MEMOS)
                {
                    weight += value.weight();
                }
                let memo = Memo { value: value.map(|value| value.map(|value| value as _)), record, weight };
                memos.insert(key, memo.clone());
                memo
            }
        };
        if is_live {
            self.record.borrow_mut().nest(&memo.record);
        }
        memo.typed()
    }
}
