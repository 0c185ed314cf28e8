use serde_json::json;

use crate::binary::{Folder, Ran};

#[test]
fn each_question_is_answered_in_text() {
    let folder = Folder::new();
    folder.write("avoid.txt", "# rude\ndog\n");
    let (first, second) =
        ("hit -> hot -> dot -> dog -> cog\n", "hit -> hot -> lot -> log -> cog\n");
    let both = format!("{first}{second}2 shortest ladders of 5 words\n");
    for (line, code, expected) in [
        ("solve hit cog", 0, first),
        ("solve hit cog --algorithm alphabet-bfs", 0, first),
        ("solve hit cog --avoid dot,zzz", 0, second),
        ("solve hit cog --avoid-file avoid.txt", 0, second),
        ("solve hit cog --all", 0, &both),
        ("solve hit cog --count", 0, "2 shortest ladders of 5 words\n"),
        ("solve hit cog --length-only", 0, "5 words\n"),
        ("solve hit cog --rarity-from order --max-rarity 2", 0, first),
        ("solve hit zzz", 1, "no ladder from hit to zzz: the end is not in the list\n"),
        ("solve do dog --add-or-drop-letter", 0, "do -> dog\n"),
        ("explore hot --max-length 2", 0, "hot\t1\ndot\t2\nlot\t2\n"),
        (
            "check hit hot --end cog",
            0,
            "legal so far\npar: 5 words\nto go: 3 moves\nhints: dot, lot\n",
        ),
        ("check dog cog --end cog", 0, "complete in 2 words\npar: 2 words\n"),
        (
            "check dog zog --end cog",
            1,
            "word 2, zog, is not in the list\npar: 2 words\nto go: 1 move\nhints: cog\n",
        ),
        ("fill hit _ ___ _ cog", 0, &format!("{first}{second}")),
        ("fill hit _ _ _ cog --avoid dot", 0, second),
        ("fill hit _ _ _ cog --max-ladders 1", 0, first),
        ("fill hot _ dog --format csv", 0, "ladder,exhausted\nhot -> dot -> dog,true\n"),
        ("fill hit _ cog", 1, ""),
        ("puzzles --length 4 --end cog --max-shortest-count 1", 0, ""),
        ("puzzles --length 4 --end cog --min-detour 2", 0, ""),
        ("puzzles --length 2 --end cog --used-file avoid.txt", 0, "log\tcog\t1\tlog -> cog\t1\n"),
        ("puzzles --length 2 --end cog --pick-from avoid.txt", 0, "dog\tcog\t1\tdog -> cog\t1\n"),
        ("puzzles --length 4 --end cog", 0, "hot\tcog\t2\thot -> dot -> dog -> cog\t3\n"),
        (
            "puzzles --length 4 --end cog --format csv",
            0,
            "begin,end,shortest_count,solution,effort\nhot,cog,2,hot -> dot -> dog -> cog,3\n",
        ),
        (
            "analyze",
            0,
            "words: 6\nedges: 8\ncomponents: 1\nisolated words: 0\nlargest component: 6\n",
        ),
    ] {
        let ran = folder.run(&format!("{line} --words words.txt"));
        assert_eq!((ran.code, &*ran.out), (code, expected), "{line}: {}", ran.err);
    }
}

#[test]
fn fill_says_why_no_ladder_fits() {
    for (line, why) in [
        ("hit _ cog", "hit and cog need 3 blanks between them"),
        ("hot pot _ dog", "pot is not in the list"),
        ("hot _ hot", "hot is given twice"),
    ] {
        let ran = Folder::new().run(&format!("fill {line} --words words.txt"));
        assert!(ran.code == 1 && ran.err.contains(why), "{line}: {}", ran.err);
    }
}

