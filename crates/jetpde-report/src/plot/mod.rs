//! Plots as SVG, and rows of them as PNG.

mod axis;
mod calendar;
mod colour;

use resvg::{tiny_skia, usvg};

use crate::escape;
pub use axis::{Axis, range, short, with_unit};
pub use colour::{PALETTE, Scale};

const WIDTH: f64 = 440.0;
/// The largest frame, and the room to its left, above it and below it.
const FRAME: [f64; 2] = [290.0, 250.0];
const LEFT: f64 = 72.0;
const TOP: f64 = 30.0;
const BELOW: f64 = 44.0;
/// The height of a line of the legend.
const LINE: f64 = 16.0;
/// The most dots of one kind in a plot.
const DOTS: usize = 3000;

pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// Whether both axes are lengths, to be drawn at one scale.
    pub to_scale: bool,
    pub marks: Vec<Mark>,
    /// The text and the colour of each line of the legend.
    pub legend: Vec<(String, &'static str)>,
}

pub enum Mark {
    /// It breaks off where a value is not finite.
    Line(Vec<[f64; 2]>, &'static str),
    Dots(Vec<[f64; 2]>, &'static str),
    /// The area between a lower and an upper line: x, and the two values of y.
    Band(Vec<[f64; 3]>, &'static str),
    /// Dots whose colours show values.
    Shaded(Vec<([f64; 2], f64)>, Scale),
    /// Values over the whole frame, in rows of this length from the bottom up.
    Map(Vec<f64>, usize, Scale),
}

pub fn pairs(x: &[f64], y: &[f64]) -> Vec<[f64; 2]> {
    x.iter().zip(y).map(|(&x, &y)| [x, y]).collect()
}

/// At most so many of the positions below `count`, in order. They are spread by the golden ratio, which no grid can match.
pub fn thinned(count: usize, most: usize) -> Vec<usize> {
    (0..count)
        .filter(|&k| (k as f64 * 0.618_033_988_749_895).fract() * (count as f64) < most as f64 || count <= most)
        .collect()
}

fn text(x: f64, y: f64, attributes: &str, content: &str, most: usize) -> String {
    let cut: String = if content.chars().count() > most {
        content.chars().take(most - 1).chain(['…']).collect()
    } else {
        content.into()
    };
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{}</text>", escape(&cut))
}

fn image(x: f64, [width, height]: [f64; 2], address: &str) -> String {
    format!(
        "<image x=\"{x:.1}\" y=\"{TOP}\" width=\"{width:.1}\" height=\"{height:.1}\" preserveAspectRatio=\"none\" href=\"{address}\"/>"
    )
}

impl Panel {
    pub fn new(title: &str, x: Axis, y: Axis, marks: Vec<Mark>) -> Panel {
        Panel { title: title.into(), x, y, to_scale: false, marks, legend: Vec::new() }
    }

    fn scale(&self) -> Option<&Scale> {
        self.marks.iter().find_map(|mark| {
            if let Mark::Shaded(_, scale) | Mark::Map(_, _, scale) = mark { Some(scale) } else { None }
        })
    }

    /// The width and the height of the frame.
    fn frame(&self) -> [f64; 2] {
        let (widest, aspect) =
            (FRAME[0] + if self.scale().is_some() { 0.0 } else { 50.0 }, self.y.length() / self.x.length());
        match self.to_scale && (0.15..4.0).contains(&aspect) {
            true => [widest.min(FRAME[1] / aspect), FRAME[1].min(widest * aspect)],
            false => [widest, FRAME[1]],
        }
    }

    fn height(&self) -> f64 {
        (TOP + self.frame()[1] + BELOW + LINE * self.legend.len() as f64).ceil()
    }

    fn mark(&self, mark: &Mark) -> String {
        let [width, height] = self.frame();
        let place = |&[x, y]: &[f64; 2]| {
            let (x, y) = (self.x.share(x), self.y.share(y));
            (x.abs() < 10.0 && y.abs() < 10.0)
                .then(|| format!("{:.1} {:.1}", LEFT + width * x, TOP + height * (1.0 - y)))
        };
        // A dot is a round stroke of no length. The more there are, the smaller.
        let dots = |path: String, colour: &str, size: f64| {
            format!("<path d=\"{path}\" stroke=\"{colour}\" stroke-width=\"{size:.1}\" stroke-linecap=\"round\"/>")
        };
        let size = |count: usize, area: f64| (area / count.min(DOTS) as f64).sqrt().clamp(2.0, 6.0);
        match mark {
            Mark::Line(points, colour) => {
                let places: Vec<Option<String>> = points.iter().map(place).collect();
                let runs = places.split(Option::is_none).filter(|run| !run.is_empty());
                let path: String = runs
                    .map(|run| format!("M{}", run.iter().flatten().cloned().collect::<Vec<_>>().join("L")))
                    .collect();
                format!(
                    "<path d=\"{path}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"1.7\" stroke-linejoin=\"round\"/>"
                )
            }
            Mark::Band(points, colour) => {
                let points = || points.iter().filter(|point| point.iter().all(|value| value.is_finite()));
                let outline =
                    points().map(|&[x, low, _]| [x, low]).chain(points().rev().map(|&[x, _, high]| [x, high]));
                let places: Vec<String> = outline.filter_map(|[x, y]| place(&[x, self.y.clamp(y)])).collect();
                format!("<path d=\"M{}Z\" fill=\"{colour}\" fill-opacity=\"0.2\"/>", places.join("L"))
            }
            Mark::Dots(points, colour) => {
                let places = thinned(points.len(), DOTS).into_iter().filter_map(|k| place(&points[k]));
                dots(places.map(|place| format!("M{place}h.01")).collect(), colour, size(points.len(), 2000.0))
            }
            Mark::Shaded(points, scale) => {
                let dot = |k: usize| {
                    let place = place(&points[k].0).filter(|_| points[k].1.is_finite())?;
                    Some(dots(
                        format!("M{place}h.01"),
                        &format!("#{:x}", scale.colour(points[k].1)),
                        size(points.len(), width * height),
                    ))
                };
                thinned(points.len(), DOTS).into_iter().filter_map(dot).collect()
            }
            Mark::Map(values, columns, scale) => image(LEFT, [width, height], &scale.image(values, *columns)),
        }
    }

    /// The elements of the plot.
    fn content(&self) -> String {
        let [width, height] = self.frame();
        let (right, bottom, middle) = (LEFT + width, TOP + height, "text-anchor=\"middle\"");
        let frame = |x: f64, width: f64, paint: &str| {
            format!("<rect x=\"{x:.1}\" y=\"{TOP}\" width=\"{width:.1}\" height=\"{height:.1}\" {paint}/>")
        };
        let tick = |x: f64, y: f64, way: &str| format!("<path d=\"M{x:.1} {y:.1}{way}\" stroke=\"#555\"/>");
        let mut parts =
            vec![text(LEFT + width / 2.0, TOP - 11.0, &format!("{middle} font-size=\"13\""), &self.title, 46)];
        // Pale dots need a ground to show on.
        parts.extend(
            self.marks
                .iter()
                .any(|mark| matches!(mark, Mark::Shaded(..)))
                .then(|| frame(LEFT, width, "fill=\"#d9dbde\"")),
        );
        parts.extend(self.marks.iter().map(|mark| self.mark(mark)));
        parts.push(frame(LEFT, width, "fill=\"none\" stroke=\"#555\""));
        let longest = self.x.ticks(6).iter().map(|(_, text)| text.chars().count()).max().unwrap_or(1);
        for (share, label) in self.x.ticks((width / (8.0 * longest as f64 + 12.0).max(42.0)) as usize) {
            parts.extend([
                tick(LEFT + width * share, bottom, "v4"),
                text(LEFT + width * share, bottom + 17.0, middle, &label, 20),
            ]);
        }
        let rungs = |axis: &Axis| {
            axis.ticks((height / 38.0).max(5.0) as usize)
                .into_iter()
                .map(|(share, label)| (bottom - height * share, label))
        };
        for (y, label) in rungs(&self.y) {
            parts.extend([tick(LEFT, y, "h-4"), text(LEFT - 7.0, y + 4.0, "text-anchor=\"end\"", &label, 20)]);
        }
        let gap = 18.0 + 6.8 * rungs(&self.y).map(|(_, label)| label.chars().count()).max().unwrap_or(0) as f64;
        let turned = format!(
            "{middle} font-size=\"12\" transform=\"translate({:.1} {:.1}) rotate(-90)\"",
            (LEFT - gap).max(10.0),
            TOP + height / 2.0
        );
        parts.push(text(0.0, 0.0, &turned, &self.y.label, 36));
        parts.push(text(LEFT + width / 2.0, bottom + 34.0, &format!("{middle} font-size=\"12\""), &self.x.label, 46));
        if let Some(scale) = self.scale() {
            parts.extend([
                image(right + 9.0, [11.0, height], &scale.bar()),
                frame(right + 9.0, 11.0, "fill=\"none\" stroke=\"#555\" stroke-width=\"0.5\""),
            ]);
            parts.extend(
                rungs(&scale.axis)
                    .flat_map(|(y, label)| [tick(right + 20.0, y, "h3"), text(right + 25.0, y + 4.0, "", &label, 20)]),
            );
        }
        for (k, (label, colour)) in self.legend.iter().enumerate() {
            let y = bottom + BELOW + LINE * k as f64 + 8.0;
            parts.push(format!("<circle cx=\"{}\" cy=\"{:.1}\" r=\"4\" fill=\"{colour}\"/>", LEFT + 4.0, y - 4.0));
            parts.push(text(LEFT + 14.0, y, "", label, 54));
        }
        parts.concat()
    }

    pub fn svg(&self) -> String {
        svg([WIDTH, self.height()], &format!("<title>{}</title>{}", escape(&self.title), self.content()))
    }
}

fn svg([width, height]: [f64; 2], content: &str) -> String {
    let font = "font-family=\"DejaVu Sans, Verdana, sans-serif\" font-size=\"11\" fill=\"#222\"";
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" viewBox=\"0 0 {width} {height}\" {font}>{content}</svg>"
    )
}

/// Rows of plots as a PNG file. Single plots share their rows.
pub fn png(rows: &[Vec<Panel>]) -> Vec<u8> {
    const ZOOM: f32 = 1.5;
    let all: Vec<&Panel> = rows.iter().flatten().collect();
    let rows: Vec<Vec<&Panel>> = match rows.iter().all(|row| row.len() == 1) {
        true => all.chunks(if all.len() == 4 { 2 } else { 3 }).map(<[_]>::to_vec).collect(),
        false => rows.iter().map(|row| row.iter().collect()).collect(),
    };
    let (mut content, mut size) = (String::new(), [WIDTH, 4.0]);
    for row in rows {
        for (k, panel) in row.iter().enumerate() {
            content += &format!("<g transform=\"translate({} {})\">{}</g>", WIDTH * k as f64, size[1], panel.content());
        }
        size = [
            size[0].max(WIDTH * row.len() as f64),
            size[1] + row.iter().map(|panel| panel.height()).fold(0.0, f64::max),
        ];
    }
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_font_data(dejavu::sans::regular().to_vec());
    let resolvers = usvg::Resolvers { font: &usvg::FontdbResolver::new(|| fonts), ..Default::default() };
    let tree =
        usvg::Tree::from_str(&svg(size, &content), &Default::default(), &resolvers).expect("all text is escaped");
    let [width, height] = size.map(|length| (ZOOM * length as f32) as u32);
    let mut pixmap = tiny_skia::Pixmap::new(width, height).expect("a picture has a size");
    pixmap.fill(tiny_skia::Color::WHITE);
    resvg::render(&tree, tiny_skia::Transform::from_scale(ZOOM, ZOOM), &mut pixmap.as_mut());
    // The usual compression would be a tenth of the time of a small solve.
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(pixmap.data()))
        .expect("memory takes any image");
    bytes
}
