use serde_json::Value;

use crate::support::{Ran, Scratch};

/// A scratch folder that is itself the source, as a fresh clone is.
pub struct Checkout(Scratch);

impl std::ops::Deref for Checkout {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Checkout {
    pub fn new(tree: &str) -> Checkout {
        Checkout(Scratch::new(tree))
    }

    pub fn try_run(&self, arguments: &str) -> Ran {
        self.try_sh(&format!("env -u EFFECTIVEFS_FROM effectivefs {arguments}"))
    }

    #[track_caller]
    pub fn run(&self, status: i32, arguments: &str) -> String {
        let ran = self.try_run(arguments);
        assert_eq!(ran.status, status, "{arguments}: {ran:#?}");
        if status == 2 { ran.err } else { ran.out }
    }

    #[track_caller]
    pub fn json(&self, status: i32, arguments: &str) -> Value {
        serde_json::from_str(&self.run(status, arguments)).unwrap()
    }

    pub fn findings(&self) -> Vec<String> {
        self.0.findings("--from .")
    }
}
