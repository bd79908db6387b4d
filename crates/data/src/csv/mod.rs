//! Reading delimited text as people really save it.

mod bare;
mod layout;
mod lines;
mod marks;
mod rows;
mod totals;

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use tensor_core::{Result, bail, ensure};

use self::layout::Layout;
use self::lines::read_line;
use crate::source::{Source, read_error};
use crate::{DecimalMark, Table};

/// The layout is worked out from this many lines, or from fewer if they are very long.
const SAMPLE_LINES: usize = 200;
const MIN_SAMPLE_LINES: usize = 5;
const SAMPLE_BYTES: usize = 256 << 10;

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

/// What to take as given when reading a CSV file, in place of working it out.
///
/// ```
/// use data::{CsvOptions, DecimalMark};
///
/// let options = CsvOptions::new().decimal_mark(DecimalMark::Comma).missing_values(&["-99"]);
/// let table = options.parse("depth;count\n1,250;-99\n")?;
/// assert_eq!(table.numbers("depth")?, [Some(1.25)]);
/// assert_eq!(table.numbers("count")?, [None]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CsvOptions {
    delimiter: Option<char>,
    decimal_mark: Option<DecimalMark>,
    header: Option<bool>,
    skip_lines: Option<usize>,
    skip_footer: Option<usize>,
    quoting: bool,
    encoding: Option<String>,
    missing_values: Vec<String>,
}

impl Default for CsvOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl CsvOptions {
    /// The options of [`Table::read_csv`].
    pub fn new() -> Self {
        Self {
            delimiter: None,
            decimal_mark: None,
            header: None,
            skip_lines: None,
            skip_footer: None,
            quoting: true,
            encoding: None,
            missing_values: Vec::new(),
        }
    }

    /// The ASCII character between fields. Default: a comma, semicolon, tab or `|`, as fits best.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// The decimal mark of every column. Default: what the cells show.
    pub fn decimal_mark(self, mark: DecimalMark) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// Whether the table starts with the columns' names. Default: unless that row looks like data.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// The number of lines above the table. Default: those that look like titles or comments.
    pub fn skip_lines(self, lines: usize) -> Self {
        Self { skip_lines: Some(lines), ..self }
    }

    /// The number of rows to leave out at the end. Default: none, and a row of totals is an error.
    pub fn skip_footer(self, rows: usize) -> Self {
        Self { skip_footer: Some(rows), ..self }
    }

    /// Whether `"` encloses a cell, or is a character like any other. Default: `true`.
    pub fn quoting(self, quoting: bool) -> Self {
        Self { quoting, ..self }
    }

    /// The encoding of a file without a byte-order mark, such as `windows-1252`. Default: UTF-8.
    pub fn encoding(self, label: &str) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// More cells that mean "missing", in any column, such as `-999`.
    pub fn missing_values(self, markers: &[&str]) -> Self {
        Self { missing_values: markers.iter().map(|&marker| marker.into()).collect(), ..self }
    }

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
        let sample = read_sample(&mut text)?;
        let layout = Layout::infer(&String::from_utf8_lossy(&sample), skipped + 1, self)?;

        let mut text = sample.as_slice().chain(text);
        skip_lines(&mut text, layout.first_line - skipped - 1)?;
        let (mut columns, lines) = rows::read(text, &layout, self)?;
        // Spreadsheets pad a table with empty columns.
        columns.retain(|column| !(column.is_unnamed && column.is_blank()));
        while !layout.has_header && columns.pop_if(|column| column.is_blank()).is_some() {}
        match self.decimal_mark {
            Some(mark) => columns.iter_mut().for_each(|column| column.mark = Some(mark)),
            None => marks::infer(&mut columns, layout.dialect.delimiter),
        }

        let table = Table::new(columns, lines);
        match self.skip_footer {
            None => totals::refuse(&table).map(|()| table),
            Some(0) => Ok(table),
            Some(footer) => {
                table.select_rows(&(0..table.num_rows().saturating_sub(footer)).collect::<Vec<_>>())
            }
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

fn read_sample(text: &mut impl BufRead) -> Result<Vec<u8>> {
    let (mut sample, mut lines, mut start) = (Vec::new(), 0, 0);
    while lines < SAMPLE_LINES && (lines < MIN_SAMPLE_LINES || sample.len() < SAMPLE_BYTES) {
        if !read_line(text, &mut sample).map_err(read_error)? {
            break;
        }
        lines += usize::from(sample.len() > start + 1 || sample.len() >= SAMPLE_BYTES);
        start = sample.len();
    }
    let first_line = sample.split(|&byte| byte == b'\n').next().unwrap_or_default();
    ensure!(
        !first_line.contains(&0) && !sample.starts_with(b"PK\x03\x04"),
        Format,
        "this is not UTF-8 text. Save a spreadsheet as CSV, unpack an archive, and name UTF-16 \
         that has no byte-order mark with `CsvOptions::encoding`"
    );
    Ok(sample)
}
