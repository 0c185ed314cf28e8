//! A store in an S3 bucket that misbehaves. `.ci/cluster` runs one on MinIO.
#![cfg(unix)]

use std::time::Duration;

use tonic::{Code, Request};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::{
    edits::{adding, edit, race_edits},
    harness::*,
    mock_s3::{Conditions, MockS3},
};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn only_proof_of_a_deletion_drops_a_list_and_an_outage_is_logged_once() {
    let (s3, log) = (MockS3::start().await, tempfile::NamedTempFile::new().unwrap());
    let (_process, api) = s3.replica(&format!("exec 2>{}", log.path().display())).await;
    let version = api.register("t", &CLASSIC).await;
    let page = "<html><body>Nothing here</body></html>";
    for outage in [(404, "<Error><Code>NoSuchBucket</Code></Error>"), (404, page), (200, page)] {
        s3.state.lock().outage = Some(outage);
        s3.wait_for_requests(1).await;
        fails(api.get("t@other").await, Code::Unavailable, "STORE_UNAVAILABLE");
        fails(api.delete("t").await, Code::Unavailable, "STORE_UNAVAILABLE");
        fails(edit(&api, adding("t", "cat")).await, Code::Unavailable, "STORE_UNAVAILABLE");
        assert_eq!(api.get("t").await.unwrap().version, version, "{outage:?}");
    }
    let logged = || std::fs::read_to_string(log.path()).unwrap();
    assert_eq!(logged().matches("the store could not").count(), 1, "{}", logged());

    s3.state.lock().objects.clear();
    s3.state.lock().outage = None;
    eventually(async || api.names().await == ["english"]).await;
    fails(api.get("t").await, Code::NotFound, "LIST_NOT_FOUND");
    eventually(async || logged().contains("the store is back")).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn replicas_follow_and_edit_a_bucket_that_holds_odd_keys() {
    let s3 = MockS3::start().await;
    for key in ["", "/x", "Icon\r", "Icon&#xD;", "&#x1;.wordlist", "..", "./x", "t.wordlist\t"] {
        s3.state.lock().objects.insert(format!("lists/{key}"), Default::default());
    }
    let ((_one, one), (_two, two)) = (s3.replica("").await, s3.replica("").await);
    one.register("t", &CLASSIC).await;
    eventually(async || two.names().await == ["english", "t"]).await;
    race_edits([&one, &two]).await;
    one.delete("t").await.unwrap();
    eventually(async || two.names().await == ["english"]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_edit_says_truly_whether_it_was_made() {
    let s3 = MockS3::start().await;
    let (_process, api) = s3.replica("").await;
    for drops_metadata in [false, true] {
        let pinned = format!("t@{}", api.register("t", &CLASSIC).await);
        s3.state.lock().drops_metadata = drops_metadata;
        s3.state.lock().lost_reply = Some(503);
        let made = edit(&api, adding(&pinned, "cat")).await.unwrap();
        assert_eq!((made.added_count, s3.state.lock().lost_reply), (1, None));
    }
    let made = api.get("t").await.unwrap();

    s3.state.lock().refuses_edits = true;
    let mut request = Request::new(adding("t", "cut"));
    request.set_timeout(Duration::from_secs(2));
    fails(api.client().edit_word_list(request).await, Code::Aborted, "EDIT_CONFLICT");
    assert_eq!(api.get("t").await.unwrap().version, made.version);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_edit_that_is_overtaken_undoes_neither_an_upload_nor_a_deletion() {
    let s3 = MockS3::start().await;
    let ((_one, one), (_two, two)) = (s3.replica("").await, s3.replica("").await);
    for (is_lax, is_deleted) in [(false, false), (false, true), (true, false), (true, true)] {
        one.register("t", &CLASSIC).await;
        s3.state.lock().is_lax = is_lax;
        s3.state.lock().holds_edits = true;
        let overtake = async {
            eventually(async || s3.state.lock().held == 1).await;
            if is_deleted {
                let is_gone = async || !s3.state.lock().objects.contains_key("lists/t.wordlist");
                let release = async {
                    eventually(is_gone).await;
                    s3.state.lock().holds_edits = false;
                };
                tokio::join!(two.delete("t"), release).0.unwrap();
            } else {
                two.register("t", &["new"]).await;
                s3.state.lock().holds_edits = false;
            }
        };
        let (edited, ()) = tokio::join!(edit(&one, adding("t", "cat")), overtake);
        eventually(async || !s3.state.lock().objects.contains_key("lists/t.wordlist=claim")).await;
        let keys: Vec<_> = s3.state.lock().objects.keys().cloned().collect();
        if is_deleted {
            assert!(keys.is_empty(), "{keys:?} after {edited:?}");
        } else {
            assert_eq!(keys, ["lists/t.wordlist"]);
            assert_eq!(one.export("t").await, [("cat".into(), 0), ("new".into(), 0)]);
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_replica_is_live_at_once_and_ready_when_it_has_listed_the_bucket() {
    let s3 = MockS3::start().await;
    let (_first, first) = s3.replica("").await;
    first.register("t", &CLASSIC).await;
    s3.state.lock().outage = Some((403, "<Error><Code>AccessDenied</Code></Error>"));
    let (_process, api) = s3.replica("").await;
    let mut health = HealthClient::new(api.channel.clone());
    let live = health.check(HealthCheckRequest::default()).await.unwrap();
    assert_eq!(live.get_ref().status(), ServingStatus::Serving);
    let readiness = health.watch(HealthCheckRequest { service: "readiness".into() }).await;
    let mut readiness = readiness.unwrap().into_inner();
    assert_eq!(readiness.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);

    s3.state.lock().outage = None;
    assert_eq!(readiness.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
    assert_eq!(api.names().await, ["english", "t"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn writes_succeed_where_tags_are_bare_and_keys_are_busy() {
    let s3 = MockS3::start().await;
    s3.state.lock().conditions = Conditions::Bare;
    let (_process, api) = s3.replica("").await;
    s3.state.lock().refusals = vec![409, 409, 409, 429];
    api.upload(parts("t", &["cat"], false)).await.unwrap();
    s3.state.lock().refusals = vec![429, 409, 409];
    edit(&api, adding("t", "cot")).await.unwrap();
    assert_eq!(s3.replica("").await.1.export("t").await.len(), 2);
    assert!(s3.state.lock().objects.keys().eq(["lists/t.wordlist"]));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_write_that_needs_a_missing_condition_is_refused_and_its_advice_works() {
    for conditions in [Conditions::Ignored, Conditions::Refused] {
        let s3 = MockS3::start().await;
        s3.state.lock().conditions = conditions;
        let (_process, api) = s3.replica("").await;
        let copy =
            |replace| EditWordListRequest { save_as: "u".into(), replace, ..adding("t", "cat") };
        let first = api.upload(parts("t", &CLASSIC, false)).await.map(drop);
        api.register("t", &CLASSIC).await;
        let in_place = edit(&api, adding("t", "cat")).await.map(drop);
        for refused in [first, in_place, edit(&api, copy(false)).await.map(drop)] {
            let message = fails(refused, Code::FailedPrecondition, "LIST_READ_ONLY");
            assert!(message.ends_with("with replace"), "{message}");
        }
        // This writes nothing, so it needs no condition.
        api.upload(parts("t", &CLASSIC, false)).await.unwrap();
        edit(&api, copy(true)).await.unwrap();
        api.delete("t").await.unwrap();
        assert!(s3.state.lock().objects.keys().eq(["lists/u.wordlist"]));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn deleting_a_version_is_refused_where_it_could_remove_another() {
    for (conditions, is_lax) in
        [(Conditions::Ignored, false), (Conditions::Refused, false), (Conditions::Quoted, true)]
    {
        let s3 = MockS3::start().await;
        s3.state.lock().delete_conditions = conditions;
        s3.state.lock().is_lax = is_lax;
        let (_process, api) = s3.replica("").await;
        let refused = api.delete(&format!("t@{}", api.register("t", &CLASSIC).await)).await;
        assert!(fails(refused, Code::FailedPrecondition, "LIST_READ_ONLY").contains("name alone"));
        assert!(s3.state.lock().objects.keys().eq(["lists/t.wordlist"]));
        api.delete("t").await.unwrap();
        assert!(s3.state.lock().objects.is_empty());
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn deleting_a_version_spares_one_that_overtakes_it() {
    for conditions in [Conditions::Quoted, Conditions::Bare] {
        let s3 = MockS3::start().await;
        s3.state.lock().delete_conditions = conditions;
        let ((_one, one), (_two, two)) = (s3.replica("").await, s3.replica("").await);
        let old = format!("t@{}", one.register("t", &CLASSIC).await);
        s3.state.lock().holds_edits = true;
        let overtake = async {
            eventually(async || s3.state.lock().held == 1).await;
            let new = two.register("t", &["new"]).await;
            s3.state.lock().holds_edits = false;
            new
        };
        let (deleted, new) = tokio::join!(one.delete(&old), overtake);
        fails(deleted, Code::FailedPrecondition, "VERSION_MISMATCH");
        one.delete(&format!("t@{new}")).await.unwrap();
        assert!(s3.state.lock().objects.is_empty());
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_edit_that_loses_claims_the_next_turn_and_others_wait_for_it() {
    let s3 = MockS3::start().await;
    let ((_one, one), (_two, two)) = (s3.replica("").await, s3.replica("").await);
    one.register("t", &CLASSIC).await;
    let is_claimed = async || s3.state.lock().objects.contains_key("lists/t.wordlist=claim");
    s3.state.lock().refuses_edits = true;
    let later = async {
        eventually(is_claimed).await;
        let release = async {
            s3.wait_for_requests(30).await;
            s3.state.lock().refuses_edits = false;
        };
        tokio::join!(edit(&two, adding("t", "cut")), release).0
    };
    let (first, second) = tokio::join!(edit(&one, adding("t", "cat")), later);
    assert_eq!([first, second].map(|it| it.unwrap().word_list.unwrap().word_count), [7, 8]);
    eventually(async || !is_claimed().await).await;
}
