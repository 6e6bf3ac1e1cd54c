//! Evaluates the templates in a value, and records what each result is built from.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use minijinja::{Error, ErrorKind, Value as Jinja};
use parking_lot::Mutex;

use super::frame::{Container, Frame, Place, Reads, Variables};
use super::template::{PRINTED, Template, is_template};
use super::{Doubt, Hosts, Scope, python};
use crate::model::{Node, Origin, Step, Text, Value};

/// How many templates may wait on one another.
const MAX_CHAIN: usize = 32;
/// For one view, in bytes of results and their inputs.
const MAX_SIZE: usize = 64 << 20;
/// What a node counts for beside its text, and what running a template does.
const NODE_SIZE: usize = 64;
const RUN_SIZE: usize = 512;

/// What one template came to.
struct Outcome {
    result: Place,
    steps: Vec<Step>,
}

/// A template in one scope.
type Running = (usize, Origin, Text);

type Known = Result<Arc<Outcome>, Doubt>;

/// The work for one view.
pub struct Evaluation {
    pub(super) hosts: Option<Arc<Hosts>>,
    /// A reference to a list or a map is followed even if some of what it holds stays as written.
    keeps_parts: bool,
    running: Mutex<Vec<Running>>,
    /// Each keeps its scope alive, so that no other can take that address.
    outcomes: Mutex<foldhash::HashMap<Running, (Arc<Scope>, Known)>>,
    spent: AtomicUsize,
    doubts: Mutex<Vec<(Origin, Doubt)>>,
}

impl Evaluation {
    /// For values that can't see other hosts.
    pub fn new() -> Arc<Evaluation> {
        Evaluation::of_view(None, false)
    }

    pub fn of_view(hosts: Option<Arc<Hosts>>, keeps_parts: bool) -> Arc<Evaluation> {
        let (running, outcomes, spent, doubts) = Default::default();
        Arc::new(Evaluation { hosts, keeps_parts, running, outcomes, spent, doubts })
    }

    /// The values that stayed as written so far.
    pub fn doubts(&self) -> Vec<(Origin, Doubt)> {
        self.doubts.lock().clone()
    }

