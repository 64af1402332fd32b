//! From words with their boxes to a description, by 1C's habits: a label ends in a colon, a command is a verb.

use onegate_base::LooseName;

use super::ocr::{Lines, Passes, Piece};
use super::{Description, Field, Grid};
use crate::stack::{ReadFrom, frames_of};
use crate::text::tells_of_failure;

const MIN_CONFIDENCE: f32 = 45.0;
const MAX_PIECES: usize = 2000;
const MAX_LABEL_WORDS: usize = 5;
const MIN_TABLE_COLUMNS: usize = 3;
const COMMAND_WORDS: [&str; 10] = ["ок", "ok", "отмена", "еще", "справка", "подбор", "да", "нет", "подробно", "отчеты"];

impl Piece {
    fn height(&self) -> i32 {
        self.bottom - self.top
    }

    fn is_level_with(&self, other: &Self) -> bool {
        (self.bottom.min(other.bottom) - self.top.max(other.top)) * 2 > self.height().min(other.height())
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.is_level_with(other) && self.left < other.right && other.left < self.right
    }

    fn is_short(&self) -> bool {
        self.text.split(' ').count() <= MAX_LABEL_WORDS
    }

    fn is_command(&self) -> bool {
        let first = LooseName::new(self.text.split(' ').next().unwrap_or_default().trim_end_matches('.'));
        let is_verb =
            ["ать", "ять", "ить", "еть", "ыть", "уть", "сти", "йти", "ться"].iter().any(|end| first.ends_with(end));
        self.is_short()
            && !self.text.ends_with(':')
            && (is_verb || COMMAND_WORDS.contains(&LooseName::new(&self.text).as_str()))
    }

    /// How much it says, and how surely.
    fn worth(&self) -> f32 {
        self.text.chars().filter(|letter| letter.is_alphanumeric()).count() as f32 * self.confidence.powi(2)
    }
}

fn joined(words: &[Piece]) -> Piece {
    let bound = |side: fn(&Piece) -> i32| {
        let mut all: Vec<i32> = words.iter().map(side).collect();
        all.sort_unstable();
        all[all.len() / 2]
    };
    Piece {
        text: words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "),
        left: words[0].left,
        top: bound(|word| word.top),
        right: words[words.len() - 1].right,
        bottom: bound(|word| word.bottom),
        confidence: words.iter().map(|word| word.confidence).sum::<f32>() / words.len() as f32,
    }
}

pub(super) fn describe(passes: &Passes) -> Description {
    let error = error_lines(passes);
    let mut pieces = merged(phrases(&passes.scattered), phrases(&passes.block));
    pieces.retain(|piece| !error.iter().any(|line| line.overlaps(piece)));
    let error_text = error.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    let mut description = Description { error_text, ..Description::default() };
    let rows = rows(pieces);
    let title = title(&rows);
    for (index, row) in rows.iter().enumerate() {
        if is_table_header(row, rows.get(index + 1).map_or(&[], Vec::as_slice)) {
            description.tables.push(Grid { columns: row.iter().map(|piece| piece.text.clone()).collect() });
            continue;
        }
        let mut pieces = row.iter().enumerate().peekable();
        let mut rest = Vec::new();
        while let Some((position, piece)) = pieces.next() {
            if title == Some((index, position)) {
                description.title = piece.text.clone();
            } else if let Some(label) = piece.text.strip_suffix(':')
                && piece.is_short()
            {
                let value = pieces.next_if(|(_, next)| !next.text.ends_with(':')).map(|(_, next)| next.text.clone());
                description.fields.push(Field { label: label.trim().to_owned(), value: value.unwrap_or_default() });
            } else if piece.is_command() {
                description.commands.push(piece.text.clone());
            } else {
                rest.push(piece.text.as_str());
            }
        }
        description.other_text.extend((!rest.is_empty()).then(|| rest.join(" | ")));
    }
    description
}

