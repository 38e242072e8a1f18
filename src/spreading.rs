//! What the build must know of the part of a pipeline that is on the members.

use std::collections::BTreeMap;

use samewise_core::order::{LANE, ROUTE};

use crate::plan::Plan;

const EXCHANGES: [&str; 4] = ["spread", "spread_by_id", "broadcast", "gather"];

impl Plan {
    /// Whether anything runs on the members.
    pub fn is_spread(&self) -> bool {
        self.spreading.needs_members || self.nodes.iter().any(|node| node.on_members)
    }

    /// The members' operators, in groups that no exchange divides, each after a name. Those that lead nowhere have none.
    pub fn lanes(&self) -> Vec<(String, Vec<String>)> {
        let is_exchange = |index: usize| EXCHANGES.contains(&&*self.nodes[index].kind);
        // Each lane goes by its first node.
        let mut firsts: Vec<_> = (0..self.nodes.len()).collect();
        for (index, node) in
            self.nodes.iter().enumerate().filter(|(index, node)| node.on_members && !is_exchange(*index))
        {
            for read in &node.reads {
                let (first, other) = (firsts[index].min(firsts[*read]), firsts[index].max(firsts[*read]));
                firsts.iter_mut().filter(|own| **own == other).for_each(|own| *own = first);
            }
        }
        let mut lanes = BTreeMap::<_, Vec<_>>::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let Some(name) = &node.name else { continue };
            if node.on_members {
                lanes.entry(firsts[index]).or_default().push(name.clone());
            }
            if is_exchange(index) && self.nodes[node.reads[0]].on_members {
                lanes.entry(firsts[node.reads[0]]).or_default().push(format!("{name}{ROUTE}"));
            }
        }
        let leading_on = lanes.into_values().filter(|operators| operators.iter().any(|name| name.ends_with(ROUTE)));
        leading_on.map(|operators| (format!("{}{LANE}", operators[0]), operators)).collect()
    }

    /// Fails the build unless the operator `node`, if it keeps state by key, sees all the events of each of its keys.
    #[track_caller]
    pub(crate) fn require_whole_keys(&mut self, node: usize) {
        let kind = self.nodes[node].kind.clone();
        let is_keyed = !["once", "publish", "with_setting"].contains(&&*kind);
        self.require(!self.nodes[node].on_members || !is_keyed || self.has_whole_keys(node), || {
            format!("`{kind}` needs all of a key's events on one member: put `.spread(\"name\")` after `key_by`, or `gather` first")
        });
    }

    fn has_whole_keys(&self, node: usize) -> bool {
        match &*self.nodes[node].kind {
            "spread" => true,
            "key_by" | "once" => false,
            _ => self.nodes[node].reads.iter().all(|read| self.has_whole_keys(*read)),
        }
    }

    /// Whether a window's result or a timer may come out of `node` after the mark of its own time.
    pub(crate) fn holds_what_is_due(&self, node: usize) -> bool {
        matches!(self.dues(node), Dues::Held)
    }

    fn dues(&self, node: usize) -> Dues {
        let node = &self.nodes[node];
        let before = node.reads.iter().map(|read| self.dues(*read)).max().unwrap_or(Dues::None);
        match &*node.kind {
            "tumbling" | "sliding" | "calendar" | "session" => Dues::Prompt,
            "machine" | "replicate" | "join_within" | "left_join_within" => before.max(Dues::Prompt),
            "merge" | "join_as_of" if before == Dues::None => Dues::None,
            "merge" | "join_as_of" | "top" | "stream" => Dues::Held,
            _ => before,
        }
    }
}

/// When a timeline passes on what falls due at a time: before the mark of that time, or perhaps after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dues {
    None,
    Prompt,
    Held,
}
