//! Reads NumPy's `.npy` files as a stream of numbers.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::launch::number::Number;
use crate::source::types::Scalar;

pub struct NpyFile {
    reader: Box<dyn Read>,
    scalar: Scalar,
    big_endian: bool,
    pub count: u64,
}

impl NpyFile {
    pub fn open(path: &str) -> Result<Self, String> {
        Self::read_header(path).map_err(|why| format!("cannot read {path}: {why}"))
    }

    fn read_header(path: &str) -> anyhow::Result<Self> {
        if let Some(bytes) = crate::examples::contents(path) {
            return Self::from_reader(Cursor::new(bytes), bytes.len() as u64);
        }
        let metadata = std::fs::metadata(path)?;
        anyhow::ensure!(metadata.is_file(), "it is not a regular file");
        Self::from_reader(BufReader::new(File::open(path)?), metadata.len())
    }

    fn from_reader(mut reader: impl Read + Seek + 'static, length: u64) -> anyhow::Result<Self> {
        let header = NpyHeader::from_reader(&mut reader)
            .map_err(|error| anyhow::anyhow!("it is not a NumPy .npy file ({error})"))?;
        let DType::Plain(dtype) = header.dtype() else { anyhow::bail!("it holds records, not plain numbers") };
        let scalar = match (dtype.type_char(), dtype.size_field()) {
            (TypeChar::Int, 1) => Scalar::Char,
            (TypeChar::Int, 2) => Scalar::Short,
            (TypeChar::Int, 4) => Scalar::Int,
            (TypeChar::Int, 8) => Scalar::Long,
            (TypeChar::Uint | TypeChar::Bool, 1) => Scalar::Uchar,
            (TypeChar::Uint, 2) => Scalar::Ushort,
            (TypeChar::Uint, 4) => Scalar::Uint,
            (TypeChar::Uint, 8) => Scalar::Ulong,
            (TypeChar::Float, 2) => Scalar::Half,
            (TypeChar::Float, 4) => Scalar::Float,
            (TypeChar::Float, 8) => Scalar::Double,
            _ => anyhow::bail!("its type {dtype} is not an integer or a real number"),
        };
        let long_axes = header.shape().iter().filter(|&&length| length > 1).count();
        anyhow::ensure!(
            header.order() == Order::C || long_axes < 2,
            "it is in Fortran order; save numpy.ascontiguousarray(a) instead"
        );
        let held = length.saturating_sub(reader.stream_position()?) / scalar.size() as u64;
        let count = header.shape().iter().fold(1u64, |count, &length| count.saturating_mul(length));
        anyhow::ensure!(held >= count, "it is cut short: it has {held} of its {count} numbers");
        Ok(Self { reader: Box::new(reader), scalar, big_endian: dtype.endianness() == Endianness::Big, count })
    }

    pub fn next_number(&mut self) -> std::io::Result<Number> {
        let bytes = &mut [0; 8][..self.scalar.size()];
        self.reader.read_exact(bytes)?;
        if self.big_endian {
            bytes.reverse();
        }
        Ok(Number::read(self.scalar, bytes))
    }
}
