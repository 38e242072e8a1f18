//! Machines, and the parts of event sourcing that are made of them.

use hydro_lang::prelude::q;
use samewise_core::aggregate::{Aggregate, EventStream, Recorded, Refused};
use samewise_core::decision::Decision;
use samewise_core::machine::Machine;
use samewise_core::operators::machines::Machines;
use samewise_core::operators::policy::DecideWithView;
use samewise_core::projection::{Projected, Projection};
use samewise_core::replica::{Gap, Replica, Update, Versioned};
use samewise_core::span::Span;
use samewise_core::stored::{Key, Stored};

use crate::clock::{Clock, SameClock};
use crate::keyed::KeyedTimeline;
use crate::staged::{Quoted, Staged};
use crate::timeline::Timeline;
use crate::view::View;

impl<'a, K: Key, T, C: Clock> KeyedTimeline<'a, K, T, C> {
    /// Runs a [`Machine`] for each key: state, timers that can be set and cancelled, and any number of outputs.
    /// Timers fire in order of (time, key, timer), before any event of that time.
    ///
    /// ```
    /// # tour::uses! {
    /// #[derive(Default, Serialize, Deserialize)]
    /// pub struct Quiet {}
    ///
    /// impl Machine for Quiet {
    ///     type Key = Text;
    ///     type Event = Sale;
    ///     type Timer = ();
    ///     type Output = (Text, Timestamp);
    ///
    ///     fn on_event(&mut self, _: Sale, turn: &mut Turn<'_, Self>) {
    ///         turn.set_timer((), turn.now() + 30.minutes());
    ///     }
    ///
    ///     fn on_timer(&mut self, (): (), turn: &mut Turn<'_, Self>) {
    ///         turn.emit((turn.key().clone(), turn.now()));
    ///         turn.forget();
    ///     }
    /// }
    /// # }
    ///
    /// # tour::example! {
    /// by_shop(sales()).machine::<Quiet>("quiet")
    /// => [["west", "09:50"], ["east", "09:55"], ["east", "10:35"]]
    /// # }
    /// ```
    #[track_caller]
    pub fn machine<M: Machine<Key = K, Event = T>>(self, name: &str) -> Timeline<'a, M::Output, C> {
        self.entries.stateful::<Machines<M>, _>("machine", name, ().into())
    }

    /// Gives each command to the [`Aggregate`] of its key. Returns the events that were appended, and the commands
    /// that were refused.
    ///
    /// ```
    /// # tour::uses! {
    /// #[derive(Default, Serialize, Deserialize)]
    /// pub struct Till(i64);
    ///
    /// impl Aggregate for Till {
    ///     type Command = Sale;
    ///     type Event = i64;
    ///
    ///     fn expected_version(_: &Sale) -> Option<u64> {
    ///         None
    ///     }
    ///
    ///     fn decide(&self, sale: &Sale) -> Result<Vec<i64>, Refusal> {
    ///         if self.0 + sale.cents > 1000 { Err(Refusal::new("full", "empty it first")) } else { Ok(vec![sale.cents]) }
    ///     }
    ///
    ///     fn apply(&mut self, cents: &i64) {
    ///         self.0 += cents;
    ///     }
    /// }
    /// # }
    ///
    /// # tour::example! {
    /// by_shop(sales()).aggregate::<Till>("tills").0
    /// => [
    ///     {"stream": "east", "version": 1, "event": 300},
    ///     {"stream": "west", "version": 1, "event": 500},
    ///     {"stream": "east", "version": 2, "event": 200},
    /// ]
    /// # }
    /// ```
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn aggregate<A>(self, name: &str) -> (Timeline<'a, Recorded<K, A::Event>, C>, Timeline<'a, Refused<K, T>, C>)
    where
        A: Aggregate<Command = T, Event: Clone>,
        T: Clone,
    {
        self.entries.stateful::<Machines<EventStream<K, A>>, _>("aggregate", name, ().into()).fork()
    }

    /// Folds each key's events into a [`Projection`].
    ///
    /// ```
    /// # tour::uses! {
    /// #[derive(Clone, Default, Serialize, Deserialize)]
    /// pub struct Takings(pub i64);
    ///
    /// impl Projection for Takings {
    ///     type Event = Sale;
    ///
    ///     fn apply(&mut self, sale: Sale) {
    ///         self.0 += sale.cents;
    ///     }
    /// }
    /// # }
    ///
    /// # tour::example! {
    /// by_shop(sales()).project::<Takings>("takings")
    /// => [
    ///     {"key": "east", "value": 300},
    ///     {"key": "west", "value": 500},
    ///     {"key": "east", "value": 500},
    ///     {"key": "east", "value": 1200},
    /// ]
    /// # }
    /// ```
    #[track_caller]
    pub fn project<P: Projection<Event = T>>(self, name: &str) -> View<'a, K, P, C> {
        View { changes: self.entries.stateful::<Machines<Projected<K, P>>, _>("project", name, ().into()) }
    }

    /// Decides on each event, with its key's part of `view` as it stood at the event's time: `P::default()` if it had
    /// none. An event waits until the view has caught up, and sees the changes that tie with it.
    ///
    /// ```
    /// # tour::example! {
    /// by_shop(refunds()).policy(
    ///     "cover",
    ///     &by_shop(sales()).project::<Takings>("cash_in"),
    ///     q!(|refund, takings| Decision::emit("paid", "the till covers it", takings.0 + refund.cents)),
    /// )
    /// => [0]
    /// # }
    /// ```
    #[track_caller]
    pub fn policy<P, U, F, Other>(
        self,
        name: &str,
        view: &View<'a, K, P, Other>,
        decide: impl Quoted<'a, F, ()>,
    ) -> Timeline<'a, U, C>
    where
        T: Stored,
        P: Stored + Default + Clone,
        F: Fn(T, &P) -> Decision<U> + Copy + 'a,
        Other: SameClock<C>,
    {
        let both = view.changes.clone().on_same_clock::<C>().beside(name, self.entries);
        both.stateful::<DecideWithView<K, P>, _>("policy", name, Staged::joining(decide))
    }
}

impl<'a, K: Key, P: Projection<Event = E>, E: Stored, C: Clock> KeyedTimeline<'a, K, Update<P, E>, C> {
    /// Keeps a copy of another system's state. Changes are applied in order of version, each once, so the copy is
    /// always a state that the owner had. Returns the copy, and requests for snapshots to send to the owner.
    ///
    /// A version that is still missing after `patience`, or that the sender gives up on, is reported in `rejects` and
    /// leads to a request. That is repeated, each time after twice as long, until the copy moves on.
    ///
    /// ```
    /// # tour::example! {
    /// by_shop(sales())
    ///     .map(q!(|sale| Update::<Takings, _>::Change(sale.id, sale)))
    ///     .replicate("copy", 2.hours())
    ///     .1
    /// => [
    ///     {"key": "west", "missing": 1, "known": 2, "attempt": 1},
    ///     {"key": "east", "missing": 2, "known": 4, "attempt": 1},
    /// ]
    /// # }
    /// ```
    #[track_caller]
    #[allow(clippy::type_complexity)]
    pub fn replicate(self, name: &str, patience: Span) -> (View<'a, K, Versioned<P>, C>, Timeline<'a, Gap<K>, C>) {
        let patience = self.entries.positive("the patience for a missing version", patience);
        let updates = self.entries.map(q!(move |(key, update)| (key, (update, patience))));
        let (changes, gaps) = updates.stateful::<Machines<Replica<K, P>>, _>("replicate", name, ().into()).fork();
        (View { changes }, gaps)
    }
}