    /// `node` with each template evaluated, or else left with a note that says why. `None` if it has no template.
    pub fn all(self: &Arc<Self>, scope: &Arc<Scope>, node: &Node) -> Option<Node> {
        if !has_template(node) {
            return None;
        }
        let mut result = node.clone();
        match &mut result.value {
            Value::Map(map) => map.own_mut().values_mut().for_each(|child| self.replace(scope, child)),
            Value::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| self.replace(scope, item)),
            _ => match self.one(scope, node) {
                Ok(evaluated) => result = evaluated,
                Err(doubt) => {
                    result.record(Step::Note(arcstr::format!("not evaluated: {doubt}")));
                    self.doubts.lock().push((node.origin.clone(), doubt));
                }
            },
        }
        Some(result)
    }

    fn replace(self: &Arc<Self>, scope: &Arc<Scope>, node: &mut Node) {
        if let Some(evaluated) = self.all(scope, node) {
            *node = evaluated;
        }
    }

    /// The value of one string.
    pub fn one(self: &Arc<Self>, scope: &Arc<Scope>, node: &Node) -> Result<Node, Doubt> {
        let Some(text) = node.as_text().filter(|_| has_template(node)) else { return Ok(node.clone()) };
        let outcome = self.outcome(scope, &node.origin, text)?;
        let value = match &outcome.result {
            Place { is_final: true, node, .. } => node.value.clone(),
            // It refers to a list or a map, which may refer back to it.
            place => self.guarded(scope, &node.origin, text, || self.referred(place))?,
        };
        let mut result = node.with_value(value);
        result.record(Step::Template(text.clone()));
        outcome.steps.iter().for_each(|step| result.record(step.clone()));
        self.charge(&result)?;
        Ok(result)
    }

    fn referred(self: &Arc<Self>, place: &Place) -> Result<Value, Doubt> {
        let before = self.doubts.lock().len();
        let value = self.whole(place).value;
        if self.keeps_parts {
            return Ok(value);
        }
        let inside = self.doubts.lock().split_off(before);
        inside.into_iter().next().map_or(Ok(value), |(_, doubt)| Err(doubt))
    }

    fn whole(self: &Arc<Self>, place: &Place) -> Node {
        let evaluated = if place.is_final { None } else { self.all(&place.scope, &place.node) };
        evaluated.unwrap_or_else(|| place.node.clone())
    }

    /// What a place holds once its own template is evaluated. What is inside a list or map is left for later.
    pub(super) fn follow(self: &Arc<Self>, place: &Place) -> Result<Place, Doubt> {
        match place.node.as_text() {
            Some(text) if !place.is_final && is_template(text) => {
                let outcome = self.outcome(&place.scope, &place.node.origin, text)?;
                Ok(Place { name: place.name.clone(), ..outcome.result.clone() })
            }
            _ => Ok(place.clone()),
        }
    }

    fn outcome(self: &Arc<Self>, scope: &Arc<Scope>, origin: &Origin, text: &Text) -> Result<Arc<Outcome>, Doubt> {
        let key = (Arc::as_ptr(scope).addr(), origin.clone(), text.clone());
        if let Some((_, known)) = self.outcomes.lock().get(&key) {
            return known.clone();
        }
        let outcome = self.guarded(scope, origin, text, || self.run(scope, origin, text).map(Arc::new));
        if outcome.as_ref().err().is_none_or(Doubt::is_lasting) {
            self.outcomes.lock().insert(key, (scope.clone(), outcome.clone()));
        }
        outcome
    }

    /// Runs `work`, unless this template is already waiting for it.
    fn guarded<T>(
        &self,
        scope: &Arc<Scope>,
        origin: &Origin,
        text: &Text,
        work: impl FnOnce() -> Result<T, Doubt>,
    ) -> Result<T, Doubt> {
        let this = (Arc::as_ptr(scope).addr(), origin.clone(), text.clone());
        self.spend(RUN_SIZE)?;
        {
            let mut running = self.running.lock();
            if running.contains(&this) {
                return Err(Doubt::Loop);
            }
            if running.len() >= MAX_CHAIN {
                return Err(Doubt::Limit);
            }
            running.push(this);
        }
        let result = work();
        self.running.lock().pop();
        result
    }

    fn run(self: &Arc<Self>, scope: &Arc<Scope>, origin: &Origin, text: &Text) -> Result<Outcome, Doubt> {
        let template = Template::compiled(text)?;
        let frame = Arc::new(Frame { evaluation: self.clone(), reads: Mutex::default() });
        let variables = Jinja::from_object(Variables { frame: frame.clone(), scope: scope.clone() });
        let result = template.render(variables).and_then(|rendered| {
            // A failure here shows at the next template, since nothing is left to spend.
            self.spent.fetch_add(rendered.work, Ordering::Relaxed);
            result_of(&rendered.text, rendered.printed, text, scope, origin)
        });
        let Reads { inputs, doubt, undefined } = std::mem::take(&mut *frame.reads.lock());
        let result = match (doubt, result) {
            (Some(doubt), _) => return Err(doubt),
            (None, Ok(result)) => result,
            (None, Err(error)) => {
                return Err(match (error.kind(), undefined) {
                    (ErrorKind::UndefinedError, Some(name)) => Doubt::Undefined(name),
                    (ErrorKind::OutOfFuel, _) => {
                        self.spent.fetch_add(python::MAX_SIZE, Ordering::Relaxed);
                        Doubt::Limit
                    }
                    _ => template.unsupported.clone().unwrap_or(Doubt::Failed),
                });
            }
        };
        let mut steps = if template.is_spliced { vec![Step::Spliced] } else { Vec::new() };
        for (name, place) in &inputs {
            let is_read_whole = |above: &str| matches!(inputs.get(above), Some(Some(_)));
            if !name.match_indices('.').any(|(dot, _)| is_read_whole(&name[..dot])) {
                self.add_input(name.clone(), place.as_ref(), &mut steps)?;
            }
        }
        Ok(Outcome { result, steps })
    }

    fn add_input(
        self: &Arc<Self>,
        name: arcstr::ArcStr,
        place: Option<&Place>,
        steps: &mut Vec<Step>,
    ) -> Result<(), Doubt> {
        let Some(place) = place else {
            steps.push(Step::BuiltFrom { name, is_key: true, input: None });
            return Ok(());
        };
        // Its own history is with its own key, and a copy in every value that uses it would grow without bound.
        let is_foreign = place.scope.prefix.is_some();
        let node = match self.follow(place) {
            Ok(result) if result.is_final && !is_foreign => result.node,
            _ => self.whole(place),
        };
        let input = Node::new(node.value.clone(), place.node.origin.clone());
        self.charge(if is_foreign { &node } else { &input })?;
        steps.push(Step::BuiltFrom { name, is_key: true, input: Some(input.into()) });
        // Another host's key is not in this view, so what that is built from must be told here.
        if is_foreign {
            collect_inputs(&node, steps);
        }
        Ok(())
    }

    /// References share their data, but every report walks each copy.
    fn charge(&self, node: &Node) -> Result<(), Doubt> {
        self.spend(NODE_SIZE + node.as_text().map_or(0, |text| text.len()))?;
        for step in node.history() {
            if let Step::BuiltFrom { input: Some(input), .. } = step {
                self.charge(input)?;
            }
        }
        node.own_children().try_for_each(|child| self.charge(child))
    }

    fn spend(&self, size: usize) -> Result<(), Doubt> {
        if self.spent.fetch_add(size, Ordering::Relaxed) > MAX_SIZE { Err(Doubt::Limit) } else { Ok(()) }
    }
}

