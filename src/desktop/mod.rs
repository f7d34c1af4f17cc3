//! The desktop: entries for file managers, dialogs, notifications, and showing a folder.

mod actions;
pub mod dialog;
pub mod entries;
mod install;
mod mimeapps;
mod notification;
mod programs;
pub mod progress;
mod thunar;

pub use install::{install, remove};
pub use notification::{Urgency, notify};
pub use programs::show;
