//! The objects through which one template reads variables, and their record of what it read.

use std::fmt;
use std::sync::Arc;

use arcstr::ArcStr;
use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{Error, ErrorKind, Value as Jinja};
use parking_lot::Mutex;

use super::evaluate::Evaluation;
use super::{Doubt, Scope, environment, python};
use crate::model::{Node, Syntax, Value};

/// A value that a template has reached, under the name that it used.
#[derive(Clone)]
pub struct Place {
    pub name: ArcStr,
    pub scope: Arc<Scope>,
    pub node: Node,
    /// It is `!unsafe` or has been evaluated, so no text in it is a template.
    pub is_final: bool,
}

impl Place {
    pub fn new(name: ArcStr, scope: &Arc<Scope>, node: &Node, is_final: bool) -> Place {
        Place { name, scope: scope.clone(), node: node.clone(), is_final: is_final || node.is_verbatim() }
    }
}

#[derive(Default)]
pub struct Reads {
    /// By name. An undefined name has no place.
    pub inputs: IndexMap<ArcStr, Option<Place>, foldhash::fast::RandomState>,
    /// The first thing that could not be known.
    pub doubt: Option<Doubt>,
    /// The last name that was undefined. It matters only if the template then fails.
    pub undefined: Option<ArcStr>,
}

/// One run of one template.
pub struct Frame {
    pub evaluation: Arc<Evaluation>,
    pub reads: Mutex<Reads>,
}

impl Frame {
    /// Stops the template. The doubt holds even if the template goes on all the same.
    fn give_up(&self, doubt: Doubt) -> Option<Jinja> {
        self.reads.lock().doubt.get_or_insert(doubt);
        Some(Error::from(ErrorKind::InvalidOperation).into())
    }

    fn miss(&self, name: ArcStr) -> Option<Jinja> {
        let mut reads = self.reads.lock();
        reads.inputs.insert(name.clone(), None);
        reads.undefined = Some(name);
        None
    }

    fn note(&self, place: &Place) {
        self.reads.lock().inputs.entry(place.name.clone()).or_insert_with(|| Some(place.clone()));
    }

    fn read(self: &Arc<Frame>, written: Place) -> Option<Jinja> {
        let place = match self.evaluation.follow(&written) {
            Ok(place) => place,
            Err(Doubt::Undefined(name)) => {
                self.reads.lock().undefined = Some(name);
                return Some(Jinja::UNDEFINED);
            }
            Err(doubt) => return self.give_up(doubt),
        };
        if place.node.value.is_container() {
            // What chose this list or map is an input, whichever part of it is read.
            if !written.node.value.is_container() {
                self.note(&written);
            }
            return Some(Jinja::from_object(Container { frame: self.clone(), place }));
        }
        self.note(&written);
        match &place.node.value {
            Value::Vault(_) => self.give_up(Doubt::Encrypted(place.name)),
            Value::Error(_) => self.give_up(Doubt::SetByRun(place.name)),
            scalar => python::scalar(scalar).or_else(|| self.give_up(Doubt::Unsupported(scalar.kind().into()))),
        }
    }
}

fn name_below(above: Option<&str>, name: &str) -> ArcStr {
    let needs_quotes = name.is_empty() || name.contains(['.', '"']);
    let quoted = needs_quotes.then(|| Syntax::Nested.spell_exactly(&[name.into()]).to_string());
    match (above, quoted.as_deref().unwrap_or(name)) {
        (Some(above), name) => [above, ".", name].concat().into(),
        (None, name) => name.into(),
    }
}

/// All of one host's variables.
pub struct Variables {
    pub frame: Arc<Frame>,
    pub scope: Arc<Scope>,
}

impl Object for Variables {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Jinja> {
        let Variables { frame, scope } = &**self;
        if key == "hostvars" {
            return Some(Jinja::from_object(HostVars(frame.clone())));
        }
        if environment::FUNCTIONS.contains(&key) && scope.vars.child(key).is_none() {
            return None;
        }
        let name = name_below(scope.prefix.as_deref(), key);
        match scope.get(key) {
            Ok(Some(node)) => frame.read(Place::new(name, scope, node, false)),
            Ok(None) => frame.miss(name),
            Err(doubt) => frame.give_up(doubt),
        }
    }

    /// A run adds facts, so the whole is never known.
    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.frame.give_up(Doubt::SetByRun("all of a host's variables".into()));
        Enumerator::Empty
    }
}

struct HostVars(Arc<Frame>);

impl Object for HostVars {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        let (frame, host) = (&self.0, key.as_str()?);
        let Some(hosts) = &frame.evaluation.hosts else { return frame.give_up(Doubt::NeedsHosts) };
        match hosts.0.get(host) {
            Some(scope) => Some(Jinja::from_object(Variables { frame: frame.clone(), scope: scope.clone() })),
            // `add_host` can make any host, and `localhost` is always there.
            _ => frame.give_up(Doubt::SetByRun("a host whose variables are not known".into())),
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.0.give_up(Doubt::SetByRun("all of hostvars".into()));
        Enumerator::Empty
    }
}

/// A list or a map, whose values are evaluated as they are read.
pub struct Container {
    frame: Arc<Frame>,
    pub place: Place,
}

impl Container {
    pub fn note_whole(&self) {
        self.frame.note(&self.place);
    }
}

impl Object for Container {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.place.node.as_list().is_some() { ObjectRepr::Seq } else { ObjectRepr::Map }
    }

    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        let Place { name, scope, node, is_final } = &self.place;
        let exact = python::key(key)?;
        let child = match &node.value {
            Value::Map(map) => map.get_exact(&exact),
            _ if key.is_integer() => node.as_list()?.get(key.as_usize()?),
            _ => None,
        };
        let name = name_below(Some(name), &exact.name.lossy());
        match child {
            Some(child) => self.frame.read(Place::new(name, scope, child, *is_final)),
            None => self.frame.miss(name),
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.note_whole();
        match &self.place.node.value {
            Value::Map(map) => Enumerator::Values(map.iter().map(|(key, _)| python::key_value(key)).collect()),
            _ => Enumerator::Seq(self.place.node.own_children().count()),
        }
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter) -> fmt::Result {
        match python::text(&Jinja::from_dyn_object(self.clone())) {
            Ok(text) => formatter.write_str(&text),
            Err(_) => {
                self.frame.give_up(Doubt::Failed);
                Ok(())
            }
        }
    }
}

macro_rules! debug_as_name {
    ($($object:ident),*) => {$(
        /// MiniJinja needs this, and no value may show in it.
        impl fmt::Debug for $object {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(stringify!($object))
            }
        }
    )*};
}

debug_as_name!(Variables, HostVars, Container);
