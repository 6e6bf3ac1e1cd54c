//! What a change means, told once however many views have it.

use std::sync::Arc;

use arcstr::ArcStr;
use indexmap::IndexMap;
use serde::Serialize;

use crate::model::{Origin, Syntax};
use crate::report::Mask;
use crate::system::compare::{self, NoticeKind};

#[derive(Serialize)]
pub struct Notice {
    pub kind: NoticeKind,
    /// A sentence with no full stop. It is masked.
    pub message: String,
    pub origin: Origin,
    pub views: Vec<ArcStr>,
}

/// The views that one comparison stands for.
type Views = Arc<[ArcStr]>;

#[derive(Default)]
pub struct Notices(IndexMap<(NoticeKind, Origin, String), Vec<Views>>);

impl Notices {
    pub fn add(&mut self, notice: compare::Notice, mask: &Mask, views: &Views) {
        let key = mask.at(Syntax::Conf, &notice.key, notice.values.iter().map(|(_, node)| node));
        let mut message = mask.sentence(&notice.message);
        for (words, node) in &notice.values {
            message += &format!("; {words} {}", key.show(node));
        }
        self.0.entry((notice.kind, notice.origin, message)).or_default().push(views.clone());
    }

    /// The gravest kind first.
    pub fn finish(mut self) -> Vec<Notice> {
        self.0.sort_keys();
        let notice = |((kind, origin, message), views): (_, Vec<Views>)| {
            let mut views = views.concat();
            views.sort_unstable();
            Notice { kind, message, origin, views }
        };
        self.0.into_iter().map(notice).collect()
    }
}
