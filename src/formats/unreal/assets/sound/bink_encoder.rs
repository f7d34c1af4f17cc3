//! Encodes Bink Audio, as the decoder does in reverse.
//!
//! There is no model of hearing. Each band is quantised so that its noise lies about 30 dB below
//! it, which takes about twice the bytes that the engine's own encoder does.

use std::ops::Range;
use std::sync::Arc;

use rustdct::{DctPlanner, TransformType2And3};

use super::bink::{FLOATS, HIGHEST_QUANTISER, Header, QUANTISER_BITS, STEP_GROWTH};
use super::bink_bits::{BitWriter, GROUP, RUN_LENGTHS};
use crate::base::threads;

/// A band's step, as a share of the root mean square of its coefficients.
const STEP_SHARE: f32 = 0.11;
/// A thread encodes so many frames at a time.
const BATCH: usize = 64;

/// The bits of each frame. `samples` has its channels interleaved.
pub fn encode(header: &Header, samples: &[i16]) -> Vec<Vec<u8>> {
    let encoder = Encoder::new(header);
    let count = header.frame_count();
    let stride = header.frame_samples() * encoder.channels;
    let encode_batch = |first: usize| {
        let frames = first..count.min(first + BATCH);
        Vec::from_iter(frames.map(|frame| encoder.frame(&samples[frame * stride..])))
    };
    let batches = threads::map((0..count).step_by(BATCH), threads::cores(), encode_batch);
    batches.into_iter().flatten().collect()
}

struct Encoder {
    dct: Arc<dyn TransformType2And3<f32>>,
    channels: usize,
    /// The coefficients of each band.
    bands: Vec<Range<usize>>,
}

impl Encoder {
    fn new(header: &Header) -> Self {
        let coefficients = header.coefficients();
        let starts = [FLOATS].into_iter().chain(header.band_starts());
        let ends = header.band_starts().chain([coefficients]);
        Self {
            dct: DctPlanner::new().plan_dct2(coefficients),
            channels: header.wav.channels.into(),
            bands: starts.zip(ends).map(|(start, end)| start..end).collect(),
        }
    }

    /// Encodes the start of `samples`, with silence after their end.
    fn frame(&self, samples: &[i16]) -> Vec<u8> {
        let mut bits = BitWriter::new();
        for channel in 0..self.channels {
            let coefficients = self.transform(samples[channel..].iter().step_by(self.channels));
            for &coefficient in &coefficients[..FLOATS] {
                bits.float(coefficient);
            }
            let mut quantised = Vec::with_capacity(coefficients.len());
            for band in &self.bands {
                let quantiser = quantise(&coefficients[band.clone()], &mut quantised);
                bits.put(quantiser, QUANTISER_BITS);
            }
            put_runs(&mut bits, &quantised);
        }
        bits.finish()
    }

    fn transform<'a>(&self, samples: impl Iterator<Item = &'a i16>) -> Vec<f32> {
        let mut values = vec![0.0; self.dct.len()];
        let scale = 1.0 / (values.len() as f32).sqrt();
        for (value, &sample) in values.iter_mut().zip(samples) {
            *value = f32::from(sample) * scale;
        }
        self.dct.process_dct2(&mut values);
        values[0] /= 2.0;
        values
    }
}

/// Appends a band's coefficients in whole steps, and gives its quantiser.
fn quantise(band: &[f32], quantised: &mut Vec<i32>) -> u32 {
    let energy: f32 = band.iter().map(|it| it * it).sum();
    let wanted_step = STEP_SHARE * (energy / band.len().max(1) as f32).sqrt();
    let quantiser = (wanted_step.max(1.0).ln() / STEP_GROWTH).round() as u32;
    let quantiser = quantiser.min(HIGHEST_QUANTISER);
    let per_step = (-STEP_GROWTH * quantiser as f32).exp();
    let nearest =
        |&coefficient: &f32| (coefficient * per_step + 0.5f32.copysign(coefficient)) as i32;
    quantised.extend(band.iter().map(nearest));
    quantiser
}

/// Neighbouring groups whose magnitudes need the same width share a run.
fn put_runs(bits: &mut BitWriter, mut quantised: &[i32]) {
    let width_of = |group: &[i32]| {
        let all_bits = group.iter().fold(0, |all, it| all | it.unsigned_abs());
        (u32::BITS - all_bits.leading_zeros()) as usize
    };
    let widths = Vec::from_iter(quantised.chunks(GROUP).map(width_of));
    for alike in widths.chunk_by(|one, other| one == other) {
        let width = alike[0];
        let mut left = alike.len();
        while left > 0 {
            let code = RUN_LENGTHS.iter().rposition(|&groups| groups <= left);
            let groups = code.map_or(1, |code| RUN_LENGTHS[code]);
            let run;
            (run, quantised) = quantised.split_at(quantised.len().min(groups * GROUP));
            bits.run(code, width);
            for value in run {
                bits.put(value.unsigned_abs(), width);
            }
            for &value in run {
                bits.put(u32::from(value < 0), usize::from(value != 0));
            }
            left -= groups;
        }
    }
}
