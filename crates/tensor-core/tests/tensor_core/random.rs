//! Statistics may be five standard errors off. The seeds are fixed, so nothing here is flaky.

use std::collections::{HashMap, HashSet};
use std::thread;

use tensor_core::{Element, Float, Generator, Result, Tensor, manual_seed};

const COUNT: usize = 100_000;

#[track_caller]
fn assert_mean(samples: impl Iterator<Item = f64>, mean: f64, variance: f64) {
    let (count, sum) = samples.fold((0.0, 0.0), |(count, sum), sample| (count + 1.0, sum + sample));
    assert!((sum / count - mean).abs() < 5.0 * (variance / count).sqrt(), "{} is not {mean}", sum / count);
}

fn samples<T: Element>(tensor: Tensor<T>) -> Vec<f64> {
    tensor.cast().to_vec()
}

#[test]
fn uniform_and_normal_draws_have_their_moments() {
    fn check<T: Float>() {
        manual_seed(1);
        let uniform = samples(Tensor::<T>::rand([COUNT]));
        assert!(uniform.iter().all(|x| (0.0..1.0).contains(x)));
        assert_mean(uniform.iter().copied(), 0.5, 1.0 / 12.0);
        assert_mean(uniform.iter().map(|x| x * x), 1.0 / 3.0, 4.0 / 45.0);

        let normal = samples(Tensor::<T>::randn([COUNT]));
        for (power, mean, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)] {
            assert_mean(normal.iter().map(|x| x.powi(power)), mean, variance);
        }
        for lag in [1, 2, 16, 256, 16_384] {
            assert_mean(normal.iter().zip(&normal[lag..]).map(|(a, b)| a * b), 0.0, 1.0);
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn bernoulli_has_its_probability() -> Result<()> {
    manual_seed(2);
    let draws = samples(Tensor::<f32>::bernoulli([COUNT], 0.3, 2.0)?);
    assert!(draws.iter().all(|&x| x == 0.0 || x == 2.0));
    assert_mean(draws.into_iter(), 0.6, 4.0 * 0.21);
    assert_eq!(Tensor::<f32>::bernoulli([COUNT], 0.0, 1.0)?, Tensor::zeros([COUNT]));
    assert_eq!(Tensor::<f32>::bernoulli([COUNT], 1.0, 1.0)?, Tensor::ones([COUNT]));
    Ok(())
}

#[test]
fn integers_and_permutations_are_uniform() -> Result<()> {
    manual_seed(3);
    let integers = Tensor::randint(-2, 3, [10_000])?.to_vec();
    assert!(integers.iter().all(|x| (-2..3).contains(x)));
    (-2..3).for_each(|value| assert_mean(integers.iter().map(|&x| f64::from(x == value)), 0.2, 0.16));

    let mut counts = HashMap::new();
    (0..6000).for_each(|_| *counts.entry(Tensor::randperm(3).to_vec()).or_insert(0) += 1);
    assert!(counts.len() == 6 && counts.values().all(|count| (855..1145).contains(count)), "{counts:?}");
    assert_eq!(Tensor::randperm(100).sort(0, false)?.0, Tensor::arange(0.0, 100.0, 1.0)?);
    Ok(())
}

#[test]
fn no_part_of_a_large_tensor_repeats_another() {
    manual_seed(4);
    let draws = [Tensor::<f64>::rand([COUNT]).to_vec(), Tensor::<f64>::rand([COUNT]).to_vec()].concat();
    assert_eq!(draws.iter().map(|x| x.to_bits()).collect::<HashSet<_>>().len(), 2 * COUNT);
}

#[test]
fn a_seed_repeats_on_any_thread_and_stays_on_its_own() {
    let draw = |seed| {
        manual_seed(seed);
        Tensor::<f32>::randn([50])
    };
    let (first, second) = (draw(5), Tensor::<f32>::randn([50]));
    assert_ne!(first, second);
    assert_ne!(first, draw(6));

    assert_eq!(draw(5), first);
    assert_eq!(thread::spawn(move || draw(5)).join().unwrap(), first);
    assert_eq!(Tensor::randn([50]), second);
}

#[test]
fn unseeded_threads_differ() {
    let draw = || thread::spawn(|| Tensor::<f64>::rand([4])).join().unwrap();
    assert_ne!(draw(), draw());
}

#[test]
fn a_saved_state_goes_on_where_it_stopped() {
    let mut generator = Generator::with_stream(7, 3);
    // A shuffle leaves the position in the middle of a 64-bit word.
    generator.shuffle(&mut [0; 5]);
    let mut restored = Generator::from_state(&generator.state());
    (0..100).for_each(|_| assert_eq!(restored.next_u64(), generator.next_u64()));
    assert_ne!(Generator::with_stream(7, 3).next_u64(), Generator::with_stream(7, 4).next_u64());
}
