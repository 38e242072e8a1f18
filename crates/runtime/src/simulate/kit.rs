//! Simulation from the test kit.

use anyhow::Result;

use super::finding::Finding;
use super::{Sample, Simulation};
use crate::TestKit;
use crate::connect::Chunk;
use crate::epoch::{Start, Step};

impl TestKit {
    /// Delivers all that has been sent so far in other orders and batchings, with repeats and crashes, as the
    /// `simulate` command does. Each trial is a fresh pipeline with the latest settings, and runs to its end.
    ///
    /// ```no_run
    /// # use samewise_runtime::{Compare, Simulation, TestKit};
    /// # fn example(test: &mut TestKit, orders: Vec<u64>) {
    /// test.send("orders", orders).simulate(Simulation::default().comparing("samples", Compare::Last));
    /// # }
    /// ```
    ///
    /// # Panics
    /// If two deliveries disagree, with a small counter-example, its seed and the guards on its path.
    #[track_caller]
    pub fn simulate(&mut self, simulation: Simulation) -> &mut Self {
        match self.try_simulate(&simulation) {
            Ok(finding) => assert!(finding.agree, "{finding}"),
            Err(error) => panic!("{error:#}"),
        }
        self
    }

    fn try_simulate(&self, simulation: &Simulation) -> Result<Finding> {
        let mut sample = Sample::default();
        for input in self.engine.inputs() {
            let chunks = self.history.iter().filter_map(|(_, step, bytes)| match step.clone() {
                Step::Records { input: name, origin, format, .. } if name == input.name => {
                    Some(Ok(Chunk { bytes: bytes.clone(), format, origin, cursor: None }))
                }
                _ => None,
            });
            sample.add(input, chunks, usize::MAX)?;
        }
        let facts = self.engine.wiring.host.facts();
        let settings = facts.settings.iter().map(|version| (version.name.clone(), version.value.clone())).collect();
        let start = Start { as_of: facts.as_of, seed: Some(facts.seed), settings, ..Start::default() };
        simulation.run(self.app.program, &sample, start)
    }
}
