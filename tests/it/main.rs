//! Drives the real program, through real mounts.

mod harness;
#[path = "../samples/mod.rs"]
mod samples;

mod actors;
mod api;
mod changes;
mod changing;
mod commands;
mod corpus;
mod damage;
mod decoding;
mod deps;
mod desktop;
mod enpak;
mod extract;
mod faulty_server;
mod file_system;
mod game_folders;
mod guides;
mod iostore;
mod iostore_corpus;
mod iostore_deps;
mod layers;
mod lifecycle;
mod limits;
mod load;
mod looking;
mod model;
mod mounting;
mod names;
mod other_paks;
mod pack;
mod pack_base;
mod privileged;
mod quake;
mod quake_assets;
mod read_ahead;
mod real_hosts;
mod released;
mod remote;
mod reports;
mod stress;
mod unreal;
mod unreal_assets;
mod views;
