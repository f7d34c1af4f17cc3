//! Between the load lists of the old form and the commands and bundles of Zen.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use crate::base::error::{Result, fail};
use crate::formats::unreal::package::load_lists::LoadLists;
use crate::formats::unreal::package::objects::dangling;
use crate::formats::unreal::package::zen::graph::{Bundle, Graph, ImportArc};
use crate::formats::unreal::package::zen::summary::Layout;
use crate::formats::unreal::package::zen::tables::{Command, Tables};
use crate::formats::unreal::package::{Export, Reference};

/// For each of an export's lists, the step of its items and the export's own step that waits for it.
const STEPS: [(u32, u32); 4] = [
    (Command::READ, Command::READ),
    (Command::CREATE, Command::READ),
    (Command::READ, Command::CREATE),
    (Command::CREATE, Command::CREATE),
];

/// The `waiting` command cannot run before `step` is done for `object`.
struct Wait {
    waiting: Command,
    object: Reference,
    step: u32,
}

fn waits(all: &[LoadLists]) -> Vec<Wait> {
    let mut waits = Vec::new();
    for (export, lists) in (0..).zip(all) {
        let command = |step| Command { export, step };
        waits.push(Wait {
            waiting: command(Command::READ),
            object: Reference::Export(export as usize),
            step: Command::CREATE,
        });
        for (list, (step, own_step)) in lists.iter().zip(STEPS) {
            waits.extend(list.iter().map(|&object| Wait {
                waiting: command(own_step),
                object,
                step,
            }));
        }
    }
    waits
}

/// The place of a command in a list that has two for each export.
fn slot(export: usize, step: u32) -> usize {
    2 * export + step as usize
}

/// Layouts A and B have lost the true lists. These give the same order and the same waits.
pub fn lists_from_commands(tables: &Tables, export_count: usize) -> Result<Vec<LoadLists>> {
    let mut all = vec![LoadLists::default(); export_count];
    let mut add = |waiting: &Command, object, step| -> Result<()> {
        let lists = all.get_mut(waiting.export as usize).ok_or_else(dangling)?;
        let list = STEPS.iter().position(|&it| it == (step, waiting.step));
        lists[list.ok_or_else(dangling)?].push(object);
        Ok(())
    };
    for [before, command] in tables.commands.array_windows() {
        if before.export != command.export {
            let object = Reference::Export(before.export as usize);
            add(command, object, before.step)?;
        }
    }
    if tables.layout == Layout::B {
        let graph = Graph::parse(&tables.graph, tables.commands.len())?;
        for arc in graph.import_arcs.iter().flatten() {
            let bundle = graph.bundles.get(arc.bundle as usize);
            let first = bundle.and_then(|it| tables.commands.get(it.first_command as usize));
            let import = Reference::Import(arc.import as usize);
            add(first.ok_or_else(dangling)?, import, arc.step.into())?;
        }
    }
    Ok(all)
}

/// The order in which Epic's tools have the engine create and read the exports of a Zen package.
pub fn commands(all: &[LoadLists], exports: &[Export]) -> Result<Vec<Command>> {
    let mut followers = vec![Vec::new(); 2 * exports.len()];
    let mut blockers = vec![0_usize; 2 * exports.len()];
    for wait in waits(all) {
        if let Reference::Export(export) = wait.object {
            let own = followers.get_mut(slot(export, wait.step));
            own.ok_or_else(dangling)?.push(wait.waiting);
            blockers[slot(wait.waiting.export as usize, wait.waiting.step)] += 1;
        }
    }
    // Public exports go first, then creating before reading, and then the lowest number.
    let rank = |Command { export, step }| {
        let is_private = exports[export as usize].public_hash == 0;
        Reverse((is_private, step, export))
    };
    let mut free = BinaryHeap::new();
    for export in 0..exports.len() as u32 {
        let step = Command::CREATE;
        if blockers[slot(export as usize, step)] == 0 {
            free.push(rank(Command { export, step }));
        }
    }
    let mut commands = Vec::new();
    while let Some(Reverse((_, step, export))) = free.pop() {
        commands.push(Command { export, step });
        for &follower in &followers[slot(export as usize, step)] {
            let left = &mut blockers[slot(follower.export as usize, follower.step)];
            *left -= 1;
            if *left == 0 {
                free.push(rank(follower));
            }
        }
    }
    if commands.len() < blockers.len() {
        fail!(
            Damaged,
            "its exports wait for each other in a circle, so no game can load it"
        );
    }
    Ok(commands)
}

/// The graph for layout B, whose `tables` have their imports and the [`commands`] for `all`.
///
/// One bundle is run as a whole. So a package that its own imports lead back to could wait for
/// itself for ever, and `is_in_circle` gives each of its commands a bundle of its own.
pub fn graph(all: &[LoadLists], tables: &Tables, packages: usize, is_in_circle: bool) -> Graph {
    let count = tables.commands.len() as u32;
    let size = if is_in_circle { 1 } else { count.max(1) };
    let mut bundle_of = vec![0; tables.commands.len()];
    for (position, command) in (0..).zip(&tables.commands) {
        bundle_of[slot(command.export as usize, command.step)] = position / size;
    }

    let mut inner_arcs = BTreeSet::new();
    let mut import_arcs = vec![BTreeSet::new(); packages];
    for wait in waits(all) {
        let bundle = bundle_of[slot(wait.waiting.export as usize, wait.waiting.step)];
        match wait.object {
            Reference::Export(export) if bundle_of[slot(export, wait.step)] != bundle => {
                inner_arcs.insert((bundle, bundle_of[slot(export, wait.step)]));
            }
            Reference::Import(import) => {
                if let Some(&Reference::Public(value)) = tables.imports.get(import)
                    && let Some((package, _)) = tables.split_public(value)
                {
                    import_arcs[package].insert(ImportArc {
                        bundle,
                        import: import as u32,
                        step: wait.step as u8,
                    });
                }
            }
            _ => {}
        }
    }
    let bundle_at = |first_command| Bundle {
        first_command,
        commands: size,
    };
    Graph {
        bundles: (0..count).step_by(size as usize).map(bundle_at).collect(),
        inner_arcs: Vec::from_iter(inner_arcs.into_iter().map(|(to, from)| [from, to])),
        import_arcs: import_arcs.into_iter().map(Vec::from_iter).collect(),
    }
}