#[test]
fn rarity_flags_use_rarities_and_warn_of_a_list_with_none() {
    let folder = Folder::new();
    folder.write("rated.csv", "word,rarity\nhot,1\nlot,1\nlog,1\ndog,1\ncog,1\ndot,9\n");
    for (line, expected) in [
        ("solve hot dog --allow-longer", "hot -> lot -> log -> dog\n"),
        ("solve hot cog --prefer-common", "hot -> lot -> log -> cog\n"),
        ("fill hot _ _ cog --max-rarity 1", "hot -> lot -> log -> cog\n"),
        ("puzzles --length 4 --end cog --max-solution-rarity 1", "hot -> lot -> log -> cog\t3\n"),
        (
            "check hot --end cog --max-solution-rarity 1",
            "lot\nsolution: hot -> lot -> log -> cog\n",
        ),
    ] {
        let rated = folder.run(&format!("{line} --words rated.csv --rarity-from rarity"));
        assert!(rated.out.ends_with(expected), "{line}: {}{}", rated.out, rated.err);
        let unrated = folder.run(&format!("{line} --words words.txt"));
        let warns = [&rated, &unrated].map(|ran| ran.err.contains("has no rarities"));
        assert_eq!((warns, unrated.code), ([false, true], 0), "{line}");
    }
}

#[test]
fn earlier_puzzles_with_named_columns_serve_as_used_words() {
    let folder = Folder::new();
    for format in ["csv", "jsonl"] {
        let puzzles = "puzzles --length 2 --seed 1 --distinct-words --words words.txt";
        let earlier = folder.run(&format!("{puzzles} --count 2 --format {format}")).ok();
        folder.write("earlier", &earlier);
        let ran = folder.run(&format!("{puzzles} --count 9 --used-file earlier"));
        assert!(ran.err.contains("the begins and ends of 2 puzzles"), "{format}: {}", ran.err);
        assert!(ran.out.split('\t').take(2).all(|word| !earlier.contains(word)), "{}", ran.out);
    }
}

#[test]
fn a_file_to_pick_from_may_be_larger_than_a_request_but_not_empty() {
    let folder = Folder::new();
    let unlisted = String::from_iter((0..100_000).map(|n| format!("w{n}x\n")));
    folder.write("large.txt", format!("{unlisted}LOG\n"));
    folder.write("unlisted.txt", format!("{unlisted}fox\n"));
    folder.write("empty.txt", "# nothing yet\n");
    let run = |flags| {
        folder.run(&format!(
            "puzzles --length 2 --end cog --count 9 --words words.txt --pick-from {flags}"
        ))
    };
    assert_eq!(run("large.txt --letters 3").ok(), "log\tcog\t1\tlog -> cog\t1\n");
    for flags in ["unlisted.txt", "large.txt --letters 4"] {
        run(flags).fails_with("none of these words");
    }
    run("empty.txt").fails_with("no words");
    run("missing.txt").fails_with("missing.txt");
}

#[test]
fn check_has_a_column_for_the_solution_only_when_asked() {
    for (flag, last) in [("", "version"), ("--max-solution-rarity 0", "version,solution")] {
        let line = format!("check hot --end cog --words words.txt --format csv {flag}");
        assert!(Folder::new().run(line.trim()).ok().lines().next().unwrap().ends_with(last));
    }
}

#[test]
fn json_uses_the_names_of_the_contract() {
    let ran = Folder::new().run("solve dot cog --all --words words.txt --format jsonl");
    let expected = json!({
        "begin": "dot", "end": "cog", "outcome": "OUTCOME_FOUND", "ladder_length": 3, "ladder": [],
        "shortest_count": 1, "all_ladders": [{"words": ["dot", "dog", "cog"]}], "truncated": false,
    });
    assert_eq!(ran.json(), [expected]);
}

#[test]
fn rules_apply_to_the_built_in_list() {
    assert_eq!(Folder::new().run("solve salt last --anagram").ok(), "salt -> last\n");
}

#[test]
fn a_graph_has_each_word_and_move_once_and_no_markup() {
    let folder = Folder::new();
    let graph = folder.run("solve h\"t cog --all --format dot --words words.txt").ok();
    assert_eq!((graph.matches("label=").count(), graph.matches(" -> ").count()), (7, 7));
    assert!(graph.contains(r#"[label="h\"t"]"#), "{graph}");
}

#[test]
fn the_changed_letter_is_marked_unless_no_color_is_set() {
    let folder = Folder::new();
    let mut command = folder.command("solve dot dog --words words.txt");
    let marked = Ran::of(command.env("CLICOLOR_FORCE", "1")).ok();
    assert!(marked.starts_with("dot -> do\x1b[") && marked.ends_with("mg\x1b[0m\n"), "{marked:?}");
    assert_eq!(Ran::of(command.env("NO_COLOR", "1")).ok(), "dot -> dog\n");
}
