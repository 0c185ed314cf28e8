use tokio_stream::StreamExt;
use tonic::Code;

use crate::harness::*;

#[tokio::test]
async fn a_version_follows_content_alone() {
    let (server, plain) = (start().await, Rules::default());
    let first =
        server.upload(whole("t", "hot dot HOT  dog", &[4, 1, 2, 0, 0], plain)).await.unwrap();
    let list = first.word_list.unwrap();
    assert_eq!((list.word_count, first.duplicate_count, first.blank_count), (3, 1, 1));
    assert_eq!(server.export("t").await, [("dog".into(), 0), ("dot".into(), 1), ("hot".into(), 2)]);

    let version = async |rarities, rules| {
        server
            .upload(whole("u", "dog dot hot", rarities, rules))
            .await
            .unwrap()
            .word_list
            .unwrap()
            .version
    };
    assert_eq!(version(&[0, 1, 2], plain).await, list.version);
    assert_ne!(version(&[0, 1, 3], plain).await, list.version);
    assert_ne!(version(&[0, 1, 2], Rules { anagram: true, ..plain }).await, list.version);
}

#[tokio::test]
async fn a_name_is_kept_until_it_is_replaced_or_deleted() {
    let server = start().await;
    let old = format!("t@{}", server.register("t", &CLASSIC).await);
    server.upload(parts("t", &CLASSIC, false)).await.unwrap();
    fails(server.upload(parts("t", &["cog"], false)).await, Code::AlreadyExists, "LIST_EXISTS");
    assert_eq!(server.length(&old, "hit", "cog").await.unwrap(), 5);

    let new = format!("t@{}", server.register("t", &[""; 0]).await);
    assert_eq!(server.export(&new).await, []);
    fails(server.length(&old, "hit", "cog").await, Code::FailedPrecondition, "VERSION_MISMATCH");
    fails(server.delete(&old).await, Code::FailedPrecondition, "VERSION_MISMATCH");
    server.delete(&new).await.unwrap();
    fails(server.get("t").await, Code::NotFound, "LIST_NOT_FOUND");
    fails(server.delete("t").await, Code::NotFound, "LIST_NOT_FOUND");
}

#[tokio::test]
async fn the_built_in_list_has_rarities_and_cannot_change() {
    let server = start().await;
    let words = server.export("english").await;
    assert!(
        words.len() > 60_000
            && words.contains(&("cold".into(), 10))
            && words.iter().any(|(_, rarity)| *rarity == 50)
    );
    fails(
        server.upload(parts("english", &CLASSIC, true)).await,
        Code::FailedPrecondition,
        "LIST_READ_ONLY",
    );
    fails(server.delete("english").await, Code::FailedPrecondition, "LIST_READ_ONLY");
}

#[tokio::test]
async fn lists_come_in_pages() {
    let server = start().await;
    for name in ["z", "a", "m"] {
        server.register(name, &CLASSIC).await;
    }
    let (mut pages, mut page_token) = (Vec::new(), String::new());
    while pages.is_empty() || !page_token.is_empty() {
        let page = server
            .client()
            .list_word_lists(ListWordListsRequest { page_size: 2, page_token })
            .await
            .unwrap()
            .into_inner();
        pages.push(page.word_lists.into_iter().map(|list| list.name).collect::<Vec<_>>());
        page_token = page.next_page_token;
    }
    assert_eq!(pages, [["a", "english"], ["m", "z"]]);
    let forged = ListWordListsRequest { page_token: "?".into(), ..Default::default() };
    fails(server.client().list_word_lists(forged).await, Code::InvalidArgument, "BAD_OPTION");
}

#[tokio::test]
async fn a_failed_upload_changes_nothing() {
    type Fault = fn(&mut Vec<RegisterWordListRequest>);
    let faults: [(Fault, &str, &str); 10] = [
        (|parts| parts.truncate(2), "BAD_UPLOAD", "commit"),
        (Vec::clear, "BAD_UPLOAD", "commit"),
        (|parts| parts[1].name = "t".into(), "BAD_UPLOAD", "name"),
        (|parts| parts[2].rules = Some(Rules::default()), "BAD_UPLOAD", "rules"),
        (|parts| parts[1].rarities = vec![1], "BAD_UPLOAD", "rarities"),
        (|parts| parts[2].words = strings(&["a\tb"]), "BAD_WORD", "word 2 "),
        (|parts| parts[2].words = vec!["é".repeat(100_000)], "BAD_WORD", "1024"),
        (|parts| parts[0].name = "../t".into(), "BAD_NAME", "../t"),
        (|parts| parts[0].name = "t@1".into(), "BAD_NAME", "t@1"),
        (|parts| parts[0].name = "\u{1B}".repeat(100_000), "BAD_NAME", "\\u{1b}"),
    ];
    let server = start().await;
    let version = server.register("t", &CLASSIC).await;
    for (fault, reason, named) in faults {
        let mut upload = parts("t", &["x", "y"], true);
        fault(&mut upload);
        let message = fails(server.upload(upload).await, Code::InvalidArgument, reason);
        assert!(message.contains(named), "{message}");
    }
    assert_eq!(server.get("t").await.unwrap().version, version);
}

#[tokio::test]
async fn an_upload_under_way_stalls_nothing_and_can_be_cancelled() {
    let server = start().await;
    let version = server.register("t", &CLASSIC).await;
    let (before, mut upload) =
        (server.metric("memory_lists_bytes").await, parts("t", &chain(2000), true));
    upload.pop();
    let (mut client, unfinished) =
        (server.client(), tokio_stream::iter(upload).chain(tokio_stream::pending()));
    let call = tokio::spawn(async move { client.register_word_list(unfinished).await });
    eventually(async || server.metric("memory_lists_bytes").await > before).await;
    assert_eq!(server.length("t", "hit", "cog").await.unwrap(), 5);

    call.abort();
    eventually(async || server.metric("memory_lists_bytes").await == before).await;
    assert_eq!(server.get("t").await.unwrap().version, version);
}

#[tokio::test]
async fn the_built_in_list_may_have_other_rules_or_be_left_out() {
    let rules = Rules { anagram: true, ..Rules::default() };
    let spelling = wordladder::Spelling::new(rules, Alphabet::default()).unwrap();
    let server = start_with(|config| config.english = Some(spelling)).await;
    assert_eq!(server.get("english").await.unwrap().rules, Some(rules));
    assert!(start_with(|config| config.english = None).await.names().await.is_empty());
}
