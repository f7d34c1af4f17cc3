//! Finds the packages that can be reached from each export, however the exports refer to each other.

use std::collections::BTreeSet;
use std::rc::Rc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::base::error::{Result, fail};
use crate::base::limits;

#[derive(Clone, Copy)]
pub enum Need {
    Export(usize),
    /// An index into the list of imported packages.
    Package(usize),
}

/// Counts the bytes of the lists. In a chain of actors they grow with the square of its length.
#[derive(Default)]
pub struct Allowance {
    spent: usize,
}

impl Allowance {
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > limits::NAME_BYTES {
            fail!(
                Unsupported,
                "the lists of what its actors need pass the limit of 512 MiB"
            );
        }
        Ok(())
    }
}

/// Takes the direct needs of each export. Exports that need each other share one set.
pub fn packages_reached(
    needs: &[Vec<Need>],
    allowance: &mut Allowance,
) -> Result<Vec<Rc<BTreeSet<usize>>>> {
    let mut reached = vec![Rc::<BTreeSet<usize>>::default(); needs.len()];
    // Each group of exports that need each other comes after the groups that it needs.
    for group in kosaraju_scc(&graph_of(needs)) {
        let mut packages = BTreeSet::new();
        let mut merged = BTreeSet::new();
        for &need in group.iter().flat_map(|export| &needs[export.index()]) {
            match need {
                Need::Package(package) => {
                    packages.insert(package);
                }
                Need::Export(next) => {
                    let is_new_set = merged.insert(Rc::as_ptr(&reached[next]));
                    if is_new_set {
                        packages.extend(reached[next].iter());
                    }
                }
            }
        }
        // A tree's nodes are about half full.
        allowance.spend(2 * size_of::<usize>() * packages.len())?;
        let packages = Rc::new(packages);
        for export in group {
            reached[export.index()] = Rc::clone(&packages);
        }
    }
    Ok(reached)
}

fn graph_of(needs: &[Vec<Need>]) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    for _ in needs {
        graph.add_node(());
    }
    for (export, own_needs) in needs.iter().enumerate() {
        for need in own_needs {
            if let &Need::Export(next) = need {
                graph.add_edge(NodeIndex::new(export), NodeIndex::new(next), ());
            }
        }
    }
    graph
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Export N needs package N, and the export after it. The last needs export `last_needs`.
    fn chain(len: usize, last_needs: usize) -> Vec<Vec<Need>> {
        let next = (1..len).chain([last_needs]).map(Need::Export);
        let own = (0..len).map(Need::Package);
        own.zip(next).map(|(own, next)| vec![own, next]).collect()
    }

    #[test]
    fn a_chain_inherits_from_its_end_and_a_circle_shares_one_set() {
        let reached = packages_reached(&chain(4, 2), &mut Allowance::default()).unwrap();
        let lists = Vec::from_iter(
            reached
                .iter()
                .map(|set| Vec::from_iter(set.iter().copied())),
        );
        assert_eq!(lists, [&[0, 1, 2, 3][..], &[1, 2, 3], &[2, 3], &[2, 3]]);

        let reached = packages_reached(&chain(100_000, 0), &mut Allowance::default()).unwrap();
        assert_eq!(reached[0].len(), 100_000);
        assert!(Rc::ptr_eq(&reached[0], &reached[99_999]));
    }

    #[test]
    fn lists_past_the_limit_are_refused() {
        let mut allowance = Allowance::default();
        allowance.spend(limits::NAME_BYTES - 10_000).unwrap();
        let refusal = packages_reached(&chain(100, 99), &mut allowance).unwrap_err();
        assert!(refusal.to_string().contains("limit of 512 MiB"));
    }
}
