//! The flow past a cylinder at Re = 100, which makes the data of the `wake` example.
//!
//! The vorticity obeys w_t = curl(u × w - σ·(u - target)) + ν·∇²w in a periodic box, by Fourier collocation and the classical
//! Runge-Kutta method. The drag σ is zero except in the body, where the target is rest, and in a sponge, where it is the free stream.

use std::f64::consts::TAU;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use rustfft::num_complex::Complex64 as Complex;
use rustfft::{Fft, FftDirection, FftPlanner};

/// Nodes per diameter, and the nodes along x and y.
const DENSITY: usize = 24;
const NX: usize = 12 * DENSITY;
const NY: usize = 6 * DENSITY;
/// The lower corner of the box. The cylinder's centre is the origin.
const CORNER: [f64; 2] = [-2.0, -3.0];
const VISCOSITY: f64 = 0.01;
const STEP: f64 = 0.02;
/// Steps between frames, the frames that the wake takes to form, and those that are written.
const STRIDE: usize = 10;
const FORMING: usize = 100;
const FRAMES: usize = 41;

/// Values at the nodes, with y varying fastest; or their spectrum, with the wavenumber along x varying fastest.
type Plane = Vec<Complex>;

struct Flow {
    /// Forward and inverse, each along x and along y.
    transforms: [[Arc<dyn Fft<f64>>; 2]; 2],
    /// For each mode, its wavenumbers and the factor that filters it.
    modes: Vec<(f64, f64, f64)>,
    /// For each node, its place x + iy and the drag of the body and of the sponge.
    nodes: Vec<(Complex, f64, f64)>,
}

fn position(i: usize, j: usize) -> Complex {
    Complex::new(CORNER[0] + i as f64 / DENSITY as f64, CORNER[1] + j as f64 / DENSITY as f64)
}

impl Flow {
    fn new() -> Flow {
        let mut planner = FftPlanner::new();
        let transforms =
            [FftDirection::Forward, FftDirection::Inverse].map(|way| [NX, NY].map(|n| planner.plan_fft(n, way)));
        // Cycles per node, from -1/2 to 1/2.
        let cycles = |k: usize, n: usize| (k as f64 / n as f64 + 0.5).fract() - 0.5;
        let mode = |index: usize| {
            let (a, b) = (cycles(index % NX, NX), cycles(index / NX, NY));
            let filter = (-36.0 * (2.0 * a.hypot(b)).powi(16)).exp();
            (TAU * DENSITY as f64 * a, TAU * DENSITY as f64 * b, filter)
        };
        let node = |index: usize| {
            let z = position(index / NY, index % NY);
            (z, 40.0 * (-(z.norm() / 0.42).powi(6)).exp(), 8.0 * (-((z.re - 9.0) / 0.6).powi(4)).exp())
        };
        Flow { transforms, modes: (0..NX * NY).map(mode).collect(), nodes: (0..NX * NY).map(node).collect() }
    }

    /// Transforms along the fast axis, then along the other.
    fn transform(&self, mut plane: Plane, inverse: bool) -> Plane {
        let [x, y] = &self.transforms[usize::from(inverse)];
        let (first, second) = if inverse { (x, y) } else { (y, x) };
        first.process(&mut plane);
        let columns = (0..first.len()).flat_map(|k| plane[k..].iter().step_by(first.len()).copied());
        let mut turned: Plane = columns.collect();
        second.process(&mut turned);
        turned
    }

    /// The velocity u + iv and the vorticity at the nodes. With ∇²ψ = -w, u = 1 + ψ_y and v = -ψ_x.
    fn fields(&self, spectrum: &Plane) -> (Plane, Plane) {
        let velocity = |(w, &(kx, ky, _)): (&Complex, &(f64, f64, f64))| w * Complex::new(kx, ky) / (kx * kx + ky * ky);
        let mut velocity: Plane = spectrum.iter().zip(&self.modes).map(velocity).collect();
        velocity[0] = Complex::ONE;
        rayon::join(|| self.transform(velocity, true), || self.transform(spectrum.clone(), true))
    }

    /// The spectrum of w_t, while the cylinder turns at the rate `spin`.
    fn rate(&self, spectrum: &Plane, spin: f64) -> Plane {
        let (velocity, vorticity) = self.fields(spectrum);
        let force = |((u, w), &(z, body, sponge)): ((&Complex, &Complex), &(Complex, f64, f64))| {
            -Complex::I * u * w.re - body * (u - Complex::I * spin * z) - sponge * (u - 1.0)
        };
        let force = self.transform(velocity.iter().zip(&vorticity).zip(&self.nodes).map(force).collect(), false);
        let rate = |(index, &(kx, ky, filter)): (usize, &(f64, f64, f64))| {
            // The spectra of the two real components of the force are told apart by their symmetry.
            let mirror = force[(NY - index / NX) % NY * NX + (NX - index % NX) % NX].conj();
            let curl = 0.5 * (kx * (force[index] - mirror) - Complex::I * ky * (force[index] + mirror));
            filter * curl / (NX * NY) as f64 - VISCOSITY * (kx * kx + ky * ky) * spectrum[index]
        };
        self.modes.iter().enumerate().map(rate).collect()
    }

    fn step(&self, spectrum: &mut Plane, spin: f64) {
        let (start, mut stage) = (spectrum.clone(), spectrum.clone());
        for (weight, ahead) in [(1.0, 0.5), (2.0, 0.5), (2.0, 1.0), (1.0, 0.0)] {
            for (k, rate) in self.rate(&stage, spin).into_iter().enumerate() {
                spectrum[k] += STEP * weight / 6.0 * rate;
                stage[k] = start[k] + STEP * ahead * rate;
            }
        }
    }
}

/// Writes u, v and w as CSV, on a grid over 0 ≤ t ≤ 8, 1 ≤ x ≤ 7 and |y| ≤ 1.75. It fails once `goes_on` says no.
pub fn write(file: impl Write, goes_on: impl Fn() -> bool) -> io::Result<()> {
    let (flow, mut spectrum, mut file) = (Flow::new(), vec![Complex::ZERO; NX * NY], BufWriter::new(file));
    writeln!(file, "t,x,y,u,v,w")?;
    for frame in 0..FORMING + FRAMES {
        if !goes_on() {
            return Err(io::Error::other("the flow was stopped before its data were complete"));
        }
        // A brief turn breaks the symmetry, so that vortices are shed at once.
        (0..STRIDE).for_each(|_| flow.step(&mut spectrum, if (10..20).contains(&frame) { 2.0 } else { 0.0 }));
        let Some(frame) = frame.checked_sub(FORMING) else { continue };
        let (t, (velocity, vorticity)) = ((frame * STRIDE) as f64 * STEP, flow.fields(&spectrum));
        for i in (3 * DENSITY..=9 * DENSITY).step_by(2) {
            for j in (5 * DENSITY / 4..=19 * DENSITY / 4).step_by(2) {
                let (z, u, w) = (position(i, j), velocity[i * NY + j], vorticity[i * NY + j].re);
                writeln!(file, "{t:.1},{:.8},{:.8},{:.7},{:.7},{w:.7}", z.re, z.im, u.re, u.im)?;
            }
        }
    }
    file.flush()
}
