//! Tensors alone: finds three clusters of points by k-means.

use tensor_core::{Result, Tensor, manual_seed};

fn main() -> Result<()> {
    manual_seed(0);
    let centres: Tensor = Tensor::from([[0.0, 0.0], [5.0, 5.0], [-5.0, 5.0]]);
    let clusters = Tensor::randint(0, 3, [600])?;
    let points = centres.index_select(0, &clusters)? + Tensor::randn([600, 2]) * 0.5;

    let mut found = Tensor::from([[0.0, -3.0], [1.0, 3.0], [-1.0, 3.0]]);
    for _ in 0..10 {
        let distances = (points.unsqueeze(1)? - &found).square().sum_dim(-1)?;
        let members = distances.argmin(1)?.one_hot::<f32>(3)?.t()?;
        found = members.matmul(&points)?;
        found /= members.sum_keepdim(1)?;
    }

    println!("{found:.2}");
    assert!(found.allclose(&centres, 0.0, 0.15)?);
    Ok(())
}
