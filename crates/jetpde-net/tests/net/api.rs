//! Layouts, and the checks on arguments.

use jetpde_net::{Activation, BATCH, Jets, Layer, Network, Sink, Workspace};

fn network() -> Network {
    Network { inputs: 2, hidden: vec![3], outputs: 1, activation: Activation::Tanh, residual: false }
}

#[test]
fn a_closure_holds_exactly_the_lower_orders() {
    let jets = Jets::closure(2, [&[2, 1][..], &[3, 0], &[2, 1]]);
    let orders: Vec<&[u8]> = (0..jets.channels()).map(|c| jets.order(c)).collect();
    assert_eq!(orders, [[0, 0], [1, 0], [0, 1], [2, 0], [1, 1], [3, 0], [2, 1]]);
    assert!(orders.iter().enumerate().all(|(c, order)| jets.channel(order) == Some(c)));
    assert_eq!(jets.channel(&[0, 2]), None);
    assert_eq!([0, 3, 5, 6].map(|c| jets.factorial(c)), [1.0, 2.0, 6.0, 2.0]);
    assert_eq!(Jets::closure(3, []).channels(), 1);
}

#[test]
fn weights_lie_layer_by_layer() {
    let hidden = Layer { inputs: 2, outputs: 3, weights: 0..6, biases: 6..9 };
    let last = Layer { inputs: 3, outputs: 1, weights: 9..12, biases: 12..13 };
    assert_eq!(Vec::from_iter(network().layers()), [hidden, last]);
    assert_eq!(network().weights(), 13);
}

#[test]
fn a_network_without_inputs_is_a_constant() {
    let (network, jets) = (Network { inputs: 0, hidden: vec![], ..network() }, Jets::closure(0, []));
    let (mut work, mut output, mut sum) = (Workspace::default(), [[0.0; BATCH]], [0.0]);
    network.forward(&[7.0], &jets, &[], 5, &mut work, &mut output);
    network.backward(&[7.0], &jets, &[[1.0; BATCH]], 5, &mut work, Sink::Sum(&mut sum), Some(&mut []));
    assert_eq!((output[0][4], sum), (7.0, [5.0]));
}

#[test]
fn an_empty_batch_adds_nothing() {
    let (jets, mut work, mut sum) = (Jets::closure(2, []), Workspace::default(), [0.0; 13]);
    network().forward(&[1.0; 13], &jets, &[[1.0; BATCH]; 2], 0, &mut work, &mut [[0.0; BATCH]]);
    network().backward(&[1.0; 13], &jets, &[[1.0; BATCH]], 0, &mut work, Sink::Sum(&mut sum), None);
    assert_eq!(sum, [0.0; 13]);
}

#[test]
#[should_panic(expected = "`backward` must match `forward`")]
fn backward_needs_a_forward_pass() {
    let jets = Jets::closure(2, []);
    network().backward(&[1.0; 13], &jets, &[[1.0; BATCH]], 1, &mut Workspace::default(), Sink::None, None);
}
