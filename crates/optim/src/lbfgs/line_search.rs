//! Finds a step length that meets the strong Wolfe conditions: algorithms 3.5 and 3.6 of Nocedal and
//! Wright's *Numerical Optimization*, with the safeguards that make its trials those of PyTorch.

use tensor_core::Result;

/// The share of the starting slope that the loss must fall by.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// The share of the starting slope that may remain.
const CURVATURE: f64 = 0.9;
/// The share of a bracket, at either end, where trials make too little progress.
const MARGIN: f64 = 0.1;

/// The loss at one point of the line, its slope along the line, and the whole gradient.
#[derive(Clone)]
pub struct Trial<G> {
    pub length: f64,
    pub loss: f64,
    pub slope: f64,
    pub gradient: G,
}

pub struct LineSearch<'a, G> {
    pub start: Trial<G>,
    pub evaluate: &'a mut dyn FnMut(f64) -> Result<Trial<G>>,
    /// How many trials may follow the first.
    pub retries: usize,
    /// A bracket narrower than this is not searched.
    pub resolution: f64,
}

impl<G: Clone> LineSearch<'_, G> {
    /// An acceptable trial or, if the retries run out, the lowest.
    pub fn run(mut self, first_length: f64) -> Result<Trial<G>> {
        let (mut previous, mut latest) = (self.start.clone(), self.try_length(first_length)?);
        for extensions in 0..self.retries {
            let went_up = self.is_too_high(&latest) || (extensions > 1 && latest.loss >= previous.loss);
            if !went_up && self.is_flat(&latest) {
                return Ok(latest);
            }
            if went_up || latest.slope >= 0.0 {
                self.retries -= extensions;
                return self.zoom(previous, latest);
            }
            let nearest = latest.length + 0.01 * (latest.length - previous.length);
            let length = cubic_minimum(&previous, &latest, nearest, 10.0 * latest.length);
            (previous, latest) = (latest, self.try_length(length)?);
        }
        Ok(lower_first(self.start, latest).0)
    }

    /// Narrows a bracket that holds an acceptable length.
    fn zoom(mut self, one_end: Trial<G>, other_end: Trial<G>) -> Result<Trial<G>> {
        let (mut low, mut high) = lower_first(one_end, other_end);
        let mut was_near_an_end = false;
        for _ in 0..self.retries {
            let (left, right) = (low.length.min(high.length), low.length.max(high.length));
            if right - left < self.resolution {
                break;
            }
            let guess = cubic_minimum(&low, &high, left, right);
            let margin = MARGIN * (right - left);
            let inside = guess.max(left + margin).min(right - margin);
            // A guess near an end is trusted, but not twice in a row.
            let is_trusted = !was_near_an_end && left < guess && guess < right;
            was_near_an_end = is_trusted && inside != guess;

            let trial = self.try_length(if is_trusted { guess } else { inside })?;
            if self.is_too_high(&trial) || trial.loss >= low.loss {
                (low, high) = lower_first(low, trial);
            } else if self.is_flat(&trial) {
                return Ok(trial);
            } else if trial.slope * (high.length - low.length) >= 0.0 {
                (low, high) = (trial, low);
            } else {
                low = trial;
            }
        }
        Ok(low)
    }

    /// A point outside the loss's domain counts as infinitely high, so the search backs away from it.
    fn try_length(&mut self, length: f64) -> Result<Trial<G>> {
        let trial = (self.evaluate)(length)?;
        let is_finite = trial.loss.is_finite() && trial.slope.is_finite();
        Ok(if is_finite { trial } else { Trial { loss: f64::INFINITY, ..trial } })
    }

    fn is_too_high(&self, trial: &Trial<G>) -> bool {
        trial.loss > self.start.loss + SUFFICIENT_DECREASE * trial.length * self.start.slope
    }

    fn is_flat(&self, trial: &Trial<G>) -> bool {
        trial.slope.abs() <= -CURVATURE * self.start.slope
    }
}

fn lower_first<G>(a: Trial<G>, b: Trial<G>) -> (Trial<G>, Trial<G>) {
    if a.loss <= b.loss { (a, b) } else { (b, a) }
}

/// The minimum, within bounds, of the cubic with both trials' losses and slopes, or else the middle.
fn cubic_minimum<G>(a: &Trial<G>, b: &Trial<G>, least: f64, most: f64) -> f64 {
    let span = b.length - a.length;
    let bend = a.slope + b.slope - 3.0 * (b.loss - a.loss) / span;
    let root = (bend * bend - a.slope * b.slope).sqrt().copysign(span);
    let minimum = b.length - span * (b.slope + root - bend) / (b.slope - a.slope + 2.0 * root);
    if minimum.is_nan() { least.midpoint(most) } else { minimum.max(least).min(most) }
}
