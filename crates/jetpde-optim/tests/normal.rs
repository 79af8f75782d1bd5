//! The block-sparse normal equations and the optimiser, against plain dense arithmetic and known minima.

use jetpde_optim::{Bound, LeastSquares, LevenbergMarquardt, Normal, RowGroup, Rows, minimise};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Random rows on some blocks; the last entry of a row is its residual.
struct Group {
    blocks: Vec<usize>,
    rows: Vec<Vec<f64>>,
}

impl RowGroup for Group {
    fn blocks(&self) -> &[usize] {
        &self.blocks
    }
    fn chunks(&self) -> Vec<usize> {
        self.rows.chunks(50).map(<[_]>::len).collect()
    }
    fn fill(&self, chunk: usize, rows: &mut Rows) {
        let own = self.rows.chunks(50).nth(chunk).unwrap();
        let columns: Vec<Vec<f64>> = (0..own[0].len()).map(|k| own.iter().map(|row| row[k]).collect()).collect();
        rows.push(&columns[columns.len() - 1], |k| &columns[k]);
    }
}

fn groups(sizes: &[usize], couplings: &[&[usize]], count: usize) -> Vec<Group> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let group = |blocks: &&[usize]| {
        let width = blocks.iter().map(|&block| sizes[block]).sum::<usize>() + 1;
        let rows = (0..count).map(|_| (0..width).map(|_| random.random_range(-1.0..1.0)).collect()).collect();
        Group { blocks: blocks.to_vec(), rows }
    };
    couplings.iter().map(group).collect()
}

fn step(sizes: &[usize], groups: &[Group], threads: usize) -> Vec<f64> {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let mut normal = Normal::new(sizes);
        normal.add_groups(groups);
        normal.factor(&vec![0.5; normal.gradient.len()]).unwrap().solve(&normal.gradient)
    })
}

#[test]
fn the_damped_step_is_stationary_on_any_number_of_threads() {
    // One block of several tiles and panels; an arrow; and a ring, whose elimination fills blocks in.
    type Case<'a> = (&'a [usize], &'a [&'a [usize]], usize);
    let cases: [Case; 3] = [
        (&[701], &[&[0]], 1700),
        (&[33, 1, 250, 7], &[&[0, 3], &[1, 3], &[2, 3], &[2]], 130),
        (&[20, 340, 9, 41, 3], &[&[0, 1], &[1, 2], &[2, 3], &[0, 3], &[1, 4]], 77),
    ];
    for (sizes, couplings, count) in cases {
        let groups = groups(sizes, couplings, count);
        let x = step(sizes, &groups, 1);
        assert_eq!(x, step(sizes, &groups, 3));
        // Jᵀ(Jx - r) + λx = 0
        let mut gradient: Vec<f64> = x.iter().map(|x| 0.5 * x).collect();
        for group in &groups {
            let first = |block: usize| sizes[..block].iter().sum::<usize>();
            let columns: Vec<usize> = group.blocks.iter().flat_map(|&b| first(b)..first(b + 1)).collect();
            for row in &group.rows {
                let misfit = columns.iter().zip(row).map(|(&k, j)| j * x[k]).sum::<f64>() - row[columns.len()];
                columns.iter().zip(row).for_each(|(&k, j)| gradient[k] += j * misfit);
            }
        }
        assert!(gradient.iter().all(|g| g.abs() < 1e-10), "{sizes:?}");
    }
}

#[test]
fn every_size_of_a_block_is_solved() {
    for size in (1..=33).chain([95, 96, 97, 193]) {
        let groups = groups(&[size], &[&[0]], 2 * size);
        let x = step(&[size], &groups, 2);
        let misfit = |row: &Vec<f64>| row.iter().zip(&x).map(|(j, x)| j * x).sum::<f64>() - row[size];
        let gradient = |k: usize| 0.5 * x[k] + groups[0].rows.iter().map(|row| row[k] * misfit(row)).sum::<f64>();
        assert!((0..size).all(|k| gradient(k).abs() < 1e-11), "{size}");
    }
}

#[test]
fn the_kept_jacobian_pulls_the_residuals_back_to_the_gradient() {
    let (sizes, mut residuals) = ([13, 40, 2], vec![0.25]);
    let (groups, mut normal) = (groups(&sizes, &[&[0, 2], &[1, 2], &[1]], 170), Normal::new(&sizes));
    normal.add_prior(14, 3.0, residuals[0]);
    normal.add_groups(&groups);
    residuals.extend(groups.iter().flat_map(|group| &group.rows).map(|row| row[row.len() - 1]));
    assert_eq!(normal.pullback(&residuals), Some(normal.gradient.clone()));
    assert_eq!(normal.pullback(&residuals[1..]), None);
}

#[test]
fn a_singular_matrix_has_no_factor() {
    let mut normal = Normal::new(&[2]);
    normal.add_row(&[0], &[1.0, 1.0], 0.0);
    assert!(normal.factor(&[0.0; 2]).is_none());
    assert_eq!(normal.diagonal(), [1.0, 1.0]);
}

/// r = (1000(y - x²), √x - 1): a narrow curved valley, undefined for x < 0.
struct Valley(Vec<Bound>);

impl LeastSquares for Valley {
    fn residuals(&self, p: &[f64]) -> Vec<f64> {
        vec![1000.0 * (p[1] - p[0] * p[0]), p[0].sqrt() - 1.0]
    }
    fn pullback(&self, p: &[f64], w: &[f64]) -> Vec<f64> {
        vec![-2000.0 * p[0] * w[0] + 0.5 * w[1] / p[0].sqrt(), 1000.0 * w[0]]
    }
    fn linearise(&self, p: &[f64]) -> Normal {
        let (r, mut normal) = (self.residuals(p), Normal::new(&[2]));
        normal.add_row(&[0], &self.pullback(p, &[1.0, 0.0]), r[0]);
        normal.add_row(&[0], &self.pullback(p, &[0.0, 1.0]), r[1]);
        normal
    }
    fn bounds(&self) -> &[Bound] {
        &self.0
    }
}

#[test]
fn follows_a_narrow_valley_in_few_steps() {
    let mut p = [9.0, 81.0];
    let outcome =
        minimise(&Valley(Vec::new()), &mut p, &mut LevenbergMarquardt::default(), 200, |state| state.loss > 1e-24);
    assert!((p[0] - 1.0).abs() < 1e-10 && (p[1] - 1.0).abs() < 1e-10, "{p:?}");
    assert!(outcome.steps < 30, "{outcome:?}");
}

#[test]
fn stops_at_a_bound() {
    let mut p = [9.0, 0.0];
    minimise(
        &Valley(vec![Bound { index: 0, min: 2.0, max: 10.0 }]),
        &mut p,
        &mut LevenbergMarquardt::default(),
        200,
        |_| true,
    );
    assert!(p[0] == 2.0 && (p[1] - 4.0).abs() < 1e-8, "{p:?}");
}
