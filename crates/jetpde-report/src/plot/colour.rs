//! Values as colours.

use base64::Engine;
use colorous::Color;
use resvg::tiny_skia::{ColorU8, Pixmap};

use super::axis::{Axis, range};

/// For curves and sets of points. Those of Okabe and Ito, which colour-blind readers can tell apart.
pub const PALETTE: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];

#[derive(Clone)]
pub struct Scale {
    pub axis: Axis,
    is_signed: bool,
}

impl Scale {
    /// Blue to red around zero for values that clearly take both signs, and else viridis.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Scale {
        let [low, high] = range(values);
        if (-low).min(high) > 0.05 * (high - low) {
            Scale::signed(high.max(-low))
        } else {
            Scale { axis: Axis::new("", [low, high]), is_signed: false }
        }
    }

    pub fn signed(size: f64) -> Scale {
        Scale { axis: Axis::new("", [-size, size]), is_signed: true }
    }

    /// For errors, of which a few large ones should not wash out the rest.
    pub fn of_errors(values: &[f64]) -> Scale {
        let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).filter(|size| size.is_finite()).collect();
        sizes.sort_by(f64::total_cmp);
        Scale::signed(sizes.get(sizes.len() * 199 / 200).copied().unwrap_or(0.0))
    }

    fn at(&self, share: f64) -> Color {
        if self.is_signed {
            colorous::RED_BLUE.eval_continuous(1.0 - share)
        } else {
            colorous::VIRIDIS.eval_continuous(share)
        }
    }

    pub fn colour(&self, value: f64) -> Color {
        self.at(self.axis.share(value))
    }

    /// An image as a data address. Its rows run upwards, and it is clear where a value is not finite.
    pub fn image(&self, values: &[f64], width: usize) -> String {
        image(
            values.chunks(width).rev().flatten().map(|&value| value.is_finite().then(|| self.colour(value))),
            width,
            values.len() / width,
        )
    }

    /// The colour bar, likewise.
    pub fn bar(&self) -> String {
        image((0..128).rev().map(|k| Some(self.at(f64::from(k) / 127.0))), 1, 128)
    }
}

fn image(colours: impl Iterator<Item = Option<Color>>, width: usize, height: usize) -> String {
    let mut pixmap = Pixmap::new(width as u32, height as u32).expect("an image has pixels");
    for (pixel, colour) in pixmap.pixels_mut().iter_mut().zip(colours) {
        *pixel = colour.map_or(*pixel, |Color { r, g, b }| ColorU8::from_rgba(r, g, b, 255).premultiply());
    }
    let png = pixmap.encode_png().expect("memory takes any image");
    format!("data:image/png;base64,{}", base64::engine::general_purpose::STANDARD.encode(png))
}