fn collect_inputs(node: &Node, steps: &mut Vec<Step>) {
    steps.extend(node.history().iter().filter(|step| matches!(step, Step::BuiltFrom { .. })).cloned());
    node.own_children().for_each(|child| collect_inputs(child, steps));
}

fn has_template(node: &Node) -> bool {
    let has_one = match &node.value {
        Value::String(text) => is_template(text),
        Value::List(_) | Value::Map(_) => node.own_children().any(has_template),
        _ => false,
    };
    has_one && !node.is_verbatim()
}

/// One printed value keeps its type, nothing at all is null, and anything else is a string.
fn result_of(
    output: &str,
    printed: Vec<Jinja>,
    template: &[u8],
    scope: &Arc<Scope>,
    origin: &Origin,
) -> Result<Place, Error> {
    let mut value = match &printed[..] {
        [] if output.is_empty() => Value::Null,
        [only] if output.len() == 1 => match only.downcast_object_ref::<Container>() {
            Some(container) => {
                container.note_whole();
                return Ok(container.place.clone());
            }
            None => python::node(only, origin)?.value,
        },
        _ => {
            let (mut text, mut printed) = (String::new(), printed.iter());
            for part in output.split(PRINTED) {
                text += part;
                // Strict mode has refused any undefined value but that of an `if` with no `else`, which prints nothing.
                let value = printed.next().filter(|value| !value.is_undefined());
                text += &value.map(python::text).transpose()?.unwrap_or_default();
                python::refuse_if_large(text.len())?;
            }
            Value::string(text)
        }
    };
    // Jinja drops a last newline, and Ansible puts it back.
    let newlines = |text: &[u8]| text.iter().rev().take_while(|byte| **byte == b'\n').count();
    if let Value::String(text) = &mut value
        && newlines(text) < newlines(template)
    {
        *text = [&text[..], &b"\n".repeat(newlines(template) - newlines(text))].concat().into();
    }
    Ok(Place::new("".into(), scope, &Node::new(value, origin.clone()), true))
}

/// An evaluated value with its templates back in place.
pub fn as_written(node: &Node) -> Node {
    if let Some(text) = node.template() {
        return node.with_value(Value::String(text.clone()));
    }
    let mut written = node.clone();
    match &mut written.value {
        Value::Map(map) => map.own_mut().values_mut().for_each(|child| *child = as_written(child)),
        Value::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| *item = as_written(item)),
        _ => {}
    }
    written
}
