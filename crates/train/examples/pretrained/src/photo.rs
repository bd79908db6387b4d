//! From an image file to a model's input.

use std::path::Path;

use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, RgbImage};
use nn::prelude::*;
use serde::Deserialize;
use tensor_core::ensure;

use crate::unreadable;

/// Resizing goes by the shorter side, so a thin strip would grow without bound.
const MAX_ASPECT_RATIO: f64 = 100.0;

/// timm's preparation of an image for evaluation: resize, crop the centre, and standardise.
#[derive(Deserialize)]
pub struct Preprocessing {
    /// Channels, height and width. The last two are equal in every ResNet.
    input_size: [u16; 3],
    interpolation: Interpolation,
    /// The part of the shorter side that the crop keeps.
    crop_pct: f64,
    mean: [f32; 3],
    std: [f32; 3],
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Interpolation {
    Bicubic,
    Bilinear,
}

impl Preprocessing {
    /// Reads a JPEG, PNG or WebP file as `[3, H, W]`.
    pub fn read(&self, path: &Path) -> Result<Tensor> {
        let photo = decode(path).map_err(|error| unreadable(path, error))?;
        let crop = self.centre(&photo).map_err(|error| error.context(path.display()))?;
        let pixels = Tensor::from_slice(&crop, [crop.height() as usize, crop.width() as usize, 3])?;
        let (mean, std) = (Tensor::from_slice(&self.mean, [3])?, Tensor::from_slice(&self.std, [3])?);
        ((pixels.cast::<f32>() / 255.0 - mean) / std).permute([2, 0, 1])
    }

    fn centre(&self, photo: &RgbImage) -> Result<RgbImage> {
        let (sides, crop) = ([photo.width(), photo.height()].map(f64::from), u32::from(self.input_size[1]));
        let shorter = sides[0].min(sides[1]);
        ensure!(
            sides[0].max(sides[1]) <= MAX_ASPECT_RATIO * shorter,
            Shape,
            "one side may be at most {MAX_ASPECT_RATIO} times the other, got {sides:?}"
        );
        let kept = self.crop_pct;
        ensure!((0.1..=1.0).contains(&kept), Format, "crop_pct must be between 0.1 and 1, got {kept}");

        let resized_shorter = (f64::from(crop) / kept).floor();
        let [width, height] = sides.map(|side| (resized_shorter * side / shorter) as u32);
        let filter = match self.interpolation {
            Interpolation::Bicubic => FilterType::CatmullRom,
            Interpolation::Bilinear => FilterType::Triangle,
        };
        let [left, top] = [width, height].map(|side| (f64::from(side - crop) / 2.0).round_ties_even() as u32);
        Ok(imageops::crop_imm(&imageops::resize(photo, width, height, filter), left, top, crop, crop)
            .to_image())
    }
}

/// Phones store a photo as the sensor saw it, with a tag that says which way is up.
fn decode(path: &Path) -> ImageResult<RgbImage> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    Ok(photo.into_rgb8())
}
