use serde_json::json;

use crate::binary::Folder;

#[test]
fn the_graph_is_written_in_every_format() {
    let folder = Folder::new();
    folder.write("odd.txt", "cot\n=at\ncat\nzo\"\nox\n");
    let server = folder.serve("--store memory --load odd=odd.txt --layout lines");
    let graph = |flags| folder.ask(&server, &format!("graph --list odd {flags}"));
    assert_eq!(graph("--letters 3").ok(), "=at\tcat\ncat\tcot\n");
    assert_eq!(graph("--format csv").ok(), "source,target\n'=at,cat\ncat,cot\n");
    assert_eq!(graph("--format jsonl").json()[0], json!({"source": "=at", "target": "cat"}));
    assert_eq!(
        graph("--nodes --letters 3").ok(),
        "=at\t1\t=at\ncat\t2\t=at\ncot\t1\t=at\nzo\"\t0\tzo\"\n"
    );
    assert_eq!(graph("--nodes --letters 2 --format csv").ok(), "word,degree,component\nox,0,ox\n");
    let dot = graph("--format dot").ok();
    assert!(
        dot.starts_with("graph words {") && dot.contains("  n0 -- n1;\n  n1 -- n2;\n  n0 ["),
        "{dot}"
    );
    assert!(dot.ends_with("n4 [label=\"zo\\\"\", degree=0, component=\"zo\\\"\"];\n}\n"), "{dot}");
    assert!(!graph("--nodes --format dot").ok().contains("--"));
}

#[test]
fn a_matrix_keeps_its_files_order_and_repeats() {
    let folder = Folder::new();
    folder.write("begins.txt", "HIT\r\ncog\r\n=ot\r\ncog\r\n");
    folder.write("ends.txt", "log\nhot\nzzz\n");
    let matrix = |rest| folder.run(&format!("matrix --words words.txt {rest}"));
    assert_eq!(
        matrix("begins.txt ends.txt --format csv").ok(),
        "begin,log,hot,zzz\nHIT,4,2,0\ncog,2,4,0\n'=ot,3,2,0\ncog,2,4,0\n"
    );
    assert_eq!(
        matrix("ends.txt").ok(),
        "begin\tlog\thot\tzzz\nlog\t1\t3\t0\nhot\t3\t1\t0\nzzz\t0\t0\t0\n"
    );
    let filtered = matrix("ends.txt --avoid lot --format jsonl").json();
    assert_eq!(filtered[0], json!({"begin": "log", "ladder_lengths": [1, 4, 0]}));
}

#[test]
fn a_matrix_takes_any_number_of_begins_and_names_its_limit_on_ends() {
    let folder = Folder::new();
    // The first request is filled by its number of words, and the second by their size.
    let long = format!("{}\n", "x".repeat(1000));
    folder.write("many.txt", "hit\ndog\n".repeat(50_001) + &long.repeat(4200) + "lot\n");
    folder.write("ends.txt", "cog\nhot\ndot\n");
    let rows = folder.run("matrix many.txt ends.txt --words words.txt").ok();
    assert!(rows.starts_with(&format!(
        "begin\tcog\thot\tdot\n{}",
        "hit\t5\t2\t3\ndog\t2\t3\t2\n".repeat(50_001)
    )));
    assert_eq!((rows.lines().count(), rows.lines().last()), (104_204, Some("lot\t3\t2\t2")));
    folder.run("matrix ends.txt many.txt --words words.txt").fails_with("at most 100,000 ends");
}

#[test]
fn measures_are_written_for_the_list_or_for_a_file_of_any_length() {
    let folder = Folder::new();
    folder.write("list.txt", "cat\ncot\ncog\nemu\nat\n");
    let measure = |rest| folder.run(&format!("measure --words list.txt {rest}"));
    assert_eq!(
        measure("--format csv").ok(),
        "word,neighbor_count,reach_count,longest_length,mean_moves\nat,0,0,1,\ncat,1,2,3,1.5\ncog,1,2,3,1.5\ncot,2,2,2,1\nemu,0,0,1,\n"
    );
    folder.write("many.txt", "cut\nzzz\n".repeat(50_001));
    assert_eq!(
        measure("many.txt --max-length 2").ok(),
        "cut\t2\t2\t2\t1\nzzz\t0\t0\t1\t\n".repeat(50_001)
    );
    // The graph of one length lacks the edge from `at`, which the list has.
    let nodes = folder.run("graph --nodes --letters 3 --words list.txt --add-or-drop-letter").ok();
    assert!(nodes.starts_with("cat\t1\tcat\n"), "{nodes}");
}
