//! Rows as an Excel workbook, written while they arrive.

use std::io;
use std::sync::Arc;

use chrono::{Datelike, NaiveDate, NaiveTime};
use onegate_base::{Code, Column, Problem, Result};
use onegate_infobase::Cell;
use onegate_sql::EMPTY_DATE;
use parking_lot::Mutex;
use rust_xlsxwriter::{Format, Worksheet, XlsxError};

/// Excel keeps this many digits of a number and turns the rest into zeros.
const EXACT_DIGITS: usize = 15;

pub struct Workbook {
    book: rust_xlsxwriter::Workbook,
    written: Written,
    next_row: u32,
    /// For each column: it has SQL's type `date`, whose cells come as text.
    holds_days: Vec<bool>,
    day: Format,
    moment: Format,
}

/// The library owns its writer, so the bytes are taken from it through this.
#[derive(Clone, Default)]
struct Written(Arc<Mutex<Vec<u8>>>);

impl io::Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Workbook {
    pub fn start(columns: &[Column]) -> Result<Self> {
        let (mut book, written) = (rust_xlsxwriter::Workbook::new(), Written::default());
        book.save_to_writer_start(written.clone()).map_err(problem)?;
        book.add_worksheet_with_streaming().and_then(|sheet| write_heading(sheet, columns)).map_err(problem)?;
        // These two built-in formats follow the reader's language.
        let [day, moment] = [14, 22].map(|index| Format::new().set_num_format_index(index));
        let holds_days = columns.iter().map(|column| column.type_name == "date").collect();
        Ok(Self { book, written, next_row: 1, holds_days, day, moment })
    }

    pub fn write<'a>(&mut self, out: &mut Vec<u8>, cells: impl Iterator<Item = Cell<'a>>) -> Result<()> {
        let (row, sheet) = (self.next_row, self.book.worksheet_from_index(0).map_err(problem)?);
        for ((column, cell), holds_days) in (0..).zip(cells).zip(&self.holds_days) {
            let day = match &cell {
                Cell::Text(text) if *holds_days => text.parse::<NaiveDate>().ok(),
                _ => None,
            };
            let cell = day.map_or(cell, |day| Cell::DateTime(day.and_time(NaiveTime::MIN)));
            let written = match cell {
                Cell::Bool(flag) => sheet.write_boolean(row, column, flag),
                Cell::Integer(number) => write_number(sheet, row, column, itoa::Buffer::new().format(number)),
                Cell::Number(digits) => write_number(sheet, row, column, &digits),
                Cell::Text(text) => sheet.write_string(row, column, text),
                Cell::Binary(bytes) => sheet.write_string(row, column, hex::encode_prefixed(bytes)),
                Cell::DateTime(date) if date == EMPTY_DATE => continue,
                Cell::DateTime(date) if !(1901..=9999).contains(&date.year()) => {
                    sheet.write_string(row, column, date.to_string())
                }
                Cell::DateTime(date) => {
                    let format = if date.time() == NaiveTime::MIN { &self.day } else { &self.moment };
                    sheet.write_datetime_with_format(row, column, date, format)
                }
                _ => continue,
            };
            written.map_err(problem)?;
        }
        self.next_row += 1;
        out.append(&mut self.written.0.lock());
        Ok(())
    }

    pub fn finish(mut self, out: &mut Vec<u8>) -> Result<()> {
        self.book.save_to_writer_finish().map_err(problem)?;
        out.append(&mut self.written.0.lock());
        Ok(())
    }
}

fn write_heading(sheet: &mut Worksheet, columns: &[Column]) -> Result<(), XlsxError> {
    // Widths come before the rows, so they cannot follow the cells.
    for (index, Column { name, type_name }) in (0..).zip(columns) {
        let is_narrow = ["Number", "Boolean", "DateTime", "numeric", "boolean"].contains(&type_name.as_str());
        let width = name.chars().take(60).count().max(if is_narrow { 16 } else { 36 });
        sheet.set_column_width(index, width as f64 + 2.0)?;
    }
    let names = columns.iter().map(|column| &column.name);
    sheet.set_freeze_panes(1, 0)?.write_row_with_format(0, 0, names, &Format::new().set_bold()).map(drop)
}

/// A number that Excel would change stays text.
fn write_number<'s>(
    sheet: &'s mut Worksheet,
    row: u32,
    column: u16,
    digits: &str,
) -> Result<&'s mut Worksheet, XlsxError> {
    // A quotient has more digits than anybody means, so only those down to four decimal places count.
    let meant = digits.find('.').map_or(digits, |point| &digits[..digits.len().min(point + 5)]);
    let significant = meant.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    match digits.parse::<f64>() {
        Ok(number) if significant <= EXACT_DIGITS && number.is_finite() => sheet.write_number(row, column, number),
        _ => sheet.write_string(row, column, digits),
    }
}

fn problem(error: XlsxError) -> Problem {
    let message = match error {
        XlsxError::RowColumnLimitError => "a sheet of Excel holds 1,048,576 rows and 16,384 columns",
        XlsxError::MaxStringLengthExceeded => "a cell of Excel holds 32,767 characters",
        other => return Problem::internal(other),
    };
    Problem::new(Code::TooLarge, message, "Narrow the query, or export it with `format` csv.")
}
