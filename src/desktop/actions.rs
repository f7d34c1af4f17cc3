//! What the menus of all file managers offer.

/// An item of the menu for folders.
pub struct Action {
    /// Names its files, and its entry in Thunar.
    pub id: &'static str,
    pub label: &'static str,
    pub description: &'static str,
    pub icon: &'static str,
    /// What follows `pakfs` on its command line, before the paths.
    pub command: &'static str,
    /// Whether the menu for archives has it too.
    pub is_for_archives: bool,
    /// Whether it takes several paths at once.
    pub takes_several: bool,
}

pub const ACTIONS: [Action; 4] = [
    Action {
        id: "open-game",
        label: "Open as a game",
        description: "Show all the archives in this folder as one tree, with pakfs",
        icon: "package-x-generic",
        command: "open",
        is_for_archives: false,
        takes_several: true,
    },
    Action {
        id: "edit",
        label: "Edit as a mod",
        description: "Show this game as a folder in which editors can save, with pakfs",
        icon: "accessories-text-editor",
        command: "edit",
        is_for_archives: true,
        takes_several: true,
    },
    Action {
        id: "install-mod",
        label: "Install the mod",
        description: "Pack what you have changed, and put it where the game loads it",
        icon: "system-software-install",
        command: "desktop install-mod",
        is_for_archives: false,
        takes_several: false,
    },
    Action {
        id: "save-mod",
        label: "Save the mod as",
        description: "Pack what you have changed into a file of your choice",
        icon: "document-save-as",
        command: "desktop save-mod",
        is_for_archives: false,
        takes_several: false,
    },
];

impl Action {
    /// Completes a template with this action's texts.
    pub fn fill(&self, template: &str) -> String {
        template
            .replace("@ID@", self.id)
            .replace("@LABEL@", self.label)
            .replace("@DESCRIPTION@", self.description)
            .replace("@ICON@", self.icon)
            .replace("@COMMAND@", self.command)
            .replace("@PATHS@", if self.takes_several { "%F" } else { "%f" })
    }
}
