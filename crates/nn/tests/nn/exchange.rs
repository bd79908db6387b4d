//! Files move between PyTorch and here unchanged. `scripts/pytorch_exchange.py` is the other half.

use std::path::{Path, PathBuf};

use nn::prelude::*;

use crate::support::{assert_close, random_input, train_step};

const PRECISIONS: [DType; 4] = [DType::F32, DType::F64, DType::F16, DType::Bf16];

#[derive(Parameters)]
struct Net {
    image_norm: BatchNorm2d,
    body: Sequential,
    mixers: [Linear; 2],
    norm: RmsNorm,
    gain: Variable,
    #[parameters(buffer)]
    offset: Variable,
}

impl Net {
    fn new() -> Result<Self> {
        let mixer = Linear::new(6, 6)?;
        let tied = Linear::from_parameters(mixer.weight().clone(), None)?;
        Ok(Self {
            image_norm: BatchNorm2d::builder(2).momentum(None).build()?,
            body: Sequential::new()
                .add_layer(GroupNorm::new(1, 2)?)
                .add_layer(Flatten)
                .add_layer(Linear::new(8, 6)?)
                .add_layer(BatchNorm1d::new(6)?)
                .add_layer(Relu)
                .add_layer(LayerNorm::new([6])?),
            mixers: [mixer, tied],
            norm: RmsNorm::new([6])?,
            gain: Variable::parameter(Tensor::ones([6])),
            offset: random_input([6]),
        })
    }

    fn evaluating(path: &Path) -> Result<Self> {
        let model = Self::new()?;
        model.load(path)?;
        model.eval();
        Ok(model)
    }
}

impl Module for Net {
    fn forward(&self, images: &Variable) -> Result<Variable> {
        let mut x = self.body.forward(&self.image_norm.forward(images)?)?;
        for mixer in &self.mixers {
            x = mixer.forward(&x)?.tanh();
        }
        Ok(self.norm.forward(&x)? * &self.gain + &self.offset)
    }
}

fn fixture(name: impl std::fmt::Display) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/exchange/{name}.safetensors"))
}

fn layout(state: &StateDict) -> Vec<(&str, DType, &[usize])> {
    state.iter().map(|(name, tensor)| (name, tensor.dtype(), tensor.shape())).collect()
}

#[test]
fn pytorch_files_give_pytorch_outputs() -> Result<()> {
    let outputs = StateDict::load(fixture("outputs"))?;
    for dtype in PRECISIONS {
        let y = Net::evaluating(&fixture(dtype))?.forward(&outputs.tensor("input")?.into())?;
        assert_close(&y.value(), &outputs.tensor(&dtype.to_string())?.to_vec());
    }
    Ok(())
}

#[test]
fn training_goes_on_as_it_does_in_pytorch() -> Result<()> {
    let outputs = StateDict::load(fixture("outputs"))?;
    let model = Net::new()?;
    model.load_bytes(include_bytes!("../fixtures/exchange/f32.safetensors"))?;
    let y = model.forward(&outputs.tensor("input")?.into())?;
    assert_close(&y.value(), &outputs.tensor("training")?.to_vec());

    let state = model.state_dict();
    for (name, expected) in StateDict::load(fixture("after_one_batch"))?.iter() {
        assert_close(&state.get(name).unwrap().cast(), &expected.cast().to_vec());
    }
    Ok(())
}

/// The files stay behind for the script's `check`.
#[test]
fn our_files_have_pytorch_keys_dtypes_and_shapes() -> Result<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exchange");
    std::fs::create_dir_all(&folder)?;
    manual_seed(0);
    let model = Net::new()?;
    for _ in 0..5 {
        train_step(&model, &(random_input([8, 2, 2, 2]) * 2.0 + 1.0))?;
    }

    let x = random_input([5, 2, 2, 2]);
    let mut outputs = StateDict::from_iter([("input", x.value())]);
    for dtype in PRECISIONS {
        let path = folder.join(format!("{dtype}.safetensors"));
        model.save_as(&path, dtype)?;
        assert_eq!(layout(&StateDict::load(&path)?), layout(&StateDict::load(fixture(dtype))?));
        outputs.insert(dtype.to_string(), Net::evaluating(&path)?.forward(&x)?.value());
    }
    outputs.save(folder.join("outputs.safetensors"))
}
