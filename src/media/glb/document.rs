//! A glTF document, with the accessors through which its JSON refers to the binary chunk.

use gltf_json::accessor::{ComponentType, GenericComponentType, Type};
use gltf_json::buffer::{Target, View};
use gltf_json::validation::Checked::Valid;
use gltf_json::{Accessor, Index, Root};

/// A glTF document that is being built.
#[derive(Default)]
pub struct Document {
    pub root: Root,
    /// The start of the binary chunk. The images follow it, and are never held here.
    pub geometry: Vec<u8>,
}

impl Document {
    /// Stores one vector of a vertex attribute for each vertex. The caller adds the accessor.
    pub fn store_attribute<const N: usize>(
        &mut self,
        type_: Type,
        vectors: impl ExactSizeIterator<Item = [f32; N]>,
    ) -> Accessor {
        let count = vectors.len();
        let numbers = vectors.flatten().map(f32::to_le_bytes);
        let view = self.store(Some(Target::ArrayBuffer), numbers);
        accessor(Some(view), type_, ComponentType::F32, count)
    }

    pub fn add_indices(&mut self, indices: &[u32]) -> Index<Accessor> {
        let numbers = indices.iter().map(|index| index.to_le_bytes());
        let view = self.store(Some(Target::ElementArrayBuffer), numbers);
        let accessor = accessor(Some(view), Type::Scalar, ComponentType::U32, indices.len());
        self.root.push(accessor)
    }

    /// Appends numbers to the geometry. Together they must take a multiple of four bytes.
    pub fn store<const N: usize>(
        &mut self,
        target: Option<Target>,
        numbers: impl Iterator<Item = [u8; N]>,
    ) -> Index<View> {
        let start = self.geometry.len();
        numbers.for_each(|number| self.geometry.extend_from_slice(&number));
        let len = self.geometry.len() - start;
        self.add_view(start as u64, len as u64, target)
    }

    pub fn add_view(&mut self, offset: u64, len: u64, target: Option<Target>) -> Index<View> {
        self.root.push(View {
            buffer: Index::new(0),
            byte_offset: Some(offset.into()),
            byte_length: len.into(),
            byte_stride: None,
            target: target.map(Valid),
            name: None,
            extensions: None,
            extras: None,
        })
    }
}

pub fn accessor(
    buffer_view: Option<Index<View>>,
    type_: Type,
    component_type: ComponentType,
    count: usize,
) -> Accessor {
    Accessor {
        buffer_view,
        byte_offset: None,
        count: count.into(),
        type_: Valid(type_),
        component_type: Valid(GenericComponentType(component_type)),
        normalized: false,
        min: None,
        max: None,
        sparse: None,
        name: None,
        extensions: None,
        extras: None,
    }
}

/// States the least and the greatest coordinate on each axis, as glTF demands for positions.
pub fn set_bounds(accessor: &mut Accessor, points: impl Iterator<Item = [f32; 3]>) {
    let mut least = [f32::INFINITY; 3];
    let mut greatest = [f32::NEG_INFINITY; 3];
    for point in points {
        least = [0, 1, 2].map(|axis| least[axis].min(point[axis]));
        greatest = [0, 1, 2].map(|axis| greatest[axis].max(point[axis]));
    }
    accessor.min = Some(least.to_vec().into());
    accessor.max = Some(greatest.to_vec().into());
}
