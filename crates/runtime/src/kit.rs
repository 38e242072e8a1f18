//! The test kit: a pipeline in memory, fed by hand through the engine's one loop.

use std::collections::BTreeMap;

use anyhow::Result;
use samewise_core::case::Case;
use samewise_core::span::Span;
use samewise_core::state::Pending;
use samewise_core::time::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::App;
use crate::decode::Format;
use crate::engine::{self, Engine, Feed, Outlet};
use crate::epoch::{Epoch, Origin, Outcome, Packed, Start, Step};
use crate::latest::{Latest, Row};

/// What the kit's inputs are said to come from.
const SOURCE: &str = "test";

/// Runs a pipeline inside a `#[test]`, with no files, threads or waiting. Make it with
/// [`app!().test()`](App::test).
///
/// ```no_run
/// # fn example(app: samewise_runtime::App, order: serde_json::Value) {
/// let mut test = app.test();
/// test.send("orders", [order]).advance_to("2027-01-05");
/// assert_eq!(test.take::<serde_json::Value>("totals")[0]["value"]["cents"], 1200);
/// # }
/// ```
///
/// Every method panics where a run would fail, as on an unknown name, a panic in a closure, or a bad record whose
/// contract says to stop.
pub struct TestKit {
    pub(crate) app: App,
    pub(crate) engine: Engine,
    /// Every epoch so far: its clock, its step and its records.
    pub(crate) history: Vec<(Timestamp, Step, Vec<u8>)>,
    given: Given,
    /// How many bytes of each output have been taken.
    taken: BTreeMap<String, usize>,
    as_of: Option<Timestamp>,
}

/// All that the epochs gave.
#[derive(Default)]
struct Given {
    outputs: BTreeMap<String, String>,
    cases: Vec<Case>,
    duplicates: usize,
}

impl App {
    /// Starts the pipeline for a test. The seed is 0, and the arrival clock stands at the start of 1970.
    #[track_caller]
    pub fn test(self) -> TestKit {
        let engine = or_panic(Engine::new(self.program));
        let mut kit = TestKit {
            app: self,
            engine,
            history: vec![],
            given: Given::default(),
            taken: BTreeMap::new(),
            as_of: None,
        };
        kit.start(Some(0), &[]);
        kit
    }
}

impl TestKit {
    /// Delivers `events` to `input` together, in this order. They pass its contract as any others do, so those on
    /// event time wait until time has moved past them.
    #[track_caller]
    pub fn send(&mut self, input: &str, events: impl IntoIterator<Item = impl Serialize>) -> &mut Self {
        let mut lines = vec![];
        for event in events {
            or_panic(serde_json::to_writer(&mut lines, &event).map_err(Into::into));
            lines.push(b'\n');
        }
        self.send_lines(input, lines)
    }

    /// Delivers JSON Lines as they are, to test what a sender may get wrong.
    #[track_caller]
    pub fn send_lines(&mut self, input: &str, lines: impl Into<Vec<u8>>) -> &mut Self {
        let origin = Origin { source: SOURCE.to_owned(), line: 1, offset: 0 };
        let step = Step::Records { input: input.to_owned(), partition: 0, origin, format: Format::JsonLines };
        self.apply(Span::TICK, step, lines.into())
    }

    /// Declares every input on event time complete before `time`, a [`Timestamp`] or its text, as `--through` does.
    #[track_caller]
    pub fn advance_to(&mut self, time: impl ToString) -> &mut Self {
        self.apply(Span::TICK, Step::Through(parse(time)), vec![])
    }

    /// Moves the arrival clock on by `span`, at once.
    #[track_caller]
    pub fn wait(&mut self, span: Span) -> &mut Self {
        self.apply(span.max(Span::TICK), Step::Wake, vec![])
    }

    /// Closes every window for good, as `--final` does. No future timer fires.
    #[track_caller]
    pub fn finish(&mut self) -> &mut Self {
        for step in [Step::Final, Step::Close, Step::Rest] {
            self.apply(Span::TICK, step, vec![]);
        }
        self
    }

    /// Gives a setting a new version, as `--set` does.
    #[track_caller]
    pub fn set(&mut self, setting: &str, value: impl ToString) -> &mut Self {
        self.start(None, &[(setting.to_owned(), value.to_string())])
    }

    /// Chooses what random draws follow from, as `--seed` does.
    #[track_caller]
    pub fn seed(&mut self, seed: u64) -> &mut Self {
        self.start(Some(seed), &[])
    }

    /// Chooses what the pipeline reads as the present time, as `--as-of` does.
    #[track_caller]
    pub fn as_of(&mut self, time: impl ToString) -> &mut Self {
        self.as_of = Some(parse(time));
        self.start(None, &[])
    }

    /// Drops the graph and recovers, as after a crash: from a checkpoint or, with hidden state, by replay.
    #[track_caller]
    pub fn restart(&mut self) -> &mut Self {
        let mut fresh = or_panic(Engine::new(self.app.program));
        or_panic(match self.engine.can_checkpoint() {
            true => self.engine.checkpoint().and_then(|checkpoint| fresh.restore(&checkpoint)),
            false => engine::drive(&mut fresh, &mut Script(self.history.iter()), &mut Given::default()),
        });
        self.engine = fresh;
        self
    }

