//! A tensor is a value, and a view copies nothing.

use tensor_core::formula::Update;
use tensor_core::{Result, Tensor, tensor_add, tensor_matmul};

fn matrix() -> Tensor {
    Tensor::from_vec(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [2, 3]).unwrap()
}

#[test]
fn views_share_storage() -> Result<()> {
    let x = matrix();
    let views = [
        x.reshape([3, 2])?,
        x.t()?,
        x.t()?.unsqueeze(1)?,
        x.narrow(1, 1, 2)?,
        x.select(0, 1)?,
        x.slice(1, .., 2)?,
        x.expand([4, 2, 3])?,
        x.flatten(0, 1)?,
        x.contiguous(),
        x.cast(),
    ];
    assert_eq!(views.map(|view| view.shares_storage(&x)), [true; 10]);
    Ok(())
}

#[test]
fn storage_starts_on_a_cache_line() {
    for len in [1, 3, 1000, 1 << 20] {
        assert_eq!(Tensor::<u8>::zeros([len]).as_slice().unwrap().as_ptr().addr() % 64, 0);
    }
}

#[test]
fn a_write_is_in_place_only_if_nobody_else_can_see_it() -> Result<()> {
    let mut x = matrix();
    let address = x.as_slice().unwrap().as_ptr();
    x += &matrix();
    assert_eq!(x.as_slice().unwrap().as_ptr(), address);

    let row = x.select(0, 0)?;
    x += &row;
    assert_eq!(row.to_vec(), [2.0, 4.0, 6.0]);
    assert_eq!(x.to_vec(), [4.0, 8.0, 12.0, 10.0, 14.0, 18.0]);
    Ok(())
}

#[test]
fn a_failed_update_changes_nothing() {
    let mut x = matrix();
    assert!(Tensor::update(Update::Add, &mut [&mut x], &[&Tensor::ones([2])]).is_err());
    assert_eq!(x, matrix());
}

#[test]
fn recycled_storage_does_not_show_through() -> Result<()> {
    let dirty = || drop(Tensor::full([2, 3], f32::NAN));
    dirty();
    assert_eq!(Tensor::<f32>::zeros([2, 3]).to_vec(), [0.0; 6]);
    dirty();
    assert_eq!(tensor_matmul::<f32>(&Tensor::zeros([2, 0]), &Tensor::zeros([0, 3]))?.to_vec(), [0.0; 6]);
    dirty();
    assert_eq!(Tensor::<f32>::zeros([2, 0, 3]).sum_dim(1)?.to_vec(), [0.0; 6]);
    Ok(())
}

#[test]
fn operators_take_references_values_and_scalars() -> Result<()> {
    let x = matrix();
    assert_eq!(&x + &x, tensor_add(&x, &x)?);
    assert_eq!((2.0 * &x - x.clone()) / &x, Tensor::ones([2, 3]));
    assert_eq!(6.0 / (-x.clone() + 7.0), Tensor::from_vec(vec![1.0, 1.2, 1.5, 2.0, 3.0, 6.0], [2, 3])?);
    assert_ne!(x, x.reshape([3, 2])?);
    Ok(())
}

#[test]
fn arrays_vectors_and_iterators_become_tensors() -> Result<()> {
    assert_eq!(Tensor::from([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]), matrix());
    let counts = Tensor::<i64>::arange(0.0, 3.0, 1.0)?;
    assert_eq!(
        [Tensor::from([0, 1, 2]), Tensor::from(vec![0, 1, 2]), (0..3).collect()],
        [(); 3].map(|()| counts.clone())
    );
    Ok(())
}

#[test]
fn an_assignment_changes_one_tensor_alone() {
    let before = matrix();
    let mut x = before.clone();
    x += 1.0;
    x *= &before;
    x -= Tensor::from([2.0, 0.0, 2.0]);
    x /= 2.0;
    assert_eq!((x, before), (Tensor::from([[0.0, 3.0, 5.0], [9.0, 15.0, 20.0]]), matrix()));
}

#[test]
#[should_panic = "[2, 3]"]
fn an_assignment_never_grows_its_tensor() {
    let mut row = Tensor::ones([3]);
    row *= matrix();
}
