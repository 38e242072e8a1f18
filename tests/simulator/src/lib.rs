//! Checks with Hydro's exhaustive simulator that windows and decisions do not depend on where marks fall, nor an as-of
//! join on how its sides interleave. The simulator compiles a crate's own `q!` blocks, so the tests live in the library.

#[cfg(stageleft_runtime)]
hydro_lang::setup!();

#[cfg(test)]
mod tests {
    use hydro_lang::prelude::FlowBuilder;
    use samewise::core_types::id::EventId;
    use samewise::core_types::item::{Item, Stamp};
    use samewise::prelude::*;

    /// Events at the given seconds, then the end.
    fn events(events: &[(i64, u8)]) -> impl Iterator<Item = Item<u8>> {
        let event = |(index, &(second, value))| {
            Item::Event(Stamp::due(Timestamp::from_seconds(second), EventId([1, index])), value)
        };
        (0..).zip(events).map(event).chain([Item::End])
    }

    /// As at an input's gate, each batch is followed by a mark. The simulator tries every batching.
    fn marked<'a>(p: &Pipeline<'a>, items: Stream<Item<u8>, Process<'a>, Unbounded>) -> Timeline<'a, u8> {
        let batch = items.batch(&p.process().tick(), nondet!(/** this is the choice that the tests explore */));
        let mark = batch.clone().last().into_stream().filter_map(q!(|last| last.time().map(Item::Mark)));
        p.items(batch.chain(mark).all_ticks(), nondet!(/** the events are sent in order, and no mark outruns them */))
    }

    #[test]
    fn windows_and_decisions_do_not_depend_on_where_marks_fall() {
        let mut flow = FlowBuilder::new();
        let process = flow.process::<()>();
        let (send, items) = process.sim_input();
        let by_parity = marked(&Pipeline::simulated(&process), items).key_by(q!(|value| value % 2));

        let tumbling =
            (by_parity.clone().tumbling("tens", 10.seconds(), q!(|all: &mut Vec<u8>, value| all.push(value))))
                .map(q!(|window| window.value));
        let sessions =
            (by_parity.clone().session("visits", 5.seconds(), q!(|all: &mut Vec<u8>, value| all.push(value))))
                .map(q!(|window| window.value));
        let sums = (by_parity.entries().filter(q!(|(_, value)| *value != 2)).flat_map(q!(|entry| [entry, entry])))
            .key_by(q!(|(parity, _)| *parity))
            .decide(
                "sums",
                q!(|sum: &mut u8, (_, value)| {
                    *sum += value;
                    Decision::emit("added", "every value is added", *sum)
                }),
            );
        let [tumbling, sessions] = [tumbling, sessions].map(|windows| windows.into_stream().sim_output());
        let sums = sums.into_stream().sim_output();

        let tried = flow.sim().exhaustive(async || {
            send.send_many(events(&[(0, 1), (0, 2), (4, 3), (9, 5), (10, 4), (12, 7)]));
            assert_eq!(tumbling.collect::<Vec<_>>().await, [vec![2], vec![1, 3, 5], vec![4], vec![7]]);
            assert_eq!(sessions.collect::<Vec<_>>().await, [vec![2], vec![1, 3], vec![4], vec![5, 7]]);
            assert_eq!(sums.collect::<Vec<_>>().await, [1, 2, 5, 8, 13, 18, 4, 8, 25, 32]);
        });
        assert!(tried >= 64, "seven items can be batched in 64 ways, but {tried} were tried");
    }

    #[test]
    fn an_as_of_join_does_not_depend_on_how_its_sides_interleave() {
        let mut flow = FlowBuilder::new();
        let process = flow.process::<()>();
        let p = Pipeline::simulated(&process);
        let ((send_orders, orders), (send_rates, rates)) = (process.sim_input(), process.sim_input());
        let in_order = nondet!(/** the test sends events and marks in order */);
        let rates = p.items::<u8, EventTime>(rates, in_order).into_reference("rates");
        let priced = (p.items::<u8, EventTime>(orders, in_order).join_as_of(&rates, q!(|order, rate| order * rate)))
            .key_by(q!(|_| ()))
            .tumbling("seconds", 1.seconds(), q!(|all: &mut Vec<u8>, price| all.push(price)))
            .map(q!(|window| window.value))
            .into_stream()
            .sim_output();

        let with_marks = |item: Item<u8>| item.time().map(Item::Mark).into_iter().chain([item]);
        let tried = flow.sim().exhaustive(async || {
            send_orders.send_many(events(&[(11, 1), (12, 10)]).flat_map(with_marks));
            send_rates.send_many(events(&[(10, 2), (12, 3)]).flat_map(with_marks));
            assert_eq!(priced.collect::<Vec<_>>().await, [[2], [30]]);
        });
        assert!(tried >= 252, "two sides of five items interleave in 252 ways, but {tried} were tried");
    }
}
