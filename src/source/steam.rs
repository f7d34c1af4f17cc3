//! What Steam has installed, in all its libraries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use steamlocate::Library;

use crate::base::places;

pub struct App {
    pub name: String,
    pub id: u32,
    pub folder: PathBuf,
}

/// The libraries of each Steam of this user, be it the system's, Flatpak's or Snap's.
pub fn libraries() -> BTreeSet<PathBuf> {
    let mut libraries = Vec::new();
    for steam in steamlocate::locate_all().unwrap_or_default() {
        // Steam's own folder is a library even if the list of them is damaged.
        libraries.push(steam.path().to_owned());
        match steam.library_paths() {
            Ok(listed) => libraries.extend(listed),
            Err(error) => log::info!("skipping Steam's other libraries: {error}"),
        }
    }
    libraries.iter().map(|path| places::resolve(path)).collect()
}

/// A library that is unplugged, or a manifest that is damaged, costs only itself.
pub fn apps() -> Vec<App> {
    let mut apps = Vec::new();
    for path in libraries() {
        match Library::from_dir(&path) {
            Ok(library) => apps.extend(apps_in(&library)),
            Err(error) => log::info!("skipping a library of Steam: {error}"),
        }
    }
    apps
}

fn apps_in(library: &Library) -> Vec<App> {
    let mut apps = Vec::new();
    for manifest in library.apps() {
        match manifest {
            // Without a name of its own, the folder would be that of all the library's games.
            Ok(app) if Path::new(&app.install_dir).file_name().is_none() => {}
            Ok(app) => apps.push(App {
                folder: library.resolve_app_dir(&app),
                id: app.app_id,
                name: app.name.unwrap_or(app.install_dir),
            }),
            Err(error) => log::warn!("skipping a game of Steam: {error}"),
        }
    }
    apps
}