    /// The rows that `output` has gained since the last call, without `_id` and `_branch`.
    #[track_caller]
    pub fn take<T: DeserializeOwned>(&mut self, output: &str) -> Vec<T> {
        let length = self.text(output).len();
        let from = self.taken.insert(output.to_owned(), length).unwrap_or(0);
        or_panic(self.text(output)[from..].lines().map(read_row).collect())
    }

    /// Every row of `output` so far, byte for byte as a file would hold them.
    #[track_caller]
    pub fn text(&self, output: &str) -> &str {
        or_panic(self.engine.check_output(output));
        self.given.outputs.get(output).map_or("", String::as_str)
    }

    /// The latest value of each key of `output`, as the `view` command gives them.
    #[track_caller]
    pub fn view<K: DeserializeOwned + Ord, V: DeserializeOwned>(&self, output: &str) -> BTreeMap<K, V> {
        let mut latest = Latest::default();
        or_panic(latest.apply(output, self.text(output).as_bytes()));
        let read = |row: &Row| Ok((serde_json::from_str(row.key.get())?, serde_json::from_str(row.value.get())?));
        or_panic(latest.0.values().map(read).collect())
    }

    /// What has been set aside or handed to a person, oldest first.
    pub fn rejects(&self) -> &[Case] {
        &self.given.cases
    }

    /// How many records were dropped as duplicates.
    pub fn duplicates(&self) -> usize {
        self.given.duplicates
    }

    /// What the operator `name` holds now: keys, open windows and timers, and waiting events.
    #[track_caller]
    pub fn held(&self, name: &str) -> Pending {
        let states = self.engine.wiring.host.states();
        let Some(named) = states.iter().find(|named| named.name == name) else {
            let known: Vec<_> = states.iter().map(|named| named.name).collect();
            panic!("there is no operator `{name}` with state: this pipeline has {}", known.join(", "));
        };
        named.state.pending()
    }

    /// The size in bytes of all that a checkpoint would hold now, to test that state does not grow with history.
    #[track_caller]
    pub fn state_size(&self) -> usize {
        or_panic(self.engine.checkpoint()).len()
    }

    #[track_caller]
    fn start(&mut self, seed: Option<u64>, settings: &[(String, String)]) -> &mut Self {
        let sources = self.engine.inputs().iter().map(|input| (input.name.to_owned(), vec![SOURCE.to_owned()]));
        let settings = or_panic(self.engine.changed_settings(settings));
        let start = Start { sources: sources.collect(), as_of: self.as_of, seed, settings, ..Start::default() };
        self.apply(Span::TICK, Step::Start(start), vec![])
    }

    /// Applies one epoch, which arrives `after` the last.
    #[track_caller]
    pub(crate) fn apply(&mut self, after: Span, step: Step, records: Vec<u8>) -> &mut Self {
        let epoch = [(self.engine.clock() + after, step, records)];
        or_panic(engine::drive(&mut self.engine, &mut Script(epoch.iter()), &mut self.given));
        self.history.extend(epoch);
        self
    }
}

pub(crate) struct Script<'a>(pub(crate) std::slice::Iter<'a, (Timestamp, Step, Vec<u8>)>);

impl Feed for Script<'_> {
    fn next(&mut self, engine: &Engine) -> Result<Option<Epoch>> {
        let Some((clock, step, records)) = self.0.next() else { return Ok(None) };
        let mut epoch = Epoch { seq: engine.seq + 1, clock: *clock, ..Epoch::new(step.clone()) };
        if let Step::Records { input, format, .. } = step {
            epoch.decoded = Some(engine.input(input)?.decoder.decode(format, records));
            epoch.input = Packed::new(records);
        }
        Ok(Some(epoch))
    }
}

impl Outlet for Given {
    fn take(&mut self, engine: &Engine, epoch: Epoch, outcome: Outcome) -> Result<()> {
        // A test may well send nothing but bad records, so only a contract stops it.
        crate::live::screen(engine, &epoch, &outcome, true)?;
        for piece in outcome.pieces {
            self.outputs.entry(piece.output).or_default().push_str(str::from_utf8(&piece.text)?);
        }
        self.cases.extend(outcome.cases);
        self.duplicates += outcome.duplicates.len();
        Ok(())
    }
}

/// Reads a row as the event that it was written from.
fn read_row<T: DeserializeOwned>(line: &str) -> Result<T> {
    // Fields stay text, as a `Value` would round an integer beyond 64 bits.
    let mut fields: BTreeMap<String, Box<serde_json::value::RawValue>> = serde_json::from_str(line)?;
    fields.retain(|name, _| name != "_id" && name != "_branch");
    serde_json::from_str(&serde_json::to_string(&fields)?).or_else(|error| {
        let bare = fields.get("value").filter(|_| fields.len() == 1);
        let bare = bare.and_then(|value| serde_json::from_str(value.get()).ok());
        bare.ok_or_else(|| anyhow::anyhow!("the row {line} is not a `{}`: {error}", std::any::type_name::<T>()))
    })
}

#[track_caller]
fn parse(time: impl ToString) -> Timestamp {
    or_panic(time.to_string().parse().map_err(Into::into))
}

#[track_caller]
fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error:#}"),
    }
}
