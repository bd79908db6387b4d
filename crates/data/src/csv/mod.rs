//! Reading delimited text as people really save it.

mod bare;
mod delimiter;
mod grid;
mod layout;
mod lines;
mod marks;
mod options;
mod rows;
mod sample;
mod totals;

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use tensor_core::{Result, bail, ensure};

use self::layout::Layout;
use self::lines::read_line;
pub use self::options::CsvOptions;
use self::rows::Body;
use self::sample::Sample;
use crate::Table;
use crate::source::{Source, read_error};

impl Table {
    /// Reads a CSV or TSV file, plain or gzipped, in UTF-8 or (with a byte-order mark) UTF-16.
    ///
    /// The delimiter, the decimal mark, the header and any title above it are worked out from the
    /// file. Where it is broken or ambiguous, a `Format` error gives the line and the cause.
    /// [`CsvOptions`] overrides each guess.
    pub fn read_csv(path: impl AsRef<Path>) -> Result<Self> {
        CsvOptions::new().read(path)
    }

    /// [`read_csv`](Self::read_csv) for a file's contents, as from `include_bytes!`.
    pub fn from_csv(contents: impl AsRef<[u8]>) -> Result<Self> {
        CsvOptions::new().parse(contents)
    }
}

impl CsvOptions {
    /// Reads a file with these options.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        let mut table = Source::read_file(path, |source| self.table(source))?;
        table.origin = Some(path.display().to_string());
        Ok(table)
    }

    /// Reads a file's contents with these options.
    pub fn parse(&self, contents: impl AsRef<[u8]>) -> Result<Table> {
        let contents = contents.as_ref();
        self.table(Source::new(contents, contents.len() as u64)?)
    }

    fn table(&self, source: Source) -> Result<Table> {
        if let Some(delimiter) = self.delimiter {
            ensure!(
                delimiter.is_ascii() && !matches!(delimiter, '"' | '\n' | '\r' | '\0'),
                InvalidParameter,
                "{delimiter:?} cannot be the delimiter"
            );
        }
        let mut text = self.decode(source)?;
        let skipped = skip_lines(&mut text, self.skip_lines.unwrap_or(0) as u64)?;
        let sample = Sample::read(&mut text, skipped + 1)?;
        let layout = Layout::infer(&sample, self)?;

        let mut text = sample.bytes.as_slice().chain(text);
        skip_lines(&mut text, layout.first_line - sample.first_line)?;
        let Body { mut columns, lines, footer_rows } = rows::read(text, &layout, self)?;
        // Spreadsheets pad a table with empty columns.
        columns.retain(|column| !(column.is_unnamed && column.is_blank()));
        while !layout.has_header && columns.pop_if(|column| column.is_blank()).is_some() {}
        match self.decimal_mark {
            Some(mark) => columns.iter_mut().for_each(|column| column.mark = Some(mark)),
            None => marks::infer(&mut columns, layout.dialect.delimiter),
        }

        let table = Table::new(columns, lines);
        if self.skip_footer.is_none() {
            totals::refuse(&table)?;
        }
        match footer_rows {
            0 => Ok(table),
            _ => table.select_rows(&(0..table.num_rows().saturating_sub(footer_rows)).collect::<Vec<_>>()),
        }
    }

    fn decode<'a>(&self, source: Source<'a>) -> Result<impl BufRead + use<'a>> {
        let encoding = self.encoding.as_ref().map(|label| (label, Encoding::for_label(label.as_ref())));
        if let Some((label, None)) = encoding {
            bail!(InvalidParameter, "{label:?} is not the name of an encoding");
        }
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(encoding.and_then(|(_, encoding)| encoding))
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(source.bytes);
        Ok(BufReader::with_capacity(64 << 10, decoder))
    }
}

/// Returns how many lines there were to skip.
fn skip_lines(text: &mut impl BufRead, count: u64) -> Result<u64> {
    let (mut line, mut skipped) = (Vec::new(), 0);
    while skipped < count && read_line(text, &mut line).map_err(read_error)? {
        line.clear();
        skipped += 1;
    }
    Ok(skipped)
}
