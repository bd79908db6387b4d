//! Where a tensor's values live.

use std::fmt;

use crate::{Result, bail};

/// Where a tensor's values live and its ops run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// Main memory and the processor's cores.
    #[default]
    Cpu,
    /// The NVIDIA GPU with this number. No build supports it yet: using it is a `Device` error.
    Cuda(usize),
}

impl Device {
    /// Waits for the work queued on this device, and reports any fault in it.
    pub fn synchronize(self) -> Result<()> {
        self.check_available()
    }

    pub(crate) fn check_available(self) -> Result<()> {
        match self {
            Self::Cpu => Ok(()),
            Self::Cuda(_) => {
                bail!(Device, "{self} is not available: this build has no CUDA support; use Device::Cpu")
            }
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => write!(f, "cpu"),
            Self::Cuda(number) => write!(f, "cuda:{number}"),
        }
    }
}
