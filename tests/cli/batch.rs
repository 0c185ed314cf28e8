use std::io::Write;

use crate::binary::Folder;

#[test]
fn a_bad_row_is_reported_in_its_place() {
    let folder = Folder::new();
    folder.write("pairs.txt", "odd\nhit cog\na b c\nhit zzz\n");
    let ran = folder.run("batch pairs.txt --words words.txt --format jsonl");
    let rows: Vec<_> = (ran.json().iter())
        .map(|it| (it["line"].as_u64(), it["ladder_length"].as_u64().unwrap()))
        .collect();
    assert_eq!(rows, [(Some(1), 0), (None, 5), (Some(3), 0), (None, 0)]);
    ran.fails_with("2 rows held no pair, the first on line 1");
}

#[test]
fn a_pair_is_solved_on_its_own_list_under_the_rule_flags() {
    let folder = Folder::new();
    let own = |words| format!(r#"{{"beginWord":"hit","endWord":"cog","wordList":[{words}]}}"#);
    let [short, none, bad] = [r#""hot","cot","co","cog""#, r#""hot""#, r#""c\u0000t""#].map(own);
    folder.write("mixed", format!("hit cog\n{short}\n{none}\n{bad}\nhit cog\nhit cog\n{short}"));
    let server = folder.serve("--load mine=words.txt");
    let ran = folder.ask(&server, "batch mixed --list mine --format jsonl");
    assert_eq!(
        Vec::from_iter(ran.json().iter().map(|it| &it["ladder_length"])),
        [5, 4, 0, 0, 5, 5, 4]
    );
    ran.fails_with("the first on line 4");

    folder.write("own", own(r#""it","ot","og","cog""#));
    assert_eq!(
        folder.ask(&server, "batch own --add-or-drop-letter --length-only").ok(),
        "hit\tcog\t5\n"
    );
    folder.ask(&server, "batch mixed --add-or-drop-letter").fails_with("keeps the rules");
}

#[test]
fn each_line_is_answered_before_the_next_is_written() {
    let folder = Folder::new();
    let mut batch = folder.spawn("batch --words words.txt --length-only");
    let (mut input, mut answers) = (batch.0.stdin.take().unwrap(), batch.lines());
    for (pair, answer) in [("hit cog", "hit\tcog\t5"), ("dot,dog", "dot\tdog\t2")] {
        writeln!(input, "{pair}").unwrap();
        assert_eq!(answers.next().unwrap(), answer);
    }
    drop(input);
    assert_eq!(batch.code(), Some(0));
}

#[test]
fn words_stay_text_in_a_spreadsheet_and_on_a_terminal() {
    let folder = Folder::new();
    folder.write("pairs.txt", "=ot dot\n\"a,\"\"b\" dot\n\x1b[2J\u{9b} dot\n");
    let run =
        |format| folder.run(&format!("batch pairs.txt --words words.txt --format {format}")).ok();
    for format in ["text", "jsonl", "csv"] {
        assert!(!run(format).contains(['\x1b', '\u{9b}']), "{format}");
    }
    let table = run("csv");
    let rows: Vec<_> =
        csv::Reader::from_reader(table.as_bytes()).records().map(Result::unwrap).collect();
    assert_eq!([&rows[0][0], &rows[0][4], &rows[1][0]], ["'=ot", "'=ot -> dot", "a,\"b"]);
}

#[test]
fn a_job_survives_a_killed_server_with_every_answer_once_and_in_order() {
    const PAIRS: usize = 400_000;
    let folder = Folder::new();
    folder.write("pairs.txt", (0..PAIRS).map(|n| format!("w{n} cog\n")).collect::<String>());
    let mut server = folder.serve("");
    let address = server.address.clone();
    folder.ask(&server, "register mine words.txt").ok();
    let mut batch = folder.spawn(&format!("batch pairs.txt --list mine --server {address}"));
    // The unread pipe holds the job back, so each kill lands in the middle of it.
    let mut count = 0;
    for (n, line) in batch.lines().enumerate() {
        assert!(line.starts_with(&format!("w{n}\t")), "row {n} is {line}");
        if n == 10 || n == 200_000 {
            drop(server);
            server = folder.serve_at(&address, "");
        }
        count += 1;
    }
    assert_eq!((count, batch.code()), (PAIRS, Some(0)));
}

#[test]
fn a_job_stops_when_its_version_or_its_server_is_gone() {
    let folder = Folder::new();
    for (retry_for, returns) in [("1m", true), ("0", false)] {
        let server = folder.serve("--load mine=words.txt");
        let address = server.address.clone();
        let mut batch =
            folder.spawn(&format!("batch --list mine --server {address} --retry-for {retry_for}"));
        let (mut input, mut answers) = (batch.0.stdin.take().unwrap(), batch.lines());
        writeln!(input, "hit cog").unwrap();
        assert!(answers.next().is_some());
        drop(server);
        let _other = returns.then(|| folder.serve_at(&address, "--load mine=words.txt --anagram"));
        writeln!(input, "hit cog").unwrap();
        assert_eq!((answers.next(), batch.code()), (None, Some(2)));
    }
}

#[test]
fn words_that_are_left_unasked_get_a_note() {
    let folder = Folder::new();
    folder.write("row.txt", "hit hot dot\n");
    folder.write("column.txt", "hit\nhot\n");
    let note = |flags: &str| folder.run(&format!("batch --words words.txt {flags}")).err;
    assert!(note("row.txt --end cog").contains("took one begin from each line"));
    assert!(!note("column.txt --end cog").contains("took one begin"));
    assert!(note("column.txt").contains("pass --end WORD"));
}
