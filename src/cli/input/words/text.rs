//! Tells a word file's shape from its text, and reads the shapes that have no columns.

use clap::ValueEnum;

use super::{Collector, flags::Layout, header, json, numbers, published, table};
use crate::cli::input::{
    Fault, InputError,
    cells::{Separator, Splitter, is_comment, trim},
    fault::Excerpt,
};

const MARKS: [Separator; 4] =
    [Separator::Comma, Separator::Semicolon, Separator::Pipe, Separator::Colon];
/// Room for a copyright notice.
const MAX_TITLE_LINES: usize = 100;

/// Empties the comments and the skipped lines, so that the rest keep their numbers.
pub fn without_comments(text: &str, out: &mut Collector) -> String {
    // DOS ends a file with Ctrl-Z.
    let text = text.trim_end_matches('\u{1a}');
    let graphbase = published::is_graphbase(text);
    // A JSON string may hold Unicode's own line ends.
    let is_json = lines(text).next().is_some_and(|(_, line)| line.starts_with(['[', '{']));
    let ends: &[char] = if is_json { &['\n'] } else { &['\n', '\u{85}', '\u{2028}'] };
    let mut kept = String::with_capacity(text.len() + 1);
    for (number, line) in (1..).zip(text.split_terminator(ends)) {
        let trimmed = trim(line);
        if number <= out.flags.skip_lines.unwrap_or(0) {
            out.drop("skipped line", trimmed);
        } else if trimmed.is_empty() {
            out.drop("blank line", "");
        } else if is_comment(trimmed) || graphbase && number > 1 && line.starts_with('*') {
            out.drop("comment line", trimmed);
        } else if let Some((entry, comment)) = trailing_comment(line) {
            out.drop("comment* after an entry", comment);
            kept.push_str(entry);
        } else {
            kept.push_str(line.trim_start_matches('\u{feff}'));
        }
        kept.push('\n');
    }
    kept
}

fn trailing_comment(line: &str) -> Option<(&str, &str)> {
    let mut marks = line.match_indices(['#', '/']).map(|(at, _)| line.split_at(at));
    marks
        .find(|(entry, comment)| {
            entry.ends_with([' ', '\t'])
                && (comment.starts_with("# ") || comment.starts_with("// "))
        })
        .filter(|_| !line.contains('"'))
}

/// The trimmed lines that hold something, with their numbers.
pub fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> + Clone {
    (1..).zip(text.lines().map(trim)).filter(|(_, line)| !line.is_empty())
}

/// Reads `text` into `out`, and names its shape.
pub fn read(text: &str, spreadsheet: bool, out: &mut Collector) -> Result<String, InputError> {
    let flags = out.flags;
    match flags.layout {
        Some(Layout::Lines) => return one_a_line(lines(text), false, out),
        Some(Layout::Words) => return every_cell(text, out),
        Some(Layout::Keys) => return json::read(text, out),
        Some(Layout::Hunspell) => return published::hunspell(text, out),
        None => {}
    }
    let Some((first_number, first)) = lines(text).next() else {
        return Ok("an empty file".to_owned());
    };
    if first.starts_with('<') && first.contains('>') && text.contains("</") {
        return Err(Fault::NotText("a web page or XML").at(first_number));
    } else if first.starts_with(['[', '{']) {
        return json::read(text, out);
    } else if published::is_graphbase(text) {
        return published::graphbase(text, out);
    } else if flags.column.is_none() && published::is_hunspell(text) {
        return published::hunspell(text, out);
    }

    let opens_array =
        |(_, line): &(u64, &str)| line.contains('=') && line.ends_with(['[', '{', '(']);
    if let Some((number, _)) = lines(text).take(MAX_TITLE_LINES).find(opens_array) {
        return Err(Fault::NotText("source code").at(number));
    }

    let census = Census::of(text);
    let mark = census.commonest_mark();
    let usual_mark = mark.filter(|&mark| census.count(mark) * 2 >= census.lines);
    let spaced = (census.count(Separator::Space) * 2 > census.lines).then_some(Separator::Space);
    let separator = flags.separator.or(usual_mark).or(spaced);
    if flags.column.is_some() {
        return table::read(text, separator.or(mark).unwrap_or(Separator::Comma), out);
    }
    match separator {
        Some(separator) if census.lines == 1 && !is_table_row(first, separator) => {
            // Source code, such as `words = ["cat", "dog"]`, would leave its syntax in the words.
            if first.contains(['=', '[', '(', '{']) {
                return Err(Fault::Ambiguous(Excerpt::of(first)).at(first_number));
            }
            every_cell(text, out)
        }
        Some(separator) => table::read(text, separator, out),
        None => one_column(text, &census, spreadsheet, out),
    }
}

