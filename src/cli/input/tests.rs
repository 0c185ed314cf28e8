//! Makes random files for the readers' property tests.

use fastrand::Rng;

/// Returns a few lines of the syntax that the readers know, and now and then some arbitrary bytes.
pub fn jumble(random: &mut Rng) -> Vec<u8> {
    const CELLS: [&str; 24] = [
        "cat", "dog", "a", "é", "word", "count", "begin", "end", "total", "1", "7", "", "*", "#",
        "#x", "# x", "//", "\"", "\"a\"", "a/b", "[", "{", "-", "---",
    ];
    const SEPARATORS: [&str; 8] = [",", ";", "\t", " ", ", ", "|", "、", ""];
    let (separator, width) = (random.choice(SEPARATORS).unwrap(), random.usize(1..4));
    let mut bytes = Vec::new();
    for _ in 0..random.usize(..8) {
        let (separator, width) = match random.u8(..4) {
            0 => (random.choice(SEPARATORS).unwrap(), random.usize(..5)),
            _ => (separator, width),
        };
        let cells: Vec<_> = (0..width).map(|_| random.choice(CELLS).unwrap()).collect();
        bytes.extend(cells.join(separator).bytes());
        bytes.extend(random.choice(["\n", "\n", "\r\n", "\r"]).unwrap().bytes());
    }
    bytes.truncate(bytes.len().saturating_sub(random.usize(..2)));
    while random.u8(..10) == 0 {
        bytes.insert(random.usize(..=bytes.len()), random.u8(..));
    }
    bytes
}

/// A table as some program writes it.
pub struct Dialect {
    pub text: String,
    /// The values of each column that was asked for.
    pub words: Vec<Vec<String>>,
    /// What a column flag calls each of those columns.
    pub flags: Vec<String>,
    pub has_header: bool,
}

/// Writes a column of words under each of `names`, among other columns, with or without a header,
/// row names, quotation marks and padding.
pub fn dialect(random: &mut Rng, names: &[&str]) -> Dialect {
    let rows = random.usize(3..12);
    let column = |random: &mut Rng, kind: &str| {
        Vec::from_iter((0..rows).map(|at| match kind {
            "freq" | "V2" if at > 0 && random.u8(..8) == 0 => "NA".to_owned(),
            "freq" => random.u32(..9999).to_string(),
            "V2" => format!("{:.2}", random.f64()),
            "id" => format!("r{at}"),
            "pos" => random.choice(["n", "v"]).unwrap().to_owned(),
            "gloss" => format!("a, or the {}", random.lowercase()),
            _ => (0..5).map(|_| random.char('u'..='z')).collect(),
        }))
    };
    let mut header = names.to_vec();
    header.extend(
        ["freq", "V2", "id", "pos", "gloss", "other"].iter().filter(|_| random.u8(..3) == 0),
    );
    random.shuffle(&mut header);
    let columns = Vec::from_iter(header.iter().map(|kind| column(random, kind)));
    let (has_header, separator) =
        (random.bool(), random.choice([",", ";", "\t", " ", "  ", ", ", " | "]).unwrap());
    let (row_names, quotes_all) =
        (random.choice([None, None, Some(0), Some(1)]).unwrap(), random.bool());
    let line = |cells: Vec<String>| {
        let needs_quotes = |cell: &str| quotes_all || cell.contains(' ') && separator != "\t";
        let quoted =
            cells.iter().map(|it| if needs_quotes(it) { format!("\"{it}\"") } else { it.clone() });
        Vec::from_iter(quoted).join(separator) + "\n"
    };
    let corner = row_names.filter(|_| random.bool()).map(|_| String::new());
    let mut text = line(corner.into_iter().chain(header.iter().map(|&it| it.into())).collect());
    text.truncate(if has_header { text.len() } else { 0 });
    for at in 0..rows {
        let name = row_names.map(|first| (first + at).to_string());
        text += &line(name.into_iter().chain(columns.iter().map(|it| it[at].clone())).collect());
    }
    let places = names.iter().map(|name| header.iter().position(|it| it == name).unwrap());
    let number = |at: usize| (at + 1 + usize::from(row_names.is_some())).to_string();
    let flag = |at: usize| if has_header { header[at].to_owned() } else { number(at) };
    let (words, flags) = places.map(|at| (columns[at].clone(), flag(at))).unzip();
    Dialect { text, words, flags, has_header }
}
