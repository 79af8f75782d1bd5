//! Curves with their bands, the measurements that they should pass through, and what they miss of those.

use crate::plot::{Axis, Mark, PALETTE, Panel, pairs};

/// The most curves in one plot.
const CURVES: usize = 4;
const GREY: &str = "#999";
/// Where a fit has outliers, a misfit past this multiple of the median is drawn as one.
const FAR: f64 = 8.0;

/// One measurement, beside the fit's value there.
#[derive(Clone, Copy)]
pub struct Dot {
    pub x: f64,
    pub value: f64,
    pub fitted: f64,
    pub is_test: bool,
}

#[derive(Default)]
pub struct Curve {
    /// What tells it from the others of its family.
    pub name: String,
    pub x: Vec<f64>,
    pub values: Vec<f64>,
    /// How far its band reaches at each point, if it has one.
    pub band: Vec<f64>,
    pub dots: Vec<Dot>,
}

/// Curves of one quantity along one coordinate.
pub struct Family {
    pub title: String,
    pub x: Axis,
    /// With its unit.
    pub quantity: String,
    pub is_log: bool,
    pub has_outliers: bool,
    pub curves: Vec<Curve>,
}

impl Family {
    /// For every few curves: their plot, and that of their misfits if they have any.
    pub fn rows(&self) -> Vec<Vec<Panel>> {
        let size = self.curves.len().div_ceil(self.curves.len().div_ceil(CURVES).max(1)).max(1);
        self.curves.chunks(size).map(|curves| self.row(curves)).collect()
    }

    fn misfit(&self, dot: &Dot) -> f64 {
        if self.is_log { (dot.value / dot.fitted).ln() } else { dot.value - dot.fitted }
    }

    fn row(&self, curves: &[Curve]) -> Vec<Panel> {
        let dots = || curves.iter().flat_map(|curve| &curve.dots);
        let mut sizes: Vec<f64> = dots().map(|dot| self.misfit(dot).abs()).collect();
        sizes.sort_by(f64::total_cmp);
        let limit =
            sizes.get(sizes.len() / 2).filter(|_| self.has_outliers).map_or(f64::INFINITY, |median| FAR * median);
        let is_far = |dot: &&Dot| self.misfit(dot).abs() > limit;
        let near = || dots().filter(|dot| !is_far(dot));

        let lines = || curves.iter().flat_map(|curve| curve.values.iter().copied());
        let y = match self.is_log {
            true => Axis::log(&self.quantity, near().flat_map(|dot| [dot.value, dot.fitted])),
            false => {
                // A band that is far wider than its curve would flatten it.
                let core = Axis::around("", lines().chain(near().map(|dot| dot.value)));
                let ends = curves.iter().flat_map(Curve::band).flat_map(|[_, low, high]| [low, high]);
                let ends = ends.filter(|end| (-0.5..1.5).contains(&core.share(*end)));
                Axis::around(&self.quantity, lines().chain(near().map(|dot| dot.value)).chain(ends))
            }
        };
        let (title, label) =
            if self.is_log { ("log(measured/fit)", "") } else { ("measured − fit", &*self.quantity) };
        let spread = Axis::around(label, near().map(|dot| self.misfit(dot)).flat_map(|misfit| [misfit, -misfit]));
        let zero =
            Mark::Line(curves[0].x.iter().map(|&x| [x, 0.0]).step_by(curves[0].x.len().max(2) - 1).collect(), GREY);
        let mut fit = Panel::new(&self.title, self.x.clone(), y, Vec::new());
        let mut misfits = Panel::new(title, self.x.clone(), spread, vec![zero]);

        let is_single = self.curves.len() == 1;
        for (curve, colour) in curves.iter().zip(PALETTE) {
            // Dots have their curve's colour, unless there is no other curve to tell them from.
            let colours = if is_single { [PALETTE[1], PALETTE[2], GREY] } else { [colour, GREY, GREY] };
            for (kind, colour) in colours.into_iter().enumerate() {
                let own =
                    || curve.dots.iter().filter(|dot| kind == if is_far(dot) { 2 } else { usize::from(dot.is_test) });
                fit.marks.push(Mark::Dots(own().map(|dot| [dot.x, fit.y.clamp(dot.value)]).collect(), colour));
                misfits
                    .marks
                    .push(Mark::Dots(own().map(|dot| [dot.x, misfits.y.clamp(self.misfit(dot))]).collect(), colour));
                let name = ["measured", "measured, but not fitted", "outlier"][kind];
                let is_new =
                    (is_single || kind > 0) && own().next().is_some() && fit.legend.iter().all(|entry| entry.0 != name);
                fit.legend.extend(is_new.then(|| (name.into(), colour)));
            }
            let shown = curve.values.iter().map(|&value| if fit.y.clamp(value) == value { value } else { f64::NAN });
            fit.marks.extend((!curve.band.is_empty()).then(|| Mark::Band(curve.band().collect(), colour)));
            fit.marks.push(Mark::Line(pairs(&curve.x, &shown.collect::<Vec<_>>()), colour));
            let name = if curve.band.is_empty() { "fit" } else { "fit, with its 95% band" };
            let has_name = !is_single || !curve.dots.is_empty() || !curve.band.is_empty();
            fit.legend.extend(has_name.then(|| (if is_single { name.into() } else { curve.name.clone() }, colour)));
        }
        [fit].into_iter().chain(dots().next().map(|_| misfits)).collect()
    }
}

impl Curve {
    fn band(&self) -> impl Iterator<Item = [f64; 3]> {
        self.x.iter().zip(&self.values).zip(&self.band).map(|((&x, value), reach)| [x, value - reach, value + reach])
    }
}