/// How many lines each separator would split.
struct Census {
    lines: usize,
    split_by: [usize; 6],
    /// The number of the last line that any would.
    last_split: u64,
}

impl Census {
    fn of(text: &str) -> Self {
        let mut census = Self { lines: 0, split_by: [0; 6], last_split: 0 };
        for (number, line) in lines(text) {
            census.lines += 1;
            if let Some(separator) = Separator::of(line, &MARKS) {
                census.split_by[separator as usize] += 1;
                census.last_split = number;
            }
        }
        census
    }

    fn count(&self, separator: Separator) -> usize {
        self.split_by[separator as usize]
    }

    fn commonest_mark(&self) -> Option<Separator> {
        let marks = Separator::value_variants().iter().rev().copied();
        marks
            .filter(|&it| it != Separator::Space && self.count(it) > 0)
            .max_by_key(|&it| self.count(it))
    }
}

/// Whether a file's only line is `cat,5` or a bare header, and so not a line of words.
fn is_table_row(line: &str, separator: Separator) -> bool {
    let cells: Vec<_> = Splitter::new().cells(line, separator).take(8).flatten().collect();
    cells.len() < 8
        && (cells.iter().any(|cell| numbers::is_number(cell))
            || cells.iter().all(|cell| header::is_known(cell)))
}

fn one_column(
    text: &str,
    census: &Census,
    spreadsheet: bool,
    out: &mut Collector,
) -> Result<String, InputError> {
    let title = title_lines(text, census);
    lines(text).take(title).for_each(|(_, line)| out.drop("title line", line));
    let mut body = lines(text).skip(title).peekable();

    // Dictionaries hold the odd "2,4-D"; more than that suggests lines of several words.
    let mut marked = body
        .clone()
        .take_while(|(number, _)| *number <= census.last_split)
        .filter(|(_, line)| Separator::of(line, &MARKS).is_some_and(|it| it != Separator::Space));
    if let Some((number, line)) = marked.next()
        && (marked.count() + 1) * 100 > census.lines
    {
        return Err(Fault::Ambiguous(Excerpt::of(line)).at(number));
    }
    if let Some((_, line)) = body.next_if(|(_, line)| spreadsheet && header::names_words(line)) {
        out.drop("header", line);
    }
    // Digits can be words, but not below a header such as "count".
    if let Some(&(number, first)) = body.peek()
        && header::is_known(first)
        && body.clone().nth(1).is_some()
        && body.clone().skip(1).all(|(_, line)| numbers::is_number(line))
    {
        return Err(Fault::OnlyNumbers(Excerpt::of(first)).at(number));
    }
    one_a_line(body, true, out)
}

/// A title is prose above a gap, with nothing but single words below it.
fn title_lines(text: &str, census: &Census) -> usize {
    let top: Vec<_> = lines(text).take(MAX_TITLE_LINES).collect();
    let is_prose = |(_, line): &&(u64, &str)| line.contains(' ');
    let gap = top.windows(2).position(|it| it[0].0 >= census.last_split && it[1].0 > it[0].0 + 1);
    let Some((title, rest)) = gap.map(|last| top.split_at(last + 1)) else { return 0 };
    let single_spaced = rest.get(1).is_some_and(|second| second.0 == rest[0].0 + 1);
    let mostly_prose = title.iter().filter(is_prose).count() * 2 > title.len();
    if single_spaced && mostly_prose && census.lines > 2 * title.len() { title.len() } else { 0 }
}

fn one_a_line<'a>(
    lines: impl Iterator<Item = (u64, &'a str)>,
    unquote: bool,
    out: &mut Collector,
) -> Result<String, InputError> {
    let mut splitter = Splitter::new();
    for (number, line) in lines {
        let quoted = unquote && line.starts_with('"') && !line.contains('\t');
        let cell = quoted.then(|| splitter.cells(line, Separator::Tab).next()?.ok()).flatten();
        out.push(cell.as_deref().unwrap_or(line), None).map_err(|fault| fault.at(number))?;
    }
    Ok("one word a line".to_owned())
}

fn every_cell(text: &str, out: &mut Collector) -> Result<String, InputError> {
    let mut splitter = Splitter::new();
    for (number, line) in lines(text) {
        let separator = out.flags.separator.or_else(|| Separator::of(line, &MARKS));
        for cell in splitter.cells(line, separator.unwrap_or(Separator::Space)) {
            cell.and_then(|cell| out.push(table::unquote(&cell), None))
                .map_err(|fault| fault.at(number))?;
        }
    }
    Ok("words side by side".to_owned())
}
