//! Polynomial patches as the tensors of a model file.

use safetensors::Dtype;

use crate::solution::legendre::{AXES, Frame, filled};
use crate::solution::{Piecewise, Polynomial};

/// The name and the type of each tensor.
pub(super) const TENSORS: [(&str, Dtype); 5] = [
    ("boxes", Dtype::F64),
    ("materials", Dtype::U64),
    ("counts", Dtype::U64),
    ("degrees", Dtype::U8),
    ("coefficients", Dtype::F64),
];

/// The material of a patch that stands for all.
const ANY: u64 = u64::MAX;

/// The bytes of each tensor, for fields of so many coordinates.
pub(super) fn encode(fields: &Piecewise, axes: usize) -> [Vec<u8>; 5] {
    let mut tensors: [Vec<u8>; 5] = Default::default();
    let [boxes, materials, counts, degrees, coefficients] = &mut tensors;
    for patch in &fields.patches {
        boxes.extend(patch.frame[..axes].as_flattened().iter().flat_map(|end| end.to_le_bytes()));
        materials.extend(patch.material.unwrap_or(ANY).to_le_bytes());
        counts.extend((patch.terms.len() as u64).to_le_bytes());
        patch.terms.iter().for_each(|term| degrees.extend(&term[..axes]));
        patch.coefficients.iter().for_each(|coefficient| coefficients.extend(coefficient.to_le_bytes()));
    }
    tensors
}

/// `None` where the tensors do not fit together.
pub(super) fn decode(tensors: &[Vec<u8>; 5], axes: usize, fields: usize) -> Option<Piecewise> {
    let [mut boxes, materials, counts, mut degrees, mut coefficients] = tensors.each_ref().map(Vec::as_slice);
    let words = |bytes: &[u8]| bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect::<Vec<u64>>();
    let numbers = |bytes: &[u8]| bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect::<Vec<f64>>();
    let patch = |(material, count): (u64, u64)| {
        let count = usize::try_from(count).ok()?;
        let frame: Frame = filled(numbers(boxes.split_off(..16 * axes)?).as_chunks().0.iter().copied());
        let terms = degrees
            .split_off(..count.checked_mul(axes)?)?
            .chunks(axes)
            .map(|term| filled(term.iter().copied()))
            .collect();
        let coefficients = numbers(coefficients.split_off(..8 * count * fields)?);
        frame.iter().all(|[low, high]| low <= high).then_some(())?;
        Some(Polynomial { frame, material: Some(material).filter(|&own| own != ANY), terms, coefficients })
    };
    (axes <= AXES && materials.len() == counts.len()).then_some(())?;
    let patches: Vec<Polynomial> = words(materials).into_iter().zip(words(counts)).map(patch).collect::<Option<_>>()?;
    let is_whole = !patches.is_empty() && [boxes, degrees, coefficients].iter().all(|rest| rest.is_empty());
    is_whole.then(|| Piecewise::new(axes, patches))
}
