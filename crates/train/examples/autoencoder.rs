//! Squeezes 8×8 digits through eight numbers, and draws what comes out in `autoencoder.svg`.
//!
//! `cargo run --release --example autoencoder`

mod bundled;

use data::{DataLoader, TensorDataset};
use nn::prelude::*;
use optim::{AdamW, OneCycleLr};
use plotters::prelude::*;
use train::{Every, Metric, Trainer};

const SIDE: usize = 8;
const CODE_SIZE: usize = 8;
const EPOCHS: usize = 100;
const SHOWN: usize = 12;

#[derive(Parameters)]
struct Autoencoder {
    encoder: Sequential,
    decoder: Sequential,
}

impl Autoencoder {
    fn new() -> Result<Self> {
        let half = |from, to| -> Result<Sequential> {
            Ok(Sequential::new()
                .add_layer(Linear::new(from, 128)?)
                .add_layer(Gelu)
                .add_layer(Linear::new(128, to)?))
        };
        Ok(Self { encoder: half(SIDE * SIDE, CODE_SIZE)?, decoder: half(CODE_SIZE, SIDE * SIDE)? })
    }
}

impl Module for Autoencoder {
    fn forward(&self, pixels: &Variable) -> Result<Variable> {
        Ok(self.decoder.forward(&self.encoder.forward(pixels)?)?.sigmoid())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    manual_seed(0);
    let (train, test) = bundled::digits()?;
    let as_own_target = |pixels: &Tensor| TensorDataset::new(pixels.clone(), pixels.clone());
    let mut loader = DataLoader::shuffled(as_own_target(train.inputs())?, 32)?;

    let model = Autoencoder::new()?;
    println!("{}\n", model.summary());
    let mut trainer = Trainer::builder(&model, AdamW::new(model.parameters(), 1e-2)?, loss::mse)
        .schedule(Every::Steps(1), OneCycleLr::new(EPOCHS * loader.num_batches())?)
        .validation(as_own_target(test.inputs())?, 256)
        .metric(Metric::mae())
        .build()?;
    trainer.fit(&mut loader, EPOCHS)?.save_svg("autoencoder-history.svg")?;

    let originals = test.inputs().narrow(0, 0, SHOWN)?;
    draw("autoencoder.svg", &Tensor::cat(&[&originals, &trainer.predict(&originals, SHOWN)?], 0)?)?;
    println!("\nautoencoder.svg shows held-out digits above their reconstructions");
    println!("autoencoder-history.svg shows the training");
    Ok(())
}

/// Draws two rows of pictures.
fn draw(path: &str, pictures: &Tensor) -> Result<(), Box<dyn std::error::Error>> {
    const CELL: u32 = 80;
    let page = SVGBackend::new(path, (CELL * SHOWN as u32, CELL * 2)).into_drawing_area();
    page.fill(&WHITE)?;
    for (cell, picture) in page.split_evenly((2, SHOWN)).iter().zip(pictures.to_vec().chunks(SIDE * SIDE)) {
        for (square, ink) in cell.margin(4, 4, 4, 4).split_evenly((SIDE, SIDE)).iter().zip(picture) {
            let gray = (255.0 * (1.0 - ink)) as u8;
            square.fill(&RGBColor(gray, gray, gray))?;
        }
    }
    Ok(page.present()?)
}
