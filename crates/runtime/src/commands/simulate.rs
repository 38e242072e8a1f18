//! `simulate`.

use anyhow::{Result, ensure};
use clap::ValueEnum;
use samewise_core::manifest::InputKind;
use samewise_core::time::Timestamp;

use super::{Exit, args, report};
use crate::App;
use crate::engine::Engine;
use crate::epoch::Start;
use crate::simulate::{Compare, Sample, Simulation};

/// Deliver sample input in many orders and batchings, with repeats and crashes, and see whether the outputs agree
#[derive(Clone, clap::Args)]
#[command(after_help = "Example:\n  simulate --input lines=monday.csv --input rates=rates.csv --trials 1000")]
pub(super) struct Simulate {
    /// A sample of an input. Giving a name again adds a partition
    #[arg(long = "input", value_name = "NAME=FILE", value_parser = args::named, required = true)]
    inputs: Vec<(String, String)>,
    /// What must agree in an output: exact (the default), unordered, last or ignore
    #[arg(long, value_name = "OUTPUT=HOW", value_parser = comparison)]
    compare: Vec<(String, Compare)>,
    /// How many ways of delivering to try
    #[arg(long, value_name = "COUNT", default_value_t = Simulation::default().trials)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    trials: u64,
    /// The seed of the first trial. Each later one has the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many records to take from the start of each file of events. Reference data is taken whole
    #[arg(long, value_name = "COUNT", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    records: u32,
    /// Give a setting a value
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = args::named)]
    settings: Vec<(String, String)>,
    /// What the pipeline reads as the present time [default: the time of the newest record]
    #[arg(long, value_name = "TIME")]
    as_of: Option<Timestamp>,
    /// Report as JSON, on standard output
    #[arg(long)]
    json: bool,
}

fn comparison(argument: &str) -> Result<(String, Compare), &'static str> {
    let (output, how) = args::named(argument)?;
    Ok((output, Compare::from_str(&how, false).map_err(|_| "choose exact, unordered, last or ignore")?))
}

impl Simulate {
    pub(super) fn execute(self, app: &App) -> Result<Exit> {
        let engine = Engine::new(app.program)?;
        let mut sample = Sample::default();
        for (name, uri) in &self.inputs {
            let input = engine.input(name)?;
            let most = if input.kind == InputKind::Reference { usize::MAX } else { self.records as usize };
            for mut source in app.connectors.open_finite(input, uri)? {
                if sample.add(input, std::iter::from_fn(|| source.next().transpose()), most)? {
                    eprintln!(
                        "only the first {} of {} are used; --records takes more",
                        report::count(most, "record"),
                        source.name()
                    );
                }
            }
        }
        for input in engine.inputs().iter().filter(|input| input.kind != InputKind::Arrivals) {
            let name = input.name;
            ensure!(
                self.inputs.iter().any(|(given, _)| given == name),
                "`{name}` has no sample: add --input {name}=FILE"
            );
        }
        let start = Start { as_of: self.as_of, settings: engine.changed_settings(&self.settings)?, ..Start::default() };
        let simulation =
            Simulation { seed: self.seed, trials: self.trials, compare: self.compare.into_iter().collect() };
        let finding = simulation.run(app.program, &sample, start)?;
        report::print(self.json, &finding)?;
        Ok(if finding.agree { Exit::Done } else { Exit::Differs })
    }
}
