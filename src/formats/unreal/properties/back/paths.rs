//! References, from their paths.

use std::collections::HashMap;
use std::sync::Arc;

use super::build::Builder;
use super::json::{Json, Scalar};
use super::leaves::{new_word, without_nul};
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::{Engine, ObjectPath, Reference};
use crate::formats::unreal::properties::labels::fold;
use crate::formats::unreal::properties::types::{Link, Type};
use crate::formats::unreal::properties::value::{SoftPath, StoredString, Value, Word};

const A_PATH: &str = "null, or a path such as \"/Game/UI/T_Icon.T_Icon\"";

/// Splits the editor's spelling `/Script/Engine.Texture2D'/Game/A.A'` into the class and the path.
fn split_class(text: &str) -> (Option<&str>, &str) {
    match text
        .strip_suffix('\'')
        .and_then(|text| text.split_once('\''))
    {
        Some((class, path)) => (Some(class), path),
        None => (None, text),
    }
}

impl Builder<'_> {
    pub fn reference(
        &mut self,
        old: Option<&Value>,
        scalar: &Scalar,
        json: Json,
    ) -> Result<Reference> {
        let text = match scalar {
            Scalar::Null => return Ok(Reference::None),
            Scalar::String(text) => without_nul(text, json)?,
            _ => return Err(json.expected(A_PATH)),
        };
        let (class, path) = split_class(text);
        if let Some(&reference) = self.by_spelling()?.get(&fold(path)) {
            self.editor.wait_for(self.export, reference);
            return Ok(reference);
        }
        let Some(path) = ObjectPath::parse(path).filter(|path| !path.objects.is_empty()) else {
            return Err(json.expected(format_args!("the name of an export, {A_PATH}")));
        };
        self.import(class, &path, old, json)
            .map_err(|error| json.blame(error))
    }

    /// Every export and import, by its folded spelling. An export also goes by its whole path.
    fn by_spelling(&mut self) -> Result<&HashMap<String, Reference>> {
        if self.memo.references.is_none() {
            let package = self.references.package;
            let exports = (0..package.exports.len()).map(Reference::Export);
            let imports = (0..package.import_count()).map(Reference::Import);
            let mut known = HashMap::new();
            for reference in exports.chain(imports) {
                let shown = self.references.spell(reference)?.map(String::from);
                let whole = self.references.links.path(reference)?;
                for spelling in shown.into_iter().chain(whole.map(|path| path.to_string())) {
                    known.entry(fold(&spelling)).or_insert(reference);
                }
            }
            self.memo.references = Some(known);
        }
        Ok(self.memo.references.get_or_insert_default())
    }

    fn import(
        &mut self,
        spelt_class: Option<&str>,
        path: &ObjectPath,
        old: Option<&Value>,
        json: Json,
    ) -> Result<Reference> {
        let (files, importer) = (self.references.files, Some(self.references.file));
        let is_script = path.package.starts_with("/Script/");
        let file = self.linker.package_named(files, &path.package, importer)?;
        let is_in_game = self.linker.find(files, path, importer)?.is_some();
        if file.is_some() && !is_in_game {
            fail!(
                Damaged,
                "the package {} has no object {}",
                path.package,
                path.name()
            );
        }
        let class = match (spelt_class, old) {
            (Some(class), _) => match ObjectPath::parse(class) {
                Some(class) => Some(class),
                None => fail!(
                    Damaged,
                    "spell the class whole, as in /Script/Engine.Texture2D"
                ),
            },
            (None, Some(Value::Object(replaced))) if !is_in_game => {
                self.references.links.class(*replaced)?
            }
            (None, _) => None,
        };
        if class.is_none() && !is_in_game && !self.references.package.is_zen() {
            fail!(
                Damaged,
                "the class of {path} is not known; put it in front, as in \
                 /Script/Engine.Texture2D'{path}'"
            );
        }
        let reference = self
            .editor
            .import(self.linker, self.export, path, class.as_ref())?;
        if !is_in_game && !is_script {
            let package = &path.package;
            self.warn(
                json,
                format_args!("neither the game nor the mod has {package}"),
            );
        }
        let name = path.name().into();
        self.memo
            .imported
            .insert(reference, Arc::new(Link { name, file }));
        let known = self.memo.references.get_or_insert_default();
        known.insert(fold(&path.to_string()), reference);
        Ok(reference)
    }

    /// A tag names a struct or an enum without its package. A Blueprint's is among the imports.
    pub fn locate(&self, link: &Arc<Link>) -> Result<Arc<Link>> {
        if link.file.is_some() || !self.is_tagged() {
            return Ok(link.clone());
        }
        let ending = format!(".{}", link.name);
        for import in (0..self.references.package.import_count()).map(Reference::Import) {
            if self
                .references
                .spell(import)?
                .is_some_and(|it| it.ends_with(&ending))
            {
                return self.references.link(import);
            }
        }
        Ok(link.clone())
    }

    pub fn soft_path(&self, ty: &Type, scalar: &Scalar, json: Json) -> Result<SoftPath> {
        let text = match scalar {
            Scalar::Null => "",
            Scalar::String(text) => split_class(without_nul(text, json)?).1,
            _ => return Err(json.expected(A_PATH)),
        };
        if !text.is_empty() && !text.starts_with('/') {
            return Err(json.expected(A_PATH));
        }
        if *ty == Type::AssetObject {
            return Ok(SoftPath::String(StoredString::new(text)));
        }
        if self.is_soft_path_in_doubt {
            return Err(json.refuse(
                "5.0 and 5.1 store a soft reference differently, and no package that was tried \
                 tells which the game has",
            ));
        }
        let (path, sub_path) = text.split_once(':').unwrap_or((text, ""));
        let (first, asset) = match path.split_once('.') {
            _ if self.engine < Engine(5, 1) => (path, None),
            Some((package, asset)) => (package, Some(new_word(asset, json)?)),
            None => (path, Some(Word::none())),
        };
        Ok(SoftPath::Names {
            first: new_word(first, json)?,
            asset,
            sub_path: match self.engine >= Engine(5, 6) {
                true => StoredString::bare(sub_path),
                false => StoredString::new(sub_path),
            },
        })
    }
}