/// Frames from either pass, and the message above and among them.
fn error_lines(passes: &Passes) -> Vec<Piece> {
    let has_frame = |line: &Piece| !frames_of(&line.text, ReadFrom::Picture).is_empty();
    let mut lines: Vec<Piece> = passes.block.iter().map(|line| joined(line)).collect();
    // The usual misreading is a Russian word in Latin letters.
    let latin = |line: &Piece| {
        let frames = frames_of(&line.text, ReadFrom::Picture);
        frames.first().map_or(usize::MAX, |(_, frame)| frame.place.bytes().filter(u8::is_ascii_alphabetic).count())
    };
    for line in rows(passes.scattered.concat()).iter().map(|line| joined(line)).filter(has_frame) {
        if lines.iter().filter(|other| other.is_level_with(&line)).all(|other| latin(&line) < latin(other)) {
            lines.retain(|other| !other.is_level_with(&line));
            lines.push(line);
        }
    }
    lines.sort_by_key(|line| line.top);
    let is_sign = |line: &Piece| has_frame(line) || tells_of_failure(&line.text);
    let (Some(mut first), Some(mut last)) = (lines.iter().position(is_sign), lines.iter().rposition(is_sign)) else {
        return Vec::new();
    };
    // A message that the configuration wrote has no known words, but it is in the same paragraph.
    let is_paragraph = |above: &Piece, below: &Piece| {
        below.top - above.bottom < below.height().max(above.height()) * 3 / 2
            && (above.left - below.left).abs() < below.height()
    };
    while first > 0 && !tells_of_failure(&lines[first].text) && is_paragraph(&lines[first - 1], &lines[first]) {
        first -= 1;
    }
    while lines.get(last + 1).is_some_and(|next| next.confidence >= MIN_CONFIDENCE && is_paragraph(&lines[last], next))
    {
        last += 1;
    }
    lines.drain(first..=last).collect()
}

/// Cuts lines at wide gaps, after colons, and at what borders and icons are read as.
fn phrases(lines: &Lines) -> Vec<Piece> {
    let mut phrases = Vec::new();
    for line in lines {
        let height = joined(line).height();
        let is_one =
            |left: &Piece, right: &Piece| right.left - left.right < height * 5 / 4 && !left.text.ends_with(':');
        for run in line.split(|word| word.text.chars().all(|letter| "|[]{}_".contains(letter))) {
            phrases.extend(run.chunk_by(is_one).map(joined));
        }
    }
    for phrase in &mut phrases {
        // In front stand check boxes and icons.
        let text = phrase.text.trim_start_matches(|letter: char| !letter.is_alphanumeric() && letter != '№');
        phrase.text = text.trim_end_matches(|letter: char| "|[]{}_‘' ".contains(letter)).to_owned();
    }
    phrases.retain(|phrase| phrase.confidence >= MIN_CONFIDENCE && !phrase.text.is_empty());
    phrases.truncate(MAX_PIECES);
    phrases
}

/// Where the passes read the same spot, the second must be clearly better to win.
fn merged(mut pieces: Vec<Piece>, others: Vec<Piece>) -> Vec<Piece> {
    for other in others {
        let rivals: Vec<&Piece> = pieces.iter().filter(|piece| piece.overlaps(&other)).collect();
        if rivals.len() < 2 && rivals.iter().all(|rival| other.worth() > rival.worth() * 1.2) {
            pieces.retain(|piece| !piece.overlaps(&other));
            pieces.push(other);
        }
    }
    pieces
}

fn rows(mut pieces: Vec<Piece>) -> Lines {
    pieces.sort_by_key(|piece| piece.top + piece.bottom);
    let mut rows: Lines = pieces.chunk_by(Piece::is_level_with).map(<[_]>::to_vec).collect();
    rows.iter_mut().for_each(|row| row.sort_by_key(|piece| piece.left));
    rows
}

/// The largest words near the top.
fn title(rows: &Lines) -> Option<(usize, usize)> {
    let pieces = rows
        .iter()
        .take(4)
        .enumerate()
        .flat_map(|(row, pieces)| pieces.iter().enumerate().map(move |(at, piece)| (row, at, piece)));
    let is_words = |piece: &Piece| piece.text.chars().filter(|letter| letter.is_alphabetic()).count() > 3;
    let titles = pieces.filter(|(row, _, piece)| rows[*row].len() < MIN_TABLE_COLUMNS && is_words(piece));
    let titles =
        titles.filter(|(row, _, piece)| !piece.is_command() && !rows[*row].iter().any(|each| each.text.ends_with(':')));
    titles.min_by_key(|(.., piece)| -piece.height()).map(|(row, at, _)| (row, at))
}

/// Tabs and menus are rows of words too, but have no line numbers and no cells under them.
fn is_table_header(row: &[Piece], below: &[Piece]) -> bool {
    let is_under_one =
        |cell: &&Piece| row.iter().filter(|head| head.left < cell.right && cell.left < head.right).count() == 1;
    let has_cells = below.iter().filter(is_under_one).count() >= MIN_TABLE_COLUMNS - 1
        && below.iter().any(|cell| cell.text.starts_with(|letter: char| letter.is_ascii_digit()));
    let is_numbered = matches!(row[0].text.as_str(), "N" | "№" | "М");
    let is_heading = |piece: &Piece| {
        piece.is_short() && !piece.text.contains(|letter: char| letter == ':' || letter.is_ascii_digit())
    };
    let words = row.iter().filter(|piece| piece.text.chars().count() > 2).count();
    words >= MIN_TABLE_COLUMNS
        && (has_cells || is_numbered)
        && row.iter().all(is_heading)
        && row.iter().filter(|piece| piece.is_command()).count() * 3 < row.len()
}
