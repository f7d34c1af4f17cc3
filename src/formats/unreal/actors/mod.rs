//! The actors of a level and the packages that each needs, from the level's header alone.

mod classes;
mod legacy;
mod objects;
mod reach;
mod zen;

use super::linker::Linker;
use super::package::{Form, Package, parts};
use crate::base::error::Result;
use crate::formats::Files;
use crate::formats::dependencies::Actor;
use crate::tree::Id;
use classes::ClassNames;

/// Naming the classes can take the reading of other files, and so is done only on request.
pub fn of_level(
    files: &dyn Files,
    linker: &Linker,
    level: Id,
    name_classes: bool,
) -> Result<Vec<Actor>> {
    let own_name = parts::header_stem(files.tree().name(level)).unwrap_or_default();
    let found = Package::read(files, level).and_then(|header| in_header(&header, own_name));
    let found = found.map_err(|fault| fault.about("what its actors need is unknown"))?;

    let mut class_names = ClassNames::new(files, linker);
    let mut actors = Vec::new();
    for actor in found {
        actors.push(Actor {
            name: actor.name,
            class: name_classes
                .then(|| class_names.name(&actor.class))
                .flatten(),
            needs: linker.needs_by_name(files, actor.packages, level)?,
        });
    }
    Ok(actors)
}

/// `own_name` is the stem of the package's file.
pub fn in_header(header: &Package, own_name: &str) -> Result<Vec<objects::Actor>> {
    match &header.form {
        Form::Legacy(tables) => legacy::objects(header, tables, own_name)?.actors(),
        Form::Zen(tables) => zen::objects(header, tables)?.actors(),
    }
}

#[cfg(test)]
mod tests {
    use super::objects::Class;
    use super::*;
    use crate::formats::unreal::package::names::check_text;
    use crate::formats::unreal::package::objects::last_component;
    use crate::formats::unreal::package::script_objects::ScriptObjects;
    use crate::samples::level::{Level, PERSISTENT_LEVEL, WORLD, port, script_objects};

    const ACTOR: &str = "/Script/Engine.Actor";

    fn in_header(header: &[u8], own_name: &str) -> Result<Vec<objects::Actor>> {
        super::in_header(&Package::parse(&header.to_vec().into())?, own_name)
    }

    /// Each actor's name and packages, which every kind of header must agree on.
    fn actors(level: &Level) -> Vec<String> {
        let own_name = last_component(&level.name);
        let describe = |header: Vec<u8>| {
            let actors = in_header(&header, own_name).unwrap().into_iter();
            Vec::from_iter(actors.map(|actor| {
                format!(
                    "{} {}",
                    actor.name,
                    Vec::from_iter(actor.packages).join(" ")
                )
            }))
        };
        let found = describe(level.editor());
        for header in [level.cooked(0), level.cooked(16), level.zen()] {
            assert_eq!(describe(header), found);
        }
        found
    }

    #[test]
    fn an_actor_needs_its_class_its_components_and_the_actors_that_it_refers_to() {
        let expected = [
            "Bird /Game/Gone /Game/Rock_2",
            "Brig_1 /Game/Brig /Game/Flag",
            "StaticMeshActor_7 /Game/Rock_2",
        ];
        assert_eq!(actors(&port()), expected);
    }

    #[test]
    fn actors_in_a_circle_need_the_same_and_the_world_leads_nowhere() {
        let mut level = Level::new("/Game/Ring");
        let a = level.add("A", ACTOR, PERSISTENT_LEVEL, &["/Game/A.A"]);
        let b = level.add("B", ACTOR, PERSISTENT_LEVEL, &["/Game/B.B"]);
        let c = level.add("C", ACTOR, PERSISTENT_LEVEL, &[]);
        level.add("Navigation", ACTOR, WORLD, &["/Game/OfTheWorld.X"]);
        level.export(a).needs.push(b);
        level.export(b).needs.push(a);
        level.export(c).needs.push(WORLD);
        assert_eq!(
            actors(&level),
            ["A /Game/A /Game/B", "B /Game/A /Game/B", "C "]
        );
    }

    #[test]
    fn without_a_level_the_actors_are_those_in_the_main_export() {
        let mut asset = Level::asset("/Game/Spawns", "/Script/Foo.Spawns");
        asset.add("Crab", ACTOR, 1, &["/Game/Crab.Crab"]);
        asset.add("Metadata", ACTOR, 0, &["/Game/Other.Other"]);
        assert_eq!(actors(&asset), ["Crab /Game/Crab"]);
        let refusal = in_header(&asset.editor(), "Renamed").unwrap_err();
        assert!(refusal.to_string().contains("named like the package"));
    }

    #[test]
    fn an_asset_that_holds_a_world_leads_nowhere_either() {
        const MAIN: i32 = 1;
        let mut asset = Level::asset("/Game/Stage", "/Script/Foo.Stage");
        let world = asset.add("Preview", "/Script/Engine.World", MAIN, &[]);
        let level = asset.add("PersistentLevel", "/Script/Engine.Level", world, &[]);
        asset.add("Script", "/Script/Foo.Script", MAIN, &["/Game/Other.Other"]);
        let crab = asset.add("Crab", ACTOR, level, &["/Game/Crab.Crab"]);
        asset.export(crab).needs.push(MAIN);
        assert_eq!(actors(&asset), ["Crab /Game/Crab"]);
    }

    #[test]
    fn a_reference_to_nothing_is_refused() {
        for reference in [99, -99] {
            let mut level = port();
            level.export(4).needs.push(reference);
            for header in [level.editor(), level.cooked(0), level.zen()] {
                let refusal = in_header(&header, "Port").unwrap_err();
                assert!(refusal.to_string().contains("not in its tables"));
            }
        }
    }

    #[test]
    fn many_objects_cannot_repeat_a_long_name_without_bound() {
        let level = Level::new(&format!("/Game/{}", "a".repeat(4000))).zen();
        let names = Package::parse(&level.into()).unwrap().names;
        assert!(check_text(names.texts(), 100_000).is_ok());
        assert!(check_text(names.texts(), 200_000).is_err());
    }

    #[test]
    fn a_class_that_the_level_cannot_name_is_among_the_script_objects() {
        let bird = in_header(&port().zen(), "Port").unwrap().remove(0);
        let Class::Compiled(hash) = bird.class else {
            panic!("{:?}", bird.class)
        };
        let mut objects = ScriptObjects::default();
        let chunk = script_objects(&["/Script/Foo.Gull"]);
        objects.add(&chunk.into(), None).unwrap();
        assert_eq!(objects.name(hash), Some("Gull"));
    }

    #[test]
    fn it_withstands_mutation() {
        let samples = [port().editor(), port().cooked(0), port().zen()];
        crate::mutation::withstands("actors", crate::fuzzing::actors, &samples);
    }
}
